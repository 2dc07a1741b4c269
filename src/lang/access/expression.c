/* The values of expressions, and the accesses that they make. */
#include "lang/access/walk.h"

#include <string.h>

/* Past these, a call is taken to do all that its arguments allow. So time stays linear, and the stack bounded. */
enum { KERNEL_STEPS = 1 << 18, MODULE_STEPS = 1 << 23, MOST_DEPTH = 2 * LIMIT_TREE_DEPTH };

bool is_hurried(const walk *w) { return w->steps > KERNEL_STEPS || w->earlier_steps > MODULE_STEPS; }

static bool is_whole_number(const type *t) { return is_integer(t) && !is_vector(t); }

static value number(term t) { return (value){.number = t}; }

value unknown_value(const type *t) {
    bool is_far = t && is_pointer(t) && t->element->space != SPACE_PRIVATE && t->element->space != SPACE_LOCAL;
    return (value){.origins = is_far ? WILD : 0};
}

value merge_values(walk *w, term condition, value then, value otherwise) {
    return (value){then.origins | otherwise.origins,
                   term_select(&w->table, condition, then.parameter, otherwise.parameter),
                   term_select(&w->table, condition, then.number, otherwise.number)};
}

/* ---- Variables ---- */

bool is_tracked(const variable *v) {
    return !v->is_static && !v->is_addressed && v->type->space == SPACE_PRIVATE &&
           (is_pointer(v->type) || is_whole_number(v->type));
}

void set_slot(walk *w, size_t index, value given) {
    value *now = &w->slots.items[index].now;
    if (now->origins == given.origins && now->parameter == given.parameter && now->number == given.number) return;
    LIST_ADD(&w->compiler->scratch, w->trail, ((assignment){index, *now}));
    *now = given;
}

void assign_variable(walk *w, const variable *v, value given) {
    if (!is_tracked(v) || slot_of(w, v)->leaks) w->escaped |= given.origins;
    if (is_tracked(v) && !slot_of(w, v)->pins) set_slot(w, w->frame.first_slot + v->id, given);
}

/* ---- Arithmetic ---- */

static value move_pointer(walk *w, value pointer, lang_term_kind direction, term count, size_t size) {
    term bytes = term_binary(&w->table, TERM_MULTIPLY, false, count, term_constant(&w->table, (int64_t)size));
    pointer.number = term_binary(&w->table, direction, false, pointer.number, bytes);
    return pointer;
}

static term compare(term_table *table, int op, bool has_sign, term a, term b) {
    bool is_swapped = op == '>' || op == TOKEN_LESS_EQUAL;
    lang_term_kind kind = op == TOKEN_EQUAL || op == TOKEN_NOT_EQUAL ? TERM_EQUAL : TERM_LESS;
    if (kind == TERM_EQUAL && b == TERM_FALSE && term_is_truth(table, a))
        return op == TOKEN_EQUAL ? term_not(table, a) : a;
    term found = term_binary(table, kind, has_sign, is_swapped ? b : a, is_swapped ? a : b);
    return op == '<' || op == '>' || op == TOKEN_EQUAL ? found : term_not(table, found);
}

static term calculate(term_table *table, int op, const type *t, term a, term b) {
    static const uint8_t operators[] = {'+', '-', '*', '/', '%', TOKEN_SHIFT_LEFT, TOKEN_SHIFT_RIGHT, '&', '|', '^'};
    const uint8_t *found = memchr(operators, op, sizeof operators);
    if (!found || !is_whole_number(t)) return TERM_UNKNOWN;
    if ((op == '&' || op == '|') && term_is_truth(table, a) && term_is_truth(table, b))
        return (op == '&' ? term_both : term_either)(table, a, b);
    return term_convert(table, term_binary(table, TERM_ADD + (found - operators), is_signed(t), a, b), t);
}

static value convert_value(walk *w, value given, const type *from, const type *to) {
    if (is_pointer(from) && is_pointer(to)) return given;
    if (to->kind != TYPE_VOID && to->kind != TYPE_BOOL) w->escaped |= given.origins;
    if (!is_whole_number(from) || !is_whole_number(to)) return unknown_value(to);
    bool holds_all = from->kind == to->kind || from->kind == TYPE_BOOL ||
                     (type_bits(to) > type_bits(from) && (is_signed(to) || !is_signed(from)));
    return holds_all ? given : number(term_convert(&w->table, given.number, to));
}

