/* The grammar of expressions. What they mean is in the files that the check_ functions are in. */
#include "lang/builtins/builtins.h"
#include "lang/image.h"
#include "lang/parse/parser.h"

#include <string.h>

static node *parse_cast(compiler *c);
static node *parse_unary(compiler *c);

static node *bounded(compiler *c, const token *at, node *n) {
    if (n->depth > LIMIT_TREE_DEPTH) limit_at(c, at, "chained operations", LIMIT_TREE_DEPTH);
    return n;
}

static node *size_value(compiler *c, size_t value) { return node_integer(c->memory, type_scalar(TYPE_ULONG), value); }

/* ---- Calls ---- */

node_list parse_arguments(compiler *c, const function *callee) {
    node_list arguments = {0};
    if (take(c, ')')) return arguments;
    do {
        const token *at = c->next;
        node *argument = check_value(c, at, parse_assignment(c));
        if (callee && arguments.count < callee->parameter_count)
            argument = check_conversion(c, at, argument, callee->variables.items[arguments.count]->type);
        LIST_ADD(&c->scratch, arguments, argument);
        add_layout_argument(c, at, &arguments);
    } while (take(c, ','));
    expect(c, ')');
    return arguments;
}

static node *parse_name(compiler *c) {
    const token *name = c->next++;
    const char *spelling = name->name->text;
    const binding *b = name->name->binding;
    if (b && b->kind == BOUND_VARIABLE) {
        check_image_is_argument(c, name, b->variable->type);
        bool is_unevaluated = name[-1].kind == ')' || (name[-1].kind == '(' && name[-2].kind >= KEYWORD_VOID) ||
                              name[-1].kind == KEYWORD_SIZEOF;
        if (!b->variable->first_read && !is_unevaluated) b->variable->first_read = name;
        return node_variable(c->memory, b->variable);
    }
    if (b && b->kind == BOUND_CONSTANT) return b->constant;
    if (b && b->kind == BOUND_FUNCTION) return parse_call(c, name, b->function);
    if (b) error_at(c, name, "unexpected type name '%s': expected expression", spelling);
    if (is_clang_builtin(c, spelling)) return parse_clang_builtin(c, name);
    if (take(c, '(')) {
        node_list arguments = parse_arguments(c, NULL);
        return check_builtin_call(c, name, &arguments);
    }
    if (c->inside && (!strcmp(spelling, "__func__") || !strcmp(spelling, "__FUNCTION__") ||
                      !strcmp(spelling, "__PRETTY_FUNCTION__")))
        return make_string(c, c->inside->function->name, strlen(c->inside->function->name));
    error_at(c, name, "use of undeclared identifier '%s'", spelling);
}

/* ---- Primary and postfix expressions ---- */

static size_t offset_of(compiler *c, const token *at, const node *n) {
    if (n->kind == NODE_INTEGER) return n->integer;
    /* An empty member is reached by arithmetic on the address of its struct. */
    if (n->kind == NODE_DEREFERENCE || n->kind == NODE_CAST || n->kind == NODE_ADDRESS)
        return offset_of(c, at, n->child[0]);
    if (n->kind == NODE_BINARY) return offset_of(c, at, n->child[0]) + offset_of(c, at, n->child[1]);
    const type *outer = n->count ? n->child[0]->type : n->type;
    if (n->kind == NODE_MEMBER) return offset_of(c, at, n->child[0]) + outer->record->members.items[n->integer].offset;
    if (n->kind != NODE_INDEX || (is_pointer(outer) && n->child[0]->kind == NODE_MEMBER) ||
        n->child[1]->kind != NODE_INTEGER)
        error_at(c, at, "offsetof needs a member with constant subscripts");
    return offset_of(c, at, n->child[0]) + n->child[1]->integer * type_size(n->type);
}

static node *parse_suffixes(compiler *c, node *n) {
    for (;; n = bounded(c, c->next, n)) {
        const token *at = c->next;
        if (take(c, '[')) {
            n = check_index(c, at, n, parse_expression(c));
            expect(c, ']');
        } else if (take(c, '.')) {
            n = check_member(c, expect(c, TOKEN_NAME), n);
        } else if (take(c, TOKEN_ARROW)) {
            n = check_dereference(c, at, n);
            n = check_member(c, expect(c, TOKEN_NAME), n);
        } else if (take(c, TOKEN_INCREMENT) || take(c, TOKEN_DECREMENT)) {
            n = check_postfix(c, at, n);
        } else if (peek(c, '(')) {
            error_at(c, at, "called object of type %s is not a function", quote_type(c, n->type));
        } else {
            return n;
        }
    }
}

