/* Queues and their commands. `launch` is the public one; the package checks and shapes what the others are given. */
#include "binding.h"

#include "base/threads.h"

typedef struct queue {
    handle base;
    slc_device *device;
    bool must_pause; /* set by a submit; losing a race for it only puts the pause off by one command */
} queue;

static slc_queue *queue_of(PyObject *self) { return ((handle *)self)->pointer; }

/* ---- What every command takes ---- */

typedef struct submission {
    slc_submit submit;
    slc_event *event;
    PyObject *after; /* a tuple, which keeps those events */
} submission;

static bool parse_after(PyObject *after, submission *into) {
    if (after == Py_None) return true;
    into->after = Py_IS_TYPE(after, &event_type) ? PyTuple_Pack(1, after) : PySequence_Tuple(after);
    if (!into->after) return false;
    size_t count = (size_t)PyTuple_GET_SIZE(into->after);
    slc_event **events = PyMem_Calloc(count, sizeof *events);
    if (!events) return PyErr_NoMemory();
    into->submit.after = events, into->submit.after_count = count;
    for (size_t i = 0; i < count; i++) {
        events[i] = handle_pointer(PyTuple_GET_ITEM(into->after, i), EVENT_HANDLE);
        if (!events[i]) return false;
    }
    return true;
}

static bool parse_option(PyObject *name, PyObject *value, submission *into) {
    if (!PyUnicode_CompareWithASCIIString(name, "after")) return parse_after(value, into);
    if (!PyUnicode_CompareWithASCIIString(name, "label")) return PyArg_Parse(value, "z", &into->submit.label);
    if (PyUnicode_CompareWithASCIIString(name, "event"))
        return refuse(
            PyExc_TypeError,
            "there is no option named %R: commands take after, event and label, and a launch group and offset too",
            name);
    int wanted = PyObject_IsTrue(value);
    into->submit.event = wanted ? &into->event : NULL;
    return wanted >= 0;
}

/* `kept`, unless it is None, lives until the command has no more use for it. */
static bool parse_options(PyObject *keywords, PyObject *kept, submission *into) {
    PyObject *name, *value;
    for (Py_ssize_t at = 0; keywords && PyDict_Next(keywords, &at, &name, &value);)
        if (!parse_option(name, value, into)) return false;
    if (kept == Py_None) return true;
    into->submit.cleanup = lend(kept);
    return into->submit.cleanup.function;
}

/* NULL where all are defaults, which the runtime takes a shorter way for. */
static const slc_submit *options_of(const submission *made) {
    const slc_submit *submit = &made->submit;
    return submit->after_count || submit->event || submit->label || submit->cleanup.function ? submit : NULL;
}

/* Behind a long backlog, after the command has been accepted. */
static __attribute__((noinline)) bool pause_for_device(queue *self) {
    self->must_pause = false;
    for (bool is_over = false; !is_over;) {
        WITHOUT_LOCK(is_over = queue_pause_a_while(self->base.pointer));
        if (PyErr_CheckSignals()) return false;
    }
    return true;
}

/* Ends a submission, whether or not it came as far as the call. `parent` is the event's. */
static PyObject *finish(queue *self, submission *made, slc_status status, PyObject *parent) {
    if (status) raise_status(status);
    end_submit();
    if (status && made->submit.cleanup.function) made->submit.cleanup.function(made->submit.cleanup.data);
    if (made->after) {
        PyMem_Free((void *)made->submit.after);
        Py_DECREF(made->after);
    }
    if (status) return NULL;
    PyObject *result = made->event ? handle_new(&event_type, EVENT_HANDLE, made->event, parent) : Py_NewRef(Py_None);
    if (result && self->must_pause && !pause_for_device(self)) Py_CLEAR(result);
    return result;
}

/* The whole of a method that has parsed its arguments. `call` uses `options_of(&made)`. */
#define SUBMIT(kept, call)                                                                                             \
    submission made = {0};                                                                                             \
    return finish((queue *)self, &made, parse_options(keywords, kept, &made) ? (call) : SLC_INVALID, self)

/* ---- Launches ---- */

