/* Cost that must not grow. It is judged by counters and memory; the sizes are such that anything
 * worse than linear also runs out of time. */
#include "support/loops.h"

#include <dirent.h>
#include <unistd.h>

#define MEBIBYTE ((int64_t)1 << 20)

/* Sanitizers hold freed memory back, and have this to see past it. */
// NOLINTNEXTLINE(bugprone-reserved-identifier): the name is theirs
size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));

static int64_t memory_in_use(void) {
    if (__sanitizer_get_current_allocated_bytes) return (int64_t)__sanitizer_get_current_allocated_bytes();
    long long resident = 0;
    FILE *status = fopen("/proc/self/statm", "r");
    CHECK(status && fscanf(status, "%*d %lld", &resident) == 1);
    fclose(status);
    return resident * sysconf(_SC_PAGESIZE);
}

static int64_t thread_count(void) {
    DIR *threads = opendir("/proc/self/task");
    CHECK(threads);
    int64_t count = -2;
    while (readdir(threads)) count++;
    closedir(threads);
    return count;
}

/* Fewer where a command takes tens of microseconds. */
static uint32_t scaled(uint32_t count) {
    if (under_compute_sanitizer()) return count / 200;
    if (on_backend("opencl") || on_backend("level_zero")) return count / 10;
    return under_sanitizer() ? count / 4 : count;
}

/* Runs a million turns with no wait. Memory may rise by the longest backlog, and then no further. */
static void check_memory_stays_flat(loop_body *body) {
    loop running = set_up_loop(0);
    run_turns(&running, body, 1);
    CHECK_OK(slc_queue_wait(running.queue));
    int64_t at_first = memory_in_use();
    run_turns(&running, body, scaled(500000));
    int64_t halfway = memory_in_use();
    run_turns(&running, body, scaled(500000));
    int64_t at_last = memory_in_use();
    CHECK_LE(at_last - at_first, 96 * MEBIBYTE);
    /* So few launches have not filled the backlog halfway, or built their graphs. */
    if (!under_compute_sanitizer()) CHECK_LE(at_last - halfway, 16 * MEBIBYTE);
    CHECK_OK(slc_queue_wait(running.queue));
    CHECK_EQ(counted(SLC_COMMANDS), running.turn);
    CHECK_WORDS(running.x, i);
}

static void read_x_write_y(loop *running) { step_into(running->queue, running->x, running->y, running->turn, NULL); }

DEVICE_TEST(a_million_launches_that_read_one_buffer_leave_memory_flat) { check_memory_stays_flat(read_x_write_y); }

static void only_a_barrier(loop *running) { CHECK_OK(slc_barrier(running->queue, NULL)); }

DEVICE_TEST(a_million_barriers_leave_memory_flat) { check_memory_stays_flat(only_a_barrier); }

static void check_tasks_behind_one(uint32_t queue_flags, int result, int64_t most_threads) {
    set_up_with((slc_context_options){.cpu_threads = 2});
    slc_queue *queue = new_queue(queue_flags);
    slc_buffer *x = new_words(1, 0);
    atomic_int *calls = new_count();
    gate *held = hold(queue, slc_write(x), NULL);
    int64_t threads = thread_count();
    for (int t = 0; t < 100000; t++)
        CHECK_OK(slc_host_task(queue, count_task, SLC_ARGS(slc_pointer(calls), slc_read(x)), NULL));
    open_gate(held, result);
    CHECK_STATUS(slc_queue_wait(queue), result ? SLC_TASK_FAILED : SLC_OK);
    CHECK_EQ(*calls, result ? 0 : 100000);
    CHECK_LE(thread_count() - threads, most_threads);
}

DEVICE_TEST(a_chain_of_100000_host_tasks_needs_few_threads) { check_tasks_behind_one(SLC_IN_ORDER, 0, 8); }

DEVICE_TEST(a_chain_of_100000_host_tasks_is_skipped_without_recursion) { check_tasks_behind_one(SLC_IN_ORDER, 1, 8); }

DEVICE_TEST(a_hundred_thousand_host_tasks_need_few_threads) { check_tasks_behind_one(0, 0, 64); }

