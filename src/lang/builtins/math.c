/* The math and common functions, but for the elementary ones. builtins.h explains the notation. */
#include "lang/builtins/builtins.h"

#define PI "3.14159265358979323846$f"
#define INF "(1.0$f / 0.0$f)"
#define NOT_A_NUMBER "(0.0$f / 0.0$f)"

/* clang-format off */
const builtin_row math_builtins[] = {
    {"acos acosh asin asinh atan atanh cosh erf erfc expm1 log1p logb sinh tan tanh tgamma", "T:T", REALS,
     .native = "return $C$name$f(x);"},
    /* A GPU's is off by an ulp even where the lesser side cannot count, which overflows at the greatest number. */
    {"hypot", "T:TT", REALS, .cpu = "return $C$name$f(x, y);",
     .gpu = "$T a = $Cfabs$f(x), b = $Cfabs$f(y); return b * 0x1p+28f < a ? a : a * 0x1p+28f < b ? b : $C$name$f(x, y);"},
    {"atan2 fdim fmod nextafter remainder", "T:TT", REALS, .native = "return $C$name$f(x, y);"},
    {"ceil fabs floor rint sqrt trunc", "T:T", REALS, .native = "return $C$name$f(x);", .is_instruction = true},
    {"copysign", "T:TT", REALS, .native = "return $Ccopysign$f(x, y);", .is_instruction = true},
    {"fma", "T:TTT", REALS, .native = "return $Cfma$f(x, y, z);", .is_instruction = true},
    /* The C library's is too far off for doubles, so a step of Newton's method follows. */
    {"__rough_cbrt", "T:T", REALS, .native = "return $Ccbrt$f(x);"},
    {"cbrt", "T:T", REALS, .gpu = "return cbrt$f(x);",
     .body = "$T root = __rough_cbrt(x); return isnormal(root) ? root - (root - x / (root * root)) / 3 : root;"},
    {"mad", "T:TTT", REALS, .body = "return x * y + z;"},
    {"ldexp", "T:TI", REALS, .native = "return $Cldexp$f(x, y);"},
    {"rsqrt", "T:T", REALS, .body = "return 1 / sqrt(x);", .gpu = "return rsqrt$f(x);"},
    {"round", "T:T", REALS, .gpu = "return round$f(x);",
     .body = "return trunc(x + copysign(0.5$f - 0.25$f / (1L << $M), x));"},
    {"fmin", "T:TT", REALS, .body = "return (y < x) | (x != x) ? y : x;", .gpu = "return fmin$f(x, y);"},
    {"fmax", "T:TT", REALS, .body = "return (y > x) | (x != x) ? y : x;", .gpu = "return fmax$f(x, y);"},
    {"maxmag", "T:TT", REALS, .body = "return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y);"},
    {"minmag", "T:TT", REALS, .body = "return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y);"},
    {"nan", "F:T", KIND(TYPE_UINT), .body = "return as_float(x & 0x3fffff | 0x7fc00000);"},
    {"nan", "F:T", KIND(TYPE_ULONG), .body = "return as_double(x & 0x7ffffffffffff | 0x7ff8000000000000);"},

    {"acospi", "T:T", REALS, .body = "return acos(x) / " PI ";"},
    {"asinpi", "T:T", REALS, .body = "return asin(x) / " PI ";"},
    {"atanpi", "T:T", REALS, .body = "return atan(x) / " PI ";"},
    {"atan2pi", "T:TT", REALS, .body = "return atan2(x, y) / " PI ";"},
    /* The remainder by two is exact, and so is each reflection. */
    {"sinpi", "T:T", REALS,
     .body = "$T turn = x - 2 * rint(x / 2), a = fabs(turn);"
             "a = a > 0.5$f ? 1 - a : a;"
             "$T size = a > 0.25$f ? cos(" PI " * (0.5$f - a)) : sin(" PI " * a);"
             "return copysign(size, size == 0 ? x : turn);"},
    {"cospi", "T:T", REALS,
     .body = "$T a = fabs(x - 2 * rint(x / 2));"
             "return a <= 0.25$f ? cos(" PI " * a) : a < 0.75$f ? sin(" PI " * (0.5$f - a)) : -cos(" PI " * (1 - a));"},
    {"tanpi", "T:T", REALS, .body = "return sinpi(x) / cospi(x);"},

    {"pown", "T:TI", REALS,
     .body = "if ($B == 64 || (y < 1 << 24 && y > -(1 << 24))) return pow(x, ($T)y);"
             "return pow((double)x, (double)y);"},
    {"powr", "T:TT", REALS,
     .body = "int undefined = (x < 0) | (x != x) | (y != y) | (y == 0) & ((x == 0) | isinf(x)) | (x == 1) & isinf(y);"
             "$T power = pow(fabs(x), y);"
             "return undefined ? " NOT_A_NUMBER " : power;"},
    /* The last factor makes up for the rounding of 1 / y. */
    {"rootn", "T:TI", REALS,
     .body = "if (y == 0 || (x < 0 && !(y & 1))) return " NOT_A_NUMBER ";"
             "double size = fabs(x), inverse = 1.0 / y, root = pow(size, inverse);"
             "if (isnormal(root)) root = fma(root, fma(-inverse, (double)y, 1.0) / y * log(size), root);"
             "return y & 1 ? copysign(($T)root, x) : ($T)root;"},

    {"fract", "T:TP", REALS,
     .body = "*y = floor(x);"
             "return x != x || x == 0 ? x : isinf(x) ? copysign(0.0$f, x) : fmin(x - floor(x), 1 - 0.5$f / (1L << $M));"},
    {"modf", "T:TP", REALS, .body = "*y = trunc(x); return copysign(isinf(x) ? 0 : x - trunc(x), x);"},
    {"frexp", "T:TQ", REALS,
     .native = "int exponent = 0; $T fraction = $Cfrexp$f(x, &exponent); *y = x - x == 0 ? exponent : 0; return fraction;"},
    {"ilogb", "I:T", REALS,
     .native = "return x == 0 ? -2147483647 - 1 : x - x != 0 ? 2147483647 : $Cilogb$f(x);"},
    /* C promises three bits of the quotient, and OpenCL seven. */
    {"remquo", "T:TTQ", REALS,
     .body = "$T rest = remainder(x, y), a = fabs(x), b = fabs(y);"
             "int low = rest != rest ? 0 : (int)rint(fmod(a, 128 * b) / b - remainder(a, b) / b) & 127;"
             "*z = signbit(x) != signbit(y) ? -low : low;"
             "return rest;"},
    {"lgamma", "T:T", REALS, .gpu = "return lgamma$f(x);",
     .cpu = "extern $T lgamma$f_r($T, int *); int sign; return lgamma$f_r(x, &sign);"},
    {"lgamma_r", "T:TQ", REALS,
     .body = "$T whole = floor(x);"
             "*y = x > 0 ? 1 : x == whole || x != x ? 0 : fmod(whole, 2.0$f) != 0 ? -1 : 1;"
             "return lgamma(x);"},

#define RELAXED(name, signature, exact, quick)                                                                         \
    {"native_" name, signature, FLOAT, .body = "return " exact ";", .gpu = "return " quick ";"},              \
    {"half_" name, signature, FLOAT, .body = "return " exact ";"}
    RELAXED("cos", "T:T", "cos(x)", "__cosf(x)"),
    RELAXED("sin", "T:T", "sin(x)", "__sinf(x)"),
    RELAXED("tan", "T:T", "tan(x)", "__tanf(x)"),
    RELAXED("exp", "T:T", "exp(x)", "__expf(x)"),
    RELAXED("exp2", "T:T", "exp2(x)", "exp2f(x)"),
    RELAXED("exp10", "T:T", "exp10(x)", "__exp10f(x)"),
    RELAXED("log", "T:T", "log(x)", "__logf(x)"),
    RELAXED("log2", "T:T", "log2(x)", "__log2f(x)"),
    RELAXED("log10", "T:T", "log10(x)", "__log10f(x)"),
    {"native_powr", "T:TT", FLOAT, .body = "return exp2(y * log2(x));", .gpu = "return __powf(x, y);"},
    {"half_powr", "T:TT", FLOAT, .body = "return powr(x, y);"},
    RELAXED("divide", "T:TT", "x / y", "__fdividef(x, y)"),
    RELAXED("recip", "T:T", "1 / x", "__fdividef(1, x)"),
    {"native_rsqrt half_rsqrt", "T:T", FLOAT, .body = "return rsqrt(x);"},
    {"native_sqrt half_sqrt", "T:T", FLOAT, .body = "return sqrt(x);",
     .cuda = "float root; asm(\"sqrt.approx.f32 %0, %1;\" : \"=f\"(root) : \"f\"(x)); return root;"},

    {"min", "T:TT", REALS, .body = "return y < x ? y : x;", .gpu = "return fmin$f(x, y);"},
    {"max", "T:TT", REALS, .body = "return x < y ? y : x;", .gpu = "return fmax$f(x, y);"},
    {"clamp", "T:TTT", REALS, .body = "return fmin(fmax(x, y), z);"},
    {"degrees", "T:T", REALS, .body = "return x * 57.295779513082320877$f;"},
    {"radians", "T:T", REALS, .body = "return x * 0.017453292519943295769$f;"},
    {"mix", "T:TTT", REALS, .body = "return x + (y - x) * z;"},
    {"step", "T:TT", REALS, .body = "return y < x ? 0.0$f : 1.0$f;"},
    {"smoothstep", "T:TTT", REALS, .body = "$T t = clamp((z - x) / (y - x), 0.0$f, 1.0$f); return t * t * (3 - 2 * t);"},
    {"sign", "T:T", REALS, .body = "return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0;"},

    {"isequal", "R:TT", REALS, .body = "return x == y;"},
    {"isnotequal", "R:TT", REALS, .body = "return x != y;"},
    {"isgreater", "R:TT", REALS, .body = "return x > y;"},
    {"isgreaterequal", "R:TT", REALS, .body = "return x >= y;"},
    {"isless", "R:TT", REALS, .body = "return x < y;"},
    {"islessequal", "R:TT", REALS, .body = "return x <= y;"},
    {"islessgreater", "R:TT", REALS, .body = "return (x < y) | (x > y);"},
    {"isordered", "R:TT", REALS, .body = "return (x == x) & (y == y);"},
    {"isunordered", "R:TT", REALS, .body = "return (x != x) | (y != y);"},
    {"isfinite", "R:T", REALS, .body = "return fabs(x) < " INF ";"},
    {"isinf", "R:T", REALS, .body = "return fabs(x) == " INF ";"},
    {"isnan", "R:T", REALS, .body = "return x != x;"},
    {"isnormal", "R:T", REALS, .body = "return isfinite(x) & (fabs(x) >= ($T)($B == 32 ? 0x1p-126 : 0x1p-1022));"},
    {"signbit", "R:T", REALS, .body = "return as_$J(x) < 0;"},
    {0}};
/* clang-format on */
