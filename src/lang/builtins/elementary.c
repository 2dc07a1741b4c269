/* Exponentials, logarithms, sines and powers. builtins.h explains the notation. */
#include "lang/builtins/builtins.h"

/* clang-format off */
const builtin_row elementary_builtins[] = {
    {"exp exp2 log log2 log10 sin cos", "T:T", REALS, .native = "return $C$name$f(x);"},
    {"exp10", "T:T", REALS, .gpu = "return exp10$f(x);", .cpu = "extern $T exp10$f($T); return exp10$f(x);"},
    {"pow", "T:TT", REALS, .native = "return $Cpow$f(x, y);"},
    {"sincos", "T:TP", REALS, .body = "*y = cos(x); return sin(x);", .gpu = "$T sine; sincos$f(x, &sine, y); return sine;"},
    {0}};
/* clang-format on */
