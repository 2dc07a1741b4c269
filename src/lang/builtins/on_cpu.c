/* The forms that built-ins have on the CPU beside their bodies: on the C compiler's own vectors, for work-items that
 * run one by one, and as operations that gangs know. The functions that these texts call are in cpu/prelude.c. */
#include "lang/builtins/builtins.h"
#include "lang/host.h"
#include "lang/parse/parser.h"

#include <string.h>

static const char *vector_name(compiler *c, type_kind kind, size_t lanes) {
    return arena_format(&c->scratch, "slc_%s%zu", type_kind_name(kind == TYPE_HALF ? TYPE_USHORT : kind), lanes);
}

void give_operator_cpu_form(compiler *c, function *f, int op) {
    const type *t = f->variables.items[0]->type;
    const char *result = vector_name(c, f->result->kind, t->lanes), *sign = token_spelling(op), *value;
    f->is_elementwise = true;
    if (t->kind == TYPE_HALF) return;
    if (f->parameter_count == 1)
        value = op == '!' ? "x == 0" : op == '-' ? "-x" : "~x";
    else if (op == TOKEN_AND || op == TOKEN_OR)
        value = op == TOKEN_AND ? "(x != 0) & (y != 0)" : "(x != 0) | (y != 0)";
    else if (op == TOKEN_SHIFT_LEFT || op == TOKEN_SHIFT_RIGHT)
        value = arena_format(&c->scratch, "x %s __builtin_convertvector(y & %u, %s)", sign, type_bits(t) - 1, result);
    else if (is_integer(t) && (op == '/' || op == '%'))
        return;
    else
        value = arena_format(&c->scratch, "x %s y", sign);
    f->on_vectors = arena_format(c->memory, "return (%s)(%s);", result, value);
}

/* ---- Memory ---- */

static void describe_move(compiler *c, const builtin_request *r, function *f, bool stores) {
    size_t lanes = r->type->lanes;
    bool of_halves = strstr(r->name, "half");
    if (lanes == 3 || (of_halves && (r->type->kind != TYPE_FLOAT || !host_converts_halves()))) return;
    /* Inlining turns a pointer to a private array back into its name, which keeps it out of memory. */
    if (r->parameters[r->count - 1]->element->space == SPACE_PRIVATE) return;
    f->gang_form = stores ? GANG_STORE : GANG_LOAD;
    f->rounding = r->mode;
    if (lanes < (of_halves ? 4 : 2)) return;
    const char *stored = vector_name(c, of_halves ? TYPE_USHORT : r->type->kind, lanes);
    const char *widen = of_halves ? arena_format(&c->scratch, "slc_widen%zu", lanes) : "";
    const char *value = of_halves ? arena_format(&c->scratch, "slc_narrow%zu(x, %d)", lanes, r->mode) : "x";
    f->on_vectors = stores ? arena_format(c->memory, "%s v = %s; __builtin_memcpy(z + y * %zu, &v, sizeof v);", stored,
                                          value, lanes)
                           : arena_format(c->memory, "%s v; __builtin_memcpy(&v, y + x * %zu, sizeof v); return %s(v);",
                                          stored, lanes, widen);
}

/* ---- Halves and conversions ---- */

static void describe_half_conversion(const builtin_request *r, function *f, bool narrows) {
    if (r->type->kind != TYPE_FLOAT || !host_converts_halves()) return;
    f->native[LANG_CPU] =
        narrows ? "return slc_narrow4((slc_floats4){x}, y)[0];" : "return slc_widen4((slc_halves4){x})[0];";
    f->gang_form = narrows ? GANG_NARROW : GANG_WIDEN;
    f->is_instruction = true;
}

