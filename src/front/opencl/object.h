/* What every OpenCL object starts with, and how every entry point checks handles, answers queries and reports errors.
 *
 * Objects live in slabs that are never freed, and each slab holds one kind. So any pointer can be checked without
 * following it, and a released handle is refused until its memory is used again. */
#ifndef SLUICE_FRONT_OPENCL_OBJECT_H
#define SLUICE_FRONT_OPENCL_OBJECT_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl_icd.h>

#include <pthread.h>
#include <sluice.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

extern const cl_icd_dispatch dispatch_table;

typedef enum object_kind {
    KIND_PLATFORM,
    KIND_DEVICE,
    KIND_CONTEXT,
    KIND_QUEUE,
    KIND_MEMORY,
    KIND_SAMPLER,
    KIND_PROGRAM,
    KIND_KERNEL,
    KIND_EVENT,
    KIND_COMMAND_BUFFER,
    KIND_MUTABLE_COMMAND,
    KIND_COUNT
} object_kind;

typedef struct object {
    const cl_icd_dispatch *dispatch; /* first, where loaders look for it */
    /* The program's references in the low half, and the driver's *holds* in the high half. It is zero once the object
     * is gone, and the drop to zero pairs with every earlier one. */
    _Atomic uint64_t counts;
    cl_context context;          /* a context's is itself; NULL for platforms and devices */
    void (*destroy)(void *self); /* at zero. It calls object_free, at once or later. */
    struct object *next_spare;
    uint32_t kind;
    uint32_t generation; /* tells it from the earlier objects at its address */
} object;

/* Zeroed, with one reference. `size` is the same for all of a kind. NULL for want of memory. */
void *object_create(object_kind kind, size_t size, cl_context context, void (*destroy)(void *self));
void object_free(void *unused);

bool object_is(const void *given, object_kind kind);
/* The kind's CL_INVALID_ code. `name` is the argument's. */
cl_int object_refuse(const void *given, object_kind kind, const char *name);
static inline cl_int object_check(const void *given, object_kind kind, const char *name) {
    return object_is(given, kind) ? CL_SUCCESS : object_refuse(given, kind, name);
}
/* Also CL_INVALID_CONTEXT, if it belongs to another. */
cl_int object_check_in(cl_context context, const void *given, object_kind kind, const char *name);

/* These two are whole entry points. */
cl_int object_retain(const char *call, void *given, object_kind kind);
cl_int object_release(const char *call, void *given, object_kind kind);
cl_uint object_references(const void *of);

/* These ignore NULL. The first returns its argument. */
void *object_hold(void *kept);
void object_drop(void *held);

/* A set of objects that are held. */
typedef struct holdings { /* zero is empty */
    void **items;         /* by rising address */
    size_t count;
} holdings;

cl_int holdings_add(holdings *set, void *kept);
void holdings_drop(holdings *set);

/* An entry of a table for clGetExtensionFunctionAddress, which ends in zeros. */
typedef struct named_function {
    const char *name;
    void *address;
} named_function;

/* ---- Errors ---- */

/* Sets this thread's message, and gives `code`. */
#define refuse(code, ...) (explain(__VA_ARGS__), (cl_int)(code))
#define refuse_no_memory() refuse(CL_OUT_OF_HOST_MEMORY, "out of host memory")
void explain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* slc_last_error, without the name of the function that failed. */
const char *runtime_message(void);
cl_int translate_failure(slc_status status);
/* The code for the result of a call of the runtime, whose message becomes this thread's. */
static inline cl_int translate(slc_status status) { return status ? translate_failure(status) : CL_SUCCESS; }

/* Gives this thread's message to the log, and to the callback of the context of `about` if that is an object. */
void report(const char *call, const void *about);

/* How every entry point returns. */
static inline cl_int answer(const char *call, const void *about, cl_int error) {
    if (error) report(call, about);
    return error;
}

/* Likewise, for those that make something. */
static inline void *answer_with(const char *call, const void *about, cl_int error, cl_int *error_out, void *made) {
    if (error_out) *error_out = error;
    return answer(call, about, error) ? NULL : made;
}

/* ---- Queries ---- */

/* The last three arguments of each clGet*Info. */
typedef struct query {
    size_t size;
    void *value;
    size_t *size_out;
} query;

cl_int give(query to, const void *bytes, size_t size);
#define GIVE(to, type, value) give(to, &(type){value}, sizeof(type))
static inline cl_int give_text(query to, const char *text) { return give(to, text, strlen(text) + 1); }
#define refuse_query(name) refuse(CL_INVALID_VALUE, "param_name is 0x%X, which is no query of this object", name)

/* ---- What several kinds of object have ---- */

/* A list of names and values, kept as it was given. */
typedef struct property_list {
    cl_properties items[9];
    size_t size; /* bytes, with the final zero; or zero if none was given */
} property_list;

/* Refuses, with `error`, a name that is not `known` or comes twice. There are at most 4 known names, and then a 0. */
cl_int properties_take(property_list *list, const void *given, const cl_properties *known, cl_int error);
cl_properties properties_find(const property_list *list, cl_properties name, cl_properties otherwise);

/* Callbacks for an object's end, the latest first. */
typedef struct destructor {
    struct destructor *next;
    void (*function)(void); /* cast from its real type */
    void *data;
} destructor;

cl_int destructors_add(_Atomic(destructor *) *list, void (*function)(void), void *data);

#endif
