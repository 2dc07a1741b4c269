/* Expressions in a gang: each gives its leaves, and prints what it takes to compute them. */
#include "lang/cpu/gang.h"

enum { LONGEST_SPECULATION = 48 /* nodes */ };

static leaves single(gang *g, value v) {
    leaves made = make_leaves(g, 1);
    made.leaf[0] = v;
    return made;
}

static value scalar(gang *g, const node *n) { return gang_evaluate(g, n).leaf[0]; }

/* Names of variables stand for their values only until the next store. */
static leaves copy_leaves(gang *g, leaves values) {
    leaves copy = values;
    copy.leaf = make_leaves(g, values.count).leaf;
    for (size_t i = 0; i < values.count; i++)
        copy.leaf[i] = *values.leaf[i].text == 't' ? values.leaf[i] : copy_value(g, values.leaf[i]);
    return copy;
}

/* The C text of a constant, or of a question whose answer is the first lane's. */
static const char *text_of(gang *g, const node *n) {
    printer *p = g->printer;
    size_t start = p->out.size;
    print_expression(p, n);
    return format(g, "(%s)", take_text(p, start));
}

static bool fits_speculation(const node *n, int *budget, bool stores_are_masked) {
    if (!n) return true;
    if (--*budget < 0 ||
        node_own_effects(n) & ~(unsigned)(EFFECT_DOUBLE | EFFECT_ITEM | EFFECT_GROUP | EFFECT_SUB_GROUP))
        return false;
    if (n->kind == NODE_CALL && !n->function->is_instruction && !n->function->is_expression) return false;
    if (n->kind == NODE_CALL && n->function->is_expression) *budget -= (int)n->function->weight / 2;
    if (n->kind == NODE_INDEX && !node_is_constant(n->child[1])) return false;
    if (n->kind == NODE_VARIABLE && (n->variable->is_addressed || count_leaves(n->type) > MOST_LEAVES)) return false;
    if ((n->kind == NODE_ASSIGN || n->kind == NODE_POSTFIX) && !stores_are_masked) return false;
    for (size_t i = 0; i < n->count; i++)
        if (!fits_speculation(n->child[i], budget, stores_are_masked)) return false;
    return true;
}

bool is_speculable(const node *n) {
    int budget = LONGEST_SPECULATION;
    return fits_speculation(n, &budget, node_is_statement(n));
}

/* ---- Places ---- */

static place locate(gang *g, const node *n);

/* Where it can, this keeps a narrow index apart from a base that all lanes share. */
static place locate_pointee(gang *g, const node *pointer) {
    if (pointer->kind == NODE_ADDRESS) return locate(g, pointer->child[0]);
    bool is_cast = pointer->kind == NODE_CAST && is_pointer(pointer->child[0]->type);
    bool is_offset = pointer->kind == NODE_BINARY && (pointer->op == '+' || pointer->op == '-');
    if (!is_cast && !is_offset) return place_at(g, scalar(g, pointer), pointer->type->element);
    place first = locate_pointee(g, pointer->child[0]);
    first.type = pointer->type->element;
    if (is_cast) return first;
    value steps = scalar(g, pointer->child[1]);
    if (pointer->op == '-') steps = gang_arithmetic(g, '-', known_value(g, TYPE_ULONG, 0), scaled_offset(g, steps, 1));
    return step_place(g, first, steps);
}

static place locate(gang *g, const node *n) {
    place at;
    switch (n->kind) {
    case NODE_VARIABLE: return place_of_variable(g, n->variable);
    case NODE_STRING: return (place){.type = n->type, .base = format(g, "(char *)%s", text_of(g, n))};
    case NODE_DEREFERENCE: return locate_pointee(g, n->child[0]);
    case NODE_INDEX:
        at = is_pointer(n->child[0]->type) ? locate_pointee(g, n->child[0]) : locate(g, n->child[0]);
        at.type = n->type;
        value index = scalar(g, n->child[1]);
        return place_in_register(g, n->child[0], index, step_place(g, at, index));
    case NODE_MEMBER:
    case NODE_LANE: return part_of_place(g, locate(g, n->child[0]), n);
    default: give_up(g);
    }
}

/* ---- Choices ---- */

