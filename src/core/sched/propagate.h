/* A failure is passed on the moment it happens, to everything outstanding that depends on it and to the
 * bytes that those should have written. So whoever runs a command need only look at its `skipped`, and
 * commands that succeed pay nothing. The caller holds the command's domain. */
#ifndef SLUICE_CORE_SCHED_PROPAGATE_H
#define SLUICE_CORE_SCHED_PROPAGATE_H

#include "core/objects/command.h"

void propagate_failure(command *failed, outcome why);
/* Likewise, for the reason in the error message, which it leaves as it is. */
void command_fail(command *failed, slc_status status);

#endif
