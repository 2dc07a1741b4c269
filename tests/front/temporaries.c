/* A buffer that only one queue's launches use before its release stays out of memory, and no other does. */
#include "client.h"

enum { COUNT = 1 << 16 /* words */, LEFT = 77 };

typedef enum habit { INITIALIZED, FILLED, COPIED, READ_ELSEWHERE } habit;

typedef struct loop {
    cl_kernel step_into;
    cl_command_queue other;
    cl_mem x, y, seen;
    const uint32_t *initial;
} loop;

static cl_mem create(const uint32_t *initial) {
    cl_mem made = clCreateBuffer(the.context, initial ? CL_MEM_COPY_HOST_PTR : 0, COUNT * 4, (void *)initial, NULL);
    CHECK(made);
    return made;
}

static loop set_up_loop(void) {
    test_setenv("SLUICE_FUSE", "2"); /* or a trial might be lost by chance */
    set_up();
    if (!on_backend("cpu") && !on_backend("cuda")) SKIP("does not apply: it keeps no temporary out of memory");
    const uint32_t *initial = host_words(COUNT, 0);
    return (loop){keep_kernel(clCreateKernel(the.program, "step_into", NULL)),
                  new_queue(0),
                  keep_memory(create(initial)),
                  keep_memory(create(initial)),
                  keep_memory(create(initial)),
                  initial};
}

static void step_into(const loop *running, cl_command_queue queue, cl_mem from, cl_mem to, uint32_t k) {
    CHECK_CL(clSetKernelArg(running->step_into, 0, sizeof from, (void *)&from));
    CHECK_CL(clSetKernelArg(running->step_into, 1, sizeof to, (void *)&to));
    CHECK_CL(clSetKernelArg(running->step_into, 2, sizeof k, &k));
    CHECK_CL(clEnqueueNDRangeKernel(queue, running->step_into, 1, NULL, &(size_t){COUNT}, NULL, 0, NULL, NULL));
}

static void fill(cl_mem buffer, uint32_t value) {
    CHECK_CL(clEnqueueFillBuffer(the.queue, buffer, &value, sizeof value, 0, BYTES, 0, NULL, NULL));
}

static uint32_t word_of(cl_mem buffer, size_t index) {
    uint32_t word;
    CHECK_CL(clEnqueueReadBuffer(the.queue, buffer, CL_TRUE, index * 4, sizeof word, &word, 0, NULL, NULL));
    return word;
}

/* Buffers that come one after another have the same block, so the last shows what the temporary left there. */
static uint32_t leave_temporary(const loop *running) {
    cl_mem block = create(NULL);
    fill(block, LEFT);
    CHECK_CL(clReleaseMemObject(block));
    cl_mem temporary = create(NULL);
    step_into(running, the.queue, running->x, temporary, 1);
    step_into(running, the.queue, temporary, running->y, 2);
    CHECK_CL(clReleaseMemObject(temporary));
    uint32_t left = word_of(block = create(NULL), 5);
    CHECK_CL(clReleaseMemObject(block));
    CHECK_WORDS(running->y, stepped(stepped(i, 1), 2));
    return left;
}

DEVICE_TEST(a_buffer_that_only_launches_use_before_its_release_stays_out_of_memory) {
    loop running = set_up_loop();
    EVENTUALLY(leave_temporary(&running) == LEFT);
}

/* The launches are the same in each, but something else needs the buffer's contents before them or after them. */
static void use_contents(const loop *running, habit with, uint32_t round) {
    cl_mem buffer = create(with == INITIALIZED ? running->initial : NULL);
    bool is_input = with == INITIALIZED || with == FILLED;
    cl_event awaited[2] = {with == READ_ELSEWHERE ? clCreateUserEvent(the.context, NULL) : NULL};
    fill(running->seen, 0);
    if (with == FILLED) fill(buffer, round);
    step_into(running, the.queue, is_input ? buffer : running->x, is_input ? running->seen : buffer, round);
    step_into(running, the.queue, buffer, running->y, 2);
    if (with == COPIED) CHECK_CL(clEnqueueCopyBuffer(the.queue, buffer, running->seen, 0, 0, BYTES, 0, NULL, NULL));
    if (with == READ_ELSEWHERE) { /* only once the buffer has been released */
        CHECK_CL(clEnqueueMarkerWithWaitList(the.queue, 0, NULL, &awaited[1]));
        CHECK_CL(clEnqueueBarrierWithWaitList(running->other, 2, awaited, NULL) | clReleaseEvent(awaited[1]));
        step_into(running, running->other, buffer, running->seen, 3);
    }
    CHECK_CL(clReleaseMemObject(buffer));
    if (with == READ_ELSEWHERE) CHECK_CL(clSetUserEventStatus(awaited[0], CL_COMPLETE) | clReleaseEvent(awaited[0]));
    CHECK_CL(clFinish(the.queue) | clFinish(running->other));
    uint32_t first = stepped(with == FILLED ? round : 5, round);
    CHECK_EQ(word_of(running->seen, 5), with == READ_ELSEWHERE ? stepped(first, 3) : first);
}

DEVICE_TEST(a_buffer_whose_contents_something_else_needs_is_no_temporary) {
    loop running = set_up_loop();
    for (habit with = INITIALIZED; with <= READ_ELSEWHERE; with++) {
        uint64_t before = counter(SLC_FUSED_COMMANDS), round = 0;
        EVENTUALLY((use_contents(&running, with, (uint32_t)round++), counter(SLC_FUSED_COMMANDS) - before >= 6));
    }
}
