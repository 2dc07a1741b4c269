/* The calls that are not inlined for a gang, and that it makes for all lanes at once. */
#include "lang/cpu/gang.h"
#include "lang/host.h"

#include <string.h>

/* ---- Built-ins that are one expression ---- */

static leaves evaluate_body(gang *g, const function *f, const leaves *arguments) {
    const leaves *outer = g->arguments;
    g->arguments = arguments;
    leaves result = gang_evaluate(g, f->body->child[0]->child[0]);
    g->arguments = outer;
    /* A leaf may still be the name of a variable, which the caller may be about to change. */
    leaves copy = make_leaves(g, result.count);
    for (size_t i = 0; i < copy.count; i++)
        copy.leaf[i] = *result.leaf[i].text == 'g' ? copy_value(g, result.leaf[i]) : result.leaf[i];
    return copy;
}

/* The same function of the operands as they lie in memory. NULL unless that is how each is at hand. */
static value *evaluate_interleaved(gang *g, const function *f, const leaves *arguments, size_t *varying,
                                   double *saving) {
    leaves *chunks = arena_take(g->memory, f->parameter_count * sizeof *chunks);
    for (size_t i = 0; i < f->parameter_count; i++) {
        if (!arguments[i].interleaved && !are_uniform(arguments[i])) return NULL;
        *varying += arguments[i].interleaved != NULL;
        *saving += arguments[i].transposing_cost;
    }
    if (!*varying) return NULL;
    for (size_t i = 0; i < f->parameter_count; i++)
        chunks[i] = (leaves){.count = arguments[i].count, .leaf = interleave(g, arguments[i])};
    return evaluate_body(g, f, chunks).leaf;
}

/* Both forms of the result are printed, and the C compiler drops the one that nothing uses. */
static leaves evaluate_expression(gang *g, const function *f, const leaves *arguments) {
    double serial_cost = g->serial_cost, cost = g->cost, saving = 0;
    size_t varying = 0;
    value *chunks = f->is_elementwise ? evaluate_interleaved(g, f, arguments, &varying, &saving) : NULL;
    leaves result;
    if (chunks && varying > 1) { /* it is cheaper to transpose than they are */
        g->cost -= saving;
        result = deinterleave(g, chunks, f->result->lanes);
    } else {
        g->cost = cost, g->serial_cost = serial_cost;
        result = evaluate_body(g, f, arguments);
        result.interleaved = chunks, result.transposing_cost = saving;
    }
    /* A work-item on its own has instructions for its vectors. */
    if (f->is_elementwise)
        g->serial_cost = serial_cost + (g->serial_cost - serial_cost) / (f->result->lanes < 8 ? f->result->lanes : 8);
    return result;
}

static leaves evaluate_dot(gang *g, const function *f, const leaves *arguments) {
    if (!arguments[0].interleaved || !arguments[1].interleaved) return evaluate_body(g, f, arguments);
    size_t count = arguments[0].count;
    leaves sum = make_leaves(g, count);
    g->cost -= arguments[0].transposing_cost + arguments[1].transposing_cost;
    for (size_t i = 0; i < count; i++)
        sum.leaf[i] = gang_arithmetic(g, '*', arguments[0].interleaved[i], arguments[1].interleaved[i]);
    for (sum = deinterleave(g, sum.leaf, count); count > 1; count /= 2)
        for (size_t i = 0; i < count / 2; i++)
            sum.leaf[i] = gang_arithmetic(g, '+', sum.leaf[2 * i], sum.leaf[2 * i + 1]);
    return (leaves){.count = 1, .leaf = sum.leaf};
}

/* ---- Halves ---- */

const char *widen_halves(gang *g, const char *halves) {
    g->printer->converts_halves = true;
    return format(g, "slc_widen%u(%s)", g->lanes, halves);
}

const char *narrow_floats(gang *g, value floats, const char *rounding) {
    g->printer->converts_halves = true;
    return format(g, "slc_narrow%u(%s, %s)", g->lanes, gang_spread(g, floats).text, rounding);
}

