/* The grammar is written as templates, in which $ and a letter is filled in:
 *   T  the type at hand      U  its unsigned form       S  its scalar       n  a small number
 *   e  an expression of it   s  one of its scalar type  i  a uint           c  a condition
 *   v  the variable at hand  k  a fresh name            u  a uint that is the same throughout the group
 *   b  statements that work-items may run apart         B  statements that the group runs together */
#include "differential/generate.h"

#include "differential/probe.h"

enum { VARIABLES = 10, EXPRESSION_DEPTH = 3, STATEMENT_DEPTH = 3 };

typedef struct type {
    scalar element;
    unsigned width;
} type;

typedef struct generator {
    FILE *out;
    uint64_t random;
    type variables[VARIABLES];
    unsigned names;
} generator;

/* What a template is filled in with. */
typedef struct place {
    type of;
    unsigned variable, name;
    int expression_depth, statement_depth; /* left */
} place;

// clang-format off
static const char *const INTEGERS[] = {
    "($T)($e ^ $e)", "($T)($e & ~$e)", "($T)($e | $s)", "($T)($e << $e)", "($T)($e >> $i)", "($T)($e / ($T)($e & ($S)15 | ($S)1))",
    "($T)($e % ($T)($e & ($S)63 | ($S)1))", "min($e, $e)", "max($e, $s)", "rotate($e, $e)", "add_sat($e, $e)", "sub_sat($e, $e)",
    "hadd($e, $e)", "mul_hi($e, $e)", "popcount($e)", "clz($e)", "bitselect($e, $e, $e)", "as_$T(abs_diff($e, $e))",
    "($T)($c ? $e : $e)",
};
static const char *const INTEGER_SCALARS[] = {
    "($T)((ulong)$e + $e)", "($T)((ulong)$e * $e)", "($T)($i - $i)", "($T)$c", "($T)(-(ulong)$e)", "($T)mixed($i, $i)",
};
static const char *const INTEGER_VECTORS[] = {
    "as_$T(as_$U($e) + as_$U($e))", "as_$T(as_$U($e) * as_$U($e))", "as_$T(-as_$U($e))", "as_$T($e < $e)",
    "as_$T($e == $s || !$e)", "($e > $e ? $e : $e)", "select($e, $e, as_$U($e))", "($T)($s)",
};
/* Leaves are at most 2^15 and depth is bounded, so nothing but a half overflows. */
static const char *const REALS[] = {
    "($e + $e)", "($e - $s)", "($e * $e)", "(-$e)", "fabs($e)", "floor($e)", "rint($e)", "fmin($e, $e)", "fma($e, ($T)$n, $e)",
    "($e * ($S)0.375f)", "($e < $e ? $e : $e)", "($c ? $e : $e)",
};
static const char *const CONDITIONS[] = {
    "($s < $s)", "($s >= $s)", "($i & 1)", "($i % 3 != 0)", "(lid < $n)", "($c && $c)", "($c || $c)", "(!$c)", "($u & 2)",
};
static const char *const UNIFORMS[] = {
    "same", "(same >> $n)", "((uint)get_group_id(0) + $n)", "(uint)in[$n]", "(same * 7 + (uint)get_group_id(0))",
};
static const char *const SIMPLE[] = {
    "cells[$i % 4] += $i;", "pair.low = $i;", "pair.high[$i & 1] ^= $i;", "*(($c) ? &pair.low : cells + 1) -= $i;",
    "bump(&cells[$i % 4], $i);", "plain = $n;", "plain += $u;",
};
static const char *const APART[] = {
    "if ($c) {$b}", "if ($c) {$b} else {$b}",
    "for (uint $k = $i % 5; $k; $k--) {$b cells[$k % 4] += $k; }",
    "for (int $k = 0; $k < 3; $k++) {$b if ($c) continue;$b if ($c) break; }",
    "{ int $k = 0; do {$b} while (++$k < 4 && $c); }",
    "switch ($i % 5) { case 0:;$b case 1:;$b break; default:;$b case 3:;$b}",
    "if ($c) goto $k;$b $k:;",
};
static const char *const TOGETHER[] = {
    "shared[lid] = $i; barrier(CLK_LOCAL_MEM_FENCE); cells[$n % 4] ^= shared[$i % GROUP]; barrier(CLK_LOCAL_MEM_FENCE);",
    "{ uint $k = $i; pair.low += exchanged(shared, $k, $u) + $k; }",
    "atomic_add(&total, $i); barrier(CLK_LOCAL_MEM_FENCE); same += total; barrier(CLK_LOCAL_MEM_FENCE);",
    "same = same * 5 + $u;",
    "if ($u & 4) {$B} else {$B}",
    "for (uint $k = $u % 4; $k < 4; $k++) {$B plain += $k; }",
    "for (uint $k = 0; $k < 3; $k++) {$B if (($u + $k) % 4 == 0) break;$B}",
    "if ($u % 16 == 0) { out[0] = plain + cells[0]; return; }",
};
// clang-format on

