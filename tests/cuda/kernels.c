/* Native programs, and launches at the edges of what a grid can be. */
#include "vendor.h"

#include "backends/cuda/compile.h"
#include "support/loops.h"

static const char cuda_c[] =
    "extern \"C\" __global__ void plain(unsigned *x, unsigned k) { x[threadIdx.x] += k; }\n"
    "__global__ void mangled(unsigned *x, unsigned k) { x[threadIdx.x] += 2 * k; }\n"
    "namespace inner { __global__ void mangled(unsigned *x, unsigned k) { x[threadIdx.x] += 3 * k; } }\n"
    "template <int N> __global__ void times(unsigned *x, unsigned k) { x[threadIdx.x] += N * k; }\n"
    "__global__ void twice(int) {}\n"
    "__global__ void twice(float) {}\n";

#define ONE_GROUP slc_in_groups(slc_range1(32), 32, 1, 1)

static void check_adds(slc_program *program, const char *name, uint32_t factor) {
    slc_buffer *x = new_words(32, 0);
    CHECK_OK(slc_launch(the.queue, kernel_of(program, name), ONE_GROUP, SLC_ARGS(slc_write(x), slc_i32(100)), NULL));
    CHECK_WORDS(x, i + 100 * factor);
}

static slc_status try_build(slc_program *program, const char *name) {
    slc_kernel *kernel;
    slc_status status = slc_program_kernel(program, name, &kernel);
    return status ? status : slc_kernel_build(keep(kernel), the.device, NULL);
}

DEVICE_TEST(cuda_c_kernels_go_by_their_source_names) {
    set_up_gpu();
    slc_program *program = new_native_program(SLC_CUDA_C, cuda_c, 0);
    check_adds(program, "plain", 1);
    check_adds(program, "mangled", 2);
    check_adds(program, "inner::mangled", 3);
    check_adds(program, "times<4>", 4);
    CHECK_ERROR(try_build(program, "twice"), SLC_INVALID, "several kernels");
    CHECK_ERROR(try_build(program, "absent"), SLC_INVALID, "absent");
}

DEVICE_TEST(ptx_and_cubins_run_and_have_their_arguments_checked) {
    set_up_gpu();
    if (!on_backend("cuda")) SKIP("does not apply: PTX and cubins are CUDA's");
    static const char ptx[] = ".version 7.0\n.target sm_50\n.address_size 64\n"
                              ".visible .entry set(.param .u64 to) {\n"
                              "  .reg .u64 %a; ld.param.u64 %a, [to]; st.u32 [%a], 42; ret;\n}\n";
    slc_buffer *x = new_words(1, 0);
    slc_kernel *set = kernel_of(new_native_program(SLC_PTX, ptx, 0), "set");
    CHECK_OK(slc_launch(the.queue, set, slc_range1(1), SLC_ARGS(slc_write(x)), NULL));
    CHECK_WORDS(x, 42);
    CHECK_STATUS(slc_launch(the.queue, set, slc_range1(1), SLC_ARGS(slc_i32(1)), NULL), SLC_INVALID);
    CHECK_ERROR(try_build(new_native_program(SLC_PTX, ".version 7.0\n.target sm_50\nnonsense;", 0), "set"),
                SLC_BUILD_FAILED, "line 3");

    gpu_properties properties;
    gpu_image image;
    CHECK_EQ(vendor->describe((int)the.info->index, &properties), GPU_OK);
    CHECK_OK(gpu_compile(
        &(gpu_compilation){.compiler = vendor->compiler, .architecture = properties.architecture, .source = cuda_c},
        &image));
    check_adds(new_native_program(SLC_CUBIN, image.bytes.data, image.size), "mangled", 2);
    CHECK_ERROR(try_build(new_native_program(SLC_CUBIN, image.bytes.data, image.size / 2), "plain"), SLC_BUILD_FAILED,
                "whole cubin");
    text_free(&image.bytes);
}

static const char opencl_c[] =
    "kernel void ends(global uint *x, local uint *held, uint last) {\n"
    "    held[last - get_local_id(0)] = x[get_local_id(0)];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    x[get_local_id(0)] = held[last - 31 + get_local_id(0)];\n"
    "}\n"
    "kernel void number(global uint *x) {\n"
    "    x[get_global_id(1) * 2 + get_global_id(0)] = get_group_id(1) * 2 + get_local_id(0);\n"
    "}\n";

DEVICE_TEST(a_group_may_use_all_the_local_memory_there_is) {
    set_up_gpu();
    slc_buffer *x = new_words(32, 0);
    size_t size = the.info->local_memory;
    CHECK_OK(slc_launch(the.queue, kernel_of(new_program(opencl_c), "ends"), ONE_GROUP,
                        SLC_ARGS(slc_write(x), slc_local(size), slc_i32((int32_t)(size / 4 - 1))), NULL));
    CHECK_WORDS(x, 31 - i);
}

DEVICE_TEST(a_range_may_be_taller_than_a_grid) {
    set_up_gpu();
    enum { ROWS = 70001 };
    slc_buffer *x = new_blank(ROWS * 8);
    CHECK_OK(slc_launch(the.queue, kernel_of(new_program(opencl_c), "number"),
                        slc_in_groups(slc_range2(2, ROWS), 2, 1, 1), SLC_ARGS(slc_discard(x)), NULL));
    CHECK_WORDS(x, i);
}

