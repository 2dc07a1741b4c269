/* Arithmetic on the values of a gang. */
#include "lang/cpu/gang.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LARGEST_STRIDE = 1 << 24, MOST_NAMES = 30000 /* past which the C compiler takes too long */ };

/* ---- What emitted code starts with ---- */

static const char macros[] =
    "#define slc_add(a, b) ((a) + (b))\n"
    "#define slc_select(T, I, mask, a, b) ((T)(((I)(a) & (mask)) | ((I)(b) & ~(mask))))\n"
    "#define slc_each(bits) for (uint slc_bits = (bits), slc_lane; slc_bits && (slc_lane = __builtin_ctz(slc_bits), "
    "1); "
    "slc_bits &= slc_bits - 1)\n"
    "#define slc_load(T, at) (*(T##_unaligned *)(at))\n"
    "#define slc_store(T, at, v) (slc_load(T, at) = (v))\n"
    "#ifdef __clang__\n"
    "#define slc_permute(T, v, from, ...) (T){__VA_ARGS__}\n"
    "#else\n"
    "#define slc_permute(T, v, from, ...) __builtin_shuffle(v, from)\n"
    "#endif\n"
    "#if defined(__clang__) || __GNUC__ >= 12\n"
    "#define slc_shuffle(I, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)\n"
    "#else\n"
    "#define slc_shuffle(I, a, b, ...) __builtin_shuffle(a, b, (I){__VA_ARGS__})\n"
    "#endif\n";

static const char lane_bits[] = "static inline __attribute__((always_inline)) uint slc_bits_x$W(slc_int_x$W mask) {\n"
                                "#if $X\n"
                                "    return $Y;\n"
                                "#else\n"
                                "    uint bits = 0;\n"
                                "    for (int lane = 0; lane < $W; lane++) bits |= mask[lane] & 1U << lane;\n"
                                "    return bits;\n"
                                "#endif\n"
                                "}\n";

/* Neighbouring elements, in the lanes that are on. $T is float or double, and stands for any type of its size. */
static const char masked_access[] =
    "static inline __attribute__((always_inline)) slc_$T_x$W slc_load_some_$T_x$W(const void *at, slc_int_x$W mask) {\n"
    "#if __AVX__ && $B <= 256\n"
    "    typedef $I lanes __attribute__((vector_size($B / 8)));\n"
    "    return __builtin_ia32_maskload$S(at, __builtin_convertvector(mask, lanes));\n"
    "#else\n"
    "    if (slc_bits_x$W(mask) == (1UL << $W) - 1) return slc_load(slc_$T_x$W, at);\n"
    "    $T some[$W] = {0};\n"
    "    slc_each(slc_bits_x$W(mask)) __builtin_memcpy(&some[slc_lane], (void *)((ulong)at + slc_lane * sizeof($T)), "
    "sizeof($T));\n"
    "    return slc_load(slc_$T_x$W, some);\n"
    "#endif\n"
    "}\n"
    "static inline __attribute__((always_inline)) void slc_store_some_$T_x$W(void *at, slc_int_x$W mask, slc_$T_x$W v) "
    "{\n"
    "    if (slc_bits_x$W(mask) == (1UL << $W) - 1) return (void)slc_store(slc_$T_x$W, at, v);\n"
    "#if __AVX__ && $B <= 256\n"
    "    typedef $I lanes __attribute__((vector_size($B / 8)));\n"
    "    __builtin_ia32_maskstore$S(at, __builtin_convertvector(mask, lanes), v);\n"
    "#else\n"
    "    $T some[$W];\n"
    "    slc_store(slc_$T_x$W, some, v);\n"
    "    slc_each(slc_bits_x$W(mask)) __builtin_memcpy((void *)((ulong)at + slc_lane * sizeof($T)), &some[slc_lane], "
    "sizeof($T));\n"
    "#endif\n"
    "}\n";

