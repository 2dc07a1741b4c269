/* When each optimization applies, and when it must not. */
#include "operations.h"

#include "backends/cuda/ring.h"
#include "backends/cuda/stage.h"

TEST(each_switch_turns_its_own_optimization_off) {
    const char *const variables[] = {"SLUICE_DEPENDENT_LAUNCH", "SLUICE_MERGE_LAUNCHES", "SLUICE_FLAG_FENCES",
                                     "SLUICE_COPY_THREADS"};
    for (size_t off = 0; off <= COUNT_OF(variables); off++) {
        for (size_t i = 0; i < COUNT_OF(variables); i++) test_setenv(variables[i], i == off ? "0" : NULL);
        gpu_rules rules = rules_of_large_gpu();
        CHECK_EQ(rules.dependent_launch, off != 0);
        CHECK_EQ(rules.merge_launches, off != 1);
        CHECK_EQ(rules.flag_fences, off != 2);
        CHECK_EQ(rules.copy_threads > 0, off != 3);
    }
    CHECK(!gpu_rules_for(&(gpu_properties){.units = UNITS}).dependent_launch);
}

TEST(only_a_grid_that_leaves_room_for_the_next_is_small) {
    gpu_rules rules = rules_of_large_gpu();
    gpu_kernel *emitted = make_kernel(8);
    size_t half = UNITS * UNIT_THREADS / 2;
    CHECK(gpu_is_small(&rules, make_launch(emitted, 1), 1));
    CHECK(gpu_is_small(&rules, make_launch(emitted, half), 1));
    CHECK(!gpu_is_small(&rules, make_launch(emitted, half + 1), 1));
    CHECK(!gpu_is_small(&rules, make_launch(emitted, half), 2));
    CHECK(!gpu_is_small(&rules, make_launch(make_kernel(0), 1), 1));
    CHECK(!gpu_is_small(&rules, make_operation(OPERATION_TASK), 1));

    operation *huge = make_launch(emitted, (size_t)GROUP << 32);
    huge->launch.size[1] = (size_t)1 << 32;
    CHECK(!gpu_is_small(&rules, huge, 1));
}

/* Its arguments are 100 bytes at each address, of which only the first may be promised not to change. */
static const operation *launch_of_two_ranges(size_t items, bool is_promised, uint64_t first, uint64_t second) {
    gpu_kernel *kernel = make_kernel(16);
    lang_parameter *parameters = test_memory(2 * sizeof *parameters);
    parameters[0].is_unchanging = is_promised;
    *(lang_kernel *)kernel->checked = (lang_kernel){.parameters = parameters, .parameter_count = 2};
    operation *made = test_memory(sizeof *made + 16 + 2 * sizeof(argument));
    memcpy(made, make_launch(kernel, items), sizeof *made);
    made->argument_count = 2;
    made->block_size = 16;
    memcpy(made->data, (uint64_t[]){first, second}, 16);
    memcpy(made->data + 16, (argument[]){{100, 0, SLC_ARG_BUFFER, 0}, {100, 8, SLC_ARG_BUFFER, 0}},
           2 * sizeof(argument));
    return made;
}

TEST(restrict_is_heeded_in_large_grids_unless_ranges_overlap) {
    gpu_rules rules = rules_of_large_gpu();
    size_t large = (size_t)UNITS * UNIT_THREADS;
    CHECK(gpu_heeds_restrict(&rules, launch_of_two_ranges(large, true, 1000, 1100)));
    CHECK(gpu_heeds_restrict(&rules, launch_of_two_ranges(large, true, 1000, 900)));
    CHECK(!gpu_heeds_restrict(&rules, launch_of_two_ranges(large, true, 1000, 1099)));
    CHECK(!gpu_heeds_restrict(&rules, launch_of_two_ranges(large, true, 1000, 901)));
    CHECK(!gpu_heeds_restrict(&rules, launch_of_two_ranges(large, false, 1000, 1100)));
    CHECK(!gpu_heeds_restrict(&rules, launch_of_two_ranges(GROUP, true, 1000, 1100)));
    rules.restricted_kernels = false;
    CHECK(!gpu_heeds_restrict(&rules, launch_of_two_ranges(large, true, 1000, 1100)));
}

