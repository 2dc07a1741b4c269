/* Reads files and obeys their directives: includes, conditionals and pragmas. */
#include "lang/preprocess/preprocessor.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static open_file *current(compiler *c) { return &c->preprocessor->files.items[c->preprocessor->files.count - 1]; }

static void open_source(compiler *c, const source_file *file) {
    preprocessor *p = c->preprocessor;
    LIST_ADD(&c->scratch, p->files, ((open_file){lexer_start(file), p->conditionals.count}));
}

static bool is_word(const token *t, const char *word) { return t->kind == TOKEN_NAME && !strcmp(t->name->text, word); }

static bool has_word(const token_list *line, size_t index, const char *word) {
    return index < line->count && is_word(&line->items[index], word);
}

/* After a '#': its first token, and the rest of the line unless `line` is NULL. */
static token read_directive(compiler *c, token_list *line) {
    lexer *from = &current(c)->lexer;
    token name, t;
    from->in_directive = true;
    lex(c, from, &name);
    while (lex(c, from, &t), t.kind != TOKEN_END)
        if (line) LIST_ADD(&c->scratch, *line, t);
    from->in_directive = false;
    return name;
}

/* With single spaces between the tokens that had any. */
static char *spell_line(compiler *c, const token *tokens, size_t count) {
    for (size_t i = 0; i < count; i++)
        text_format(&c->buffer, "%s%.*s", i && tokens[i].follows_space ? " " : "", (int)tokens[i].size, tokens[i].text);
    return buffer_take(c);
}

/* ---- Conditionals ---- */

static bool evaluate(compiler *c, const token *at, const token_list *line) {
    bool wants_defined = is_word(at, "ifdef") || is_word(at, "elifdef");
    if (wants_defined || is_word(at, "ifndef") || is_word(at, "elifndef")) {
        if (!line->count || line->items[0].kind != TOKEN_NAME) error_at(c, at, "macro name must be an identifier");
        return (line->items[0].name->macro != NULL) == wants_defined;
    }
    c->in_condition = true;
    token_list tokens = expand_tokens(c, at, line->items, line->count);
    token end = line->count ? line->items[line->count - 1] : *at;
    end.kind = TOKEN_END;
    LIST_ADD(&c->scratch, tokens, end);
    for (token *t = tokens.items; t->kind != TOKEN_END; t++) {
        if (t->kind == TOKEN_NAME) {
            t->text = is_word(t, "true") ? "1" : "0";
            t->kind = TOKEN_NUMBER;
            t->size = 1;
        }
        token_finish(c, t);
    }
    bool value = parse_condition(c, tokens.items);
    c->in_condition = false;
    return value;
}

static bool opens_conditional(const token *name) {
    return is_word(name, "if") || is_word(name, "ifdef") || is_word(name, "ifndef");
}

static bool continues_conditional(const token *name) {
    return is_word(name, "elif") || is_word(name, "elifdef") || is_word(name, "elifndef") || is_word(name, "else") ||
           is_word(name, "endif");
}

/* Obeys #elif, #else or #endif, and says whether what follows is to be read. */
static bool continue_conditional(compiler *c, const token *name, const token_list *line) {
    preprocessor *p = c->preprocessor;
    if (p->conditionals.count == current(c)->conditionals) error_at(c, name, "#%s without #if", name->name->text);
    if (is_word(name, "endif")) return p->conditionals.count--;
    conditional *open = &p->conditionals.items[p->conditionals.count - 1];
    if (open->has_else) error_at(c, name, "#%s after #else", name->name->text);
    open->has_else = is_word(name, "else");
    if (open->was_taken) return false;
    return open->was_taken = open->has_else || evaluate(c, name, line);
}

static void skip_branches(compiler *c) {
    size_t depth = 0;
    for (token t; lex(c, &current(c)->lexer, &t), t.kind != TOKEN_END;) {
        if (t.kind != '#' || !t.starts_line) continue;
        token_list line = {0};
        token name = read_directive(c, depth ? NULL : &line);
        if (opens_conditional(&name))
            depth++;
        else if (depth)
            depth -= is_word(&name, "endif");
        else if (continues_conditional(&name) && continue_conditional(c, &name, &line))
            return;
    }
}

/* ---- Includes ---- */

static const slc_header *find_header(const compiler *c, const char *path) {
    for (size_t i = 0; i < c->source->header_count; i++)
        if (!strcmp(c->source->headers[i].name, path)) return &c->source->headers[i];
    return NULL;
}