void gang_print_prelude(printer *p) {
    if (p->gang_sizes) put(p, macros);
    for (type_kind kind = TYPE_CHAR; p->gang_sizes && kind <= TYPE_DOUBLE; kind = next_emitted_kind(kind))
        put_format(p, "typedef %s slc_%s_unaligned __attribute__((aligned(1)));\n",
                   declaration(p, type_scalar(kind), ""), type_kind_name(kind));
    for (unsigned lanes = 4; lanes <= 32; lanes *= 2) {
        if (!(p->gang_sizes & lanes)) continue;
        for (type_kind kind = TYPE_CHAR; kind <= TYPE_DOUBLE; kind = next_emitted_kind(kind)) {
            size_t size = lanes * type_size(type_scalar(kind));
            const char *name = arena_format(&p->memory, "slc_%s_x%u", type_kind_name(kind), lanes);
            put_format(p, "typedef %s %s __attribute__((vector_size(%zu)%s));\n", declaration(p, type_scalar(kind), ""),
                       name, size, size > 64 ? ", aligned(64)" : "");
            put_format(p, "typedef %s %s_unaligned __attribute__((aligned(1)));\n", name, name);
        }
        static const char *const bits[][3] = {{"4", "__SSE__", "__builtin_ia32_movmskps((slc_float_x4)mask)"},
                                              {"8", "__AVX__", "__builtin_ia32_movmskps256((slc_float_x8)mask)"},
                                              {"16", "__AVX512DQ__", "__builtin_ia32_cvtd2mask512(mask)"},
                                              {"32", "0", ""}};
        const char *const *own = bits[__builtin_ctz(lanes / 4)];
        put(p, fill_in(p, lane_bits, "WXY", own));
        for (unsigned size = 32; size <= 64; size *= 2) {
            const char *suffix =
                arena_format(&p->memory, "p%c%s", size == 32 ? 's' : 'd', size * lanes == 256 ? "256" : "");
            const char *values[] = {own[0], size == 32 ? "float" : "double", size == 32 ? "int" : "long long",
                                    arena_format(&p->memory, "%u", size * lanes), suffix};
            put(p, fill_in(p, masked_access, "WTIBS", values));
        }
    }
}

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
const char *vector_type(gang *g, type_kind kind) {
    return format(g, "slc_%s_x%u", type_kind_name(lane_kind(kind)), g->lanes);
}
const char *type_of_value(gang *g, value v) { return is_varying(v) ? vector_type(g, v.kind) : scalar_type(g, v.kind); }

static value define(gang *g, type_kind kind, shape s, const char *expression) {
    if (g->names > MOST_NAMES) give_up(g);
    if (g->is_outside_stretches && s.kind > SHAPE_UNIFORM) give_up(g);
    value v = {s, kind, format(g, "t%u", ++g->names), false, 0};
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
                   true, number};
}

value zero_value(gang *g, type_kind kind) {
    value zero = known_value(g, kind, 0);
    zero.is_known = kind < TYPE_FLOAT;
    return zero;
}

