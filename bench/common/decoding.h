/* The model of examples/decoder, `size` wide. A round is a text of MODEL_CONTEXT steps, so that every entry sees the
 * same positions. Each token is read back, and is the next step's input. */
#ifndef BENCH_DECODING_H
#define BENCH_DECODING_H

#include "common/settle.h"
#include "decoder/model.h"

enum { DECODING_CHECKED = 3 }; /* steps that the host takes too */

/* Gives the token after `token`, which is at `position`. */
typedef int token_finder(void *data, int token, int position);

typedef struct decoding {
    model model;
    token_finder *find_next;
    void *data;
    int position, tokens[MODEL_CONTEXT + 1], expected[DECODING_CHECKED + 1];
    float *logits; /* where the contender leaves the last step's */
    double digest;
} decoding;

void decoding_create(decoding *subject, const trial *t, token_finder *find_next, void *data);
void decoding_destroy(decoding *subject);
/* Goes back to the start of a text. */
void decoding_begin_pass(decoding *subject);
step_taker decoding_take_steps;
/* The first tokens must be the host's. The last logits, which depend on every token, must be those of every other pass
 * and entry. */
void decoding_check(decoding *subject);

#endif
