/* Step 2, order: finds what a command must follow, and then records it for those to come.
 * Finding can fail and changes nothing that matters; recording cannot fail. No command may end between the two. */
#ifndef SLUICE_CORE_ORDER_H
#define SLUICE_CORE_ORDER_H

#include "core/buffer.h"

/* A command's nearest writer is part of its shape, if no more than this many commands back. */
enum { SHAPE_REACH = 256 };

typedef struct ordering {
    domain *domain;
    command *next;
    uint64_t mark;
    uint64_t nearest_writer;
    bool has_no_memory;
} ordering;

static inline ordering order_begin(domain *held, command *next) {
    return (ordering){held, next, held->next_mark++, 0, false};
}

void order_after(ordering *found, command *earlier, edge_kind kind);
/* Something that it needs has already failed. */
void order_fail(ordering *found, outcome why);
/* Follows those that a replica's block brought from its last owner. */
void order_after_block(ordering *found, replica *place);
/* Follows the transfers that are filling `memory`, and whatever else has arrived for every memory. */
void order_after_arrivals(ordering *found, interval *state, uint32_t memory);

/* Lists the intervals of each use in the domain's `pieces`, a NULL after each use's. */
slc_status order_select(domain *held, const request *next);
/* Follows the earlier users of those. */
void order_find(ordering *found);

/* Gives the command its order and links its edges, or with no memory recycles it. */
slc_status order_accept(ordering *found);
/* Recycles it instead. */
void order_abandon(ordering *found);
/* After order_accept, and with the same `pieces`: writes its uses into their intervals. */
void order_record(ordering *found);

#endif