static node *parse_offsetof(compiler *c) {
    const token *at = c->next++;
    expect(c, '(');
    node *object = check_dereference(c, at, node_integer(c->memory, type_pointer(c->memory, parse_type_name(c)), 0));
    expect(c, ',');
    node *part = parse_suffixes(c, check_member(c, expect(c, TOKEN_NAME), object));
    expect(c, ')');
    return size_value(c, offset_of(c, at, part));
}

static node *parse_generic_selection(compiler *c) {
    const token *at = c->next++;
    expect(c, '(');
    const type *t = check_value(c, at, parse_assignment(c))->type;
    node *chosen = NULL, *otherwise = NULL;
    while (take(c, ',')) {
        const token *first = c->next;
        const type *listed = take(c, KEYWORD_DEFAULT) ? NULL : parse_type_name(c);
        expect(c, ':');
        node *value = parse_assignment(c), **slot = listed ? &chosen : &otherwise;
        if (listed && (listed->qualifiers || !type_identical(listed, t))) continue;
        if (*slot) error_at(c, first, "_Generic has two associations for this type");
        *slot = value;
    }
    expect(c, ')');
    if (!chosen && !otherwise) error_at(c, at, "_Generic has no association for type %s", quote_type(c, t));
    return chosen ? chosen : otherwise;
}

static node *parse_primary(compiler *c) {
    if (peek(c, TOKEN_NAME)) return parse_name(c);
    if (peek(c, TOKEN_NUMBER) || peek(c, TOKEN_CHARACTER) || peek(c, TOKEN_STRING)) return parse_literal(c);
    if (peek(c, KEYWORD_OFFSETOF)) return parse_offsetof(c);
    if (peek(c, KEYWORD_GENERIC_SELECTION)) return parse_generic_selection(c);
    if (!take(c, '(')) error_at(c, c->next, "expected expression");
    node *inner = peek(c, '{') ? parse_statement_expression(c) : parse_expression(c);
    expect(c, ')');
    return inner;
}

/* ---- Unary expressions and casts ---- */

static bool starts_cast(const compiler *c) { return peek(c, '(') && starts_type(c->next + 1); }

static const type *parse_enclosed_type(compiler *c) {
    expect(c, '(');
    const type *t = parse_type_name(c);
    expect(c, ')');
    return t;
}

static node *parse_compound_literal(compiler *c, const type *t) {
    return parse_suffixes(c, check_compound_literal(c, parse_initializer(c, &t)));
}

static node *parse_measure(compiler *c) {
    const token *at = c->next++;
    const type *t = starts_cast(c) ? parse_enclosed_type(c) : parse_unary(c)->type;
    if (peek(c, '{')) t = parse_compound_literal(c, t)->type;
    if (t->kind != TYPE_VOID && !type_is_complete(t))
        error_at(c, at, "invalid application of '%s' to an incomplete type %s", at->name->text, quote_type(c, t));
    if (at->kind == KEYWORD_VEC_STEP)
        return node_integer(c->memory, type_scalar(TYPE_INT), t->lanes == 3 ? 4 : t->lanes);
    return size_value(c, at->kind != KEYWORD_SIZEOF ? type_alignment(t) : type_is_empty(t) ? 0 : type_size(t));
}

static node *parse_prefixed(compiler *c) {
    const token *at = c->next++;
    node *operand = parse_cast(c);
    if (at->kind == '&') return check_address(c, at, operand);
    if (at->kind == '*') return check_dereference(c, at, operand);
    if (at->kind != TOKEN_INCREMENT && at->kind != TOKEN_DECREMENT) return check_unary(c, at, at->kind, operand);
    node *one = node_integer(c->memory, type_scalar(TYPE_INT), 1);
    return check_assignment(c, at, at->kind == TOKEN_INCREMENT ? '+' : '-', operand, one);
}

