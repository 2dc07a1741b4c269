/* Runs a model on one device with the kernels of decoder.cl. When a function fails, slc_last_error says why. */
#ifndef DECODER_DECODER_H
#define DECODER_DECODER_H

#include "model.h"

#include <sluice.h>

extern const char decoder_source[]; /* decoder.cl, embedded by the build */

typedef struct decoder {
    const model *model;
    slc_queue *queue;
    slc_kernel *embed, *layer_norm, *linear, *attend, *gelu, *add, *score_words, *shortlist, *choose;
    slc_buffer *weights, *caches[MODEL_MAX_LAYERS];
    slc_buffer *x, *normal, *qkv, *mixed, *hidden, *change; /* `x` is the residual stream */
    slc_buffer *logits, *candidates, *token;
} decoder;

/* Builds the kernels and moves the weights. `m` must outlive it. Call decoder_destroy whether or not it succeeds. */
slc_status decoder_create(decoder *d, slc_context *context, slc_device *device, const model *m);
void decoder_destroy(decoder *d);

/* Replaces `token`, which is at `position`, by the next one. Position 0 begins a new text. */
slc_status decoder_step(decoder *d, int *token, int position);
/* The latest step's, one for each word. */
slc_status decoder_logits(decoder *d, float *logits);

#endif
