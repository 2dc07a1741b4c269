/* The end of a context, and of the interpreter. Both wait for outstanding commands, in a way that Ctrl-C interrupts,
 * and print the failures that nobody has been told of. */
#include "binding.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static list contexts = {&contexts, &contexts};

context_state *context_open(slc_context *context) {
    context_state *made = PyMem_Calloc(1, sizeof *made);
    if (!made) {
        slc_release(context);
        return (context_state *)PyErr_NoMemory();
    }
    made->context = context, made->process = getpid();
    list_init(&made->wrapped);
    list_append(&contexts, &made->link);
    context_set_interruption(context, &on_signal);
    return made;
}

static void print_unreported(slc_status status) {
    if (!status) return;
    Py_XDECREF(call_package("_errors", "print_unreported", "(iN)", (int)status, last_message()));
    PyErr_Clear();
}

/* ---- The end of a context ---- */

/* Also waits for what its host tasks submit meanwhile: hence two rounds after the last nested task. Gives false if a
 * signal's handler raises, or with no exception if this thread's own task or mapping is in the way. */
static bool finish_commands(context_state *state) {
    for (int quiet_rounds = 0; quiet_rounds < 2;) {
        uint64_t nested_tasks = state->nested_tasks;
        slc_status status;
        WITHOUT_LOCK(status = slc_context_wait(state->context));
        if (PyErr_Occurred() || status == SLC_DEADLOCK) return false;
        print_unreported(status);
        quiet_rounds = nested_tasks == state->nested_tasks ? quiet_rounds + 1 : 0;
    }
    if (hand_back_wrapped(state) || !PyErr_ExceptionMatches(PyExc_Exception)) return !PyErr_Occurred();
    PyErr_WriteUnraisable(NULL);
    return true;
}

static bool end_context(context_state *state) {
    if (!finish_commands(state)) return false;
    if (state->is_kept) return true;
    list_remove(&state->link);
    wrapped_free_all(state);
    context_set_interruption(state->context, NULL); /* nothing is left to wait for, and a release must go through */
    slc_status status;
    WITHOUT_LOCK(status = slc_release(state->context));
    print_unreported(status);
    PyMem_Free(state);
    return true;
}

static int raise_pending(void *exception) {
    PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_DECREF(exception);
    return -1;
}

static void *interrupt_shortly(void *thread) {
    nanosleep(&(struct timespec){0, 2000000}, NULL);
    pthread_kill((pthread_t)thread, SIGINT);
    return NULL;
}

/* Makes it as if Ctrl-C had come a moment later, since only a real signal ends a blocking call that follows. */
static bool repeat_ctrl_c(PyObject *error) {
    PyObject *is_ctrl_c = call_package("_exit", "is_plain_ctrl_c", "(O)", error);
    pthread_t sender;
    bool is_sent = is_ctrl_c == Py_True && !pthread_create(&sender, NULL, interrupt_shortly, (void *)pthread_self());
    if (is_sent) pthread_detach(sender);
    Py_XDECREF(is_ctrl_c);
    PyErr_Clear();
    return is_sent;
}

/* A destructor cannot raise. What a signal's handler raised in one is raised in the code that follows. */
static void raise_soon(void) {
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    if (repeat_ctrl_c(error) || Py_AddPendingCall(raise_pending, error)) Py_DECREF(error);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
}

/* Takes one of the contexts whose drop was interrupted, and whose commands have ended since. */
static context_state *take_lingering(void) {
    LIST_EACH(link, &contexts) {
        context_state *each = CONTAINER(link, context_state, link);
        if (!each->is_lingering || each->process != getpid()) continue;
        bool is_idle;
        slc_status status = slc_context_wait_for(each->context, 0, &is_idle);
        if (!is_idle) continue;
        each->is_lingering = false;
        print_unreported(status);
        return each;
    }
    return NULL;
}

void context_close(context_state *state) {
    if (state->is_kept || state->process != getpid()) return; /* the end of the process frees it */
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    while (state && end_context(state)) state = take_lingering();
    if (state) state->is_lingering = true;
    if (PyErr_Occurred()) raise_soon();
    PyErr_Restore(type, error, traceback);
}

/* ---- The exit ---- */

static PyObject *finish_all(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    for (list *link = contexts.next; link != &contexts; link = link->next) {
        context_state *each = CONTAINER(link, context_state, link);
        each->is_kept = true;
        if (each->process == getpid() && !finish_commands(each) && PyErr_Occurred()) return NULL;
    }
    Py_RETURN_NONE;
}

static PyObject *begin_exit(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    LIST_EACH(link, &contexts) CONTAINER(link, context_state, link)->is_kept = true;
    shut_out_runtime();
    Py_RETURN_NONE;
}

PyMethodDef lifetime_functions[] = {
    {"finish_all", finish_all, METH_NOARGS, NULL},
    {"begin_exit", begin_exit, METH_NOARGS, NULL},
    {0},
};
