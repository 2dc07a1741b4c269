/* A growing array of any type. A zeroed struct is empty. Only reserving room can fail, so a caller can reserve all
 * that a change needs first, and then make the change with no failure to undo. */
#ifndef SLUICE_BASE_VECTOR_H
#define SLUICE_BASE_VECTOR_H

#include <stdbool.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type */
#define VECTOR(type)                                                                                                   \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

bool vector_grow(void *items_address, size_t *capacity, size_t needed, size_t item_size);

/* Makes room for `more` items. */
#define vector_reserve(vector, more)                                                                                   \
    ((more) <= (vector)->capacity - (vector)->count ||                                                                 \
     vector_grow(&(vector)->items, &(vector)->capacity, (vector)->count + (more), sizeof *(vector)->items))
/* Appends an item for which room has been reserved. */
#define vector_put(vector, ...) ((vector)->items[(vector)->count++] = (__VA_ARGS__))
#define vector_push(vector, ...) (vector_reserve(vector, 1) && (vector_put(vector, __VA_ARGS__), true))
#define vector_last(vector) ((vector)->items[(vector)->count - 1])
#define vector_free(vector) (free((vector)->items), (vector)->items = NULL, (vector)->count = (vector)->capacity = 0)

#endif
