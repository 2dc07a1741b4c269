/* The integer built-ins and operators, and those that move lanes, on every type. */
#include "differential/probe.h"

#include <math.h>

static long double past_the_top(scalar type) { return ldexpl(1, 8 * (int)scalar_size(type) - scalar_is_signed(type)); }

static bool fits(const lane *in, long double value) {
    return !scalar_is_signed(in->type) || (value >= -past_the_top(in->type) && value < past_the_top(in->type));
}

/* Signed overflow is undefined. So is the quotient of these, though it must not end the process. */
static bool sum_fits(const lane *in) { return fits(in, in->a + in->b); }
static bool difference_fits(const lane *in) { return fits(in, in->a - in->b); }
static bool negation_fits(const lane *in) { return fits(in, -in->a); }
static bool neighbours_fit(const lane *in) { return fits(in, in->a + 1) && fits(in, in->a - 1); }
static bool has_quotient(const lane *in) { return in->b != 0 && fits(in, in->a / in->b); }

static bool product_fits(const lane *in) { /* two ushorts are multiplied as ints */
    return fits(in, in->a * in->b) && (in->type != USHORT || in->a * in->b < past_the_top(INT));
}

static bool within_24_bits(const lane *in) {
    long double bound = scalar_is_signed(in->type) ? 1 << 23 : 1 << 24;
    return fabsl(in->a) < bound && fabsl(in->b) < bound && fits(in, in->a * in->b) && fits(in, in->a * in->b + in->c);
}

/* Whatever is not saturated fits the 64 bits of a long double, so fmal gives it exactly. */
static long double true_mad_sat(const lane *in) {
    long double top = past_the_top(in->type);
    return fmaxl(fminl(fmal(in->a, in->b, in->c), top - 1), scalar_is_signed(in->type) ? -top : 0);
}

// clang-format off
#define EXACT(text) {.expression = (text)}
#define TRUTH_OF(text) {text, .result = TRUTH}

static const probe FUNCTIONS[] = {
    {"abs(a)", .result = AS_UNSIGNED}, {"abs_diff(a, b)", .result = AS_UNSIGNED},
    EXACT("add_sat(a, b)"), EXACT("sub_sat(a, b)"), {"mad_sat(a, b, c)", .truth = true_mad_sat}, EXACT("hadd(a, b)"), EXACT("rhadd(a, b)"),
    EXACT("mul_hi(a, b)"), EXACT("mad_hi(a, b, c)"), EXACT("clz(a)"), EXACT("popcount(a)"), EXACT("rotate(a, b)"),
    EXACT("max(a, b)"), EXACT("min(a, b)"), EXACT("max(a, sb)"), EXACT("min(a, sb)"),
    EXACT("clamp(a, min(b, c), max(b, c))"), EXACT("clamp(a, min(sb, sc), max(sb, sc))"), EXACT("bitselect(a, b, c)"),
    {"select(a, b, c)", .c = AS_SIGNED}, {"select(a, b, c)", .c = AS_UNSIGNED},
    {"(int#)(any(b))", .result = INT, .b = AS_SIGNED}, {"(int#)(all(b))", .result = INT, .b = AS_SIGNED},
};

static const probe UP_TO_32_BITS[] = {{"upsample(a, b)", .result = WIDER, .b = AS_UNSIGNED}};
static const probe ONLY_32_BITS[] = {
    {"mul24(a, b)", .is_defined = within_24_bits}, {"mad24(a, b, c)", .is_defined = within_24_bits},
};

static const probe OPERATORS[] = {
    {"a + b", .is_defined = sum_fits}, {"a - b", .is_defined = difference_fits}, {"a * b", .is_defined = product_fits},
    {"a / b", .is_defined = has_quotient}, {"a % b", .is_defined = has_quotient}, {"-a", .is_defined = negation_fits},
    {"(a /= b)", .is_defined = has_quotient}, {"(p = a++, p ^ a)", .is_defined = neighbours_fit},
    {"--a", .is_defined = neighbours_fit},
    EXACT("a / (@T)7"), EXACT("a << b"), EXACT("a >> b"), EXACT("a << sb"), EXACT("a >> 67"), EXACT("(a <<= b)"),
    {"a >> sb", .b = LONG}, EXACT("(a & b) | (~c ^ sa)"), EXACT("a ? b : c"), EXACT("sa ? b : c"),
    TRUTH_OF("a < b"), TRUTH_OF("a >= sb"), TRUTH_OF("a == b"), TRUTH_OF("!a"), TRUTH_OF("a && b"), TRUTH_OF("a || sb"),
};

static const probe LANE_MOVES[] = {
    {"shuffle(a, b)", .b = AS_UNSIGNED, .widths = VECTOR_WIDTHS & ~(1u << 3)},
    {"shuffle2(a, b, c)", .c = AS_UNSIGNED, .widths = VECTOR_WIDTHS & ~(1u << 3)},
    {"(@T#)(a.odd, b.lo)", .widths = VECTOR_WIDTHS & ~(1u << 3)},
    {"(a.even = b.hi, a)", .widths = VECTOR_WIDTHS & ~(1u << 3)},
    {"(a.yx = b.s01, a)", .widths = VECTOR_WIDTHS},
    {"as_@U#(a)", .result = AS_UNSIGNED}, {"as_@T#(b)", .b = AS_SIGNED},
};
// clang-format on

DEVICE_TEST(integer_functions_agree) {
    add_probes(FUNCTIONS, COUNT_OF(FUNCTIONS), CHAR, ULONG, 2);
    add_probes(UP_TO_32_BITS, COUNT_OF(UP_TO_32_BITS), CHAR, UINT, 1);
    add_probes(ONLY_32_BITS, COUNT_OF(ONLY_32_BITS), INT, UINT, 1);
    finish_probes();
}

DEVICE_TEST(integer_operators_and_lane_moves_agree) {
    add_probes(OPERATORS, COUNT_OF(OPERATORS), CHAR, ULONG, 2);
    /* No reference driver can shuffle halves. */
    add_probes(LANE_MOVES, COUNT_OF(LANE_MOVES), CHAR, ULONG, 2);
    add_probes(LANE_MOVES, COUNT_OF(LANE_MOVES), FLOAT, DOUBLE, 2);
    finish_probes();
}
