/* Runs a job on a real OpenCL driver, in a process of its own. Results are kept on disk for later runs. */
#ifndef SLUICE_TESTS_DRIVERS_H
#define SLUICE_TESTS_DRIVERS_H

#include "kernels/job.h"

/* A library to load alone, or else a device of the loader's, by name or the first. */
typedef struct driver {
    const char *library, *device;
    unsigned cpu_seconds; /* a job that takes longer counts as a failure of the driver; zero is no limit */
} driver;

typedef struct outcome {
    const void *bytes;   /* of the output buffer */
    const char *printed; /* by the kernels */
} outcome;

enum { MAX_REFERENCES = 4 };

/* Lists the drivers to ask, the most trusted first, and gives their number. Some may not be installed. */
size_t reference_drivers(driver *list);
const char *driver_name(driver which);

/* The outcome lasts until the case ends. It has no bytes if the driver is missing or fails. */
outcome on_driver(driver which, const job *work, uint32_t output);
/* How often an installed driver has crashed or refused a job. */
extern size_t driver_failures;
bool has_intels_driver(void);

#endif
