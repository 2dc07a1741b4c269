#include "base/error.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Short messages need no allocation, so that running out of memory can be reported. */
static _Thread_local char short_message[256];
static pthread_key_t long_message; /* on the heap, freed with its thread */
static bool has_key;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void make_key(void) { has_key = pthread_key_create(&long_message, free) == 0; }

void error_set(const char *format, ...) {
    pthread_once(&once, make_key);
    char start[sizeof short_message];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(start, sizeof start, format, arguments);
    va_end(arguments);

    char *whole = has_key && length >= (int)sizeof start ? malloc((size_t)length + 1) : NULL;
    if (whole) {
        va_start(arguments, format);
        vsnprintf(whole, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    memcpy(short_message, start, sizeof start);
    if (!has_key) return; /* NOLINT(clang-analyzer-unix.Malloc): with no key there is no long message */
    free(pthread_getspecific(long_message));
    if (pthread_setspecific(long_message, whole)) free(whole);
} /* NOLINT(clang-analyzer-unix.Malloc): the key owns it */

const char *error_message(void) {
    pthread_once(&once, make_key);
    const char *whole = has_key ? pthread_getspecific(long_message) : NULL;
    return whole ? whole : short_message;
}

slc_status slc_fail(slc_status status, const char *message) { return fail(status, "%s", message ? message : ""); }
