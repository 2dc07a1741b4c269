/* CUDA C, PTX and cubin, and what a fault in a kernel leaves. */
#include "plain_cuda.h"

static const char CUDA_C[] = "extern \"C\" __global__ void cuda_step(unsigned *x, unsigned k) {\n"
                             "    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                             "    x[i] = x[i] * FACTOR + k;\n"
                             "}\n"
                             "extern \"C\" __global__ void reverse(unsigned *x) {\n"
                             "    extern __shared__ unsigned held[];\n"
                             "    held[threadIdx.x] = x[threadIdx.x];\n"
                             "    __syncthreads();\n"
                             "    x[threadIdx.x] = held[blockDim.x - 1 - threadIdx.x];\n"
                             "}\n";

static slc_kernel *native_kernel(slc_source source, const char *name) {
    slc_program *program = NULL;
    CHECK_OK(slc_program_create(the.context, &source, 1, &program));
    return kernel_of(keep(program), name);
}

static slc_kernel *cuda_c_kernel(const char *name) {
    return native_kernel((slc_source){SLC_CUDA_C, CUDA_C, .flags = "-DFACTOR=31"}, name);
}

/* The kernel has no guard, so exactly the range must run. It takes turns with one in OpenCL C, for long enough to
 * replay. */
static void check_steps(slc_kernel *kernel) {
    slc_buffer *x = new_words(WORDS, 0);
    for (uint32_t k = 0; k < 2000; k += 2) {
        CHECK_OK(slc_launch(the.queue, kernel, slc_range1(1000), SLC_ARGS(slc_write(x), slc_i32(k)), NULL));
        step_part(the.queue, x, 0, 1000, k + 1);
    }
    CHECK_WORDS(x, i < 1000 ? stepped_through(i, 2000) : i);
    CHECK_INVALID(slc_launch(the.queue, kernel, slc_range1(1), SLC_ARGS(slc_write(x)), NULL));
    CHECK_INVALID(slc_launch(the.queue, kernel, slc_range1(1), SLC_ARGS(slc_write(x), slc_i64(1)), NULL));
    CHECK_NE(slc_launch(the.queue, kernel, (slc_range){1, .size = {1}, .offset = {1}},
                        SLC_ARGS(slc_write(x), slc_i32(1)), NULL),
             SLC_OK);
    CHECK_CONTAINS(slc_last_error(), "offset");
}

TEST(cuda_c_runs) {
    set_up_cuda();
    check_steps(cuda_c_kernel("cuda_step"));
}

TEST(ptx_runs) {
    set_up_cuda();
    check_steps(native_kernel((slc_source){SLC_PTX, .data = step_ptx}, "ptx_step"));
}

TEST(inline_ptx_in_opencl_c_runs) {
    set_up_cuda();
    slc_buffer *x = new_words(WORDS, 0);
    slc_program *program =
        new_program("kernel void k(global uint *x) {\n"
                    "    uint i = get_global_id(0), lane, sum = x[i];\n"
                    "    float twice;\n"
                    "    ulong wide;\n"
                    "    asm volatile(\"mov.u32 %0, %%laneid;\" : \"=r\"(lane));\n"
                    "    asm(\"mad.lo.u32 %0, %1, %2, %0;\" : \"+r\"(sum) : \"r\"(lane), \"n\"(1000));\n"
                    "    asm(\"add.f32 %0, %1, %1;\" : \"=f\"(twice) : \"f\"((float)i));\n"
                    "    asm(\"mul.wide.u32 %0, %1, %2;\" : \"=l\"(wide) : \"r\"(i), \"r\"(1u << 31));\n"
                    "    x[i] = sum + (uint)twice + (uint)(wide >> 32);\n"
                    "}");
    CHECK_OK(slc_launch(the.queue, kernel_of(program, "k"), (slc_range){1, .size = {WORDS}, .group = {32}},
                        SLC_ARGS(slc_write(x)), NULL));
    CHECK_WORDS(x, i + i % 32 * 1000 + 2 * i + i / 2);
}

