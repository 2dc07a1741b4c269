/* Vectors. Each operation on a whole vector becomes a call to a function that does it lane by lane, and
 * that knows how OpenCL C would write it. */
#include "lang/builtins/builtins.h"
#include "lang/parse/parser.h"

#include <ctype.h>
#include <string.h>

static bool is_constant_vector(const node *n) {
    for (size_t i = 0; n->kind == NODE_VECTOR && i < n->count; i++)
        if (!node_is_constant(n->child[i])) return false;
    return n->kind == NODE_VECTOR;
}

static node *make_vector(compiler *c, const type *t, node *const *lanes) {
    return node_make(c->memory, NODE_VECTOR, t, t->lanes, lanes);
}

node *lane_of(compiler *c, node *vector, size_t lane) {
    if (is_constant_vector(vector)) return vector->child[lane];
    const type *t = vector->type;
    node *made =
        NODE(c->memory, NODE_LANE, type_qualify(c->memory, type_scalar(t->kind), t->qualifiers, t->space), vector);
    made->integer = lane;
    return made;
}

node *splat(compiler *c, node *scalar, const type *to) {
    node *lanes[MAX_LANES];
    bool is_simple = node_is_constant(scalar);
    function *f = is_simple ? NULL : find_instance(c, "splat", to, 1, &scalar->type);
    for (size_t i = 0; i < to->lanes; i++) lanes[i] = f ? parameter_of(c, f, 0) : scalar;
    if (!f) return make_vector(c, to, lanes);
    if (!f->body)
        define_instance(c, f, make_vector(c, to, lanes),
                        arena_format(c->memory, "(%s)($0)", type_describe(&c->scratch, to, "")));
    return call_function(c, f, &scalar);
}

/* ---- Swizzles ---- */

/* Fills `lanes`, and returns how many there are; zero if this is no swizzle of such a vector. */
static size_t read_swizzle(const char *name, size_t width, size_t lanes[MAX_LANES]) {
    size_t half = (width + 1) / 2, count = 0;
    bool is_high = !strcmp(name, "hi"), is_odd = !strcmp(name, "odd"), is_strided = is_odd || !strcmp(name, "even");
    if (is_high || is_strided || !strcmp(name, "lo")) {
        for (; count < half; count++) lanes[count] = is_strided ? 2 * count + is_odd : count + is_high * half;
        return count;
    }
    bool is_numeric = tolower(*name) == 's';
    const char *letters = is_numeric ? "0123456789abcdef" : strchr("xyzw", *name) ? "xyzw" : "rgba";
    for (name += is_numeric; *name; name++) {
        const char *found = strchr(letters, is_numeric ? tolower(*name) : *name);
        if (!found || (size_t)(found - letters) >= width || count == MAX_LANES) return 0;
        lanes[count++] = (size_t)(found - letters);
    }
    return count;
}

node *check_swizzle(compiler *c, const token *name, node *vector) {
    const type *from = vector->type;
    size_t lanes[MAX_LANES], count = read_swizzle(name->name->text, from->lanes, lanes);
    if (!count || !type_vector(from->kind, count))
        error_at(c, name, "'%s' does not name components of %s", name->name->text,
                 quote_type(c, type_plain(c->memory, from)));
    if (vector->kind == NODE_SWIZZLE) {
        /* The padding of three lanes is any lane when read, and no lane when written: the last of the real vector's. */
        for (size_t i = 0; i < count; i++)
            lanes[i] = lanes[i] < from->lanes ? swizzled_lane(vector, lanes[i]) : MAX_LANES - 1;
        vector = vector->child[0];
    }
    if (vector->kind == NODE_VARIABLE) vector = check_value(c, name, vector);
    if (count == 1) return lane_of(c, vector, lanes[0] < vector->type->lanes ? lanes[0] : 0);
    const type *t = type_qualify(c->memory, type_vector(from->kind, count), from->qualifiers, from->space);
    node *made = NODE(c->memory, NODE_SWIZZLE, t, vector);
    for (size_t i = 0; i < count; i++) made->integer |= (uint64_t)lanes[i] << 4 * i;
    return made;
}

node *swizzle_value(compiler *c, node *swizzle) {
    const type *t = type_plain(c->memory, swizzle->type);
    node *vector = swizzle->child[0], *lanes[MAX_LANES];
    char name[MAX_LANES + 2] = "s";
    size_t chosen[MAX_LANES] = {0};
    for (size_t i = 0; i < t->lanes; i++) {
        if (swizzled_lane(swizzle, i) < vector->type->lanes) chosen[i] = swizzled_lane(swizzle, i);
        name[i + 1] = "0123456789abcdef"[chosen[i]];
    }
    function *f = is_constant_vector(vector) ? NULL : find_instance(c, name, t, 1, &vector->type);
    for (size_t i = 0; i < t->lanes; i++) lanes[i] = lane_of(c, f ? parameter_of(c, f, 0) : vector, chosen[i]);
    if (!f) return make_vector(c, t, lanes);
    if (!f->body) define_instance(c, f, make_vector(c, t, lanes), arena_format(c->memory, "($0).%s", name));
    for (size_t i = 0; i < t->lanes; i++) f->lanes_read |= (uint16_t)(1U << chosen[i]);
    return call_function(c, f, &vector);
}

/* ---- Literals ---- */

