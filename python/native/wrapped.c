/* Wrapped arrays. In C a wrapped buffer's memory is up to date only after a map or its release. Here every wait brings
 * it up to date, also if the Buffer has been dropped. So each context lists its wrapped memory, and keeps a reference
 * to a dropped buffer until that has come home. */
#include "binding.h"

/* Dropped arrays that commands still use count against this, and wrap pauses while they exceed it. */
enum { MOST_DROPPED_BYTES = 64 << 20 };

#define WRAPPED(link) CONTAINER(link, wrapped, link)

static void wrapped_free(context_state *state, wrapped *unused) {
    state->dropped_bytes -= unused->size;
    list_remove(&unused->link);
    release_buffer(unused->buffer);
    PyMem_Free(unused);
}

void wrapped_free_all(context_state *state) { LIST_EACH(link, &state->wrapped) wrapped_free(state, WRAPPED(link)); }

static void hold(context_state *state, wrapped *memory) {
    if (!memory->handles++) state->dropped_bytes -= memory->size;
}

/* Whether nothing is left to do for it: no command uses it, none can, and its memory is up to date. */
static bool is_finished(const wrapped *memory) {
    bool is_arriving;
    if (buffer_activity_of(memory->buffer) != BUFFER_IDLE) return false;
    return buffer_send_home(memory->buffer, &is_arriving) || !is_arriving;
}

void wrapped_let_go(context_state *state, wrapped *memory, bool is_home) {
    if (--memory->handles) return;
    state->dropped_bytes += memory->size;
    if (is_home ? buffer_activity_of(memory->buffer) != BUFFER_IN_GRAPH : is_finished(memory))
        wrapped_free(state, memory);
}

/* ---- After a wait ---- */

/* The caller holds it, since this may let other threads run. */
static bool hand_back(wrapped *memory) {
    bool is_arriving, is_home = true;
    slc_status status = buffer_send_home(memory->buffer, &is_arriving);
    if (status) return raise_status(status);
    if (is_arriving) UNTIL_SIGNAL(is_home, buffer_wait_until_home(memory->buffer));
    if (is_home && !memory->is_read_only) buffer_forget_copies(memory->buffer);
    return is_home;
}

/* Calls `visit` on each, oldest first, while it gives true. Each is held meanwhile, and so stays in the list. */
static void visit_wrapped(context_state *state, bool (*visit)(context_state *, wrapped *, void *), void *data) {
    bool goes_on = true;
    for (list *link = state->wrapped.next; goes_on && link != &state->wrapped;) {
        wrapped *each = WRAPPED(link);
        hold(state, each);
        goes_on = visit(state, each, data);
        link = link->next;
        wrapped_let_go(state, each, false);
    }
}

static bool hand_back_each(context_state *state, wrapped *memory, void *unused) {
    (void)state, (void)unused;
    return hand_back(memory);
}

static bool hand_back_if_dropped(context_state *state, wrapped *memory, void *or_this) {
    (void)state;
    return (memory->handles > 1 && memory != or_this) || hand_back(memory);
}

static bool visit_despite_exception(context_state *state, bool (*visit)(context_state *, wrapped *, void *),
                                    void *data) {
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    visit_wrapped(state, visit, data);
    bool is_done = !PyErr_Occurred();
    if (type) PyErr_Restore(type, error, traceback);
    return is_done;
}

bool hand_back_wrapped(context_state *state) {
    return list_is_empty(&state->wrapped) || visit_despite_exception(state, hand_back_each, NULL);
}

bool hand_back_mapped(const handle *storage) {
    if (!storage->wrapped && !storage->context->dropped_bytes) return true;
    return visit_despite_exception(storage->context, hand_back_if_dropped, storage->wrapped);
}

/* ---- Wrapping ---- */

static bool wait_and_hand_back(wrapped *memory) {
    bool is_idle;
    UNTIL_SIGNAL(is_idle, buffer_wait_until_idle(memory->buffer));
    return is_idle && hand_back(memory);
}

/* Like the runtime's own pauses, it never waits for a host task or a mapping. */
static bool work_off_backlog(context_state *state, wrapped *memory, void *unused) {
    (void)unused;
    if (memory->handles > 1) return true;
    buffer_activity activity = buffer_activity_of(memory->buffer);
    if (activity == BUFFER_IN_GRAPH || activity == BUFFER_IDLE) return true;
    bool is_too_much = state->dropped_bytes && state->dropped_bytes + memory->size > MOST_DROPPED_BYTES;
    return activity == BUFFER_BUSY && is_too_much && wait_and_hand_back(memory);
}

static bool overlap(const wrapped *a, const wrapped *b) {
    return a->device == b->device && a->size && b->size && a->address < b->address + b->size &&
           b->address < a->address + a->size;
}

static bool can_share(const wrapped *earlier, const wrapped *wanted) {
    return earlier->address <= wanted->address && wanted->address + wanted->size <= earlier->address + earlier->size &&
           earlier->is_read_only == wanted->is_read_only;
}

/* The runtime orders commands by buffer. So memory that is wrapped already must keep its buffer, or else that buffer
 * must be done with it. Sets `shared`, and holds that, in the first case. */
