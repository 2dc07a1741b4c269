/* Fused kernels on the CPU. Where light launches follow one another in a chain that has been in use for a while, a
 * background thread compiles them as one loop (lang/cpu/fused.h). If a trial finds that faster, it then takes their
 * place on each tile that is whole gangs. Whatever fails leaves them to run their own code. */
#ifndef SLUICE_BACKENDS_CPU_FUSED_H
#define SLUICE_BACKENDS_CPU_FUSED_H

#include "backends/cpu/cpu.h"
#include "base/stack.h"

/* One run's use of a fused kernel, for `count` launches of a chain. A list of them ends with a count of zero. */
typedef struct fused_use {
    struct cpu_fused *kernel; /* which is not evicted meanwhile */
    uint32_t first, count;
    bool runs, is_timed; /* the first is false while the launches run their own code */
} fused_use;

enum { FUSED_MOST_USES = LANG_MOST_MEMBERS / 2 + 1 };

/* Sets the `fused` of a chain that is about to run, to a list in `room`. Its redirections must have been made. With
 * `at_once` it compiles what is missing itself, and makes no trial. */
void fused_begin(cpu_device *device, operation *chain, fused_use *room, bool at_once);
/* Once the chain has ended. `was_lap` is of its own trial, against separate launches. */
void fused_end(cpu_device *device, const operation *chain, uint64_t nanoseconds, bool was_lap);

/* These are for the tile of work-items from `first` up to `last`, and take all of the chain's launches. */
bool fused_takes_tile(const fused_use *use, const size_t first[3], const size_t last[3]);
slc_status fused_run(const fused_use *use, operation *const *launches, const size_t first[3], const size_t last[3],
                     call_stack *stack);

/* Once no chain is running, and nothing is being compiled. */
void fused_free_all(cpu_device *device);

#endif
