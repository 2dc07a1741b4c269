/* The integer functions, and the checker's own helpers. builtins.h explains the notation. */
#include "lang/builtins/builtins.h"

enum { NARROW = INTEGERS & ~INT64S };

/* What to divide by, so that the processor does not trap. The result is then unspecified. */
#define SAFE_DIVISOR "((y == 0) | (($T)-1 < 0 && (x == $MIN) & (y == ($T)-1)) ? 1 : y)"

/* The dot product of the bytes of two words, each signed (s) or not (u). NVIDIA's chips have it since sm_61. */
#define BYTE_s(word, shift) "((int)(" word " << (24 - " shift ")) >> 24)"
#define BYTE_u(word, shift) "(int)(" word " >> " shift " & 255)"
#define TERM(a, b, shift) BYTE_##a("x", shift) " * " BYTE_##b("y", shift)
#define BYTE_DOT(a, b) "return " TERM(a, b, "0") " + " TERM(a, b, "8") " + " TERM(a, b, "16") " + " TERM(a, b, "24") ";"
#define PACKED_DOT(a, b, result, letter)                                                                               \
    {"dot_4x8packed_" #a #b "_" result,                                                                                \
     letter ":uu",                                                                                                     \
     KIND(TYPE_UINT),                                                                                                  \
     .shape = SCALAR,                                                                                                  \
     .opencl = "",                                                                                                     \
     .body = BYTE_DOT(a, b),                                                                                           \
     .cuda =                                                                                                           \
         "\n#if __CUDA_ARCH__ >= 610\nint sum; asm(\"dp4a." #a "32." #b                                                \
         "32 %0, %1, %2, 0;\" : \"=r\"(sum) : \"r\"(x), \"r\"(y)); return sum;\n#else\n" BYTE_DOT(a, b) "\n#endif",    \
     .driver = "\n#ifdef __opencl_c_integer_dot_product_input_4x8bit_packed\nreturn dot_4x8packed_" #a #b "_" result   \
               "(x, y);\n#else\n" BYTE_DOT(a, b) "\n#endif"},                                                          \
    {                                                                                                                  \
        "dot_acc_sat_4x8packed_" #a #b "_" result, letter ":uu" letter, KIND(TYPE_UINT),                               \
            .shape = SCALAR, .opencl = "", .body = "return add_sat(dot_4x8packed_" #a #b "_" result "(x, y), z);"      \
    }
