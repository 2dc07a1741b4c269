/* The conversion of Python's values by a kernel's signature. Most of a launch's cost here is this, so the usual
 * values (a buffer, a float, an int) are written straight where the runtime will read them. */
#include "binding.h"

#define SELDOM __attribute__((noinline, cold))

/* ---- Buffers ---- */

/* Bytes and records stand for anything. Signs are not compared, as OpenCL C's own conversions do not. */
static bool holds(const range *given, const lang_parameter *wanted) {
    if (!wanted->lane_size) return true;
    char kind = given->element_kind;
    size_t size = kind == 'c' ? given->element_size / 2 : given->element_size;
    if (size == wanted->lane_size && (kind == 'f' || kind == 'c') == wanted->is_floating) return true;
    return kind == 'V' || (kind == 'u' && size == 1);
}

static SELDOM bool refuse_elements(const range *given) {
    char kind = given->element_kind;
    if (kind == 'b') return refuse(PyExc_TypeError, "the buffer holds bool");
    const char *name = kind == 'f'   ? "float"
                       : kind == 'c' ? "complex"
                       : kind == 'u' ? "uint"
                       : kind == 'i' ? "int"
                                     : NULL;
    if (name) return refuse(PyExc_TypeError, "the buffer holds %s%zu", name, given->element_size * 8);
    return refuse(PyExc_TypeError, "the buffer holds elements of NumPy's kind '%c'", kind);
}

static bool take_pointer(PyObject *value, const lang_parameter *wanted, slc_arg *arg) {
    if (value == Py_None) {
        *arg = slc_pointer(NULL);
        return true;
    }
    if (!range_argument(value, wanted->is_const ? SLC_READ : SLC_WRITE, arg)) return false;
    return holds((const range *)value, wanted) || refuse_elements((const range *)value);
}

/* ---- Numbers and bytes ---- */

/* An argument has room for 4 or 8 bytes. Any other number is copied aside. */
static __attribute__((noinline)) bool copy_bytes(const void *bytes, size_t size, slc_arg *arg, arguments *all) {
    if (size == 4 || size == 8) {
        *arg = (slc_arg){.kind = SLC_ARG_SCALAR, .size = size};
        memcpy(&arg->value, bytes, size);
        return true;
    }
    copied_value *copy = PyMem_Malloc(sizeof *copy + size);
    if (!copy) return PyErr_NoMemory();
    copy->next = all->copies, all->copies = copy;
    *arg = slc_bytes(memcpy(copy + 1, bytes, size), size);
    return true;
}

static __attribute__((noinline)) bool take_bytes(PyObject *value, slc_arg *arg, arguments *all) {
    Py_buffer view;
    if (PyObject_GetBuffer(value, &view, PyBUF_CONTIG_RO)) return false;
    bool is_taken = copy_bytes(view.buf, (size_t)view.len, arg, all);
    PyBuffer_Release(&view);
    return is_taken;
}

static SELDOM bool take_large(PyObject *value, long long *number) {
    PyObject *index = PyNumber_Index(value);
    *number = index ? (long long)PyLong_AsUnsignedLongLong(index) : -1;
    Py_XDECREF(index);
    return !PyErr_Occurred();
}

static bool take_integer(PyObject *value, size_t size, slc_arg *arg, arguments *all) {
    int overflow;
    long long number = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (number == -1 && !overflow && PyErr_Occurred()) return false;
    if (overflow > 0 && size == 8) {
        if (!take_large(value, &number)) return false;
    } else if (overflow || (size < 8 && (number < -(1LL << (size * 8 - 1)) || number >= 1LL << size * 8))) {
        return refuse(PyExc_OverflowError, "%R does not fit", value);
    }
    if (size == 1) return copy_bytes(&(uint8_t){(uint8_t)number}, size, arg, all);
    if (size == 2) return copy_bytes(&(uint16_t){(uint16_t)number}, size, arg, all);
    *arg = (slc_arg){.kind = SLC_ARG_SCALAR, .size = size};
    if (size == 8)
        arg->value.i64 = number;
    else
        arg->value.i32 = (int32_t)number;
    return true;
}

static bool take_floating(PyObject *value, size_t size, slc_arg *arg) {
    double number = PyFloat_CheckExact(value) ? PyFloat_AS_DOUBLE(value) : PyFloat_AsDouble(value);
    *arg = (slc_arg){.kind = SLC_ARG_SCALAR, .size = size};
    if (size == 8)
        arg->value.f64 = number;
    else
        arg->value.f32 = (float)number;
    return number != -1 || !PyErr_Occurred();
}

/* ---- Vectors and structs ---- */

