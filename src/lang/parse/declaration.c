/* Declarations, and the typedefs and variables that they declare. */
#include "lang/image.h"
#include "lang/parse/parser.h"

static void declare_typedef(compiler *c, const declarator *d) {
    if (d->is_function) error_at(c, d->at, "function types cannot be named in OpenCL C");
    const binding *earlier = bound_here(c, d->name, BOUND_TYPE);
    if (earlier && type_equal(earlier->type, d->type)) return;
    type *t = arena_copy(c->memory, d->type, sizeof *t);
    if (d->attributes.alignment) t->alignment = (uint32_t)d->attributes.alignment;
    if (t->kind == TYPE_RECORD && !t->record->name) t->record->name = d->name->text;
    bind_name(c, d->at, d->name, BOUND_TYPE)->type = t;
}

/* ---- Variables ---- */

static bool is_constant_value(const node *n);

static bool is_constant_place(const node *n) {
    if (n->kind == NODE_INDEX && !node_is_constant(n->child[1])) return false;
    if (n->kind == NODE_INDEX || n->kind == NODE_MEMBER)
        return is_pointer(n->child[0]->type) ? is_constant_value(n->child[0]) : is_constant_place(n->child[0]);
    return n->kind == NODE_STRING || (n->kind == NODE_VARIABLE && n->variable->is_static);
}

static bool is_constant_value(const node *n) {
    if (!n || node_is_constant(n)) return true;
    if (n->kind == NODE_ADDRESS || (n->kind == NODE_CAST && n->child[0]->type->kind == TYPE_ARRAY))
        return is_constant_place(n->child[0]);
    bool is_address = is_pointer(n->type) && (n->kind == NODE_CAST || (n->kind == NODE_BINARY && n->op != ','));
    if (!is_address && n->kind != NODE_LIST && n->kind != NODE_VECTOR) return false;
    for (size_t i = 0; i < n->count; i++)
        if (!is_constant_value(n->child[i])) return false;
    return true;
}

static bool is_plain_constant(const node *n) {
    return n && (node_is_constant(n) || (n->kind == NODE_VECTOR && is_constant_value(n)));
}

static void declare_static(compiler *c, const specifiers *s, const declarator *d) {
    const type *t = d->type;
    /* Drivers have long taken `const` here to mean `constant`. */
    bool is_constant =
        t->is_sampler || (t->qualifiers & QUALIFIER_CONST && (c->version < 200 || !has_feature(c, LANG_HAS_GLOBALS)));
    if (!t->space && !t->is_said_private)
        t = type_qualify(c->memory, t, 0, is_constant ? SPACE_CONSTANT : SPACE_GLOBAL);
    if (t->space != SPACE_CONSTANT && (t->space != SPACE_GLOBAL || c->version < 200))
        error_at(c, d->at, "%s variable must reside in %s", c->inside ? "a static" : "a program scope",
                 c->version < 200 ? "constant address space, before -cl-std=CL2.0"
                                  : "global or constant address space");
    const binding *earlier = bound_here(c, d->name, BOUND_VARIABLE);
    variable *v = earlier && earlier->variable->is_static ? earlier->variable : NULL;
    if (v && (!type_equal(type_innermost(v->type), type_innermost(t)) || type_depth(v->type) != type_depth(t)))
        conflict_at(c, d->at, earlier->at, "conflicting types for '%s'", v->name);
    if (!v || (v->is_defined && peek(c, '='))) {
        v = bind_name(c, d->at, d->name, BOUND_VARIABLE)->variable = add_variable(c, NULL, d->name->text, t);
        v->is_static = true;
        v->declared_at = d->at;
    }
    if (s->is_extern && !peek(c, '=')) return;
    if (v->is_defined) return;
    if (!peek(c, '=') && t->space == SPACE_CONSTANT)
        error_at(c, d->at, "variable in constant address space must be initialized");
    const token *at = c->next + 1;
    if (take(c, '=')) v->initializer = parse_initializer(c, &t);
    v->type = t;
    check_object(c, d->at, t, "variable");
    if (!is_constant_value(v->initializer)) error_at(c, at, "initializer element is not a compile-time constant");
    bool never_changes = t->space == SPACE_CONSTANT || t->qualifiers == QUALIFIER_CONST;
    if (never_changes && is_plain_constant(v->initializer)) v->known_value = v->initializer;
    if (d->attributes.alignment > v->alignment) v->alignment = d->attributes.alignment;
    bool is_exported = !s->is_static && !c->inside;
    if (is_exported && d->name->exported && !never_changes)
        conflict_at(c, d->at, d->name->exported->declared_at, "'%s' is defined in two of the linked sources", v->name);
    if (is_exported) d->name->exported = v;
    v->is_defined = true;
    v->id = (uint32_t)c->module->statics.count;
    LIST_ADD(c->memory, c->module->statics, v);
}