static bool parse_sizes(PyObject *given, const char *what, size_t sizes[3], size_t *count) {
    *count = 1;
    if (!PyTuple_Check(given)) return to_size(given, &sizes[0]);
    *count = (size_t)PyTuple_GET_SIZE(given);
    if (*count < 1 || *count > 3)
        return refuse(PyExc_ValueError, "the %s has %zu dimensions, but must have 1 to 3", what, *count);
    for (size_t i = 0; i < *count; i++)
        if (!to_size(PyTuple_GET_ITEM(given, i), &sizes[i])) return false;
    return true;
}

static bool parse_alike(PyObject *given, const char *what, size_t dimensions, size_t sizes[3]) {
    size_t count;
    if (given == Py_None) return true;
    if (!parse_sizes(given, what, sizes, &count)) return false;
    if (count == dimensions) return true;
    return refuse(PyExc_ValueError, "the %s has %zu dimensions, but the size has %zu", what, count, dimensions);
}

bool parse_range(PyObject *size, PyObject *group, PyObject *offset, slc_range *parsed) {
    *parsed = slc_range1(1);
    return parse_sizes(size, "size", parsed->size, &parsed->dimensions) &&
           parse_alike(group, "group", parsed->dimensions, parsed->group) &&
           parse_alike(offset, "offset", parsed->dimensions, parsed->offset);
}

static inline slc_status submit_values(const queue *self, kernel *launched, PyObject *const *values, size_t count,
                                       const slc_range *items, const slc_submit *submit) {
    arguments converted;
    slc_status status = SLC_INVALID;
    if (arguments_convert(&converted, launched->current, 0, values, count))
        status = slc_launch(self->base.pointer, launched->base.pointer, *items, converted.args, count, submit);
    arguments_free(&converted);
    return status;
}

static __attribute__((noinline)) slc_status submit_with_images(const queue *self, kernel *launched,
                                                               PyObject *const *values, size_t count,
                                                               const slc_range *items, const slc_submit *submit) {
    PyObject *given = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; given && i < count; i++) PyTuple_SET_ITEM(given, i, Py_NewRef(values[i]));
    PyObject *expanded = given ? call_package("_image", "expand", "(N)", given) : NULL;
    if (!expanded) return SLC_INVALID;
    slc_status status = submit_values(self, launched, &PyTuple_GET_ITEM(expanded, 0),
                                      (size_t)PyTuple_GET_SIZE(expanded), items, submit);
    Py_DECREF(expanded);
    return status;
}

/* `given` is the kernel, the size and the kernel's arguments. */
static inline slc_status submit_launch(const queue *self, PyObject *const *given, size_t count, const slc_range *items,
                                       const slc_submit *submit) {
    kernel *launched = (kernel *)given[0];
    if (launched->built_on != self->device && !kernel_build_on(launched, self->device, NULL)) return SLC_INVALID;
    const lang_kernel *checked = launched->current->checked;
    if (checked && checked->has_images) return submit_with_images(self, launched, given + 2, count - 2, items, submit);
    return submit_values(self, launched, given + 2, count - 2, items, submit);
}

static __attribute__((noinline)) PyObject *launch_with_options(queue *self, PyObject *const *given, size_t count,
                                                               PyObject *names) {
    submission made = {0};
    PyObject *group = Py_None, *offset = Py_None;
    for (Py_ssize_t i = 0; names && i < PyTuple_GET_SIZE(names); i++) {
        PyObject *name = PyTuple_GET_ITEM(names, i), *value = given[count + i];
        if (!PyUnicode_CompareWithASCIIString(name, "group"))
            group = value;
        else if (!PyUnicode_CompareWithASCIIString(name, "offset"))
            offset = value;
        else if (!parse_option(name, value, &made))
            return finish(self, &made, SLC_INVALID, NULL);
    }
    slc_range items;
    if (!parse_range(given[1], group, offset, &items)) return finish(self, &made, SLC_INVALID, NULL);
    return finish(self, &made, submit_launch(self, given, count, &items, options_of(&made)), given[0]);
}

