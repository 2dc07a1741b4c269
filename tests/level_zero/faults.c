/* A driver that refuses calls, or loses its device. */
#include "on_test_driver.h"

#define LARGE ((size_t)256 * 1024)

typedef struct attempt {
    slc_context *context;
    slc_program *program;
    slc_kernel *kernel;
    slc_queue *queue, *timed;
    slc_buffer *x;
    slc_graph *graph;
    slc_plan *plan;
    slc_event *event;
} attempt;

#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        slc_status tried = call;                                                                                       \
        if (tried) return tried;                                                                                       \
    } while (0)

static slc_status step_on(const attempt *on, slc_queue *queue, int32_t k, const slc_submit *submit) {
    return slc_launch(queue, on->kernel, slc_range1(WORDS), SLC_ARGS(slc_write(on->x), slc_i32(k)), submit);
}

/* Reaches both engines, a plan, an event and a time. Unless it reports a failure, its result must be right. */
static slc_status use_everything(attempt *made, const uint32_t *initial) {
    slc_times times;
    uint32_t *words = NULL;
    TRY(slc_context_create(&(slc_context_options){.devices = "level_zero:*"}, &made->context));
    slc_device *device = slc_device_at(made->context, 0);
    TRY(slc_program_create(made->context, &(slc_source){.data = fixture_source}, 1, &made->program));
    TRY(slc_program_kernel(made->program, "take_step", &made->kernel));
    TRY(slc_queue_create(device, 0, &made->queue));
    TRY(slc_queue_create(device, SLC_PROFILING, &made->timed));
    TRY(slc_buffer_create(made->context, LARGE, initial, &made->x));
    TRY(step_on(made, made->queue, 0, NULL));
    TRY(slc_graph_create(device, &made->graph));
    TRY(slc_graph_record(made->graph, made->queue));
    for (int32_t k = 1; k < 3; k++) TRY(step_on(made, made->queue, k, NULL));
    TRY(slc_graph_stop(made->graph));
    TRY(slc_graph_finalize(made->graph, NULL, &made->plan));
    TRY(slc_replay(made->queue, made->plan, NULL));
    TRY(step_on(made, made->timed, 3, EVENT(&made->event)));
    TRY(slc_event_times(made->event, &times));
    TRY(slc_map(made->x, SLC_READ, 0, LARGE, (void **)&words));
    CHECK_ARRAY(words, 0, LARGE / 4, i < WORDS ? stepped_through(i, 4) : i);
    return slc_unmap(made->x, words);
}

ON_BOTH_VERSIONS(each_refused_call_is_reported_or_overcome_and_leaks_nothing) {
    const uint32_t *initial = host_words(LARGE / 4, 0);
    start(); /* so that the loader has made its own calls, and the cache has the kernels */
    uint64_t objects = driver_count().live_objects, reported = 0;
    for (uint64_t passing = 0;; passing++) {
        attempt made = {0};
        driver_fail_after(passing, passing % 2 ? ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY : ZE_RESULT_ERROR_UNKNOWN);
        slc_status status = use_everything(&made, initial);
        const char *refused = driver_stop_failing();
        if (!refused) CHECK_OK(status);
        if (status && !strstr(slc_last_error(), "ZE_RESULT_ERROR_"))
            FAIL("after %s was refused, the message is: %s", refused, slc_last_error());
        reported += status != SLC_OK;
        if (status && made.context) slc_context_wait(made.context); /* for failures that came after the first */
        void *handles[] = {made.event, made.plan,   made.graph,   made.x,      made.timed,
                           made.queue, made.kernel, made.program, made.context};
        for (size_t i = 0; i < COUNT_OF(handles); i++) CHECK_OK(slc_release(handles[i]));
        EVENTUALLY(driver_count().live_objects == objects);
        if (!refused) break;
    }
    CHECK_GE(reported, 40);
}

ON_BOTH_VERSIONS(a_lost_device_fails_its_waits_and_spares_other_data) {
    start();
    slc_buffer *x = resident_words(), *spared = resident_words();
    slc_event **event = new_slot();
    driver_hold(true);
    for (uint32_t k = 0; k < 20; k++) step(the.queue, x, k, k == 10 ? EVENT(event) : NULL);
    driver_lose_device();
    CHECK_ERROR(slc_event_wait(*event), SLC_DEVICE_FAILED, "DEVICE_LOST");
    CHECK_STATUS(slc_queue_wait(the.queue), SLC_DEVICE_FAILED);
    CHECK_WORDS(spared, i);
}
