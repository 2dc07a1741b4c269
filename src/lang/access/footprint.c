/* Works out which work-items of a launch may touch which bytes, and whether two launches meet only within work-items.
 * Whatever is not known exactly is taken to be anything. */
#include "lang/access/terms.h"

#include <stdlib.h>
#include <string.h>

/* Bytes from an argument's address. No memory is larger, and sums of a few such offsets cannot overflow. */
#define FARTHEST (INT64_C(1) << 52)

typedef struct survey {
    const lang_launch *launch;
    const lang_term *terms;
    lang_affine *values; /* over `box` */
    lang_box box;
    int64_t first_local; /* the least local id in the first dimension that is looked at */
    unsigned endless;    /* a bit for each depth whose loop may run past the box */
} survey;

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t most(int64_t a, int64_t b) { return a > b ? a : b; }

static int64_t common_divisor(int64_t a, int64_t b) { return b ? common_divisor(b, a % b) : a; }

/* NULL unless it is right in every work-item and iteration. */
static const lang_affine *exact(const survey *in, term of) {
    return in->values[of].quality == LANG_EXACT && !(in->terms[of].loops & in->endless) ? &in->values[of] : NULL;
}

static bool is_false(const survey *in, term condition) {
    const lang_affine *value = exact(in, condition);
    return value && !value->axes && !value->constant;
}

/* ---- Loops ---- */

static bool has_ended_by(survey *in, term test, unsigned depth, int64_t iteration) {
    in->box.low[AXIS_LOOP + depth] = in->box.high[AXIS_LOOP + depth] = iteration;
    lang_bind(in->launch, &in->box, in->values);
    return is_false(in, test);
}

/* No work-item gets past an iteration at which the test fails for all. Any such is right, and the first is best. */
static void bound_loop(survey *in, term test, unsigned depth) {
    int64_t runs = 0, ends = 1;
    in->endless &= ~(1U << depth);
    for (; ends <= INT32_MAX && !has_ended_by(in, test, depth, ends); ends *= 2) runs = ends;
    if (ends > INT32_MAX) in->endless |= 1U << depth, runs = ends;
    while (ends - runs > 1) {
        int64_t middle = runs + (ends - runs) / 2;
        *(has_ended_by(in, test, depth, middle) ? &ends : &runs) = middle;
    }
    in->box.low[AXIS_LOOP + depth] = 0;
    in->box.high[AXIS_LOOP + depth] = ends - 1;
}

static void bind_within(survey *in, const term *loop_tests) {
    in->box = lang_whole_box(in->launch);
    in->box.low[AXIS_LOCAL] = in->first_local;
    in->endless = (1U << LANG_LOOP_DEPTH) - 1;
    for (unsigned depth = 0; depth < LANG_LOOP_DEPTH; depth++)
        if (loop_tests[depth] >= FIXED_TERMS) bound_loop(in, loop_tests[depth], depth);
    lang_bind(in->launch, &in->box, in->values);
}

/* ---- Work-items ---- */

/* What the next work-item in each dimension adds. False if that differs at the edge of a group. */
static bool find_steps(const survey *in, const lang_affine *of, int64_t step[3]) {
    for (unsigned d = 0; d < 3; d++) {
        int64_t within = affine_slope(of, AXIS_LOCAL + d), across = affine_slope(of, AXIS_GROUP + d);
        int64_t group = in->box.high[AXIS_LOCAL + d] + 1;
        if (group > 1 && in->box.high[AXIS_GROUP + d] && (wide)within * group != across) return false;
        step[d] = group > 1 ? within : across;
    }
    return true;
}

/* The access is made only where `slack` is not negative. If that shrinks as the offset grows, it bounds the offset. */
static void limit_end(const survey *in, const lang_access *access, const lang_affine *slack, lang_touch *found) {
    const lang_affine *offset = &in->values[access->offset];
    unsigned axis = (unsigned)__builtin_ctz(slack->axes);
    int64_t factor = -affine_slope(offset, axis) / slack->slope[axis];
    if (factor <= 0) return;
    lang_affine sum = affine_sum(offset, factor, slack);
    wide end = sum.quality == LANG_EXACT ? affine_range(&sum, &in->box).most + access->size : found->end;
    if (end < found->end) found->end = end < found->first ? found->first : (int64_t)end;
}

