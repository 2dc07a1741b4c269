/* SLUICE_CHECK names what a kernel does beyond what its launch declared. */
#include "support/fixture.h"

static const char SOURCE[] =
    "constant int table[] = {1, 2};\n"
    "int look(constant int *in, int i) { return in[i]; }\n"
    "void put(global int *to) { vstore2((int2)(1), 0, to); }\n"
    "kernel void shift(global const int *in, global int *out, int by) {\n"
    "    int i = get_global_id(0);\n"
    "    out[i] = in[i + by] + look(table, i & 1);\n"
    "}\n"
    "kernel void sneak(global int *x) { global int *p = x; if (get_global_id(0) == 5) put(p + 2); }\n"
    "kernel void count(global int *x, int clear) { if (clear) x[1] = 0;\n"
    "    atomic_inc(x + 1); }\n"
    "kernel void part(global int *x, int few) {\n"
    "    if (get_local_id(0) < few) barrier(CLK_LOCAL_MEM_FENCE);\n"
    "}\n"
    "kernel void all_but(global int *x, int skipped) { if (get_global_id(0) != skipped) x[get_global_id(0)] = 7; }\n"
    "kernel void move(global const int *in, global int *out) { out[get_global_id(0)] = in[get_global_id(0)]; }\n"
    "int peek(local int *from, int i) { return from[i]; }\n"
    "kernel void share(global int *out, local int *given, int own_by, int given_by, int peek_by) {\n"
    "    local int first[4][8], second[32];\n"
    "    int i = get_local_id(0);\n"
    "    second[i] = first[(i + own_by) / 8][(i + own_by) % 8] = i;\n"
    "    given[i + given_by] = i;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    out[i] = peek(second, 31 - i + peek_by) + given[i] + work_group_reduce_max(first[3][7]);\n"
    "}\n"
    "kernel void fetch(global const int *in, int count) {\n"
    "    local int near[8];\n"
    "    event_t done = async_work_group_copy(near, in, count, 0);\n"
    "    wait_group_events(1, &done);\n"
    "}\n";

static slc_program *program;

static void set_up_checking(void) {
    test_setenv("SLUICE_TEST_DEVICE", "cpu:1");
    test_setenv("SLUICE_CHECK", "1");
    set_up_with((slc_context_options){0});
    program = new_program(SOURCE);
}

static slc_status outcome(const char *kernel, slc_range range, const slc_arg *args, size_t count) {
    CHECK_OK(slc_launch(the.queue, kernel_of(program, kernel), range, args, count, NULL));
    return slc_queue_wait(the.queue);
}

TEST(a_kernel_that_keeps_its_word_passes) {
    set_up_checking();
    slc_buffer *in = new_words(WORDS, 0), *out = new_blank(BYTES);
    CHECK_OK(outcome("shift", slc_range1(WORDS), SLC_ARGS(slc_read(in), slc_discard(out), slc_i32(0))));
    CHECK_WORDS(out, i + 1 + i % 2);
    CHECK_OK(outcome("count", slc_range1(1), SLC_ARGS(slc_discard(out), slc_i32(1))));
    CHECK_OK(outcome("part", slc_in_groups(slc_range1(16), 8, 1, 1), SLC_ARGS(slc_read(in), slc_i32(8))));
    /* Bytes that another argument reads are fetched. */
    CHECK_OK(outcome("shift", slc_range1(WORDS), SLC_ARGS(slc_read(in), slc_discard(in), slc_i32(0))));
}

TEST(a_loop_that_has_settled_is_checked_too) {
    set_up_checking();
    slc_buffer *in = new_words(8, 0), *out = new_words(8, 0);
    for (int i = 0; i < 3; i++)
        CHECK_OK(outcome("shift", slc_range1(8), SLC_ARGS(slc_read(in), slc_write(out), slc_i32(0))));
    CHECK_ERROR(outcome("shift", slc_range1(8), SLC_ARGS(slc_read(in), slc_write(out), slc_i32(1))), SLC_INVALID,
                "outside its declared range");
}

