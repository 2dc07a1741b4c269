/* Small copies of pageable memory, which the driver would make blocking and could not replay.
 *
 * Each passes through a stage, a piece of pinned memory: a kernel moves the bytes between stage and device,
 * and the host between stage and caller. A lane's stages queue up, so that the host's moves keep the lane's
 * order. An upload's is made at once and a download's when its mark is seen to end, unless something later in
 * the lane needs it sooner: then a callback in the stream makes all that are ahead of it. */
#ifndef SLUICE_BACKENDS_CUDA_STAGE_H
#define SLUICE_BACKENDS_CUDA_STAGE_H

#include "backends/cuda/builtins.h"

typedef struct stage {
    gpu_callback callback; /* first, so that it leads here */
    unsigned char *bytes;
    gpu_flag *flag;
    size_t capacity;
    uint32_t tags; /* if not zero, so many flags each have a word of a download behind them, in place of `bytes` */
    _Atomic uint32_t references; /* a release pairs with the acquire of whoever finds itself the only holder */
    /* Under the lock of its queue, which is one at most, or of the device's free list. */
    struct stage *next;
    struct stage_queue *queue;
    uint64_t number;
    gpu_box move; /* the host's, if it has rows */
    bool is_download;
} stage;

typedef struct stage_queue {
    pthread_mutex_t lock; /* never held across a call of the driver */
    stage *first, *last;
    stage *unmoved;   /* no stage ahead of this one has a move to make */
    size_t downloads; /* whose moves are still to make */
    gpu_box written;  /* one row that covers where those go */
    uint64_t added;   /* written under the lock too, by the thread that fills the lane, which alone reads it without */
} stage_queue;

/* For up to STAGE_LIMIT bytes, with one reference and any value in its flag. The context must be current. */
slc_status gpu_stage_take(gpu_device *device, size_t size, stage **taken);
void gpu_stage_drop(gpu_device *device, stage *dropped);
void gpu_stages_close(gpu_device *device);

/* The device's half of a staged copy. */
gpu_box gpu_stage_box(const stage *through, const gpu_box *copy, bool is_download);

/* These add a reference. The first goes before the device's half, and returns false if it had to put its move
 * off, as it does if `exposed`: then gpu_stages_flush must follow. The second goes after the device's half. */
bool gpu_stages_upload(stage_queue *queue, stage *through, const gpu_box *copy, bool exposed);
void gpu_stages_download(stage_queue *queue, stage *through, const gpu_box *copy);

/* For a stage with no move to make, as an upload whose bytes are in it already. */
void gpu_stages_hold(stage_queue *queue, stage *filled);

bool gpu_stages_pending(stage_queue *queue);
/* What the stream is given next follows the moves of all that is queued. */
slc_status gpu_stages_flush(gpu_device *device, stage_queue *queue, void *stream);
/* The device is done with the first `count` stages ever added: makes their moves, unless it `failed`, and drops them.
 */
void gpu_stages_retire(gpu_device *device, stage_queue *queue, uint64_t count, bool failed);
/* Makes every move, for a stream that has run dry. */
void gpu_stages_settle(stage_queue *queue);

void gpu_move_rows(const gpu_box *box);

#endif
