/* Statements, their labels, and a function's body. */
#include "lang/parse/parser.h"

#include <stdlib.h>

typedef struct case_label {
    uint64_t first, last; /* in the order of the values, even if those have a sign */
    const token *at;
} case_label;

typedef struct switch_state {
    const type *type;
    LIST(case_label) cases;
    const token *default_at;
} switch_state;

node *located(compiler *c, const token *at, node *statement) {
    if (statement->depth > LIMIT_TREE_DEPTH) limit_at(c, at, "chained operations", LIMIT_TREE_DEPTH);
    if (!c->inside->function->file) return statement;
    statement->file = token_site(at)->file->name;
    statement->line = token_site(at)->line;
    return statement;
}

static node *bare(compiler *c, node_kind kind) { return node_make(c->memory, kind, NULL, 0, NULL); }

static node *parse_value(compiler *c) {
    const token *at = c->next;
    return check_value(c, at, parse_expression(c));
}

static node *parse_truth(compiler *c) {
    const token *at = c->next;
    node *condition = parse_expression(c);
    warn_of_condition(c, at, condition);
    return check_truth(c, at, condition);
}

static node *parse_enclosed_truth(compiler *c) {
    expect(c, '(');
    node *condition = parse_truth(c);
    expect(c, ')');
    return condition;
}

/* ---- Labels ---- */

static label *label_named(compiler *c, const token *name) {
    if (!name->name->label) {
        name->name->label = ARENA_NEW(&c->scratch, label);
        *name->name->label = (label){name, ++c->inside->function->label_count, false};
        LIST_ADD(&c->scratch, c->inside->labels, name->name);
    }
    return name->name->label;
}

static bool starts_label(const compiler *c) {
    return peek(c, KEYWORD_CASE) || peek(c, KEYWORD_DEFAULT) || (peek(c, TOKEN_NAME) && c->next[1].kind == ':');
}

static uint64_t order_of(const type *t, uint64_t value) { return value ^ (uint64_t)is_signed(t) << 63; }

/* A range is labelled by its first value. */
static node *parse_case(compiler *c, const token *at, switch_state *in_switch) {
    const type *t = in_switch->type;
    node *first = convert(c, parse_integer_constant(c), t);
    const node *last = take(c, TOKEN_ELLIPSIS) ? convert(c, parse_integer_constant(c), t) : first;
    case_label range = {order_of(t, first->integer), order_of(t, last->integer), at};
    if (range.first > range.last) return bare(c, NODE_BLOCK);
    LIST_ADD(&c->scratch, in_switch->cases, range);
    return NODE(c->memory, NODE_CASE, NULL, first);
}

static void check_not_enclosed(compiler *c, const token *at) {
    if (c->inside->enclosures) error_at(c, at, "a label in, or a jump out of a statement expression is not supported");
}

static node *parse_label(compiler *c) {
    const token *at = c->next++;
    switch_state *in_switch = c->inside->in_switch;
    node *made;
    if (at->kind == TOKEN_NAME) {
        check_not_enclosed(c, at);
        label *named = label_named(c, at);
        if (named->is_defined) error_at(c, at, "redefinition of label '%s'", at->name->text);
        named->is_defined = true;
        made = bare(c, NODE_LABEL);
        made->integer = named->id;
    } else if (!in_switch) {
        error_at(c, at, "'%s' statement not in switch statement", at->name->text);
    } else if (at->kind == KEYWORD_DEFAULT) {
        if (in_switch->default_at) conflict_at(c, at, in_switch->default_at, "multiple default labels in one switch");
        in_switch->default_at = at;
        made = NODE(c->memory, NODE_CASE, NULL, NULL);
    } else {
        made = parse_case(c, at, in_switch);
    }
    expect(c, ':');
    return made;
}

/* ---- Blocks ---- */

