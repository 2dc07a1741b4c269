/* A submit keeps the interpreter's lock, and may wait for the runtime's threads, as when it evicts. So of those
 * threads only host tasks, which no submit waits for, ever ask for that lock. */
#include "binding.h"

#include <stdatomic.h>

/* ---- Loans ---- */

typedef struct loan {
    PyObject *object;
    struct loan *next;
} loan;

/* A stack: any thread pushes, and one with the lock takes it whole. The exchange pairs with the pushes. */
static _Atomic(loan *) returned;
/* Sequentially consistent: a task counts itself and then looks at `is_exiting`, and the exit does the reverse. */
static atomic_bool is_exiting;
static atomic_int running_tasks;

void collect_loans(void) {
    if (!atomic_load_explicit(&returned, memory_order_relaxed)) return;
    for (loan *back = atomic_exchange(&returned, NULL), *next; back; back = next) {
        next = back->next;
        Py_DECREF(back->object);
        PyMem_Free(back);
    }
}

static int collect_when_asked(void *unused) {
    (void)unused;
    collect_loans();
    return 0;
}

static void give_back(void *data) {
    loan *back = data, *earlier = atomic_load(&returned);
    do back->next = earlier;
    while (!atomic_compare_exchange_weak(&returned, &earlier, back));
    if (!earlier && !is_exiting) Py_AddPendingCall(collect_when_asked, NULL);
}

slc_cleanup lend(PyObject *object) {
    collect_loans();
    loan *made = PyMem_Malloc(sizeof *made);
    if (!made) {
        PyErr_NoMemory();
        return (slc_cleanup){0};
    }
    Py_INCREF(object);
    made->object = object;
    return (slc_cleanup){give_back, made};
}

/* ---- Host tasks ---- */

static int call_with_lock(const slc_call *call) {
    Py_ssize_t count = (Py_ssize_t)call->arg_count - 1;
    PyObject *addresses = PyTuple_New(count);
    for (Py_ssize_t i = 0; addresses && i < count; i++) {
        PyObject *address = PyLong_FromVoidPtr(call->args[i]);
        if (address)
            PyTuple_SET_ITEM(addresses, i, address);
        else
            Py_CLEAR(addresses);
    }
    PyObject *outcome = addresses ? PyObject_Call(call->args[count], addresses, NULL) : NULL;
    int result = 0;
    if (outcome != Py_None) {
        const char *message = outcome ? PyUnicode_AsUTF8(outcome) : NULL;
        result = slc_call_fail(call, message ? message : "Python could not call it, or describe its exception");
        PyErr_Clear();
    }
    Py_XDECREF(outcome);
    Py_XDECREF(addresses);
    return result;
}

int call_python(const slc_call *call) {
    int result;
    running_tasks++;
    if (is_exiting) {
        result = slc_call_fail(call, "Python is exiting");
    } else {
        PyGILState_STATE state = PyGILState_Ensure();
        result = call_with_lock(call);
        PyGILState_Release(state);
    }
    running_tasks--;
    return result;
}

/* ---- The exit ---- */

/* Only a trace is worth waiting for, and a task that is still running will never get the lock again. */
bool should_abandon(const handle *context) { return is_exiting && (!context->is_traced || running_tasks); }

static PyObject *begin_exit(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    is_exiting = true;
    collect_loans();
    Py_RETURN_NONE;
}

PyMethodDef interpreter_functions[] = {{"begin_exit", begin_exit, METH_NOARGS, NULL}, {0}};
