/* A call that breaks the header's rules gets a message, and changes nothing. */
#include "support/fixture.h"

#include <sys/wait.h>
#include <unistd.h>

/* One live handle of each kind. */
typedef struct handles {
    slc_buffer *buffer;
    slc_event *event, *node;
    slc_graph *graph;
    slc_plan *plan;
} handles;

static handles make_handles(void) {
    handles made = {.buffer = new_words(WORDS, 0), .graph = start_recording(the.queue)};
    step(the.queue, made.buffer, 1, EVENT(&made.node));
    keep(made.node);
    made.plan = finish_recording(made.graph, NULL);
    CHECK_OK(slc_barrier(the.queue, EVENT(&made.event)));
    keep(made.event);
    mark();
    return made;
}

static void check_nothing_happened(handles good) {
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_EQ(counted(SLC_COMMANDS), 0);
    CHECK_WORDS(good.buffer, i);
}

static slc_status try_step(slc_range range, slc_arg first, slc_arg second) {
    return slc_launch(the.queue, kernels.step, range, SLC_ARGS(first, second), NULL);
}

/* Passes `bad` for every handle but those of programs, one at a time. */
static void check_bad_handle_is_refused(void *bad, handles good) {
    void *made = NULL;
    bool ended = false;
    slc_place place = slc_in(good.buffer, 0), plain = slc_at(test_memory(4));
    slc_arg args[] = {slc_write(good.buffer), slc_i32(1)};
    CHECK_EQ(slc_device_count(bad), 0);
    CHECK(!slc_device_at(bad, 0) && !slc_device_describe(bad));
    CHECK_EQ(slc_device_counter(bad, SLC_COMMANDS) + slc_buffer_size(bad), 0);
    CHECK_INVALID(slc_buffer_create(bad, 4, NULL, (slc_buffer **)&made));
    CHECK_INVALID(slc_buffer_wrap(bad, 4, args, NULL, (slc_buffer **)&made));
    CHECK_INVALID(slc_map(bad, SLC_READ, 0, 4, &made));
    CHECK_INVALID(slc_map_on(bad, good.buffer, SLC_READ, 0, 4, &made));
    CHECK_INVALID(slc_unmap(bad, args));
    CHECK_INVALID(slc_alloc(bad, SLC_DEVICE_MEMORY, 4, &made));
    CHECK_INVALID(slc_free(bad, args));
    CHECK_INVALID(slc_program_create(bad, &(slc_source){.data = fixture_source}, 1, (slc_program **)&made));
    CHECK_INVALID(slc_kernel_build(bad, the.device, NULL));
    CHECK_INVALID(slc_kernel_build(kernels.step, bad, NULL));
    CHECK_INVALID(slc_function_kernel(bad, empty_task, "idle", (slc_kernel **)&made));
    CHECK_INVALID(slc_queue_create(bad, 0, (slc_queue **)&made));
    CHECK_INVALID(slc_queue_wait(bad));
    CHECK_INVALID(slc_queue_wait_for(bad, 0, &ended));
    CHECK_INVALID(slc_queue_after_stream(bad, NULL));
    CHECK_INVALID(slc_stream_after_queue(NULL, bad));
    CHECK_INVALID(slc_launch(bad, kernels.step, slc_range1(1), args, 2, NULL));
    CHECK_INVALID(slc_launch(the.queue, bad, slc_range1(1), args, 2, NULL));
    CHECK_INVALID(slc_launch(the.queue, kernels.step, slc_range1(1), SLC_ARGS(slc_write(bad), args[1]), NULL));
    CHECK_INVALID(slc_copy(bad, place, plain, 4, NULL));
    CHECK_INVALID(slc_copy(the.queue, slc_in(bad, 0), plain, 4, NULL));
    CHECK_INVALID(slc_copy(the.queue, place, slc_in(bad, 0), 4, NULL));
    CHECK_INVALID(slc_copy_2d(bad, place, 4, plain, 4, 4, 1, NULL));
    CHECK_INVALID(slc_fill(bad, place, 4, "a", 1, NULL));
    CHECK_INVALID(slc_prefetch(bad, good.buffer, 0, 4, NULL));
    CHECK_INVALID(slc_prefetch(the.queue, bad, 0, 4, NULL));
    CHECK_INVALID(slc_barrier(bad, NULL));
    CHECK_INVALID(slc_barrier(the.queue, AFTER((slc_event **)&bad)));
    CHECK_INVALID(slc_host_task(bad, empty_task, NULL, 0, NULL));
    CHECK_INVALID(slc_native_task(bad, empty_task, NULL, 0, NULL));
    CHECK_INVALID(slc_reduce(bad, SLC_SUM, SLC_U32, place, slc_in(good.buffer, 4), 1, NULL));
    CHECK_INVALID(slc_event_query(bad, &ended));
    CHECK_INVALID(slc_event_wait(bad));
    CHECK_INVALID(slc_event_wait_for(bad, 0, &ended));
    CHECK_INVALID(slc_event_times(bad, &(slc_times){0}));
    CHECK_INVALID(slc_graph_create(bad, (slc_graph **)&made));
    CHECK_INVALID(slc_graph_record(bad, the.queue));
    CHECK_INVALID(slc_graph_record(good.graph, bad));
    CHECK_INVALID(slc_graph_stop(bad));
    CHECK_INVALID(slc_graph_add_edge(good.graph, good.node, bad));
    CHECK_INVALID(slc_graph_add_edge(bad, good.node, good.node));
    CHECK_INVALID(slc_graph_write_dot(bad, "/dev/null"));
    CHECK_INVALID(slc_graph_finalize(bad, NULL, (slc_plan **)&made));
    CHECK_INVALID(slc_plan_describe(bad, &(slc_plan_info){0}));
    CHECK_INVALID(slc_replay(bad, good.plan, NULL));
    CHECK_INVALID(slc_replay(the.queue, bad, NULL));
    CHECK_INVALID(slc_plan_set_arg(bad, good.node, 1, &args[1]));
    CHECK_INVALID(slc_plan_set_arg(good.plan, bad, 1, &args[1]));
    CHECK_INVALID(slc_plan_set_range(bad, good.node, slc_range1(1)));
    CHECK_INVALID(slc_plan_update(bad, good.graph));
    CHECK_INVALID(slc_plan_update(good.plan, bad));
    CHECK(made == NULL);
    check_nothing_happened(good);
}