TEST(a_cubin_runs) {
    set_up_cuda();
    void *link = NULL, *cubin = NULL;
    size_t size = 0;
    CHECK_CUDA(cuLinkCreate_v2(0, NULL, NULL, &link));
    CHECK_CUDA(cuLinkAddData_v2(link, CU_JIT_INPUT_PTX, step_ptx, strlen(step_ptx) + 1, "step.ptx", 0, NULL, NULL));
    CHECK_CUDA(cuLinkComplete(link, &cubin, &size));
    slc_kernel *kernel = native_kernel((slc_source){SLC_CUBIN, cubin, .size = size}, "ptx_step");
    CHECK_CUDA(cuLinkDestroy(link));
    check_steps(kernel);
}

TEST(a_local_argument_sizes_cuda_cs_dynamic_shared_memory) {
    set_up_cuda();
    slc_buffer *x = new_words(256, 0);
    CHECK_OK(slc_launch(the.queue, cuda_c_kernel("reverse"), slc_in_groups(slc_range1(256), 256, 1, 1),
                        SLC_ARGS(slc_write(x), slc_local(1024)), NULL));
    CHECK_WORDS(x, 255 - i);
}

TEST(a_native_source_is_built_at_its_first_launch_and_may_fail_there) {
    set_up_cuda();
    slc_buffer *x = new_words(WORDS, 0);
    slc_arg args[] = {slc_write(x), slc_i32(1)};
    slc_kernel *no_factor = native_kernel((slc_source){SLC_CUDA_C, CUDA_C, .path = "mine.cu"}, "cuda_step");
    CHECK_ERROR(slc_launch(the.queue, no_factor, slc_range1(1), args, 2, NULL), SLC_BUILD_FAILED, "mine.cu:3");
    CHECK_CONTAINS(slc_last_error(), "FACTOR");
    slc_kernel *not_ptx = native_kernel((slc_source){SLC_PTX, .data = CUDA_C}, "cuda_step");
    CHECK_REFUSED(slc_launch(the.queue, not_ptx, slc_range1(1), args, 2, NULL), SLC_BUILD_FAILED);
    CHECK_ERROR(slc_launch(the.queue, cuda_c_kernel("absent"), slc_range1(1), args, 2, NULL), SLC_INVALID, "absent");
    step(the.queue, x, 1, NULL);
    CHECK_WORDS(x, stepped(i, 1));
}

static void fault_and_look_around(void) {
    slc_buffer *saved = new_words(WORDS, 0), *lost = new_words(WORDS, 0);
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    slc_event **faulted = new_slot();
    step(queue, saved, 1, NULL);
    step(queue, lost, 1, NULL);
    CHECK_WORDS(saved, stepped(i, 1));
    CHECK_OK(slc_launch(queue, kernels.count_from, slc_range1(WORDS), SLC_ARGS(slc_pointer(NULL), slc_i32(1)),
                        &(slc_submit){.event = faulted, .label = "the culprit"}));
    CHECK_ERROR(slc_queue_wait(queue), SLC_DEVICE_FAILED, "the culprit");
    CHECK_STATUS(slc_event_wait(*faulted), SLC_DEVICE_FAILED);
    void *mapped = NULL;
    CHECK_NE(slc_map(lost, SLC_READ, 0, 4, &mapped), SLC_OK);
    slc_status status = slc_fill(queue, slc_in(new_blank(4), 0), 4, "a", 1, NULL);
    CHECK_STATUS(status ? status : slc_queue_wait(queue), SLC_DEVICE_FAILED);
    step(new_queue_on(the.other, 0), saved, 2, NULL);
    CHECK_WORDS(saved, stepped(stepped(i, 1), 2));
}

TEST(after_a_fault_waits_name_the_suspect_and_data_that_is_valid_elsewhere_stays) {
    need_no_compute_sanitizer("the kernel that faults on purpose would be reported");
    set_up_cuda();
    if (is_child_case()) /* since CUDA stays failed for the rest of the process */
        fault_and_look_around();
    else
        CHECK_EQ(run_child_case(__func__), 0);
}
