/* Decides which sums of products round once, on CUDA.
 *
 * Left to themselves, NVRTC and ptxas decide that after inlining and scheduling, so one kernel could round differently
 * in each of its variants and in each fused kernel. They are therefore told to contract nothing, and the choice is made
 * here from the function's own tree. A sum or difference becomes an fma if an operand is a product, the left one first.
 * That product may be negated, and may come through a variable that holds nothing else, or from a function that
 * returns nothing else. Those then have the two factors in its place. */
#include "lang/emit/printer.h"

/* ---- Products ---- */

static bool contracts(const printer *p) { return p->target == LANG_CUDA && !p->module->no_contraction; }

static bool is_real(const type *t) { return t && (t->kind == TYPE_FLOAT || t->kind == TYPE_DOUBLE); }

/* Of floating-point arithmetic with so many operands, or zero. */
static int operator_of(const node *n, size_t count) {
    if (n->count != count) return 0;
    if (n->kind == NODE_CALL) return n->function->arithmetic;
    return (n->kind == NODE_BINARY || n->kind == NODE_UNARY) && is_real(n->type) ? n->op : 0;
}

static const node *without_casts(const node *n) {
    while (n->kind == NODE_CAST && n->type->kind == n->child[0]->type->kind &&
           n->type->lanes == n->child[0]->type->lanes)
        n = n->child[0];
    return n;
}

static bool is_product(const printer *p, const node *n) {
    n = without_casts(n);
    return operator_of(n, 2) == '*' || (n->kind == NODE_CALL && returns_factors(p, n->function));
}

static bool returns_only_products(const printer *p, const node *n, bool *has_any) {
    if (!n || !node_is_statement(n)) return true;
    if (n->kind == NODE_RETURN) return *has_any = n->child[0] && is_product(p, n->child[0]);
    for (size_t i = 0; i < n->count; i++)
        if (!returns_only_products(p, n->child[i], has_any)) return false;
    return true;
}

void find_returned_factors(printer *p) {
    if (!contracts(p)) return;
    p->returns_factors = arena_take(&p->memory, p->module->functions.count * sizeof(bool));
    for (size_t id = 0; id < p->module->functions.count; id++) {
        const function *f = p->module->functions.items[id];
        bool has_any = false;
        p->returns_factors[id] = f->file && returns_only_products(p, f->body, &has_any) && has_any;
    }
}

const char *factors_type(printer *p, const type *t) {
    p->needs_fma[t->kind][t->lanes] = true;
    return arena_format(&p->memory, "slc_factors<%s>", declaration(p, type_plain(&p->memory, t), ""));
}

typedef struct addend {
    const node *whole;
    const node *factors; /* a product, a variable that holds factors, or NULL */
    bool is_negated;     /* of those */
} addend;

static addend addend_of(const printer *p, const node *whole) {
    addend found = {whole, without_casts(whole), false};
    for (; operator_of(found.factors, 1) == '-'; found.factors = without_casts(found.factors->child[0]))
        found.is_negated = !found.is_negated;
    const node *n = found.factors;
    if (!is_product(p, n) && !(n->kind == NODE_VARIABLE && holds_factors(p, n->variable))) found.factors = NULL;
    return found;
}

/* ---- Variables ---- */

typedef struct tally {
    uint32_t products, reads;
    bool has_others;
} tally;

static void count_uses(const printer *p, const node *n, tally *by_id) {
    if (!n) return;
    const node *assignment = n->kind == NODE_EVALUATE && n->child[0]->kind == NODE_ASSIGN ? n->child[0] : NULL;
    const variable *set = n->kind == NODE_DECLARE ? n->variable
                          : assignment && !assignment->op && assignment->child[0]->kind == NODE_VARIABLE
                              ? assignment->child[0]->variable
                              : NULL;
    const node *value = !set ? NULL : assignment ? assignment->child[1] : n->child[0];
    if (value && !set->is_static && is_product(p, value)) {
        by_id[set->id].products++;
        count_uses(p, value, by_id);
        return;
    }
    const variable *changed = value                                               ? set
                              : n->kind == NODE_ASSIGN || n->kind == NODE_POSTFIX ? node_variable_of(n->child[0])
                                                                                  : NULL;
    if (changed && !changed->is_static) by_id[changed->id].has_others = true;
    if (n->kind == NODE_VARIABLE && !n->variable->is_static) by_id[n->variable->id].reads++;
    for (size_t i = 0; i < n->count; i++) count_uses(p, n->child[i], by_id);
}

