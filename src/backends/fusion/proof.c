#include "backends/fusion/proof.h"

#include "base/mix.h"
#include "lang/access.h"

/* A touch, and the addresses that it stays within. */
typedef struct placed_touch {
    lang_touch touch;
    uint64_t address, first, end;
} placed_touch;

/* The launches so far. Zero but for `host` is none. */
typedef struct proof {
    const fusion_host *host;
    VECTOR(placed_touch) touches;
    VECTOR(lang_touch) found;   /* scratch */
    VECTOR(lang_affine) values; /* likewise */
    size_t weight, bytes;
} proof;

static const lang_kernel *checked_of(const operation *launch) { return launch->launch.kernel->checked; }

/* ---- At a glance ---- */

/* Whether its summary covers all that it does. A required group is compiled in, and a fused kernel has none. */
static bool is_transparent(const lang_kernel *kernel) {
    return kernel && !kernel->communicates && !kernel->shares_variables && !kernel->has_images &&
           !(kernel->needs & LANG_HAS_PTX) && !kernel->required_group[0] && !kernel->summary->follows_pointers &&
           kernel->summary->term_count <= FUSION_MOST_TERMS;
}

static bool have_one_range(const operation *a, const operation *b) {
    return a->launch.dimensions == b->launch.dimensions &&
           !memcmp(a->launch.size, b->launch.size, sizeof a->launch.size) &&
           !memcmp(a->launch.offset, b->launch.offset, sizeof a->launch.offset);
}

const operation *fusion_grouping(operation *const *launches, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (checked_of(launches[i])->uses_group) return launches[i];
    return launches[0];
}

fusion_verdict fusion_screen(const work *nodes, uint32_t first, uint32_t node) {
    const operation *before = nodes->nodes[node - 1], *next = nodes->nodes[node];
    if (before->kind != OPERATION_LAUNCH || next->kind != OPERATION_LAUNCH) return FUSION_UNRELATED;
    bool follows = false; /* if not, they can overlap or be merged instead */
    for (uint32_t i = work_count_before(nodes, node); i-- && !follows;)
        follows = work_node_before(nodes, node, i) >= first;
    if (!follows) return FUSION_UNRELATED;
    if (!is_transparent(checked_of(before)) || !is_transparent(checked_of(next))) return FUSION_KERNEL;
    if (!have_one_range(before, next)) return FUSION_RANGE;
    /* A work-item that returns from it would no longer have left its barriers. */
    if (checked_of(before)->cooperates) return FUSION_GROUP;
    const operation *grouping = fusion_grouping(nodes->nodes + first, node - first);
    if (checked_of(next)->uses_group && checked_of(grouping)->uses_group &&
        memcmp(next->launch.group, grouping->launch.group, sizeof next->launch.group) != 0)
        return FUSION_RANGE;
    if (checked_of(before)->fast_math != checked_of(next)->fast_math) return FUSION_MATH;
    if (checked_of(before)->flushes_subnormals != checked_of(next)->flushes_subnormals) return FUSION_MATH;
    return nodes->timed || nodes->stamped || before->is_observed ? FUSION_OBSERVED : FUSION_JOINED;
}

/* ---- The proof ---- */

static uint64_t word_at(const operation *of, size_t offset) {
    uint64_t word;
    memcpy(&word, of->data + offset, sizeof word);
    return word;
}

static uint64_t clamp(int64_t offset, size_t size) {
    return offset < 0 ? 0 : (size_t)offset < size ? (size_t)offset : size;
}

/* Gives false for memory that the context did not allocate, whose bytes may have a second address. */
static bool place(const proof *so_far, const operation *launch, placed_touch *placed) {
    const lang_touch *touch = &placed->touch;
    const argument *given = &operation_arguments(launch)[touch->parameter];
    uint64_t address = placed->address = word_at(launch, given->offset);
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
    return !lang_meet_within_items(&a->touch, &b->touch, (int64_t)(b->address - a->address));
}

