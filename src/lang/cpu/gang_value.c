/* Arithmetic on the values of a gang. */
#include "lang/cpu/gang.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LARGEST_STRIDE = 1 << 24, MOST_NAMES = 30000 /* past which the C compiler takes too long */ };

/* ---- Types and names ---- */

type_kind leaf_kind(const type *scalar) {
    if (is_pointer(scalar)) return TYPE_ULONG;
    return scalar->kind == TYPE_EVENT ? TYPE_INT : scalar->kind == TYPE_HALF ? TYPE_USHORT : scalar->kind;
}

static type_kind lane_kind(type_kind kind) { return kind < TYPE_INT ? TYPE_INT : kind; }
static bool is_wide(type_kind kind) { return type_bits(type_scalar(kind)) == 64; }
static bool has_sign(type_kind kind) { return is_signed(type_scalar(kind)); }
static bool can_step(type_kind kind) { return kind >= TYPE_INT && kind <= TYPE_ULONG; }

const char *scalar_type(gang *g, type_kind kind) { return declaration(g->printer, type_scalar(kind), ""); }
const char *stored_vector(gang *g, type_kind kind) {
    return format(g, "slc_%s_x%u", type_kind_name(kind == TYPE_BOOL ? TYPE_UCHAR : kind), g->lanes);
}
const char *vector_type(gang *g, type_kind kind) { return stored_vector(g, lane_kind(kind)); }
const char *type_of_value(gang *g, value v) { return is_varying(v) ? vector_type(g, v.kind) : scalar_type(g, v.kind); }

static value define(gang *g, type_kind kind, shape s, const char *expression) {
    if (g->names > MOST_NAMES) give_up(g);
    if (g->is_outside_stretches && s.kind > SHAPE_UNIFORM) give_up(g);
    value v = {s, kind, .text = format(g, "t%u", ++g->names)};
    gang_line(g, "%s %s = %s;", type_of_value(g, v), v.text, expression);
    return v;
}

value define_uniform(gang *g, type_kind kind, const char *expression) {
    return define(g, kind, (shape){.kind = SHAPE_UNIFORM, .is_exact = true}, expression);
}

value define_varying(gang *g, type_kind kind, const char *expression) {
    g->has_doubles |= kind == TYPE_DOUBLE;
    return define(g, kind, (shape){.kind = SHAPE_VARYING}, expression);
}

value known_value(gang *g, type_kind kind, uint64_t number) {
    shape s = {.kind = SHAPE_UNIFORM, .is_aligned = number % g->lanes == 0, .is_exact = true};
    return (value){s, kind,
                   format(g, "((%s)%" PRId64 "%s)", scalar_type(g, kind), (int64_t)number, number >> 63 ? "UL" : ""),
                   true, .known = number};
}

value zero_value(gang *g, type_kind kind) {
    value zero = known_value(g, kind, 0);
    zero.is_known = kind < TYPE_FLOAT;
    return zero;
}

value copy_value(gang *g, value v) {
    value copy = v.is_known ? known_value(g, v.kind, v.known) : define(g, v.kind, v.shape, v.text);
    copy.quotient = v.quotient;
    return copy;
}

const char *for_lanes(gang *g, const char *pattern) {
    const char *list = "";
    for (unsigned lane = 0; lane < g->lanes; lane++) {
        const char *number = format(g, "%u", lane);
        list = format(g, "%s%s%s", list, lane ? ", " : "", fill_in(g->printer, pattern, "l", &number));
    }
    return list;
}

const char *in_lane(gang *g, value v, const char *lane) {
    if (is_uniform(v)) return v.text;
    if (is_varying(v)) return format(g, "%s[%s]", v.text, lane);
    return format(g, "(%s)((ulong)%s + (long)%s * %" PRId64 ")", scalar_type(g, v.kind), v.text, lane, v.shape.stride);
}

