/* A function's flow graph, as the stages of structure_function hand it on: graph.c finds the blocks, loops.c puts them
 * in order, structure.c nests them, and scopes.c moves the declarations that this leaves out of reach. */
#ifndef SLUICE_LANG_FLOW_GRAPH_H
#define SLUICE_LANG_FLOW_GRAPH_H

#include "lang/flow/flow.h"

typedef struct flow_block flow_block;
typedef LIST(flow_block *) block_list;

typedef struct flow_edge {
    flow_block *from, *to;
    node **jump; /* where the tree holds it */
} flow_edge;

/* The end of a NODE_BLOCK that is still to be made. */
typedef struct flow_label {
    node *scope;
    size_t first_jump; /* the position of the first flow_block that leaves it */
    size_t jumps;
} flow_label;

struct flow_block {
    uint32_t id;          /* its label */
    node_list statements; /* none jumps to another block */
    node *ending[2];      /* a statement that may, and a goto. Either may be NULL */
    LIST(flow_edge *) out, in;
    uint64_t unroll; /* of the loop that it heads */

    /* loops.c */
    size_t rank;           /* in reverse postorder, from 1; zero if it is never reached */
    size_t edges_followed; /* by the search for that order */
    flow_block *component; /* the first block of its strongly connected component, in the loop at hand */
    block_list members;    /* of the component that it is first in */
    size_t loop_size;      /* the blocks of the loop that it heads, or zero */
    uint32_t entry;        /* in a loop with several entries: which it is, from 1 */

    /* structure.c */
    flow_label start, repeat; /* for jumps from before it, and from the loop that it heads */
    bool is_placed;
};

typedef struct flow_graph {
    arena *memory, *scratch;
    function *function;
    block_list blocks; /* by id */
    flow_block *first, *last;
    /* By id: variables that pointers may reach from anywhere in the function, once their own block is taken apart. */
    bool *is_pinned;
    size_t original_variables;
} flow_graph;

/* ---- graph.c ---- */

/* False if the function is structured already. */
bool build_graph(flow_graph *g);
flow_block *add_block(flow_graph *g);
node *make_goto(flow_graph *g, const flow_block *to);
/* Adds an edge for each goto in the block's ending. */
void link_ending(flow_graph *g, flow_block *from);
node *negate_condition(arena *memory, node *condition);
/* Gives `made` the place of `original` in the source. */
node *placed_like(const node *original, node *made);

/* ---- loops.c ---- */

/* The blocks that can be reached. Each loop is a run that its header begins, and all other edges point forward. */
block_list order_blocks(flow_graph *g);

/* ---- scopes.c ---- */

void place_declarations(flow_graph *g);
variable *add_flow_variable(flow_graph *g, const char *name, const type *t);

#endif
