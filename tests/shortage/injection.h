/* Fault injection. A scenario is a short program. It is run twice for every request (shortage.h) that it makes: once
 * with only that request failing, and once with all later ones failing too. A refused call must name the cause and
 * change nothing, so the scenario repeats it. A command that fails later must be reported by a wait. Nothing may leak
 * or hang, and no result may be wrong.
 *
 * Drivers are slow to start, so on them only a sample of the requests fails, unless SLUICE_TEST_STRIDE is 1. */
#ifndef SLUICE_TESTS_INJECTION_H
#define SLUICE_TESTS_INJECTION_H

#include "support/fixture.h"

#define SCENARIO_WORDS ((size_t)256)
#define SCENARIO_BYTES (SCENARIO_WORDS * 4)

/* The fixture's helpers allocate and check, so a scenario keeps its own handles. */
extern struct scenario {
    void *handles[32];
    size_t count;
    bool gave_up; /* after which calls are left out */
    atomic_int cleanups_due;
    slc_context *context;
    slc_device *device;
    slc_queue *queue, *other;
    slc_kernel *step;
    uint32_t expected[SCENARIO_WORDS];
    _Alignas(256) uint32_t home[SCENARIO_WORDS]; /* as OpenCL needs of a native task's range */
} scenario;

/* Call set_up first: its context keeps the driver started between runs. */
void run_with_each_request_failing(void (*body)(void));
/* Makes the context, its queues and the kernel. This part is the same in every scenario, so no request fails in it. */
void start_scenario(size_t memory_limit);
/* The scenario in which the requests of that part do fail. */
void create_context_and_kernel(void);

void check_blames_the_shortage(const char *call, slc_status status);
/* Whether a call that has given `status`, at that attempt, is to be made again. */
bool is_worth_another_try(const char *call, slc_status status, int attempt);

/* For a call that does not wait. */
#define CALL(call)                                                                                                     \
    for (int attempt = 0; !scenario.gave_up && is_worth_another_try(#call, call, attempt); attempt++) continue
/* For one that makes `handle`. */
#define MAKE(handle, call)                                                                                             \
    do {                                                                                                               \
        (handle) = NULL;                                                                                               \
        CALL(call);                                                                                                    \
        scenario.handles[scenario.count++] = (handle);                                                                 \
    } while (0)
/* For one that may pass on a command's failure. */
#define WAIT(call)                                                                                                     \
    do {                                                                                                               \
        slc_status status = scenario.gave_up ? SLC_OK : (call);                                                        \
        if (status) check_blames_the_shortage(#call, status), scenario.gave_up = true;                                 \
    } while (0)

#endif
