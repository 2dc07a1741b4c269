/* Puts each declaration where all uses of its variable can see it, and no further out: on the CPU, a variable that is
 * declared inside a divergent branch can still be one scalar for all the lanes that take the branch. */
#include "lang/flow/graph.h"

/* The search for a variable's reads may look at this many nodes for each of the function's, all variables together. */
enum { SEARCHES = 64 };

typedef struct scope {
    node **block;
    struct scope *outer;
    size_t index_in_outer, index; /* of the statement that holds it, and of its own that is being visited */
    bool is_open, is_in_loop;
    node_list *added; /* before each statement, or NULL */
} scope;

/* The innermost scope that holds every mention of a variable, and the first and last of its statements that do. */
typedef struct extent {
    scope *scope;
    size_t first, last;
    node **declaration;
    scope *declared_in; /* if the declaration is its first mention */
} extent;

typedef struct placer {
    flow_graph *graph;
    extent *extents; /* by id */
    LIST(scope *) scopes;
    size_t budget;

    /* Of the search for a read that no assignment precedes. */
    const variable *sought;
    bool is_exposed;
    bool *is_set_at; /* by label: whether it is assigned at every jump there so far */
    bool is_set_at_case, is_set_at_break;
} placer;

variable *add_flow_variable(flow_graph *g, const char *name, const type *t) {
    variable *v = ARENA_NEW(g->memory, variable);
    *v = (variable){.name = name, .type = t, .alignment = type_alignment(t), .is_changed = true};
    v->id = (uint32_t)g->function->variables.count;
    LIST_ADD(g->memory, g->function->variables, v);
    return v;
}

/* ---- Extents ---- */

static void note_mention(placer *p, node **at, scope *inside) {
    const variable *v = (*at)->variable;
    if (v->is_static || v->id < p->graph->function->parameter_count) return;
    extent *e = &p->extents[v->id];
    bool declares = (*at)->kind == NODE_DECLARE;
    if (!e->scope) *e = (extent){inside, inside->index, .declared_in = declares ? inside : NULL};
    if (declares) e->declaration = at;
    for (; !e->scope->is_open; e->scope = e->scope->outer) e->first = e->scope->index_in_outer;
    e->last = e->scope->index;
}

static void find_extents(placer *p, node **at, scope *inside, bool is_in_loop) {
    node *n = *at;
    if (!n) return;
    p->budget += SEARCHES;
    if (inside && (n->kind == NODE_VARIABLE || n->kind == NODE_DECLARE)) note_mention(p, at, inside);
    scope *own = n->kind == NODE_BLOCK && !n->integer ? ARENA_NEW(p->graph->scratch, scope) : NULL;
    if (own) {
        *own = (scope){at, inside, inside ? inside->index : 0, .is_open = true, .is_in_loop = is_in_loop};
        LIST_ADD(p->graph->scratch, p->scopes, own);
        n->op = 0;
    }
    for (size_t i = 0; i < n->count; i++) {
        if (own) own->index = i;
        find_extents(p, &n->child[i], own ? own : inside, is_in_loop || n->kind == NODE_LOOP);
    }
    if (own) own->is_open = false;
}

/* ---- Whether a value comes from an earlier turn of a loop ---- */

static bool follow(placer *p, const node *n, bool is_set);

/* Of a loop or a switch. One flag stands for both its breaks and its continues. */
static bool follow_breakable(placer *p, const node *n, bool is_set) {
    bool at_case = p->is_set_at_case, at_break = p->is_set_at_break, is_do = n->kind == NODE_LOOP && n->op;
    p->is_set_at_case = is_set;
    p->is_set_at_break = true;
    if (!is_do) follow(p, n->child[0], is_set);
    bool at_end = follow(p, n->child[1], is_set) && p->is_set_at_break;
    if (n->kind == NODE_LOOP) follow(p, n->child[is_do ? 0 : 2], at_end);
    bool after = is_do ? at_end : n->child[0] ? is_set : p->is_set_at_break;
    p->is_set_at_case = at_case;
    p->is_set_at_break = at_break && (n->kind == NODE_LOOP || p->is_set_at_break);
    return after;
}

/* Gives whether the variable is sure to have been assigned after `n`, which is so wherever no path leads. */
static bool follow(placer *p, const node *n, bool is_set) {
    p->is_exposed |= !p->budget;
    if (!n || p->is_exposed) return is_set;
    p->budget--;
    switch (n->kind) {
    case NODE_VARIABLE: p->is_exposed |= n->variable == p->sought && !is_set; return is_set;
    case NODE_DECLARE: return follow(p, n->child[0], is_set) || n->variable == p->sought;
    case NODE_EVALUATE: {
        const node *e = n->child[0];
        bool sets = e->kind == NODE_ASSIGN && !e->op && e->child[0]->kind == NODE_VARIABLE &&
                    e->child[0]->variable == p->sought;
        return follow(p, sets ? e->child[1] : e, is_set) || sets;
    }
    case NODE_IF: {
        follow(p, n->child[0], is_set);
        bool then = follow(p, n->child[1], is_set);
        return follow(p, n->child[2], is_set) && then;
    }
    case NODE_LOOP:
    case NODE_SWITCH: return follow_breakable(p, n, is_set);
    case NODE_CASE: return is_set && p->is_set_at_case;
    case NODE_BREAK:
    case NODE_CONTINUE: p->is_set_at_break &= is_set; return true;
    case NODE_LEAVE: p->is_set_at[n->target->integer] &= is_set; return true;
    default: break;
    }
    uint64_t label = n->kind == NODE_BLOCK ? n->integer : 0;
    if (label) p->is_set_at[label] = true;
    for (size_t i = 0; i < n->count; i++) is_set = follow(p, n->child[i], is_set);
    return n->kind == NODE_RETURN || (is_set && (!label || p->is_set_at[label]));
}