TEST(a_null_handle_is_refused_everywhere) {
    set_up();
    check_bad_handle_is_refused(NULL, make_handles());
    CHECK_INVALID(slc_program_kernel(NULL, "join", &(slc_kernel *){NULL}));
}

TEST(a_handle_of_the_wrong_kind_is_refused_everywhere) {
    set_up();
    check_bad_handle_is_refused(the.program, make_handles());
    CHECK_INVALID(slc_program_kernel((slc_program *)the.queue, "join", &(slc_kernel *){NULL}));
    CHECK_CONTAINS(slc_last_error(), "queue");
}

TEST(a_null_pointer_is_refused_everywhere) {
    set_up();
    handles good = make_handles();
    slc_kernel *kernel = NULL;
    slc_buffer *buffer = NULL;
    CHECK_INVALID(slc_context_create(NULL, NULL));
    CHECK_INVALID(slc_buffer_create(the.context, 4, NULL, NULL));
    CHECK_INVALID(slc_buffer_wrap(the.context, 4, NULL, NULL, &buffer));
    CHECK_INVALID(slc_buffer_wrap(the.context, 4, &buffer, NULL, NULL));
    CHECK_INVALID(slc_map(good.buffer, SLC_WRITE, 0, 4, NULL));
    CHECK_INVALID(slc_alloc(the.device, SLC_DEVICE_MEMORY, 4, NULL));
    CHECK_INVALID(slc_program_create(the.context, &(slc_source){.data = fixture_source}, 1, NULL));
    CHECK_INVALID(slc_program_kernel(the.program, NULL, &kernel));
    CHECK_INVALID(slc_program_kernel(the.program, "join", NULL));
    CHECK_INVALID(slc_function_kernel(the.context, NULL, "idle", &kernel));
    CHECK_INVALID(slc_queue_create(the.device, 0, NULL));
    CHECK_INVALID(slc_queue_wait_for(the.queue, 0, NULL));
    CHECK_INVALID(slc_launch(the.queue, kernels.step, slc_range1(1), NULL, 2, NULL));
    CHECK_STATUS(try_step(slc_range1(1), slc_write(good.buffer), slc_bytes(NULL, 4)), SLC_INVALID);
    CHECK_INVALID(slc_host_task(the.queue, NULL, NULL, 0, NULL));
    CHECK_INVALID(slc_native_task(the.queue, NULL, NULL, 0, NULL));
    CHECK_INVALID(slc_barrier(the.queue, &(slc_submit){.after_count = 1}));
    CHECK_INVALID(slc_event_query(good.event, NULL));
    CHECK_INVALID(slc_event_times(good.event, NULL));
    CHECK_INVALID(slc_graph_create(the.device, NULL));
    CHECK_INVALID(slc_graph_write_dot(good.graph, NULL));
    CHECK_INVALID(slc_graph_finalize(good.graph, NULL, NULL));
    CHECK_INVALID(slc_plan_describe(good.plan, NULL));
    CHECK_INVALID(slc_plan_set_arg(good.plan, good.node, 0, NULL));
    check_nothing_happened(good);
}

