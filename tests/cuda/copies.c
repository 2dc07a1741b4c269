/* Copies and fills by every route, given one by one and as graphs. */
#include "vendor.h"

#include "backends/cuda/stage.h"

enum { KINDS = 4, PAGEABLE = 3 /* after the three of slc_memory */ };

static unsigned char *new_bytes(int kind, size_t size) {
    return kind == PAGEABLE ? test_memory(size) : new_memory(kind, size);
}

static unsigned char *noise(size_t size, uint32_t seed) {
    unsigned char *bytes = test_memory(size);
    for (size_t i = 0; i < size; i++) bytes[i] = (unsigned char)((seed = seed * 1664525 + 1013904223) >> 24);
    return bytes;
}

static void copy(slc_queue *queue, void *to, const void *from, size_t size) {
    CHECK_OK(slc_copy(queue, slc_at(to), slc_at(from), size, NULL));
}

static slc_graph *start_if(bool recorded, slc_queue *queue) { return recorded ? start_recording(queue) : NULL; }

static void replay_if(slc_graph *graph, slc_queue *queue) {
    if (graph) CHECK_OK(slc_replay(queue, finish_recording(graph, NULL), NULL));
}

DEVICE_TEST(copies_join_any_two_kinds_of_memory) {
    set_up_gpu();
    enum { ROOM = 5 << 20 };
    const struct {
        size_t to, from, row_size, rows, to_pitch, from_pitch;
    } shapes[] = {{0, 0, 8, 1, 8, 8},
                  {1, 2, 333, 1, 333, 333},
                  {4, 8, 12, 100, 20, 64},
                  {0, 16, 65536, 1, 65536, 65536},
                  {3, 0, 65537, 1, 65537, 65537},
                  {0, 0, 8, 20000, 64, 24},
                  {5, 9, 4500001, 1, 4500001, 4500001},
                  {16, 0, 2200000, 2, 2200016, 2300000}};
    const unsigned char *source = noise(ROOM, 1), *background = noise(ROOM, 2);
    unsigned char *expected = test_memory(ROOM), *found = test_memory(ROOM), *from[KINDS], *to[KINDS];
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    for (int kind = 0; kind < KINDS; kind++) {
        to[kind] = new_bytes(kind, ROOM);
        copy(queue, from[kind] = new_bytes(kind, ROOM), source, ROOM);
    }
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        __typeof__(*shapes) s = shapes[i];
        size_t size = s.to + s.rows * s.to_pitch + 32;
        memcpy(expected, background, size);
        gpu_move_rows(&(gpu_box){expected + s.to, source + s.from, s.row_size, s.rows, s.to_pitch, s.from_pitch});
        for (int way = 0; way < 2 * KINDS * KINDS; way++) {
            unsigned char *target = to[way % KINDS];
            copy(queue, target, background, size);
            slc_graph *graph = start_if(way >= KINDS * KINDS, queue);
            CHECK_OK(slc_copy_2d(queue, slc_at(target + s.to), s.to_pitch, slc_at(from[way / KINDS % KINDS] + s.from),
                                 s.from_pitch, s.row_size, s.rows, NULL));
            replay_if(graph, queue);
            copy(queue, found, target, size);
            CHECK_OK(slc_queue_wait(queue));
            if (memcmp(found, expected, size) != 0) FAIL("shape %zu is wrong in way %d", i, way);
        }
    }
}

DEVICE_TEST(fills_take_any_pattern_at_any_alignment) {
    set_up_gpu();
    enum { ROOM = 400000 };
    const size_t pattern_sizes[] = {1, 2, 3, 8, 12, 16, 33, 100, 129, 511, 512, 513, 1300}, counts[] = {1, 5, 300};
    const unsigned char *pattern = noise(1300, 3), *background = noise(ROOM, 4);
    unsigned char *expected = test_memory(ROOM), *found = test_memory(ROOM), *to[KINDS];
    for (int kind = 0; kind < KINDS; kind++) to[kind] = new_bytes(kind, ROOM);
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    for (size_t i = 0; i < COUNT_OF(pattern_sizes) * COUNT_OF(counts) * KINDS * 2; i++) {
        size_t period = pattern_sizes[i % COUNT_OF(pattern_sizes)], size = period * counts[i % COUNT_OF(counts)];
        size_t offset = i % 17, around = offset + size + 32;
        unsigned char *target = to[i % KINDS];
        memcpy(expected, background, around);
        for (size_t k = 0; k < size; k++) expected[offset + k] = pattern[k % period];
        copy(queue, target, background, around);
        slc_graph *graph = start_if(i >= COUNT_OF(pattern_sizes) * COUNT_OF(counts) * KINDS, queue);
        CHECK_OK(slc_fill(queue, slc_at(target + offset), size, pattern, period, NULL));
        replay_if(graph, queue);
        copy(queue, found, target, around);
        CHECK_OK(slc_queue_wait(queue));
        CHECK_BYTES(found, expected, around);
    }
}

DEVICE_TEST(a_large_pageable_copy_arrives_whole) {
    set_up_gpu();
    size_t size = (70 << 20) + 13;
    unsigned char *source = noise(size, 5), *back = test_memory(size), *device = new_memory(SLC_DEVICE_MEMORY, size);
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    copy(queue, device, source, size);
    copy(queue, back, device, size);
    CHECK_OK(slc_queue_wait(queue));
    CHECK_BYTES(back, source, size);
}

/* The value goes to the host and back on every round, with no wait. */
DEVICE_TEST(an_upload_sees_the_download_before_it) {
    set_up_gpu();
    enum { ROUNDS = 300 };
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    for (int recorded = 0; recorded < 2; recorded++) {
        uint32_t *host = host_words(1, 7);
        slc_buffer *value = new_blank(4);
        slc_graph *graph = start_if(recorded, queue);
        slc_plan *plan = NULL;
        for (int i = 0; i < ROUNDS; i++) {
            if (!plan) {
                CHECK_OK(slc_copy(queue, slc_in(value, 0), slc_at(host), 4, NULL));
                step(queue, value, 1, NULL);
                CHECK_OK(slc_copy(queue, slc_at(host), slc_in(value, 0), 4, NULL));
            }
            if (graph && !plan) plan = finish_recording(graph, NULL);
            if (plan) CHECK_OK(slc_replay(queue, plan, NULL));
        }
        CHECK_OK(slc_queue_wait(queue));
        uint32_t expected = 7;
        for (int i = 0; i < ROUNDS; i++) expected = stepped(expected, 1);
        CHECK_EQ(*host, expected);
    }
}

DEVICE_TEST(replays_in_flight_keep_their_own_staged_bytes) {
    set_up_gpu();
    enum { ROUNDS = 20000 };
    uint32_t *inputs = host_words(ROUNDS, 100), *results = host_words(ROUNDS, 0);
    slc_buffer *value = new_blank(4);
    for (uint32_t i = 0; i < ROUNDS; i++) {
        CHECK_OK(slc_copy(the.queue, slc_in(value, 0), slc_at(inputs + i), 4, NULL));
        step(the.queue, value, i, NULL);
        CHECK_OK(slc_copy(the.queue, slc_at(results + i), slc_in(value, 0), 4, NULL));
    }
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_ARRAY(results, 0, ROUNDS, stepped(100 + i, i));
}
