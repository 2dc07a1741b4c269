/* The macros that every OpenCL C source starts with. */
#include "lang/preprocess/preprocessor.h"

#include <string.h>

/* __DATE__ and __TIME__ are fixed, so that a source always means the same and can be cached. */
static const char *const definitions[] = {"__OPENCL_VERSION__ 300",
                                          "CL_VERSION_1_0 100",
                                          "CL_VERSION_1_1 110",
                                          "CL_VERSION_1_2 120",
                                          "CL_VERSION_2_0 200",
                                          "CL_VERSION_3_0 300",
                                          "__ENDIAN_LITTLE__ 1",
                                          "__SLUICE__ 1",
                                          "__STDC__ 1",
                                          "__STDC_VERSION__ 199901L",
                                          "__DATE__ \"Jan  1 1970\"",
                                          "__TIME__ \"00:00:00\"",
                                          "__kernel_exec(X, T) __kernel",
                                          "kernel_exec(X, T) __kernel",
                                          "NULL ((void *)0)",
                                          "__extension__",
                                          "_Noreturn",
                                          "ATOMIC_VAR_INIT(X) (X)",
                                          "ATOMIC_FLAG_INIT 0",
                                          "CLK_LOCAL_MEM_FENCE 1",
                                          "CLK_GLOBAL_MEM_FENCE 2",
                                          "CLK_IMAGE_MEM_FENCE 4",
                                          "__IMAGE_SUPPORT__ 1",
                                          "CLK_NORMALIZED_COORDS_FALSE 0",
                                          "CLK_NORMALIZED_COORDS_TRUE 1",
                                          "CLK_ADDRESS_NONE 0",
                                          "CLK_ADDRESS_CLAMP_TO_EDGE 2",
                                          "CLK_ADDRESS_CLAMP 4",
                                          "CLK_ADDRESS_REPEAT 6",
                                          "CLK_ADDRESS_MIRRORED_REPEAT 8",
                                          "CLK_FILTER_NEAREST 0x10",
                                          "CLK_FILTER_LINEAR 0x20",
                                          "CHAR_BIT 8",
                                          "CHAR_MAX 127",
                                          "CHAR_MIN (-127 - 1)",
                                          "SCHAR_MAX 127",
                                          "SCHAR_MIN (-127 - 1)",
                                          "UCHAR_MAX 255",
                                          "SHRT_MAX 32767",
                                          "SHRT_MIN (-32767 - 1)",
                                          "USHRT_MAX 65535",
                                          "INT_MAX 2147483647",
                                          "INT_MIN (-2147483647 - 1)",
                                          "UINT_MAX 0xffffffff",
                                          "LONG_MAX 0x7fffffffffffffffL",
                                          "LONG_MIN (-0x7fffffffffffffffL - 1)",
                                          "ULONG_MAX 0xffffffffffffffffUL",
                                          "FLT_DIG 6",
                                          "FLT_MANT_DIG 24",
                                          "FLT_MAX_10_EXP 38",
                                          "FLT_MAX_EXP 128",
                                          "FLT_MIN_10_EXP (-37)",
                                          "FLT_MIN_EXP (-125)",
                                          "FLT_RADIX 2",
                                          "FLT_MAX 0x1.fffffep127f",
                                          "FLT_MIN 0x1p-126f",
                                          "FLT_EPSILON 0x1p-23f",
                                          "DBL_DIG 15",
                                          "DBL_MANT_DIG 53",
                                          "DBL_MAX_10_EXP 308",
                                          "DBL_MAX_EXP 1024",
                                          "DBL_MIN_10_EXP (-307)",
                                          "DBL_MIN_EXP (-1021)",
                                          "DBL_RADIX 2",
                                          "DBL_MAX 0x1.fffffffffffffp1023",
                                          "DBL_MIN 0x1p-1022",
                                          "DBL_EPSILON 0x1p-52",
                                          "HALF_DIG 3",
                                          "HALF_MANT_DIG 11",
                                          "HALF_MAX_10_EXP 4",
                                          "HALF_MAX_EXP 16",
                                          "HALF_MIN_10_EXP (-4)",
                                          "HALF_MIN_EXP (-13)",
                                          "HALF_RADIX 2",
                                          "HALF_MAX 0x1.ffcp15h",
                                          "HALF_MIN 0x1p-14h",
                                          "HALF_EPSILON 0x1p-10h",
                                          "MAXFLOAT 0x1.fffffep127f",
                                          "HUGE_VALF (1.0f / 0.0f)",
                                          "HUGE_VAL (1.0 / 0.0)",
                                          "INFINITY (1.0f / 0.0f)",
                                          "NAN (0.0f / 0.0f)",
                                          "FP_ILOGB0 (-2147483647 - 1)",
                                          "FP_ILOGBNAN 2147483647"};

