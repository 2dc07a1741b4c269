/* Launches in a loop that has settled take a short way through the runtime, which must let no more through. */
#include "support/fixture.h"

#include <sys/resource.h>

static const char source[] =
    "kernel void add(global const uint *from, global uint *to, uint k) { to[get_global_id(0)] += *from + k; }\n"
    "kernel __attribute__((reqd_work_group_size(2, 1, 1))) void paired(global uint *x) { x[get_global_id(0)]++; }\n";

static slc_status add(slc_kernel *kernel, slc_range range, slc_arg from, slc_arg to, slc_arg k) {
    return slc_launch(the.queue, kernel, range, SLC_ARGS(from, to, k), NULL);
}

DEVICE_TEST(a_mistake_after_many_good_launches_is_still_refused) {
    set_up();
    slc_program *program = new_program(source);
    slc_kernel *kernel = kernel_of(program, "add"), *paired = kernel_of(program, "paired");
    slc_buffer *one = new_wrap(host_words(1, 1), 4, &(slc_wrap_options){.read_only = true}), *x = new_words(2, 0);
    slc_arg from = slc_read(one), to = slc_write(x), k = slc_i32(0), wrong_access = to, value_with_access = k;
    slc_range range = slc_range1(1), reserved = range;
    for (int i = 0; i < 10; i++) {
        CHECK_OK(add(kernel, range, from, to, k));
        CHECK_OK(slc_launch(the.queue, paired, slc_range1(2), SLC_ARGS(to), NULL));
    }
    wrong_access.access = (slc_access)2;
    value_with_access.access = SLC_READ;
    reserved.reserved[1] = 1;
    mark();
    CHECK_ERROR(add(kernel, range, from, slc_read(x), k), SLC_INVALID, "which the kernel writes");
    CHECK_ERROR(add(kernel, range, from, slc_write(one), k), SLC_INVALID, "read_only");
    CHECK_ERROR(add(kernel, range, from, wrong_access, k), SLC_INVALID, "the access is 2");
    CHECK_ERROR(add(kernel, range, from, slc_part(x, SLC_WRITE, 0, 12), k), SLC_INVALID, "past the end");
    CHECK_ERROR(add(kernel, range, from, slc_write((slc_buffer *)paired), k), SLC_INVALID, "argument 1");
    CHECK_ERROR(add(kernel, range, from, slc_write(NULL), k), SLC_INVALID, "argument 1");
    CHECK_ERROR(add(kernel, range, slc_pointer((char *)host_words(2, 0) + 2), to, k), SLC_INVALID, "alignment");
    CHECK_ERROR(add(kernel, range, slc_i64(0), to, k), SLC_INVALID, "takes a buffer or a pointer");
    CHECK_ERROR(add(kernel, range, from, to, slc_i64(0)), SLC_INVALID, "gives 8");
    CHECK_ERROR(add(kernel, range, from, to, from), SLC_INVALID, "a value");
    CHECK_ERROR(add(kernel, range, from, to, value_with_access), SLC_INVALID, "only a buffer has an access");
    CHECK_ERROR(add(kernel, reserved, from, to, k), SLC_INVALID, "reserved");
    CHECK_ERROR(slc_launch(the.queue, kernel, range, SLC_ARGS(from, to), NULL), SLC_INVALID, "takes 3 arguments");
    CHECK_ERROR(slc_launch(the.queue, kernel, range, SLC_ARGS(from, to, k, k), NULL), SLC_INVALID, "takes 3 arguments");
    CHECK_ERROR(slc_launch(the.queue, kernel, range, NULL, 3, NULL), SLC_INVALID, "args is NULL");
    CHECK_ERROR(slc_launch(the.queue, paired, range, SLC_ARGS(to), NULL), SLC_INVALID, "does not divide");
    CHECK_EQ(counted(SLC_COMMANDS), 0);
    CHECK_OK(add(kernel, slc_range1(0), from, slc_discard(x), k));
    CHECK_WORDS(x, i ? 11 : 20);
}

enum { THREADS = 4, ROUNDS = 12, STEPS = 200 };