TEST(a_handle_of_another_context_is_refused) {
    set_up_with((slc_context_options){0});
    handles foreign = make_handles();
    fixture before = the;
    slc_kernel *foreign_kernel = kernels.step;
    set_up_with((slc_context_options){0});
    handles good = make_handles();
    slc_arg args[] = {slc_write(good.buffer), slc_i32(1)}, foreign_range = slc_write(foreign.buffer);
    void *made = NULL;
    CHECK_ERROR(try_step(slc_range1(1), foreign_range, args[1]), SLC_INVALID, "context");
    CHECK_INVALID(slc_launch(the.queue, foreign_kernel, slc_range1(1), args, 2, NULL));
    CHECK_INVALID(slc_kernel_build(foreign_kernel, the.device, NULL));
    CHECK_INVALID(slc_copy(the.queue, slc_in(good.buffer, 0), slc_in(foreign.buffer, 0), 4, NULL));
    CHECK_INVALID(slc_barrier(the.queue, AFTER(&foreign.event)));
    CHECK_INVALID(slc_map_on(before.device, good.buffer, SLC_READ, 0, 4, &made));
    CHECK_INVALID(
        slc_buffer_wrap(the.context, 4, args, &(slc_wrap_options){.device = before.device}, (slc_buffer **)&made));
    CHECK_INVALID(slc_graph_record(good.graph, before.queue));
    CHECK_INVALID(slc_replay(the.queue, foreign.plan, NULL));
    CHECK_INVALID(slc_plan_set_arg(good.plan, good.node, 0, &foreign_range));
    CHECK_INVALID(slc_plan_update(good.plan, foreign.graph));
    check_nothing_happened(good);
}

