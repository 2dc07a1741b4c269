#include "telling.h"

#include "driver_calls.h"
#include "shortage.h"

#include <fnmatch.h>
#include <stdarg.h>

enum {
    DRIVER_STRIDE = 32,
    EACH_UP_TO = 48 /* calls of one function; later ones are those of a loop, and fail ever further apart */
};

struct story story;

static struct {
    const char *selector, *backend;
    const driver_rules *driver;
    shortage coming;
    size_t faults, tellings, kept_for_good;
} teller;

/* The tellings go on, so that one run on a distant machine shows all that is wrong. */
__attribute__((format(printf, 1, 2))) static void note_fault(const char *format, ...) {
    va_list values;
    va_start(values, format);
    printf("FAULT: ");
    vprintf(format, values);
    putchar('\n');
    va_end(values);
    teller.faults++;
}

void check_blames_the_shortage(const char *call, slc_status status) {
    bool is_blamed = *slc_last_error() && (status == SLC_NO_MEMORY || status == SLC_SKIPPED);
    /* Want of memory halfway through handing a batch to a driver loses the device. */
    if (status == SLC_DEVICE_FAILED && !on_backend("cpu")) is_blamed = strstr(slc_last_error(), "out of host memory");
    if (teller.coming.source != HOST_SOURCE && status != SLC_NO_MEMORY)
        is_blamed = (status == SLC_SKIPPED || status == SLC_DEVICE_FAILED || status == SLC_BUILD_FAILED) &&
                    !fnmatch(teller.driver->error_names, slc_last_error(), FNM_EXTMATCH);
    if (!is_blamed || !shortage_has_struck())
        note_fault("%.60s gave %s: %s", call, slc_status_name(status), slc_last_error());
}

bool is_worth_another_try(const char *call, slc_status status, int attempt) {
    if (!status) return false;
    check_blames_the_shortage(call, status);
    if (attempt > 0) note_fault("%.60s failed again: %s", call, slc_last_error());
    story.gave_up = teller.coming.lasts || attempt > 0;
    return !story.gave_up;
}

/* A driver that fails while it is asked for its devices has none, and the context says why. */
static void find_story_device(void) {
    const char *problem = story.gave_up ? NULL : slc_backend_problem(story.context, teller.backend);
    if (problem) check_blames_the_shortage("slc_backend_problem", slc_fail(SLC_DEVICE_FAILED, problem));
    story.gave_up |= problem != NULL;
    story.device = story.gave_up ? NULL : device_under_test(story.context);
}

static void open_story(size_t memory_limit) {
    slc_context_options options = {teller.selector, .memory_limit = memory_limit, .cpu_threads = 2, .discrete_cpus = 2};
    slc_program *program;
    MAKE(story.context, slc_context_create(&options, &story.context));
    find_story_device();
    MAKE(story.queue, slc_queue_create(story.device, SLC_PROFILING, &story.queue));
    MAKE(story.other, slc_queue_create(find_device(story.context, "cpu", 2), SLC_IN_ORDER, &story.other));
    const slc_source source = {.data = "kernel void take_step(global uint *x, uint k) {\n"
                                       "    x[get_global_id(0)] = x[get_global_id(0)] * FACTOR + k;\n"
                                       "}\n",
                               .flags = "-DFACTOR=31u"};
    MAKE(program, slc_program_create(story.context, &source, 1, &program));
    MAKE(story.step, slc_program_kernel(program, "take_step", &story.step));
    CALL(slc_kernel_build(story.step, story.device, NULL));
}

void start_story(size_t memory_limit) {
    open_story(memory_limit);
    shortage_begin(teller.coming);
}

void tell_of_the_start(void) {
    shortage_begin(teller.coming);
    open_story(0);
}

static void check_for_leaks(void) {
    size_t size, blocks = shortage_live_blocks(&size);
    long change;
    const char *kind = driver_objects_changed(&change);
    if (blocks > teller.kept_for_good && teller.tellings) note_fault("a block of %zu bytes has leaked", size);
    if (kind) note_fault("the count of the driver's objects of the kind \"%s\" has changed by %ld", kind, change);
    teller.kept_for_good = blocks;
}

static void tell_once(void (*tell)(void), shortage coming) {
    test_time_limit(60);
    story.count = 0, story.gave_up = false;
    for (uint32_t w = 0; w < STORY_WORDS; w++) story.expected[w] = story.home[w] = w;
    teller.coming = coming;
    driver_objects_mark();
    shortage_follow();
    tell();
    while (story.count > 0) {
        slc_status status = slc_release(story.handles[--story.count]);
        if (status) check_blames_the_shortage("slc_release", status);
    }
    shortage_end();
    CHECK_EQ(story.cleanups_due, 0);
    check_for_leaks();
    teller.tellings++;
}

static void tell_with(void (*tell)(void), shortage coming) {
    printf("%s %zu fails%s\n", coming.source == HOST_SOURCE ? "request" : driver_function(coming.source),
           coming.granted, coming.lasts ? ", and all after it" : "");
    tell_once(tell, coming);
}

/* Gives how many of its requests have failed. */
static size_t fail_source(void (*tell)(void), size_t source, size_t stride) {
    size_t failed = 0;
    for (size_t granted = 0; granted < shortage_requests(source); failed++) {
        for (int way = 0; way < (stride == 1 ? 2 : 1); way++)
            tell_with(tell, (shortage){source, granted, .lasts = teller.tellings % 2 == 0});
        granted += source != HOST_SOURCE && granted >= EACH_UP_TO ? granted : stride;
    }
    return failed;
}

void tell_with_each_failing(void (*tell)(void)) {
    const char *given = getenv("SLUICE_TEST_STRIDE");
    size_t stride = given ? strtoul(given, NULL, 10) : on_backend("cpu") ? 1 : DRIVER_STRIDE;
    CHECK_GT(stride, 0);
    if (!given && on_backend("opencl") && the.info->is_gpu)
        SKIP("does not apply: each telling makes a context, which takes a GPU's OpenCL too long; set "
             "SLUICE_TEST_STRIDE");
    teller.selector = fixture_selector();
    teller.backend = the.info->backend;
    teller.driver = driver_rules_of(teller.backend);
    teller.faults = teller.tellings = 0;
    shortage_forget_requests();
    tell_once(tell, (shortage){.granted = SIZE_MAX});
    CHECK(!story.gave_up);
    size_t requests = fail_source(tell, HOST_SOURCE, stride), calls = 0;
    for (size_t source = 1; teller.driver && driver_function(source); source++)
        calls += fail_source(tell, source, stride);
    printf("%zu requests and %zu calls of the driver have failed\n", requests, calls);
    CHECK_EQ(teller.faults, 0);
    CHECK_GT(requests * stride, 10);
    if (teller.driver) CHECK_GT(calls, 5);
}
