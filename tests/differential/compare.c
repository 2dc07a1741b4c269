#include "differential/compare.h"

#include "kernels/on_sluice.h"
#include "support/fixture.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT_RESULTS REFERENCE_PROGRAM "-results"

static size_t difference_count;
static bool a_driver_failed;

static int real_output = -1; /* while standard output goes to a file */

static void restore_output(void) {
    if (real_output < 0) return;
    fflush(stdout);
    dup2(real_output, STDOUT_FILENO);
    close(real_output);
    real_output = -1;
}

void job_fail(const char *format, ...) {
    static char message[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    restore_output();
    FAIL("%s", message);
}

uint64_t test_seed(void) {
    const char *given = getenv("SLUICE_TEST_SEED");
    return given ? strtoull(given, NULL, 0) : 0;
}

bool built_ins_are_borrowed(void) {
    return getenv("SLUICE_TEST_SUBJECT") || on_backend("opencl") || on_backend("level_zero");
}

void require_no_differences(void) {
    size_t count = difference_count;
    difference_count = 0;
    if (count) FAIL("%zu differences from the reference driver, shown above", count);
}

/* A driver is a library to load alone, or else a device of the loader's, by name or the first. */
typedef struct driver {
    const char *library, *device;
} driver;

static const char *name_of(driver which) { return which.library ? which.library : "the loader's driver"; }

/* The child sees only that library. */
static char **environment_for(driver which) {
    size_t count = 0, used = 0;
    while (environ[count]) count++;
    char **variables = test_memory((count + 3) * sizeof *variables);
    if (which.library) {
        variables[used++] = test_format("OCL_ICD_VENDORS=%s", which.library);
        variables[used++] = test_format("OCL_ICD_FILENAMES=%s", which.library);
    }
    for (size_t i = 0; i < count; i++)
        if (!(which.library && strncmp(environ[i], "OCL_ICD_", 8) == 0)) variables[used++] = environ[i];
    return variables;
}

/* False if the driver is missing or fails. */
static bool run_reference_program(driver which, const char *saved, uint32_t output, const char *kept) {
    char *result = test_format("%s.%d", kept, getpid()), *text = test_format("%s.txt", result);
    const char *arguments[] = {REFERENCE_PROGRAM, saved, test_format("%u", output), result, which.device, NULL};
    posix_spawn_file_actions_t actions;
    pid_t child;
    int status;
    if (mkdir(KEPT_RESULTS, 0777) && errno != EEXIST) FAIL("cannot make %s: %s", KEPT_RESULTS, strerror(errno));
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, text, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    CHECK_EQ(posix_spawn(&child, REFERENCE_PROGRAM, &actions, NULL, (char **)arguments, environment_for(which)), 0);
    posix_spawn_file_actions_destroy(&actions);
    CHECK_EQ(waitpid(child, &status, 0), child);
    if (status == 0) {
        CHECK(rename(text, test_format("%s.txt", kept)) == 0 && rename(result, kept) == 0);
        return true;
    }
    unlink(text);
    unlink(result);
    if (WIFEXITED(status) && WEXITSTATUS(status) == 77) return false;
    fprintf(stderr, "note: %s ended with wait status %d\n", name_of(which), status);
    a_driver_failed = true;
    return false;
}

static uint64_t hash_text(uint64_t hash, const char *text) { return text ? job_hash(hash, text, strlen(text)) : ~hash; }

static uint64_t hash_age(uint64_t hash, const char *path) {
    struct stat about;
    return path && !stat(path, &about) ? job_hash(hash, &about.st_mtime, sizeof about.st_mtime) : hash;
}

/* It has no bytes if the driver is missing or fails. */
static outcome on_driver(driver which, const job *work, uint32_t output) {
    size_t size;
    if (which.library && *which.library == '/' && access(which.library, R_OK)) return (outcome){0};
    char *saved = test_format("%s/job", test_folder());
    FILE *file = fopen(saved, "wb");
    CHECK(file);
    job_save(work, file);
    CHECK_EQ(fclose(file), 0);

    char *bytes = test_read_file(saved, &size);
    uint64_t key = hash_age(hash_age(job_hash(output, bytes, size), REFERENCE_PROGRAM), which.library);
    key = hash_text(hash_text(key, which.library), which.device);
    if (!which.library) key = hash_text(hash_text(key, getenv("OCL_ICD_VENDORS")), getenv("OCL_ICD_FILENAMES"));
    char *kept = test_format("%s/%016llx", KEPT_RESULTS, (unsigned long long)key);
    /* The key does not cover included files. */
    bool is_kept = !strstr(work->source, "#include") && access(kept, R_OK) == 0;
    if (!is_kept && !run_reference_program(which, saved, output, kept)) return (outcome){0};
    bytes = test_read_file(kept, &size);
    CHECK_EQ(size, work->sizes[output]);
    if (memcmp(bytes, work->contents[output], size) != 0)
        return (outcome){bytes, test_read_file(test_format("%s.txt", kept), NULL)};
    fprintf(stderr, "note: %s left the output as it was\n", name_of(which));
    a_driver_failed = true;
    return (outcome){0};
}

static outcome on_sluice(const job *work, uint32_t output) {
    sluice_run run;
    void *found = test_memory(work->sizes[output]);
    char *printed = test_format("%s/printed", test_folder());
    sluice_run_open(&run, work, the.context, the.queue);
    for (size_t i = 0; i < work->step_count; i++) CHECK_OK(slc_kernel_build(run.kernels[i], the.device, NULL));

    int file = open(printed, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    fflush(stdout);
    real_output = dup(STDOUT_FILENO);
    CHECK(file >= 0 && real_output >= 0 && dup2(file, STDOUT_FILENO) >= 0);
    close(file);
    sluice_run_submit(&run);
    sluice_run_read(&run, output, found);
    restore_output();

    sluice_run_close(&run);
    return (outcome){found, test_read_file(printed, NULL)};
}

enum { MAX_DRIVERS = 5 };

struct comparison {
    job *work;
    uint32_t output;
    outcome found, expected[MAX_DRIVERS];
    driver drivers[MAX_DRIVERS];
    size_t driver_count, asked;
};

static void list_drivers(comparison *of, bool own_driver_first) {
    static const char *const LIBRARIES[] = {DEPS "/intel-opencl/lib/intel-ocl-cpu/libintelocl.so",
                                            "libnvidia-opencl.so.1", DEPS "/pocl/lib/libpocl.so.2", NULL};
    const char *only = getenv("SLUICE_TEST_REFERENCE");
    if (only || own_driver_first) of->drivers[of->driver_count++] = (driver){only, only ? NULL : the.info->name};
    for (size_t i = 0; !only && i < COUNT_OF(LIBRARIES); i++) of->drivers[of->driver_count++].library = LIBRARIES[i];
}

static const outcome *opinion(comparison *of, size_t index) {
    for (; of->asked <= index; of->asked++)
        of->expected[of->asked] = on_driver(of->drivers[of->asked], of->work, of->output);
    return of->expected[index].bytes ? &of->expected[index] : NULL;
}

static void forget_set_up(void *is_set_up) { *(bool *)is_set_up = false; }
static void destroy_job(void *work) { job_destroy(work); }

comparison *compare_job(job *work, uint32_t output) {
    static bool is_set_up;
    driver subject = {getenv("SLUICE_TEST_SUBJECT"), NULL};
    comparison *of = test_memory(sizeof *of);
    *of = (comparison){.work = work, .output = output};
    test_defer(destroy_job, work);
    if (!subject.library && !is_set_up) {
        set_up();
        is_set_up = true;
        test_defer(forget_set_up, &is_set_up);
    }
    bool own_driver = !subject.library && on_backend("opencl");
    list_drivers(of, own_driver);

    size_t first = 0;
    a_driver_failed = false;
    while (first < of->driver_count && !opinion(of, first)) first++;
    if (own_driver && first) SKIP("this device's own driver cannot run %s", work->path);
    if (first == of->driver_count && a_driver_failed) FAIL("no driver can run %s", work->path);
    if (first == of->driver_count) SKIP("there is no OpenCL driver to compare with");
    of->found = subject.library ? on_driver(subject, work, output) : on_sluice(work, output);
    CHECK(of->found.bytes);
    return of;
}

void compare_part(comparison *of, judge *differs, const void *part) {
    const char *first = NULL;
    for (size_t i = 0; i < of->driver_count; i++) {
        const outcome *expected = opinion(of, i);
        if (!expected) continue;
        const char *difference = differs(part, &of->found, expected);
        if (!difference && first)
            fprintf(stderr, "note: the drivers disagree, and %s agrees with sluice: %s\n", name_of(of->drivers[i]),
                    first);
        if (!difference) return;
        if (!first) first = difference;
    }
    fprintf(stderr, "%s\n", first);
    difference_count++;
}