static bool take_lanes(PyObject *value, const lang_parameter *wanted, slc_arg *arg, arguments *all) {
    PyObject *numbers = PySequence_Tuple(value);
    if (!numbers) return false;
    size_t count = (size_t)PyTuple_GET_SIZE(numbers), size = wanted->lane_size;
    unsigned char vector[16 * sizeof(double)] = {0};
    bool is_taken =
        count == wanted->lanes || refuse(PyExc_TypeError, "expected %zu numbers, but got %zu", wanted->lanes, count);
    for (size_t i = 0; is_taken && i < count; i++) {
        PyObject *number = PyTuple_GET_ITEM(numbers, i);
        slc_arg lane;
        is_taken = wanted->is_floating ? take_floating(number, size, &lane) : take_integer(number, size, &lane, all);
        if (is_taken) memcpy(vector + i * size, lane.kind == SLC_ARG_BYTES ? lane.value.pointer : &lane.value, size);
    }
    Py_DECREF(numbers);
    return is_taken && copy_bytes(vector, wanted->size, arg, all);
}

/* Whether its bytes would be misread as the vector's. As with buffers, bytes and records stand for anything. */
static bool holds_other_numbers(const Py_buffer *view, const lang_parameter *wanted) {
    const char *format = view->format ? view->format + strspn(view->format, "@=") : "B";
    if (!*format || !strchr("hHiIlLqQefd", *format)) return false;
    return (size_t)view->len != wanted->size || (size_t)view->itemsize != wanted->lane_size ||
           (strchr("efd", *format) != NULL) != wanted->is_floating;
}

static __attribute__((noinline)) bool take_aggregate(PyObject *value, const lang_parameter *wanted, slc_arg *arg,
                                                     arguments *all) {
    if (!PyObject_CheckBuffer(value)) {
        if (wanted->lanes && (PyTuple_Check(value) || PyList_Check(value))) return take_lanes(value, wanted, arg, all);
        return refuse(PyExc_TypeError, "expected %s, but got %s",
                      wanted->lanes ? "a tuple, a list or an array" : "a NumPy record or bytes",
                      Py_TYPE(value)->tp_name);
    }
    Py_buffer view;
    if (PyObject_GetBuffer(value, &view, PyBUF_CONTIG_RO | PyBUF_FORMAT)) return false;
    bool is_taken;
    if (wanted->lanes && holds_other_numbers(&view, wanted))
        is_taken = take_lanes(value, wanted, arg, all);
    else
        is_taken = copy_bytes(view.buf, (size_t)view.len, arg, all);
    PyBuffer_Release(&view);
    return is_taken;
}

/* ---- Any argument ---- */

static bool take_local(PyObject *value, slc_arg *arg) {
    if (!is_range(value) || ((const range *)value)->storage) return false;
    *arg = ((const range *)value)->arg;
    return true;
}

static bool take_checked(PyObject *value, const lang_parameter *wanted, slc_arg *arg, arguments *all) {
    switch (wanted->kind) {
    case LANG_POINTER: return take_pointer(value, wanted, arg);
    case LANG_FLOATING: return take_floating(value, wanted->size, arg);
    case LANG_INTEGER: return take_integer(value, wanted->size, arg, all);
    case LANG_LOCAL:
        return take_local(value, arg) ||
               refuse(PyExc_TypeError, "expected sluice.local(size), but got %s", Py_TYPE(value)->tp_name);
    default: return take_aggregate(value, wanted, arg, all);
    }
}

static __attribute__((noinline)) bool take_unchecked(PyObject *value, slc_arg *arg, arguments *all) {
    if (take_local(value, arg)) return true;
    if (value == Py_None) return *arg = slc_pointer(NULL), true;
    if (is_range(value)) return range_argument(value, SLC_WRITE, arg);
    if (PyObject_CheckBuffer(value)) return take_bytes(value, arg, all);
    return refuse(PyExc_TypeError,
                  "with no OpenCL C signature to give it a size, a value must be a NumPy scalar or bytes, not %s",
                  Py_TYPE(value)->tp_name);
}

/* Puts the parameter in front of the message. */
static SELDOM bool name_parameter(const lang_kernel *checked, size_t index) {
    if (!PyErr_ExceptionMatches(PyExc_TypeError) && !PyErr_ExceptionMatches(PyExc_OverflowError)) return false;
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    PyErr_Format(type, "argument %zu of %s is \"%s\": %S", index, checked->name, checked->parameters[index].declaration,
                 error);
    Py_XDECREF(type);
    Py_XDECREF(error);
    Py_XDECREF(traceback);
    return false;
}

bool arguments_convert(arguments *into, const kernel *of, size_t first, PyObject *const *values, size_t count) {
    const lang_kernel *checked = of->checked;
    slc_arg *args = into->args = count <= INLINE_ARGUMENTS ? into->inline_args : PyMem_New(slc_arg, count);
    into->copies = NULL;
    if (!args) return PyErr_NoMemory();
    if (!checked) {
        for (size_t i = 0; i < count; i++)
            if (!take_unchecked(values[i], &args[i], into)) return false;
        return true;
    }
    if (first + count > checked->parameter_count)
        return refuse(PyExc_TypeError, "%s takes only %zu arguments", checked->name, checked->parameter_count);
    const lang_parameter *parameters = checked->parameters + first;
    for (size_t i = 0; i < count; i++)
        if (!take_checked(values[i], &parameters[i], &args[i], into)) return name_parameter(checked, first + i);
    return true;
}
