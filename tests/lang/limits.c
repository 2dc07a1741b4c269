/* Sources at and past the front end's limits. */
#include "compiling.h"

#include <pthread.h>

/* `%1$d` in `part` is the repetition's number, and `%2$d` the next. */
static const char *repeated(const char *before, const char *part, int count, const char *middle, const char *closing,
                            const char *after) {
    text *source = new_text();
    text_add(source, before);
    for (int i = 0; i < count; i++) text_format(source, part, i, i + 1);
    text_add(source, middle);
    for (int i = 0; i < count; i++) text_add(source, closing);
    text_add(source, after);
    return source->data;
}

#define BODY "kernel void k(global int *p, int x) {"

TEST(nesting_past_the_limit_is_refused) {
    static const char *const shapes[][5] = {
        {"x = ", "(", "1", ")", ";}"},
        {"", "{", "", "}", "}"},
        {"x = ", "- ", "x", "", ";}"},
        {"x = ", "(int)", "x", "", ";}"},
        {"", "x = ", "1", "", ";}"},
        {"", "if (x) ", ";", "", "}"},
        {"x = ", "x ? 1 : ", "1", "", ";}"},
        {"int ", "*", "q", "", ";}"},
        {"int ", "(", "q", ")", ";}"},
        {"int q", "[1]", "", "", ";}"},
        {"int q = ", "{", "1", "}", ";}"},
        {"", "struct {", "int i;", "} m;", "}"},
        {"#define F(x) x\n", "F(", "", ")", ""},
        {"#if ", "!", "1", "", "\n#endif"},
        {"typedef int t0;", "typedef struct { t%1$d m; } t%2$d;", "", "", ""},
        {"} void f0() {}", "void f%2$d() { f%1$d(); }", "kernel void j() { f300(); }", "", ""}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const char *const *s = shapes[i];
        CHECK_ERROR(try_source(repeated(test_format("%s\n%s", BODY, s[0]), s[1], 300, s[2], s[3], s[4]), NULL),
                    SLC_LIMIT, "the limit of 256");
    }
}

TEST(growth_past_the_limits_is_refused) {
    CHECK_ERROR(try_source(repeated(BODY "x = x", " + x", 5000, "", "", ";}"), NULL), SLC_LIMIT, "chained operations");
    CHECK_ERROR(try_source(repeated("#define A0 x\n", "#define A%2$d A%1$d A%1$d\n", 60, "A60", "", ""), NULL),
                SLC_LIMIT, "tokens from macro expansion");
    CHECK_ERROR(try_source(repeated("#define J(x) x##x\n#define K(x) J(x)\n", "K(", 60, "a", ")", ""), NULL), SLC_LIMIT,
                "tokens from macro expansion");
    CHECK_ERROR(try_source(repeated("void f0() { barrier(0); }", "void f%2$d() { f%1$d(); f%1$d(); }", 60,
                                    "kernel void k() { f60(); }", "", ""),
                           NULL),
                SLC_LIMIT, "inlined");
    CHECK_ERROR(try_source(BODY "int a[1 << 20]; }", NULL), SLC_LIMIT, "bytes of private memory");
    CHECK_ERROR(try_source("typedef int a[1L << 40];", NULL), SLC_LIMIT, "bytes in an object");
    CHECK_ERROR(try_source("constant char a[] = {[1 << 29] = 1};", NULL), SLC_LIMIT, "initialized elements");
    const char *path = test_format("%s/self.h", test_folder());
    test_write_file(path, "#include __FILE__\n");
    CHECK_ERROR(try_source(test_format("#include \"%s\"", path), NULL), SLC_LIMIT, "nested includes");
}

static void *emit_everywhere(void *source) {
    lang_module *module;
    CHECK_OK(lang_compile(source, strlen(source), NULL, NULL, &module));
    for (lang_target target = LANG_CPU; target <= LANG_OPENCL; target++) {
        text code = {0};
        CHECK_OK(lang_emit(module, &(lang_emit_options){.target = target}, &code));
        text_free(&code);
    }
    lang_free(module);
    return NULL;
}

TEST(sources_near_the_limits_need_none_of_the_callers_stack) {
    const char *sources[] = {
        repeated(BODY "p[0] = x", " + p[%1$d]", 2000, "", "", ";}"),
        repeated(BODY, "if (x == %1$d) p[0] = %2$d; else ", 2000, ";", "", "}"),
        repeated(BODY "p[0] = ", "p[", 240, "x", "]", ";}"),
        repeated(BODY "switch (x) {", "case %1$d: ", 20000, "p[0] = 1;", "", "}}"),
        repeated("void f0() { barrier(0); }", "void f%2$d() { f%1$d(); }", 240, "kernel void k() { f240(); }", "", "")};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        pthread_t thread;
        CHECK_EQ(pthread_create(&thread, &attributes, emit_everywhere, (void *)sources[i]), 0);
        pthread_join(thread, NULL);
    }
    pthread_attr_destroy(&attributes);
}
