/* Cases that run on the test driver, and compare its counts with the library's. Each has a process. */
#ifndef SLUICE_TESTS_LEVEL_ZERO_ON_TEST_DRIVER_H
#define SLUICE_TESTS_LEVEL_ZERO_ON_TEST_DRIVER_H

#include "driver/control.h"
#include "spirv_kernels.h"

/* Says what the driver is to be, before anything loads it. The case fails if it leaves an object there. */
void use_driver(const char *version, const char *device);
/* A context of the case's own, with its kernels built and the counts marked. */
void start(void);
/* The same, where no clock closes a batch. */
void start_counting(void);

/* Marks the library's counters and the driver's counts. */
void mark_both(void);
extern driver_counts marked;
#define DRIVER_SAW(count) (driver_count().count - marked.count)
/* Waits for `the.queue`, and checks that both sides have counted the same submissions, events and queries. */
void settle(void);
/* A buffer of WORDS words that count from 0, already on the device. It marks both. */
slc_buffer *resident_words(void);

/* A case for each way of keeping order. In it, `in_order` says whether the driver has in-order lists. */
#define ON_BOTH_VERSIONS(name)                                                                                         \
    static void name(bool in_order);                                                                                   \
    TEST(name##_on_1_4) {                                                                                              \
        use_driver("1.4", "");                                                                                         \
        name(false);                                                                                                   \
    }                                                                                                                  \
    TEST(name##_on_1_7) {                                                                                              \
        use_driver("1.7", "");                                                                                         \
        name(true);                                                                                                    \
    }                                                                                                                  \
    static void name(__attribute__((unused)) bool in_order)

#endif
