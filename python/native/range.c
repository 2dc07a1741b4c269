/* Ranges of buffers, as arguments and as mappings. */
#include "binding.h"

#include <structmember.h>

PyObject *range_new(PyTypeObject *type, const range *model) {
    range *made = (range *)type->tp_alloc(type, 0);
    if (!made) return NULL;
    made->storage = (handle *)Py_XNewRef(model->storage), made->arg = model->arg;
    made->number = model->number, made->row_size = model->row_size;
    made->item_number = model->item_number, made->item_size = model->item_size;
    made->dtype = Py_XNewRef(model->dtype), made->shape = Py_XNewRef(model->shape);
    made->strides = Py_XNewRef(model->strides);
    made->device = Py_XNewRef(model->device), made->home = Py_XNewRef(model->home);
    return &made->base;
}

/* `kind` is NumPy's. A complex number counts as two real ones. */
static uint32_t code_of_elements(int kind, size_t size) {
    if (kind == 'c') return number_code(true, size / 2);
    return strchr("iubf", kind) ? number_code(kind == 'f', size) : 0;
}

/* Range(storage, offset, dtype, dtype.kind, dtype.itemsize, shape, strides, device, home) */
static PyObject *range_construct(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)keywords;
    range model = {0};
    int item_kind;
    axes its;
    if (!PyArg_ParseTuple(args, "O!O&OCO&O!O!OO", &handle_type, &model.storage, to_size, &model.arg.offset,
                          &model.dtype, &item_kind, to_size, &model.item_size, &PyTuple_Type, &model.shape,
                          &PyTuple_Type, &model.strides, &model.device, &model.home))
        return NULL;
    model.arg.kind = model.storage->kind == POINTER_HANDLE ? SLC_ARG_POINTER : SLC_ARG_BUFFER;
    if (model.arg.kind == SLC_ARG_BUFFER && !handle_pointer(&model.storage->base, BUFFER_HANDLE)) return NULL;
    model.item_number = code_of_elements(item_kind, model.item_size);
    return range_axes(&model, &its) && range_lay_out(&model, &its) ? range_new(type, &model) : NULL;
}

static void range_dealloc(PyObject *self) {
    range *gone = (range *)self;
    PyObject *held[] = {gone->dtype, gone->shape, gone->strides, (PyObject *)gone->storage, gone->home, gone->device};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(held); i++) Py_XDECREF(held[i]);
    Py_TYPE(self)->tp_free(self);
}

static PyMemberDef range_members[] = {
    {"dtype", T_OBJECT_EX, offsetof(range, dtype), READONLY, NULL},
    {"shape", T_OBJECT_EX, offsetof(range, shape), READONLY, NULL},
    {"strides", T_OBJECT_EX, offsetof(range, strides), READONLY, "In bytes."},
    {"device", T_OBJECT_EX, offsetof(range, device), READONLY, "Where other libraries are given it."},
    {"_home", T_OBJECT_EX, offsetof(range, home), READONLY, NULL},
    {"_storage", T_OBJECT_EX, offsetof(range, storage), READONLY, NULL},
    {"_offset", T_PYSSIZET, offsetof(range, arg.offset), READONLY, NULL},
    {"_pitch", T_PYSSIZET, offsetof(range, arg.pitch), READONLY, NULL},
    {"_is_whole", T_BOOL, offsetof(range, is_whole), 0, NULL},
    {0},
};

static PyMappingMethods range_indexing = {.mp_subscript = range_subscript};

PyTypeObject range_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "sluice._native.Range",
    .tp_basicsize = sizeof(range),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = range_construct,
    .tp_dealloc = range_dealloc,
    .tp_members = range_members,
    .tp_as_mapping = &range_indexing,
};

/* ---- Access ---- */

/* The result holds the Python buffer too, for host tasks to find its shape. */
typedef struct accessed {
    range base;
    PyObject *buffer;
} accessed;

static void accessed_dealloc(PyObject *self) {
    Py_XDECREF(((accessed *)self)->buffer);
    range_dealloc(self);
}

static PyObject *accessed_buffer(PyObject *self, void *unused) {
    (void)unused;
    Py_INCREF(((accessed *)self)->buffer);
    return ((accessed *)self)->buffer;
}

static PyObject *accessed_mode(PyObject *self, void *unused) {
    (void)unused;
    return PyLong_FromLong(((range *)self)->arg.access);
}

static PyGetSetDef accessed_fields[] = {{"buffer", .get = accessed_buffer}, {"mode", .get = accessed_mode}, {0}};

PyTypeObject access_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "sluice.Access",
    .tp_doc = "A buffer, with what a command does to it. From read(), write() and discard().",
    .tp_base = &range_type,
    .tp_basicsize = sizeof(accessed),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_dealloc = accessed_dealloc,
    .tp_getset = accessed_fields,
};

static PyObject *with_access(PyObject *buffer, slc_access access) {
    if (Py_IS_TYPE(buffer, &access_type)) buffer = ((accessed *)buffer)->buffer;
    slc_arg arg;
    if (!range_argument(buffer, access, &arg)) return NULL;
    PyObject *made = range_new(&access_type, (const range *)buffer);
    if (made) ((range *)made)->arg = arg, ((accessed *)made)->buffer = Py_NewRef(buffer);
    return made;
}

