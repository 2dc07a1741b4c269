/* The checked program. Expressions and statements are one kind of node, so that one walk serves both.
 *
 * The checker leaves little for an emitter to know. Every conversion is a cast, shift counts are masked,
 * and whatever works on a whole vector, or might trap, is a call to an instance of a built-in. */
#ifndef SLUICE_LANG_TREE_H
#define SLUICE_LANG_TREE_H

#include "lang/lang.h"
#include "lang/token.h"
#include "lang/type.h"

typedef enum node_kind {
    NODE_INTEGER, /* also a null pointer */
    NODE_REAL,
    NODE_STRING,
    NODE_VARIABLE,
    NODE_ITEM,        /* the item_query `op`, in dimension `integer` */
    NODE_UNARY,       /* `op` is a token's kind, here and below */
    NODE_BINARY,      /* the comma too */
    NODE_ASSIGN,      /* `op` is zero or the binary operator */
    NODE_POSTFIX,     /* ++ or -- */
    NODE_CONDITIONAL, /* condition, then, else */
    NODE_CAST,
    NODE_ADDRESS,
    NODE_DEREFERENCE,
    NODE_INDEX,   /* a pointer or an array, and an integer */
    NODE_MEMBER,  /* number `integer` */
    NODE_LANE,    /* number `integer` */
    NODE_SWIZZLE, /* four bits of `integer` a lane; only the parser sees one */
    NODE_VECTOR,  /* one scalar a lane */
    NODE_LIST,    /* an array's or struct's first elements, NULL for zero; or a union's member number `integer` */
    NODE_CALL,
    NODE_PRINT,   /* C's printf */
    NODE_BARRIER, /* its flags. On the CPU, with `op` set: a sub-group's exchange, and the value offered */
    NODE_GROUP,   /* the group_operation `op` by `function`: a value, and the identity or the linear id to broadcast */
    NODE_SUB_GROUP, /* the sub_group_operation `op` */

    NODE_BLOCK,
    NODE_EVALUATE,
    NODE_DECLARE, /* `variable`, with its initializer or NULL */
    NODE_IF,      /* condition, then, else or NULL */
    NODE_LOOP,    /* condition or NULL, body, step or NULL. `op` is set for do-while; `integer` is the unroll hint */
    NODE_SWITCH,  /* value, body */
    NODE_CASE,    /* its value, or NULL for default */
    NODE_LABEL,   /* number `integer`. This and the next are gone once the module is checked (flow/flow.h) */
    NODE_GOTO,
    NODE_BREAK,
    NODE_CONTINUE,
    NODE_RETURN, /* a value or NULL */
    NODE_LEAVE   /* jumps to the end of the block `target`, whose `integer` is then a label. The parser makes none */
} node_kind;

typedef enum item_query {
    ITEM_GLOBAL_ID,
    ITEM_GLOBAL_SIZE,
    ITEM_GLOBAL_OFFSET,
    ITEM_DIMENSIONS,
    ITEM_LOCAL_ID, /* from here on, a kernel that asks uses its group */
    ITEM_LOCAL_SIZE,
    ITEM_GROUP_ID,
    ITEM_GROUP_COUNT,
    ITEM_SUB_GROUP_SIZE, /* that of all but the last */
    ITEM_SUB_GROUP_LANE,
    ITEM_QUERIES
} item_query;

/* Lanes are given as a ulong with a bit for each. Values are scalars of 32 or 64 bits. */
typedef enum sub_group_operation {
    SUB_GROUP_SHUFFLE, /* a value, the lane to take it from, and the lanes that take part */
    SUB_GROUP_BALLOT,  /* a condition, and the lanes that take part */
    SUB_GROUP_MEET,    /* the lanes, which wait for one another and then see one another's stores */
    SUB_GROUP_MEMBERS, /* gives the lanes, where the program promises that all come here */
    SUB_GROUP_ACTIVE,  /* gives those that are here together */
    SUB_GROUP_UNIFORM  /* a value that is known to be the same in all of those */
} sub_group_operation;

typedef enum group_operation { GROUP_REDUCE, GROUP_INCLUSIVE, GROUP_EXCLUSIVE, GROUP_BROADCAST } group_operation;

enum { UNROLL_FULLY = 1 << 30 };

