/* What cases that use the public API share: a context on the device under test, a few kernels, and
 * handles that are released when the case ends. Every function here checks its own calls, and belongs
 * to the main thread unless it says otherwise. Link `test_fixture`.
 *
 * SLUICE_TEST_DEVICE names the device as BACKEND:DEVICE (default cpu:0). */
#ifndef SLUICE_TESTS_FIXTURE_H
#define SLUICE_TESTS_FIXTURE_H

#include "support/test.h"

#include <pthread.h>
#include <stdatomic.h>

/* The size of the usual buffer. */
#define WORDS ((size_t)1024)
#define BYTES (WORDS * 4)
#define SECOND ((uint64_t)1000000000)

typedef struct fixture {
    slc_context *context;
    slc_device *device;
    slc_device *host;  /* cpu:0, which may be `device` too */
    slc_device *other; /* a discrete CPU that is not `device` */
    const slc_device_info *info;
    slc_queue *queue;     /* on `device`, out of order */
    slc_program *program; /* of `fixture_source` */
} fixture;

/* Filled by the latest set_up. */
extern fixture the;
extern const char fixture_source[];

/* Where drivers are slow to start, the cases of a process get the same context from this. */
void set_up(void);
/* A context of the case's own. The fixture fills in `devices` and `discrete_cpus`. */
void set_up_with(slc_context_options options);
/* A context of its own whose batches no clock closes, for cases that count them. */
void set_up_counting(void);
/* The selector that those use: the device under test, and the cpu back end. */
const char *fixture_selector(void);
slc_device *find_device(slc_context *context, const char *backend, uint32_t index);
slc_device *device_under_test(slc_context *context);

bool on_backend(const char *backend);
/* Skips the case, unless the device is as it says. */
void need_cpu_backend(void);
void need_own_memory(void);
/* ASan or TSan. */
bool under_sanitizer(void);
/* Only there does the cpu back end settle how light kernels round. */
bool is_x86_with_fma(void);
/* There a launch takes about a millisecond. The second skips a case that cannot run there, for that reason. */
bool under_compute_sanitizer(void);
void need_no_compute_sanitizer(const char *because);

/* ---- Handles, released when the case ends ---- */

void *keep(void *handle);
/* Releases a kept handle now. */
void drop(void *handle);
/* Leaves a kept handle for the case to release. */
void *disown(void *handle);
slc_queue *new_queue_on(slc_device *device, uint32_t flags);
slc_queue *new_queue(uint32_t flags);
/* Word i holds first + i. */
uint32_t *host_words(size_t count, uint32_t first);
slc_buffer *new_words(size_t count, uint32_t first);
slc_buffer *new_blank(size_t size);
slc_buffer *new_wrap(void *memory, size_t size, const slc_wrap_options *options);
/* Skips the case if the device lacks that kind. */
void *new_memory(slc_memory kind, size_t size);
slc_program *new_program(const char *opencl_c);
slc_kernel *kernel_of(slc_program *program, const char *name);
slc_kernel *new_function_kernel(slc_function *function, const char *name);
/* Somewhere to receive an event, which is released too. */
slc_event **new_slot(void);
/* A graph that `queue` is recording into. */
slc_graph *start_recording(slc_queue *queue);
/* Stops the recording and finalizes it. */
slc_plan *finish_recording(slc_graph *graph, const slc_plan_options *options);
slc_plan_info describe(slc_plan *plan);

#define EVENT(slot) (&(slc_submit){.event = (slot)})
#define AFTER(slot) (&(slc_submit){.after = (slot), .after_count = 1})
#define AFTER_AND_EVENT(before, slot) (&(slc_submit){.after = (before), .after_count = 1, .event = (slot)})

/* ---- Kernels, one work-item a word. Any thread may launch them. ----
 *
 * count_from(out, first)   out[i] = first + i
 * step(x, k)               x[i] = stepped(x[i], k)
 * step_into(in, out, k)    out[i] = stepped(in[i], k)
 * join(a, b, out)          out[i] = stepped(a[i], b[i])
 * step_tile(x, pitch, k)   a step over two dimensions, rows being `pitch` words apart */

typedef struct fixture_kernels {
    slc_kernel *count_from, *step, *step_into, *join, *step_tile;
} fixture_kernels;
extern fixture_kernels kernels;

/* No two steps with different k commute, so a result shows the order that they ran in. */
static inline uint32_t stepped(uint32_t x, uint32_t k) { return x * 31u + k; }
/* x after steps with k = 0, 1 ... count - 1 */
uint32_t stepped_through(uint32_t x, uint32_t count);

static inline slc_arg words_of(slc_buffer *buffer, slc_access access, size_t first, size_t count) {
    return slc_part(buffer, access, first * 4, count * 4);
}

