/* How a language binding ends a wait early, as for Ctrl-C. The wait then proceeds in periods, and asks between them. */
#ifndef SLUICE_CORE_OBJECTS_INTERRUPTION_H
#define SLUICE_CORE_OBJECTS_INTERRUPTION_H

#include <stdbool.h>
#include <stdint.h>

typedef struct interruption {
    bool (*is_wanted)(void *data); /* called with no lock held */
    void *data;
    uint64_t period; /* ns */
} interruption;

#endif
