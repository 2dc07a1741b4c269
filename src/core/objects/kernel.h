/* A kernel handle, and what has been built of it for each device. */
#ifndef SLUICE_CORE_OBJECTS_KERNEL_H
#define SLUICE_CORE_OBJECTS_KERNEL_H

#include "core/objects/context.h"

typedef struct built_kernel {
    backend_kernel *native;
    const lang_kernel *checked; /* NULL unless it was built from OpenCL C */
    bool takes_offset;
    atomic_bool is_ready; /* released once the rest is set, under the program's lock */
    /* Keys of launches that the access summary has passed (api/launch_check.h). Any thread; each stands alone. */
    _Atomic uint64_t passed[1 << PASSED_LAUNCH_BITS][2];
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

#endif
