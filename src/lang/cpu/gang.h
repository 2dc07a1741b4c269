/* Runs neighbouring work-items, or a loop's turns, as a gang: one in each lane of the C compiler's vector types.
 *
 * One walk of the tree both learns and prints. It is repeated, and its text thrown away, until it learns
 * nothing new: which values are the same in every lane or step evenly from lane to lane, and so stay scalars;
 * where lanes part ways, and so need a mask; and which statements are quicker a lane at a time.
 * Code that has effects never runs with an empty mask. */
#ifndef SLUICE_LANG_CPU_GANG_H
#define SLUICE_LANG_CPU_GANG_H

#include "lang/cpu/cpu.h"

enum { MOST_LEAVES = 256 };

typedef enum shape_kind { SHAPE_UNSET, SHAPE_UNIFORM, SHAPE_LINEAR, SHAPE_VARYING } shape_kind;

typedef struct shape {
    shape_kind kind;
    /* Linear: lane l holds the first lane's value plus l times this. Varying: it often does, unless this is zero. */
    int64_t stride;
    bool is_aligned; /* the first lane's is a multiple of the gang's size, and the stride is at most one */
    bool is_exact;   /* linear without wrapping around, so also once it is widened */
} shape;

/* What is known of `linear / constant`, give or take a uniform value: lane l holds first + (phase + l) / divisor. */
typedef struct quotient {
    const char *first, *phase, *holds; /* scalars; the rest is so only where the last is true */
    unsigned divisor;
} quotient;

/* A scalar in each lane. Pointers are ulongs, and a vector's lanes are never narrower than int. */
typedef struct value {
    shape shape;
    type_kind kind;
    const char *text; /* a name or a constant: of the vector if it varies, and else of the first lane */
    bool is_known;
    uint64_t known;
    const quotient *quotient;    /* or NULL */
    const struct value *factors; /* the two of a product that a sum is to contract, or NULL */
    const char *all,
        *none; /* of a mask or a truth: scalar tests that hold only if all lanes are on, or none; or NULL */
} value;

/* A value of any type, taken apart into its scalars. */
typedef struct leaves {
    size_t count;
    value *leaf;
    value *interleaved;      /* the same as it lies in memory (gang_transpose.c), if that is at hand */
    double transposing_cost; /* which has been charged, and is saved if only that form is used */
} leaves;

typedef struct leaf_layout {
    type_kind kind;
    size_t offset;
} leaf_layout;
typedef LIST(leaf_layout) layout;

typedef enum storage {
    STORAGE_SEPARATE, /* a C variable for each leaf, each with its own shape */
    STORAGE_ARRAY,    /* an array of vectors: its leaves are alike, and some subscript is not constant */
    STORAGE_MEMORY    /* an array of its own type, a whole copy a lane */
} storage;

typedef struct gang_variable {
    storage storage;
    layout layout;    /* empty if it has too many leaves */
    value *leaf;      /* separate: each one's name, and the shape of all that is stored there */
    leaves initial;   /* of one that never changes, for what is known of it beyond its leaves */
    double frequency; /* of its declaration */
    bool is_blended;  /* an array that is stored to under a mask, which reads what was there */
    bool is_summed;   /* a shared one that a stretch only adds reals to */
} gang_variable;

/* Where an lvalue is: among a variable's leaves, or else in memory. */
typedef struct place {
    const type *type;
    const variable *variable;
    size_t first;     /* leaf */
    const char *base; /* a `char *`, the same in every lane; or a ulong, if `index` holds whole addresses */
    value index;      /* adds leaves to `first`, or `scale` bytes to `base`; unset if there is none */
    size_t scale;
    bool holds_halves; /* whose values are floats */
    bool is_register;  /* a fused kernel's temporary */
    int rounding;
} place;

/* A stretch of code with a mask of its own. */
typedef struct region {
    struct region *outer;
    const char *mask; /* NULL if all lanes are on */
    uint32_t opened_at;
    uint32_t owns_from; /* no other lanes will read a variable whose home is here or later */
    /* Nor one that is last used before `closed_at`, if its home is in the loop that begins at `loop`. */
    uint32_t closed_at, loop;
    uint32_t end;       /* the label to skip to when the mask is empty */
    const node *target; /* the block whose region this is */
    const char *left;   /* the lanes that have left that block */
    bool is_escaped;    /* lanes leave for a block further out */
} region;

