/* Generates text with an untrained transformer. A step is many small launches, and the host must read its token before
 * it can begin the next. The token and its position are plain arguments. The loop still replays. */
#include "../common.h"
#include "decoder.h"

#include <math.h>

static const char USAGE[] = "usage: decoder [--gpt2] [--steps S] [--check K]\n"
                            "\n"
                            "  --gpt2     GPT-2 124M's shape: 12 layers, 768 wide (default: 6 layers, 256 wide)\n"
                            "  --steps S  tokens to generate (default 1000); the position wraps after 128\n"
                            "  --check K  take the first K steps in plain C too, and compare (default 8)\n";

static const double TOLERANCE = 1e-4; /* as a share of the greatest logit */

enum { SHOWN = 8 };

/* Generates from token 0 with both, and gives their greatest difference. Only the device's tokens are fed back, since
 * rounding could break a near tie either way. */
static double compare_with_host(decoder *d, int steps) {
    const model *m = d->model;
    size_t words = (size_t)m->shape.words;
    float *cache = allocate((size_t)m->shape.layers * model_cache_count(m), sizeof(float));
    float *found = allocate(words, sizeof(float)), *expected = allocate(words, sizeof(float));
    double largest = 0;
    for (int step = 0, token = 0; step < steps && isfinite(largest); step++) {
        int best = model_decode(m, cache, token, step % MODEL_CONTEXT, expected);
        double top = expected[best];
        MUST(decoder_step(d, &token, step % MODEL_CONTEXT));
        MUST(decoder_logits(d, found));
        largest = token >= 0 && token < m->shape.words ? fmax(largest, 1 - expected[token] / top) : INFINITY;
        for (size_t i = 0; i < words; i++)
            largest = isnan(found[i]) ? INFINITY : fmax(largest, fabsf(found[i] - expected[i]) / top);
    }
    free(cache);
    free(found);
    free(expected);
    return largest;
}

/* Gives the seconds that it took. */
static double generate(decoder *d, int *tokens, int steps) {
    double started = seconds_now();
    for (int step = 0, token = 0; step < steps; step++) {
        MUST(decoder_step(d, &token, step % MODEL_CONTEXT));
        tokens[step] = token;
    }
    return seconds_now() - started;
}

int main(int argc, char **argv) {
    model_shape shape = MODEL_SMALL;
    int steps = 1000, checked = 8;
    for (command_line line = {argc, argv, USAGE, 0}; next_argument(&line);) {
        if (take_flag(&line, "--gpt2"))
            shape = MODEL_GPT2;
        else if (!take_number(&line, "--steps", 1, 1000000, &steps) &&
                 !take_number(&line, "--check", 1, 1000000, &checked))
            refuse_argument(&line);
    }

    model m;
    if (!model_create(&m, shape)) {
        fprintf(stderr, "decoder: out of memory for %zu weights\n", m.weight_count);
        return 1;
    }
    slc_context *context;
    decoder d;
    MUST(slc_context_create(NULL, &context));
    slc_device *device = slc_device_at(context, 0);
    MUST(decoder_create(&d, context, device, &m));

    int *tokens = allocate((size_t)steps, sizeof *tokens);
    double seconds = generate(&d, tokens, steps), error = compare_with_host(&d, checked);

    print_device(device);
    printf("weights: %zu\ntokens:", m.weight_count);
    for (int i = 0; i < steps && i < SHOWN; i++) printf(" %d", tokens[i]);
    printf("%s\nerror: %.3e\nus/token: %.2f\n", steps > SHOWN ? " ..." : "", error, 1e6 * seconds / steps);
    print_counters(&device, 1);
    bool right = error < TOLERANCE;
    if (!right) fprintf(stderr, "decoder: the device and the host disagree\n");

    free(tokens);
    decoder_destroy(&d);
    slc_release(context);
    model_free(&m);
    return !right;
}
