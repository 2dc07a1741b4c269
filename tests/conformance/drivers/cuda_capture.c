/* sluice beside another library's stream capture. In the global mode, which is PyTorch's default, an "unsafe" call of
 * the driver on any thread of the process invalidates the capture. */
#include "plain_cuda.h"
#include "support/loops.h"

typedef struct capture {
    void *stream, *memory;
} capture;

static capture begin_capture(unsigned stream_flags) {
    capture begun = {.memory = new_cuda_memory(BYTES)};
    CHECK_CUDA(cuStreamCreate(&begun.stream, stream_flags));
    CHECK_CUDA(cuStreamBeginCapture_v2(begun.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CHECK_EQ(plain_step(begun.stream, begun.memory, 1), 0);
    return begun;
}

/* The graph has the capture's own two launches, and the thread still has its own mode. */
static void end_capture(capture ending) {
    void *graph = NULL;
    size_t nodes = 0;
    int mode = CU_STREAM_CAPTURE_MODE_GLOBAL, launched = plain_step(ending.stream, ending.memory, 2);
    CHECK_CUDA(cuStreamEndCapture(ending.stream, &graph));
    CHECK_EQ(launched, 0);
    CHECK_CUDA(cuGraphGetNodes(graph, NULL, &nodes));
    CHECK_EQ(nodes, 2);
    CHECK_CUDA(cuThreadExchangeStreamCaptureMode(&mode));
    CHECK_EQ(mode, CU_STREAM_CAPTURE_MODE_GLOBAL);
    CHECK_CUDA(cuGraphDestroy(graph));
    CHECK_CUDA(cuStreamDestroy_v2(ending.stream));
}

/* Once beside a stream that synchronizes with the null stream, and once beside one that does not. */
static void run_during_captures(void (*work)(void)) {
    set_up_cuda();
    test_time_limit(30);
    for (unsigned flags = 0; flags <= CU_STREAM_NON_BLOCKING; flags++) {
        capture open = begin_capture(flags);
        work();
        end_capture(open);
    }
}

#define DURING_A_CAPTURE(name)                                                                                         \
    static void name(void);                                                                                            \
    TEST(a_capture_survives_##name) { run_during_captures(name); }                                                     \
    static void name(void)

DURING_A_CAPTURE(builds_and_work_that_runtime_threads_watch) {
    slc_program *program =
        new_program("kernel void count(global uint *x, uint n) { while (n--) x[0] = x[0] * 31 + n; }");
    atomic_int *ended = new_count();
    CHECK_OK(slc_launch(the.queue, kernel_of(program, "count"), slc_range1(1),
                        SLC_ARGS(slc_write(new_words(1, 0)), slc_i32(5000000)),
                        &(slc_submit){.cleanup = counting_cleanup(ended)}));
    EVENTUALLY(*ended);
    CHECK_OK(slc_queue_wait(the.queue));
}

DURING_A_CAPTURE(allocations_and_frees) {
    for (slc_memory kind = SLC_DEVICE_MEMORY; kind <= SLC_HOST_MEMORY; kind++) {
        void *memory = NULL;
        CHECK_OK(slc_alloc(the.device, kind, 64 << 20, &memory));
        fill_words(the.queue, slc_at(memory), WORDS, 7, NULL);
        CHECK_ARRAY(read_memory(memory, BYTES), 0, WORDS, 7);
        CHECK_OK(slc_free(the.device, memory));
        CHECK_OK(slc_queue_wait(the.queue));
    }
}

DURING_A_CAPTURE(large_copies_and_timed_commands) {
    enum { COUNT = 4 << 20 };
    slc_buffer *x = new_words(COUNT, 0);
    slc_event **stepped_once = new_slot();
    step(new_queue(SLC_PROFILING), x, 1, EVENT(stepped_once));
    CHECK_OK(slc_event_times(*stepped_once, &(slc_times){0}));
    CHECK_WORDS(x, stepped(i, 1));
    drop(x);
}

static void step_by_turn(loop *running) { step(running->queue, running->x, running->turn, NULL); }

DURING_A_CAPTURE(plans_and_automatic_replay) {
    loop running = {.queue = the.queue, .x = new_words(WORDS, 0)};
    run_until_replayed(&running, step_by_turn, 512, 80);
    slc_graph *graph = start_recording(the.queue);
    run_turns(&running, step_by_turn, 4);
    slc_plan *plan = finish_recording(graph, NULL);
    CHECK_OK(slc_replay(the.queue, plan, NULL));
    CHECK_WORDS(running.x, stepped_through(i, running.turn));
    drop(plan);
}

static void use_a_whole_context(void) {
    slc_context *context = NULL;
    slc_queue *queue = NULL;
    slc_buffer *x = NULL;
    CHECK_OK(slc_context_create(&(slc_context_options){.devices = "cuda:0"}, &context));
    CHECK_OK(slc_queue_create(slc_device_at(context, 0), 0, &queue));
    CHECK_OK(slc_buffer_create(context, BYTES, NULL, &x));
    fill_words(queue, slc_in(x, 0), WORDS, 3, NULL);
    CHECK_WORDS(x, 3);
    CHECK_OK(slc_release(x));
    CHECK_OK(slc_release(queue));
    CHECK_OK(slc_release(context));
}

TEST(a_capture_survives_a_whole_context) {
    need_no_compute_sanitizer("loading, using and unloading any module ends a capture");
    run_during_captures(use_a_whole_context);
}

TEST(a_link_to_a_stream_that_is_being_captured_is_refused) {
    set_up_cuda();
    test_time_limit(30);
    slc_buffer *x = new_words(WORDS, 0);
    void *other = new_cuda_stream();
    capture open = begin_capture(0);
    CHECK_ERROR(slc_queue_after_stream(the.queue, open.stream), SLC_INVALID, "being captured");
    CHECK_ERROR(slc_stream_after_queue(open.stream, the.queue), SLC_INVALID, "being captured");
    CHECK_ERROR(slc_queue_after_stream(the.queue, NULL), SLC_INVALID, "null stream");
    CHECK_ERROR(slc_stream_after_queue(NULL, the.queue), SLC_INVALID, "null stream");
    CHECK_OK(slc_queue_after_stream(the.queue, other));
    step(the.queue, x, 1, NULL);
    CHECK_OK(slc_stream_after_queue(other, the.queue));
    CHECK_WORDS(x, stepped(i, 1));
    end_capture(open);
}
