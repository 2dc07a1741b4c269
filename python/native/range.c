/* Ranges of buffers, as arguments and as mappings. */
#include "binding.h"

/* Takes every field from `model`. */
static PyObject *range_new(PyTypeObject *type, const range *model) {
    range *made = (range *)type->tp_alloc(type, 0);
    if (!made) return NULL;
    made->storage = (handle *)Py_XNewRef(model->storage), made->arg = model->arg;
    made->number = model->number, made->row_size = model->row_size;
    made->dtype = Py_XNewRef(model->dtype), made->shape = Py_XNewRef(model->shape);
    return &made->base;
}

/* `kind` is NumPy's. A complex number counts as two real ones. */
static uint32_t code_of_elements(int kind, size_t size) {
    if (kind == 'c') return number_code(true, size / 2);
    return strchr("iubf", kind) ? number_code(kind == 'f', size) : 0;
}

/* Range(storage, offset, size, rows, pitch, dtype, dtype.kind, dtype.itemsize, shape) */
static PyObject *range_construct(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)keywords;
    wanted_handle storage = {.kind = BUFFER_HANDLE};
    range model = {.arg.kind = SLC_ARG_BUFFER};
    int element_kind;
    size_t element_size;
    if (!PyArg_ParseTuple(args, "O&O&O&O&O&OCO&O!", to_handle, &storage, to_size, &model.arg.offset, to_size,
                          &model.arg.size, to_size, &model.arg.rows, to_size, &model.arg.pitch, &model.dtype,
                          &element_kind, to_size, &element_size, &PyTuple_Type, &model.shape))
        return NULL;
    model.storage = (handle *)storage.object;
    Py_ssize_t axes = PyTuple_GET_SIZE(model.shape);
    model.number = model.arg.pitch && axes == 1 ? 0 : code_of_elements(element_kind, element_size);
    model.row_size = axes > 1 ? PyLong_AsSize_t(PyTuple_GET_ITEM(model.shape, axes - 1)) * element_size : SIZE_MAX;
    if (PyErr_Occurred()) return NULL;
    return range_new(type, &model);
}

static void range_dealloc(PyObject *self) {
    Py_XDECREF(((range *)self)->dtype);
    Py_XDECREF(((range *)self)->shape);
    Py_XDECREF(((range *)self)->storage);
    Py_TYPE(self)->tp_free(self);
}

PyTypeObject range_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "sluice._native.Range",
    .tp_basicsize = sizeof(range),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = range_construct,
    .tp_dealloc = range_dealloc,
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
