/* A kernel's parameters on one device, as the front end describes them. */
#include "binding.h"

static void describe_pointer(parameter *made) {
    const lang_parameter *checked = made->checked;
    made->access = checked->is_const ? SLC_READ : SLC_WRITE;
    bool has_no_padding = checked->lane_size && checked->lanes != 3;
    made->number = has_no_padding ? number_code(checked->is_floating, checked->lane_size) : UINT32_MAX;
    made->size = checked->element_size;
}

static void describe_integer(parameter *made) {
    size_t bits = made->checked->lane_size * 8 - made->checked->is_signed;
    made->most = bits >= 63 ? LLONG_MAX : (1LL << bits) - 1;
    made->least = made->checked->is_signed ? -made->most - 1 : 0;
}

signature *signature_new(slc_kernel *of, slc_device *device) {
    const lang_kernel *checked = kernel_signature(of, device);
    size_t count = checked ? checked->parameter_count : 0;
    signature *made = PyMem_Calloc(1, sizeof *made + count * sizeof(parameter));
    if (!made) return (signature *)PyErr_NoMemory();
    made->device = device, made->checked = checked, made->count = count;
    for (size_t i = 0; i < count; i++) {
        parameter *each = &made->parameters[i];
        each->checked = &checked->parameters[i];
        each->kind = each->checked->kind, each->size = each->checked->size;
        if (each->kind == LANG_POINTER)
            describe_pointer(each);
        else if (each->checked->lane_size && !each->checked->is_floating)
            describe_integer(each);
    }
    return made;
}

void signature_free(signature *unused) {
    for (parameter *each = unused->parameters; each < unused->parameters + unused->count; each++) {
        Py_XDECREF(each->fit_dtype);
        Py_XDECREF(each->fit_shape);
    }
    PyMem_Free(unused);
}

PyObject *parameter_describe(const parameter *wanted) {
    const lang_parameter *checked = wanted->checked;
    PyObject *fields = PyTuple_New((Py_ssize_t)checked->field_count);
    for (size_t i = 0; fields && i < checked->field_count; i++) {
        const lang_field *each = &checked->fields[i];
        PyObject *field = Py_BuildValue("snnnN", each->name, each->offset, each->size, each->lane_size,
                                        PyBool_FromLong(each->is_floating));
        if (field)
            PyTuple_SET_ITEM(fields, i, field);
        else
            Py_CLEAR(fields);
    }
    return call_package("_arguments", "describe", "(nnnNN)", checked->element_size, checked->lanes, checked->lane_size,
                        PyBool_FromLong(checked->is_floating), fields);
}
