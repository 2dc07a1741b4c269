/* What an OpenCL device shares with other code: native tasks, SPIR-V, and buffers that other back ends use too. */
#include "support/fixture.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

static void set_up_opencl(void) {
    if (!on_backend("opencl")) SKIP("does not apply: it is about the opencl back end");
    set_up();
}

/* ---- Native tasks ---- */

static int fill_with_sevens(const slc_call *call) {
    __typeof__(clEnqueueFillBuffer) *fill = NULL;
    *(void **)&fill = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clEnqueueFillBuffer");
    cl_uint seven = 7;
    return !fill || fill(call->stream, call->args[0], &seven, sizeof seven, 0, call->sizes[0], 0, NULL, NULL);
}

DEVICE_TEST(a_native_task_gets_the_queue_and_an_object_for_its_range) {
    set_up_opencl();
    slc_buffer *whole = new_words(WORDS, 0), *parted = new_words(WORDS, 0);
    step(the.queue, parted, 1, NULL);
    CHECK_OK(slc_native_task(the.queue, fill_with_sevens, SLC_ARGS(slc_discard(whole)), NULL));
    CHECK_OK(slc_native_task(the.queue, fill_with_sevens, SLC_ARGS(words_of(parted, SLC_WRITE, 512, 10)), NULL));
    step(the.queue, parted, 2, NULL);
    CHECK_WORDS(whole, 7);
    CHECK_WORDS(parted, stepped(i >= 512 && i < 522 ? 7 : stepped(i, 1), 2));
}

DEVICE_TEST(a_native_task_says_why_a_range_can_have_no_object) {
    set_up_opencl();
    slc_buffer *buffer = new_words(WORDS, 0);
    CHECK_OK(slc_native_task(the.queue, fill_with_sevens, SLC_ARGS(words_of(buffer, SLC_WRITE, 1, 10)), NULL));
    CHECK_ERROR(slc_queue_wait(the.queue), SLC_UNSUPPORTED, "argument 0: its range must start on a multiple of");
}

/* ---- SPIR-V ---- */

#define OP(code, ...) (sizeof((uint32_t[]){0, __VA_ARGS__}) / 4) << 16 | (code), __VA_ARGS__
enum {
    ADD = 1,
    IDS,
    VOID,
    UINT,
    ULONG,
    ULONG3,
    IDS_TYPE,
    POINTER,
    SIGNATURE,
    X,
    K,
    START,
    ALL,
    ID,
    AT,
    OLD,
    SUM,
    BOUND
};

/* kernel void add(global uint *x, uint k) { x[get_global_id(0)] += k; } */
static const uint32_t add_module[] = {
    // clang-format off
    0x07230203, 0x10000, 0, BOUND, 0,
    OP(17, 4), OP(17, 6), OP(17, 11),         /* OpCapability Addresses, Kernel, Int64 */
    OP(14, 2, 2),                             /* OpMemoryModel Physical64 OpenCL */
    OP(15, 6, ADD, 0x646461, IDS),            /* OpEntryPoint Kernel "add" */
    OP(71, IDS, 11, 28), OP(71, IDS, 22),     /* OpDecorate BuiltIn GlobalInvocationId, Constant */
    OP(19, VOID), OP(21, UINT, 32, 0), OP(21, ULONG, 64, 0), OP(23, ULONG3, ULONG, 3),
    OP(32, IDS_TYPE, 1, ULONG3),              /* OpTypePointer Input */
    OP(32, POINTER, 5, UINT),                 /* OpTypePointer CrossWorkgroup */
    OP(33, SIGNATURE, VOID, POINTER, UINT),   /* OpTypeFunction */
    OP(59, IDS_TYPE, IDS, 1),                 /* OpVariable */
    OP(54, VOID, ADD, 0, SIGNATURE), OP(55, POINTER, X), OP(55, UINT, K), OP(248, START),
    OP(61, ULONG3, ALL, IDS),                 /* OpLoad */
    OP(81, ULONG, ID, ALL, 0),                /* OpCompositeExtract */
    OP(70, POINTER, AT, X, ID),               /* OpInBoundsPtrAccessChain */
    OP(61, UINT, OLD, AT), OP(128, UINT, SUM, OLD, K), OP(62, AT, SUM), /* OpLoad, OpIAdd, OpStore */
    1 << 16 | 253, 1 << 16 | 56,              /* OpReturn, OpFunctionEnd */
    // clang-format on
};

static slc_program *spirv_program(const void *words, size_t size) {
    slc_program *program = NULL;
    CHECK_OK(slc_program_create(the.context, &(slc_source){SLC_SPIRV, words, .size = size}, 1, &program));
    keep(program);
    return program;
}

