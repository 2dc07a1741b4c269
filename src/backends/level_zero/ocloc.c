#include "backends/level_zero/ocloc.h"

#include "base/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* As in ocloc_api.h, which only C++ can include. */
typedef int invoke_function(unsigned argument_count, const char *arguments[], uint32_t source_count,
                            const uint8_t **sources, const uint64_t *source_sizes, const char **source_names,
                            uint32_t header_count, const uint8_t **headers, const uint64_t *header_sizes,
                            const char **header_names, uint32_t *output_count, uint8_t ***outputs,
                            uint64_t **output_sizes, char ***output_names);
typedef int free_function(uint32_t *output_count, uint8_t ***outputs, uint64_t **output_sizes, char ***output_names);

/* The library promises nothing about threads. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static invoke_function *invoke;
static free_function *free_output;

/* Needs the lock. */
static slc_status load(void) {
    if (free_output) return SLC_OK;
    void *library;
    if (library_open((const char *const[]){"libocloc.so", NULL}, &library) ||
        library_function(library, "oclocInvoke", &invoke) || library_function(library, "oclocFreeOutput", &free_output))
        return fail(SLC_BUILD_FAILED, "OpenCL C on Level Zero needs Intel's libocloc: %s", error_message());
    return SLC_OK;
}

slc_status ocloc_identify(text *identity) {
    void *inside;
    pthread_mutex_lock(&lock);
    slc_status status = load();
    memcpy(&inside, &invoke, sizeof inside);
    pthread_mutex_unlock(&lock);
    Dl_info library;
    struct stat file;
    if (!status && dladdr(inside, &library) && stat(library.dli_fname, &file) == 0)
        text_format(identity, "ocloc %lld %lld\n", (long long)file.st_size, (long long)file.st_mtime);
    return status;
}

static bool ends_with(const char *name, const char *ending) {
    return strlen(name) >= strlen(ending) && strcmp(name + strlen(name) - strlen(ending), ending) == 0;
}

/* Needs the lock. With outputs in memory the compiler writes no file and prints nothing. */
static slc_status compile(const text *source, const char *options, lang_features features, text *spirv) {
    const char *name = "kernels.cl";
    /* No device is named, since the compiler may be older than the device. It then assumes one with no extension. */
    static const char SINCE_2_0[] = /* which its own header cannot be read with as OpenCL C 1.2 */
        ",+__opencl_c_generic_address_space,+__opencl_c_program_scope_global_variables,+__opencl_c_subgroups,"
        "+cl_khr_subgroups,+cl_khr_subgroup_shuffle,+cl_khr_subgroup_shuffle_relative,+cl_khr_subgroup_ballot,"
        "+cl_khr_subgroup_non_uniform_vote,+cl_khr_subgroup_non_uniform_arithmetic,+cl_khr_subgroup_clustered_reduce,"
        "+cl_intel_subgroups,+cl_intel_required_subgroup_size,+__opencl_c_atomic_order_acq_rel,"
        "+__opencl_c_atomic_order_seq_cst,+__opencl_c_atomic_scope_device,+__opencl_c_images,"
        "+__opencl_c_read_write_images,"
        "+cl_khr_3d_image_writes,+__opencl_c_3d_image_writes"; /* it insists that these two agree */
    char extensions[1024];
    snprintf(
        extensions, sizeof extensions,
        "-cl-ext=+cl_khr_byte_addressable_store,+cl_khr_global_int32_base_atomics,+cl_khr_local_int32_base_atomics,"
        "+cl_khr_global_int32_extended_atomics,+cl_khr_local_int32_extended_atomics,+__opencl_c_int64%s%s%s",
        strstr(options, "-cl-std=CL3.0") ? SINCE_2_0 : "",
        features & LANG_HAS_DOUBLE ? ",+cl_khr_fp64,+__opencl_c_fp64" : "",
        features & LANG_HAS_LONG_ATOMICS ? ",+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics" : "");
    const char *arguments[] = {"ocloc", "compile",  "-q",    "-spv_only",         "-file",
                               name,    "-options", options, "-internal_options", extensions};
    unsigned argument_count = sizeof arguments / sizeof *arguments;
    const uint8_t *bytes = (const uint8_t *)text_string(source);
    uint64_t size = source->size + 1, *sizes = NULL;
    uint32_t count = 0;
    uint8_t **outputs = NULL;
    char **names = NULL;
    int result = invoke(argument_count, arguments, 1, &bytes, &size, &name, 0, NULL, NULL, NULL, &count, &outputs,
                        &sizes, &names);
    text log = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (ends_with(names[i], ".spv")) text_add_bytes(spirv, outputs[i], sizes[i]);
        if (ends_with(names[i], "stdout.log")) text_add_bytes(&log, outputs[i], sizes[i]);
    }
    free_output(&count, &outputs, &sizes, &names);
    slc_status status = SLC_OK;
    if (spirv->failed)
        status = fail_no_memory();
    else if (result || !spirv->size)
        status = fail(SLC_BUILD_FAILED, "ocloc gave %d and no SPIR-V:\n%s", result, text_string(&log));
    text_free(&log);
    return status;
}

slc_status ocloc_compile(const text *source, const char *options, lang_features features, text *spirv) {
    pthread_mutex_lock(&lock);
    slc_status status = load();
    if (!status) status = compile(source, options, features, spirv);
    pthread_mutex_unlock(&lock);
    return status;
}
