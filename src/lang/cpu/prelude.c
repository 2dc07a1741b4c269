/* The types, macros and functions that C for the CPU starts with. It includes nothing. */
#include "lang/cpu/cpu.h"
#include "lang/host.h"

/* ---- Halves, with F16C. A rounding is as $mode in builtins.h. ---- */

static const char half_types[] = "typedef ushort slc_halves$N __attribute__((vector_size(2 * $N)));\n"
                                 "typedef float slc_floats$N __attribute__((vector_size(4 * $N)));\n";

static const char half_instructions[] =
    "typedef short slc_shorts __attribute__((vector_size(16)));\n"
    "typedef long slc_longs __attribute__((vector_size(16)));\n"
    "#define slc_round(f, x, mode) (mode <= 0 ? f(x, 0) : mode == 1 ? f(x, 3) : mode == 2 ? f(x, 2) : f(x, 1))\n"
    "SLC_INLINE slc_floats4 slc_widen4(slc_halves4 x) { return "
    "__builtin_ia32_vcvtph2ps((slc_shorts)(slc_longs){(long)x}); }\n"
    "SLC_INLINE slc_floats8 slc_widen8(slc_halves8 x) { return __builtin_ia32_vcvtph2ps256((slc_shorts)x); }\n"
    "SLC_INLINE slc_halves4 slc_narrow4(slc_floats4 x, int mode) {\n"
    "    return (slc_halves4)((slc_longs)slc_round(__builtin_ia32_vcvtps2ph, x, mode))[0];\n"
    "}\n"
    "SLC_INLINE slc_halves8 slc_narrow8(slc_floats8 x, int mode) { return "
    "(slc_halves8)slc_round(__builtin_ia32_vcvtps2ph256, x, mode); }\n";

/* $H is half of $N. */
static const char halves_in_two[] = "SLC_INLINE slc_floats$N slc_widen$N(slc_halves$N x) {\n"
                                    "#if __AVX512F__ && $N == 16\n"
                                    "    return __builtin_ia32_vcvtph2ps512_mask((short "
                                    "__attribute__((vector_size(32))))x, (slc_floats$N){0}, -1, 4);\n"
                                    "#endif\n"
                                    "    union { slc_halves$N all; slc_halves$H part[2]; } from = {x};\n"
                                    "    return (union { slc_floats$H part[2]; slc_floats$N all; "
                                    "}){{slc_widen$H(from.part[0]), slc_widen$H(from.part[1])}}.all;\n"
                                    "}\n"
                                    "SLC_INLINE slc_halves$N slc_narrow$N(slc_floats$N x, int mode) {\n"
                                    "    union { slc_floats$N all; slc_floats$H part[2]; } from = {x};\n"
                                    "    return (union { slc_halves$H part[2]; slc_halves$N all; "
                                    "}){{slc_narrow$H(from.part[0], mode), slc_narrow$H(from.part[1], mode)}}.all;\n"
                                    "}\n";

static void print_half_conversions(printer *p) {
    static const char *const sizes[] = {"32", "16", "8", "4"};
    for (size_t i = 0; i < LENGTH_OF(sizes); i++) put(p, fill_in(p, half_types, "N", &sizes[i]));
    put(p, half_instructions);
    for (size_t i = 2; i--;) put(p, fill_in(p, halves_in_two, "NH", &sizes[i]));
}

/* ---- For gangs ---- */

