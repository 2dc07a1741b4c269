/* The conversion of Python's values by a kernel's signature. Most of a launch's cost here is this, so the usual
 * values (a buffer, a float, an int) are written straight where the runtime will read them. */
#include "binding.h"

#include <math.h>

#define SELDOM __attribute__((noinline, cold))

/* ---- Buffers ---- */

static bool is_same(PyObject *a, PyObject *b) {
    int equal = PyObject_RichCompareBool(a, b, Py_EQ);
    if (equal < 0) PyErr_Clear();
    return equal > 0;
}

static bool was_found_fit(const parameter *wanted, PyObject *dtype, PyObject *shape) {
    return wanted->fit_dtype && is_same(wanted->fit_dtype, dtype) &&
           (!wanted->fit_shape || is_same(wanted->fit_shape, shape));
}

static void remember_fit(parameter *wanted, PyObject *dtype, PyObject *shape) {
    Py_XSETREF(wanted->fit_dtype, Py_NewRef(dtype));
    Py_XSETREF(wanted->fit_shape, Py_XNewRef(shape));
}

/* A kernel is given only an address. It would take the row for the column, unless it steps by the pitch. */
static bool check_not_column(const range *given) {
    if (!given->arg.pitch || PyTuple_GET_SIZE(given->shape) > 1) return true;
    return refuse(PyExc_ValueError, "the elements of a column are not adjacent. Copy it to a buffer of its own; or, if "
                                    "the kernel steps by the pitch, pass the tile buffer[:, j:j + 1]");
}

static __attribute__((noinline)) bool check_buffer(const range *given, parameter *wanted) {
    if (!check_not_column(given)) return false;
    if (was_found_fit(wanted, given->dtype, given->shape)) return true;
    PyObject *fits_any_shape =
        call_package("_arguments", "check_buffer", "(NOO)", parameter_describe(wanted), given->dtype, given->shape);
    if (!fits_any_shape) return false;
    remember_fit(wanted, given->dtype, fits_any_shape == Py_True ? NULL : given->shape);
    Py_DECREF(fits_any_shape);
    return true;
}