static bool starts_declaration(compiler *c) {
    const token *start = c->next;
    parse_attributes(c, &(attributes){0});
    bool declares = starts_type(c->next) || peek(c, KEYWORD_STATIC_ASSERT);
    if (peek(c, TOKEN_NAME) && c->next[1].kind == TOKEN_NAME && !c->next->name->binding) declares = true;
    c->next = start;
    return declares;
}

/* Adds a label, a declaration or a statement, after the temporaries that it needs. */
static void parse_item(compiler *c, node_list *items) {
    node_list outer = c->inside->temporaries, own = {0};
    c->inside->temporaries = (node_list){0};
    node *single = NULL;
    if (starts_label(c))
        single = parse_label(c);
    else if (starts_declaration(c))
        parse_declaration(c, &own);
    else
        single = parse_statement(c);
    for (size_t i = 0; i < c->inside->temporaries.count; i++)
        LIST_ADD(&c->scratch, *items, c->inside->temporaries.items[i]);
    for (size_t i = 0; i < own.count; i++) LIST_ADD(&c->scratch, *items, own.items[i]);
    if (single && (single->kind != NODE_BLOCK || single->count)) LIST_ADD(&c->scratch, *items, single);
    c->inside->temporaries = outer;
}

static node *parse_items(compiler *c) {
    const token *open = expect(c, '{');
    node_list items = {0};
    while (!take(c, '}')) {
        if (peek(c, TOKEN_END)) error_at(c, open, "this '{' is never closed");
        parse_or_skip(c, parse_item, &items);
    }
    return node_block(c->memory, &items);
}

/* What an if, a loop or a switch controls. It is always a block. */
static node *parse_controlled(compiler *c) {
    if (peek(c, '{')) return parse_statement(c);
    node_list items = {0};
    while (starts_label(c)) parse_item(c, &items);
    if (starts_declaration(c)) error_at(c, c->next, "expected a statement, not a declaration");
    parse_item(c, &items);
    return node_block(c->memory, &items);
}

/* ---- Statements ---- */

static node *parse_if(compiler *c) {
    /* A chain of else-ifs is read in a loop, since it may be far longer than any real nesting. */
    typedef struct branch {
        const token *at;
        node *condition, *then;
    } branch;
    LIST(branch) branches = {0};
    node *rest = NULL;
    c->inside->branches++;
    do {
        branch b = {.at = c->next - 1, .condition = parse_enclosed_truth(c)};
        warn_of_empty_body(c);
        b.then = parse_controlled(c);
        LIST_ADD(&c->scratch, branches, b);
        if (!take(c, KEYWORD_ELSE)) break;
        if (!take(c, KEYWORD_IF)) rest = parse_controlled(c);
    } while (!rest);
    c->inside->branches--;
    while (branches.count) {
        const branch *b = &branches.items[--branches.count];
        /* Built-ins choose by type with constant conditions, and have no labels to lose. */
        if (!c->inside->function->file && b->condition->kind == NODE_INTEGER)
            rest = b->condition->integer ? b->then : rest;
        else
            rest = located(c, b->at, NODE(c->memory, NODE_IF, NULL, b->condition, b->then, rest));
    }
    return rest ? rest : bare(c, NODE_BLOCK);
}

static node *parse_loop_body(compiler *c) {
    c->inside->loops++;
    node *body = parse_controlled(c);
    c->inside->loops--;
    return body;
}

static node *make_loop(compiler *c, node *condition, node *body, node *step, uint64_t unroll) {
    node *loop = NODE(c->memory, NODE_LOOP, NULL, condition, body, step);
    loop->integer = unroll;
    return loop;
}

