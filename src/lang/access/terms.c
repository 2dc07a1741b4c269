#include "lang/access/terms.h"

#include "base/mix.h"

#include <string.h>

enum { MOST_TERMS = 1 << 15, BUCKETS = 2 * MOST_TERMS, DEEPEST_TERM = 64 };

static bool is_same(const lang_term *a, const lang_term *b) {
    return a->kind == b->kind && a->size == b->size && a->is_signed == b->is_signed && a->value == b->value &&
           !memcmp(a->operands, b->operands, sizeof a->operands);
}

static term_notes notes_for(const term_table *table, lang_term *made) {
    term_notes notes = {0};
    for (size_t i = 0; i < LENGTH_OF(made->operands); i++) {
        const term_notes *its = &table->notes.items[made->operands[i]];
        uint8_t loops = table->terms.items[made->operands[i]].loops;
        if (its->depth >= notes.depth) notes.depth = its->depth + 1;
        notes.curved |= its->curved | (made->kind == TERM_MULTIPLY ? made->loops & loops : 0);
        made->loops |= loops;
    }
    if (made->kind > TERM_MULTIPLY) notes.curved = made->loops;
    return notes;
}

static term find_or_add(term_table *table, lang_term made) {
    uint64_t hash = mix(made.kind | made.size << 8 | made.is_signed << 16, (uint64_t)made.value);
    size_t at = mix(hash, made.operands[0] | (uint64_t)made.operands[1] << 16 | (uint64_t)made.operands[2] << 32);
    for (; table->buckets[at %= BUCKETS]; at++)
        if (is_same(&table->terms.items[table->buckets[at]], &made)) return table->buckets[at];
    term_notes notes = notes_for(table, &made);
    if (table->terms.count == MOST_TERMS || notes.depth > DEEPEST_TERM) return TERM_UNKNOWN;
    notes.bucket = (uint16_t)at;
    table->buckets[at] = (term)table->terms.count;
    LIST_ADD(table->memory, table->terms, made);
    LIST_ADD(table->memory, table->notes, notes);
    return table->buckets[at];
}

void terms_reset(term_table *table) {
    if (!table->buckets) table->buckets = arena_take(table->memory, BUCKETS * sizeof *table->buckets);
    for (size_t i = 1; i < table->notes.count; i++) table->buckets[table->notes.items[i].bucket] = 0;
    table->terms.count = table->notes.count = 0;
    LIST_ADD(table->memory, table->terms, (lang_term){0});
    LIST_ADD(table->memory, table->notes, (term_notes){0});
    term_constant(table, 0);
    term_constant(table, 1);
}

term term_leaf(term_table *table, lang_term_kind kind, unsigned size, bool is_signed, int64_t value) {
    uint8_t loops = kind == TERM_ITERATION || kind == TERM_START ? 1 << value : 0;
    return find_or_add(table, (lang_term){kind, (uint8_t)size, is_signed, loops, {0}, value});
}

term term_constant(term_table *table, int64_t value) { return term_leaf(table, TERM_CONSTANT, 0, false, value); }

bool term_is_constant(const term_table *table, term a) { return table->terms.items[a].kind == TERM_CONSTANT; }

bool term_is_truth(const term_table *table, term a) {
    unsigned kind = table->terms.items[a].kind;
    return a == TERM_FALSE || a == TERM_TRUE || kind == TERM_NOT || (kind >= TERM_LESS && kind <= TERM_EITHER);
}

static term folded(term_table *table, const lang_term *made) {
    const lang_term *all = table->terms.items;
    int64_t result;
    return term_fold(made, all[made->operands[0]].value, all[made->operands[1]].value, &result)
               ? term_constant(table, result)
               : TERM_UNKNOWN;
}

int64_t term_split_constant(const term_table *table, term *a) {
    const lang_term *all = table->terms.items, *whole = &all[*a];
    if (whole->kind == TERM_CONSTANT) return *a = TERM_FALSE, whole->value;
    if (whole->kind != TERM_ADD || !term_is_constant(table, whole->operands[1])) return 0;
    *a = whole->operands[0];
    return all[whole->operands[1]].value;
}

