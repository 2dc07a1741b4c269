/* Finds the address spaces that generic pointers really have. Each function is copied for each set of spaces that it is
 * called with, and each of its pointer variables takes the one space that is ever assigned to it. A pointer stays
 * generic if it may have several, or is kept in memory. */
#include "lang/builtins/builtins.h"
#include "lang/flow/flow.h"
#include "lang/parse/parser.h"

#include <string.h>

/* Past these, pointers stay generic, so that time stays linear. */
enum { MOST_COPIES = 16 /* of a function */, MOST_PASSES = 8 /* over one copy */ };
enum { NO_SPACE = SPACE_GENERIC + 1 };

typedef struct specialization {
    const uint8_t *given; /* for each parameter, its space if it is generic */
    function *function;   /* NULL while it is being made */
    struct specialization *next;
} specialization;

typedef struct inference {
    compiler *compiler;
    const function *original;
    function *copy;
    uint8_t *spaces, result_space; /* by the variable's id */
    bool has_changed;
} inference;

static bool is_generic(const type *t) { return t && is_pointer(t) && t->element->space == SPACE_GENERIC; }
static bool is_null(const node *n) { return n->kind == NODE_INTEGER && !n->integer; }

static const type *pointing_into(arena *memory, const type *pointer, unsigned space) {
    type *moved = arena_copy(memory, pointer, sizeof *pointer);
    moved->element = type_in_space(memory, pointer->element, space == NO_SPACE ? SPACE_PRIVATE : (address_space)space);
    return moved;
}

/* Of what a pointer points to, or of an object itself. */
static address_space space_of(const node *n) { return is_pointer(n->type) ? n->type->element->space : n->type->space; }

static node *converted(arena *memory, node *n, const type *to) {
    if (!n || !n->type || !is_pointer(n->type) || !is_pointer(to) || space_of(n) == to->element->space) return n;
    to = type_plain(memory, to);
    return is_null(n) ? node_integer(memory, to, 0) : NODE(memory, NODE_CAST, to, n);
}

static void note_value(inference *in, uint8_t *space, const node *value) {
    if (!value || is_null(value) || *space == space_of(value) || *space == SPACE_GENERIC) return;
    *space = *space == NO_SPACE ? space_of(value) : SPACE_GENERIC;
    in->has_changed = true;
}

/* Gives two pointers one space, and returns their type. */
static const type *unify(arena *memory, node **pair) {
    const type *t = type_plain(memory, pair[is_null(pair[0])]->type);
    if (!is_null(pair[0]) && !is_null(pair[1]) && space_of(pair[0]) != space_of(pair[1]))
        t = pointing_into(memory, t, SPACE_GENERIC);
    pair[0] = converted(memory, pair[0], t);
    pair[1] = converted(memory, pair[1], t);
    return t;
}

static function *specialize(compiler *c, function *f, const uint8_t *given);

static node *rewrite_call(compiler *c, node *call) {
    function *f = call->function;
    if (f->generic_name && builtin_cost(c, f->generic_name, call->count, call->child) >= 0)
        return call_builtin(c, f->called_at, f->generic_name, call->count, call->child);
    if (f->file && f->body) {
        uint8_t *given = arena_take(&c->scratch, call->count + 1);
        for (size_t i = 0; i < call->count; i++)
            if (is_generic(f->variables.items[i]->type)) given[i] = space_of(call->child[i]);
        f = call->function = specialize(c, f, given);
        call->type = f->result;
    }
    for (size_t i = 0; i < call->count; i++)
        call->child[i] = converted(c->memory, call->child[i], f->variables.items[i]->type);
    return call;
}

static node *rewrite_cast(arena *memory, node *cast, const type *from) {
    node *operand = cast->child[0];
    address_space space = from->kind == TYPE_ARRAY ? operand->type->space : space_of(operand);
    if (is_generic(cast->type) && from->element) {
        cast->type = pointing_into(memory, cast->type, space);
    } else if (is_generic(from) && is_pointer(cast->type)) {
        /* As in the branch of to_global that is not taken. */
        if (space != SPACE_GENERIC && space != space_of(cast)) return node_integer(memory, cast->type, 0);
    } else if (is_generic(from) && space != SPACE_GLOBAL && cast->type->kind > TYPE_BOOL) {
        cast->child[0] = converted(memory, operand, from); /* the integer may become a generic pointer again */
    }
    return cast;
}

static void rewrite_store(inference *in, const variable *original, const type *to, node **value) {
    if (original && !original->is_static && is_generic(original->type))
        note_value(in, &in->spaces[original->id], *value);
    *value = converted(in->compiler->memory, *value, to);
}

