/* Geometry, selection and conversion. builtins.h explains the notation. */
#include "lang/builtins/builtins.h"

/* A sum of squares between these has lost nothing. Scaling brings any other vector's between them. */
#define SMALL "($S)($B == 32 ? 0x1p-100 : 0x1p-960)"
#define LARGE "($S)($B == 32 ? 0x1p+126 : 0x1p+1022)"
#define SCALE "($S)(sum < 1 ? ($B == 32 ? 0x1p+100 : 0x1p+600) : ($B == 32 ? 0x1p-66 : 0x1p-514))"

/* `rounded` is the nearest to x; moves it a step if the mode wants the other side. */
#define DIRECTED(above, below)                                                                                         \
    "if ($mode > 0) {"                                                                                                 \
    "    bool down = $mode == 3 || ($mode == 1 && x > 0);"                                                             \
    "    if (down ? " above " : " below ") return nextafter(rounded, ($D)(down ? -1.0f / 0.0f : 1.0f / 0.0f));"        \
    "}"                                                                                                                \
    "return rounded;"

/* clang-format off */
const builtin_row vector_builtins[] = {
    /* In pairs, as a gang adds them. */
    {"dot", "S:TT", REALS, .shape = WHOLE, .least_lanes = 4, .most_lanes = 4, .gpu = "return ${+x@ * y@$};",
     .cuda = "return fma$f(x.s3, y.s3, fma$f(x.s2, y.s2, fma$f(x.s0, y.s0, x.s1 * y.s1)));",
     .body = "return (x.s0 * y.s0 + x.s1 * y.s1) + (x.s2 * y.s2 + x.s3 * y.s3);"},
    {"dot", "S:TT", REALS, .shape = WHOLE, .most_lanes = 3, .body = "return ${+x@ * y@$};"},
    {"cross", "T:TT", REALS, .shape = WHOLE, .least_lanes = 3, .most_lanes = 4,
     .body = "$T product = 0; product.xyz = x.yzx * y.zxy - x.zxy * y.yzx; return product;"},
    {"length", "S:T", REALS, .shape = WHOLE, .most_lanes = 4,
     .body = "$S sum = dot(x, x);"
             "if (sum >= " SMALL " && sum <= " LARGE ") return sqrt(sum);"
             "$S scale = " SCALE ";"
             "return sqrt(dot(x * scale, x * scale)) / scale;"},
    {"distance", "S:TT", REALS, .shape = WHOLE, .most_lanes = 4, .body = "return length(x - y);"},
    {"normalize", "T:T", REALS, .shape = WHOLE, .most_lanes = 4,
     .body = "$S sum = dot(x, x);"
             "if (sum < " SMALL " || sum > " LARGE ") {"
             "    x *= " SCALE ";"
             "    if (isinf(dot(x, x))) x = ($T)(${,copysign(($S)isinf(x@), x@)$});"
             "    sum = dot(x, x);"
             "}"
             "return x * (sum == 0 ? 1 : rsqrt(sum));"},
    {"fast_length", "S:T", FLOAT, .shape = WHOLE, .most_lanes = 4, .body = "return half_sqrt(dot(x, x));"},
    {"fast_distance", "S:TT", FLOAT, .shape = WHOLE, .most_lanes = 4, .body = "return fast_length(x - y);"},
    {"fast_normalize", "T:T", FLOAT, .shape = WHOLE, .most_lanes = 4,
     .body = "float sum = dot(x, x); return x * (sum == 0 ? 1 : half_rsqrt(sum));"},

    {"any", "i:T", SIGNEDS, .shape = WHOLE, .body = "return (${|x@$}) < 0;"},
    {"all", "i:T", SIGNEDS, .shape = WHOLE, .body = "return (${&x@$}) < 0;"},
    {"bitselect", "T:TTT", NUMBERS, .body = "return as_$T(($U)(as_$U(x) & ~as_$U(z) | as_$U(y) & as_$U(z)));"},
    {"select", "T:TTJ", NUMBERS, .shape = WHOLE, .body = "return ($T)(${,($N == 1 ? z@ != 0 : z@ < 0) ? y@ : x@$});"},
    {"select", "T:TTU", NUMBERS, .shape = WHOLE, .body = "return select(x, y, as_$J(z));"},
    {"shuffle", "T:VU", NUMBERS, .shape = WHOLE, .least_lanes = 2, .body = "return ($T)(${,x[y@ & vec_step(x) - 1]$});"},
    {"shuffle2", "T:VVU", NUMBERS, .shape = WHOLE, .least_lanes = 2,
     .body = "return ($T)(${,z@ & vec_step(x) ? y[z@ & vec_step(x) - 1] : x[z@ & vec_step(x) - 1]$});"},

    {"as_", "D:T", NUMBERS, .shape = WHOLE, .body = "union { $T from; $D to; } both; both.from = x; return both.to;"},
    {"convert_", "D:T", INTEGERS | REALS, .is_plain = true, .destinations = INTEGERS | REALS, .body = "return x;"},
    {"convert_", "D:T", INTEGERS, .destinations = INTEGERS,
     .body = "if ($sat && (long)$DMIN > (long)$MIN) x = max(x, ($T)$DMIN);"
             "if ($sat && (ulong)$DMAX < (ulong)$MAX) x = min(x, ($T)$DMAX);"
             "return x;"},
    {"convert_", "D:T", REALS, .destinations = INTEGERS,
     .body = "x = $mode == 0 ? rint(x) : $mode == 2 ? ceil(x) : $mode == 3 ? floor(x) : x;"
             "if ($sat) return x != x ? ($D)0 : x <= ($T)$DMIN ? $DMIN : x >= ($T)$DMAX ? $DMAX : ($D)x; else return x;"},
    {"convert_", "D:T", INTEGERS, .destinations = REALS,
     .body = "$D rounded = x;"
             "bool past = $B >= 8 * sizeof($D) && rounded >= ($D)$MAX;"
             DIRECTED("past || ($T)rounded > x", "!past && ($T)rounded < x")},
    {"convert_", "D:T", REALS, .destinations = REALS, .body = "$D rounded = x;" DIRECTED("rounded > x", "rounded < x")},
    {0}};
/* clang-format on */
