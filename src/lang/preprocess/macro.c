/* Defines and expands macros. */
#include "lang/builtins/builtins.h"
#include "lang/preprocess/preprocessor.h"

#include <string.h>

/* ---- Definitions ---- */

typedef LIST(symbol *) symbol_list;

/* Returns where the body begins. */
static size_t read_parameters(compiler *c, const token_list *line, macro *m, symbol_list *names) {
    size_t i = 2;
    if (i < line->count && line->items[i].kind == ')') return i + 1;
    for (; i < line->count; i++) {
        const token *t = &line->items[i++];
        m->is_variadic = t->kind == TOKEN_ELLIPSIS;
        if (!m->is_variadic && t->kind != TOKEN_NAME) error_at(c, t, "invalid token in macro parameter list");
        symbol *name = m->is_variadic ? intern(c, "__VA_ARGS__", strlen("__VA_ARGS__")) : t->name;
        if (name->parameter) error_at(c, t, "duplicate macro parameter name '%s'", name->text);
        if (names->count == LIMIT_PARAMETERS) limit_at(c, t, "parameters", LIMIT_PARAMETERS);
        LIST_ADD(&c->scratch, *names, name);
        name->parameter = (uint16_t)names->count;
        if (!m->is_variadic && i < line->count && line->items[i].kind == TOKEN_ELLIPSIS) m->is_variadic = true, i++;
        if (i < line->count && line->items[i].kind == ')') return i + 1;
        if (i == line->count || m->is_variadic || line->items[i].kind != ',') break;
    }
    error_at(c, &line->items[i < line->count ? i : line->count - 1], "missing ')' in macro parameter list");
}

static bool has_same_body(const macro *a, const macro *b) {
    if (a->kind != b->kind || a->body.count != b->body.count) return false;
    for (size_t i = 0; i < a->body.count; i++) {
        const token *x = &a->body.items[i], *y = &b->body.items[i];
        if (x->size != y->size || memcmp(x->text, y->text, x->size) != 0) return false;
    }
    return true;
}

void define_macro(compiler *c, const token *at, const token_list *line) {
    if (!line->count || line->items[0].kind != TOKEN_NAME)
        error_at(c, line->count ? line->items : at, "macro name must be an identifier");
    if (line->items[0].name == c->preprocessor->defined) error_at(c, line->items, "'defined' cannot be a macro's name");
    macro *m = ARENA_NEW(&c->scratch, macro);
    symbol_list names = {0};
    size_t start = 1;
    if (line->count > 1 && line->items[1].kind == '(' && !line->items[1].follows_space) {
        m->kind = MACRO_FUNCTION;
        start = read_parameters(c, line, m, &names);
    }
    m->parameter_count = names.count;
    m->body = (token_list){line->items + start, line->count - start, 0};
    m->parameter_of = arena_take(&c->scratch, (m->body.count + 1) * sizeof *m->parameter_of);
    for (size_t i = m->body.count; i--;) {
        const token *t = &m->body.items[i];
        if (t->kind == TOKEN_NAME) m->parameter_of[i] = t->name->parameter;
        if (t->kind == TOKEN_PASTE && (!i || i == m->body.count - 1))
            error_at(c, t, "'##' cannot appear at either end of a macro expansion");
        if (t->kind == '#' && m->kind == MACRO_FUNCTION && !m->parameter_of[i + 1])
            error_at(c, t, "'#' is not followed by a macro parameter");
    }
    for (size_t i = 0; i < names.count; i++) names.items[i]->parameter = 0;
    const macro *earlier = line->items[0].name->macro;
    if (earlier && earlier->is_users && !has_same_body(earlier, m))
        warn_at(c, line->items, "'%s' macro redefined", line->items[0].name->text);
    m->is_users = strcmp(at->file->name, "<built-in>") != 0;
    line->items[0].name->macro = m;
}

/* ---- Reading ---- */

static void push(compiler *c, const token *tokens, size_t count, macro *m, const token *fence) {
    LIST_ADD(&c->scratch, c->preprocessor->expansions,
             ((expansion){tokens, count ? tokens + count : tokens, m, fence}));
    if (m) m->is_expanding = true;
}