typedef struct relay {
    slc_queue *queues[THREADS];
    slc_buffer *buffers[THREADS], *common;
    pthread_barrier_t round_end;
} relay;

static void step_each_buffer_in_turn(size_t index, void *data) {
    relay *all = data;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        slc_buffer *own = all->buffers[(index + round) % THREADS];
        for (uint32_t k = 0; k < STEPS; k++) step(all->queues[index], own, round * STEPS + k, NULL);
        if (round == 2) step(all->queues[index], all->common, 1, NULL);
        CHECK_OK(slc_queue_wait(all->queues[index]));
        pthread_barrier_wait(&all->round_end);
    }
}

DEVICE_TEST(idle_buffers_pass_from_thread_to_thread) {
    set_up();
    relay all = {.common = new_words(1, 0)};
    for (size_t i = 0; i < THREADS; i++) {
        all.queues[i] = new_queue(0);
        all.buffers[i] = new_blank(8 * 4);
        count_from(the.queue, all.buffers[i], 0, NULL);
    }
    CHECK_OK(slc_queue_wait(the.queue));
    pthread_barrier_init(&all.round_end, NULL, THREADS);
    run_threads(THREADS, step_each_buffer_in_turn, &all);
    pthread_barrier_destroy(&all.round_end);
    for (size_t n = 0; n < THREADS; n++) CHECK_WORDS(all.buffers[n], stepped_through(i, ROUNDS * STEPS));
    CHECK_WORDS(all.common, stepped(stepped(stepped(stepped(0, 1), 1), 1), 1));
}

typedef struct round_trips {
    slc_queue *queue;
    slc_buffer *x;
} round_trips;

static void step_and_wait(size_t index, void *data) {
    const round_trips *shared = data;
    for (int i = 0; i < 3000; i++) {
        step(shared->queue, shared->x, 1, NULL);
        if (!index || i % 7 == 0) CHECK_OK(slc_queue_wait(shared->queue));
    }
}

/* On a pool the waiter comes to run its launch itself, while the other thread goes on submitting behind it. */
DEVICE_TEST(round_trips_keep_their_order_with_another_threads_launches) {
    set_up();
    need_cpu_backend();
    round_trips shared = {the.queue, new_words(1, 1)};
    step_and_wait(0, &shared);
    run_threads(2, step_and_wait, &shared);
    uint32_t expected = 1;
    for (int i = 0; i < 9000; i++) expected = stepped(expected, 1);
    CHECK_WORDS(shared.x, expected);
}

static _Thread_local bool is_submitting;

static int dawdle(const slc_call *call) {
    for (uint64_t start = test_now(); test_now() - start < 5000;) continue;
    return is_submitting ? slc_call_fail(call, "it ran inside a submit") : 0;
}

DEVICE_TEST(a_submit_that_pauses_for_its_backlog_calls_no_function_kernel) {
    set_up();
    need_cpu_backend();
    slc_kernel *kernel = new_function_kernel(dawdle, "dawdle");
    is_submitting = true;
    for (int i = 0; i < 20000; i++) CHECK_OK(slc_launch(the.queue, kernel, slc_range1(1), NULL, 0, NULL));
    is_submitting = false;
    CHECK_OK(slc_queue_wait(the.queue));
}

static long times_that_threads_slept(void) {
    struct rusage usage;
    CHECK_EQ(getrusage(RUSAGE_SELF, &usage), 0);
    return usage.ru_nvcsw;
}

/* A thread that went on ticking would wake a thousand times in each round. */
TEST(an_idle_context_stops_waking_its_threads) {
    set_up_with((slc_context_options){0});
    slc_buffer *x = new_words(WORDS, 0);
    for (uint32_t k = 0; k < 1000; k++) step(the.queue, x, k, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    long wakes = 1000;
    for (int round = 0; round < 10 && wakes > 20; round++) {
        long before = times_that_threads_slept();
        test_sleep_ms(100);
        wakes = times_that_threads_slept() - before;
    }
    CHECK_LE(wakes, 20);
}