value gang_spread(gang *g, value v) {
    if (is_varying(v)) return v;
    const char *t = vector_type(g, v.kind), *first = format(g, "(%s)%s", scalar_type(g, lane_kind(v.kind)), v.text);
    /* Subtracting zero keeps the sign of a zero. */
    if (is_uniform(v)) return define_varying(g, v.kind, format(g, "%s - (%s){0}", first, t));
    charge(g, 2, 0);
    value made = define_varying(
        g, v.kind, format(g, "%s + (%s){%s}", first, t, for_lanes(g, format(g, "$l * %" PRId64, v.shape.stride))));
    made.shape.stride = v.shape.stride;
    return made;
}

const char *bits_of(gang *g, const char *mask) {
    return mask ? format(g, "slc_bits_x%u(%s)", g->lanes, mask)
                : format(g, "%uU", (unsigned)((UINT64_C(1) << g->lanes) - 1));
}

/* ---- Conversions ---- */

/* Gives a char or a short in an int's lane its own range. */
static value narrow(gang *g, value v, type_kind to) {
    unsigned spare = 32 - type_bits(type_scalar(to));
    if (!has_sign(to)) return define_varying(g, to, format(g, "%s & %u", v.text, UINT32_MAX >> spare));
    return define_varying(g, to, format(g, "%s << %u >> %u", v.text, spare, spare));
}

/* Replaces the reals that do not fit the integer type, as slc_to_integer does. */
static value bring_in_range(gang *g, value v, type_kind to) {
    integer_range range = range_of_conversion(to);
    value least = define_uniform(g, v.kind, range.least), limit = define_uniform(g, v.kind, range.limit);
    value above = compare_values(g, '>', v, least);
    return select_value(g, gang_arithmetic(g, '&', above, compare_values(g, '<', v, limit)), v, least);
}

/* Within a register, gcc takes several times as many instructions for __builtin_convertvector as for these forms.
 * Beyond one, it converts well only between neighbouring sizes. */
const char *resize_lanes(gang *g, const char *vector, type_kind from, type_kind to) {
    size_t before = type_size(type_scalar(from)), after = type_size(type_scalar(to));
    const char *t = stored_vector(g, to);
    bool extends = from < TYPE_INT, truncates = after < before && from < TYPE_FLOAT && to < TYPE_FLOAT;
    if ((extends || truncates) && (extends ? after : before) * g->lanes <= vector_bytes(g->printer)) {
        const char *name = format(g, "t%u", ++g->names);
        gang_line(g, "%s %s = %s;", stored_vector(g, from), name, vector);
        if (extends) return format(g, "(%s){%s}", t, for_lanes(g, format(g, "%s[$l]", name)));
        return format(g, "slc_truncate(%s, %s, %s)", t, name, for_lanes(g, format(g, "$l * %zu", before / after)));
    }
    if (before == 1 || after == 1)
        vector = format(g, "__builtin_convertvector(%s, %s)", vector,
                        stored_vector(g, from == TYPE_CHAR ? TYPE_SHORT : TYPE_USHORT));
    return format(g, "__builtin_convertvector(%s, %s)", vector, t);
}

value number_of(gang *g, value mask, type_kind kind) {
    value made = define_varying(g, kind, format(g, "-%s", mask.text));
    made.all = mask.all, made.none = mask.none;
    return made;
}

value convert_value(gang *g, value v, type_kind to) {
    if (v.kind == to) return v;
    if (v.kind >= TYPE_FLOAT && to > TYPE_BOOL && to < TYPE_FLOAT) {
        if (to < TYPE_INT) return convert_value(g, convert_value(g, v, TYPE_INT), to);
        double cost = g->cost, serial_cost = g->serial_cost;
        v = bring_in_range(g, v, to);
        g->cost = cost, g->serial_cost = serial_cost; /* a lane at a time pays as much */
    }
    bool widens = is_wide(to) && !is_wide(v.kind);
    if (is_uniform(v) || (!is_varying(v) && can_step(to) && (v.shape.is_exact || !widens))) {
        if (v.is_known && can_step(to) && v.known <= INT32_MAX) return known_value(g, to, v.known);
        shape s = v.shape;
        s.is_aligned &= can_step(to) && can_step(v.kind);
        s.is_exact = is_uniform(v) || s.is_aligned || (widens && (has_sign(to) || !has_sign(v.kind)));
        return define(g, to, s, format(g, "(%s)%s", scalar_type(g, to), v.text));
    }
    v = gang_spread(g, v);
    if (to == TYPE_BOOL) return number_of(g, compare_values(g, TOKEN_NOT_EQUAL, v, known_value(g, v.kind, 0)), to);
    value made = v;
    if (lane_kind(v.kind) != lane_kind(to)) {
        charge(g, is_wide(to) != is_wide(v.kind) ? 2 : 1, to >= TYPE_FLOAT || v.kind >= TYPE_FLOAT);
        made = define_varying(g, lane_kind(to), resize_lanes(g, v.text, lane_kind(v.kind), lane_kind(to)));
    }
    made.shape.stride = can_step(to) ? v.shape.stride : 0;
    made.quotient = can_step(to) ? v.quotient : NULL;
    return to < TYPE_INT ? narrow(g, made, to) : (made.kind = to, made);
}

