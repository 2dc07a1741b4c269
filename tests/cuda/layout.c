/* The graphs that work becomes. */
#include "operations.h"

#include "backends/cuda/layout.h"

static void free_layout(void *layout) { gpu_layout_free(layout); }

static const gpu_layout *lay_out_under(gpu_rules rules, const work *nodes) {
    gpu_layout *layout = test_memory(sizeof *layout);
    test_defer(free_layout, layout);
    CHECK_OK(gpu_lay_out(&rules, nodes, layout));
    return layout;
}

static const gpu_layout *lay_out(const work *nodes) { return lay_out_under(rules_of_large_gpu(), nodes); }

static size_t count_dependent(const gpu_layout *layout) {
    size_t count = 0;
    for (uint32_t i = 0; i < layout->step_count; i++) count += layout->steps[i].dependent;
    return count;
}

static work *chain_of(operation *each, uint32_t length) {
    work *chain = make_work(length);
    while (chain->count < length) add_node(chain, each);
    chain->single_path = true;
    return chain;
}

static work *stencil_of(operation *each, uint32_t width, uint32_t levels) {
    work *stencil = make_work(width * levels);
    for (uint32_t i = 0; i < width * levels; i++) {
        add_node(stencil, each);
        for (uint32_t k = 0; i >= width && k < 3; k++)
            add_edge(stencil, i - i % width - width + (i + width + k - 1) % width);
    }
    return stencil;
}

TEST(a_chain_of_small_grids_is_launched_dependently) {
    gpu_kernel *emitted = make_kernel(8);
    work *chain = chain_of(make_launch(emitted, 1000), 10);
    CHECK_EQ(count_dependent(lay_out(chain)), 9);

    gpu_rules off = rules_of_large_gpu();
    off.dependent_launch = false;
    CHECK_EQ(count_dependent(lay_out_under(off, chain)), 0);

    operation *spoilers[] = {make_launch(emitted, 1 << 22), make_launch(make_kernel(0), 1),
                             make_operation(OPERATION_TASK)};
    for (size_t i = 0; i < COUNT_OF(spoilers); i++) {
        chain->nodes[4] = spoilers[i];
        const gpu_layout *layout = lay_out(chain);
        CHECK_EQ(count_dependent(layout), 7);
        CHECK(!layout->steps[4].dependent && !layout->steps[5].dependent);
    }
}

TEST(large_grids_are_launched_dependently_only_on_trial) {
    work *chain = chain_of(make_launch(make_kernel(8), 1 << 22), 10);
    CHECK_EQ(count_dependent(lay_out(chain)), 0);
    chain->is_on_trial = true;
    const gpu_layout *layout = lay_out(chain);
    CHECK_EQ(count_dependent(layout), 9);
    CHECK_EQ(layout->steps[8].trigger, TRIGGER_NEVER);
}

TEST(a_kernel_with_barriers_triggers_late_but_for_a_small_one_on_trial) {
    gpu_kernel *kernel = make_kernel(8);
    work *chain = chain_of(make_launch(kernel, 1000), 2);
    CHECK_EQ(lay_out(chain)->steps[0].trigger, TRIGGER_EARLY);
    CHECK_EQ(lay_out(chain)->steps[1].trigger, TRIGGER_NEVER);
    ((lang_kernel *)kernel->checked)->cooperates = true;
    CHECK_EQ(lay_out(chain)->steps[0].trigger, TRIGGER_LATE);
    chain->is_on_trial = true;
    CHECK_EQ(lay_out(chain)->steps[0].trigger, TRIGGER_EARLY);
    chain->nodes[0] = make_launch(kernel, 200000);
    CHECK_EQ(lay_out(chain)->steps[0].trigger, TRIGGER_LATE);
}

TEST(a_stencil_becomes_one_launch_a_level) {
    work *stencil = stencil_of(make_launch(make_kernel(24), 1), 16, 20);
    const gpu_layout *layout = lay_out(stencil);
    CHECK_EQ(layout->step_count, 20);
    CHECK_EQ(count_dependent(layout), 19);
    CHECK_EQ(layout->places[37].step, 2);
    CHECK_EQ(layout->places[37].row, 5);

    gpu_rules off = rules_of_large_gpu();
    off.merge_launches = false;
    layout = lay_out_under(off, stencil);
    CHECK_EQ(layout->step_count, 320);
    CHECK_EQ(layout->steps[319].edge_count, 3);
    CHECK_EQ(count_dependent(layout), 0);

    stencil->timed = true;
    CHECK_EQ(lay_out(stencil)->step_count, 320);
}

