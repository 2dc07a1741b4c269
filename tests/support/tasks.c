/* The fixture's tasks, threads and child processes. */
#include "support/fixture.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static void open_at_the_end(void *data) { open_gate(data, 0); }

gate *new_gate(void) {
    gate *made = test_memory(sizeof *made);
    CHECK_EQ(pthread_mutex_init(&made->lock, NULL), 0);
    CHECK_EQ(pthread_cond_init(&made->opened, NULL), 0);
    test_defer(open_at_the_end, made);
    return made;
}

void open_gate(gate *opening, int result) {
    pthread_mutex_lock(&opening->lock);
    if (!opening->is_open) opening->result = result;
    opening->is_open = true;
    pthread_cond_broadcast(&opening->opened);
    pthread_mutex_unlock(&opening->lock);
}

int pass_gate(gate *passing) {
    pthread_mutex_lock(&passing->lock);
    passing->entered++;
    while (!passing->is_open) pthread_cond_wait(&passing->opened, &passing->lock);
    int result = passing->result;
    pthread_mutex_unlock(&passing->lock);
    return result;
}

static int gate_task(const slc_call *call) { return pass_gate(call->args[0]) ? failing_task(call) : 0; }

gate *hold(slc_queue *queue, slc_arg range, const slc_submit *submit) {
    gate *made = new_gate();
    CHECK_OK(slc_host_task(queue, gate_task, SLC_ARGS(slc_pointer(made), range), submit));
    return made;
}

void fail_task(slc_queue *queue, slc_arg range, const slc_submit *submit) {
    CHECK_OK(slc_host_task(queue, failing_task, SLC_ARGS(range), submit));
}

int step_task(const slc_call *call) {
    uint32_t *words = call->args[0], k = *(const uint32_t *)call->args[1];
    for (size_t i = 0; i < call->sizes[0] / 4; i++) words[i] = stepped(words[i], k);
    return 0;
}

static void add_one(void *count) { atomic_fetch_add((atomic_int *)count, 1); }

int count_task(const slc_call *call) {
    add_one(call->args[0]);
    return 0;
}

int failing_task(const slc_call *call) { return slc_call_fail(call, FAILURE_MESSAGE); }

int empty_task(const slc_call *call) {
    (void)call;
    return 0;
}

atomic_int *new_count(void) { return test_memory(sizeof(atomic_int)); }

slc_cleanup counting_cleanup(atomic_int *count) { return (slc_cleanup){add_one, count}; }

typedef struct thread_start {
    pthread_t thread;
    void (*function)(size_t index, void *data);
    size_t index;
    void *data;
} thread_start;

static void *start_thread(void *data) {
    const thread_start *start = data;
    start->function(start->index, start->data);
    return NULL;
}

void run_threads(size_t count, void (*function)(size_t index, void *data), void *data) {
    thread_start *starts = test_memory(count * sizeof *starts);
    for (size_t i = 0; i < count; i++) {
        starts[i] = (thread_start){.function = function, .index = i, .data = data};
        CHECK_EQ(pthread_create(&starts[i].thread, NULL, start_thread, &starts[i]), 0);
    }
    for (size_t i = 0; i < count; i++) CHECK_EQ(pthread_join(starts[i].thread, NULL), 0);
}

/* An OpenCL loader may cut this list up in place, which would leave a child with only its first driver. */
static char opencl_drivers[4096];

__attribute__((constructor)) static void remember_opencl_drivers(void) {
    const char *listed = getenv("OCL_ICD_FILENAMES");
    snprintf(opencl_drivers, sizeof opencl_drivers, "%s", listed ? listed : "");
}

int run_child_case(const char *name) {
    if (*opencl_drivers) test_setenv("OCL_ICD_FILENAMES", opencl_drivers);
    char *path = realpath("/proc/self/exe", test_memory(4096));
    CHECK(path);
    char *arguments[] = {path, test_format("%s", name), NULL};
    pid_t child = 0;
    int status = 0;
    test_setenv("SLUICE_TEST_CHILD", "1");
    test_setenv("ZEL_ENABLE_BASIC_LEAK_CHECKER", NULL); /* such children leave handles behind on purpose */
    CHECK_EQ(posix_spawn(&child, path, NULL, NULL, arguments, environ), 0);
    CHECK_EQ(waitpid(child, &status, 0), child);
    return status;
}

bool is_child_case(void) { return getenv("SLUICE_TEST_CHILD") != NULL; }

void check_child_exits(const char *name) {
    need_no_compute_sanitizer("an exit with kernels in flight can end in an internal error of the tool");
    int status = run_child_case(name);
    if (WIFSIGNALED(status)) FAIL("the child was ended by a signal: %s", strsignal(WTERMSIG(status)));
    CHECK_EQ(WEXITSTATUS(status), CHILD_STATUS);
}
