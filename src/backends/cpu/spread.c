#include "backends/cpu/spread.h"

#include "backends/cpu/execute.h"
#include "backends/fusion/proof.h"

/* Each turn then stays in a gang with the same others, and that gang's rounding is settled (lang/cpu/gang_rounding.c).
 */
static bool may_spread(const operation *launch) {
    if (!fusion_may_be_member(launch) || !fusion_kernel_of(launch)->summary->is_grid_stride) return false;
    const cpu_kernel *kernel = (const cpu_kernel *)launch->launch.kernel;
    size_t lanes = kernel->compiled.lanes;
    return kernel->compiled.may_be_fused && launch->launch.size[0] % lanes == 0 &&
           launch->launch.offset[0] % lanes == 0 && (launch->launch.group[0] % lanes == 0 || !kernel->uses_group);
}

static void copy_launch(operation *to, const operation *from) {
    size_t start = offsetof(operation, kind);
    memset(to, 0, start);
    to->is_observed = from->is_observed;
    memcpy((char *)to + start, (const char *)from + start, sizeof *from - start + from->block_size);
    argument *copies = (argument *)operation_arguments(to);
    for (size_t i = 0; i < from->argument_count; i++) {
        const argument *given = &operation_arguments(from)[i];
        copies[i] = (argument){given->size, given->offset, given->kind, argument_span(given)};
    }
}

/* One block for free(), which begins with the list of the copies. NULL for want of memory. */
static operation **copy_and_spread(const fuser *of, operation *const *launches, uint32_t count) {
    size_t size = 0;
    for (uint32_t i = 0; i < count; i++) size += launches[i]->size;
    work_block room = work_allocate(&(work){.single_path = true}, count * sizeof(operation *), 0, size, 0);
    operation **copies = room.owner;
    for (uint32_t i = 0; copies && i < count; room.operations += launches[i++]->size) {
        operation *copy = copies[i] = (operation *)(void *)room.operations;
        copy_launch(copy, launches[i]);
        if (may_spread(copy)) fusion_spread_turns(of, copy);
        if (!may_spread(copy)) copy->launch.size[0] = launches[i]->launch.size[0]; /* it is rounded to groups only */
        copy->has_one_turn = copy->launch.size[0] != launches[i]->launch.size[0];
    }
    return copies;
}

static bool is_any_spread(operation *const *copies, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (copies[i]->has_one_turn) return true;
    return false;
}

/* Of the node after the last that could join. Its range is beside the point, since it was not spread. */
static fusion_verdict explain_end(const fuser *of, const work *nodes, uint32_t first, uint32_t node) {
    fusion_verdict verdict = node < nodes->count ? fusion_screen(of, nodes, first, node) : FUSION_UNRELATED;
    return verdict == FUSION_RANGE ? FUSION_JOINED : verdict;
}

operation **spread_find_chain(const fuser *of, const work *nodes, uint32_t first, uint32_t most, uint32_t *count,
                              fusion_verdict *why) {
    operation *const *launches = nodes->nodes + first;
    bool has_loop = false;
    for (uint32_t i = 0; i <= *count && i < most; i++) has_loop |= may_spread(launches[i]);
    uint32_t reach = has_loop && fusion_may_be_member(launches[0]);
    while (reach && reach < most && fusion_may_follow(nodes, first, first + reach)) reach++;
    if (reach < 2) return NULL;

    /* Spreading a loop takes a proof, so at first it tries only one launch more than were a chain as they stood. */
    for (uint32_t tried = *count < reach ? *count + 1 : reach;; tried = reach) {
        work copies = {copy_and_spread(of, launches, tried), .count = tried, .single_path = true};
        if (!copies.nodes) return NULL;
        fusion_verdict verdict;
        uint32_t found = fusion_find_chain(of, &copies, 0, tried, &verdict);
        bool is_longest = found < tried || tried == reach;
        if (is_longest && found > 1 && is_any_spread(copies.nodes, found)) {
            *count = found;
            *why = found < reach ? verdict : explain_end(of, nodes, first, first + found);
            return copies.nodes;
        }
        free((void *)copies.nodes);
        if (is_longest) return NULL;
    }
}
