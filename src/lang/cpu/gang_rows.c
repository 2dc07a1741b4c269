/* Loops in which each work-item walks along a row of its own, as in `for (k = 0; k < n; k++) sum += row[k] * x[k]`.
 * Each turn would pick one element out of every row. So a gang takes as many turns at once as it has lanes: it loads
 * that much of each row as a vector, and transposes those. */
#include "lang/cpu/gang.h"

enum { LONGEST_BODY = 80 /* nodes, which are printed once for each lane */ };

typedef struct loaded_rows {
    const node *load;
    leaves turns;
} loaded_rows;

typedef struct row_walk {
    const node *loop;
    const variable *counter;
    int turn; /* within the block of turns, or -1 in the plain loop */
    LIST(loaded_rows) loaded;
} row_walk;

static bool stores_to(const node *n, const variable *v) {
    for (size_t i = 0; n && i < n->count; i++)
        if (stores_to(n->child[i], v)) return true;
    if (n && n->kind == NODE_DECLARE) return n->variable == v;
    return n && (n->kind == NODE_ASSIGN || n->kind == NODE_POSTFIX) && node_variable_of(n->child[0]) == v;
}

static bool is_invariant(const node *loop, const node *n) {
    if (node_own_effects(n) & (EFFECT_READS | EFFECT_ORDERED)) return false;
    for (size_t i = 0; i < n->count; i++)
        if (!n->child[i] || !is_invariant(loop, n->child[i])) return false;
    return n->kind != NODE_VARIABLE || (!n->variable->is_addressed && !stores_to(loop, n->variable));
}

/* Whether it rises by one with each turn. */
static bool follows_counter(const row_walk *w, const node *n) {
    if (n->kind == NODE_CAST)
        return n->type->kind >= TYPE_INT && n->type->kind <= TYPE_ULONG && follows_counter(w, n->child[0]);
    if (n->kind != NODE_BINARY || n->op != '+') return n->kind == NODE_VARIABLE && n->variable == w->counter;
    return (follows_counter(w, n->child[0]) && is_invariant(w->loop, n->child[1])) ||
           (follows_counter(w, n->child[1]) && is_invariant(w->loop, n->child[0]));
}

/* Whether all of it runs in every turn, and leaves memory as it is. */
static bool is_straight(const node *n) {
    if (!n) return true;
    bool branches =
        n->kind == NODE_CONDITIONAL || (n->kind == NODE_BINARY && (n->op == TOKEN_AND || n->op == TOKEN_OR));
    if (branches || n->kind > NODE_DECLARE ||
        node_own_effects(n) & (EFFECT_WRITES | EFFECT_ORDERED | EFFECT_BARRIER | EFFECT_EXCHANGE))
        return false;
    if ((n->kind == NODE_ASSIGN || n->kind == NODE_POSTFIX) && node_variable_of(n->child[0])->is_addressed)
        return false;
    for (size_t i = 0; i < n->count; i++)
        if (!is_straight(n->child[i])) return false;
    return true;
}

row_walk *begin_row_walk(gang *g, const node *loop) {
    const variable *counter = loop_counter(loop);
    if (!counter || loop->notes->is_divergent || g->lanes > MAX_LANES || node_count(loop->child[1]) > LONGEST_BODY ||
        !is_straight(loop->child[1]) || stores_to(loop->child[1], counter) ||
        !is_invariant(loop, loop->child[0]->child[1]))
        return NULL;
    row_walk *w = ARENA_NEW(g->memory, row_walk);
    *w = (row_walk){loop, counter, .turn = -1};
    return w;
}

void run_blocks_of_turns(gang *g, row_walk *w, void (*run_turn)(gang *g, const node *loop)) {
    const node *test = w->loop->child[0];
    double frequency = g->frequency;
    open_brace(g->printer, "for (;;) ");
    value counter = gang_evaluate(g, test->child[0]).leaf[0], limit = gang_evaluate(g, test->child[1]).leaf[0];
    gang_line(g, "if ((long)%s + %u > (long)%s) break;", in_lane(g, counter, "0"), g->lanes, in_lane(g, limit, "0"));
    g->frequency /= g->lanes;
    for (w->turn = 0; w->turn < (int)g->lanes; w->turn++) run_turn(g, w->loop);
    g->frequency = frequency;
    w->turn = -1;
    close_brace(g->printer);
}

leaves load_along_row(gang *g, const node *load, const node *pointer, const node *index, place at) {
    row_walk *w = g->row_walk;
    bool is_number_in_memory = is_scalar(at.type) && is_number(at.type) && at.type->kind != TYPE_BOOL && !at.variable &&
                               !(at.type->qualifiers & QUALIFIER_VOLATILE);
    if (!w || !is_number_in_memory || !is_gathered(at) || !follows_counter(w, index) || !is_invariant(w->loop, pointer))
        return load_place(g, at);
    if (w->turn < 0) {
        g->has_learned |= !w->loop->notes->walks_rows;
        w->loop->notes->walks_rows = true;
        return load_place(g, at);
    }
    size_t i = 0;
    while (i < w->loaded.count && w->loaded.items[i].load != load) i++;
    if (i == w->loaded.count) {
        at.type = type_qualify(g->memory, type_vector(at.type->kind, g->lanes), 0, at.type->space);
        LIST_ADD(g->memory, w->loaded, ((loaded_rows){load, load_from_memory(g, at)}));
    }
    return (leaves){1, .leaf = &w->loaded.items[i].turns.leaf[w->turn]};
}
