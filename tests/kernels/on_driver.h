/* Plain OpenCL, with no part of sluice in it, on one device. It runs jobs from their
 * original source, and its smaller steps serve hand-written host code too. */
#ifndef SLUICE_TESTS_ON_DRIVER_H
#define SLUICE_TESTS_ON_DRIVER_H

#include "kernels/job.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#define CL(call) driver_require(#call, call)

extern cl_command_queue driver_queue; /* in order */

/* Takes the first device, or the first with that name. Gives its name, or NULL if there is none. */
const char *driver_open(const char *wanted);
void driver_require(const char *call, cl_int status);
cl_command_queue driver_create_queue(cl_command_queue_properties properties);
/* As OpenCL C 1.2. A source that offers WITHOUT_GROUP_FUNCTIONS is built as 2.0, or failing that with
 * that macro defined. */
cl_program driver_build(const job *work);
cl_kernel driver_kernel(cl_program program, const char *name);
cl_mem driver_buffer(size_t size, const void *initial);
void driver_read(cl_mem buffer, void *to, size_t size);

typedef struct driver_run {
    const job *work;
    cl_kernel kernels[JOB_MAX_STEPS]; /* one a step, with its arguments set */
    cl_mem buffers[JOB_MAX_BUFFERS];
} driver_run;

void driver_run_open(driver_run *run, const job *work);
void driver_run_submit(driver_run *run);
void driver_run_close(driver_run *run);

#endif
