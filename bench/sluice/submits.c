/* What a submit costs the calling thread, for each kind of argument. A step is STEP_LENGTH tiny launches in a chain and
 * then a wait, as in a program that reads a result back. Only the submits are timed. */
#include "sluice/rig.h"

#include <string.h>

enum { LAYERS = 8, LAYER_LENGTH = 16, STEP_LENGTH = LAYERS * LAYER_LENGTH };
/* A decoder's cache of keys and values, of two bytes each. */
enum { HEADS = 8, HEAD_BYTES = 256, WIDTH = HEADS * HEAD_BYTES / 2, TOKENS = 512, CACHE_BYTES = 2 * WIDTH * TOKENS };

typedef struct stepper {
    slc_queue *queue;
    slc_kernel *advance, *with_ranges, *with_struct, *with_local, *store_token, *attend;
    slc_buffer *x, *arena, *values;
    slc_event *events[STEP_LENGTH];
    uint32_t step, model;
} stepper;

/* These submit launch `i` of a step, and give the number that it adds. */
typedef uint32_t launcher(stepper *s, uint32_t i);

static uint32_t launch_same(stepper *s, uint32_t i) {
    (void)i;
    launch_advance(s->queue, s->advance, s->x, NULL);
    return 1;
}

static uint32_t launch_changing(stepper *s, uint32_t i) {
    MUST(slc_launch(s->queue, s->advance, slc_range1(1), SLC_ARGS(slc_write(s->x), slc_i32(s->step + i)), NULL));
    return s->step + i;
}

static uint32_t launch_with_event(stepper *s, uint32_t i) {
    MUST(slc_release(s->events[i]));
    launch_advance(s->queue, s->advance, s->x, &(slc_submit){.event = &s->events[i]});
    return 1;
}

/* Parts of one buffer, as multigrid's levels are. */
static uint32_t launch_with_ranges(stepper *s, uint32_t i) {
    size_t part = 4096, level = i % LAYER_LENGTH;
    MUST(slc_launch(s->queue, s->with_ranges, slc_range1(1),
                    SLC_ARGS(slc_write(s->x), slc_part(s->arena, SLC_READ, 2 * level * part, part),
                             slc_part(s->arena, SLC_WRITE, (2 * level + 1) * part, part), slc_i32(1)),
                    NULL));
    return 1;
}

static uint32_t launch_with_struct(stepper *s, uint32_t i) {
    uint32_t settings[6] = {i};
    MUST(slc_launch(s->queue, s->with_struct, slc_range1(1),
                    SLC_ARGS(slc_write(s->x), slc_bytes(settings, sizeof settings)), NULL));
    return i;
}

static uint32_t launch_with_local(stepper *s, uint32_t i) {
    (void)i;
    MUST(slc_launch(s->queue, s->with_local, slc_in_groups(slc_range1(1), 1, 1, 1),
                    SLC_ARGS(slc_write(s->x), slc_local(64), slc_i32(1)), NULL));
    return 1;
}

/* Each layer stores this token's key and value, reads those of all tokens so far, and then does other work. The cache
 * has a row for each token. With `in_tiles` it has keys by head and values transposed, which makes two pitches. */
static uint32_t launch_layer(stepper *s, uint32_t i, bool in_tiles) {
    if (i % LAYER_LENGTH >= 2) return launch_same(s, i);
    bool stores = i % LAYER_LENGTH == 0;
    size_t token = s->step % TOKENS, first = stores ? token : 0, count = stores ? 1 : token + 1;
    size_t keys_at = (size_t)(i / LAYER_LENGTH) * 2 * CACHE_BYTES, values_at = keys_at + CACHE_BYTES;
    slc_access access = stores ? SLC_WRITE : SLC_READ;
    slc_arg keys = slc_part(s->arena, access, keys_at + first * 2 * WIDTH, count * 2 * WIDTH);
    slc_arg values = slc_part(s->values, access, values_at + first * 2 * WIDTH, count * 2 * WIDTH);
    if (in_tiles) {
        keys = slc_tile(s->arena, access, keys_at + first * HEAD_BYTES, count * HEAD_BYTES, HEADS,
                        (size_t)TOKENS * HEAD_BYTES);
        values = slc_tile(s->values, access, values_at + first * 2, count * 2, WIDTH, (size_t)TOKENS * 2);
    }
    MUST(slc_launch(s->queue, stores ? s->store_token : s->attend, slc_range1(1),
                    SLC_ARGS(slc_write(s->x), keys, values, slc_i32((int32_t)token)), NULL));
    return (uint32_t)token;
}

static uint32_t launch_decoder(stepper *s, uint32_t i) { return launch_layer(s, i, false); }
static uint32_t launch_tiles(stepper *s, uint32_t i) { return launch_layer(s, i, true); }

static launcher *launcher_for(const trial *t) {
    static const struct {
        const char *form;
        launcher *launch;
    } FORMS[] = {{"changing", launch_changing},  {"events", launch_with_event}, {"ranges", launch_with_ranges},
                 {"struct", launch_with_struct}, {"local", launch_with_local},  {"decoder", launch_decoder},
                 {"one-buffer", launch_tiles},   {"two-buffers", launch_tiles}};
    for (size_t i = 0; i < sizeof FORMS / sizeof *FORMS; i++)
        if (trial_form_is(t, FORMS[i].form)) return FORMS[i].launch;
    return launch_same;
}

void run_submits(trial *t) {
    rig r;
    rig_open(&r, t);
    slc_program *program = rig_program(&r, &(slc_source){.path = SOURCE_ROOT "/bench/sluice/submits.cl"});
    stepper s = {.queue = r.queue,
                 .advance = rig_kernel(&r, "advance"),
                 .with_ranges = rig_kernel_of(&r, program, "with_ranges"),
                 .with_struct = rig_kernel_of(&r, program, "with_struct"),
                 .with_local = rig_kernel_of(&r, program, "with_local"),
                 .store_token = rig_kernel_of(&r, program, "store_token"),
                 .attend = rig_kernel_of(&r, program, "attend"),
                 .x = rig_buffer(&r, sizeof(uint32_t), NULL),
                 .arena = rig_buffer(&r, (size_t)LAYERS * 2 * CACHE_BYTES, NULL)};
    s.values = trial_form_is(t, "two-buffers") ? rig_buffer(&r, slc_buffer_size(s.arena), NULL) : s.arena;
    launcher *launch = launcher_for(t);
    while (trial_next(t)) {
        for (size_t round = 0; round < t->count; round++, s.step++) {
            trial_start();
            for (uint32_t i = 0; i < STEP_LENGTH; i++) s.model = model_advance(s.model, launch(&s, i));
            trial_stop(STEP_LENGTH);
            MUST(slc_queue_wait(s.queue));
        }
        trial_expect("the number", 0, rig_read_number(s.x), s.model);
    }
    for (int i = 0; i < STEP_LENGTH; i++) MUST(slc_release(s.events[i]));
    rig_close(&r);
}