/* The values of an image's format, which count up from CLK_R and from CLK_SNORM_INT8. */
static const char *const formats[] = {
    "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH DEPTH_STENCIL sRGB sRGBx sRGBA sBGRA ABGR ",
    "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555 UNORM_INT_101010 SIGNED_INT8 "
    "SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT UNORM_INT24 "
    "UNORM_INT_101010_2 "};

static const struct {
    const char *name, *digits;
} constants[] = {
    {"E", "2.71828182845904523536"},      {"LOG2E", "1.44269504088896340736"},    {"LOG10E", "0.43429448190325182765"},
    {"LN2", "0.69314718055994530942"},    {"LN10", "2.30258509299404568402"},     {"PI", "3.14159265358979323846"},
    {"PI_2", "1.57079632679489661923"},   {"PI_4", "0.78539816339744830962"},     {"1_PI", "0.31830988618379067154"},
    {"2_PI", "0.63661977236758134308"},   {"2_SQRTPI", "1.12837916709551257390"}, {"SQRT2", "1.41421356237309504880"},
    {"SQRT1_2", "0.70710678118654752440"}};

const char *predefined_macros(compiler *c) {
    text *out = &c->buffer;
    for (size_t i = 0; i < LENGTH_OF(definitions); i++) text_format(out, "#define %s\n", definitions[i]);
    for (const char *name = lang_common_macros; *name; name += strcspn(name, " ") + 1)
        text_format(out, "#define %.*s 1\n", (int)strcspn(name, " "), name);
    text_add(out, "#define cl_clang_storage_class_specifiers 1\n");
    for (unsigned i = 0; i < LENGTH_OF(formats); i++) {
        unsigned value = i ? SLC_CHANNEL_SNORM8 : SLC_ORDER_R;
        for (const char *name = formats[i]; *name; name += strcspn(name, " ") + 1)
            text_format(out, "#define CLK_%.*s %#x\n", (int)strcspn(name, " "), name, value++);
    }
    for (size_t i = 0; i < LENGTH_OF(constants); i++) {
        text_format(out, "#define M_%s %s\n", constants[i].name, constants[i].digits);
        text_format(out, "#define M_%s_H %sh\n", constants[i].name, constants[i].digits);
        text_format(out, "#define M_%s_F %sf\n", constants[i].name, constants[i].digits);
    }
    text_format(out, "#define __OPENCL_C_VERSION__ %d\n", c->version);
    if (c->version >= 200) text_add(out, "#define generic __generic\n");
    if (c->fast_math) text_add(out, "#define __FAST_RELAXED_MATH__ 1\n");
    return buffer_take(c);
}

/* Not by directives, since the lexer takes any sight of one of these names for a test of its feature. */
void define_feature_macros(compiler *c) {
    token one;
    lexer from = lexer_start(source_make(c, "<built-in>", "1", 1));
    lex(c, &from, &one);
    macro defined = {.body = {arena_copy(&c->scratch, &one, sizeof one), 1, 0},
                     .parameter_of = arena_take(&c->scratch, 2 * sizeof(uint16_t))};
    lang_features defined_features =
        c->module->features & (c->version < 200 ? ~(LANG_HAS_GENERIC | LANG_HAS_GLOBALS) : LANG_HAS_ALL);
    for (unsigned row = 0; row < LANG_FEATURE_COUNT; row++)
        for (const char *names = lang_feature_macros(1U << row); *(names += strspn(names, " "));) {
            symbol *name = intern(c, names, strcspn(names, " "));
            name->feature = (uint8_t)(row + 1);
            if (defined_features >> row & 1) name->macro = arena_copy(&c->scratch, &defined, sizeof defined);
            names += name->size;
        }
}
