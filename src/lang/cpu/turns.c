/* Finds the loops whose turns can run side by side, one in each lane of a gang. That is for kernels whose work-items
 * run one by one, and for loops that the C compiler leaves alone, such as
 *
 *     for (int j = 0; j < n; j++) if (distance(p, q[j]) < reach) force += pull(p, q[j]);
 *
 * Whatever stores outside its turn, or may see such a store, is gathered into *ordered blocks*, which a gang runs a
 * lane at a time. The turns can go side by side if each object that changes belongs to one such block. So sums are
 * still added in the program's order. */
#include "lang/cpu/gang.h"

enum { LONGEST_BODY = 4000 /* nodes */, MOST_STORES = 64 };

/* A use of an object that outlives the turn. */
typedef struct touch {
    const node *lvalue;
    const node *block; /* the ordered one that it is in, or NULL */
    bool stores;
} touch;
typedef LIST(touch) touch_list;

typedef struct analysis {
    arena *memory;
    const cpu_version *version;
    size_t surveyed; /* variables; later ones are temporaries of a turn */
    /* By id: what a pointer starts as, unless it is ever given another value but by a step. */
    const node **pointers;
    const node *loop;
    touch_list stores;
    bool has_addressed; /* among the turn's own variables */
} analysis;

/* ---- Which uses may be of the same bytes ---- */

/* Nearest to the whole object. NULL if there is none. */
static const node *first_member(const node *lvalue) {
    const node *found = NULL;
    for (; node_whole(lvalue) != lvalue; lvalue = lvalue->child[0])
        if (lvalue->kind == NODE_MEMBER) found = lvalue;
    return found;
}

/* For parts of one variable. */
static bool are_different_members(const node *a, const node *b) {
    a = first_member(a), b = first_member(b);
    return a && b && a->integer != b->integer && !a->child[0]->type->record->is_union;
}

static void find_pointers(analysis *a, const node *n) {
    if (!n) return;
    if (n->kind == NODE_DECLARE && is_pointer(n->variable->type) && !n->variable->is_addressed &&
        !mentions(n->child[0], n->variable))
        a->pointers[n->variable->id] = n->child[0];
    const variable *v = n->kind == NODE_ASSIGN && !n->op ? node_variable_of(n->child[0]) : NULL;
    if (v && !v->is_static) a->pointers[v->id] = NULL;
    for (size_t i = 0; i < n->count; i++) find_pointers(a, n->child[i]);
}

/* The kernel's parameter that an access through a pointer plainly comes from, or NULL. */
static const variable *argument_of(const analysis *a, const node *whole) {
    for (const node *pointer = whole->count ? whole->child[0] : NULL; pointer;) {
        const variable *origin = pointer_origin(pointer);
        if (!origin || origin->is_static || origin->id >= a->surveyed) break;
        if (origin->placement->is_argument) return origin;
        pointer = a->pointers[origin->id];
    }
    return NULL;
}

static bool has_no_pointers(const variable *v) { return v && !v->is_static && !v->is_addressed; }

static bool may_overlap(const analysis *of, const node *a, const node *b) {
    const variable *first = node_variable_of(a), *second = node_variable_of(b);
    if (first && second) return first == second && !are_different_members(a, b);
    if (has_no_pointers(first) || has_no_pointers(second)) return false;
    a = node_whole(a), b = node_whole(b);
    if (a->type->space != b->type->space && a->type->space != SPACE_GENERIC && b->type->space != SPACE_GENERIC)
        return false;
    first = argument_of(of, a), second = argument_of(of, b);
    return !first || !second || first == second ||
           !((first->type->qualifiers | second->type->qualifiers) & QUALIFIER_RESTRICT);
}

/* ---- What a turn touches ---- */

static bool is_store(const node *n) { return n->kind == NODE_ASSIGN || n->kind == NODE_POSTFIX; }

