/* Takes a function apart into blocks, only as far as its labels demand: a statement that holds none stays whole, and
 * the gotos inside it are edges of the block that it ends. */
#include "lang/flow/graph.h"

/* Where the jumps of the loops and switches that have been taken apart go. */
typedef struct targets {
    flow_block *on_break, *on_continue;
    struct dispatch *cases;
} targets;

typedef struct dispatch {
    node_list jumps; /* each case, and its goto */
    flow_block *otherwise;
} dispatch;

typedef struct splitter {
    flow_graph *graph;
    node_list opened; /* the statements to take apart, in the order of the text */
    size_t next_opened;
    flow_block *current;
} splitter;

/* ---- Nodes ---- */

flow_block *add_block(flow_graph *g) {
    flow_block *b = ARENA_NEW(g->scratch, flow_block);
    b->id = (uint32_t)g->blocks.count;
    LIST_ADD(g->scratch, g->blocks, b);
    return b;
}

node *make_goto(flow_graph *g, const flow_block *to) {
    node *jump = node_make(g->memory, NODE_GOTO, NULL, 0, NULL);
    jump->integer = to->id;
    return jump;
}

node *placed_like(const node *original, node *made) {
    made->file = original->file;
    made->line = original->line;
    return made;
}

static int opposite_comparison(int op) {
    static const int pairs[] = {'<', TOKEN_GREATER_EQUAL, '>', TOKEN_LESS_EQUAL, TOKEN_EQUAL, TOKEN_NOT_EQUAL};
    for (size_t i = 0; i < LENGTH_OF(pairs); i++)
        if (pairs[i] == op) return pairs[i ^ 1];
    return 0;
}

/* Later stages know comparisons better than their negations. Reals have no opposite, because of NaN. */
node *negate_condition(arena *memory, node *condition) {
    bool of_integers = condition->count && is_integer(condition->child[0]->type);
    if (condition->kind == NODE_UNARY && condition->op == '!' && of_integers) return condition->child[0];
    if (condition->kind == NODE_BINARY && opposite_comparison(condition->op) && of_integers)
        return node_binary(memory, opposite_comparison(condition->op), condition->type, condition->child[0],
                           condition->child[1]);
    node *negated = NODE(memory, NODE_UNARY, type_scalar(TYPE_INT), condition);
    negated->op = '!';
    return negated;
}

/* ---- Which statements to take apart ---- */

enum { HOLDS_LABEL = 1, HOLDS_CASE = 2, HOLDS_NESTED_CASE = 4 };

static unsigned find_opened(splitter *s, node *n) {
    if (!n || !node_is_statement(n)) return 0;
    size_t before = s->opened.count;
    LIST_ADD(s->graph->scratch, s->opened, n);
    unsigned holds = n->kind == NODE_LABEL ? HOLDS_LABEL : n->kind == NODE_CASE ? HOLDS_CASE : 0;
    for (size_t i = 0; i < n->count; i++) {
        unsigned inner = find_opened(s, n->child[i]);
        holds |= inner;
        if (inner & HOLDS_CASE && n->child[i]->kind != NODE_CASE && n->kind != NODE_SWITCH) holds |= HOLDS_NESTED_CASE;
    }
    if (n->kind == NODE_SWITCH) holds = holds & (HOLDS_LABEL | HOLDS_NESTED_CASE) ? HOLDS_LABEL : 0;
    if (!holds) s->opened.count = before;
    return holds;
}

/* ---- Edges ---- */

/* Turns each break and continue that leaves the statement into a goto. Gives whether it then has a goto. */
static bool resolve_jumps(node *n, targets to) {
    if (!n || !node_is_statement(n)) return false;
    const flow_block *target = n->kind == NODE_BREAK ? to.on_break : n->kind == NODE_CONTINUE ? to.on_continue : NULL;
    if (target) n->kind = NODE_GOTO, n->integer = target->id;
    if (n->kind == NODE_LOOP || n->kind == NODE_SWITCH) to.on_break = NULL;
    if (n->kind == NODE_LOOP) to.on_continue = NULL;
    bool jumps = n->kind == NODE_GOTO;
    for (size_t i = 0; i < n->count; i++) jumps |= resolve_jumps(n->child[i], to);
    return jumps;
}

static void link_jumps(flow_graph *g, flow_block *from, node **at) {
    node *n = *at;
    if (!n || !node_is_statement(n)) return;
    for (size_t i = 0; i < n->count; i++) link_jumps(g, from, &n->child[i]);
    if (n->kind != NODE_GOTO) return;
    flow_edge *e = ARENA_NEW(g->scratch, flow_edge);
    *e = (flow_edge){from, g->blocks.items[n->integer], at};
    LIST_ADD(g->scratch, from->out, e);
}

void link_ending(flow_graph *g, flow_block *from) {
    for (size_t i = 0; i < LENGTH_OF(from->ending); i++) link_jumps(g, from, &from->ending[i]);
}

