#include "vendor.h"

const gpu_driver *vendor;

void set_up_gpu(void) {
    set_up();
    vendor = NULL;
#ifdef SLUICE_HAS_CUDA
    if (on_backend("cuda")) CHECK_OK(cuda_driver_load(&vendor));
#endif
#ifdef SLUICE_HAS_HIP
    if (on_backend("hip")) CHECK_OK(hip_driver_load(&vendor));
#endif
    if (!vendor) SKIP("does not apply: the device is neither CUDA's nor HIP's");
}

static void free_stream(void *stream) {
    CHECK_EQ(vendor->stream_wait(stream), GPU_OK);
    CHECK_EQ(vendor->stream_destroy(stream), GPU_OK);
    CHECK_EQ(vendor->context_release((int)the.info->index), GPU_OK);
}

void *new_stream(void) {
    void *context, *stream;
    CHECK_EQ(vendor->context_retain((int)the.info->index, &context), GPU_OK);
    CHECK_EQ(vendor->context_set(context), GPU_OK);
    CHECK_EQ(vendor->stream_create(false, &stream), GPU_OK);
    test_defer(free_stream, stream);
    return stream;
}

slc_program *new_native_program(slc_language language, const void *data, size_t size) {
    slc_program *program;
    CHECK_OK(
        slc_program_create(the.context, &(slc_source){.language = language, .data = data, .size = size}, 1, &program));
    return keep(program);
}

const char spinner_source[] = "kernel void spin(volatile global int *flags) { flags[0] = 1; while (!flags[1]) {} }\n"
                              "kernel void add(global uint *x, uint k) { x[get_global_id(0)] += k; }\n";

static void release_spinner(void *running) { atomic_store(&((spinner *)running)->released, 1); }

spinner *start_spinner(slc_queue *queue, slc_program *program) {
    spinner *flags = new_memory(SLC_HOST_MEMORY, sizeof *flags);
    atomic_store(&flags->started, 0);
    atomic_store(&flags->released, 0);
    CHECK_OK(slc_launch(queue, kernel_of(program, "spin"), slc_range1(1), SLC_ARGS(slc_pointer(flags)), NULL));
    test_defer(release_spinner, flags);
    EVENTUALLY(atomic_load(&flags->started));
    return flags;
}

void add(slc_queue *queue, slc_kernel *kernel, slc_arg words, size_t count, uint32_t k) {
    CHECK_OK(slc_launch(queue, kernel, slc_range1(count), SLC_ARGS(words, slc_i32(k)), NULL));
}