static slc_program *add_program(void) {
    set_up_opencl();
    slc_program *program = spirv_program(add_module, sizeof add_module);
    slc_status status = slc_kernel_build(kernel_of(program, "add"), the.device, NULL);
    if (status == SLC_UNSUPPORTED && !getenv("EXPECT_SPIRV")) SKIP("does not apply: %s", slc_last_error());
    CHECK_OK(status);
    return program;
}

DEVICE_TEST(spirv_runs_on_buffers_and_their_ranges) {
    slc_kernel *add = kernel_of(add_program(), "add");
    slc_buffer *buffer = new_words(WORDS, 0);
    size_t first = getenv("EXPECT_SPIRV") ? 3 : 512; /* those drivers have system SVM */
    CHECK_OK(slc_launch(the.queue, add, slc_range1(WORDS), SLC_ARGS(slc_write(buffer), slc_i32(10)), NULL));
    CHECK_OK(
        slc_launch(the.queue, add, slc_range1(7), SLC_ARGS(words_of(buffer, SLC_WRITE, first, 7), slc_i32(5)), NULL));
    CHECK_WORDS(buffer, i + 10 + (i >= first && i < first + 7 ? 5 : 0));
}

DEVICE_TEST(spirv_that_does_not_fit_is_refused) {
    slc_program *program = add_program();
    slc_kernel *absent; /* a module that sluice has read itself is known to lack it at once */
    slc_status found = slc_program_kernel(program, "subtract", &absent);
    CHECK_ERROR(found ? found : slc_kernel_build(keep(absent), the.device, NULL), SLC_INVALID, "subtract");
    slc_kernel *garbage = kernel_of(spirv_program(add_module + 1, sizeof add_module - 4), "add");
    CHECK_ERROR(slc_kernel_build(garbage, the.device, NULL), SLC_BUILD_FAILED, "SPIR-V");

    slc_kernel *add = kernel_of(program, "add");
    CHECK_ERROR(slc_launch(the.queue, add, slc_range1(1), SLC_ARGS(slc_i32(1)), NULL), SLC_INVALID, "2 arguments");
    slc_status status = slc_launch(the.queue, add, slc_range1(1), SLC_ARGS(slc_i64(1), slc_i32(1)), NULL);
    CHECK_ERROR(status ? status : slc_queue_wait(the.queue), SLC_INVALID, "a pointer, but i");
}

/* ---- Several back ends ---- */

enum { MAX_DEVICES = 4 };

typedef struct device_state {
    slc_device *device;
    slc_queue *queue;
    bool *holds; /* for each word, whether its memory has the latest value */
    size_t stale_bytes;
} device_state;

/* Every device gets overlapping, unaligned ranges in turn. With a GPU that is cuda, opencl and cpu. */
DEVICE_TEST(one_buffer_crosses_back_ends_and_only_stale_bytes_move) {
    if (!on_backend("opencl")) SKIP("does not apply: it is about the opencl back end");
    slc_context *context = NULL;
    const char *selector = test_format("cuda:0;%s", fixture_selector());
    CHECK_OK(slc_context_create(&(slc_context_options){.devices = selector, .discrete_cpus = 1}, &context));
    the.context = keep(context);
    kernels.step = kernel_of(new_program(fixture_source), "take_step");

    size_t count = slc_device_count(context);
    CHECK(count == 3 || count == MAX_DEVICES);
    device_state states[MAX_DEVICES];
    for (size_t i = 0; i < count; i++) {
        slc_device *device = slc_device_at(context, i);
        states[i] = (device_state){device, new_queue_on(device, 0), test_memory(WORDS), 0};
    }
    slc_buffer *buffer = new_words(WORDS, 0);
    uint32_t *expected = host_words(WORDS, 0);
    for (uint32_t k = 0; k < 60; k++) {
        device_state *next = &states[(k + k / 5) % count];
        size_t first = k * 37 % 600, length = 150 + k * 53 % 270;
        step_part(next->queue, buffer, first, length, k);
        for (size_t i = first; i < first + length; i++) {
            expected[i] = stepped(expected[i], k);
            next->stale_bytes += next->holds[i] ? 0 : 4;
            for (size_t j = 0; j < count; j++) states[j].holds[i] = &states[j] == next;
        }
    }
    CHECK_WORDS(buffer, expected[i]);
    for (size_t i = 0; i < count; i++) {
        const slc_device_info *info = slc_device_describe(states[i].device);
        printf("%s:%u lacked %zu bytes\n", info->backend, info->index, states[i].stale_bytes);
        uint64_t to = slc_device_counter(states[i].device, SLC_BYTES_TO_DEVICE);
        CHECK_EQ(to, info->shares_host_memory ? 0 : states[i].stale_bytes);
        /* Each byte that came was written there, and so leaves exactly once. */
        CHECK_EQ(slc_device_counter(states[i].device, SLC_BYTES_FROM_DEVICE), to);
    }
}
