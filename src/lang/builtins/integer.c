/* The integer functions, and the checker's own helpers. builtins.h explains the notation. */
#include "lang/builtins/builtins.h"

enum { NARROW = INTEGERS & ~INT64S };

/* What to divide by, so that the processor does not trap. The result is then unspecified. */
#define SAFE_DIVISOR "((y == 0) | (($T)-1 < 0 && (x == $MIN) & (y == ($T)-1)) ? 1 : y)"

/* clang-format off */
const builtin_row integer_builtins[] = {
    {"__quotient", "T:TT", INT32S | INT64S, .cpu = "return x / " SAFE_DIVISOR ";", .gpu = "return x / y;", .opencl = "(($0) / ($1))"},
    {"__remainder", "T:TT", INT32S | INT64S, .cpu = "return x % " SAFE_DIVISOR ";", .gpu = "return x % y;", .opencl = "(($0) % ($1))"},
    {"__combine_add", "T:TT", INT32S | INT64S, .body = "return ($U)x + ($U)y;", .opencl = ""},
    {"__combine_add", "T:TT", REALS, .body = "return x + y;", .opencl = ""},
    {"__combine_min", "T:TT", NUMBERS, .body = "return min(x, y);", .opencl = ""},
    {"__combine_max", "T:TT", NUMBERS, .body = "return max(x, y);", .opencl = ""},

    {"abs", "U:T", INTEGERS, .body = "return x < 0 ? -($U)x : ($U)x;"},
    {"abs_diff", "U:TT", INTEGERS, .body = "return x > y ? ($U)x - ($U)y : ($U)y - ($U)x;"},
    {"min", "T:TT", INTEGERS, .body = "return y < x ? y : x;"},
    {"max", "T:TT", INTEGERS, .body = "return x < y ? y : x;"},
    {"clamp", "T:TTT", INTEGERS, .body = "return min(max(x, y), z);"},
    {"hadd", "T:TT", INTEGERS, .body = "return (x >> 1) + (y >> 1) + (x & y & 1);"},
    {"rhadd", "T:TT", INTEGERS, .body = "return (x >> 1) + (y >> 1) + ((x | y) & 1);"},
    {"add_sat", "T:TT", INTEGERS, .body = "return y > 0 ? (x > $MAX - y ? $MAX : x + y) : x < $MIN - y ? $MIN : x + y;"},
    {"sub_sat", "T:TT", INTEGERS, .body = "return y > 0 ? (x < $MIN + y ? $MIN : x - y) : x > $MAX + y ? $MAX : x - y;"},
    {"rotate", "T:TT", INTEGERS, .body = "return ($U)x << (y & $B - 1) | ($U)x >> (-($U)y & $B - 1);"},
    {"upsample", "W:TU", NARROW, .body = "return (ulong)x << $B | y;"},

    {"clz", "T:T", NARROW, .cpu = "return x ? __builtin_clz(($U)x) - (32 - $B) : $B;", .gpu = "return __clz((int)($U)x) - (32 - $B);"},
    {"clz", "T:T", INT64S, .cpu = "return x ? __builtin_clzl(x) : 64;", .gpu = "return __clzll((long long)x);"},
    {"popcount", "T:T", NARROW, .cpu = "return __builtin_popcount(($U)x);", .gpu = "return __popc(($U)x);"},
    {"popcount", "T:T", INT64S, .cpu = "return __builtin_popcountl(x);", .gpu = "return __popcll(x);"},

    {"mul_hi", "T:TT", NARROW, .body = "return $MIN ? (long)x * y >> $B : (ulong)x * y >> $B;"},
    {"mul_hi", "T:TT", KIND(TYPE_LONG), .cpu = "return (__int128)x * y >> 64;", .gpu = "return __mul64hi(x, y);"},
    {"mul_hi", "T:TT", KIND(TYPE_ULONG), .cpu = "return (unsigned __int128)x * y >> 64;", .gpu = "return __umul64hi(x, y);"},
    {"mad_hi", "T:TTT", INTEGERS, .body = "return ($U)mul_hi(x, y) + ($U)z;"},
    {"mad_sat", "T:TTT", NARROW,
     .body = "if ($MIN) return clamp((long)x * y + z, (long)$MIN, (long)$MAX); else return min((ulong)x * y + z, (ulong)$MAX);"},
    /* The sum has 128 bits, and fits if its high half only extends its low half. */
    {"mad_sat", "T:TTT", INT64S,
     .body = "ulong low = (ulong)x * (ulong)y + (ulong)z;"
             "$T high = mul_hi(x, y) + (low < (ulong)z) - (z < 0);"
             "return high == -(($T)low < 0) ? ($T)low : high < 0 ? $MIN : $MAX;"},
    {"mul24", "T:TT", INT32S, .body = "return (uint)x * (uint)y;"},
    {"mad24", "T:TTT", INT32S, .body = "return (uint)x * (uint)y + (uint)z;"},
    {0}};
/* clang-format on */