TEST(a_table_holds_what_fits_a_kernels_parameters) {
    CHECK_EQ(lay_out(stencil_of(make_launch(make_kernel(8), 1), 200, 1))->step_count, 4);
    CHECK_EQ(lay_out(stencil_of(make_launch(make_kernel(1016), 1), 200, 1))->step_count, 50);
    CHECK_EQ(lay_out(stencil_of(make_launch(make_kernel(4096), 1), 200, 1))->step_count, 200);
}

TEST(only_changing_work_takes_its_arguments_from_a_table) {
    gpu_kernel *emitted = make_kernel(1016);
    work *chain = chain_of(make_launch(emitted, 1), 100);
    chain->nodes[1] = make_launch(emitted, 1 << 22);
    chain->nodes[2] = make_launch(make_kernel(0), 1);
    CHECK_EQ(lay_out(chain)->table_size, 0);

    chain->changes = true;
    const gpu_layout *layout = lay_out(chain);
    CHECK_EQ(layout->table_size, STAGE_LIMIT);
    const uint32_t offsets[][2] = {{0, 0}, {1, NO_ROWS}, {2, NO_ROWS}, {3, 1024}, {65, 63 * 1024}, {66, NO_ROWS}};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) CHECK_EQ(layout->steps[offsets[i][0]].table_offset, offsets[i][1]);

    test_setenv("SLUICE_ARGUMENT_TABLES", "0");
    CHECK_EQ(lay_out(chain)->table_size, 0);
}

TEST(launches_that_differ_stay_apart) {
    gpu_kernel *emitted = make_kernel(8);
    operation *others[7];
    for (size_t i = 0; i < COUNT_OF(others); i++) others[i] = make_launch(emitted, 512);
    others[1]->launch.kernel = &make_kernel(8)->base;
    others[2]->launch.group[0] = 128;
    others[3]->launch.local_size = 128;
    others[4]->launch.offset[0] = 1;
    others[5]->launch.dimensions = 2;
    others[6]->launch.size[0] = 100 * GROUP;
    for (size_t i = 0; i < 2 * COUNT_OF(others); i++) {
        work *pair = stencil_of(make_launch(emitted, 1), 2, 1);
        pair->nodes[i % 2] = others[i / 2];
        CHECK_EQ(lay_out(pair)->step_count, i / 2 ? 2 : 1);
    }
    CHECK_EQ(lay_out(stencil_of(make_launch(make_kernel(0), 1), 2, 1))->step_count, 2);
    CHECK_EQ(lay_out(stencil_of(make_launch(emitted, 1 << 22), 2, 1))->step_count, 2);
}

TEST(a_last_read_back_follows_everything) {
    work *step = make_work(4);
    add_node(step, make_launch(make_kernel(8), 1));
    add_node(step, make_copy(ADDRESS_PAGEABLE, ADDRESS_DEVICE, 8));
    add_edge(step, 0);
    add_node(step, make_launch(make_kernel(8), 1));
    add_edge(step, 0);
    const gpu_layout *layout = lay_out(step);
    CHECK(layout->ends_in_download);
    CHECK_EQ(layout->places[1].step, 2);
    CHECK_EQ(count_dependent(layout), 2);

    add_edge(step, 1); /* the kernel overwrites what is read */
    CHECK(!lay_out(step)->ends_in_download);
}

TEST(only_awaited_work_with_no_read_back_ends_in_a_signal) {
    work *pair = make_work(3);
    add_node(pair, make_launch(make_kernel(8), 1));
    CHECK_EQ(lay_out(pair)->step_count, 1);
    pair->is_awaited = true;
    CHECK(lay_out(pair)->ends_in_signal);
    CHECK_EQ(count_dependent(lay_out(pair)), 1);

    add_node(pair, make_launch(make_kernel(8), 1));
    CHECK_EQ(lay_out(pair)->steps[2].edge_count, 2);
    add_node(pair, make_copy(ADDRESS_PAGEABLE, ADDRESS_DEVICE, 8));
    CHECK(!lay_out(pair)->ends_in_signal);
}

