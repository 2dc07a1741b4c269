#include "decoder.h"

#include "../common.h"

/* ---- A step ---- */

static slc_range groups(int count, size_t size) { return slc_in_groups(slc_range1((size_t)count * size), size, 1, 1); }

static slc_arg weights(const decoder *d, tensor part) {
    return slc_part(d->weights, SLC_READ, part.first * sizeof(uint16_t), part.count * sizeof(uint16_t));
}

static slc_status normalize(decoder *d, tensor norm) {
    return slc_launch(d->queue, d->layer_norm, groups(1, MODEL_VECTOR_GROUP),
                      SLC_ARGS(slc_discard(d->normal), slc_read(d->x), weights(d, norm), slc_i32(norm.columns)), NULL);
}

static slc_status multiply(decoder *d, slc_buffer *to, tensor matrix, slc_buffer *from) {
    return slc_launch(
        d->queue, d->linear, groups(matrix.rows, MODEL_ROW_GROUP),
        SLC_ARGS(slc_discard(to), slc_read(from), weights(d, matrix), slc_i32(matrix.columns), slc_i32(matrix.rows)),
        NULL);
}

static slc_status add_product(decoder *d, tensor matrix, slc_buffer *from) {
    TRY(multiply(d, d->change, matrix, from));
    return slc_launch(d->queue, d->add, slc_range1((size_t)matrix.rows),
                      SLC_ARGS(slc_write(d->x), slc_read(d->change), slc_i32(matrix.rows)), NULL);
}

static slc_status run_layer(decoder *d, const model_layer *layer, slc_buffer *cache, int position) {
    int n = d->model->shape.width;
    TRY(normalize(d, layer->attention_norm));
    TRY(multiply(d, d->qkv, layer->qkv, d->normal));
    TRY(slc_launch(d->queue, d->attend, groups(n / MODEL_HEAD, MODEL_CONTEXT),
                   SLC_ARGS(slc_discard(d->mixed), slc_write(cache), slc_read(d->qkv), slc_i32(n), slc_i32(position)),
                   NULL));
    TRY(add_product(d, layer->merge, d->mixed));

    TRY(normalize(d, layer->feed_norm));
    TRY(multiply(d, d->hidden, layer->widen, d->normal));
    TRY(slc_launch(d->queue, d->gelu, slc_range1(4 * (size_t)n), SLC_ARGS(slc_write(d->hidden), slc_i32(4 * n)), NULL));
    return add_product(d, layer->narrow, d->hidden);
}

static slc_status read_back(decoder *d, void *to, slc_buffer *from, size_t size) {
    TRY(slc_copy(d->queue, slc_at(to), slc_in(from, 0), size, NULL));
    return slc_queue_wait(d->queue);
}

slc_status decoder_step(decoder *d, int *token, int position) {
    const model *m = d->model;
    slc_arg width = slc_i32(m->shape.width), words = slc_i32(m->shape.words);
    TRY(slc_launch(d->queue, d->embed, slc_range1((size_t)m->shape.width),
                   SLC_ARGS(slc_discard(d->x), weights(d, m->words), weights(d, m->places), width, slc_i32(*token),
                            slc_i32(position)),
                   NULL));
    for (int i = 0; i < m->shape.layers; i++) TRY(run_layer(d, &m->layers[i], d->caches[i], position));
    TRY(normalize(d, m->last_norm));
    TRY(slc_launch(d->queue, d->score_words, groups(m->shape.words, MODEL_ROW_GROUP),
                   SLC_ARGS(slc_discard(d->logits), slc_read(d->normal), weights(d, m->words), width), NULL));
    TRY(slc_launch(d->queue, d->shortlist, groups(MODEL_CANDIDATES, MODEL_VECTOR_GROUP),
                   SLC_ARGS(slc_discard(d->candidates), slc_read(d->logits), words), NULL));
    TRY(slc_launch(d->queue, d->choose, groups(1, MODEL_CANDIDATES),
                   SLC_ARGS(slc_discard(d->token), slc_read(d->candidates), slc_read(d->logits), words), NULL));
    return read_back(d, token, d->token, sizeof *token);
}

slc_status decoder_logits(decoder *d, float *logits) {
    return read_back(d, logits, d->logits, (size_t)d->model->shape.words * sizeof *logits);
}

/* ---- Setting up ---- */

static slc_status build_kernels(decoder *d, slc_context *context, slc_device *device) {
    const char *names[] = {"embed", "layer_norm",  "linear",    "attend", "gelu",
                           "add",   "score_words", "shortlist", "choose"};
    slc_kernel **kernels[] = {&d->embed, &d->layer_norm,  &d->linear,    &d->attend, &d->gelu,
                              &d->add,   &d->score_words, &d->shortlist, &d->choose};
    return build_all(context, device, (slc_source){.data = decoder_source, .path = "decoder.cl"}, names, kernels,
                     sizeof names / sizeof *names);
}

slc_status decoder_create(decoder *d, slc_context *context, slc_device *device, const model *m) {
    size_t vector = (size_t)m->shape.width * sizeof(float), cache = model_cache_count(m) * sizeof(float);
    *d = (decoder){.model = m};
    TRY(slc_queue_create(device, 0, &d->queue));
    TRY(build_kernels(d, context, device));

    TRY(slc_buffer_create(context, m->weight_count * sizeof *m->weights, m->weights, &d->weights));
    TRY(slc_prefetch(d->queue, d->weights, 0, SLC_TO_END, NULL));
    for (int i = 0; i < m->shape.layers; i++) {
        TRY(slc_buffer_create(context, cache, NULL, &d->caches[i]));
        TRY(slc_fill(d->queue, slc_in(d->caches[i], 0), cache, &(float){0}, sizeof(float), NULL));
    }
    slc_buffer **vectors[] = {&d->x, &d->normal, &d->mixed, &d->change};
    for (size_t i = 0; i < 4; i++) TRY(slc_buffer_create(context, vector, NULL, vectors[i]));
    TRY(slc_buffer_create(context, 3 * vector, NULL, &d->qkv));
    TRY(slc_buffer_create(context, 4 * vector, NULL, &d->hidden));
    TRY(slc_buffer_create(context, (size_t)m->shape.words * sizeof(float), NULL, &d->logits));
    TRY(slc_buffer_create(context, MODEL_CANDIDATES * sizeof(int), NULL, &d->candidates));
    TRY(slc_buffer_create(context, sizeof(int), NULL, &d->token));
    return slc_queue_wait(d->queue);
}

void decoder_destroy(decoder *d) {
    void *handles[] = {d->embed,     d->layer_norm, d->linear,  d->attend,     d->gelu,   d->add,  d->score_words,
                       d->shortlist, d->choose,     d->weights, d->x,          d->normal, d->qkv,  d->mixed,
                       d->hidden,    d->change,     d->logits,  d->candidates, d->token,  d->queue};
    for (size_t i = 0; i < MODEL_MAX_LAYERS; i++) slc_release(d->caches[i]);
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++) slc_release(handles[i]);
    *d = (decoder){0};
}
