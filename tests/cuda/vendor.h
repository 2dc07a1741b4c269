/* For cases that run on CUDA and HIP alike, and play another library that uses the same driver. */
#ifndef SLUICE_TESTS_CUDA_VENDOR_H
#define SLUICE_TESTS_CUDA_VENDOR_H

#include "backends/cuda/driver.h"
#include "support/fixture.h"

/* Set by set_up_gpu, which skips the case on other back ends. */
extern const gpu_driver *vendor;
void set_up_gpu(void);

/* Makes the device's context current on this thread, and gives a stream. */
void *new_stream(void);
slc_program *new_native_program(slc_language language, const void *data, size_t size);

/* A kernel that runs until its flag, in pinned memory, is raised, as it is at the latest when the case ends. */
typedef struct spinner {
    atomic_int started, released;
} spinner;
extern const char spinner_source[];
spinner *start_spinner(slc_queue *queue, slc_program *program);
/* Launches the kernel `add` of that source. */
void add(slc_queue *queue, slc_kernel *kernel, slc_arg words, size_t count, uint32_t k);

#endif
