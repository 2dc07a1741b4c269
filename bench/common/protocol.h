/* What the driver and a contender's process say to each other: one struct a packet, one reply to each request. */
#ifndef BENCH_PROTOCOL_H
#define BENCH_PROTOCOL_H

#include <stdbool.h>
#include <stddef.h>
#include <time.h>

enum { BENCH_SOCKET = 3, BENCH_MAX_NOTES = 8 }; /* the descriptor that a contender finds its socket on */

typedef enum request_kind {
    REQUEST_OPEN, /* set the work up */
    REQUEST_TURN, /* warm up, then time one pass */
    REQUEST_CLOSE,
    REQUEST_ONCE /* set up, run one pass, reply and exit */
} request_kind;

typedef struct request {
    request_kind kind;
    char work[32], form[32];
    size_t size, grain;
    double pass_seconds; /* passes grow until they last this long */
} request;

typedef enum outcome { OUTCOME_OK, OUTCOME_SKIPPED, OUTCOME_FAILED } outcome;

typedef struct note {
    char name[24];
    double value;
} note;

typedef struct reply {
    outcome outcome;
    double seconds;   /* for one unit of work */
    double answer;    /* a digest of the result, on which all contenders must agree; zero for none */
    double tolerance; /* how nearly, as a share of it */
    note notes[BENCH_MAX_NOTES];
    char device[128], message[512];
} reply;

static inline double seconds_on(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}
static inline double seconds_now(void) { return seconds_on(CLOCK_MONOTONIC); }

#endif
