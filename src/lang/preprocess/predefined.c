/* The macros that every OpenCL C source starts with. */
#include "lang/preprocess/preprocessor.h"

#include <string.h>

/* __DATE__ and __TIME__ are fixed, so that a source always means the same and can be cached. */
static const char *const definitions[] = {"__OPENCL_VERSION__ 120",
                                          "CL_VERSION_1_0 100",
                                          "CL_VERSION_1_1 110",
                                          "CL_VERSION_1_2 120",
                                          "__ENDIAN_LITTLE__ 1",
                                          "__SLUICE__ 1",
                                          "__STDC__ 1",
                                          "__STDC_VERSION__ 199901L",
                                          "__DATE__ \"Jan  1 1970\"",
                                          "__TIME__ \"00:00:00\"",
                                          "__kernel_exec(X, T) __kernel",
                                          "kernel_exec(X, T) __kernel",
                                          "NULL ((void *)0)",
                                          "CLK_LOCAL_MEM_FENCE 1",
                                          "CLK_GLOBAL_MEM_FENCE 2",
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

/* Those that every device has. The rest are in features.h. */
static const char *const extensions[] = {"byte_addressable_store", "global_int32_base_atomics",
                                         "global_int32_extended_atomics", "local_int32_base_atomics",
                                         "local_int32_extended_atomics"};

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
    for (size_t i = 0; i < LENGTH_OF(extensions); i++) text_format(out, "#define cl_khr_%s 1\n", extensions[i]);
    for (size_t i = 0; i < LENGTH_OF(constants); i++) {
        text_format(out, "#define M_%s %s\n", constants[i].name, constants[i].digits);
        text_format(out, "#define M_%s_H %sh\n", constants[i].name, constants[i].digits);
        text_format(out, "#define M_%s_F %sf\n", constants[i].name, constants[i].digits);
    }
    text_format(out, "#define __OPENCL_C_VERSION__ %d\n", c->version);
    if (c->module->fast_math) text_add(out, "#define __FAST_RELAXED_MATH__ 1\n");
    return buffer_take(c);
}

/* Not by directives, since the lexer takes any sight of one of these names for a test of its feature. */
void define_feature_macros(compiler *c) {
    token one;
    lexer from = lexer_start(source_make(c, "<built-in>", "1", 1));
    lex(c, &from, &one);
    macro defined = {.body = {arena_copy(&c->scratch, &one, sizeof one), 1, 0},
                     .parameter_of = arena_take(&c->scratch, 2 * sizeof(uint16_t))};
    for (unsigned row = 0; row < LANG_FEATURE_COUNT; row++)
        for (const char *names = lang_feature_macros(1U << row); *(names += strspn(names, " "));) {
            symbol *name = intern(c, names, strcspn(names, " "));
            name->feature = (uint8_t)(row + 1);
            if (c->module->features >> row & 1) name->macro = arena_copy(&c->scratch, &defined, sizeof defined);
            names += name->size;
        }
}
