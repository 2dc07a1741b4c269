#include "backends/fusion/step.h"

#include "backends/fusion/registers.h"
#include "base/arguments.h"

/* ---- Finding ---- */

fusion_verdict step_screen(const fuser *of, const work *nodes, uint32_t node) {
    bool is_cut = false;
    if (fusion_find_run(nodes, node - 1, 2, &is_cut) == 2) return FUSION_JOINED;
    fusion_verdict verdict = fusion_screen(of, nodes, node - 1, node);
    for (uint32_t i = node - 1; verdict == FUSION_RANGE && i <= node; i++)
        if (fusion_kernel_of(nodes->nodes[i])->summary->is_grid_stride) return FUSION_JOINED; /* its range may grow */
    return verdict;
}

/* A fused kernel cannot take its arguments from a table, which is what makes frequent patches cheap. */
bool step_may_prefetch(const fuser *of, const work *nodes, uint32_t node) {
    return node && !nodes->changes && fusion_may_follow(nodes, node - 1, node) &&
           prefetch_may_help(of, nodes->nodes[node]);
}

static uint32_t items_of_run(operation *const *launches, uint32_t count) {
    size_t most = 0;
    for (uint32_t i = 0; i < count; i++)
        if (most < fusion_items_of(launches[i])) most = fusion_items_of(launches[i]);
    return (uint32_t)most;
}

static size_t group_size(operation *const *launches, const lang_fusion *fusion) {
    const uint32_t *group = fusion_grouping(launches, fusion->count)->launch.group;
    return fusion->is_run ? items_of_run(launches, fusion->count) : (size_t)group[0] * group[1] * group[2];
}

/* A chain needs no barriers and may use the whole device, so a run is chosen only where it reaches further. */
bool step_find(const fuser *of, const work *nodes, uint32_t first, fused_step *found, lang_fusion *wanted,
               fusion_verdict *why) {
    operation *const *launches = nodes->nodes + first;
    bool is_cut = false;
    uint32_t count = fusion_find_chain(of, nodes, first, UINT32_MAX, why);
    uint32_t run = *why == FUSION_LONG ? 1 : fusion_find_run(nodes, first, LANG_MOST_MEMBERS, &is_cut);
    if (run > 1 && is_cut) run = fusion_cut(nodes, first, run);
    *wanted = (lang_fusion){.is_run = run > count};
    if (wanted->is_run) {
        count = run;
        *why = is_cut                         ? FUSION_LONG
               : first + count < nodes->count ? fusion_screen(of, nodes, first + count - 1, first + count)
                                              : FUSION_UNRELATED;
        if (*why == FUSION_JOINED) *why = FUSION_RANGE;
    }
    *found = (fused_step){.first = first, .count = count};
    if (count == 1 && !step_may_prefetch(of, nodes, first)) return false;
    wanted->count = (uint8_t)count;
    wanted->tail = (uint8_t)(wanted->is_run ? count : fusion_tail(launches, count));
    if (wanted->is_run) return true;
    registers_choose(of, launches, wanted);
    prefetch_choose(of, launches, wanted, found->prefetches);
    return count > 1 || wanted->prefetch_count;
}

static size_t local_size_of(operation *const *launches, uint32_t count) {
    size_t most = 0;
    for (uint32_t i = 0; i < count; i++)
        if (most < launches[i]->launch.local_size) most = launches[i]->launch.local_size;
    return most;
}

bool step_take_kernel(fused_step *step, const work *nodes, fused_kernel *kernel) {
    operation *const *launches = nodes->nodes + step->first;
    size_t items = group_size(launches, &kernel->fusion);
    if (!kernel->native || items > kernel->native->max_group_size ||
        local_size_of(launches, step->count) > kernel->native->max_local_size)
        return false;
    size_t block_size = round_up(lang_fusion_extra_size(&kernel->fusion), 16), arguments = 1;
    for (uint32_t i = 0; i < step->count; i++)
        block_size += launches[i]->block_size, arguments += launches[i]->argument_count;
    size_t size = sizeof(operation) + block_size + arguments * sizeof(argument);
    step->launch = calloc(1, size + block_size);
    if (!step->launch) return false;
    step->proofs.mask = (unsigned char *)step->launch + size;
    *step->launch = (operation){.kind = OPERATION_LAUNCH,
                                .argument_count = (uint16_t)arguments,
                                .size = (uint32_t)size,
                                .block_size = (uint32_t)block_size};
    if (kernel->fusion.is_run) {
        operation *whole = step->launch;
        for (int d = 0; d < 3; d++) whole->launch.size[d] = whole->launch.group[d] = d ? 1 : (uint32_t)items;
        whole->launch.dimensions = 1;
    }
    step->kernel = kernel;
    atomic_fetch_add_explicit(&kernel->users, 1, memory_order_relaxed);
    return true;
}

