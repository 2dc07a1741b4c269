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
static atomic_bool is_exiting; /* set once, under the lock; it orders nothing else */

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
    if (is_exiting) return slc_call_fail(call, "Python is exiting");
    PyGILState_STATE state = PyGILState_Ensure();
    int result = call_with_lock(call);
    PyGILState_Release(state);
    return result;
}

void shut_out_runtime(void) {
    is_exiting = true;
    collect_loans();
}

/* ---- Signals, and submits that wait ---- */

/* A submit that waits for room lets other code run, which may close its buffers. Such releases are put off. */
size_t waiting_submits;
static _Thread_local bool is_submit_waiting;
static VECTOR(slc_buffer *) put_off;

void release_buffer(slc_buffer *buffer) {
    if (!waiting_submits)
        slc_release(buffer);
    else
        (void)vector_push(&put_off, buffer); /* with no memory, a leak is the lesser harm */
}

void end_waiting_submit(void) {
    waiting_submits -= is_submit_waiting;
    is_submit_waiting = false;
    while (!waiting_submits && put_off.count) slc_release(put_off.items[--put_off.count]);
}

static bool has_handler_raised(void *unused) {
    (void)unused;
    if (!PyGILState_GetThisThreadState()) return false;
    PyGILState_STATE state = PyGILState_Ensure();
    bool is_submit = state == PyGILState_LOCKED, was_waiting = is_submit_waiting;
    waiting_submits += is_submit && !was_waiting;
    is_submit_waiting = false; /* a handler's own submit must not end this one */
    if (is_submit) WITHOUT_LOCK((void)0);
    bool has_raised = PyErr_CheckSignals();
    is_submit_waiting = is_submit || was_waiting;
    PyGILState_Release(state);
    return has_raised;
}

const interruption on_signal = {has_handler_raised, NULL, SIGNAL_CHECK_NS};