static node *declare_automatic(compiler *c, const declarator *d) {
    const type *t = d->type;
    function *owner = c->inside->function;
    if (t->space == SPACE_GLOBAL || t->space == SPACE_GENERIC)
        error_at(c, d->at, "function scope variable cannot be declared in %s address space", type_space_name(t->space));
    if (t->space == SPACE_LOCAL && !owner->is_kernel) error_at(c, d->at, "only a kernel can declare a local variable");
    if (t->space == SPACE_LOCAL && peek(c, '=')) error_at(c, d->at, "a local variable cannot have an initializer");
    if (t->kind != TYPE_ARRAY || !peek(c, '=')) check_object(c, d->at, t, "variable");
    variable *v = bind_name(c, d->at, d->name, BOUND_VARIABLE)->variable = add_variable(c, owner, d->name->text, t);
    v->is_initialized = peek(c, '=') || !is_scalar(t) || t->space || t->qualifiers & QUALIFIER_VOLATILE;
    node *initializer = take(c, '=') ? parse_initializer(c, &v->type) : NULL;
    check_object(c, d->at, v->type, "variable");
    if (d->attributes.alignment > v->alignment) v->alignment = d->attributes.alignment;
    if (t->qualifiers == QUALIFIER_CONST && is_plain_constant(initializer)) v->known_value = initializer;
    return located(c, d->at, node_declare(c->memory, v, initializer));
}

/* ---- Declarations ---- */

static void parse_static_assert(compiler *c) {
    const token *at = c->next++;
    expect(c, '(');
    bool holds = parse_integer_constant(c)->integer;
    const char *message = take(c, ',') && peek(c, TOKEN_STRING) ? parse_literal(c)->string : "";
    expect(c, ')');
    expect(c, ';');
    if (!holds) error_at(c, at, "static assertion failed: %s", message);
}

void parse_declaration(compiler *c, node_list *statements) {
    if (peek(c, KEYWORD_STATIC_ASSERT)) {
        parse_static_assert(c);
        return;
    }
    specifiers s = parse_specifiers(c);
    if (take(c, ';')) return;
    do {
        declarator d = parse_declarator(c, &s);
        if (!d.name) error_at(c, d.at, "expected identifier");
        if (s.is_kernel && !d.is_function) error_at(c, d.at, "only a function can be a kernel");
        if (!s.is_typedef) check_not_image(c, d.at, d.type);
        if (s.is_typedef) {
            declare_typedef(c, &d);
        } else if (d.is_function) {
            function *f = declare_function(c, &s, &d);
            if (!peek(c, '{')) continue;
            define_function(c, f, &d);
            return;
        } else if (!statements || s.is_static || s.is_extern || d.type->space == SPACE_CONSTANT) {
            declare_static(c, &s, &d);
        } else {
            node *declaration = declare_automatic(c, &d);
            LIST_ADD(&c->scratch, *statements, declaration);
        }
    } while (take(c, ','));
    expect(c, ';');
}

void parse_program(compiler *c, const token *tokens) {
    open_scope(c);
    for (c->next = tokens; !peek(c, TOKEN_END);)
        if (!take(c, ';')) parse_or_skip(c, parse_declaration, NULL);
    close_scope(c);
}