value reinterpret_value(gang *g, value v, type_kind to) {
    if (v.kind < TYPE_FLOAT && to < TYPE_FLOAT) return convert_value(g, v, to);
    if (!is_uniform(v)) return define_varying(g, to, format(g, "(%s)%s", vector_type(g, to), gang_spread(g, v).text));
    return define_uniform(
        g, to, format(g, "((union { %s from; %s to; }){%s}).to", scalar_type(g, v.kind), scalar_type(g, to), v.text));
}

/* ---- Operators ---- */

/* Of `a op b`, for integers that do not vary. */
static shape shape_of_result(const gang *g, int op, value a, value b) {
    shape s = {.kind = SHAPE_LINEAR};
    uint64_t lanes = g->lanes;
    bool is_block = a.shape.is_aligned && b.is_known; /* a's lanes differ only in their low bits */
    bool divides = is_block && !has_sign(a.kind) && b.known % lanes == 0;
    if (op == '+' || op == '-') {
        s.stride = op == '+' ? a.shape.stride + b.shape.stride : a.shape.stride - b.shape.stride;
        s.is_aligned = a.shape.is_aligned && b.shape.is_aligned;
    } else if (is_uniform(a) && is_uniform(b)) {
        s.is_aligned =
            (op == '*' || op == TOKEN_SHIFT_LEFT) && (a.shape.is_aligned || (op == '*' && b.shape.is_aligned));
    } else if (op == '*' && b.is_known && b.known + LARGEST_STRIDE <= 2 * LARGEST_STRIDE) {
        s.stride = a.shape.stride * (int64_t)b.known;
    } else if (op == TOKEN_SHIFT_LEFT && b.is_known && b.known < 24) {
        s.stride = a.shape.stride * (1 << b.known);
    } else if ((op == '&' && is_block && ~b.known % lanes == 0) || (op == '%' && divides)) {
        s.stride = 1;
        s.is_aligned = op == '&' || !(b.known & (b.known - 1));
    } else if (!(op == TOKEN_SHIFT_RIGHT && is_block && UINT64_C(1) << (b.known & 63) >= lanes) &&
               !(op == '/' && divides)) {
        return (shape){.kind = SHAPE_VARYING};
    }
    if (llabs(s.stride) > LARGEST_STRIDE) return (shape){.kind = SHAPE_VARYING};
    if (!s.stride) s.kind = SHAPE_UNIFORM;
    s.is_aligned &= s.stride == 0 || s.stride == 1;
    s.is_exact = !s.stride || s.is_aligned;
    return s;
}

