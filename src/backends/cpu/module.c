/* The cpu back end's kernels: emitted C that the system's compiler has built, or a caller's function. */
#include "backends/cpu/compiler.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* In nodes of a kernel's weight. Starting the compiler takes about as long as it does to compile this many. */
enum { START_UP_WEIGHT = 150 };

struct backend_module {
    cpu_device *device;
    const lang_module *checked; /* or NULL, and then `function` is set */
    void *library;              /* of all the kernels, or NULL if each has its own */
    slc_function *function;
    cpu_kernel *kernels;
};

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

static size_t weight_of(const lang_module *checked, const lang_kernel *only) {
    enum { ENTRY_WEIGHT = 40 /* of the loops around a kernel */ };
    size_t weight = 0;
    for (size_t i = 0; !only && i < lang_kernel_count(checked); i++)
        weight += lang_kernel_at(checked, i)->weight + ENTRY_WEIGHT;
    return only ? only->weight : weight;
}

/* How many compilers share a build. Each kernel has two entries, for gangs and for single work-items. */
static unsigned count_parts(const backend_module *module, const lang_kernel *only) {
    size_t parts =
        least(weight_of(module->checked, only) / START_UP_WEIGHT, only ? 2 : 2 * lang_kernel_count(module->checked));
    for (size_t i = 0; !only && i < lang_kernel_count(module->checked); i++)
        if (lang_kernel_at(module->checked, i)->shares_variables) return 1; /* each part would have its own */
    return (unsigned)least(least(parts, module->device->base.info.compute_units), LANG_MOST_PARTS);
}

/* Kernels that are never launched should cost little, so a program is built whole only if that is quick. */
static bool builds_whole(const backend_module *module) {
    enum { QUICK = 4 * START_UP_WEIGHT /* for each compiler */ };
    size_t compilers = count_parts(module, NULL), count = lang_kernel_count(module->checked);
    return 2 * count <= compilers || count == 1 ||
           weight_of(module->checked, NULL) <= QUICK * (compilers ? compilers : 1);
}

/* With `level`, a flag for less optimization, it makes scalar code. */
static slc_status build_with(const backend_module *module, const lang_kernel *only, const char *level, void **library) {
    const char *flags[32] = {0};
    size_t count = 0;
    for (const char *const *flag = lang_cpu_flags(module->checked); *flag; flag++) flags[count++] = *flag;
    flags[count] = level;
    lang_emit_options options = {.target = LANG_CPU,
                                 .only = only,
                                 .lacking = ~lang_features_of(LANG_CPU),
                                 .checked = module->device->checks,
                                 .vector_bytes = level != NULL,
                                 .parts = count_parts(module, only)};
    text code = {0};
    slc_status status = lang_emit(module->checked, &options, &code);
    if (!status) status = compiler_load(module->device, &code, flags, options.parts, library);
    text_free(&code);
    return status;
}

static bool has_crashed(slc_status status) {
    return status == SLC_BUILD_FAILED &&
           (strstr(error_message(), "error in backend") || strstr(error_message(), "internal compiler error"));
}

/* Vector code can meet faults in a compiler, as in clang 14 with AVX512-FP16, and so can gcc 12's passes on loops.
 * Scalar code with less optimization is only slower. */
static slc_status build_library(const backend_module *module, const lang_kernel *only, void **library) {
    slc_status status = build_with(module, only, NULL, library);
    if (has_crashed(status)) status = build_with(module, only, "-O1", library);
    return has_crashed(status) ? build_with(module, only, "-O0", library) : status;
}

slc_status cpu_build_function(backend_device *device, slc_function *function, backend_module **module) {
    (void)device;
    *module = calloc(1, sizeof **module);
    if (!*module) return fail_no_memory();
    (*module)->function = function;
    return SLC_OK;
}

slc_status cpu_build(backend_device *device, const backend_source *source, backend_module **module) {
    backend_module *made = calloc(1, sizeof *made);
    if (!made) return fail_no_memory();
    *made = (backend_module){.device = (cpu_device *)device, .checked = source->checked};
    slc_status status = builds_whole(made) ? build_library(made, NULL, &made->library) : SLC_OK;
    if (status)
        free(made);
    else
        *module = made;
    return status;
}

slc_status cpu_module_kernel(backend_module *module, const char *name, const lang_kernel *checked,
                             backend_kernel **kernel) {
    if (module->checked && !checked) return fail(SLC_INVALID, "the program has no kernel \"%s\"", name);
    cpu_kernel *made = calloc(1, sizeof *made);
    if (!made) return fail_no_memory();
    slc_status status = !module->checked || module->library ? SLC_OK
                        : checked->shares_variables         ? build_library(module, NULL, &module->library)
                                                            : build_library(module, checked, &made->library);
    if (status) {
        free(made);
        return status;
    }
    const lang_cpu_kernel *compiled =
        module->checked ? dlsym(module->library ? module->library : made->library, checked->symbol) : NULL;
    made->function = module->function;
    made->base.max_local_size = CPU_LOCAL_MEMORY;
    if (compiled) {
        made->compiled = *compiled;
        made->module = module->checked;
        if (module->device->checks) made->described = checked, made->exported = compiled;
        made->uses_group = checked->uses_group;
        made->prints = checked->uses_printf;
        made->flushes_subnormals = checked->flushes_subnormals;
        made->needs_stack = made->described || made->prints || compiled->stack_size > CPU_BORROWED_STACK;
        made->is_bare = !made->needs_stack && !made->flushes_subnormals && !made->uses_group &&
                        !compiled->scratch_size && !compiled->scratch_per_item;
        made->base.max_local_size = checked->local_size < CPU_LOCAL_MEMORY ? CPU_LOCAL_MEMORY - checked->local_size : 0;
    }
    made->base.any_size = !made->uses_group;
    made->base.max_group_size = CPU_MAX_GROUP_SIZE;
    for (size_t i = 0; i < 3; i++) made->base.max_group[i] = CPU_MAX_GROUP_SIZE;
    made->next = module->kernels;
    module->kernels = made;
    *kernel = &made->base;
    return SLC_OK;
}

void cpu_module_free(backend_module *module) {
    for (cpu_kernel *kernel = module->kernels, *next; kernel; kernel = next) {
        next = kernel->next;
        if (kernel->library) dlclose(kernel->library);
        free(kernel);
    }
    if (module->library) dlclose(module->library);
    free(module);
}
