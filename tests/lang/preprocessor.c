/* Directives and macros. */
#include "compiling.h"

/* A failed assertion's message is a way to see tokens. */
static const char *expansion_with(const char *flags, const char *definitions, const char *use) {
    const char *source = test_format("%s\n#define SPELL(...) #__VA_ARGS__\n#define SHOW(...) SPELL(__VA_ARGS__)\n"
                                     "_Static_assert(0, SHOW(%s));",
                                     definitions, use);
    CHECK_ERROR(try_source(source, flags), SLC_BUILD_FAILED, "assertion failed: ");
    const char *start = strstr(slc_last_error(), "failed: ") + strlen("failed: ");
    return test_format("%.*s", (int)strcspn(start, "\n"), start);
}

static const char *expansion(const char *definitions, const char *use) {
    return expansion_with(NULL, definitions, use);
}

TEST(a_macro_does_not_expand_inside_itself) {
    CHECK_TEXT(expansion("#define a a b\n#define b a", "a b"), "a a a b");
    CHECK_TEXT(expansion("#define f(x) x + f(x)", "f(f(1))"), "1 + f(1) + f(1 + f(1))");
    CHECK_TEXT(expansion("#define f(x) [x]\n#define g f", "g(1) g g (2)"), "[1] f [2]");
}

TEST(pasting_takes_its_operands_as_written) {
    const char *macros = "#define ONE 1\n#define J(a, b, c) a##b##c\n#define K(a, b, c) J(a, b, c)";
    CHECK_TEXT(expansion(macros, "J(ONE, _, ONE) K(ONE, 0, ONE) J(O, N, E)"), "ONE_ONE 101 1");
    CHECK_TEXT(expansion(macros, "[J(, , )] J(x, , y) J(, , z) J(<, <, =) J(a b, c d, e)"), "[] xy z <<= a bc de");
}

TEST(stringizing_keeps_text_and_folds_space) {
    CHECK_TEXT(expansion("#define S(x) #x", "S(  a   \"b\\n\" /**/ '\"'  )"), "\"a \\\"b\\\\n\\\" '\\\"'\"");
}

TEST(variadic_macros_take_any_number) {
    const char *macros = "#define V(f, ...) f(0, ##__VA_ARGS__)\n#define N(rest...) {rest}";
    CHECK_TEXT(expansion(macros, "V(g) V(g,1, (2, 3)) N() N(a, b)"), "g(0) g(0,1, (2, 3)) {} {a, b}");
}

TEST(conditions_have_64_bits_and_skip_what_they_need_not_read) {
    static const char *const truths[] = {"1 << 40 > 1 << 39",
                                         "-1 > 0u",
                                         "(1 < 2) << 40",
                                         "0 && 1 / 0 || 1 ? 1 : 1 / 0",
                                         "defined M_PI && !defined(absent) && !absent",
                                         "'a' == 97 && '\\377' < 0",
                                         "cl_khr_fp64 && __OPENCL_VERSION__ >= CL_VERSION_1_2",
                                         "!int"};
    for (size_t i = 0; i < COUNT_OF(truths); i++)
        CHECK_TEXT(
            expansion(test_format("#if !(%s)\n#bad ' \n#elif 1\n#define R yes\n#elif 1/0\n#endif", truths[i]), "R"),
            "yes");
}

TEST(lines_are_counted_through_joins_comments_and_line_directives) {
    CHECK_TEXT(expansion("#define A \\\n 1 /*\n*/\nenum { L = __LINE__ }; _Static_assert(L == 4, \"\");", "A __LINE__"),
               "1 7");
    CHECK_TEXT(expansion("#line 100 \"other.cl\"", "__LINE__ __FILE__"), "102 \"other.cl\"");
}

TEST(source_may_be_saved_by_any_editor) {
    static const char *const sources[] = {
        "\xef\xbb\xbf#define A \\\r\n 2\r\n// caf\xe9 \\\r\n#error joined\r\nker\\ \r\nnel void k() {}",
        "#define A 2\rkernel void k() {}\r// no final newline", "\f\v/* \xff\xfe */kernel void k() <% %>"};
    for (size_t i = 0; i < COUNT_OF(sources); i++) CHECK_EQ(lang_kernel_count(compiled(sources[i])), 1);
}

TEST(flags_define_macros_and_stay_text) {
    CHECK_TEXT(expansion_with("-DA -D B=x+y \"-DC=two words\" -D 'F(v)=v v' -DD=\\\"q\\\" -DGONE -UGONE", "",
                              "A B C F(3) D GONE"),
               "1 x+y two words 3 3 \"q\" GONE");
    CHECK_TEXT(expansion_with("-cl-fast-relaxed-math -cl-std=CL1.1", "", "__FAST_RELAXED_MATH__ __OPENCL_C_VERSION__"),
               "1 110");
    CHECK_OK(try_source("_Static_assert(sizeof 1.0 == 4, \"\");", "-cl-single-precision-constant -cl-mad-enable -w"));
}

TEST(includes_are_found_beside_their_file_and_then_in_the_folders) {
    const char *near = test_folder(), *far = test_folder();
    test_write_file(test_format("%s/a.h", near), "#pragma once\nkernel void near() {}\n");
    test_write_file(test_format("%s/a.h", far), "kernel void far() {}");
    const lang_module *module =
        compiled_at(test_format("%s/k.cl", near), "#include \"a.h\"\n#include \"./a.h\"\n#define A <a.h>\n#include A",
                    test_format("-I%s", far));
    CHECK_EQ(lang_kernel_count(module), 2);
    CHECK_TEXT(lang_kernel_at(module, 0)->name, "near");
    CHECK_TEXT(lang_kernel_at(module, 1)->name, "far");
}

TEST(pack_pragmas_and_attributes_lay_structs_out_as_the_host_does) {
    CHECK_OK(try_source("#define IS(x, n) _Static_assert((x) == n, #x);\n"
                        "_Pragma(\"pack(push, 2)\") struct a { char c; long l; };\n#pragma pack(pop)\n"
                        "struct b { char c; float3 v; short s __attribute__((aligned(32))); };\n"
                        "struct __attribute__((packed)) c { char c; int i; };\n"
                        "IS(sizeof(struct a), 10) IS(sizeof(struct b), 64) IS(__builtin_offsetof(struct b, v), 16)\n"
                        "IS(sizeof(struct c), 5) IS(sizeof(enum { X }), 4) IS((char)200, -56) IS(1 << 33, 2)",
                        NULL));
}
