/* A recorded sequence takes every kind of argument, and values and ranges that change from turn to turn. */
#include "support/loops.h"

#include <string.h>

enum { LENGTH = 80, ARENA = 4096, PATIENCE = 200 /* turns */ };

static const char SOURCE[] =
    "typedef struct pair { uint a, b; } pair;\n"
    "kernel void mix_in(global uint *sum, global const uint *from, global uint *to, local uint *shared, pair k) {\n"
    "    *shared = *sum * 31 + *from + k.a * k.b;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    *sum = *to = *shared;\n"
    "}\n";

/* Each launch adds a word to a sum, and stores that in another word. */
typedef struct words {
    slc_kernel *kernel;
    slc_buffer *sums[2], *all;
    uint32_t expected_sums[2], expected[ARENA];
    uint32_t turn, chains;
    bool changes_values, changes_ranges, uses_tiles, asks_for_events;
} words;

static words *set_up_words(words options) {
    static words made;
    set_up_counting();
    made = options;
    made.chains += !made.chains;
    made.kernel = kernel_of(new_program(SOURCE), "mix_in");
    for (uint32_t i = 0; i < 2; i++) made.sums[i] = new_words(1, 0);
    made.all = new_words(ARENA, 0);
    for (uint32_t i = 0; i < ARENA; i++) made.expected[i] = i;
    CHECK_OK(slc_prefetch(the.queue, made.all, 0, SLC_TO_END, NULL));
    return &made;
}

static slc_arg word_at(const words *its, slc_access access, size_t at) {
    return its->uses_tiles ? slc_tile(its->all, access, at * 4, 4, 2, 8) : slc_part(its->all, access, at * 4, 4);
}

static slc_status launch_one(words *its, uint32_t i, size_t from, size_t to, slc_event **event) {
    uint32_t k[2] = {i, its->changes_values ? its->turn : 3}, *sum = &its->expected_sums[i % its->chains];
    slc_status status = slc_launch(the.queue, its->kernel, slc_in_groups(slc_range1(1), 1, 1, 1),
                                   SLC_ARGS(slc_write(its->sums[i % its->chains]), word_at(its, SLC_READ, from),
                                            word_at(its, SLC_WRITE, to), slc_local(4), slc_bytes(k, sizeof k)),
                                   event ? &(slc_submit){.event = event} : NULL);
    if (!status) its->expected[to] = *sum = *sum * 31 + its->expected[from] + k[0] * k[1];
    return status;
}

static void launch_some(words *its, uint32_t first, uint32_t end, slc_event **events) {
    for (uint32_t i = first; i < end; i++) {
        size_t shift = its->changes_ranges && i % 8 == 0 ? its->turn : 0;
        CHECK_OK(launch_one(its, i, (4 * i + shift * 7) % 2000, 2000 + (4 * i + shift * 5) % 2000,
                            events ? &events[i] : NULL));
    }
}

/* Gives how many of its launches were taken as a repeat. */
static uint64_t run_turn(words *its) {
    slc_event *events[LENGTH] = {0};
    mark();
    launch_some(its, 0, LENGTH, its->asks_for_events ? events : NULL);
    for (uint32_t i = 0; its->asks_for_events && i < LENGTH; i++) {
        CHECK_OK(slc_event_wait(events[i]));
        CHECK_OK(slc_release(events[i]));
    }
    CHECK_OK(slc_queue_wait(the.queue));
    its->turn++;
    return counted(SLC_REPEATED_COMMANDS);
}

static void check_values(const words *its) {
    for (uint32_t i = 0; i < 2; i++) CHECK_EQ(*(uint32_t *)read_range(its->sums[i], 0, 4), its->expected_sums[i]);
    CHECK(!memcmp(read_range(its->all, 0, sizeof its->expected), its->expected, sizeof its->expected));
}

static words *learnt(words options) {
    words *its = set_up_words(options);
    if (!replay_is_on()) SKIP("does not apply: replay is off");
    for (int running = 0; running < 3; running = run_turn(its) == LENGTH ? running + 1 : 0)
        if (its->turn == PATIENCE) FAIL("after %d turns the launches are still taken one by one", PATIENCE);
    return its;
}