static unsigned below(generator *g, size_t bound) { return job_random(&g->random) % bound; }
#define PICK(g, choices) (choices)[below(g, COUNT_OF(choices))]

static void expand(generator *g, const char *pattern, place at);

static void write_type(generator *g, scalar element, unsigned width) {
    fprintf(g->out, "%s%.0u", SCALAR_NAMES[element], width > 1 ? width : 0);
}

/* Any variable, with its lanes picked and converted to suit. */
static void write_variable(generator *g, type as) {
    unsigned chosen = below(g, VARIABLES);
    type from = g->variables[chosen];
    fputs("convert_", g->out);
    write_type(g, as.element >= HALF && from.element < HALF ? SHORT : as.element, as.width);
    fputs(from.element >= HALF && as.element < HALF ? "_sat_rte((" : "((", g->out);
    write_type(g, from.element, as.width);
    fprintf(g->out, ")(v%u%s", chosen, from.width > 1 ? ".s" : "");
    for (unsigned i = 0; from.width > 1 && i < as.width; i++) fprintf(g->out, "%x", below(g, from.width));
    fputs("))", g->out);
}

static void write_leaf(generator *g, place at) {
    static const char *const OTHERS[] = {"($T)($S)$n",
                                         "($T)($S)lid",
                                         "($T)($S)(short)plain",
                                         "($T)($S)(short)$u",
                                         "($T)($S)(short)cells[$n % 4]",
                                         "($T)($S)(short)pair.low"};
    if (below(g, 3) == 0) {
        expand(g, PICK(g, OTHERS), at);
        return;
    }
    expand(g, "convert_$T(", at);
    write_variable(g, at.of);
    fputc(')', g->out);
}

static void write_expression(generator *g, type of, place at) {
    at.of = of;
    if (at.expression_depth-- <= 0 || below(g, 4) == 0)
        write_leaf(g, at);
    else if (of.element >= HALF)
        expand(g, PICK(g, REALS), at);
    else if (below(g, 2))
        expand(g, PICK(g, INTEGERS), at);
    else
        expand(g, of.width > 1 ? PICK(g, INTEGER_VECTORS) : PICK(g, INTEGER_SCALARS), at);
}

static void write_assignment(generator *g, place at) {
    at.variable = below(g, VARIABLES);
    at.of = g->variables[at.variable];
    expand(g, "$v", at);
    if (at.of.width > 1 && below(g, 2)) { /* one lane, or two that differ */
        unsigned first = below(g, at.of.width), second = below(g, at.of.width);
        fprintf(g->out, first == second ? ".s%x" : ".s%x%x", first, second);
        at.of.width = first == second ? 1 : 2;
    }
    if (at.of.element == HALF) /* it may have overflowed, and clamp need not take a NaN */
        expand(g, " = fmin(fmax($e, ($S)-1e4f), ($S)1e4f);", at);
    else if (at.of.element >= HALF)
        expand(g, " = clamp($e, ($S)-1e4f, ($S)1e4f);", at);
    else
        expand(g, below(g, 2) ? " ^= $e;" : " = $e;", at);
}

static void write_statements(generator *g, place at, bool together, unsigned count) {
    bool may_nest = at.statement_depth-- > 0;
    while (count--) {
        unsigned kind = below(g, 8);
        fprintf(g->out, "\n%*s", 4 * (STATEMENT_DEPTH - at.statement_depth), "");
        at.name = g->names++;
        at.of = g->variables[below(g, VARIABLES)];
        at.expression_depth = 1;
        if (kind < 3 && together && may_nest)
            expand(g, PICK(g, TOGETHER), at);
        else if (kind >= 3 && kind < 5 && may_nest)
            expand(g, PICK(g, APART), at);
        else if (kind == 5)
            expand(g, PICK(g, SIMPLE), at);
        else
            at.expression_depth = 1 + (int)below(g, EXPRESSION_DEPTH), write_assignment(g, at);
    }
}

