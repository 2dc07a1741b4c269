/* Work that is bound by bandwidth. */
#include "sluice/rig.h"

static slc_buffer *map_new(rig *s, size_t size, void **mapped) {
    slc_buffer *buffer = rig_buffer(s, size, NULL);
    MUST(slc_map(buffer, SLC_DISCARD, 0, size, mapped));
    return buffer;
}

void run_triad(trial *t) {
    rig s;
    void *mapped[2];
    size_t bytes = t->size * sizeof(float);
    rig_open(&s, t);
    slc_kernel *triad = rig_kernel(&s, "triad");
    slc_buffer *a = rig_buffer(&s, bytes, NULL), *b = map_new(&s, bytes, mapped), *c = map_new(&s, bytes, mapped + 1);
    triad_fill(mapped[0], mapped[1], 0, t->size);
    MUST(slc_unmap(b, mapped[0]));
    MUST(slc_unmap(c, mapped[1]));
    for (size_t rounds = 0; trial_next(t);) {
        rig_start(&s);
        for (size_t round = 0; round < t->count; round++, rounds++)
            MUST(slc_launch(s.queue, triad, slc_range1(t->size),
                            SLC_ARGS(slc_discard(rounds % 2 ? b : a), slc_read(rounds % 2 ? a : b), slc_read(c),
                                     slc_f32(TRIAD_SCALAR)),
                            NULL));
        rig_stop(&s, 3 * bytes * t->count);
        MUST(slc_map(rounds % 2 ? a : b, SLC_READ, 0, bytes, mapped));
        check_triad(t, rounds, mapped[0]);
        MUST(slc_unmap(rounds % 2 ? a : b, mapped[0]));
    }
    rig_close(&s);
}

void run_sum(trial *t) {
    rig s;
    void *mapped;
    size_t bytes = t->size * sizeof(double);
    rig_open(&s, t);
    slc_queue *in_order; /* or the sums would overlap, as the peers' cannot */
    MUST(slc_queue_create(s.device, SLC_IN_ORDER, &in_order));
    rig_own(&s, in_order);
    slc_buffer *totals = rig_buffer(&s, MOST_SUMS * sizeof(double), NULL), *terms = map_new(&s, bytes, &mapped);
    for (size_t i = 0; i < t->size; i++) ((double *)mapped)[i] = sum_term(i);
    MUST(slc_unmap(terms, mapped));
    while (trial_next(t)) {
        size_t rounds = sum_rounds(t);
        double found[MOST_SUMS];
        MUST(slc_fill(s.queue, slc_in(totals, 0), sizeof found, &(double){-1}, sizeof *found, NULL));
        rig_start(&s);
        for (size_t round = 0; round < rounds; round++)
            MUST(slc_reduce(in_order, SLC_SUM, SLC_F64, slc_in(totals, round * sizeof *found), slc_in(terms, 0),
                            t->size, NULL));
        MUST(slc_queue_wait(in_order));
        rig_stop(&s, bytes * rounds);
        rig_read(totals, found, sizeof found);
        for (size_t round = 0; round < rounds; round++) check_sum(t, found[round]);
    }
    rig_close(&s);
}

typedef struct ends {
    rig s;
    slc_buffer *buffer;
} ends;

static void copy(void *data, size_t direction, void *host, size_t size) {
    ends *e = data;
    slc_place places[] = {[TO_DEVICE] = slc_in(e->buffer, 0), [TO_HOST] = slc_at(host)};
    MUST(slc_copy(e->s.queue, places[direction], places[!direction], size, NULL));
    MUST(slc_queue_wait(e->s.queue));
}

void run_transfer(trial *t) {
    ends e;
    rig_open(&e.s, t);
    e.buffer = rig_buffer(&e.s, t->size, NULL);
    time_transfers(t, copy, &e, NULL);
    rig_close(&e.s);
}

void run_map(trial *t) {
    rig s;
    void *mapped;
    slc_access access = trial_form_is(t, "discard") ? SLC_DISCARD : SLC_WRITE;
    rig_open(&s, t);
    slc_buffer *buffer = rig_buffer(&s, t->size, NULL);
    for (uint32_t value = 1; trial_next(t);)
        for (size_t round = 0; round < t->count; round++, value++) {
            MUST(slc_fill(s.queue, slc_in(buffer, 0), t->size, &value, sizeof value, NULL));
            rig_start(&s);
            MUST(slc_map(buffer, access, 0, t->size, &mapped));
            trial_stop(1);
            double moved = rig_counted(&s, SLC_BYTES_FROM_DEVICE);
            size_t last = t->size / sizeof value - 1;
            trial_note("MiB moved", moved / (1 << 20));
            trial_expect("bytes moved", 0, moved, access == SLC_WRITE ? t->size : 0);
            if (access == SLC_WRITE) trial_expect("mapping", last, ((uint32_t *)mapped)[last], value);
            MUST(slc_unmap(buffer, mapped));
        }
    rig_close(&s);
}