static const char *half_arithmetic(compiler *c, const builtin_request *r) {
    static const char *const names[] = {"__add", "__subtract", "__multiply", "__divide", "mad"};
    size_t lanes = r->type->lanes == 3 ? 4 : r->type->lanes;
    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        if (strcmp(r->name, names[i]) != 0) continue;
        const char *last = r->count == 3 ? arena_format(&c->scratch, " + slc_widen%zu(z)", lanes) : "";
        return arena_format(c->memory, "return slc_narrow%zu(slc_widen%zu(x) %c slc_widen%zu(y)%s, 0);", lanes, lanes,
                            "+-*/*"[i], lanes, last);
    }
    return NULL;
}

static const char *conversion(compiler *c, const builtin_request *r) {
    type_kind from = r->type->kind, to = r->result->kind;
    size_t lanes = r->type->lanes == 3 ? 4 : r->type->lanes;
    if (from == TYPE_HALF || to == TYPE_HALF) {
        if (lanes < 4 || !host_converts_halves() || (from != TYPE_FLOAT && to != TYPE_FLOAT)) return NULL;
        return to == TYPE_HALF ? arena_format(c->memory, "return slc_narrow%zu(x, %d);", lanes, r->mode)
                               : arena_format(c->memory, "return slc_widen%zu(x);", lanes);
    }
    if (r->saturates || r->mode > 0 || (is_floating(r->type) && is_integer(r->result))) return NULL;
    return arena_format(c->memory, "return __builtin_convertvector(x, %s);", vector_name(c, to, r->type->lanes));
}

/* ---- libmvec ---- */

/* Its errors are at most 4 ulp, which OpenCL allows for these. A single value goes the same way, so that no result
 * depends on whether its work-item ran in a gang. */
static void describe_library_call(compiler *c, const builtin_request *r, function *f) {
    static const char names[] = " acos acosh asin asinh atan atan2 cosh erf erfc hypot pow sinh tan tanh ";
    bool is_float = r->type->kind == TYPE_FLOAT;
    if (!strstr(names, arena_format(&c->scratch, " %s ", r->name))) return;
    const char *entry = arena_format(c->memory, "_ZGVdN%d%s_%s%s", is_float ? 8 : 4, r->count == 2 ? "vv" : "v",
                                     r->name, is_float ? "f" : "");
    if (!host_has_vector_function(entry)) return;
    f->gang_form = GANG_LIBRARY;
    f->library_symbol = entry;
    f->native[LANG_CPU] = arena_format(
        c->memory,
        "typedef %s V __attribute__((vector_size(32))); V %s(V%s) __attribute__((const)); return %s(x - (V){0}%s)[0];",
        type_kind_name(r->type->kind), entry, r->count == 2 ? ", V" : "", entry, r->count == 2 ? ", y - (V){0}" : "");
}

void give_cpu_forms(compiler *c, const builtin_request *r, function *f) {
    bool is_lifted = r->row->shape == LIFTED && is_vector(r->type);
    f->is_elementwise = is_lifted;
    if (!strncmp(r->name, "vload", strlen("vload")) || !strncmp(r->name, "vstore", strlen("vstore")))
        describe_move(c, r, f, r->name[1] == 's');
    else if (!strcmp(r->name, "__from_half") || !strcmp(r->name, "__to_half"))
        describe_half_conversion(r, f, r->name[2] == 't');
    else if (is_lifted && !strcmp(r->name, "convert_"))
        f->on_vectors = conversion(c, r);
    else if (is_lifted && r->type->kind == TYPE_HALF && r->type->lanes > 2 && host_converts_halves())
        f->on_vectors = half_arithmetic(c, r);
    else if (!strcmp(r->name, "dot") && r->type->kind >= TYPE_FLOAT && r->type->lanes % 2 == 0)
        f->gang_form = GANG_DOT;
    else if (!strcmp(r->name, "__quotient") || !strcmp(r->name, "__remainder"))
        f->gang_form = r->name[2] == 'q' ? GANG_QUOTIENT : GANG_REMAINDER;
    else if (r->type->kind >= TYPE_FLOAT && !is_vector(r->type))
        describe_library_call(c, r, f);
}
