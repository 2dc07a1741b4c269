/* A story is a short program, told once for every request that it makes, with that one failing: first alone, then
 * with all that follow. A call that is refused says why and changes nothing, so it is simply made again. A command
 * that fails later is reported by a wait. Nothing leaks or hangs, and no result is wrong.
 *
 * Drivers are slow to start, so on them only a sample of the requests fails, unless SLUICE_TEST_STRIDE is 1. */
#ifndef SLUICE_TESTS_TELLING_H
#define SLUICE_TESTS_TELLING_H

#include "support/fixture.h"

#define STORY_WORDS ((size_t)256)
#define STORY_BYTES (STORY_WORDS * 4)

/* The fixture's helpers allocate and check, so a story keeps its own handles. */
extern struct story {
    void *handles[32];
    size_t count;
    bool gave_up; /* after which calls are left out */
    atomic_int cleanups_due;
    slc_context *context;
    slc_device *device;
    slc_queue *queue, *other;
    slc_kernel *step;
    uint32_t expected[STORY_WORDS];
    _Alignas(256) uint32_t home[STORY_WORDS]; /* as OpenCL needs of a native task's range */
} story;

/* After set_up, which keeps a driver started. */
void tell_with_each_failing(void (*tell)(void));
/* Makes the context, its queues and the kernel. Every story's are alike, so requests fail only afterwards... */
void start_story(size_t memory_limit);
/* ...except in this one. */
void tell_of_the_start(void);

void check_blames_the_shortage(const char *call, slc_status status);
/* Whether a call that has given `status`, at that attempt, is to be made again. */
bool is_worth_another_try(const char *call, slc_status status, int attempt);

/* For a call that does not wait. */
#define CALL(call)                                                                                                     \
    for (int attempt = 0; !story.gave_up && is_worth_another_try(#call, call, attempt); attempt++) continue
/* For one that makes `handle`. */
#define MAKE(handle, call)                                                                                             \
    do {                                                                                                               \
        (handle) = NULL;                                                                                               \
        CALL(call);                                                                                                    \
        story.handles[story.count++] = (handle);                                                                       \
    } while (0)
/* For one that may pass on a command's failure. */
#define WAIT(call)                                                                                                     \
    do {                                                                                                               \
        slc_status status = story.gave_up ? SLC_OK : (call);                                                           \
        if (status) check_blames_the_shortage(#call, status), story.gave_up = true;                                    \
    } while (0)

#endif
