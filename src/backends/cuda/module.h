/* Programs and kernels on one device, and the driver's form of a launch. A kernel of OpenCL C has further
 * variants, each compiled when first needed: one for grids that are too tall, three that take a table, and one for
 * large grids, which heeds `restrict`. */
#ifndef SLUICE_BACKENDS_CUDA_MODULE_H
#define SLUICE_BACKENDS_CUDA_MODULE_H

#include "backends/cuda/compile.h"
#include "backends/cuda/device.h"

enum {
    PARAMETER_SPACE = 4096, /* bytes that every driver and GPU can pass to a kernel */
    MAX_ARGUMENTS = 1024,
    FEW_ROWS = 16,
    MANY_ROWS = 64
};

typedef enum gpu_variant {
    VARIANT_FOLDED,
    VARIANT_FEW_ROWS,
    VARIANT_MANY_ROWS,
    VARIANT_INDIRECT,
    VARIANT_RESTRICTED,
    VARIANT_COUNT
} gpu_variant;

typedef struct gpu_kernel {
    backend_kernel base;
    backend_module *module;     /* NULL if it is fused */
    const lang_kernel *checked; /* NULL unless we emitted it */
    bool prints;                /* its output shows only when the host waits through the driver */
    gpu_function function;
    struct gpu_kernel *next;
    void *own_module; /* of a template's instance */
    /* Written once under the module's lock: `ready` is released after the rest. */
    struct {
        atomic_bool ready;
        void *module;
        gpu_function function;
    } variants[VARIANT_COUNT];
} gpu_kernel;

static inline gpu_kernel *gpu_kernel_of(const operation *launch) { return (gpu_kernel *)launch->launch.kernel; }

static inline bool gpu_variant_is_ready(gpu_kernel *kernel, gpu_variant variant) {
    return atomic_load_explicit(&kernel->variants[variant].ready, memory_order_acquire);
}

static inline size_t gpu_row_size(const lang_kernel *checked) { return checked->block_size + sizeof(uint64_t); }

/* The rows of the table that is used for `count` launches. It may be fewer than that. */
static inline size_t gpu_table_rows(const lang_kernel *checked, size_t count) {
    size_t rows = count <= FEW_ROWS ? FEW_ROWS : MANY_ROWS, room = PARAMETER_SPACE / gpu_row_size(checked);
    return rows < room ? rows : room;
}

slc_status gpu_build(backend_device *base, const backend_source *source, backend_module **module);
slc_status gpu_find_kernel(backend_module *module, const char *name, const lang_kernel *checked,
                           backend_kernel **found);
void gpu_module_free(backend_module *module);
/* From its `function`. */
void gpu_set_limits(const gpu_device *device, gpu_kernel *kernel);

/* The rest need the context to be current. */

/* Fills in the device's part of `what`, compiles it and loads it. The caller frees the image. */
slc_status gpu_load_source(gpu_device *device, gpu_compilation *what, gpu_image *image, void **module);
slc_status gpu_kernel_variant(gpu_kernel *kernel, gpu_variant variant, const gpu_function **function);

/* Loads what lang_emit_fused makes of the launches' kernels. */
slc_status gpu_load_fused(gpu_device *device, operation *const *launches, const lang_fusion *fusion, void **module);

/* What a gpu_launch points into, besides its operation. */
typedef struct launch_space {
    lang_device_range range;
    void *arguments[MAX_ARGUMENTS + 1];
} launch_space;

uint32_t gpu_local_size(const operation *from); /* of a launch, beyond the kernel's own arrays */
slc_status gpu_describe_launch(gpu_device *device, const operation *from, gpu_trigger trigger, launch_space *space,
                               gpu_launch *launch);

/* A variant is a module of its own, which would have its own copies of the program's variables. */
static inline bool gpu_has_variants(const gpu_kernel *kernel) {
    return kernel->module && kernel->checked && !kernel->checked->shares_variables;
}

#endif
