/* The state of one compilation, and its stages. An error leaves by a long jump: to the parser's next statement if
 * there is one, and otherwise out of the compilation. */
#ifndef SLUICE_LANG_COMPILER_H
#define SLUICE_LANG_COMPILER_H

#include "lang/bounds.h"
#include "lang/tree.h"

typedef struct spec_constant {
    uint64_t id, bits;
} spec_constant;

typedef struct compiler {
    escape escape;
    lang_module *module;
    arena *memory; /* the module's */
    arena scratch; /* tokens and scopes, which go when the compilation ends */
    text buffer;   /* for any one function that calls no other user of it */

    symbol **buckets;
    size_t bucket_count, symbol_count;
    size_t source_bytes;
    unsigned nesting;

    text log; /* errors and warnings */
    size_t errors, warnings;
    jmp_buf *recovery; /* where an error goes, or NULL if it ends the compilation */

    uint32_t unit;             /* which of the linked sources is being read */
    const lang_source *source; /* that one */
    bool is_linking;
    bool keeps_includes; /* in the module, since it is to be linked later */

    /* From the unit's flags. */
    bool hides_warnings, warnings_are_errors, fast_math, flushes_subnormals;
    LIST(const char *) include_folders;
    const char *flag_macros; /* as directives */
    LIST(spec_constant) spec_constants;
    bool single_precision_constants;
    int version;

    struct preprocessor *preprocessor;
    bool in_condition; /* of an #if, where every integer has 64 bits */

    /* The parser's. */
    const token *next;
    LIST(struct binding *) bindings; /* innermost last */
    unsigned scope, deductions;
    struct function_state *inside; /* NULL at program scope */
    size_t initializer_elements, assemblies;
    bool has_generic_pointers;
    size_t specializations, call_depth; /* for flow/spaces.c */
    LIST(function *) functions;         /* the user's */
    LIST(function *) kernels;
    LIST(struct pending_body) pending; /* instances of built-ins, which are parsed after the user's source */
} compiler;

/* Moves what is in `buffer` to the scratch arena. */
static inline char *buffer_take(compiler *c) {
    if (c->buffer.failed) escape_with(&c->escape, fail_no_memory());
    size_t size = c->buffer.size;
    c->buffer.size = 0;
    return arena_copy(&c->scratch, c->buffer.data, size);
}

/* ---- parse/scope.c ---- */

/* Whether the device has the feature. The module then suits only the devices that agree. */
bool has_feature(compiler *c, lang_features feature);
/* Records that the function being read, and so every kernel that reaches it, needs these features. */
void use_feature(compiler *c, lang_features features);

/* ---- flags.c ---- */

void read_flags(compiler *c, const char *flags);

/* ---- diagnostic.c: these give clang's form, with the line, a caret, and the macros and includes on the way ---- */

_Noreturn void error_at(compiler *c, const token *at, const char *format, ...) PRINTF_LIKE(3);
/* With a note that points to an earlier declaration. */
_Noreturn void conflict_at(compiler *c, const token *at, const token *earlier, const char *format, ...) PRINTF_LIKE(4);
_Noreturn void limit_at(compiler *c, const token *at, const char *what, size_t limit);
void warn_at(compiler *c, const token *at, const char *format, ...) PRINTF_LIKE(3);
/* A warning that -Werror leaves alone, since drivers do not give it. */
void advise_at(compiler *c, const token *at, const char *format, ...) PRINTF_LIKE(3);
void end_if_errors(compiler *c);
/* Where the user's own text brought this token in: itself, or the outermost macro's name. */
const token *token_site(const token *t);

static inline void nest(compiler *c, const token *at) {
    if (++c->nesting > LIMIT_NESTING) limit_at(c, at, "levels of nesting", LIMIT_NESTING);
}
static inline void unnest(compiler *c) { c->nesting--; }

/* ---- lexer.c ---- */

typedef struct lexer {
    const source_file *file;
    uint32_t offset, line;
    size_t joins_passed;
    bool in_line;      /* a token has been read since the last newline */
    bool in_directive; /* a newline reads as TOKEN_END */
} lexer;

symbol *intern(compiler *c, const char *spelling, size_t size);
/* `name` must last as long as the module. */
source_file *source_make(compiler *c, const char *name, const char *bytes, size_t size);
static inline lexer lexer_start(const source_file *file) { return (lexer){.file = file, .line = 1}; }
void lex(compiler *c, lexer *from, token *t);
/* Of a backslash, u and four digits, or U and eight: their size, or zero. `bytes` gets the character in UTF-8. */
size_t read_universal_name(const char *at, char bytes[5]);
void declare_keywords(compiler *c);
/* Makes a token fit for the parser: a keyword gets its kind, and a stray character its error. */
void token_finish(compiler *c, token *t);

/* ---- parse/literal.c ---- */

/* The bytes of `count` string literals in a row, with a NUL that `size` leaves out. They last as long as the module. */
const char *string_value(compiler *c, const token *strings, size_t count, size_t *size);

/* ---- parse/type_name.c ---- */

/* One that is obeyed, or a hint that can be ignored. */
bool is_known_attribute(const symbol *name);

/* ---- The stages ---- */

/* Ends in TOKEN_END. */
const token *preprocess(compiler *c, const source_file *file);
/* The value of an #if's expanded tokens, which end in TOKEN_END. */
bool parse_condition(compiler *c, const token *tokens);
void parse_program(compiler *c, const token *tokens);
void link_units(compiler *c);
/* Orders the functions, works out their effects, and describes the kernels. */
void summarize(compiler *c);
/* Its last step: what each kernel reads and writes (access.h). */
void summarize_accesses(compiler *c);
void lower_halves(lang_module *module);

#endif
