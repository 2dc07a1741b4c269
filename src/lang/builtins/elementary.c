/* Exponentials, logarithms, sines and powers. builtins.h explains the notation.
 * GPUs have their own. The bodies are for the CPU, where they have no tables and no branch that ordinary
 * arguments take, so that a gang runs them whole. Each reduces its argument exactly, with a constant split into
 * parts whose products do not round, and then sums a Taylor series. */
#include "lang/builtins/builtins.h"

#define BY_SIZE(for_float, for_double) "($B == 32 ? ($T)(" for_float ") : ($T)(" for_double "))"
#define LN2_HIGH BY_SIZE("0x1.62ep-1", "0x1.62e42ffp-1")
#define LN2_LOW BY_SIZE("0x1.0bfbe8e7bcd5ep-15", "-0x1.718432a1b0e26p-35")
#define LOG2_HIGH BY_SIZE("0x1.344p-2", "0x1.3441350ap-2") /* of the common logarithm of two */
#define LOG2_LOW BY_SIZE("0x1.3509f79fef312p-18", "-0x1.0c0219dc1da99p-39")
#define BIAS "($B == 32 ? 127 : 1023)"
/* Adding this rounds a small number to an integer, which is then the low bits of the sum. */
#define SHIFTER "(($T)(3L << $M - 1))"
#define CLAMP(limit) "x = x > " limit " ? " limit " : x < -" limit " ? -" limit " : x;"
#define TERM(variable, coefficient) "sum = sum * " variable " + ($T)(" coefficient ");"
#define INSIDE_CIRCLE "fabs(x) <= " BY_SIZE("6000", "1.6e6") /* few enough turns for the reduction to be exact */

/* Leaves x = 2^exponent * (1 + f), with 1 + f between the square roots of a half and of two, and its logarithm. */
#define LOGARITHM(result)                                                                                              \
    "int is_tiny = x < " BY_SIZE(                                                                                      \
        "0x1p-126",                                                                                                    \
        "0x1p-1022") ";"                                                                                               \
                     "$U root = as_$U(0.70710678118654752$f), fraction = (($U)1 << $M) - 1;"                           \
                     "$U bits = as_$U(is_tiny ? x * 0x1p54$f : x) + (as_$U(1.0$f) - root);"                            \
                     "$T exponent = as_$T((bits >> $M) + as_$U(" SHIFTER ")) - (" SHIFTER " + " BIAS                   \
                     ") - (is_tiny ? 54.0$f : 0);"                                                                     \
                     "$T f = as_$T((bits & fraction) + root) - 1, s = f / (2 + f), square = s * s, sum = 2.0 / 9;"     \
                     "if ($B == 64) { sum = 2.0 / 21;" TERM("square", "2.0 / 19") TERM("square", "2.0 / 17")           \
                         TERM("square", "2.0 / 15") TERM("square", "2.0 / 13") TERM("square", "2.0 / 11")              \
                             TERM("square", "2.0 / 9") "}" TERM("square", "2.0 / 7") TERM("square", "2.0 / 5")         \
                                 TERM("square", "2.0 / 3") "$T rest = s * (f - sum * square), found = " result ";"     \
                                                           "return (x > 0) & (x < 1.0$f / 0.0$f) ? found : x == 0 ? "  \
                                                           "-1.0$f / 0.0$f : x < 0 ? 0.0$f / 0.0$f : x;"

