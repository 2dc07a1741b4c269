/* slc_reduce. */
#include "support/fixture.h"

#include <math.h>

static slc_buffer *new_copy_of(const void *bytes, size_t size) {
    slc_buffer *buffer = NULL;
    CHECK_OK(slc_buffer_create(the.context, size, bytes, &buffer));
    return keep(buffer);
}

/* Checks the three operations for one type, over lengths around the sizes that groups and vectors come in.
 * Element n is `element`, and sums are exact in any order. Of none they are 0, `highest` and `lowest`. */
#define CHECK_REDUCTIONS(element_type, type, element, lowest, highest)                                                 \
    do {                                                                                                               \
        const size_t counts[] = {0, 1, 2, 63, 257, 4097, 100003};                                                      \
        element_type values[100004];                                                                                   \
        for (size_t n = 0; n < COUNT_OF(values); n++) values[n] = (element_type)(element);                             \
        slc_buffer *from = new_copy_of(values, sizeof values), *to = new_words(10, 0);                                 \
        for (size_t c = 0; c < COUNT_OF(counts); c++) {                                                                \
            element_type expected[3] = {0, highest, lowest};                                                           \
            for (size_t n = 1; n <= counts[c]; n++) {                                                                  \
                expected[0] += values[n];                                                                              \
                if (values[n] < expected[1]) expected[1] = values[n];                                                  \
                if (values[n] > expected[2]) expected[2] = values[n];                                                  \
            }                                                                                                          \
            for (slc_operation operation = SLC_SUM; operation <= SLC_MAX; operation++)                                 \
                CHECK_OK(slc_reduce(the.queue, operation, type, slc_in(to, operation * sizeof *values),                \
                                    slc_in(from, sizeof *values), counts[c], NULL));                                   \
            CHECK_BYTES(read_range(to, sizeof *values, sizeof expected), expected, sizeof expected);                   \
        }                                                                                                              \
        CHECK_ARRAY(read_range(to, 0, 40), 0, sizeof *values / 4, i);                                                  \
        CHECK_ARRAY(read_range(to, 0, 40), sizeof *values, 10 - sizeof *values, i);                                    \
    } while (0)

/* From -100 to 110, in no order. */
static int64_t scattered(size_t n) { return (int64_t)(n * 7919 % 211) - 100; }

DEVICE_TEST(reductions_of_32_bit_integers) {
    set_up();
    CHECK_REDUCTIONS(int32_t, SLC_I32, scattered(n), INT32_MIN, INT32_MAX);
    CHECK_REDUCTIONS(uint32_t, SLC_U32, scattered(n), 0, UINT32_MAX);
}

DEVICE_TEST(reductions_of_64_bit_integers) {
    set_up();
    CHECK_REDUCTIONS(int64_t, SLC_I64, scattered(n) * 10000000001, INT64_MIN, INT64_MAX);
    CHECK_REDUCTIONS(uint64_t, SLC_U64, scattered(n) * 10000000001, 0, UINT64_MAX);
}

DEVICE_TEST(reductions_of_floating_point_numbers) {
    set_up();
    CHECK_REDUCTIONS(float, SLC_F32, scattered(n), -INFINITY, INFINITY);
    if (the.info->has_double) CHECK_REDUCTIONS(double, SLC_F64, scattered(n) * 1000001, -INFINITY, INFINITY);
}

DEVICE_TEST(a_sum_has_the_same_bits_on_every_run) {
    set_up_with((slc_context_options){.cpu_threads = 4});
    const size_t count = 300007, runs = 24;
    float *values = test_memory(count * 4);
    double exact = 0;
    for (size_t n = 0; n < count; n++) exact += values[n] = (float)scattered(n) / (float)(1 + n % 97);
    slc_buffer *from = new_copy_of(values, count * 4), *to = new_blank(runs * 4);
    slc_graph *graph = start_recording(the.queue);
    CHECK_OK(slc_reduce(the.queue, SLC_SUM, SLC_F32, slc_in(to, 0), slc_in(from, 0), count, NULL));
    CHECK_OK(slc_replay(the.queue, finish_recording(graph, NULL), NULL));
    for (size_t run = 1; run < runs; run++) {
        CHECK_OK(slc_reduce(the.queue, SLC_SUM, SLC_F32, slc_in(to, run * 4), slc_in(from, 0), count, NULL));
        if (run % 8 == 0) CHECK_OK(slc_queue_wait(the.queue));
    }
    CHECK_NEAR(*(float *)read_range(to, 0, 4), exact, fabs(exact) * 1e-3);
    uint32_t first = *(uint32_t *)read_range(to, 0, 4);
    CHECK_WORDS(to, first);
}

