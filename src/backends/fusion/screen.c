#include "backends/fusion/screen.h"

#include "lang/access.h"

/* Whether its summary covers all that it does. A required group is compiled in, and a fused kernel has none. */
static bool is_transparent(const lang_kernel *kernel) {
    return kernel && !kernel->communicates && !kernel->shares_variables && !kernel->has_images &&
           !(kernel->needs & LANG_HAS_PTX) && !kernel->required_group[0] && !kernel->summary->follows_pointers &&
           kernel->summary->term_count <= FUSION_MOST_TERMS && kernel->weight <= FUSION_MOST_WEIGHT;
}

/* A launch that does not can overlap with those, or be merged with them, instead. */
static bool follows(const work *nodes, uint32_t first, uint32_t node) {
    for (uint32_t i = work_count_before(nodes, node); i--;)
        if (work_node_before(nodes, node, i) >= first) return true;
    return false;
}

bool fusion_may_be_member(const operation *of) {
    return of->kind == OPERATION_LAUNCH && is_transparent(fusion_kernel_of(of));
}

bool fusion_may_follow(const work *nodes, uint32_t first, uint32_t node) {
    return fusion_may_be_member(nodes->nodes[node]) && follows(nodes, first, node) && !nodes->timed && !nodes->stamped;
}

/* What every way of fusing needs. */
static fusion_verdict screen_neighbours(const work *nodes, uint32_t first, uint32_t node) {
    const operation *before = nodes->nodes[node - 1], *next = nodes->nodes[node];
    if (before->kind != OPERATION_LAUNCH || next->kind != OPERATION_LAUNCH || !follows(nodes, first, node))
        return FUSION_UNRELATED;
    const lang_kernel *a = fusion_kernel_of(before), *b = fusion_kernel_of(next);
    if (!is_transparent(a) || !is_transparent(b)) return FUSION_KERNEL;
    if (a->fast_math != b->fast_math || a->flushes_subnormals != b->flushes_subnormals) return FUSION_MATH;
    return nodes->timed || nodes->stamped || before->is_observed ? FUSION_OBSERVED : FUSION_JOINED;
}

/* ---- Chains ---- */

static bool have_one_range(const operation *a, const operation *b) {
    return a->launch.dimensions == b->launch.dimensions &&
           !memcmp(a->launch.size, b->launch.size, sizeof a->launch.size) &&
           !memcmp(a->launch.offset, b->launch.offset, sizeof a->launch.offset);
}

static bool starts_tail(const operation *before, const operation *next) {
    return fusion_kernel_of(before)->uses_group && !fusion_kernel_of(next)->uses_group &&
           before->launch.dimensions == 1 && next->launch.dimensions == 1 && !next->launch.offset[0] &&
           next->launch.size[0] == before->launch.size[0] / before->launch.group[0];
}

bool fusion_ranges_join(const operation *before, const operation *next) {
    return have_one_range(before, next) ? !fusion_kernel_of(before)->cooperates : starts_tail(before, next);
}

uint32_t fusion_tail(operation *const *launches, uint32_t count) {
    uint32_t first = 1;
    while (first < count && have_one_range(launches[0], launches[first])) first++;
    return first;
}

const operation *fusion_grouping(operation *const *launches, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (fusion_kernel_of(launches[i])->uses_group) return launches[i];
    return launches[0];
}

fusion_verdict fusion_screen(const fuser *of, const work *nodes, uint32_t first, uint32_t node) {
    fusion_verdict verdict = screen_neighbours(nodes, first, node);
    if (verdict != FUSION_JOINED) return verdict;
    const operation *before = nodes->nodes[node - 1], *next = nodes->nodes[node];
    if (!have_one_range(before, next))
        return of->device->table->lanes && starts_tail(before, next) ? FUSION_JOINED : FUSION_RANGE;
    /* A work-item that returns from it would no longer have left its barriers. */
    if (fusion_kernel_of(before)->cooperates) return FUSION_GROUP;
    const operation *grouping = fusion_grouping(nodes->nodes + first, node - first);
    if (!fusion_kernel_of(next)->uses_group || !fusion_kernel_of(grouping)->uses_group) return FUSION_JOINED;
    bool has_its_groups = have_one_range(grouping, next) &&
                          !memcmp(next->launch.group, grouping->launch.group, sizeof next->launch.group);
    return has_its_groups ? FUSION_JOINED : FUSION_RANGE;
}

/* ---- Runs ---- */

bool fusion_fits_run(const operation *launch, size_t items) {
    for (int d = 0; d < 3; d++) {
        size_t size = launch->launch.size[d];
        if (size > items || launch->launch.offset[d] > UINT16_MAX) return false;
        if (fusion_kernel_of(launch)->cooperates && size != launch->launch.group[d]) return false;
    }
    return fusion_items_of(launch) <= items;
}

static bool suits_run(const operation *launch) {
    return fusion_fits_run(launch, LANG_RUN_ITEMS) && lang_calls_group_functions_evenly(fusion_kernel_of(launch));
}

uint32_t fusion_find_run(const work *nodes, uint32_t first, uint32_t most, bool *is_cut) {
    operation *const *from = nodes->nodes + first;
    size_t weight = 0, bytes = 0;
    uint32_t length = 0;
    for (*is_cut = false; first + length < nodes->count; length++) {
        /* The first is screened along with the second. */
        uint32_t screened = first + (length ? length : 1);
        if (screened == nodes->count || screen_neighbours(nodes, first, screened) != FUSION_JOINED) break;
        if (!suits_run(from[length])) break;
        weight += fusion_kernel_of(from[length])->weight;
        bytes += from[length]->block_size + sizeof(lang_run_range);
        *is_cut = length == most || weight > FUSION_MOST_WEIGHT || bytes > FUSION_MOST_BYTES;
        if (*is_cut) break;
    }
    return length ? length : 1;
}

/* ---- Limits ---- */

static uint32_t count_live_temporaries(operation *const *launches, uint32_t count) {
    uint32_t live = 0;
    for (uint32_t i = 0; i < count; i++)
        for (size_t k = 0; k < launches[i]->argument_count; k++)
            live += argument_span(&operation_arguments(launches[i])[k]) >= count - i;
    return live;
}

static bool have_one_kernel(const operation *a, const operation *b) {
    return b->kind == OPERATION_LAUNCH && a->launch.kernel == b->launch.kernel;
}

/* Where the fewest temporaries would have to reach memory. Among such places, after a whole turn of the loop, so that
 * what follows has the same kernels. */
uint32_t fusion_cut(const work *nodes, uint32_t first, uint32_t length) {
    operation *const *from = nodes->nodes + first;
    uint32_t best = length, fewest = UINT32_MAX, longest = 0, room = nodes->count - first - length;
    for (uint32_t cut = length; 2 * cut > length; cut--) {
        uint32_t same = 0, live = count_live_temporaries(from, cut);
        while (same < room && same < length && have_one_kernel(from[same], from[cut + same])) same++;
        if (live < fewest || (live == fewest && same > longest)) best = cut, fewest = live, longest = same;
    }
    return best;
}
