/* The contender's side of a measurement. A piece of work is a straight-line function:
 *
 *     set up
 *     while (trial_next(t)) { trial_start(); do t->count rounds; trial_stop(units); check the result }
 *     clean up
 *
 * trial_next waits for the driver's turns, adds the warm-up passes and picks the count. A failure ends the process. */
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include "common/protocol.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct trial {
    const char *variant; /* what follows a slash in the work's name, or NULL */
    const char *form;    /* which of the contender's ways to use; "" for the plain one */
    size_t size, grain;  /* the workload's parameters */
    size_t count;        /* rounds to do in this pass */
    unsigned pass;       /* from 1 */
} trial;

typedef struct work {
    const char *name;
    void (*run)(trial *t);
} work;

/* Serves the driver until it hangs up. `works` ends with a zeroed entry. */
int trial_serve(const work *works);

bool trial_next(trial *t);
bool trial_form_is(const trial *t, const char *form);
/* A pass may time several stretches: their times and their units add up. */
void trial_start(void);
void trial_stop(double units);
void trial_add(double seconds, double units);

void trial_device(const char *name);
void trial_note(const char *name, double value);
void trial_answer(double digest, double tolerance);
/* Likewise, and it must be exactly that of the earlier passes, which `kept` holds. That starts as zero. */
void trial_answer_again(double *kept, double digest, double tolerance);

#define TRIAL_ENDS __attribute__((noreturn, format(printf, 1, 2)))
void trial_skip(const char *format, ...) TRIAL_ENDS;
void trial_fail(const char *format, ...) TRIAL_ENDS;
void trial_expect(const char *what, size_t index, double found, double expected);

/* Zeroed and aligned to a page, with its pages not yet touched. */
void *trial_allocate(size_t size);
void trial_free(void *memory, size_t size);
/* The text of a file of the source tree, from its root; to be freed. */
char *trial_read_source(const char *path);

#ifdef __cplusplus
}
#endif
#endif
