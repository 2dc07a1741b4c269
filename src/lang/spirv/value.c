/* Values as expressions: the results of instructions, constants, and the variables outside functions. */
#include "lang/spirv/reader.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

const char *text_of(reader *r, const definition *value) {
    return value->text ? value->text : address_in_root(r, value);
}

uint64_t constant_at(reader *r, const instruction *in, uint32_t index) {
    const definition *value = value_at(r, in, index);
    if (!value->is_known) refuse(r, "%%%" PRIu32 " must be a plain constant", value->id);
    return value->bits;
}

const char *lane_text(reader *r, const definition *value, size_t lane) {
    if (value->type->kind != SpvOpTypeVector) return text_of(r, value);
    part_type(r, value->type, lane);
    instruction made = value->at ? instruction_at(r, value->at) : (instruction){0};
    if (made.op == SpvOpConstantComposite) return text_at(r, &made, 2 + (uint32_t)lane);
    return spell(r, "%s.s%zx", value->text, lane);
}

const char *join_lanes(reader *r, const spirv_type *t, const char *const *lanes) {
    return t->kind == SpvOpTypeVector ? spell(r, "((%s)(%s))", t->name, spell_list(r, lanes, t->count)) : lanes[0];
}

const char *as_signed(reader *r, const spirv_type *scalar, const char *value) {
    if (scalar->kind != SpvOpTypeInt) return value;
    if (scalar->width == 8 * scalar->size) return spell(r, "(%s)%s", signed_name(r, scalar), value);
    return spell(r, "((long)((ulong)%s << %u) >> %u)", value, 64 - scalar->width, 64 - scalar->width);
}

const char *zero_of(reader *r, const spirv_type *t) {
    return spell(r, is_struct_or_array(t) ? "((%s){0})" : "((%s)0)", t->name);
}

const char *same_bits(reader *r, const spirv_type *from, const char *value, const spirv_type *to) {
    if (!strcmp(from->name, to->name)) return value;
    if (from->space && to->space) {
        bool converts =
            from->space == to->space || ((*from->space != 'c' && *to->space != 'c') &&
                                         (!strcmp(from->space, "generic") || !strcmp(to->space, "generic")));
        return spell(r, converts ? "((%s)%s)" : "((%s)(ulong)%s)", to->name, value);
    }
    if (to->space) return spell(r, "((%s)as_ulong(%s))", to->name, value);
    return spell(r, from->space ? "as_%s((ulong)%s)" : "as_%s(%s)", to->name, value);
}

definition *begin_result(reader *r, const instruction *in) {
    const spirv_type *t = type_at(r, in, 0);
    definition *made = defined(r, operand(r, in, 1));
    if (made->at ? made->at != in->at : made->type != NULL) refuse(r, "%%%" PRIu32 " is defined twice", made->id);
    made->type = t;
    made->text = made->place = NULL;
    made->root = NULL;
    return made;
}

void define_result(reader *r, const instruction *in, const char *expression) {
    definition *made = begin_result(r, in);
    if (made->type->is_opaque) {
        made->text = expression;
    } else if (made->at) {
        made->text = spell(r, "((%s)(%s))", made->type->name, expression);
    } else if (made->type->kind == SpvOpTypeVoid) {
        add_statement(r, "%s;", expression);
    } else {
        made->text = spell(r, "v%" PRIu32, made->id);
        add_statement(r, "%s %s = %s;", made->type->name, made->text, expression);
    }
}

/* ---- Constants ---- */

static double real_of(const spirv_type *t, uint64_t bits) {
    if (t->width == 64)
        return ((union {
                   uint64_t bits;
                   double real;
               }){bits})
            .real;
    if (t->width == 32)
        return ((union {
                   uint32_t bits;
                   float real;
               }){(uint32_t)bits})
            .real;
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    double size =
        exponent == 31 ? (fraction ? NAN : INFINITY) : ldexp(exponent ? 1024 + fraction : 2 * fraction, exponent - 25);
    return bits >> 15 ? -size : size;
}

static const char *spell_scalar(reader *r, const spirv_type *t, uint64_t bits) {
    if (t->kind != SpvOpTypeFloat) return spell(r, "((%s)%#" PRIx64 "%s)", t->name, bits, t->size == 8 ? "UL" : "U");
    double real = real_of(t, bits);
    const char *sign = signbit(real) ? "-" : "";
    if (isnan(real) && r->function) /* keeps its payload, but is no constant expression */
        return spell(r, "as_%s((%s)%#" PRIx64 "UL)", t->name, unsigned_type(t->size)->name, bits);
    if (!isfinite(real)) return spell(r, "((%s)%s%s)", t->name, sign, isnan(real) ? "NAN" : "INFINITY");
    int exponent;
    uint64_t digits = (uint64_t)ldexp(frexp(fabs(real), &exponent), 53); /* %a would follow the locale */
    return spell(r, "((%s)%s0x%" PRIx64 "p%d%s)", t->name, sign, digits, exponent - 53, t->width == 64 ? "" : "f");
}

