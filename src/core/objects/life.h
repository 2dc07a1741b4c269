/* Finds the temporaries in some work, and marks them with their `span` (backends/operation.h). Batches, recorded
 * sequences and plans all do so by noting each use of a buffer, in the order of the work's nodes.
 *
 * A *life* of a buffer's contents begins at a command that discards the whole buffer. It ends at the next such command,
 * or when nothing else can use the buffer. Whatever reads it in between follows the first command and comes before the
 * second. So if both are in one piece of work, then so are all of those readers.
 *
 * The uses of a pointer are not tracked. Its life begins at an slc_temporary, and is looked for when the caller ends
 * it.
 */
#ifndef SLUICE_CORE_OBJECTS_LIFE_H
#define SLUICE_CORE_OBJECTS_LIFE_H

#include "core/objects/request.h"

typedef struct life {     /* zero is before the buffer's first use in the work */
    argument *beginning;  /* NULL if no launch began it, or it is not to be marked */
    uint32_t first, last; /* the nodes that began it, and that used it last */
    uint32_t uses;        /* of the buffer */
    bool is_input;        /* the first of those did not begin one */
} life;

/* Whether that use of the request begins a life. */
bool life_begins(const request *by, const use *of);
/* `node` is the request's place once nested work is flattened; for nested work, that of its last node. */
void life_note(life *current, const request *by, const use *of, uint32_t node);
/* Nothing can see the contents after the uses that have been noted. */
void life_end(life *current);

typedef struct pointer_life {
    uint32_t first;          /* the node that began it */
    uint16_t argument, span; /* of that node */
} pointer_life;

/* `nodes` end with the latest that may use the pointer. Gives false unless they hold its life, of several launches. */
bool pointer_life_find(operation *const *nodes, uint32_t count, uint64_t address, pointer_life *found);
void pointer_life_mark(operation *const *nodes, pointer_life ended);

#endif
