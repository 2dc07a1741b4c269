#include "backends/fusion/proof.h"

/* A touch, and the addresses that it stays within. */
typedef struct placed_touch {
    lang_touch touch;
    uint64_t address, first, end;
    bool is_by_others; /* than the work-items that run the tail */
} placed_touch;

/* The launches so far. Zero but for `host` is none. */
typedef struct proof {
    const fusion_host *host;
    VECTOR(placed_touch) touches;
    VECTOR(lang_touch) found;   /* scratch */
    VECTOR(lang_affine) values; /* likewise */
    size_t weight, bytes;
    size_t latest; /* the first touch of the latest launch */
} proof;

static uint64_t clamp(int64_t offset, size_t size) {
    return offset < 0 ? 0 : (size_t)offset < size ? (size_t)offset : size;
}

/* Gives false for memory that the context did not allocate, whose bytes may have a second address. */
static bool place(const proof *so_far, const operation *launch, placed_touch *placed) {
    const lang_touch *touch = &placed->touch;
    const argument *given = &operation_arguments(launch)[touch->parameter];
    uint64_t address = placed->address = operation_word(launch, given->offset);
    if (given->kind == SLC_ARG_BUFFER) {
        placed->first = address + (touch->is_bounded ? clamp(touch->first, given->size) : 0);
        placed->end = address + (touch->is_bounded ? clamp(touch->end, given->size) : given->size);
        return true;
    }
    bool is_bounded = touch->is_bounded && touch->first >= -(int64_t)(address / 2) && touch->end >= touch->first;
    placed->first = is_bounded ? address + (uint64_t)touch->first : 0;
    placed->end = is_bounded ? address + (uint64_t)touch->end : UINT64_MAX;
    const void *pointer;
    memcpy((void *)&pointer, &address, sizeof pointer);
    return so_far->host->knows(so_far->host->context, pointer);
}

static bool may_conflict(const placed_touch *a, const placed_touch *b) {
    if (!a->touch.writes && !b->touch.writes) return false;
    if (a->first >= b->end || b->first >= a->end) return false;
    return a->is_by_others || !lang_meet_within_items(&a->touch, &b->touch, (int64_t)(b->address - a->address));
}

static fusion_verdict add_touches(proof *so_far, const operation *next, bool is_by_groups) {
    const lang_summary *summary = fusion_kernel_of(next)->summary;
    if (!vector_reserve(&so_far->touches, summary->access_count) ||
        !vector_reserve(&so_far->found, summary->access_count) || !vector_reserve(&so_far->values, summary->term_count))
        return FUSION_UNBUILT;
    lang_launch bound = fusion_bind(next);
    size_t count = summary->access_count ? (is_by_groups ? lang_footprint_by_groups : lang_footprint)(
                                               &bound, so_far->values.items, so_far->found.items)
                                         : 0;
    so_far->latest = so_far->touches.count;
    for (size_t i = 0; i < count; i++) {
        placed_touch *added = &so_far->touches.items[so_far->touches.count++];
        added->touch = so_far->found.items[i];
        added->is_by_others = is_by_groups && !added->touch.is_by_first;
        if (!place(so_far, next, added)) return FUSION_POINTER;
    }
    return FUSION_JOINED;
}

/* From here on, the first work-item of group g counts as work-item g. */
static fusion_verdict start_tail(proof *so_far, const operation *latest) {
    so_far->touches.count = so_far->latest;
    for (size_t i = 0; i < so_far->touches.count; i++) so_far->touches.items[i].is_by_others = true;
    return add_touches(so_far, latest, true);
}

/* `before` is NULL for the first. After any verdict but FUSION_JOINED, the proof can only be freed. */
static fusion_verdict add_launch(proof *so_far, const operation *before, const operation *next) {
    const lang_kernel *kernel = fusion_kernel_of(next);
    const size_t *size = next->launch.size;
    so_far->weight += kernel->weight;
    so_far->bytes += next->block_size;
    if (so_far->weight > FUSION_MOST_WEIGHT || so_far->bytes > FUSION_MOST_BYTES ||
        so_far->touches.count + kernel->summary->access_count > FUSION_MOST_TOUCHES)
        return FUSION_LONG;
    if ((size[0] | size[1] | size[2]) >> 48) return FUSION_RANGE; /* so that ids times steps cannot overflow */
    if (before && !fusion_ranges_join(before, next)) return FUSION_RANGE;
    fusion_verdict verdict = before && before->launch.size[0] != size[0] ? start_tail(so_far, before) : FUSION_JOINED;
    if (verdict == FUSION_JOINED) verdict = add_touches(so_far, next, false);
    const placed_touch *all = so_far->touches.items;
    for (size_t i = so_far->latest; verdict == FUSION_JOINED && i < so_far->touches.count; i++)
        for (size_t k = 0; k < so_far->latest; k++)
            if (may_conflict(&all[k], &all[i])) return FUSION_DEPENDENCE;
    return verdict;
}

