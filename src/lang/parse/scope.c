/* What names mean in each scope, and the tokens that the parser insists on. */
#include "lang/parse/parser.h"

#include <stdio.h>
#include <string.h>

const token *expect(compiler *c, int kind) {
    if (peek(c, kind)) return c->next++;
    if (kind == TOKEN_NAME) error_at(c, c->next, "expected identifier");
    token after = c->next[-1]; /* a missing semicolon belongs at the end of what came before */
    after.offset += after.size;
    bool is_plain = !after.expanded_at && after.text == after.file->text + c->next[-1].offset;
    error_at(c, kind == ';' && is_plain ? &after : c->next, "expected '%s'", token_spelling(kind));
}

void skip_parentheses(compiler *c) {
    const token *open = expect(c, '(');
    for (size_t depth = 1; depth; c->next++) {
        if (peek(c, TOKEN_END)) error_at(c, open, "this '(' is never closed");
        depth += peek(c, '(') - peek(c, ')');
    }
}

static binding **slot_of(symbol *name, binding_kind kind) { return kind == BOUND_TAG ? &name->tag : &name->binding; }

void open_scope(compiler *c) { c->scope++; }

void close_scope(compiler *c) {
    for (; c->bindings.count && c->bindings.items[c->bindings.count - 1]->scope == c->scope; c->bindings.count--) {
        binding *last = c->bindings.items[c->bindings.count - 1];
        *slot_of(last->name, last->kind) = last->hidden;
    }
    c->scope--;
}

binding *bind_name(compiler *c, const token *at, symbol *name, binding_kind kind) {
    binding **slot = slot_of(name, kind);
    if (*slot && (*slot)->scope == c->scope) conflict_at(c, at, (*slot)->at, "redefinition of '%s'", name->text);
    binding *made = ARENA_NEW(&c->scratch, binding);
    *made = (binding){.kind = kind, .scope = c->scope, .name = name, .hidden = *slot, .at = at};
    LIST_ADD(&c->scratch, c->bindings, made);
    return *slot = made;
}

const binding *bound_here(const compiler *c, const symbol *name, binding_kind kind) {
    const binding *b = name->binding;
    return b && b->scope == c->scope && b->kind == kind ? b : NULL;
}

static binding *bind_standard(compiler *c, const char *name, binding_kind kind) {
    return bind_name(c, NULL, intern(c, name, strlen(name)), kind);
}

void bind_standard_names(compiler *c) {
    static const struct {
        const char *name;
        type_kind kind;
    } aliases[] = {{"size_t", TYPE_ULONG},          {"ptrdiff_t", TYPE_LONG},        {"intptr_t", TYPE_LONG},
                   {"uintptr_t", TYPE_ULONG},       {"event_t", TYPE_EVENT},         {"cl_mem_fence_flags", TYPE_UINT},
                   {"memory_order", TYPE_UINT},     {"memory_scope", TYPE_UINT},     {"atomic_flag", TYPE_INT},
                   {"atomic_int", TYPE_INT},        {"atomic_uint", TYPE_UINT},      {"atomic_long", TYPE_LONG},
                   {"atomic_ulong", TYPE_ULONG},    {"atomic_float", TYPE_FLOAT},    {"atomic_double", TYPE_DOUBLE},
                   {"atomic_size_t", TYPE_ULONG},   {"atomic_ptrdiff_t", TYPE_LONG}, {"atomic_intptr_t", TYPE_LONG},
                   {"atomic_uintptr_t", TYPE_ULONG}};
    /* With clang's values, which builtins/atomic.c relies on. */
    static const struct {
        const char *name;
        uint64_t value;
    } constants[] = {{"memory_order_relaxed", 0},     {"memory_order_acquire", 2},  {"memory_order_release", 3},
                     {"memory_order_acq_rel", 4},     {"memory_order_seq_cst", 5},  {"memory_scope_work_item", 0},
                     {"memory_scope_work_group", 1},  {"memory_scope_device", 2},   {"memory_scope_all_svm_devices", 3},
                     {"memory_scope_all_devices", 3}, {"memory_scope_sub_group", 4}};
    for (size_t i = 0; i < LENGTH_OF(constants); i++)
        bind_standard(c, constants[i].name, BOUND_CONSTANT)->constant =
            node_integer(c->memory, type_scalar(TYPE_INT), constants[i].value);
    for (size_t i = 0; i < LENGTH_OF(aliases); i++)
        bind_standard(c, aliases[i].name, BOUND_TYPE)->type = type_scalar(aliases[i].kind);
    for (type_kind kind = TYPE_CHAR; kind <= TYPE_DOUBLE; kind++)
        for (int lanes = 1; lanes <= MAX_LANES; lanes++) {
            if (!type_vector(kind, lanes)) continue;
            char name[32];
            snprintf(name, sizeof name, "%s%.0d", type_kind_name(kind), lanes > 1 ? lanes : 0);
            bind_standard(c, name, BOUND_TYPE)->type = type_vector(kind, lanes);
        }
    bind_standard(c, "false", BOUND_CONSTANT)->constant = node_integer(c->memory, type_scalar(TYPE_BOOL), 0);
    bind_standard(c, "true", BOUND_CONSTANT)->constant = node_integer(c->memory, type_scalar(TYPE_BOOL), 1);
}

variable *add_variable(compiler *c, function *owner, const char *name, const type *t) {
    variable *v = ARENA_NEW(c->memory, variable);
    *v = (variable){.name = name, .type = t, .alignment = type_alignment(t)};
    if (!owner) return v;
    v->id = (uint32_t)owner->variables.count;
    LIST_ADD(c->memory, owner->variables, v);
    return v;
}

node *make_temporary(compiler *c, const type *t) {
    /* At program scope it can only be an operand of sizeof, or part of an initializer that will be refused. */
    variable *v = add_variable(c, c->inside ? c->inside->function : NULL, "temporary", type_plain(c->memory, t));
    v->is_changed = true;
    if (c->inside) LIST_ADD(&c->scratch, c->inside->temporaries, node_declare(c->memory, v, NULL));
    return node_variable(c->memory, v);
}

bool has_feature(compiler *c, lang_features feature) {
    c->module->tested |= feature;
    return c->module->features & feature;
}

void use_feature(compiler *c, lang_features features) {
    if (c->inside) c->inside->function->needs |= features;
}
