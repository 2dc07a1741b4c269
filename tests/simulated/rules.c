/* The simulated back end itself: it delays and reorders work as it claims to, and notices when its rules are broken.
 * These cases play the core's part, through the table. */
#include "simulated/backend/device.h"
#include "support/test.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const backend *const table = &simulated_backend;

static struct {
    backend_device *devices[BACKEND_MAX_DEVICES];
    size_t count;
    backend_lane *lanes[2];
    unsigned char *byte; /* of device memory */
} the;

static void tear_down(void *unused) {
    (void)unused;
    for (size_t i = 0; i < COUNT_OF(the.lanes); i++) table->lanes->lane_free(the.lanes[i]);
    table->buffer_free(the.devices[0], the.byte, 1);
    while (the.count) table->close(the.devices[--the.count]);
}

static void set_up(void) {
    simulated_reset();
    CHECK_OK(table->discover(&(backend_options){0}, the.devices, &the.count));
    for (size_t i = 0; i < COUNT_OF(the.lanes); i++) CHECK_OK(table->lanes->lane_create(the.devices[0], &the.lanes[i]));
    CHECK_OK(table->buffer_allocate(the.devices[0], 1, (void **)&the.byte));
    test_defer(tear_down, NULL);
}

static operation *fill_with(unsigned char value) {
    operation *made = test_memory(sizeof *made + 16);
    made->kind = OPERATION_FILL;
    made->size = sizeof *made + 16;
    made->block_size = 16;
    made->fill.to = the.byte;
    made->fill.size = made->fill.pattern_size = 1;
    made->data[0] = value;
    return made;
}

static backend_mark *add_fence(void) {
    backend_mark *fence = NULL;
    CHECK_OK(table->lanes->mark(the.lanes[0], MARK_FENCE, &fence));
    return fence;
}

static void finish(void) {
    backend_mark *fence = add_fence();
    for (bool has_ended = false; !has_ended; usleep(50)) CHECK_OK(table->lanes->poll(fence, &has_ended));
    table->lanes->mark_free(fence);
}

/* Fills the byte with 1 and with 2. */
static backend_prepared *prepare_two_fills(bool has_edge) {
    work nodes = {.nodes = (operation *[]){fill_with(1), fill_with(2)},
                  .edge_start = (uint32_t[]){0, 0, has_edge},
                  .edges = (uint32_t[]){0},
                  .count = 2};
    backend_prepared *prepared = NULL;
    CHECK_OK(table->prepare(the.devices[0], &nodes, &prepared));
    return prepared;
}

TEST(a_lane_starts_nothing_before_its_next_mark) {
    set_up();
    CHECK_OK(table->lanes->enqueue(the.lanes[0], fill_with(1)));
    test_sleep_ms(10);
    CHECK_EQ(simulated_visits(SIMULATED_RUN), 0);
    finish();
    CHECK_EQ(*the.byte, 1);
}

TEST(only_an_edge_orders_two_nodes) {
    set_up();
    for (int has_edge = 0; has_edge < 2; has_edge++) {
        backend_prepared *prepared = prepare_two_fills(has_edge);
        unsigned outcomes = 0;
        for (int turn = 0; turn < 32; turn++) {
            CHECK_OK(table->lanes->launch(the.lanes[0], prepared));
            finish();
            outcomes |= *the.byte;
        }
        CHECK_EQ(outcomes, has_edge ? 2 : 3);
        table->prepared_free(prepared);
    }
}

TEST(a_patch_leaves_a_launch_in_flight_alone) {
    set_up();
    backend_prepared *prepared = prepare_two_fills(true);
    CHECK_OK(table->lanes->launch(the.lanes[0], prepared));
    CHECK_OK(table->lanes->patch(prepared, 1, fill_with(9)));
    finish();
    CHECK_EQ(*the.byte, 2);
    CHECK_OK(table->lanes->launch(the.lanes[0], prepared));
    finish();
    CHECK_EQ(*the.byte, 9);
    table->prepared_free(prepared);
}

/* ---- Broken rules. Each misuse is made in a child process, which must abort and name the rule. ---- */

static void free_memory_in_flight(void) {
    table->lanes->enqueue(the.lanes[0], fill_with(1));
    table->buffer_free(the.devices[0], the.byte, 1);
}

static void use_freed_memory(void) {
    table->buffer_free(the.devices[0], the.byte, 1);
    table->lanes->enqueue(the.lanes[0], fill_with(1));
}

static void reach_outside_memory(void) {
    operation *fill = fill_with(1);
    fill->fill.size = 2;
    table->lanes->enqueue(the.lanes[0], fill);
}

static void free_prepared_work_in_flight(void) {
    backend_prepared *prepared = prepare_two_fills(true);
    table->lanes->launch(the.lanes[0], prepared);
    table->prepared_free(prepared);
}

static void launch_on_two_lanes(void) {
    backend_prepared *prepared = prepare_two_fills(true);
    for (size_t i = 0; i < 2; i++) table->lanes->launch(the.lanes[i], prepared);
}

static void patch_to_another_shape(void) {
    operation *changed = fill_with(1);
    changed->fill.to_kind = ADDRESS_PINNED;
    table->lanes->patch(prepare_two_fills(true), 0, changed);
}

static void launch_after_a_refused_patch(void) {
    backend_prepared *prepared = prepare_two_fills(true);
    simulated_fail(SIMULATED_PATCH, 0, 1);
    table->lanes->patch(prepared, 0, fill_with(3));
    table->lanes->launch(the.lanes[0], prepared);
}

static void free_a_mark_early(void) {
    simulated_pause(true);
    table->lanes->enqueue(the.lanes[0], fill_with(1));
    table->lanes->mark_free(add_fence());
}

static void poll_a_later_fence(void) {
    add_fence();
    table->lanes->poll(add_fence(), &(bool){false});
}

static void close_with_a_lane_left(void) { table->close(the.devices[0]); }

static void check_aborts(void (*misuse)(void), const char *rule) {
    const char *log = test_format("%s/stderr", test_folder());
    pid_t child = fork();
    if (!child) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        if (freopen(log, "w", stderr)) setbuf(stderr, NULL);
        set_up();
        misuse();
        _exit(0);
    }
    int status = 0;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_CONTAINS(test_read_file(log, NULL), rule);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
}

TEST(a_broken_rule_is_named) {
    check_aborts(free_memory_in_flight, "no operation in flight uses it");
    check_aborts(use_freed_memory, "names allocated memory");
    check_aborts(reach_outside_memory, "stays inside the memory");
    check_aborts(free_prepared_work_in_flight, "no launch of it is in flight");
    check_aborts(launch_on_two_lanes, "overlap only on one lane");
    check_aborts(patch_to_another_shape, "a patch keeps the kind");
    check_aborts(launch_after_a_refused_patch, "not launched after a patch of it was refused");
    check_aborts(free_a_mark_early, "only once its batch has ended");
    check_aborts(poll_a_later_fence, "oldest fence");
    check_aborts(close_with_a_lane_left, "a device is closed after");
}
