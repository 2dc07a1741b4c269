/* The test driver: a Level Zero driver that the real loader loads through ZE_ENABLE_ALT_DRIVERS, and
 * that runs kernels on PoCL. It is as unhelpful as the specification allows:
 *
 *   - lists run late, on an engine's own thread, and commands that nothing orders end in reverse;
 *   - before version 1.7 it takes the in-order flag and ignores it;
 *   - a fence lags behind a host-visible event;
 *   - device memory starts as garbage, and faults when the host touches it, where the processor has
 *     protection keys;
 *   - its timers wrap soon after the start.
 *
 * A broken rule prints a line and aborts. These variables say what it is:
 *
 *   TEST_DRIVER_VERSION   1.4 (the default), 1.7...
 *   TEST_DRIVER_DEVICE    any of the words integrated, no_double and no_copy_engine
 *   TEST_DRIVER_POCL      the path of libpocl
 *
 * A test that links it can also use what follows. */
#ifndef SLUICE_TESTS_LEVEL_ZERO_CONTROL_H
#define SLUICE_TESTS_LEVEL_ZERO_CONTROL_H

#include <level_zero/ze_api.h>
#include <stdbool.h>

#define DRIVER_EXPORT __attribute__((visibility("default")))

typedef struct driver_counts {
    uint64_t calls; /* that may fail */
    uint64_t submissions, queries;
    /* In what was submitted: */
    uint64_t lists, in_order_lists, launches, barriers, fills, signals, host_visible_signals;
    uint64_t bytes_to_device, bytes_from_device, copy_engine_bytes;
    /* Made: */
    uint64_t appended_launches, lists_made, fences_made, events_made, host_visible_events_made, builds;
    uint64_t live_objects;
} driver_counts;

DRIVER_EXPORT driver_counts driver_count(void);
/* While held, engines start no list. */
DRIVER_EXPORT void driver_hold(bool held);
/* Lets so many calls pass, and refuses the next one. */
DRIVER_EXPORT void driver_fail_after(uint64_t calls, ze_result_t result);
/* Gives the name of the call that was refused, or NULL, and refuses no more. */
DRIVER_EXPORT const char *driver_stop_failing(void);
/* From now on nothing runs, and submissions and queries say that the device is lost. */
DRIVER_EXPORT void driver_lose_device(void);
DRIVER_EXPORT bool driver_hides_device_memory(void);

#endif
