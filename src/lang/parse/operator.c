/* Unary, binary and conditional operators, folded where their operands are constants. */
#include "lang/builtins/builtins.h"
#include "lang/parse/parser.h"

#include <math.h>

static const type *truth_type(const compiler *c) { return type_scalar(c->in_condition ? TYPE_LONG : TYPE_INT); }

static bool is_comparison(int op) { return operator_precedence(op) == 6 || operator_precedence(op) == 7; }
static bool is_shift(int op) { return op == TOKEN_SHIFT_LEFT || op == TOKEN_SHIFT_RIGHT; }
static bool needs_integers(int op) { return is_shift(op) || op == '%' || op == '&' || op == '|' || op == '^'; }

node *sequence(compiler *c, node *first, node *second) {
    return first ? node_binary(c->memory, ',', type_plain(c->memory, second->type), first, second) : second;
}

/* ---- Folding ---- */

static bool compare(int op, bool less, bool equal, bool greater) {
    switch (op) {
    case '<': return less;
    case '>': return greater;
    case TOKEN_LESS_EQUAL: return less || equal;
    case TOKEN_GREATER_EQUAL: return greater || equal;
    default: return equal == (op == TOKEN_EQUAL);
    }
}

static node *fold_reals(compiler *c, int op, const type *result, double a, double b) {
    if (is_comparison(op)) return node_integer(c->memory, result, compare(op, isless(a, b), a == b, isgreater(a, b)));
    /* A double has bits enough for these to round to float as if only once. */
    double value = op == '+' ? a + b : op == '-' ? a - b : op == '*' ? a * b : a / b;
    return node_real(c->memory, result, isnan(value) ? NAN : value);
}

static uint64_t fold_integers(int op, bool has_sign, uint64_t a, uint64_t b) {
    int64_t signed_a = (int64_t)a, signed_b = (int64_t)b;
    bool less = has_sign ? signed_a < signed_b : a < b;
    switch (op) {
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    case '/': return !has_sign ? a / b : signed_b == -1 ? -a : (uint64_t)(signed_a / signed_b);
    case '%': return !has_sign ? a % b : signed_b == -1 ? 0 : (uint64_t)(signed_a % signed_b);
    case '&': return a & b;
    case '|': return a | b;
    case '^': return a ^ b;
    case TOKEN_SHIFT_LEFT: return a << (b & 63);
    case TOKEN_SHIFT_RIGHT: return has_sign ? (uint64_t)(signed_a >> (b & 63)) : a >> (b & 63);
    default: return compare(op, less, a == b, !less && a != b);
    }
}

static node *make_binary(compiler *c, int op, const type *result, node *left, node *right) {
    if (left->kind == NODE_REAL && right->kind == NODE_REAL) return fold_reals(c, op, result, left->real, right->real);
    if (left->kind == NODE_INTEGER && right->kind == NODE_INTEGER)
        return node_integer(c->memory, result, fold_integers(op, is_signed(left->type), left->integer, right->integer));
    if (left->type->kind != TYPE_HALF) return node_binary(c->memory, op, result, left, right);
    if (!is_comparison(op)) return half_operation(c, op, left, right);
    const type *wide = type_scalar(TYPE_FLOAT);
    return node_binary(c->memory, op, result, convert(c, left, wide), convert(c, right, wide));
}

/* ---- Unary ---- */

node *check_unary(compiler *c, const token *at, int op, node *operand) {
    operand = check_value(c, at, operand);
    const type *t = operand->type;
    if (op == '~' ? !is_integer(t) : !is_number(t) && !(op == '!' && is_pointer(t)))
        error_at(c, at, "invalid argument type %s to unary expression", quote_type(c, t));
    if (is_vector(t)) return op == '+' ? operand : vector_operation(c, at, op, operand, NULL);
    operand = op == '!' ? check_truth(c, at, operand) : convert(c, operand, promoted(t));
    t = op == '!' ? truth_type(c) : promoted(t);
    if (op == '+') return operand;
    if (operand->kind == NODE_REAL) return node_real(c->memory, t, -operand->real);
    if (operand->kind == NODE_INTEGER) {
        uint64_t value = operand->integer;
        return node_integer(c->memory, t, op == '!' ? !value : op == '-' ? -value : ~value);
    }
    if (t->kind == TYPE_HALF) return half_operation(c, op, operand, NULL);
    node *made = NODE(c->memory, NODE_UNARY, t, operand);
    made->op = (uint8_t)op;
    return made;
}

