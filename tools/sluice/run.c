/* `sluice run`: starts a program with sluice as its only OpenCL driver. */
#include "command.h"

#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127 }; /* as in the shell */

/* The folder with the driver under all of its names: beside the libraries, installed or as built. */
static slc_status find_driver(char folder[PATH_MAX]) {
    static const char *const places[] = {BIN_TO_LIB, ".."};
    char own[PATH_MAX], path[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", own)) return fail(SLC_IO_FAILED, "cannot find itself: %s", strerror(errno));
    *strrchr(own, '/') = '\0';
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        snprintf(path, sizeof path, "%s/%s/sluice-opencl", own, places[i]);
        if (!realpath(path, folder)) continue;
        snprintf(path, sizeof path, "%s/libsluice_opencl.so", folder);
        if (!access(path, R_OK)) return SLC_OK;
    }
    return fail(SLC_UNSUPPORTED, "sluice was built without its OpenCL driver, which needs the headers of OpenCL 3.0 "
                                 "(Debian: opencl-c-headers)");
}

/* Warns of a GPU whose kernel driver is loaded, but that the program will not see. */
static void explain_unusable_gpus(slc_context *context) {
    static const struct {
        const char *backend, *sign, *maker, *needs;
    } kinds[] = {
        {"cuda", "/dev/nvidiactl", "NVIDIA",
         "NVIDIA's driver, and NVRTC (libnvrtc.so.12 or 13): from the Python package's `cuda` extra, under CUDA_HOME, "
         "or in LD_LIBRARY_PATH"},
        {"hip", "/dev/kfd", "AMD", "ROCm's HIP runtime and hipRTC"},
        {"level_zero", "/sys/module/i915", "Intel", "the Level Zero loader and Intel's compute runtime, with ocloc"},
        {"level_zero", "/sys/module/xe", "Intel", "the Level Zero loader and Intel's compute runtime, with ocloc"}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        const char *problem = slc_backend_problem(context, kinds[i].backend);
        if (problem && !access(kinds[i].sign, F_OK))
            fprintf(stderr, "sluice run: the %s GPU cannot be used: %s\nsluice run: it needs %s\n", kinds[i].maker,
                    problem, kinds[i].needs);
    }
}

/* The program could only say that it found no platform. */
static slc_status check_devices(const char *wanted) {
    bool is_default = !wanted || !*wanted;
    text selector = {0};
    text_format(&selector, "%s;!opencl:*", is_default ? "*:*" : wanted);
    slc_context *context = NULL;
    slc_context_options options = {
        .devices = text_string(&selector), .cache_dir = "", .trace_file = "", .cpu_threads = 1};
    slc_status status = selector.failed ? fail_no_memory() : slc_context_create(&options, &context);
    text_free(&selector);
    if (!status && is_default) explain_unusable_gpus(context);
    if (!status) slc_release(context);
    return status;
}

static slc_status check_log(const char *path) {
    FILE *log = path && *path ? fopen(path, "a") : NULL;
    if (log) fclose(log);
    return log || !path || !*path ? SLC_OK : fail(SLC_INVALID, "cannot write %s: %s", path, strerror(errno));
}

static bool set_path(const char *name, const char *folder, const char *separator, const char *rest) {
    text value = {0};
    text_format(&value, "%s%s%s", folder, separator, rest);
    bool is_set = !value.failed && !setenv(name, text_string(&value), 1);
    text_free(&value);
    return is_set;
}

/* The driver takes the place of libOpenCL.so.1. A loader that the program brings itself is told to list no other.
 * Every loader reads OCL_ICD_VENDORS, and the newest ocl-icd lists a driver twice if OCL_ICD_FILENAMES names it too. */
static slc_status show_only(const char *folder) {
    const char *libraries = getenv("LD_LIBRARY_PATH");
    bool has_libraries = libraries && *libraries;
    bool is_set = set_path("LD_LIBRARY_PATH", folder, has_libraries ? ":" : "", has_libraries ? libraries : "") &&
                  set_path("OCL_ICD_VENDORS", folder, "/", "") && !unsetenv("OCL_ICD_FILENAMES");
    /* DPC++'s own list admits only the makers that it knows, and it would prefer its other back ends. */
    is_set = is_set && !setenv("SYCL_DEVICE_ALLOWLIST", "BackendName:opencl", 1) && !unsetenv("ONEAPI_DEVICE_SELECTOR");
    return is_set ? SLC_OK : fail_no_memory();
}

static int run(int count, char **arguments) {
    int at = 0;
    for (; at < count && *arguments[at] == '-'; at += 2) {
        const char *option = arguments[at];
        if (!strcmp(option, "--")) {
            at++;
            break;
        }
        const char *variable = !strcmp(option, "--device")  ? "SLUICE_OPENCL_DEVICES"
                               : !strcmp(option, "--trace") ? "SLUICE_TRACE"
                               : !strcmp(option, "--log")   ? "SLUICE_OPENCL_LOG"
                                                            : NULL;
        if (!variable) return misuse(&run_command, "unknown option \"%s\"", option);
        if (at + 1 == count) return misuse(&run_command, "%s needs a value", option);
        setenv(variable, arguments[at + 1], 1);
    }
    if (at >= count) return misuse(&run_command, "no program is named");
    char folder[PATH_MAX];
    if (find_driver(folder) || check_log(getenv("SLUICE_OPENCL_LOG")) ||
        check_devices(getenv("SLUICE_OPENCL_DEVICES")) || show_only(folder))
        return report_failure(&run_command);
    execvp(arguments[at], arguments + at);
    int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
    fprintf(stderr, "sluice run: cannot start %s: %s\n", arguments[at], strerror(errno));
    return status;
}

const command run_command = {
    "run",
    "[--device SELECTOR] [--trace FILE] [--log FILE] PROGRAM [ARGUMENT...]",
    "Runs an unchanged OpenCL or SYCL program, with sluice as its only driver.",
    "Each device is a platform of its own, GPUs first.\n\n"
    "  --device SELECTOR  shows only these devices, such as cuda:0 or cpu:0; `sluice devices` lists them\n"
    "  --trace FILE       writes a trace there when the program exits, for `sluice report` or Perfetto\n"
    "  --log FILE         adds a line there for each call that fails, with the cause; /dev/stderr will do\n",
    .run = run,
    .starts_program = true,
};
