#include "backends/fusion/prefetch.h"

typedef struct choice {
    operation *const *launches;
    int64_t most_bytes; /* for a group, in one prefetch */
    prefetch *chosen;
    uint8_t count;
} choice;

static uint64_t address_of(const prefetch *of, operation *const *launches) {
    const operation *launch = launches[of->member];
    return operation_word(launch, operation_arguments(launch)[of->parameter].offset) + (uint64_t)of->start;
}

/* Only a buffer's bytes are known to be valid. */
lang_prefetch prefetch_place(const prefetch *of, operation *const *launches, size_t groups) {
    const argument *given = &operation_arguments(launches[of->member])[of->parameter];
    int64_t reach, last = 0;
    bool is_valid = given->kind == SLC_ARG_BUFFER && of->start >= 0 &&
                    !__builtin_mul_overflow(of->step, groups - 1, &reach) &&
                    !__builtin_add_overflow(of->start, reach, &last) && last >= 0;
    uint64_t furthest = (uint64_t)(last > of->start ? last : of->start);
    uint64_t room = is_valid && furthest < given->size ? given->size - furthest : 0;
    return (lang_prefetch){address_of(of, launches), of->step, of->size, room < of->size ? (uint32_t)room : of->size};
}

bool prefetch_may_help(const fuser *of, const operation *launch) {
    const lang_summary *summary = fusion_kernel_of(launch)->summary;
    if (launch->launch.dimensions > 1 || !of->device->table->lanes->fusion->holds_at_once(of->device, launch))
        return false;
    for (const lang_access *each = summary->accesses; each < summary->accesses + summary->access_count; each++)
        if (!each->writes && summary->terms[each->offset].loops) return true;
    return false;
}

/* Widens an earlier one that it meets, or else takes a place if there is one. */
static void add(choice *so_far, prefetch next) {
    for (prefetch *each = so_far->chosen; each < so_far->chosen + so_far->count; each++) {
        int64_t distance = (int64_t)(address_of(&next, so_far->launches) - address_of(each, so_far->launches));
        if (each->step != next.step || distance > each->size + FUSION_PREFETCH_GAP ||
            distance < -(int64_t)(next.size + FUSION_PREFETCH_GAP))
            continue;
        int64_t start = distance < 0 ? distance : 0,
                end = distance + next.size > each->size ? distance + next.size : each->size;
        if (end - start > so_far->most_bytes) continue;
        each->start += start;
        each->size = (uint32_t)(end - start);
        return;
    }
    if (so_far->count < LANG_MOST_PREFETCHES) so_far->chosen[so_far->count++] = next;
}

/* A group's range is rounded up to whole turns of its loop, which the touch's end makes up for. If the arguments keep
 * changing, so may the loop's length, and then the group takes all up to the next group's start. */
static void add_touch(choice *so_far, uint32_t member, const lang_touch *touch) {
    if (!touch->is_regular || touch->writes) return;
    int64_t room = touch->end - touch->start - (touch->step[0] > 0 ? touch->step[0] * touch->high[0] : 0);
    int64_t size = room > 0 && room < touch->width ? room : touch->width;
    if (touch->is_in_loop && so_far->launches[member]->keeps_changing && size < touch->step[0] &&
        touch->step[0] <= so_far->most_bytes)
        size = touch->step[0];
    if (size <= so_far->most_bytes)
        add(so_far,
            (prefetch){touch->start, touch->step[0], (uint32_t)size, (uint16_t)member, (uint16_t)touch->parameter});
}

/* In a tail, a group touches what one work-item does. */
static void add_member(choice *so_far, const lang_fusion *chain, uint32_t member) {
    lang_launch bound = fusion_bind(so_far->launches[member]);
    const lang_summary *summary = bound.kernel->summary;
    bound.group = fusion_grouping(so_far->launches, chain->tail)->launch.group;
    lang_affine *scratch = malloc(summary->term_count * sizeof *scratch);
    lang_touch *touches = malloc((summary->access_count + 1) * sizeof *touches);
    size_t count = 0;
    if (scratch && touches)
        count = (member < chain->tail ? lang_footprint_by_groups : lang_footprint)(&bound, scratch, touches);
    for (int in_loops = 1; in_loops >= 0; in_loops--) /* those matter most */
        for (size_t i = 0; i < count; i++)
            if (touches[i].is_in_loop == in_loops) add_touch(so_far, member, &touches[i]);
    free(scratch);
    free(touches);
}

void prefetch_choose(const fuser *of, operation *const *launches, lang_fusion *chain,
                     prefetch chosen[LANG_MOST_PREFETCHES]) {
    bool helps = false;
    for (uint32_t i = 0; !helps && i < chain->tail; i++) helps = prefetch_may_help(of, launches[i]);
    int64_t round = (int64_t)fusion_grouping(launches, chain->tail)->launch.group[0] * LANG_PREFETCH_ROUND;
    choice so_far = {launches, round * FUSION_PREFETCH_ROUNDS, chosen, 0};
    if (so_far.most_bytes > FUSION_PREFETCH_A_GROUP) so_far.most_bytes = FUSION_PREFETCH_A_GROUP;
    for (uint32_t i = 0; helps && !chain->use_count && i < chain->count; i++) add_member(&so_far, chain, i);
    chain->prefetch_count = so_far.count;
    /* Powers of two, so that a kernel serves many sizes. */
    for (size_t i = 0; i < so_far.count; i++)
        for (chain->prefetch_rounds[i] = 1; chain->prefetch_rounds[i] * round < chosen[i].size;)
            chain->prefetch_rounds[i] *= 2;
}
