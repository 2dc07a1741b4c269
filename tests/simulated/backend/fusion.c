/* A fused launch runs its members on one small tile after another, from the last tile or from the first. So a chain
 * that should not have been one soon gives a wrong result. Timers count nodes, so that a trial has a known outcome. */
#include "backends/cpu/chain.h"
#include "base/arguments.h"
#include "device.h"

static slc_status fuse(backend_device *base, operation *const *launches, uint32_t count, backend_kernel **fused) {
    sim_device *device = (sim_device *)base;
    REQUIRE(count > 1 && count <= LANG_MOST_MEMBERS, "a chain has from two to LANG_MOST_MEMBERS launches");
    sim_kernel *made = calloc(1, sizeof *made + count * sizeof(sim_kernel *));
    slc_status status = made ? sim_visit(device, SIMULATED_BUILD) : fail_no_memory();
    if (status) {
        free(made);
        return status;
    }
    made->base = *launches[count - 1]->launch.kernel;
    made->base.any_size = true;
    made->member_count = count;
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
    for (uint32_t i = 0; i < unused->member_count; i++) sim_module_release(unused->members[i]->module);
    ((sim_device *)base)->objects--;
    free(unused);
}

slc_status sim_unpack(sim_device *device, const operation *fused, sim_node *node) {
    const sim_kernel *kernel = node->kernel;
    operation *member = malloc(fused->size);
    slc_status status = member && vector_reserve(&node->members, kernel->member_count) ? SLC_OK : fail_no_memory();
    const argument *next = operation_arguments(fused);
    for (uint32_t i = 0; !status && i < kernel->member_count; i++) {
        REQUIRE(!kernel->members[i]->module->is_freed,
                "a fused kernel is not used after a member's module has been freed");
        const lang_kernel *checked = kernel->members[i]->base.checked;
        *member = (operation){.kind = OPERATION_LAUNCH,
                              .argument_count = (uint16_t)checked->parameter_count,
                              .block_size = (uint32_t)round_up(checked->block_size, 16),
                              .launch = fused->launch};
        member->size = (uint32_t)(sizeof *member + member->block_size + member->argument_count * sizeof(argument));
        member->launch.kernel = &kernel->members[i]->base;
        if (i + 1 < kernel->member_count) member->launch.local_size = 0;
        /* As a GPU does, it finds each parameter by the fused launch's own list. */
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

slc_status sim_execute_fused(sim_device *device, const sim_node *node, struct scratch *room) {
    operation *launches[LANG_MOST_MEMBERS], chain;
    for (size_t i = 0; i < node->members.count; i++) launches[i] = node->members.items[i]->operation;
    chain_describe(&chain, launches, (uint32_t)node->members.count, 1);
    bool is_backwards = sim_random(device, 2);
    slc_status status = SLC_OK;
    for (size_t count = execute_unit_count(&chain), i = 0; !status && i < count; i++) {
        size_t tile = is_backwards ? count - 1 - i : i;
        status = execute_units((cpu_device *)device->cpu, &chain, tile, tile + 1, room);
    }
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

const fusion_table sim_fusion = {fuse, kernel_free, launch_timed, timer_read, timer_free};
