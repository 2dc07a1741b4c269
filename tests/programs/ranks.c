/* sluice_mpi's own cases. mpi.c runs this program on three ranks, each of which goes through all of them. */
#include "support/fixture.h"

#include <sluice_mpi.h>

static int rank, ranks, left, right;
static slc_mpi *mpi;

static void destroy_mpi(void *unused) {
    (void)unused;
    CHECK_OK(slc_mpi_destroy(mpi));
    mpi = NULL;
}

static void set_up_ranks(void) {
    set_up();
    CHECK_OK(slc_mpi_create(the.context, MPI_COMM_WORLD, &mpi));
    test_defer(destroy_mpi, NULL);
}

static void send_right(slc_arg from, int tag) { CHECK_OK(slc_mpi_send(the.queue, mpi, from, right, tag, NULL)); }
static void receive_from_left(slc_arg to, int tag) { CHECK_OK(slc_mpi_receive(the.queue, mpi, to, left, tag, NULL)); }
static void sum_in_place(slc_buffer *words) {
    CHECK_OK(slc_mpi_all_reduce(the.queue, mpi, SLC_SUM, SLC_U32, slc_write(words), slc_read(words), NULL));
}

/* Takes a message round on a tag of its own, by when whatever was free to start before it has had its chance. */
static void let_others_start(void) {
    slc_buffer *in = new_blank(4);
    send_right(slc_read(new_words(1, rank)), 99);
    receive_from_left(slc_write(in), 99);
    CHECK_WORDS(in, left);
    test_sleep_ms(20);
}

TEST(messages_are_ordered_against_kernels_by_their_buffers) {
    set_up_ranks();
    size_t count = 1 << 18; /* too many to be sent before they are asked for */
    slc_buffer *out = new_words(count, rank), *in = new_words(count, 0);
    step(the.queue, out, 1, NULL);
    send_right(slc_read(out), 0);
    step(the.queue, out, 2, NULL);
    receive_from_left(slc_write(in), 0);
    step(the.queue, in, 3, NULL);
    CHECK_WORDS(in, stepped(stepped(left + i, 1), 3));
}

