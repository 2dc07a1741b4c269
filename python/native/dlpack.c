/* DLPack's capsules, taken apart and put together. The structs follow the layout that its version 1 fixes. */
#include "binding.h"

enum { MAJOR_VERSION = 1, READ_ONLY = 1, IS_COPIED = 2, MAX_DIMENSIONS = 64 };

typedef struct tensor {
    void *data;
    int32_t device_type, device_index, dimensions;
    uint8_t type_code, bits;
    uint16_t lanes;
    int64_t *shape, *strides; /* in elements; NULL strides are compact */
    uint64_t byte_offset;
} tensor;

typedef struct plain_tensor {
    tensor tensor;
    void *manager;
    void (*deleter)(struct plain_tensor *self);
} plain_tensor;

typedef struct versioned_tensor {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct versioned_tensor *self);
    uint64_t flags;
    tensor tensor;
} versioned_tensor;

static const char PLAIN[] = "dltensor", VERSIONED[] = "dltensor_versioned";

/* The destructor of a capsule that nobody has renamed, and which so still owns its tensor. */
static void delete_tensor(PyObject *capsule) {
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    if (PyCapsule_IsValid(capsule, PLAIN)) {
        plain_tensor *plain = PyCapsule_GetPointer(capsule, PLAIN);
        if (plain->deleter) plain->deleter(plain);
    } else if (PyCapsule_IsValid(capsule, VERSIONED)) {
        versioned_tensor *versioned = PyCapsule_GetPointer(capsule, VERSIONED);
        if (versioned->deleter) versioned->deleter(versioned);
    }
    PyErr_Restore(type, error, traceback);
}

/* ---- Coming in ---- */

PyObject *tuple_of(const int64_t *values, int32_t count) {
    if (!values && count) Py_RETURN_NONE;
    PyObject *tuple = PyTuple_New(count);
    for (int32_t i = 0; tuple && i < count; i++) {
        PyObject *value = PyLong_FromLongLong(values[i]);
        if (value)
            PyTuple_SET_ITEM(tuple, i, value);
        else
            Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *open_capsule(PyObject *module, PyObject *capsule) {
    (void)module;
    bool is_versioned = PyCapsule_IsValid(capsule, VERSIONED);
    if (!is_versioned && !PyCapsule_IsValid(capsule, PLAIN))
        return PyErr_Format(PyExc_TypeError, "__dlpack__ gave %R, not an unused DLPack capsule", capsule);
    const char *name = is_versioned ? VERSIONED : PLAIN;
    void *managed = PyCapsule_GetPointer(capsule, name);
    const versioned_tensor *versioned = managed;
    if (is_versioned && versioned->major != MAJOR_VERSION)
        return PyErr_Format(PyExc_BufferError, "the tensor is of DLPack %u, not %d", versioned->major, MAJOR_VERSION);

    PyObject *owner = PyCapsule_New(managed, name, delete_tensor);
    if (!owner) return NULL;
    PyCapsule_SetName(capsule, is_versioned ? "used_dltensor_versioned" : "used_dltensor");
    const tensor *found = is_versioned ? &versioned->tensor : &((const plain_tensor *)managed)->tensor;
    return Py_BuildValue("NK(iii)NNN", owner, (unsigned long long)(uintptr_t)found->data + found->byte_offset,
                         found->type_code, found->bits, found->lanes, tuple_of(found->shape, found->dimensions),
                         tuple_of(found->strides, found->dimensions),
                         PyBool_FromLong(is_versioned && versioned->flags & READ_ONLY));
}

/* ---- Going out ---- */

typedef struct exported {
    plain_tensor plain;
    versioned_tensor versioned;
    slc_cleanup owner;
    int64_t shape[MAX_DIMENSIONS], strides[MAX_DIMENSIONS];
} exported;

/* A consumer may call these on any thread. */
static void free_exported(exported *gone) {
    gone->owner.function(gone->owner.data);
    free(gone);
}
static void delete_plain(plain_tensor *self) { free_exported(self->manager); }
static void delete_versioned(versioned_tensor *self) { free_exported(self->manager); }

static bool read_tuple(PyObject *tuple, int32_t count, int64_t values[MAX_DIMENSIONS]) {
    if (PyTuple_GET_SIZE(tuple) != count || count > MAX_DIMENSIONS)
        return refuse(PyExc_BufferError, "a tensor cannot have the shape or strides %R", tuple);
    for (int32_t i = 0; i < count && !PyErr_Occurred(); i++) values[i] = PyLong_AsLongLong(PyTuple_GET_ITEM(tuple, i));
    return !PyErr_Occurred();
}

static PyObject *make_capsule(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *owner, *shape, *strides;
    size_t address;
    tensor described = {.lanes = 1};
    int read_only, is_copied, is_versioned;
    if (!PyArg_ParseTuple(args, "OO&(ii)(bb)O!O!ppp", &owner, to_size, &address, &described.device_type,
                          &described.device_index, &described.type_code, &described.bits, &PyTuple_Type, &shape,
                          &PyTuple_Type, &strides, &read_only, &is_copied, &is_versioned))
        return NULL;
    exported *made = calloc(1, sizeof *made);
    if (!made) return PyErr_NoMemory();
    described.data = (void *)address, described.dimensions = (int32_t)PyTuple_GET_SIZE(shape);
    described.shape = made->shape, described.strides = made->strides;
    if (read_tuple(shape, described.dimensions, made->shape) &&
        read_tuple(strides, described.dimensions, made->strides))
        made->owner = lend(owner);
    if (!made->owner.function) {
        free(made);
        return NULL;
    }
    made->plain = (plain_tensor){described, made, delete_plain};
    uint64_t flags = (read_only ? READ_ONLY : 0) | (is_copied ? IS_COPIED : 0);
    made->versioned = (versioned_tensor){MAJOR_VERSION, 0, made, delete_versioned, flags, described};
    PyObject *capsule = is_versioned ? PyCapsule_New(&made->versioned, VERSIONED, delete_tensor)
                                     : PyCapsule_New(&made->plain, PLAIN, delete_tensor);
    if (!capsule) free_exported(made);
    return capsule;
}

PyMethodDef dlpack_functions[] = {
    {"open_capsule", open_capsule, METH_O, NULL},
    {"make_capsule", make_capsule, METH_VARARGS, NULL},
    {0},
};
