/* Copies and fills. */
#include "support/fixture.h"

typedef enum end_kind { PLAIN, FRESH_BUFFER, BUFFER_HERE, BUFFER_ELSEWHERE, DEVICE_POINTER } end_kind;

/* One end of a copy: BYTES bytes, word i holding first + i. */
static slc_place new_end(end_kind kind, uint32_t first) {
    if (kind == PLAIN) return slc_at(host_words(WORDS, first));
    if (kind == DEVICE_POINTER) {
        slc_place place = slc_at(new_memory(SLC_DEVICE_MEMORY, BYTES));
        CHECK_OK(slc_copy(the.queue, place, slc_at(host_words(WORDS, first)), BYTES, NULL));
        CHECK_OK(slc_queue_wait(the.queue));
        return place;
    }
    slc_buffer *buffer = new_words(WORDS, kind == FRESH_BUFFER ? first : 0xdead);
    if (kind != FRESH_BUFFER)
        count_from(kind == BUFFER_HERE ? the.queue : new_queue_on(the.other, 0), buffer, first, NULL);
    return slc_in(buffer, 0);
}

static slc_place moved_by(slc_place place, size_t bytes) {
    return place.buffer ? slc_in(place.buffer, bytes) : slc_at((const char *)place.pointer + bytes);
}

static void *contents(slc_place place) {
    return place.buffer ? read_range(place.buffer, 0, BYTES) : read_memory(place.pointer, BYTES);
}

static void check_copy(end_kind to_kind, end_kind from_kind, size_t rows) {
    slc_place to = new_end(to_kind, 0), from = new_end(from_kind, 0x01020304);
    char *expected = (char *)host_words(WORDS, 0), *source = (char *)host_words(WORDS, 0x01020304);
    for (size_t row = 0; row < rows; row++) memcpy(expected + 3 + row * 101, source + 10 + row * 77, 53);
    if (rows == 1)
        CHECK_OK(slc_copy(the.queue, moved_by(to, 3), moved_by(from, 10), 53, NULL));
    else
        CHECK_OK(slc_copy_2d(the.queue, moved_by(to, 3), 101, moved_by(from, 10), 77, 53, rows, NULL));
    CHECK_BYTES(contents(to), expected, BYTES);
    CHECK_BYTES(contents(from), source, BYTES);
}

static void check_copies(end_kind last, size_t rows) {
    set_up();
    for (end_kind to = PLAIN; to <= last; to++)
        for (end_kind from = PLAIN; from <= last; from++)
            if (last != DEVICE_POINTER || to == last || from == last) check_copy(to, from, rows);
}

DEVICE_TEST(a_copy_joins_buffers_and_plain_memory_at_any_offset) { check_copies(BUFFER_ELSEWHERE, 1); }

DEVICE_TEST(a_copy_takes_device_pointers_at_either_end) { check_copies(DEVICE_POINTER, 1); }

DEVICE_TEST(a_2d_copy_joins_buffers_and_plain_memory_of_any_pitch) { check_copies(BUFFER_ELSEWHERE, 37); }

DEVICE_TEST(a_2d_copy_takes_device_pointers_at_either_end) { check_copies(DEVICE_POINTER, 37); }

DEVICE_TEST(a_copy_gathers_a_source_that_is_spread_over_memories) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    step_part(the.queue, x, 0, 100, 1);
    step_part(new_queue_on(the.other, 0), x, 100, 100, 2);
    uint32_t *result = test_memory(BYTES);
    CHECK_OK(slc_copy(the.queue, slc_at(result), slc_in(x, 0), BYTES, NULL));
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_ARRAY(result, 0, WORDS, i < 200 ? stepped(i, 1 + i / 100) : i);
}

DEVICE_TEST(a_copy_within_one_buffer_must_not_overlap) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_INVALID(slc_copy(the.queue, slc_in(x, 399), slc_in(x, 0), 400, NULL));
    CHECK_INVALID(slc_copy(the.queue, slc_in(x, 0), slc_in(x, 0), 1, NULL));
    CHECK_OK(slc_copy(the.queue, slc_in(x, 400), slc_in(x, 0), 400, NULL));
    CHECK_WORDS(x, i < 200 ? i % 100 : i);
}

DEVICE_TEST(a_2d_copy_may_move_one_column_of_a_matrix_to_another) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_INVALID(slc_copy_2d(the.queue, slc_in(x, 4), 128, slc_in(x, 0), 128, 8, 32, NULL));
    CHECK_OK(slc_copy_2d(the.queue, slc_in(x, 8), 128, slc_in(x, 0), 128, 8, 32, NULL));
    CHECK_WORDS(x, i % 32 == 2 || i % 32 == 3 ? i - 2 : i);
}