void push_tokens(compiler *c, const token_list *tokens) { push(c, tokens->items, tokens->count, NULL, NULL); }

static void read_unexpanded(compiler *c, token *t) {
    preprocessor *p = c->preprocessor;
    for (;;) {
        if (!p->expansions.count) {
            if (read_file_token(c, t)) return;
            continue;
        }
        expansion *top = &p->expansions.items[p->expansions.count - 1];
        if (top->next != top->end) {
            *t = *top->next++;
            if (t->kind == TOKEN_NAME && t->name->macro && t->name->macro->is_expanding) t->is_painted = true;
            return;
        }
        if (top->fence) {
            *t = *top->fence;
            t->kind = TOKEN_END;
            return;
        }
        if (top->macro) top->macro->is_expanding = false;
        p->expansions.count--;
    }
}

static void charge(compiler *c, const token *at, size_t tokens) {
    c->preprocessor->expanded_tokens += tokens;
    if (c->preprocessor->expanded_tokens > LIMIT_EXPANDED_TOKENS)
        limit_at(c, at, "tokens from macro expansion", LIMIT_EXPANDED_TOKENS);
}

static void add_token(compiler *c, token_list *to, const token *t) {
    charge(c, t, 1);
    LIST_ADD(&c->scratch, *to, *t);
}

token_list expand_tokens(compiler *c, const token *at, const token *tokens, size_t count) {
    token_list out = {0};
    nest(c, at);
    push(c, tokens, count, NULL, at);
    for (token t; read_expanded(c, &t), t.kind != TOKEN_END;) add_token(c, &out, &t);
    c->preprocessor->expansions.count--;
    unnest(c);
    return out;
}

/* ---- Making tokens ---- */

/* Gives `t` the text in the buffer, and keeps its place. False unless that is exactly one token. */
static bool respell(compiler *c, token *t) {
    charge(c, t, c->buffer.size / sizeof(token));
    source_file made = {.size = (uint32_t)c->buffer.size};
    made.text = buffer_take(c);
    t->text = made.text;
    if (made.text[0] == '/' && (made.text[1] == '/' || made.text[1] == '*')) return false;
    lexer from = lexer_start(&made);
    token read;
    lex(c, &from, &read);
    t->kind = read.kind;
    t->size = read.size;
    t->name = read.name;
    t->is_painted = false;
    return read.size == made.size;
}

static void add_escaped(text *to, const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '"' || bytes[i] == '\\' || bytes[i] == '\n') text_add(to, "\\");
        text_add_bytes(to, bytes[i] == '\n' ? "n" : &bytes[i], 1);
    }
}

static void stringize(compiler *c, token *t, const token_list *argument) {
    text_add(&c->buffer, "\"");
    for (size_t i = 0; i < argument->count; i++) {
        const token *part = &argument->items[i];
        if (i && part->follows_space) text_add(&c->buffer, " ");
        if (part->kind == TOKEN_STRING || part->kind == TOKEN_CHARACTER)
            add_escaped(&c->buffer, part->text, part->size);
        else
            text_add_bytes(&c->buffer, part->text, part->size);
    }
    text_add(&c->buffer, "\"");
    if (!respell(c, t)) error_at(c, t, "'#' does not make a valid string of this argument");
}

static void paste(compiler *c, token *left, const token *right) {
    text_add_bytes(&c->buffer, left->text, left->size);
    text_add_bytes(&c->buffer, right->text, right->size);
    if (!respell(c, left)) error_at(c, left, "pasting formed '%s', an invalid preprocessing token", left->text);
}

/* ---- Expanding ---- */

typedef struct argument {
    token_list written, expanded;
    bool is_expanded;
} argument;

