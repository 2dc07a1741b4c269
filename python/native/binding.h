/* sluice._native: the part of the Python package that must be C. It holds handles, converts a launch's arguments,
 * and blocks without the interpreter's lock. Shapes, types and scopes are the Python modules' business.
 * Functions that return false or NULL have set an exception. */
#ifndef SLUICE_PYTHON_BINDING_H
#define SLUICE_PYTHON_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <sluice.h>

#include "base/list.h"
#include "base/vector.h"
#include "core/api/binding.h"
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
    PLAN_HANDLE,
    POINTER_HANDLE /* from slc_alloc; its parent is its device */
} handle_kind;

typedef struct handle {
    PyObject base;
    void *pointer;    /* NULL once closed */
    PyObject *parent; /* leads to the context, whose release blocks and so must come last */
    handle_kind kind;
    struct context_state *context;
    struct wrapped *wrapped; /* of a buffer that is wrapped or exported, until it is closed */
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

/* Calls a function of one of the package's modules, as PyObject_CallFunction would. */
PyObject *call_package(const char *module, const char *function, const char *format, ...);
PyObject *last_message(void);
/* Raises the exception that the package makes of a status and that message, unless one is set already: then the
 * call was interrupted, or never made. */
PyObject *raise_status(slc_status status);
static inline PyObject *none_or_raise(slc_status status) {
    if (status) return raise_status(status);
    Py_RETURN_NONE;
}

/* wait(timeout=None) of a context, a queue or an event. */
PyObject *handle_wait(PyObject *self, PyObject *args, PyObject *keywords);

enum { SIGNAL_CHECK_NS = 50000000 };

#define WITHOUT_LOCK(statement)                                                                                        \
    do {                                                                                                               \
        PyThreadState *saved = PyEval_SaveThread();                                                                    \
        statement;                                                                                                     \
        PyEval_RestoreThread(saved);                                                                                   \
    } while (0)

/* Runs one of the runtime's interruptible waits without the lock, and sets `is_done` to whether it succeeded. */
#define UNTIL_SIGNAL(is_done, call)                                                                                    \
    do {                                                                                                               \
        slc_status waited;                                                                                             \
        WITHOUT_LOCK(waited = (call));                                                                                 \
        if (waited) raise_status(waited);                                                                              \
        (is_done) = !waited;                                                                                           \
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
/* From here on no thread of the runtime's enters the interpreter. */
void shut_out_runtime(void);
/* Lets other threads and signals' handlers run, and tells whether one has raised. The lock may be held or not. */
extern const interruption on_signal;
/* slc_release, but not before every submit that is waiting, and that may have been given the buffer, has returned. */
void release_buffer(slc_buffer *buffer);
/* After each submit. It costs a load unless the submit has waited. */
extern size_t waiting_submits;
void end_waiting_submit(void);
static inline void end_submit(void) {
    if (waiting_submits) end_waiting_submit();
}

/* ---- lifetime.c: the end of a context, and of the interpreter ---- */

/* What the package keeps beside a context. It outlasts the context's object if the wait at its drop is interrupted.
 * The interpreter's lock owns it. */
typedef struct context_state {
    slc_context *context;
    list link; /* among the process's */
    pid_t process;
    bool is_kept;          /* the exit has seen it, and it is never freed */
    bool is_lingering;     /* the wait at its drop was interrupted, so a later drop or the exit ends it */
    uint64_t nested_tasks; /* host tasks that host tasks have submitted */
    list wrapped;          /* oldest first */
    size_t dropped_bytes;  /* of those that no handle names */
} context_state;

/* Takes the reference to `context`, also when it fails. */
context_state *context_open(slc_context *context);
/* Waits for its commands, and releases it. What a signal's handler raises meanwhile is raised soon after. */
void context_close(context_state *state);

/* ---- wrapped.c: keeps wrapped arrays up to date ---- */

typedef struct wrapped {
    list link; /* in its context's */
    slc_buffer *buffer;
    slc_device *device; /* NULL for the host */
    uintptr_t address;
    size_t size;
    size_t handles; /* open ones, and waits that must not see it go */
    bool is_read_only;
} wrapped;

/* After a wait: brings wrapped arrays up to date, as far as no outstanding command writes them, and lets their owners
 * change what no command uses. Both keep an exception that is already set. */
bool hand_back_wrapped(context_state *state);
/* After a mapping, which waits for no other buffer: only its own array, and those that have been dropped. */
bool hand_back_mapped(const handle *storage);
/* A handle has gone. With `is_home` a stream waits for the bytes, so nobody else need. */
void wrapped_let_go(context_state *state, wrapped *memory, bool is_home);
void wrapped_free_all(context_state *state);

/* ---- range.c ---- */

/* Bytes of a buffer or behind a pointer and what they hold, or a size of local memory. */
typedef struct range {
    PyObject base;
    handle *storage; /* NULL for local memory */
    slc_arg arg;     /* lacks the buffer. With no access, the command chooses. */
    uint32_t number; /* number_code of its elements if they are plain numbers; zero otherwise, and for a column */
    size_t row_size; /* of its last axis, or SIZE_MAX if it has only one */
    PyObject *dtype, *shape, *strides;
    PyObject *device, *home; /* the package's, which slices inherit */
    size_t item_size;
    uint32_t item_number; /* as `number`, but for a column too */
    char is_whole;
} range;

/* Signs are left out: a pointer passes bits on, as in C. */
static inline uint32_t number_code(bool is_floating, size_t size) { return (uint32_t)size * 2 + is_floating; }

extern PyTypeObject range_type, access_type;

static inline bool is_range(PyObject *object) {
    const PyTypeObject *base = Py_TYPE(object)->tp_base; /* a Buffer is a Shaped, which is a Range */
    return (base && base->tp_base == &range_type) || PyObject_TypeCheck(object, &range_type);
}

static inline bool range_argument(PyObject *object, slc_access otherwise, slc_arg *arg) {
    const range *given = (const range *)object;
    if (!is_range(object) || given->arg.kind != SLC_ARG_BUFFER)
        return refuse(PyExc_TypeError, "expected a buffer, but got %s", Py_TYPE(object)->tp_name);
    slc_buffer *buffer = given->storage->pointer;
    if (!buffer) return refuse(PyExc_ValueError, "this is a buffer that is closed");
    *arg = given->arg;
    arg->access = given->arg.access ? given->arg.access : otherwise;
    arg->value.buffer = buffer;
    return true;
}

/* Likewise, but a pointer will do. */
static inline bool address_argument(PyObject *object, slc_access otherwise, slc_arg *arg) {
    const range *given = (const range *)object;
    if (!is_range(object) || given->arg.kind != SLC_ARG_POINTER) return range_argument(object, otherwise, arg);
    *arg = slc_pointer((char *)given->storage->pointer + given->arg.offset);
    return true;
}

/* Takes every field from `model`, but is not whole. */
PyObject *range_new(PyTypeObject *type, const range *model);

/* ---- indexing.c ---- */

enum { MAX_AXES = 64 }; /* NumPy's */

typedef struct axes {
    size_t count;
    int64_t lengths[MAX_AXES], strides[MAX_AXES];
} axes;

bool range_axes(const range *of, axes *found);
/* Sets what follows from its axes. It fails unless they make it contiguous or a tile. */
bool range_lay_out(range *made, const axes *of);
PyObject *range_subscript(PyObject *self, PyObject *key);

/* ---- dlpack.c ---- */

/* None if there should be values, but they are NULL. */
PyObject *tuple_of(const int64_t *values, int32_t count);

/* ---- dtype.c ---- */

/* `key` is the parameter's name or index. */
PyObject *parameter_dtype(slc_kernel *of, slc_device *device, PyObject *key);

/* ---- signature.c ---- */

/* A kernel's parameter, with what a launch needs of it at hand. */
typedef struct parameter {
    lang_parameter_kind kind;
    slc_access access;     /* pointers: of a buffer that is not marked */
    uint32_t number;       /* pointers: number_code of a buffer that needs no further look, or else UINT32_MAX */
    size_t size;           /* of the value, or of what it points to */
    long long least, most; /* integers, and vectors of them; `most` stops at LLONG_MAX */
    const lang_parameter *checked;
    /* Of the last value or buffer that the _arguments module found fit. A NULL shape stands for any. */
    PyObject *fit_dtype, *fit_shape;
} parameter;

/* The preprocessor may give a kernel other parameters on another device, so it has one of these for each. */
typedef struct signature {
    struct signature *next;
    slc_device *device;
    const lang_kernel *checked; /* NULL with no OpenCL C */
    size_t count;
    parameter parameters[];
} signature;

signature *signature_new(slc_kernel *of, slc_device *device);
void signature_free(signature *unused);
/* An _arguments.Element. */
PyObject *parameter_describe(const parameter *wanted);

/* ---- kernel.c ---- */

extern PyTypeObject program_type, kernel_type;

typedef struct kernel {
    handle base;
    slc_device *built_on;  /* the device that it was last built for */
    signature *current;    /* that device's */
    signature *signatures; /* they last as long as the kernel */
} kernel;

/* Blocks without the lock, and sets `current`. `max_group_size` may be NULL. */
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
bool arguments_convert(arguments *into, signature *of, size_t first, PyObject *const *values, size_t count);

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
extern PyMethodDef handle_functions[], lifetime_functions[], context_functions[], wrapped_functions[],
    range_functions[], graph_functions[], dlpack_functions[];

#endif