static node *parse_unary(compiler *c) {
    int kind = c->next->kind;
    bool measures = kind >= KEYWORD_SIZEOF && kind <= KEYWORD_VEC_STEP;
    bool is_prefix = kind == TOKEN_INCREMENT || kind == TOKEN_DECREMENT || (kind > ' ' && strchr("+-!~*&", kind));
    if (!measures && !is_prefix) return parse_suffixes(c, parse_primary(c));
    nest(c, c->next);
    node *made = measures ? parse_measure(c) : parse_prefixed(c);
    unnest(c);
    return made;
}

static node *parse_cast(compiler *c) {
    if (!starts_cast(c)) return parse_unary(c);
    const token *at = c->next;
    nest(c, at);
    const type *t = parse_enclosed_type(c);
    check_not_image(c, at, t);
    node *made;
    if (peek(c, '{')) {
        made = parse_compound_literal(c, t);
    } else if (is_vector(t) && is_number(t) && !starts_cast(c) && take(c, '(')) {
        node_list parts = parse_arguments(c, NULL);
        made = parse_suffixes(c, check_vector_literal(c, at, type_plain(c->memory, t), &parts));
    } else {
        made = check_cast(c, at, parse_cast(c), t);
    }
    unnest(c);
    return made;
}

/* ---- Binary operators, from the tightest ---- */

static node *parse_binary(compiler *c, int loosest) {
    node *left = parse_cast(c);
    for (int precedence; (precedence = operator_precedence(c->next->kind)) >= loosest;) {
        const token *at = c->next++;
        node *right = parse_binary(c, precedence + 1);
        left = bounded(c, at, check_binary(c, at, at->kind, left, right));
    }
    return left;
}

static node *parse_conditional(compiler *c) {
    node *condition = parse_binary(c, 1);
    const token *at = c->next;
    if (!take(c, '?')) return condition;
    node *before = NULL;
    if (peek(c, ':')) condition = evaluate_once(c, check_value(c, at, condition), &before);
    node *then = peek(c, ':') ? condition : parse_expression(c);
    expect(c, ':');
    nest(c, at);
    node *otherwise = parse_conditional(c);
    unnest(c);
    return sequence(c, before, check_conditional(c, at, condition, then, otherwise));
}

node *parse_assignment(compiler *c) {
    static const uint8_t operators[] = {TOKEN_SHIFT_LEFT, TOKEN_SHIFT_RIGHT, '+', '-', '*', '/', '%', '&', '|', '^'};
    nest(c, c->next);
    node *made = parse_conditional(c);
    const token *at = c->next;
    if (at->kind == '=' || (at->kind >= TOKEN_SHIFT_LEFT_ASSIGN && at->kind <= TOKEN_XOR_ASSIGN)) {
        c->next++;
        int op = at->kind == '=' ? 0 : operators[at->kind - TOKEN_SHIFT_LEFT_ASSIGN];
        made = check_assignment(c, at, op, made, parse_assignment(c));
    }
    unnest(c);
    return bounded(c, at, made);
}

node *parse_expression(compiler *c) {
    const token *start = c->next;
    node *made = parse_assignment(c);
    for (const token *at; at = c->next, take(c, ',');) {
        warn_if_unused(c, start, made);
        node *first = check_value(c, at, made);
        made = bounded(c, at, sequence(c, first, check_value(c, at, parse_assignment(c))));
    }
    return made;
}

/* ---- Constants ---- */

static node *parse_constant(compiler *c, const char *what) {
    const token *at = c->next;
    nest(c, at);
    node *value = check_value(c, at, parse_conditional(c));
    unnest(c);
    if (value->kind != NODE_INTEGER || !is_integer(value->type))
        error_at(c, at, "%s must be an integer constant", what);
    return value;
}

node *parse_integer_constant(compiler *c) { return parse_constant(c, "this expression"); }

size_t parse_size(compiler *c, const char *what, size_t limit) {
    const token *at = c->next;
    const node *value = parse_constant(c, what);
    if (is_signed(value->type) && (int64_t)value->integer < 0) error_at(c, at, "%s cannot be negative", what);
    if (value->integer > limit) error_at(c, at, "%s cannot be more than %zu", what, limit);
    return value->integer;
}

bool parse_condition(compiler *c, const token *tokens) {
    c->next = tokens;
    node *value = parse_expression(c);
    if (!peek(c, TOKEN_END)) error_at(c, c->next, "token is not a valid binary operator in a preprocessor expression");
    if (value->kind != NODE_INTEGER)
        error_at(c, tokens, "the condition divides by zero, or is not an integer constant");
    return value->integer;
}
