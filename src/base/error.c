#include "base/error.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum message_kind { WORKING, PUBLISHED, MESSAGE_KINDS } message_kind;

/* Short messages need no allocation, so that running out of memory can be reported. */
enum { SHORT = 256 };
static _Thread_local char short_messages[MESSAGE_KINDS][SHORT];
static pthread_key_t long_messages[MESSAGE_KINDS]; /* on the heap, freed with their thread */
static bool has_keys;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void make_keys(void) {
    has_keys =
        !pthread_key_create(&long_messages[WORKING], free) && !pthread_key_create(&long_messages[PUBLISHED], free);
}

/* Takes over `whole`, which is NULL if `start` is to serve. */
static void store(message_kind kind, const char start[SHORT], char *whole) {
    pthread_once(&once, make_keys);
    memcpy(short_messages[kind], start, SHORT);
    if (has_keys) free(pthread_getspecific(long_messages[kind]));
    if (!has_keys || pthread_setspecific(long_messages[kind], whole)) free(whole);
} /* NOLINT(clang-analyzer-unix.Malloc): the key owns it */

static const char *load(message_kind kind) {
    pthread_once(&once, make_keys);
    const char *whole = has_keys ? pthread_getspecific(long_messages[kind]) : NULL;
    return whole ? whole : short_messages[kind];
}

void error_set(const char *format, ...) {
    char start[SHORT];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(start, sizeof start, format, arguments);
    va_end(arguments);

    char *whole = length >= SHORT ? malloc((size_t)length + 1) : NULL;
    if (whole) {
        va_start(arguments, format);
        vsnprintf(whole, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    store(WORKING, start, whole);
} /* NOLINT(clang-analyzer-unix.Malloc): likewise */

const char *error_message(void) { return load(WORKING); }

void error_publish(void) {
    const char *message = load(WORKING);
    store(PUBLISHED, short_messages[WORKING], message == short_messages[WORKING] ? NULL : strdup(message));
} /* NOLINT(clang-analyzer-unix.Malloc): likewise */

const char *slc_last_error(void) { return load(PUBLISHED); }

slc_status slc_fail(slc_status status, const char *message) {
    error_set("%s", message ? message : "");
    error_publish();
    return status;
}