static void proof_free(proof *unused) {
    vector_free(&unused->touches);
    vector_free(&unused->found);
    vector_free(&unused->values);
}

fusion_verdict fusion_prove(const fuser *of, operation *const *launches, uint32_t count) {
    proof so_far = {.host = of->host};
    fusion_verdict verdict = FUSION_JOINED;
    for (uint32_t i = 0; verdict == FUSION_JOINED && i < count; i++)
        verdict = add_launch(&so_far, i ? launches[i - 1] : NULL, launches[i]);
    proof_free(&so_far);
    return verdict;
}

/* Whether no two of its work-items meet. */
static bool is_elementwise(proof *empty, const operation *launch) {
    if (add_launch(empty, NULL, launch) != FUSION_JOINED) return false;
    for (size_t i = 0; i < empty->touches.count; i++)
        for (size_t k = 0; k <= i; k++)
            if (may_conflict(&empty->touches.items[k], &empty->touches.items[i])) return false;
    return true;
}

void fusion_spread_turns(const fuser *of, operation *launch) {
    if (!fusion_may_be_member(launch) || launch->launch.dimensions > 1) return;
    const lang_kernel *kernel = fusion_kernel_of(launch);
    proof so_far = {.host = of->host};
    if (!kernel->summary->is_grid_stride || kernel->cooperates ||
        !vector_reserve(&so_far.values, kernel->summary->term_count))
        return;
    lang_launch bound = fusion_bind(launch);
    int64_t first, spread_first;
    size_t *size = &launch->launch.size[0], given = *size,
           turns = lang_count_turns(&bound, so_far.values.items, &first);
    if (turns > given && turns <= INT32_MAX && (turns >= FUSION_SPREAD_TURNS || fuser_insists(of))) {
        size_t group = launch->launch.group[0], unit = FUSION_SPREAD_UNIT % group ? group : FUSION_SPREAD_UNIT;
        *size = (turns + unit - 1) / unit * unit;
        if (lang_count_turns(&bound, so_far.values.items, &spread_first) != turns || spread_first != first ||
            !is_elementwise(&so_far, launch))
            *size = given;
    }
    proof_free(&so_far);
}

size_t fusion_bytes_owned(const fuser *of, operation *const *launches, uint32_t count, uint64_t address, size_t size) {
    proof so_far = {.host = of->host};
    bool holds = launches[0]->launch.size[1] == 1 && launches[0]->launch.size[2] == 1;
    for (uint32_t i = 0; holds && i < count; i++)
        holds = add_launch(&so_far, i ? launches[i - 1] : NULL, launches[i]) == FUSION_JOINED;
    int64_t step = 0;
    for (size_t i = 0; holds && i < so_far.touches.count; i++) {
        const placed_touch *each = &so_far.touches.items[i];
        if (each->address - address >= size) continue;
        int64_t start = (int64_t)(each->address - address) + each->touch.start;
        if (!step) step = each->touch.step[0];
        holds = each->touch.is_regular && !each->touch.period && each->touch.step[0] == step && start >= 0 &&
                start + each->touch.width <= step;
    }
    proof_free(&so_far);
    return holds ? (size_t)step : 0;
}

uint32_t fusion_find_chain(const fuser *of, const work *nodes, uint32_t first, uint32_t most, fusion_verdict *why) {
    proof so_far = {.host = of->host};
    uint32_t length = 1;
    for (;; length++) {
        *why = first + length < nodes->count ? fusion_screen(of, nodes, first, first + length) : FUSION_UNRELATED;
        if (*why == FUSION_JOINED && length == LANG_MOST_MEMBERS) *why = FUSION_LONG;
        if (*why != FUSION_JOINED || length == most) break;
        if (length == 1) *why = add_launch(&so_far, NULL, nodes->nodes[first]);
        if (*why == FUSION_JOINED)
            *why = add_launch(&so_far, nodes->nodes[first + length - 1], nodes->nodes[first + length]);
        if (*why != FUSION_JOINED) break;
    }
    proof_free(&so_far);
    return *why == FUSION_LONG ? fusion_cut(nodes, first, length) : length;
}
