/* The refrains that a domain knows, each by its opening launch, and which passages are worth writing down.
 * A refrain has credit, which each completion raises and each false start lowers. One that runs out is given up,
 * and its opening is left alone for longer each time. */
#ifndef SLUICE_CORE_SUBMIT_REPERTOIRE_H
#define SLUICE_CORE_SUBMIT_REPERTOIRE_H

#include "core/submit/refrain.h"

/* NULL for want of memory. */
repertoire *repertoire_create(void);
/* It ignores NULL. */
void repertoire_free(repertoire *unused);

/* At a passage's start: the refrain that opens so, or else whether to write this passage down. */
refrain *repertoire_find(repertoire *known, uint64_t opening, bool *is_wanted);
/* At the end of one that is long enough. `now` counts launches. Gives true if the same has been seen lately. */
bool repertoire_note(repertoire *known, uint64_t opening, uint64_t hash, uint64_t now);
/* Takes the sealed refrain of a passage that was wanted. With NULL, that passage was of no use. */
void repertoire_add(repertoire *known, uint64_t opening, refrain *sealed);
/* For a refrain that was followed, which this may release. */
void repertoire_judge(repertoire *known, uint64_t opening, bool was_completed);

#endif