static bool take_pointer(PyObject *value, parameter *wanted, slc_arg *arg) {
    if (value == Py_None) {
        *arg = slc_pointer(NULL);
        return true;
    }
    if (!address_argument(value, wanted->access, arg)) return false;
    const range *given = (const range *)value;
    return (given->number == wanted->number && given->row_size >= wanted->size) || wanted->checked->image ||
           check_buffer(given, wanted);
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

static SELDOM bool refuse_integer(PyObject *value, const parameter *wanted) {
    unsigned long long most =
        wanted->most == LLONG_MAX && !wanted->least ? ULLONG_MAX : (unsigned long long)wanted->most;
    PyErr_Clear();
    return refuse(PyExc_OverflowError, "%R does not fit: the range is %lld to %llu", value, wanted->least, most);
}

/* One past LLONG_MAX, which only a ulong holds. */
static SELDOM bool take_large(PyObject *value, const parameter *wanted, long long *number) {
    if (wanted->least || wanted->most != LLONG_MAX) return refuse_integer(value, wanted);
    PyObject *index = PyNumber_Index(value);
    *number = index ? (long long)PyLong_AsUnsignedLongLong(index) : -1;
    Py_XDECREF(index);
    return !PyErr_Occurred() || refuse_integer(value, wanted);
}

static inline bool take_integer(PyObject *value, const parameter *wanted, size_t size, slc_arg *arg, arguments *all) {
    int overflow;
    long long number = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (overflow) {
        if (!take_large(value, wanted, &number)) return false;
    } else if (number == -1 && PyErr_Occurred()) {
        return false;
    } else if (number < wanted->least || number > wanted->most) {
        return refuse_integer(value, wanted);
    }
    if (size == 1) return copy_bytes(&(uint8_t){(uint8_t)number}, size, arg, all);
    if (size == 2) return copy_bytes(&(uint16_t){(uint16_t)number}, size, arg, all);
    *arg = size == 8 ? slc_i64(number) : slc_i32((int32_t)number);
    return true;
}

/* NumPy's complex scalars would drop their imaginary part, and its long doubles would turn infinite. A buffer
 * would make the launch wait for its value. */
static __attribute__((noinline)) bool to_double(PyObject *value, double *number) {
    if (!PyLong_Check(value) && (is_range(value) || strstr(Py_TYPE(value)->tp_name, "complex")))
        return refuse(PyExc_TypeError, "must be a real number, not %s", Py_TYPE(value)->tp_name);
    *number = PyFloat_AsDouble(value);
    if (!isinf(*number)) return *number != -1 || !PyErr_Occurred();
    PyObject *infinity = PyFloat_FromDouble(*number);
    bool is_infinite = infinity && is_same(value, infinity);
    Py_XDECREF(infinity);
    return is_infinite || refuse(PyExc_OverflowError, "%R does not fit", value);
}

static SELDOM bool take_half(double number, slc_arg *arg, arguments *all) {
    unsigned char bits[2];
#if PY_VERSION_HEX >= 0x030b0000
    return !PyFloat_Pack2(number, (char *)bits, PY_LITTLE_ENDIAN) && copy_bytes(bits, sizeof bits, arg, all);
#else
    return !_PyFloat_Pack2(number, bits, PY_LITTLE_ENDIAN) && copy_bytes(bits, sizeof bits, arg, all);
#endif
}

static inline bool take_floating(PyObject *value, size_t size, slc_arg *arg, arguments *all) {
    double number;
    if (PyFloat_CheckExact(value))
        number = PyFloat_AS_DOUBLE(value);
    else if (!to_double(value, &number))
        return false;
    if (size == 8) return *arg = slc_f64(number), true;
    if (size == 2) return take_half(number, arg, all);
    *arg = slc_f32((float)number);
    return !isinf(arg->value.f32) || isinf(number) || refuse(PyExc_OverflowError, "%R does not fit", value);
}

/* ---- Vectors and structs ---- */

static bool take_lanes(PyObject *value, const parameter *wanted, slc_arg *arg, arguments *all) {
    PyObject *numbers = PySequence_Tuple(value);
    if (!numbers) return false;
    size_t count = (size_t)PyTuple_GET_SIZE(numbers), size = wanted->checked->lane_size, lanes = wanted->checked->lanes;
    unsigned char vector[16 * sizeof(double)] = {0};
    bool is_taken = count == lanes || refuse(PyExc_TypeError, "expected %zu numbers, but got %zu", lanes, count);
    for (size_t i = 0; is_taken && i < count; i++) {
        PyObject *number = PyTuple_GET_ITEM(numbers, i);
        slc_arg lane;
        is_taken = wanted->checked->is_floating ? take_floating(number, size, &lane, all)
                                                : take_integer(number, wanted, size, &lane, all);
        if (is_taken) memcpy(vector + i * size, lane.kind == SLC_ARG_BYTES ? lane.value.pointer : &lane.value, size);
    }
    Py_DECREF(numbers);
    return is_taken && copy_bytes(vector, wanted->size, arg, all);
}

/* Takes a NumPy value's bytes if they are of the type and size of the last one that needed no conversion. */
static bool take_if_fit(PyObject *value, PyObject *dtype, const parameter *wanted, slc_arg *arg, arguments *all) {
    Py_buffer view;
    if (!was_found_fit(wanted, dtype, NULL)) return false;
    if (PyObject_GetBuffer(value, &view, PyBUF_CONTIG_RO)) return PyErr_Clear(), false;
    bool is_taken = (size_t)view.len == wanted->size && copy_bytes(view.buf, wanted->size, arg, all);
    PyBuffer_Release(&view);
    return is_taken;
}

static SELDOM bool take_packed(PyObject *value, PyObject *dtype, parameter *wanted, slc_arg *arg, arguments *all) {
    PyObject *bytes = call_package("_arguments", "pack", "(NO)", parameter_describe(wanted), value);
    bool is_taken = bytes && take_bytes(bytes, arg, all);
    if (is_taken && dtype) remember_fit(wanted, dtype, NULL);
    Py_XDECREF(bytes);
    return is_taken;
}

static bool is_row_of_numbers(PyObject *value, size_t count) {
    Py_buffer view;
    if (PyObject_GetBuffer(value, &view, PyBUF_RECORDS_RO)) return PyErr_Clear(), false;
    bool is_row = view.ndim == 1 && (size_t)view.shape[0] == count && strchr("bBhHiIlLqQefd", *view.format);
    PyBuffer_Release(&view);
    return is_row;
}

static __attribute__((noinline)) bool take_aggregate(PyObject *value, parameter *wanted, slc_arg *arg, arguments *all) {
    static PyObject *dtype_name;
    if (wanted->checked->is_layout && !PyBytes_Check(value))
        return refuse(PyExc_TypeError, "give the image as a sluice.Image");
    size_t lanes = wanted->checked->lanes;
    if (PyBytes_Check(value) || PyByteArray_Check(value)) return take_bytes(value, arg, all);
    if (lanes && (PyTuple_Check(value) || PyList_Check(value))) return take_lanes(value, wanted, arg, all);
    if (!dtype_name) dtype_name = PyUnicode_InternFromString("dtype");
    PyObject *dtype = dtype_name && PyObject_CheckBuffer(value) ? PyObject_GetAttr(value, dtype_name) : NULL;
    PyErr_Clear();
    bool is_taken;
    if (lanes && dtype && is_row_of_numbers(value, lanes))
        is_taken = take_lanes(value, wanted, arg, all);
    else
        is_taken =
            (dtype && take_if_fit(value, dtype, wanted, arg, all)) || take_packed(value, dtype, wanted, arg, all);
    Py_XDECREF(dtype);
    return is_taken;
}

/* ---- Any argument ---- */

static bool take_local(PyObject *value, slc_arg *arg) {
    if (!is_range(value) || ((const range *)value)->storage) return false;
    *arg = ((const range *)value)->arg;
    return true;
}

static bool take_checked(PyObject *value, parameter *wanted, slc_arg *arg, arguments *all) {
    switch (wanted->kind) {
    case LANG_POINTER: return take_pointer(value, wanted, arg);
    case LANG_FLOATING: return take_floating(value, wanted->size, arg, all);
    case LANG_INTEGER: return take_integer(value, wanted, wanted->size, arg, all);
    case LANG_LOCAL:
        return take_local(value, arg) ||
               refuse(PyExc_TypeError, "expected sluice.local(size), but got %s", Py_TYPE(value)->tp_name);
    default: return take_aggregate(value, wanted, arg, all);
    }
}

/* In a buffer's format, names stand between colons. */
static bool has_plain_bytes(PyObject *value) {
    Py_buffer view;
    if (PyObject_GetBuffer(value, &view, PyBUF_RECORDS_RO)) return false;
    bool is_plain = true, is_in_name = false;
    for (const char *each = view.format; each && *each; each++) {
        is_in_name ^= *each == ':';
        is_plain &= is_in_name || !strchr(PY_LITTLE_ENDIAN ? ">!O" : "<O", *each);
    }
    PyBuffer_Release(&view);
    return is_plain || refuse(PyExc_TypeError, "a value must hold plain numbers in this machine's byte order");
}

static __attribute__((noinline)) bool take_unchecked(PyObject *value, slc_arg *arg, arguments *all) {
    if (take_local(value, arg)) return true;
    if (value == Py_None) return *arg = slc_pointer(NULL), true;
    if (is_range(value)) return check_not_column((const range *)value) && address_argument(value, SLC_WRITE, arg);
    if (PyObject_CheckBuffer(value)) return has_plain_bytes(value) && take_bytes(value, arg, all);
    return refuse(PyExc_TypeError,
                  "with no OpenCL C signature to give it a size, a value must be a NumPy scalar or bytes, not %s",
                  Py_TYPE(value)->tp_name);
}

/* Puts the parameter in front of the message. */
static SELDOM bool name_parameter(const lang_kernel *checked, size_t index) {
    PyObject *kind = PyErr_Occurred();
    if (kind != PyExc_TypeError && kind != PyExc_OverflowError && kind != PyExc_ValueError) return false;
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

bool arguments_convert(arguments *into, signature *of, size_t first, PyObject *const *values, size_t count) {
    const lang_kernel *checked = of->checked;
    slc_arg *args = into->args = count <= INLINE_ARGUMENTS ? into->inline_args : PyMem_New(slc_arg, count);
    into->copies = NULL;
    if (!args) return PyErr_NoMemory();
    if (!checked) {
        for (size_t i = 0; i < count; i++)
            if (!take_unchecked(values[i], &args[i], into)) return false;
        return true;
    }
    if (first + count > of->count)
        return refuse(PyExc_TypeError, "%s takes only %zu arguments", checked->name, checked->parameter_count);
    parameter *parameters = of->parameters + first;
    for (size_t i = 0; i < count; i++)
        if (!take_checked(values[i], &parameters[i], &args[i], into)) return name_parameter(checked, first + i);
    return true;
}
