#include "common/trial.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

typedef enum phase { SETTING_UP, SIZING, WARMING, TIMING } phase;

/* A process runs one trial at a time, from its main thread. */
static struct {
    request order;
    reply result;
    phase phase;
    size_t count;                          /* of a timed pass, once sized */
    double turn_began, pass_began, length; /* `length` is that of the latest full pass */
    double stretch_began, seconds, units;  /* of the current pass */
} state;

static void send_result(void) {
    if (send(BENCH_SOCKET, &state.result, sizeof state.result, MSG_NOSIGNAL) < 0) _exit(1);
}

static bool receive(request *order) {
    ssize_t size;
    do size = recv(BENCH_SOCKET, order, sizeof *order, 0);
    while (size < 0 && errno == EINTR);
    return size == sizeof *order;
}

static bool begin_pass(trial *t, phase next, size_t count) {
    state.phase = next;
    state.seconds = state.units = 0;
    state.pass_began = seconds_now();
    t->count = count;
    t->pass++;
    return true;
}

/* The process has been stopped meanwhile, so a short pass wakes its threads and device, unless passes dwarf that. */
static bool await_turn(trial *t) {
    request next;
    send_result();
    if (!receive(&next)) _exit(1);
    if (next.kind != REQUEST_TURN) return false;
    state.turn_began = seconds_now();
    if (state.phase == SETTING_UP) return begin_pass(t, SIZING, 1);
    if (state.length > 3 * state.order.pass_seconds) return begin_pass(t, TIMING, state.count);
    return begin_pass(t, WARMING, (state.count + 3) / 4);
}

/* The first pass may hold a build, so it decides nothing. */
static bool go_on_sizing(trial *t) {
    double goal = state.order.pass_seconds;
    if (t->pass == 1) return begin_pass(t, SIZING, 1);
    if (state.length < goal) return begin_pass(t, SIZING, (size_t)ceil(t->count * fmin(8, 1.2 * goal / state.length)));
    state.count = t->count;
    return begin_pass(t, seconds_now() - state.turn_began < 3 * goal ? SIZING : TIMING, t->count);
}

bool trial_next(trial *t) {
    if (state.order.kind == REQUEST_ONCE) return !t->pass && begin_pass(t, TIMING, 1);
    /* Untimed work counts for a little, so that it cannot make a pass endless. */
    if (state.phase == SIZING || state.phase == TIMING)
        state.length = fmax(state.seconds, (seconds_now() - state.pass_began) / 4);
    if (state.phase == SIZING) return go_on_sizing(t);
    if (state.phase == WARMING) return begin_pass(t, TIMING, state.count);
    if (state.phase == TIMING) {
        if (state.units <= 0) trial_fail("the pass timed nothing");
        state.result.seconds = state.seconds / state.units;
    }
    return await_turn(t);
}

int trial_serve(const work *works) {
    /* Most work repeats a launch to measure it, and fusion would merge the repeats. Whole programs turn it on again. */
    setenv("SLUICE_FUSE", "0", 1);
    errno = 0;
    while (receive(&state.order)) {
        const work *found = works;
        char *variant = strchr(state.order.work, '/');
        if (variant) *variant++ = 0;
        while (found->name && strcmp(found->name, state.order.work) != 0) found++;
        if (!found->name) trial_fail("this contender has no work named %s", state.order.work);
        state.phase = SETTING_UP;
        state.result.answer = 0;
        memset(state.result.notes, 0, sizeof state.result.notes);
        found->run(&(trial){
            .variant = variant, .form = state.order.form, .size = state.order.size, .grain = state.order.grain});
        send_result();
        if (state.order.kind == REQUEST_ONCE) return 0;
    }
    if (errno != EBADF && errno != ENOTSOCK) return 0;
    fputs("This program is one contender of the benchmark. Run sluice-bench, which drives it.\n", stderr);
    return 2;
}

bool trial_form_is(const trial *t, const char *form) { return strcmp(t->form, form) == 0; }
void trial_start(void) { state.stretch_began = seconds_now(); }
void trial_stop(double units) { trial_add(seconds_now() - state.stretch_began, units); }
void trial_add(double seconds, double units) { state.seconds += seconds, state.units += units; }
void trial_device(const char *name) { snprintf(state.result.device, sizeof state.result.device, "%s", name); }
void trial_answer(double digest, double tolerance) { state.result.answer = digest, state.result.tolerance = tolerance; }

void trial_answer_again(double *kept, double digest, double tolerance) {
    if (*kept != 0 || isnan(digest)) trial_expect("digest", 0, digest, *kept);
    trial_answer(*kept = digest, tolerance);
}

void trial_note(const char *name, double value) {
    for (note *slot = state.result.notes; slot < state.result.notes + BENCH_MAX_NOTES; slot++)
        if (!slot->name[0] || strcmp(slot->name, name) == 0) {
            snprintf(slot->name, sizeof slot->name, "%s", name);
            slot->value = value;
            return;
        }
    trial_fail("no room for the note %s", name);
}

__attribute__((noreturn)) static void end_trial(outcome how, const char *format, va_list arguments) {
    state.result.outcome = how;
    vsnprintf(state.result.message, sizeof state.result.message, format, arguments);
    send_result();
    _exit(1); /* exit handlers could hang on a runtime that has just failed */
}

void trial_skip(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    end_trial(OUTCOME_SKIPPED, format, arguments);
}

void trial_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    end_trial(OUTCOME_FAILED, format, arguments);
}

void trial_expect(const char *what, size_t index, double found, double expected) {
    if (found != expected) trial_fail("wrong result: %s[%zu] is %.17g, not %.17g", what, index, found, expected);
}

void *trial_allocate(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) trial_fail("cannot allocate %zu bytes", size);
    return memory;
}

void trial_free(void *memory, size_t size) { munmap(memory, size); }

char *trial_read_source(const char *path) {
    char whole[4096], *text = NULL;
    size_t capacity = 0;
    snprintf(whole, sizeof whole, "%s/%s", SOURCE_ROOT, path);
    FILE *file = fopen(whole, "re");
    if (!file || getdelim(&text, &capacity, 0, file) < 0) trial_fail("cannot read %s: %s", whole, strerror(errno));
    fclose(file);
    return text;
}
