/* Kernels and builds do not depend on the state of the thread that calls: its floating-point mode, its locale, the
 * size of its stack, or the signals that its process group gets. */
#include "support/fixture.h"

#include <fenv.h>
#include <locale.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

static slc_kernel *only_kernel(const char *source) { return kernel_of(new_program(source), "k"); }

/* ---- Floating point ---- */

enum { TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };

static void use_default_mode(void *unused) {
    (void)unused;
    fesetenv(FE_DFL_ENV);
}

static void use_odd_mode(void) {
    test_defer(use_default_mode, NULL);
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(FE_DOWNWARD);
    feenableexcept(TRAPS);
#ifdef __x86_64__
    _mm_setcsr(_mm_getcsr() | 0x8040); /* flush to zero, and read subnormals as zero */
#endif
}

/* Each word differs in some other mode, or traps in it. */
static const char rounding_source[] = "kernel void k(global float *p, float one) {\n"
                                      "    p += 8 * get_global_id(0);\n"
                                      "    p[0] = 0.1f, p[1] = 1.0f / 3, p[2] = 1e30f * 1e30f, p[3] = 16777219;\n"
                                      "    p[4] = one - 0x1p-30f, p[5] = one * 0x1p-126f * one - 0x1.8p-126f;\n"
                                      "    p[6] = rint(one * 1.75f), p[7] = one / (one - 1);\n"
                                      "}\n";
static const uint32_t rounded[8] = {0x3dcccccd, 0x3eaaaaab, 0x7f800000, 0x4b800002,
                                    0x3f800000, 0x80400000, 0x40000000, 0x7f800000};

static void check_rounding(slc_kernel *kernel) {
    for (size_t items = 1; items <= 1 << 16; items *= 16) {
        slc_buffer *out = new_blank(items * sizeof rounded);
        for (int turn = 0; turn < 4; turn++) {
            CHECK_OK(slc_launch(the.queue, kernel, slc_range1(items), SLC_ARGS(slc_discard(out), slc_f32(1)), NULL));
            CHECK_OK(slc_queue_wait(the.queue));
            CHECK_WORDS(out, rounded[i % 8]);
        }
    }
}

DEVICE_TEST(kernels_and_literals_ignore_the_callers_floating_point_mode) {
    use_odd_mode();
    set_up_with((slc_context_options){0});
    check_rounding(only_kernel(rounding_source));
    CHECK_EQ(fegetround(), FE_DOWNWARD);
    CHECK_EQ(fetestexcept(TRAPS), 0);
#ifdef __x86_64__
    CHECK_EQ(fegetexcept(), TRAPS);
    CHECK_EQ(_mm_getcsr() & 0x8040, 0x8040);
#endif
}

TEST(kernels_leave_the_callers_exception_flags_alone) {
    set_up_with((slc_context_options){.cpu_threads = 1});
    feclearexcept(FE_ALL_EXCEPT);
    feraiseexcept(FE_INVALID);
    check_rounding(only_kernel(rounding_source));
    CHECK_EQ(fetestexcept(TRAPS), FE_INVALID);
}

static int round_downward(const slc_call *call) {
    (void)call;
    return fesetround(FE_DOWNWARD);
}

TEST(a_function_kernels_floating_point_mode_ends_with_its_call) {
    set_up_with((slc_context_options){.cpu_threads = 1});
    slc_kernel *changer = new_function_kernel(round_downward, "changer"), *kernel = only_kernel(rounding_source);
    slc_buffer *out = new_blank(sizeof rounded);
    gate *start = hold(the.queue, slc_discard(out), NULL);
    CHECK_OK(slc_launch(the.queue, changer, slc_range1(1), SLC_ARGS(slc_discard(out)), NULL));
    CHECK_OK(slc_launch(the.queue, kernel, slc_range1(1), SLC_ARGS(slc_discard(out), slc_f32(1)), NULL));
    open_gate(start, 0);
    CHECK_WORDS(out, rounded[i]);
    CHECK_EQ(fegetround(), FE_TONEAREST);
}

/* ---- Locale ---- */

static void use_plain_locale(void *unused) {
    (void)unused;
    setlocale(LC_NUMERIC, "C");
}

static void use_decimal_comma(void) {
    const char *folder = test_folder();
    test_write_file(test_format("%s/source", folder),
                    "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n");
    test_write_file(test_format("%s/characters", folder), "CHARMAP\n<U002C> \\x2c\nEND CHARMAP\n");
    test_setenv("LOCPATH", folder);
    /* It complains of the categories that are left out, and fails, but writes this one. */
    CHECK_NE(system("cd \"$LOCPATH\" && localedef -c -f ./characters -i ./source ./comma 2>/dev/null"), -1);
    CHECK(setlocale(LC_NUMERIC, "comma"));
    test_defer(use_plain_locale, NULL);
    CHECK_TEXT(test_format("%.1f", 0.5), "0,5");
}

