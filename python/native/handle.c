/* What all handles share: their release, their errors and their waits. */
#include "binding.h"

#include "base/error.h"
#include "base/threads.h"

PyObject *call_package(const char *module, const char *function, const char *format, ...) {
    va_list values;
    va_start(values, format);
    PyObject *args = Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *name = args ? PyUnicode_FromFormat("sluice.%s", module) : NULL;
    PyObject *found = name ? PyImport_GetModule(name) : NULL;
    PyObject *callable = found ? PyObject_GetAttrString(found, function) : NULL;
    PyObject *result = callable ? PyObject_Call(callable, args, NULL) : NULL;
    if (!result && !PyErr_Occurred()) PyErr_Format(PyExc_RuntimeError, "sluice.%s is not loaded", module);
    Py_XDECREF(callable);
    Py_XDECREF(found);
    Py_XDECREF(name);
    Py_XDECREF(args);
    return result;
}

PyObject *last_message(void) {
    const char *message = error_message(); /* internal calls publish none */
    return PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "replace");
}

PyObject *raise_status(slc_status status) {
    if (PyErr_Occurred()) return NULL;
    PyObject *exception = call_package("_errors", "make_exception", "(iN)", (int)status, last_message());
    if (exception) PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    return NULL;
}

/* ---- Handles ---- */

PyObject *handle_new(PyTypeObject *type, handle_kind kind, void *pointer, PyObject *parent) {
    handle *made = (handle *)type->tp_alloc(type, 0);
    if (!made) {
        slc_release(pointer);
        return NULL;
    }
    Py_XINCREF(parent);
    made->pointer = pointer, made->parent = parent, made->kind = kind;
    made->context = parent ? ((handle *)parent)->context : NULL;
    return &made->base;
}

void *handle_pointer(PyObject *object, handle_kind kind) {
    static const char *const names[] = {"",         "a context", "a device", "a queue", "a buffer", "a program",
                                        "a kernel", "an event",  "a graph",  "a plan",  "a pointer"};
    const handle *given = (const handle *)object;
    if (!PyObject_TypeCheck(object, &handle_type) || given->kind != kind)
        return PyErr_Format(PyExc_TypeError, "expected %s, but got %s", names[kind], Py_TYPE(object)->tp_name);
    return given->pointer ? given->pointer : PyErr_Format(PyExc_ValueError, "this is %s that is closed", names[kind]);
}

int to_handle(PyObject *object, void *wanted) {
    wanted_handle *result = wanted;
    result->object = object;
    result->pointer = handle_pointer(object, result->kind);
    return result->pointer != NULL;
}

int to_size(PyObject *object, void *size) {
    Py_ssize_t value =
        PyLong_CheckExact(object) ? PyLong_AsSsize_t(object) : PyNumber_AsSsize_t(object, PyExc_OverflowError);
    *(size_t *)size = (size_t)value;
    if (value >= 0) return true;
    if (!PyIndex_Check(object)) {
        PyErr_Clear();
        return refuse(PyExc_TypeError, "a size must be an integer, but got %s", Py_TYPE(object)->tp_name);
    }
    return !PyErr_Occurred() && refuse(PyExc_ValueError, "a size cannot be negative, as %zd is", value);
}

static void release(handle *self, bool is_home) {
    void *pointer = self->pointer;
    self->pointer = NULL;
    if (self->kind == BUFFER_HANDLE)
        release_buffer(pointer);
    else if (self->kind == POINTER_HANDLE)
        slc_free(((handle *)self->parent)->pointer, pointer);
    else if (self->kind != CONTEXT_HANDLE)
        slc_release(pointer);
    else if (self->context)
        context_close(self->context);
    wrapped *memory = self->wrapped;
    self->wrapped = NULL;
    if (memory) wrapped_let_go(self->context, memory, is_home);
}

void handle_dealloc(PyObject *self) {
    release((handle *)self, false);
    Py_XDECREF(((handle *)self)->parent);
    Py_TYPE(self)->tp_free(self);
}

PyTypeObject handle_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "sluice._native.Handle",
    .tp_basicsize = sizeof(handle),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_dealloc = handle_dealloc,
};

static PyObject *close_buffer(PyObject *module, PyObject *args) {
    (void)module;
    wanted_handle storage = {.kind = BUFFER_HANDLE};
    int is_home;
    if (!PyArg_ParseTuple(args, "O&p", to_handle, &storage, &is_home)) return NULL;
    release((handle *)storage.object, is_home);
    Py_RETURN_NONE;
}

