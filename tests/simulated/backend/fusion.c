/* A fused chain runs its members on one small tile after another, from the last tile or from the first, and leaves the
 * memory of its temporaries alone. So a chain that should not have been one soon gives a wrong result. Timers count
 * nodes, so that a trial has a known outcome. */
#include "backends/cpu/chain.h"
#include "base/arguments.h"
#include "device.h"

static slc_status fuse(backend_device *base, operation *const *launches, const lang_fusion *fusion,
                       backend_kernel **fused) {
    uint32_t count = fusion->count;
    sim_device *device = (sim_device *)base;
    REQUIRE(count && count <= LANG_MOST_MEMBERS, "a fused kernel has from one to LANG_MOST_MEMBERS members");
    sim_kernel *made = calloc(1, sizeof *made + count * sizeof(sim_kernel *));
    slc_status status = made ? sim_visit(device, SIMULATED_BUILD) : fail_no_memory();
    if (status) {
        free(made);
        return status;
    }
    made->base = *launches[count - 1]->launch.kernel;
    made->base.any_size = true;
    made->base.max_group_size = LANG_RUN_ITEMS;
    made->fusion = *fusion;
    for (uint32_t i = 0; i < count; i++) {
        made->members[i] = (sim_kernel *)launches[i]->launch.kernel;
        REQUIRE(!made->members[i]->module->is_freed, "a kernel is not fused after its module has been freed");
        made->members[i]->module->references++;
    }
    made->module = made->members[0]->module;
    backend_count(base, SLC_KERNEL_BUILDS, 1);
    device->objects++;
    *fused = &made->base;
    return SLC_OK;
}

static void kernel_free(backend_device *base, backend_kernel *fused) {
    sim_kernel *unused = (sim_kernel *)fused;
    for (uint32_t i = 0; i < unused->fusion.count; i++) sim_module_release(unused->members[i]->module);
    ((sim_device *)base)->objects--;
    free(unused);
}

static bool holds_at_once(const backend_device *device, const operation *launch) {
    (void)device;
    return launch->launch.size[0] <= 4 * (size_t)LANG_RUN_ITEMS;
}

/* As a GPU does, it finds a member's range in the fused launch alone. */
static void set_range(const operation *fused, const lang_fusion *fusion, uint32_t index, operation *member) {
    if (index >= fusion->tail) {
        member->launch.size[0] /= fused->launch.group[0];
        member->launch.offset[0] = 0;
        member->launch.group[0] = 1;
    }
    if (!fusion->is_run) return;
    const argument *extra = &operation_arguments(fused)[fused->argument_count - 1];
    lang_run_range range;
    memcpy(&range, fused->data + extra->offset + extra->size - (fusion->count - index) * sizeof range, sizeof range);
    REQUIRE(range.items == range.size[0] * range.size[1] * range.size[2] && range.items <= fused->launch.group[0] &&
                fused->launch.size[0] == fused->launch.group[0],
            "a run is one group, which each member fits");
    member->launch.dimensions = range.dimensions;
    for (int d = 0; d < 3; d++) {
        member->launch.size[d] = range.size[d];
        member->launch.offset[d] = range.offset[d];
        member->launch.group[d] = range.group[d];
        REQUIRE(!member->launch.kernel->checked->cooperates || range.size[d] == range.group[d],
                "a member of a run whose work-items cooperate has one group");
    }
}

/* A GPU would fault. */
static void check_prefetches(const operation *fused, const lang_fusion *fusion) {
    const argument *all = operation_arguments(fused), *extra = &all[fused->argument_count - 1];
    uint64_t groups = (fused->launch.size[0] - 1) / fused->launch.group[0] + 1;
    for (size_t i = 0; i < fusion->prefetch_count; i++) {
        lang_prefetch asked;
        memcpy(&asked, fused->data + extra->offset + i * sizeof asked, sizeof asked);
        uint64_t ends[] = {asked.start, asked.start + (groups - 1) * (uint64_t)asked.step};
        bool is_valid = !asked.near_size;
        for (const argument *each = all; each < extra && !is_valid; each++) {
            is_valid = each->kind == SLC_ARG_BUFFER;
            for (int k = 0; k < 2 && is_valid; k++) {
                uint64_t offset = ends[k] - operation_word(fused, each->offset);
                is_valid = offset < each->size && asked.near_size <= each->size - offset;
            }
        }
        REQUIRE(is_valid, "what is fetched to a group's cache lies within a buffer argument");
    }
}

slc_status sim_unpack(sim_device *device, const operation *fused, sim_node *node) {
    const sim_kernel *kernel = node->kernel;
    check_prefetches(fused, &kernel->fusion);
    operation *member = malloc(fused->size);
    slc_status status = member && vector_reserve(&node->members, kernel->fusion.count) ? SLC_OK : fail_no_memory();
    const argument *next = operation_arguments(fused);
    for (uint32_t i = 0; !status && i < kernel->fusion.count; i++) {
        REQUIRE(!kernel->members[i]->module->is_freed,
                "a fused kernel is not used after a member's module has been freed");
        const lang_kernel *checked = kernel->members[i]->base.checked;
        *member = (operation){.kind = OPERATION_LAUNCH,
                              .argument_count = (uint16_t)checked->parameter_count,
                              .block_size = (uint32_t)round_up(checked->block_size, 16),
                              .launch = fused->launch};
        member->size = (uint32_t)(sizeof *member + member->block_size + member->argument_count * sizeof(argument));
        member->launch.kernel = &kernel->members[i]->base;
        set_range(fused, &kernel->fusion, i, member);
        if (!checked->cooperates) member->launch.local_size = 0;
        memset(member->data, 0, member->block_size);
        for (size_t k = 0; k < checked->parameter_count; k++, next++) {
            const lang_parameter *wanted = &checked->parameters[k];
            memcpy(member->data + wanted->offset, fused->data + next->offset, wanted->size);
            ((argument *)operation_arguments(member))[k] =
                (argument){next->size, (uint32_t)wanted->offset, next->kind, 0};
        }
        status = sim_node_create(device, member, &node->members.items[i]);
        node->members.count += !status;
    }
    free(member);
    return status;
}