static argument *read_arguments(compiler *c, const token *name, const macro *m) {
    size_t room = m->parameter_count ? m->parameter_count : 1, count = 1, depth = 0;
    argument *arguments = arena_take(&c->scratch, room * sizeof *arguments);
    charge(c, name, room);
    for (token t; read_unexpanded(c, &t), t.kind != ')' || depth;) {
        if (t.kind == TOKEN_END) error_at(c, name, "unterminated invocation of macro '%s'", name->name->text);
        depth += (t.kind == '(') - (t.kind == ')');
        bool separates = t.kind == ',' && !depth && !(m->is_variadic && count == room);
        if (!m->parameter_count || (separates && ++count > room))
            error_at(c, &t, "too many arguments to macro '%s', which takes %zu", name->name->text, m->parameter_count);
        if (!separates) add_token(c, &arguments[count - 1].written, &t);
    }
    if (count + m->is_variadic < m->parameter_count)
        error_at(c, name, "too few arguments to macro '%s', which takes %zu", name->name->text, m->parameter_count);
    return arguments;
}

static const token_list *expanded(compiler *c, const token *name, argument *a) {
    if (!a->is_expanded) a->expanded = expand_tokens(c, name, a->written.items, a->written.count);
    a->is_expanded = true;
    return &a->expanded;
}

/* Where the parentheses after the __VA_OPT__ at `start` close. */
static size_t end_of_optional(compiler *c, const macro *m, size_t start) {
    for (size_t i = start + 1, depth = 0; i < m->body.count && m->body.items[start + 1].kind == '('; i++) {
        depth += (m->body.items[i].kind == '(') - (m->body.items[i].kind == ')');
        if (!depth) return i;
    }
    error_at(c, &m->body.items[start], "__VA_OPT__ needs tokens in parentheses");
}

static token_list substitute(compiler *c, const token *name, const macro *m, argument *arguments) {
    token_list out = {0};
    bool has_left = false; /* the operand before a ## was not empty */
    for (size_t i = 0, optional_end = 0; i < m->body.count; i++) {
        if (i && i == optional_end) continue;
        if (arguments && m->is_variadic && i >= optional_end && m->body.items[i].name == c->preprocessor->optional) {
            optional_end = end_of_optional(c, m, i);
            has_left = false;
            i = expanded(c, name, &arguments[m->parameter_count - 1])->count ? i + 1 : optional_end;
            continue;
        }
        bool pastes = m->body.items[i].kind == TOKEN_PASTE;
        i += pastes;
        token own = m->body.items[i];
        own.expanded_at = name;
        const token_list *operand = &(token_list){&own, 1, 1};
        size_t parameter = m->parameter_of[i];
        if (arguments && own.kind == '#') {
            stringize(c, &own, &arguments[m->parameter_of[++i] - 1].written);
        } else if (arguments && parameter) {
            bool as_written = pastes || (i + 1 < m->body.count && m->body.items[i + 1].kind == TOKEN_PASTE);
            operand = as_written ? &arguments[parameter - 1].written : expanded(c, name, &arguments[parameter - 1]);
        }
        token *left = pastes && has_left && out.count ? &out.items[out.count - 1] : NULL;
        if (left && left->kind == ',' && m->is_variadic && parameter == m->parameter_count) {
            out.count -= !operand->count; /* GNU's `, ## __VA_ARGS__` */
            left = NULL;
        }
        for (size_t j = 0; j < operand->count; j++) {
            token t = operand->items[j];
            if (!j) t.follows_space = out.count ? own.follows_space : name->follows_space;
            if (!j && left)
                paste(c, left, &t);
            else
                add_token(c, &out, &t);
        }
        has_left = operand->count || left;
    }
    charge(c, name, 1 + m->body.count / 8);
    return out;
}

static void read_defined(compiler *c, token *t) {
    token name, close;
    read_unexpanded(c, &name);
    bool enclosed = name.kind == '(';
    if (enclosed) read_unexpanded(c, &name);
    if (name.kind != TOKEN_NAME) error_at(c, t, "'defined' needs a macro's name");
    if (enclosed && (read_unexpanded(c, &close), close.kind != ')')) error_at(c, t, "missing ')' after 'defined'");
    text_add(&c->buffer, name.name->macro ? "1" : "0");
    respell(c, t);
}

