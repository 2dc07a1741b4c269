/* Tokens, each of which knows where it was spelled and which macros brought it here. */
#ifndef SLUICE_LANG_TOKEN_H
#define SLUICE_LANG_TOKEN_H

#include "lang/arena.h"

/* Longer spellings come before their prefixes. */
#define PUNCTUATORS(X)                                                                                                 \
    X(ELLIPSIS, "...")                                                                                                 \
    X(SHIFT_LEFT_ASSIGN, "<<=")                                                                                        \
    X(SHIFT_RIGHT_ASSIGN, ">>=")                                                                                       \
    X(ADD_ASSIGN, "+=")                                                                                                \
    X(SUBTRACT_ASSIGN, "-=")                                                                                           \
    X(MULTIPLY_ASSIGN, "*=")                                                                                           \
    X(DIVIDE_ASSIGN, "/=")                                                                                             \
    X(REMAINDER_ASSIGN, "%=")                                                                                          \
    X(AND_ASSIGN, "&=")                                                                                                \
    X(OR_ASSIGN, "|=")                                                                                                 \
    X(XOR_ASSIGN, "^=")                                                                                                \
    X(SHIFT_LEFT, "<<")                                                                                                \
    X(SHIFT_RIGHT, ">>")                                                                                               \
    X(LESS_EQUAL, "<=")                                                                                                \
    X(GREATER_EQUAL, ">=")                                                                                             \
    X(EQUAL, "==")                                                                                                     \
    X(NOT_EQUAL, "!=")                                                                                                 \
    X(AND, "&&")                                                                                                       \
    X(OR, "||")                                                                                                        \
    X(INCREMENT, "++")                                                                                                 \
    X(DECREMENT, "--")                                                                                                 \
    X(ARROW, "->")                                                                                                     \
    X(PASTE, "##")

/* A punctuator of one character is that character. */
enum {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_CHARACTER,
    TOKEN_STRING,
    TOKEN_STRAY,  /* an error, if it reaches the parser */
    TOKEN_UNROLL, /* a pragma; its count follows in parentheses */
    TOKEN_LAST_CHARACTER = 127,
#define X(name, spelling) TOKEN_##name,
    PUNCTUATORS(X)
#undef X
    /* Those that begin a declaration come first. */
    KEYWORD_VOID,
    KEYWORD_BOOL,
    KEYWORD_CHAR,
    KEYWORD_SHORT,
    KEYWORD_INT,
    KEYWORD_LONG,
    KEYWORD_FLOAT,
    KEYWORD_DOUBLE,
    KEYWORD_HALF,
    KEYWORD_SIGNED,
    KEYWORD_UNSIGNED,
    KEYWORD_STRUCT,
    KEYWORD_UNION,
    KEYWORD_ENUM,
    KEYWORD_TYPEOF,
    KEYWORD_TYPEDEF,
    KEYWORD_STATIC,
    KEYWORD_EXTERN,
    KEYWORD_INLINE,
    KEYWORD_REGISTER,
    KEYWORD_KERNEL,
    KEYWORD_CONST,
    KEYWORD_VOLATILE,
    KEYWORD_RESTRICT,
    KEYWORD_PRIVATE, /* in the order of address_space */
    KEYWORD_GLOBAL,
    KEYWORD_LOCAL,
    KEYWORD_CONSTANT,
    KEYWORD_GENERIC,
    KEYWORD_IMAGE, /* any word that only images and samplers need */
    KEYWORD_AUTO_TYPE,
    KEYWORD_ALIGNAS,
    KEYWORD_ATTRIBUTE,
    KEYWORD_SIZEOF,
    KEYWORD_ALIGNOF,
    KEYWORD_VEC_STEP,
    KEYWORD_OFFSETOF,
    KEYWORD_STATIC_ASSERT,
    KEYWORD_GENERIC_SELECTION,
    KEYWORD_ASM,
    KEYWORD_IF,
    KEYWORD_ELSE,
    KEYWORD_FOR,
    KEYWORD_WHILE,
    KEYWORD_DO,
    KEYWORD_SWITCH,
    KEYWORD_CASE,
    KEYWORD_DEFAULT,
    KEYWORD_BREAK,
    KEYWORD_CONTINUE,
    KEYWORD_GOTO,
    KEYWORD_RETURN
};

/* One for each distinct identifier, with all that it means at the moment. */
typedef struct symbol {
    const char *text;
    struct symbol *next; /* in its bucket */
    uint32_t size, hash;
    uint8_t keyword;
    uint8_t feature;    /* one more than the row of the feature that has this macro, or zero */
    uint16_t parameter; /* while a macro is being defined: one more than its place among the parameters */
    bool is_doubtful;   /* code that had an error may have been meant to declare it */
    struct macro *macro;
    struct variable *exported;   /* of the unit that defines it at program scope */
    struct pushed_macro *pushed; /* by #pragma push_macro */
    struct binding *binding, *tag;
    struct label *label;
    const struct builtin *builtin;
    struct function *function; /* the last declared at any scope, or the instance of a built-in with this name */
} symbol;

typedef struct source_file {
    const char *name; /* for messages, which #line changes */
    const char *path; /* for finding includes; NULL if it has none */
    const char *text; /* with plain newlines, and continued lines joined */
    uint32_t size;
    LIST(uint32_t) joins; /* where lines were joined, in order */
    const struct token *included_at;
    /* If it was made from SPIR-V, its lines are offsets in that, and this names the instruction at one or gives NULL.
     */
    const char *(*name_line)(const void *origin, uint32_t line);
    const void *origin;
} source_file;

typedef struct token {
    uint8_t kind;
    uint8_t pack; /* the #pragma pack in force, or zero */
    bool starts_line : 1, follows_space : 1;
    bool is_painted : 1; /* named a macro inside that macro's own expansion, and so never expands */
    uint32_t size, offset, line;
    const char *text;
    symbol *name;
    const source_file *file;
    const struct token *expanded_at; /* the name of the macro whose body this came from */
} token;

typedef LIST(token) token_list;

/* Of a punctuator. */
const char *token_spelling(int kind);

#endif
