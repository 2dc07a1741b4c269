/* Memory and streams shared with plain CUDA code, and vendor libraries in native tasks. */
#include "plain_cuda.h"
#include "support/loops.h"

#include <dlfcn.h>

static uint32_t *read_cuda_memory(void *stream, const void *memory) {
    uint32_t *copy = test_memory(BYTES);
    CHECK_CUDA(cuStreamSynchronize(stream));
    CHECK_CUDA(cuMemcpyDtoH_v2(copy, memory, BYTES));
    return copy;
}

TEST(the_callers_current_context_is_left_as_it_was) {
    set_up_cuda();
    for (int has_one = 0; has_one < 2; has_one++) {
        void *current = &current, *expected = has_one ? cuda.context : NULL;
        CHECK_CUDA(cuCtxSetCurrent(expected));
        set_up_with((slc_context_options){0});
        slc_buffer *x = new_words(WORDS, 0);
        new_memory(SLC_DEVICE_MEMORY, BYTES);
        step(the.queue, x, 1, NULL);
        CHECK_WORDS(x, stepped(i, 1));
        CHECK_CUDA(cuCtxGetCurrent(&current));
        CHECK(current == expected);
    }
}

/* The stream takes the even steps and the queue the odd ones. */
static void pass_back_and_forth(void *stream, void *memory, slc_arg as_argument, uint32_t first, uint32_t end) {
    for (uint32_t k = first; k < end; k += 2) {
        CHECK_EQ(plain_step(stream, memory, k), 0);
        CHECK_OK(slc_queue_after_stream(the.queue, stream));
        CHECK_OK(slc_launch(the.queue, kernels.step, slc_range1(WORDS), SLC_ARGS(as_argument, slc_i32(k + 1)), NULL));
        CHECK_OK(slc_stream_after_queue(stream, the.queue));
    }
}

TEST(memory_passes_back_and_forth_with_no_copy) {
    set_up_cuda();
    void *stream = new_cuda_stream(), *memory = new_cuda_memory(BYTES);
    CHECK_CUDA(cuMemsetD32Async(memory, 1, WORDS, stream));
    pass_back_and_forth(stream, memory, slc_pointer(memory), 0, 100);
    CHECK_ARRAY(read_cuda_memory(stream, memory), 0, WORDS, stepped_through(1, 100));
    CHECK_EQ(counted(SLC_BYTES_TO_DEVICE) + counted(SLC_BYTES_FROM_DEVICE), 0);
}