/* The path of `name` in a folder, if a file or one of the source's headers is there. */
static const char *find_in(compiler *c, const char *folder, size_t folder_size, const char *name) {
    bool needs_slash = folder_size && folder[folder_size - 1] != '/';
    const char *path = arena_format(c->memory, "%.*s%s%s", (int)folder_size, folder, needs_slash ? "/" : "", name);
    struct stat about;
    return find_header(c, path) || (!c->is_linking && !stat(path, &about) && S_ISREG(about.st_mode)) ? path : NULL;
}

static const char *find_include(compiler *c, const char *name, bool is_quoted) {
    const char *includer = current(c)->lexer.file->path, *path = NULL;
    const char *slash = includer ? strrchr(includer, '/') : NULL;
    if (*name == '/') return find_in(c, "", 0, name);
    if (is_quoted && includer) path = find_in(c, includer, slash ? (size_t)(slash + 1 - includer) : 0, name);
    if (!path && find_header(c, name)) path = find_in(c, "", 0, name);
    for (size_t i = 0; !path && i < c->include_folders.count; i++)
        path = find_in(c, c->include_folders.items[i], strlen(c->include_folders.items[i]), name);
    return path ? path : find_in(c, "", 0, name); /* drivers look in the working directory too */
}

static const char *identity_of(compiler *c, const char *path) {
    struct stat about;
    if (!path || stat(path, &about)) return path ? path : "";
    return arena_format(&c->scratch, "%ju:%ju", (uintmax_t)about.st_dev, (uintmax_t)about.st_ino);
}

/* So that linking does not depend on the file, whose text is in the buffer. The lexer takes a NUL for a space. */
static void keep_include(compiler *c, const char *path) {
    char *kept = arena_copy(c->memory, text_string(&c->buffer), c->buffer.size);
    for (size_t i = 0; i < c->buffer.size; i++) kept[i] = kept[i] ? kept[i] : ' ';
    LIST_ADD(c->memory, c->module->includes, ((slc_header){path, kept}));
}

static void include_file(compiler *c, const token *at, const char *path) {
    preprocessor *p = c->preprocessor;
    const char *identity = p->once.count ? identity_of(c, path) : "";
    for (size_t i = 0; i < p->once.count; i++)
        if (!strcmp(p->once.items[i], identity)) return;
    const slc_header *header = find_header(c, path);
    struct stat about;
    c->source_bytes += header ? strlen(header->text) : stat(path, &about) ? 0 : (size_t)about.st_size;
    if (c->source_bytes > LIMIT_SOURCE_BYTES) limit_at(c, at, "bytes of source", LIMIT_SOURCE_BYTES);
    if (header) text_add(&c->buffer, header->text);
    slc_status status = header ? SLC_OK : text_add_file(&c->buffer, path);
    if (status == SLC_NO_MEMORY || c->buffer.failed) escape_with(&c->escape, fail_no_memory());
    if (status) error_at(c, at, "%s", error_message());
    if (!header && c->keeps_includes) keep_include(c, path);
    source_file *file = source_make(c, path, text_string(&c->buffer), c->buffer.size);
    c->buffer.size = 0;
    file->path = path;
    file->included_at = token_site(at);
    open_source(c, file);
}

typedef struct include_name {
    const token *at;
    const char *text;
    bool is_quoted;
} include_name;

static include_name read_include_name(compiler *c, const token *at, token_list line) {
    if (line.count && line.items[0].kind == TOKEN_NAME) line = expand_tokens(c, at, line.items, line.count);
    bool is_quoted = line.count && line.items[0].kind == TOKEN_STRING;
    if (!is_quoted && (line.count < 3 || line.items[0].kind != '<' || line.items[line.count - 1].kind != '>'))
        error_at(c, at, "expected \"FILENAME\" or <FILENAME>");
    char *name = spell_line(c, line.items, is_quoted ? 1 : line.count) + 1;
    name[strlen(name) - 1] = '\0';
    if (++c->preprocessor->includes > LIMIT_INCLUDES) limit_at(c, line.items, "includes", LIMIT_INCLUDES);
    return (include_name){line.items, name, is_quoted};
}

bool finds_include(compiler *c, const token *at, token_list line) {
    include_name name = read_include_name(c, at, line);
    return find_include(c, name.text, name.is_quoted);
}

