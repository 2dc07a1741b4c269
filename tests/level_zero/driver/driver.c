/* The driver's state, its checks, and what tests may ask of it. */
#include "driver.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

driver_state driver = {.lock = PTHREAD_MUTEX_INITIALIZER, .progress = PTHREAD_COND_INITIALIZER};

static struct {
    uint64_t calls_left;
    ze_result_t result;
    const char *refused;
} failing;

int lock_driver(void) { return pthread_mutex_lock(&driver.lock); }

void unlock_driver(const int *unused) {
    (void)unused;
    pthread_mutex_unlock(&driver.lock);
}

ze_result_t injected_failure(const char *function) {
    driver.counts.calls++;
    if (!failing.result || failing.refused || failing.calls_left--) return ZE_RESULT_SUCCESS;
    failing.refused = function;
    return failing.result;
}

void violation(const char *function, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "Level Zero test driver: %s: ", function);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void *new_bytes(size_t size) {
    void *bytes = calloc(1, size ? size : 1);
    REQUIRE(bytes, "out of memory");
    return bytes;
}

void *grown(void *array, size_t count, size_t element_size) {
    if (array && (count < 4 || (count & (count - 1)))) return array;
    array = realloc(array, (count < 4 ? 4 : 2 * count) * element_size);
    REQUIRE(array, "out of memory");
    return array;
}

static uint64_t ticks(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * TICKS_PER_SECOND + (uint64_t)now.tv_nsec * TICKS_PER_SECOND / 1000000000;
}

static uint64_t wrap_tick;

static void set_timer(void) { wrap_tick = ticks() + TICKS_PER_SECOND / 20; }

uint64_t timer_now(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_timer);
    return (ticks() - wrap_tick) & (((uint64_t)1 << TIMER_BITS) - 1);
}

/* ---- Objects ---- */

void *object_create(const char *kind, size_t size, void *parent) {
    object *made = new_bytes(size);
    *made = (object){.kind = kind, .parent = parent, .references = 1};
    if (made->parent) made->parent->children++;
    driver.counts.live_objects++;
    return made;
}

void *object_of(const char *function, const char *kind, void *handle) {
    const object *found = handle;
    if (!found || found->destroyed || strcmp(found->kind, kind) != 0) violation(function, "not a live %s", kind);
    return handle;
}

void object_destroy(const char *function, object *destroyed) {
    if (destroyed->pending && !driver.lost) violation(function, "the %s is still in use", destroyed->kind);
    if (destroyed->children)
        violation(function, "%zu objects made from the %s are left", destroyed->children, destroyed->kind);
    if (destroyed->parent) destroyed->parent->children--;
    destroyed->destroyed = true;
    driver.counts.live_objects--;
}

void object_release(object *released) {
    if (!--released->references) free(released);
}

/* ---- For tests ---- */

driver_counts driver_count(void) {
    LOCK();
    return driver.counts;
}

void driver_hold(bool held) {
    LOCK();
    driver.held = held;
    engines_wake();
}

void driver_fail_after(uint64_t calls, ze_result_t result) {
    LOCK();
    failing.calls_left = calls;
    failing.result = result;
    failing.refused = NULL;
}

const char *driver_stop_failing(void) {
    LOCK();
    failing.result = ZE_RESULT_SUCCESS;
    return failing.refused;
}

void driver_lose_device(void) {
    LOCK();
    driver.lost = true;
    pthread_cond_broadcast(&driver.progress);
}
