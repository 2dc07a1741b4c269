/* driver.h's compiler in terms of NVRTC. */
#include "backends/cuda/driver.h"
#include "base/library.h"
#include "base/search.h"

#include <dlfcn.h>
#include <limits.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* clang-format off */
#define FUNCTIONS(X)                                                                                                   \
    X(nvrtcVersion) X(nvrtcGetErrorString) X(nvrtcGetNumSupportedArchs) X(nvrtcGetSupportedArchs)                      \
    X(nvrtcCreateProgram) X(nvrtcDestroyProgram) X(nvrtcAddNameExpression) X(nvrtcCompileProgram)                      \
    X(nvrtcGetLoweredName) X(nvrtcGetProgramLogSize) X(nvrtcGetProgramLog) X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN)       \
    X(nvrtcGetPTXSize) X(nvrtcGetPTX)
/* clang-format on */

enum { NEWEST_MAJOR = 13, OLDEST_MAJOR = 12, MAX_ARCHITECTURES = 128 };

/* All written once, by the first `load`. */
static struct {
#define DECLARE(name) __typeof__(name) *(name);
    FUNCTIONS(DECLARE)
} api;
static char absence[256], version_and_path[PATH_MAX + 32], folder[PATH_MAX];
static int architectures[MAX_ARCHITECTURES], architecture_count; /* in rising order */
static bool has_own_cache, has_minimal_mode;

/* A driver cannot load what a compiler of a later major version makes. */
static int newest_usable_major(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    int (*get_version)(int *), version = 0;
    if (!driver) return NEWEST_MAJOR;
    bool known = !library_function(driver, "cuDriverGetVersion", &get_version) && !get_version(&version);
    dlclose(driver);
    return known && version / 1000 >= OLDEST_MAJOR ? version / 1000 : NEWEST_MAJOR;
}

static const char *toolkit(void) {
    const char *home = secure_getenv("CUDA_HOME");
    return home && *home ? home : "/usr/local/cuda";
}

/* What pip has installed comes first: it was chosen for this environment, and the system's for all. */
static slc_status open_major(int major, void **library) {
    char plain[32], in_package[64], packaged[PATH_MAX], in_toolkit[PATH_MAX];
    snprintf(plain, sizeof plain, "libnvrtc.so.%d", major);
    if (major == 12)
        snprintf(in_package, sizeof in_package, "nvidia/cuda_nvrtc/lib/%s", plain);
    else
        snprintf(in_package, sizeof in_package, "nvidia/cu%d/lib/%s", major, plain);
    snprintf(in_toolkit, sizeof in_toolkit, "%s/lib64/%s", toolkit(), plain);
    const char *const names[] = {packaged, plain, in_toolkit, NULL};
    return library_open(search_packages(in_package, R_OK, packaged) ? names : names + 1, library);
}

/* NVRTC opens this library by its bare name at the first compilation, and version 13.0 does not look beside itself. If
 * it is not there, NVRTC's own search may still find it. */
static void load_builtins(int major, int minor) {
    char path[PATH_MAX + 64];
    snprintf(path, sizeof path, "%s/libnvrtc-builtins.so.%d.%d", folder, major, minor);
    dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
}

static slc_status start(void *library) {
    slc_status status = SLC_OK;
#define LOAD(name)                                                                                                     \
    if (!status) status = library_function(library, #name, &api.name);
    FUNCTIONS(LOAD)
    if (status) return status;

    int major = 0, minor = 0;
    if (api.nvrtcVersion(&major, &minor) || api.nvrtcGetNumSupportedArchs(&architecture_count) ||
        architecture_count < 1 || architecture_count > MAX_ARCHITECTURES || api.nvrtcGetSupportedArchs(architectures))
        return fail(SLC_NO_DEVICE, "NVRTC does not say what it compiles for");
    has_own_cache = major > 12 || (major == 12 && minor >= 9);
    has_minimal_mode = major > 12 || (major == 12 && minor >= 4);
    Dl_info found;
    if (!dladdr(dlsym(library, "nvrtcVersion"), &found) || !realpath(found.dli_fname, folder)) *folder = 0;
    snprintf(version_and_path, sizeof version_and_path, "NVRTC %d.%d %s", major, minor, folder);
    char *slash = strrchr(folder, '/');
    if (slash) *slash = 0;
    if (slash) load_builtins(major, minor);
    return SLC_OK;
}

static int number_of(const char *architecture) { return (int)strtol(architecture + strlen("sm_"), NULL, 10); }

static slc_status check(const char *architecture) {
    if (number_of(architecture) >= architectures[0]) return SLC_OK;
    return fail(SLC_NO_DEVICE, "%s compiles for sm_%d and later, so %s needs an earlier NVRTC", version_and_path,
                architectures[0], architecture);
}

/* A driver runs GPUs that its own version's compiler has dropped. So this takes the newest compiler that has the
 * architecture, or else the oldest that there is. */
static slc_status start_best(const char *architecture) {
    slc_status status = SLC_NO_DEVICE;
    for (int major = newest_usable_major(); major >= OLDEST_MAJOR; major--) {
        void *library;
        if (open_major(major, &library)) continue;
        status = start(library);
        if (status || !architecture || !check(architecture)) return status;
    }
    return status
               ? fail(status, "NVRTC is needed, of the driver's major version or an earlier one: %s", error_message())
               : SLC_OK;
}

static slc_status load(const char *oldest_architecture) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool has_tried;
    pthread_mutex_lock(&lock);
    if (!has_tried && start_best(oldest_architecture)) snprintf(absence, sizeof absence, "%s", error_message());
    has_tried = true;
    pthread_mutex_unlock(&lock);
    return *absence ? fail(SLC_NO_DEVICE, "%s", absence) : SLC_OK;
}