/* Evaluates `n` in the lanes where `truth` holds, and leaves anything in the others. */
static leaves evaluate_where(gang *g, value truth, const node *n, bool as_truth) {
    if (g->arguments || is_speculable(n)) return as_truth ? single(g, evaluate_truth(g, n)) : gang_evaluate(g, n);
    region inner = *g->region, *outer = g->region;
    if (is_varying(truth)) {
        inner.mask = define_mask(g, format(g, "%s & %s", current_mask(g), truth.text));
        inner.owns_from = UINT32_MAX, inner.closed_at = 0;
    }
    /* The results are declared ahead of the branch, but their shapes are known only after it. */
    if (!n->notes) ((node *)n)->notes = ARENA_NEW(g->memory, statement_notes);
    layout parts = layout_of(g, as_truth ? type_scalar(TYPE_INT) : n->type);
    leaves kept = make_leaves(g, parts.count);
    for (size_t i = 0; i < kept.count; i++)
        kept.leaf[i] = n->notes->is_divergent ? define_varying(g, parts.items[i].kind, "{0}")
                                              : define_uniform(g, parts.items[i].kind, "0");
    open_brace(g->printer, "if (%s) ", is_varying(truth) ? bits_of(g, inner.mask) : truth.text);
    charge(g, 2, 1);
    g->region = &inner;
    leaves found = as_truth ? single(g, evaluate_truth(g, n)) : gang_evaluate(g, n);
    g->region = outer;
    for (size_t i = 0; i < kept.count; i++) {
        value v = found.leaf[i];
        if (!is_uniform(v) && !n->notes->is_divergent) n->notes->is_divergent = g->has_learned = true;
        if (n->notes->is_divergent) v = as_truth ? mask_of(g, v) : gang_spread(g, v);
        gang_line(g, "%s = %s;", kept.leaf[i].text, v.text);
    }
    close_brace(g->printer);
    return kept;
}

static value negate_truth(gang *g, value truth) {
    if (!is_varying(truth)) return define_uniform(g, TYPE_INT, format(g, "!%s", truth.text));
    value negated = define_varying(g, TYPE_INT, format(g, "~%s", truth.text));
    negated.all = truth.none, negated.none = truth.all;
    return negated;
}

static leaves evaluate_choice(gang *g, const node *n) {
    value truth = evaluate_truth(g, n->child[0]);
    leaves then = copy_leaves(g, evaluate_where(g, truth, n->child[1], false));
    leaves otherwise = evaluate_where(g, negate_truth(g, truth), n->child[2], false);
    for (size_t i = 0; i < then.count; i++) then.leaf[i] = select_value(g, truth, then.leaf[i], otherwise.leaf[i]);
    return (leaves){then.count, .leaf = then.leaf};
}

static bool is_comparison(const node *n) {
    return n->kind == NODE_BINARY && (operator_precedence(n->op) == 6 || operator_precedence(n->op) == 7);
}

static bool is_logical(const node *n) { return n->kind == NODE_BINARY && (n->op == TOKEN_AND || n->op == TOKEN_OR); }

static bool is_promoted_bool(const node *n) { return n->kind == NODE_CAST && n->child[0]->type->kind == TYPE_BOOL; }

/* Whether it is an operator that always gives an int of 0 or 1. */
static bool is_truth(const node *n) {
    if (n->kind == NODE_BINARY && (n->op == '&' || n->op == '|'))
        return n->type->kind == TYPE_INT && (is_promoted_bool(n->child[1]) || is_truth(n->child[1])) &&
               (is_promoted_bool(n->child[0]) || is_truth(n->child[0]));
    return is_comparison(n) || is_logical(n) || (n->kind == NODE_UNARY && n->op == '!');
}

value evaluate_truth(gang *g, const node *n) {
    if (!is_truth(n)) {
        value v = scalar(g, n);
        return compare_values(g, TOKEN_NOT_EQUAL, v, known_value(g, v.kind, 0));
    }
    if (n->kind == NODE_UNARY) return negate_truth(g, evaluate_truth(g, n->child[0]));
    if (is_comparison(n)) {
        value left = scalar(g, n->child[0]);
        return compare_values(g, n->op, left, scalar(g, n->child[1]));
    }
    int op = n->op == TOKEN_AND || n->op == '&' ? '&' : '|';
    value left = evaluate_truth(g, n->child[0]), right;
    if (is_logical(n))
        right = evaluate_where(g, op == '&' ? left : negate_truth(g, left), n->child[1], true).leaf[0];
    else
        right = evaluate_truth(g, n->child[1]);
    if (!is_varying(left) && !is_varying(right)) return gang_arithmetic(g, op, left, right);
    value both = gang_arithmetic(g, op, mask_of(g, left), mask_of(g, right));
    if ((is_uniform(left) || left.all) && (is_uniform(right) || right.all)) {
        both.all = format(g, "(%s %s %s)", surely_all(g, left), op == '&' ? "&&" : "||", surely_all(g, right));
        both.none = format(g, "(%s %s %s)", surely_none(g, left), op == '&' ? "||" : "&&", surely_none(g, right));
    }
    return both;
}

/* ---- Operators ---- */

