/* The serial model: the bytes and statuses that running one thread's commands one by one gives.
 * Bytes are *tainted* if a failed or skipped command should have written them. */
#ifndef SLUICE_TESTS_RANDOM_MODEL_H
#define SLUICE_TESTS_RANDOM_MODEL_H

#include "program.h"

typedef struct model {
    uint8_t bytes[STORES][WINDOW];
    bool tainted[STORES][WINDOW];
    slc_status unreported[QUEUES]; /* what each queue's next wait gives */
    slc_status events[EVENT_SLOTS];
} model;

void model_start(model *started, size_t thread);
/* Runs `command`, which does what `parts` do: itself, or a plan's nodes. A copy to PLAIN goes to `plain_target`. */
slc_status model_run(model *state, const action *command, const action *parts, size_t count, uint8_t *plain_target);
bool model_is_tainted(const model *state, region where);
void model_taint(model *state, region where, bool tainted);

/* What the first four kinds of command do to columns `begin` to `end` of one row. `in` and `out` point at the
 * regions' first bytes. The kernels in commands.c do the same. */
void stir_row(const action *command, const uint8_t *in, uint8_t *out, size_t row, size_t begin, size_t end);
/* What a mapping for writing does. */
void stir_mapped(const action *mapping, uint8_t *bytes);

static inline uint8_t pattern_byte(const action *fill, size_t index) { return (uint8_t)(fill->k + index * 37); }
static inline slc_operation operation_of(const action *reduce) {
    return (slc_operation)(SLC_SUM + reduce->variant % 3);
}

static inline slc_access access_of_mapping(const action *mapping) {
    return mapping->variant % 4 < 2 ? SLC_READ : mapping->variant % 4 == 2 ? SLC_WRITE : SLC_DISCARD;
}

#endif
