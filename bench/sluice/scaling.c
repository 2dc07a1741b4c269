/* Costs that must not grow: with threads, with history, with live buffers, and with nothing to do. */
#include "sluice/rig.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_THREADS = 16, WORKING_SET = 100 };

/* A label keeps a launch out of recorded sequences, so that it is ordered by the tracker whose cost is in question. */
static const slc_submit TRACKED = {.label = "tracked"};

static size_t form_number(const trial *t) { return strtoul(t->form, NULL, 10); }

static double resident_bytes(void) {
    char line[128], *rest;
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file || !fgets(line, sizeof line, file)) trial_fail("cannot read /proc/self/statm");
    fclose(file);
    strtod(line, &rest);
    return strtod(rest, NULL) * (double)sysconf(_SC_PAGESIZE);
}

typedef struct submitter {
    slc_queue *queue;
    slc_kernel *advance;
    slc_buffer *x;
    size_t launches;
    uint32_t model;
    const slc_submit *submit;
} submitter;

static submitter submitter_create(rig *s) {
    return (submitter){rig_queue(s), rig_kernel(s, "advance"), rig_buffer(s, sizeof(uint32_t), NULL), 0, 0, NULL};
}

static void *submit_and_wait(void *data) {
    const submitter *one = data;
    for (size_t i = 0; i < one->launches; i++) launch_advance(one->queue, one->advance, one->x, one->submit);
    MUST(slc_queue_wait(one->queue));
    return NULL;
}

static void submitter_check(submitter *one) { check_chain(&one->model, one->launches, rig_read_number(one->x)); }

void run_threads(trial *t) {
    rig s;
    submitter submitters[MAX_THREADS];
    pthread_t threads[MAX_THREADS];
    size_t count = form_number(t);
    if (count > MAX_THREADS) trial_fail("%zu threads, but there is room for %d", count, MAX_THREADS);
    rig_open(&s, t);
    for (size_t i = 0; i < count; i++) submitters[i] = submitter_create(&s);
    while (trial_next(t)) {
        rig_start(&s);
        for (size_t i = 0; i < count; i++) {
            submitters[i].launches = t->count * ROUND;
            if (pthread_create(&threads[i], NULL, submit_and_wait, &submitters[i])) trial_fail("cannot start a thread");
        }
        for (size_t i = 0; i < count; i++) pthread_join(threads[i], NULL);
        rig_stop(&s, count * t->count * ROUND);
        for (size_t i = 0; i < count; i++) submitter_check(&submitters[i]);
    }
    rig_close(&s);
}

static void time_submitter(trial *t, rig *s, submitter *one) {
    while (trial_next(t)) {
        one->launches = t->count * ROUND;
        rig_start(s);
        submit_and_wait(one);
        rig_stop(s, one->launches);
        submitter_check(one);
    }
}

/* The timed passes add to the history too, so the short one is some hundred thousand commands by the end. */
void run_history(trial *t) {
    rig s;
    rig_open(&s, t);
    submitter one = submitter_create(&s);
    one.submit = &TRACKED;
    double before = resident_bytes();
    one.launches = form_number(t);
    submit_and_wait(&one);
    trial_note("MiB grown", (resident_bytes() - before) / (1 << 20));
    submitter_check(&one);
    time_submitter(t, &s, &one);
    rig_close(&s);
}

/* The chain goes round a working set that is spread evenly among the live buffers. */
void run_live(trial *t) {
    rig s;
    slc_buffer *ring[WORKING_SET];
    size_t apart = form_number(t) / WORKING_SET;
    rig_open(&s, t);
    slc_kernel *carry = rig_kernel(&s, "carry");
    for (size_t i = 0; i < WORKING_SET; i++) {
        ring[i] = rig_buffer(&s, sizeof(uint32_t), NULL);
        for (size_t k = 1; k < apart; k++) rig_buffer(&s, sizeof(uint32_t), NULL);
    }
    MUST(slc_queue_wait(s.queue));
    for (uint32_t model = 0; trial_next(t);) {
        rig_start(&s);
        for (size_t i = 0; i < t->count * WORKING_SET; i++)
            MUST(slc_launch(
                s.queue, carry, slc_range1(1),
                SLC_ARGS(slc_read(ring[i % WORKING_SET]), slc_write(ring[(i + 1) % WORKING_SET]), slc_i32(1)),
                &TRACKED));
        rig_stop(&s, t->count * WORKING_SET);
        check_chain(&model, t->count * WORKING_SET, rig_read_number(ring[0]));
    }
    rig_close(&s);
}

/* Processor seconds a second, starting a moment after some work has ended. */
void run_idle(trial *t) {
    rig s;
    rig_open(&s, t);
    submitter one = submitter_create(&s);
    one.launches = ROUND;
    while (trial_next(t)) {
        submit_and_wait(&one);
        submitter_check(&one);
        usleep(10000);
        double began = seconds_now(), used = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
        usleep(50000 * t->count);
        trial_add(seconds_on(CLOCK_PROCESS_CPUTIME_ID) - used, seconds_now() - began);
    }
    rig_close(&s);
}
