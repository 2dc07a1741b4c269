/* The test driver's objects. One lock covers them all, and engines drop it only to do a command's work. */
#ifndef SLUICE_TESTS_LEVEL_ZERO_DRIVER_H
#define SLUICE_TESTS_LEVEL_ZERO_DRIVER_H

#include "control.h"

#include <level_zero/ze_ddi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { COPY_GROUP, COMPUTE_GROUP }; /* in this order, to catch whoever assumes that 0 computes */
enum { COPY_ENGINES = 2, COMPUTE_ENGINES = 16, ENGINES = COPY_ENGINES + COMPUTE_ENGINES };
enum { MAX_PATTERN_SIZE = 16, MAX_GROUP_SIZE = 1024, LOCAL_MEMORY = 64 * 1024 };
enum { TICKS_PER_SECOND = 19200000, TIMER_BITS = 36, KERNEL_TIMER_BITS = 32 };
#define DEVICE_MEMORY ((uint64_t)2 << 30)
#define MAX_ALLOCATION (DEVICE_MEMORY / 2)

typedef struct driver_state {
    pthread_mutex_t lock;
    pthread_cond_t progress; /* an event or a fence was signalled */
    ze_api_version_t version;
    bool integrated, has_double, has_copy_engine, held, lost;
    driver_counts counts;
} driver_state;

extern driver_state driver;

/* ---- Entering and checking (driver.c) ---- */

int lock_driver(void);
void unlock_driver(const int *unused);
ze_result_t injected_failure(const char *function);
_Noreturn void violation(const char *function, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Holds the lock until the function returns. */
#define LOCK() __attribute__((cleanup(unlock_driver), unused)) const int locked = lock_driver()
/* The same, for a call that a test may make fail. */
#define ENTER()                                                                                                        \
    LOCK();                                                                                                            \
    ze_result_t injected = injected_failure(__func__);                                                                 \
    if (injected) return injected
#define REQUIRE(condition, ...) ((condition) ? (void)0 : violation(__func__, __VA_ARGS__))

/* Defines what the loader looks for. The arguments fill in `table`. */
#define TABLE(Name, type, ...)                                                                                         \
    DRIVER_EXPORT ze_result_t zeGet##Name##ProcAddrTable(ze_api_version_t version,                                     \
                                                         ze_##type##_dditable_t *pDdiTable) {                          \
        (void)version;                                                                                                 \
        *pDdiTable = (ze_##type##_dditable_t){__VA_ARGS__};                                                            \
        return ZE_RESULT_SUCCESS;                                                                                      \
    }

/* Zeroed. Running out of memory ends the test. */
void *new_bytes(size_t size);
/* Makes room in an array for the element at `count`. */
void *grown(void *array, size_t count, size_t element_size);
uint64_t timer_now(void);

/* ---- Objects. One outlasts its handle while a list names it, so that a stale list can be told. ---- */

typedef struct object {
    const char *kind;
    struct object *parent;
    size_t children, references;
    size_t pending; /* uses by commands that were submitted and have not ended */
    bool destroyed;
} object;

void *object_create(const char *kind, size_t size, void *parent);
/* Checks that the handle is a live one of that kind. */
void *object_of(const char *function, const char *kind, void *handle);
#define AS(kind, handle) ((kind *)object_of(__func__, #kind, handle))
/* Checks that nothing needs it. The caller then frees what it holds, and releases it. */
void object_destroy(const char *function, object *destroyed);
void object_release(object *released);

typedef struct context {
    object base;
} context;

typedef struct allocation {
    object base;
    char *start;
    size_t size;
    ze_memory_type_t type;
    bool resident;
} allocation;

typedef struct event_pool {
    object base;
    ze_event_pool_flags_t flags;
    uint32_t count;
    bool taken[];
} event_pool;

typedef struct event {
    object base;
    uint32_t index;
    bool host_visible, keeps_times, signalled;
    size_t promised; /* signals that were submitted and have not happened */
    uint64_t started, ended;
} event;

typedef struct kernel kernel;
typedef struct launch launch;

typedef enum command_kind {
    COMMAND_LAUNCH,
    COMMAND_COPY,
    COMMAND_FILL,
    COMMAND_BARRIER,
    COMMAND_WAIT,
    COMMAND_RESET,
    COMMAND_TIMESTAMP,
    COMMAND_QUERY_TIMES
} command_kind;

typedef struct command {
    command_kind kind;
    event *signal;
    /* All that it names. The events that it waits for come first, then those that it resets or reads. */
    object **uses;
    size_t use_count, wait_count, subject_count;
    launch *launch;
    char *to;
    const char *from;
    size_t row_size, rows, to_pitch, from_pitch, pattern_size;
    bool to_device, from_device;
    char pattern[MAX_PATTERN_SIZE];
} command;

typedef struct command_list {
    object base;
    uint32_t group;
    bool in_order, closed;
    command *commands;
    size_t count;
} command_list;

void command_use(command *user, object *used);

/* ---- memory.c ---- */
/* The allocation that holds the address, or NULL. */
allocation *allocation_at(const void *address);
/* False if the device has no room for it. */
bool memory_make_resident(allocation *wanted);
/* Lets the calling thread touch device memory. */
void memory_reveal(void);

/* ---- kernels.c ---- */
/* Takes the kernel's arguments and group size as they are now. Free it with `free`. */
launch *launch_capture(command *into, ze_kernel_handle_t handle, const ze_group_count_t *groups);
/* Without the lock. */
void launch_run(const launch *captured, size_t engine_index);

/* ---- engines.c ---- */
void engines_wake(void);

#endif