#define ACCESS_FUNCTION(name, access)                                                                                  \
    static PyObject *name(PyObject *module, PyObject *buffer) {                                                        \
        (void)module;                                                                                                  \
        return with_access(buffer, access);                                                                            \
    }
ACCESS_FUNCTION(reading, SLC_READ)
ACCESS_FUNCTION(writing, SLC_WRITE)
ACCESS_FUNCTION(discarding, SLC_DISCARD)

static PyObject *local_memory(PyObject *module, PyObject *object) {
    (void)module;
    size_t size;
    return to_size(object, &size) ? range_new(&range_type, &(range){.arg = slc_local(size)}) : NULL;
}

/* ---- Mappings ---- */

/* A tile is mapped from its first byte to its last. */
static size_t extent(const slc_arg *arg) {
    if (!arg->pitch || !arg->size) return arg->size;
    return arg->rows ? (arg->rows - 1) * arg->pitch + arg->size : 0;
}

/* On success the caller holds a reference to the buffer, since another thread may close it meanwhile. */
static bool map_range(const handle *storage, slc_device *device, const slc_arg *arg, void **pointer) {
    /* The bytes between a tile's rows must survive. */
    slc_access access = arg->access == SLC_DISCARD && arg->pitch ? SLC_WRITE : arg->access;
    slc_buffer *buffer = arg->value.buffer;
    slc_retain(buffer);
    bool is_mapped;
    UNTIL_SIGNAL(is_mapped, mapping_open(device, buffer, access, arg->offset, extent(arg), &on_signal, pointer));
    if (is_mapped && hand_back_mapped(storage)) return true;
    if (is_mapped) slc_unmap(buffer, *pointer);
    slc_release(buffer);
    return false;
}

static PyObject *map(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *object, *on;
    int access;
    slc_arg arg;
    if (!PyArg_ParseTuple(args, "OiO", &object, &access, &on) || !range_argument(object, (slc_access)access, &arg))
        return NULL;
    slc_device *device = on == Py_None ? NULL : handle_pointer(on, DEVICE_HANDLE);
    void *pointer;
    if (PyErr_Occurred() || !map_range(((range *)object)->storage, device, &arg, &pointer)) return NULL;
    PyObject *storage = handle_new(&handle_type, BUFFER_HANDLE, arg.value.buffer, ((range *)object)->storage->parent);
    return Py_BuildValue("NN", storage, PyLong_FromVoidPtr(pointer));
}

static PyObject *unmap(PyObject *module, PyObject *args) {
    (void)module;
    wanted_handle storage = {.kind = BUFFER_HANDLE};
    PyObject *address, *mapped;
    if (!PyArg_ParseTuple(args, "O!O&O!", &range_type, &mapped, to_handle, &storage, &PyLong_Type, &address))
        return NULL;
    slc_status status = slc_unmap(storage.pointer, PyLong_AsVoidPtr(address));
    if (status) return raise_status(status);
    return hand_back_mapped(((range *)mapped)->storage) ? Py_NewRef(Py_None) : NULL;
}

/* One call, since a solver does this at every step. */
static PyObject *read_into(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *object, *array;
    slc_arg arg;
    Py_buffer view;
    if (!PyArg_ParseTuple(args, "OO", &object, &array) || !range_argument(object, SLC_READ, &arg) ||
        PyObject_GetBuffer(array, &view, PyBUF_CONTIG))
        return NULL;
    size_t rows = arg.pitch ? arg.rows : 1;
    void *mapped = NULL;
    if ((size_t)view.len != rows * arg.size) {
        PyErr_Format(PyExc_ValueError, "the array has %zd bytes, but the range has %zu", view.len, rows * arg.size);
    } else if (map_range(((range *)object)->storage, NULL, &arg, &mapped)) {
        for (size_t row = 0; arg.size && row < rows; row++)
            memcpy((char *)view.buf + row * arg.size, (char *)mapped + row * arg.pitch, arg.size);
        slc_unmap(arg.value.buffer, mapped);
        slc_release(arg.value.buffer);
        if (((range *)object)->storage->wrapped) hand_back_mapped(((range *)object)->storage);
    }
    PyBuffer_Release(&view);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

PyMethodDef range_functions[] = {
    {"read", reading, METH_O, "read($module, buffer, /)\n--\n\nThe command only reads it."},
    {"write", writing, METH_O, "write($module, buffer, /)\n--\n\nThe command may read and write it."},
    {"discard", discarding, METH_O,
     "discard($module, buffer, /)\n--\n\nThe command overwrites it, so its old contents are not fetched."},
    {"local", local_memory, METH_O, "local($module, size, /)\n--\n\nSo many bytes, shared by each group of a launch."},
    {"map", map, METH_VARARGS, NULL},
    {"unmap", unmap, METH_VARARGS, NULL},
    {"read_into", read_into, METH_VARARGS, NULL},
    {0},
};