static node *join(compiler *c, const type *t, node *const *parts, size_t count) {
    node *lanes[MAX_LANES];
    for (size_t i = 0, filled = 0; i < count; i++)
        for (size_t lane = 0; lane < parts[i]->type->lanes; lane++)
            lanes[filled++] = is_vector(parts[i]->type) ? lane_of(c, parts[i], lane) : parts[i];
    return make_vector(c, t, lanes);
}

node *check_vector_literal(compiler *c, const token *at, const type *t, const node_list *parts) {
    if (parts->count == 1) return check_conversion(c, at, parts->items[0], t);
    size_t lanes = 0;
    for (size_t i = 0; i < parts->count; i++) lanes += parts->items[i]->type->lanes;
    if (lanes != t->lanes)
        error_at(c, at, "a literal of type %s needs %d elements, not %zu", quote_type(c, t), t->lanes, lanes);
    node *converted[MAX_LANES];
    const type *types[MAX_LANES];
    bool is_flat = true;
    for (size_t i = 0; i < parts->count; i++) {
        types[i] = type_vector(t->kind, parts->items[i]->type->lanes);
        converted[i] = check_conversion(c, at, parts->items[i], types[i]);
        is_flat &= !is_vector(types[i]) || is_constant_vector(converted[i]);
    }
    if (is_flat) return join(c, t, converted, parts->count);
    function *f = find_instance(c, "join", t, parts->count, types);
    if (!f->body) {
        node *parameters[MAX_LANES];
        for (size_t i = 0; i < parts->count; i++) parameters[i] = parameter_of(c, f, i);
        define_instance(c, f, join(c, t, parameters, parts->count), NULL);
    }
    return call_function(c, f, converted);
}

/* ---- Operators ---- */

static const char *operator_name(int op, bool is_unary) {
    static const struct {
        int op;
        const char *name;
    } names[] = {{'+', "add"},
                 {'-', "subtract"},
                 {'*', "multiply"},
                 {'/', "divide"},
                 {'%', "modulo"},
                 {'&', "and"},
                 {'|', "or"},
                 {'^', "xor"},
                 {'<', "less"},
                 {'>', "greater"},
                 {'!', "not"},
                 {'~', "complement"},
                 {TOKEN_SHIFT_LEFT, "shift_left"},
                 {TOKEN_SHIFT_RIGHT, "shift_right"},
                 {TOKEN_LESS_EQUAL, "at_most"},
                 {TOKEN_GREATER_EQUAL, "at_least"},
                 {TOKEN_EQUAL, "equal"},
                 {TOKEN_NOT_EQUAL, "unequal"},
                 {TOKEN_AND, "both"},
                 {TOKEN_OR, "either"}};
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        if (names[i].op == op && !(is_unary && op == '-')) return names[i].name;
    return "negate";
}

static bool gives_truth(int op) {
    int precedence = operator_precedence(op);
    return op == '!' || op == TOKEN_AND || op == TOKEN_OR || precedence == 6 || precedence == 7;
}

static node *lane_by_lane(compiler *c, const token *at, int op, const type *result, node *left, node *right) {
    node *lanes[MAX_LANES];
    for (size_t i = 0; i < result->lanes; i++) {
        node *a = lane_of(c, left, i), *b = right ? lane_of(c, right, i) : NULL;
        if (op == TOKEN_SHIFT_LEFT || op == TOKEN_SHIFT_RIGHT) /* by the lane's own width, not the promoted one */
            b = check_binary(c, at, '&', b, node_integer(c->memory, type_scalar(TYPE_INT), type_bits(result) - 1));
        node *value = b ? check_binary(c, at, op, a, b) : check_unary(c, at, op, a);
        lanes[i] = convert(c, gives_truth(op) ? check_unary(c, at, '-', value) : value, type_scalar(result->kind));
    }
    return make_vector(c, result, lanes);
}

node *half_operation(compiler *c, int op, node *left, node *right) {
    const char *name = arena_format(&c->scratch, "__%s", operator_name(op, !right));
    node *call = call_builtin(c, c->next, name, right ? 2 : 1, (node *[]){left, right});
    if (call->kind == NODE_CALL) call->function->arithmetic = (uint8_t)op;
    return call;
}

node *vector_operation(compiler *c, const token *at, int op, node *left, node *right) {
    const type *result = gives_truth(op) ? type_as_signed(left->type) : type_plain(c->memory, left->type);
    if (is_constant_vector(left) && (!right || is_constant_vector(right)))
        return lane_by_lane(c, at, op, result, left, right);
    if (result->kind == TYPE_HALF) return half_operation(c, op, left, right);
    const type *types[] = {left->type, right ? right->type : NULL};
    function *f = find_instance(c, operator_name(op, !right), result, right ? 2 : 1, types);
    if (!f->body) {
        node *value = lane_by_lane(c, at, op, result, parameter_of(c, f, 0), right ? parameter_of(c, f, 1) : NULL);
        define_instance(c, f, value,
                        arena_format(c->memory, right ? "(($0) %s ($1))" : "(%s($0))", token_spelling(op)));
        give_operator_cpu_form(c, f, op);
        if (result->kind == TYPE_FLOAT || result->kind == TYPE_DOUBLE) f->arithmetic = (uint8_t)op;
    }
    return call_function(c, f, (node *[]){left, right});
}
