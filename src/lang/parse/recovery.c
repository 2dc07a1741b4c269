/* Carrying on after an error, so that one build reports many. The statement or declaration that has the error is left
 * out, and reading starts again at the next. */
#include "lang/parse/parser.h"

/* Whether the brace opens a type's members or an initializer, so that more of the declaration follows its partner. */
static bool is_inside_declaration(const token *brace, const token *start) {
    if (start->kind >= KEYWORD_IF && start->kind < KEYWORD_RETURN) return false;
    for (const token *t = start; t < brace; t++)
        if (t->kind == '=' || t->kind == KEYWORD_TYPEDEF) return true;
    return brace > start && brace[-1].kind != ')' && starts_type(start);
}

static bool continues_statement(const token *next, const token *start) {
    return next->kind == KEYWORD_ELSE || (next->kind == KEYWORD_WHILE && start->kind == KEYWORD_DO);
}

/* Goes past what begins at `start`, but not past the brace that ends the block around it. The names in it that mean
 * nothing may have been meant to be declared there. */
static void skip_item(compiler *c, const token *start) {
    size_t braces = 0, parentheses = 0;
    bool ends_at_brace = true;
    const token *t = start;
    for (; t->kind != TOKEN_END && (t->kind != '}' || braces || !c->inside); t++) {
        if (t->kind == TOKEN_NAME && !t->name->binding) t->name->is_doubtful = true;
        if (t->kind == '{' && !braces++) ends_at_brace = !parentheses && !is_inside_declaration(t, start);
        braces -= t->kind == '}' && braces;
        if (!braces && start->kind == KEYWORD_FOR) parentheses += (t->kind == '(') - (t->kind == ')' && parentheses);
        bool ends = !braces && !parentheses && (t->kind == ';' || (t->kind == '}' && ends_at_brace));
        if (ends && !continues_statement(t + 1, start)) {
            t++;
            break;
        }
    }
    c->next = t;
}

void parse_or_skip(compiler *c, void (*parse)(compiler *c, node_list *items), node_list *items) {
    jmp_buf here, *outer = c->recovery;
    const token *start = c->next;
    function_state *inside = c->inside, state = inside ? *inside : (function_state){0};
    unsigned scope = c->scope, nesting = c->nesting, deductions = c->deductions;
    if (!setjmp(here)) {
        c->recovery = &here;
        parse(c, items);
        c->recovery = outer;
        return;
    }
    c->recovery = outer;
    while (c->scope > scope) close_scope(c);
    c->nesting = nesting;
    c->deductions = deductions;
    c->buffer.size = 0;
    c->inside = inside;
    if (inside) state.labels = inside->labels, *inside = state;
    skip_item(c, start);
    if (peek(c, TOKEN_END)) end_if_errors(c);
}