static PyObject *queue_launch(PyObject *self, PyObject *const *given, Py_ssize_t count, PyObject *names) {
    if (count < 2) return PyErr_Format(PyExc_TypeError, "launch takes a kernel, a size and the kernel's arguments");
    if (!Py_IS_TYPE(given[0], &kernel_type))
        return PyErr_Format(PyExc_TypeError, "expected a kernel, but got %s", Py_TYPE(given[0])->tp_name);
    if (names || PyTuple_Check(given[1])) return launch_with_options((queue *)self, given, (size_t)count, names);
    slc_range items = slc_range1(1);
    if (!to_size(given[1], &items.size[0])) return NULL;
    slc_status status = submit_launch((queue *)self, given, (size_t)count, &items, NULL);
    if (status) raise_status(status);
    end_submit();
    if (status) return NULL;
    return ((queue *)self)->must_pause && !pause_for_device((queue *)self) ? NULL : Py_NewRef(Py_None);
}

/* ---- Other commands ---- */

/* A range, or a host address. */
static int to_place(PyObject *object, void *place) {
    slc_arg arg;
    size_t address;
    if (PyLong_Check(object)) {
        if (!to_size(object, &address)) return false;
        *(slc_place *)place = slc_at((void *)address);
    } else {
        if (!address_argument(object, SLC_READ, &arg)) return false;
        *(slc_place *)place =
            arg.kind == SLC_ARG_POINTER ? slc_at(arg.value.pointer) : slc_in(arg.value.buffer, arg.offset);
    }
    return true;
}

static PyObject *queue_copy(PyObject *self, PyObject *args, PyObject *keywords) {
    slc_place to, from;
    size_t to_pitch, from_pitch, size, rows;
    PyObject *kept;
    if (!PyArg_ParseTuple(args, "O&O&O&O&O&O&O", to_place, &to, to_size, &to_pitch, to_place, &from, to_size,
                          &from_pitch, to_size, &size, to_size, &rows, &kept))
        return NULL;
    SUBMIT(kept, rows == 1
                     ? slc_copy(queue_of(self), to, from, size, options_of(&made))
                     : slc_copy_2d(queue_of(self), to, to_pitch, from, from_pitch, size, rows, options_of(&made)));
}

static PyObject *queue_fill(PyObject *self, PyObject *args, PyObject *keywords) {
    slc_place to;
    size_t size;
    const char *pattern;
    Py_ssize_t pattern_size;
    if (!PyArg_ParseTuple(args, "O&O&y#", to_place, &to, to_size, &size, &pattern, &pattern_size)) return NULL;
    SUBMIT(Py_None, slc_fill(queue_of(self), to, size, pattern, (size_t)pattern_size, options_of(&made)));
}

static PyObject *queue_prefetch(PyObject *self, PyObject *args, PyObject *keywords) {
    slc_place place;
    size_t size;
    if (!PyArg_ParseTuple(args, "O&O&", to_place, &place, to_size, &size)) return NULL;
    SUBMIT(Py_None, slc_prefetch(queue_of(self), place.buffer, place.offset, size, options_of(&made)));
}

static PyObject *queue_reduce(PyObject *self, PyObject *args, PyObject *keywords) {
    int operation, type;
    slc_place to, from;
    size_t count;
    if (!PyArg_ParseTuple(args, "iiO&O&O&", &operation, &type, to_place, &to, to_place, &from, to_size, &count))
        return NULL;
    SUBMIT(Py_None,
           slc_reduce(queue_of(self), (slc_operation)operation, (slc_type)type, to, from, count, options_of(&made)));
}

static PyObject *queue_barrier(PyObject *self, PyObject *args, PyObject *keywords) {
    if (!PyArg_ParseTuple(args, ":barrier")) return NULL;
    SUBMIT(Py_None, slc_barrier(queue_of(self), options_of(&made)));
}

static PyObject *queue_replay(PyObject *self, PyObject *args, PyObject *keywords) {
    wanted_handle plan = {.kind = PLAN_HANDLE};
    PyObject *kept;
    if (!PyArg_ParseTuple(args, "O&O", to_handle, &plan, &kept)) return NULL;
    SUBMIT(kept, slc_replay(queue_of(self), plan.pointer, options_of(&made)));
}

static slc_status submit_host_task(slc_queue *to, PyObject *callable, PyObject *ranges, const slc_submit *submit) {
    size_t count = (size_t)PyTuple_GET_SIZE(ranges), converted = 0;
    slc_arg *args = PyMem_Calloc(count + 1, sizeof *args);
    if (!args) return PyErr_NoMemory(), SLC_NO_MEMORY;
    while (converted < count && range_argument(PyTuple_GET_ITEM(ranges, converted), SLC_WRITE, &args[converted]))
        converted++;
    args[count] = slc_pointer(callable);
    slc_status status = converted < count ? SLC_INVALID : slc_host_task(to, call_python, args, count + 1, submit);
    PyMem_Free(args);
    return status;
}