TEST(a_counter_ends_only_a_lone_batch_of_commands) {
    gpu_rules rules = rules_of_large_gpu();
    CHECK(gpu_fences_by_counter(&rules, false, 0));
    CHECK(!gpu_fences_by_counter(&rules, true, 0));
    CHECK(!gpu_fences_by_counter(&rules, false, 1));
    CHECK(!gpu_fences_by_counter(&(gpu_rules){0}, false, 0));
}

TEST(only_large_or_host_side_pageable_copies_block) {
    CHECK_EQ(gpu_route(make_copy(ADDRESS_PAGEABLE, ADDRESS_DEVICE, STAGE_LIMIT)), ROUTE_DOWNLOAD);
    CHECK_EQ(gpu_route(make_copy(ADDRESS_DEVICE, ADDRESS_PAGEABLE, STAGE_LIMIT)), ROUTE_UPLOAD);
    CHECK(!gpu_blocks(make_copy(ADDRESS_PAGEABLE, ADDRESS_DEVICE, 8)));
    CHECK(!gpu_blocks(make_copy(ADDRESS_PINNED, ADDRESS_DEVICE, 1 << 30)));
    CHECK(gpu_blocks(make_copy(ADDRESS_PAGEABLE, ADDRESS_DEVICE, STAGE_LIMIT + 1)));
    CHECK(gpu_blocks(make_copy(ADDRESS_PINNED, ADDRESS_PAGEABLE, 8)));
    operation *rows = make_copy(ADDRESS_DEVICE, ADDRESS_PAGEABLE, STAGE_LIMIT / 2);
    rows->copy.rows = 3;
    CHECK_EQ(gpu_route(rows), ROUTE_RING);
}

TEST(kernels_copy_what_engines_are_slow_at) {
    gpu_box small = {.row_size = 8, .rows = 1}, large = {.row_size = 1 << 24, .rows = 1},
            tall = {.row_size = 8, .rows = 1 << 20};
    CHECK(gpu_kernel_copies(&small, ADDRESS_PINNED, ADDRESS_DEVICE));
    CHECK(gpu_kernel_copies(&tall, ADDRESS_DEVICE, ADDRESS_DEVICE));
    CHECK(gpu_kernel_copies(&large, ADDRESS_PINNED, ADDRESS_PINNED));
    CHECK(!gpu_kernel_copies(&large, ADDRESS_PINNED, ADDRESS_DEVICE));
    CHECK(!gpu_kernel_copies(&large, ADDRESS_DEVICE, ADDRESS_DEVICE));
}

TEST(a_transfer_gets_threads_for_its_size) {
    gpu_rules rules = {.copy_threads = 8};
    CHECK_EQ(gpu_feeders(&rules, 100000), 1);
    CHECK_EQ(gpu_feeders(&rules, 6 << 20), 3);
    CHECK_EQ(gpu_feeders(&rules, 256 << 20), 8);
    CHECK_EQ(gpu_feeders(&(gpu_rules){0}, 256 << 20), 0);
}

TEST(pieces_make_up_their_box) {
    enum { ROWS = 7, FROM_PITCH = 53, TO_PITCH = 61 };
    unsigned char from[ROWS * FROM_PITCH];
    for (size_t i = 0; i < sizeof from; i++) from[i] = (unsigned char)(i % 251 + 1);
    for (size_t size = 1; size < 400; size += 7) {
        unsigned char whole[ROWS * TO_PITCH] = {0}, pieced[ROWS * TO_PITCH] = {0};
        gpu_box box = {whole, from, 50, ROWS, TO_PITCH, FROM_PITCH}, piece;
        gpu_move_rows(&box);
        box.to = pieced;
        size_t total = 0;
        for (size_t i = 0; (piece = gpu_piece(&box, size, i)).rows; i++) {
            CHECK_LE(piece.rows * piece.row_size, size);
            total += piece.rows * piece.row_size;
            gpu_move_rows(&piece);
        }
        CHECK_EQ(total, 50 * ROWS);
        CHECK_BYTES(pieced, whole, sizeof whole);
    }
}