static value apply(gang *g, int op, const type *left_type, value left, const type *right_type, value right) {
    if (!is_pointer(left_type)) return gang_arithmetic(g, op, left, right);
    size_t size = type_size(left_type->element);
    if (!is_pointer(right_type)) return gang_arithmetic(g, op, left, scaled_offset(g, right, size));
    return gang_arithmetic(g, '/', convert_value(g, gang_arithmetic(g, '-', left, right), TYPE_LONG),
                           known_value(g, TYPE_LONG, size));
}

static value evaluate_unary(gang *g, const node *n) {
    value v = scalar(g, n->child[0]);
    if (n->op == '-' && is_integer(n->type)) return gang_arithmetic(g, '-', known_value(g, v.kind, 0), v);
    if (is_uniform(v)) return define_uniform(g, v.kind, format(g, "%s %s", token_spelling(n->op), v.text));
    charge(g, 1, 1);
    return define_varying(g, v.kind, format(g, "%s%s", token_spelling(n->op), gang_spread(g, v).text));
}

static leaves evaluate_store(gang *g, const node *n) {
    const type *t = n->child[0]->type;
    bool is_postfix = n->kind == NODE_POSTFIX;
    int op = !is_postfix ? n->op : n->op == TOKEN_INCREMENT ? '+' : '-';
    const type *given = !is_postfix                           ? n->child[1]->type
                        : is_pointer(t) || t->kind < TYPE_INT ? type_scalar(TYPE_INT)
                                                              : t;
    leaves values = is_postfix ? single(g, convert_value(g, known_value(g, TYPE_INT, 1), given->kind))
                               : copy_leaves(g, gang_evaluate(g, n->child[1]));
    place at = locate(g, n->child[0]);
    leaves old = op ? copy_leaves(g, load_place(g, at)) : values;
    if (op) {
        bool keeps_type = is_pointer(t) || op == TOKEN_SHIFT_LEFT || op == TOKEN_SHIFT_RIGHT;
        type_kind common = !keeps_type ? given->kind : leaf_kind(t) < TYPE_INT ? TYPE_INT : leaf_kind(t);
        value result = apply(g, op, t, convert_value(g, old.leaf[0], common), given, values.leaf[0]);
        values = single(g, convert_value(g, result, leaf_kind(t)));
    }
    store_place(g, at, values);
    return is_postfix ? old : as_rounded(g, values);
}

static value evaluate_item(gang *g, const node *n) {
    if (n->op == ITEM_SUB_GROUP_SIZE) return known_value(g, TYPE_UINT, g->lanes);
    if (n->op == ITEM_SUB_GROUP_LANE)
        return (value){{SHAPE_LINEAR, 1, true, .is_exact = true}, TYPE_UINT, .text = "0U"};
    value v = define_uniform(g, n->type->kind, text_of(g, n));
    bool is_id = n->op == ITEM_GLOBAL_ID || n->op == ITEM_LOCAL_ID;
    if (g->version->loop) return v;
    if (n->integer == 0 && is_id) v.shape.kind = SHAPE_LINEAR, v.shape.stride = 1;
    v.shape.is_aligned = n->integer == 0 && (is_id || n->op == ITEM_LOCAL_SIZE);
    return v;
}

static leaves evaluate_list(gang *g, const node *n) {
    layout parts = layout_of(g, n->type);
    leaves made = make_leaves(g, parts.count);
    for (size_t i = 0; i < made.count; i++) made.leaf[i] = zero_value(g, parts.items[i].kind);
    for (size_t i = 0, first = 0; i < n->count; i++) {
        leaves given = n->child[i] ? gang_evaluate(g, n->child[i]) : make_leaves(g, 0);
        for (size_t j = 0; j < given.count; j++) made.leaf[first + j] = given.leaf[j];
        first += n->kind == NODE_VECTOR
                     ? 1
                     : count_leaves(n->type->record ? n->type->record->members.items[i].type : n->type->element);
    }
    return made;
}

static leaves evaluate_cast(gang *g, const node *n) {
    if (n->child[0]->type->kind == TYPE_ARRAY) return single(g, address_of_place(g, locate(g, n->child[0])));
    leaves operand = gang_evaluate(g, n->child[0]);
    return n->type->kind == TYPE_VOID ? make_leaves(g, 0)
                                      : single(g, convert_value(g, operand.leaf[0], leaf_kind(n->type)));
}