/* A product that is read several times stays rounded, since programs rely on each reader seeing one value. */
void find_held_factors(printer *p, const function *f) {
    if (!contracts(p)) return;
    p->is_returning_factors = !f->is_kernel && returns_factors(p, f);
    tally *by_id = arena_take(&p->memory, f->variables.count * sizeof *by_id);
    count_uses(p, f->body, by_id);
    p->holds_factors = arena_take(&p->memory, f->variables.count * sizeof(bool));
    for (size_t i = f->parameter_count; i < f->variables.count; i++) {
        const variable *v = f->variables.items[i];
        const tally *uses = &by_id[v->id];
        p->holds_factors[v->id] = uses->products && uses->reads <= uses->products && !uses->has_others &&
                                  !v->is_addressed && !v->type->space && !(v->type->qualifiers & QUALIFIER_VOLATILE);
    }
}

/* ---- Expressions ---- */

void print_factors(printer *p, const node *n) {
    n = without_casts(n);
    const char *pair = factors_type(p, n->type);
    if (n->kind == NODE_VARIABLE) {
        put(p, variable_name(p, n->variable));
    } else if (operator_of(n, 2) != '*') {
        print_call(p, n);
    } else {
        put_format(p, "%s{", pair);
        print_argument(p, n->child[0]);
        put(p, ", ");
        print_argument(p, n->child[1]);
        put(p, "}");
    }
}

/* The operands keep their order, in case that matters to calls in them. */
static void print_fma(printer *p, addend product, const node *other, bool is_product_first, bool negates_product,
                      bool negates_other) {
    put_format(p, "slc_fma<%d, %d>(", product.is_negated != negates_product, negates_other);
    if (is_product_first) print_factors(p, product.factors), put(p, ", ");
    print_argument(p, other);
    if (!is_product_first) put(p, ", "), print_factors(p, product.factors);
    put(p, ")");
}

static bool is_repeatable(const node *n) {
    if (!n) return true;
    if (n->kind == NODE_ASSIGN || n->kind == NODE_POSTFIX ||
        node_own_effects(n) & (EFFECT_WRITES | EFFECT_ORDERED | EFFECT_BARRIER | EFFECT_COLLECTIVE | EFFECT_EXCHANGE))
        return false;
    for (size_t i = 0; i < n->count; i++)
        if (!is_repeatable(n->child[i])) return false;
    return true;
}

static bool print_assignment(printer *p, const node *n) {
    const node *place = n->child[0], *value = n->child[1];
    if (place->kind == NODE_VARIABLE && holds_factors(p, place->variable)) {
        put_format(p, "%s = ", variable_name(p, place->variable));
        print_factors(p, value);
        return true;
    }
    if ((n->op != '+' && n->op != '-') || !is_real(place->type) || value->type->kind != place->type->kind) return false;
    addend product = addend_of(p, value);
    if (!product.factors || !is_repeatable(place)) return false;
    print_assigned(p, place);
    put(p, " = ");
    print_fma(p, product, place, true, n->op == '-', false);
    return true;
}

bool print_contracted(printer *p, const node *n) {
    if (!contracts(p)) return false;
    if (n->kind == NODE_ASSIGN) return print_assignment(p, n);
    if (n->kind == NODE_VARIABLE ? holds_factors(p, n->variable)
                                 : n->kind == NODE_CALL && returns_factors(p, n->function)) {
        put(p, "slc_product(");
        print_factors(p, n);
        put(p, ")");
        return true;
    }
    int op = operator_of(n, 2);
    if (op != '+' && op != '-') return false;
    addend left = addend_of(p, n->child[0]), right = addend_of(p, n->child[1]);
    if (left.factors)
        print_fma(p, left, right.whole, true, false, op == '-');
    else if (right.factors)
        print_fma(p, right, left.whole, false, op == '-', false);
    return left.factors || right.factors;
}

/* ---- The functions that those call ---- */

