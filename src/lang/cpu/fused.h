/* C for a chain of kernels as one loop over gangs, in which temporaries stay in registers. Each member gives the bits
 * that its own gangs do. All members' exports have `may_be_fused` and the same `lanes`, and their modules the same
 * lang_cpu_flags. */
#ifndef SLUICE_LANG_CPU_FUSED_H
#define SLUICE_LANG_CPU_FUSED_H

#include "lang/fused.h"

enum { LANG_CPU_FUSED_PARAMETERS = 16 /* of a member's, the first so many are described below */ };

/* It has no padding, so that it can be compared as bytes. */
typedef struct lang_cpu_fusion {
    size_t count, lanes;
    const lang_module *modules[LANG_MOST_MEMBERS];
    const lang_kernel *kernels[LANG_MOST_MEMBERS];
    /* By member and parameter: the number, from 1, of a buffer that only these members see, or zero. Each work-item
     * touches only its own `steps[number - 1]` bytes of that. Some may still be kept in memory. */
    uint8_t temporaries[LANG_MOST_MEMBERS][LANG_CPU_FUSED_PARAMETERS];
    size_t steps[LANG_MOST_MEMBERS];
    /* Likewise: an earlier member's integer that this one is sure to equal. The members' guards can then be one. */
    struct lang_cpu_twin {
        uint8_t member, parameter; /* the first is from 1, or zero for none */
    } twins[LANG_MOST_MEMBERS][LANG_CPU_FUSED_PARAMETERS];
    bool has_one_turn[LANG_MOST_MEMBERS]; /* as in lang_emit_options */
} lang_cpu_fusion;

/* The entry is a lang_cpu_entry named LANG_FUSED_SYMBOL, whose `block` is an array of pointers to the members' blocks.
 * Its box is in groups if any member uses its group. Each row or group must be whole gangs, and under 2^30 wide. */
slc_status lang_emit_fused_for_cpu(const lang_cpu_fusion *fusion, text *code);

#endif
