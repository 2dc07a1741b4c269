/* The cpu back end's devices, memory and kernels. All devices of a context share one pool (pool.h). */
#ifndef SLUICE_BACKENDS_CPU_CPU_H
#define SLUICE_BACKENDS_CPU_CPU_H

#include "backends/backend.h"
#include "backends/cpu/cost.h"
#include "backends/fusion/tuning.h"

enum { CPU_MAX_GROUP_SIZE = 1024, CPU_LOCAL_MEMORY = 256 << 10 };
/* Bytes that a kernel may take of the stack of whichever thread runs it: half of the least that a thread can have. */
enum { CPU_BORROWED_STACK = 8 << 10 };
/* Bytes that a kernel's own stack has for the C library, the checker and signal handlers. */
enum { CPU_STACK_MARGIN = 1 << 20 };

typedef struct pool pool;

typedef struct cpu_device {
    backend_device base;
    pool *pool; /* counted */
    cache *cache;
    bool checks; /* see check.h */
    char name[96];
    struct cpu_fused *fused[FUSION_KERNELS]; /* from the first, under the fuser's lock: see fused.h */
} cpu_device;

typedef struct cpu_kernel {
    backend_kernel base;
    slc_function *function; /* or NULL, and then `compiled` is set */
    lang_cpu_kernel compiled;
    const lang_module *module;
    void *library; /* if it was built apart from the rest of its module */
    bool uses_group;
    bool needs_stack, prints, flushes_subnormals;
    bool is_bare; /* compiled and unchecked, with no groups, no scratch memory, and no stack or mode of its own */
    /* NULL unless it was built to be checked. */
    const lang_kernel *described;
    const lang_cpu_kernel *exported;
    struct cpu_kernel *next; /* of its module */
    cost_table costs;
} cpu_kernel;

/* Entries of the table. In memory.c: */
slc_status cpu_buffer_allocate(backend_device *device, size_t size, void **address);
void cpu_buffer_free(backend_device *device, void *address, size_t size);
slc_status cpu_allocate(backend_device *device, slc_memory kind, size_t size, void **pointer);
void cpu_free(backend_device *device, slc_memory kind, void *pointer, size_t size);
slc_status cpu_unused_memory(backend_device *device, size_t *bytes);

/* In module.c: */
slc_status cpu_build(backend_device *device, const backend_source *source, backend_module **module);
slc_status cpu_build_function(backend_device *device, slc_function *function, backend_module **module);
slc_status cpu_module_kernel(backend_module *module, const char *name, const lang_kernel *checked,
                             backend_kernel **kernel);
void cpu_module_free(backend_module *module);

#endif