static void define_scalar(reader *r, const instruction *in, uint64_t bits) {
    definition *made = begin_result(r, in);
    const compiler *c = r->compiler;
    if (!made->type->width) refuse(r, "it needs a scalar type, not %s", made->type->name);
    for (size_t i = 0; made->decorations.specialization && i < c->spec_constants.count; i++)
        if (c->spec_constants.items[i].id == made->decorations.specialization - 1)
            bits = c->spec_constants.items[i].bits;
    made->is_known = true;
    made->bits = made->type->kind == SpvOpTypeBool ? bits != 0 : bits & UINT64_MAX >> (64 - made->type->width);
    made->text = spell_scalar(r, made->type, made->bits);
}

static const char *initializer_of(reader *r, uint32_t id);

/* Of a composite constant. */
static const char *spell_parts(reader *r, const instruction *in) {
    const spirv_type *t = type_at(r, in, 0);
    if (!t->count || in->count != 2 + t->count) refuse(r, "%s has %zu parts, which it must give", t->name, t->count);
    r->text_size += t->count * sizeof(char *);
    const char **parts = arena_take(&r->compiler->scratch, t->count * sizeof *parts);
    descend(r);
    for (size_t i = 0; i < t->count; i++) parts[i] = initializer_of(r, in->operands[2 + i]);
    ascend(r);
    if (t->kind == SpvOpTypeVector) return join_lanes(r, t, parts);
    return spell(r, t->kind == SpvOpTypeArray ? "{{%s}}" : "{%s}", spell_list(r, parts, t->count));
}

static const char *initializer_of(reader *r, uint32_t id) {
    uint32_t at = defined(r, id)->at;
    instruction in = at ? instruction_at(r, at) : (instruction){0};
    if (in.op == SpvOpConstantComposite || in.op == SpvOpSpecConstantComposite) return spell_parts(r, &in);
    if ((in.op == SpvOpConstantNull || in.op == SpvOpUndef) && is_struct_or_array(type_at(r, &in, 0))) return "{0}";
    return text_of(r, value_of(r, id));
}

/* ---- Variables ---- */

const char *global_name(reader *r, const definition *of) {
    const compiler *c = r->compiler;
    const char *name = of->decorations.linkage_name;
    bool is_shared = c->keeps_includes || c->is_linking || of->decorations.linkage == SpvLinkageTypeImport;
    if (!name || !is_shared) return spell(r, "u%" PRIu32 "_%" PRIu32, c->unit, of->id);
    char *escaped = (char *)spell(r, "x_%*s", (int)(3 * strlen(name)), ""), *to = escaped + strlen("x_");
    for (*to = '\0'; *name; name++) {
        unsigned char byte = (unsigned char)*name;
        to += snprintf(to, 4, byte == '_' || (byte < 0x80 && isalnum(byte)) ? "%c" : "$%02x", byte);
    }
    return escaped;
}

const char *alignment_attribute(reader *r, const definition *object, const spirv_type *t) {
    uint32_t alignment = object->decorations.alignment;
    return alignment > t->alignment ? spell(r, " __attribute__((aligned(%" PRIu32 ")))", alignment) : "";
}

void note_local(reader *r, definition *v) {
    if (!r->function) refuse(r, "an initializer cannot point to local memory");
    if (v->listed_for == r->function->id) return;
    if (r->function->locals.count == LIMIT_PARAMETERS) refuse_limit(r, "local variables", LIMIT_PARAMETERS);
    v->listed_for = r->function->id;
    LIST_ADD(&r->compiler->scratch, r->function->locals, v);
}

static const char *query_for(reader *r, uint32_t built_in) {
    switch (built_in) {
    case SpvBuiltInNumWorkgroups: return "get_num_groups";
    case SpvBuiltInWorkgroupSize:
    case SpvBuiltInEnqueuedWorkgroupSize: return "get_local_size";
    case SpvBuiltInWorkgroupId: return "get_group_id";
    case SpvBuiltInLocalInvocationId: return "get_local_id";
    case SpvBuiltInGlobalInvocationId: return "get_global_id";
    case SpvBuiltInLocalInvocationIndex: return "get_local_linear_id()";
    case SpvBuiltInWorkDim: return "get_work_dim()";
    case SpvBuiltInGlobalSize: return "get_global_size";
    case SpvBuiltInGlobalOffset: return "get_global_offset";
    case SpvBuiltInGlobalLinearId: return "get_global_linear_id()";
    case SpvBuiltInSubgroupSize: return "get_sub_group_size()";
    case SpvBuiltInSubgroupMaxSize: return "get_max_sub_group_size()";
    case SpvBuiltInNumSubgroups:
    case SpvBuiltInNumEnqueuedSubgroups: return "get_num_sub_groups()";
    case SpvBuiltInSubgroupId: return "get_sub_group_id()";
    case SpvBuiltInSubgroupLocalInvocationId: return "get_sub_group_local_id()";
    case SpvBuiltInSubgroupEqMask: return "get_sub_group_eq_mask()";
    case SpvBuiltInSubgroupGeMask: return "get_sub_group_ge_mask()";
    case SpvBuiltInSubgroupGtMask: return "get_sub_group_gt_mask()";
    case SpvBuiltInSubgroupLeMask: return "get_sub_group_le_mask()";
    case SpvBuiltInSubgroupLtMask: return "get_sub_group_lt_mask()";
    default: refuse(r, "built-in %" PRIu32 " is not supported", built_in);
    }
}