DEVICE_TEST(a_reduction_is_ordered_by_its_buffers_and_moves_only_its_result) {
    set_up();
    slc_buffer *x = new_blank(BYTES), *totals = new_words(300, 0);
    for (uint32_t k = 0; k < 300; k++) {
        count_from(the.queue, x, k, NULL);
        CHECK_OK(slc_reduce(the.queue, SLC_SUM, SLC_U32, slc_in(totals, k * 4), slc_in(x, 0), WORDS, NULL));
    }
    CHECK_WORDS(totals, i * WORDS + WORDS * (WORDS - 1) / 2);
    CHECK_EQ(counted(SLC_BYTES_TO_DEVICE), 0);
    CHECK_EQ(counted(SLC_BYTES_FROM_DEVICE), if_own_memory(1200));
}

DEVICE_TEST(a_reduction_takes_device_pointers) {
    set_up();
    uint32_t *memory = new_memory(SLC_DEVICE_MEMORY, BYTES);
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    fill_words(queue, slc_at(memory), WORDS, 3, NULL);
    CHECK_OK(slc_reduce(queue, SLC_SUM, SLC_U32, slc_at(memory), slc_at(memory + 1), WORDS - 1, NULL));
    CHECK_OK(slc_queue_wait(queue));
    CHECK_ARRAY(read_memory(memory, 8), 0, 2, i ? 3 : 3 * (WORDS - 1));
}

DEVICE_TEST(a_reduction_of_tainted_bytes_is_skipped) {
    set_up();
    slc_buffer *x = new_words(WORDS, 0), *total = new_words(1, 0);
    void *mapped = NULL;
    fail_task(the.queue, words_of(x, SLC_WRITE, 7, 1), NULL);
    CHECK_OK(slc_reduce(the.queue, SLC_MAX, SLC_U32, slc_in(total, 0), slc_in(x, 0), WORDS, NULL));
    CHECK_STATUS(slc_map(total, SLC_READ, 0, 4, &mapped), SLC_SKIPPED);
    CHECK_OK(slc_reduce(the.queue, SLC_MAX, SLC_U32, slc_in(total, 0), slc_in(x, 0), 7, NULL));
    CHECK_WORDS(total, 6);
}

DEVICE_TEST(a_malformed_reduction_is_refused) {
    set_up();
    slc_place from = slc_in(new_words(WORDS, 0), 0), to = slc_in(new_words(2, 0), 0);
    CHECK_INVALID(slc_reduce(the.queue, (slc_operation)0, SLC_U32, to, from, 4, NULL));
    CHECK_INVALID(slc_reduce(the.queue, SLC_SUM, (slc_type)7, to, from, 4, NULL));
    CHECK_INVALID(slc_reduce(the.queue, SLC_SUM, SLC_U32, to, from, WORDS + 1, NULL));
    CHECK_INVALID(slc_reduce(the.queue, SLC_SUM, SLC_U32, to, from, SIZE_MAX / 4 + 2, NULL));
    CHECK_INVALID(slc_reduce(the.queue, SLC_SUM, SLC_U64, slc_in(to.buffer, 8), from, 4, NULL));
    CHECK_INVALID(slc_reduce(the.queue, SLC_SUM, SLC_U32, to, slc_in(from.buffer, 2), 4, NULL));
    CHECK_EQ(counted(SLC_COMMANDS), 0);
}
