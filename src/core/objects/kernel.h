/* A kernel handle, and what has been built of it for each device. */
#ifndef SLUICE_CORE_OBJECTS_KERNEL_H
#define SLUICE_CORE_OBJECTS_KERNEL_H

#include "core/objects/context.h"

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

#endif
