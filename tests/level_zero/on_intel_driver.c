/* Intel's own driver, told to imitate a Tiger Lake GPU. It checks every call, compiles the kernels and
 * builds the command buffers, but runs nothing, so no result can be looked at. */
#include "spirv_kernels.h"

#include <unistd.h>

static void start(void) {
    CHECK_EQ(chdir(test_folder()), 0); /* it writes what the GPU would have been sent */
    test_setenv("SLUICE_TEST_DEVICE", "level_zero:0");
    set_up_with((slc_context_options){.cache_dir = test_folder()});
    CHECK_CONTAINS(the.info->name, "Intel");
}

TEST(intels_driver_builds_kernels_and_takes_its_own_binaries_back) {
    start();
    CHECK(the.info->is_gpu && the.info->shares_host_memory && the.info->compute_units && the.info->memory);
    for (int round = 0; round < 2; round++) {
        size_t most = 0;
        CHECK_OK(slc_kernel_build(kernel_of(new_program(fixture_source), "take_step"), the.device, &most));
        CHECK(most >= 64 && most <= the.info->max_group_size);
        CHECK_EQ(counted(SLC_KERNEL_BUILDS), 1);
    }
}

TEST(intels_driver_builds_atomics_of_both_sizes) {
    start();
    slc_program *program = new_program("kernel void k(global ulong *p, global int *q, local int *r) {\n"
                                       "    atom_add(p, 1UL), atom_max(p + 1, 2UL), atom_add(q, 1), atom_max(r, 2);\n"
                                       "}");
    CHECK_OK(slc_kernel_build(kernel_of(program, "k"), the.device, NULL));
}

TEST(intels_driver_builds_sub_groups_generic_pointers_and_variables_at_program_scope) {
    start();
    slc_source source = {.data = "int calls;\n"
                                 "kernel void k(global int *p, local int *q) {\n"
                                 "    int *either = *p ? (int *)p : (int *)q;\n"
                                 "    *either = sub_group_reduce_add(calls++) + sub_group_shuffle(p[1], 2u);\n"
                                 "    p[2] = sub_group_ballot(p[3]).x + sub_group_non_uniform_reduce_max(p[4]);\n"
                                 "}",
                         .flags = "-cl-std=CL3.0"};
    slc_program *program;
    CHECK_OK(slc_program_create(the.context, &source, 1, &program));
    CHECK_OK(slc_kernel_build(kernel_of(program, "k"), the.device, NULL));
    slc_release(program);
}

TEST(intels_driver_accepts_every_kind_of_command) {
    enum { LARGE = 1 << 20 };
    start();
    slc_queue *queue = new_queue(SLC_IN_ORDER);
    slc_buffer *x = new_words(WORDS, 0);
    char *pageable = test_memory(LARGE);
    launch_every_kind(new_blank(64), x);
    for (slc_memory kind = SLC_DEVICE_MEMORY; kind <= SLC_SHARED_MEMORY; kind++) {
        char *memory = new_memory(kind, LARGE);
        CHECK_OK(slc_copy(queue, slc_at(memory), slc_at(pageable), LARGE, NULL));
        CHECK_OK(slc_fill(queue, slc_at(memory), BYTES, "four", 4, NULL));
        CHECK_OK(slc_fill(queue, slc_at(memory + 1), 3 * BYTES, "odd", 3, NULL));
        CHECK_OK(slc_launch(queue, spirv_kernel_named("add"), slc_range1(16),
                            SLC_ARGS(slc_pointer(memory + 4), slc_i32(1)), NULL));
        CHECK_OK(slc_copy_2d(queue, slc_at(pageable), 100, slc_at(memory), 64, 50, 8, NULL));
        CHECK_OK(slc_queue_wait(queue));
    }
    for (int profiling = 0; profiling < 2; profiling++) {
        slc_graph *graph = start_recording(queue);
        for (uint32_t k = 0; k < 5; k++) step(queue, x, k, NULL);
        slc_plan *plan = finish_recording(graph, &(slc_plan_options){.profiling = profiling});
        for (int round = 0; round < 3; round++) CHECK_OK(slc_replay(queue, plan, NULL));
    }
    slc_buffer *beside = new_words(WORDS, 0);
    slc_graph *graph = start_recording(the.queue);
    for (uint32_t k = 0; k < 6; k++) step(the.queue, k % 2 ? x : beside, k, NULL);
    CHECK_OK(slc_replay(the.queue, finish_recording(graph, NULL), NULL)); /* with events on its edges */
    step(new_queue(SLC_PROFILING), x, 1, NULL);
    step(the.queue, x, 1, NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    CHECK_GE(counted(SLC_REPLAYED_COMMANDS), 15);
}
