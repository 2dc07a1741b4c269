/* What all handles share: their release, their errors and their waits. */
#include "binding.h"

#include "base/threads.h"

static PyObject *make_exception; /* (status, message) -> exception */

static PyObject *set_exception_maker(PyObject *module, PyObject *maker) {
    (void)module;
    Py_INCREF(maker);
    Py_XSETREF(make_exception, maker);
    Py_RETURN_NONE;
}

PyObject *raise_status(slc_status status) {
    const char *message = error_message(); /* internal calls publish none */
    if (!make_exception) return PyErr_Format(PyExc_RuntimeError, "%s", message);
    PyObject *decoded = PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "replace");
    PyObject *exception = decoded ? PyObject_CallFunction(make_exception, "iN", (int)status, decoded) : NULL;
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
    return &made->base;
}

void *handle_pointer(PyObject *object, handle_kind kind) {
    static const char *const names[] = {"",          "a context", "a device", "a queue", "a buffer",
                                        "a program", "a kernel",  "an event", "a graph", "a plan"};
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

static void release(handle *self) {
    void *pointer = self->pointer;
    self->pointer = NULL;
    if (self->kind != CONTEXT_HANDLE)
        slc_release(pointer);
    else if (pointer && !should_abandon(self))
        WITHOUT_LOCK(slc_release(pointer));
}

void handle_dealloc(PyObject *self) {
    release((handle *)self);
    Py_XDECREF(((handle *)self)->parent);
    Py_TYPE(self)->tp_free(self);
}

PyTypeObject handle_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "sluice._native.Handle",
    .tp_basicsize = sizeof(handle),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_dealloc = handle_dealloc,
};

static PyObject *close_buffer(PyObject *module, PyObject *storage) {
    (void)module;
    if (!handle_pointer(storage, BUFFER_HANDLE)) return NULL;
    release((handle *)storage);
    Py_RETURN_NONE;
}

static PyObject *retain_buffer(PyObject *module, PyObject *storage) {
    (void)module;
    void *buffer = handle_pointer(storage, BUFFER_HANDLE);
    if (!buffer) return NULL;
    slc_retain(buffer);
    return handle_new(&handle_type, BUFFER_HANDLE, buffer, ((handle *)storage)->parent);
}

PyMethodDef handle_functions[] = {
    {"set_exception_maker", set_exception_maker, METH_O, NULL},
    {"close_buffer", close_buffer, METH_O, NULL},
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

PyObject *handle_wait(PyObject *self, PyObject *args, PyObject *keywords) {
    const handle *waited = (const handle *)self;
    uint64_t deadline;
    if (!parse_deadline(args, keywords, &deadline)) return NULL;
    for (;;) {
        uint64_t now = clock_now(), left = deadline > now ? deadline - now : 0;
        uint64_t slice = left < SIGNAL_CHECK_NS ? left : SIGNAL_CHECK_NS;
        bool ended = false;
        slc_status status;
        WITHOUT_LOCK(status = waited->kind == QUEUE_HANDLE ? slc_queue_wait_for(waited->pointer, slice, &ended)
                                                           : slc_event_wait_for(waited->pointer, slice, &ended));
        if (status) return raise_status(status);
        collect_loans();
        if (ended || slice == left) return PyBool_FromLong(ended);
        if (PyErr_CheckSignals()) return NULL;
    }
}

/* ---- Events ---- */

static PyObject *event_query(PyObject *self, PyObject *unused) {
    (void)unused;
    bool ended = false;
    slc_status status;
    WITHOUT_LOCK(status = slc_event_query(((handle *)self)->pointer, &ended));
    return status ? raise_status(status) : PyBool_FromLong(ended);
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
