/* Finding, running and not running the system's C compiler. */
#include "backends/cpu/compiler.h"
#include "support/test.h"

#include <dlfcn.h>
#include <math.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const no_flags[] = {NULL};

static void close_cache(void *opened) { cache_close(opened); }
static void close_library(void *library) { dlclose(library); }

static cpu_device *cached_device(void) {
    cpu_device *device = test_memory(sizeof *device);
    CHECK(!cache_open(test_folder(), &device->cache));
    test_defer(close_cache, device->cache);
    return device;
}

static slc_status load_source(cpu_device *device, const char *source, const char *const *flags, void **library) {
    return compiler_load(device, &(text){.data = (char *)source, .size = strlen(source)}, flags, 1, library);
}

static int answer_of(cpu_device *device, const char *value, const char *const *flags) {
    void *library;
    if (load_source(device, test_format("const int answer = %s;", value), flags, &library)) FAIL("%s", error_message());
    test_defer(close_library, library);
    return *(const int *)dlsym(library, "answer");
}

static const char *failure_of(const char *source) {
    void *library;
    CHECK_EQ(load_source(cached_device(), source, no_flags, &library), SLC_BUILD_FAILED);
    return error_message();
}

/* Makes a script the compiler, under a name that a shell would take apart. */
static const char *use_script(const char *commands) {
    const char *path = test_format("%s/my cc; $x", test_folder());
    test_write_file(path, test_format("#!/bin/sh\n%s\n", commands));
    CHECK(!chmod(path, 0700));
    test_setenv("SLUICE_CC", path);
    return path;
}

TEST(a_cache_hit_does_not_run_the_compiler) {
    const char *log = test_format("%s/runs", test_folder());
    use_script(test_format("echo run >> '%s'; exec cc \"$@\"", log));
    cpu_device *device = cached_device();
    CHECK_EQ(answer_of(device, "7", no_flags), 7);
    CHECK_EQ(answer_of(device, "7", no_flags), 7);
    CHECK_TEXT(test_read_file(log, NULL), "run\n");
    CHECK_EQ(device->base.counters[SLC_KERNEL_BUILDS], 1);
}

TEST(a_warm_cache_needs_no_compiler) {
    cpu_device *device = cached_device();
    CHECK_EQ(answer_of(device, "7", no_flags), 7);
    const char *script = use_script("exec cc \"$@\"");
    CHECK_EQ(answer_of(device, "8", no_flags), 8);
    CHECK(!unlink(script));
    test_setenv("SLUICE_CC", NULL);
    test_setenv("PATH", test_folder());
    CHECK_EQ(answer_of(device, "7", no_flags), 7);
    CHECK_EQ(answer_of(device, "8", no_flags), 8);
    CHECK_CONTAINS(failure_of("const int answer = 9;"), "no C compiler");
}

TEST(libraries_that_are_loaded_together_stay_apart) {
    cpu_device *device = cached_device();
    for (int i = 0; i < 300; i++) CHECK_EQ(answer_of(device, i % 3 ? "1" : "2", no_flags), i % 3 ? 1 : 2);
}

TEST(other_flags_or_a_changed_compiler_miss_the_cache) {
    const char *script = use_script("exec cc -DA=1 \"$@\"");
    cpu_device *device = cached_device();
    CHECK_EQ(answer_of(device, "A + B", (const char *[]){"-DB=1", NULL}), 2);
    CHECK_EQ(answer_of(device, "A + B", (const char *[]){"-DB=2", NULL}), 3);
    test_write_file(script, "#!/bin/sh\nexec cc -DA=10 \"$@\"\n");
    CHECK_EQ(answer_of(device, "A + B", (const char *[]){"-DB=2", NULL}), 12);
}

static const char *disguise = "";

// NOLINTBEGIN(bugprone-reserved-identifier): --wrap dictates the names
void __real_processor_identify(text *key);
void __wrap_processor_identify(text *key) {
    __real_processor_identify(key);
    text_add(key, disguise);
}
// NOLINTEND(bugprone-reserved-identifier)