/* Its first clause goes before the loop, in a block of their own. */
static node *parse_for(compiler *c, const token *at, uint64_t unroll) {
    node_list items = {0};
    expect(c, '(');
    open_scope(c);
    if (starts_declaration(c)) {
        parse_declaration(c, &items);
    } else if (!take(c, ';')) {
        node *first = located(c, at, NODE(c->memory, NODE_EVALUATE, NULL, parse_value(c)));
        LIST_ADD(&c->scratch, items, first);
        expect(c, ';');
    }
    node *condition = peek(c, ';') ? NULL : parse_truth(c);
    expect(c, ';');
    node *step = peek(c, ')') ? NULL : parse_value(c);
    expect(c, ')');
    node *loop = located(c, at, make_loop(c, condition, parse_loop_body(c), step, unroll));
    close_scope(c);
    LIST_ADD(&c->scratch, items, loop);
    return items.count == 1 ? loop : node_block(c->memory, &items);
}

static node *parse_do(compiler *c, uint64_t unroll) {
    node *body = parse_loop_body(c);
    if (!take(c, KEYWORD_WHILE)) error_at(c, c->next, "expected 'while' in do/while loop");
    node *loop = make_loop(c, parse_enclosed_truth(c), body, NULL, unroll);
    loop->op = true;
    expect(c, ';');
    return loop;
}

static int compare_cases(const void *left, const void *right) {
    const case_label *a = left, *b = right;
    if (a->first != b->first) return a->first < b->first ? -1 : 1;
    return (a->at > b->at) - (a->at < b->at);
}

/* Turns each value in a range into the first. */
static node *fold_ranges(compiler *c, const switch_state *state, node *value) {
    const type *t = state->type, *bits = type_as_unsigned(t);
    node *before = NULL, *folded = NULL;
    for (size_t i = 0; i < state->cases.count; i++) {
        const case_label *range = &state->cases.items[i];
        if (range->first == range->last) continue;
        if (!folded) folded = value = evaluate_once(c, value, &before);
        node *first = node_integer(c->memory, t, order_of(t, range->first));
        node *distance = check_binary(c, range->at, '-', convert(c, value, bits), convert(c, first, bits));
        node *is_inside = check_binary(c, range->at, TOKEN_LESS_EQUAL, distance,
                                       node_integer(c->memory, bits, range->last - range->first));
        folded = check_conditional(c, range->at, is_inside, first, folded);
        if (folded->depth > LIMIT_TREE_DEPTH) limit_at(c, range->at, "chained operations", LIMIT_TREE_DEPTH);
    }
    return folded ? sequence(c, before, folded) : value;
}

static node *parse_switch(compiler *c) {
    const token *at = expect(c, '(') + 1;
    node *value = parse_value(c);
    expect(c, ')');
    if (!is_integer(value->type) || is_vector(value->type))
        error_at(c, at, "statement requires expression of integer type (%s invalid)", quote_type(c, value->type));
    switch_state state = {.type = promoted(value->type)}, *outer = c->inside->in_switch;
    c->inside->in_switch = &state;
    node *body = parse_controlled(c);
    c->inside->in_switch = outer;
    case_label *cases = state.cases.items;
    if (cases) qsort(cases, state.cases.count, sizeof *cases, compare_cases);
    for (size_t i = 1; cases && i < state.cases.count; i++)
        if (cases[i].first <= cases[i - 1].last) conflict_at(c, cases[i].at, cases[i - 1].at, "duplicate case value");
    return NODE(c->memory, NODE_SWITCH, NULL, fold_ranges(c, &state, convert(c, value, state.type)), body);
}

static node *parse_return(compiler *c, const token *at) {
    const function *f = c->inside->function;
    const token *start = c->next;
    node *value = peek(c, ';') ? NULL : parse_value(c);
    if (f->result->kind != TYPE_VOID) {
        if (!value) error_at(c, at, "non-void function '%s' should return a value", f->name);
        warn_of_returned(c, start, value);
        return NODE(c->memory, NODE_RETURN, NULL, check_conversion(c, start, value, f->result));
    }
    node *leave = NODE(c->memory, NODE_RETURN, NULL, NULL);
    if (!value) return leave;
    if (value->type->kind != TYPE_VOID) error_at(c, at, "void function '%s' should not return a value", f->name);
    return NODE(c->memory, NODE_BLOCK, NULL, located(c, at, NODE(c->memory, NODE_EVALUATE, NULL, value)), leave);
}

