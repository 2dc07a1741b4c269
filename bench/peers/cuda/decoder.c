/* The kernels of examples/decoder, in the same order, launched by hand. A graph holds one step, is captured during the
 * first, and is never updated: the host leaves the token and the position in mapped memory, and the first kernel passes
 * the position on in device memory. In the best form the last kernel writes its token to mapped memory too. */
#include "common/decoding.h"
#include "peers/cuda/device.h"

enum { NO_TOKEN = -1 };

typedef struct mailbox {
    volatile int token, position, next;
} mailbox;

/* A VARYING argument: the number itself on a stream, and otherwise `fetched_int` of prelude.cuh. */
typedef union varying {
    int value;
    struct {
        CUdeviceptr from, copy;
    } fetched;
} varying;

typedef struct gpu_decoder {
    const model *model;
    form way;
    CUfunction embed, layer_norm, linear, attend, gelu, add, score_words, shortlist, choose;
    CUdeviceptr weights, caches, x, normal, qkv, mixed, hidden, change, logits, candidates, chosen;
    varying token, first_position, position; /* `embed` takes the first two, and `attend` the last */
    mailbox *host;
    CUgraphExec graph;
} gpu_decoder;

#define WEIGHTS(d, part)                                                                                               \
    &(CUdeviceptr) { (d)->weights + (part).first * sizeof(uint16_t) }

static void launch_each(CUfunction kernel, int count, void **arguments) {
    device_launch(kernel, (count + MODEL_VECTOR_GROUP - 1) / MODEL_VECTOR_GROUP, MODEL_VECTOR_GROUP, arguments);
}

static void normalize(gpu_decoder *d, tensor norm) {
    device_launch(d->layer_norm, 1, MODEL_VECTOR_GROUP, (void *[]){&d->normal, &d->x, WEIGHTS(d, norm), &norm.columns});
}

static void multiply(gpu_decoder *d, CUdeviceptr to, tensor weights, CUdeviceptr from) {
    device_launch(d->linear, weights.rows, MODEL_ROW_GROUP,
                  (void *[]){&to, &from, WEIGHTS(d, weights), &weights.columns, &weights.rows});
}

static void add_product(gpu_decoder *d, tensor weights, CUdeviceptr from) {
    multiply(d, d->change, weights, from);
    launch_each(d->add, weights.rows, (void *[]){&d->x, &d->change, &weights.rows});
}

static void launch_layer(gpu_decoder *d, const model_layer *layer, CUdeviceptr cache) {
    int n = d->model->shape.width;
    normalize(d, layer->attention_norm);
    multiply(d, d->qkv, layer->qkv, d->normal);
    device_launch(d->attend, n / MODEL_HEAD, MODEL_CONTEXT, (void *[]){&d->mixed, &cache, &d->qkv, &n, &d->position});
    add_product(d, layer->merge, d->mixed);
    normalize(d, layer->feed_norm);
    multiply(d, d->hidden, layer->widen, d->normal);
    launch_each(d->gelu, 4 * n, (void *[]){&d->hidden, &(int){4 * n}});
    add_product(d, layer->narrow, d->hidden);
}

static void launch_step(void *data) {
    gpu_decoder *d = data;
    const model *m = d->model;
    int n = m->shape.width, words = m->shape.words;
    launch_each(d->embed, n,
                (void *[]){&d->x, WEIGHTS(d, m->words), WEIGHTS(d, m->places), &n, &d->token, &d->first_position});
    for (int i = 0; i < m->shape.layers; i++)
        launch_layer(d, &m->layers[i], d->caches + i * model_cache_count(m) * sizeof(float));
    normalize(d, m->last_norm);
    device_launch(d->score_words, words, MODEL_ROW_GROUP, (void *[]){&d->logits, &d->normal, WEIGHTS(d, m->words), &n});
    device_launch(d->shortlist, MODEL_CANDIDATES, MODEL_VECTOR_GROUP, (void *[]){&d->candidates, &d->logits, &words});
    device_launch(d->choose, 1, MODEL_CANDIDATES, (void *[]){&d->chosen, &d->candidates, &d->logits, &words});
    if (d->way != BEST) CU(cuMemcpyDtoHAsync((void *)&d->host->next, d->chosen, sizeof(int), stream));
}

static int find_next(void *data, int token, int position) {
    gpu_decoder *d = data;
    if (d->way == STREAM) d->token.value = token, d->first_position.value = d->position.value = position;
    d->host->token = token, d->host->position = position, d->host->next = NO_TOKEN;
    device_submit(d->way, &d->graph, launch_step, d);
    if (d->way != BEST) CU(cuStreamSynchronize(stream));
    while (d->host->next == NO_TOKEN) continue;
    return d->host->next;
}

static void create(gpu_decoder *d, const model *m, form way) {
    source_file file = way == STREAM ? DECODER_KERNELS : FETCHING_DECODER_KERNELS;
    size_t vector = m->shape.width * sizeof(float), weights = m->weight_count * sizeof *m->weights;
    *d = (gpu_decoder){.model = m,
                       .way = way,
                       .embed = device_kernel(file, "embed"),
                       .layer_norm = device_kernel(file, "layer_norm"),
                       .linear = device_kernel(file, "linear"),
                       .attend = device_kernel(file, "attend"),
                       .gelu = device_kernel(file, "gelu"),
                       .add = device_kernel(file, "add"),
                       .score_words = device_kernel(file, "score_words"),
                       .shortlist = device_kernel(file, "shortlist"),
                       .choose = device_kernel(file, "choose"),
                       .weights = device_buffer(weights, m->weights, weights),
                       .caches = device_buffer(m->shape.layers * model_cache_count(m) * sizeof(float), NULL, 0),
                       .qkv = device_buffer(3 * vector, NULL, 0),
                       .hidden = device_buffer(4 * vector, NULL, 0),
                       .logits = device_buffer(m->shape.words * sizeof(float), NULL, 0),
                       .candidates = device_buffer(MODEL_CANDIDATES * sizeof(int), NULL, 0)};
    CUdeviceptr *vectors[] = {&d->x, &d->normal, &d->mixed, &d->change};
    for (int i = 0; i < 4; i++) *vectors[i] = device_buffer(vector, NULL, 0);
    CUdeviceptr mapped = device_mapped(sizeof *d->host, (void **)&d->host);
    d->chosen = way == BEST ? mapped + offsetof(mailbox, next) : device_buffer(sizeof(int), NULL, 0);
    if (way == STREAM) return;
    d->token.fetched.from = mapped + offsetof(mailbox, token), d->token.fetched.copy = 0;
    d->position.fetched.from = device_buffer(sizeof(int), NULL, 0), d->position.fetched.copy = 0;
    d->first_position.fetched.from = mapped + offsetof(mailbox, position);
    d->first_position.fetched.copy = d->position.fetched.from;
}

void run_decoder(trial *t) {
    decoding subject;
    gpu_decoder d;
    form way = device_open(t);
    decoding_create(&subject, t, find_next, &d);
    create(&d, &subject.model, way);
    for (; trial_next(t); decoding_check(&subject)) {
        size_t steps = t->count * MODEL_CONTEXT;
        settle(t, decoding_take_steps, &subject);
        device_keep_faster(t, &d.graph, decoding_take_steps, &subject, MODEL_CONTEXT);
        decoding_begin_pass(&subject);
        trial_start();
        decoding_take_steps(&subject, steps);
        trial_stop((double)steps);
        device_read(subject.logits, d.logits, subject.model.shape.words * sizeof(float));
    }
    device_close(d.graph);
    CU(cuMemFreeHost((void *)d.host));
    decoding_destroy(&subject);
}