static const quotient *quotient_of(gang *g, int op, value a, value b) {
    if (op == '+' && b.quotient && is_uniform(a)) return quotient_of(g, op, b, a);
    if (!is_uniform(b) || !can_step(a.kind)) return NULL;
    quotient made;
    if (a.quotient && (op == '+' || op == '-')) {
        made = *a.quotient;
        made.first = define_uniform(g, a.kind, format(g, "%s %c %s", made.first, op, b.text)).text;
    } else {
        uint64_t divisor = !b.is_known                              ? 0
                           : op == '/'                              ? b.known
                           : op == TOKEN_SHIFT_RIGHT && b.known < 8 ? 1U << b.known
                                                                    : 0;
        if (divisor < 2 || divisor > 128 || a.shape.kind != SHAPE_LINEAR || a.shape.stride != 1) return NULL;
        const char *low = copy_value(g, a).text;
        made = (quotient){define_uniform(g, a.kind, format(g, "(uint)%s / %u", low, (unsigned)divisor)).text,
                          format(g, "(uint)%s %% %u", low, (unsigned)divisor), NULL, (unsigned)divisor};
        made.holds = format(g, "(%s)%s < 1U << 30", is_wide(a.kind) ? "ulong" : "uint", low);
    }
    if (op == '+' || op == '-')
        made.holds = format(g, "%s && (%s)%s < 1U << 30", made.holds, is_wide(a.kind) ? "ulong" : "uint", made.first);
    return arena_copy(g->memory, &made, sizeof made);
}

/* Of a result that varies. An operand with no likely stride is taken to be the same in most lanes. */
static int64_t likely_stride(const gang *g, int op, value a, value b) {
    if (op == '&') return a.shape.stride ? a.shape.stride : b.shape.stride;
    if (!a.shape.stride && !b.shape.stride) return 0;
    a.shape = (shape){SHAPE_LINEAR, .stride = a.shape.stride};
    return shape_of_result(g, op, a, b).stride;
}

/* The front end folds constants, but not those that inlining brings together. */
static bool fold(gang *g, int op, value a, value b, value *result) {
    if (!a.is_known || !b.is_known || !can_step(a.kind) || (op != '+' && op != '-' && op != '*')) return false;
    uint64_t whole = op == '+' ? a.known + b.known : op == '-' ? a.known - b.known : a.known * b.known;
    *result = known_value(g, a.kind, node_integer(g->memory, type_scalar(a.kind), whole)->integer);
    return true;
}

static value operate(gang *g, int op, value a, value b) {
    value made;
    if (fold(g, op, a, b, &made)) return made;
    if ((op == '*' || op == '&') && a.is_known && !b.is_known) return operate(g, op, b, a);
    if (!is_varying(a) && !is_varying(b)) {
        shape s = shape_of_result(g, op, a, b);
        s.is_aligned &= can_step(a.kind);
        if (s.kind != SHAPE_VARYING) {
            charge(g, 0.5, s.stride ? 0.5 : 0.25);
            return define(g, a.kind, s, format(g, "%s %s %s", a.text, token_spelling(op), b.text));
        }
    }
    bool shifts = op == TOKEN_SHIFT_LEFT || op == TOKEN_SHIFT_RIGHT;
    int64_t stride = likely_stride(g, op, a, b);
    const quotient *known = quotient_of(g, op, a, b);
    double weight = op == '/' || op == '%' ? 4 : 1;
    charge(g, weight * (is_wide(a.kind) && g->lanes > 4 ? 2 : 1), weight);
    a = gang_spread(g, a);
    if (!shifts || !is_uniform(b)) b = gang_spread(g, convert_value(g, b, a.kind));
    made = define_varying(g, a.kind, format(g, "%s %s %s", a.text, token_spelling(op), b.text));
    made.shape.stride = stride;
    made.quotient = known;
    return made;
}

value gang_arithmetic(gang *g, int op, value a, value b) {
    value made = operate(g, op, a, b);
    return g->settles_rounding && made.kind >= TYPE_FLOAT ? settle_rounding(g, op, a, b, made) : made;
}

/* Half a unit keeps the quotient clear of every integer. So it truncates to the right one even if relaxed math lets the
 * C compiler multiply by a reciprocal. */
static value divide_as_doubles(gang *g, int op, value a, value b) {
    static const char pattern[] = "__builtin_convertvector((__builtin_convertvector($a, $D) + (0.5 + "
                                  "__builtin_convertvector($a < 0, $D))) / __builtin_convertvector($b, $D), $T)";
    charge(g, 2 * g->lanes, 8);
    const char *values[] = {a.text, b.text, vector_type(g, TYPE_DOUBLE), vector_type(g, a.kind)};
    value whole = define_varying(g, a.kind, fill_in(g->printer, pattern, "abDT", values));
    return op == '/' ? whole : define_varying(g, a.kind, format(g, "%s - %s * %s", a.text, whole.text, b.text));
}

