/* Prints lines, declarations and statements, and the #line that leads back to their source. */
#include "lang/emit/printer.h"

#include <inttypes.h>
#include <string.h>

enum { DEEPEST_INDENT = 24, LONGEST_CPU_UNROLL = 64 };

/* ---- Lines ---- */

void begin_line(printer *p) {
    put_format(p, "%*s", 4 * (p->indent < DEEPEST_INDENT ? (int)p->indent : DEEPEST_INDENT), "");
}

void end_line(printer *p) {
    put(p, "\n");
    p->line++;
}

const char *take_text(printer *p, size_t start) {
    if (p->out.failed) escape_with(&p->escape, fail_no_memory());
    const char *taken = arena_copy(&p->memory, text_string(&p->out) + start, p->out.size - start);
    p->out.size = start;
    return taken;
}

void put_lines(printer *p, const char *lines) {
    for (const char *end; (end = strchr(lines, '\n')); lines = end + 1) {
        if (end > lines && *lines != '#') begin_line(p);
        text_add_bytes(&p->out, lines, (size_t)(end - lines));
        end_line(p);
    }
}

void close_brace(printer *p) {
    p->indent--;
    print_line(p, "}");
}

void reopen_brace(printer *p, const char *line) {
    p->indent--;
    print_line(p, "%s", line);
    p->indent++;
}

void print_position(printer *p, const char *file, uint32_t line) {
    if (!file || !line || (file == p->file && line == p->line)) return;
    put_format(p, "#line %u", line);
    if (file != p->file) {
        put(p, " ");
        print_string(p, file, strlen(file));
    }
    put(p, "\n");
    p->file = file;
    p->line = line;
}

static void print_around(printer *p, const char *before, const node *expression, const char *after) {
    begin_line(p);
    put(p, before);
    if (expression) print_expression(p, expression);
    put(p, after);
    end_line(p);
}

/* ---- Declarations ---- */

void print_late_initializer(printer *p, node *place, node *value) {
    if (value->type->kind != TYPE_ARRAY) {
        print_around(p, "", node_assign(&p->memory, place, value), ";");
        return;
    }
    begin_line(p);
    put_format(p, "{ %s = ", declaration(p, value->type, "slc_initial"));
    print_initializer(p, value);
    put_format(p, "; for (ulong slc_i = 0; slc_i < sizeof slc_initial; slc_i++) ((uchar *)");
    print_expression(p, place);
    put(p, ")[slc_i] = ((uchar *)slc_initial)[slc_i]; }");
    end_line(p);
}

static void print_declaration(printer *p, const node *n) {
    const variable *v = n->variable;
    bool is_hoisted = v->type->space == SPACE_LOCAL || (v->placement && v->placement->is_hoisted);
    bool is_late = is_hoisted || p->splits_initializers;
    if (holds_factors(p, v)) {
        print_line(p, "%s %s;", factors_type(p, v->type), variable_name(p, v));
        is_late = true;
    } else if (!is_hoisted) {
        begin_line(p);
        put(p, variable_declaration(p, v));
        if (n->child[0] && !is_late) {
            put(p, " = ");
            print_initializer(p, n->child[0]);
        }
        put(p, ";");
        end_line(p);
    }
    if (is_late && n->child[0]) print_late_initializer(p, node_variable(&p->memory, n->variable), n->child[0]);
}

/* ---- Control ---- */

/* Without braces. */
static void print_contents(printer *p, const node *n) {
    if (n->kind != NODE_BLOCK || n->integer)
        print_statement(p, n);
    else
        for (size_t i = 0; i < n->count; i++) print_statement(p, n->child[i]);
}

static void print_indented(printer *p, const node *n) {
    p->indent++;
    print_contents(p, n);
    p->indent--;
}

static void print_if(printer *p, const node *n) {
    const char *start = "if (";
    for (; n && n->kind == NODE_IF; n = n->child[2], start = "} else if (") {
        print_position(p, n->file, n->line);
        p->statement = n;
        print_around(p, start, n->child[0], ") {");
        print_indented(p, n->child[1]);
    }
    if (n) {
        print_line(p, "} else {");
        print_indented(p, n);
    }
    print_line(p, "}");
}

void print_unroll_hint(printer *p, uint64_t count) {
    if (!count || (p->target == LANG_CPU && count > LONGEST_CPU_UNROLL)) return;
    put(p, p->target == LANG_CPU ? "#pragma GCC unroll" : "#pragma unroll");
    if (count != UNROLL_FULLY) put_format(p, " %" PRIu64, count);
    end_line(p);
}

static void print_loop(printer *p, const node *n) {
    print_unroll_hint(p, n->integer);
    if (n->op) {
        print_line(p, "do {");
        print_indented(p, n->child[1]);
        p->statement = n;
        print_around(p, "} while (", n->child[0], ");");
        return;
    }
    begin_line(p);
    put(p, "for (; ");
    if (n->child[0]) print_expression(p, n->child[0]);
    put(p, "; ");
    if (n->child[2]) print_expression(p, n->child[2]);
    put(p, ") {");
    end_line(p);
    print_indented(p, n->child[1]);
    print_line(p, "}");
}

static void print_block(printer *p, const node *n) {
    print_line(p, "{");
    p->indent++;
    for (size_t i = 0; i < n->count; i++)
        if (n->count == 1)
            print_contents(p, n->child[i]);
        else
            print_statement(p, n->child[i]);
    close_brace(p);
    if (n->integer) print_line(p, "%s:;", label_name(p, n));
}

static void print_return(printer *p, const node *value) {
    begin_line(p);
    put(p, value ? "return " : "return");
    if (value) (p->is_returning_factors ? print_factors : print_expression)(p, value);
    put(p, ";");
    end_line(p);
}

void print_statement(printer *p, const node *n) {
    if (n->kind == NODE_LOOP && p->target == LANG_CPU) print_gangs_of_turns(p, n);
    if (n->kind != NODE_BLOCK) print_position(p, n->file, n->line - (n->kind == NODE_LOOP && n->integer));
    p->statement = n;
    switch (n->kind) {
    case NODE_EVALUATE:
        if (n->child[0]->kind == NODE_BARRIER && p->target == LANG_CPU)
            print_cpu_barrier(p, n);
        else
            print_around(p, "", n->child[0], ";");
        break;
    case NODE_DECLARE: print_declaration(p, n); break;
    case NODE_IF: print_if(p, n); break;
    case NODE_LOOP: print_loop(p, n); break;
    case NODE_SWITCH:
        print_around(p, "switch (", n->child[0], ") {");
        print_indented(p, n->child[1]);
        print_line(p, "}");
        break;
    case NODE_CASE: print_around(p, n->child[0] ? "case " : "default", n->child[0], ":;"); break;
    case NODE_LEAVE: print_line(p, "goto %s;", label_name(p, n->target)); break;
    case NODE_BREAK: print_line(p, "break;"); break;
    case NODE_CONTINUE: print_line(p, "continue;"); break;
    case NODE_RETURN: print_return(p, n->child[0]); break;
    default: print_block(p, n); break;
    }
}

void print_body(printer *p, const function *f) {
    for (size_t i = 0; i < f->variables.count; i++) {
        const variable *v = f->variables.items[i];
        if (v->type->space == SPACE_LOCAL)
            print_line(p, "%s%s;", dialect_of(p)->local_prefix, variable_declaration(p, v));
    }
    p->splits_initializers = is_cplusplus(p) && f->effects & (EFFECT_GOTO | EFFECT_SWITCH);
    find_held_factors(p, f);
    print_contents(p, f->body);
    p->holds_factors = NULL;
}