/* Likewise. If it varies with one id alone, it bounds that. */
static void limit_items(const survey *in, const lang_affine *slack, lang_touch *found) {
    int64_t step[3];
    if (slack->axes >> AXIS_LOOP || !find_steps(in, slack, step) || !!step[0] + !!step[1] + !!step[2] != 1) return;
    unsigned d = step[0] ? 0 : step[1] ? 1 : 2;
    if (step[d] < 0 && slack->constant >= 0) found->high[d] = least(found->high[d], slack->constant / -step[d]);
    if (step[d] > 0 && slack->constant < 0) found->low[d] = most(found->low[d], -(slack->constant + 1) / step[d] + 1);
}

/* Whether a comparison sees the value that it has here. */
static bool is_comparable(const survey *in, const lang_affine *value, bool is_signed) {
    if (!value) return false;
    wide_range range = affine_range(value, &in->box);
    return range.least >= (is_signed ? -FARTHEST : 0) && range.most <= FARTHEST;
}

/* Draws what it can from the access being made only where the condition has this truth. */
static void assume(const survey *in, const lang_access *access, term condition, bool truth, int *room,
                   lang_touch *found) {
    const lang_term *t = &in->terms[condition];
    if (--*room < 0) return;
    if (t->kind == TERM_NOT) assume(in, access, t->operands[0], !truth, room, found);
    for (int i = 0; i < 2 && t->kind == (truth ? TERM_BOTH : TERM_EITHER); i++)
        assume(in, access, t->operands[i], truth, room, found);
    if (t->kind != TERM_LESS) return;
    const lang_affine *lower = exact(in, t->operands[!truth]), *upper = exact(in, t->operands[truth]);
    if (!is_comparable(in, lower, t->is_signed) || !is_comparable(in, upper, t->is_signed)) return;
    lang_affine slack = affine_sum(upper, -1, lower);
    slack.constant -= truth;
    if (slack.quality != LANG_EXACT || !slack.axes) return;
    limit_items(in, &slack, found);
    if (found->is_bounded) limit_end(in, access, &slack, found);
}

/* A loop that steps by less than work-items do widens what each touches. Any other makes the pattern recur. */
static void find_pattern(const survey *in, const lang_affine *offset, lang_touch *found) {
    found->is_regular = find_steps(in, offset, found->step);
    int64_t shortest = INT64_MAX;
    for (unsigned d = 0; d < 3; d++)
        if (found->step[d]) shortest = least(shortest, llabs(found->step[d]));
    found->start = offset->constant;
    for (unsigned axis = AXIS_LOOP; axis < LANG_AXES; axis++) {
        int64_t slope = affine_slope(offset, axis), reach = slope * in->box.high[axis];
        if (llabs(slope) >= shortest) {
            found->period = common_divisor(found->period, llabs(slope));
        } else {
            found->start += least(reach, 0);
            found->width += llabs(reach);
        }
    }
}

static lang_touch survey_access(const survey *in, const lang_access *access) {
    enum { MOST_CONDITIONS = 64 };
    lang_touch found = {.parameter = access->parameter, .writes = access->writes, .width = access->size};
    found.is_in_loop = in->terms[access->offset].loops;
    for (unsigned d = 0; d < 3; d++) found.high[d] = (int64_t)in->launch->size[d] - 1;
    const lang_affine *offset = exact(in, access->offset);
    if (is_comparable(in, offset, true)) {
        wide_range range = affine_range(offset, &in->box);
        found.is_bounded = true;
        found.first = (int64_t)range.least;
        found.end = (int64_t)range.most + access->size;
        find_pattern(in, offset, &found);
    }
    assume(in, access, access->guard, true, &(int){MOST_CONDITIONS}, &found);
    return found;
}

/* Binds the terms for the summary's next access, and gives whether that may be made. */
static bool reach_access(survey *in, const lang_access *next) {
    if (next == in->launch->kernel->summary->accesses ||
        memcmp(next->loop_tests, next[-1].loop_tests, sizeof next->loop_tests) != 0)
        bind_within(in, next->loop_tests);
    return !is_false(in, next->guard);
}

size_t lang_footprint(const lang_launch *launch, lang_affine *scratch, lang_touch *touches) {
    const lang_summary *summary = launch->kernel->summary;
    survey in = {.launch = launch, .terms = summary->terms, .values = scratch};
    size_t count = 0;
    for (const lang_access *each = summary->accesses; each < summary->accesses + summary->access_count; each++)
        if (reach_access(&in, each)) touches[count++] = survey_access(&in, each);
    return count;
}

