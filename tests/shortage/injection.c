#include "injection.h"

#include "driver_calls.h"
#include "shortage.h"

#include <fnmatch.h>
#include <stdarg.h>

enum {
    DRIVER_STRIDE = 32,
    EACH_UP_TO = 48 /* calls of one function; later ones are those of a loop, and fail ever further apart */
};

struct scenario scenario;

static struct {
    const char *selector, *backend;
    const driver_rules *driver;
    shortage planned;
    size_t faults, runs, kept_for_good;
} injection;

/* A fault does not end the case, so one visit to a machine with a GPU shows all that is wrong. */
__attribute__((format(printf, 1, 2))) static void note_fault(const char *format, ...) {
    va_list values;
    va_start(values, format);
    printf("FAULT: ");
    vprintf(format, values);
    putchar('\n');
    va_end(values);
    injection.faults++;
}

void check_blames_the_shortage(const char *call, slc_status status) {
    bool is_blamed = *slc_last_error() && (status == SLC_NO_MEMORY || status == SLC_SKIPPED);
    /* Want of memory halfway through handing a batch to a driver loses the device. */
    if (status == SLC_DEVICE_FAILED && !on_backend("cpu")) is_blamed = strstr(slc_last_error(), "out of host memory");
    if (injection.planned.source != HOST_SOURCE && status != SLC_NO_MEMORY)
        is_blamed = (status == SLC_SKIPPED || status == SLC_DEVICE_FAILED || status == SLC_BUILD_FAILED) &&
                    !fnmatch(injection.driver->error_names, slc_last_error(), FNM_EXTMATCH);
    if (!is_blamed || !shortage_has_refused())
        note_fault("%.60s gave %s: %s", call, slc_status_name(status), slc_last_error());
}

bool is_worth_another_try(const char *call, slc_status status, int attempt) {
    if (!status) return false;
    check_blames_the_shortage(call, status);
    if (attempt > 0) note_fault("%.60s failed again: %s", call, slc_last_error());
    scenario.gave_up = injection.planned.lasts || attempt > 0;
    return !scenario.gave_up;
}

/* A driver that fails while it is asked for its devices has none, and the context says why. */
static void find_scenario_device(void) {
    const char *problem = scenario.gave_up ? NULL : slc_backend_problem(scenario.context, injection.backend);
    if (problem) check_blames_the_shortage("slc_backend_problem", slc_fail(SLC_DEVICE_FAILED, problem));
    scenario.gave_up |= problem != NULL;
    scenario.device = scenario.gave_up ? NULL : device_under_test(scenario.context);
}

static void open_scenario(size_t memory_limit) {
    slc_context_options options = {injection.selector, .memory_limit = memory_limit, .cpu_threads = 2,
                                   .discrete_cpus = 2};
    slc_program *program;
    MAKE(scenario.context, slc_context_create(&options, &scenario.context));
    find_scenario_device();
    MAKE(scenario.queue, slc_queue_create(scenario.device, SLC_PROFILING, &scenario.queue));
    MAKE(scenario.other, slc_queue_create(find_device(scenario.context, "cpu", 2), SLC_IN_ORDER, &scenario.other));
    const slc_source source = {.data = "kernel void take_step(global uint *x, uint k) {\n"
                                       "    x[get_global_id(0)] = x[get_global_id(0)] * FACTOR + k;\n"
                                       "}\n",
                               .flags = "-DFACTOR=31u"};
    MAKE(program, slc_program_create(scenario.context, &source, 1, &program));
    MAKE(scenario.step, slc_program_kernel(program, "take_step", &scenario.step));
    CALL(slc_kernel_build(scenario.step, scenario.device, NULL));
}

void start_scenario(size_t memory_limit) {
    open_scenario(memory_limit);
    shortage_begin(injection.planned);
}

void create_context_and_kernel(void) {
    shortage_begin(injection.planned);
    open_scenario(0);
}

static void check_for_leaks(void) {
    size_t size, blocks = shortage_live_blocks(&size);
    long change;
    const char *kind = driver_objects_changed(&change);
    if (blocks > injection.kept_for_good && injection.runs) note_fault("a block of %zu bytes has leaked", size);
    if (kind) note_fault("the count of the driver's objects of the kind \"%s\" has changed by %ld", kind, change);
    injection.kept_for_good = blocks;
}

static void run_once(void (*body)(void), shortage planned) {
    test_time_limit(60);
    scenario.count = 0, scenario.gave_up = false;
    for (uint32_t w = 0; w < SCENARIO_WORDS; w++) scenario.expected[w] = scenario.home[w] = w;
    injection.planned = planned;
    driver_objects_mark();
    shortage_follow();
    body();
    while (scenario.count > 0) {
        slc_status status = slc_release(scenario.handles[--scenario.count]);
        if (status) check_blames_the_shortage("slc_release", status);
    }
    shortage_end();
    CHECK_EQ(scenario.cleanups_due, 0);
    slc_fail(SLC_OK, ""); /* a long message is on the heap until the next */
    check_for_leaks();
    injection.runs++;
}

static void log_and_run(void (*body)(void), shortage planned) {
    printf("%s %zu fails%s\n", planned.source == HOST_SOURCE ? "request" : driver_function(planned.source),
           planned.granted, planned.lasts ? ", and all after it" : "");
    run_once(body, planned);
}

/* Gives how many of its requests have failed. */
static size_t fail_source(void (*body)(void), size_t source, size_t stride) {
    size_t failed = 0;
    for (size_t granted = 0; granted < shortage_requests(source); failed++) {
        for (int way = 0; way < (stride == 1 ? 2 : 1); way++)
            log_and_run(body, (shortage){source, granted, .lasts = injection.runs % 2 == 0});
        granted += source != HOST_SOURCE && granted >= EACH_UP_TO ? granted : stride;
    }
    return failed;
}

void run_with_each_request_failing(void (*body)(void)) {
    const char *given = getenv("SLUICE_TEST_STRIDE");
    size_t stride = given ? strtoul(given, NULL, 10) : on_backend("cpu") ? 1 : DRIVER_STRIDE;
    CHECK_GT(stride, 0);
    if (!given && on_backend("opencl") && the.info->is_gpu)
        SKIP("does not apply: each run makes a context, which takes a GPU's OpenCL too long; set "
             "SLUICE_TEST_STRIDE");
    injection.selector = fixture_selector();
    injection.backend = the.info->backend;
    injection.driver = driver_rules_of(injection.backend);
    injection.faults = injection.runs = 0;
    shortage_forget_requests();
    run_once(body, (shortage){.granted = SIZE_MAX});
    CHECK(!scenario.gave_up);
    size_t requests = fail_source(body, HOST_SOURCE, stride), calls = 0;
    for (size_t source = 1; injection.driver && driver_function(source); source++)
        calls += fail_source(body, source, stride);
    printf("%zu requests and %zu calls of the driver have failed\n", requests, calls);
    CHECK_EQ(injection.faults, 0);
    CHECK_GT(requests * stride, 10);
    if (injection.driver) CHECK_GT(calls, 5);
}