static PyObject *queue_host_task(PyObject *self, PyObject *args, PyObject *keywords) {
    PyObject *callable, *ranges;
    if (!PyArg_ParseTuple(args, "OO!", &callable, &PyTuple_Type, &ranges)) return NULL;
    ((handle *)self)->context->nested_tasks += thread_is_ours();
    SUBMIT(callable, submit_host_task(queue_of(self), callable, ranges, options_of(&made)));
}

static int do_nothing(const slc_call *call) {
    (void)call;
    return 0;
}

/* Stands in the order for what another library does to the range, on the device. */
static PyObject *queue_touch(PyObject *self, PyObject *args, PyObject *keywords) {
    PyObject *object;
    slc_arg arg;
    if (!PyArg_ParseTuple(args, "O", &object) || !range_argument(object, SLC_WRITE, &arg)) return NULL;
    SUBMIT(Py_None, slc_native_task(queue_of(self), do_nothing, &arg, 1, options_of(&made)));
}

static PyObject *queue_link(PyObject *self, PyObject *args) {
    size_t stream;
    int is_queue_later;
    if (!PyArg_ParseTuple(args, "O&p", to_size, &stream, &is_queue_later)) return NULL;
    slc_status status;
    WITHOUT_LOCK(status = is_queue_later ? slc_queue_after_stream(queue_of(self), (void *)stream)
                                         : slc_stream_after_queue((void *)stream, queue_of(self)));
    return none_or_raise(status);
}

/* ---- The type ---- */

static PyObject *queue_construct(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)keywords;
    wanted_handle device = {.kind = DEVICE_HANDLE};
    unsigned flags;
    if (!PyArg_ParseTuple(args, "O&I", to_handle, &device, &flags)) return NULL;
    slc_queue *created;
    slc_status status;
    WITHOUT_LOCK(status = slc_queue_create(device.pointer, flags, &created));
    PyObject *made = status ? raise_status(status) : handle_new(type, QUEUE_HANDLE, created, device.object);
    if (!made) return NULL;
    ((queue *)made)->device = device.pointer;
    queue_put_off_pauses(created, &((queue *)made)->must_pause);
    return made;
}

#define WITH_OPTIONS (METH_VARARGS | METH_KEYWORDS)

static PyMethodDef queue_methods[] = {
    {"launch", METHOD(queue_launch), METH_FASTCALL | METH_KEYWORDS,
     "launch($self, kernel, size, /, *args, group=None, offset=None, **options)\n--\n\n"
     "Runs `size` work-items of a kernel. Scalars convert by its signature. A buffer is read where the parameter "
     "points to const and otherwise written, unless read(), write() or discard() says."},
    {"wait", METHOD(handle_wait), WITH_OPTIONS,
     "wait($self, timeout=None)\n--\n\n"
     "Waits for all that was submitted, and raises the first failure. False if the seconds ran out."},
    {"barrier", METHOD(queue_barrier), WITH_OPTIONS,
     "barrier($self, **options)\n--\n\nRuns after the queue's earlier commands, and before its later ones."},
    {"_copy", METHOD(queue_copy), WITH_OPTIONS, NULL},
    {"_fill", METHOD(queue_fill), WITH_OPTIONS, NULL},
    {"_prefetch", METHOD(queue_prefetch), WITH_OPTIONS, NULL},
    {"_reduce", METHOD(queue_reduce), WITH_OPTIONS, NULL},
    {"_replay", METHOD(queue_replay), WITH_OPTIONS, NULL},
    {"_host_task", METHOD(queue_host_task), WITH_OPTIONS, NULL},
    {"_touch", METHOD(queue_touch), WITH_OPTIONS, NULL},
    {"_link", queue_link, METH_VARARGS, NULL},
    {0},
};

PyTypeObject queue_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "sluice._native.Queue",
    .tp_base = &handle_type,
    .tp_basicsize = sizeof(queue),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = queue_construct,
    .tp_methods = queue_methods,
};