size_t lang_count_turns(const lang_launch *launch, lang_affine *scratch, int64_t *first) {
    const lang_summary *summary = launch->kernel->summary;
    survey in = {.launch = launch, .terms = summary->terms, .values = scratch};
    term tests[LANG_LOOP_DEPTH] = {0};
    for (size_t i = 0; i < summary->access_count && tests[0] < FIXED_TERMS; i++)
        tests[0] = summary->accesses[i].loop_tests[0];
    const lang_term *test = &summary->terms[tests[0]];
    if (test->kind != TERM_LESS) return 0;
    bind_within(&in, tests);
    const lang_affine *counter = exact(&in, test->operands[0]), *end = exact(&in, test->operands[1]);
    int64_t step[3];
    if (!is_comparable(&in, counter, test->is_signed) || !is_comparable(&in, end, test->is_signed) || end->axes ||
        !find_steps(&in, counter, step) || step[0] != 1 ||
        (in.box.high[AXIS_LOOP] && (size_t)affine_slope(counter, AXIS_LOOP) != launch->size[0]))
        return 0;
    *first = counter->constant;
    size_t count = end->constant > *first ? (size_t)(end->constant - *first) : 0;
    return in.box.high[AXIS_LOOP] || count <= launch->size[0] ? count : 0;
}

/* ---- Groups ---- */

static lang_touch survey_by_groups(const survey *in, const lang_access *access, bool is_by_first) {
    const lang_launch *launch = in->launch;
    lang_touch found = survey_access(in, access);
    found.is_by_first = is_by_first;
    found.low[0] = found.period = 0;
    found.high[0] = (int64_t)((launch->size[0] - 1) / launch->group[0]);
    found.is_regular = found.is_bounded;
    if (!found.is_bounded) return found;
    /* The ids of a kernel that does not use its group are all on the axis of groups. */
    int64_t scale = launch->kernel->uses_group ? 1 : least(launch->group[0], (int64_t)launch->size[0]);
    lang_box first_group = in->box;
    first_group.high[AXIS_GROUP] = scale - 1;
    if (is_by_first) first_group.high[AXIS_LOCAL] = 0;
    wide_range range = affine_range(&in->values[access->offset], &first_group);
    found.start = (int64_t)range.least;
    found.width = (int64_t)(range.most - range.least) + access->size;
    found.step[0] = affine_slope(&in->values[access->offset], AXIS_GROUP) * scale;
    return found;
}

size_t lang_footprint_by_groups(const lang_launch *launch, lang_affine *scratch, lang_touch *touches) {
    const lang_summary *summary = launch->kernel->summary;
    survey in = {.launch = launch, .terms = summary->terms, .values = scratch, .first_local = 1};
    bool has_others = launch->group[0] > 1;
    for (size_t i = 0; i < summary->access_count; i++)
        touches[i].is_by_first =
            !has_others || (launch->kernel->uses_group && !reach_access(&in, &summary->accesses[i]));
    in.first_local = 0;
    size_t count = 0;
    for (size_t i = 0; i < summary->access_count; i++)
        if (reach_access(&in, &summary->accesses[i]))
            touches[count++] = survey_by_groups(&in, &summary->accesses[i], touches[i].is_by_first);
    return count;
}

/* ---- Two launches ---- */

/* The two must step alike, and are then taken as one access that is wide enough for both. No two work-items share a
 * byte of that if each dimension steps over all that the shorter-stepping ones span, and the period over the whole. */
bool lang_meet_within_items(const lang_touch *first, const lang_touch *second, int64_t distance) {
    int64_t spans[3], start = first->start, other_start = second->start;
    unsigned varying = 0;
    for (unsigned d = 0; d < 3; d++) {
        if (first->low[d] > first->high[d] || second->low[d] > second->high[d]) return true;
        int64_t low = least(first->low[d], second->low[d]);
        spans[d] = most(first->high[d], second->high[d]) - low;
        varying |= (unsigned)(spans[d] > 0) << d;
        start += first->step[d] * low;
        other_start += second->step[d] * low;
    }
    if (!varying) return true;
    if (!first->is_regular || !second->is_regular || distance > FARTHEST || distance < -FARTHEST) return false;
    other_start += distance;
    int64_t extent = most(start + first->width, other_start + second->width) - least(start, other_start);
    while (varying) {
        unsigned next = (unsigned)__builtin_ctz(varying);
        for (unsigned d = next; d < 3; d++)
            if (varying >> d & 1 && llabs(first->step[d]) < llabs(first->step[next])) next = d;
        if (first->step[next] != second->step[next] || llabs(first->step[next]) < extent) return false;
        extent += llabs(first->step[next]) * spans[next];
        varying &= ~(1U << next);
    }
    int64_t period = common_divisor(first->period, second->period);
    return !period || extent <= period;
}
