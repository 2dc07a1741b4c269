#include "differential/compare.h"

#include "kernels/on_sluice.h"
#include "support/fixture.h"

#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>

static size_t difference_count;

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

static outcome on_sluice(const job *work, uint32_t output, slc_device *device) {
    sluice_run run;
    void *found = test_memory(work->sizes[output]);
    char *printed = test_format("%s/printed", test_folder());
    sluice_run_open(&run, work, the.context, new_queue_on(device, 0));
    for (size_t i = 0; i < work->step_count; i++) CHECK_OK(slc_kernel_build(run.kernels[i], device, NULL));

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

enum { MAX_DRIVERS = 1 + MAX_REFERENCES };

struct comparison {
    job *work;
    uint32_t output;
    outcome found, expected[MAX_DRIVERS];
    driver drivers[MAX_DRIVERS];
    size_t driver_count, asked;
};

static void list_drivers(comparison *of, bool own_driver_first) {
    if (own_driver_first && !getenv("SLUICE_TEST_REFERENCE"))
        of->drivers[of->driver_count++] = (driver){.device = the.info->name};
    of->driver_count += reference_drivers(of->drivers + of->driver_count);
}

static const outcome *opinion(comparison *of, size_t index) {
    for (; of->asked <= index; of->asked++)
        of->expected[of->asked] = on_driver(of->drivers[of->asked], of->work, of->output);
    return of->expected[index].bytes ? &of->expected[index] : NULL;
}

static bool refers_to_cpu;
static void clear_flag(void *flag) { *(bool *)flag = false; }
static void destroy_job(void *work) { job_destroy(work); }

void need_intels_driver(const char *feature) {
    if (has_intels_driver()) return;
    const char *device = getenv("SLUICE_TEST_DEVICE");
    if (!device || !strncmp(device, "cpu", 3)) SKIP("there is no OpenCL driver with %s to compare with", feature);
    refers_to_cpu = true;
    test_defer(clear_flag, &refers_to_cpu);
}

comparison *compare_job(job *work, uint32_t output) {
    static bool is_set_up;
    driver subject = {.library = getenv("SLUICE_TEST_SUBJECT")};
    comparison *of = test_memory(sizeof *of);
    *of = (comparison){.work = work, .output = output};
    test_defer(destroy_job, work);
    if (!subject.library && !is_set_up) {
        set_up();
        is_set_up = true;
        test_defer(clear_flag, &is_set_up);
    }
    bool own_driver = !subject.library && on_backend("opencl") && !refers_to_cpu;
    if (refers_to_cpu)
        of->expected[0] = on_sluice(work, output, the.host), of->asked = of->driver_count = 1;
    else
        list_drivers(of, own_driver);

    size_t first = 0;
    size_t earlier_failures = driver_failures;
    while (first < of->driver_count && !opinion(of, first)) first++;
    if (own_driver && first) SKIP("this device's own driver cannot run %s", work->path);
    if (first == of->driver_count && driver_failures > earlier_failures) FAIL("no driver can run %s", work->path);
    if (first == of->driver_count) SKIP("there is no OpenCL driver to compare with");
    of->found = subject.library ? on_driver(subject, work, output) : on_sluice(work, output, the.device);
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
            fprintf(stderr, "note: the drivers disagree, and %s agrees with sluice: %s\n", driver_name(of->drivers[i]),
                    first);
        if (!difference) return;
        if (!first) first = difference;
    }
    fprintf(stderr, "%s\n", first);
    difference_count++;
}
