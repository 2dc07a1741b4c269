/* Evaluates a summary's terms for one launch, as affine functions over a box. */
#include "lang/access/terms.h"

#include <string.h>

/* So that a range over any box fits in 128 bits. */
#define STEEPEST (INT64_C(1) << 58)
#define LAST_ID (INT64_C(1) << 62)

/* NOLINTBEGIN(bugprone-macro-parentheses): `axis` is a name being declared */
#define EACH_AXIS(axis, axes)                                                                                          \
    for (unsigned rest = (axes), axis = 0; rest && ((axis) = (unsigned)__builtin_ctz(rest), true); rest &= rest - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

static int64_t wrapped(int64_t value, unsigned size, bool is_signed) {
    unsigned spare = 64 - 8 * size;
    return is_signed ? (int64_t)((uint64_t)value << spare) >> spare : (int64_t)((uint64_t)value << spare >> spare);
}

bool term_fold(const lang_term *operation, int64_t a, int64_t b, int64_t *result) {
    bool is_signed = operation->is_signed, wraps = false;
    uint64_t bits_a = (uint64_t)a, bits_b = (uint64_t)b;
    switch (operation->kind) {
    case TERM_CONVERT: wraps = (*result = wrapped(a, operation->size, is_signed)) != a; break;
    case TERM_ADD: wraps = __builtin_add_overflow(a, b, result); break;
    case TERM_SUBTRACT: wraps = __builtin_sub_overflow(a, b, result); break;
    case TERM_MULTIPLY: wraps = __builtin_mul_overflow(a, b, result); break;
    case TERM_DIVIDE:
    case TERM_REMAINDER:
        if (!b || (is_signed && b == -1)) return false;
        *result = is_signed ? a / b : (int64_t)(bits_a / bits_b);
        if (operation->kind == TERM_REMAINDER) *result = (int64_t)(bits_a - (uint64_t)*result * bits_b);
        break;
    case TERM_SHIFT_LEFT: *result = (int64_t)(bits_a << (b & 63)); break;
    case TERM_SHIFT_RIGHT: *result = is_signed ? a >> (b & 63) : (int64_t)(bits_a >> (b & 63)); break;
    case TERM_AND: *result = a & b; break;
    case TERM_OR: *result = a | b; break;
    case TERM_XOR: *result = a ^ b; break;
    case TERM_LESS:
        wraps = !is_signed && (a < 0 || b < 0);
        *result = is_signed ? a < b : bits_a < bits_b;
        break;
    default: *result = a == b;
    }
    return !wraps || !operation->loops;
}

wide_range affine_range(const lang_affine *a, const lang_box *box) {
    wide_range found = {a->constant, a->constant};
    EACH_AXIS(axis, a->axes) {
        int64_t slope = a->slope[axis];
        found.least += (wide)slope * (slope > 0 ? box->low : box->high)[axis];
        found.most += (wide)slope * (slope > 0 ? box->high : box->low)[axis];
    }
    return found;
}

static void set_constant(lang_affine *to, int64_t value) {
    to->constant = value;
    to->axes = 0;
    to->quality = LANG_EXACT;
}

static void set_unknown(lang_affine *to) {
    set_constant(to, 0);
    to->quality = LANG_NOT_AFFINE;
}

static void add_slope(lang_affine *to, unsigned axis, int64_t factor, int64_t slope) {
    if (__builtin_mul_overflow(factor, slope, &slope) ||
        __builtin_add_overflow(slope, affine_slope(to, axis), &slope) || slope > STEEPEST || slope < -STEEPEST)
        to->quality = LANG_NOT_AFFINE, slope = 0;
    to->slope[axis] = slope;
    to->axes = (to->axes & ~(1U << axis)) | (unsigned)(slope != 0) << axis;
}

static void add_multiple(lang_affine *to, int64_t factor, const lang_affine *b) {
    int64_t product;
    if (b->quality < to->quality) to->quality = b->quality;
    if (__builtin_mul_overflow(factor, b->constant, &product) ||
        __builtin_add_overflow(to->constant, product, &to->constant))
        to->quality = LANG_NOT_AFFINE;
    EACH_AXIS(axis, b->axes) add_slope(to, axis, factor, b->slope[axis]);
}

lang_affine affine_sum(const lang_affine *a, int64_t factor, const lang_affine *b) {
    lang_affine sum = *a;
    add_multiple(&sum, factor, b);
    return sum;
}

static void add_axis(lang_affine *to, const lang_box *box, unsigned axis, int64_t factor) {
    if (box->low[axis] == box->high[axis])
        to->constant = (int64_t)((uint64_t)to->constant + (uint64_t)factor * (uint64_t)box->low[axis]);
    else
        add_slope(to, axis, factor, 1);
}

static uint32_t group_size(const lang_launch *launch, size_t d) {
    return launch->kernel->uses_group ? launch->group[d] : 1;
}

lang_box lang_whole_box(const lang_launch *launch) {
    lang_box box = {0};
    for (size_t d = 0; d < launch->dimensions; d++) {
        size_t last = launch->size[d] - 1;
        if (last > (size_t)LAST_ID) last = LAST_ID; /* it would never get further */
        box.high[AXIS_LOCAL + d] = group_size(launch, d) - 1;
        box.high[AXIS_GROUP + d] = (int64_t)(launch->kernel->uses_group ? last / launch->group[d] : last);
    }
    for (size_t depth = 0; depth < LANG_LOOP_DEPTH; depth++) box.high[AXIS_LOOP + depth] = INT32_MAX;
    return box;
}

static void bind_item(const lang_launch *launch, const lang_box *box, const lang_term *t, lang_affine *to) {
    unsigned d = (unsigned)t->value;
    set_constant(to, 0);
    switch (t->size) {
    case ITEM_GLOBAL_ID:
        to->constant = (int64_t)launch->offset[d];
        add_axis(to, box, AXIS_GROUP + d, group_size(launch, d));
        add_axis(to, box, AXIS_LOCAL + d, 1);
        break;
    case ITEM_LOCAL_ID: add_axis(to, box, AXIS_LOCAL + d, 1); break;
    case ITEM_GROUP_ID: add_axis(to, box, AXIS_GROUP + d, 1); break;
    case ITEM_GLOBAL_SIZE: to->constant = (int64_t)launch->size[d]; break;
    case ITEM_GLOBAL_OFFSET: to->constant = (int64_t)launch->offset[d]; break;
    case ITEM_DIMENSIONS: to->constant = (int64_t)launch->dimensions; break;
    case ITEM_LOCAL_SIZE: to->constant = launch->group[d]; break;
    case ITEM_GROUP_COUNT: to->constant = (int64_t)(launch->size[d] / launch->group[d]); break;
    default: set_unknown(to);
    }
}

static int64_t read_argument(const unsigned char *block, const lang_term *t) {
    union {
        uint8_t of1;
        uint16_t of2;
        uint32_t of4;
        int64_t of8;
    } bytes;
    memcpy(&bytes, block + t->value, t->size);
    int64_t value = t->size == 1 ? bytes.of1 : t->size == 2 ? bytes.of2 : t->size == 4 ? bytes.of4 : bytes.of8;
    return wrapped(value, t->size, t->is_signed);
}

/* Whether an integer of that type holds it everywhere, with no need to wrap. */
static bool fits(const lang_affine *a, const lang_box *box, unsigned size, bool is_signed) {
    wide_range range = affine_range(a, box);
    int64_t most = size == 8 ? INT64_MAX : (INT64_C(1) << (8 * size - is_signed)) - 1;
    return range.most <= most && range.least >= (is_signed ? -most - 1 : 0);
}

static void bind_comparison(const lang_term *t, const lang_box *box, const lang_affine *a, const lang_affine *b,
                            lang_affine *to) {
    bool is_signed = t->is_signed || t->kind == TERM_EQUAL;
    if (a->quality != LANG_EXACT || b->quality != LANG_EXACT) return;
    lang_affine difference = affine_sum(b, -1, a);
    wide_range range = affine_range(&difference, box);
    bool is_less = range.least > 0, is_false = t->kind == TERM_LESS ? range.most <= 0 : is_less || range.most < 0;
    if (difference.quality && (is_false || is_less) && fits(a, box, 8, is_signed) && fits(b, box, 8, is_signed))
        set_constant(to, !is_false);
}

static void bind_connective(const lang_term *t, const lang_affine *a, const lang_affine *b, lang_affine *to) {
    int64_t deciding = t->kind == TERM_EITHER;
    if ((affine_is_constant(a) && a->constant == deciding) || (affine_is_constant(b) && b->constant == deciding))
        set_constant(to, deciding);
    else if (affine_is_constant(a) && affine_is_constant(b))
        set_constant(to, !deciding);
}

static void bind_arithmetic(const lang_term *t, const lang_box *box, const lang_affine *a, const lang_affine *b,
                            lang_affine *to) {
    int64_t result;
    if (affine_is_constant(a) && (t->kind == TERM_CONVERT || affine_is_constant(b))) {
        if (term_fold(t, a->constant, b->constant, &result)) set_constant(to, result);
    } else if (t->kind == TERM_CONVERT) {
        *to = *a;
        if (a->quality == LANG_EXACT && !fits(a, box, t->size, t->is_signed)) to->quality = LANG_MAY_WRAP;
    } else if (t->kind == TERM_ADD || t->kind == TERM_SUBTRACT) {
        *to = *a;
        add_multiple(to, t->kind == TERM_ADD ? 1 : -1, b);
    } else if (t->kind == TERM_MULTIPLY && (!a->axes || !b->axes)) {
        const lang_affine *factor = a->axes ? b : a;
        to->quality = factor->quality;
        add_multiple(to, factor->constant, factor == a ? b : a);
    } else if (t->kind == TERM_LESS || t->kind == TERM_EQUAL) {
        bind_comparison(t, box, a, b, to);
    }
}

void lang_bind(const lang_launch *launch, const lang_box *box, lang_affine *values) {
    const lang_summary *summary = launch->kernel->summary;
    for (size_t i = 0; i < summary->term_count; i++) {
        const lang_term *t = &summary->terms[i];
        const lang_affine *a = &values[t->operands[0]], *b = &values[t->operands[1]];
        lang_affine *to = &values[i];
        set_unknown(to);
        switch (t->kind) {
        case TERM_OPAQUE: break;
        case TERM_CONSTANT: set_constant(to, t->value); break;
        case TERM_ARGUMENT: set_constant(to, read_argument(launch->block, t)); break;
        case TERM_ITEM: bind_item(launch, box, t, to); break;
        case TERM_ITERATION:
        case TERM_START:
            set_constant(to, 0);
            if (t->kind == TERM_ITERATION) add_axis(to, box, AXIS_LOOP + (unsigned)t->value, 1);
            break;
        case TERM_NOT:
            if (affine_is_constant(a)) set_constant(to, !a->constant);
            break;
        case TERM_BOTH:
        case TERM_EITHER: bind_connective(t, a, b, to); break;
        case TERM_SELECT:
            if (affine_is_constant(a)) *to = values[t->operands[a->constant ? 1 : 2]];
            break;
        default: bind_arithmetic(t, box, a, b, to);
        }
    }
}