static bool always_jumps(const node *n) {
    if (!n) return false;
    if (n->kind == NODE_BLOCK) return n->count && always_jumps(n->child[n->count - 1]);
    if (n->kind == NODE_IF) return always_jumps(n->child[1]) && always_jumps(n->child[2]);
    return n->kind == NODE_GOTO || n->kind == NODE_RETURN;
}

/* ---- Blocks ---- */

/* Ends the current block with a goto, and goes on in `next`. */
static void jump(splitter *s, const flow_block *to, flow_block *next) {
    s->current->ending[1] = make_goto(s->graph, to);
    s->current = next;
}

static void fall_into(splitter *s, flow_block *next) { jump(s, next, next); }

static void add_whole(splitter *s, node *n, targets to) {
    flow_graph *g = s->graph;
    if (n->kind == NODE_DECLARE && s->current != g->first) g->is_pinned[n->variable->id] = n->variable->is_addressed;
    bool jumps = resolve_jumps(n, to);
    if (jumps)
        s->current->ending[0] = n;
    else
        LIST_ADD(g->scratch, s->current->statements, n);
    if (always_jumps(n))
        s->current = add_block(g);
    else if (jumps)
        fall_into(s, add_block(g));
}

/* Of an if or a loop: goes to `otherwise` unless its condition holds. */
static void add_test(splitter *s, const node *n, const flow_block *otherwise) {
    arena *memory = s->graph->memory;
    node *fails = negate_condition(memory, n->child[0]);
    add_whole(s, placed_like(n, NODE(memory, NODE_IF, NULL, fails, make_goto(s->graph, otherwise), NULL)),
              (targets){0});
}

static void split(splitter *s, node *n, targets to);

static void split_if(splitter *s, const node *n, targets to) {
    flow_block *otherwise = add_block(s->graph), *end = n->child[2] ? add_block(s->graph) : otherwise;
    add_test(s, n, otherwise);
    split(s, n->child[1], to);
    jump(s, end, otherwise);
    if (!n->child[2]) return;
    split(s, n->child[2], to);
    fall_into(s, end);
}

static void split_loop(splitter *s, const node *n, targets to) {
    flow_block *header = add_block(s->graph);
    header->unroll = n->integer;
    to.on_continue = add_block(s->graph);
    to.on_break = add_block(s->graph);
    fall_into(s, header);
    if (n->child[0] && !n->op) add_test(s, n, to.on_break);
    split(s, n->child[1], to);
    fall_into(s, to.on_continue);
    if (n->child[2]) add_whole(s, placed_like(n, NODE(s->graph->memory, NODE_EVALUATE, NULL, n->child[2])), to);
    if (n->child[0] && n->op) add_test(s, n, to.on_break);
    jump(s, header, to.on_break);
}

static void split_switch(splitter *s, const node *n, targets to) {
    flow_graph *g = s->graph;
    flow_block *head = s->current;
    to.on_break = add_block(g);
    dispatch cases = {.otherwise = to.on_break};
    to.cases = &cases;
    s->current = add_block(g);
    split(s, n->child[1], to);
    fall_into(s, to.on_break);
    node *body = node_block(g->memory, &cases.jumps);
    head->ending[0] = placed_like(n, NODE(g->memory, NODE_SWITCH, NULL, n->child[0], body));
    head->ending[1] = make_goto(g, cases.otherwise);
}

static void split_case(splitter *s, node *n, dispatch *cases) {
    fall_into(s, add_block(s->graph));
    if (n->child[0]) {
        LIST_ADD(s->graph->scratch, cases->jumps, n);
        LIST_ADD(s->graph->scratch, cases->jumps, make_goto(s->graph, s->current));
    } else {
        cases->otherwise = s->current;
    }
}

static void split(splitter *s, node *n, targets to) {
    if (s->next_opened == s->opened.count || s->opened.items[s->next_opened] != n) {
        add_whole(s, n, to);
        return;
    }
    s->next_opened++;
    if (n->kind == NODE_LABEL) fall_into(s, s->graph->blocks.items[n->integer]);
    if (n->kind == NODE_CASE && to.cases) split_case(s, n, to.cases);
    if (n->kind == NODE_IF) split_if(s, n, to);
    if (n->kind == NODE_LOOP) split_loop(s, n, to);
    if (n->kind == NODE_SWITCH) split_switch(s, n, to);
    for (size_t i = 0; n->kind == NODE_BLOCK && i < n->count; i++) split(s, n->child[i], to);
}

bool build_graph(flow_graph *g) {
    function *f = g->function;
    splitter s = {.graph = g};
    if (!find_opened(&s, f->body)) return false;
    g->original_variables = f->variables.count;
    g->is_pinned = arena_take(g->scratch, f->variables.count * sizeof *g->is_pinned);
    s.current = g->first = add_block(g);
    for (uint32_t label = 1; label <= f->label_count; label++) add_block(g);
    split(&s, f->body, (targets){0});
    g->last = add_block(g);
    fall_into(&s, g->last);
    for (size_t i = 0; i < g->blocks.count; i++) link_ending(g, g->blocks.items[i]);
    return true;
}
