/* Contexts, their devices and the memory of their buffers and pointers. */
#include "binding.h"

static PyObject *create_context(PyObject *module, PyObject *args) {
    (void)module;
    slc_context_options options = {0};
    size_t threads, discrete;
    if (!PyArg_ParseTuple(args, "zzzO&O&O&", &options.devices, &options.cache_dir, &options.trace_file, to_size,
                          &options.memory_limit, to_size, &threads, to_size, &discrete))
        return NULL;
    options.cpu_threads = Py_MIN(threads, UINT32_MAX), options.discrete_cpus = Py_MIN(discrete, UINT32_MAX);
    slc_context *context;
    slc_status status;
    WITHOUT_LOCK(status = slc_context_create(&options, &context));
    if (status) return raise_status(status);
    handle *made = (handle *)handle_new(&handle_type, CONTEXT_HANDLE, context, NULL);
    if (made) made->context = context_open(context);
    if (made && !made->context) Py_CLEAR(made);
    return (PyObject *)made;
}

static PyObject *describe_device(slc_device *device, PyObject *context) {
    const slc_device_info *info = slc_device_describe(device);
    return Py_BuildValue("NsNInnnINNNIs", handle_new(&handle_type, DEVICE_HANDLE, device, context), info->backend,
                         PyUnicode_DecodeUTF8(info->name, (Py_ssize_t)strlen(info->name), "replace"), info->index,
                         info->memory, info->max_group_size, info->local_memory, info->compute_units,
                         PyBool_FromLong(info->is_gpu), PyBool_FromLong(info->shares_host_memory),
                         PyBool_FromLong(info->has_double), info->sub_group_size, info->features);
}

static PyObject *list_devices(PyObject *module, PyObject *object) {
    (void)module;
    slc_context *context = handle_pointer(object, CONTEXT_HANDLE);
    PyObject *all = context ? PyList_New((Py_ssize_t)slc_device_count(context)) : NULL;
    for (Py_ssize_t i = 0; all && i < PyList_GET_SIZE(all); i++) {
        PyObject *described = describe_device(slc_device_at(context, (size_t)i), object);
        if (described)
            PyList_SET_ITEM(all, i, described);
        else
            Py_CLEAR(all);
    }
    return all;
}

static PyObject *context_of(PyObject *module, PyObject *device) {
    (void)module;
    return handle_pointer(device, DEVICE_HANDLE) ? Py_NewRef(((handle *)device)->parent) : NULL;
}

static PyObject *backend_problem(PyObject *module, PyObject *args) {
    (void)module;
    wanted_handle context = {.kind = CONTEXT_HANDLE};
    const char *backend;
    if (!PyArg_ParseTuple(args, "O&s", to_handle, &context, &backend)) return NULL;
    const char *problem = slc_backend_problem(context.pointer, backend);
    return problem ? PyUnicode_DecodeUTF8(problem, (Py_ssize_t)strlen(problem), "replace") : Py_NewRef(Py_None);
}

static PyObject *free_memory(PyObject *module, PyObject *object) {
    (void)module;
    slc_device *device = handle_pointer(object, DEVICE_HANDLE);
    if (!device) return NULL;
    size_t bytes;
    slc_status status;
    WITHOUT_LOCK(status = slc_device_free_memory(device, &bytes));
    return status ? raise_status(status) : PyLong_FromSize_t(bytes);
}

static PyObject *read_counter(PyObject *module, PyObject *args) {
    (void)module;
    wanted_handle device = {.kind = DEVICE_HANDLE};
    int counter;
    if (!PyArg_ParseTuple(args, "O&i", to_handle, &device, &counter)) return NULL;
    return PyLong_FromUnsignedLongLong(slc_device_counter(device.pointer, (slc_counter)counter));
}

/* ---- Buffers ---- */

static PyObject *create_buffer(PyObject *module, PyObject *args) {
    (void)module;
    wanted_handle context = {.kind = CONTEXT_HANDLE};
    size_t size, initial;
    if (!PyArg_ParseTuple(args, "O&O&O&", to_handle, &context, to_size, &size, to_size, &initial)) return NULL;
    slc_buffer *buffer;
    slc_status status;
    WITHOUT_LOCK(status = slc_buffer_create(context.pointer, size, (void *)initial, &buffer));
    return status ? raise_status(status) : handle_new(&handle_type, BUFFER_HANDLE, buffer, context.object);
}

static PyObject *buffer_name(PyObject *module, PyObject *storage) {
    (void)module;
    slc_buffer *buffer = handle_pointer(storage, BUFFER_HANDLE);
    return buffer ? PyUnicode_FromString(slc_buffer_name(buffer)) : NULL;
}

static PyObject *name_buffer(PyObject *module, PyObject *args) {
    (void)module;
    wanted_handle storage = {.kind = BUFFER_HANDLE};
    const char *name;
    if (!PyArg_ParseTuple(args, "O&s:name", to_handle, &storage, &name)) return NULL;
    return none_or_raise(slc_buffer_set_name(storage.pointer, name));
}

/* ---- Pointers ---- */

static PyObject *allocate(PyObject *module, PyObject *args) {
    (void)module;
    wanted_handle device = {.kind = DEVICE_HANDLE};
    int kind;
    size_t size;
    if (!PyArg_ParseTuple(args, "O&iO&", to_handle, &device, &kind, to_size, &size)) return NULL;
    PyObject *made = handle_new(&handle_type, POINTER_HANDLE, NULL, device.object);
    if (!made) return NULL;
    slc_status status;
    WITHOUT_LOCK(status = slc_alloc(device.pointer, (slc_memory)kind, size, &((handle *)made)->pointer));
    if (!status) return made;
    raise_status(status);
    Py_DECREF(made);
    return NULL;
}

static PyObject *pointer_address(PyObject *module, PyObject *storage) {
    (void)module;
    void *pointer = handle_pointer(storage, POINTER_HANDLE);
    return pointer ? PyLong_FromVoidPtr(pointer) : NULL;
}

static PyObject *address_of(PyObject *module, PyObject *array) {
    (void)module;
    Py_buffer view;
    if (PyObject_GetBuffer(array, &view, PyBUF_STRIDED_RO)) return NULL;
    void *address = view.buf;
    PyBuffer_Release(&view);
    return PyLong_FromVoidPtr(address);
}

PyMethodDef context_functions[] = {
    {"create_context", create_context, METH_VARARGS, NULL},
    {"list_devices", list_devices, METH_O, NULL},
    {"context_of", context_of, METH_O, NULL},
    {"read_counter", read_counter, METH_VARARGS, NULL},
    {"create_buffer", create_buffer, METH_VARARGS, NULL},
    {"backend_problem", backend_problem, METH_VARARGS, NULL},
    {"free_memory", free_memory, METH_O, NULL},
    {"buffer_name", buffer_name, METH_O, NULL},
    {"name_buffer", name_buffer, METH_VARARGS, NULL},
    {"allocate", allocate, METH_VARARGS, NULL},
    {"pointer_address", pointer_address, METH_O, NULL},
    {"address_of", address_of, METH_O, NULL},
    {0},
};