void step(slc_queue *queue, slc_buffer *buffer, uint32_t k, const slc_submit *submit);
void step_part(slc_queue *queue, slc_buffer *buffer, size_t first, size_t count, uint32_t k);
/* These discard `out`. */
void step_into(slc_queue *queue, slc_buffer *in, slc_buffer *out, uint32_t k, const slc_submit *submit);
void count_from(slc_queue *queue, slc_buffer *out, uint32_t first, const slc_submit *submit);
void join(slc_queue *queue, slc_buffer *a, slc_buffer *b, slc_buffer *out);
void fill_words(slc_queue *queue, slc_place to, size_t count, uint32_t value, const slc_submit *submit);

/* ---- Looking at results ---- */

/* Copies of what is there once earlier commands have ended. The second waits for `the.queue`. */
void *read_range(slc_buffer *buffer, size_t offset, size_t size);
void *read_memory(const void *device_memory, size_t size);

/* `expected` is an expression in `i`, the word's index. */
#define CHECK_ARRAY(words, first, count, expected)                                                                     \
    do {                                                                                                               \
        const uint32_t *found_words = (words);                                                                         \
        for (uint32_t i = (first), i_end = i + (count); i < i_end; i++)                                                \
            if (found_words[i] != (uint32_t)(expected))                                                                \
                FAIL("word %u of %s is %u, not %u", i, #words, found_words[i], (uint32_t)(expected));                  \
    } while (0)
#define CHECK_WORDS(buffer, expected)                                                                                  \
    CHECK_ARRAY(read_range(buffer, 0, slc_buffer_size(buffer)), 0, slc_buffer_size(buffer) / 4, expected)

/* The call gives that status, with a message that names the function called. */
#define CHECK_REFUSED(call, expected) CHECK_ERROR(call, expected, test_format("%.*s", (int)strcspn(#call, "("), #call))
#define CHECK_INVALID(call) CHECK_ERROR(call, SLC_INVALID, test_format("%.*s", (int)strcspn(#call, "("), #call))

/* Counters since the last mark(). Every set_up marks. */
void mark(void);
uint64_t counted_on(slc_device *device, slc_counter counter);
uint64_t counted(slc_counter counter);
/* What a byte counter shows for so many stale bytes: nothing, if the device works in host memory. */
size_t if_own_memory(size_t bytes);
/* False under SLUICE_REPLAY=0. */
bool replay_is_on(void);

/* Watches a condition, for what must come about with no call into the library. */
#define EVENTUALLY(condition)                                                                                          \
    for (uint64_t deadline = test_now() + 30 * SECOND; !(condition); test_sleep_ms(1))                                 \
        if (test_now() > deadline) FAIL("%s never came true", #condition)

/* Checks that a command does not end in the time that it would need if it were free to run. */
#define CHECK_PENDING(event)                                                                                           \
    do {                                                                                                               \
        bool has_ended = true;                                                                                         \
        CHECK_OK(slc_event_wait_for(event, SECOND / 100, &has_ended));                                                 \
        CHECK(!has_ended);                                                                                             \
    } while (0)

/* ---- Tasks (tasks.c) ---- */

/* Host tasks that block until their gate is opened, as it is at the latest when the case ends. */
typedef struct gate {
    pthread_mutex_t lock;
    pthread_cond_t opened;
    bool is_open; /* under `lock`, as is `result` */
    int result;
    atomic_int entered; /* tasks that have reached the gate */
} gate;

gate *new_gate(void);
/* Any thread may. The tasks return `result`. */
void open_gate(gate *opening, int result);
/* Any thread may. Blocks, and gives that result. */
int pass_gate(gate *passing);
/* Submits a task that stops at a new gate. It touches `range`, or nothing if that is NO_RANGE. */
gate *hold(slc_queue *queue, slc_arg range, const slc_submit *submit);
#define NO_RANGE slc_i32(0)

/* Submits a task that fails with FAILURE_MESSAGE. */
void fail_task(slc_queue *queue, slc_arg range, const slc_submit *submit);
#define FAILURE_MESSAGE "the tape ran out"

/* Task functions. Each takes what its comment lists. */
int step_task(const slc_call *call);    /* range, k */
int count_task(const slc_call *call);   /* pointer to an atomic_int, which it adds one to; then anything */
int failing_task(const slc_call *call); /* anything */
int empty_task(const slc_call *call);   /* anything */

atomic_int *new_count(void);
/* A clean-up that adds one to `count`. */
slc_cleanup counting_cleanup(atomic_int *count);

/* Runs function(0) to function(count - 1), each on a thread of its own, and joins them. */
void run_threads(size_t count, void (*function)(size_t index, void *data), void *data);

/* For cases about whole processes. Runs this program again for the named case, in which is_child_case()
 * is then true, and gives its wait status. */
int run_child_case(const char *name);
bool is_child_case(void);
/* Likewise, and checks that the child exits with CHILD_STATUS. */
void check_child_exits(const char *name);
#define CHILD_STATUS 42

#endif
