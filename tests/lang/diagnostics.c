/* What the front end says of faulty sources. */
#include "compiling.h"

TEST(an_error_shows_its_line_and_a_caret) {
    CHECK_STATUS(try_source("kernel void k(global int *x) {\n\tx[0] = /* \xc3\xa9 */ missing;\n}", NULL),
                 SLC_BUILD_FAILED);
    CHECK_TEXT(slc_last_error(), "t.cl:2:18: error: use of undeclared identifier 'missing'\n"
                                 "\tx[0] = /* \xc3\xa9 */ missing;\n"
                                 "\t               ^");
}

TEST(an_error_in_a_macro_shows_each_expansion) {
    CHECK_STATUS(try_source("#define INNER 1 + \\\n  nope\n#define OUTER (INNER)\nconstant int x = OUTER;", NULL),
                 SLC_BUILD_FAILED);
    CHECK_TEXT(slc_last_error(), "t.cl:4:18: error: use of undeclared identifier 'nope'\n"
                                 "constant int x = OUTER;\n"
                                 "                 ^\n"
                                 "t.cl:3:16: note: expanded from macro 'OUTER'\n"
                                 "#define OUTER (INNER)\n"
                                 "               ^\n"
                                 "t.cl:2:3: note: expanded from macro 'INNER'\n"
                                 "  nope\n"
                                 "  ^");
}

TEST(an_error_in_an_include_shows_the_way_there) {
    const char *folder = test_folder();
    test_write_file(test_format("%s/a.h", folder), "\n\nint f() { return; }\n");
    CHECK_ERROR(try_source("\n#include <a.h>", test_format("-I %s", folder)), SLC_BUILD_FAILED,
                test_format("In file included from t.cl:2:\n%s/a.h:3:11: error: non-void function", folder));
}

TEST(a_conflict_points_to_both_declarations) {
    CHECK_ERROR(try_source("int f(int);\nint f(float);", NULL), SLC_BUILD_FAILED, "t.cl:2:5: error: conflicting types");
    CHECK_CONTAINS(slc_last_error(), "t.cl:1:5: note: the earlier one is here");
}

TEST(a_very_long_line_is_shown_in_part) {
    CHECK_ERROR(try_source(test_format("%9000s@%9000s", "", ""), NULL), SLC_BUILD_FAILED, "t.cl:1:9001: error");
    CHECK_LT(strlen(slc_last_error()), 400);
}

/* A backquote marks where the caret belongs. */
typedef struct mistake {
    const char *source, *message;
} mistake;

static void check_mistakes(const char *around, const mistake *mistakes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char *source = test_format("%s%s%s", around, mistakes[i].source, *around ? "}" : ""),
             *mark = strchr(source, '`');
        size_t line = 1, column = 1;
        for (const char *at = source; at < mark; at++) column = *at == '\n' ? line++, 1 : column + 1;
        memmove(mark, mark + 1, strlen(mark));
        if (try_source(source, NULL) != SLC_BUILD_FAILED) FAIL("this was not refused: %s", source);
        CHECK_CONTAINS(slc_last_error(), test_format("t.cl:%zu:%zu: error: ", line, column));
        CHECK_CONTAINS(slc_last_error(), mistakes[i].message);
    }
}

TEST(mistakes_in_directives_are_named) {
    static const mistake mistakes[] = {
        {"#include `\"absent.h\"", "'absent.h' file not found"},
        {"#`if 1\n", "unterminated conditional"},
        {"#`endif", "#endif without #if"},
        {"#if 0\n#else\n#`elif 1\n#endif", "#elif after #else"},
        {"#if `1 / 0\n#endif", "divides by zero"},
        {"#if `1.5\n#endif", "floating point"},
        {"#`error no  good", "no good"},
        {"#`frobnicate", "invalid preprocessing directive"},
        {"#define F(a, `a)", "duplicate macro parameter"},
        {"#define F(a) `#b", "not followed by a macro parameter"},
        {"#define F(a) a `##", "either end"},
        {"#define F(a, b)\n`F(1)", "too few arguments to macro 'F'"},
        {"#define F(a)\nF(1`, 2)", "too many arguments to macro 'F'"},
        {"#define F(a)\n`F(1", "unterminated invocation"},
        {"#define F(a, b) a##b\nF(`+, x)", "pasting formed '+x'"},
        {"`/* open", "unterminated /* comment"},
        {"constant char s[] = `\"open;", "missing terminating \""},
        {"`\xff\xfek", "UTF-16"},
        {"int `\xe2\x80\x9cx", "unexpected byte 0xe2"},
    };
    check_mistakes("", mistakes, COUNT_OF(mistakes));
}