value copy_value(gang *g, value v) {
    return v.is_known ? known_value(g, v.kind, v.known) : define(g, v.kind, v.shape, v.text);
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

static bool steps(value v) { return v.shape.may_step || (v.shape.kind == SHAPE_LINEAR && v.shape.stride == 1); }

value gang_spread(gang *g, value v) {
    if (is_varying(v)) return v;
    const char *t = vector_type(g, v.kind), *first = format(g, "(%s)%s", scalar_type(g, lane_kind(v.kind)), v.text);
    /* Subtracting zero keeps the sign of a zero. */
    if (is_uniform(v)) return define_varying(g, v.kind, format(g, "%s - (%s){0}", first, t));
    charge(g, 2, 0);
    value made = define_varying(
        g, v.kind, format(g, "%s + (%s){%s}", first, t, for_lanes(g, format(g, "$l * %" PRId64, v.shape.stride))));
    made.shape.may_step = steps(v);
    return made;
}

const char *bits_of(gang *g, const char *mask) {
    return mask ? format(g, "slc_bits_x%u(%s)", g->lanes, mask) : format(g, "%uU", UINT32_MAX >> (32 - g->lanes));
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
    if (to == TYPE_BOOL)
        return define_varying(g, to,
                              format(g, "-%s", compare_values(g, TOKEN_NOT_EQUAL, v, known_value(g, v.kind, 0)).text));
    value made = v;
    if (lane_kind(v.kind) != lane_kind(to)) {
        charge(g, is_wide(to) != is_wide(v.kind) ? 2 : 1, to >= TYPE_FLOAT || v.kind >= TYPE_FLOAT);
        made =
            define_varying(g, lane_kind(to), format(g, "__builtin_convertvector(%s, %s)", v.text, vector_type(g, to)));
    }
    made.shape.may_step = steps(v) && can_step(to);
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

value gang_arithmetic(gang *g, int op, value a, value b) {
    if ((op == '*' || op == '&') && a.is_known && !b.is_known) return gang_arithmetic(g, op, b, a);
    if (!is_varying(a) && !is_varying(b)) {
        shape s = shape_of_result(g, op, a, b);
        s.is_aligned &= can_step(a.kind);
        if (s.kind != SHAPE_VARYING) {
            charge(g, 0.5, s.stride ? 0.5 : 0.25);
            return define(g, a.kind, s, format(g, "%s %s %s", a.text, token_spelling(op), b.text));
        }
    }
    bool shifts = op == TOKEN_SHIFT_LEFT || op == TOKEN_SHIFT_RIGHT,
         may_step = (op == '+' || op == '-' || op == '&') && (steps(a) || steps(b));
    double weight = op == '/' || op == '%' ? 4 : 1;
    charge(g, weight * (is_wide(a.kind) && g->lanes > 4 ? 2 : 1), weight);
    a = gang_spread(g, a);
    if (!shifts || !is_uniform(b)) b = gang_spread(g, convert_value(g, b, a.kind));
    value made = define_varying(g, a.kind, format(g, "%s %s %s", a.text, token_spelling(op), b.text));
    made.shape.may_step = may_step;
    return made;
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

value compare_values(gang *g, int op, value a, value b) {
    if (is_uniform(a) && is_uniform(b))
        return define_uniform(g, TYPE_INT, format(g, "%s %s %s", a.text, token_spelling(op), b.text));
    value lane = {{.kind = SHAPE_LINEAR, .stride = 1}, TYPE_INT, "0", false, 0};
    if (are_ids(a) && is_uniform(b)) b = place_in_gang(g, a, b), a = lane;
    if (are_ids(b) && is_uniform(a)) a = place_in_gang(g, b, a), b = lane;
    charge(g, is_wide(a.kind) ? g->lanes / 2.0 : 1, 1);
    a = gang_spread(g, a);
    const char *test = format(g, "%s %s %s", a.text, token_spelling(op), gang_spread(g, b).text);
    return define_varying(g, TYPE_INT,
                          is_wide(a.kind) ? format(g, "__builtin_convertvector(%s, %s)", test, vector_type(g, TYPE_INT))
                                          : test);
}

value mask_of(gang *g, value truth) {
    return is_varying(truth) ? truth : gang_spread(g, define_uniform(g, TYPE_INT, format(g, "-(%s != 0)", truth.text)));
}

value select_value(gang *g, value truth, value then, value otherwise) {
    if (is_uniform(truth) && is_uniform(then) && is_uniform(otherwise))
        return define_uniform(g, then.kind, format(g, "%s ? %s : %s", truth.text, then.text, otherwise.text));
    type_kind bits = is_wide(then.kind) ? TYPE_LONG : TYPE_INT;
    value mask = convert_value(g, mask_of(g, truth), bits);
    then = gang_spread(g, then);
    otherwise = gang_spread(g, otherwise);
    charge(g, 2, 0.5);
    value made = define_varying(g, then.kind,
                                format(g, "slc_select(%s, %s, %s, %s, %s)", vector_type(g, then.kind),
                                       vector_type(g, bits), mask.text, then.text, otherwise.text));
    made.shape.may_step = steps(then) || steps(otherwise);
    return made;
}
