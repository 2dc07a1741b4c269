/* Nests ordered blocks. A jump forward leaves a NODE_BLOCK that ends where its target begins, and a jump back leaves
 * one that ends with the loop's body. Most of those then give way to an if, or to the loop's condition. */
#include "lang/bounds.h"
#include "lang/flow/graph.h"

enum {
    BLOCK_IS_SEQUENCE = 2, /* its `op`: it is no scope, and its statements join those around it */
    DEEPEST_BRANCH = 64    /* deeper code is not moved into an if, since compilers limit nesting */
};

/* Statements that came from the blocks from `position` on. */
typedef struct piece {
    node *code;
    size_t position;
} piece;
typedef LIST(piece) piece_list;

typedef struct builder {
    arena *memory, *scratch;
    function *function;
    block_list order;
    bool is_too_deep;
} builder;

/* ---- Nodes ---- */

static bool is_sequence(const node *n) { return n->kind == NODE_BLOCK && n->op == BLOCK_IS_SEQUENCE; }
static bool is_plain_block(const node *n) { return n && n->kind == NODE_BLOCK && !n->integer; }
static bool is_empty(const node *n) { return !n || (is_plain_block(n) && !n->count); }

static void splice(builder *b, node *n, node_list *to) {
    if (!n || is_empty(n)) return;
    if (!is_sequence(n)) LIST_ADD(b->scratch, *to, n);
    for (size_t i = 0; is_sequence(n) && i < n->count; i++) splice(b, n->child[i], to);
}

/* `first` may be NULL. */
static node *join(builder *b, node *first, node *const *rest, size_t count, uint8_t op) {
    node_list statements = {0};
    splice(b, first, &statements);
    for (size_t i = 0; i < count; i++) splice(b, rest[i], &statements);
    node *block = node_block(b->memory, &statements);
    block->op = op;
    return block;
}

static node *make_if(builder *b, const node *original, node *then, node *otherwise) {
    node *condition = original->child[0];
    if (is_empty(then) && is_empty(otherwise))
        return placed_like(original, NODE(b->memory, NODE_EVALUATE, NULL, condition));
    if (is_empty(then)) condition = negate_condition(b->memory, condition), then = otherwise, otherwise = NULL;
    return placed_like(original,
                       NODE(b->memory, NODE_IF, NULL, condition, then, is_empty(otherwise) ? NULL : otherwise));
}

static node *fill_scope(node *scope, node *contents) {
    scope->child[0] = contents;
    scope->depth = contents->depth + 1;
    return scope;
}

/* ---- Doing without jumps to where the code would go anyway ---- */

static bool ends_by_leaving(const node *n, const flow_label *label) {
    while (is_plain_block(n) && n->count) n = n->child[n->count - 1];
    return n && n->kind == NODE_LEAVE && n->target == label->scope;
}

static bool only_leaves(const node *n, const flow_label *label) {
    while (is_plain_block(n) && n->count == 1) n = n->child[0];
    return n && n->kind == NODE_LEAVE && n->target == label->scope;
}

/* In each of these, the statement is the last thing to run before the label. */
static node *simplify(builder *b, node *n, flow_label *label);

/* What follows an if that leaves on one side belongs to its other side. */
static node *simplify_block(builder *b, node *n, flow_label *label) {
    size_t end = n->count;
    unsigned depth = 0; /* of the statements after the one at hand */
    for (size_t i = end; i-- && label->jumps;) {
        node *s = n->child[i];
        size_t side = s->kind != NODE_IF                    ? 0
                      : ends_by_leaving(s->child[1], label) ? 1
                      : ends_by_leaving(s->child[2], label) ? 2
                                                            : 0;
        if (i + 1 == end) {
            s = simplify(b, s, label);
            end -= is_empty(s);
        } else if (side && depth <= DEEPEST_BRANCH) {
            node *leaving = simplify(b, s->child[side], label);
            node *staying = join(b, s->child[3 - side], n->child + i + 1, end - i - 1, 0);
            s = make_if(b, s, side == 1 ? leaving : staying, side == 1 ? staying : leaving);
            end = i + 1;
        }
        n->child[i] = s;
        if (s->depth > depth) depth = s->depth;
    }
    return join(b, NULL, n->child, end, n->op);
}

