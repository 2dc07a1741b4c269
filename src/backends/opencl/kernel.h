/* Kernels on an OpenCL device: building them (program.c), and giving them their arguments (launch.c). */
#ifndef SLUICE_BACKENDS_OPENCL_KERNEL_H
#define SLUICE_BACKENDS_OPENCL_KERNEL_H

#include "backends/opencl/device.h"
#include "backends/spirv.h"
#include "lang/access.h"

/* What the driver's kernel holds for a parameter, so that a launch sets only what has changed. */
typedef struct opencl_binding {
    cl_mem object;
    bool is_part;    /* the object is a sub-buffer, which serves only one launch */
    uint64_t serial; /* of a pointer's place; for others 1. Zero until it is set. */
    cl_ulong offset; /* of a pointer; for local memory its size */
} opencl_binding;

typedef struct opencl_grid {
    cl_uint dimensions;
    size_t size[3], group[3];
} opencl_grid;

typedef struct opencl_kernel {
    backend_kernel base;
    opencl_device *device;
    const lang_kernel *checked;    /* OpenCL C */
    const spirv_kernel *signature; /* SPIR-V */
    cl_program program;            /* NULL if it is the module's */
    struct opencl_kernel *next;    /* in its module */

    pthread_mutex_t lock; /* over the rest, from the first argument that is set until the driver has taken them */
    cl_kernel handle;
    /* The launch whose arguments are set, or NULL; its grid; and how often memory had been freed before it. */
    operation *latest;
    opencl_grid grid;
    uint64_t frees;
    uint64_t declared_svm;   /* for opencl_declare_svm */
    lang_packed_range range; /* zeros until it is set */
    unsigned char *block;    /* follows `bindings` */
    opencl_binding bindings[];
} opencl_kernel;

/* Pointers that are stored in memory work only where host memory is shared. */
static inline bool opencl_may_follow_pointers(const opencl_kernel *kernel) {
    return kernel->device->svm && kernel->device->base.info.shares_host_memory &&
           (!kernel->checked || kernel->checked->summary->follows_pointers);
}

/* Takes a kernel whose arguments are set. */
typedef slc_status opencl_sink(void *data, opencl_device *device, cl_kernel kernel, const opencl_grid *grid);
slc_status opencl_launch(const operation *launch, opencl_sink *sink, void *data);

slc_status opencl_build(backend_device *base, const backend_source *source, backend_module **module);
slc_status opencl_find_kernel(backend_module *module, const char *name, const lang_kernel *checked,
                              backend_kernel **kernel);
void opencl_module_free(backend_module *module);

#endif
