#include "model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Weights ---- */

static tensor add_tensor(model *m, int rows, int columns, int biases) {
    tensor added = {m->weight_count, (size_t)rows * (size_t)columns + (size_t)biases, rows, columns};
    m->weight_count += added.count;
    return added;
}

static tensor add_matrix(model *m, int rows, int columns) { return add_tensor(m, rows, columns, rows); }
static tensor add_norm(model *m) { return add_tensor(m, 1, m->shape.width, m->shape.width); }

/* Gives halves either sign, and a size from 2^exponent to four times that. SplitMix64 makes four at a time. */
static void randomize(model *m, size_t first, size_t count, int exponent) {
    const uint64_t each = 0x0001000100010001u;
    for (size_t i = first; i < first + count; i += 4) {
        uint64_t z = (i + 1) * 0x9e3779b97f4a7c15u;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
        z = (z ^ z >> 27) * 0x94d049bb133111ebu;
        z = ((z ^ z >> 31) & 0x87ff * each) + ((uint64_t)(15 + exponent) << 10) * each;
        memcpy(m->weights + i, &z, sizeof z);
    }
}

static void randomize_gains(model *m, tensor norm) { randomize(m, norm.first, (size_t)norm.columns, -1); }

bool model_create(model *m, model_shape shape) {
    int n = shape.width;
    *m = (model){.shape = shape};
    m->words = add_tensor(m, shape.words, n, 0);
    m->places = add_tensor(m, MODEL_CONTEXT, n, 0);
    m->last_norm = add_norm(m);
    for (model_layer *layer = m->layers; layer < m->layers + shape.layers; layer++) {
        layer->attention_norm = add_norm(m);
        layer->qkv = add_matrix(m, 3 * n, n);
        layer->merge = add_matrix(m, n, n);
        layer->feed_norm = add_norm(m);
        layer->widen = add_matrix(m, 4 * n, n);
        layer->narrow = add_matrix(m, n, 4 * n);
    }
    m->weights = malloc(m->weight_count * sizeof *m->weights);
    if (!m->weights) return false;
    randomize(m, 0, m->weight_count, -7);
    /* With small embeddings, an untrained model soon says one word over and over. */
    randomize(m, m->words.first, m->words.count + m->places.count, -2);
    randomize_gains(m, m->last_norm);
    for (int i = 0; i < shape.layers; i++) {
        randomize_gains(m, m->layers[i].attention_norm);
        randomize_gains(m, m->layers[i].feed_norm);
    }
    return true;
}

void model_free(model *m) {
    free(m->weights);
    m->weights = NULL;
}

/* ---- A step ---- */

/* No weight is zero, subnormal or infinite. */
static float weight(const model *m, tensor from, int index) {
    uint32_t half = m->weights[from.first + (size_t)index];
    uint32_t bits = (half & 0x8000) << 16 | ((half & 0x7fff) + ((127 - 15) << 10)) << 13;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void normalize(const model *m, float *y, const float *x, tensor norm) {
    int n = norm.columns;
    double mean = 0, variance = 0;
    for (int i = 0; i < n; i++) mean += (double)x[i] / n;
    for (int i = 0; i < n; i++) variance += (x[i] - mean) * (x[i] - mean) / n;
    for (int i = 0; i < n; i++)
        y[i] = (float)((x[i] - mean) / sqrt(variance + 1e-5)) * weight(m, norm, i) + weight(m, norm, n + i);
}

static float dot_row(const model *m, tensor matrix, int row, const float *x) {
    enum { LANES = 8 }; /* sums of their own, which a compiler can make one vector */
    float sums[LANES] = {0}, sum = 0;
    for (int i = 0; i < matrix.columns; i += LANES)
        for (int k = 0; k < LANES; k++) sums[k] += weight(m, matrix, row * matrix.columns + i + k) * x[i + k];
    for (int k = 0; k < LANES; k++) sum += sums[k];
    return sum;
}

static float linear(const model *m, tensor matrix, int row, const float *x) {
    return dot_row(m, matrix, row, x) + weight(m, matrix, matrix.rows * matrix.columns + row);
}

/* `y`, `qkv` and `keys` point to one head's part. */
static void attend(float *y, float *keys, const float *qkv, size_t n, int position) {
    float *values = keys + n * MODEL_CONTEXT, shares[MODEL_CONTEXT], most = -INFINITY, sum = 0;
    memcpy(keys + (size_t)position * MODEL_HEAD, qkv + n, MODEL_HEAD * sizeof *keys);
    memcpy(values + (size_t)position * MODEL_HEAD, qkv + 2 * n, MODEL_HEAD * sizeof *values);
    for (int t = 0; t <= position; t++) {
        shares[t] = 0;
        for (int i = 0; i < MODEL_HEAD; i++) shares[t] += qkv[i] * keys[t * MODEL_HEAD + i] / sqrtf(MODEL_HEAD);
        most = fmaxf(most, shares[t]);
    }
    for (int t = 0; t <= position; t++) sum += shares[t] = expf(shares[t] - most);
    for (int i = 0; i < MODEL_HEAD; i++) {
        y[i] = 0;
        for (int t = 0; t <= position; t++) y[i] += shares[t] / sum * values[t * MODEL_HEAD + i];
    }
}

static float gelu(float v) { return 0.5F * v * (1 + tanhf(0.7978846F * (v + 0.044715F * v * v * v))); }

int model_decode(const model *m, float *cache, int token, int position, float *logits) {
    int n = m->shape.width, best = 0;
    float x[MODEL_MAX_WIDTH] = {0}, y[MODEL_MAX_WIDTH] = {0}, wide[4 * MODEL_MAX_WIDTH] = {0};
    for (int i = 0; i < n; i++) x[i] = weight(m, m->words, token * n + i) + weight(m, m->places, position * n + i);
    for (const model_layer *layer = m->layers; layer < m->layers + m->shape.layers; layer++) {
        normalize(m, y, x, layer->attention_norm);
        for (int i = 0; i < 3 * n; i++) wide[i] = linear(m, layer->qkv, i, y);
        for (int i = 0; i < n; i += MODEL_HEAD)
            attend(y + i, cache + (size_t)i * MODEL_CONTEXT, wide + i, (size_t)n, position);
        for (int i = 0; i < n; i++) x[i] += linear(m, layer->merge, i, y);
        normalize(m, y, x, layer->feed_norm);
        for (int i = 0; i < 4 * n; i++) wide[i] = gelu(linear(m, layer->widen, i, y));
        for (int i = 0; i < n; i++) x[i] += linear(m, layer->narrow, i, wide);
        cache += model_cache_count(m);
    }
    normalize(m, y, x, m->last_norm);
    for (int word = 0; word < m->shape.words; word++) {
        logits[word] = dot_row(m, m->words, word, y);
        if (logits[word] > logits[best]) best = word;
    }
    return best;
}