TEST(mistakes_in_declarations_are_named) {
    static const mistake mistakes[] = {
        {"kernel void k(`read_only image2d_t i) {}", "'read_only': images and samplers are not supported"},
        {"constant `sampler_t s = 0;", "'sampler_t': images and samplers"},
        {"kernel void k(int *`p) {}", "must point to global, constant or local"},
        {"kernel void k(bool `b) {}", "kernel parameter"},
        {"kernel int `k() { return 0; }", "void return type"},
        {"int `counter = 0;", "must reside in constant address space"},
        {"constant int `n;", "must be initialized"},
        {"int f(void); constant int n = `f();", "not a compile-time constant"},
        {"`flaot f();", "unknown type name 'flaot'"},
        {"struct s { int a `: 3; };", "bit-fields"},
        {"struct s { int a, `a; };", "duplicate member 'a'"},
        {"struct s { struct s `inner; };", "incomplete type"},
        {"void f(int (`*g)(int));", "pointers to functions"},
        {"void f(int n, `...);", "variadic"},
        {"void f() { local int `x; }", "only a kernel can declare a local variable"},
        {"constant int a[2] = {1, 2, `3};", "excess elements"},
        {"int f(int n) { return n ? `f(n - 1) : 0; } kernel void k() { f(1); }", "recursively"},
        {"int f(void); kernel void k() { `f(); }", "'f' is never defined"},
        {"int __attribute__((`overloadable)) f(int);", "cannot be ignored"},
    };
    check_mistakes("", mistakes, COUNT_OF(mistakes));
}

TEST(mistakes_in_statements_are_named) {
    static const mistake mistakes[] = {
        {"n = 1` n = 2;", "expected ';'"},
        {"int a[`n];", "must be an integer constant"},
        {"local int `t = 0;", "cannot have an initializer"},
        {"half h = 1; h `%= 2;", "invalid operands"},
        {"int *p = `out;", "changes the address space"},
        {"in[0] `= 1;", "read-only"},
        {"int4 i = `v;", "vectors need convert_ or as_"},
        {"v = `(float4)(1, 2, 3);", "needs 4 elements, not 3"},
        {"v.xx `= 1;", "duplicate components"},
        {"v.lo.`z = 1;", "'z' does not name components of 'float2'"},
        {"`&v.x;", "address of vector element"},
        {"v `% v;", "invalid operands to binary expression ('float4' and 'float4')"},
        {"v `+ v.xy;", "invalid operands"},
        {"if (`v) return;", "scalar type"},
        {"`as_int(v);", "sizes of 'int' and 'float4' must match"},
        {"`convert_int2(v);", "no matching function for call to 'convert_int2(float4)'"},
        {"`atomic_add(&n, 1);", "no matching function"},
        {"`abs(1.5f);", "no matching function"},
        {"`sqrtf(2);", "undeclared identifier 'sqrtf'"},
        {"`__to_half(1.0f, 0);", "undeclared identifier"},
        {"`read_imagef(0);", "'read_imagef': images and samplers"},
        {"`printf(\"%d\", 1.5f);", "%d cannot print"},
        {"`printf(\"%v2hlf\", v);", "expects 2 components"},
        {"`printf(\"%d %d\", n);", "more conversions"},
        {"`printf(\"%n\", out);", "invalid conversion '%n'"},
        {"`break;", "not in loop or switch"},
        {"goto `nowhere;", "undeclared label 'nowhere'"},
        {"switch (n) { case 1: `case 2 - 1:; }", "duplicate case value"},
        {"n = `09;", "invalid suffix"},
        {"n = `99999999999999999999;", "too large"},
    };
    check_mistakes("kernel void k(global int *out, global const int *in, float4 v, int n) {\n", mistakes,
                   COUNT_OF(mistakes));
}

TEST(a_bad_flag_is_quoted) {
    CHECK_ERROR(try_source("", "-cl-make-it-so"), SLC_INVALID, "\"-cl-make-it-so\" is not known");
    CHECK_ERROR(try_source("", "-D"), SLC_INVALID, "needs a value");
    CHECK_ERROR(try_source("", "-D 1=2"), SLC_INVALID, "needs a macro's name");
    CHECK_ERROR(try_source("", "-I 'open"), SLC_INVALID, "unclosed quote");
    CHECK_ERROR(try_source("", "'-DA=1\n#error smuggled'"), SLC_INVALID, "line break");
}
