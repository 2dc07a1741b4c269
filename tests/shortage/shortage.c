#include "shortage.h"

#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MOST_BLOCKS 65536

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* All under `lock`. */
static bool follows, active, has_refused;
static shortage current;
static size_t requests[MOST_SOURCES], most_requests[MOST_SOURCES], block_count;
static struct {
    void *start;
    size_t size;
} blocks[MOST_BLOCKS];

void shortage_follow(void) {
    pthread_mutex_lock(&lock);
    follows = true, has_refused = false;
    pthread_mutex_unlock(&lock);
}

void shortage_begin(shortage planned) {
    pthread_mutex_lock(&lock);
    active = true, current = planned;
    memset(requests, 0, sizeof requests);
    pthread_mutex_unlock(&lock);
}

bool shortage_has_refused(void) {
    pthread_mutex_lock(&lock);
    bool answer = has_refused;
    pthread_mutex_unlock(&lock);
    return answer;
}

void shortage_end(void) {
    pthread_mutex_lock(&lock);
    follows = active = false;
    pthread_mutex_unlock(&lock);
}

size_t shortage_live_blocks(size_t *size_of_one) {
    pthread_mutex_lock(&lock);
    size_t count = block_count;
    *size_of_one = count ? blocks[0].size : 0;
    pthread_mutex_unlock(&lock);
    return count;
}

size_t shortage_requests(size_t source) {
    pthread_mutex_lock(&lock);
    size_t count = most_requests[source];
    pthread_mutex_unlock(&lock);
    return count;
}

void shortage_forget_requests(void) {
    pthread_mutex_lock(&lock);
    memset(most_requests, 0, sizeof most_requests);
    pthread_mutex_unlock(&lock);
}

/* A function of its own, for a debugger to stop at. */
__attribute__((noinline)) static void note_refusal(void) {
    has_refused = true;
    errno = ENOMEM;
}

verdict shortage_ask(size_t source, bool outlasts) {
    pthread_mutex_lock(&lock);
    bool refused = false;
    if (active && has_refused) {
        refused = current.lasts && !outlasts && (source == HOST_SOURCE) == (current.source == HOST_SOURCE);
    } else if (active) {
        refused = requests[source]++ == current.granted && source == current.source;
        if (most_requests[source] < requests[source]) most_requests[source] = requests[source];
    }
    if (refused) note_refusal();
    verdict given = !refused ? GRANTED : current.lasts ? REFUSED_FOR_GOOD : REFUSED_ONCE;
    pthread_mutex_unlock(&lock);
    return given;
}

static bool is_refused(void) { return shortage_ask(HOST_SOURCE, false) != GRANTED; }

static void *follow(void *start, size_t size) {
    pthread_mutex_lock(&lock);
    if (follows && start) {
        if (block_count == MOST_BLOCKS) abort();
        blocks[block_count].start = start;
        blocks[block_count++].size = size;
    }
    pthread_mutex_unlock(&lock);
    return start;
}

static void forget(const void *start) {
    pthread_mutex_lock(&lock);
    size_t n = block_count;
    while (n > 0 && blocks[n - 1].start != start) n--;
    if (n > 0) blocks[n - 1] = blocks[--block_count];
    pthread_mutex_unlock(&lock);
}

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): --wrap dictates the names; `type` is a type
#define WRAP_ALLOCATOR(type, name, parameters, arguments, size)                                                        \
    type *__real_##name parameters;                                                                                    \
    type *__wrap_##name parameters { return is_refused() ? NULL : follow(__real_##name arguments, size); }

WRAP_ALLOCATOR(void, malloc, (size_t size), (size), size)
WRAP_ALLOCATOR(void, calloc, (size_t count, size_t size), (count, size), (count * size))
WRAP_ALLOCATOR(void, aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
WRAP_ALLOCATOR(char, strdup, (const char *text), (text), strlen(text) + 1)
WRAP_ALLOCATOR(char, strndup, (const char *text, size_t most), (text, most), strnlen(text, most) + 1)

void *__real_realloc(void *old, size_t size);
void *__wrap_realloc(void *old, size_t size) {
    if (is_refused()) return NULL;
    forget(old);
    return follow(__real_realloc(old, size), size);
}

int __real_posix_memalign(void **made, size_t alignment, size_t size);
int __wrap_posix_memalign(void **made, size_t alignment, size_t size) {
    int result = is_refused() ? ENOMEM : __real_posix_memalign(made, alignment, size);
    if (result == 0) follow(*made, size);
    return result;
}

void __real_free(void *start);
void __wrap_free(void *start) {
    if (start) forget(start);
    __real_free(start);
}

int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *data);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *data) {
    return is_refused() ? EAGAIN : __real_pthread_create(thread, attributes, run, data);
}
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)
