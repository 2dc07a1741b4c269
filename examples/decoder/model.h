/* A transformer of GPT-2's form with seeded random weights, and its decode step in plain C. Nothing here uses sluice.
 */
#ifndef DECODER_MODEL_H
#define DECODER_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MODEL_HEAD = 64, MODEL_CONTEXT = 128 }; /* as in decoder.cl */
enum { MODEL_MAX_LAYERS = 12, MODEL_MAX_WIDTH = 768 };
/* Work-items in a group: for a row of a matrix, and for a whole vector. `shortlist` has MODEL_CANDIDATES groups. */
enum { MODEL_ROW_GROUP = 64, MODEL_VECTOR_GROUP = 256, MODEL_CANDIDATES = 64 };

typedef struct model_shape {
    int layers, width, words;
} model_shape;

#define MODEL_SMALL ((model_shape){6, 256, 4096})
#define MODEL_GPT2 ((model_shape){12, 768, 50257}) /* 124 million weights */

/* `count` weights from number `first`. A matrix lies by rows, and its biases follow it. A norm has gains, then biases.
 */
typedef struct tensor {
    size_t first, count;
    int rows, columns;
} tensor;

typedef struct model_layer {
    tensor attention_norm, qkv, merge, feed_norm, widen, narrow;
} model_layer;

typedef struct model {
    model_shape shape;
    tensor words, places, last_norm; /* `words` both embeds tokens and scores them */
    model_layer layers[MODEL_MAX_LAYERS];
    uint16_t *weights; /* halves */
    size_t weight_count;
} model;

/* False if memory runs out. */
bool model_create(model *m, model_shape shape);
void model_free(model *m);

/* The floats of one layer's cache: the keys by head and then by position, and the values likewise. */
static inline size_t model_cache_count(const model *m) { return 2 * (size_t)MODEL_CONTEXT * (size_t)m->shape.width; }

/* Gives the next token, and a logit for each word. `cache` is that of all layers, from the steps before. */
int model_decode(const model *m, float *cache, int token, int position, float *logits);

#endif
