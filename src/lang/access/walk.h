/* Makes a kernel's access summary by running it symbolically, once, with its calls followed. Private integers and
 * pointers have terms for values, and the path is the condition under which a work-item gets this far.
 *
 * A pointer that goes where the walk cannot follow, into memory or an integer, has *escaped*. One that comes from there
 * is *wild*, and an access through it counts against every parameter that escapes anywhere in the kernel. */
#ifndef SLUICE_LANG_ACCESS_WALK_H
#define SLUICE_LANG_ACCESS_WALK_H

#include "lang/access/terms.h"
#include "lang/compiler.h"

/* Parameter i has bit i % ORIGIN_BITS of a set of origins, and the last bit stands for wild pointers. */
enum { ORIGIN_BITS = 63 };
#define WILD (UINT64_C(1) << ORIGIN_BITS)

/* Zero is an unknown number, or a pointer to nothing that an argument names. */
typedef struct value {
    uint64_t origins; /* of a pointer: all that it may be derived from */
    term parameter;   /* which of those it is */
    term number;      /* an integer, or a pointer's offset in bytes */
} value;

/* A variable of a call in progress. */
typedef struct slot {
    value now;
    value then, otherwise; /* while two branches are merged */
    uint32_t pins;         /* while it has any, its value covers all that are assigned to it */
    uint32_t leaks;        /* while it has any, it may be read as wild, so what is assigned to it escapes */
    size_t change;         /* its place in `changes`, if the entry there agrees */
} slot;

typedef struct assignment {
    size_t slot;
    value value;
} assignment;

/* A variable that a loop or a switch assigns. */
typedef struct change {
    const variable *variable;
    const node *assignment; /* the only one, or NULL */
    bool is_inner;          /* declared there too */
    bool is_redirected;     /* given a pointer that is not derived from its own */
    value before;
    term step; /* what each iteration adds to it */
} change;

typedef struct jump_counts {
    size_t breaks, continues, returns;
} jump_counts;

typedef struct frame {
    const function *function;
    size_t first_slot;
    term caller_path, path; /* the second is from the call on */
    bool is_tangled;        /* here a goto or a case may lead anywhere, so no condition tells anything */
    unsigned loops;         /* around this place, in this call */
    jump_counts jumps;      /* met so far, and leading out of the construct that is being walked */
    bool has_result;
    value result;
} frame;

typedef struct walk {
    compiler *compiler;
    term_table table;
    const lang_kernel *kernel;
    const function *entry;
    frame frame;
    LIST(slot) slots;
    LIST(assignment) trail;    /* values that were overwritten, so that a branch can be undone */
    LIST(assignment) outcomes; /* of branches that wait to be merged */
    LIST(change) changes;
    LIST(lang_access) accesses;
    uint64_t escaped;
    bool is_synchronized;
    unsigned loops;                   /* around this place, in all calls */
    term loop_tests[LANG_LOOP_DEPTH]; /* as in lang_access */
    size_t depth;                     /* of the trees that are being walked */
    size_t steps, earlier_steps;      /* taken for this kernel, and for the module's others */
    const node *statement;            /* the latest that is the user's own */
    bool *reaches_memory; /* by function: whether it may use a pointer to what is neither private nor local */
} walk;

/* ---- expression.c ---- */

/* Of an expression or a statement, which may be NULL. */
value walk_node(walk *w, const node *n);
/* Whether it is of a kind whose effects the walk does not know, such as inline assembly. */
bool is_opaque(const node *n);
static inline bool may_assign_operand(const node *n, size_t index) {
    return n->kind == NODE_ASSIGN || n->kind == NODE_POSTFIX ? index == 0 : is_opaque(n);
}
bool is_tracked(const variable *v);
static inline slot *slot_of(const walk *w, const variable *v) { return &w->slots.items[w->frame.first_slot + v->id]; }
void set_slot(walk *w, size_t index, value given);
void assign_variable(walk *w, const variable *v, value given);
/* Any value of that type. */
value unknown_value(const type *t);
value merge_values(walk *w, term condition, value then, value otherwise);
/* Whether there is no time left for what can be done without. */
bool is_hurried(const walk *w);

/* ---- control.c ---- */

/* Whether it may assign anything. It may be NULL. */
bool assigns(const node *n);
/* Either may be NULL. */
value walk_branches(walk *w, term condition, const node *then, const node *otherwise);
void walk_loop(walk *w, const node *loop);
void walk_switch(walk *w, const node *n);
void walk_jump(walk *w, const node *jump);
/* Its arguments are in the slots from `first_slot` on. */
value walk_function(walk *w, const function *f, size_t first_slot);

/* ---- grid_stride.c ---- */

/* As lang_summary has it. */
bool is_grid_stride(arena *scratch, const function *kernel);

/* ---- record.c ---- */

void record_access(walk *w, value address, size_t size, size_t alignment, bool writes);
/* One that may be made anywhere in what the pointer points into. */
void record_possible_access(walk *w, value pointer, bool writes);

#endif
