/* Programs and kernels. */
#include "binding.h"

/* ---- Kernels ---- */

bool kernel_build_on(kernel *self, slc_device *device, size_t *max_group_size) {
    slc_status status;
    WITHOUT_LOCK(status = slc_kernel_build(self->base.pointer, device, max_group_size));
    if (status) return raise_status(status);
    signature *found = self->signatures;
    while (found && found->device != device) found = found->next;
    if (!found) {
        found = signature_new(self->base.pointer, device);
        if (!found) return false;
        found->next = self->signatures, self->signatures = found;
    }
    self->built_on = device, self->current = found;
    return true;
}

/* Of a sluice.Device. */
static slc_device *device_pointer(PyObject *device) {
    PyObject *inner = PyObject_GetAttrString(device, "_handle");
    if (!inner) PyErr_Clear();
    slc_device *pointer = handle_pointer(inner ? inner : device, DEVICE_HANDLE);
    Py_XDECREF(inner);
    return pointer;
}

static PyObject *kernel_build(PyObject *self, PyObject *device) {
    slc_device *pointer = device_pointer(device);
    size_t max_group_size;
    bool is_built = pointer && kernel_build_on((kernel *)self, pointer, &max_group_size);
    return is_built ? PyLong_FromSize_t(max_group_size) : NULL;
}

static PyObject *kernel_dtype(PyObject *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"parameter", "device", NULL};
    PyObject *key, *device = Py_None;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O|O:dtype", names, &key, &device)) return NULL;
    const handle *its = (const handle *)self;
    slc_device *pointer = device == Py_None ? slc_device_at(its->context->context, 0) : device_pointer(device);
    if (!pointer) return raise_status(SLC_INVALID);
    return parameter_dtype(its->pointer, pointer, key);
}

static void kernel_dealloc(PyObject *self) {
    for (signature *each = ((kernel *)self)->signatures, *next; each; each = next) {
        next = each->next;
        signature_free(each);
    }
    handle_dealloc(self);
}

static PyMethodDef kernel_methods[] = {
    {"build", kernel_build, METH_O,
     "build($self, device, /)\n--\n\nBuilds it ahead of its first launch, and gives the size of its largest group."},
    {"dtype", METHOD(kernel_dtype), METH_VARARGS | METH_KEYWORDS,
     "dtype($self, parameter, device=None)\n--\n\nThe NumPy type of what a parameter is or points to, by its name or "
     "index."},
    {0},
};

PyTypeObject kernel_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "sluice.Kernel",
    .tp_doc = "A kernel of a program, for Queue.launch.",
    .tp_base = &handle_type,
    .tp_basicsize = sizeof(kernel),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = kernel_dealloc,
    .tp_methods = kernel_methods,
};

/* ---- Programs ---- */

static PyObject *program_kernel(PyObject *self, PyObject *args) {
    const char *name;
    slc_kernel *found;
    if (!PyArg_ParseTuple(args, "s", &name)) return NULL;
    slc_status status = slc_program_kernel(((handle *)self)->pointer, name, &found);
    return status ? raise_status(status) : handle_new(&kernel_type, KERNEL_HANDLE, found, self);
}

/* Program(context, ((language, bytes, path, flags), ...)) */
static PyObject *program_construct(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)keywords;
    wanted_handle context = {.kind = CONTEXT_HANDLE};
    PyObject *given;
    if (!PyArg_ParseTuple(args, "O&O!", to_handle, &context, &PyTuple_Type, &given)) return NULL;
    slc_source sources[SLC_SPIRV + 1] = {0};
    size_t count = (size_t)PyTuple_GET_SIZE(given);
    if (count > Py_ARRAY_LENGTH(sources))
        return PyErr_Format(PyExc_ValueError, "there are more sources than languages");
    for (size_t i = 0; i < count; i++) {
        int language;
        Py_ssize_t size;
        if (!PyArg_Parse(PyTuple_GET_ITEM(given, i), "(iy#zz)", &language, &sources[i].data, &size, &sources[i].path,
                         &sources[i].flags))
            return NULL;
        sources[i].language = (slc_language)language, sources[i].size = (size_t)size;
    }
    slc_program *created;
    slc_status status;
    WITHOUT_LOCK(status = slc_program_create(context.pointer, sources, count, &created));
    return status ? raise_status(status) : handle_new(type, PROGRAM_HANDLE, created, context.object);
}

static PyObject *program_log(PyObject *self, PyObject *unused) {
    (void)unused;
    const char *log = slc_program_log(((handle *)self)->pointer);
    return PyUnicode_DecodeUTF8(log, (Py_ssize_t)strlen(log), "replace");
}

static PyMethodDef program_methods[] = {
    {"log", program_log, METH_NOARGS, NULL}, {"kernel", program_kernel, METH_VARARGS, NULL}, {0}};

PyTypeObject program_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "sluice._native.Program",
    .tp_base = &handle_type,
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = program_construct,
    .tp_methods = program_methods,
};