static bool is_own(const analysis *a, const variable *v) {
    return v && !v->is_static && (v->id >= a->surveyed || lives_in(a->version, v, a->loop));
}

static void list_touches(analysis *a, const node *n, bool stores, const node *block, touch_list *found) {
    if (!n) return;
    if (is_ordered(n)) block = n;
    if (!node_is_statement(n) && node_is_lvalue(n)) {
        const variable *v = node_variable_of(n);
        if (is_own(a, v))
            a->has_addressed |= v->is_addressed;
        else
            LIST_ADD(a->memory, *found, ((touch){n, block, stores}));
        for (; node_whole(n) != n; n = n->child[0])
            if (n->kind == NODE_INDEX) list_touches(a, n->child[1], false, block, found);
    }
    for (size_t i = 0; i < n->count; i++) {
        node *child = n->child[i];
        list_touches(a, child, is_store(n) && !i, block, found);
        if (n->kind != NODE_CALL || !is_pointer(child->type)) continue;
        const node *pointee = NODE(a->memory, NODE_DEREFERENCE, child->type->element, child);
        LIST_ADD(a->memory, *found, ((touch){pointee, block, n->function->effects & EFFECT_WRITES}));
    }
}

static touch_list touches_of(analysis *a, const node *n) {
    touch_list found = {0};
    list_touches(a, n, false, NULL, &found);
    return found;
}

static size_t count_stores(const analysis *a, const variable *v) {
    size_t count = 0;
    for (size_t i = 0; i < a->stores.count; i++) count += node_variable_of(a->stores.items[i].lvalue) == v;
    return count;
}

static bool has_branch(const node *n) {
    for (size_t i = 0; n && i < n->count; i++)
        if (has_branch(n->child[i])) return true;
    return n && n->kind == NODE_IF && !node_is_constant(n->child[0]);
}

/* The C compiler has vectors for a loop with neither a branch nor a sum of reals. */
static bool is_left_alone(const analysis *a) {
    for (size_t i = 0; i < a->stores.count; i++) {
        const variable *v = node_variable_of(a->stores.items[i].lvalue);
        if (v && is_floating(v->type)) return true;
    }
    return has_branch(a->loop->child[1]);
}

/* False unless it is an innermost loop that counts up to a bound, and takes every turn. */
static bool begin_analysis(analysis *a, const node *loop) {
    const unsigned barred = EFFECT_LOOPS | EFFECT_SWITCH | EFFECT_ORDERED | EFFECT_WAITS | EFFECT_SUB_GROUP;
    const variable *counter = loop_counter(loop);
    const node *body = loop->child[1];
    if (!counter || counter->is_static || counter->type->space == SPACE_LOCAL ||
        body->notes->outermost_target < body->notes->begin || node_count(body) > LONGEST_BODY ||
        (node_effects(body) | node_effects(loop->child[0])) & barred || has_stores(loop->child[0]) ||
        mentions(loop->child[0]->child[1], counter))
        return false;
    a->loop = loop, a->stores.count = 0, a->has_addressed = false;
    touch_list all = touches_of(a, body);
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].stores) LIST_ADD(a->memory, a->stores, all.items[i]);
    return !a->has_addressed && a->stores.count <= MOST_STORES && !count_stores(a, counter) && is_left_alone(a);
}

/* Whether `n` may see a store of another turn, other than within one ordered block. */
static bool crosses_turns(analysis *a, const node *n) {
    touch_list all = touches_of(a, n);
    for (size_t i = 0; i < all.count; i++)
        for (size_t j = 0; j < a->stores.count; j++) {
            touch use = all.items[i], store = a->stores.items[j];
            if ((!use.block || use.block != store.block) && may_overlap(a, use.lvalue, store.lvalue)) return true;
        }
    return false;
}

/* ---- Gathering ordered blocks. The loop means the same afterwards. ---- */

typedef struct arrangement {
    node_list out, ordered; /* the second is the block being gathered, which follows all of the first */
    variable_list changed;  /* by that block */
} arrangement;

