/* How a kernel runs on the CPU: as loops over the work-items of a group, which the C compiler vectorizes.
 * A kernel that does not use its group gets groups of our choosing, each a stretch of one row. */
#ifndef SLUICE_LANG_EMIT_CPU_H
#define SLUICE_LANG_EMIT_CPU_H

#include "lang/emit/printer.h"

typedef LIST(variable *) variable_list;

typedef struct cpu_kernel {
    function *flat;
    node *body;              /* run once for a group, with a NODE_REGION wherever work-items take part */
    variable_list per_group; /* one for the whole group, as a plain C variable */
    variable_list per_item;  /* an array, since they live from one region into another */
    /* Control flow that regions cannot express: there is one region, which a work-item leaves at a barrier
     * and enters again where it left. */
    bool is_resumable;
    uint32_t barriers; /* printed so far */
} cpu_kernel;

#endif
