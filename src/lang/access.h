/* A kernel's access summary: what it may read and write through each pointer parameter, where, and under which
 * conditions. It is made once, when the source is checked, and serves in two steps.
 *
 * The summary is symbolic. Offsets and guards are terms over the integer arguments, the range, the work-item's ids and
 * the iteration numbers of the loops around the access. What depends on anything else, such as memory, is unknown.
 * Binding it to one launch makes each term an affine function of ids and iterations, where it is one.
 *
 * It is sound both ways. Every access through a pointer derived from a parameter is covered by a listed one whose guard
 * is not false. Where a guard is true, the access is made, provided that the kernel ends. */
#ifndef SLUICE_LANG_ACCESS_H
#define SLUICE_LANG_ACCESS_H

#include "lang/lang.h"

/* ---- The summary ---- */

/* A term's value is 64 bits in two's complement, or unknown. An unknown operand makes the result unknown, unless the
 * other operands of BOTH, EITHER or SELECT decide it. Truth is 0 or 1. */
typedef enum lang_term_kind {
    TERM_OPAQUE,    /* always unknown */
    TERM_CONSTANT,  /* `value` */
    TERM_ARGUMENT,  /* `size` bytes, at offset `value` in the argument block */
    TERM_ITEM,      /* the item_query (tree.h) `size`, in dimension `value` */
    TERM_ITERATION, /* counts from zero, in the loop that is `value` loops deep */
    TERM_START,     /* that count's first value */
    TERM_CONVERT,   /* to `size` bytes */
    TERM_NOT,
    TERM_ADD,
    TERM_SUBTRACT,
    TERM_MULTIPLY,
    TERM_DIVIDE,
    TERM_REMAINDER,
    TERM_SHIFT_LEFT,
    TERM_SHIFT_RIGHT,
    TERM_AND,
    TERM_OR,
    TERM_XOR,
    TERM_LESS,
    TERM_EQUAL,
    TERM_BOTH,
    TERM_EITHER,
    TERM_SELECT /* condition, then, else */
} lang_term_kind;

/* An index into the summary's terms. Operands come before their users, and these three come first. */
typedef uint16_t lang_term_id;
enum { TERM_UNKNOWN, TERM_FALSE, TERM_TRUE, FIXED_TERMS };

typedef struct lang_term {
    uint8_t kind, size;
    bool is_signed;
    uint8_t loops; /* a bit for each depth whose count it depends on. Such a term is unknown where it would wrap. */
    lang_term_id operands[3];
    int64_t value;
} lang_term;

enum { LANG_LOOP_DEPTH = 3 /* loops whose iterations terms can count */ };

typedef struct lang_access {
    uint32_t parameter;
    lang_term_id offset; /* in bytes, from the argument's address */
    lang_term_id guard;
    /* By depth, for each loop whose body it is in: the test that ends the loop once it is false. Or unknown. */
    lang_term_id loop_tests[LANG_LOOP_DEPTH];
    uint32_t size, alignment;
    bool writes;          /* else it reads. An update is a read and then a write. */
    bool is_synchronized; /* it is atomic or volatile, or may come after such an access or a fence */
    uint32_t line;
    const char *file;
} lang_access;

/* Bytes of the argument block that terms depend on: of the 8 at `offset`, those in `mask`. */
typedef struct lang_input {
    uint64_t offset, mask;
} lang_input;

struct lang_summary {
    const lang_term *terms;
    const lang_access *accesses; /* in the order in which a work-item first comes to them; equal ones are listed once */
    const lang_input *inputs;
    size_t term_count, access_count, input_count;
    bool follows_pointers; /* that it finds in memory or makes from integers, so it may reach what no argument names */
    /* It is one loop of the form `for (...; i < n; i += ...)`, and what a turn does depends on nothing but `i`, the
     * arguments and memory. Whether `i` starts and steps as it should depends on the launch: see lang_count_turns. */
    bool is_grid_stride;
};

/* ---- Binding it to a launch ---- */

/* The variables of a bound term: three local ids, three group ids, and an iteration number for each depth of loop.
 * A kernel that does not use its group is taken to have groups of one, whose ids are its work-items' less the offset.
 */
