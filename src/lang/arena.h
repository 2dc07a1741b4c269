/* Memory that is freed all at once. The front end owns nothing else, so any failure, of an allocation
 * or of the user's source, may leave by one long jump. */
#ifndef SLUICE_LANG_ARENA_H
#define SLUICE_LANG_ARENA_H

#include "base/error.h"

#include <setjmp.h>

typedef struct escape {
    jmp_buf jump;
    slc_status status;
} escape;

typedef struct arena { /* zero, with `escape` set, is empty */
    struct arena_block *blocks;
    char *next, *end;
    size_t block_size;
    escape *escape;
} arena;

/* Runs `work` in isolation (base/isolate.h), and returns the status with which it escaped, or SLC_OK. */
slc_status escape_catch(escape *to, void (*work)(void *data), void *data);
/* The caller has set the error message. */
_Noreturn void escape_with(escape *to, slc_status status);

/* Zeroed. These escape with SLC_NO_MEMORY, and never return NULL. */
void *arena_take(arena *from, size_t size) __attribute__((returns_nonnull));
void *arena_copy(arena *from, const void *bytes, size_t size) __attribute__((returns_nonnull)); /* adds a NUL */
char *arena_format(arena *from, const char *format, ...) PRINTF_LIKE(2) __attribute__((returns_nonnull));
void *arena_grow(arena *from, void *items, size_t *capacity, size_t item_size) __attribute__((returns_nonnull));
void arena_free(arena *memory);

#define ARENA_NEW(from, type) ((type *)arena_take(from, sizeof(type)))

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
#define LIST(type)                                                                                                     \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* `value` must not itself add to the list. */
#define LIST_ADD(from, list, value)                                                                                    \
    do {                                                                                                               \
        if (!(list).items || (list).count == (list).capacity)                                                          \
            (list).items = arena_grow(from, (list).items, &(list).capacity, sizeof *(list).items);                     \
        (list).items[(list).count] = (value);                                                                          \
        (list).count++;                                                                                                \
    } while (0)

#define LENGTH_OF(array) (sizeof(array) / sizeof *(array))

#endif
