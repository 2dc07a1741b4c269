/* Processes that exit or fork while drivers and their compilers are at work. Each case runs in a process of its own. */
#include "support/fixture.h"

#include <sys/wait.h>
#include <unistd.h>

enum { ITEMS = 256, LAUNCHES = 3200 };

/* Nothing here is ever released. */
static struct {
    slc_context *context;
    slc_queue *queue;
    slc_buffer *buffer;
    atomic_int programs; /* that have been handed to a driver */
} own;

static void start(const char *cache_dir) {
    test_time_limit(50);
    slc_context_options options = {.devices = fixture_selector(), .discrete_cpus = 1, .cache_dir = cache_dir};
    CHECK_OK(slc_context_create(&options, &own.context));
    CHECK_OK(slc_queue_create(device_under_test(own.context), 0, &own.queue));
    CHECK_OK(slc_buffer_create(own.context, ITEMS * sizeof(float), test_memory(ITEMS * sizeof(float)), &own.buffer));
}

/* A new program, in a loop whose argument changes. On a GPU that has a graph built, and a variant compiled, in the
 * background. Once exit has begun any call may fail. */
static bool run_a_loop(void) {
    static const char source[] =
        "kernel void k(global float *x, float v) { size_t i = get_global_id(0); x[i] = sin(x[i]) + pow(v, x[i]); }";
    static slc_program *program;
    static slc_kernel *kernel;
    slc_release(kernel);
    slc_release(program);
    kernel = NULL, program = NULL;
    if (slc_program_create(own.context, &(slc_source){.data = source}, 1, &program) ||
        slc_program_kernel(program, "k", &kernel))
        return false;
    own.programs++;
    for (int i = 0; i < LAUNCHES; i++) {
        if (slc_launch(own.queue, kernel, slc_range1(ITEMS), SLC_ARGS(slc_write(own.buffer), slc_f32(i * 1e-6f)), NULL))
            return false;
        if (i % 50 == 49 && slc_queue_wait(own.queue)) return false;
    }
    return true;
}

static void *run_loops(void *unused) {
    while (run_a_loop()) {
    }
    return unused;
}

static void *exit_at_the_moment(void *idle_queue) {
    CHECK_OK(slc_queue_wait(idle_queue));
    const char *moment = getenv("MOMENT");
    EVENTUALLY(own.programs);
    test_sleep_ms(moment ? (unsigned)strtoul(moment, NULL, 10) : 0);
    exit(CHILD_STATUS);
}

/* With no cache, so that compilers really run. A GPU has more phases to be caught in. */
static void check_exits_at_moments(const char *name) {
    bool is_gpu = on_backend("cuda") || on_backend("hip");
    test_setenv("POCL_KERNEL_CACHE", "0");
    test_setenv("POCL_CACHE_DIR", test_folder());
    test_setenv("TMPDIR", test_folder());
    for (unsigned moment = 30; moment < (is_gpu ? 400 : 40); moment += 110) {
        test_setenv("MOMENT", test_format("%u", moment));
        check_child_exits(name);
    }
}

static void run_beside(void *(*on_another_thread)(void *), void *(*on_this_one)(void *)) {
    pthread_t thread;
    slc_queue *idle = NULL;
    start("");
    CHECK_OK(slc_queue_create(device_under_test(own.context), 0, &idle));
    CHECK_EQ(pthread_create(&thread, NULL, on_another_thread, idle), 0);
    CHECK_EQ(pthread_detach(thread), 0);
    on_this_one(idle);
    for (;;) pause();
}

DEVICE_TEST(the_main_thread_exits_while_another_builds_and_launches) {
    if (is_child_case()) run_beside(run_loops, exit_at_the_moment);
    check_exits_at_moments(__func__);
}

DEVICE_TEST(another_thread_exits_while_the_main_one_builds_and_launches) {
    if (on_backend("cpu")) SKIP("does not apply: no driver is torn down");
    if (is_child_case()) run_beside(exit_at_the_moment, run_loops);
    check_exits_at_moments(__func__);
}

DEVICE_TEST(a_process_exits_right_after_a_loop) {
    if (!on_backend("cuda") && !on_backend("hip")) SKIP("does not apply: nothing is compiled in the background");
    if (!is_child_case()) {
        check_child_exits(__func__);
        return;
    }
    start("");
    CHECK(run_a_loop());
    exit(CHILD_STATUS);
}

/* ---- Fork ---- */

static void check_that_it_works(slc_device *device, slc_context *context) {
    slc_queue *queue = NULL;
    slc_program *program = NULL;
    slc_kernel *kernel = NULL;
    slc_buffer *x = NULL;
    CHECK_OK(slc_queue_create(device, 0, &queue));
    CHECK_OK(slc_program_create(context, &(slc_source){.data = fixture_source}, 1, &program));
    CHECK_OK(slc_program_kernel(program, "take_step", &kernel));
    CHECK_OK(slc_buffer_create(context, BYTES, host_words(WORDS, 0), &x));
    CHECK_OK(slc_launch(queue, kernel, slc_range1(WORDS), SLC_ARGS(slc_write(x), slc_i32(3)), NULL));
    CHECK_WORDS(x, stepped(i, 3));
}

/* `refused` is the back end that the child's context must leave out, or NULL. */
static void check_forked_child(const char *refused) {
    fflush(NULL);
    pid_t child = fork();
    if (!child) {
        alarm(30);
        slc_context *context = NULL;
        CHECK_OK(
            slc_context_create(&(slc_context_options){.devices = fixture_selector(), .discrete_cpus = 1}, &context));
        if (refused) CHECK_CONTAINS(slc_backend_problem(context, refused), "before fork");
        check_that_it_works(refused ? slc_device_at(context, 0) : device_under_test(context), context);
        exit(CHILD_STATUS);
    }
    int status = 0;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK(WIFEXITED(status));
    CHECK_EQ(WEXITSTATUS(status), CHILD_STATUS);
}

DEVICE_TEST(a_forked_childs_context_works_or_says_why_not) {
    if (under_sanitizer()) SKIP("does not apply: sanitizers do not support threads in a forked child");
    if (!is_child_case()) {
        check_child_exits(__func__);
        return;
    }
    check_forked_child(NULL);
    start(NULL);
    slc_device *device = device_under_test(own.context);
    check_that_it_works(device, own.context);
    check_forked_child(on_backend("cpu") || on_backend("simulated") ? NULL : slc_device_describe(device)->backend);
    check_that_it_works(device, own.context);
    exit(CHILD_STATUS);
}