/* What running some code may involve. */
enum {
    EFFECT_ITEM = 1 << 0, /* asks about its work-item */
    EFFECT_GROUP = 1 << 1,
    EFFECT_BARRIER = 1 << 2,
    EFFECT_COLLECTIVE = 1 << 3, /* calls a work_group function */
    EFFECT_LOCALS = 1 << 4,     /* declares local variables */
    EFFECT_READS = 1 << 5,      /* through a pointer */
    EFFECT_WRITES = 1 << 6,
    EFFECT_ORDERED = 1 << 7, /* atomic, volatile, fenced or printing: work-items may see one another */
    EFFECT_PRINTS = 1 << 8,
    EFFECT_DOUBLE = 1 << 9,

    EFFECT_LOOPS = 1 << 10,
    EFFECT_GOTO = 1 << 11, /* has a NODE_LEAVE that was a goto */
    EFFECT_SWITCH = 1 << 12,
    EFFECT_WAITS = 1 << 13,      /* has an atomic that locks are made of */
    EFFECT_CALLS = 1 << 14,      /* calls a function that the CPU could inline */
    EFFECT_SUB_GROUP = 1 << 15,  /* can tell how its group is cut into those */
    EFFECT_EXCHANGE = 1 << 16,   /* has a NODE_SUB_GROUP */
    EFFECT_OUT_OF_STEP = 1 << 17 /* work-items may reach one barrier in different turns of a loop around it */
};

typedef struct node node;
typedef LIST(node *) node_list;

typedef struct variable {
    const char *name;
    const type *type;
    const char *type_name; /* of a kernel's parameter, as the source spells it */
    node *initializer;     /* of a static */
    size_t alignment;
    uint32_t id;     /* among the module's statics, or else its function's variables */
    bool is_static;  /* in constant or global memory, and printed at program scope */
    bool is_changed; /* after its initializer, in whole or in part */
    bool is_addressed;
    bool is_defined;                        /* of a static: not only declared extern */
    bool is_initialized;                    /* of an automatic variable, or else it is no scalar */
    const token *declared_at, *first_read;  /* only while the module is being checked */
    const struct function *last_reached_by; /* of a static; only while the module is being checked */
    bool is_stored_through;                 /* a built-in's parameter that is a pointer */
    const node *known_value;                /* of a const scalar with a constant initializer */
    struct placement *placement;            /* an emitter's notes, on its own copy */
} variable;

typedef struct function {
    const char *name;
    const char *entry_name; /* of a kernel from SPIR-V, whose name need not be an identifier */
    const type *result;
    LIST(variable *) variables; /* the parameters come first */
    size_t parameter_count;
    node *body;
    const char *file; /* NULL for a built-in */
    uint32_t line;
    uint32_t id;        /* callees have lower ones */
    uint32_t namesakes; /* how many earlier functions have its name */
    uint32_t label_count;
    unsigned effects;    /* its callees' included */
    lang_features needs; /* likewise */
    bool shares_variables;
    size_t weight;       /* roughly its nodes, were every call inlined; it stops growing at LIMIT_INLINED_NODES */
    size_t private_size; /* with its deepest callees' */
    bool is_kernel;
    size_t required_group[3];
    const char *hints; /* see `attributes` */
    uint32_t required_sub_group;
    LIST(struct function *) callees;

    /* Built-ins: a body in the target's own language, which takes the place of `body` there. */
    const char *native[LANG_OPENCL + 1];
    const char *spelling; /* how OpenCL C writes a call, with $0, $1... for the arguments, or NULL to use `body` */

    bool is_spelled_for_halves; /* `spelling` holds when its halves have become ushorts */
    uint8_t arithmetic;         /* the token of the operator that it stands for, on floating vectors or halves; or 0 */
    bool reinterprets;          /* it is an as_ function */
    uint16_t lanes_read;        /* of a swizzle: a bit for each */
    bool is_instruction;        /* processors have it for whole vectors */

    /* For the CPU (builtins/on_cpu.c). */
    bool is_out_of_line;
    bool is_expression;     /* a built-in whose body returns one, which is short and harmless in any lane */
    bool is_elementwise;    /* each component of its result comes from the same one of each operand, in the same way */
    const char *on_vectors; /* in place of `body`, on the C compiler's vectors */
    enum {
        GANG_INLINED,
        GANG_LOAD,
        GANG_STORE,
        GANG_WIDEN,
        GANG_NARROW,
        GANG_DOT,
        GANG_LIBRARY,
        GANG_QUOTIENT,
        GANG_REMAINDER
    } gang_form;
    int rounding;               /* of a store of halves, as $mode in builtins.h */
    const char *library_symbol; /* libmvec's */

    /* Only while the module is being checked. */
    const token *declared_at, *called_at;
    const char *generic_name; /* of a built-in that takes a generic pointer: how it was called */
    struct specialization *specializations;
    uint32_t unit;
    bool is_defined, is_static, is_inline;
    struct function *earlier; /* with the same name */
    bool is_overloadable;
    enum { UNVISITED, VISITING, VISITED } visit;
    size_t inlined_nodes, call_depth;
} function;