TEST(an_access_outside_the_range_is_named) {
    set_up_checking();
    slc_buffer *both = new_words(WORDS, 0);
    CHECK_ERROR(
        outcome("shift", slc_range1(8),
                SLC_ARGS(words_of(both, SLC_READ, 0, 8), words_of(both, SLC_WRITE, 8, 8), slc_i32(1))),
        SLC_INVALID,
        ":6: work-item (7, 0, 0) of kernel shift reads 4 bytes at offset 32 of argument 0, \"global const int *in\", "
        "outside its declared range of 32 bytes");
    CHECK_ERROR(outcome("shift", slc_range1(8),
                        SLC_ARGS(slc_read(new_words(8, 0)), slc_tile(new_words(WORDS, 0), SLC_WRITE, 0, 16, 4, 64),
                                 slc_i32(0))),
                SLC_INVALID,
                "(4, 0, 0) of kernel shift writes 4 bytes at offset 16 of argument 1, \"global int *out\", outside its "
                "declared tile");
}

TEST(a_write_to_a_range_that_is_only_read_is_named_and_not_made) {
    set_up_checking();
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_ERROR(outcome("sneak", slc_range1(8), SLC_ARGS(slc_read(x))), SLC_INVALID,
                ":3: work-item (5, 0, 0) of kernel sneak writes 4 bytes at offset 8 of argument 0, \"global int *x\", "
                "which is declared SLC_READ");
    CHECK_WORDS(x, i);
}

TEST(a_read_of_discarded_bytes_is_named) {
    set_up_checking();
    CHECK_ERROR(outcome("count", slc_range1(8), SLC_ARGS(slc_discard(new_words(WORDS, 0)), slc_i32(0))), SLC_INVALID,
                ":10: work-item (0, 0, 0) of kernel count reads 4 bytes at offset 4 of argument 0, \"global int *x\", "
                "which is declared SLC_DISCARD");
}

static slc_status read_words(slc_buffer *x, size_t first, size_t count) {
    return outcome("move", slc_range1(count),
                   SLC_ARGS(words_of(x, SLC_READ, first, count), slc_discard(new_blank(BYTES))));
}

static void check_first_unwritten(slc_buffer *x, size_t word) {
    CHECK_OK(read_words(x, 0, word));
    CHECK_ERROR(
        read_words(x, 0, WORDS), SLC_INVALID,
        test_format(":15: work-item (%zu, 0, 0) of kernel move reads 4 bytes at offset %zu of argument 0, "
                    "\"global const int *in\", which an earlier command discarded, and nothing has written since",
                    word, word * 4));
}

TEST(a_read_of_what_an_earlier_kernel_left_unwritten_is_named_on_any_cpu_device) {
    set_up_checking();
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_OK(outcome("all_but", slc_range1(WORDS), SLC_ARGS(slc_discard(x), slc_i32(9))));
    check_first_unwritten(x, 9);
    CHECK_OK(read_words(x, 10, WORDS - 10));
    the.queue = new_queue_on(the.host, 0);
    check_first_unwritten(x, 9);
    fill_words(the.queue, slc_in(x, 36), 1, 0, NULL);
    CHECK_OK(read_words(x, 0, WORDS));
}

static int write_all_but_the_last(const slc_call *call) {
    memset(call->args[0], 0, call->sizes[0] - 4);
    return 0;
}

TEST(a_read_of_what_the_host_discarded_and_left_unwritten_is_named) {
    set_up_checking();
    slc_buffer *x = new_words(WORDS, 0);
    void *mapped;
    CHECK_OK(slc_map(x, SLC_DISCARD, 400, 400, &mapped));
    memset(mapped, 0, 200);
    CHECK_OK(slc_unmap(x, mapped));
    check_first_unwritten(x, 150);
    CHECK_OK(read_words(x, 200, WORDS - 200));
    CHECK_OK(slc_host_task(the.queue, write_all_but_the_last, SLC_ARGS(slc_discard(x)), NULL));
    check_first_unwritten(x, WORDS - 1);
}

TEST(a_replay_is_checked_for_unwritten_bytes_too) {
    set_up_checking();
    slc_buffer *x = new_words(WORDS, 0);
    slc_graph *graph = start_recording(the.queue);
    CHECK_OK(slc_launch(the.queue, kernel_of(program, "all_but"), slc_range1(WORDS),
                        SLC_ARGS(slc_discard(x), slc_i32(5)), NULL));
    slc_plan *plan = finish_recording(graph, NULL);
    CHECK_OK(read_words(x, 0, WORDS));
    CHECK_OK(slc_replay(the.queue, plan, NULL));
    check_first_unwritten(x, 5);
}

