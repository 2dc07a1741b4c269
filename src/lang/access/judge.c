/* Looks for a work-item that breaks what a launch has declared. The search is a heuristic: it reads a guard as linear
 * constraints, ignores the parts that are not, and picks the point that takes an offset furthest. That point is then
 * evaluated exactly, and only what is found there is reported. */
#include "lang/access/terms.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CONSTRAINTS = 12, MOST_GUARD_TERMS = 96, TERMS_ON_STACK = 16 };

typedef struct search {
    const lang_launch *launch;
    const lang_term *terms;
    lang_box whole, point;
    lang_affine *values, *at_point; /* over each */
    bool has_point;
    lang_affine constraints[MOST_CONSTRAINTS]; /* each is to be at least zero */
    size_t constraint_count;
    int room; /* for terms of the guard, which may be shared many times over */
} search;

/* ---- Finding a point ---- */

static bool is_always(const lang_affine *value, bool truth) {
    return affine_is_constant(value) && value->constant == truth;
}

/* Asks that high - low be at least `gap`. */
static void require(search *s, const lang_affine *low, const lang_affine *high, int64_t gap) {
    if (s->constraint_count == MOST_CONSTRAINTS) return;
    lang_affine *next = &s->constraints[s->constraint_count];
    *next = affine_sum(high, -1, low);
    s->constraint_count += next->quality && !__builtin_sub_overflow(next->constant, gap, &next->constant);
}

/* False if the condition is nowhere known to have this truth. */
static bool assume(search *s, term condition, bool truth) {
    if (affine_is_constant(&s->values[condition])) return s->values[condition].constant == truth;
    if (!condition || --s->room < 0) return false;
    const lang_term *t = &s->terms[condition];
    const lang_affine *a = &s->values[t->operands[0]], *b = &s->values[t->operands[1]];
    size_t count = s->constraint_count;
    switch (t->kind) {
    case TERM_NOT: return assume(s, t->operands[0], !truth);
    case TERM_LESS: require(s, truth ? a : b, truth ? b : a, truth); return true;
    case TERM_EQUAL:
        if (truth) require(s, a, b, 0), require(s, b, a, 0);
        return true;
    default:
        if (truth == (t->kind == TERM_BOTH))
            return assume(s, t->operands[0], truth) && assume(s, t->operands[1], truth);
        if (assume(s, t->operands[0], truth)) return true;
        s->constraint_count = count;
        return assume(s, t->operands[1], truth);
    }
}

static bool assume_guard(search *s, const lang_access *access) {
    s->constraint_count = 0;
    s->room = MOST_GUARD_TERMS;
    return assume(s, access->guard, true);
}

/* Cuts off the sides of the box where some constraint cannot hold. False if nothing is left. */
static bool narrow(const search *s, lang_box *box) {
    for (const lang_affine *each = s->constraints; each < s->constraints + s->constraint_count; each++) {
        wide slack = affine_range(each, box).most;
        if (slack < 0) return false;
        for (unsigned rest = each->axes; rest; rest &= rest - 1) {
            int axis = __builtin_ctz(rest);
            int64_t slope = each->slope[axis];
            if ((wide)llabs(slope) * (box->high[axis] - box->low[axis]) <= slack) continue;
            if (slope > 0)
                box->low[axis] = box->high[axis] - (int64_t)(slack / slope);
            else
                box->high[axis] = box->low[axis] + (int64_t)(slack / -slope);
        }
    }
    return true;
}

/* Shrinks the box to a point, the steepest axis first: to where the offset is greatest if `direction` is 1, or least
 * if it is -1. An offset that is not affine is taken to rise with every id. */
