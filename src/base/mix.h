/* A quick hash of 64-bit words, for tables in memory. Collisions happen, so compare the keys too. */
#ifndef SLUICE_BASE_MIX_H
#define SLUICE_BASE_MIX_H

#include <stdint.h>

static inline uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash + word + 1) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 29);
}

#endif
