/* Reads the signatures of a SPIR-V module's kernels, which drivers do not report.
 * It is safe on any input, takes time and memory linear in its size, and validates only the parts that it reads. */
#ifndef SLUICE_BACKENDS_SPIRV_H
#define SLUICE_BACKENDS_SPIRV_H

#include "base/error.h"

typedef struct spirv_module spirv_module;

typedef enum spirv_parameter_kind {
    SPIRV_POINTER, /* to global or constant memory */
    SPIRV_LOCAL,
    SPIRV_VALUE,
    SPIRV_OPAQUE /* an image, a sampler, or anything else that has no size */
} spirv_parameter_kind;

typedef struct spirv_parameter {
    spirv_parameter_kind kind;
    size_t size; /* of the value, as OpenCL C lays it out; 8 for the two kinds of pointer */
} spirv_parameter;

typedef struct spirv_kernel {
    const char *name;
    const spirv_parameter *parameters;
    size_t parameter_count;
} spirv_kernel;

/* The bytes need no alignment, and are not kept. A malformed module is SLC_BUILD_FAILED. */
slc_status spirv_read(const void *bytes, size_t size, spirv_module **module);
void spirv_free(spirv_module *module);

size_t spirv_kernel_count(const spirv_module *module);
const spirv_kernel *spirv_kernel_at(const spirv_module *module, size_t index);
/* Or NULL. */
const spirv_kernel *spirv_find(const spirv_module *module, const char *name);

#endif
