/* Makes the terms of an access summary (lang/access.h). Equal terms are one, constants are folded, and whatever is too
 * deep or too many is TERM_UNKNOWN, which is always sound. */
#ifndef SLUICE_LANG_ACCESS_TERMS_H
#define SLUICE_LANG_ACCESS_TERMS_H

#include "lang/access.h"
#include "lang/tree.h"

typedef lang_term_id term;

typedef struct term_notes {
    uint8_t depth;
    uint8_t curved; /* the bits of `loops` in whose counts it is not affine */
    uint16_t bucket;
} term_notes;

typedef struct term_table {
    arena *memory;
    LIST(lang_term) terms;
    LIST(term_notes) notes;
    term *buckets;
} term_table;

/* Leaves only the fixed terms. A new table is zero but for `memory`. */
void terms_reset(term_table *table);

term term_leaf(term_table *table, lang_term_kind kind, unsigned size, bool is_signed, int64_t value);
term term_constant(term_table *table, int64_t value);
term term_binary(term_table *table, lang_term_kind kind, bool is_signed, term a, term b);
/* From the result of arithmetic, or an integer of any type. */
term term_convert(term_table *table, term a, const type *to);
term term_truth(term_table *table, term a);
/* These take truths. */
term term_not(term_table *table, term a);
term term_both(term_table *table, term a, term b);
term term_either(term_table *table, term a, term b);
term term_select(term_table *table, term condition, term then, term otherwise);

bool term_is_truth(const term_table *table, term a);
bool term_is_constant(const term_table *table, term a);
/* Gives the constant that is added last, and leaves the rest in `a`. */
int64_t term_split_constant(const term_table *table, term *a);
/* Whether a condition that holds at two iterations of the loop at this depth holds at all between them. */
bool term_is_convex(const term_table *table, term condition, unsigned depth);

/* Gives the summary those terms that its accesses need, and their inputs, and renumbers the accesses' own. */
void terms_export(const term_table *table, arena *memory, lang_summary *summary, lang_access *accesses);

/* ---- bind.c: an operation on constants. False if the result is undefined, or wraps where it must not. ---- */

bool term_fold(const lang_term *operation, int64_t a, int64_t b, int64_t *result);

__extension__ typedef __int128 wide;

typedef struct wide_range {
    wide least, most;
} wide_range;

wide_range affine_range(const lang_affine *a, const lang_box *box);
/* a + factor * b */
lang_affine affine_sum(const lang_affine *a, int64_t factor, const lang_affine *b);
static inline int64_t affine_slope(const lang_affine *a, unsigned axis) {
    return a->axes >> axis & 1 ? a->slope[axis] : 0;
}
static inline bool affine_is_constant(const lang_affine *a) { return a->quality == LANG_EXACT && !a->axes; }

#endif
