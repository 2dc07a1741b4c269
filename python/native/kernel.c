/* Programs and kernels, and the conversion of Python's values by a kernel's signature. */
#include "binding.h"

#include "lang/lang.h"

#include <ctype.h>

typedef struct program {
    handle base;
    lang_module *checked; /* NULL with no OpenCL C */
} program;

/* What a parameter's declaration says beyond lang_parameter. */
typedef struct declared {
    bool is_const;
    char element_kind; /* 'i', 'u' or 'f', or 0 for a type that is not built in */
    size_t element_size;
} declared;

typedef struct kernel {
    handle base;
    const lang_kernel *checked; /* its program's, or NULL */
    declared *parameters;
    slc_device *built_on;
} kernel;

/* ---- Signatures ---- */

static void note_word(const char *word, size_t length, declared *into) {
    static const struct {
        const char *name;
        char kind;
        size_t size;
    } types[] = {{"char", 'i', 1}, {"uchar", 'u', 1}, {"short", 'i', 2}, {"ushort", 'u', 2},
                 {"int", 'i', 4},  {"uint", 'u', 4},  {"long", 'i', 8},  {"ulong", 'u', 8},
                 {"half", 'f', 2}, {"float", 'f', 4}, {"double", 'f', 8}};
#define IS(name) (length == strlen(name) && !memcmp(word, name, length))
    if (IS("const") || IS("constant") || IS("__constant")) into->is_const = true;
    while (length && isdigit((unsigned char)word[length - 1])) length--; /* a vector holds its elements */
    for (size_t i = 0; !into->element_kind && i < Py_ARRAY_LENGTH(types); i++)
        if (IS(types[i].name)) into->element_kind = types[i].kind, into->element_size = types[i].size;
#undef IS
}

/* Reads the words before a pointer's one star. Where it learns nothing, any buffer is taken, as written. */
static declared read_declaration(const lang_parameter *parameter) {
    declared found = {0};
    const char *at = parameter->declaration, *star = strchr(at, '*');
    if (parameter->kind != LANG_POINTER || !star || star != strrchr(at, '*')) return found;
    for (size_t length; at < star; at += length ? length : 1) {
        length = strcspn(at, " *");
        note_word(at, length, &found);
    }
    return found;
}

/* Bytes and records stand for anything. Signs are not compared, as OpenCL C's own conversions do not. */
static bool holds(const range *given, declared wanted) {
    size_t size = given->element_kind == 'c' ? given->element_size / 2 : given->element_size;
    if (!wanted.element_kind || given->element_kind == 'V' || (given->element_kind == 'u' && size == 1)) return true;
    bool is_floating = given->element_kind == 'f' || given->element_kind == 'c';
    return size == wanted.element_size && is_floating == (wanted.element_kind == 'f');
}

/* ---- Arguments ---- */

static bool bytes_argument(PyObject *value, slc_arg *arg, value_store *store) {
    if (PyObject_GetBuffer(value, &store->view, PyBUF_CONTIG_RO)) return false;
    *arg = slc_bytes(store->view.buf, (size_t)store->view.len);
    return true;
}

static bool integer_argument(PyObject *value, size_t size, slc_arg *arg, value_store *store) {
    int overflow;
    long long number = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (overflow > 0 && size == 8) {
        PyObject *index = PyNumber_Index(value);
        number = index ? (long long)PyLong_AsUnsignedLongLong(index) : -1;
        Py_XDECREF(index);
        overflow = 0;
    }
    if (number == -1 && PyErr_Occurred()) return false;
    if (overflow || (size < 8 && (number < -(1LL << (size * 8 - 1)) || number >= 1LL << size * 8)))
        return refuse(PyExc_OverflowError, "%R does not fit", value);
    if (size == 1) *(uint8_t *)&store->small = (uint8_t)number;
    if (size == 2) store->small = (uint16_t)number;
    *arg = size == 8 ? slc_i64(number) : size == 4 ? slc_i32((int32_t)number) : slc_bytes(&store->small, size);
    return true;
}

static bool pointer_argument(PyObject *value, declared wanted, slc_arg *arg) {
    if (value == Py_None) {
        *arg = slc_pointer(NULL);
        return true;
    }
    if (!range_argument(value, wanted.is_const ? SLC_READ : SLC_WRITE, arg)) return false;
    const range *given = (const range *)value;
    if (holds(given, wanted)) return true;
    return refuse(PyExc_TypeError, "the buffer holds %s%zu",
                  given->element_kind == 'f'   ? "float"
                  : given->element_kind == 'c' ? "complex"
                  : given->element_kind == 'u' ? "uint"
                                               : "int",
                  given->element_size * 8);
}

static bool is_local(PyObject *value) { return is_range(value) && !((const range *)value)->storage; }

static bool unchecked_argument(PyObject *value, slc_arg *arg, value_store *store) {
    if (is_local(value)) {
        *arg = ((const range *)value)->arg;
        return true;
    }
    if (is_range(value) || value == Py_None) return pointer_argument(value, (declared){0}, arg);
    if (PyObject_CheckBuffer(value)) return bytes_argument(value, arg, store);
    return refuse(PyExc_TypeError,
                  "with no OpenCL C signature to give it a size, a value must be a NumPy scalar "
                  "or bytes, not %s",
                  Py_TYPE(value)->tp_name);
}

