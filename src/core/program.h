/* Programs and kernels. A kernel is built for a device at its first use there, from the best
 * version of it that the device takes. What was built outlives the handles, until the commands
 * submitted before their release have ended. */
#ifndef SLUICE_CORE_PROGRAM_H
#define SLUICE_CORE_PROGRAM_H

#include "core/context.h"

enum { MAX_PLAIN_ARGUMENTS = 32 };

typedef struct built_kernel {
    backend_kernel *native;
    const lang_kernel *checked; /* NULL unless it was built from OpenCL C */
    bool takes_offset;
    bool takes_any_line; /* any size, and no group is required */
    /* Plain launches (plain.h) have so many arguments, each of which keeps its rule (launch.h). */
    uint8_t fewest_plain, most_plain, rules[MAX_PLAIN_ARGUMENTS];
    atomic_bool is_ready; /* released once the rest is set, under the program's lock */
} built_kernel;

/* One for each name in a program, however many handles there are to it. */
typedef struct named_kernel {
    struct named_kernel *next;
    char *name;
    built_kernel built[]; /* by device */
} named_kernel;

struct slc_kernel {
    handle handle;
    slc_program *program;
    named_kernel *named;
};

/* The only kernel of a new program: a function, or else OpenCL C. The caller may have released the context. */
slc_status kernel_create(slc_context *context, slc_function *function, const char *opencl_c, const char *name,
                         slc_kernel **made);
slc_status kernel_build(slc_kernel *kernel, slc_device *device);

/* For the runtime's own kernels, each the only one of its program. They last as long as the context, and so
 * must not hold it. The first takes the caller's reference; the second ignores NULL. */
void kernel_give_to_context(slc_kernel *kernel);
void kernel_free_with_context(slc_kernel *kernel);

static inline slc_status kernel_for(slc_kernel *kernel, slc_device *device, const built_kernel **built) {
    *built = &kernel->named->built[device->index];
    return atomic_load_explicit(&(*built)->is_ready, memory_order_acquire) ? SLC_OK : kernel_build(kernel, device);
}

#endif
