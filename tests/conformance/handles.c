/* SLUICE_CHECK=1 keeps a record of handles. */
#include "support/fixture.h"

static slc_context *checking_context(void) {
    slc_context *context;
    test_setenv("SLUICE_CHECK", "1");
    CHECK_OK(slc_context_create(&(slc_context_options){.devices = "cpu:0"}, &context));
    return context;
}

TEST(checking_names_a_handle_used_after_its_release) {
    slc_context *context = checking_context();
    slc_buffer *gone, *later;
    void *mapped;
    CHECK_OK(slc_buffer_create(context, 48, NULL, &gone));
    CHECK_OK(slc_release(gone));
    CHECK_OK(slc_buffer_create(context, 48, NULL, &later));
    CHECK_ERROR(slc_map(gone, SLC_READ, 0, 4, &mapped), SLC_INVALID,
                "has been released: it was handle 2, a buffer of 48 bytes");
    CHECK_ERROR(slc_release(gone), SLC_INVALID, "a buffer of 48 bytes");
    CHECK_OK(slc_release(later));
    CHECK_OK(slc_release(context));
    CHECK_ERROR(slc_buffer_create(context, 48, NULL, &later), SLC_INVALID, "it was handle 1, a context");
}

TEST(checking_lists_the_handles_never_released) {
    slc_context *context = checking_context();
    slc_buffer *numbers, *sum;
    slc_queue *queue;
    CHECK_OK(slc_queue_create(slc_device_at(context, 0), 0, &queue));
    CHECK_OK(slc_buffer_create(context, BYTES, host_words(WORDS, 0), &numbers));
    CHECK_OK(slc_buffer_create(context, 4, NULL, &sum));
    CHECK_OK(slc_reduce(queue, SLC_SUM, SLC_U32, slc_in(sum, 0), slc_in(numbers, 0), WORDS, NULL));
    CHECK_OK(slc_release(numbers));
    CHECK_OK(slc_release(context));
    CHECK_ERROR(slc_check_released(), SLC_INVALID, "2 handles have not been released");
    CHECK_ERROR(slc_check_released(), SLC_INVALID, "a buffer of 4 bytes");
    CHECK_OK(slc_release(sum));
    CHECK_ERROR(slc_check_released(), SLC_INVALID, "a queue");
    CHECK_OK(slc_release(queue));
    CHECK_OK(slc_check_released());
}