static bool choose(const search *s, const lang_affine *offset, int direction, lang_box *box) {
    for (;;) {
        if (!narrow(s, box)) return false;
        int chosen = -1;
        int64_t steepest = 0;
        for (int axis = LANG_AXES; axis--;) {
            if (box->low[axis] == box->high[axis]) continue;
            int64_t slope = offset->quality ? affine_slope(offset, axis) : box->high[axis] != INT32_MAX;
            if (chosen < 0 || llabs(slope) > llabs(steepest)) chosen = axis, steepest = slope;
        }
        if (chosen < 0) return true;
        box->low[chosen] = box->high[chosen] = steepest * direction > 0 ? box->high[chosen] : box->low[chosen];
    }
}

/* Whether the access is surely made at that point, where `at_point` then has the values. */
static bool is_made_at(search *s, const lang_access *access, const lang_box *point) {
    if (!s->has_point || memcmp(point->low, s->point.low, sizeof point->low) != 0) {
        s->point = *point;
        s->has_point = true;
        lang_bind(s->launch, point, s->at_point);
    }
    return is_always(&s->at_point[access->guard], true);
}

static bool is_ever_made(search *s, const lang_access *access, bool is_in_first_iteration) {
    for (int direction = -1; direction <= 1 && assume_guard(s, access); direction += 2) {
        lang_box box = s->whole;
        for (int axis = AXIS_LOOP; is_in_first_iteration && axis < LANG_AXES; axis++) box.high[axis] = 0;
        if (choose(s, &s->values[TERM_UNKNOWN], direction, &box) && is_made_at(s, access, &box)) return true;
    }
    return false;
}

/* ---- Faults. Each leaves the search at a point that shows it. ---- */

static size_t extent_of(const lang_range *range) { return (range->rows - 1) * range->pitch + range->size; }

/* For every offset from the least to the most. */
static bool is_inside(const lang_range *range, wide_range offsets, size_t size) {
    if (offsets.least < 0 || offsets.most + size > extent_of(range)) return false;
    return !range->pitch || (size_t)offsets.least % range->pitch + (offsets.most - offsets.least) + size <= range->size;
}

static bool is_outside_at_end(search *s, const lang_access *access, const lang_range *range, int direction) {
    const lang_affine *offset = &s->values[access->offset], *found = &s->at_point[access->offset];
    lang_box box = s->whole;
    if (!choose(s, offset, direction, &box)) return false;
    if (offset->quality && is_inside(range, affine_range(offset, &box), access->size)) return false;
    return is_made_at(s, access, &box) && affine_is_constant(found) &&
           !is_inside(range, (wide_range){found->constant, found->constant}, access->size);
}

static bool reaches_outside(search *s, const lang_access *access, const lang_range *range) {
    const lang_affine *offset = &s->values[access->offset];
    if (!access->offset || (offset->quality && is_inside(range, affine_range(offset, &s->whole), access->size)))
        return false;
    lang_box guarded = s->whole;
    if (!assume_guard(s, access) || !narrow(s, &guarded)) return false;
    if (offset->quality && is_inside(range, affine_range(offset, &guarded), access->size)) return false;
    if (is_outside_at_end(s, access, range, 1) || is_outside_at_end(s, access, range, -1)) return true;
    if (!range->pitch) return false;
    require(s, &s->values[TERM_FALSE], offset, (int64_t)range->size - access->size + 1); /* past the first row */
    return is_outside_at_end(s, access, range, -1);
}

/* Where the range's start is to blame: the kernel has cast its pointer to a type that needs more. */
static bool is_misaligned(search *s, const lang_access *access, const lang_range *range) {
    const lang_affine *found = &s->at_point[access->offset];
    return range->start % access->alignment && is_ever_made(s, access, false) && affine_is_constant(found) &&
           (range->start + (uint64_t)found->constant) % access->alignment;
}