/* Most are ids and sizes, which would fit an int. */
static value divide_wide(gang *g, int op, value a, value b) {
    value made = define_varying(g, a.kind, "{0}"), both = convert_value(g, gang_arithmetic(g, '|', a, b), TYPE_ULONG);
    value is_large = compare_values(g, '>', both, known_value(g, TYPE_ULONG, INT32_MAX));
    open_brace(g->printer, "if (%s) ", bits_of(g, is_large.text));
    gang_line(g, "%s = %s %c %s;", made.text, a.text, op, b.text);
    print_else(g->printer);
    a = convert_value(g, a, TYPE_INT), b = convert_value(g, b, TYPE_INT);
    value small = convert_value(g, divide_as_doubles(g, op, a, b), made.kind);
    gang_line(g, "%s = %s;", made.text, small.text);
    close_brace(g->printer);
    return made;
}

/* No processor divides vectors of integers. */
value divide_safely(gang *g, int op, value a, value b) {
    if (b.is_known && b.known && b.known <= INT32_MAX) return gang_arithmetic(g, op, a, b);
    value traps = compare_values(g, TOKEN_EQUAL, b, known_value(g, b.kind, 0));
    if (has_sign(a.kind)) {
        value least = known_value(g, a.kind, is_wide(a.kind) ? (uint64_t)INT64_MIN : (uint64_t)INT32_MIN);
        value is_least = mask_of(g, compare_values(g, TOKEN_EQUAL, a, least));
        value negates = mask_of(g, compare_values(g, TOKEN_EQUAL, b, known_value(g, b.kind, UINT64_MAX)));
        traps = gang_arithmetic(g, '|', mask_of(g, traps), gang_arithmetic(g, '&', is_least, negates));
    }
    a = gang_spread(g, a);
    b = gang_spread(g, select_value(g, traps, known_value(g, b.kind, 1), b));
    return (is_wide(a.kind) ? divide_wide : divide_as_doubles)(g, op, a, b);
}

/* Ids have 64 bits, but where a gang's lie against a bound fits an int. */
static value place_in_gang(gang *g, value ids, value bound) {
    return define_uniform(g, TYPE_INT,
                          fill_in(g->printer, "$b < $a ? -1 : (ulong)$b - $a > 64 ? 64 : $b - $a", "ab",
                                  (const char *[]){ids.text, bound.text}));
}

static bool are_ids(value v) {
    return is_wide(v.kind) && v.shape.kind == SHAPE_LINEAR && v.shape.is_exact && v.shape.stride == 1;
}

static int mirrored(int op) {
    return op == '<'                   ? '>'
           : op == '>'                 ? '<'
           : op == TOKEN_LESS_EQUAL    ? TOKEN_GREATER_EQUAL
           : op == TOKEN_GREATER_EQUAL ? TOKEN_LESS_EQUAL
                                       : op;
}

