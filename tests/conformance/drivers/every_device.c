/* All back ends in one context. */
#include "support/fixture.h"

TEST(with_no_options_gpus_come_first_then_cpus_then_the_rest) {
    test_setenv("ONEAPI_DEVICE_SELECTOR", NULL);
    slc_context *context = NULL;
    CHECK_OK(slc_context_create(NULL, &context));
    find_device(keep(context), "cpu", 0);
    int previous = 0;
    for (size_t i = 0; i < slc_device_count(context); i++) {
        const slc_device_info *info = slc_device_describe(slc_device_at(context, i));
        int rank = info->is_gpu ? 0 : strcmp(info->backend, "cpu") == 0 ? 1 : 2;
        CHECK_GE(rank, previous);
        previous = rank;
    }
    CHECK(slc_device_at(context, slc_device_count(context)) == NULL);
    CHECK(slc_device_at(context, SIZE_MAX) == NULL);
}

TEST(one_buffer_goes_through_every_back_end_in_overlapping_ranges) {
    slc_context *context = NULL;
    CHECK_OK(slc_context_create(&(slc_context_options){.devices = "*:*", .discrete_cpus = 2}, &context));
    the.context = keep(context);
    kernels.step = kernel_of(new_program(fixture_source), "take_step");
    size_t devices = slc_device_count(context), words = 100 * devices + 50;
    slc_buffer *x = new_words(words, 0);
    uint32_t *expected = host_words(words, 0);
    for (uint32_t round = 0; round < 3; round++)
        for (size_t d = 0; d < devices; d++) {
            step_part(new_queue_on(slc_device_at(context, d), 0), x, 100 * d, 150, round + d);
            for (size_t w = 100 * d; w < 100 * d + 150; w++) expected[w] = stepped(expected[w], round + d);
        }
    CHECK_WORDS(x, expected[i]);
    for (size_t d = 0; d < devices; d++) {
        slc_device *device = slc_device_at(context, d);
        size_t shared_words = (d > 0 ? 50 : 0) + (d + 1 < devices ? 50 : 0);
        if (!slc_device_describe(device)->shares_host_memory)
            CHECK_EQ(slc_device_counter(device, SLC_BYTES_TO_DEVICE), 4 * (150 + 2 * shared_words));
    }
}