DEVICE_TEST(recording_10000_rounds_with_barriers_on_two_queues_is_linear) {
    set_up();
    slc_buffer *x = new_words(16, 0), *y = new_words(16, 0);
    slc_queue *second = new_queue(0);
    uint32_t rounds = scaled(10000);
    int64_t before = memory_in_use();
    slc_graph *graph = start_recording(the.queue);
    CHECK_OK(slc_graph_record(graph, second));
    for (uint32_t round = 0; round < rounds; round++) {
        step(the.queue, x, round, NULL);
        step_part(second, y, 0, 8, round);
        step_part(round % 2 ? second : the.queue, y, 8, 8, round);
        CHECK_OK(slc_barrier(round % 2 ? the.queue : second, NULL));
    }
    CHECK_LE(memory_in_use() - before, 4 * rounds * 2048 + MEBIBYTE); /* edges to every earlier node would not fit */
    slc_plan *plan = finish_recording(graph, NULL);
    CHECK_EQ(describe(plan).nodes, 4 * rounds);
    CHECK_OK(slc_replay(the.queue, plan, NULL));
    CHECK_WORDS(x, stepped_through(i, rounds));
    CHECK_WORDS(y, stepped_through(i, rounds));
}

static size_t grid_at(const loop *running, uint32_t turn) { return 1 + turn / *(uint32_t *)running->data * 37 % 1000; }

static void step_changing_grid(loop *running) {
    CHECK_OK(slc_launch(running->queue, kernels.step, slc_range1(grid_at(running, running->turn)),
                        SLC_ARGS(slc_write(running->x), slc_i32(running->turn)), NULL));
}

static void check_changing_grid_replays(uint32_t turns_between_changes) {
    loop running = set_up_loop(0);
    running.x = new_words(WORDS, 0);
    running.data = &turns_between_changes;
    run_until_replayed(&running, step_changing_grid, 2048, 80);
    uint32_t *expected = host_words(WORDS, 0);
    for (uint32_t turn = 0; turn < running.turn; turn++)
        for (size_t w = 0, count = grid_at(&running, turn); w < count; w++) expected[w] = stepped(expected[w], turn);
    CHECK_WORDS(running.x, expected[i]);
}

DEVICE_TEST(a_loop_whose_grid_changes_every_256_steps_keeps_replaying) { check_changing_grid_replays(256); }

DEVICE_TEST(a_loop_whose_grid_changes_on_every_step_keeps_replaying) { check_changing_grid_replays(1); }

static void step_through_a_temporary(loop *running) {
    slc_buffer *temporary = NULL;
    CHECK_OK(slc_buffer_create(the.context, LOOP_WORDS * 4, NULL, &temporary));
    step_into(running->queue, running->x, temporary, 2 * running->turn, NULL);
    step_into(running->queue, temporary, running->x, 2 * running->turn + 1, NULL);
    CHECK_OK(slc_release(temporary));
}

DEVICE_TEST(a_loop_that_makes_and_releases_temporaries_keeps_replaying) {
    loop running = set_up_loop(0);
    run_until_replayed(&running, step_through_a_temporary, 512, 80);
    CHECK_WORDS(running.x, stepped_through(i, 2 * running.turn));
}

/* The turn's bits say which buffer each of twelve steps takes, and the sequence repeats often enough to be built. */
static void repeat_a_new_sequence(loop *running) {
    for (uint32_t n = 0; n < 12 * 24; n++)
        step(running->queue, running->turn >> n % 12 & 1 ? running->x : running->y, 1, NULL);
    CHECK_OK(slc_queue_wait(running->queue));
}

DEVICE_TEST(thousands_of_different_sequences_leave_memory_flat_and_replay_comes_back) {
    loop running = set_up_loop(0);
    run_turns(&running, repeat_a_new_sequence, scaled(1000));
    int64_t before = memory_in_use();
    run_turns(&running, repeat_a_new_sequence, scaled(2000));
    CHECK_LE(memory_in_use() - before, (the.info->is_gpu ? 128 : 16) * MEBIBYTE);
    run_until_replayed(&running, read_x_write_y, 2048, 80);
}

DEVICE_TEST(tiles_of_one_pitch_take_no_more_memory_for_more_rows) {
    set_up();
    const size_t rows = 65536, columns = 64;
    slc_buffer *x = new_blank(rows * columns);
    gate *held = hold(the.queue, slc_discard(x), NULL);
    EVENTUALLY(held->entered);
    int64_t before = memory_in_use();
    for (size_t n = 0; n < 4096; n++)
        CHECK_OK(slc_host_task(the.queue, empty_task, SLC_ARGS(slc_tile(x, SLC_WRITE, n % columns, 1, rows, columns)),
                               NULL));
    CHECK_LE(memory_in_use() - before, 8 * MEBIBYTE);
}