/* Where values rise from lane to lane, the first and the last decide. Only the result's `all` and `none` are set. */
static value scalar_tests(gang *g, int op, value a, value b) {
    bool is_below = op == '<' || op == TOKEN_LESS_EQUAL, is_above = op == '>' || op == TOKEN_GREATER_EQUAL;
    if (op == TOKEN_NOT_EQUAL && b.is_known && !b.known && is_varying(a)) return a;
    if (a.shape.kind != SHAPE_LINEAR || a.shape.stride <= 0) return (value){0};
    if (!is_below && !is_above) {
        const char *distance =
            format(g, "(%s)((ulong)%s - (ulong)%s)", is_wide(a.kind) ? "ulong" : "uint", b.text, a.text);
        const char *misses =
            define_uniform(g, TYPE_INT, format(g, "%s > %" PRId64, distance, a.shape.stride * (g->lanes - 1))).text;
        return op == TOKEN_EQUAL ? (value){.none = misses} : (value){.all = misses};
    }
    const char *last =
        format(g, "(%s%s + %" PRId64 ")", is_wide(a.kind) ? "" : "(long)", a.text, a.shape.stride * (g->lanes - 1));
    const char *fits = a.shape.is_exact  ? ""
                       : is_wide(a.kind) ? format(g, " && %s > %s", last, a.text)
                                         : format(g, " && %s <= %u", last, has_sign(a.kind) ? INT32_MAX : UINT32_MAX);
    const char *by_last =
        format(g, "%s(%s %s %s)%s", is_below ? "" : "!", last, token_spelling(op), b.text, is_wide(a.kind) ? fits : "");
    const char *by_first = format(g, "(%s(%s %s %s)%s)", is_below ? "!" : "", a.text, token_spelling(op), b.text, fits);
    /* Now, since the operands may be variables. */
    by_last = define_uniform(g, TYPE_INT, by_last).text, by_first = define_uniform(g, TYPE_INT, by_first).text;
    return (value){.all = is_below ? by_last : by_first, .none = is_below ? by_first : by_last};
}

value compare_values(gang *g, int op, value a, value b) {
    if (is_uniform(a) && is_uniform(b))
        return define_uniform(g, TYPE_INT, format(g, "%s %s %s", a.text, token_spelling(op), b.text));
    value tests = is_uniform(b)   ? scalar_tests(g, op, a, b)
                  : is_uniform(a) ? scalar_tests(g, mirrored(op), b, a)
                                  : (value){0};
    value lane = {{.kind = SHAPE_LINEAR, .stride = 1}, TYPE_INT, .text = "0"};
    if (are_ids(a) && is_uniform(b)) b = place_in_gang(g, a, b), a = lane;
    if (are_ids(b) && is_uniform(a)) a = place_in_gang(g, b, a), b = lane;
    charge(g, is_wide(a.kind) ? g->lanes / 2.0 : 1, 1);
    a = gang_spread(g, a);
    const char *test = format(g, "%s %s %s", a.text, token_spelling(op), gang_spread(g, b).text);
    if (is_wide(a.kind))
        test = resize_lanes(g, format(g, "(%s)(%s)", vector_type(g, TYPE_LONG), test), TYPE_LONG, TYPE_INT);
    value truth = define_varying(g, TYPE_INT, test);
    truth.all = tests.all, truth.none = tests.none;
    return truth;
}

const char *surely_all(gang *g, value truth) {
    return is_uniform(truth) ? truth.text
           : truth.all       ? truth.all
                             : format(g, "(%s == %s)", bits_of(g, truth.text), bits_of(g, NULL));
}

const char *surely_none(gang *g, value truth) {
    return truth.none && !is_uniform(truth) ? truth.none
                                            : format(g, "!%s", is_uniform(truth) ? truth.text : bits_of(g, truth.text));
}

value mask_of(gang *g, value truth) {
    return is_varying(truth) ? truth : gang_spread(g, define_uniform(g, TYPE_INT, format(g, "-(%s != 0)", truth.text)));
}

value select_value(gang *g, value truth, value then, value otherwise) {
    if (is_uniform(truth) && is_uniform(then) && is_uniform(otherwise))
        return define_uniform(g, then.kind, format(g, "%s ? %s : %s", truth.text, then.text, otherwise.text));
    type_kind bits = is_wide(then.kind) ? TYPE_LONG : TYPE_INT;
    then = gang_spread(g, then);
    otherwise = gang_spread(g, otherwise);
    charge(g, 2, 0.5);
    value made = define_varying(
        g, then.kind,
        is_uniform(truth) ? format(g, "%s ? %s : %s", truth.text, then.text, otherwise.text)
                          : format(g, "slc_select(%s, %s, %s, %s, %s)", vector_type(g, then.kind), vector_type(g, bits),
                                   convert_value(g, mask_of(g, truth), bits).text, then.text, otherwise.text));
    /* A falling one is more likely a border's mirror than the rule. */
    made.shape.stride = then.shape.stride > 0 || !otherwise.shape.stride ? then.shape.stride : otherwise.shape.stride;
    return made;
}