/* ---- Binary ---- */

static _Noreturn void refuse_operands(compiler *c, const token *at, const node *left, const node *right) {
    error_at(c, at, "invalid operands to binary expression (%s and %s)",
             quote_type(c, type_plain(c->memory, left->type)), quote_type(c, type_plain(c->memory, right->type)));
}

/* The type that two numbers meet in. A scalar widens to the vector beside it. */
static const type *common_type(compiler *c, const token *at, const node *left, const node *right) {
    const type *a = left->type, *b = right->type;
    if (!is_number(a) || !is_number(b)) refuse_operands(c, at, left, right);
    if (!is_vector(a) && !is_vector(b)) return promoted(a->kind > b->kind ? a : b);
    const type *wide = is_vector(a) ? a : b, *other = is_vector(a) ? b : a;
    if (is_vector(other) ? !type_equal(a, b) : is_floating(other) && is_integer(wide))
        refuse_operands(c, at, left, right);
    return type_plain(c->memory, wide);
}

/* Of two operands, at least one of them a pointer. */
static const type *common_pointer(compiler *c, const token *at, const node *left, const node *right) {
    if (is_pointer(left->type) && is_null_pointer(right)) return type_plain(c->memory, left->type);
    if (is_pointer(right->type) && is_null_pointer(left)) return type_plain(c->memory, right->type);
    if (!is_pointer(left->type) || !is_pointer(right->type)) refuse_operands(c, at, left, right);
    const type *t = right->type->element->kind == TYPE_VOID ? right->type : left->type;
    address_space a = left->type->element->space, b = right->type->element->space;
    if (a == b) return type_plain(c->memory, t);
    if ((a != SPACE_GENERIC && b != SPACE_GENERIC) || a == SPACE_CONSTANT || b == SPACE_CONSTANT)
        refuse_operands(c, at, left, right);
    return type_pointer(c->memory, type_qualify(c->memory, t->element, 0, SPACE_GENERIC));
}

/* Arithmetic on a pointer to void counts bytes. */
static node *steppable(compiler *c, const token *at, node *pointer) {
    const type *element = pointer->type->element;
    if (type_is_complete(element)) return pointer;
    if (element->kind != TYPE_VOID)
        error_at(c, at, "arithmetic on a pointer to an incomplete type %s", quote_type(c, element));
    return convert(c, pointer,
                   type_pointer(c->memory, type_qualify(c->memory, type_scalar(TYPE_CHAR), 0, element->space)));
}

static node *check_pointer_binary(compiler *c, const token *at, int op, node *left, node *right) {
    if (is_comparison(op)) {
        const type *t = common_pointer(c, at, left, right);
        return make_binary(c, op, truth_type(c), convert(c, left, t), convert(c, right, t));
    }
    if (op == '-' && is_pointer(left->type) && is_pointer(right->type) &&
        type_equal(left->type->element, right->type->element)) {
        const type *t = common_pointer(c, at, left, right);
        return node_binary(c->memory, op, type_scalar(TYPE_LONG), steppable(c, at, convert(c, left, t)),
                           steppable(c, at, convert(c, right, t)));
    }
    node *pointer = is_pointer(left->type) ? left : right, *offset = pointer == left ? right : left;
    if (!is_integer(offset->type) || is_vector(offset->type) || (op != '+' && (op != '-' || pointer != left)))
        refuse_operands(c, at, left, right);
    node *base = steppable(c, at, pointer);
    node *moved =
        node_binary(c->memory, op, type_plain(c->memory, base->type), base, convert(c, offset, promoted(offset->type)));
    return convert(c, moved, pointer->type);
}

static node *check_logical(compiler *c, const token *at, int op, node *left, node *right) {
    left = check_truth(c, at, left);
    right = check_truth(c, at, right);
    if (left->kind != NODE_INTEGER) return node_binary(c->memory, op, truth_type(c), left, right);
    if ((left->integer != 0) == (op == TOKEN_OR)) return node_integer(c->memory, truth_type(c), op == TOKEN_OR);
    return check_binary(c, at, TOKEN_NOT_EQUAL, right, node_integer(c->memory, type_scalar(TYPE_INT), 0));
}