/* As when machines share a home folder. */
TEST(another_processor_misses_the_cache) {
    cpu_device *device = cached_device();
    const char *processors[] = {"", " and another feature", ""};
    for (size_t i = 0; i < COUNT_OF(processors); i++) {
        disguise = processors[i];
        CHECK_EQ(answer_of(device, "7", no_flags), 7);
        CHECK_EQ(device->base.counters[SLC_KERNEL_BUILDS], i ? 2 : 1);
    }
}

static void offer_zig(void) {
    if (!*EXTRAS) SKIP("ziglang was not found");
    test_setenv("SLUICE_CC", NULL);
    test_setenv("SLUICE_PACKAGE_PATH", test_format("%s/none::%s", test_folder(), EXTRAS));
}

TEST(zig_from_a_package_serves_where_there_is_no_other_compiler) {
    offer_zig();
    const char *home = test_format("%s/home", test_folder());
    test_setenv("PATH", test_folder());
    test_setenv("HOME", home);
    test_setenv("XDG_CACHE_HOME", NULL);
    static const char source[] = "#if SLC_PART == 0\n"
                                 "double cbrt(double);\n"
                                 "double root(double x) { return cbrt(x) + __clang__; }\n"
                                 "#endif\n";
    for (unsigned parts = 1; parts <= 2; parts++) {
        void *library;
        text code = {.data = (char *)source, .size = sizeof source - 1};
        const char *flags[] = {test_format("-DPARTS=%u", parts), "-lm", NULL};
        CHECK_OK(compiler_load(cached_device(), &code, flags, parts, &library));
        test_defer(close_library, library);
        CHECK_NEAR(((double (*)(double))dlsym(library, "root"))(27), 4, 1e-9);
        CHECK(dlsym(library, "cbrt")); /* which only a library that it was linked with can give */
    }
    CHECK(access(home, F_OK)); /* Zig has started no cache of its own */
    CHECK_CONTAINS(failure_of("int x = ;"), "expected expression");
}

/* Zig's clang is far newer than the system's, and has dropped some of the built-ins that vector code calls. */
TEST(zig_builds_vector_code) {
    static const char source[] = "kernel void k(global const half *in, global double *out) {\n"
                                 "    size_t i = get_global_id(0);\n"
                                 "    float x = vload_half(i, in), y = vload_half4(i, in).w;\n"
                                 "    out[i] = floor(fma(sqrt(x), y, 0.5f));\n"
                                 "}\n"
                                 "kernel void wide(global double *x) {\n"
                                 "    x[get_global_id(0)] = fma(sqrt(x[get_global_id(0)]), 2, 1);\n"
                                 "}\n";
    enum { ITEMS = 16, NINE = 0x4880 /* as a half */ };
    offer_zig();
    test_setenv("PATH", test_folder());
    lang_module *module;
    text code = {0};
    void *library;
    CHECK_OK(lang_compile(source, strlen(source), NULL, NULL, &module));
    CHECK_OK(lang_emit(module, &(lang_emit_options){.vector_bytes = 32, .always_gangs = true}, &code));
    CHECK_OK(compiler_load(cached_device(), &code, lang_cpu_flags(module), 1, &library));
    test_defer(close_library, library);

    uint16_t in[4 * ITEMS];
    double out[ITEMS];
    for (size_t i = 0; i < COUNT_OF(in); i++) in[i] = NINE;
    const void *block[] = {in, out, NULL, NULL};
    lang_cpu_range range = {1, {ITEMS, 1, 1}, {1, 1, 1}, {0}, NULL};
    for (size_t k = 0; k < 2; k++) {
        const lang_cpu_kernel *exported = dlsym(library, lang_kernel_at(module, k)->symbol);
        exported->entry(block + k, &range, (size_t[3]){0}, (size_t[]){ITEMS, 1, 1}, NULL,
                        test_memory(exported->scratch_size + 1));
    }
    for (size_t i = 0; i < ITEMS; i++) CHECK_NEAR(out[i], 2 * sqrt(27) + 1, 1e-12);
    text_free(&code);
    lang_free(module);
}