static value convert_halves(gang *g, const function *f, const leaves *arguments) {
    value v = gang_spread(g, arguments[0].leaf[0]);
    charge(g, 3, 2);
    if (f->gang_form == GANG_WIDEN)
        return define_varying(
            g, TYPE_FLOAT, widen_halves(g, format(g, "__builtin_convertvector(%s, slc_ushort_x%u)", v.text, g->lanes)));
    return define_varying(g, TYPE_UINT,
                          format(g, "__builtin_convertvector(%s, %s)", narrow_floats(g, v, arguments[1].leaf[0].text),
                                 vector_type(g, TYPE_UINT)));
}

/* ---- libmvec ---- */

static value call_library(gang *g, const function *f, const leaves *arguments) {
    value x = gang_spread(g, arguments[0].leaf[0]),
          y = f->parameter_count > 1 ? gang_spread(g, arguments[1].leaf[0]) : x;
    charge(g, 30, 30);
    return define_varying(g, x.kind,
                          format(g, "slc_library%zu(%s, %s, %s, %s)", f->parameter_count, scalar_type(g, x.kind),
                                 f->library_symbol, x.text, y.text));
}

/* ---- Instructions ---- */

/* A loop over the lanes would become the same, but costs the compiler far more time. NULL if none is known. */
static const char *instruction_for(gang *g, const function *f, const leaves *arguments) {
    static const char *const rows[][2] = {
        {"slc_sqrt_", "sqrtp$k256($x)"},      {"slc_fma_", "vfmaddp$k256($x, $y, $z)"},
        {"slc_rint_", "roundp$k256($x, 4)"},  {"slc_floor_", "roundp$k256($x, 9)"},
        {"slc_ceil_", "roundp$k256($x, 10)"}, {"slc_trunc_", "roundp$k256($x, 11)"}};
    const char *values[4] = {f->result->kind == TYPE_FLOAT ? "s" : "d"};
    if (!f->is_instruction || f->reinterprets || !is_floating(f->result)) return NULL;
    bool copies_sign = !strncmp(f->name, "slc_copysign_", strlen("slc_copysign_"));
    if (copies_sign || !strncmp(f->name, "slc_fabs_", strlen("slc_fabs_"))) {
        const char *bits = vector_type(g, type_as_unsigned(f->result)->kind);
        const char *size = gang_spread(g, arguments[0].leaf[0]).text;
        const char *sign = copies_sign ? gang_spread(g, arguments[1].leaf[0]).text : "{0}";
        return format(g, "slc_select(%s, %s, %s, %s, (%s)%s)", vector_type(g, f->result->kind), bits,
                      f->result->kind == TYPE_FLOAT ? "~0U >> 1" : "~0UL >> 1", size, bits, sign);
    }
    for (size_t i = 0; i < LENGTH_OF(rows) && type_size(f->result) * g->lanes == 32 && host_has_fma(); i++) {
        if (strncmp(f->name, rows[i][0], strlen(rows[i][0])) != 0) continue;
        for (size_t k = 0; k < f->parameter_count; k++) values[1 + k] = gang_spread(g, arguments[k].leaf[0]).text;
        return format(g, "__builtin_ia32_%s", fill_in(g->printer, rows[i][1], "kxyz", values));
    }
    return NULL;
}

bool call_together(gang *g, const function *f, const leaves *arguments, leaves *result) {
    bool varies = false;
    for (size_t i = 0; i < f->parameter_count; i++) varies |= !are_uniform(arguments[i]);
    if (f->gang_form == GANG_DOT) {
        *result = evaluate_dot(g, f, arguments);
    } else if (f->is_expression) {
        *result = evaluate_expression(g, f, arguments);
    } else if (f->gang_form == GANG_QUOTIENT || f->gang_form == GANG_REMAINDER) {
        if (!varies) return false;
        *result = make_leaves(g, 1);
        result->leaf[0] =
            divide_safely(g, f->gang_form == GANG_QUOTIENT ? '/' : '%', arguments[0].leaf[0], arguments[1].leaf[0]);
    } else if (f->gang_form && varies) {
        *result = make_leaves(g, 1);
        result->leaf[0] = (f->gang_form == GANG_LIBRARY ? call_library : convert_halves)(g, f, arguments);
    } else {
        const char *instruction = varies ? instruction_for(g, f, arguments) : NULL;
        if (!instruction) return false;
        charge(g, 2, 2);
        *result = make_leaves(g, 1);
        result->leaf[0] = define_varying(g, f->result->kind, instruction);
    }
    return true;
}
