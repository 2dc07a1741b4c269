/* The math, common, geometric and relational built-ins, and the operators, on float and double.
 * Bounds are those of section 7.4 of the OpenCL 1.2 specification, and truths come from the host's long double. */
#include "differential/probe.h"

#include <math.h>

// clang-format off
#define ONE_OPERAND(X) \
    X(acos, 4) X(acosh, 4) X(asin, 4) X(asinh, 4) X(atan, 5) X(atanh, 5) X(cbrt, 2) X(cos, 4) X(cosh, 4) X(erf, 16) \
    X(erfc, 16) X(exp, 3) X(exp2, 3) X(exp10, 3) X(expm1, 3) X(log, 3) X(log2, 3) X(log10, 3) X(log1p, 2) X(sin, 4) \
    X(sinh, 4) X(tan, 5) X(tanh, 5) X(tgamma, 16) X(ceil, 0) X(fabs, 0) X(floor, 0) X(logb, 0) X(rint, 0) \
    X(round, 0) X(trunc, 0)
#define TWO_OPERANDS(X) X(atan2, 6) X(hypot, 4) X(pow, 16) X(fmod, 0) X(remainder, 0) X(fdim, 0.5)

#define DEFINE_TRUTH(name, value) static long double true_##name(const lane *in) { return value; }
#define TRUTH_OF_ONE(name, bound) DEFINE_TRUTH(name, name##l(in->a))
#define TRUTH_OF_TWO(name, bound) DEFINE_TRUTH(name, name##l(in->a, in->b))
ONE_OPERAND(TRUTH_OF_ONE)
TWO_OPERANDS(TRUTH_OF_TWO)
DEFINE_TRUTH(sqrt, sqrtl(in->a))
DEFINE_TRUTH(rsqrt, 1 / sqrtl(in->a))
DEFINE_TRUTH(quotient, in->a / in->b)
DEFINE_TRUTH(acospi, acosl(in->a) / M_PIl)
DEFINE_TRUTH(asinpi, asinl(in->a) / M_PIl)
DEFINE_TRUTH(atanpi, atanl(in->a) / M_PIl)
DEFINE_TRUTH(atan2pi, atan2l(in->a, in->b) / M_PIl)
DEFINE_TRUTH(pown, powl(in->a, in->b))
DEFINE_TRUTH(ldexp, ldexpl(in->a, (int)fminl(fmaxl(in->b, -5000), 5000)))
DEFINE_TRUTH(degrees, in->a * 180 / M_PIl)
DEFINE_TRUTH(radians, in->a * M_PIl / 180)
DEFINE_TRUTH(step, in->b < in->a ? 0 : 1)
DEFINE_TRUTH(zero, in->a - in->a)

static long double true_fract(const lane *in) {
    long double below_one = 1 - ldexpl(1, in->type == HALF ? -11 : in->type == FLOAT ? -24 : -53);
    return isnan(in->a) ? in->a : isinf(in->a) ? 0 : fminl(in->a - floorl(in->a), below_one);
}

/* Whole turns come off exactly. Section 7.5.1 gives the signs of the zeros, and so of tanpi's infinities. */
static long double sine_of_half_turns(long double x) {
    long double rest = remainderl(x, 2);
    if (fabsl(rest) > 0.5L) rest = copysignl(1, rest) - rest;
    return rest == 0 ? copysignl(0, x) : sinl(M_PIl * rest);
}
DEFINE_TRUTH(sinpi, sine_of_half_turns(in->a))
DEFINE_TRUTH(cospi, sine_of_half_turns(0.5L - fabsl(remainderl(in->a, 2))))
DEFINE_TRUTH(tanpi, true_sinpi(in) / true_cospi(in))

#define PROBE_OF_ONE(name, bound) {#name "(a)", {bound, bound}, .truth = true_##name},
#define PROBE_OF_TWO(name, bound) {#name "(a, b)", {bound, bound}, .truth = true_##name},
// clang-format on

static bool all_finite(const lane *in) { return isfinite(in->a) && isfinite(in->b) && isfinite(in->c); }
static bool ordinary(const lane *in) { return isfinite(in->a) && in->a != 0; }
static bool b_is_a_number(const lane *in) { return !isnan(in->b); }
static bool has_quotient(const lane *in) { return isfinite(in->a) && !isnan(in->b) && in->b != 0; }
static bool off_the_poles(const lane *in) { return isfinite(in->a) && (in->a > 0 || in->a != floorl(in->a)); }
static bool edges_are_apart(const lane *in) { return in->a + 1 < in->b; }