DEVICE_TEST(plain_memory_is_used_when_the_copy_runs) {
    set_up();
    slc_buffer *x = new_blank(BYTES);
    uint32_t *source = host_words(WORDS, 0), *result = test_memory(BYTES);
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    gate *held = hold(queue, NO_RANGE, NULL);
    CHECK_OK(slc_copy(queue, slc_in(x, 0), slc_at(source), BYTES, NULL));
    CHECK_OK(slc_copy(queue, slc_at(result), slc_in(x, 0), BYTES, NULL));
    source[5] = 55;
    CHECK_ARRAY(result, 0, WORDS, 0);
    open_gate(held, 0);
    CHECK_OK(slc_queue_wait(queue));
    CHECK_ARRAY(result, 0, WORDS, i == 5 ? 55 : i);
}

DEVICE_TEST(a_copy_sees_plain_memory_that_the_copy_before_it_wrote) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_blank(BYTES);
    uint32_t *between = test_memory(BYTES);
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    for (uint32_t k = 0; k < 200; k++) {
        step_into(queue, x, y, k, NULL);
        CHECK_OK(slc_copy(queue, slc_at(between), slc_in(y, 0), BYTES, NULL));
        CHECK_OK(slc_copy(queue, slc_in(x, 0), slc_at(between), BYTES, NULL));
    }
    CHECK_WORDS(x, stepped_through(i, 200));
}

DEVICE_TEST(a_large_copy_of_plain_memory_arrives_whole) {
    set_up();
    size_t words = (5 << 20) + 3;
    slc_buffer *x = new_blank(words * 4);
    uint32_t *result = test_memory(words * 4);
    CHECK_OK(slc_copy(the.queue, slc_in(x, 0), slc_at(host_words(words, 1)), words * 4, NULL));
    CHECK_OK(slc_copy(the.queue, slc_at(result), slc_in(x, 0), words * 4, NULL));
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_ARRAY(result, 0, words, i + 1);
}

DEVICE_TEST(empty_copies_and_fills_change_nothing_and_keep_order) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *y = new_words(WORDS, 7);
    slc_event **first = new_slot(), **second = new_slot(), **third = new_slot(), **fourth = new_slot();
    gate *held = hold(the.queue, NO_RANGE, EVENT(first));
    CHECK_OK(slc_copy(the.queue, slc_in(x, BYTES), slc_in(y, 0), 0, AFTER_AND_EVENT(first, second)));
    CHECK_OK(slc_copy_2d(the.queue, slc_in(x, 0), 64, slc_in(y, 0), 64, 8, 0, AFTER_AND_EVENT(second, third)));
    fill_words(the.queue, slc_in(x, 0), 0, 1, AFTER_AND_EVENT(third, fourth));
    CHECK_PENDING(*fourth);
    open_gate(held, 0);
    CHECK_OK(slc_event_wait(*fourth));
    CHECK_WORDS(x, i);
}

static void check_fills(end_kind kind) {
    set_up();
    const size_t sizes[] = {1, 2, 3, 4, 5, 8, 12, 16, 24, 64, 128, 129, 256, 1000};
    unsigned char pattern[1000];
    for (size_t s = 0; s < COUNT_OF(sizes); s++)
        for (size_t offset = 0; offset < 4; offset += 3) {
            slc_place to = new_end(kind, 0);
            size_t size = 3000 / sizes[s] * sizes[s];
            unsigned char *expected = (unsigned char *)host_words(WORDS, 0);
            for (size_t b = 0; b < sizes[s]; b++) pattern[b] = (unsigned char)(b * 7 + b / 256 + 1);
            for (size_t b = 0; b < size; b++) expected[offset + b] = pattern[b % sizes[s]];
            CHECK_OK(slc_fill(the.queue, moved_by(to, offset), size, pattern, sizes[s], NULL));
            memset(pattern, 0, sizeof pattern);
            CHECK_BYTES(contents(to), expected, BYTES);
        }
}

DEVICE_TEST(a_fill_of_a_buffer_takes_any_pattern_at_any_offset) { check_fills(FRESH_BUFFER); }

DEVICE_TEST(a_fill_of_device_memory_takes_any_pattern_at_any_offset) { check_fills(DEVICE_POINTER); }

DEVICE_TEST(a_fills_pattern_is_copied_when_it_is_submitted) {
    set_up();
    slc_buffer *x = new_words(1000, 0);
    uint32_t *pattern = host_words(100, 0);
    gate *held = hold(the.queue, slc_write(x), NULL);
    CHECK_OK(slc_fill(the.queue, slc_in(x, 0), 4000, pattern, 400, NULL));
    memset(pattern, 0, 400);
    open_gate(held, 0);
    CHECK_WORDS(x, i % 100);
}

DEVICE_TEST(a_fills_pattern_must_divide_its_size) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_INVALID(slc_fill(the.queue, slc_in(x, 0), 10, "abc", 3, NULL));
    CHECK_INVALID(slc_fill(the.queue, slc_in(x, 0), 10, "abc", 0, NULL));
    CHECK_INVALID(slc_fill(the.queue, slc_in(x, 0), 10, NULL, 1, NULL));
    CHECK_WORDS(x, i);
}