typedef struct gang {
    printer *printer;
    arena *memory;
    const cpu_version *version;
    unsigned lanes;
    gang_variable *variables; /* by id */
    region *region;
    const leaves *arguments;   /* of the built-in whose expression is being evaluated, or NULL */
    struct row_walk *row_walk; /* of the innermost loop, or NULL */
    uint32_t loop;             /* where that begins, or zero */
    size_t copied_nodes;       /* printed a second time, for gangs whose lanes are all on */
    LIST(const char *) live_masks, frame_masks;
    uint32_t names, earlier_names; /* the second are of other gangs in the same function */
    bool has_learned, is_deciding, has_doubles;
    bool walks_tiles;          /* its groups have several rows */
    bool settles_rounding;     /* as in gang_rounding.c */
    bool has_scalar_code;      /* which the C compiler rounds as it likes */
    bool is_seldom_run;        /* the code has a copy for the usual case */
    bool is_outside_stretches; /* so the code runs once for the group */
    /* Estimates, in simple instructions, of the code so far and of running it a lane at a time. */
    double cost, serial_cost, frequency;
    jmp_buf give_up;
} gang;

static inline _Noreturn void give_up(gang *g) { longjmp(g->give_up, 1); }
static inline bool is_uniform(value v) { return v.shape.kind <= SHAPE_UNIFORM; }
static inline bool is_varying(value v) { return v.shape.kind == SHAPE_VARYING; }
static inline bool are_uniform(leaves values) {
    for (size_t i = 0; i < values.count; i++)
        if (!is_uniform(values.leaf[i])) return false;
    return true;
}
#define format(g, ...) arena_format((g)->memory, __VA_ARGS__)
#define gang_line(g, ...) print_line((g)->printer, __VA_ARGS__)

/* `serial` is for one lane. */
static inline void charge(gang *g, double cost, double serial) {
    g->cost += cost * g->frequency;
    g->serial_cost += serial * g->lanes * g->frequency;
}

/* ---- gang.c ---- */

void declare_variable(gang *g, const variable *v, bool in_frame);

/* ---- gang_value.c: each operation is printed at once, as the definition of a new name ---- */

type_kind leaf_kind(const type *scalar);
const char *scalar_type(gang *g, type_kind kind);
const char *vector_type(gang *g, type_kind kind);
const char *stored_vector(gang *g, type_kind kind); /* as it lies in memory */
const char *type_of_value(gang *g, value v);
value known_value(gang *g, type_kind kind, uint64_t number);
value zero_value(gang *g, type_kind kind);
value define_uniform(gang *g, type_kind kind, const char *expression);
value define_varying(gang *g, type_kind kind, const char *expression);
value copy_value(gang *g, value v);
value gang_spread(gang *g, value v); /* the same, as a vector */
/* `v` in the lane that the C expression names. */
const char *in_lane(gang *g, value v, const char *lane);
/* `pattern` for each lane, with commas between, and the lane's number for "$l". */
const char *for_lanes(gang *g, const char *pattern);
value number_of(gang *g, value mask, type_kind kind);                                /* 0 or 1 */
const char *resize_lanes(gang *g, const char *vector, type_kind from, type_kind to); /* of stored vectors */
value convert_value(gang *g, value v, type_kind to);
value reinterpret_value(gang *g, value v, type_kind to); /* as many bits */
value gang_arithmetic(gang *g, int op, value a, value b);
/* For integers, and a divisor that may be anything. */
value divide_safely(gang *g, int op, value a, value b);
/* A truth is a uniform int, or a mask: all bits or none in each lane. */
value compare_values(gang *g, int op, value a, value b);
/* C expressions that hold only if all lanes of a truth are on, or none. They may fail to, next to an overflow. */
const char *surely_all(gang *g, value truth);
const char *surely_none(gang *g, value truth);
value mask_of(gang *g, value truth);
value select_value(gang *g, value truth, value then, value otherwise);
const char *bits_of(gang *g, const char *mask); /* one a lane; `mask` may be NULL */

/* ---- gang_rounding.c ---- */

/* For `result = a op b` on reals, which has just been printed. */
value settle_rounding(gang *g, int op, value a, value b, value result);
/* The same values, for a use that must not be contracted with them. */
leaves as_rounded(gang *g, leaves values);

/* ---- fused.c ---- */

/* Gives `in_memory`, which is `pointer[index]`, unless that is a temporary in a register. */
place place_in_register(gang *g, const node *pointer, value index, place in_memory);
leaves load_register(gang *g, place at);
void store_register(gang *g, place at, value v);

/* ---- gang_variable.c ---- */

size_t count_leaves(const type *t); /* more than MOST_LEAVES if it holds a union */
layout layout_of(gang *g, const type *t);
leaves make_leaves(gang *g, size_t count);
void prepare_variables(gang *g);
/* Which stride is likely is not learned, only whether one is. So that a walk repeats the last, each begins with this.
 */
