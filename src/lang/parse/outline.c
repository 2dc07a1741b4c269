/* GNU C's statement expressions. Each becomes a call to a function of its own, so the tree keeps statements out of
 * expressions. The variables that it uses are its arguments. */
#include "lang/builtins/builtins.h"
#include "lang/parse/parser.h"

#include <string.h>

typedef struct capture {
    variable *variable;
    bool is_by_address;
    node *inside; /* what stands for it there */
} capture;

typedef struct outline {
    compiler *compiler;
    const token *at;
    const function *outer;
    size_t outer_count; /* of the variables that were declared before */
    LIST(capture) captures;
    bool may_store_anywhere; /* through a pointer, which may be to any of them */
} outline;

/* NULL unless it is a variable of the code around. */
static capture *capture_of(outline *o, variable *v) {
    if (!v || v->is_static || v->id >= o->outer_count || o->outer->variables.items[v->id] != v) return NULL;
    for (size_t i = 0; i < o->captures.count; i++)
        if (o->captures.items[i].variable == v) return &o->captures.items[i];
    if (o->captures.count == LIMIT_PARAMETERS)
        limit_at(o->compiler, o->at, "variables in a statement expression", LIMIT_PARAMETERS);
    bool is_shared = v->type->space || v->type->qualifiers & QUALIFIER_VOLATILE;
    LIST_ADD(&o->compiler->scratch, o->captures, ((capture){v, is_shared || v->type->kind == TYPE_ARRAY, NULL}));
    return &o->captures.items[o->captures.count - 1];
}

static bool may_be_private(const type *object) {
    return object->space != SPACE_GLOBAL && object->space != SPACE_LOCAL && object->space != SPACE_CONSTANT;
}

static void find_captures(outline *o, const node *n) {
    if (!n) return;
    if (n->kind == NODE_VARIABLE) capture_of(o, n->variable);
    bool stores = n->kind == NODE_ASSIGN || n->kind == NODE_POSTFIX;
    if (stores || n->kind == NODE_ADDRESS || (n->kind == NODE_CAST && n->child[0]->type->kind == TYPE_ARRAY)) {
        variable *v = node_variable_of(n->child[0]);
        capture *taken = capture_of(o, v);
        if (taken) taken->is_by_address = true;
        o->may_store_anywhere |= stores && !v && may_be_private(n->child[0]->type);
    }
    for (size_t i = 0; i < n->count; i++) {
        const type *t = n->kind == NODE_CALL ? n->child[i]->type : NULL;
        o->may_store_anywhere |= t && (t->record || (is_pointer(t) && may_be_private(t->element)));
        find_captures(o, n->child[i]);
    }
}

static void replace_captures(outline *o, node *n) {
    for (size_t i = 0; n && i < n->count; i++) {
        node *child = n->child[i];
        const capture *taken = child && child->kind == NODE_VARIABLE ? capture_of(o, child->variable) : NULL;
        if (taken)
            n->child[i] = taken->inside;
        else
            replace_captures(o, child);
    }
}

static node *parse_enclosed_block(compiler *c) {
    function_state *state = c->inside, outer = *state;
    state->loops = 0;
    state->in_switch = NULL;
    state->enclosures++;
    node *block = parse_statement(c);
    state->loops = outer.loops;
    state->in_switch = outer.in_switch;
    state->enclosures--;
    return block;
}

node *parse_statement_expression(compiler *c) {
    const token *at = c->next;
    if (!c->inside) error_at(c, at, "a statement expression is allowed only inside a function");
    function *outer = c->inside->function;
    outline o = {c, at, outer, .outer_count = outer->variables.count};
    node *body = parse_enclosed_block(c), *last = body->count ? body->child[body->count - 1] : NULL;
    bool has_value = last && last->kind == NODE_EVALUATE && last->child[0]->type->kind != TYPE_VOID;
    if (has_value) last->kind = NODE_RETURN;
    /* The name is reserved, so no function of the user's has it. */
    symbol *name = intern(c, "__statements", strlen("__statements"));
    function *f = add_function(c, at, name, has_value ? last->child[0]->type : type_scalar(TYPE_VOID));
    f->body = body;
    f->is_static = true;
    f->called_at = at;

    find_captures(&o, body);
    f->parameter_count = o.captures.count;
    node **arguments = arena_take(&c->scratch, o.captures.count * sizeof *arguments);
    for (size_t i = 0; i < o.captures.count; i++) {
        capture *taken = &o.captures.items[i];
        taken->is_by_address |= o.may_store_anywhere;
        arguments[i] = node_variable(c->memory, taken->variable);
        if (taken->is_by_address) arguments[i] = check_address(c, at, arguments[i]);
        taken->inside = node_variable(c->memory, add_variable(c, f, taken->variable->name, arguments[i]->type));
        if (taken->is_by_address) taken->inside = check_dereference(c, at, taken->inside);
    }
    replace_captures(&o, body);
    for (size_t i = o.outer_count; i < outer->variables.count; i++) {
        outer->variables.items[i]->id = (uint32_t)f->variables.count;
        LIST_ADD(c->memory, f->variables, outer->variables.items[i]);
    }
    outer->variables.count = o.outer_count;
    return call_function(c, f, arguments);
}