static void obey_include(compiler *c, const token *at, token_list line) {
    preprocessor *p = c->preprocessor;
    include_name name = read_include_name(c, at, line);
    at = name.at;
    if (p->files.count > LIMIT_INCLUDE_DEPTH) limit_at(c, at, "nested includes", LIMIT_INCLUDE_DEPTH);
    const char *path = find_include(c, name.text, name.is_quoted);
    if (!path) error_at(c, at, "'%s' file not found", name.text);
    include_file(c, at, path);
}

/* ---- Other directives ---- */

static void obey_line(compiler *c, const token *number, const token *name) {
    char *end = NULL;
    unsigned long value = number->kind == TOKEN_NUMBER ? strtoul(number->text, &end, 10) : 0;
    if (end != number->text + number->size || value > INT_MAX) error_at(c, number, "#line needs a decimal line number");
    lexer *from = &current(c)->lexer;
    from->line = (uint32_t)value - 1;
    if (!name) return;
    if (name->kind != TOKEN_STRING) error_at(c, name, "#line needs a file's name in quotes");
    source_file *renamed = arena_copy(&c->scratch, from->file, sizeof *renamed);
    size_t size;
    renamed->name = string_value(c, name, 1, &size);
    from->file = renamed;
}

static void obey_pack(compiler *c, const token_list *line) {
    preprocessor *p = c->preprocessor;
    if (has_word(line, 1, "push"))
        LIST_ADD(&c->scratch, p->packs, p->pack);
    else
        p->pack = has_word(line, 1, "pop") && p->packs.count ? p->packs.items[--p->packs.count] : 0;
    for (size_t i = 1; i < line->count; i++) {
        if (line->items[i].kind != TOKEN_NUMBER) continue;
        unsigned long value = strtoul(line->items[i].text, NULL, 0);
        if (value > 16 || value & (value - 1)) error_at(c, &line->items[i], "#pragma pack takes 1, 2, 4, 8 or 16");
        p->pack = (uint8_t)value;
    }
}

/* Hands the parser TOKEN_UNROLL and the count, which may hold macros, in parentheses. */
static void obey_unroll(compiler *c, const token_list *line) {
    token_list out = {0};
    token made = line->items[0];
    made.kind = TOKEN_UNROLL;
    LIST_ADD(&c->scratch, out, made);
    made.kind = '(';
    LIST_ADD(&c->scratch, out, made);
    for (size_t i = 1; i < line->count; i++) LIST_ADD(&c->scratch, out, line->items[i]);
    made.kind = ')';
    LIST_ADD(&c->scratch, out, made);
    push_tokens(c, &out);
}

typedef struct pushed_macro {
    macro *macro;
    struct pushed_macro *below;
} pushed_macro;

static void obey_macro_stack(compiler *c, const token_list *line) {
    if (line->count < 3 || line->items[2].kind != TOKEN_STRING)
        error_at(c, line->items, "expected a macro's name in quotes");
    symbol *name = intern(c, line->items[2].text + 1, line->items[2].size - 2);
    if (has_word(line, 0, "push_macro")) {
        name->pushed = arena_copy(&c->scratch, &(pushed_macro){name->macro, name->pushed}, sizeof(pushed_macro));
    } else if (name->pushed) {
        name->macro = name->pushed->macro;
        name->pushed = name->pushed->below;
    }
}

void obey_pragma(compiler *c, const token *at, const token_list *line) {
    if (has_word(line, 0, "once")) {
        const char *identity = identity_of(c, token_site(at)->file->path);
        if (*identity) LIST_ADD(&c->scratch, c->preprocessor->once, identity);
    } else if (has_word(line, 0, "unroll") || has_word(line, 0, "nounroll")) {
        obey_unroll(c, line);
    } else if (has_word(line, 0, "pack")) {
        token_list expanded = expand_tokens(c, at, line->items + 1, line->count - 1);
        obey_pack(c, &expanded);
    } else if (has_word(line, 0, "push_macro") || has_word(line, 0, "pop_macro")) {
        obey_macro_stack(c, line);
    } else if (has_word(line, 1, "FP_CONTRACT") && has_word(line, 2, "OFF")) {
        c->module->no_contraction = true;
    } else if (has_word(line, 1, "EXTENSION") && has_word(line, 4, "enable") && line->items[2].name &&
               !lang_is_known_macro(line->items[2].name->text)) {
        warn_at(c, &line->items[2], "unknown OpenCL extension '%s'", line->items[2].name->text);
    }
}

