/* The type of a kernel's parameter, as what np.dtype takes. */
#include "binding.h"

#include "lang/tree.h"

/* The tree has each half as a ushort. The parameter's own description, made before that, tells them apart. */
static bool is_half_at(const lang_parameter *of, size_t offset) {
    for (const lang_field *each = of->fields; each < of->fields + of->field_count; each++)
        if (each->offset <= offset && offset < each->offset + each->size) return each->is_floating;
    return of->is_floating;
}

static PyObject *describe_number(const lang_parameter *of, const type *number, size_t offset, bool is_member) {
    if (number->kind == TYPE_USHORT && !of->lanes && !of->field_count)
        return PyErr_Format(PyExc_TypeError, "\"%s\" has too many members to be described", of->declaration);
    bool is_real = is_floating(number) || (number->kind == TYPE_USHORT && is_half_at(of, offset));
    int kind = is_real ? 'f' : number->kind == TYPE_BOOL ? 'b' : is_signed(number) ? 'i' : 'u';
    size_t size = type_bits(number) / 8;
    PyObject *code = PyUnicode_FromFormat("%c%zu", kind, size);
    /* Only a struct can leave a gap for the padding of a 3-vector. */
    size_t lanes = is_member ? number->lanes : type_size(number) / size;
    return is_vector(number) ? Py_BuildValue("N(n)", code, lanes) : code;
}

static PyObject *describe(const lang_parameter *of, const type *its, size_t offset, bool is_member);

/* The members of an anonymous struct or union count as its parent's, as in C. Offsets are given from `start`. */
static bool add_members(const lang_parameter *of, const record *from, size_t offset, size_t start, PyObject *to) {
    for (const member *each = from->members.items; each < from->members.items + from->members.count; each++) {
        size_t at = offset + each->offset;
        if (!each->name) {
            if (each->type->kind == TYPE_RECORD && !add_members(of, each->type->record, at, start, to)) return false;
            continue;
        }
        PyObject *field = Py_BuildValue("sNn", each->name, describe(of, each->type, at, true), at - start);
        bool is_added = field && !PyList_Append(to, field);
        Py_XDECREF(field);
        if (!is_added) return false;
    }
    return true;
}

static PyObject *describe(const lang_parameter *of, const type *its, size_t offset, bool is_member) {
    if (is_number(its)) return describe_number(of, its, offset, is_member);
    if (is_pointer(its)) return PyUnicode_FromFormat("u%zu", type_size(its));
    if (its->kind == TYPE_ARRAY) return Py_BuildValue("N(n)", describe(of, its->element, offset, false), its->length);
    if (its->kind != TYPE_RECORD || !type_is_complete(its))
        return PyErr_Format(PyExc_TypeError, "\"%s\" has no type of element that NumPy could hold", of->declaration);
    PyObject *fields = PyList_New(0);
    if (fields && !add_members(of, its->record, offset, offset, fields)) Py_CLEAR(fields);
    return call_package("_arguments", "record_dtype", "(Nn)", fields, type_size(its));
}

static bool find_parameter(const lang_kernel *in, PyObject *key, size_t *index) {
    if (!PyUnicode_Check(key))
        return to_size(key, index) &&
               (*index < in->parameter_count ||
                refuse(PyExc_IndexError, "%s has only %zu parameters", in->name, in->parameter_count));
    for (*index = 0; *index < in->parameter_count; ++*index) {
        const char *name = in->parameters[*index].name;
        if (name && !PyUnicode_CompareWithASCIIString(key, name)) return true;
    }
    return refuse(PyExc_ValueError, "%s has no parameter named %R", in->name, key);
}

PyObject *parameter_dtype(slc_kernel *of, slc_device *device, PyObject *key) {
    const lang_kernel *checked;
    size_t index;
    slc_status status = kernel_declaration(of, device, &checked);
    if (status) return raise_status(status);
    if (!find_parameter(checked, key, &index)) return NULL;
    const lang_parameter *wanted = &checked->parameters[index];
    if (wanted->image) return PyErr_Format(PyExc_TypeError, "\"%s\" takes a sluice.Image", wanted->declaration);
    const type *its = ((const kernel_entry *)checked)->function->variables.items[index]->type;
    return call_package("_layout", "as_dtype", "(N)", describe(wanted, is_pointer(its) ? its->element : its, 0, false));
}
