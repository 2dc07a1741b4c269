/* Living beside other libraries on the same driver. */
#include "vendor.h"

static void copy_on(void *stream, void *to, const void *from) {
    CHECK_EQ(vendor->copy(stream, &(gpu_box){to, from, BYTES, 1, 0, 0}), GPU_OK);
}

/* Half of the rounds are behind a kernel that this thread ends, so a call that waited for it would never return. */
DEVICE_TEST(memory_passes_to_and_from_a_foreign_stream_with_no_wait) {
    set_up_gpu();
    enum { ROUNDS = 20 };
    need_no_compute_sanitizer("some of these calls wait for a kernel that is running");
    slc_program *program = new_program(spinner_source);
    slc_kernel *kernel = kernel_of(program, "add");
    CHECK_OK(slc_kernel_build(kernel, the.device, NULL));
    uint32_t *ours = new_memory(SLC_DEVICE_MEMORY, BYTES), *theirs = new_memory(SLC_HOST_MEMORY, BYTES);
    memcpy(theirs, host_words(WORDS, 0), BYTES);
    void *stream = new_stream();
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    spinner *spinning = NULL;
    for (int round = 0; round < ROUNDS; round++) {
        copy_on(stream, ours, theirs);
        CHECK_OK(slc_queue_after_stream(queue, stream));
        if (round == ROUNDS / 2) spinning = start_spinner(queue, program);
        add(queue, kernel, slc_pointer(ours), WORDS, 1);
        CHECK_OK(slc_stream_after_queue(stream, queue));
        copy_on(stream, theirs, ours);
    }
    test_sleep_ms(10);
    CHECK_EQ(vendor->stream_query(stream), GPU_NOT_READY);
    atomic_store(&spinning->released, 1);
    CHECK_EQ(vendor->stream_wait(stream), GPU_OK);
    CHECK_ARRAY(theirs, 0, WORDS, i + ROUNDS);
    CHECK_OK(slc_queue_wait(queue));
}

/* from, to, a count of calls, and whether to wait for the stream, which no capture allows */
static int copy_task(const slc_call *call) {
    atomic_fetch_add((atomic_int *)call->args[2], 1);
    if (vendor->copy(call->stream, &(gpu_box){call->args[1], call->args[0], BYTES, 1, 0, 0})) return 1;
    return *(const int32_t *)call->args[3] ? vendor->stream_wait(call->stream) : 0;
}

DEVICE_TEST(a_task_is_captured_if_it_can_be_and_runs_either_way) {
    set_up_gpu();
    enum { REPLAYS = 10 };
    for (int32_t waits = 0; waits < 2; waits++) {
        slc_buffer *a = new_words(WORDS, 0), *b = new_blank(BYTES), *c = new_words(WORDS, 50);
        atomic_int *calls = new_count();
        slc_event **task = new_slot();
        slc_graph *graph = start_recording(the.queue);
        CHECK_OK(slc_native_task(the.queue, copy_task,
                                 SLC_ARGS(slc_read(a), slc_discard(b), slc_pointer(calls), slc_i32(waits)),
                                 &(slc_submit){.flags = SLC_CAPTURABLE, .event = task}));
        step_into(the.queue, b, a, 1, NULL);
        slc_plan *plan = finish_recording(graph, NULL);
        for (int i = 0; i < REPLAYS; i++) CHECK_OK(slc_replay(the.queue, plan, NULL));
        uint32_t factor = 1, term = 0;
        for (int i = 0; i < REPLAYS; i++) factor *= 31, term = stepped(term, 1);
        CHECK_WORDS(a, i * factor + term);
        CHECK_EQ(atomic_load(calls) >= REPLAYS, waits);

        slc_arg other = slc_read(c);
        CHECK_OK(slc_plan_set_arg(plan, *task, 0, &other));
        CHECK_OK(slc_replay(the.queue, plan, NULL));
        CHECK_WORDS(a, stepped(50 + i, 1));
    }
}