static void obey_directive(compiler *c) {
    token_list line = {0};
    token name = read_directive(c, &line);
    if (name.kind == TOKEN_END) return;
    if (is_word(&name, "define")) {
        define_macro(c, &name, &line);
    } else if (is_word(&name, "undef")) {
        if (!line.count || line.items[0].kind != TOKEN_NAME) error_at(c, &name, "macro name must be an identifier");
        line.items[0].name->macro = NULL;
    } else if (opens_conditional(&name)) {
        conditional opened = {name, evaluate(c, &name, &line), false};
        LIST_ADD(&c->scratch, c->preprocessor->conditionals, opened);
        if (!opened.was_taken) skip_branches(c);
    } else if (continues_conditional(&name)) {
        if (!continue_conditional(c, &name, &line)) skip_branches(c);
    } else if (is_word(&name, "include")) {
        obey_include(c, &name, line);
    } else if (is_word(&name, "pragma")) {
        obey_pragma(c, &name, &line);
    } else if (is_word(&name, "line")) {
        line = expand_tokens(c, &name, line.items, line.count);
        obey_line(c, line.count ? line.items : &name, line.count > 1 ? &line.items[1] : NULL);
    } else if (name.kind == TOKEN_NUMBER) { /* as another preprocessor leaves them */
        obey_line(c, &name, line.items);
    } else if (is_word(&name, "warning")) {
        warn_at(c, &name, "%s", line.count ? spell_line(c, line.items, line.count) : "#warning");
    } else if (is_word(&name, "error")) {
        error_at(c, &name, "%s", line.count ? spell_line(c, line.items, line.count) : "#error");
    } else {
        error_at(c, &name, "invalid preprocessing directive");
    }
}

bool read_file_token(compiler *c, token *t) {
    preprocessor *p = c->preprocessor;
    lex(c, &current(c)->lexer, t);
    if (t->kind == '#' && t->starts_line) {
        obey_directive(c);
        return false;
    }
    if (t->kind != TOKEN_END) return true;
    if (p->conditionals.count > current(c)->conditionals)
        error_at(c, &p->conditionals.items[p->conditionals.count - 1].at, "unterminated conditional directive");
    if (p->files.count == 1) return true;
    p->files.count--;
    return false;
}

const token *preprocess(compiler *c, const source_file *file) {
    static const char *const special[] = {[MACRO_FILE] = "__FILE__",
                                          [MACRO_LINE] = "__LINE__",
                                          [MACRO_COUNTER] = "__COUNTER__",
                                          [MACRO_PRAGMA] = "_Pragma",
                                          [MACRO_HAS_INCLUDE] = "__has_include",
                                          [MACRO_HAS_BUILTIN] = "__has_builtin",
                                          [MACRO_HAS_ATTRIBUTE] = "__has_attribute",
                                          [MACRO_HAS_FEATURE] = "__has_feature",
                                          [MACRO_HAS_EXTENSION] = "__has_extension"};
    for (size_t i = 0; i < c->bucket_count; i++) /* an earlier unit's */
        for (symbol *s = c->buckets[i]; s; s = s->next) s->macro = NULL, s->pushed = NULL;
    preprocessor *p = c->preprocessor = ARENA_NEW(&c->scratch, preprocessor);
    p->defined = intern(c, "defined", strlen("defined"));
    p->optional = intern(c, "__VA_OPT__", strlen("__VA_OPT__"));
    for (macro_kind kind = MACRO_FILE; kind < MACRO_KINDS; kind++) {
        macro *m = intern(c, special[kind], strlen(special[kind]))->macro = ARENA_NEW(&c->scratch, macro);
        m->kind = kind;
    }
    define_feature_macros(c);
    const char *predefined = predefined_macros(c);
    open_source(c, file);
    open_source(c, source_make(c, "<command line>", c->flag_macros, strlen(c->flag_macros)));
    open_source(c, source_make(c, "<built-in>", predefined, strlen(predefined)));

    token_list out = {.capacity = file->size / 4}; /* a guess that saves most of the copying */
    token t;
    do {
        read_expanded(c, &t);
        token_finish(c, &t);
        t.pack = p->pack;
        LIST_ADD(&c->scratch, out, t);
    } while (t.kind != TOKEN_END);
    return out.items;
}