static const char macros[] =
    "static const int slc_first_lanes[64] = {[0 ... 31] = -1};\n"
    "#define slc_fma_x8(a, b, c) __builtin_ia32_vfmaddpd512_mask(a, b, c, -1, 4)\n"
    "#define slc_add(a, b) ((a) + (b))\n"
    "#define slc_select(T, I, mask, a, b) ((T)(((I)(a) & (mask)) | ((I)(b) & ~(mask))))\n"
    "#define slc_each(bits) for (uint slc_bits = (bits), slc_lane; slc_bits && (slc_lane = __builtin_ctz(slc_bits), "
    "1); "
    "slc_bits &= slc_bits - 1)\n"
    "#define slc_load(T, at) (*(T##_unaligned *)(at))\n"
    "#define slc_store(T, at, v) (slc_load(T, at) = (v))\n"
    "#define slc_library(T, f, x, y, operands, ...) ({ typedef T slc_V __attribute__((vector_size(32))); \\\n"
    "    slc_V f operands __attribute__((const)), slc_a[(sizeof x + 31) / 32] = {0}, slc_b[(sizeof x + 31) / 32] = "
    "{0}; \\\n"
    "    __builtin_memcpy(slc_a, &x, sizeof x), __builtin_memcpy(slc_b, &y, sizeof y); \\\n"
    "    for (int slc_i = 0; slc_i < (sizeof x + 31) / 32; slc_i++) slc_a[slc_i] = f(__VA_ARGS__); \\\n"
    "    __typeof__(x) slc_c; __builtin_memcpy(&slc_c, slc_a, sizeof x); slc_c; })\n"
    "#define slc_library1(T, f, x, y) slc_library(T, f, x, y, (slc_V), slc_a[slc_i])\n"
    "#define slc_library2(T, f, x, y) slc_library(T, f, x, y, (slc_V, slc_V), slc_a[slc_i], slc_b[slc_i])\n"
    "#ifdef __clang__\n"
    "#define slc_permute(T, v, from, ...) (T){__VA_ARGS__}\n"
    "#else\n"
    "#define slc_permute(T, v, from, ...) (T)__builtin_shuffle((__typeof__(from))v, from)\n" /* see avoids_avx512 */
    "#endif\n"
    "#if defined(__clang__) || __GNUC__ >= 12\n"
    "#define slc_shuffle(I, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)\n"
    "#define slc_truncate(T, v, ...) ({ typedef __typeof__((T){0}[0]) slc_V __attribute__((vector_size(sizeof v))); "
    "\\\n"
    "    __builtin_shufflevector((slc_V)v, (slc_V)v, __VA_ARGS__); })\n"
    "#else\n"
    "#define slc_shuffle(I, a, b, ...) __builtin_shuffle(a, b, (I){__VA_ARGS__})\n"
    "#define slc_truncate(T, v, ...) __builtin_convertvector(v, T)\n"
    "#endif\n"
    "typedef uchar slc_bytes __attribute__((vector_size(32)));\n"
    "#if __AVX__ && !defined(__clang__)\n"
    "#define slc_join(a, b) __builtin_ia32_vinsertf128_pd256(__builtin_ia32_pd256_pd(a), b, 1)\n"
    "#else\n"
    "#define slc_join(a, b) (double __attribute__((vector_size(32)))){a[0], a[1], b[0], b[1]}\n"
    "#endif\n"
    "#define slc_load_apart(size, low, high) ({ \\\n"
    "    double slc_a __attribute__((vector_size(16))) = {0}, slc_b __attribute__((vector_size(16))) = {0}; \\\n"
    "    __builtin_memcpy(&slc_a, low, size), __builtin_memcpy(&slc_b, high, size); \\\n"
    "    (slc_bytes)slc_join(slc_a, slc_b); })\n"
    "#define slc_pick(bytes, ...) ({ slc_bytes slc_c = bytes; slc_shuffle(slc_bytes, slc_c, slc_c, __VA_ARGS__); })\n";

static const char lane_bits[] = "SLC_INLINE uint slc_bits_x$W(slc_int_x$W mask) {\n"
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
    "SLC_INLINE slc_$T_x$W slc_load_some_$T_x$W(const void *at, slc_int_x$W mask) {\n"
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
    "SLC_INLINE void slc_store_some_$T_x$W(void *at, slc_int_x$W mask, slc_$T_x$W v) "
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

