/* Modules and their kernels. OpenCL C becomes SPIR-V, SPIR-V becomes the device's own code, and that is cached. */
#include "backends/level_zero/kernel.h"
#include "backends/level_zero/ocloc.h"
#include "backends/math_flags.h"
#include "backends/spirv.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct backend_module {
    zero_device *device;
    const lang_module *checked; /* or else `signatures` */
    spirv_module *signatures;
    char math_flags[MATH_FLAGS_SIZE];
    ze_module_handle_t handle; /* NULL where each kernel has its own */
    zero_kernel *kernels;
};

/* ---- Building ---- */

static slc_status create(zero_device *device, ze_module_format_t format, const text *input, const char *flags,
                         ze_module_handle_t *handle) {
    ze_module_desc_t wanted = {ZE_STRUCTURE_TYPE_MODULE_DESC, NULL,  format, input->size,
                               (const uint8_t *)input->data,  flags, NULL};
    ze_module_build_log_handle_t log = NULL;
    ze_module_handle_t made = NULL;
    slc_status status = ZE(zeModuleCreate, device->context->handle, device->handle, &wanted, &made, &log);
    size_t size = 0;
    if (status && log && !ZE_CALL(zeModuleBuildLogGetString, log, &size, NULL) && size > 1) {
        char *words = calloc(size + 1, 1);
        if (words && !ZE_CALL(zeModuleBuildLogGetString, log, &size, words))
            error_set("%s:\n%s", error_message(), words);
        free(words);
    }
    if (log) ZE_CALL(zeModuleBuildLogDestroy, log);
    if (!status) *handle = made;
    return status == SLC_INVALID ? SLC_BUILD_FAILED : status;
}

static void store(zero_device *device, const text *key, ze_module_handle_t handle) {
    size_t size = 0;
    if (!device->cache || ZE_CALL(zeModuleGetNativeBinary, handle, &size, NULL) || !size) return;
    uint8_t *binary = malloc(size);
    if (binary && !ZE_CALL(zeModuleGetNativeBinary, handle, &size, binary))
        cache_store(device->cache, key, binary, size);
    free(binary);
}

/* `input` is SPIR-V, or with `is_source` OpenCL C. */
static slc_status build(zero_device *device, const text *input, bool is_source, const char *flags,
                        ze_module_handle_t *handle) {
    if (!compiler_enter()) return fail_exiting();
    text key = {0}, made = {0};
    text_format(&key, "level_zero %x:%x %s, driver %x, features %x\n%s\n", device->properties.vendorId,
                device->properties.deviceId, device->properties.name, device->driver_version, device->base.features,
                flags);
    slc_status status = is_source ? ocloc_identify(&key) : SLC_OK;
    text_add_bytes(&key, input->data, input->size);
    if (!status && (key.failed || input->failed)) status = fail_no_memory();

    /* A driver may refuse its own old binary, which is then a miss like any other. */
    bool found = !status && cache_load(device->cache, &key, &made) && !made.failed &&
                 !create(device, ZE_MODULE_FORMAT_NATIVE, &made, "", handle);
    text_free(&made);
    if (!status && !found) {
        backend_count(&device->base, SLC_KERNEL_BUILDS, 1);
        if (is_source) status = ocloc_compile(input, flags, device->base.features, &made);
        if (!status) status = create(device, ZE_MODULE_FORMAT_IL_SPIRV, is_source ? &made : input, flags, handle);
        if (!status) store(device, &key, *handle);
        text_free(&made);
    }
    text_free(&key);
    compiler_leave();
    return status;
}

static slc_status build_source(backend_module *module) {
    text code = {0};
    char flags[32 + MATH_FLAGS_SIZE];
    snprintf(flags, sizeof flags, "%s%s", lang_needs(module->checked) & LANG_SINCE_2_0 ? "-cl-std=CL3.0 " : "",
             module->math_flags);
    lang_emit_options options = {.target = LANG_OPENCL, .lacking = ~module->device->base.features};
    slc_status status = lang_emit(module->checked, &options, &code);
    if (!status) status = build(module->device, &code, true, flags, &module->handle);
    text_free(&code);
    return status;
}

static slc_status build_spirv(backend_module *module, const backend_source *source) {
    slc_status status = spirv_read(source->data, source->size, &module->signatures);
    if (status) return source->path ? fail_in(source->path, status) : status;
    text input = {(char *)source->data, source->size, 0, false};
    return build(module->device, &input, false, module->math_flags, &module->handle);
}