static void define_built_in(reader *r, definition *v, const spirv_type *t) {
    const char *query = query_for(r, v->decorations.built_in - 1), *lanes[16];
    if (strchr(query, '(')) {
        v->place = spell(r, "((%s)%s)", t->name, query);
        return;
    }
    v->query = spell(r, "(%s)%s", scalar_of(t)->name, query);
    for (size_t i = 0; i < lanes_of(t); i++) lanes[i] = spell(r, "%s(%zu)", v->query, i);
    v->place = join_lanes(r, t, lanes);
}

/* It is declared first, since its initializer may lead back to it. */
static void write_variable(reader *r, const instruction *in, definition *v, const spirv_type *t) {
    const char *declared = spell(r, "%s%s %s %s%s", t->name, v->decorations.is_unwritten ? " const" : "",
                                 v->type->space, v->place, alignment_attribute(r, v, t));
    v->state = WRITTEN;
    add_declaration(r, "extern %s;", declared);
    if (v->decorations.linkage_name && v->decorations.linkage == SpvLinkageTypeImport) return;
    definition *f = r->function;
    uint32_t user = r->user;
    r->function = NULL;
    r->user = v->id;
    const char *value = in->count > 3 ? initializer_of(r, in->operands[3]) : is_struct_or_array(t) ? "{0}" : "0";
    add_declaration(r, "%s = %s;", declared, value);
    r->function = f;
    r->user = user;
}

static void define_variable(reader *r, const instruction *in) {
    definition *v = begin_result(r, in);
    const spirv_type *t = pointee(r, v->type);
    v->root = v;
    if (v->decorations.built_in) {
        define_built_in(r, v, t);
    } else if (!strcmp(v->type->space, "local")) {
        v->place = spell(r, "(*l%" PRIu32 ")", v->id);
        note_local(r, v);
    } else {
        v->place = global_name(r, v);
        if (v->state != WRITTEN) write_variable(r, in, v, t);
    }
}

/* The operation is laid out as it would be in a function. */
static void define_operation(reader *r, const instruction *in) {
    instruction inner = {(SpvOp)operand(r, in, 2), NULL, in->count - 1, in->at};
    r->text_size += in->count * sizeof(uint32_t);
    uint32_t *operands = arena_copy(&r->compiler->scratch, in->operands + 1, inner.count * sizeof *operands);
    memcpy(operands, in->operands, 2 * sizeof *operands);
    inner.operands = operands;
    bool has_effects = inner.op >= SpvOpVariable && inner.op <= SpvOpCopyMemorySized;
    if (has_effects || inner.op == SpvOpCompositeInsert ||
        (!read_arithmetic(r, &inner) && !read_composite(r, &inner) && !read_memory_instruction(r, &inner)))
        refuse(r, "operation %" PRIu32 " is not supported in a constant", (uint32_t)inner.op);
}

static void define_global(reader *r, const instruction *in) {
    switch (in->op) {
    case SpvOpConstantTrue:
    case SpvOpSpecConstantTrue: define_scalar(r, in, 1); break;
    case SpvOpConstantFalse:
    case SpvOpSpecConstantFalse: define_scalar(r, in, 0); break;
    case SpvOpConstant:
    case SpvOpSpecConstant:
        define_scalar(r, in, operand(r, in, 2) | (in->count > 3 ? (uint64_t)in->operands[3] << 32 : 0));
        break;
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite: {
        const char *parts = spell_parts(r, in);
        definition *made = begin_result(r, in);
        made->text = is_struct_or_array(made->type) ? spell(r, "((%s)%s)", made->type->name, parts) : parts;
        break;
    }
    case SpvOpConstantNull:
    case SpvOpUndef:
        if (type_at(r, in, 0)->width)
            define_scalar(r, in, 0);
        else
            begin_result(r, in)->text = zero_of(r, type_at(r, in, 0));
        break;
    case SpvOpConstantSampler: define_result(r, in, sampler_text(r, in)); break;
    case SpvOpVariable: define_variable(r, in); break;
    case SpvOpSpecConstantOp: define_operation(r, in); break;
    default: refuse(r, "it is used as a value, which is not supported");
    }
}

definition *value_of(reader *r, uint32_t id) {
    definition *value = defined(r, id);
    if (value->at && value->user != r->user) {
        uint32_t at = r->at;
        instruction in = instruction_at(r, r->at = value->at);
        descend(r);
        define_global(r, &in);
        ascend(r);
        value->user = r->user;
        r->at = at;
    }
    if (!value->text && !value->root) refuse(r, "%%%" PRIu32 " is not a value that has been defined", id);
    return value;
}