static node *at_line_of(const node *original, node *statement) {
    statement->file = original->file, statement->line = original->line;
    return statement;
}

static node *evaluation(analysis *a, const node *original, node *expression) {
    return at_line_of(original, NODE(a->memory, NODE_EVALUATE, NULL, expression));
}

static node *new_variable(analysis *a, const char *name, const type *t) {
    function *flat = a->version->flat;
    variable *v = ARENA_NEW(a->memory, variable);
    *v = (variable){name, type_plain(a->memory, t), .alignment = type_alignment(t),
                    .id = (uint32_t)flat->variables.count, .placement = ARENA_NEW(a->memory, placement)};
    LIST_ADD(a->memory, flat->variables, v);
    return node_variable(a->memory, v);
}

static void end_ordered(analysis *a, arrangement *to) {
    if (!to->ordered.count) return;
    node *block = node_block(a->memory, &to->ordered);
    block->op = BLOCK_IS_ORDERED;
    LIST_ADD(a->memory, to->out, block);
    to->ordered.count = to->changed.count = 0;
}

static bool must_be_ordered(analysis *a, const arrangement *to, const node *n) {
    for (size_t i = 0; i < to->changed.count; i++)
        if (mentions(n, to->changed.items[i])) return true;
    return crosses_turns(a, n);
}

static void note_changes(analysis *a, arrangement *to, const node *n) {
    variable *v = n && is_store(n) ? node_variable_of(n->child[0]) : NULL;
    if (is_own(a, v)) LIST_ADD(a->memory, to->changed, v);
    for (size_t i = 0; n && i < n->count; i++) note_changes(a, to, n->child[i]);
}

/* Moves ahead of the block the arithmetic on reals that does not depend on it, and that `n` is sure to do. */
static node *take_out_terms(analysis *a, arrangement *to, const node *statement, node *n) {
    bool computes = n->kind == NODE_BINARY || n->kind == NODE_CALL || n->kind == NODE_CONDITIONAL;
    if (computes && is_floating(n->type) && !has_stores(n) && !must_be_ordered(a, to, n)) {
        node *term = new_variable(a, "term", n->type);
        LIST_ADD(a->memory, to->out, at_line_of(statement, node_declare(a->memory, term->variable, n)));
        return term;
    }
    bool chooses = n->kind == NODE_CONDITIONAL || (n->kind == NODE_BINARY && (n->op == TOKEN_AND || n->op == TOKEN_OR));
    for (size_t i = 0; i < (chooses ? 1 : n->count); i++)
        if (n->child[i]) n->child[i] = take_out_terms(a, to, statement, n->child[i]);
    return n;
}

static void add_statement(analysis *a, arrangement *to, node *n);

static node *arrange(analysis *a, arrangement to, node *const *statements, size_t count) {
    for (size_t i = 0; i < count; i++) add_statement(a, &to, statements[i]);
    end_ordered(a, &to);
    return node_block(a->memory, &to.out);
}

static void add_statement(analysis *a, arrangement *to, node *n) {
    node *first = n->count && n->kind != NODE_BLOCK ? n->child[0] : NULL;
    if (first && n->kind == NODE_EVALUATE && first->kind == NODE_BINARY && first->op == ',') {
        for (size_t i = 0; i < 2; i++) add_statement(a, to, evaluation(a, n, first->child[i]));
    } else if (n->kind == NODE_DECLARE && !first) {
        LIST_ADD(a->memory, to->out, n);
    } else if (!first || first->type->kind == TYPE_ARRAY || !must_be_ordered(a, to, first)) {
        end_ordered(a, to);
        for (size_t i = 1; n->kind == NODE_IF && i < n->count; i++)
            if (n->child[i]) n->child[i] = arrange(a, (arrangement){0}, &n->child[i], 1);
        if (n->kind == NODE_BLOCK && n->count) /* it stays the node that its leaves name */
            n->child[0] = arrange(a, (arrangement){0}, n->child, n->count), n->count = 1;
        LIST_ADD(a->memory, to->out, n);
    } else if (n->kind == NODE_DECLARE) {
        n->child[0] = NULL;
        LIST_ADD(a->memory, to->out, n);
        add_statement(a, to, evaluation(a, n, node_assign(a->memory, node_variable(a->memory, n->variable), first)));
    } else {
        note_changes(a, to, n);
        n->child[0] = take_out_terms(a, to, n, first);
        LIST_ADD(a->memory, to->ordered, n);
    }
}