DEVICE_TEST(a_sequence_takes_ranges_structs_and_local_memory) { check_values(learnt((words){0})); }
DEVICE_TEST(a_sequence_takes_tiles) { check_values(learnt((words){.uses_tiles = true})); }
DEVICE_TEST(a_sequence_takes_values_that_change) { check_values(learnt((words){.changes_values = true})); }
DEVICE_TEST(a_chain_takes_ranges_that_change) { check_values(learnt((words){.changes_ranges = true})); }

DEVICE_TEST(launches_with_events_run_rightly_in_a_loop) {
    words *its = set_up_words((words){.asks_for_events = true});
    uint64_t repeated = 0;
    while (its->turn < 10) repeated = run_turn(its);
    check_values(its);
    CHECK_EQ(repeated, replay_is_on() && !on_backend("cpu") ? LENGTH : 0);
}

DEVICE_TEST(a_query_ends_a_sequence_only_if_its_launch_is_deferred) {
    words *its = learnt((words){0});
    slc_event **other = new_slot();
    gate *held_up = hold(new_queue(0), slc_write(new_blank(4)), EVENT(other));
    for (int turn = 0; turn < 8; turn++) run_turn(its);
    bool has_ended;
    mark();
    launch_some(its, 0, LENGTH / 2, NULL);
    CHECK_OK(slc_event_query(*other, &has_ended));
    launch_some(its, LENGTH / 2, LENGTH, NULL);
    CHECK_EQ(counted(SLC_REPEATED_COMMANDS), LENGTH);
    open_gate(held_up, 0);
    check_values(its);
    if (on_backend("cpu")) return; /* where launches with events are not deferred */

    slc_event *events[LENGTH];
    run_turn(its);
    launch_some(its, 0, 2, events);
    for (has_ended = false; !has_ended;) CHECK_OK(slc_event_query(events[1], &has_ended));
    for (int i = 0; i < 2; i++) CHECK_OK(slc_release(events[i]));
    check_values(its);
}

/* Its recorded edges might not hold for other ranges. */
DEVICE_TEST(a_sequence_with_branches_does_not_take_ranges_that_change) {
    words *its = set_up_words((words){.changes_ranges = true, .chains = 2});
    while (its->turn < 60) CHECK_EQ(run_turn(its), 0);
    check_values(its);
}

DEVICE_TEST(turns_that_are_in_flight_together_keep_their_own_values) {
    words *its = learnt((words){.changes_values = true, .changes_ranges = true});
    mark();
    for (int turns = 0; turns < 200; turns++, its->turn++) launch_some(its, 0, LENGTH, NULL);
    check_values(its);
    CHECK_GT(counted(SLC_REPEATED_COMMANDS), 0);
}

DEVICE_TEST(a_changed_launch_is_checked_and_a_refusal_costs_the_others_nothing) {
    words *its = learnt((words){.changes_ranges = true});
    launch_some(its, 0, 8, NULL);
    CHECK_ERROR(launch_one(its, 8, ARENA, 0, NULL), SLC_INVALID, "past the end");
    launch_some(its, 8, LENGTH, NULL);
    check_values(its);
}

DEVICE_TEST(a_range_that_changes_is_fetched_and_makes_only_its_own_bytes_stale) {
    words *its = learnt((words){.changes_ranges = true});
    check_values(its);
    for (int turns = 0; turns < 4; turns++) {
        uint32_t *word, at = its->turn * 7 % 2000;
        CHECK_OK(slc_map(its->all, SLC_DISCARD, at * 4, 4, (void **)&word));
        its->expected[at] = *word = 12345;
        CHECK_OK(slc_unmap(its->all, word));
        run_turn(its);
        mark();
        check_values(its);
        CHECK_LE(counted(SLC_BYTES_FROM_DEVICE), 4 * LENGTH + 4);
    }
}
