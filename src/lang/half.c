/* half is a number only to the checker, which turns every operation on one into a call to a built-in. What is left of
 * the type merely moves 16 bits, so the last stage renames it to ushort, and no emitter or target need know it. */
#include "lang/compiler.h"

#include <math.h>

enum { HALF_DIGITS = 10 /* of the fraction */, HALF_LEAST_EXPONENT = -14, HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00 };

/* The exponent of the half's last place. */
static int last_place(double value) {
    return (fabs(value) < ldexp(1, HALF_LEAST_EXPONENT) ? HALF_LEAST_EXPONENT : ilogb(value)) - HALF_DIGITS;
}

double round_to_half(double value) {
    if (!isfinite(value)) return value;
    double rounded = ldexp(rint(ldexp(value, -last_place(value))), last_place(value));
    return fabs(rounded) > 65504 ? copysign(INFINITY, value) : rounded;
}

static uint64_t bits_of_half(double value) {
    uint64_t sign = signbit(value) ? 0x8000 : 0;
    if (!isfinite(value)) return sign | (isnan(value) ? HALF_NAN : HALF_INFINITY);
    int place = last_place(value), field = place + HALF_DIGITS - HALF_LEAST_EXPONENT;
    /* The leading digit of a normal number adds the last one to the exponent's field. */
    return sign | (((uint64_t)field << HALF_DIGITS) + (uint64_t)ldexp(fabs(value), -place));
}

static bool mentions_half(const type *t) {
    while (t->element) t = t->element;
    return t->kind == TYPE_HALF;
}

static const type *lower_type(arena *memory, const type *t) {
    if (!mentions_half(t)) return t;
    type *lowered = arena_copy(memory, t, sizeof *t);
    if (t->element)
        lowered->element = lower_type(memory, t->element);
    else
        lowered->kind = TYPE_USHORT;
    return lowered;
}

static void lower_node(arena *memory, node *n) {
    if (!n) return;
    if (n->kind == NODE_REAL && n->type->kind == TYPE_HALF) n->integer = bits_of_half(n->real), n->kind = NODE_INTEGER;
    if (n->type) n->type = lower_type(memory, n->type);
    for (size_t i = 0; i < n->count; i++) lower_node(memory, n->child[i]);
}

static void lower_function(arena *memory, function *f) {
    bool is_on_halves = mentions_half(f->result);
    f->result = lower_type(memory, f->result);
    for (size_t i = 0; i < f->variables.count; i++) {
        variable *v = f->variables.items[i];
        is_on_halves |= i < f->parameter_count && mentions_half(v->type);
        v->type = lower_type(memory, v->type);
    }
    if (is_on_halves && !f->is_spelled_for_halves) f->spelling = NULL; /* a driver would take them for integers */
    lower_node(memory, f->body);
}

void lower_halves(lang_module *module) {
    arena *memory = &module->memory;
    for (size_t i = 0; i < module->functions.count; i++) lower_function(memory, module->functions.items[i]);
    for (size_t i = 0; i < module->statics.count; i++) {
        variable *v = module->statics.items[i];
        v->type = lower_type(memory, v->type);
        lower_node(memory, v->initializer);
    }
    for (size_t i = 0; i < module->records.count; i++)
        for (size_t j = 0; j < module->records.items[i]->members.count; j++) {
            member *m = &module->records.items[i]->members.items[j];
            m->type = lower_type(memory, m->type);
        }
}
