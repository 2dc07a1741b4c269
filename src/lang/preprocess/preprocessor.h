/* The preprocessor's two halves: directive.c reads files and obeys their directives, and macro.c expands
 * what it yields. A macro is off while its expansion is on the stack, which keeps the work linear. */
#ifndef SLUICE_LANG_PREPROCESS_PREPROCESSOR_H
#define SLUICE_LANG_PREPROCESS_PREPROCESSOR_H

#include "lang/compiler.h"

typedef enum macro_kind {
    MACRO_OBJECT,
    MACRO_FUNCTION,
    MACRO_FILE,
    MACRO_LINE,
    MACRO_COUNTER,
    MACRO_PRAGMA,
    MACRO_HAS_INCLUDE,
    MACRO_HAS_BUILTIN,
    MACRO_HAS_ATTRIBUTE,
    MACRO_HAS_FEATURE,
    MACRO_HAS_EXTENSION,
    MACRO_KINDS
} macro_kind;

typedef struct macro {
    macro_kind kind;
    bool is_variadic, is_expanding, is_users;
    size_t parameter_count;
    token_list body;
    uint16_t *parameter_of; /* for each token of the body: one more than its parameter's place, or zero */
} macro;

/* Tokens to read before the file's next. */
typedef struct expansion {
    const token *next, *end;
    macro *macro;
    const token *fence; /* if set, reading stops here, with a TOKEN_END in this token's place */
} expansion;

typedef struct conditional {
    token at;
    bool was_taken, has_else;
} conditional;

typedef struct open_file {
    lexer lexer;
    size_t conditionals; /* open when it began */
} open_file;

typedef struct preprocessor {
    LIST(open_file) files;
    LIST(conditional) conditionals;
    LIST(expansion) expansions;
    LIST(const char *) once; /* by device and inode */
    LIST(uint8_t) packs;
    uint8_t pack;
    size_t expanded_tokens, includes, counter;
    symbol *defined, *optional; /* __VA_OPT__ */
} preprocessor;

/* False if it met a directive instead, which may have pushed tokens. */
bool read_file_token(compiler *c, token *t);
/* Whether #include would find what these tokens name. */
bool finds_include(compiler *c, const token *at, token_list line);
void obey_pragma(compiler *c, const token *at, const token_list *line);

void define_macro(compiler *c, const token *at, const token_list *line);
void push_tokens(compiler *c, const token_list *tokens);
void read_expanded(compiler *c, token *t);
token_list expand_tokens(compiler *c, const token *at, const token *tokens, size_t count);
/* The macros that OpenCL C defines, as directives. */
const char *predefined_macros(compiler *c);
void define_feature_macros(compiler *c);

#endif