/* Moves added constants outwards, so that neighbouring accesses differ only in them. Unknown if there are none to move.
 */
static term gather_constants(term_table *table, lang_term_kind kind, term a, term b) {
    term rest_a = a, rest_b = b;
    int64_t in_a = term_split_constant(table, &rest_a), in_b = term_split_constant(table, &rest_b), outer;
    bool is_by_constant = term_is_constant(table, b);
    if (!in_a && (is_by_constant || !in_b)) return TERM_UNKNOWN;
    if (kind == TERM_ADD ? __builtin_add_overflow(in_a, in_b, &outer)
                         : !is_by_constant || __builtin_mul_overflow(in_a, in_b, &outer))
        return TERM_UNKNOWN;
    term inner = term_binary(table, kind, false, rest_a, kind == TERM_ADD ? rest_b : b);
    term added = term_constant(table, outer);
    if (!inner || !added || !outer) return added ? inner : TERM_UNKNOWN;
    return find_or_add(table, (lang_term){.kind = TERM_ADD, .operands = {inner, added}});
}

term term_binary(term_table *table, lang_term_kind kind, bool is_signed, term a, term b) {
    bool is_sum_or_product = kind == TERM_ADD || kind == TERM_MULTIPLY;
    if (!a || !b) return TERM_UNKNOWN;
    is_signed &= kind == TERM_DIVIDE || kind == TERM_REMAINDER || kind == TERM_SHIFT_RIGHT || kind == TERM_LESS;
    lang_term made = {.kind = kind, .is_signed = is_signed, .operands = {a, b}};
    if (term_is_constant(table, a) && term_is_constant(table, b)) return folded(table, &made);
    if (term_is_constant(table, a) && is_sum_or_product) return term_binary(table, kind, false, b, a);
    int64_t value = table->terms.items[b].value;
    if (term_is_constant(table, b) && kind == TERM_SHIFT_LEFT && (uint64_t)value < 63)
        return term_binary(table, TERM_MULTIPLY, false, a, term_constant(table, INT64_C(1) << value));
    if (term_is_constant(table, b) && kind == TERM_SUBTRACT && value != INT64_MIN)
        return term_binary(table, TERM_ADD, false, a, term_constant(table, -value));
    if ((kind == TERM_ADD && b == TERM_FALSE) || (kind == TERM_MULTIPLY && b == TERM_TRUE)) return a;
    term gathered = is_sum_or_product ? gather_constants(table, kind, a, b) : TERM_UNKNOWN;
    return gathered ? gathered : find_or_add(table, made);
}

term term_convert(term_table *table, term a, const type *to) {
    if (to->kind == TYPE_BOOL) return term_truth(table, a);
    if (!a || type_bits(to) == 64 || term_is_truth(table, a)) return a;
    lang_term made = {.kind = TERM_CONVERT, .size = type_bits(to) / 8, .is_signed = is_signed(to), .operands = {a}};
    return term_is_constant(table, a) ? folded(table, &made) : find_or_add(table, made);
}

term term_truth(term_table *table, term a) {
    return term_is_truth(table, a) ? a : term_not(table, term_binary(table, TERM_EQUAL, false, a, TERM_FALSE));
}

term term_not(term_table *table, term a) {
    if (a < FIXED_TERMS) return a ? TERM_FALSE + TERM_TRUE - a : a;
    if (table->terms.items[a].kind == TERM_NOT) return table->terms.items[a].operands[0];
    return find_or_add(table, (lang_term){.kind = TERM_NOT, .operands = {a}});
}

static term connect(term_table *table, lang_term_kind kind, term deciding, term a, term b) {
    if (a == deciding || b == deciding) return deciding;
    if (a && a < FIXED_TERMS) return b;
    if (a == b || (b && b < FIXED_TERMS)) return a;
    const lang_term *left = &table->terms.items[a];
    if (left->kind == kind && (left->operands[0] == b || left->operands[1] == b)) return a;
    return find_or_add(table, (lang_term){.kind = kind, .operands = {a, b}});
}