TEST(cudas_memory_can_be_a_buffers_home) {
    set_up_cuda();
    void *stream = new_cuda_stream(), *memory = new_cuda_memory(BYTES), *mapped = NULL;
    CHECK_CUDA(cuMemsetD32Async(memory, 1, WORDS, stream));
    CHECK_OK(slc_queue_after_stream(the.queue, stream));
    slc_buffer *x = new_wrap(memory, BYTES, &(slc_wrap_options){.device = the.device});
    step(the.queue, x, 0, NULL);
    CHECK_OK(slc_map_on(the.device, x, SLC_WRITE, 0, BYTES, &mapped));
    CHECK(mapped == memory);
    CHECK_EQ(plain_step(stream, mapped, 1), 0);
    CHECK_OK(slc_queue_after_stream(the.queue, stream));
    CHECK_OK(slc_unmap(x, mapped));
    step(the.queue, x, 2, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_EQ(counted(SLC_BYTES_TO_DEVICE) + counted(SLC_BYTES_FROM_DEVICE), 0);
    CHECK_OK(slc_host_task(the.queue, step_task, SLC_ARGS(slc_write(x), slc_i32(3)), NULL));
    drop(x);
    CHECK_ARRAY(read_cuda_memory(stream, memory), 0, WORDS, stepped_through(1, 4));
}

TEST(a_stream_that_follows_a_failed_queue_goes_on) {
    set_up_cuda();
    void *stream = new_cuda_stream();
    fail_task(the.queue, NO_RANGE, NULL);
    CHECK_OK(slc_stream_after_queue(stream, the.queue));
    EVENTUALLY(cuda.cuStreamQuery(stream) == 0);
    CHECK_STATUS(slc_queue_wait(the.queue), SLC_TASK_FAILED);
}

static int slow_step_task(const slc_call *call) {
    test_sleep_ms(100);
    return step_task(call);
}

/* Loading a module waits for every stream, and so many streams share hardware queues with the queue's own. Either would
 * deadlock if a stream were waiting for work that the driver does not have yet. */
TEST(streams_that_follow_a_host_task_hold_nothing_up) {
    set_up_cuda();
    test_time_limit(20);
    void *streams[40], *memory = new_cuda_memory(BYTES), *scratch = new_cuda_memory(BYTES), *module = NULL;
    for (size_t i = 0; i < COUNT_OF(streams); i++) streams[i] = new_cuda_stream();
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_OK(slc_host_task(the.queue, slow_step_task, SLC_ARGS(slc_write(x), slc_i32(1)), NULL));
    CHECK_OK(slc_copy(the.queue, slc_at(memory), slc_in(x, 0), BYTES, NULL));
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        CHECK_OK(slc_stream_after_queue(streams[i], the.queue));
        CHECK_EQ(plain_step(streams[i], i ? scratch : memory, 2), 0);
    }
    CHECK_CUDA(cuModuleLoadData(&module, step_ptx));
    slc_kernel *unbuilt = kernel_of(new_program("kernel void clear(global uint *x) { x[0] = 0; }"), "clear");
    CHECK_OK(slc_launch(the.queue, unbuilt, slc_range1(1), SLC_ARGS(slc_write(x)), NULL));
    CHECK_OK(slc_queue_wait(the.queue));
    for (size_t i = 0; i < COUNT_OF(streams); i++) CHECK_CUDA(cuStreamSynchronize(streams[i]));
    CHECK_ARRAY(read_cuda_memory(streams[0], memory), 0, WORDS, stepped(stepped(i, 1), 2));
}

TEST(a_stream_cannot_follow_what_waits_for_the_callers_own_mapping) {
    set_up_cuda();
    test_time_limit(20);
    void *stream = new_cuda_stream(), *mapped = NULL;
    slc_buffer *x = new_words(WORDS, 0);
    CHECK_OK(slc_map(x, SLC_WRITE, 0, BYTES, &mapped));
    step(the.queue, x, 1, NULL);
    CHECK_ERROR(slc_stream_after_queue(stream, the.queue), SLC_DEADLOCK, "slc_unmap");
    CHECK_OK(slc_unmap(x, mapped));
    CHECK_OK(slc_stream_after_queue(stream, the.queue));
    CHECK_WORDS(x, stepped(i, 1));
}

/* Takes a pointer to a count of its calls, a range, k, and whether to do what no capture allows. */
static int step_on_the_stream(const slc_call *call) {
    void *current = NULL;
    count_task(call);
    if (cuda.cuCtxGetCurrent(&current) || current != cuda.context) return slc_call_fail(call, "no current context");
    int result = plain_step(call->stream, call->args[1], *(uint32_t *)call->args[2]);
    return result || !*(uint32_t *)call->args[3] ? result : cuda.cuStreamSynchronize(call->stream);
}

typedef struct native_loop {
    uint32_t flags;
    bool changes_k, synchronizes;
    atomic_int calls;
} native_loop;

static void native_then_kernel(loop *running) {
    native_loop *how = running->data;
    CHECK_OK(slc_native_task(running->queue, step_on_the_stream,
                             SLC_ARGS(slc_pointer(&how->calls), slc_write(running->x),
                                      slc_i32(how->changes_k ? running->turn / 100 : 5), slc_i32(how->synchronizes)),
                             &(slc_submit){.flags = how->flags}));
    step(running->queue, running->x, running->turn, NULL);
}

static void check_native_loop(const loop *running) {
    const native_loop *how = running->data;
    uint32_t *expected = host_words(WORDS, 0);
    for (uint32_t turn = 0; turn < running->turn; turn++)
        for (size_t w = 0; w < WORDS; w++)
            expected[w] = stepped(stepped(expected[w], how->changes_k ? turn / 100 : 5), turn);
    CHECK_WORDS(running->x, expected[i]);
}

