/* Large copies of pageable memory. The driver feeds its copy engine from one thread, which cannot keep up.
 * Here several do, each through two pinned chunks: it fills or empties one while the engine has the other. */
#ifndef SLUICE_BACKENDS_CUDA_RING_H
#define SLUICE_BACKENDS_CUDA_RING_H

#include "backends/cuda/device.h"

/* Blocks until the copy has ended. The stream must be idle, and the context current. */
slc_status gpu_ring_copy(gpu_device *device, void *stream, const gpu_box *box, bool is_download);
void gpu_ring_close(gpu_device *device);

/* The piece with that index, of those of at most `size` bytes that make up the box: whole rows if a row fits.
 * It has no rows past the last. */
gpu_box gpu_piece(const gpu_box *box, size_t size, size_t index);

#endif