/* vload and vstore, of any kind. Their offset is kept in its own type, as a subscript is. */
static leaves evaluate_move(gang *g, const node *n) {
    const node *offset = n->child[n->count - 2], *pointer = n->child[n->count - 1];
    bool stores = n->function->gang_form == GANG_STORE;
    leaves values = stores ? copy_leaves(g, gang_evaluate(g, n->child[0])) : (leaves){0};
    const type *moved = stores ? n->child[0]->type : n->type, *element = pointer->type->element;
    const type *narrow = offset->kind == NODE_CAST ? offset->child[0]->type : offset->type;
    if (narrow->kind == TYPE_INT || narrow->kind == TYPE_UINT) offset = offset->child[0];
    value index = copy_value(g, scalar(g, offset));
    place at = locate_pointee(g, pointer);
    if (at.variable) give_up(g);
    at.type = type_qualify(g->memory, type_vector(element->kind, moved->lanes), 0, element->space);
    at = step_place(g, at, index);
    at.holds_halves = moved->kind != element->kind;
    at.rounding = n->function->rounding;
    if (!stores) return load_along_row(g, n, pointer, offset, at);
    store_to_memory(g, at, values);
    return make_leaves(g, 0);
}

static leaves evaluate_call(gang *g, const node *n) {
    if (n->function->gang_form == GANG_LOAD || n->function->gang_form == GANG_STORE) return evaluate_move(g, n);
    if (n->function->effects & (EFFECT_WAITS | EFFECT_ITEM)) give_up(g);
    leaves *arguments = arena_take(g->memory, n->count * sizeof *arguments);
    place *pointees = arena_take(g->memory, n->count * sizeof *pointees);
    for (size_t i = 0; i < n->count; i++) {
        if (is_pointer(n->child[i]->type)) pointees[i] = locate_pointee(g, n->child[i]);
        arguments[i] = pointees[i].type ? single(g, pointees[i].index) : gang_evaluate(g, n->child[i]);
        bool is_operator = n->function->is_elementwise && n->function->on_vectors;
        if (!is_operator) arguments[i] = as_rounded(g, arguments[i]); /* it may use one twice, as fract does */
    }
    leaves result;
    if (call_together(g, n->function, arguments, &result)) return result;
    if (!n->function->reinterprets || n->type->lanes != n->child[0]->type->lanes)
        return call_in_lanes(g, n->function, arguments, pointees);
    leaves made = make_leaves(g, n->type->lanes);
    for (size_t i = 0; i < made.count; i++) made.leaf[i] = reinterpret_value(g, arguments[0].leaf[i], n->type->kind);
    return made;
}

leaves gang_evaluate(gang *g, const node *n) {
    if (g->arguments && n->kind == NODE_VARIABLE) return g->arguments[n->variable->id];
    if (g->arguments && n->kind == NODE_LANE) return single(g, gang_evaluate(g, n->child[0]).leaf[n->integer]);
    if (n->kind == NODE_VARIABLE && !is_per_item(g->version, n->variable) && is_scalar(n->type) &&
        !is_shared_space(n->type->space))
        return single(g, define_uniform(g, leaf_kind(n->type),
                                        format(g, "(%s)%s", scalar_type(g, leaf_kind(n->type)), text_of(g, n))));
    if (n->kind == NODE_INDEX && is_pointer(n->child[0]->type))
        return load_along_row(g, n, n->child[0], n->child[1], locate(g, n));
    if (node_is_lvalue(n)) return load_place(g, locate(g, n));
    if (is_truth(n)) {
        value truth = evaluate_truth(g, n);
        return single(g, is_varying(truth) ? number_of(g, truth, TYPE_INT) : truth);
    }
    switch (n->kind) {
    case NODE_INTEGER:
        return n->type->kind == TYPE_VOID ? make_leaves(g, 0)
                                          : single(g, known_value(g, leaf_kind(n->type), n->integer));
    case NODE_REAL:
        return single(g, (value){.shape = {.kind = SHAPE_UNIFORM}, .kind = n->type->kind, .text = text_of(g, n)});
    case NODE_ITEM: return single(g, evaluate_item(g, n));
    case NODE_SUB_GROUP: return single(g, evaluate_exchange(g, n));
    case NODE_UNARY: return single(g, evaluate_unary(g, n));
    case NODE_BINARY: {
        leaves left = gang_evaluate(g, n->child[0]);
        if (n->op == ',') return gang_evaluate(g, n->child[1]);
        return single(g, apply(g, n->op, n->child[0]->type, left.leaf[0], n->child[1]->type, scalar(g, n->child[1])));
    }
    case NODE_ASSIGN:
    case NODE_POSTFIX: return evaluate_store(g, n);
    case NODE_CONDITIONAL: return evaluate_choice(g, n);
    case NODE_CAST: return evaluate_cast(g, n);
    case NODE_ADDRESS: return single(g, address_of_place(g, locate(g, n->child[0])));
    case NODE_MEMBER:
    case NODE_LANE:
        return (leaves){count_leaves(n->type), .leaf = gang_evaluate(g, n->child[0]).leaf + leaves_before(n)};
    case NODE_VECTOR:
    case NODE_LIST: return evaluate_list(g, n);
    case NODE_CALL: return evaluate_call(g, n);
    default: give_up(g); /* printf too: each work-item's lines stay together */
    }
}