// clang-format off
static const probe MATH[] = {
    ONE_OPERAND(PROBE_OF_ONE)
    TWO_OPERANDS(PROBE_OF_TWO)
    PROBE_OF_ONE(rsqrt, 2) PROBE_OF_ONE(acospi, 5) PROBE_OF_ONE(asinpi, 5) PROBE_OF_ONE(atanpi, 5)
    PROBE_OF_TWO(atan2pi, 6)
    {"sqrt(a)", {3, 0.501}, .truth = true_sqrt},
    PROBE_OF_ONE(cospi, 4) PROBE_OF_ONE(sinpi, 4) PROBE_OF_ONE(tanpi, 6)
    {"powr(a, b)", .ulps = {16, 16}},
    {"pown(a, b)", {16, 16}, true_pown, .b = INT}, {"pown(a, b)", {16, 16}, true_pown, .b = INT, .values = TAME},
    {"rootn(a, b)", {16, 16}, .b = INT}, {"rootn(a, b)", {16, 16}, .b = INT, .values = TAME},
    {"ldexp(a, b)", {0.5, 0.5}, true_ldexp, .b = INT}, {"ldexp(a, sb)", .b = INT, .values = TAME},
    {"copysign(a, b)", .is_defined = b_is_a_number}, {.expression = "nextafter(a, b)"},
    {.expression = "fma(a, b, c)"}, {"mad(a, b, c)", .slack = 64, .values = TAME},
    {"fmax(a, b)", .any_zero = true}, {"fmin(a, b)", .any_zero = true},
    {"fmax(a, sb)", .any_zero = true}, {"fmin(a, sb)", .any_zero = true},
    {"maxmag(a, b)", .any_zero = true}, {"minmag(a, b)", .any_zero = true},
    {"ilogb(a)", .is_defined = ordinary, .result = INT}, {"nan(b)", .b = AS_UNSIGNED},
    /* lgamma has no bound. */
    {"lgamma(a)", {16, 16}, .slack = 64, .values = TAME}, {"lgamma_r(a, &q)", {16, 16}, .slack = 64, .values = TAME},
    {"(lgamma_r(a, &q), q)", .is_defined = off_the_poles, .result = INT},
    {"fract(a, &p)", {0.5, 0.5}, true_fract, .any_zero = true}, {.expression = "(fract(a, &p), p)"},
    {.expression = "modf(a, &p)"}, {.expression = "(modf(a, &p), p)"},
    {.expression = "frexp(a, &q)"}, {"(frexp(a, &q), q)", .result = INT},
    {"remquo(a, b, &q)", .truth = true_remainder},
    {"(remquo(a, b, &q), q % 128)", .is_defined = has_quotient, .result = INT},
    {"sincos(a, &p)", {4, 4}, .truth = true_sin}, {"(sincos(a, &p), p)", {4, 4}, .truth = true_cos},
};

static const probe COMMON[] = {
    {"clamp(a, fmin(b, c), fmax(b, c))", .is_defined = all_finite, .any_zero = true},
    {"clamp(a, fmin(sb, sc), fmax(sb, sc))", .values = TAME},
    {"max(a, b)", .is_defined = all_finite, .any_zero = true}, {"max(a, sb)", .values = TAME},
    {"min(a, b)", .is_defined = all_finite, .any_zero = true}, {"min(a, sb)", .values = TAME},
    {"degrees(a)", {2, 2}, true_degrees, .values = TAME}, {"radians(a)", {2, 2}, true_radians, .values = TAME},
    {"mix(a, b, fabs(c) * (@T)0.125f)", .slack = 32, .values = TAME},
    {"mix(a, b, fabs(sc) * (@T)0.125f)", .slack = 32, .values = TAME},
    {"step(a, b)", .truth = true_step}, {"step(sa, b)", .values = TAME}, {.expression = "sign(a)"},
    {"smoothstep(a, b, c)", .is_defined = edges_are_apart, .slack = 32, .values = TAME},
    {"smoothstep(sa, sa + 3, c)", .slack = 32, .values = TAME},
};

#define GEOMETRIC .slack = 512, .values = TAME, .widths = WIDTHS_UP_TO_4
static const probe GEOMETRY[] = {
    {"(@T#)(dot(a, b))", GEOMETRIC}, {"(@T#)(length(a))", GEOMETRIC}, {"(@T#)(distance(a, b))", GEOMETRIC},
    {"normalize(a)", GEOMETRIC}, {"normalize(a - a)", .truth = true_zero, GEOMETRIC},
    {"cross(a, b)", .slack = 256, .values = TAME, .any_zero = true, .widths = 1u << 3 | 1u << 4},
};

