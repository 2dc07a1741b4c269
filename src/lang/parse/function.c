/* The user's functions: declaring and defining them, and choosing among overloads. */
#include "lang/builtins/builtins.h"
#include "lang/parse/parser.h"

#include <string.h>

/* ---- Declarations ---- */

static void check_kernel_parameter(compiler *c, const parameter *p) {
    if (is_pointer(p->type) && (!p->type->element->space || p->type->element->space == SPACE_GENERIC))
        error_at(c, p->at, "a kernel's pointer arguments must point to global, constant or local memory");
    if (p->type->kind == TYPE_BOOL || p->type->kind == TYPE_EVENT)
        error_at(c, p->at, "%s cannot be used as the type of a kernel parameter", quote_type(c, p->type));
}

static bool has_parameters(const function *f, const declarator *d, bool (*same)(const type *, const type *)) {
    if (f->parameter_count != d->parameters.count) return false;
    for (size_t i = 0; i < f->parameter_count; i++)
        if (!same(f->variables.items[i]->type, d->parameters.items[i].type)) return false;
    return true;
}

function *add_function(compiler *c, const token *at, symbol *name, const type *result) {
    function *f = ARENA_NEW(c->memory, function);
    *f = (function){.name = name->text, .result = type_plain(c->memory, result), .declared_at = at};
    f->file = token_site(at)->file->name;
    f->line = token_site(at)->line;
    f->earlier = name->function;
    f->namesakes = f->earlier ? f->earlier->namesakes + 1 : 0;
    f->unit = c->unit;
    LIST_ADD(&c->scratch, c->functions, f);
    return name->function = f;
}

/* The function that this declares again, or NULL. One of a name's overloads may lack the attribute. */
static function *find_declared(compiler *c, const declarator *d) {
    size_t overloads = 0;
    for (function *f = d->name->function; f && f->unit == c->unit; f = f->earlier) {
        bool may_differ = f->is_overloadable || d->attributes.is_overloadable;
        bool is_same = has_parameters(f, d, may_differ ? type_identical : type_equal);
        if (is_same ? !type_equal(f->result, d->type) : !may_differ)
            conflict_at(c, d->at, f->declared_at, "conflicting types for '%s'", f->name);
        if (is_same) return f;
        if (++overloads == LIMIT_PARAMETERS) limit_at(c, d->at, "overloads", LIMIT_PARAMETERS);
    }
    return NULL;
}

function *declare_function(compiler *c, const specifiers *s, const declarator *d) {
    if (d->type->kind == TYPE_ARRAY) error_at(c, d->at, "function cannot return array type %s", quote_type(c, d->type));
    function *f = find_declared(c, d);
    if (!f) {
        f = add_function(c, d->at, d->name, d->type);
        f->parameter_count = d->parameters.count;
        for (size_t i = 0; i < f->parameter_count; i++) add_variable(c, f, "unnamed", d->parameters.items[i].type);
    }
    if (!bound_here(c, d->name, BOUND_FUNCTION)) bind_name(c, d->at, d->name, BOUND_FUNCTION)->function = f;
    f->is_overloadable |= d->attributes.is_overloadable;
    if (s->is_kernel && f->is_overloadable) error_at(c, d->at, "a kernel cannot be overloadable");
    if (s->is_kernel && d->type->kind != TYPE_VOID) error_at(c, d->at, "kernel must have void return type");
    for (size_t i = 0; s->is_kernel && i < d->parameters.count; i++) check_kernel_parameter(c, &d->parameters.items[i]);
    f->is_kernel |= s->is_kernel;
    f->is_static |= s->is_static;
    f->is_inline |= s->is_inline;
    if (d->attributes.required_sub_group) f->required_sub_group = d->attributes.required_sub_group;
    if (d->attributes.required_group[0])
        memcpy(f->required_group, d->attributes.required_group, sizeof f->required_group);
    if (d->attributes.hints) f->hints = d->attributes.hints;
    return f;
}

void define_function(compiler *c, function *f, const declarator *d) {
    if (c->inside) error_at(c, c->next, "function definition is not allowed here");
    if (f->body) conflict_at(c, d->at, f->declared_at, "redefinition of '%s'", f->name);
    if (f->result->kind != TYPE_VOID) check_object(c, d->at, f->result, "the result");
    f->declared_at = d->at;
    f->file = token_site(d->at)->file->name;
    f->line = token_site(d->at)->line;
    open_scope(c);
    for (size_t i = 0; i < f->parameter_count; i++) {
        const parameter *p = &d->parameters.items[i];
        variable *v = f->variables.items[i];
        check_object(c, p->at, p->type, "parameter");
        v->type = p->type;
        if (f->is_kernel) v->type_name = spell_parameter_type(c, p);
        v->alignment = type_alignment(p->type);
        if (!p->name) continue;
        v->name = p->name->text;
        bind_name(c, p->at, p->name, BOUND_VARIABLE)->variable = v;
    }
    f->is_defined = true;
    parse_body(c, f);
    warn_of_function(c, f);
    close_scope(c);
    if (f->is_kernel) LIST_ADD(&c->scratch, c->kernels, f);
}