static value walk_binary(walk *w, const node *n) {
    const type *left = n->child[0]->type;
    term_table *table = &w->table;
    value a = walk_node(w, n->child[0]);
    if (n->op == TOKEN_AND || n->op == TOKEN_OR) {
        term first = term_truth(table, a.number);
        value b = walk_branches(w, n->op == TOKEN_AND ? first : term_not(table, first), n->child[1], NULL);
        return number((n->op == TOKEN_AND ? term_both : term_either)(table, first, term_truth(table, b.number)));
    }
    value b = walk_node(w, n->child[1]);
    if (n->op == ',') return b;
    if (is_pointer(n->type))
        return move_pointer(w, a, n->op == '+' ? TERM_ADD : TERM_SUBTRACT, b.number, type_size(n->type->element));
    bool have_one_base = a.parameter == b.parameter && term_is_constant(table, a.parameter);
    if (operator_precedence(n->op) == operator_precedence('<') ||
        operator_precedence(n->op) == operator_precedence(TOKEN_EQUAL))
        return number(is_whole_number(left) || have_one_base
                          ? compare(table, n->op, is_signed(left) || is_pointer(left), a.number, b.number)
                          : TERM_UNKNOWN);
    return number(is_pointer(left) ? TERM_UNKNOWN : calculate(table, n->op, n->type, a.number, b.number));
}

static value walk_unary(walk *w, const node *n) {
    term_table *table = &w->table;
    term a = walk_node(w, n->child[0]).number;
    if (n->op == '!') return number(term_not(table, term_truth(table, a)));
    return number(calculate(table, '-', n->type, term_constant(table, n->op == '-' ? 0 : -1), a));
}

/* ---- Places ---- */

typedef struct place {
    value address;
    size_t alignment;
} place;

static size_t offset_of_part(const node *part) {
    return part->kind == NODE_LANE ? part->integer * type_size(part->type)
                                   : part->child[0]->type->record->members.items[part->integer].offset;
}

static place locate(walk *w, const node *n) {
    size_t alignment = type_is_complete(n->type) ? type_alignment(n->type) : 1;
    place found = {.alignment = alignment};
    if (n->kind == NODE_DEREFERENCE || (n->kind == NODE_INDEX && is_pointer(n->child[0]->type)))
        found.address = walk_node(w, n->child[0]);
    else if (n->kind == NODE_INDEX || n->kind == NODE_MEMBER || n->kind == NODE_LANE)
        found = locate(w, n->child[0]);
    else if (n->kind != NODE_VARIABLE)
        walk_node(w, n);
    if (n->kind == NODE_INDEX)
        found.address = move_pointer(w, found.address, TERM_ADD, walk_node(w, n->child[1]).number, type_size(n->type));
    else if (n->kind == NODE_MEMBER || n->kind == NODE_LANE)
        found.address = move_pointer(w, found.address, TERM_ADD, TERM_TRUE, offset_of_part(n));
    if (n->kind == NODE_MEMBER && n->child[0]->type->record->is_packed) alignment = 1;
    if (alignment < found.alignment) found.alignment = alignment;
    return found;
}

/* A number inside a struct or a vector that the kernel is given by value. */
static term part_of_argument(walk *w, const node *n) {
    if (w->frame.function != w->entry || !is_whole_number(n->type) || n->type->kind == TYPE_BOOL) return TERM_UNKNOWN;
    size_t offset = 0;
    const node *whole = n;
    for (; whole->kind == NODE_MEMBER || whole->kind == NODE_LANE; whole = whole->child[0])
        offset += offset_of_part(whole);
    const variable *v = whole->kind == NODE_VARIABLE ? whole->variable : NULL;
    if (!v || v->is_static || v->is_changed || v->is_addressed || v->id >= w->entry->parameter_count)
        return TERM_UNKNOWN;
    return term_leaf(&w->table, TERM_ARGUMENT, type_bits(n->type) / 8, is_signed(n->type),
                     (int64_t)(w->kernel->parameters[v->id].offset + offset));
}

static value load(walk *w, const node *n, place from) {
    if (n->kind == NODE_VARIABLE && is_tracked(n->variable)) return slot_of(w, n->variable)->now;
    w->is_synchronized |= (n->type->qualifiers & QUALIFIER_VOLATILE) != 0;
    if (type_is_complete(n->type)) record_access(w, from.address, type_size(n->type), from.alignment, false);
    value found = unknown_value(n->type);
    found.number = part_of_argument(w, n);
    return found;
}