TEST(a_read_back_is_tagged_only_behind_our_own_kernels_on_buffers) {
    operation *with_pointer = test_memory(sizeof *with_pointer + sizeof(argument));
    memcpy(with_pointer, make_launch(make_kernel(8), 1), sizeof *with_pointer);
    with_pointer->argument_count = 1;
    memcpy(with_pointer->data, &(argument){.kind = SLC_ARG_POINTER}, sizeof(argument));
    operation *ahead[] = {make_launch(make_kernel(8), 1), make_launch(make_kernel(0), 1), with_pointer,
                          make_copy(ADDRESS_PINNED, ADDRESS_DEVICE, 8), make_operation(OPERATION_TASK)};
    for (size_t i = 0; i < COUNT_OF(ahead); i++) {
        work *pair = make_work(2);
        pair->is_awaited = true;
        add_node(pair, ahead[i]);
        add_node(pair, make_copy(ADDRESS_PAGEABLE, ADDRESS_DEVICE, 8));
        CHECK_EQ(lay_out(pair)->may_tag, i == 0);
    }
    CHECK(gpu_can_tag(&(gpu_box){.row_size = 64, .rows = 1}));
    CHECK(!gpu_can_tag(&(gpu_box){.row_size = 68, .rows = 1}));
    CHECK(!gpu_can_tag(&(gpu_box){.row_size = 6, .rows = 1}));
    CHECK(!gpu_can_tag(&(gpu_box){.from = (void *)2, .row_size = 4, .rows = 1}));
}

/* ---- Random work ---- */

static uint32_t random_below(uint32_t bound) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33) % bound;
}

/* reach[i * count + j]: step i follows step j, directly or not. */
static const bool *closure_of(const gpu_layout *layout, bool must_be_minimal) {
    size_t count = layout->step_count;
    bool *reach = test_memory(count * count + 1);
    for (size_t i = 0; i < count; i++) {
        const uint32_t *edges = layout->edges + layout->steps[i].first_edge;
        for (size_t k = 0; k < layout->steps[i].edge_count; k++) {
            CHECK_LT(edges[k], i);
            for (size_t j = 0; j < edges[k]; j++) reach[i * count + j] |= reach[edges[k] * count + j];
        }
        for (size_t k = 0; k < layout->steps[i].edge_count; k++) {
            if (must_be_minimal) CHECK(!reach[i * count + edges[k]]);
            reach[i * count + edges[k]] = true;
        }
    }
    return reach;
}

static void check_follows(const work *nodes, const gpu_layout *layout, const bool *reach, uint32_t step,
                          uint32_t node) {
    for (uint32_t i = nodes->edge_start[node]; i < nodes->edge_start[node + 1]; i++) {
        uint32_t before = layout->places[nodes->edges[i]].step;
        if (before == NO_STEP)
            check_follows(nodes, layout, reach, step, nodes->edges[i]);
        else
            CHECK(reach[(size_t)step * layout->step_count + before]);
    }
}

TEST(every_edge_of_random_work_survives_and_no_implied_one_does) {
    operation *kinds[] = {make_launch(make_kernel(8), 1), make_launch(make_kernel(8), 1),
                          make_launch(make_kernel(0), 1), make_operation(OPERATION_NONE),
                          make_copy(ADDRESS_PAGEABLE, ADDRESS_DEVICE, 8)};
    for (int round = 0; round < 120; round++) {
        uint32_t count = 1 + random_below(round % 4 ? 200 : 1200), span = 1 + random_below(round % 3 ? 8 : 600);
        work *nodes = make_work(count);
        for (uint32_t i = 0; i < count; i++) {
            add_node(nodes, kinds[random_below(COUNT_OF(kinds))]);
            for (uint32_t k = i ? random_below(5) : 0; k--;) add_edge(nodes, i - 1 - random_below(i < span ? i : span));
        }
        const gpu_layout *layout = lay_out(nodes);
        const bool *reach = closure_of(layout, count <= 256);
        for (uint32_t i = 0; i < count; i++) {
            uint32_t step = layout->places[i].step;
            CHECK(step != NO_STEP || nodes->nodes[i]->kind == OPERATION_NONE);
            if (step != NO_STEP) check_follows(nodes, layout, reach, step, i);
        }
        for (size_t last = layout->step_count - 1, i = 0; layout->ends_in_download && i < last; i++)
            CHECK(reach[last * layout->step_count + i]);
    }
}
