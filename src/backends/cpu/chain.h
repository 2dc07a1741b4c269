/* Fused launches on the CPU (fusion/fuser.h). A task that is about to run a large launch looks at the nodes after it.
 * If they are a chain, and wait for nothing else, it runs them all on one tile of the range after another, so that the
 * data stays in the nearest cache. Those nodes then have nothing left to do when their turns come.
 *
 * Each launch runs its own compiled code, cut where a gang begins, so it gives the same bits as it does alone. Light
 * ones may later run as one kernel (fused.h). No proof is kept, so each is of the arguments at hand. */
#ifndef SLUICE_BACKENDS_CPU_CHAIN_H
#define SLUICE_BACKENDS_CPU_CHAIN_H

#include "backends/cpu/run.h"
#include "backends/fusion/fuser.h"

typedef enum chain_role {
    ROLE_NONE,
    ROLE_FUSED, /* the first launch of its chain runs it */
    ROLE_APART, /* it is in a chain that is not fused this time */
    ROLE_FIRST,
    ROLE_TIMED /* this and above: it is the last of such a chain, and ends a lap of trial number `role - ROLE_TIMED` */
} chain_role;

static inline chain_role chain_role_of(const run *owner, uint32_t node) {
    return atomic_load_explicit(&owner->roles[node], memory_order_relaxed);
}

static inline bool chain_may_start(const task *ready, const load *forecast) {
    const run *owner = ready->run;
    return forecast->estimate && owner->device->base.fuser && ready->node + 1 < owner->work.count &&
           chain_role_of(owner, ready->node) == ROLE_NONE;
}

/* Gives what the task is to run: its own launch, or else a chain, whose forecast it sets. */
const operation *chain_start(task *ready, load *forecast);
/* The nodes that a running one stands for. */
uint32_t chain_length(const run *owner, uint32_t node);
/* As a task ends whose role is ROLE_FIRST or above. */
void chain_end(task *done);

/* Makes an OPERATION_CHAIN of launches that are one, with tiles of about `items` work-items. */
void chain_describe(operation *made, operation *const *launches, uint32_t count, size_t items);

#endif