TEST(data_that_looks_like_the_poison_is_not_named) {
    set_up_checking();
    slc_buffer *x = new_words(WORDS, 0);
    uint32_t *words;
    CHECK_OK(slc_map(x, SLC_DISCARD, 0, BYTES, (void **)&words));
    uint32_t poison = words[0];
    for (uint32_t i = 0; i < WORDS; i++) words[i] = i == 100 ? poison : i;
    CHECK_OK(slc_unmap(x, words));
    CHECK_OK(read_words(x, 0, WORDS));

    slc_buffer *alike = new_blank(BYTES);
    fill_words(the.queue, slc_in(alike, 0), WORDS, poison, NULL);
    CHECK_OK(outcome("move", slc_range1(WORDS), SLC_ARGS(slc_read(alike), slc_discard(x))));
    CHECK_OK(read_words(x, 0, WORDS));
}

static slc_status share(int own_by, int given_by, int peek_by, slc_buffer *out) {
    return outcome("share", slc_in_groups(slc_range1(32), 32, 1, 1),
                   SLC_ARGS(slc_discard(out), slc_local(128), slc_i32(own_by), slc_i32(given_by), slc_i32(peek_by)));
}

TEST(an_access_outside_local_memory_is_named) {
    set_up_checking();
    slc_buffer *out = new_blank(128);
    CHECK_OK(share(0, 0, 0, out));
    CHECK_WORDS(out, 62);
    CHECK_ERROR(
        share(1, 0, 0, out), SLC_INVALID,
        ":20: work-item (31, 0, 0) of kernel share writes 4 bytes at offset 128 of \"first\", outside its 128 bytes "
        "of local memory");
    CHECK_ERROR(share(0, -1, 0, out), SLC_INVALID,
                ":21: work-item (0, 0, 0) of kernel share writes 4 bytes at offset -4 of \"local int *given\"");
    CHECK_ERROR(share(0, 0, 1, out), SLC_INVALID,
                ":16: work-item (0, 0, 0) of kernel share reads 4 bytes at offset 128 of \"second\"");
}

TEST(a_copy_by_the_group_is_checked_at_the_line_that_calls_it) {
    set_up_checking();
    slc_range group = slc_in_groups(slc_range1(4), 4, 1, 1);
    CHECK_OK(outcome("fetch", group, SLC_ARGS(slc_read(new_words(WORDS, 0)), slc_i32(8))));
    CHECK_ERROR(outcome("fetch", group, SLC_ARGS(slc_read(new_words(WORDS, 0)), slc_i32(9))), SLC_INVALID,
                ":27: work-item (0, 0, 0) of kernel fetch writes 4 bytes at offset 32 of \"near\"");
}

TEST(a_barrier_that_some_miss_is_named) {
    set_up_checking();
    CHECK_ERROR(
        outcome("part", slc_in_groups(slc_range1(16), 8, 1, 1), SLC_ARGS(slc_read(new_words(WORDS, 0)), slc_i32(5))),
        SLC_INVALID, ":12: work-item (5, 0, 0) of kernel part does not reach this barrier");
}