static node *check_shift(compiler *c, const token *at, int op, node *left, node *right) {
    if (is_vector(right->type) && right->type->lanes != left->type->lanes) refuse_operands(c, at, left, right);
    if (is_vector(left->type))
        return vector_operation(c, at, op, left, is_vector(right->type) ? right : convert(c, right, left->type));
    const type *t = promoted(left->type), *count = type_scalar(TYPE_INT);
    right = make_binary(c, '&', count, convert(c, right, count), node_integer(c->memory, count, type_bits(t) - 1));
    return make_binary(c, op, t, convert(c, left, t), right);
}

node *check_binary(compiler *c, const token *at, int op, node *left, node *right) {
    left = check_value(c, at, left);
    right = check_value(c, at, right);
    bool has_vector = is_vector(left->type) || is_vector(right->type);
    if ((op == TOKEN_AND || op == TOKEN_OR) && !has_vector) return check_logical(c, at, op, left, right);
    if (is_pointer(left->type) || is_pointer(right->type)) return check_pointer_binary(c, at, op, left, right);
    if (needs_integers(op) && (!is_integer(left->type) || !is_integer(right->type)))
        refuse_operands(c, at, left, right);
    if (is_shift(op)) return check_shift(c, at, op, left, right);

    const type *t = common_type(c, at, left, right);
    left = convert(c, left, t);
    right = convert(c, right, t);
    if (has_vector) return vector_operation(c, at, op, left, right);
    if ((op == '/' || op == '%') && is_integer(t)) {
        if (right->kind == NODE_INTEGER && !right->integer && c->next[-1].kind == TOKEN_NUMBER &&
            !c->next[-1].expanded_at && !c->in_condition)
            warn_at(c, at, "division by zero");
        bool may_overflow = is_signed(t) && right->integer == UINT64_MAX && left->kind != NODE_INTEGER;
        if (right->kind != NODE_INTEGER || !right->integer || may_overflow)
            return call_builtin(c, at, op == '/' ? "__quotient" : "__remainder", 2, (node *[]){left, right});
    }
    return make_binary(c, op, is_comparison(op) ? truth_type(c) : t, left, right);
}

/* ---- Conditional ---- */

static node *check_selection(compiler *c, const token *at, node *condition, node *then, node *otherwise) {
    const type *t = common_type(c, at, then, otherwise), *mask = condition->type;
    if (!is_vector(t)) /* two scalars widen, and integers take the size of the condition's elements */
        t = is_integer(t) && type_bits(t) != type_bits(mask) ? mask : type_vector(t->kind, mask->lanes);
    if (!is_integer(mask) || t->lanes != mask->lanes || type_bits(t) != type_bits(mask))
        error_at(c, at, "a condition of type %s cannot choose between values of type %s", quote_type(c, mask),
                 quote_type(c, t));
    return call_builtin(c, at, "select", 3, (node *[]){convert(c, otherwise, t), convert(c, then, t), condition});
}

node *check_conditional(compiler *c, const token *at, node *condition, node *then, node *otherwise) {
    condition = check_value(c, at, condition);
    then = check_value(c, at, then);
    otherwise = check_value(c, at, otherwise);
    if (is_vector(condition->type)) return check_selection(c, at, condition, then, otherwise);
    condition = check_truth(c, at, condition);
    const type *t;
    if (then->type->kind == TYPE_VOID || otherwise->type->kind == TYPE_VOID)
        t = type_scalar(TYPE_VOID);
    else if (is_pointer(then->type) || is_pointer(otherwise->type))
        t = common_pointer(c, at, then, otherwise);
    else if (!is_number(then->type) && type_equal(then->type, otherwise->type))
        t = type_plain(c->memory, then->type);
    else
        t = common_type(c, at, then, otherwise);
    then = convert(c, then, t);
    otherwise = convert(c, otherwise, t);
    if (condition->kind == NODE_INTEGER) return condition->integer ? then : otherwise;
    return NODE(c->memory, NODE_CONDITIONAL, t, condition, then, otherwise);
}