/* ---- Calls ---- */

/* How well an argument suits a parameter, best first, as in C++. */
typedef enum rank { EXACT, QUALIFIED, PROMOTED, CONVERTED, TESTED, WIDENED, MISMATCHED, UNSUITED } rank;

static rank rank_of(const node *argument, const type *to) {
    const type *from = argument->type;
    if (type_identical(from, to)) return EXACT;
    if (!type_equal(from, to) && !converts_implicitly(argument, to)) return UNSUITED;
    if (is_pointer(from) && is_pointer(to) && !is_null_pointer(argument)) {
        if (from->element->qualifiers & ~to->element->qualifiers) return MISMATCHED;
        if (type_equal(from->element, to->element))
            return from->element->space == to->element->space ? QUALIFIED : PROMOTED;
        return from->element->kind == TYPE_VOID || to->element->kind == TYPE_VOID ? CONVERTED : MISMATCHED;
    }
    if (is_pointer(from) && to->kind == TYPE_BOOL) return TESTED;
    if (is_vector(to)) return WIDENED;
    bool is_promotion =
        from->kind == TYPE_FLOAT ? to->kind == TYPE_DOUBLE : from->kind < TYPE_INT && to->kind == TYPE_INT;
    return is_promotion ? PROMOTED : CONVERTED;
}

static rank worst_rank(const function *f, const node_list *arguments) {
    rank worst = f->parameter_count == arguments->count ? EXACT : UNSUITED;
    for (size_t i = 0; i < arguments->count && worst != UNSUITED; i++) {
        rank one = rank_of(arguments->items[i], f->variables.items[i]->type);
        if (one > worst) worst = one;
    }
    return worst;
}

/* Better for some argument, and worse for none. */
static bool is_better(const function *f, const function *other, const node_list *arguments) {
    bool wins = false;
    for (size_t i = 0; i < arguments->count; i++) {
        rank own = rank_of(arguments->items[i], f->variables.items[i]->type);
        rank others = rank_of(arguments->items[i], other->variables.items[i]->type);
        if (own > others) return false;
        wins |= own < others;
    }
    return wins;
}

/* NULL if the call is for the built-in of this name, which is one more overload. */
static function *choose_overload(compiler *c, const token *name, const node_list *arguments) {
    function *best = NULL;
    for (function *f = name->name->function; f && f->unit == c->unit; f = f->earlier)
        if (worst_rank(f, arguments) != UNSUITED && (!best || is_better(f, best, arguments))) best = f;
    int cost = *name->text == '_' ? -1 : builtin_cost(c, name->name->text, arguments->count, arguments->items);
    if (!best && cost < 0) refuse_call(c, name, name->name->text, arguments->count, arguments->items);
    if (!best || (!cost && worst_rank(best, arguments) > QUALIFIED)) return NULL;
    for (const function *f = name->name->function; f && f->unit == c->unit; f = f->earlier)
        if (f != best && worst_rank(f, arguments) != UNSUITED && !is_better(best, f, arguments))
            error_at(c, name, "call to '%s' is ambiguous", f->name);
    return best;
}

node *parse_call(compiler *c, const token *name, function *visible) {
    if (!take(c, '(')) error_at(c, name, "taking the address of a function is not allowed in OpenCL C");
    bool is_overloaded = visible->is_overloadable || name->name->function->is_overloadable;
    node_list arguments = parse_arguments(c, is_overloaded ? NULL : visible);
    function *callee = is_overloaded ? choose_overload(c, name, &arguments) : visible;
    if (!callee) return check_builtin_call(c, name, &arguments);
    if (arguments.count != callee->parameter_count)
        error_at(c, c->next - 1, "too %s arguments to function call, expected %zu, have %zu",
                 arguments.count < callee->parameter_count ? "few" : "many", callee->parameter_count, arguments.count);
    for (size_t i = 0; is_overloaded && i < arguments.count; i++)
        arguments.items[i] = check_conversion(c, name, arguments.items[i], callee->variables.items[i]->type);
    if (!callee->called_at) callee->called_at = name;
    return call_function(c, callee, arguments.items);
}
