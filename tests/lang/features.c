/* What a source sees of its device's features, and what its kernels need. */
#include "compiling.h"

static void free_module(void *module) { lang_free(module); }

static const lang_module *compiled_for(lang_features features, const char *source) {
    lang_module *module;
    CHECK_OK(lang_compile_for(&(lang_source){source, strlen(source), .path = "t.cl", .flags = "-cl-std=CL3.0"},
                              features, &module));
    test_defer(free_module, module);
    return module;
}

TEST(a_feature_has_its_macros_only_where_the_device_has_it) {
    static const char *const tests[] = {"#ifdef %s", "#if defined(%s)", "#if %s",
                                        "#define JOIN(a, b) a##b\n#if JOIN(%s,)"};
    for (lang_features feature = 1; feature < LANG_HAS_ALL; feature *= 2) {
        char *macros = test_format("%s", lang_feature_macros(feature)), *rest;
        for (const char *name = strtok_r(macros, " ", &rest); name; name = strtok_r(NULL, " ", &rest))
            for (size_t i = 0; i < COUNT_OF(tests); i++) {
                const char *mark = strstr(tests[i], "%s");
                const char *source = test_format("%.*s%s%s\nkernel void k() {}\n#endif", (int)(mark - tests[i]),
                                                 tests[i], name, mark + 2);
                const lang_module *with = compiled_for(feature, source);
                CHECK_EQ(lang_kernel_count(with), 1);
                CHECK_EQ(lang_kernel_count(compiled_for(LANG_HAS_ALL & ~feature, source)), 0);
                CHECK(lang_suits(with, LANG_HAS_ALL) && !lang_suits(with, 0));
            }
    }
}

TEST(a_source_that_tests_no_feature_suits_every_device) {
    CHECK(lang_suits(compiled("kernel void k(global double *x) { *x = exp(*x) * 0.5f; }"), 0));
}

TEST(without_double_literals_are_floats) {
    static const char source[] =
        "kernel void narrow(global float *x) { x[0] = pown(x[1] * 0.5, 2) + rootn(x[1], 3); }\n"
        "kernel void wide(global double *x) { *x = 1; }";
    const lang_module *module = compiled_for(0, source);
    CHECK_EQ(lang_kernel_at(module, 0)->needs, 0);
    CHECK_EQ(lang_kernel_at(module, 1)->needs, LANG_HAS_DOUBLE);
    CHECK(!lang_suits(module, LANG_HAS_DOUBLE));
    CHECK_EQ(lang_kernel_at(compiled(source), 0)->needs, LANG_HAS_DOUBLE);
}

TEST(a_kernel_needs_what_its_callees_need) {
    const lang_module *module = compiled("void add(global long *x) { atom_inc(x); }\n"
                                         "kernel void wide(global long *x) { add(x); }\n"
                                         "kernel void narrow(global int *x) { atom_inc(x); }");
    CHECK_EQ(lang_kernel_at(module, 0)->needs, LANG_HAS_LONG_ATOMICS);
    CHECK_EQ(lang_kernel_at(module, 1)->needs, 0);
}

TEST(a_driver_must_list_every_extension_of_a_feature) {
    CHECK(lang_features_listed("cl_khr_int64_extended_atomics  x cl_khr_int64_base_atomics") & LANG_HAS_LONG_ATOMICS);
    CHECK(!(lang_features_listed("cl_khr_int64_base_atomics cl_khr_int64_extended_atomics2") & LANG_HAS_LONG_ATOMICS));
}
