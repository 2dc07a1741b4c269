/* The instructions that build vectors, arrays and structs, take them apart, or combine a vector's lanes. */
#include "lang/spirv/reader.h"

static const char *path_from(reader *r, const instruction *in, uint32_t first, const spirv_type *t) {
    const char *path = "";
    for (uint32_t i = first; i < in->count; i++) {
        const spirv_type *part = part_type(r, t, in->operands[i]);
        path = spell(r, "%s%s", path, part_selector(r, t, in->operands[i]));
        t = part;
    }
    return path;
}

static void read_insert(reader *r, const instruction *in, uint32_t part, uint32_t whole, const char *path) {
    const char *value = text_at(r, in, part);
    define_result(r, in, text_at(r, in, whole));
    add_statement(r, "%s%s = %s;", text_at(r, in, 1), path, value);
}

static const char *constructed(reader *r, const instruction *in) {
    const spirv_type *t = type_at(r, in, 0);
    operand(r, in, 2);
    const char **parts = arena_take(&r->compiler->scratch, in->count * sizeof *parts);
    for (uint32_t i = 2; i < in->count; i++) {
        const definition *part = value_at(r, in, i);
        parts[i] = text_of(r, part);
        if (!is_struct_or_array(t) && part->type->kind == SpvOpTypeBool) parts[i] = spell(r, "(uchar)%s", parts[i]);
    }
    const char *list = spell_list(r, parts + 2, in->count - 2);
    if (!is_struct_or_array(t)) return spell(r, "(%s)(%s)", t->name, list);
    return spell(r, t->kind == SpvOpTypeArray ? "(%s){{%s}}" : "(%s){%s}", t->name, list);
}

static const char *shuffled(reader *r, const instruction *in) {
    const spirv_type *t = type_at(r, in, 0);
    const definition *first = value_at(r, in, 2), *second = value_at(r, in, 3);
    const char *lanes[16];
    for (uint32_t i = 0; i < lanes_of(t); i++) {
        size_t from = operand(r, in, 4 + i), count = lanes_of(first->type);
        if (from == UINT32_MAX) from = 0; /* any will do */
        lanes[i] = from < count ? lane_text(r, first, from) : lane_text(r, second, from - count);
    }
    return join_lanes(r, t, lanes);
}

static const char *combined(reader *r, const definition *vector, char operation) {
    const char *all = lane_text(r, vector, 0);
    for (size_t i = 1; i < lanes_of(vector->type); i++)
        all = spell(r, "%s %c %s", all, operation, lane_text(r, vector, i));
    return all;
}

/* OpenCL C's takes at most four lanes, and integers only as the instructions for those need. */
static const char *dot_product(reader *r, const instruction *in) {
    const definition *a = value_at(r, in, 2), *b = value_at(r, in, 3);
    if (lanes_of(a->type) <= 4) return spell(r, "dot(%s, %s)", text_of(r, a), text_of(r, b));
    const char *sum = "";
    for (size_t i = 0; i < a->type->count; i++)
        sum = spell(r, "%s%s%s * %s", sum, i ? " + " : "", lane_text(r, a, i), lane_text(r, b, i));
    return sum;
}

/* A scalar operand is four bytes. */
static const char *integer_factor(reader *r, const definition *of, size_t lane, bool has_sign) {
    bool is_packed = of->type->kind != SpvOpTypeVector;
    const char *plain = is_packed ? spell(r, "(uchar)(%s >> %zu)", text_of(r, of), 8 * lane) : lane_text(r, of, lane);
    return has_sign ? as_signed(r, is_packed ? unsigned_type(1) : of->type->element, plain) : plain;
}

static const char *integer_dot_product(reader *r, const instruction *in) {
    enum { SIGNED, UNSIGNED, MIXED, KINDS };
    int kind = (int)(in->op - SpvOpSDot) % KINDS;
    const spirv_type *t = type_at(r, in, 0);
    const definition *a = value_at(r, in, 2), *b = value_at(r, in, 3);
    const char *sum = "0", *wide = t->size == 8 ? "ulong" : "uint";
    for (size_t i = 0; i < (a->type->kind == SpvOpTypeVector ? a->type->count : 4); i++)
        sum = spell(r, "%s + (%s)%s * (%s)%s", sum, wide, integer_factor(r, a, i, kind != UNSIGNED), wide,
                    integer_factor(r, b, i, kind == SIGNED));
    if (in->op < SpvOpSDotAccSat) return sum;
    const char *name = kind == UNSIGNED ? t->name : signed_name(r, t);
    return spell(r, "add_sat((%s)(%s), (%s)%s)", name, sum, name, text_at(r, in, 4));
}

/* NULL unless the instruction is just an expression. */
static const char *expression_for(reader *r, const instruction *in) {
    switch (in->op) {
    case SpvOpUndef: return zero_of(r, type_at(r, in, 0));
    case SpvOpCompositeConstruct: return constructed(r, in);
    case SpvOpCompositeExtract:
        return spell(r, "%s%s", text_at(r, in, 2), path_from(r, in, 3, value_at(r, in, 2)->type));
    case SpvOpVectorExtractDynamic: return spell(r, "%s[%s]", text_at(r, in, 2), text_at(r, in, 3));
    case SpvOpVectorShuffle: return shuffled(r, in);
    case SpvOpAny: return combined(r, value_at(r, in, 2), '|');
    case SpvOpAll: return combined(r, value_at(r, in, 2), '&');
    case SpvOpDot: return dot_product(r, in);
    default: return in->op >= SpvOpSDot && in->op <= SpvOpSUDotAccSat ? integer_dot_product(r, in) : NULL;
    }
}

bool read_composite(reader *r, const instruction *in) {
    const char *expression = expression_for(r, in);
    if (expression)
        define_result(r, in, expression);
    else if (in->op == SpvOpCompositeInsert)
        read_insert(r, in, 2, 3, path_from(r, in, 4, type_at(r, in, 0)));
    else if (in->op == SpvOpVectorInsertDynamic)
        read_insert(r, in, 3, 2, spell(r, "[%s]", text_at(r, in, 4)));
    else
        return false;
    return true;
}
