/* Why something failed, in words: one message for each thread, of any length.
 * Whoever returns a failing status has set it, and callers may put their own words in front. It is the library's own
 * until a public call fails and publishes it, so an attempt that is recovered from never shows in slc_last_error. */
#ifndef SLUICE_BASE_ERROR_H
#define SLUICE_BASE_ERROR_H

#include <sluice.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

/* Sets this thread's message, which may itself be one of the arguments. */
void error_set(const char *format, ...) PRINTF_LIKE(1) __attribute__((cold));

/* Never NULL. Valid until this thread next sets it. */
const char *error_message(void);

/* Makes it what slc_last_error gives. */
void error_publish(void) __attribute__((cold));

/* For `return fail(SLC_INVALID, "...")`. Macros, so that analyzers see which status comes back. */
#define fail(status, ...) (error_set(__VA_ARGS__), (status))
#define fail_in(call, status) fail(status, "%s: %s", call, error_message())
#define fail_no_memory() fail(SLC_NO_MEMORY, "out of host memory")

#endif