static loop set_up_native_loop(native_loop *how) {
    set_up_cuda();
    return (loop){the.queue, new_words(WORDS, 0), .data = how};
}

TEST(a_capturable_task_is_replayed_without_being_called) {
    native_loop how = {.flags = SLC_CAPTURABLE};
    loop running = set_up_native_loop(&how);
    run_until_replayed(&running, native_then_kernel, 512, 80);
    how.calls = 0;
    run_turns(&running, native_then_kernel, 2048);
    check_native_loop(&running);
    CHECK_LT(how.calls, 1024);
}

/* Eagerly, for long enough that a graph would have been built, and then in a plan. */
static void run_native_loop(native_loop *how) {
    loop running = set_up_native_loop(how);
    for (int round = 0; round < 5; round++) {
        run_turns(&running, native_then_kernel, 300);
        CHECK_OK(slc_queue_wait(the.queue));
        test_sleep_ms(10);
    }
    slc_graph *graph = start_recording(the.queue);
    run_turns(&running, native_then_kernel, 4);
    CHECK_OK(slc_replay(the.queue, finish_recording(graph, NULL), NULL));
    check_native_loop(&running);
}

TEST(a_task_that_is_not_marked_capturable_is_called_each_time) {
    native_loop how = {0};
    run_native_loop(&how);
    CHECK_EQ(how.calls, 1504);
}

TEST(a_capturable_task_whose_arguments_change_gets_the_new_ones) {
    run_native_loop(&(native_loop){SLC_CAPTURABLE, .changes_k = true});
}

TEST(a_task_that_turns_out_not_to_be_capturable_still_runs_correctly) {
    run_native_loop(&(native_loop){SLC_CAPTURABLE, .synchronizes = true});
}

static struct {
    void *handle;
    int (*create)(void **handle);
    int (*set_stream)(void *handle, void *stream);
    int (*saxpy)(void *handle, int count, const float *a, const void *x, int x_stride, void *y, int y_stride);
} blas;

static void load_blas(void) {
    const char *names[] = {"libcublas.so.13", "libcublas.so.12", "/usr/local/cuda/lib64/libcublas.so"};
    void *library = NULL;
    for (size_t n = 0; n < COUNT_OF(names) && !library; n++) library = dlopen(names[n], RTLD_NOW);
    if (!library) SKIP("cuBLAS is not installed");
    load_function(library, "cublasCreate_v2", &blas.create);
    load_function(library, "cublasSetStream_v2", &blas.set_stream);
    load_function(library, "cublasSaxpy_v2", &blas.saxpy);
    CHECK_EQ(blas.create(&blas.handle), 0);
}

static int add_with_blas(const slc_call *call) {
    const float one = 1;
    return blas.set_stream(blas.handle, call->stream) ||
           blas.saxpy(blas.handle, LOOP_WORDS, &one, call->args[0], 1, call->args[1], 1);
}

static void fill_then_add(loop *running) {
    float value = (float)(running->turn % 4);
    CHECK_OK(slc_fill(running->queue, slc_in(running->x, 0), LOOP_WORDS * 4, &value, 4, NULL));
    CHECK_OK(slc_native_task(running->queue, add_with_blas, SLC_ARGS(slc_read(running->x), slc_write(running->y)),
                             &(slc_submit){.flags = SLC_CAPTURABLE}));
}

TEST(a_loop_around_cublas_replays) {
    set_up_cuda();
    load_blas();
    loop running = set_up_loop(0);
    fill_words(running.queue, slc_in(running.y, 0), LOOP_WORDS, 0, NULL);
    run_until_replayed(&running, fill_then_add, 512, 80);
    const float *sums = read_range(running.y, 0, LOOP_WORDS * 4);
    for (size_t n = 0; n < LOOP_WORDS; n++) CHECK_NEAR(sums[n], running.turn * 1.5, 0);
}
