#include "differential/drivers.h"

#include "support/test.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT_RESULTS REFERENCE_PROGRAM "-results"

size_t driver_failures;

size_t reference_drivers(driver *list) {
    static const char *const LIBRARIES[MAX_REFERENCES] = {DEPS "/intel-opencl/lib/intel-ocl-cpu/libintelocl.so",
                                                          "libnvidia-opencl.so.1", DEPS "/pocl/lib/libpocl.so.2", NULL};
    const char *only = getenv("SLUICE_TEST_REFERENCE");
    size_t count = only ? 1 : MAX_REFERENCES;
    for (size_t i = 0; i < count; i++) list[i] = (driver){.library = only ? only : LIBRARIES[i]};
    return count;
}

const char *driver_name(driver which) { return which.library ? which.library : "the loader's driver"; }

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
    if (which.cpu_seconds) prlimit(child, RLIMIT_CPU, &(struct rlimit){which.cpu_seconds, which.cpu_seconds}, NULL);
    CHECK_EQ(waitpid(child, &status, 0), child);
    if (status == 0) {
        CHECK(rename(text, test_format("%s.txt", kept)) == 0 && rename(result, kept) == 0);
        return true;
    }
    unlink(text);
    unlink(result);
    if (WIFEXITED(status) && WEXITSTATUS(status) == 77) return false;
    fprintf(stderr, "note: %s ended with wait status %d\n", driver_name(which), status);
    driver_failures++;
    return false;
}

static uint64_t hash_text(uint64_t hash, const char *text) { return text ? job_hash(hash, text, strlen(text)) : ~hash; }

static uint64_t hash_age(uint64_t hash, const char *path) {
    struct stat about;
    return path && !stat(path, &about) ? job_hash(hash, &about.st_mtime, sizeof about.st_mtime) : hash;
}

outcome on_driver(driver which, const job *work, uint32_t output) {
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
    fprintf(stderr, "note: %s left the output as it was\n", driver_name(which));
    driver_failures++;
    return (outcome){0};
}

bool has_intels_driver(void) {
    driver installed[MAX_REFERENCES];
    for (size_t i = reference_drivers(installed); i--;)
        if (installed[i].library && strstr(installed[i].library, "libintelocl") && !access(installed[i].library, R_OK))
            return true;
    return false;
}