static void store(walk *w, const node *n, place to, value given) {
    if (n->kind == NODE_VARIABLE) {
        assign_variable(w, n->variable, given);
        return;
    }
    w->escaped |= given.origins;
    w->is_synchronized |= (n->type->qualifiers & QUALIFIER_VOLATILE) != 0;
    record_access(w, to.address, type_size(n->type), to.alignment, true);
}

static value walk_assignment(walk *w, const node *n) {
    const node *target = n->child[0];
    const type *t = target->type;
    bool is_postfix = n->kind == NODE_POSTFIX;
    int op = !is_postfix ? n->op : n->op == TOKEN_INCREMENT ? '+' : '-';
    value given = is_postfix ? number(TERM_TRUE) : walk_node(w, n->child[1]);
    place to = locate(w, target);
    value old = op ? load(w, target, to) : given;
    if (op && is_pointer(t)) {
        given = move_pointer(w, old, op == '+' ? TERM_ADD : TERM_SUBTRACT, given.number, type_size(t->element));
    } else if (op) {
        bool is_shift = op == TOKEN_SHIFT_LEFT || op == TOKEN_SHIFT_RIGHT;
        const type *common = is_postfix || is_shift ? t : n->child[1]->type;
        term result = calculate(&w->table, op, common, convert_value(w, old, t, common).number, given.number);
        given = convert_value(w, number(result), common, t);
    }
    store(w, target, to, given);
    return is_postfix ? old : given;
}

/* ---- Calls ---- */

static bool is_builtin_named(const function *f, const char *start) {
    return !f->file && !strncmp(f->name + strlen("slc_"), start, strlen(start));
}

/* An atomic that only replaces the value has no need of the old one, though it may return it. */
static void call_atomic(walk *w, const function *f, const type *object, value pointer, bool writes) {
    if (strstr(f->name, "_xchg") || strstr(f->name, "atomic_exchange") || strstr(f->name, "_flag_"))
        record_possible_access(w, pointer, false);
    else if (!strstr(f->name, "_store") && !strstr(f->name, "_init"))
        record_access(w, pointer, type_size(object), type_alignment(object), false);
    w->is_synchronized = true;
    if (writes) record_access(w, pointer, type_size(object), type_alignment(object), true);
}

/* One that is written only in the targets' own languages. */
static value call_native(walk *w, const function *f, const slot *arguments) {
    if (is_builtin_named(f, "quotient_") || is_builtin_named(f, "remainder_"))
        return number(calculate(&w->table, is_builtin_named(f, "quotient_") ? '/' : '%', f->result,
                                arguments[0].now.number, arguments[1].now.number));
    value result = unknown_value(f->result);
    for (size_t i = 0; i < f->parameter_count; i++) {
        const variable *v = f->variables.items[i];
        if (!is_pointer(v->type)) continue;
        if (is_pointer(f->result)) result.origins |= arguments[i].now.origins;
        if (!i && is_builtin_named(f, "atom")) {
            call_atomic(w, f, v->type->element, arguments[i].now, v->is_stored_through);
            continue;
        }
        record_possible_access(w, arguments[i].now, false);
        if (v->is_stored_through) record_possible_access(w, arguments[i].now, true);
    }
    return result;
}

static value skip_call(walk *w, const function *f, const slot *arguments) {
    w->is_synchronized |= (f->effects & EFFECT_ORDERED) != 0;
    if (!w->reaches_memory[f->id]) return unknown_value(f->result);
    for (size_t i = 0; i < f->parameter_count; i++) w->escaped |= arguments[i].now.origins;
    record_possible_access(w, (value){.origins = WILD}, false);
    if (f->effects & EFFECT_WRITES) record_possible_access(w, (value){.origins = WILD}, true);
    return unknown_value(f->result);
}

static value walk_call(walk *w, const node *call) {
    const function *f = call->function;
    size_t first = w->slots.count;
    bool has_known = f->effects & EFFECT_ITEM || !call->count;
    for (size_t i = 0; i < call->count; i++) {
        slot argument = {.now = walk_node(w, call->child[i])};
        has_known |= argument.now.number != TERM_UNKNOWN;
        LIST_ADD(&w->compiler->scratch, w->slots, argument);
    }
    bool is_of_use = w->reaches_memory[f->id] || (has_known && is_whole_number(f->result));
    value result;
    if (!f->body)
        result = call_native(w, f, w->slots.items + first);
    else if (!is_of_use || (is_hurried(w) && f->file) || w->depth + f->body->depth > MOST_DEPTH)
        result = skip_call(w, f, w->slots.items + first);
    else
        result = walk_function(w, f, first);
    w->is_synchronized |= (f->effects & EFFECT_ORDERED) != 0;
    w->slots.count = first;
    return result;
}

