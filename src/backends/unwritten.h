/* Under SLUICE_CHECK, finds reads of bytes that one command discarded and that none has written since.
 *
 * Each buffer has shadow memory, with one *mark* for each byte. Discarding marks the bytes, and a checked kernel's
 * writes clear the marks. Other writers (tasks, copies, mappings) cannot be observed, so discarding also overwrites
 * the bytes with a poison value, which as a float or a double is a NaN. A byte counts as unwritten while it is marked
 * and still holds the poison; a run of marked bytes is a *gap*.
 *
 * Real data could equal the poison by chance. So a read of under four bytes is never reported, and one of under eight
 * only if it is at an end of a gap or next to four more poisoned bytes.
 *
 * Marks need no lock: a command may change the marks of the bytes that it may write. */
#ifndef SLUICE_BACKENDS_UNWRITTEN_H
#define SLUICE_BACKENDS_UNWRITTEN_H

#include "backends/operation.h"

/* Poisons and marks a range that the host can write. */
void unwritten_discard(void *start, declared_range range);
/* Does so for a launch's or task's discarded arguments, except those that overlap an argument that it reads. */
void unwritten_discard_arguments(const operation *of);

/* `size` bytes, from `offset` in the range, have been written. */
void unwritten_note_write(const declared_range *range, size_t offset, size_t size);
/* Once a checked kernel has written all that it will: finds the ends of the gaps that it has left. */
void unwritten_note_gaps(const declared_range *range);
/* Whether all of those bytes are unwritten. They lie in one row. */
bool unwritten_covers(const void *start, const declared_range *range, size_t offset, size_t size);

#endif