/* clang-format off */
const builtin_row elementary_builtins[] = {
    /* e^x * 2^y, for x within half of ln 2 and y whole. Two factors let the result be subnormal. */
    {"__scaled_exp", "T:TT", REALS,
     .body = "$T sum = 1.0 / 5040;"
             "if ($B == 64) { sum = 1.0 / 6227020800;" TERM("x", "1.0 / 479001600") TERM("x", "1.0 / 39916800")
                 TERM("x", "1.0 / 3628800") TERM("x", "1.0 / 362880") TERM("x", "1.0 / 40320") TERM("x", "1.0 / 5040") "}"
             TERM("x", "1.0 / 720") TERM("x", "1.0 / 120") TERM("x", "1.0 / 24") TERM("x", "1.0 / 6") TERM("x", "0.5")
             "$U both = as_$U(y + (" SHIFTER " + 2 * " BIAS ")) & 0xfff, first = both >> 1;"
             "return (1 + (x + x * x * sum)) * as_$T(first << $M) * as_$T(both - first << $M);"},
    {"exp", "T:T", REALS, .gpu = "return exp$f(x);",
     .body = CLAMP(BY_SIZE("110", "760")) "$T n = rint(x * 1.4426950408889634$f);"
             "return __scaled_exp(x - n * " LN2_HIGH " - n * " LN2_LOW ", n);"},
    {"exp2", "T:T", REALS, .gpu = "return exp2$f(x);",
     .body = CLAMP(BY_SIZE("160", "1100")) "$T n = rint(x); return __scaled_exp((x - n) * 0.69314718055994531$f, n);"},
    {"exp10", "T:T", REALS, .gpu = "return exp10$f(x);",
     .body = CLAMP(BY_SIZE("48", "330")) "$T n = rint(x * 3.3219280948873623$f);"
             "return __scaled_exp((x - n * " LOG2_HIGH " - n * " LOG2_LOW ") * 2.3025850929940457$f, n);"},

    {"log", "T:T", REALS, .gpu = "return log$f(x);",
     .body = LOGARITHM("exponent * " LN2_HIGH " + (f - (rest - exponent * " LN2_LOW "))")},
    {"log2", "T:T", REALS, .gpu = "return log2$f(x);",
     .body = LOGARITHM("exponent + (f + (f * 0.44269504088896341$f - rest * 1.4426950408889634$f))")},
    {"log10", "T:T", REALS, .gpu = "return log10$f(x);",
     .body = LOGARITHM("exponent * " LOG2_HIGH " + (f * 0.5$f + (exponent * " LOG2_LOW
                       " - f * 0.065705518096748172$f - rest * 0.43429448190325183$f))")},

    /* The sine of x plus y quarter turns. */
    {"__turned_sin", "T:Tu", REALS,
     .body = "$T shifted = x * 0.63661977236758134$f + " SHIFTER ", n = shifted - " SHIFTER ";"
             "$T r = x - n * " BY_SIZE("0x1.922p+0", "0x1.921fb544p+0") " - n * " BY_SIZE("-0x1.2aep-18", "0x1.0b4611a6p-34")
             " - n * " BY_SIZE("-0x1.deap-31", "0x1.3198a2ep-69") " - n * " BY_SIZE("0x1.184698p-44", "0x1.b839a252049c1p-104") ";"
             "$T square = r * r, sum = 1.0 / 362880;"
             "if ($B == 64) { sum = 1.0 / 355687428096000;" TERM("square", "-1.0 / 1307674368000")
                 TERM("square", "1.0 / 6227020800") TERM("square", "-1.0 / 39916800") TERM("square", "1.0 / 362880") "}"
             TERM("square", "-1.0 / 5040") TERM("square", "1.0 / 120") TERM("square", "-1.0 / 6")
             "$T sine = x == 0 ? x : r + r * square * sum;"
             "sum = -1.0 / 3628800;"
             "if ($B == 64) { sum = 1.0 / 20922789888000;" TERM("square", "-1.0 / 87178291200")
                 TERM("square", "1.0 / 479001600") TERM("square", "-1.0 / 3628800") "}"
             TERM("square", "1.0 / 40320") TERM("square", "-1.0 / 720") TERM("square", "1.0 / 24") TERM("square", "-0.5")
             "$U quarter = as_$U(shifted) + y;"
             "return as_$T(as_$U(quarter & 1 ? 1 + square * sum : sine) ^ (quarter & 2) << $B - 2);"},
    {"__far_sin", "T:T", REALS, .native = "return $Csin$f(x);"},
    {"__far_cos", "T:T", REALS, .native = "return $Ccos$f(x);"},
    {"sin", "T:T", REALS, .gpu = "return sin$f(x);",
     .body = "$T near = __turned_sin(x, 0); if (!(" INSIDE_CIRCLE ")) near = __far_sin(x); return near;"},
    {"cos", "T:T", REALS, .gpu = "return cos$f(x);",
     .body = "$T near = __turned_sin(x, 1); if (!(" INSIDE_CIRCLE ")) near = __far_cos(x); return near;"},
    {"sincos", "T:TP", REALS, .gpu = "$T sine; sincos$f(x, &sine, y); return sine;",
     .body = "$T sine = __turned_sin(x, 0), cosine = __turned_sin(x, 1);"
             "if (!(" INSIDE_CIRCLE ")) sine = __far_sin(x), cosine = __far_cos(x);"
             "*y = cosine; return sine;"},

    {"pow", "T:TT", REALS, .native = "return $Cpow$f(x, y);"},
    {0}};
/* clang-format on */
