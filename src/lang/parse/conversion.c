/* Values, and conversions between types. */
#include "lang/builtins/builtins.h"
#include "lang/parse/parser.h"

#include <math.h>

const char *quote_type(compiler *c, const type *t) {
    return arena_format(&c->scratch, "'%s'", type_describe(&c->scratch, t, ""));
}

void check_object(compiler *c, const token *at, const type *t, const char *role) {
    if (!type_is_complete(t)) error_at(c, at, "%s has incomplete type %s", role, quote_type(c, t));
}

const type *promoted(const type *t) { return type_scalar(t->kind < TYPE_INT ? TYPE_INT : t->kind); }

bool is_null_pointer(const node *n) {
    if (n->kind != NODE_INTEGER || n->integer) return false;
    return is_integer(n->type) || (is_pointer(n->type) && n->type->element->kind == TYPE_VOID);
}

node *check_value(compiler *c, const token *at, node *n) {
    if (n->kind == NODE_SWIZZLE) return swizzle_value(c, n);
    if (n->kind == NODE_VARIABLE && n->variable->known_value) return node_copy(c->memory, n->variable->known_value);
    if (n->kind == NODE_DEREFERENCE && n->type->has_no_elements) /* no compiler may see the one element */
        return convert(c, n->child[0], type_pointer(c->memory, n->type->element));
    if (n->type->kind == TYPE_ARRAY) {
        variable *v = node_variable_of(n);
        if (v) v->is_addressed = true;
        return NODE(c->memory, NODE_CAST, type_pointer(c->memory, n->type->element), n);
    }
    if (n->type->kind == TYPE_RECORD && !type_is_complete(n->type))
        error_at(c, at, "incomplete type %s where a complete type is required", quote_type(c, n->type));
    return n;
}

/* NULL if the result is left to the target. */
static node *fold_conversion(compiler *c, const node *n, const type *to) {
    if (n->kind == NODE_INTEGER && !is_floating(to)) return node_integer(c->memory, to, n->integer);
    if (n->kind == NODE_INTEGER) { /* each rounds once */
        int64_t value = (int64_t)n->integer;
        if (to->kind == TYPE_FLOAT)
            return node_real(c->memory, to, is_signed(n->type) ? (float)value : (float)n->integer);
        return node_real(c->memory, to, is_signed(n->type) ? (double)value : (double)n->integer);
    }
    if (n->kind != NODE_REAL) return NULL;
    if (is_floating(to)) return node_real(c->memory, to, n->real);
    if (to->kind == TYPE_BOOL) return node_integer(c->memory, to, n->real != 0);
    double whole = trunc(n->real), span = ldexp(1, (int)type_bits(to) - is_signed(to));
    if (!(whole < span && whole >= (is_signed(to) ? -span : 0))) return NULL;
    return node_integer(c->memory, to, whole < 0 ? (uint64_t)(int64_t)whole : (uint64_t)whole);
}

/* The only casts of a half in the tree are these two, to and from its bits. */
static node *convert_half(compiler *c, node *n, const type *to) {
    if (to->kind != TYPE_HALF) {
        node *bits = NODE(c->memory, NODE_CAST, type_scalar(TYPE_USHORT), n);
        return convert(c, call_builtin(c, c->next, "__from_half", 1, &bits), to);
    }
    node *wide = is_floating(n->type) ? n : convert(c, n, type_scalar(TYPE_FLOAT));
    node *nearest = node_integer(c->memory, type_scalar(TYPE_INT), 0);
    return NODE(c->memory, NODE_CAST, to, call_builtin(c, c->next, "__to_half", 2, (node *[]){wide, nearest}));
}

node *convert(compiler *c, node *n, const type *to) {
    if (type_equal(n->type, to)) return n;
    to = type_plain(c->memory, to);
    if (is_vector(to)) return splat(c, convert(c, n, type_scalar(to->kind)), to);
    if (to->kind == TYPE_VOID) return NODE(c->memory, NODE_CAST, to, n);
    node *folded = fold_conversion(c, n, to);
    if (folded) return folded;
    return n->type->kind == TYPE_HALF || to->kind == TYPE_HALF ? convert_half(c, n, to)
                                                               : NODE(c->memory, NODE_CAST, to, n);
}

/* Between these, C converts with at most a warning. */
bool converts_implicitly(const node *n, const type *to) {
    const type *from = n->type;
    if (is_number(to) && is_number(from)) return !is_vector(from);
    if (is_image(from) || is_image(to)) return false;
    if (is_pointer(to) || to->kind == TYPE_EVENT) {
        if (is_null_pointer(n)) return true;
        if (!is_pointer(to) || !is_pointer(from)) return false;
        address_space was = from->element->space, is = to->element->space;
        return was == is || (is == SPACE_GENERIC && was != SPACE_CONSTANT);
    }
    return to->kind == TYPE_BOOL && is_pointer(from);
}

static _Noreturn void refuse(compiler *c, const token *at, const type *from, const type *to) {
    const char *why = "";
    if (is_pointer(from) && is_pointer(to) && !is_image(from) && !is_image(to))
        why = ": that changes the address space of the pointer";
    if (is_vector(from) && is_vector(to)) why = ": vectors need convert_ or as_";
    error_at(c, at, "cannot convert %s to %s%s", quote_type(c, type_plain(c->memory, from)),
             quote_type(c, type_plain(c->memory, to)), why);
}

static node *convert_as_assigned(compiler *c, const token *at, node *n, const type *to) {
    if (to->kind == TYPE_VOID || (!type_equal(n->type, to) && !converts_implicitly(n, to))) refuse(c, at, n->type, to);
    /* A cast that changes only qualifiers still matters, since volatile is one. */
    if (is_pointer(to) && is_pointer(n->type) && n->kind != NODE_INTEGER &&
        (to->element->qualifiers ^ n->type->element->qualifiers) & QUALIFIER_VOLATILE)
        return NODE(c->memory, NODE_CAST, type_plain(c->memory, to), n);
    return convert(c, n, to);
}

node *check_conversion(compiler *c, const token *at, node *n, const type *to) {
    n = check_value(c, at, n);
    node *made = convert_as_assigned(c, at, n, to);
    warn_of_conversion(c, at, n, to);
    return made;
}

node *check_cast(compiler *c, const token *at, node *n, const type *to) {
    n = check_value(c, at, n);
    const type *from = n->type;
    bool with_integer = is_scalar(from) && is_scalar(to) && (is_integer(from) || is_integer(to)) &&
                        (is_pointer(from) || is_pointer(to));
    bool narrows = is_pointer(from) && is_pointer(to) && from->element->space == SPACE_GENERIC &&
                   to->element->space != SPACE_CONSTANT;
    if (narrows && to->element->space != SPACE_GENERIC) return convert(c, n, to);
    if (to->kind == TYPE_VOID || with_integer) return convert(c, n, to);
    node *made = convert_as_assigned(c, at, n, to);
    /* Pointers keep the qualifiers that the cast gives them. */
    return made == n && is_pointer(to) && n->kind != NODE_INTEGER
               ? NODE(c->memory, NODE_CAST, type_plain(c->memory, to), n)
               : made;
}

node *check_truth(compiler *c, const token *at, node *n) {
    n = check_value(c, at, n);
    if (!is_scalar(n->type)) error_at(c, at, "a condition must have scalar type, not %s", quote_type(c, n->type));
    if (is_integer(n->type)) return n;
    return check_binary(c, at, TOKEN_NOT_EQUAL, n, node_integer(c->memory, type_scalar(TYPE_INT), 0));
}
