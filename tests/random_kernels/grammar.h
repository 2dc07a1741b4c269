/* The grammar of random kernels. Every kernel that it derives has one right result: there is no signed overflow, race,
 * rounding, uninitialized read or access out of bounds, and every loop ends.
 *
 * The text of a rule is OpenCL C with three kinds of placeholder:
 *
 *     $name   a symbol, replaced by one of its rules; or a word that generate.c fills in, such as a type's name
 *     @name   an object, which is declared if and when it is first mentioned
 *     #       a number that is unique to this use of the rule, for the names of labels and block-scope variables
 *
 * Each kernel has its own types: integers $A and $B, a real $F, and an integer vector $V of $N lanes, with element $E
 * and unsigned form $U. $T is the integer type of the expression at hand, and $W an unsigned type that can hold it. */
#ifndef SLUICE_TESTS_GRAMMAR_H
#define SLUICE_TESTS_GRAMMAR_H

#include <stddef.h>
#include <stdint.h>

/* What a rule may need. */
enum {
    /* Features. Each kernel gets a random few, and so uses those often enough for them to interact. */
    ARRAYS = 1 << 0,
    STRUCTS = 1 << 1,
    UNIONS = 1 << 2,
    POINTERS = 1 << 3,
    VECTORS = 1 << 4,
    REALS = 1 << 5,
    HELPERS = 1 << 6,
    LOOPS = 1 << 7,
    SWITCHES = 1 << 8,
    GOTOS = 1 << 9,
    GLOBALS = 1 << 10,
    GROUPS = 1 << 11,
    BARRIERS = 1 << 12,
    ATOMICS = 1 << 13,
    VERSION_3 = 1 << 14,  /* OpenCL C 3.0 and extensions, so every plain pointer is generic */
    SUB_GROUPS = 1 << 15, /* of 8 */
    ALONE = 1 << 16,      /* groups of one, so the CPU may run a loop's turns as a gang */

    /* Where the rule is used. */
    IN_TURN = 1 << 21, /* of such a loop, which has a variable $counter_own */
    IN_KERNEL = 1 << 22,
    IN_HELPER = 1 << 23,
    TOGETHER = 1 << 24, /* all the work-items of a group get here, so there may be a barrier */
    MAY_BREAK = 1 << 25,
    MAY_CONTINUE = 1 << 26,
    MAY_RETURN = 1 << 27,
    MAY_GOTO = 1 << 28,    /* to $label */
    HAS_COUNTER = 1 << 29, /* $counter is that of an enclosing loop */
    DEEP = 1 << 30         /* the rule recurses, which is allowed to a fixed depth */
};

enum { JUMPS = MAY_BREAK | MAY_CONTINUE | MAY_RETURN | MAY_GOTO };

typedef struct rule {
    unsigned weight, needs;
    const char *text;
} rule;

typedef struct symbol {
    const char *name;
    const rule *rules; /* ends with a NULL text. The first is the simplest, which shrinking puts in place of others */
    enum { EXPRESSION, STATEMENT } kind;
    char type;             /* sets $T: 'A', 'B', 'E', 'i' for uint, or 'x' for any. Zero keeps it */
    unsigned gains, loses; /* how the place changes for the rule and all within it */
} symbol;

typedef struct object {
    const char *name;
    enum {
        IN_FUNCTION,
        POINTED_TO, /* in a function too, and private pointers may reach it */
        IN_PROGRAM  /* its name gets the kernel's suffix */
    } scope;
    const char *declaration;
    const char *checksum; /* statements that mix its final value into `sum`, or NULL */
} object;

/* Each ends with a NULL name. */
extern const symbol expression_symbols[], statement_symbols[];
extern const object objects[];
/* Ends with NULL. A kernel does without most of these objects, so that its statements meet on the same few. */
extern const char *const optional_objects[];

#define RULES(...) ((const rule[]){__VA_ARGS__, {0, 0, NULL}})

#endif
