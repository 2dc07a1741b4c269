/* Runs a job on a sluice device. */
#ifndef SLUICE_TESTS_ON_SLUICE_H
#define SLUICE_TESTS_ON_SLUICE_H

#include "kernels/job.h"

typedef struct sluice_run {
    const job *work;
    slc_queue *queue; /* borrowed */
    slc_kernel *kernels[JOB_MAX_STEPS];
    slc_buffer *buffers[JOB_MAX_BUFFERS];
} sluice_run;

void sluice_run_open(sluice_run *run, const job *work, slc_context *context, slc_queue *queue);
void sluice_run_submit(sluice_run *run);
/* Waits for the queue, and copies a whole buffer. */
void sluice_run_read(sluice_run *run, uint32_t buffer, void *to);
void sluice_run_close(sluice_run *run);

#endif