/* The message so far says what is wrong with the range. */
static slc_status accuse(const search *s, const lang_access *access) {
    const lang_launch *launch = s->launch;
    size_t id[3];
    for (size_t d = 0; d < 3; d++)
        id[d] = launch->offset[d] + (size_t)s->point.low[AXIS_LOCAL + d] +
                (size_t)s->point.low[AXIS_GROUP + d] * (launch->kernel->uses_group ? launch->group[d] : 1);
    error_set("argument %u of %s is \"%s\", %s: at %s:%u, work-item (%zu, %zu, %zu) would %s %u bytes",
              access->parameter, launch->kernel->name, launch->kernel->parameters[access->parameter].declaration,
              error_message(), access->file, access->line, id[0], id[1], id[2], access->writes ? "write" : "read",
              access->size);
    const lang_affine *offset = &s->at_point[access->offset];
    if (affine_is_constant(offset)) error_set("%s at offset %lld", error_message(), (long long)offset->constant);
    return SLC_INVALID;
}

/* `may_be_written` tells whether a work-item can have come to a store before this access. */
static void judge_access(search *s, const lang_access *access, lang_range *range, bool may_be_written) {
    bool is_output = s->launch->kernel->parameters[range->parameter].is_written;
    bool reads_discarded = !access->writes && range->access == SLC_DISCARD && !range->is_overlapped &&
                           !may_be_written && !(is_output && access->is_synchronized);
    if (access->writes && range->access == SLC_READ) {
        range->verdict = is_ever_made(s, access, false) ? LANG_MISUSES : LANG_MAY_USE_MORE;
        if (range->verdict == LANG_MISUSES) error_set("which the kernel writes, but its range is declared SLC_READ");
    } else if (reads_discarded && is_ever_made(s, access, is_output)) {
        range->verdict = is_output ? LANG_MISMATCHES : LANG_MISUSES;
        error_set("which the kernel reads%s, but its range is declared SLC_DISCARD", is_output ? " first" : "");
    } else if (reads_discarded && !is_output) {
        range->verdict = LANG_MAY_USE_MORE;
    }
    if (range->verdict >= LANG_MISUSES) return;
    if (is_misaligned(s, access, range)) {
        range->verdict = LANG_MISUSES;
        error_set("whose range does not start at a multiple of %u bytes, as a cast of it needs", access->alignment);
    } else if (reaches_outside(s, access, range)) {
        range->verdict = LANG_MISMATCHES;
        if (range->pitch)
            error_set("and the launch reaches outside its declared tile of %zu rows of %zu bytes, %zu apart",
                      range->rows, range->size, range->pitch);
        else
            error_set("and the launch reaches outside its declared range of %zu bytes", range->size);
    }
}

static slc_status judge_range(search *s, lang_range *range) {
    const lang_summary *summary = s->launch->kernel->summary;
    bool may_be_written = false;
    for (const lang_access *each = summary->accesses; each < summary->accesses + summary->access_count; each++) {
        if (each->parameter != range->parameter || is_always(&s->values[each->guard], false)) continue;
        judge_access(s, each, range, may_be_written);
        if (range->verdict >= LANG_MISUSES) return accuse(s, each);
        may_be_written |= each->writes;
    }
    return SLC_OK;
}

slc_status lang_judge(const lang_launch *launch, lang_range *ranges, size_t count) {
    const lang_summary *summary = launch->kernel->summary;
    lang_affine room[2 * TERMS_ON_STACK];
    for (size_t i = 0; i < count; i++) ranges[i].verdict = LANG_FITS;
    search s;
    s.values = summary->term_count <= TERMS_ON_STACK ? room : malloc(2 * summary->term_count * sizeof *room);
    if (!s.values) return fail_no_memory();
    s.at_point = s.values + summary->term_count;
    s.launch = launch;
    s.terms = summary->terms;
    s.whole = lang_whole_box(launch);
    s.has_point = false;
    lang_bind(launch, &s.whole, s.values);
    slc_status status = SLC_OK;
    for (size_t i = 0; !status && i < count; i++) status = judge_range(&s, &ranges[i]);
    if (s.values != room) free(s.values);
    return status;
}