static const char RACES[] =
    "#define ME get_local_id(0)\n"
    "kernel void reverse(global int *x, int waits) { local int near[16]; near[ME] = x[get_global_id(0)];\n"
    "    if (waits) barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    x[get_global_id(0)] = near[15 - ME]; }\n"
    "kernel void sum(global int *x, int how) { if (how == 0) *x += 1; if (how == 1) atomic_inc(x); if (how == 2) *x = "
    "7; }\n"
    "kernel void across(global int *x, int by) { int i = get_global_id(0), v = x[(i + by) % 32];\n"
    "    barrier(CLK_GLOBAL_MEM_FENCE); x[i] = v + 1; }\n"
    "kernel void bytes(global int *x, int step) { ((global char *)x)[get_global_id(0) / step] = 1 + get_global_id(0); "
    "}\n"
    "kernel void lanes(global int *x, int by) { local int near[16]; near[ME] = ME + 1;\n"
    "    sub_group_barrier(CLK_LOCAL_MEM_FENCE); x[get_global_id(0)] = near[ME ^ by]; }\n"
    "kernel void tally(global int *x, int waits) { local int n; if (!ME) n = 0;\n"
    "    if (waits) barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    atomic_inc(&n); }\n"
    "kernel void last_sums(global int *x, int unused) { if (ME) return;\n"
    "    x[1 + get_group_id(0)] = 5; mem_fence(CLK_GLOBAL_MEM_FENCE);\n"
    "    if (atomic_inc(x) == 1) x[3] = x[1] + x[2]; }\n"
    "kernel void last_lanes(global int *x, int unused) { int i = get_global_id(0), seen = 0; x[1 + i] = 5;\n"
    "    sub_group_barrier(CLK_GLOBAL_MEM_FENCE); if (!get_sub_group_local_id()) seen = atomic_inc(x) + 1;\n"
    "    if (sub_group_broadcast(seen, 0) == 2 * get_num_sub_groups()) x[64 + i] = x[1 + 16]; }\n"
    "kernel void pairs(global int *x, int overlaps) { global int4 *v = (global int4 *)x + get_global_id(0) / 2;\n"
    "    if (ME % 2) v->zw = v->zw + 1; else v->xy = (overlaps ? v->yz : v->yx) + 1; }\n"
    "kernel void wide(global int *x, int at) { if (!get_global_id(0)) x[16] = ((global int4 *)(x + at))->x + (*(global "
    "int4 *)(x + at)).y + any(*(global int4 *)(x + at)); }\n"
    "kernel void halves(global int *x, int at) { if (!get_global_id(0)) x[16] = vloada_half4(1, (global half *)x + "
    "at).x; }\n";

static slc_status in_two_groups(const char *kernel, int number) {
    return outcome(kernel, slc_in_groups(slc_range1(32), 16, 1, 1),
                   SLC_ARGS(slc_write(new_words(WORDS, 0)), slc_i32(number)));
}

TEST(a_missing_barrier_is_named) {
    set_up_checking();
    program = new_program(RACES);
    CHECK_OK(in_two_groups("reverse", 1));
    CHECK_ERROR(in_two_groups("reverse", 0), SLC_INVALID,
                ":2: work-item (8, 0, 0) of kernel reverse writes local memory that work-item (7, 0, 0) read at "
                "<source>:4, with no barrier between");
    CHECK_OK(in_two_groups("lanes", 1));
    CHECK_ERROR(in_two_groups("lanes", 8), SLC_INVALID, "with no barrier between");
    CHECK_OK(in_two_groups("tally", 1));
    CHECK_ERROR(in_two_groups("tally", 0), SLC_INVALID, "that work-item (0, 0, 0) wrote");
}

TEST(a_race_is_named_unless_it_changes_nothing_or_atomics_order_it) {
    set_up_checking();
    program = new_program(RACES);
    CHECK_ERROR(in_two_groups("sum", 0), SLC_INVALID,
                "(1, 0, 0) of kernel sum writes global memory that work-item (0, 0, 0) wrote");
    CHECK_OK(in_two_groups("sum", 1));
    CHECK_OK(in_two_groups("sum", 2));
    CHECK_OK(in_two_groups("across", 0));
    CHECK_ERROR(in_two_groups("across", 16), SLC_INVALID, "and nothing orders the two");
    CHECK_OK(in_two_groups("bytes", 1));
    CHECK_ERROR(in_two_groups("bytes", 2), SLC_INVALID, "writes global memory");
    CHECK_OK(in_two_groups("last_sums", 0));
    CHECK_OK(in_two_groups("last_lanes", 0));
    CHECK_OK(in_two_groups("pairs", 0));
    CHECK_ERROR(in_two_groups("pairs", 1), SLC_INVALID, "writes global memory that work-item (0, 0, 0) read");
}

TEST(a_misaligned_vector_is_named) {
    set_up_checking();
    program = new_program(RACES);
    CHECK_OK(in_two_groups("wide", 4));
    CHECK_ERROR(in_two_groups("wide", 1), SLC_INVALID, "needs an alignment of 16 bytes, at an address that is 4 past");
    CHECK_OK(in_two_groups("halves", 4));
    CHECK_ERROR(in_two_groups("halves", 2), SLC_INVALID, "needs an alignment of 8 bytes");
}