slc_status zero_build(backend_device *device, const backend_source *source, backend_module **module) {
    backend_module *made = calloc(1, sizeof *made);
    if (!made) return fail_no_memory();
    made->device = zero_device_of(device);
    slc_status status = math_flags_for(source, made->device->rounds_correctly, made->math_flags);
    if (!status && source->language == SLC_SPIRV) {
        status = build_spirv(made, source);
    } else if (!status) {
        made->checked = source->checked;
        status = build_source(made);
    }
    if (status)
        zero_module_free(made);
    else
        *module = made;
    return status;
}

/* ---- Kernels ---- */

static void free_kernel(zero_kernel *kernel) {
    if (kernel->handle) ZE_CALL(zeKernelDestroy, kernel->handle);
    pthread_mutex_destroy(&kernel->lock);
    free(kernel);
}

void zero_module_free(backend_module *module) {
    for (zero_kernel *kernel; (kernel = module->kernels); free_kernel(kernel)) module->kernels = kernel->next;
    if (module->handle) ZE_CALL(zeModuleDestroy, module->handle);
    spirv_free(module->signatures);
    free(module);
}

static slc_status open_kernel(const zero_device *device, ze_module_handle_t module, const char *symbol,
                              zero_kernel *kernel) {
    ze_kernel_desc_t wanted = {ZE_STRUCTURE_TYPE_KERNEL_DESC, NULL, 0, symbol};
    ze_kernel_properties_t found = {.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
    slc_status status = ZE(zeKernelCreate, module, &wanted, &kernel->handle);
    if (!status) status = ZE(zeKernelGetProperties, kernel->handle, &found);
    /* Pointers can hide in structs and in memory. */
    if (!status)
        status = ZE(zeKernelSetIndirectAccess, kernel->handle,
                    ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST | ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE |
                        ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED);
    if (status) return status;

    const ze_device_compute_properties_t *limits = &device->limits;
    size_t most = (size_t)found.maxSubgroupSize * found.maxNumSubgroups;
    backend_kernel *base = &kernel->base;
    base->max_group_size = most && most < limits->maxTotalGroupSize ? most : limits->maxTotalGroupSize;
    base->max_group[0] = found.requiredGroupSizeX ? found.requiredGroupSizeX : limits->maxGroupSizeX;
    base->max_group[1] = found.requiredGroupSizeY ? found.requiredGroupSizeY : limits->maxGroupSizeY;
    base->max_group[2] = found.requiredGroupSizeZ ? found.requiredGroupSizeZ : limits->maxGroupSizeZ;
    if (found.localMemSize < limits->maxSharedLocalMemory)
        base->max_local_size = limits->maxSharedLocalMemory - found.localMemSize;
    return SLC_OK;
}

static slc_status from_source(const backend_module *module, const lang_kernel *checked, zero_kernel *kernel) {
    kernel->takes_range = true;
    kernel->prints = checked->uses_printf;
    kernel->base.any_size = !checked->uses_group;
    return open_kernel(module->device, module->handle, checked->symbol, kernel);
}

static slc_status from_spirv(const backend_module *module, const spirv_kernel *signature, zero_kernel *kernel) {
    for (size_t i = 0; i < signature->parameter_count; i++) {
        if (signature->parameters[i].kind == SPIRV_OPAQUE)
            return fail(SLC_UNSUPPORTED, "parameter %zu of %s is an image or such, not a pointer or a value", i,
                        signature->name);
        kernel->parameters[i].size = signature->parameters[i].size;
    }
    kernel->prints = true; /* for all that is known */
    kernel->base.has_signature = true;
    kernel->base.parameters = kernel->parameters;
    kernel->base.parameter_count = signature->parameter_count;
    return open_kernel(module->device, module->handle, signature->name, kernel);
}

slc_status zero_find_kernel(backend_module *module, const char *name, const lang_kernel *checked,
                            backend_kernel **kernel) {
    const spirv_kernel *signature = module->signatures ? spirv_find(module->signatures, name) : NULL;
    if (module->signatures && !signature) return fail(SLC_INVALID, "the SPIR-V has no kernel named %s", name);
    zero_kernel *made =
        calloc(1, sizeof *made + (signature ? signature->parameter_count : 0) * sizeof(backend_parameter));
    if (!made) return fail_no_memory();
    pthread_mutex_init(&made->lock, NULL);
    slc_status status = signature ? from_spirv(module, signature, made) : from_source(module, checked, made);
    if (status) {
        free_kernel(made);
        return status;
    }
    made->next = module->kernels;
    module->kernels = made;
    *kernel = &made->base;
    return SLC_OK;
}
