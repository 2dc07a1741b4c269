/* Loads, stores and copies. builtins.h explains the notation. */
#include "lang/builtins/builtins.h"

/* Each work-item copies its share. */
#define COPY(to, from)                                                                                                 \
    "size_t first = get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));"    \
    "size_t items = get_local_size(0) * get_local_size(1) * get_local_size(2);"                                        \
    "for (size_t i = first; i < z; i += items) x[" to "] = y[" from "];"

/* A GPU moves up to 16 bytes in one access, but only at their alignment, which vload and vstore do not promise. So
 * these test it. The words have a type of their own, which keeps the compiler from merging the two branches. */
#define LANES_AT(pointer, offset, element, step, is_aligned)                                                           \
    "enum { STEP = " step ", SIZE = sizeof(" element ") * STEP, WIDTH = SIZE < 16 ? SIZE : 16 };"                      \
    " struct __attribute__((aligned(WIDTH & -WIDTH))) words { uint word[(SIZE + 3) / 4]; };"                           \
    " union { words all; " element " lane[STEP]; } v; " element " *at = (" element " *)" pointer " + " offset          \
    " * STEP;"                                                                                                         \
    " bool is_wide = !$private && $N != 3 && $N > 1 && SIZE >= 4 && (" is_aligned " || (ulong)" pointer                \
    " % WIDTH == 0);"
#define LOAD_LANES(...)                                                                                                \
    LANES_AT("y", "x", __VA_ARGS__) " if (is_wide) v.all = *(words *)at; else {${ v.lane[#] = at[#];$} }"
#define STORE_LANES(fill, ...)                                                                                         \
    LANES_AT("z", "y", __VA_ARGS__) fill " if (is_wide) *(words *)at = v.all; else {${ at[#] = v.lane[#];$} }"
#define LOAD_HALVES(...)                                                                                               \
    LOAD_LANES("ushort", __VA_ARGS__)                                                                                  \
    " float wide[$N];${ asm(\"cvt.f32.f16 %0, %1;\" : \"=f\"(wide[#]) : \"h\"(v.lane[#]));$} return {${,wide[#]$}};"
#define STORE_HALVES(...) STORE_LANES("${ " NARROW("$round", "v.lane[#]", "x@") "$}", "ushort", __VA_ARGS__)
#define NARROW(rounding, to, from) "asm(\"cvt." rounding ".f16.f$B %0, %1;\" : \"=h\"(" to ") : \"$K\"(" from "));"

