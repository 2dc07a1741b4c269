/* A device that is really full, as memory_limit cannot make it. */
#include "simulated/reset.h"
#include "support/fixture.h"

#define MEBIBYTE ((size_t)1 << 20)

static int dawdle(const slc_call *call) {
    test_sleep_ms(2);
    return empty_task(call);
}

DEVICE_TEST(no_allocation_fails_for_memory_that_is_only_waiting_to_be_freed) {
    reset_at_end();
    set_up_with((slc_context_options){0});
    simulated_limit_memory(3 * MEBIBYTE);
    for (size_t turn = 0; turn < 16; turn++) { /* each kind follows each */
        size_t size = 2 * MEBIBYTE + turn * 4096;
        if (turn / 2 % 2) {
            slc_buffer *buffer = new_blank(size);
            CHECK_OK(slc_native_task(the.queue, dawdle, SLC_ARGS(slc_discard(buffer)), NULL));
            drop(buffer);
        } else {
            void *pointer;
            CHECK_OK(slc_alloc(the.device, SLC_DEVICE_MEMORY, size, &pointer));
            CHECK_OK(slc_host_task(the.queue, dawdle, SLC_ARGS(slc_pointer(pointer)), NULL));
            CHECK_OK(slc_free(the.device, pointer));
        }
    }
    CHECK_OK(slc_queue_wait(the.queue));
}