#define TRUTH_OF(text) {text, .result = TRUTH}
static const probe RELATIONS[] = {
    TRUTH_OF("isequal(a, b)"), TRUTH_OF("isnotequal(a, b)"), TRUTH_OF("isgreater(a, b)"),
    TRUTH_OF("isgreaterequal(a, b)"), TRUTH_OF("isless(a, b)"), TRUTH_OF("islessequal(a, b)"),
    TRUTH_OF("islessgreater(a, b)"), TRUTH_OF("isfinite(a)"), TRUTH_OF("isinf(a)"), TRUTH_OF("isnan(a)"),
    TRUTH_OF("isnormal(a)"), TRUTH_OF("isordered(a, b)"), TRUTH_OF("isunordered(a, b)"), TRUTH_OF("signbit(a)"),
    TRUTH_OF("a < b"), TRUTH_OF("a <= sb"), TRUTH_OF("sa > b"), TRUTH_OF("a >= b"), TRUTH_OF("a == b"),
    TRUTH_OF("a != b"), TRUTH_OF("!a"), TRUTH_OF("a && b"), TRUTH_OF("a || b"),
    {"select(a, b, c)", .c = AS_SIGNED}, {"select(a, b, c)", .c = AS_UNSIGNED}, {.expression = "bitselect(a, b, c)"},
    {.expression = "a < b ? b : c"}, {.expression = "a + b"}, {.expression = "a - sb"}, {.expression = "sa * b"},
    {.expression = "a * b + c"}, {.expression = "-a"}, {.expression = "+a"}, {.expression = "(a *= b, a -= 2)"},
    {"a / b", {2.5, 0.501}, .truth = true_quotient},
};

/* half_ functions may be 8,192 ulp out. native_ ones have no bound, and are held to the same on mild operands. */
#define ROUGH(call) {"half_" call, {8192}, .values = POSITIVE, .slack = 1024}, \
                    {"native_" call, {8192}, .values = POSITIVE, .slack = 1024}
static const probe FLOAT_ONLY[] = {
    ROUGH("cos(a)"), ROUGH("sin(a)"), ROUGH("tan(a / 8)"), ROUGH("exp(a)"), ROUGH("exp2(a)"), ROUGH("exp10(a)"),
    ROUGH("log(a)"), ROUGH("log2(a)"), ROUGH("log10(a)"), ROUGH("powr(a, b)"), ROUGH("divide(a, b)"),
    ROUGH("recip(a)"), ROUGH("rsqrt(a)"), ROUGH("sqrt(a)"),
    {"(@T#)(fast_length(a))", {8192}, GEOMETRIC}, {"(@T#)(fast_distance(a, b))", {8192}, GEOMETRIC},
    {"fast_normalize(a)", {8192}, GEOMETRIC},
    /* The squares of these overflow and underflow, but their lengths do not. */
    {"(@T#)(length(a * 1e30f))", {8}, .values = TAME, .widths = WIDTHS_UP_TO_4},
    {"(@T#)(length(a * 1e-30f))", {8}, .values = TAME, .widths = WIDTHS_UP_TO_4},
    {"normalize(a * 1e30f)", GEOMETRIC}, {"normalize(a * 1e-30f)", GEOMETRIC},
};
// clang-format on

DEVICE_TEST(math_functions_keep_their_bounds) {
    add_probes(MATH, COUNT_OF(MATH), FLOAT, DOUBLE, 3);
    finish_probes();
}

DEVICE_TEST(other_real_functions_and_operators_agree) {
    add_probes(COMMON, COUNT_OF(COMMON), FLOAT, DOUBLE, 4);
    add_probes(GEOMETRY, COUNT_OF(GEOMETRY), FLOAT, DOUBLE, 2);
    add_probes(RELATIONS, COUNT_OF(RELATIONS), FLOAT, DOUBLE, 4);
    add_probes(FLOAT_ONLY, COUNT_OF(FLOAT_ONLY), FLOAT, FLOAT, 6);
    finish_probes();
}

DEVICE_TEST(halves_are_correctly_rounded) {
    need_intels_driver("cl_khr_fp16");
    add_probes(MATH, COUNT_OF(MATH), HALF, HALF, 4);
    add_probes(COMMON, COUNT_OF(COMMON), HALF, HALF, 4);
    for (size_t i = 0; i < COUNT_OF(GEOMETRY); i++) {
        probe on_vectors = GEOMETRY[i]; /* Intel's driver cannot link these for one half */
        on_vectors.widths &= VECTOR_WIDTHS;
        on_vectors.slack /= 4;
        add_probes(&on_vectors, 1, HALF, HALF, 2);
    }
    add_probes(RELATIONS, COUNT_OF(RELATIONS), HALF, HALF, 2);
    finish_probes();
}
