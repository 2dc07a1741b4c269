#include "backends/cpu/compiler.h"

#include <dlfcn.h>
#include <stdlib.h>

struct backend_module {
    void *library; /* or NULL, and then `function` is set */
    slc_function *function;
    cpu_kernel *kernels;
    bool is_checked;
};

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
    made->is_checked = ((cpu_device *)device)->checks;
    text code = {0};
    slc_status status =
        lang_emit(source->checked, &(lang_emit_options){.target = LANG_CPU, .checked = made->is_checked}, &code);
    if (!status && code.failed) status = fail_no_memory();
    if (!status) status = compiler_load((cpu_device *)device, &code, lang_cpu_flags(source->checked), &made->library);
    text_free(&code);
    if (status)
        free(made);
    else
        *module = made;
    return status;
}

slc_status cpu_module_kernel(backend_module *module, const char *name, const lang_kernel *checked,
                             backend_kernel **kernel) {
    const lang_cpu_kernel *compiled = module->library && checked ? dlsym(module->library, checked->symbol) : NULL;
    if (module->library && !compiled) return fail(SLC_INVALID, "the program has no kernel \"%s\"", name);
    cpu_kernel *made = calloc(1, sizeof *made);
    if (!made) return fail_no_memory();
    made->function = module->function;
    made->base.max_local_size = CPU_LOCAL_MEMORY;
    if (compiled) {
        made->compiled = *compiled;
        if (module->is_checked) made->described = checked, made->exported = compiled;
        made->uses_group = checked->uses_group;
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
        free(kernel);
    }
    if (module->library) dlclose(module->library);
    free(module);
}