static void read_pragma_operator(compiler *c, const token *at) {
    token parts[3];
    for (size_t i = 0; i < LENGTH_OF(parts); i++) read_unexpanded(c, &parts[i]);
    if (parts[0].kind != '(' || parts[1].kind != TOKEN_STRING || parts[2].kind != ')')
        error_at(c, at, "_Pragma takes a parenthesized string literal");
    charge(c, at, parts[1].size);
    for (const char *from = parts[1].text + 1; from < parts[1].text + parts[1].size - 1; from++) {
        from += from[0] == '\\' && (from[1] == '"' || from[1] == '\\');
        text_add_bytes(&c->buffer, from, 1);
    }
    const char *content = buffer_take(c);
    lexer from = lexer_start(source_make(c, "<_Pragma>", content, strlen(content)));
    const token *site = arena_copy(&c->scratch, at, sizeof *at);
    token_list line = {0};
    for (token t; lex(c, &from, &t), t.kind != TOKEN_END;) {
        t.expanded_at = site;
        add_token(c, &line, &t);
    }
    obey_pragma(c, site, &line);
}

static void replace_special(compiler *c, token *t, macro_kind kind) {
    const token *site = token_site(t);
    if (kind == MACRO_FILE) {
        text_add(&c->buffer, "\"");
        add_escaped(&c->buffer, site->file->name, strlen(site->file->name));
        text_add(&c->buffer, "\"");
    } else {
        text_format(&c->buffer, "%zu", kind == MACRO_LINE ? site->line : c->preprocessor->counter++);
    }
    respell(c, t);
}

static bool has_language_feature(const char *name) {
    static const char *const features[] = {"c_alignas",
                                           "c_alignof",
                                           "c_generic_selections",
                                           "c_static_assert",
                                           "attribute_overloadable",
                                           "attribute_ext_vector_type"};
    for (size_t i = 0; i < LENGTH_OF(features); i++)
        if (!strcmp(name, features[i])) return true;
    return false;
}

/* __has_include and the like, after the parenthesis. */
static void answer_query(compiler *c, token *t, macro_kind kind) {
    token_list operand = read_arguments(c, t, &(macro){.parameter_count = 1, .is_variadic = true})->written;
    const symbol *name = operand.count == 1 ? operand.items[0].name : NULL;
    bool answer;
    if (kind == MACRO_HAS_INCLUDE)
        answer = finds_include(c, t, operand);
    else if (!name)
        error_at(c, t, "'%s' takes an identifier", t->name->text);
    else if (kind == MACRO_HAS_BUILTIN)
        answer = name->keyword == KEYWORD_OFFSETOF || is_clang_builtin(c, name->text);
    else
        answer = kind == MACRO_HAS_ATTRIBUTE ? is_known_attribute(name) : has_language_feature(name->text);
    text_add(&c->buffer, answer ? "1" : "0");
    respell(c, t);
}

static bool opens_arguments(compiler *c) {
    token next;
    read_unexpanded(c, &next);
    if (next.kind != '(' && next.kind != TOKEN_END) push(c, arena_copy(&c->scratch, &next, sizeof next), 1, NULL, NULL);
    return next.kind == '(';
}

void read_expanded(compiler *c, token *t) {
    for (;;) {
        read_unexpanded(c, t);
        if (t->kind != TOKEN_NAME || t->is_painted) return;
        if (c->in_condition && t->name == c->preprocessor->defined) read_defined(c, t);
        macro *m = t->name ? t->name->macro : NULL;
        if (!m || ((m->kind == MACRO_FUNCTION || m->kind > MACRO_PRAGMA) && !opens_arguments(c))) return;
        if (m->kind == MACRO_PRAGMA) {
            read_pragma_operator(c, t);
        } else if (m->kind > MACRO_PRAGMA) {
            answer_query(c, t, m->kind);
            return;
        } else if (m->kind > MACRO_FUNCTION) {
            replace_special(c, t, m->kind);
            return;
        } else {
            const token *name = arena_copy(&c->scratch, t, sizeof *t);
            token_list out = substitute(c, name, m, m->kind == MACRO_FUNCTION ? read_arguments(c, name, m) : NULL);
            push(c, out.items, out.count, m, NULL);
        }
    }
}