static PyObject *retain_buffer(PyObject *module, PyObject *storage) {
    (void)module;
    void *buffer = handle_pointer(storage, BUFFER_HANDLE);
    if (!buffer) return NULL;
    slc_retain(buffer);
    return handle_new(&handle_type, BUFFER_HANDLE, buffer, ((handle *)storage)->parent);
}

static PyObject *wait_for_context(PyObject *module, PyObject *args) {
    (void)module;
    wanted_handle context = {.kind = CONTEXT_HANDLE};
    PyObject *rest;
    return PyArg_ParseTuple(args, "O&O!", to_handle, &context, &PyTuple_Type, &rest)
               ? handle_wait(context.object, rest, NULL)
               : NULL;
}

PyMethodDef handle_functions[] = {
    {"wait_for_context", wait_for_context, METH_VARARGS, NULL},
    {"close_buffer", close_buffer, METH_VARARGS, NULL},
    {"retain_buffer", retain_buffer, METH_O, NULL},
    {0},
};

/* ---- Waits ---- */

static bool parse_deadline(PyObject *args, PyObject *keywords, uint64_t *deadline) {
    static char *names[] = {"timeout", NULL};
    PyObject *timeout = Py_None;
    *deadline = FOREVER;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|O:wait", names, &timeout)) return false;
    if (timeout == Py_None) return true;
    double seconds = PyFloat_AsDouble(timeout);
    if (!(seconds >= 0)) {
        if (!PyErr_Occurred()) PyErr_Format(PyExc_ValueError, "timeout is %R, but must be at least 0", timeout);
        return false;
    }
    if (seconds < 1e9) *deadline = clock_now() + (uint64_t)(seconds * 1e9);
    return true;
}

/* Ends a wait or a query. */
static PyObject *conclude(const handle *waited, slc_status status, bool ended) {
    if (status) raise_status(status);
    if (ended && !hand_back_wrapped(waited->context)) return NULL;
    return status ? NULL : PyBool_FromLong(ended);
}

static slc_status wait_a_while(const handle *waited, uint64_t nanoseconds, bool *ended) {
    if (waited->kind == QUEUE_HANDLE) return slc_queue_wait_for(waited->pointer, nanoseconds, ended);
    if (waited->kind == EVENT_HANDLE) return slc_event_wait_for(waited->pointer, nanoseconds, ended);
    return slc_context_wait_for(waited->pointer, nanoseconds, ended);
}

PyObject *handle_wait(PyObject *self, PyObject *args, PyObject *keywords) {
    const handle *waited = (const handle *)self;
    uint64_t deadline;
    if (!parse_deadline(args, keywords, &deadline)) return NULL;
    for (;;) {
        uint64_t now = clock_now(), left = deadline > now ? deadline - now : 0;
        uint64_t slice = left < SIGNAL_CHECK_NS ? left : SIGNAL_CHECK_NS;
        bool ended = false;
        slc_status status;
        WITHOUT_LOCK(status = wait_a_while(waited, slice, &ended));
        if (!status) collect_loans();
        if (status || ended || slice == left) return conclude(waited, status, ended);
        if (PyErr_CheckSignals()) return NULL;
    }
}

/* ---- Events ---- */

static PyObject *event_query(PyObject *self, PyObject *unused) {
    (void)unused;
    bool ended = false;
    slc_status status;
    WITHOUT_LOCK(status = slc_event_query(((handle *)self)->pointer, &ended));
    return conclude((handle *)self, status, ended);
}

static PyObject *event_times(PyObject *self, PyObject *unused) {
    (void)unused;
    PyObject *ended = PyObject_CallMethod(self, "wait", NULL);
    if (!ended) return NULL;
    Py_DECREF(ended);
    slc_times times;
    slc_status status = slc_event_times(((handle *)self)->pointer, &times);
    return status ? raise_status(status) : Py_BuildValue("KKK", times.submitted, times.started, times.ended);
}

static PyMethodDef event_methods[] = {
    {"wait", METHOD(handle_wait), METH_VARARGS | METH_KEYWORDS,
     "wait($self, timeout=None)\n--\n\nWaits for the command, and raises its failure. False if the seconds ran out."},
    {"query", event_query, METH_NOARGS, "query($self, /)\n--\n\nWhether the command has ended. Raises its failure."},
    {"times", event_times, METH_NOARGS,
     "times($self, /)\n--\n\nWaits, and gives when it was submitted, started and ended, as time.monotonic_ns() would."},
    {0},
};

PyTypeObject event_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "sluice.Event",
    .tp_doc = "A command that was submitted with event=True, or a node of a graph.",
    .tp_base = &handle_type,
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_methods = event_methods,
};