TEST(literals_and_printf_have_a_decimal_point_in_any_locale) {
    set_up();
    use_decimal_comma();
    const char *path = test_format("%s/printed", test_folder());
    slc_kernel *kernel = only_kernel("kernel void k(float x) { printf(\"%.2f\", x * 1.5f); }");
    FILE *file = fopen(path, "w");
    int saved = dup(STDOUT_FILENO);
    CHECK(file && saved >= 0);
    fflush(stdout);
    dup2(fileno(file), STDOUT_FILENO);
    slc_status status = slc_launch(the.queue, kernel, slc_range1(1), SLC_ARGS(slc_f32(1)), NULL);
    if (!status) status = slc_queue_wait(the.queue);
    fflush(stdout);
    dup2(saved, STDOUT_FILENO);
    close(saved);
    fclose(file);
    CHECK_OK(status);
    CHECK_TEXT(test_read_file(path, NULL), "1.50");
}

/* ---- Stacks ---- */

enum { ITEMS = 16, TURNS = 8 };

typedef struct small_thread {
    const char *source;
    slc_buffer *out;
} small_thread;

static void *build_and_launch(void *data) {
    const small_thread *given = data;
    slc_program *program;
    slc_kernel *kernel;
    CHECK_OK(slc_program_create(the.context, &(slc_source){.data = given->source}, 1, &program));
    CHECK_OK(slc_program_kernel(program, "k", &kernel));
    for (int turn = 0; turn < TURNS; turn++) {
        CHECK_OK(slc_launch(the.queue, kernel, slc_range1(ITEMS), SLC_ARGS(slc_write(given->out)), NULL));
        CHECK_OK(slc_queue_wait(the.queue));
    }
    slc_release(kernel);
    slc_release(program);
    return NULL;
}

/* Gives a buffer that held i in word i. */
static slc_buffer *run_from_a_small_stack(const char *source) {
    small_thread given = {source, new_words(ITEMS, 0)};
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    CHECK_EQ(pthread_create(&thread, &attributes, build_and_launch, &given), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    return given.out;
}

/* `calls` of a function with an array of that many words, each of which adds one. */
static const char *private_source(int words, int calls) {
    const char *body = "";
    for (int i = 0; i < calls; i++) body = test_format("%s x = next(x);", body);
    return test_format("uint next(uint x) { uint a[%d]; for (int j = 0; j < %d; j++) a[j] = j + 1; return a[x]; }\n"
                       "kernel void k(global uint *p) { uint x = p[get_global_id(0)];%s p[get_global_id(0)] = x; }",
                       words, words, body);
}

TEST(private_memory_is_not_on_the_stack_of_whoever_waits) {
    set_up_with((slc_context_options){.cpu_threads = 1});
    slc_buffer *once = run_from_a_small_stack(private_source(250000, 1));
    slc_buffer *often = run_from_a_small_stack(private_source(15000, 24)); /* 11 MiB in a gang */
    CHECK_WORDS(once, i + TURNS);
    CHECK_WORDS(often, i + 24 * TURNS);
}

DEVICE_TEST(deep_nesting_builds_on_a_thread_with_a_small_stack) {
    set_up();
    const char *value = "x";
    for (int depth = 0; depth < 100; depth++) value = test_format("(x ^ (%s + 0) ^ x)", value);
    const char *source =
        "kernel void k(global uint *p) { uint x = p[get_global_id(0)]; p[get_global_id(0)] = %s + 1; }";
    slc_buffer *out = run_from_a_small_stack(test_format(source, value));
    CHECK_WORDS(out, i + TURNS);
}

/* ---- Signals ---- */

static void use_compiler_script(const char *commands) {
    const char *path = test_format("%s/cc", test_folder());
    test_write_file(path, test_format("#!/bin/sh\n%s\nexec cc \"$@\"\n", commands));
    CHECK(!chmod(path, 0700));
    test_setenv("SLUICE_CC", path);
}

TEST(a_build_whose_compiler_was_killed_is_tried_again) {
    set_up_with((slc_context_options){.cache_dir = ""});
    use_compiler_script("mkdir \"$0.ran\" 2>/dev/null && kill -KILL $$");
    CHECK_ERROR(slc_kernel_build(kernels.step, the.host, NULL), SLC_BUILD_FAILED, "signal 9");
    CHECK_OK(slc_kernel_build(kernels.step, the.host, NULL));
}

TEST(a_build_that_crashes_the_compiler_is_made_without_vector_code) {
    set_up_with((slc_context_options){.cache_dir = ""});
    use_compiler_script("mkdir \"$0.ran\" 2>/dev/null && echo 'internal compiler error' && exit 4");
    CHECK_OK(slc_kernel_build(kernels.step, the.host, NULL));
}

static atomic_int interruptions;

static void count_interruption(int signal_number) { interruptions += signal_number == SIGINT; }

/* A terminal sends it to a whole process group, so this case makes one of its own in a child. */
TEST(ctrl_c_does_not_spoil_a_build) {
    if (!is_child_case()) {
        CHECK_EQ(run_child_case(__func__), 0);
        return;
    }
    CHECK(!setpgid(0, 0));
    CHECK(!sigaction(SIGINT, &(struct sigaction){.sa_handler = count_interruption}, NULL));
    set_up_with((slc_context_options){.cache_dir = ""});
    use_compiler_script(test_format("kill -INT -%d", (int)getpid()));
    CHECK_OK(slc_kernel_build(kernels.step, the.host, NULL));
    CHECK_EQ(interruptions, 1);
}