static bool checked_argument(const kernel *of, size_t index, PyObject *value, slc_arg *arg, value_store *store) {
    const lang_parameter *parameter = &of->checked->parameters[index];
    switch (parameter->kind) {
    case LANG_POINTER: return pointer_argument(value, of->parameters[index], arg);
    case LANG_INTEGER: return integer_argument(value, parameter->size, arg, store);
    case LANG_FLOATING: {
        double number = PyFloat_AsDouble(value);
        *arg = parameter->size == 8 ? slc_f64(number) : slc_f32((float)number);
        return number != -1 || !PyErr_Occurred();
    }
    case LANG_LOCAL:
        if (is_local(value)) return unchecked_argument(value, arg, store);
        return refuse(PyExc_TypeError, "expected sluice.local(size), but got %s", Py_TYPE(value)->tp_name);
    default: return bytes_argument(value, arg, store);
    }
}

/* Puts the parameter in front of the message. */
static void name_parameter(const lang_kernel *checked, size_t index) {
    if (!PyErr_ExceptionMatches(PyExc_TypeError) && !PyErr_ExceptionMatches(PyExc_OverflowError)) return;
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    PyErr_Format(type, "argument %zu of %s is \"%s\": %S", index, checked->name, checked->parameters[index].declaration,
                 error);
    Py_XDECREF(type);
    Py_XDECREF(error);
    Py_XDECREF(traceback);
}

bool kernel_argument(PyObject *object, size_t index, PyObject *value, slc_arg *arg, value_store *store) {
    const kernel *of = (const kernel *)object;
    store->view.obj = NULL;
    if (!of->checked) return unchecked_argument(value, arg, store);
    if (index >= of->checked->parameter_count)
        return refuse(PyExc_TypeError, "%s takes only %zu arguments", of->checked->name, of->checked->parameter_count);
    if (checked_argument(of, index, value, arg, store)) return true;
    name_parameter(of->checked, index);
    return false;
}

/* ---- Kernels ---- */

static bool build(kernel *self, slc_device *device, size_t *max_group_size) {
    slc_status status;
    WITHOUT_LOCK(status = slc_kernel_build(self->base.pointer, device, max_group_size));
    if (status) return raise_status(status);
    self->built_on = device;
    return true;
}

slc_kernel *kernel_for(PyObject *object, slc_device *device) {
    kernel *self = (kernel *)object;
    if (!Py_IS_TYPE(object, &kernel_type)) return handle_pointer(object, KERNEL_HANDLE);
    return self->built_on == device || build(self, device, NULL) ? self->base.pointer : NULL;
}

static PyObject *kernel_build(PyObject *self, PyObject *device) {
    PyObject *inner = PyObject_GetAttrString(device, "_handle");
    if (!inner) PyErr_Clear();
    slc_device *pointer = handle_pointer(inner ? inner : device, DEVICE_HANDLE);
    size_t max_group_size;
    bool is_built = pointer && build((kernel *)self, pointer, &max_group_size);
    Py_XDECREF(inner);
    return is_built ? PyLong_FromSize_t(max_group_size) : NULL;
}

static void kernel_dealloc(PyObject *self) {
    PyMem_Free(((kernel *)self)->parameters);
    handle_dealloc(self);
}

static PyMethodDef kernel_methods[] = {
    {"build", kernel_build, METH_O,
     "build($self, device, /)\n--\n\nBuilds it ahead of its first launch, and gives the size of its largest group."},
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
    if (status) return raise_status(status);
    kernel *made = (kernel *)handle_new(&kernel_type, KERNEL_HANDLE, found, self);
    const lang_module *module = ((program *)self)->checked;
    for (size_t i = 0; made && module && i < lang_kernel_count(module); i++)
        if (!strcmp(lang_kernel_at(module, i)->name, name)) made->checked = lang_kernel_at(module, i);
    if (!made || !made->checked) return (PyObject *)made;

    made->parameters = PyMem_Calloc(made->checked->parameter_count, sizeof *made->parameters);
    if (!made->parameters) {
        Py_DECREF(made);
        return PyErr_NoMemory();
    }
    for (size_t i = 0; i < made->checked->parameter_count; i++)
        made->parameters[i] = read_declaration(&made->checked->parameters[i]);
    return (PyObject *)made;
}

static slc_status create_program(slc_context *context, const slc_source *sources, size_t count, slc_program **created,
                                 lang_module **checked) {
    slc_status status = slc_program_create(context, sources, count, created);
    for (size_t i = 0; !status && i < count; i++)
        if (sources[i].language == SLC_OPENCL_C)
            status = lang_compile(sources[i].data, sources[i].size, sources[i].path, sources[i].flags, checked);
    if (status) slc_release(*created);
    return status;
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
    slc_program *created = NULL;
    lang_module *checked = NULL;
    slc_status status;
    WITHOUT_LOCK(status = create_program(context.pointer, sources, count, &created, &checked));
    PyObject *made = status ? raise_status(status) : handle_new(type, PROGRAM_HANDLE, created, context.object);
    if (made)
        ((program *)made)->checked = checked;
    else if (checked)
        lang_free(checked);
    return made;
}

static void program_dealloc(PyObject *self) {
    if (((program *)self)->checked) lang_free(((program *)self)->checked);
    handle_dealloc(self);
}

static PyMethodDef program_methods[] = {{"kernel", program_kernel, METH_VARARGS, NULL}, {0}};

PyTypeObject program_type = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "sluice._native.Program",
    .tp_base = &handle_type,
    .tp_basicsize = sizeof(program),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = program_construct,
    .tp_dealloc = program_dealloc,
    .tp_methods = program_methods,
};
