/* Settles how a light kernel's gangs round, so that they give the same bits alone as in a fused kernel (fused.c), and
 * in whichever turn of a grid-stride loop.
 *
 * A C compiler contracts a product and a sum if it happens to find them in one block, which depends on what it has
 * unswitched, merged and hoisted around them. Here a product that is itself an operand of a sum becomes an fma. Every
 * other product or quotient has -0 added, in a way that no compiler sees through. That changes no value, contracted or
 * not, and leaves nothing for a later sum to take. */
#include "lang/access.h"
#include "lang/cpu/gang.h"
#include "lang/host.h"

bool may_be_fused(const printer *p, const kernel_entry *kernel) {
    /* Nodes. More arithmetic hides the loads and stores that fusing saves, and settling it costs about a tenth. */
    enum { HEAVIEST = 400 };
    const lang_kernel *k = &kernel->described;
    return host_has_fma() && !p->module->fast_math && !k->cooperates && !k->communicates && !k->shares_variables &&
           !k->required_group[0] && !(k->needs & LANG_HAS_GENERIC) && k->weight <= HEAVIEST &&
           !(kernel->function->effects & EFFECT_SUB_GROUP) &&
           (!(kernel->function->effects & EFFECT_LOOPS) || k->summary->is_grid_stride);
}

static const char *fma_function(gang *g, value like) {
    size_t bytes = g->lanes * type_size(type_scalar(like.kind));
    if (is_uniform(like)) return like.kind == TYPE_FLOAT ? "__builtin_fmaf" : "__builtin_fma";
    if (bytes == 64) return "slc_fma_x8";
    return format(g, "__builtin_ia32_vfmaddp%c%s", like.kind == TYPE_FLOAT ? 's' : 'd', bytes == 32 ? "256" : "");
}

static void contract(gang *g, int op, value a, value b, value sum) {
    const value *factors = a.factors ? a.factors : b.factors;
    value operands[] = {factors[0], factors[1], a.factors ? b : a};
    for (size_t i = 0; i < LENGTH_OF(operands) && is_varying(sum); i++) operands[i] = gang_spread(g, operands[i]);
    gang_line(g, "%s = %s(%s%s, %s, %s%s);", sum.text, fma_function(g, sum), op == '-' && !a.factors ? "-" : "",
              operands[0].text, operands[1].text, op == '-' && a.factors ? "-" : "", operands[2].text);
}

value settle_rounding(gang *g, int op, value a, value b, value result) {
    if ((op == '+' || op == '-') && (a.factors || b.factors)) contract(g, op, a, b, result);
    if (op == '*' || op == '/') /* the second, since it may become a product */
        gang_line(g, "%s += -(%s)(int)(slc_at.range.dimensions >> 32);", result.text, scalar_type(g, result.kind));
    if (op == '*') result.factors = arena_copy(g->memory, (value[]){copy_value(g, a), copy_value(g, b)}, 2 * sizeof a);
    return result;
}

leaves as_rounded(gang *g, leaves values) {
    leaves made = values;
    made.leaf = arena_copy(g->memory, values.leaf, values.count * sizeof(value));
    for (size_t i = 0; i < made.count; i++) made.leaf[i].factors = NULL;
    if (values.interleaved) made.interleaved = as_rounded(g, (leaves){values.count, .leaf = values.interleaved}).leaf;
    return made;
}
