#include "common/decoding.h"

#include <math.h>
#include <string.h>

enum { PROMPT = 1 };

static size_t logits_size(const decoding *subject) { return (size_t)subject->model.shape.words * sizeof(float); }

void decoding_create(decoding *subject, const trial *t, token_finder *find_next, void *data) {
    model *m = &subject->model;
    *subject = (decoding){.find_next = find_next, .data = data, .tokens = {PROMPT}, .expected = {PROMPT}};
    if (!model_create(m, t->size == (size_t)MODEL_GPT2.width ? MODEL_GPT2 : MODEL_SMALL)) trial_fail("out of memory");
    subject->logits = trial_allocate(logits_size(subject));
    size_t cache_size = (size_t)m->shape.layers * model_cache_count(m) * sizeof(float);
    float *cache = trial_allocate(cache_size);
    for (int i = 0; i < DECODING_CHECKED; i++)
        subject->expected[i + 1] = model_decode(m, cache, subject->expected[i], i, subject->logits);
    trial_free(cache, cache_size);
}

void decoding_destroy(decoding *subject) {
    trial_free(subject->logits, logits_size(subject));
    model_free(&subject->model);
}

void decoding_take_steps(void *data, size_t steps) {
    decoding *subject = data;
    for (; steps--; subject->position = (subject->position + 1) % MODEL_CONTEXT) {
        int at = subject->position, next = subject->find_next(subject->data, subject->tokens[at], at);
        if (next < 0 || next >= subject->model.shape.words) trial_fail("wrong result: %d is not a token", next);
        subject->tokens[at + 1] = next;
    }
}

void decoding_begin_pass(decoding *subject) {
    subject->position = 0;
    memset(subject->logits, 0, logits_size(subject));
}

void decoding_check(decoding *subject) {
    for (size_t i = 1; i <= DECODING_CHECKED; i++) trial_expect("tokens", i, subject->tokens[i], subject->expected[i]);
    int best = 0;
    double digest = 0;
    for (int word = 0; word < subject->model.shape.words; word++) {
        double logit = subject->logits[word];
        if (logit > subject->logits[best]) best = word;
        digest += (fabs(logit) + logit / 2) * (1 + word % 251);
    }
    trial_expect("tokens", MODEL_CONTEXT, subject->tokens[MODEL_CONTEXT], best);
    /* A sum of so many logits moves little with the text, so the tokens count too. */
    for (int i = 1; i <= MODEL_CONTEXT; i++) digest *= 1 + (subject->tokens[i] + i) % 251 * 1e-3;
    trial_answer_again(&subject->digest, digest, 1e-5);
}