struct node {
    node_kind kind;
    uint8_t op;
    uint16_t depth;
    uint32_t count, line;
    const type *type; /* NULL for a statement */
    const char *file; /* of a statement, unless a built-in's */
    union {
        uint64_t integer; /* extended as its type's sign demands */
        double real;
        const char *string; /* as many bytes as its type has */
        variable *variable;
        function *function;
        node *target;
    };
    struct statement_notes *notes; /* an emitter's, on its own copy */
    node *child[];
};

typedef struct kernel_entry {
    lang_kernel described; /* first, so that one converts to the other */
    const function *function;
} kernel_entry;

struct lang_module {
    arena memory;
    LIST(function *) functions; /* those that kernels reach, by id */
    LIST(kernel_entry) kernels;
    LIST(variable *) statics; /* by id */
    LIST(record *) records;   /* the complete ones, each after those that it holds */
    uint32_t record_count;
    const char *log;
    lang_source unit;          /* of one that is only compiled: all that linking needs to read it again */
    LIST(slc_header) includes; /* its headers, and then the files that it read */
    bool fast_math, flushes_subnormals, needs_rounding, no_contraction;
    bool has_wide_doubles;  /* some value is a double8 or a double16 */
    lang_features features; /* of the device that it was checked for */
    lang_features needs;    /* of any kernel */
    lang_features tested;   /* those whose presence the source could tell */
};

node *node_make(arena *memory, node_kind kind, const type *t, size_t count, node *const *children);
#define NODE(memory, kind, t, ...)                                                                                     \
    node_make(memory, kind, t, sizeof((node *[]){__VA_ARGS__}) / sizeof(node *), (node *[]){__VA_ARGS__})
/* The same but for its children, which the caller replaces. */
node *node_copy(arena *memory, const node *original);
node *node_integer(arena *memory, const type *t, uint64_t value); /* wraps to fit */
node *node_real(arena *memory, const type *t, double value);
double round_to_half(double value);
node *node_variable(arena *memory, variable *v);
node *node_binary(arena *memory, int op, const type *t, node *left, node *right);
node *node_assign(arena *memory, node *to, node *value);
node *node_declare(arena *memory, variable *v, node *initializer);
node *node_block(arena *memory, const node_list *statements);

static inline bool node_is_constant(const node *n) { return n->kind == NODE_INTEGER || n->kind == NODE_REAL; }
static inline bool node_is_statement(const node *n) { return n->kind >= NODE_BLOCK; }
/* What an lvalue is a part of: a variable, an access through a pointer, or some value. */
const node *node_whole(const node *lvalue);
/* The variable that an lvalue is a part of, or NULL. */
variable *node_variable_of(const node *lvalue);
bool node_is_lvalue(const node *n);
/* The variable that a pointer plainly is, give or take an offset; or NULL. */
variable *pointer_origin(const node *pointer);
/* The variable that it plainly points into, or NULL. */
variable *pointer_target(const node *pointer);
size_t node_count(const node *n);
/* Of the node alone, and of its whole tree. Callees must have been summarized. */
unsigned node_own_effects(const node *n);
unsigned node_effects(const node *n);
/* A name in ASCII letters, digits and underscores, to follow a prefix. No two names give the same. */
const char *portable_name(arena *memory, const char *name);
void add_quoted(text *to, const char *bytes, size_t size); /* as a string literal of C */
int operator_precedence(int op); /* of a binary operator, from 1 for || up; zero for anything else */

#endif
