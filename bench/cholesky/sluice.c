/* The example's own loop, submitted each time, or with the form "plan" recorded once. */
#include "cholesky/tiles.h"
#include "sluice/rig.h"

typedef struct subject {
    rig s;
    factorization f;
    slc_buffer *sample;
    slc_plan *plan;
} subject;

static void copy(subject *it, slc_place to, slc_place from, size_t size) {
    MUST(slc_copy(it->s.queue, to, from, size, NULL));
    MUST(slc_queue_wait(it->s.queue));
}

static void reset(const tiled *m, void *data) {
    subject *it = data;
    copy(it, slc_in(it->f.matrix, 0), slc_in(it->sample, 0), m->bytes);
}

static void read_back(void *data, double *to, size_t first, size_t count) {
    copy(data, slc_at(to), slc_in(((subject *)data)->f.matrix, first * sizeof *to), count * sizeof *to);
}

static void factor_all(const tiled *m, void *data) {
    subject *it = data;
    (void)m;
    uint64_t replayed = slc_device_counter(it->s.device, SLC_REPLAYED_COMMANDS);
    uint64_t commands = slc_device_counter(it->s.device, SLC_COMMANDS);
    MUST(it->plan ? slc_replay(it->s.queue, it->plan, NULL) : factor(it->s.queue, &it->f));
    MUST(slc_queue_wait(it->s.queue));
    trial_note("replayed %", 100.0 * (double)(slc_device_counter(it->s.device, SLC_REPLAYED_COMMANDS) - replayed) /
                                 (double)(slc_device_counter(it->s.device, SLC_COMMANDS) - commands));
}

static void run(trial *t) {
    tiled m;
    subject it = {0};
    rig_open(&it.s, t);
    const slc_device_info *device = slc_device_describe(it.s.device);
    const tile_routines *routines = routines_for(device->backend);
    tiled_create(&m, t, routines, (int)device->index);
    it.sample = rig_buffer(&it.s, m.bytes, m.sample);
    it.f = (factorization){routines, rig_buffer(&it.s, m.bytes, m.sample), NULL, m.rows, m.tile, m.pitch};
    if (factor_scratch_size(&it.f)) it.f.scratch = rig_buffer(&it.s, factor_scratch_size(&it.f), NULL);
    if (trial_form_is(t, "plan")) {
        factor_all(&m, &it); /* the libraries load their kernels on first use */
        slc_graph *graph = rig_own(&it.s, rig_record(&it.s));
        MUST(factor(it.s.queue, &it.f));
        it.plan = rig_own(&it.s, rig_finalize(graph, t));
    }
    tiled_time(t, &m, &(tiled_steps){reset, factor_all, read_back}, &it);
    rig_close(&it.s);
    routines->close();
}

int main(void) { return trial_serve((const work[]){{"cholesky", run}, {0}}); }
