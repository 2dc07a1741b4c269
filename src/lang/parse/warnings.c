/* Code that is valid, and almost surely a mistake. All but the last are warnings that clang gives by default, so a
 * source that a driver builds with -Werror builds here too. */
#include "lang/parse/parser.h"

#include <inttypes.h>
#include <math.h>

static bool is_comparison(const node *n) {
    return n->kind == NODE_BINARY && (operator_precedence(n->op) == 6 || operator_precedence(n->op) == 7);
}

void warn_of_condition(compiler *c, const token *first, const node *condition) {
    if (condition->kind != NODE_ASSIGN || condition->op) return;
    size_t depth = 0;
    for (const token *t = first; t < c->next; t++) {
        depth += (t->kind == '(' || t->kind == '[') - (t->kind == ')' || t->kind == ']');
        if (t->kind != '=' || depth) continue;
        warn_at(c, t, "using the result of an assignment as a condition; did you mean '=='?");
        return;
    }
}

void warn_of_empty_body(compiler *c) {
    const token *t = c->next;
    if (t->kind == ';' && t[1].kind != KEYWORD_ELSE && !t->follows_space && !t->expanded_at && t[1].kind == '{')
        warn_at(c, t, "if statement has empty body");
}

/* Macros often expand to values that nobody uses. */
void warn_if_unused(compiler *c, const token *at, const node *value) {
    if (at->expanded_at || c->next[-1].expanded_at || !c->inside || c->inside->enclosures) return;
    bool is_literal = node_is_constant(value) && (at->kind == TOKEN_NUMBER || at->kind == '-');
    if (is_comparison(value))
        warn_at(c, at, "comparison result unused%s", value->op == TOKEN_EQUAL ? "; did you mean '='?" : "");
    else if (is_literal && peek(c, TOKEN_NUMBER))
        warn_at(c, at,
                "left operand of comma operator has no effect; a vector literal needs its type, as in (float2)(1, 2)");
}

void warn_of_conversion(compiler *c, const token *at, const node *n, const type *to) {
    const type *from = n->type;
    if (is_pointer(from) && is_pointer(to) && !is_null_pointer(n)) {
        const type *a = from->element, *b = to->element;
        bool is_alike = is_integer(a) && is_integer(b) ? type_size(a) == type_size(b) : type_equal(a, b);
        if (!is_alike && a->kind != TYPE_VOID && b->kind != TYPE_VOID)
            warn_at(c, at, "incompatible pointer types: %s becomes %s", quote_type(c, type_plain(c->memory, from)),
                    quote_type(c, type_plain(c->memory, to)));
        else if (a->qualifiers & ~b->qualifiers & QUALIFIER_CONST && a->space != SPACE_CONSTANT)
            warn_at(c, at, "converting %s to %s discards const", quote_type(c, type_plain(c->memory, from)),
                    quote_type(c, type_plain(c->memory, to)));
    }
    bool is_written_out = at + 1 == c->next || (at->kind == '=' && at + 2 == c->next);
    if (!is_written_out || c->next[-1].kind != TOKEN_NUMBER || !is_integer(to) || to->kind == TYPE_BOOL) return;
    if (n->kind == NODE_REAL && n->real != trunc(n->real))
        warn_at(c, c->next - 1, "implicit conversion to %s changes the value %g", quote_type(c, type_scalar(to->kind)),
                n->real);
    if (n->kind == NODE_INTEGER && type_bits(to) < 64 && n->integer >> type_bits(to))
        warn_at(c, c->next - 1, "implicit conversion to %s changes the value %" PRIu64,
                quote_type(c, type_scalar(to->kind)), n->integer);
}

/* One past the end may have its address taken. Code that the preprocessor sized may be dead for this size. */
void warn_of_subscript(compiler *c, const token *at, const node *array, const node *index) {
    if (array->kind != NODE_VARIABLE || !array->type->length || index->kind != NODE_INTEGER) return;
    bool is_written_out = at->kind == '[' && at[1].kind == TOKEN_NUMBER && at[2].kind == ']' && !at[1].expanded_at;
    if (is_written_out && c->inside && !c->inside->branches &&
        index->integer >= array->type->length + (at[-2].kind == '&'))
        warn_at(c, at + 1, "array index %" PRIu64 " is past the end of the array, which has %zu elements",
                index->integer, array->type->length);
}

void warn_of_returned(compiler *c, const token *at, const node *value) {
    const variable *v = is_pointer(value->type) ? pointer_target(value) : NULL;
    if (v && !v->is_static && v->type->space == SPACE_PRIVATE)
        warn_at(c, at, "the address of '%s' is returned, but the variable ends with this call", v->name);
}

/* ---- Whole functions ---- */

static bool has_break(const node *n) {
    if (!n || !node_is_statement(n) || n->kind == NODE_LOOP || n->kind == NODE_SWITCH) return false;
    for (size_t i = 0; i < n->count; i++)
        if (has_break(n->child[i])) return true;
    return n->kind == NODE_BREAK;
}

/* False where that is unclear. */
static bool reaches_end(const node *n) {
    if (!n) return true;
    if (n->kind == NODE_RETURN || n->kind == NODE_GOTO || n->kind == NODE_SWITCH) return false;
    if (n->kind == NODE_EVALUATE) return n->child[0]->kind != NODE_CAST; /* as __builtin_unreachable is */
    if (n->kind == NODE_IF && node_is_constant(n->child[0])) return false;
    if (n->kind == NODE_IF) return reaches_end(n->child[1]) || reaches_end(n->child[2]);
    if (n->kind == NODE_LOOP)
        return has_break(n->child[1]) || (n->child[0] && !node_is_constant(n->child[0]) && !n->op);
    for (size_t i = 0; n->kind == NODE_BLOCK && i < n->count; i++)
        if (!reaches_end(n->child[i])) return false;
    return true;
}

void warn_of_function(compiler *c, const function *f) {
    if (c->errors) return; /* statements are missing */
    if (f->result->kind != TYPE_VOID && reaches_end(f->body))
        warn_at(c, c->next - 1, "non-void function '%s' does not return a value on all paths", f->name);
    for (size_t i = f->parameter_count; i < f->variables.count; i++) {
        const variable *v = f->variables.items[i];
        if (v->first_read && !v->is_initialized && !v->is_changed && !v->is_addressed)
            advise_at(c, v->first_read, "variable '%s' is read, but is never given a value", v->name);
    }
}
