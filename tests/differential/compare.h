/* Runs a job on the device under test and on a reference driver, which gets the same source, untouched.
 *
 * A driver runs in a process of its own, so that it shares nothing with sluice, and its results are kept beside that
 * program for later runs. The reference is the first that is installed of Intel's CPU driver, NVIDIA's, conda-forge's
 * PoCL and the system's. Drivers have faults too, so the next is asked when one crashes or disagrees: sluice must match
 * one of them on the whole of a kernel or probe. A device of the opencl back end starts with its own driver, whose
 * built-ins it uses.
 *
 *     SLUICE_TEST_REFERENCE   the library of the only reference driver to use
 *     SLUICE_TEST_SUBJECT     the library of a driver to stand in for sluice, which tests the tests
 *     SLUICE_TEST_SEED        other random values, and other vector widths for each built-in */
#ifndef SLUICE_TESTS_COMPARE_H
#define SLUICE_TESTS_COMPARE_H

#include "differential/drivers.h"
#include "support/test.h"

extern const bool whole_run;
uint64_t test_seed(void);
/* Whether the device under test takes its built-ins from a driver, faults and all. */
bool built_ins_are_borrowed(void);

/* No reference but Intel's driver has the feature. Without that driver, the cpu back end is the reference for other
 * devices, and the case is skipped on the cpu back end itself. */
void need_intels_driver(const char *feature);

typedef struct comparison comparison;

/* Runs the job on sluice. The comparison takes the job, and lasts until the case ends. */
comparison *compare_job(job *work, uint32_t output);

/* Looks at one part of the output. Gives NULL if it agrees, and otherwise says how it differs. */
typedef const char *judge(const void *part, const outcome *found, const outcome *expected);

/* A case goes on after a difference, so that one run shows them all, and fails at require_no_differences. */
void compare_part(comparison *of, judge *differs, const void *part);
void require_no_differences(void);

#endif