/* After any verdict but FUSION_JOINED, the proof can only be freed. */
static fusion_verdict add_launch(proof *so_far, const operation *next) {
    const lang_kernel *kernel = checked_of(next);
    const size_t *size = next->launch.size;
    size_t earlier = so_far->touches.count, accesses = kernel->summary->access_count;
    so_far->weight += kernel->weight;
    so_far->bytes += next->block_size;
    if (so_far->weight > FUSION_MOST_WEIGHT || so_far->bytes > FUSION_MOST_BYTES ||
        earlier + accesses > FUSION_MOST_TOUCHES)
        return FUSION_LONG;
    if ((size[0] | size[1] | size[2]) >> 48) return FUSION_RANGE; /* so that ids times steps cannot overflow */
    if (!vector_reserve(&so_far->touches, accesses) || !vector_reserve(&so_far->found, accesses) ||
        !vector_reserve(&so_far->values, kernel->summary->term_count))
        return FUSION_UNBUILT;

    lang_launch bound = {kernel, next->data, next->launch.dimensions, size, next->launch.offset, next->launch.group};
    size_t count = accesses ? lang_footprint(&bound, so_far->values.items, so_far->found.items) : 0;
    for (size_t i = 0; i < count; i++) {
        placed_touch *added = &so_far->touches.items[so_far->touches.count++];
        added->touch = so_far->found.items[i];
        if (!place(so_far, next, added)) return FUSION_POINTER;
        for (size_t k = 0; k < earlier; k++)
            if (may_conflict(&so_far->touches.items[k], added)) return FUSION_DEPENDENCE;
    }
    return FUSION_JOINED;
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
        verdict = have_one_range(launches[0], launches[i]) ? add_launch(&so_far, launches[i]) : FUSION_RANGE;
    proof_free(&so_far);
    return verdict;
}

size_t fusion_bytes_owned(const fuser *of, operation *const *launches, uint32_t count, uint64_t address, size_t size) {
    proof so_far = {.host = of->host};
    bool holds = launches[0]->launch.size[1] == 1 && launches[0]->launch.size[2] == 1;
    for (uint32_t i = 0; holds && i < count; i++) holds = add_launch(&so_far, launches[i]) == FUSION_JOINED;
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

uint64_t fusion_proof_key(operation *const *launches, uint32_t count) {
    uint64_t key = 0;
    for (uint32_t i = 0; i < count; i++) {
        const operation *each = launches[i];
        const lang_summary *summary = checked_of(each)->summary;
        key = mix(key, each->launch.dimensions);
        for (size_t d = 0; d < 3; d++) key = mix(mix(key, each->launch.size[d]), each->launch.offset[d]);
        for (const lang_input *input = summary->inputs; input < summary->inputs + summary->input_count; input++)
            key = mix(key, word_at(each, input->offset) & input->mask);
        for (size_t k = 0; k < each->argument_count; k++) {
            const argument *given = &operation_arguments(each)[k];
            if (checked_of(each)->parameters[k].kind == LANG_POINTER)
                key = mix(mix(mix(key, word_at(each, given->offset)), given->size), given->kind);
        }
    }
    return key;
}

/* ---- Chains ---- */

static bool have_one_kernel(const operation *a, const operation *b) {
    return b->kind == OPERATION_LAUNCH && a->launch.kernel == b->launch.kernel;
}

/* A chain that has to be cut somewhere is cut after a whole turn of its loop, so that the next has the same kernels. */
static uint32_t cut_at_turn(const work *nodes, uint32_t first, uint32_t length) {
    operation *const *from = nodes->nodes + first;
    uint32_t best = length, longest = 0, room = nodes->count - first - length;
    for (uint32_t cut = length; 2 * cut > length; cut--) {
        uint32_t same = 0;
        while (same < room && same < length && have_one_kernel(from[same], from[cut + same])) same++;
        if (same > longest) best = cut, longest = same;
    }
    return best;
}

uint32_t fusion_find_chain(const fuser *of, const work *nodes, uint32_t first, uint32_t most, fusion_verdict *why) {
    proof so_far = {.host = of->host};
    uint32_t length = 1;
    for (;; length++) {
        *why = first + length < nodes->count ? fusion_screen(nodes, first, first + length) : FUSION_UNRELATED;
        if (*why == FUSION_JOINED && length == LANG_MOST_MEMBERS) *why = FUSION_LONG;
        if (*why != FUSION_JOINED || length == most) break;
        if (length == 1) *why = add_launch(&so_far, nodes->nodes[first]);
        if (*why == FUSION_JOINED) *why = add_launch(&so_far, nodes->nodes[first + length]);
        if (*why != FUSION_JOINED) break;
    }
    proof_free(&so_far);
    return *why == FUSION_LONG ? cut_at_turn(nodes, first, length) : length;
}
