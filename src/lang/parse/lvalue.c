/* Places: finding them, and storing to them. */
#include "lang/parse/parser.h"

static node *address_of(compiler *c, node *place) {
    const type *t = type_pointer(c->memory, place->type);
    if (place->kind == NODE_DEREFERENCE) return convert(c, place->child[0], t);
    variable *v = node_variable_of(place);
    if (v) v->is_addressed = true;
    return NODE(c->memory, NODE_ADDRESS, t, place);
}

/* Gives a value a home, and returns a pointer to it. */
static node *address_of_copy(compiler *c, node *value) {
    node *home = make_temporary(c, value->type);
    return sequence(c, node_assign(c->memory, home, value), address_of(c, home));
}

node *check_address(compiler *c, const token *at, node *n) {
    if (n->kind == NODE_LANE || n->kind == NODE_SWIZZLE) error_at(c, at, "address of vector element requested");
    if (n->kind == NODE_LIST) return address_of_copy(c, n);
    if (!node_is_lvalue(n)) error_at(c, at, "cannot take the address of an rvalue of type %s", quote_type(c, n->type));
    return address_of(c, n);
}

node *check_dereference(compiler *c, const token *at, node *n) {
    n = check_value(c, at, n);
    if (!is_pointer(n->type) || n->type->element->kind == TYPE_VOID)
        error_at(c, at, "indirection requires a pointer to an object (%s invalid)", quote_type(c, n->type));
    return NODE(c->memory, NODE_DEREFERENCE, n->type->element, n);
}

static node *index_vector(compiler *c, const token *at, node *vector, node *index) {
    if (vector->kind == NODE_SWIZZLE) vector = swizzle_value(c, vector);
    if (index->kind == NODE_INTEGER && index->integer < vector->type->lanes) return lane_of(c, vector, index->integer);
    node *pointer = node_is_lvalue(vector) ? address_of(c, vector) : address_of_copy(c, vector);
    const type *whole = pointer->type->element;
    const type *element = type_qualify(c->memory, type_scalar(whole->kind), whole->qualifiers, whole->space);
    return check_index(c, at, convert(c, pointer, type_pointer(c->memory, element)), index);
}

node *check_index(compiler *c, const token *at, node *base, node *index) {
    if (is_integer(base->type) && !is_vector(base->type) && index->type->element)
        return check_index(c, at, index, base);
    index = check_value(c, at, index);
    if (!is_integer(index->type) || is_vector(index->type)) error_at(c, at, "array subscript is not an integer");
    index = convert(c, index, promoted(index->type));
    if (is_vector(base->type) && is_number(base->type)) return index_vector(c, at, base, index);
    warn_of_subscript(c, at, base, index);
    if (base->type->kind != TYPE_ARRAY || base->type->has_no_elements) base = check_value(c, at, base);
    if (!base->type->element) error_at(c, at, "subscripted value is not an array, pointer, or vector");
    if (!type_is_complete(base->type->element))
        error_at(c, at, "subscript of pointer to incomplete type %s", quote_type(c, base->type->element));
    return NODE(c->memory, NODE_INDEX, base->type->element, base, index);
}

static node *member_of(compiler *c, node *n, size_t index) {
    const type *t =
        type_qualify(c->memory, n->type->record->members.items[index].type, n->type->qualifiers, n->type->space);
    node *made = NODE(c->memory, NODE_MEMBER, t, n);
    made->integer = index;
    return made;
}

node *object_at(compiler *c, const token *at, node *base, size_t offset, const type *t) {
    const type *byte = type_qualify(c->memory, type_scalar(TYPE_CHAR), 0, t->space);
    node *bytes = convert(c, base, type_pointer(c->memory, byte));
    if (offset) bytes = check_binary(c, at, '+', bytes, node_integer(c->memory, type_scalar(TYPE_LONG), offset));
    return NODE(c->memory, NODE_DEREFERENCE, t, convert(c, bytes, type_pointer(c->memory, t)));
}

node *check_member(compiler *c, const token *name, node *n) {
    if (is_vector(n->type) && is_number(n->type)) return check_swizzle(c, name, n);
    if (n->type->kind != TYPE_RECORD)
        error_at(c, name, "member reference base type %s is not a structure, union or vector", quote_type(c, n->type));
    for (;;) {
        const record *r = n->type->record;
        const member *empty = r->is_complete ? find_empty_member(r, name->name->text) : NULL;
        if (empty)
            return object_at(c, name, node_is_lvalue(n) ? address_of(c, n) : address_of_copy(c, n), empty->offset,
                             type_qualify(c->memory, empty->type, n->type->qualifiers, n->type->space));
        ptrdiff_t index = r->is_complete ? find_member(r, name->name->text) : -1;
        if (index < 0) error_at(c, name, "no member named '%s' in %s", name->name->text, quote_type(c, r->type));
        /* C++ cannot index an array inside a value. */
        if (r->members.items[index].type->kind == TYPE_ARRAY && !node_is_lvalue(n))
            n = check_dereference(c, name, address_of_copy(c, n));
        n = member_of(c, n, (size_t)index);
        if (r->members.items[index].name) return n;
    }
}

