/* How a kernel runs on the CPU. An entry loops over the work-items of a group, several at a time where that
 * pays (gang.h) and otherwise one by one. At a barrier each stores what it will still need in its frame, notes
 * where it stopped and gives way to the next; the loop then starts another round.
 * Gangs do without that where a whole group plainly goes the same way (stretches.c).
 * Where work-items have no gangs, the turns of their loops may (turns.c).
 * A kernel that does not use its group takes whole rows of its box as groups. */
#ifndef SLUICE_LANG_CPU_CPU_H
#define SLUICE_LANG_CPU_CPU_H

#include "lang/emit/printer.h"

typedef LIST(variable *) variable_list;

/* Statements are numbered in the order of the text, and these are such numbers. */
typedef struct lifetime {
    uint32_t declared, first_use, last_use, last_change;
    uint32_t home; /* its value means nothing outside the block or declaration that begins here */
    bool crosses;  /* it is needed on both sides of some barrier */
} lifetime;

typedef struct statement_notes {
    uint32_t begin, end;       /* its own number, and the first after all that it holds */
    uint32_t outermost_target; /* the least `begin` of itself and the blocks that it leaves */
    uint32_t barrier;          /* if it is one: which, from 1 */
    bool holds_barrier;
    /* At a barrier: afterwards; and of those, since the barrier before. Of a stretch: within it. */
    variable_list needed, changed;
    bool is_divergent; /* the lanes of a gang may finish it at different times; of an expression, with different values
                        */
    bool walks_rows;   /* a loop, as in gang_rows.c */
    bool is_serial;    /* a gang runs it a lane at a time */
    struct gang *gang; /* of a loop's turns, or NULL */
} statement_notes;

/* One way to run a kernel. */
typedef struct cpu_version {
    const kernel_entry *kernel;
    function *flat;
    lifetime *lifetimes; /* by the variable's id */
    uint32_t barriers;
    bool has_rounds;    /* a loop of its own for each barrier that work-items go on from */
    bool has_stretches; /* in place of barriers */
    bool has_exchanges; /* among its barriers */
    unsigned lanes;
    struct gang *gang;   /* if there is more than one lane */
    unsigned turn_lanes; /* the most that any of its loops has, or zero */
    uint32_t turn_names; /* that their gangs have used */
    /* In the copy that such a gang has: what is then one for each lane is the counter, and what lives in the loop. */
    const node *loop;
    const variable *counter;
} cpu_version;

/* lifetimes.c: flattens the kernel, inlining at least the calls that have one of `effects`, and fills in the notes. */
cpu_version prepare_version(printer *p, const kernel_entry *kernel, unsigned effects);

void survey_version(printer *p, cpu_version *version); /* again, after a change to the tree */
bool mentions(const node *n, const variable *v);

/* fused.c: replaces a grid-stride loop by its first turn, where it can. */
void take_one_turn(printer *p, cpu_version *version);

/* webs.c: gives each separate use of a variable a variable of its own. */
void split_into_webs(printer *p, cpu_version *version);

/* stretches.c: leaves a kernel its barriers if work-items may go different ways around one. */
void cut_into_stretches(printer *p, cpu_version *version);
/* A common value. Work-items with a greater get_local_id(0) skip the statement. NULL if none is known. */
const node *last_local_x(const node *statement);

/* turns.c: for a version with all calls inlined and no barriers. False if no loop gets a gang. */
bool gang_turns(printer *p, cpu_version *version);

/* A block's `op`. What a stretch declares stays in scope after it. */
enum { BLOCK_IS_STRETCH = 1, BLOCK_IS_ORDERED };
static inline bool is_ordered(const node *n) { return n->kind == NODE_BLOCK && n->op == BLOCK_IS_ORDERED; }
static inline bool is_stretch(const node *n) { return n->kind == NODE_BLOCK && n->op == BLOCK_IS_STRETCH; }

/* stack_size.c: a generous estimate of the bytes of stack that a call of the version's entry takes. */
size_t stack_needed(printer *p, const cpu_version *version);

/* entry.c */
/* Reals from `least` to below `limit` convert to the type, or to int on the way to a narrower one. Any other, and a
 * NaN, gives `least`, as x86 does for signed types. */
typedef struct integer_range {
    const char *least, *limit;
} integer_range;
integer_range range_of_conversion(type_kind to);
const char *frame_name(printer *p, const cpu_version *version);
void print_total(printer *p, const variable *running);
/* Between the stores and the loads that a barrier needs. */
void print_yield(printer *p, const node *barrier);

/* sub_group.c, for work-items that run one by one. The second and third go around a work-item's code. */
void print_sub_group_prelude(printer *p);
void open_sub_groups(printer *p, const cpu_version *version);
void close_sub_groups(printer *p);
void print_exchange(printer *p, const node *barrier); /* in place of print_yield */

/* checked.c */
void print_checked_prelude(printer *p);
void print_checked_step(printer *p, lang_cpu_step step); /* nothing, unless the code is checked */
void print_checked_local(printer *p, const variable *v); /* once it has its address */
void print_barrier_check(printer *p, const char *frame);

/* gang.c. False if gangs cannot run the kernel, or would be no faster. */
bool gang_plan(printer *p, cpu_version *version);
void gang_plan_turns(printer *p, cpu_version *version, const node *loop); /* leaves the gang in the loop's notes */
/* Whether its work-items cannot tell one another apart, or fill no gang. */
bool works_alone(const cpu_version *version);
/* Whether the C compiler has no say in how its gangs round. */
bool gang_is_settled(const cpu_version *version);
void gang_print_frame(const cpu_version *version); /* its members */
void gang_print_variables(const cpu_version *version);
void gang_print_body(const cpu_version *version);
/* gang_rounding.c: as far as can be told before it has gangs. */
bool may_be_fused(const printer *p, const kernel_entry *kernel);
/* prelude.c */
void print_cpu_prelude(printer *p);

static inline bool has_frames(const cpu_version *version) { return version->barriers || version->has_stretches; }

static inline bool lives_in(const cpu_version *version, const variable *v, const node *statement) {
    uint32_t home = version->lifetimes[v->id].home;
    return home > statement->notes->begin && home < statement->notes->end && v->type->space != SPACE_LOCAL;
}

static inline bool is_per_item(const cpu_version *version, const variable *v) {
    return !v->is_static && v->id >= version->flat->parameter_count && v->type->space != SPACE_LOCAL &&
           !v->placement->is_shared && (!version->loop || v == version->counter || lives_in(version, v, version->loop));
}

/* With AVX-512, gcc up to 14.2 gives the wrong lanes for some constant permutations of eight doubles. Any use of a
 * double8's lanes may be optimized into one, so such a module is built without AVX-512. In other modules only a
 * sub-group's shuffles and the vectorizer could make one, and the prelude sees to those. */
bool avoids_avx512(const lang_module *module);

#endif
