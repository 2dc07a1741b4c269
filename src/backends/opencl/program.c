/* Each OpenCL C kernel is a program of its own, built at its first use: asking a driver for a program's binary makes
 * it compile every kernel there, and one that needs doubles would stop the rest on a device that has none. */
#include "backends/math_flags.h"
#include "backends/opencl/kernel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct backend_module {
    opencl_device *device;
    const lang_module *checked; /* OpenCL C */
    cl_program program;         /* SPIR-V, or the kernels that share variables at program scope */
    char math_flags[MATH_FLAGS_SIZE];
    spirv_module *signatures;
    opencl_kernel *kernels;
};

/* ---- Programs ---- */

static slc_status build_failure(opencl_device *device, cl_program program, cl_int error) {
    slc_status status = opencl_check("clBuildProgram", error);
    if (status == SLC_NO_MEMORY) return status;
    size_t size = 0;
    (void)OPENCL_TRY(device, GetProgramBuildInfo, program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log) (void)OPENCL_TRY(device, GetProgramBuildInfo, program, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    error_set("%s on %s\n%s", error_message(), device->base.info.name, log ? log : "");
    free(log);
    return SLC_BUILD_FAILED;
}

/* NULL if there is no such entry, or the driver does not take it. */
static cl_program load_binary(opencl_device *device, const text *key, const char *flags) {
    text binary = {0};
    cl_program program = NULL;
    if (cache_load(device->cache, key, &binary) && !binary.failed) {
        cl_int error;
        const unsigned char *bytes = (const unsigned char *)binary.data;
        program = OPENCL_MAKE(device, CreateProgramWithBinary, &error, device->context, 1, &device->id, &binary.size,
                              &bytes, NULL);
    }
    text_free(&binary);
    if (program && OPENCL_TRY(device, BuildProgram, program, 1, &device->id, flags, NULL, NULL)) {
        OPENCL_RELEASE(device, ReleaseProgram, program);
        return NULL;
    }
    return program;
}

static void store_binary(opencl_device *device, const text *key, cl_program program) {
    size_t size = 0;
    if (OPENCL_TRY(device, GetProgramInfo, program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) || !size) return;
    unsigned char *binary = malloc(size);
    if (binary && !OPENCL_TRY(device, GetProgramInfo, program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL))
        cache_store(device->cache, key, binary, size);
    free(binary);
}

static slc_status compile(opencl_device *device, slc_language language, const char *code, size_t size,
                          const char *flags, cl_program *program) {
    cl_int error;
    cl_program made = language == SLC_SPIRV
                          ? OPENCL_MAKE(device, CreateProgramWithIL, &error, device->context, code, size)
                          : OPENCL_MAKE(device, CreateProgramWithSource, &error, device->context, 1, &code, &size);
    if (error) {
        slc_status status =
            opencl_check(language == SLC_SPIRV ? "clCreateProgramWithIL" : "clCreateProgramWithSource", error);
        return status == SLC_NO_MEMORY ? status : SLC_BUILD_FAILED;
    }
    backend_count(&device->base, SLC_KERNEL_BUILDS, 1);
    error = OPENCL_TRY(device, BuildProgram, made, 1, &device->id, flags, NULL, NULL);
    if (error) {
        slc_status status = build_failure(device, made, error);
        OPENCL_RELEASE(device, ReleaseProgram, made);
        return status;
    }
    *program = made;
    return SLC_OK;
}

static slc_status make_program(opencl_device *device, slc_language language, const char *code, size_t size,
                               const char *flags, cl_program *program) {
    if (!compiler_enter()) return fail_exiting();
    text key = {0};
    text_add(&key, "opencl ");
    text_add_bytes(&key, device->identity.data, device->identity.size);
    text_format(&key, "\n%s\n", flags);
    text_add_bytes(&key, code, size);
    bool is_cached = device->cache && !key.failed;

    slc_status status = SLC_OK;
    *program = is_cached ? load_binary(device, &key, flags) : NULL;
    if (!*program) {
        status = compile(device, language, code, size, flags, program);
        if (!status && is_cached) store_binary(device, &key, *program);
    }
    text_free(&key);
    compiler_leave();
    return status;
}

static slc_status build_checked(backend_module *module, const lang_kernel *checked, cl_program *program) {
    opencl_device *device = module->device;
    size_t size = sizeof(lang_packed_range) + sizeof(cl_ulong2); /* with room to align it */
    for (size_t i = 0; i < checked->parameter_count; i++)
        size += checked->parameters[i].size + (checked->parameters[i].kind == LANG_POINTER ? sizeof(cl_ulong) : 0);
    if (size > device->max_parameters_size)
        return fail(SLC_LIMIT, "the arguments of %s take %zu bytes with its range and offsets, and %s allows %zu",
                    checked->name, size, device->base.info.name, device->max_parameters_size);

    /* Without -w some drivers print their warnings. */
    char flags[32 + MATH_FLAGS_SIZE];
    bool shares = checked->shares_variables;
    lang_features needs = shares ? lang_needs(module->checked) : checked->needs;
    snprintf(flags, sizeof flags, "-w -cl-std=CL%s %s",
             !(needs & LANG_SINCE_2_0) ? "1.2"
             : device->version < 30    ? "2.0"
                                       : "3.0",
             module->math_flags);
    if (shares && module->program) return SLC_OK;
    text code = {0};
    lang_emit_options options = {.target = LANG_OPENCL,
                                 .only = shares ? NULL : checked,
                                 .lacking = ~device->base.features,
                                 .pointer_offsets = true,
                                 .packed_range = true};
    slc_status status = lang_emit(module->checked, &options, &code);
    if (!status)
        status = make_program(device, SLC_OPENCL_C, code.data, code.size, flags, shares ? &module->program : program);
    text_free(&code);
    return status;
}

static slc_status build_spirv(backend_module *module, const backend_source *source) {
    opencl_device *device = module->device;
    if (!device->takes_spirv) return fail(SLC_UNSUPPORTED, "%s takes no SPIR-V", device->base.info.name);
    slc_status status = spirv_read(source->data, source->size, &module->signatures);
    const char *flags = module->math_flags;
    return status ? status : make_program(device, SLC_SPIRV, source->data, source->size, flags, &module->program);
}

slc_status opencl_build(backend_device *base, const backend_source *source, backend_module **module) {
    slc_status status = opencl_open(opencl_device_of(base));
    if (status) return status;
    backend_module *made = calloc(1, sizeof *made);
    if (!made) return fail_no_memory();
    made->device = opencl_device_of(base);
    made->checked = source->checked;
    status = math_flags_for(source, made->device->rounds_correctly, made->math_flags);
    if (!status && source->language == SLC_SPIRV) status = build_spirv(made, source);
    if (status)
        opencl_module_free(made);
    else
        *module = made;
    return status;
}

/* ---- Kernels ---- */

static slc_status read_limits(opencl_kernel *kernel) {
    opencl_device *device = kernel->device;
    cl_ulong declared = 0;
    slc_status status = OPENCL_CALL(device, GetKernelWorkGroupInfo, kernel->handle, device->id,
                                    CL_KERNEL_WORK_GROUP_SIZE, sizeof(size_t), &kernel->base.max_group_size, NULL);
    if (!status)
        status = OPENCL_CALL(device, GetKernelWorkGroupInfo, kernel->handle, device->id, CL_KERNEL_LOCAL_MEM_SIZE,
                             sizeof declared, &declared, NULL);
    if (status) return status;
    size_t local_memory = device->base.info.local_memory;
    if (declared > local_memory)
        return fail(SLC_LIMIT, "the kernel declares %zu bytes of local memory, and %s has %zu", (size_t)declared,
                    device->base.info.name, local_memory);
    kernel->base.max_local_size = local_memory - declared;
    kernel->base.any_size = kernel->checked && !kernel->checked->uses_group;
    memcpy(kernel->base.max_group, device->max_group, sizeof device->max_group);
    return SLC_OK;
}

/* For the core to check arguments against. */
static slc_status show_signature(opencl_kernel *kernel) {
    const spirv_kernel *signature = kernel->signature;
    backend_parameter *parameters = calloc(signature->parameter_count + 1, sizeof *parameters);
    if (!parameters) return fail_no_memory();
    kernel->base.has_signature = true;
    kernel->base.parameters = parameters;
    kernel->base.parameter_count = signature->parameter_count;
    for (size_t i = 0; i < signature->parameter_count; i++) {
        if (signature->parameters[i].kind == SPIRV_OPAQUE)
            return fail(SLC_UNSUPPORTED, "parameter %zu of %s is an image, a sampler or the like", i, signature->name);
        parameters[i].size = signature->parameters[i].size;
    }
    return SLC_OK;
}

static void kernel_free(opencl_kernel *kernel) {
    if (kernel->handle) OPENCL_RELEASE(kernel->device, ReleaseKernel, kernel->handle);
    if (kernel->program) OPENCL_RELEASE(kernel->device, ReleaseProgram, kernel->program);
    pthread_mutex_destroy(&kernel->lock);
    free((void *)kernel->base.parameters);
    free(kernel->latest);
    free(kernel);
}

slc_status opencl_find_kernel(backend_module *module, const char *name, const lang_kernel *checked,
                              backend_kernel **kernel) {
    const spirv_kernel *signature = checked ? NULL : spirv_find(module->signatures, name);
    if (!checked && !signature) return fail(SLC_INVALID, "the SPIR-V has no kernel named %s", name);
    size_t count = checked ? checked->parameter_count : 0;
    opencl_kernel *made =
        calloc(1, sizeof *made + count * sizeof *made->bindings + (checked ? checked->block_size : 0));
    if (!made) return fail_no_memory();
    made->device = module->device;
    made->checked = checked;
    made->signature = signature;
    made->block = (unsigned char *)(made->bindings + count);
    pthread_mutex_init(&made->lock, NULL);

    slc_status status = checked ? build_checked(module, checked, &made->program) : show_signature(made);
    if (!status) {
        cl_int error;
        made->handle = OPENCL_MAKE(module->device, CreateKernel, &error,
                                   made->program ? made->program : module->program, checked ? checked->symbol : name);
        status = opencl_check("clCreateKernel", error);
    }
    if (!status) status = read_limits(made);
    if (status) {
        kernel_free(made);
        return status;
    }
    made->next = module->kernels;
    module->kernels = made;
    *kernel = &made->base;
    return SLC_OK;
}

void opencl_module_free(backend_module *module) {
    for (opencl_kernel *kernel = module->kernels, *next; kernel; kernel = next) {
        next = kernel->next;
        kernel_free(kernel);
    }
    if (module->program) OPENCL_RELEASE(module->device, ReleaseProgram, module->program);
    if (module->signatures) spirv_free(module->signatures);
    free(module);
}