static bool meet_earlier(context_state *state, const wrapped *wanted, wrapped **shared) {
    for (list *link = state->wrapped.next; link != &state->wrapped;) {
        wrapped *each = WRAPPED(link);
        link = link->next;
        if (!overlap(each, wanted)) continue;
        bool shares = can_share(each, wanted);
        if (!shares && each->is_read_only && wanted->is_read_only) continue;
        if (!shares && each->handles)
            return refuse(PyExc_ValueError,
                          "part of this memory is wrapped by another buffer, and commands on the two "
                          "could not be ordered: close that one first, or wrap the whole and slice it");
        hold(state, each);
        bool is_met = shares ? hand_back(each) : wait_and_hand_back(each);
        if (is_met && shares) return *shared = each, true;
        link = each->link.next;
        wrapped_let_go(state, each, false);
        if (!is_met) return false;
    }
    return true;
}

static wrapped *wrap_anew(context_state *state, const wrapped *wanted, PyObject *owner) {
    slc_wrap_options options = {.device = wanted->device, .read_only = wanted->is_read_only, .cleanup = lend(owner)};
    if (!options.cleanup.function) return NULL;
    wrapped *made = PyMem_Malloc(sizeof *made);
    if (made) *made = *wanted;
    slc_status status =
        made ? slc_buffer_wrap(state->context, made->size, (void *)made->address, &options, &made->buffer)
             : slc_fail(SLC_NO_MEMORY, "there is no host memory");
    if (!made || status) {
        options.cleanup.function(options.cleanup.data);
        PyMem_Free(made);
        return (wrapped *)raise_status(status);
    }
    list_append(&state->wrapped, &made->link);
    return made;
}

/* Gives a handle, and the offset of the memory in its buffer. */
static PyObject *wrap_buffer(PyObject *module, PyObject *args) {
    (void)module;
    wanted_handle context = {.kind = CONTEXT_HANDLE};
    size_t size, address;
    PyObject *owner, *device;
    int is_read_only;
    if (!PyArg_ParseTuple(args, "O&O&O&OOp", to_handle, &context, to_size, &size, to_size, &address, &owner, &device,
                          &is_read_only))
        return NULL;
    wrapped wanted = {.address = address, .size = size, .handles = 1, .is_read_only = is_read_only};
    wanted.device = device == Py_None ? NULL : handle_pointer(device, DEVICE_HANDLE);
    context_state *state = ((handle *)context.object)->context;
    if (!PyErr_Occurred() && state->dropped_bytes) visit_wrapped(state, work_off_backlog, NULL);
    wrapped *memory = NULL;
    if (PyErr_Occurred() || !meet_earlier(state, &wanted, &memory)) return NULL;
    if (!memory) memory = wrap_anew(state, &wanted, owner);
    if (!memory) return NULL;

    slc_retain(memory->buffer);
    handle *made = (handle *)handle_new(&handle_type, BUFFER_HANDLE, memory->buffer, context.object);
    if (!made) return wrapped_let_go(state, memory, false), NULL;
    made->wrapped = memory;
    return Py_BuildValue("Nn", made, address - memory->address);
}

/* anchor(storage, device, address), while the buffer is mapped there and starts at that address. From then on it is
 * kept up to date there like wrapped memory, for the libraries that it has been exported to. */
static PyObject *anchor(PyObject *module, PyObject *args) {
    (void)module;
    wanted_handle storage = {.kind = BUFFER_HANDLE};
    PyObject *on;
    size_t address;
    if (!PyArg_ParseTuple(args, "O&OO&", to_handle, &storage, &on, to_size, &address)) return NULL;
    handle *its = (handle *)storage.object;
    if (its->wrapped) Py_RETURN_NONE;
    slc_device *device = on == Py_None ? NULL : handle_pointer(on, DEVICE_HANDLE);
    if (PyErr_Occurred()) return NULL;
    wrapped *made = PyMem_Malloc(sizeof *made);
    if (!made) return PyErr_NoMemory();
    slc_buffer *buffer = storage.pointer;
    /* Context.wrap takes any CPU's memory for the host's. */
    slc_device *holder = device && slc_device_describe(device)->is_gpu ? device : NULL;
    *made = (wrapped){
        .buffer = buffer, .device = holder, .address = address, .size = slc_buffer_size(buffer), .handles = 1};
    slc_retain(buffer);
    buffer_anchor(buffer, device);
    list_append(&its->context->wrapped, &made->link);
    its->wrapped = made;
    Py_RETURN_NONE;
}

/* Waits for a wrapped buffer's commands and brings it home, but reports none of their failures. */
static PyObject *settle(PyObject *module, PyObject *object) {
    (void)module;
    const handle *storage = (const handle *)object;
    if (!handle_pointer(object, BUFFER_HANDLE)) return NULL;
    wrapped *memory = storage->wrapped;
    if (!memory) Py_RETURN_NONE;
    hold(storage->context, memory);
    bool is_home = wait_and_hand_back(memory);
    wrapped_let_go(storage->context, memory, false);
    return is_home ? Py_NewRef(Py_None) : NULL;
}

/* Waits for any buffer's commands likewise, unless they wait for a host task or a mapping. */
static PyObject *work_off(PyObject *module, PyObject *object) {
    (void)module;
    slc_buffer *buffer = ((const handle *)object)->pointer;
    bool is_idle = true;
    slc_retain(buffer);
    if (buffer && buffer_activity_of(buffer) == BUFFER_BUSY) UNTIL_SIGNAL(is_idle, buffer_wait_until_idle(buffer));
    slc_release(buffer);
    return is_idle ? Py_NewRef(Py_None) : NULL;
}

PyMethodDef wrapped_functions[] = {
    {"wrap_buffer", wrap_buffer, METH_VARARGS, NULL},
    {"anchor", anchor, METH_VARARGS, NULL},
    {"settle", settle, METH_O, NULL},
    {"work_off", work_off, METH_O, NULL},
    {0},
};
