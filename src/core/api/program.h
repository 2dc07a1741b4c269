/* Programs and kernels. A kernel is built for a device at its first use there, from the best
 * version of it that the device takes. What was built outlives the handles, until the commands
 * submitted before their release have ended. */
#ifndef SLUICE_CORE_API_PROGRAM_H
#define SLUICE_CORE_API_PROGRAM_H

#include "core/objects/kernel.h"

/* The only kernel of a new program: a function, or else OpenCL C. The caller may have released the context. */
slc_status kernel_create(slc_context *context, slc_function *function, const char *opencl_c, const char *name,
                         slc_kernel **made);
/* Its first version in OpenCL C, as the device sees it. Both handles have been checked. */
slc_status program_checked(const slc_program *program, const slc_device *device, const lang_module **checked);
/* NULL if the module is, or has no such kernel. */
const lang_kernel *module_find_kernel(const lang_module *within, const char *name);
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
