/* Replay survives what real clients do around each launch. */
#include "client.h"

#include <malloc.h>

enum { TURNS = 1024, MOST_ROUNDS = 60 };

typedef struct loop {
    cl_command_queue queue;
    cl_mem x;
    cl_event previous;
    uint32_t turn;
    atomic_uint *calls;
} loop;

static loop set_up_loop(cl_command_queue_properties flags) {
    set_up();
    return (loop){new_queue(flags), new_words(0), .calls = test_memory(sizeof(atomic_uint))};
}

/* A driver builds its graphs on another thread, so replay starts after an unknown number of rounds. */
static void check_replays(loop *running, void (*body)(loop *running)) {
    uint64_t replayed = 0, commands = 1;
    for (unsigned round = 0; replayed * 100 < commands * 80; round++) {
        if (round == MOST_ROUNDS) FAIL("only %d of a round's %d commands are replayed", (int)replayed, (int)commands);
        test_sleep_ms(round / 4);
        replayed = counter(SLC_REPLAYED_COMMANDS), commands = counter(SLC_COMMANDS);
        for (uint32_t end = running->turn + TURNS; running->turn < end; running->turn++) body(running);
        CHECK_CL(clFinish(running->queue));
        replayed = counter(SLC_REPLAYED_COMMANDS) - replayed, commands = counter(SLC_COMMANDS) - commands;
    }
    if (running->previous) CHECK_CL(clReleaseEvent(running->previous));
    uint32_t factor = 1, sum = 0;
    for (uint32_t k = 0; k < running->turn; k++) factor *= 31, sum = stepped(sum, k);
    CHECK_WORDS(running->x, i * factor + sum);
}

static void CL_CALLBACK count_call(cl_event event, cl_int status, void *calls) {
    (void)event;
    *(atomic_uint *)calls += status == CL_COMPLETE;
}

static void step_after_the_last(loop *running) {
    cl_event event;
    step(running->queue, running->x, running->turn, running->previous ? &running->previous : NULL, &event);
    if (running->previous) CHECK_CL(clReleaseEvent(running->previous));
    running->previous = event;
}

static void step_with_callback_and_flush(loop *running) {
    step_after_the_last(running);
    CHECK_CL(clSetEventCallback(running->previous, CL_COMPLETE, count_call, running->calls));
    CHECK_CL(clFlush(running->queue));
}

DEVICE_TEST(a_loop_replays_with_arguments_events_callbacks_and_flushes) {
    loop running = set_up_loop(0);
    check_replays(&running, step_with_callback_and_flush);
    EVENTUALLY(*running.calls == running.turn);
}

static void step_with_new_objects(loop *running) {
    cl_kernel kernel = clCreateKernel(the.program, "step_into", NULL);
    cl_mem result = clCreateBuffer(the.context, 0, BYTES, NULL, NULL);
    CHECK_CL(clSetKernelArg(kernel, 0, sizeof result, (void *)&running->x));
    CHECK_CL(clSetKernelArg(kernel, 1, sizeof result, (void *)&result));
    CHECK_CL(clSetKernelArg(kernel, 2, sizeof running->turn, &running->turn));
    CHECK_CL(clEnqueueNDRangeKernel(running->queue, kernel, 1, NULL, &(size_t){WORDS}, NULL, 0, NULL, NULL));
    CHECK_CL(clEnqueueCopyBuffer(running->queue, result, running->x, 0, 0, BYTES, 0, NULL, NULL));
    CHECK_CL(clReleaseKernel(kernel) | clReleaseMemObject(result));
}

DEVICE_TEST(a_loop_replays_with_a_new_kernel_and_a_new_buffer_each_turn) {
    loop running = set_up_loop(0);
    check_replays(&running, step_with_new_objects);
}

DEVICE_TEST(a_loop_replays_on_a_profiling_queue) {
    loop running = set_up_loop(CL_QUEUE_PROFILING_ENABLE);
    if (!on_backend("level_zero") && !on_backend("hip")) check_replays(&running, step_after_the_last);
    cl_event *event = new_slot();
    cl_ulong before, ended;
    CHECK_CL(clGetHostTimer(the.device, &before));
    step(running.queue, running.x, 0, NULL, event);
    CHECK_CL(clWaitForEvents(1, event));
    CHECK_CL(clGetEventProfilingInfo(*event, CL_PROFILING_COMMAND_END, sizeof ended, &ended, NULL));
    CHECK_GE(ended, before);
}

static size_t heap_after(loop *running, uint32_t rounds) {
    for (; rounds; rounds--) {
        for (uint32_t end = running->turn + TURNS; running->turn < end; running->turn++)
            step_with_callback_and_flush(running);
        CHECK_CL(clFinish(running->queue));
        EVENTUALLY(*running->calls == running->turn);
    }
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* Any leak would be at least 32 bytes a launch, which is 6 MiB. Under a sanitizer these counts stay zero. */
TEST(memory_stays_flat_over_launches_with_events) {
    loop running = set_up_loop(0);
    size_t early = heap_after(&running, 20);
    CHECK_LE(heap_after(&running, 200), early + (2 << 20));
    CHECK_CL(clReleaseEvent(running.previous));
}