/* A stretch is a tile. With a tail it is some groups: as few as leave the tail's gangs whole. */
static slc_status execute_chain(sim_device *device, operation *const *launches, const lang_fusion *fusion, size_t group,
                                struct scratch *room) {
    enum { GROUPS = 16 };
    cpu_device *cpu = (cpu_device *)device->cpu;
    bool has_tail = fusion->tail < fusion->count, is_backwards = sim_random(device, 2);
    operation chain;
    chain_describe(&chain, launches, fusion->tail, 1);
    size_t groups = has_tail ? launches[fusion->tail]->launch.size[0] : 0;
    size_t count = has_tail ? round_up(groups, GROUPS) / GROUPS : execute_unit_count(&chain);
    slc_status status = SLC_OK;
    for (size_t i = 0; !status && i < count; i++) {
        size_t at = is_backwards ? count - 1 - i : i, end = at + 1 < count ? (at + 1) * GROUPS : groups;
        if (!has_tail) status = execute_units(cpu, &chain, at, at + 1, room);
        for (uint32_t k = 0; has_tail && !status && k < fusion->count; k++) {
            size_t units = k >= fusion->tail || launches[k]->launch.kernel->checked->uses_group ? 1 : group;
            status = execute_units(cpu, launches[k], at * GROUPS * units, end * units, room);
        }
    }
    return status;
}

static void repeat_arguments(operation *const *launches, const lang_fusion *fusion) {
    for (const lang_repeat *each = fusion->repeats; each < fusion->repeats + fusion->repeat_count; each++) {
        operation *to = launches[each->member], *from = launches[each->first_member];
        const lang_parameter *parameter = &to->launch.kernel->checked->parameters[each->parameter];
        memcpy(to->data + parameter->offset, from->data + operation_arguments(from)[each->first_parameter].offset,
               parameter->size);
    }
}

/* Points the uses at memory of their own, which holds rubbish. The launches are the caller's copies. */
static bool move_to_registers(operation *const *launches, const lang_fusion *fusion, void **arrays) {
    for (size_t i = 0; i < fusion->use_count; i++) {
        const lang_register_use *use = &fusion->uses[i];
        operation *launch = launches[use->member];
        REQUIRE(use->member < fusion->tail && launch->launch.dimensions == 1 && !launch->launch.offset[0],
                "registers are for a chain over one dimension with no offset");
        const lang_parameter *parameters = launch->launch.kernel->checked->parameters;
        REQUIRE(use->first == i || use[-1].member != use->member ||
                    !(parameters[use->parameter].is_written || parameters[use[-1].parameter].is_written),
                "a member that writes an array in registers has one parameter for it");
        size_t size = round_up(launch->launch.size[0] * use->size, TILE_ALIGNMENT);
        if (use->first == i && (arrays[i] = aligned_alloc(TILE_ALIGNMENT, size))) memset(arrays[i], 0xa5, size);
        if (!arrays[use->first]) return false;
        memcpy(launch->data + operation_arguments(launch)[use->parameter].offset, (void *)&arrays[use->first],
               sizeof *arrays);
    }
    return true;
}

slc_status sim_execute_fused(sim_device *device, const sim_node *node, struct scratch *room) {
    const lang_fusion *fusion = &node->kernel->fusion;
    operation *launches[LANG_MOST_MEMBERS] = {0};
    void *arrays[LANG_MOST_REGISTER_USES] = {0};
    bool has_memory = true;
    for (size_t i = 0; has_memory && i < fusion->count; i++) {
        const operation *member = node->members.items[i]->operation;
        has_memory = (launches[i] = calloc(1, member->size));
        if (has_memory) operation_copy(launches[i], member);
    }
    if (has_memory) repeat_arguments(launches, fusion);
    slc_status status = has_memory && move_to_registers(launches, fusion, arrays) ? SLC_OK : fail_no_memory();
    if (!status && !fusion->is_run)
        status = execute_chain(device, launches, fusion, node->operation->launch.group[0], room);
    for (size_t i = 0; !status && fusion->is_run && i < fusion->count; i++)
        status = execute_whole((cpu_device *)device->cpu, launches[i], room);
    for (size_t i = 0; i < fusion->count; i++) free(launches[i]);
    for (size_t i = 0; i < fusion->use_count; i++) free(arrays[i]);
    return status;
}

struct backend_timer {
    uint64_t cost;
    bool was_asked;
};

static slc_status launch_timed(backend_lane *lane, backend_prepared *prepared, backend_timer **timer) {
    slc_status status = sim_launch(lane, prepared);
    *timer = status ? NULL : malloc(sizeof **timer);
    if (*timer) **timer = (backend_timer){sim_cost(prepared), false};
    return status;
}

/* It has never ended when it is first asked. */
static bool timer_read(backend_timer *timer, uint64_t *nanoseconds) {
    bool has_ended = timer->was_asked;
    timer->was_asked = true;
    *nanoseconds = timer->cost;
    return has_ended;
}

static void timer_free(backend_timer *timer) { free(timer); }

const fusion_table sim_fusion = {fuse, holds_at_once, kernel_free, launch_timed, timer_read, timer_free};
