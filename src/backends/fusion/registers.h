/* Keeps a chain's temporaries in registers, on a driver. What is left of such a chain is mostly guards and addresses,
 * so it also finds the arguments that repeat. */
#ifndef SLUICE_BACKENDS_FUSION_REGISTERS_H
#define SLUICE_BACKENDS_FUSION_REGISTERS_H

#include "backends/fusion/proof.h"

/* Sets the uses and repeats of a chain whose `count` and `tail` are set. */
void registers_choose(const fuser *of, operation *const *launches, lang_fusion *chain);
/* Whether those are still right, now that the launches have changed. */
bool registers_hold(const fuser *of, operation *const *launches, const lang_fusion *chain);

#endif