term term_both(term_table *table, term a, term b) { return connect(table, TERM_BOTH, TERM_FALSE, a, b); }

term term_either(term_table *table, term a, term b) { return connect(table, TERM_EITHER, TERM_TRUE, a, b); }

term term_select(term_table *table, term condition, term then, term otherwise) {
    if (then == otherwise || condition == TERM_TRUE) return then;
    if (condition < FIXED_TERMS) return condition ? otherwise : TERM_UNKNOWN;
    return find_or_add(table, (lang_term){.kind = TERM_SELECT, .operands = {condition, then, otherwise}});
}

static bool is_convex(const term_table *table, term condition, unsigned loop, int *room) {
    const lang_term *t = &table->terms.items[condition];
    if (!(t->loops & loop)) return true;
    if (t->kind == TERM_BOTH)
        return --*room > 0 && is_convex(table, t->operands[0], loop, room) &&
               is_convex(table, t->operands[1], loop, room);
    if (t->kind == TERM_NOT) t = &table->terms.items[t->operands[0]];
    return t->kind == TERM_LESS &&
           !((table->notes.items[t->operands[0]].curved | table->notes.items[t->operands[1]].curved) & loop);
}

bool term_is_convex(const term_table *table, term condition, unsigned depth) {
    return is_convex(table, condition, 1U << depth, &(int){DEEPEST_TERM});
}

/* The argument block's size is a multiple of 8, and a packed member may lie across two words. */
static void export_inputs(arena *memory, lang_summary *summary) {
    LIST(lang_input) inputs = {0};
    for (const lang_term *t = summary->terms; t < summary->terms + summary->term_count; t++) {
        for (uint64_t byte = (uint64_t)t->value; t->kind == TERM_ARGUMENT && byte < (uint64_t)t->value + t->size;
             byte++) {
            if (!inputs.count || inputs.items[inputs.count - 1].offset != byte / 8 * 8)
                LIST_ADD(memory, inputs, ((lang_input){byte / 8 * 8, 0}));
            ((unsigned char *)&inputs.items[inputs.count - 1].mask)[byte % 8] = UINT8_MAX;
        }
    }
    summary->inputs = inputs.items;
    summary->input_count = inputs.count;
}

void terms_export(const term_table *table, arena *memory, lang_summary *summary, lang_access *accesses) {
    size_t count = table->terms.count;
    term *renumbered = arena_take(table->memory, count * sizeof *renumbered); /* at first, just whether it is needed */
    for (size_t i = 0; i < FIXED_TERMS; i++) renumbered[i] = true;
    for (size_t i = 0; i < summary->access_count; i++) {
        renumbered[accesses[i].offset] = renumbered[accesses[i].guard] = true;
        for (size_t k = 0; k < LANG_LOOP_DEPTH; k++) renumbered[accesses[i].loop_tests[k]] = true;
    }
    size_t needed = 0;
    for (size_t i = count; i--;) {
        needed += renumbered[i];
        for (size_t k = 0; renumbered[i] && k < 3; k++) renumbered[table->terms.items[i].operands[k]] = true;
    }
    lang_term *kept = arena_take(memory, needed * sizeof *kept);
    for (size_t i = 0; i < count; i++) {
        if (!renumbered[i]) continue;
        lang_term *next = &kept[renumbered[i] = (term)summary->term_count++];
        *next = table->terms.items[i];
        for (size_t k = 0; k < 3; k++) next->operands[k] = renumbered[next->operands[k]];
    }
    for (size_t i = 0; i < summary->access_count; i++) {
        accesses[i].offset = renumbered[accesses[i].offset];
        accesses[i].guard = renumbered[accesses[i].guard];
        for (size_t k = 0; k < LANG_LOOP_DEPTH; k++) accesses[i].loop_tests[k] = renumbered[accesses[i].loop_tests[k]];
    }
    summary->terms = kept;
    summary->accesses = accesses;
    export_inputs(memory, summary);
}