static void fill_in(generator *g, char letter, place at) {
    switch (letter) {
    case 'T': write_type(g, at.of.element, at.of.width); break;
    case 'U': write_type(g, integer_like(at.of.element, false), at.of.width); break;
    case 'S': write_type(g, at.of.element, 1); break;
    case 'n': fprintf(g->out, "%u", below(g, GENERATED_VALUES)); break;
    case 'e': write_expression(g, at.of, at); break;
    case 's': write_expression(g, (type){at.of.element, 1}, at); break;
    case 'i': write_expression(g, (type){UINT, 1}, at); break;
    case 'c': expand(g, at.expression_depth-- < 0 ? CONDITIONS[0] : PICK(g, CONDITIONS), at); break;
    case 'u': expand(g, PICK(g, UNIFORMS), at); break;
    case 'v': fprintf(g->out, "v%u", at.variable); break;
    case 'k': fprintf(g->out, "k%u", at.name); break;
    default: write_statements(g, at, letter == 'B', 1 + below(g, 2)); break;
    }
}

static void expand(generator *g, const char *pattern, place at) {
    for (const char *c = pattern; *c; c++)
        if (*c == '$')
            fill_in(g, *++c, at);
        else
            fputc(*c, g->out);
}

void generate_preamble(FILE *out) {
    fprintf(out,
            "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
            "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
            "#pragma OPENCL FP_CONTRACT OFF\n"
            "#define GROUP %d\n"
            "uint mixed(uint a, uint b) { if (a & 1) return a + b; while (b > 1000) b /= 37; return a * b; }\n"
            "void bump(uint *cell, uint by) { *cell = *cell * 3 + by; }\n"
            "uint exchanged(local uint *shared, uint mine, uint distance) {\n"
            "    shared[get_local_id(0)] = mine;\n"
            "    barrier(CLK_LOCAL_MEM_FENCE);\n"
            "    uint theirs = shared[(get_local_id(0) + distance) %% GROUP];\n"
            "    barrier(CLK_LOCAL_MEM_FENCE);\n"
            "    return theirs;\n"
            "}\n",
            GENERATED_GROUP);
}

static void declare_variable(generator *g, unsigned index) {
    static const unsigned WIDTHS[] = {1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4, 4, 8, 16};
    type of = {CHAR + below(g, DOUBLE), 0};
    of.width = PICK(g, WIDTHS);
    g->variables[index] = of;
    expand(g, "\n    $T $v = ($T)(", (place){.of = of, .variable = index});
    for (unsigned i = 0; i < of.width; i++)
        fprintf(g->out, "%s(%s)%s(mine[%u] >> %u)", i ? ", " : "", SCALAR_NAMES[of.element],
                of.element >= HALF ? "(char)" : "", index, 3 * i);
    fputs(");", g->out);
}

static void write_result(generator *g, unsigned index) {
    type of = g->variables[index];
    fprintf(g->out, "\n    out[%u] = 0", index);
    for (unsigned i = 0; i < of.width; i++) {
        fprintf(g->out, " + %uul * (ulong)(long)(%s v%u", 2 * i + 1, of.element >= HALF ? "65536.0 *" : "", index);
        fprintf(g->out, of.width > 1 ? ".s%x)" : ")", i);
    }
    fputc(';', g->out);
}

void generate_kernel(FILE *out, uint64_t seed) {
    generator g = {.out = out, .random = seed};
    fprintf(out,
            "kernel void random_%llu(global const ulong *in, global ulong *out, uint first) {\n"
            "    local uint shared[GROUP], total;\n"
            "    const uint lid = get_local_id(0);\n"
            "    global const ulong *mine = in + get_global_id(0) * %d;\n"
            "    uint same = in[get_group_id(0)], plain = 1, cells[4] = {lid, 2};\n"
            "    struct { uint low, high[2]; } pair = {3, {4, lid}};\n"
            "    out += first + get_global_id(0) * %d;\n"
            "    if (lid == 0) total = 0;\n"
            "    barrier(CLK_LOCAL_MEM_FENCE);",
            (unsigned long long)seed, GENERATED_VALUES, GENERATED_VALUES);
    for (unsigned i = 0; i < VARIABLES; i++) declare_variable(&g, i);
    write_statements(&g, (place){.statement_depth = STATEMENT_DEPTH}, true, 10);
    for (unsigned i = 0; i < VARIABLES; i++) write_result(&g, i);
    fputs("\n    out[10] = upsample(cells[0], cells[1]), out[11] = upsample(cells[2], cells[3]);"
          "\n    out[12] = upsample(pair.high[0], pair.high[1]), out[13] = pair.low, out[14] = plain, out[15] = "
          "same;\n}\n",
          out);
}
