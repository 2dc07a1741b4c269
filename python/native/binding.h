/* sluice._native: the part of the Python package that must be C. It holds handles, converts a launch's arguments,
 * and blocks without the interpreter's lock. Shapes, types and scopes are the Python modules' business.
 * Functions that return false or NULL have set an exception. */
#ifndef SLUICE_PYTHON_BINDING_H
#define SLUICE_PYTHON_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <sluice.h>

#include "lang/lang.h"

/* For `return refuse(PyExc_TypeError, "...")` in a function that gives a bool. */
#define refuse(...) (PyErr_Format(__VA_ARGS__), false)

/* ---- handle.c ---- */

typedef enum handle_kind {
    CONTEXT_HANDLE = 1,
    DEVICE_HANDLE,
    QUEUE_HANDLE,
    BUFFER_HANDLE,
    PROGRAM_HANDLE,
    KERNEL_HANDLE,
    EVENT_HANDLE,
    GRAPH_HANDLE,
    PLAN_HANDLE
} handle_kind;

typedef struct handle {
    PyObject base;
    void *pointer;    /* NULL once closed */
    PyObject *parent; /* leads to the context, whose release blocks and so must come last */
    handle_kind kind;
    bool is_traced; /* a context's */
} handle;

extern PyTypeObject handle_type, event_type;

/* Takes the reference to `pointer`, also when it fails. */
PyObject *handle_new(PyTypeObject *type, handle_kind kind, void *pointer, PyObject *parent);
/* NULL unless it is an open handle of that kind. */
void *handle_pointer(PyObject *object, handle_kind kind);
void handle_dealloc(PyObject *self);

/* For PyArg_ParseTuple's "O&". */
typedef struct wanted_handle {
    handle_kind kind;
    void *pointer;
    PyObject *object;
} wanted_handle;
int to_handle(PyObject *object, void *wanted);
int to_size(PyObject *object, void *size);

/* Raises the exception that the package makes of a status and this thread's message. */
PyObject *raise_status(slc_status status);
static inline PyObject *none_or_raise(slc_status status) {
    if (status) return raise_status(status);
    Py_RETURN_NONE;
}

/* wait(timeout=None) of a queue or an event. */
PyObject *handle_wait(PyObject *self, PyObject *args, PyObject *keywords);

static const uint64_t SIGNAL_CHECK_NS = 50000000;

#define WITHOUT_LOCK(statement)                                                                                        \
    do {                                                                                                               \
        PyThreadState *saved = PyEval_SaveThread();                                                                    \
        statement;                                                                                                     \
        PyEval_RestoreThread(saved);                                                                                   \
    } while (0)

#define METHOD(function) ((PyCFunction)(void (*)(void))(function))

/* ---- interpreter.c: the runtime's threads and the interpreter ---- */

/* A reference that any thread may drop without the interpreter's lock. */
slc_cleanup lend(PyObject *object);
/* Drops those that have come back. The interpreter also calls it by itself, soon after one has. */
void collect_loans(void);
/* A host task. Its last argument points to a callable, which is given the addresses of the others and returns None or
 * a message. */
int call_python(const slc_call *call);
/* Whether a context that goes now should be left to the end of the process. */
bool should_abandon(const handle *context);

/* ---- range.c ---- */

/* Bytes of a buffer and what they hold, or a size of local memory. */
typedef struct range {
    PyObject base;
    handle *storage;   /* NULL for local memory */
    slc_arg arg;       /* lacks the buffer. With no access, the command chooses. */
    char element_kind; /* as NumPy's dtype.kind */
    size_t element_size;
} range;

extern PyTypeObject range_type, access_type;

static inline bool is_range(PyObject *object) {
    return Py_TYPE(object)->tp_base == &range_type || PyObject_TypeCheck(object, &range_type);
}

static inline bool range_argument(PyObject *object, slc_access otherwise, slc_arg *arg) {
    const range *given = (const range *)object;
    if (!is_range(object) || !given->storage)
        return refuse(PyExc_TypeError, "expected a buffer, but got %s", Py_TYPE(object)->tp_name);
    slc_buffer *buffer = given->storage->pointer;
    if (!buffer) return refuse(PyExc_ValueError, "this is a buffer that is closed");
    *arg = given->arg;
    arg->access = given->arg.access ? given->arg.access : otherwise;
    arg->value.buffer = buffer;
    return true;
}

/* ---- kernel.c ---- */

extern PyTypeObject program_type, kernel_type;

typedef struct kernel {
    handle base;
    const lang_kernel *checked; /* its program's; NULL with no OpenCL C */
    slc_device *built_on;       /* the device that it was last built for */
} kernel;

/* Blocks without the lock. `max_group_size` may be NULL. */
bool kernel_build_on(kernel *self, slc_device *device, size_t *max_group_size);

/* ---- arguments.c ---- */

enum { INLINE_ARGUMENTS = 32 };

/* The bytes follow it. */
typedef struct copied_value {
    struct copied_value *next;
} copied_value;

typedef struct arguments {
    slc_arg *args;
    copied_value *copies; /* what `args` point to */
    slc_arg inline_args[INLINE_ARGUMENTS];
} arguments;

/* Converts values for the kernel's parameters from `first` on, as its signature says if it has one.
 * Free them afterwards, whether or not it fails. */
bool arguments_convert(arguments *into, const kernel *of, size_t first, PyObject *const *values, size_t count);

static inline void arguments_free(arguments *converted) {
    for (copied_value *copy = converted->copies, *next; copy; copy = next) {
        next = copy->next;
        PyMem_Free(copy);
    }
    if (converted->args != converted->inline_args) PyMem_Free(converted->args);
}

/* ---- queue.c ---- */

extern PyTypeObject queue_type;

/* `group` and `offset` may be None. */
bool parse_range(PyObject *size, PyObject *group, PyObject *offset, slc_range *parsed);

/* Each file's functions of the module. */
extern PyMethodDef handle_functions[], interpreter_functions[], context_functions[], range_functions[],
    graph_functions[], dlpack_functions[];

#endif