TEST(a_tile_moves_only_its_own_bytes_and_may_change_shape) {
    set_up_ranks();
    slc_buffer *grid = new_blank(BYTES), *in = new_blank(BYTES); /* 32 by 32 */
    count_from(the.queue, grid, 10000 * rank, NULL);
    count_from(the.queue, in, 0, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    mark();
    send_right(slc_tile(grid, SLC_READ, 5 * 4, 4, 32, 128), 0);
    receive_from_left(slc_tile(in, SLC_WRITE, 0, 16, 8, 128), 0);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_EQ(counted(SLC_BYTES_FROM_DEVICE), if_own_memory(128));
    CHECK_WORDS(in, i % 32 < 4 && i / 32 < 8 ? 10000 * left + 5 + 32 * (i / 32 * 4 + i % 32) : i);
}

TEST(kernels_and_other_tags_pass_a_message_that_waits) {
    set_up_ranks();
    slc_buffer *late = new_words(WORDS, rank), *early = new_words(WORDS, 100 + rank);
    slc_buffer *late_in = new_blank(BYTES), *early_in = new_blank(BYTES);
    gate *holding = hold(the.queue, slc_write(late), NULL);
    send_right(slc_read(late), 1);
    send_right(slc_read(early), 2);
    receive_from_left(slc_write(late_in), 1);
    receive_from_left(slc_write(early_in), 2);
    step(the.queue, early_in, 7, NULL);
    CHECK_WORDS(early_in, stepped(100 + left + i, 7));
    open_gate(holding, 0);
    CHECK_WORDS(late_in, left + i);
}

TEST(one_tag_keeps_its_order_whichever_message_is_ready_first) {
    set_up_ranks();
    for (int held = 0; held < 2; held++) {
        slc_buffer *out[] = {new_words(WORDS, 1), new_words(WORDS, 2)}, *in[] = {new_blank(BYTES), new_blank(BYTES)};
        gate *holding = hold(the.queue, slc_write(held ? in[0] : out[0]), NULL);
        for (int k = 0; k < 2; k++) send_right(slc_read(out[k]), 0), receive_from_left(slc_write(in[k]), 0);
        let_others_start();
        open_gate(holding, 0);
        CHECK_WORDS(in[0], 1 + i);
        CHECK_WORDS(in[1], 2 + i);
    }
}

TEST(collectives_keep_their_order_though_ranks_differ_in_which_is_ready) {
    set_up_ranks();
    slc_buffer *words[] = {new_words(WORDS, 0), new_words(WORDS, 5000)};
    gate *holding = hold(the.queue, slc_write(words[rank % 2]), NULL);
    sum_in_place(words[0]);
    sum_in_place(words[1]);
    let_others_start();
    open_gate(holding, 0);
    CHECK_WORDS(words[0], ranks * i);
    CHECK_WORDS(words[1], ranks * (5000 + i));
}

#define CHECK_REDUCTIONS(type, name)                                                                                   \
    for (slc_operation operation = SLC_SUM; operation <= SLC_MAX; operation++) {                                       \
        type given[] = {(type)(rank - 1), 0}, expected = (type)-1;                                                     \
        for (int other = 1; other < ranks; other++) {                                                                  \
            type value = (type)(other - 1);                                                                            \
            if (operation == SLC_SUM)                                                                                  \
                expected += value;                                                                                     \
            else if ((value > expected) == (operation == SLC_MAX))                                                     \
                expected = value;                                                                                      \
        }                                                                                                              \
        slc_buffer *pair = new_wrap(memcpy(test_memory(sizeof given), given, sizeof given), sizeof given, NULL);       \
        CHECK_OK(slc_mpi_all_reduce(the.queue, mpi, operation, name,                                                   \
                                    slc_part(pair, SLC_WRITE, sizeof(type), SLC_TO_END),                               \
                                    slc_part(pair, SLC_READ, 0, sizeof(type)), NULL));                                 \
        CHECK_BYTES(read_range(pair, sizeof(type), sizeof(type)), &expected, sizeof(type));                            \
    }

TEST(all_reduce_knows_every_type_and_operation) {
    set_up_ranks();
    CHECK_REDUCTIONS(int32_t, SLC_I32)
    CHECK_REDUCTIONS(uint32_t, SLC_U32)
    CHECK_REDUCTIONS(int64_t, SLC_I64)
    CHECK_REDUCTIONS(uint64_t, SLC_U64)
    CHECK_REDUCTIONS(float, SLC_F32)
    CHECK_REDUCTIONS(double, SLC_F64)
}

TEST(all_reduce_takes_tiles) {
    set_up_ranks();
    slc_buffer *grid = new_words(WORDS, 0); /* the first column's sum goes into the first row */
    CHECK_OK(slc_mpi_all_reduce(the.queue, mpi, SLC_SUM, SLC_U32, words_of(grid, SLC_WRITE, 0, 32),
                                slc_tile(grid, SLC_READ, 0, 4, 32, 128), NULL));
    CHECK_WORDS(grid, i < 32 ? ranks * 32 * i : i);
}

TEST(a_plan_exchanges_and_reduces_on_every_replay) {
    set_up_ranks();
    size_t count = 1 << 16;
    slc_buffer *out = new_words(count, rank), *in = new_blank(4 * count), *total = new_words(1, 1);
    slc_graph *graph = start_recording(the.queue);
    send_right(slc_read(out), 0);
    receive_from_left(slc_write(in), 0);
    step_into(the.queue, in, out, 9, NULL);
    sum_in_place(total);
    slc_plan *plan = finish_recording(graph, NULL);
    for (int k = 0; k < 3; k++) CHECK_OK(slc_replay(the.queue, plan, NULL));
    CHECK_WORDS(out, stepped(stepped(stepped((rank + 3 * ranks - 3) % ranks + i, 9), 9), 9));
    CHECK_WORDS(total, ranks * ranks * ranks);

    destroy_mpi(NULL);
    CHECK_OK(slc_replay(the.queue, plan, NULL));
    CHECK_ERROR(slc_queue_wait(the.queue), SLC_TASK_FAILED, "its slc_mpi has been destroyed");
}

TEST(destroying_waits_for_thousands_of_sequences) {
    set_up_ranks();
    enum { TAGS = 2100 };
    slc_buffer *out = new_words(TAGS, rank), *in = new_blank(4 * TAGS);
    for (int tag = 0; tag < TAGS; tag++) {
        send_right(words_of(out, SLC_READ, tag, 1), tag);
        receive_from_left(words_of(in, SLC_WRITE, TAGS - 1 - tag, 1), TAGS - 1 - tag);
    }
    destroy_mpi(NULL);
    CHECK_WORDS(in, left + i);
}

TEST(a_message_of_another_size_fails_its_receive) {
    set_up_ranks();
    slc_buffer *out = new_words(WORDS, 0), *in = new_words(WORDS, 0);
    send_right(words_of(out, SLC_READ, 0, 3), 0);
    receive_from_left(words_of(in, SLC_WRITE, 0, 4), 0);
    CHECK_ERROR(slc_queue_wait(the.queue), SLC_TASK_FAILED,
                "with tag 0: the message has 12 bytes, but the range has 16");
    send_right(words_of(out, SLC_READ, 0, 5), 1);
    receive_from_left(words_of(in, SLC_WRITE, 0, 4), 1);
    CHECK_ERROR(slc_queue_wait(the.queue), SLC_TASK_FAILED,
                test_format("slc_mpi_receive from rank %d with tag 1", left));
}

TEST(no_message_takes_the_place_of_a_skipped_one) {
    set_up_ranks();
    slc_buffer *tainted = new_words(WORDS, 0), *sound = new_words(WORDS, 0);
    slc_event **later = new_slot();
    fail_task(the.queue, slc_write(tainted), NULL);
    send_right(slc_read(tainted), 0);
    CHECK_OK(slc_mpi_send(the.queue, mpi, slc_read(sound), right, 0, EVENT(later)));
    CHECK_STATUS(slc_event_wait(*later), SLC_SKIPPED);
    CHECK_ERROR(slc_queue_wait(the.queue), SLC_TASK_FAILED, FAILURE_MESSAGE);
}

TEST(the_null_rank_touches_nothing) {
    set_up_ranks();
    slc_buffer *words = new_blank(BYTES);
    slc_event **event = new_slot();
    count_from(the.queue, words, 4, NULL);
    CHECK_OK(slc_mpi_receive(the.queue, mpi, slc_discard(words), MPI_PROC_NULL, 0, EVENT(event)));
    CHECK_OK(slc_event_wait(*event));
    CHECK_WORDS(words, 4 + i);
}

TEST(misuse_gets_a_message) {
    set_up_ranks();
    slc_buffer *words = new_words(WORDS, 0);
    slc_arg all = slc_write(words), half = words_of(words, SLC_WRITE, 0, 512), odd = slc_part(words, SLC_WRITE, 0, 12);
    slc_queue *q = the.queue;
    CHECK_ERROR(slc_mpi_send(q, NULL, all, 0, 0, NULL), SLC_INVALID, "slc_mpi_send: `mpi` is NULL");
    CHECK_ERROR(slc_mpi_send(q, mpi, all, ranks, 0, NULL), SLC_INVALID, test_format("the rank is %d", ranks));
    CHECK_ERROR(slc_mpi_send(q, mpi, slc_pointer(&rank), 0, 0, NULL), SLC_INVALID, "`from` must be a range or tile");
    CHECK_ERROR(slc_mpi_send(q, mpi, words_of(words, SLC_READ, 1, WORDS), 0, 0, NULL), SLC_INVALID, "slc_mpi_send: ");
    CHECK_ERROR(slc_mpi_send(q, mpi, slc_part(words, SLC_READ, 0, 1ul << 31), 0, 0, NULL), SLC_LIMIT, "at most");
    CHECK_ERROR(slc_mpi_receive(q, mpi, all, MPI_ANY_SOURCE, 0, NULL), SLC_INVALID, "slc_mpi_receive: the rank is");
    CHECK_ERROR(slc_mpi_receive(q, mpi, all, 0, MPI_ANY_TAG, NULL), SLC_INVALID, "the tag is");
    CHECK_ERROR(slc_mpi_receive(q, mpi, slc_read(words), 0, 0, NULL), SLC_INVALID, "`to` is written");
    CHECK_ERROR(slc_mpi_all_reduce(q, mpi, SLC_SUM, SLC_I32, all, half, NULL), SLC_INVALID, "2048 bytes, but `to` has");
    CHECK_ERROR(slc_mpi_all_reduce(q, mpi, SLC_SUM, SLC_F64, odd, odd, NULL), SLC_INVALID, "the type's 8 bytes");
    CHECK_ERROR(slc_mpi_all_reduce(q, mpi, 0, SLC_F64, all, all, NULL), SLC_INVALID, "0 is not an slc_operation");
    slc_mpi *other;
    CHECK_ERROR(slc_mpi_create(the.context, MPI_COMM_NULL, &other), SLC_INVALID, "MPI_COMM_NULL");
    CHECK_ERROR(slc_mpi_create(NULL, MPI_COMM_WORLD, &other), SLC_INVALID, "`context` is not a context");
}

TEST(a_recorded_range_that_is_made_smaller_fails_its_replay) {
    set_up_ranks();
    slc_event **node = new_slot();
    slc_graph *graph = start_recording(the.queue);
    CHECK_OK(slc_mpi_send(the.queue, mpi, slc_read(new_words(WORDS, 0)), right, 0, EVENT(node)));
    slc_plan *plan = finish_recording(graph, NULL);
    slc_arg smaller = slc_read(new_words(1, 0));
    CHECK_OK(slc_plan_set_arg(plan, *node, 2, &smaller));
    CHECK_OK(slc_replay(the.queue, plan, NULL));
    CHECK_ERROR(slc_queue_wait(the.queue), SLC_TASK_FAILED, "use slc_plan_update");
}

TEST(ranks_on_a_node_take_its_devices_in_turn) {
    slc_context *context;
    slc_device *device;
    CHECK_OK(slc_context_create(&(slc_context_options){.devices = "cpu:*", .discrete_cpus = 1}, &context));
    CHECK_OK(slc_mpi_local_device(keep(context), MPI_COMM_WORLD, &device));
    CHECK_EQ(slc_device_describe(device)->index, rank % 2);
}

/* Prints what slc_mpi_create says before MPI has started, at too low a thread level, and after it has ended. */
static int try_wrong_moments(void) {
    slc_context *context;
    int level;
    if (slc_context_create(NULL, &context)) return 1;
    if (slc_mpi_create(context, MPI_COMM_WORLD, &mpi) == SLC_INVALID) printf("before: %s\n", slc_last_error());
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    if (slc_mpi_create(context, MPI_COMM_WORLD, &mpi) == SLC_UNSUPPORTED) printf("during: %s\n", slc_last_error());
    MPI_Finalize();
    if (slc_mpi_create(context, MPI_COMM_WORLD, &mpi) == SLC_INVALID) printf("after: %s\n", slc_last_error());
    return slc_release(context);
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--wrong-moments") == 0) return try_wrong_moments();
    int level;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks;
    int status = test_main(argc, argv);
    if (!status) MPI_Finalize(); /* otherwise the launcher ends the other ranks, which may be waiting for this one */
    return status;
}