enum { AXIS_LOCAL = 0, AXIS_GROUP = 3, AXIS_LOOP = 6, LANG_AXES = AXIS_LOOP + LANG_LOOP_DEPTH };

typedef struct lang_box {
    int64_t low[LANG_AXES], high[LANG_AXES]; /* inclusive */
} lang_box;

typedef enum lang_quality {
    LANG_NOT_AFFINE, /* or unknown */
    LANG_MAY_WRAP,   /* right, except where some conversion in it wraps */
    LANG_EXACT       /* right throughout the box */
} lang_quality;

typedef struct lang_affine {
    int64_t constant, slope[LANG_AXES];
    uint32_t axes; /* a bit for each slope that is set; the others count as zero */
    lang_quality quality;
} lang_affine;

typedef struct lang_launch {
    const lang_kernel *kernel;
    const unsigned char *block; /* of arguments (base/arguments.h) */
    size_t dimensions;
    const size_t *size, *offset; /* three of each, and no size is zero */
    const uint32_t *group;
} lang_launch;

/* All of its work-items, and 2^31 iterations of each loop. A caller that knows a loop to be shorter may say so, and
 * will then find more terms exact. */
lang_box lang_whole_box(const lang_launch *launch);
/* Gives each of the summary's terms its value over the box. In a box of one point, all that is known is exact. */
void lang_bind(const lang_launch *launch, const lang_box *box, lang_affine *values);

/* ---- Which work-items touch which bytes ---- */

/* All that one access may touch in one launch. Offsets are in bytes from the argument's address, and ids count from
 * zero whatever the range's offset. */
typedef struct lang_touch {
    uint32_t parameter;
    bool writes, is_bounded, is_regular;
    int64_t low[3], high[3]; /* inclusive: no work-item outside these makes it */
    int64_t first, end;      /* if it is bounded */
    /* If it is regular, a work-item stays within `width` bytes from `start`, plus each of its ids times that
     * dimension's step, plus some multiple of `period`. */
    int64_t start, width, step[3], period;
    bool is_in_loop;
    bool is_by_first; /* in a footprint by groups: only each group's first work-item makes it */
} lang_touch;

/* Gives how many touches it has listed. There is room for one for each access, and in `scratch` for each term. */
size_t lang_footprint(const lang_launch *launch, lang_affine *scratch, lang_touch *touches);
/* The same for a launch of one dimension, with its groups in place of work-items. No touch has a period. */
size_t lang_footprint_by_groups(const lang_launch *launch, lang_affine *scratch, lang_touch *touches);
/* For a launch of one dimension whose kernel `is_grid_stride`. If the work-items' counters take each value from `first`
 * on once, in the order of their ids and then of their turns, it gives how many values those are. Otherwise zero. */
size_t lang_count_turns(const lang_launch *launch, lang_affine *scratch, int64_t *first);
/* For launches over one range, where `second`'s argument lies `distance` bytes after `first`'s. True only if no byte is
 * touched by one work-item through the first and by another through the second. */
bool lang_meet_within_items(const lang_touch *first, const lang_touch *second, int64_t distance);

/* ---- Judging a launch ---- */

/* A buffer argument. The caller fills in all but the verdict. */
typedef struct lang_range {
    size_t parameter;
    slc_access access;
    bool is_overlapped; /* by another argument, through which its bytes may be fetched or written */
    uintptr_t start;    /* its address, as far as alignment goes */
    size_t size, rows, pitch;
    enum {
        LANG_FITS,
        LANG_MAY_USE_MORE, /* it may write what is SLC_READ, or read what is SLC_DISCARD and never written */
        LANG_MISUSES,      /* it surely does either, or makes a misaligned access */
        LANG_MISMATCHES    /* it surely reaches outside, or reads what is SLC_DISCARD before writing it */
    } verdict;
} lang_range;

/* Gives verdicts up to the first of the last two kinds. For that one it has found a work-item that commits the fault,
 * and returns SLC_INVALID with a message that names both. It may miss a fault, but never finds one that is not there.
 */
slc_status lang_judge(const lang_launch *launch, lang_range *ranges, size_t count);

#endif
