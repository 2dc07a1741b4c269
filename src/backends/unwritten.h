/* Under SLUICE_CHECK, finds reads of bytes that one command discarded and that none has written since.
 *
 * Only a checked kernel's writes can be seen. So discarded bytes are overwritten with a poison, which as a float or a
 * double is a NaN, and are marked in a shadow of their buffer that has a byte for each of its own. Bytes count as
 * unwritten while they are marked and still hold the poison. Data could look like that by chance, so fewer than four
 * bytes never count, and four only if they lie at the end of a gap or beside four more. Marks are owned as the bytes
 * are: by the commands that may write them. */
#ifndef SLUICE_BACKENDS_UNWRITTEN_H
#define SLUICE_BACKENDS_UNWRITTEN_H

#include "backends/operation.h"

/* Poisons and marks a range that the host can write. */
void unwritten_discard(void *start, declared_range range);
/* Does so for a launch's or task's discarded arguments, but for those that reach into one that it reads. */
void unwritten_discard_arguments(const operation *of);

/* `size` bytes, from `offset` in the range, have been written. */
void unwritten_note_write(const declared_range *range, size_t offset, size_t size);
/* Once a checked kernel has written all that it will: finds the ends of the gaps that it has left. */
void unwritten_note_gaps(const declared_range *range);
/* Whether all of those bytes are unwritten. They lie in one row. */
bool unwritten_covers(const void *start, const declared_range *range, size_t offset, size_t size);

#endif