/* In new nodes, since all uses of an inlined `*pointer` share the one that names its variable. */
static void rename_variable(analysis *a, node *n, const variable *from, variable *to) {
    for (size_t i = 0; n && i < n->count; i++) {
        if (n->child[i] && n->child[i]->kind == NODE_VARIABLE && n->child[i]->variable == from)
            n->child[i] = node_variable(a->memory, to);
        rename_variable(a, n->child[i], from, to);
    }
}

/* The v of a statement such as `v >>= 1`, if nothing else in the loop changes v. Else NULL. */
static variable *stepped_by(const analysis *a, const node *statement) {
    const node *step = statement->kind == NODE_EVALUATE ? statement->child[0] : NULL;
    if (!step || !is_store(step) || step->child[0]->kind != NODE_VARIABLE) return NULL;
    variable *v = step->child[0]->variable;
    bool is_by_constant = step->kind == NODE_POSTFIX || node_is_constant(step->child[1]);
    return is_by_constant && has_no_pointers(v) && count_stores(a, v) == 1 ? v : NULL;
}

/* Steps that end a turn go first instead, and the rest of the turn reads what they started from. */
static void arrange_loop(analysis *a, node *loop) {
    node *body = loop->child[1];
    arrangement to = {0};
    variable *v;
    while (body->kind == NODE_BLOCK && !body->integer && body->count &&
           (v = stepped_by(a, body->child[body->count - 1]))) {
        node *step = body->child[--body->count], *before = new_variable(a, v->name, v->type);
        rename_variable(a, body, v, before->variable);
        LIST_ADD(a->memory, to.out, at_line_of(step, node_declare(a->memory, before->variable, NULL)));
        LIST_ADD(a->memory, to.ordered,
                 evaluation(a, step, node_assign(a->memory, before, node_variable(a->memory, v))));
        LIST_ADD(a->memory, to.ordered, step);
    }
    end_ordered(a, &to);
    loop->child[1] = arrange(a, to, &body, 1);
}

/* ---- The kernel ---- */

static void arrange_loops(analysis *a, node *n, node_list *arranged) {
    if (!n || !node_is_statement(n)) return;
    if (n->kind == NODE_LOOP && begin_analysis(a, n)) {
        arrange_loop(a, n);
        LIST_ADD(a->memory, *arranged, n);
        return;
    }
    for (size_t i = 0; i < n->count; i++) arrange_loops(a, n->child[i], arranged);
}

static analysis analyze(printer *p, const cpu_version *version) {
    analysis a = {&p->memory, version, .surveyed = version->flat->variables.count};
    a.pointers = arena_take(a.memory, a.surveyed * sizeof *a.pointers);
    find_pointers(&a, version->flat->body);
    return a;
}

bool gang_turns(printer *p, cpu_version *version) {
    analysis a = analyze(p, version);
    node_list loops = {0};
    arrange_loops(&a, version->flat->body, &loops);
    if (!loops.count) return false;
    survey_version(p, version);
    a = analyze(p, version);
    for (size_t i = 0; i < loops.count; i++) {
        const node *loop = loops.items[i];
        if (begin_analysis(&a, loop) && !crosses_turns(&a, loop->child[0]) && !crosses_turns(&a, loop->child[1]))
            gang_plan_turns(p, version, loop);
    }
    return version->turn_lanes;
}