/* clang-format off */
const builtin_row memory_builtins[] = {
    {"vload", "T:za", NUMBERS, .shape = WHOLE, .body = "y += x * $N; return ($T)(${,y[#]$});",
     .gpu = LOAD_LANES("$S", "$N", "false") " return {${,(decltype(slc_$T::s0))v.lane[#]$}};"},
    {"vstore", "v:TzA", NUMBERS, .shape = WHOLE, .body = "z += y * $N; ${ z[#] = x@;$}",
     .gpu = STORE_LANES("${ v.lane[#] = x@;$}", "$S", "$N", "false")},
    {"vload_half", "T:zh", FLOAT, .shape = WHOLE, .cuda = LOAD_HALVES("$N", "false"),
     .body = "return ($T)(${,__from_half((($A ushort *)y)[x * $N + #])$});"},
    {"vloada_half", "T:zh", FLOAT, .shape = WHOLE, .cuda = LOAD_HALVES("$N + ($N == 3)", "true"),
     .body = "return ($T)(${,__from_half((($A ushort *)y)[x * vec_step($T) + #])$});"},
    {"vstore_half", "v:TzH", REALS, .shape = WHOLE, .cuda = STORE_HALVES("$N", "false"),
     .body = "${ (($A ushort *)z)[y * $N + #] = __to_half(x@, $mode);$}"},
    {"vstorea_half", "v:TzH", REALS, .shape = WHOLE, .cuda = STORE_HALVES("$N + ($N == 3)", "true"),
     .body = "${ (($A ushort *)z)[y * vec_step($T) + #] = __to_half(x@, $mode);$}"},
    {"__from_half", "T:u", FLOAT, .opencl = "", .driver = "ushort bits = x; return vload_half(0, (private half *)&bits);",
     .cuda = "float wide; asm(\"cvt.f32.f16 %0, %1;\" : \"=f\"(wide) : \"h\"((ushort)x)); return wide;",
     .body = "uint size = x & 0x7fff;"
             "uint bits = size < 0x400 ? as_uint((int)size * 0x1p-24f) : (size << 13) + (size < 0x7c00 ? 112 << 23 : 224 << 23);"
             "return as_float(bits | (x & 0x8000) << 16);"},
    {"__to_half", "u:Ti", REALS, .opencl = "",
     .driver = "ushort bits; private half *to = (private half *)&bits; if (y <= 0) vstore_half_rte(x, 0, to);"
               " else if (y == 1) vstore_half_rtz(x, 0, to); else if (y == 2) vstore_half_rtp(x, 0, to);"
               " else vstore_half_rtn(x, 0, to); return bits;",
     .cuda = "ushort bits; if (y <= 0) " NARROW("rn", "bits", "x") " else if (y == 1) " NARROW("rz", "bits", "x")
             " else if (y == 2) " NARROW("rp", "bits", "x") " else " NARROW("rm", "bits", "x") " return bits;",
     .body = "uint sign = signbit(x);"
             "if (!isfinite(x)) return sign << 15 | (x != x ? 0x7e00 : 0x7c00);"
             "$U bits = as_$U(fabs(x)), one = 1;"
             "int field = bits >> $M, exponent = field - ($B == 32 ? 127 : 1023) + 15;"
             "$U digits = bits & (one << $M) - 1 | ($U)(field != 0) << $M;"
             "int dropped = min($M - 10 + max(1 - exponent, 0), $M + 2);"
             "$U kept = digits >> dropped, rest = digits & (one << dropped) - 1, tie = one << dropped - 1;"
             "bool nearest = y <= 0, outward = y == 2 + sign;"
             "uint size = (max(exponent - 1, 0) << 10) + kept + (nearest ? rest + (kept & 1) > tie : outward && rest);"
             "return sign << 15 | min(size, nearest || outward ? 0x7c00u : 0x7bffu);"},

    {"async_work_group_copy", "e:Lgze", NUMBERS, .shape = WHOLE, .opencl = "", .body = COPY("i", "i") "return w;"},
    {"async_work_group_copy", "e:Glze", NUMBERS, .shape = WHOLE, .opencl = "", .body = COPY("i", "i") "return w;"},
    {"async_work_group_strided_copy", "e:Lgzze", NUMBERS, .shape = WHOLE, .opencl = "", .body = COPY("i", "i * w") "return v;"},
    {"async_work_group_strided_copy", "e:Glzze", NUMBERS, .shape = WHOLE, .opencl = "", .body = COPY("i * w", "i") "return v;"},
    {"wait_group_events", "v:iE", KIND(TYPE_INT), .shape = SCALAR, .opencl = "", .body = "barrier(3);"},
    {"__copy_bytes", "v:Aaz", KIND(TYPE_UCHAR), .shape = SCALAR, .opencl = "", .body = "for (size_t i = 0; i < z; i++) x[i] = y[i];"},
    {"__set_bytes", "v:Aiz", KIND(TYPE_UCHAR), .shape = SCALAR, .opencl = "", .body = "for (size_t i = 0; i < z; i++) x[i] = y;"},
    /* An address_space. A group's local memory on the CPU is followed by its frames, which are private like the stack. */
    {"__space_of", "i:a", KIND(TYPE_UCHAR), .shape = SCALAR, .opencl = "",
     .body = "if ($generic) return __find_space(x); else return $local ? 2 : !$private;"},
    {"__find_space", "i:a", KIND(TYPE_UCHAR), .shape = SCALAR, .opencl = "", .needs = LANG_HAS_GENERIC, .effects = EFFECT_ITEM,
     .cpu = "void *at = x; return at >= slc_at.local && at < slc_at.frames ? 2 : "
            "!((at >= slc_at.frames && at < slc_at.frames_end) || (at >= slc_stack_end() && at < slc_at.stack));",
     .gpu = "\n#ifdef __CUDA_ARCH__\nreturn __isShared(x) ? 2 : !__isLocal(x);\n#else\n"
            "return __builtin_amdgcn_is_shared(x) ? 2 : !__builtin_amdgcn_is_private(x);\n#endif",
     .driver = "return to_local(x) ? 2 : !to_private(x);"},
    {"prefetch", "v:gz", NUMBERS, .shape = WHOLE, .body = ""},
    {0}};
/* clang-format on */