static bool outlives_a_turn(placer *p, const variable *v, const extent *e) {
    p->sought = v;
    p->is_exposed = p->is_set_at_case = false;
    bool is_set = false;
    for (size_t i = e->first; e->scope->is_in_loop && i <= e->last && !p->is_exposed; i++)
        is_set = follow(p, (*e->scope->block)->child[i], is_set);
    return p->is_exposed;
}

/* ---- Moving declarations ---- */

static node *element_at(arena *memory, variable *array, variable *index) {
    const type *element = type_plain(memory, type_innermost(array->type));
    array->is_addressed = true;
    node *first = NODE(memory, NODE_CAST, type_pointer(memory, array->type->element), node_variable(memory, array));
    return NODE(memory, NODE_INDEX, element, NODE(memory, NODE_CAST, type_pointer(memory, element), first),
                node_variable(memory, index));
}

/* An array cannot be assigned, so another takes the initializer, and is copied. */
static node *assign_array(flow_graph *g, const node *declaration) {
    arena *memory = g->memory;
    const type *t = declaration->variable->type, *number = type_scalar(TYPE_INT);
    variable *initial = add_flow_variable(g, "initial", t), *i = add_flow_variable(g, "i", number);
    node *count = node_integer(memory, number, type_size(t) / type_size(type_innermost(t)));
    node *copy = node_assign(memory, element_at(memory, declaration->variable, i), element_at(memory, initial, i));
    node *step = NODE(memory, NODE_POSTFIX, number, node_variable(memory, i));
    step->op = TOKEN_INCREMENT;
    node *loop = NODE(memory, NODE_LOOP, NULL, node_binary(memory, '<', number, node_variable(memory, i), count),
                      NODE(memory, NODE_BLOCK, NULL, NODE(memory, NODE_EVALUATE, NULL, copy)), step);
    return NODE(memory, NODE_BLOCK, NULL,
                placed_like(declaration, node_declare(memory, initial, declaration->child[0])),
                node_declare(memory, i, node_integer(memory, number, 0)), placed_like(declaration, loop));
}

static node *as_assignment(flow_graph *g, const node *declaration) {
    variable *v = declaration->variable;
    if (!declaration->child[0]) return node_make(g->memory, NODE_BLOCK, NULL, 0, NULL);
    v->is_changed = true;
    if (v->type->kind == TYPE_ARRAY) return assign_array(g, declaration);
    node *assignment = node_assign(g->memory, node_variable(g->memory, v), declaration->child[0]);
    return placed_like(declaration, NODE(g->memory, NODE_EVALUATE, NULL, assignment));
}

/* Gives whether its declaration moves. */
static bool choose_scope(placer *p, variable *v, scope *whole) {
    flow_graph *g = p->graph;
    extent e = p->extents[v->id];
    bool is_pinned = v->id < g->original_variables && (g->is_pinned[v->id] || (v->is_addressed && !e.declaration));
    if (!e.scope || (e.declared_in == e.scope && (!is_pinned || e.scope == whole))) return false;
    if (is_pinned || outlives_a_turn(p, v, &e))
        for (; e.scope != whole; e.scope = e.scope->outer) e.first = e.scope->index_in_outer;
    if (!e.scope->added) e.scope->added = arena_take(g->scratch, (*e.scope->block)->count * sizeof *e.scope->added);
    LIST_ADD(g->scratch, e.scope->added[e.first], node_declare(g->memory, v, NULL));
    return true;
}

static void add_declarations(flow_graph *g, const scope *s) {
    const node *block = *s->block;
    node_list statements = {0};
    for (size_t i = 0; i < block->count; i++) {
        for (size_t j = 0; j < s->added[i].count; j++) LIST_ADD(g->scratch, statements, s->added[i].items[j]);
        LIST_ADD(g->scratch, statements, block->child[i]);
    }
    *s->block = node_block(g->memory, &statements);
}

void place_declarations(flow_graph *g) {
    function *f = g->function;
    size_t count = f->variables.count;
    placer p = {.graph = g, .extents = arena_take(g->scratch, count * sizeof *p.extents)};
    p.is_set_at = arena_take(g->scratch, (f->label_count + 1) * sizeof *p.is_set_at);
    find_extents(&p, &f->body, NULL, false);
    for (size_t id = 0; id < count && p.scopes.count; id++)
        if (!choose_scope(&p, f->variables.items[id], p.scopes.items[0])) p.extents[id].declaration = NULL;
    for (size_t id = 0; id < count; id++)
        if (p.extents[id].declaration) *p.extents[id].declaration = as_assignment(g, *p.extents[id].declaration);
    /* Inner scopes first, while the nodes that hold them are still in the tree. */
    for (size_t i = p.scopes.count; i--;)
        if (p.scopes.items[i]->added) add_declarations(g, p.scopes.items[i]);
}
