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
        {"kernel void k(`read_only int i) {}", "can only be used for an image"},
        {"struct s { image2d_t `i; };", "can only be used as a function's parameter"},
        {"kernel void k(image2d_t i) { `write_imagef(i, (int2)0, 0); }", "that image cannot be written"},
        {"kernel void k(image2d_t i) { `read_imagef(i, (int4)0); }", "its coordinates must be 'int2'"},
        {"void f(image3d_t i); kernel void k(image2d_t i) { f(`i); }", "cannot convert 'read_only image2d_t'"},
        {"kernel void k(image2d_t i) { if (`i + 1) return; }", "can only be passed to a function"},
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
        {"int __attribute__((`mode(QI))) f(int);", "cannot be ignored"},
        {"#define O __attribute__((overloadable))\nint O f(long); int O f(float); int g() { return `f(1); }",
         "ambiguous"},
        {"#define O __attribute__((overloadable))\nint O f(int2); int g(int4 v) { return `f(v); }",
         "no matching function for call to 'f(int4)'"},
        {"#define O __attribute__((overloadable))\nint O f(int); float O `f(int);", "conflicting types"},
        {"struct s { int `a[], b; };", "must be the last"},
        {"constant int a[4] = {`[2 ... 1] = 0};", "range is empty"},
        {"constant int a = (`{ 1; });", "only inside a function"},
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
        {"`read_imagef(0);", "its first argument must be an image"},
        {"`printf(\"%d\", 1.5f);", "%d cannot print"},
        {"`printf(\"%v2hlf\", v);", "expects 2 components"},
        {"`printf(\"%d %d\", n);", "more conversions"},
        {"`printf(\"%n\", out);", "invalid conversion '%n'"},
        {"`break;", "not in loop or switch"},
        {"goto `nowhere;", "undeclared label 'nowhere'"},
        {"switch (n) { case 1: `case 2 - 1:; }", "duplicate case value"},
        {"switch (n) { case -1 ... 4: `case 4:; }", "duplicate case value"},
        {"n = ({ `return; 1; });", "out of a statement expression"},
        {"for (;;) n = ({ `break; 1; });", "out of a statement expression"},
        {"int a[4] = {`[0 ... 3] = n++};", "side effects"},
        {"n = `_Generic(v, int: 1);", "no association for type 'float4'"},
        {"`atomic_fetch_add(&n, 1);", "call to 'atomic_fetch_add(int *, int)'"},
        {"`atomic_load_explicit(out);", "no matching function"},
        {"asm(\"x\" : `\"r\"(n));", "not a constraint for an output"},
        {"asm(\"x\" :: `\"r\\\"\"(n));", "not a constraint for an input"},
        {"asm(\"x\" :: \"f\"(`v));", "differ in size"},
        {"asm(\"x\" :: \"n\"(`n));", "must be an integer constant"},
        {"n = `09;", "invalid suffix"},
        {"n = `99999999999999999999;", "too large"},
    };
    check_mistakes("kernel void k(global int *out, global const int *in, float4 v, int n) {\n", mistakes,
                   COUNT_OF(mistakes));
}

static size_t count_of(const char *log, const char *word) {
    size_t count = 0;
    for (; (log = strstr(log, word)); log++) count++;
    return count;
}

TEST(a_build_reports_each_error_and_none_that_follows_from_another) {
    CHECK_STATUS(try_source("struct s { flaot x; } v = {1};\n"
                            "int f(int n) {\n"
                            "    doubel d = 1;\n"
                            "    for (int i = 0; i < m; i++) { n += i; }\n"
                            "    if (n +) { goto end; } else n = 2;\n"
                            "    do n.x++; while (n);\n"
                            "    { n = d + m; n = n[1]; }\n"
                            "    return n\n"
                            "}\n"
                            "void g(intt n) { return; }\n"
                            "kernel void k() { g(1); f(1, 2); }\n",
                            NULL),
                 SLC_BUILD_FAILED);
    static const int lines[] = {1, 3, 4, 5, 6, 7, 8, 10, 11};
    for (size_t i = 0; i < COUNT_OF(lines); i++) CHECK_CONTAINS(slc_last_error(), test_format("t.cl:%d:", lines[i]));
    CHECK_EQ(count_of(slc_last_error(), ": error: "), COUNT_OF(lines));
}

