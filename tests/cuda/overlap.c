/* In a process of its own, since a graph that an earlier case left to be built may make the driver wait. */
#include "vendor.h"

DEVICE_TEST(nothing_waits_for_another_queues_kernel) {
    need_no_compute_sanitizer("some of these calls wait for a kernel that is running");
    set_up_gpu();
    slc_program *program = new_program(spinner_source);
    slc_queue *busy = new_queue(0), *queue = new_queue(SLC_IN_ORDER | SLC_PROFILING);
    spinner *spinning = start_spinner(busy, program);
    slc_kernel *kernel = kernel_of(program, "add");

    const size_t counts[] = {1, 10000, 3 << 20};
    for (size_t k = 0; k < COUNT_OF(counts); k++) {
        slc_buffer *x = new_words(counts[k], 0);
        slc_event **last = new_slot();
        fill_words(queue, slc_in(x, 0), 1, 0, NULL);
        for (int i = 0; i < 300; i++) add(queue, kernel, slc_write(x), counts[k], 1);
        CHECK_OK(slc_barrier(queue, EVENT(last)));
        CHECK_OK(slc_event_times(*last, &(slc_times){0}));
        CHECK_WORDS(x, i + 300);
        drop(x);
    }
    for (slc_memory kind = SLC_DEVICE_MEMORY; kind <= SLC_HOST_MEMORY; kind++) {
        void *memory;
        CHECK_OK(slc_alloc(the.device, kind, 1 << 20, &memory));
        CHECK_OK(slc_free(the.device, memory));
    }
    slc_buffer *x = new_words(WORDS, 0);
    slc_graph *graph = start_recording(the.queue);
    for (int i = 0; i < 5; i++) add(the.queue, kernel, slc_write(x), WORDS, 1);
    CHECK_OK(slc_replay(the.queue, finish_recording(graph, NULL), NULL));
    CHECK_WORDS(x, i + 5);

    bool ended = true;
    CHECK_OK(slc_queue_wait_for(busy, 0, &ended));
    CHECK(!ended);
    atomic_store(&spinning->released, 1);
    CHECK_OK(slc_queue_wait(busy));
}