static void print_gang_prelude(printer *p) {
    if (p->gang_sizes) put(p, macros);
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

/* ---- For all ---- */

/* Clang drops a built-in of x86's once a portable one makes the same instruction. */
static void print_dropped_builtins(printer *p) {
    static const char stand_in[] = "#if !__has_builtin(__builtin_ia32_$N)\n#define __builtin_ia32_$N$D\n#endif\n";
    static const char *const rows[][2] = {
        {"sqrtps256", " __builtin_elementwise_sqrt"},  {"sqrtpd256", " __builtin_elementwise_sqrt"},
        {"vfmaddps", " __builtin_elementwise_fma"},    {"vfmaddps256", " __builtin_elementwise_fma"},
        {"vfmaddpd256", " __builtin_elementwise_fma"}, {"vcvtph2ps", "(x) slc_from_fp16(4, ((slc_longs)(x))[0])"},
        {"vcvtph2ps256", "(x) slc_from_fp16(8, x)"},
    };
    put(p, "#ifdef __clang__\n#define slc_from_fp16(n, x) "
           "__builtin_convertvector((__fp16 __attribute__((vector_size(2 * n))))(x), slc_floats##n)\n");
    for (size_t i = 0; i < LENGTH_OF(rows); i++) put(p, fill_in(p, stand_in, "ND", rows[i]));
    put(p, "#endif\n");
}

void print_cpu_prelude(printer *p) {
    if (p->options->member > 1) return; /* the first has it for all */
    p->converts_halves |= p->options->member && host_converts_halves();
    /* See avoids_avx512. On most processors this is gcc's choice anyway. */
    put(p, "#if __AVX512F__ && __GNUC__ >= 8 && __GNUC__ < 15 && !defined(__clang__)\n"
           "#pragma GCC target(\"prefer-vector-width=256\")\n"
           "#endif\n");
    put(p,
        "#define SLC_INLINE static inline __attribute__((always_inline))\n"
        "typedef unsigned char uchar;\n"
        "typedef unsigned short ushort;\n"
        "typedef unsigned int uint;\n"
        "typedef unsigned long ulong;\n"
        "typedef struct { ulong dimensions, size[3], group[3], offset[3]; struct slc_checker *checker; } slc_range;\n"
        "typedef struct { slc_range range; ulong groups[3], group[3], first[3]; uint sub_group;\n"
        "                 void *local, *frames, *frames_end, *stack; } slc_place;\n"
        "typedef void slc_entry(const void *, const slc_range *, const ulong *, const ulong *, void *, void *);\n"
        "typedef struct { slc_entry *entry; ulong scratch_size, scratch_per_item, stack_size, lanes; _Bool "
        "may_be_fused; } "
        "slc_export;\n"
        "#define SLC_ENTRY(name) __attribute__((visibility(\"hidden\"))) void name(const void *slc_block, const "
        "slc_range *slc_whole, \\\n"
        "    const ulong *slc_begin, const ulong *slc_end, void *slc_local, void *slc_scratch)\n");
    /* The time of these passes grows faster than a function does. An older gcc forgets its other flags at the
     * attribute. */
    put(p, "#if __GNUC__ >= 12 && !defined(__clang__)\n"
           "#define SLC_HUGE "
           "__attribute__((optimize(\"no-tree-pre,no-gcse,no-tree-vrp,no-thread-jumps,no-tree-loop-vectorize,no-"
           "schedule-insns2\")))\n"
           "#else\n#define SLC_HUGE\n#endif\n");
    /* C leaves the conversion of a real that does not fit undefined, and OpenCL C does not. */
    put(p, "#define slc_to_integer(T, R, least, limit, ...) ({ R slc_r = (__VA_ARGS__); (T)((slc_r > least) & (slc_r < "
           "limit) ? slc_r : least); })\n");
    if (p->effects & EFFECT_PRINTS) put(p, "int printf(const char *, ...);\n");
    if (p->needs & LANG_HAS_GENERIC)
        put(p, "__attribute__((noinline)) static void *slc_stack_end(void) { return __builtin_frame_address(0); }\n");
    if (p->effects & EFFECT_EXCHANGE) print_sub_group_prelude(p);
    if (p->options->checked) print_checked_prelude(p);
    for (type_kind kind = TYPE_CHAR; kind <= TYPE_DOUBLE; kind = next_emitted_kind(kind))
        put_format(p, "typedef %s slc_%s_unaligned __attribute__((aligned(1)));\n",
                   declaration(p, type_scalar(kind), ""), type_kind_name(kind));
    if (p->converts_halves || p->gang_sizes) print_dropped_builtins(p);
    if (p->converts_halves) print_half_conversions(p);
    print_gang_prelude(p);
}