static const char *identity(void) { return version_and_path; }

static void add_options(const char *architecture, unsigned traits, text *options) {
    /* A GPU that is newer than the compiler gets PTX, which its driver finishes. */
    int wanted = number_of(architecture), nearest = wanted;
    for (int i = 0; i < architecture_count && architectures[i] <= wanted; i++) nearest = architectures[i];
    text_format(options, "--gpu-architecture=%s_%d%c", nearest == wanted ? "sm" : "compute", nearest, 0);
    if (traits & SOURCE_EMITTED) text_format(options, "-std=c++20%c-w%c", 0, 0); /* for designated initializers */
    if (traits & SOURCE_EMITTED) text_format(options, "--fmad=false%c", 0);      /* see lang/emit/contraction.c */
    /* Emitted code needs no textures and no runtime API, and parsing their declarations slows every build. */
    if (traits & SOURCE_EMITTED && has_minimal_mode) text_format(options, "--minimal%c", 0);
    /* Code is cached here, by its options too. With NVRTC's own cache, a source that had been built with fast math
     * kept that when it was built without. */
    if (has_own_cache) text_format(options, "--no-cache%c", 0);
    if (traits & SOURCE_FAST_MATH) text_format(options, "--use_fast_math%c", 0);
    if (traits & SOURCE_FLUSHES_SUBNORMALS) text_format(options, "--ftz=true%c", 0);
    if (!(traits & SOURCE_INCLUDES)) return;
    if (*folder) text_format(options, "-I%s/../include%c-I%s/../include/cccl%c", folder, 0, folder, 0);
    /* NVRTC from PyPI comes with no headers. */
    text_format(options, "-I%s/include%c-I%s/include/cccl%c", toolkit(), 0, toolkit(), 0);
}

static const char *error_name(gpu_result result) { return api.nvrtcGetErrorString(result); }

static gpu_result create(const char *source, const char *path, void **program) {
    return api.nvrtcCreateProgram((nvrtcProgram *)program, source, path, 0, NULL, NULL);
}

static gpu_result add_name(void *program, const char *expression) {
    return api.nvrtcAddNameExpression(program, expression);
}

static gpu_result compile(void *program, int count, const char **options) {
    return api.nvrtcCompileProgram(program, count, options);
}

static gpu_result lowered_name(void *program, const char *expression, const char **symbol) {
    return api.nvrtcGetLoweredName(program, expression, symbol);
}

static gpu_result get_log(void *program, char *bytes, size_t *size) {
    return bytes ? api.nvrtcGetProgramLog(program, bytes) : api.nvrtcGetProgramLogSize(program, size);
}

static gpu_result get_code(void *program, char *bytes, size_t *size) {
    if (!api.nvrtcGetCUBINSize(program, size) && *size)
        return bytes ? api.nvrtcGetCUBIN(program, bytes) : NVRTC_SUCCESS;
    nvrtcResult result = api.nvrtcGetPTXSize(program, size);
    return result || !bytes ? result : api.nvrtcGetPTX(program, bytes);
}

static void destroy(void *program) { api.nvrtcDestroyProgram((nvrtcProgram *)&program); }

const gpu_compiler cuda_compiler = {load,    identity,     add_options, error_name, create,  add_name,
                                    compile, lowered_name, get_log,     get_code,   destroy, check};