DEVICE_TEST(each_row_of_a_merged_launch_is_patched_by_itself) {
    set_up_gpu();
    enum { WIDTH = 70 };
    slc_buffer *parts[WIDTH];
    slc_event **nodes[WIDTH];
    slc_graph *graph = start_recording(the.queue);
    for (uint32_t k = 0; k < WIDTH; k++) {
        parts[k] = new_words(WORDS, 0);
        CHECK_OK(slc_launch(the.queue, kernels.step, slc_range1(600 + k), SLC_ARGS(slc_write(parts[k]), slc_i32(k)),
                            EVENT(nodes[k] = new_slot())));
    }
    slc_plan *plan = finish_recording(graph, NULL);
    CHECK_OK(slc_replay(the.queue, plan, NULL));
    slc_arg other = slc_i32(999);
    CHECK_OK(slc_plan_set_arg(plan, *nodes[3], 1, &other));
    CHECK_OK(slc_plan_set_range(plan, *nodes[68], slc_range1(WORDS)));
    CHECK_OK(slc_replay(the.queue, plan, NULL));
    for (uint32_t k = 0; k < WIDTH; k++)
        CHECK_WORDS(parts[k], i < 600 + k ? stepped(stepped(i, k), k == 3 ? 999 : k) : k == 68 ? stepped(i, k) : i);
}

/* It runs for long enough that the kernel's variant is compiled, with launches in flight and without. */
DEVICE_TEST(arguments_and_ranges_that_never_settle_stay_right) {
    set_up_gpu();
    enum { CHAINS = 3 };
    uint32_t *model[CHAINS], k = 0;
    slc_buffer *chains[CHAINS];
    for (int c = 0; c < CHAINS; c++) {
        model[c] = host_words(WORDS, 0);
        chains[c] = new_words(WORDS, 0);
    }
    for (uint64_t end = test_now() + 2 * SECOND, round = 0; test_now() < end; round++) {
        for (int launches = round % 16 ? 30 : 3000; launches--; k++) {
            size_t count = 513 + k * 2654435761U % 512;
            CHECK_OK(slc_launch(the.queue, kernels.step, slc_range1(count),
                                SLC_ARGS(slc_write(chains[k % CHAINS]), slc_i32(k)), NULL));
            for (size_t i = 0; i < count; i++) model[k % CHAINS][i] = stepped(model[k % CHAINS][i], k);
        }
        void *mapped;
        CHECK_OK(slc_map(chains[2], SLC_READ, 0, BYTES, &mapped));
        CHECK_BYTES(mapped, model[2], BYTES);
        CHECK_OK(slc_unmap(chains[2], mapped));
    }
    for (int c = 0; c < CHAINS; c++) CHECK_WORDS(chains[c], model[c][i]);
}

DEVICE_TEST(a_large_launch_with_restrict_may_be_patched_to_overlap_and_back) {
    enum { ITEMS = 1 << 20 };
    set_up_gpu();
    slc_kernel *twice = kernel_of(new_program("kernel void twice(global const uint *restrict from, global uint *to) {\n"
                                              "    size_t i = get_global_id(0);\n"
                                              "    to[i] = from[i] + 1;\n"
                                              "    to[i] += from[i];\n"
                                              "}\n"),
                                  "twice");
    slc_buffer *x = new_words(ITEMS, 0), *y = new_words(ITEMS, 0);
    slc_event **node = new_slot();
    slc_graph *graph = start_recording(the.queue);
    CHECK_OK(slc_launch(the.queue, twice, slc_range1(ITEMS), SLC_ARGS(slc_read(x), slc_write(y)), EVENT(node)));
    slc_plan *plan = finish_recording(graph, NULL);
    for (int round = 0; round < 3; round++) {
        slc_arg from = slc_read(round == 1 ? y : x);
        CHECK_OK(slc_plan_set_arg(plan, *node, 0, &from));
        CHECK_OK(slc_replay(the.queue, plan, NULL));
        CHECK_WORDS(y, round == 1 ? 4 * i + 4 : 2 * i + 1);
    }
}

static void step_and_wait(loop *running) {
    step(running->queue, running->x, running->data ? running->turn : 7, NULL);
    CHECK_OK(slc_queue_wait(running->queue));
}

DEVICE_TEST(a_lone_launch_that_is_waited_for_replays_only_while_it_stays_the_same) {
    set_up_gpu();
    if (!on_backend("cuda")) SKIP("does not apply: only CUDA's graphs are known to start sooner than a launch");
    loop running = set_up_loop(0);
    run_until_replayed(&running, step_and_wait, 64, 90);
    uint32_t expected = 0;
    for (uint32_t turn = 0; turn < running.turn; turn++) expected = stepped(expected, 7);
    CHECK_EQ(*(uint32_t *)read_range(running.x, 0, 4), expected);
    running.data = &running;
    mark();
    run_turns(&running, step_and_wait, 64);
    CHECK_EQ(counted(SLC_REPLAYED_COMMANDS), 0);
}

/* Sizes that are tagged and sizes that are not take turns in one graph. */
static void step_and_read_some(loop *running) {
    uint32_t *expected = running->data;
    unsigned char found[80];
    size_t size = 1 + running->turn * 7 % sizeof found, offset = running->turn / 3 % 2 * 4 + running->turn % 11 / 10;
    step(running->queue, running->x, 7, NULL);
    CHECK_OK(slc_copy(running->queue, slc_at(found), slc_in(running->x, offset), size, NULL));
    CHECK_OK(slc_queue_wait(running->queue));
    for (size_t i = 0; i < LOOP_WORDS; i++) expected[i] = stepped(expected[i], 7);
    CHECK_BYTES(found, (char *)expected + offset, size);
}

DEVICE_TEST(a_replayed_read_back_of_any_small_size_arrives_whole) {
    set_up_gpu();
    if (getenv("SLUICE_STAGE_COPIES")) SKIP("does not apply: without stages a read-back is not replayed");
    loop running = set_up_loop(0);
    running.data = host_words(LOOP_WORDS, 0);
    for (int round = 0; round < 4; round++) run_until_replayed(&running, step_and_read_some, 400, 90);
}