/* One that ends in a semicolon, which is left to the caller. */
static node *parse_simple_statement(compiler *c) {
    const token *at = c->next;
    if (peek(c, ';')) return bare(c, NODE_BLOCK);
    if (starts_assembly(at)) return NODE(c->memory, NODE_EVALUATE, NULL, parse_assembly(c));
    bool stays = (peek(c, KEYWORD_BREAK) && c->inside->in_switch) || (at->kind < KEYWORD_GOTO && c->inside->loops);
    if (at->kind >= KEYWORD_BREAK && !stays) check_not_enclosed(c, at);
    if (take(c, KEYWORD_RETURN)) return parse_return(c, at);
    if (take(c, KEYWORD_GOTO)) {
        node *jump = bare(c, NODE_GOTO);
        jump->integer = label_named(c, expect(c, TOKEN_NAME))->id;
        return jump;
    }
    if (take(c, KEYWORD_BREAK)) {
        if (!c->inside->loops && !c->inside->in_switch)
            error_at(c, at, "'break' statement not in loop or switch statement");
        return bare(c, NODE_BREAK);
    }
    if (take(c, KEYWORD_CONTINUE)) {
        if (!c->inside->loops) error_at(c, at, "'continue' statement not in loop statement");
        return bare(c, NODE_CONTINUE);
    }
    node *value = parse_value(c);
    warn_if_unused(c, at, value);
    return NODE(c->memory, NODE_EVALUATE, NULL, value);
}

/* From pragmas and attributes before a statement. */
static uint64_t parse_unroll_hint(compiler *c) {
    attributes given = {0};
    while (peek(c, TOKEN_UNROLL)) {
        bool forbids = *c->next++->text == 'n';
        expect(c, '(');
        given.unroll = forbids ? 1 : peek(c, ')') ? UNROLL_FULLY : parse_size(c, "an unroll count", UNROLL_FULLY);
        expect(c, ')');
    }
    parse_attributes(c, &given);
    return given.unroll;
}

node *parse_statement(compiler *c) {
    uint64_t unroll = parse_unroll_hint(c);
    const token *at = c->next;
    node *made;
    nest(c, at);
    if (peek(c, '{')) {
        open_scope(c);
        made = parse_items(c);
        close_scope(c);
    } else if (take(c, KEYWORD_IF)) {
        made = parse_if(c);
    } else if (take(c, KEYWORD_FOR)) {
        made = parse_for(c, at, unroll);
    } else if (take(c, KEYWORD_WHILE)) {
        node *condition = parse_enclosed_truth(c);
        made = make_loop(c, condition, parse_loop_body(c), NULL, unroll);
    } else if (take(c, KEYWORD_DO)) {
        made = parse_do(c, unroll);
    } else if (take(c, KEYWORD_SWITCH)) {
        made = parse_switch(c);
    } else if (unroll && starts_declaration(c)) { /* a pragma out of place means nothing */
        made = bare(c, NODE_BLOCK);
    } else {
        made = parse_simple_statement(c);
        expect(c, ';');
    }
    unnest(c);
    return located(c, at, made);
}

void parse_body(compiler *c, function *f) {
    function_state state = {.function = f};
    c->inside = &state;
    f->body = parse_items(c);
    const token *missing = NULL;
    for (size_t i = state.labels.count; i--;) {
        symbol *name = state.labels.items[i];
        if (!name->label->is_defined && !name->is_doubtful) missing = name->label->first_seen;
        name->label = NULL;
    }
    if (missing) error_at(c, missing, "use of undeclared label '%s'", missing->name->text);
    c->inside = NULL;
}