/* `p` negates the product, and `s` what is added to it. */
#define FMA "template <bool p, bool s> static __device__ __forceinline__ $T slc_fma"
#define FMA_HEAD FMA "(slc_factors<$T> x, $T z) "
#define TURNED FMA "($T z, slc_factors<$T> x) { return slc_fma<p, s>(x, z); }\n"
#define PRODUCT_HEAD "static __device__ __forceinline__ $T slc_product(slc_factors<$T> x) "

static const char of_reals[] =
    FMA_HEAD "{ return fma$f(p ? -x.a : x.a, x.b, s ? -z : z); }\n" TURNED PRODUCT_HEAD "{ return x.a * x.b; }\n";

/* Halves are ushorts here, and go two at a time. */
static const char of_halves[] =
    "template <bool p, bool s> static __device__ __forceinline__ void slc_fma2(ushort a0, ushort a1, ushort b0, "
    "ushort b1, ushort &z0, ushort &z1) {\n"
    "    asm(\"{.reg .b32 a, b, z; mov.b32 a, {%2, %3}; mov.b32 b, {%4, %5}; mov.b32 z, {%0, %1};\"\n"
    "        \"xor.b32 a, a, %6; xor.b32 z, z, %7; fma.rn.f16x2 z, a, b, z; mov.b32 {%0, %1}, z;}\"\n"
    "        : \"+h\"(z0), \"+h\"(z1) : \"h\"(a0), \"h\"(a1), \"h\"(b0), \"h\"(b1), \"n\"(p * 0x80008000), \"n\"(s * "
    "0x80008000));\n"
    "}\n" FMA_HEAD "{\n"
    "    z ^= s << 15, x.a ^= p << 15;\n"
    "    asm(\"fma.rn.f16 %0, %1, %2, %0;\" : \"+h\"(z) : \"h\"(x.a), \"h\"(x.b));\n"
    "    return z;\n"
    "}\n" TURNED PRODUCT_HEAD "{ asm(\"mul.rn.f16 %0, %0, %1;\" : \"+h\"(x.a) : \"h\"(x.b)); return x.a; }\n";

static void print_for_vector(printer *p, type_kind kind, unsigned lanes) {
    const char *vector = declaration(p, type_vector(kind, lanes), ""), *scalar = declaration(p, type_scalar(kind), "");
    put(p, fill_in(p, FMA_HEAD "{\n", "T", &vector));
    for (unsigned i = 0; i < lanes; i++) {
        if (kind == TYPE_USHORT && i + 1 < lanes) {
            put_format(p, "    slc_fma2<p, s>(x.a.s%x, x.a.s%x, x.b.s%x, x.b.s%x, z.s%x, z.s%x);\n", i, i + 1, i, i + 1,
                       i, i + 1);
            i++;
        } else {
            put_format(p, "    z.s%x = slc_fma<p, s>(slc_factors<%s>{x.a.s%x, x.b.s%x}, z.s%x);\n", i, scalar, i, i, i);
        }
    }
    put(p, fill_in(p, "    return z;\n}\n" TURNED PRODUCT_HEAD "{\n", "T", &vector));
    for (unsigned i = 0; i < lanes; i++)
        put_format(p, "    x.a.s%x = slc_product(slc_factors<%s>{x.a.s%x, x.b.s%x});\n", i, scalar, i, i);
    put(p, "    return x.a;\n}\n");
}

void print_fma_functions(printer *p) {
    static const type_kind kinds[] = {TYPE_FLOAT, TYPE_DOUBLE, TYPE_USHORT};
    for (size_t k = 0; k < LENGTH_OF(kinds); k++) {
        bool *needed = p->needs_fma[kinds[k]], has_scalar = false;
        for (unsigned lanes = 0; lanes <= MAX_LANES; lanes++) {
            if (!needed[lanes]) continue;
            const char *values[] = {declaration(p, type_scalar(kinds[k]), ""), kinds[k] == TYPE_FLOAT ? "f" : ""};
            if (!p->out.size) put(p, "template <typename T> struct slc_factors { T a, b; };\n");
            if (!has_scalar) put(p, fill_in(p, kinds[k] == TYPE_USHORT ? of_halves : of_reals, "Tf", values));
            has_scalar = true;
            if (lanes > 1) print_for_vector(p, kinds[k], lanes);
        }
    }
}