/* A test that begins or ends the body of a loop that was made here becomes its condition. */
static node *simplify_loop(builder *b, node *loop, flow_label *label) {
    node *body = loop->child[1];
    if (loop->child[0] || !is_sequence(body) || !body->count) return loop;
    const node *test = body->child[0];
    bool is_first = test->kind == NODE_IF && (only_leaves(test->child[1], label) || only_leaves(test->child[2], label));
    if (!is_first) test = body->child[body->count - 1];
    if (!is_first && (test->kind != NODE_IF || test->child[2] || !only_leaves(test->child[1], label))) return loop;
    bool leaves_if_true = only_leaves(test->child[1], label);
    node *condition = leaves_if_true ? negate_condition(b->memory, test->child[0]) : test->child[0];
    body = join(b, test->child[leaves_if_true ? 2 : 1], body->child + is_first, body->count - 1, 0);
    node *made = placed_like(test, NODE(b->memory, NODE_LOOP, NULL, condition, body, NULL));
    made->op = !is_first;
    made->integer = loop->integer;
    label->jumps--;
    return made;
}

static node *simplify(builder *b, node *n, flow_label *label) {
    if (!n || !label->jumps) return n;
    switch (n->kind) {
    case NODE_LEAVE:
        if (n->target != label->scope) return n;
        label->jumps--;
        return join(b, NULL, NULL, 0, 0);
    case NODE_IF: {
        node *then = simplify(b, n->child[1], label);
        return make_if(b, n, then, simplify(b, n->child[2], label));
    }
    case NODE_LOOP: return simplify_loop(b, n, label);
    case NODE_BLOCK: return n->integer ? fill_scope(n, simplify(b, n->child[0], label)) : simplify_block(b, n, label);
    default: return n;
    }
}

/* ---- Nesting ---- */

static node *join_pieces(builder *b, const piece *pieces, size_t count) {
    node_list statements = {0};
    for (size_t i = 0; i < count; i++) LIST_ADD(b->scratch, statements, pieces[i].code);
    return join(b, NULL, statements.items, statements.count, BLOCK_IS_SEQUENCE);
}

/* Puts the label after the pieces so far. Those from its first jump on become one. */
static void close_label(builder *b, piece_list *pieces, flow_label *label) {
    if (!label->jumps || !pieces->count || b->is_too_deep) return;
    size_t first = pieces->count - 1;
    while (first && pieces->items[first].position > label->first_jump) first--;
    node *code = simplify(b, join_pieces(b, pieces->items + first, pieces->count - first), label);
    if (label->jumps) {
        label->scope->integer = ++b->function->label_count;
        code = fill_scope(label->scope, code);
    }
    b->is_too_deep |= code->depth > LIMIT_TREE_DEPTH;
    pieces->items[first].code = code;
    pieces->count = first + 1;
}

static void add_block_code(builder *b, size_t position, piece_list *pieces) {
    flow_block *block = b->order.items[position];
    block->is_placed = true;
    for (size_t i = 0; i < block->out.count; i++) {
        const flow_edge *e = block->out.items[i];
        flow_label *label = e->to->is_placed ? &e->to->repeat : &e->to->start;
        if (!label->jumps++)
            label->scope = node_make(b->memory, NODE_BLOCK, NULL, 1, NULL), label->first_jump = position;
        (*e->jump)->kind = NODE_LEAVE;
        (*e->jump)->target = label->scope;
    }
    /* Two pieces, so that what the first declares stays outside the scopes that the second leaves. */
    node *statements = join(b, NULL, block->statements.items, block->statements.count, BLOCK_IS_SEQUENCE);
    node *ending = join(b, NULL, block->ending, LENGTH_OF(block->ending), BLOCK_IS_SEQUENCE);
    LIST_ADD(b->scratch, *pieces, ((piece){statements, position}));
    LIST_ADD(b->scratch, *pieces, ((piece){ending, position}));
}

/* The blocks from `begin` to `end`, which are a loop's or the function's. */
static node *nest_blocks(builder *b, size_t begin, size_t end) {
    piece_list pieces = {0};
    add_block_code(b, begin, &pieces);
    for (size_t at = begin + 1; at < end;) {
        flow_block *block = b->order.items[at];
        close_label(b, &pieces, &block->start);
        if (!block->loop_size) {
            add_block_code(b, at++, &pieces);
            continue;
        }
        node *loop = NODE(b->memory, NODE_LOOP, NULL, NULL, nest_blocks(b, at, at + block->loop_size), NULL);
        loop->integer = block->unroll;
        LIST_ADD(b->scratch, pieces, ((piece){loop, at}));
        at += block->loop_size;
    }
    close_label(b, &pieces, &b->order.items[begin]->repeat);
    return join_pieces(b, pieces.items, pieces.count);
}

bool structure_function(arena *memory, arena *scratch, function *f) {
    flow_graph g = {.memory = memory, .scratch = scratch, .function = f};
    if (!build_graph(&g)) return true;
    builder b = {.memory = memory, .scratch = scratch, .function = f, .order = order_blocks(&g)};
    f->label_count = 0;
    f->body = nest_blocks(&b, 0, b.order.count);
    if (b.is_too_deep) return false;
    place_declarations(&g);
    if (f->label_count) f->effects |= EFFECT_GOTO;
    return true;
}
