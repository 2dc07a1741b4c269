/* NVTX ranges, which carry commands' labels to Nsight. A range stands around the driver's calls for a
 * command, so that a profiler ties the two together, and around a host task's function.
 * They are made only while a profiler is attached, in a build that found NVTX's headers. */
#ifndef SLUICE_CORE_TRACE_RANGES_H
#define SLUICE_CORE_TRACE_RANGES_H

#include "core/objects/command.h"

bool ranges_are_wanted(void);

/* The command's label, or else its name. */
void range_push_command(const command *of);
/* For a batch that goes to the driver in one call: "replay: ", and the first few different labels. */
void range_push_replay(const batch *of);
void range_pop(void);

#endif
