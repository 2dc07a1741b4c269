/* The argument block: the layout of a command's arguments in memory, on every back end.
 * Values follow one another in order. A buffer range or a pointer is an 8-byte address, and local
 * memory is an 8-byte offset into the launch's local memory. The block starts on a multiple of 16. */
#ifndef SLUICE_BASE_ARGUMENTS_H
#define SLUICE_BASE_ARGUMENTS_H

#include <stddef.h>

enum { LOCAL_ALIGNMENT = 128 /* of each local argument's offset: the widest vector's */ };

static inline size_t round_up(size_t size, size_t power_of_two) {
    return (size + power_of_two - 1) & ~(power_of_two - 1);
}

/* Where a value of `size` bytes goes, when the one before it ends at `end`. */
static inline size_t argument_offset(size_t end, size_t size) { return round_up(end, size % 16 ? 8 : 16); }

#endif