TEST(reserved_fields_and_unknown_flags_must_be_zero) {
    set_up();
    handles good = make_handles();
    void *made = NULL;
    slc_range range = slc_range1(1);
    range.reserved[1] = 1;
    CHECK_INVALID(slc_context_create(&(slc_context_options){.reserved = {[7] = 1}}, (slc_context **)&made));
    CHECK_INVALID(
        slc_buffer_wrap(the.context, 4, &range, &(slc_wrap_options){.reserved = {[3] = 1}}, (slc_buffer **)&made));
    CHECK_INVALID(slc_program_create(the.context, &(slc_source){.data = fixture_source, .reserved = {[1] = 1}}, 1,
                                     (slc_program **)&made));
    CHECK_ERROR(try_step(range, slc_write(good.buffer), slc_i32(1)), SLC_INVALID, "reserved");
    CHECK_INVALID(slc_barrier(the.queue, &(slc_submit){.reserved = {[2] = 1}}));
    CHECK_INVALID(slc_graph_finalize(good.graph, &(slc_plan_options){.reserved = {[3] = 1}}, (slc_plan **)&made));
    CHECK_INVALID(slc_barrier(the.queue, &(slc_submit){.flags = 4}));
    CHECK_INVALID(slc_queue_create(the.device, 1u << 31, (slc_queue **)&made));
    CHECK_EQ(slc_device_counter(the.device, (slc_counter)1000), 0);
    check_nothing_happened(good);
}

TEST(a_range_outside_its_buffer_is_refused_even_if_it_overflows) {
    set_up();
    handles good = make_handles();
    slc_buffer *x = good.buffer;
    slc_place plain = slc_at(test_memory(2 * BYTES));
    const size_t ranges[][2] = {{0, BYTES + 4},    {BYTES, 4},        {BYTES + 4, 0},
                                {8, SIZE_MAX - 3}, {SIZE_MAX - 3, 8}, {BYTES + 4, SLC_TO_END}};
    for (size_t r = 0; r < COUNT_OF(ranges); r++) {
        size_t offset = ranges[r][0], size = ranges[r][1];
        void *mapped = NULL;
        CHECK_ERROR(try_step(slc_range1(1), slc_part(x, SLC_WRITE, offset, size), slc_i32(1)), SLC_INVALID, "4096");
        CHECK_INVALID(slc_map(x, SLC_READ, offset, size, &mapped));
        CHECK_INVALID(slc_prefetch(the.queue, x, offset, size, NULL));
        CHECK_INVALID(slc_fill(the.queue, slc_in(x, offset), size, "a", 1, NULL));
        CHECK_INVALID(slc_copy(the.queue, slc_in(x, offset), plain, size, NULL));
        CHECK_INVALID(slc_copy(the.queue, plain, slc_in(x, offset), size, NULL));
    }
    check_nothing_happened(good);
}

TEST(a_tile_outside_its_buffer_or_wider_than_its_pitch_is_refused) {
    set_up();
    handles good = make_handles();
    slc_place plain = slc_at(test_memory(2 * BYTES));
    /* offset, row size, rows, pitch */
    const size_t tiles[][4] = {{0, 8, 33, 128},
                               {124, 8, 32, 128},
                               {0, 132, 2, 128},
                               {0, 4, (SIZE_MAX >> 7) + 2, 128},
                               {0, 4, 3, SIZE_MAX / 2 + 1}};
    for (size_t t = 0; t < COUNT_OF(tiles); t++) {
        const size_t *tile = tiles[t];
        CHECK_INVALID(slc_host_task(the.queue, empty_task,
                                    SLC_ARGS(slc_tile(good.buffer, SLC_READ, tile[0], tile[1], tile[2], tile[3])),
                                    NULL));
        CHECK_INVALID(
            slc_copy_2d(the.queue, slc_in(good.buffer, tile[0]), tile[3], plain, tile[1], tile[1], tile[2], NULL));
    }
    check_nothing_happened(good);
}

TEST(a_buffer_too_large_for_any_memory_is_refused) {
    set_up();
    slc_buffer *x = (slc_buffer *)the.queue;
    slc_status status = slc_buffer_create(the.context, SIZE_MAX - 100, NULL, &x);
    CHECK(status == SLC_NO_MEMORY || status == SLC_LIMIT);
    CHECK(x == NULL);
}