TEST(a_build_stops_at_twenty_errors) {
    text *source = new_text();
    for (int i = 0; i < 100; i++) text_format(source, "constant int a%d = b%d;\n", i, i);
    CHECK_STATUS(try_source(text_string(source), NULL), SLC_BUILD_FAILED);
    CHECK_EQ(count_of(slc_last_error(), ": error: "), 20);
}

TEST(likely_mistakes_get_warnings) {
    static const mistake mistakes[] = {
        {"void f(int n) { if (n = 1) n++; }", "did you mean '=='"},
        {"void f(int n) { n == 1; }", "did you mean '='"},
        {"void f(int n) { if (n); { n++; } }", "empty body"},
        {"void f() { float2 v = (1, 2); }", "a vector literal needs its type"},
        {"void f(int *p) { float *q = p; }", "incompatible pointer types"},
        {"void f(const int *p) { int *q = p; }", "discards const"},
        {"void f() { int n = 1.5f; }", "changes the value 1.5"},
        {"void f() { uchar n = 256; }", "changes the value 256"},
        {"void f() { int a[4]; a[4] = 0; }", "index 4 is past the end"},
        {"int f(int n) { return n / 0; }", "division by zero"},
        {"int *f() { int n; return &n; }", "the address of 'n' is returned"},
        {"int f(int n) { if (n) return 1; }", "does not return a value"},
        {"int f() { int n; return n + 1; }", "'n' is read, but is never given a value"},
        {"#define A 1\n#define A 2", "'A' macro redefined"},
        {"#pragma OPENCL EXTENSION cl_khr_fp46 : enable", "unknown OpenCL extension 'cl_khr_fp46'"},
    };
    for (const mistake *each = mistakes; each < mistakes + COUNT_OF(mistakes); each++) {
        CHECK_CONTAINS(lang_log(compiled(each->source)), each->message);
        CHECK_TEXT(lang_log(compiled_at("t.cl", each->source, "-w -Werror")), "");
        CHECK_STATUS(try_source(each->source, "-Werror"),
                     strstr(each->message, "never given") ? SLC_OK : SLC_BUILD_FAILED);
    }
}

TEST(their_sound_twins_get_none) {
    CHECK_TEXT(lang_log(compiled("#define A 1\n#define A 1\n#define M_PI 3\n"
                                 "int f(int n, int *p) {\n"
                                 "    int a[4], unset, *end = &a[4];\n"
                                 "    uint *q = p; const void *any = p; char c = 255; (void)unset;\n"
                                 "    if ((n = 1)) n = sizeof(unset) + 2.0f;\n"
                                 "    while (n--) ;\n"
                                 "    for (;;) if (n) return a[3];\n"
                                 "}\n"
                                 "int g(int n) { switch (n) { case 1: return 1; default: return 2; } }")),
               "");
}

TEST(a_bad_flag_is_quoted) {
    CHECK_ERROR(try_source("", "-cl-make-it-so"), SLC_INVALID, "\"-cl-make-it-so\" is not known");
    CHECK_ERROR(try_source("", "-D"), SLC_INVALID, "needs a value");
    CHECK_ERROR(try_source("", "-D 1=2"), SLC_INVALID, "needs a macro's name");
    CHECK_ERROR(try_source("", "-I 'open"), SLC_INVALID, "unclosed quote");
    CHECK_ERROR(try_source("", "'-DA=1\n#error smuggled'"), SLC_INVALID, "line break");
}
