#include "rig.h"

void set_up_fusing(const char *mode) {
    test_setenv("SLUICE_FUSE", mode);
    set_up_counting();
    if (!on_backend("cpu") && !on_backend("cuda") && !on_backend("simulated")) SKIP("does not apply: it never fuses");
}

static void forget_plan(void *data) {
    rig *of = data;
    CHECK_OK(slc_release(of->plan));
    while (of->node_count) CHECK_OK(slc_release(of->nodes[--of->node_count]));
}

rig *new_rig(bool has_pointers) {
    rig *made = test_memory(sizeof *made);
    made->has_pointers = has_pointers;
    for (int i = 0; i < 2 * ARRAYS; i++)
        made->arrays[i / ARRAYS][i % ARRAYS] =
            has_pointers ? new_memory(SLC_DEVICE_MEMORY, FLOATS * sizeof(float)) : new_blank(FLOATS * sizeof(float));
    for (int set = 0; has_pointers && set < 2; set++)
        made->spares[set] = new_memory(SLC_DEVICE_MEMORY, FLOATS * sizeof(float));
    made->queue = new_queue(has_pointers ? SLC_IN_ORDER : 0);
    test_defer(forget_plan, made);
    rig_fill(made, 1);
    return made;
}

static slc_place place_of(rig *of, int set, int array) {
    of->was_copied[set][array] = true;
    return of->has_pointers ? slc_at(of->arrays[set][array]) : slc_in(of->arrays[set][array], 0);
}

void rig_fill(rig *of, uint64_t seed) {
    float numbers[FLOATS];
    for (int array = 0; array < ARRAYS; array++) {
        for (size_t i = 0; i < FLOATS; i++) numbers[i] = (float)next_random(&seed, 2000001) / 1e6F - 1;
        for (int set = 0; set < 2; set++)
            CHECK_OK(slc_copy(of->queue, place_of(of, set, array), slc_at(numbers), sizeof numbers, NULL));
        CHECK_OK(slc_queue_wait(of->queue));
    }
}

static slc_arg argument_for(const rig *of, int set, operand given, slc_access access) {
    void *array = of->arrays[set][given.array];
    return of->has_pointers ? slc_pointer((float *)array + given.first)
                            : slc_part(array, access, given.first * sizeof(float), SLC_TO_END);
}

static void list_arguments(const rig *of, int set, const call *next, slc_arg *args) {
    const slc_arg all[CALL_ARGUMENTS] = {argument_for(of, set, next->a, SLC_READ),
                                         argument_for(of, set, next->b, SLC_READ),
                                         argument_for(of, set, next->out, next->discards ? SLC_DISCARD : SLC_WRITE),
                                         slc_i32(next->n),
                                         slc_i32(next->stride),
                                         slc_i32(next->shift),
                                         slc_f32(next->c)};
    memcpy(args, all, sizeof all);
}

static void launch_on(rig *of, int set, const call *next, const slc_submit *submit) {
    slc_arg args[CALL_ARGUMENTS];
    list_arguments(of, set, next, args);
    void **out = &of->arrays[set][next->out.array], *old = *out;
    if (next->renews && of->has_pointers) {
        *out = of->spares[set];
        of->spares[set] = old;
        args[2] = slc_temporary(*out, FLOATS * sizeof(float));
    } else if (next->renews) {
        args[2] = slc_discard(*out = new_blank(FLOATS * sizeof(float)));
    }
    CHECK_OK(slc_launch(of->queue, next->kernel, next->range, args, CALL_ARGUMENTS, submit));
    if (next->renews && !of->has_pointers) drop(old);
    if (next->renews && of->has_pointers && !of->was_copied[set][next->out.array])
        CHECK_OK(slc_temporary_end(of->queue, old));
    of->was_copied[set][next->out.array] &= !next->renews;
}

void rig_launch(rig *of, const call *next, const slc_submit *submit) { launch_on(of, 0, next, submit); }

void rig_record(rig *of, const call *calls, size_t count) {
    slc_graph *graph;
    forget_plan(of);
    CHECK_OK(slc_graph_create(the.device, &graph));
    CHECK_OK(slc_graph_record(graph, of->queue));
    for (; of->node_count < count; of->node_count++)
        rig_launch(of, &calls[of->node_count], EVENT(&of->nodes[of->node_count]));
    CHECK_OK(slc_graph_stop(graph));
    CHECK_OK(slc_graph_finalize(graph, NULL, &of->plan));
    CHECK_OK(slc_release(graph));
}

void rig_patch(rig *of, size_t index, const call *changed) {
    slc_arg args[CALL_ARGUMENTS];
    list_arguments(of, 0, changed, args);
    for (size_t i = 0; i < CALL_ARGUMENTS; i++) CHECK_OK(slc_plan_set_arg(of->plan, of->nodes[index], i, &args[i]));
    CHECK_OK(slc_plan_set_range(of->plan, of->nodes[index], changed->range));
}

void rig_check(rig *of, const call *calls, size_t count) {
    static uint32_t found[2][ARRAYS][FLOATS];
    CHECK_OK(slc_queue_wait(of->queue));
    uint64_t fused = counted(SLC_FUSED_COMMANDS);
    for (size_t i = 0; i < count; i++) {
        launch_on(of, 1, &calls[i], NULL);
        CHECK_OK(slc_queue_wait(of->queue));
    }
    CHECK_EQ(counted(SLC_FUSED_COMMANDS), fused);
    for (int i = 0; i < 2 * ARRAYS; i++)
        CHECK_OK(slc_copy(of->queue, slc_at(found[i / ARRAYS][i % ARRAYS]), place_of(of, i / ARRAYS, i % ARRAYS),
                          sizeof **found, NULL));
    CHECK_OK(slc_queue_wait(of->queue));
    for (int array = 0; array < ARRAYS; array++)
        for (size_t i = 0; i < FLOATS; i++)
            if (found[0][array][i] != found[1][array][i])
                FAIL("element %zu of array %d is 0x%08x, but 0x%08x after separate launches", i, array,
                     found[0][array][i], found[1][array][i]);
}

uint64_t rig_run(rig *of, const call *calls, size_t count) {
    mark();
    for (size_t i = 0; i < count; i++) rig_launch(of, &calls[i], NULL);
    rig_check(of, calls, count);
    return counted(SLC_FUSED_COMMANDS);
}

uint64_t rig_replay(rig *of, const call *calls, size_t count) {
    mark();
    CHECK_OK(slc_replay(of->queue, of->plan, NULL));
    rig_check(of, calls, count);
    return counted(SLC_FUSED_COMMANDS);
}
