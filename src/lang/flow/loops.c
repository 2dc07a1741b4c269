/* Finds the loops of a flow graph, and orders its blocks. A loop is a strongly connected component; with its header
 * taken out, the components of the rest are the loops inside it. */
#include "lang/flow/graph.h"

/* Each level costs a pass over its blocks, and a pair of braces, of which compilers take 256. */
enum { DEEPEST_LOOP = 32 };

/* All but the last block, which stays last. Also links each edge to its target. */
static block_list reverse_postorder(flow_graph *g) {
    block_list path = {0}, order = {0};
    g->first->rank = g->last->rank = SIZE_MAX;
    LIST_ADD(g->scratch, path, g->first);
    while (path.count) {
        flow_block *b = path.items[path.count - 1];
        if (b->edges_followed == b->out.count) {
            LIST_ADD(g->scratch, order, b);
            path.count--;
            continue;
        }
        flow_edge *e = b->out.items[b->edges_followed++];
        LIST_ADD(g->scratch, e->to->in, e);
        if (!e->to->rank) LIST_ADD(g->scratch, path, e->to);
        e->to->rank = SIZE_MAX;
    }
    block_list reversed = {0};
    while (order.count) {
        flow_block *b = order.items[--order.count];
        LIST_ADD(g->scratch, reversed, b);
        b->rank = reversed.count;
    }
    return reversed;
}

/* Kosaraju's second pass. `blocks` are in reverse postorder, and any other predecessor has a component already. */
static void find_components(flow_graph *g, flow_block *const *blocks, size_t count) {
    block_list pending = {0};
    for (size_t i = 0; i < count; i++) blocks[i]->component = NULL, blocks[i]->members = (block_list){0};
    for (size_t i = 0; i < count; i++) {
        flow_block *b = blocks[i];
        if (!b->component) {
            b->component = b;
            LIST_ADD(g->scratch, pending, b);
        }
        while (pending.count) {
            const flow_block *reached = pending.items[--pending.count];
            for (size_t j = 0; j < reached->in.count; j++) {
                flow_block *from = reached->in.items[j]->from;
                if (!from->component) LIST_ADD(g->scratch, pending, from);
                if (!from->component) from->component = b;
            }
        }
        LIST_ADD(g->scratch, b->component->members, b);
    }
}

static size_t count_entries(const flow_block *header) {
    size_t entries = 0;
    for (size_t i = 0; i < header->members.count; i++) {
        const flow_block *b = header->members.items[i];
        bool is_entry = false;
        for (size_t j = 0; j < b->in.count; j++) is_entry |= b->in.items[j]->from->component != header;
        entries += is_entry;
    }
    return entries;
}

static size_t count_back_edges(const flow_block *header) {
    size_t count = 0;
    for (size_t i = 0; i < header->in.count; i++) count += header->in.items[i]->from->component == header;
    return count;
}

static bool holds_barrier(const block_list *blocks) {
    unsigned effects = 0;
    for (size_t i = 0; i < blocks->count; i++) {
        const flow_block *b = blocks->items[i];
        for (size_t j = 0; j < b->statements.count; j++) effects |= node_effects(b->statements.items[j]);
        effects |= node_effects(b->ending[0]);
    }
    return effects & (EFFECT_BARRIER | EFFECT_COLLECTIVE);
}

/* A new header for a component. Every edge that enters it or points backward goes there, having noted its target. */
static flow_block *add_dispatcher(flow_graph *g, const flow_block *first) {
    const type *number = type_scalar(TYPE_INT);
    variable *chosen = add_flow_variable(g, "entry", number);
    flow_block *header = add_block(g);
    node_list cases = {0};
    uint32_t entries = 0;
    for (size_t i = 0; i < first->members.count; i++) {
        flow_block *b = first->members.items[i];
        for (size_t j = 0; j < b->in.count; j++) {
            flow_edge *e = b->in.items[j];
            if (e->from->component == first && e->from->rank < b->rank) continue;
            if (!b->entry) b->entry = ++entries;
            node *choice =
                node_assign(g->memory, node_variable(g->memory, chosen), node_integer(g->memory, number, b->entry));
            node *both = NODE(g->memory, NODE_BLOCK, NULL, NODE(g->memory, NODE_EVALUATE, NULL, choice), *e->jump);
            *e->jump = both;
            *e = (flow_edge){e->from, header, &both->child[1]};
        }
        if (!b->entry || b == first) continue;
        LIST_ADD(g->scratch, cases, NODE(g->memory, NODE_CASE, NULL, node_integer(g->memory, number, b->entry)));
        LIST_ADD(g->scratch, cases, make_goto(g, b));
    }
    header->ending[0] =
        NODE(g->memory, NODE_SWITCH, NULL, node_variable(g->memory, chosen), node_block(g->memory, &cases));
    header->ending[1] = make_goto(g, first);
    link_ending(g, header);
    return header;
}

static void add_in_order(flow_graph *g, flow_block *const *blocks, size_t count, unsigned depth, block_list *order);

static void add_loop(flow_graph *g, flow_block *first, unsigned depth, block_list *order) {
    const block_list *members = &first->members;
    bool is_natural = depth < DEEPEST_LOOP && count_entries(first) == 1;
    /* Two ways round may be two loops to the programmer, and only one of them need take the same turns in a group. */
    if ((!is_natural || count_back_edges(first) > 1) && holds_barrier(members))
        g->function->effects |= EFFECT_OUT_OF_STEP;
    flow_block *header = is_natural ? first : add_dispatcher(g, first);
    size_t start = order->count;
    LIST_ADD(g->scratch, *order, header);
    if (is_natural) add_in_order(g, members->items + 1, members->count - 1, depth + 1, order);
    for (size_t i = 0; !is_natural && i < members->count; i++) LIST_ADD(g->scratch, *order, members->items[i]);
    header->loop_size = order->count - start;
}

static void add_in_order(flow_graph *g, flow_block *const *blocks, size_t count, unsigned depth, block_list *order) {
    block_list firsts = {0};
    find_components(g, blocks, count);
    for (size_t i = 0; i < count; i++)
        if (blocks[i]->component == blocks[i]) LIST_ADD(g->scratch, firsts, blocks[i]);
    for (size_t i = 0; i < firsts.count; i++) {
        if (count_back_edges(firsts.items[i]))
            add_loop(g, firsts.items[i], depth, order);
        else
            LIST_ADD(g->scratch, *order, firsts.items[i]);
    }
}

block_list order_blocks(flow_graph *g) {
    block_list reached = reverse_postorder(g), order = {0};
    add_in_order(g, reached.items, reached.count, 0, &order);
    LIST_ADD(g->scratch, order, g->last);
    return order;
}