node *check_compound_literal(compiler *c, node *initializer) {
    if (initializer->type->kind != TYPE_ARRAY) return initializer;
    /* No target has arrays as values, so it travels inside a struct. */
    record *r = ARENA_NEW(c->memory, record);
    type *t = ARENA_NEW(c->memory, type);
    *t = (type){.kind = TYPE_RECORD, .lanes = 1, .record = r};
    *r = (record){.type = t,
                  .size = type_size(initializer->type),
                  .alignment = type_natural_alignment(initializer->type),
                  .id = c->module->record_count++,
                  .depth = type_depth(initializer->type) + 1,
                  .is_complete = true};
    if (initializer->type->space) error_at(c, c->next, "a compound literal may not be qualified with an address space");
    LIST_ADD(c->memory, r->members, ((member){"elements", initializer->type, 0, r->alignment}));
    LIST_ADD(c->memory, c->module->records, r);
    node *wrapped = address_of_copy(c, NODE(c->memory, NODE_LIST, t, initializer));
    return member_of(c, check_dereference(c, c->next, wrapped), 0);
}

/* ---- Assignment ---- */

node *evaluate_once(compiler *c, node *n, node **before) {
    const node *bare = n->kind == NODE_CAST ? n->child[0] : n;
    if (node_is_constant(n) || (bare->kind == NODE_VARIABLE && !(bare->type->qualifiers & QUALIFIER_VOLATILE)))
        return n;
    node *copy = make_temporary(c, n->type);
    *before = sequence(c, *before, node_assign(c->memory, copy, n));
    return copy;
}

node *locate_once(compiler *c, node *place, node **before) {
    if (!place->count) return place;
    node *same = node_copy(c->memory, place);
    node *base = place->child[0];
    same->child[0] = is_pointer(base->type) ? evaluate_once(c, base, before) : locate_once(c, base, before);
    if (place->kind == NODE_INDEX) same->child[1] = evaluate_once(c, place->child[1], before);
    return same;
}

static void check_writable(compiler *c, const token *at, const node *place) {
    const type *t = place->type;
    if (!node_is_lvalue(place) || t->kind == TYPE_ARRAY) error_at(c, at, "expression is not assignable");
    if (t->qualifiers & QUALIFIER_CONST || t->space == SPACE_CONSTANT)
        error_at(c, at, "cannot assign to read-only type %s", quote_type(c, t));
    for (size_t lane = 0, seen = 0; place->kind == NODE_SWIZZLE && lane < t->lanes; lane++) {
        if (seen >> swizzled_lane(place, lane) & 1)
            error_at(c, at, "vector is not assignable (contains duplicate components)");
        seen |= (size_t)1 << swizzled_lane(place, lane);
    }
    variable *v = node_variable_of(place);
    if (v) v->is_changed = true;
}

/* A swizzle must have been located once. */
static node *store(compiler *c, node *place, node *value) {
    if (place->kind != NODE_SWIZZLE) return node_assign(c->memory, place, value);
    node *copy = make_temporary(c, value->type), *stores = node_assign(c->memory, copy, value);
    for (size_t lane = 0; lane < place->type->lanes; lane++) {
        if (swizzled_lane(place, lane) >= place->child[0]->type->lanes) continue; /* the padding of three lanes */
        node *to = lane_of(c, place->child[0], swizzled_lane(place, lane));
        stores = sequence(c, stores, node_assign(c->memory, to, lane_of(c, copy, lane)));
    }
    return sequence(c, stores, copy);
}

/* Whether C's own `place op= value` would mean `place = result`. */
static bool is_native_compound(int op, const node *place, const node *result) {
    if (result->kind != NODE_BINARY || result->op != op || place->type->kind == TYPE_BOOL) return false;
    if (is_integer(place->type) && is_floating(result->type)) return false; /* emitters must see this conversion */
    const node *left = result->child[0];
    return is_pointer(place->type) == is_pointer(result->type) &&
           (left == place || (left->kind == NODE_CAST && left->child[0] == place));
}

node *check_assignment(compiler *c, const token *at, int op, node *to, node *value) {
    check_writable(c, at, to);
    value = check_value(c, at, value);
    if (!op && type_is_empty(to->type)) return sequence(c, to, check_conversion(c, at, value, to->type));
    node *before = NULL;
    if (op && is_scalar(to->type)) {
        node *result = check_binary(c, at, op, to, value);
        if (is_native_compound(op, to, result)) {
            node *made = node_assign(c->memory, to, result->child[1]);
            made->op = (uint8_t)op;
            return made;
        }
    }
    if (op || to->kind == NODE_SWIZZLE) to = locate_once(c, to, &before);
    if (op) value = check_binary(c, at, op, to, value);
    return sequence(c, before, store(c, to, check_conversion(c, at, value, to->type)));
}

node *check_postfix(compiler *c, const token *at, node *n) {
    const type *t = type_plain(c->memory, n->type);
    check_writable(c, at, n);
    if (is_pointer(t) ? type_is_complete(t->element) : is_scalar(t) && t->kind != TYPE_BOOL && t->kind != TYPE_HALF) {
        node *made = NODE(c->memory, NODE_POSTFIX, t, n);
        made->op = at->kind;
        return made;
    }
    node *before = NULL, *old = make_temporary(c, t);
    n = locate_once(c, n, &before);
    before = sequence(c, before, node_assign(c->memory, old, check_value(c, at, n)));
    node *stepped = check_binary(c, at, at->kind == TOKEN_INCREMENT ? '+' : '-', old,
                                 node_integer(c->memory, type_scalar(TYPE_INT), 1));
    return sequence(c, sequence(c, before, store(c, n, convert(c, stepped, t))), old);
}
