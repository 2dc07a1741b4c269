#include "backends/gate.h"

#include "base/threads.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The C++ ABI's names, which the C library defines. Unlike atexit, the first passes an argument. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
extern int __cxa_atexit(void (*function)(void *), void *data, void *library);
extern int __cxa_thread_atexit_impl(void (*function)(void *), void *data, void *library) __attribute__((weak));
extern void *__dso_handle __attribute__((visibility("hidden")));
/* NOLINTEND(bugprone-reserved-identifier) */

/* How long exit waits, in ns. A GPU's driver survives exit with work in flight, and that work may never end. A compiler
 * or a CPU's driver does not survive it. */
#define DEVICE_PATIENCE UINT64_C(1000000000)
#define HOST_PATIENCE UINT64_C(30000000000)
enum { NAP = 100000 };
/* An exit handler cannot be taken back, and costs 32 bytes. Compilers register theirs in their first runs. */
enum { MAX_RENEWALS = 1024 };

static atomic_bool has_started_a_driver;
static driver_gate compilers;
static atomic_uint compilations;              /* under way, between compiler_enter and compiler_leave */
static _Thread_local unsigned compiler_depth; /* this thread's share of `compilers.callers` */
static _Thread_local bool has_exit_hook;

static pthread_mutex_t discovery_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t queues_lock = PTHREAD_MUTEX_INITIALIZER; /* owns the list; only `drain` holds it for long */
static gated_queue *queues;

/* ---- Queues ---- */

void gate_add_queue(gated_queue *added) {
    pthread_mutex_lock(&queues_lock);
    added->next = queues;
    added->place = &queues;
    if (queues) queues->place = &added->next;
    queues = added;
    pthread_mutex_unlock(&queues_lock);
}

void gate_remove_queue(gated_queue *removed) {
    pthread_mutex_lock(&queues_lock);
    *removed->place = removed->next;
    if (removed->next) removed->next->place = removed->place;
    pthread_mutex_unlock(&queues_lock);
}

static void nap(void) { nanosleep(&(struct timespec){0, NAP}, NULL); }

/* When the latest step of exit stops waiting, and whether its queues have drained. */
static _Atomic uint64_t deadline;
static atomic_bool is_drained;

static void *drain(void *closed) {
    pthread_mutex_lock(&queues_lock);
    for (gated_queue *each = queues; each; each = each->next) {
        if (closed == &compilers ? !each->runs_on_host : closed != each->gate) continue;
        while (clock_now() < deadline && each->is_busy(each->owner)) nap();
    }
    pthread_mutex_unlock(&queues_lock);
    is_drained = true;
    return NULL;
}

/* ---- Exit ---- */

/* Queues are drained on a new thread: the exiting one has lost its thread-locals, and if it is in a signal handler it
 * may hold a lock that the driver needs. */
static void close_and_wait(driver_gate *closing, unsigned own_calls, uint64_t patience) {
    atomic_store(&closing->is_closed, true);
    deadline = clock_now() + patience;
    while (atomic_load(&closing->callers) > own_calls && clock_now() < deadline) nap();
    if (!pthread_mutex_trylock(&queues_lock)) {
        bool has_queues = queues != NULL;
        pthread_mutex_unlock(&queues_lock);
        if (!has_queues) return;
    }
    pthread_t thread;
    is_drained = false;
    if (thread_start(&thread, "sluice exit", drain, closing)) return;
    while (!is_drained && clock_now() < deadline + DEVICE_PATIENCE) nap();
    if (is_drained)
        pthread_join(thread, NULL);
    else
        pthread_detach(thread);
}

/* A thread that exits from inside a compiler, as a signal handler may, could be what the others are waiting for. */
static void stop_compiling(void) {
    if (!process_is_exiting())
        close_and_wait(&compilers, compiler_depth, compiler_depth ? DEVICE_PATIENCE : HOST_PATIENCE);
}

static void close_driver(void *data) {
    driver_gate *closing = data;
    stop_compiling();
    if (closing->process == getpid()) close_and_wait(closing, 0, DEVICE_PATIENCE);
}

static bool is_main_thread(void) { return syscall(SYS_gettid) == getpid(); }

/* The main thread gets here only in `exit`. Another may just be ending, so it only makes step 1 the newest handler. */
static void on_thread_exit(void *unused) {
    (void)unused;
    if (is_main_thread())
        stop_compiling();
    else if (compilations)
        atexit(stop_compiling);
}

/* This takes the dynamic loader's lock. Our own threads must not, since a library's constructor may be waiting for
 * them. */
static void add_exit_hook(void) {
    if (has_exit_hook || thread_is_ours() || !__cxa_thread_atexit_impl) return;
    has_exit_hook = true;
    __cxa_thread_atexit_impl(on_thread_exit, NULL, &__dso_handle);
}

void gate_watch_thread(void) {
    if (has_started_a_driver) add_exit_hook();
}

bool process_is_exiting(void) { return atomic_load(&compilers.is_closed); }

bool jit_enter(void) {
    if (!gate_enter(&compilers)) return false;
    compiler_depth++;
    return true;
}

void jit_leave(void) {
    compiler_depth--;
    gate_leave(&compilers);
}

bool compiler_enter(void) {
    if (!jit_enter()) return false;
    add_exit_hook();
    compilations++;
    return true;
}

void compiler_leave(void) {
    static atomic_uint renewals;
    if (renewals < MAX_RENEWALS) {
        renewals++;
        atexit(stop_compiling);
    }
    compilations--;
    jit_leave();
}

/* ---- Start and fork ---- */

/* The threads that held these do not exist in a child, and neither does their work. */
static void reset_in_child(void) {
    pthread_mutex_init(&discovery_lock, NULL);
    pthread_mutex_init(&queues_lock, NULL);
    queues = NULL;
    atomic_store(&compilers.callers, compiler_depth);
}

/* The main thread may return from `main` without ever having called sluice. */
__attribute__((constructor)) static void watch_process(void) {
    pthread_atfork(NULL, NULL, reset_in_child);
    if (is_main_thread()) add_exit_hook();
}

slc_status gate_discover(driver_gate *of, gate_discovery *discover, const backend_options *options,
                         backend_device *devices[BACKEND_MAX_DEVICES], size_t *count) {
    pid_t starter = of->process;
    if (starter && starter != getpid())
        return fail(SLC_NO_DEVICE, "its driver was started before fork, and does not work in the child: fork before "
                                   "making a context, or start the child with exec (in Python, \"spawn\")");
    /* No driver's gate closes before the compilers'. Only the first attempt loads libraries. */
    bool loads = !atomic_exchange(&of->was_tried, true);
    if (!(loads ? compiler_enter() : jit_enter())) return fail_exiting();
    pthread_mutex_lock(&discovery_lock);
    bool is_first = !atomic_exchange(&of->process, getpid());
    slc_status status = discover(options, devices, count);
    if (is_first && status) of->process = 0;
    if (is_first && !status && __cxa_atexit(close_driver, of, &__dso_handle)) {
        of->process = 0;
        while (*count) --*count, devices[*count]->table->close(devices[*count]);
        status = fail_no_memory();
    }
    pthread_mutex_unlock(&discovery_lock);
    if (!status) has_started_a_driver = true;
    gate_watch_thread();
    loads ? compiler_leave() : jit_leave();
    return status;
}
