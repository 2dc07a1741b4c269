/* How much a lane may prepare. Some drivers stop launching while they build a form, and the program may end before the
 * form has paid for that. So forms are paid for beforehand, by the commands that the lane has run. Zero is a new
 * lane's. */
#ifndef SLUICE_CORE_REPLAY_ALLOWANCE_H
#define SLUICE_CORE_REPLAY_ALLOWANCE_H

#include "core/tuning.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct allowance {
    uint64_t earned, spent; /* in direct launches */
    uint64_t latest_batch;  /* its time, or zero */
} allowance;

/* For each batch. Where the device or the caller is slower than the driver, commands count by their time. */
static inline void allowance_earn(allowance *own, uint64_t commands, uint64_t now) {
    uint64_t by_time = own->latest_batch ? (now - own->latest_batch) / ALLOWANCE_LAUNCH_TIME : 0;
    if (by_time > commands * ALLOWANCE_LONGEST_COMMAND) by_time = commands * ALLOWANCE_LONGEST_COMMAND;
    own->earned += by_time > commands ? by_time : commands;
    own->latest_batch = now;
}

/* For commands that a form has run, which saved most of their time, or about half if they needed a patch. */
static inline void allowance_earn_by_replay(allowance *own, uint64_t commands, uint64_t patched) {
    own->earned += commands * ALLOWANCE_FOR_REPLAY - patched * ALLOWANCE_FOR_REPLAY / 2;
}

/* Pays for a form, if it can. One that may well be chance must leave enough for any segment. */
static inline bool allowance_spend(allowance *own, uint64_t nodes, bool is_expected) {
    uint64_t price = (nodes + ALLOWANCE_FORM_NODES) * ALLOWANCE_FOR_NODE,
             reserve = is_expected ? 0 : SEGMENT_LONGEST * ALLOWANCE_FOR_NODE;
    if (own->spent + price + reserve > own->earned + (uint64_t)ALLOWANCE_FIRST_NODES * ALLOWANCE_FOR_NODE) return false;
    own->spent += price;
    return true;
}

#endif