TEST(the_systems_compiler_comes_before_zig) {
    offer_zig();
    CHECK_CONTAINS(failure_of("int x = ;"), "/cc made no library");
}

TEST(a_missing_compiler_is_named) {
    test_setenv("SLUICE_CC", "no-such-cc");
    CHECK_CONTAINS(failure_of("int x;"), "SLUICE_CC is \"no-such-cc\"");
    test_setenv("SLUICE_CC", NULL);
    test_setenv("PATH", test_folder());
    CHECK_CONTAINS(failure_of("int x;"), "no C compiler");
}

TEST(a_failing_compiler_is_quoted) {
    use_script("echo said; echo complained >&2; exit 3");
    CHECK_CONTAINS(failure_of("int x;"), "(exit status 3)\nsaid\ncomplained");
    use_script("exit 0");
    CHECK_CONTAINS(failure_of("int x;"), "made no library");
}

/* As when the linker is killed, in a program that cannot see how its children end. */
TEST(part_of_a_library_is_not_loaded) {
    use_script("cc \"$@\"; while [ \"$1\" != -o ]; do shift; done; truncate -s 5000 \"$2\"");
    CHECK_CONTAINS(failure_of("int x;"), "only part of a library");
}

TEST(a_build_leaves_no_files) {
    const char *folder = test_format("%s/temporary", test_folder());
    cpu_device *device = cached_device();
    CHECK(!mkdir(folder, 0700));
    test_setenv("TMPDIR", folder);
    CHECK_EQ(answer_of(device, "5", no_flags), 5);
    void *library;
    CHECK_EQ(load_source(device, "not C", no_flags, &library), SLC_BUILD_FAILED);
    CHECK(!rmdir(folder));
    CHECK_EQ(load_source(device, "int x;", no_flags, &library), SLC_IO_FAILED);
    CHECK_CONTAINS(error_message(), folder);
}

TEST(a_program_that_ignores_its_children_can_build) {
    signal(SIGCHLD, SIG_IGN);
    CHECK_EQ(answer_of(cached_device(), "9", no_flags), 9);
    CHECK_CONTAINS(failure_of("int x = undeclared_name;"), "undeclared_name");
    signal(SIGCHLD, SIG_DFL);
}

/* As in permutations.c. gcc prefers that width by itself on a processor that it does not know. */
TEST(scalar_code_keeps_its_order_where_the_compiler_prefers_wide_vectors) {
#ifndef __x86_64__
    SKIP("does not apply: it is about AVX-512");
#endif
    static const char source[] =
        "kernel void k(global double *out, global const double *in) {\n"
        "    double a = in[0], b = in[1], c = in[3], d = in[4], e = in[5], f = in[6], g = in[7];\n"
        "    out[0] = a, out[1] = b, out[2] = f, out[3] = c;\n"
        "    out[4] = d, out[5] = e, out[6] = f, out[7] = g;\n"
        "}\n";
    lang_module *module;
    text code = {0};
    void *library;
    CHECK_OK(lang_compile(source, strlen(source), NULL, NULL, &module));
    CHECK_OK(lang_emit(module, &(lang_emit_options){0}, &code));
    CHECK_OK(
        compiler_load(cached_device(), &code, (const char *[]){"-O3", "-mprefer-vector-width=512", NULL}, 1, &library));
    test_defer(close_library, library);

    double in[] = {0, 1, 2, 3, 4, 5, 6, 7}, out[COUNT_OF(in)];
    const lang_cpu_kernel *exported = dlsym(library, lang_kernel_at(module, 0)->symbol);
    exported->entry((const void *[]){out, in}, &(lang_cpu_range){1, {1, 1, 1}, {1, 1, 1}, {0}, NULL}, (size_t[3]){0},
                    (size_t[]){1, 1, 1}, NULL, test_memory(exported->scratch_size + 1));
    for (size_t i = 0; i < COUNT_OF(in); i++) CHECK_EQ(out[i], i == 2 ? 6 : i);
    text_free(&code);
    lang_free(module);
}