void forget_guesses(gang *g);
/* Of an array or a copy in memory. */
const char *storage_name(gang *g, const variable *v);
size_t copy_alignment(const variable *v); /* of each lane's copy in memory */
place place_of_variable(gang *g, const variable *v);
place place_at(gang *g, value pointer, const type *t);
place part_of_place(gang *g, place whole, const node *selector); /* a member or a lane */
place step_place(gang *g, place first, value index);             /* to another element of its type */
value address_of_place(gang *g, place at);
leaves load_place(gang *g, place at);
void store_place(gang *g, place at, leaves values);
/* With a uniform index, or none. */
void store_leaf(gang *g, place at, size_t leaf, value v, bool is_masked);
size_t leaves_before(const node *selector);
value scaled_offset(gang *g, value index, size_t scale);

/* ---- gang_memory.c ---- */

/* An lvalue. The address need not be aligned, as in a packed struct. */
const char *scalar_at(gang *g, type_kind kind, const char *address);
/* As a `char *`, with `index` for the place's own. */
const char *address_in_lane(gang *g, place at, value index, const char *lane);
bool is_gathered(place at); /* whether a load would go lane by lane */
leaves load_from_memory(gang *g, place at);
void store_to_memory(gang *g, place at, leaves values);

/* ---- gang_expression.c ---- */

leaves gang_evaluate(gang *g, const node *n);
value evaluate_truth(gang *g, const node *n);
/* Whether it is short, and harmless in lanes that are off. */
bool is_speculable(const node *n);

/* ---- gang_statement.c ---- */

void gang_run_body(gang *g);
bool has_stores(const node *n); /* of any kind */
const char *define_mask(gang *g, const char *expression);
const char *current_mask(gang *g); /* never NULL */

void move_variable(gang *g, const variable *v, bool to_frame);

/* ---- gang_stretch.c ---- */

/* Around a stretch's statements. */
void open_stretch(gang *g, const node *stretch);
void close_stretch(gang *g, const node *stretch);
/* Gives false unless `combine` adds reals, in a stretch. */
bool add_to_sum(gang *g, const variable *running, const function *combine, value operand);
const char *combine_lanes(gang *g, const char *combine, value v, unsigned first, unsigned step);

/* gang.c: of the processor's widest registers. */
size_t vector_bytes(const printer *p);

/* ---- gang_transpose.c ---- */

/* `pattern` is as for for_lanes, and gives an index into the two. */
value shuffle_pair(gang *g, value a, value b, const char *pattern);
unsigned shuffling_width(const gang *g, type_kind kind); /* the lanes among which a shuffle is quick */
/* `count` is a power of two. */
leaves deinterleave(gang *g, value *chunks, size_t count);
value *interleave(gang *g, leaves values);

/* ---- gang_rows.c ---- */

/* NULL unless the loop is simple enough. */
struct row_walk *begin_row_walk(gang *g, const node *loop);
/* For one that `walks_rows`. It leaves the last few turns to the plain loop. */
void run_blocks_of_turns(gang *g, struct row_walk *w, void (*run_turn)(gang *g, const node *loop));
/* load_place, for the element `index` of `pointer`. */
leaves load_along_row(gang *g, const node *load, const node *pointer, const node *index, place at);

/* ---- gang_call.c ---- */

/* False if it must be called for each lane, or once. */
bool call_together(gang *g, const function *f, const leaves *arguments, leaves *result);
/* These are of the texts of vectors of ushort. */
const char *widen_halves(gang *g, const char *halves);
const char *narrow_floats(gang *g, value floats, const char *rounding);

/* ---- sub_group.c ---- */

value permute_lanes(gang *g, value v, value from);
value evaluate_exchange(gang *g, const node *n);

/* ---- gang_serial.c ---- */

/* Around code for one lane, `slc_lane`, which runs for each that is on. */
void open_lanes(gang *g);
/* A copy that such code may subscript. */
value to_array(gang *g, value v);
/* For a pointer, the argument is the index of its place among `pointees`. */
leaves call_in_lanes(gang *g, const function *f, leaves *arguments, const place *pointees);
/* The k of `for (; k < end; k++)`, if it is an int or a uint. Else NULL. */
const variable *loop_counter(const node *loop);
/* The cost of getting a statement's variables in and out; negative if it cannot run a lane at a time. */
double serial_overhead(gang *g, const node *statement);
void print_serially(gang *g, const node *statement);

#endif