static node *rewrite(inference *in, const node *n) {
    if (!n) return NULL;
    arena *memory = in->compiler->memory;
    node *made = node_copy(memory, n), **child = made->child;
    for (size_t i = 0; i < n->count; i++) child[i] = rewrite(in, n->child[i]);
    switch (n->kind) {
    case NODE_VARIABLE:
        return n->variable->is_static ? made : node_variable(memory, in->copy->variables.items[n->variable->id]);
    case NODE_DEREFERENCE:
    case NODE_INDEX:
    case NODE_MEMBER:
    case NODE_LANE:
        if (n->type->space == SPACE_GENERIC) made->type = type_in_space(memory, n->type, space_of(child[0]));
        break;
    case NODE_ADDRESS:
        if (is_generic(n->type)) made->type = pointing_into(memory, n->type, child[0]->type->space);
        break;
    case NODE_CAST: return rewrite_cast(memory, made, n->child[0]->type);
    case NODE_CALL: return rewrite_call(in->compiler, made);
    case NODE_BINARY:
        if (n->op != ',' && is_pointer(child[0]->type) && is_pointer(child[1]->type)) unify(memory, child);
        if (is_generic(n->type)) made->type = type_plain(memory, child[n->op == ',']->type);
        break;
    case NODE_CONDITIONAL:
        if (is_generic(n->type)) made->type = unify(memory, child + 1);
        break;
    case NODE_ASSIGN:
    case NODE_POSTFIX:
        if (is_generic(n->type)) made->type = type_plain(memory, child[0]->type);
        if (n->kind == NODE_ASSIGN && !n->op)
            rewrite_store(in, n->child[0]->kind == NODE_VARIABLE ? n->child[0]->variable : NULL, made->type, &child[1]);
        break;
    case NODE_DECLARE:
        made->variable = in->copy->variables.items[n->variable->id];
        rewrite_store(in, n->variable, made->variable->type, child);
        break;
    case NODE_RETURN:
        if (is_generic(in->original->result)) note_value(in, &in->result_space, child[0]);
        child[0] = converted(memory, child[0], in->copy->result);
        break;
    case NODE_LIST:
        for (size_t i = 0; i < n->count; i++)
            if (child[i]) child[i] = converted(memory, child[i], n->child[i]->type);
        break;
    default: break;
    }
    return made;
}

static void copy_body(inference *in, bool gives_up) {
    arena *memory = in->compiler->memory;
    const function *f = in->original;
    for (size_t i = 0; i < f->variables.count; i++) {
        const variable *v = f->variables.items[i];
        if (gives_up || v->is_addressed) in->spaces[i] = SPACE_GENERIC;
        if (is_generic(v->type)) in->copy->variables.items[i]->type = pointing_into(memory, v->type, in->spaces[i]);
    }
    if (gives_up) in->result_space = SPACE_GENERIC;
    if (is_generic(f->result)) in->copy->result = pointing_into(memory, f->result, in->result_space);
    in->has_changed = false;
    in->copy->body = rewrite(in, f->body);
}

static function *specialize(compiler *c, function *f, const uint8_t *given) {
    size_t copies = 0;
    for (const specialization *each = f->specializations; each; each = each->next, copies++) {
        if (!each->function) return f; /* it is recursive, which summarize reports */
        if (!memcmp(each->given, given, f->parameter_count) || each->given[f->parameter_count]) return each->function;
    }
    specialization *made = ARENA_NEW(&c->scratch, specialization);
    uint8_t *key = arena_copy(&c->scratch, given, f->parameter_count);
    bool serves_all = copies == MOST_COPIES;
    key[f->parameter_count] = serves_all;
    *made = (specialization){key, NULL, f->specializations};
    f->specializations = made;

    inference in = {c,        f,   arena_copy(c->memory, f, sizeof *f), arena_take(&c->scratch, f->variables.count + 1),
                    NO_SPACE, true};
    if (copies) in.copy->namesakes = (uint32_t)(c->functions.count + c->specializations++);
    in.copy->variables.capacity = f->variables.count;
    in.copy->variables.items = arena_take(c->memory, f->variables.count * sizeof(variable *));
    for (size_t i = 0; i < f->variables.count; i++) {
        in.copy->variables.items[i] = arena_copy(c->memory, f->variables.items[i], sizeof(variable));
        in.spaces[i] = i >= f->parameter_count ? NO_SPACE : serves_all ? SPACE_GENERIC : given[i];
    }
    nest(c, f->declared_at);
    if ((c->call_depth += f->body->depth) > 2 * LIMIT_TREE_DEPTH)
        limit_at(c, f->declared_at, "operations nested through calls", 2 * LIMIT_TREE_DEPTH);
    for (int pass = 0; in.has_changed; pass++) copy_body(&in, pass == MOST_PASSES);
    c->call_depth -= f->body->depth;
    unnest(c);
    return made->function = in.copy;
}

void infer_spaces(compiler *c) {
    for (size_t i = 0; i < c->kernels.count; i++)
        c->kernels.items[i] =
            specialize(c, c->kernels.items[i], arena_take(&c->scratch, c->kernels.items[i]->parameter_count + 1));
}
