/* Modules and kernels wrap those of the cpu back end, and count who uses them. */
#include "device.h"

extern const backend cpu_backend;

/* The cpu back end counts its compilations on its own device, which the core never sees. */
static void pass_on_build_count(sim_device *device) {
    backend_count(&device->base, SLC_KERNEL_BUILDS, atomic_exchange(&device->cpu->counters[SLC_KERNEL_BUILDS], 0));
}

slc_status sim_build(backend_device *base, const backend_source *source, backend_module **module) {
    sim_device *device = (sim_device *)base;
    REQUIRE(source->language == SLC_OPENCL_C && source->checked, "a source is in one of the table's languages");
    sim_module *made = calloc(1, sizeof *made);
    slc_status status = made ? sim_visit(device, SIMULATED_BUILD) : fail_no_memory();
    if (!status) status = cpu_backend.build(device->cpu, source, &made->cpu);
    pass_on_build_count(device);
    if (status) {
        free(made);
        return status;
    }
    made->device = device;
    made->references = 1;
    device->objects++;
    *module = (backend_module *)made;
    return SLC_OK;
}

slc_status sim_find_kernel(backend_module *module, const char *name, const lang_kernel *checked,
                           backend_kernel **kernel) {
    sim_module *owner = (sim_module *)module;
    for (const sim_kernel *each = owner->kernels; each; each = each->next)
        REQUIRE(each->cpu->checked != checked, "each kernel of a module is asked for once");
    sim_kernel *made = calloc(1, sizeof *made);
    slc_status status = made ? cpu_backend.kernel(owner->cpu, name, checked, &made->cpu) : fail_no_memory();
    pass_on_build_count(owner->device);
    if (status) {
        free(made);
        return status;
    }
    made->cpu->checked = checked;
    made->cpu->name = checked->name;
    made->base = *made->cpu;
    size_t local_memory = owner->device->base.info.local_memory;
    made->base.max_local_size = checked->local_size < local_memory ? local_memory - checked->local_size : 0;
    made->module = owner;
    made->next = owner->kernels;
    owner->kernels = made;
    *kernel = &made->base;
    return SLC_OK;
}

void sim_module_release(sim_module *module) {
    if (atomic_fetch_sub(&module->references, 1) != 1) return;
    for (sim_kernel *kernel = module->kernels, *next; kernel; kernel = next) {
        next = kernel->next;
        free(kernel);
    }
    free(module);
}

void sim_module_free(backend_module *module) {
    sim_module *unused = (sim_module *)module;
    REQUIRE(!unused->users, "a module is freed only when no launch of its kernels is in flight");
    unused->is_freed = true;
    cpu_backend.module_free(unused->cpu);
    unused->device->objects--;
    sim_module_release(unused);
}