#define FOUR_BYTES .shape = WHOLE, .least_lanes = 4, .most_lanes = 4, .opencl = ""
#define DOT(a, b, result, letter, kind, operands)                                                                      \
    PACKED_DOT(a, b, result, letter),                                                                                  \
        {"dot", letter ":" operands, KIND(kind), FOUR_BYTES,                                                           \
         .body = "return dot_4x8packed_" #a #b "_" result "(as_uint(x), as_uint(y));"},                                \
    {                                                                                                                  \
        "dot_acc_sat", letter ":" operands letter, KIND(kind), FOUR_BYTES, .body = "return add_sat(dot(x, y), z);"     \
    }

#define LOW_BITS(count) "(" count " < $B ? (($U)1 << " count ") - 1 : ~($U)0)"
#define SWAP_BITS(mask, by) "bits = (bits >> " by " & ($U)" mask ") | (bits & ($U)" mask ") << " by ";"

/* clang-format off */
const builtin_row integer_builtins[] = {
    /* A GPU does not trap, but its compiler assumes no zero, and then lets the result spill into a vector's next lane. */
    {"__quotient", "T:TT", INT32S | INT64S, .cpu = "return x / " SAFE_DIVISOR ";", .gpu = "return x / (y ? y : 1);", .opencl = "(($0) / ($1))"},
    {"__remainder", "T:TT", INT32S | INT64S, .cpu = "return x % " SAFE_DIVISOR ";", .gpu = "return x % (y ? y : 1);", .opencl = "(($0) % ($1))"},
    {"__combine_add", "T:TT", INT32S | INT64S, .body = "return ($U)x + ($U)y;", .opencl = ""},
    {"__combine_add", "T:TT", REALS, .body = "return x + y;", .opencl = ""},
    {"__combine_mul", "T:TT", INT32S | INT64S, .body = "return ($U)x * ($U)y;", .opencl = ""},
    {"__combine_mul", "T:TT", REALS, .body = "return x * y;", .opencl = ""},
    {"__combine_and", "T:TT", INT32S | INT64S, .body = "return x & y;", .opencl = ""},
    {"__combine_or", "T:TT", INT32S | INT64S, .body = "return x | y;", .opencl = ""},
    {"__combine_xor", "T:TT", INT32S | INT64S, .body = "return x ^ y;", .opencl = ""},
    {"__combine_min", "T:TT", NUMBERS, .body = "return min(x, y);", .opencl = ""},
    {"__combine_max", "T:TT", NUMBERS, .body = "return max(x, y);", .opencl = ""},

    {"abs", "U:T", INTEGERS, .body = "return x < 0 ? -($U)x : ($U)x;"},
    {"abs_diff", "U:TT", INTEGERS, .body = "return x > y ? ($U)x - ($U)y : ($U)y - ($U)x;"},
    {"min", "T:TT", INTEGERS, .body = "return y < x ? y : x;"},
    {"max", "T:TT", INTEGERS, .body = "return x < y ? y : x;"},
    {"clamp", "T:TTT", INTEGERS, .body = "return min(max(x, y), z);"},
    {"hadd", "T:TT", INTEGERS, .body = "return (x >> 1) + (y >> 1) + (x & y & 1);"},
    {"rhadd", "T:TT", INTEGERS, .body = "return (x >> 1) + (y >> 1) + ((x | y) & 1);"},
    {"add_sat", "T:TT", KIND(TYPE_INT), .cuda = "asm(\"add.sat.s32 %0, %0, %1;\" : \"+r\"(x) : \"r\"(y)); return x;",
     .body = "int sum = (uint)x + (uint)y; return ((sum ^ x) & (sum ^ y)) < 0 ? x >> 31 ^ $MAX : sum;"},
    {"add_sat", "T:TT", INTEGERS, .body = "return y > 0 ? (x > $MAX - y ? $MAX : x + y) : x < $MIN - y ? $MIN : x + y;"},
    {"sub_sat", "T:TT", INTEGERS, .body = "return y > 0 ? (x < $MIN + y ? $MIN : x - y) : x > $MAX + y ? $MAX : x - y;"},
    {"rotate", "T:TT", INTEGERS, .body = "return ($U)x << (y & $B - 1) | ($U)x >> (-($U)y & $B - 1);"},
    {"upsample", "W:TU", NARROW, .body = "return (ulong)x << $B | y;"},

    {"clz", "T:T", NARROW, .cpu = "return x ? __builtin_clz(($U)x) - (32 - $B) : $B;", .gpu = "return __clz((int)($U)x) - (32 - $B);"},
    {"clz", "T:T", INT64S, .cpu = "return x ? __builtin_clzl(x) : 64;", .gpu = "return __clzll((long long)x);"},
    {"ctz", "T:T", INTEGERS, .opencl = "", .body = "return popcount(($U)(~($U)x & ($U)x - 1));"},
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
    
    DOT(s, s, "int", "i", TYPE_CHAR, "TT"),
    DOT(u, u, "uint", "u", TYPE_UCHAR, "TT"),
    DOT(u, s, "int", "i", TYPE_CHAR, "UT"),
    DOT(s, u, "int", "i", TYPE_CHAR, "TU"),

    {"bitfield_insert", "T:TTuu", INTEGERS, .opencl = "",
     .body = "$U mask = " LOW_BITS("w") " << z; return x & ~mask | ($U)y << z & mask;"},
    {"bitfield_extract_unsigned", "U:Tuu", INTEGERS, .opencl = "", .body = "return ($U)x >> y & " LOW_BITS("z") ";"},
    {"bitfield_extract_signed", "J:Tuu", INTEGERS, .opencl = "", .body = "return z ? ($J)(($U)x << $B - y - z) >> $B - z : 0;"},
    {"__swap_bytes", "T:T", INTEGERS, .opencl = "",
     .body = "$U bits = x; if ($B > 8) " SWAP_BITS("0x00ff00ff00ff00ff", "8") "if ($B > 16) " SWAP_BITS("0x0000ffff0000ffff", "16")
             "if ($B > 32) " SWAP_BITS("0xffffffff", "32") "return bits;"},
    {"bit_reverse", "T:T", INTEGERS, .opencl = "", .gpu = "return $B == 64 ? __brevll(x) : __brev(x) >> (32 - $B & 31);",
     .body = "$U bits = x;" SWAP_BITS("0x5555555555555555", "1") SWAP_BITS("0x3333333333333333", "2")
             SWAP_BITS("0x0f0f0f0f0f0f0f0f", "4") "return __swap_bytes(bits);"},
    {0}};
/* clang-format on */