/* ---- Any node ---- */

bool is_opaque(const node *n) {
    static const uint8_t known[] = {
        NODE_INTEGER, NODE_REAL,    NODE_STRING,      NODE_VARIABLE, NODE_ITEM,     NODE_UNARY,       NODE_BINARY,
        NODE_ASSIGN,  NODE_POSTFIX, NODE_CONDITIONAL, NODE_CAST,     NODE_ADDRESS,  NODE_DEREFERENCE, NODE_INDEX,
        NODE_MEMBER,  NODE_LANE,    NODE_VECTOR,      NODE_LIST,     NODE_CALL,     NODE_PRINT,       NODE_BARRIER,
        NODE_GROUP,   NODE_BLOCK,   NODE_EVALUATE,    NODE_DECLARE,  NODE_IF,       NODE_LOOP,        NODE_SWITCH,
        NODE_CASE,    NODE_LEAVE,   NODE_SUB_GROUP,   NODE_BREAK,    NODE_CONTINUE, NODE_RETURN};
    return !memchr(known, n->kind, sizeof known);
}

/* Gives all of its pointers up. If its effects are unknown too, it may assign its operands and use any pointer. */
static value walk_operands(walk *w, const node *n) {
    bool has_unknown_effects = is_opaque(n);
    term path = w->frame.path;
    if (has_unknown_effects) w->frame.path = term_both(&w->table, path, TERM_UNKNOWN);
    for (size_t i = 0; i < n->count; i++) {
        const node *operand = n->child[i];
        w->escaped |= walk_node(w, operand).origins;
        if (has_unknown_effects && operand && !node_is_statement(operand) && node_is_lvalue(operand))
            store(w, operand, locate(w, operand), unknown_value(operand->type));
    }
    if (!has_unknown_effects) return unknown_value(n->type);
    w->is_synchronized = true;
    record_possible_access(w, (value){.origins = WILD}, false);
    record_possible_access(w, (value){.origins = WILD}, true);
    w->frame.path = path;
    return unknown_value(n->type);
}

static value walk_cast(walk *w, const node *n) {
    const node *operand = n->child[0];
    if (operand->type->kind == TYPE_ARRAY) return locate(w, operand).address;
    return convert_value(w, walk_node(w, operand), operand->type, n->type);
}

static term walk_condition(walk *w, const node *n) { return term_truth(&w->table, walk_node(w, n).number); }

value walk_node(walk *w, const node *n) {
    if (!n) return (value){0};
    w->steps++;
    if (n->file && node_is_statement(n)) w->statement = n;
    switch (n->kind) {
    case NODE_INTEGER:
        return number(is_whole_number(n->type) ? term_constant(&w->table, (int64_t)n->integer) : TERM_UNKNOWN);
    case NODE_ITEM:
        return number(n->op >= ITEM_SUB_GROUP_SIZE
                          ? TERM_UNKNOWN
                          : term_leaf(&w->table, TERM_ITEM, n->op, false, (int64_t)n->integer));
    case NODE_VARIABLE:
    case NODE_DEREFERENCE:
    case NODE_INDEX:
    case NODE_MEMBER:
    case NODE_LANE: return load(w, n, locate(w, n));
    case NODE_ADDRESS: return locate(w, n->child[0]).address;
    case NODE_UNARY: return walk_unary(w, n);
    case NODE_BINARY: return walk_binary(w, n);
    case NODE_ASSIGN:
    case NODE_POSTFIX: return walk_assignment(w, n);
    case NODE_CAST: return walk_cast(w, n);
    case NODE_CALL: return walk_call(w, n);
    case NODE_CONDITIONAL:
    case NODE_IF: return walk_branches(w, walk_condition(w, n->child[0]), n->child[1], n->child[2]);
    case NODE_DECLARE: assign_variable(w, n->variable, walk_node(w, n->child[0])); break;
    case NODE_LOOP: walk_loop(w, n); break;
    case NODE_SWITCH: walk_switch(w, n); break;
    case NODE_BREAK:
    case NODE_CONTINUE:
    case NODE_RETURN: walk_jump(w, n); break;
    case NODE_BLOCK:
    case NODE_EVALUATE:
        for (size_t i = 0; i < n->count; i++) walk_node(w, n->child[i]);
        break;
    case NODE_PRINT:
        for (size_t i = 0; i < n->count; i++) record_possible_access(w, walk_node(w, n->child[i]), false);
        break;
    default: return walk_operands(w, n);
    }
    return (value){0};
}