void step_free(fused_step *unused) {
    if (unused->kernel) atomic_fetch_sub_explicit(&unused->kernel->users, 1, memory_order_release);
    free(unused->launch);
}

/* ---- Launching ---- */

static fusion_verdict prove(const fuser *of, operation *const *launches, const lang_fusion *chain) {
    fusion_verdict verdict = fusion_prove(of, launches, chain->count);
    if (verdict != FUSION_JOINED) return verdict;
    if (fusion_tail(launches, chain->count) != chain->tail) return FUSION_RANGE;
    return registers_hold(of, launches, chain) ? FUSION_JOINED : FUSION_UNBUILT;
}

fusion_verdict step_check(const fuser *of, fused_step *step, const work *nodes) {
    if (step->count == 1) return FUSION_JOINED;
    operation *const *launches = nodes->nodes + step->first;
    if (step->kernel->fusion.is_run) {
        for (uint32_t i = 0; i < step->count; i++)
            if (!fusion_fits_run(launches[i], step->launch->launch.group[0])) return FUSION_RANGE;
        return FUSION_JOINED;
    }
    uint8_t *verdict = proof_cache_find(&step->proofs, launches, &step->kernel->fusion);
    if (*verdict == FUSION_UNRELATED) *verdict = prove(of, launches, &step->kernel->fusion);
    return *verdict;
}

static lang_run_range run_range_of(const operation *member) {
    lang_run_range made = {{lang_reciprocal(member->launch.size[0]), lang_reciprocal(member->launch.size[1])},
                           .dimensions = (uint16_t)member->launch.dimensions,
                           .items = (uint16_t)fusion_items_of(member)};
    for (int d = 0; d < 3; d++) {
        made.size[d] = (uint16_t)member->launch.size[d];
        made.offset[d] = (uint16_t)member->launch.offset[d];
        made.group[d] = (uint16_t)member->launch.group[d];
    }
    return made;
}

/* A chain's zero is never written. */
static void pack_extra(const fused_step *step, operation *const *launches, unsigned char *to) {
    const lang_fusion *fusion = &step->kernel->fusion;
    size_t groups = (step->launch->launch.size[0] - 1) / step->launch->launch.group[0] + 1;
    for (size_t i = 0; i < fusion->prefetch_count; i++, to += sizeof(lang_prefetch)) {
        lang_prefetch placed = prefetch_place(&step->prefetches[i], launches, groups);
        memcpy(to, &placed, sizeof placed);
    }
    for (size_t i = 0; fusion->is_run && i < fusion->count; i++, to += sizeof(lang_run_range)) {
        lang_run_range range = run_range_of(launches[i]);
        memcpy(to, &range, sizeof range);
    }
}

operation *step_pack(fused_step *step, const work *nodes) {
    operation *const *launches = nodes->nodes + step->first, *whole = step->launch;
    if (!step->kernel) return launches[0];
    const lang_fusion *fusion = &step->kernel->fusion;
    if (!fusion->is_run) whole->launch = fusion_grouping(launches, step->count)->launch;
    whole->launch.kernel = step->kernel->native;
    whole->launch.local_size = local_size_of(launches, step->count);
    argument *next = (argument *)operation_arguments(whole);
    uint32_t offset = 0;
    for (uint32_t i = 0; i < step->count; offset += launches[i++]->block_size) {
        memcpy(whole->data + offset, launches[i]->data, launches[i]->block_size);
        for (size_t k = 0; k < launches[i]->argument_count; k++, next++) {
            const argument *given = &operation_arguments(launches[i])[k];
            *next = (argument){.size = given->size, .offset = given->offset + offset, .kind = given->kind};
        }
    }
    *next = (argument){.size = lang_fusion_extra_size(fusion), .offset = offset, .kind = SLC_ARG_BYTES};
    pack_extra(step, launches, whole->data + offset);
    return whole;
}