DEVICE_TEST(a_malformed_range_of_work_items_is_refused) {
    set_up();
    handles good = make_handles();
    const slc_range ranges[] = {{0, .size = {1, 1, 1}},
                                {4, .size = {1, 1, 1}},
                                {1, .size = {10}, .group = {4}},
                                {2, .size = {4, 4}, .group = {2, 0}},
                                {1, .size = {2}, .offset = {SIZE_MAX}},
                                {3, .size = {SIZE_MAX / 2, SIZE_MAX / 2, 8}}};
    for (size_t r = 0; r < COUNT_OF(ranges); r++) {
        slc_status status = try_step(ranges[r], slc_write(good.buffer), slc_i32(1));
        if (r < 4 || status != SLC_LIMIT) CHECK_ERROR(status, SLC_INVALID, "slc_launch");
    }
    check_nothing_happened(good);
}

DEVICE_TEST(arguments_that_do_not_fit_the_kernel_are_named) {
    set_up();
    handles good = make_handles();
    slc_range one = slc_range1(1);
    slc_arg whole = slc_write(good.buffer), k = slc_i32(1);
    CHECK_ERROR(slc_launch(the.queue, kernels.step, one, SLC_ARGS(whole), NULL), SLC_INVALID, "take_step");
    CHECK_ERROR(slc_launch(the.queue, kernels.step, one, SLC_ARGS(whole, k, k), NULL), SLC_INVALID, "take_step");
    CHECK_ERROR(try_step(one, whole, slc_i64(1)), SLC_INVALID, "argument 1");
    CHECK_CONTAINS(slc_last_error(), "uint k");
    CHECK_ERROR(try_step(one, whole, whole), SLC_INVALID, "argument 1");
    CHECK_ERROR(try_step(one, whole, slc_local(4)), SLC_INVALID, "argument 1");
    CHECK_ERROR(try_step(one, slc_i64(0), k), SLC_INVALID, "argument 0");
    CHECK_ERROR(try_step(one, slc_local(4), k), SLC_INVALID, "argument 0");
    CHECK_ERROR(try_step(one, slc_part(good.buffer, SLC_WRITE, 2, 8), k), SLC_INVALID, "argument 0");
    CHECK_ERROR(try_step(one, slc_part(good.buffer, (slc_access)2, 0, 8), k), SLC_INVALID, "argument 0");
    CHECK_ERROR(try_step(one, whole, (slc_arg){0}), SLC_INVALID, "argument 1");
    check_nothing_happened(good);
}

DEVICE_TEST(a_write_through_a_range_declared_read_is_refused) {
    set_up();
    handles good = make_handles();
    CHECK_ERROR(try_step(slc_range1(1), slc_read(good.buffer), slc_i32(1)), SLC_INVALID, "argument 0");
    check_nothing_happened(good);
}

TEST(a_task_takes_no_local_memory) {
    set_up();
    CHECK_INVALID(slc_host_task(the.queue, empty_task, SLC_ARGS(slc_local(4)), NULL));
}

DEVICE_TEST(a_device_with_no_streams_says_so) {
    if (on_backend("cuda") || on_backend("hip")) SKIP("does not apply: the device has streams");
    set_up();
    CHECK_REFUSED(slc_queue_after_stream(the.queue, NULL), SLC_UNSUPPORTED);
    CHECK_REFUSED(slc_stream_after_queue(NULL, the.queue), SLC_UNSUPPORTED);
}

TEST(a_context_refuses_use_after_fork) {
    set_up();
    handles good = make_handles();
    gate *held = hold(the.queue, slc_write(good.buffer), NULL);
    EVENTUALLY(held->entered);
    pid_t child = fork();
    if (child == 0) {
        void *mapped = NULL;
        alarm(30);
        bool refused = slc_barrier(the.queue, NULL) == SLC_INVALID && slc_queue_wait(the.queue) == SLC_INVALID &&
                       slc_map(good.buffer, SLC_READ, 0, 4, &mapped) == SLC_INVALID && strstr(slc_last_error(), "fork");
        slc_release(good.buffer);
        slc_release(the.context);
        _exit(refused ? 0 : 1);
    }
    int status = -1;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, 0);
    open_gate(held, 0);
    step(the.queue, good.buffer, 1, NULL);
    CHECK_WORDS(good.buffer, stepped(i, 1));
}
