/* Joins translation units. Each has its own types, even for one header's structs, so a function that another unit
 * defines gets a body that passes its arguments on as that unit's types. */
#include "lang/builtins/builtins.h"
#include "lang/parse/parser.h"

#include <string.h>

/* Whether a value of one unit's type may stand for one of another's. */
static bool is_compatible(const type *a, const type *b) {
    if (a->kind != b->kind || a->lanes != b->lanes) return false;
    if (is_pointer(a)) return a->element->space == b->element->space && a->element->image == b->element->image;
    if (a->kind == TYPE_ARRAY)
        return (!a->length || !b->length || a->length == b->length) && is_compatible(a->element, b->element);
    return !type_is_complete(a) || !type_is_complete(b) || type_size(a) == type_size(b);
}

/* The same bytes, as an object of another type. */
static node *retyped_object(compiler *c, const token *at, node *object, const type *t) {
    const type *pointer = type_pointer(c->memory, type_qualify(c->memory, t, 0, object->type->space));
    return check_dereference(c, at, convert(c, check_address(c, at, object), pointer));
}

static node *passed_on(compiler *c, const token *at, variable *v, const type *t) {
    node *value = node_variable(c->memory, v);
    return t->record ? retyped_object(c, at, value, t) : convert(c, value, t);
}

static void forward(compiler *c, function *f, function *to) {
    const token *at = f->declared_at;
    bool matches = f->parameter_count == to->parameter_count && is_compatible(f->result, to->result);
    for (size_t i = 0; matches && i < f->parameter_count; i++)
        matches = is_compatible(f->variables.items[i]->type, to->variables.items[i]->type);
    if (!matches) conflict_at(c, at, to->declared_at, "conflicting types for '%s'", f->name);

    node **arguments = arena_take(&c->scratch, f->parameter_count * sizeof *arguments);
    for (size_t i = 0; i < f->parameter_count; i++)
        arguments[i] = passed_on(c, at, f->variables.items[i], to->variables.items[i]->type);
    node *call = call_function(c, to, arguments);
    if (!to->called_at) to->called_at = f->called_at;
    f->is_kernel = false;
    if (f->result->kind == TYPE_VOID) {
        f->body = NODE(c->memory, NODE_BLOCK, NULL, NODE(c->memory, NODE_EVALUATE, NULL, call));
        return;
    }
    variable *result = add_variable(c, f, "result", to->result);
    f->body = NODE(c->memory, NODE_BLOCK, NULL, node_declare(c->memory, result, call),
                   NODE(c->memory, NODE_RETURN, NULL, passed_on(c, at, result, f->result)));
}

/* Each unit has its own records, so their names must tell them apart. */
static bool is_same_parameter(const type *a, const type *b) {
    if (a->kind != b->kind || a->lanes != b->lanes || a->length != b->length) return false;
    if (a->image != b->image || a->image_access != b->image_access) return false;
    if (a->record)
        return a->record->name && b->record->name ? !strcmp(a->record->name, b->record->name) : is_compatible(a, b);
    return !a->element || (a->element->space == b->element->space && a->element->qualifiers == b->element->qualifiers &&
                           is_same_parameter(a->element, b->element));
}

static bool is_same_overload(const function *f, const function *other) {
    if (!f->is_overloadable && !other->is_overloadable) return true;
    for (size_t i = 0; f->parameter_count == other->parameter_count && i < f->parameter_count; i++)
        if (!is_same_parameter(f->variables.items[i]->type, other->variables.items[i]->type)) return false;
    return f->parameter_count == other->parameter_count;
}

/* Another unit's that others may call, or NULL. */
static function *find_definition(const function *f, const symbol *name) {
    for (function *other = name->function; other; other = other->earlier)
        if (other->unit != f->unit && other->is_defined && !other->is_static && is_same_overload(f, other))
            return other;
    return NULL;
}

static void link_function(compiler *c, function *f) {
    function *other = f->is_static ? NULL : find_definition(f, intern(c, f->name, strlen(f->name)));
    if (!other) return;
    if (!f->is_defined)
        forward(c, f, other);
    else if (!f->is_inline && !other->is_inline && other->unit < f->unit)
        conflict_at(c, f->declared_at, other->declared_at, "'%s' is defined in two of the linked sources", f->name);
}

/* Replaces each variable that is only declared by the one that another unit defines. */
static void link_variables(compiler *c, node **at) {
    node *n = *at;
    for (size_t i = 0; n && i < n->count; i++) link_variables(c, &n->child[i]);
    if (!n || n->kind != NODE_VARIABLE || !n->variable->is_static || n->variable->is_defined) return;
    const variable *declared = n->variable;
    variable *defined = intern(c, declared->name, strlen(declared->name))->exported;
    if (!defined) return;
    if (!is_compatible(declared->type, defined->type) || declared->type->space != defined->type->space)
        conflict_at(c, declared->declared_at, defined->declared_at, "conflicting types for '%s'", declared->name);
    *at = node_variable(c->memory, defined);
    if (!type_equal(type_innermost(n->type), type_innermost(defined->type)))
        *at = retyped_object(c, declared->declared_at, *at, n->type);
}

void link_units(compiler *c) {
    for (size_t i = 0; i < c->functions.count; i++) link_function(c, c->functions.items[i]);
    for (size_t i = 0; i < c->functions.count; i++) link_variables(c, &c->functions.items[i]->body);
    for (size_t i = 0; i < c->module->statics.count; i++) link_variables(c, &c->module->statics.items[i]->initializer);
}
