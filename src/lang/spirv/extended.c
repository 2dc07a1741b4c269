/* OpExtInst. Those of OpenCL.std are OpenCL C's built-ins, most of them by the same name. */
#include "lang/spirv/reader.h"

#include <spirv/unified1/OpenCL.std.h>

enum { FIRST = 4 /* operand that is an argument */, MOST_ARGUMENTS = 4 };

/* In lower case. */
static const char *name_of(uint32_t number) {
    static const struct {
        uint32_t number;
        const char *name;
    } names[] = {
#include "spirv_opencl_std.inc" /* made from Khronos's header by CMakeLists.txt */
    };
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        if (names[i].number == number) return names[i].name;
    return NULL;
}

/* ---- printf ---- */

/* OpenCL C wants literals, for the format and for each %s. NULL unless it points to a constant string. */
static const char *string_literal(reader *r, const definition *pointer) {
    const definition *root = pointer->root;
    instruction v = root && root->at ? instruction_at(r, root->at) : (instruction){0};
    if (!root || v.count <= 3 || root->type->element->kind != SpvOpTypeArray ||
        root->type->element->element->width != 8)
        return NULL;
    uint32_t at = defined(r, v.operands[3])->at;
    instruction bytes = at ? instruction_at(r, at) : (instruction){0};
    if (bytes.op != SpvOpConstantComposite || pointer->offset > bytes.count)
        return bytes.op == SpvOpConstantNull ? "\"\"" : NULL;
    char *literal = (char *)spell(r, "\"%*s\"", 4 * (int)bytes.count, ""), *end = literal + 1;
    for (uint32_t i = 2 + (uint32_t)pointer->offset; i < bytes.count && constant_at(r, &bytes, i); i++) {
        unsigned byte = constant_at(r, &bytes, i) & 0xff;
        *end++ = '\\';
        for (int shift = 6; shift >= 0; shift -= 3) *end++ = (char)('0' + (byte >> shift & 7));
    }
    memcpy(end, "\"", sizeof "\"");
    return literal;
}

static const char *print(reader *r, const instruction *in) {
    if (!string_literal(r, value_at(r, in, FIRST))) refuse(r, "printf's format must be a constant string");
    const char **arguments = arena_take(&r->compiler->scratch, in->count * sizeof *arguments);
    for (uint32_t i = FIRST; i < in->count; i++) {
        const char *literal = string_literal(r, value_at(r, in, i));
        arguments[i] = literal ? literal : text_at(r, in, i);
    }
    return spell(r, "printf(%s)", spell_list(r, arguments + FIRST, in->count - FIRST));
}

/* ---- Loads and stores ---- */

static const char *move(reader *r, const instruction *in, const char *name) {
    static const char *const ROUNDINGS[] = {"_rte", "_rtz", "_rtp", "_rtn"};
    bool is_load = name[1] == 'l', is_rounded = strstr(name, "_r");
    size_t lanes = lanes_of(is_load ? type_at(r, in, 0) : value_at(r, in, FIRST)->type);
    int stem = (int)strlen(name) - (is_rounded ? 2 : 0);
    stem -= name[stem - 1] == 'n';
    const char *offset = text_at(r, in, FIRST + !is_load), *pointer = text_at(r, in, FIRST + 1 + !is_load);
    return spell(r, "%.*s%s%s(%s%s%s, %s)", stem, name, lanes > 1 ? spell(r, "%zu", lanes) : "",
                 is_rounded ? ROUNDINGS[operand(r, in, FIRST + 3) & 3] : "", is_load ? "" : text_at(r, in, FIRST),
                 is_load ? "" : ", ", offset, pointer);
}

/* ---- The rest ---- */

static bool is_integral(const spirv_type *t) { return scalar_of(t)->kind == SpvOpTypeInt; }

static const char *argument_text(reader *r, const definition *value, bool has_sign) {
    const spirv_type *t = value->type;
    if (has_sign && is_integral(t)) return spell(r, "as_%s(%s)", signed_name(r, t), value->text);
    if (has_sign && t->space && is_integral(t->element))
        return spell(r, "(%s %s *)%s", signed_name(r, t->element), t->space, text_of(r, value));
    return text_of(r, value);
}

/* The header names the integer functions with a letter for their sign. Integers among reals are ints, but for nan's. */
static const char *call(reader *r, const instruction *in, uint32_t number, const char *name) {
    bool is_on_integers = (number >= OpenCLstd_SAbs && number <= OpenCLstd_UMul24) || number >= OpenCLstd_UAbs;
    bool has_letter = is_on_integers && (*name == 's' || *name == 'u');
    bool has_sign = has_letter ? *name == 's' : number < OpenCLstd_SAbs && number != OpenCLstd_Nan;
    if (has_letter) name += name[1] == '_' ? 2 : 1;
    if (number == OpenCLstd_FClamp) name = "clamp";
    if (number == OpenCLstd_FMax_common) name = "max";
    if (number == OpenCLstd_FMin_common) name = "min";

    const char *arguments[MOST_ARGUMENTS];
    uint32_t count = in->count - FIRST;
    if (count > MOST_ARGUMENTS) refuse(r, "%s is given %" PRIu32 " arguments", name, count);
    for (uint32_t i = 0; i < count; i++)
        arguments[i] = argument_text(r, value_at(r, in, FIRST + i), has_sign && !(number == OpenCLstd_S_Upsample && i));
    const spirv_type *t = type_at(r, in, 0), *scalar = scalar_of(t);
    if (is_integral(t) && scalar->width != 8 * scalar->size)
        refuse(r, "%s is not supported for integers of %u bits", name, scalar->width);
    const char *made = spell(r, "%s(%s)", name, spell_list(r, arguments, count));
    return is_integral(t) && t != scalar ? spell(r, "as_%s(%s)", t->name, made) : made;
}

/* Optimizers narrow these to any width. */
static const char *template_for_extreme(uint32_t number) {
    switch (number) {
    case OpenCLstd_SMax: return "max(#1, #2)";
    case OpenCLstd_UMax: return "max($1, $2)";
    case OpenCLstd_SMin: return "min(#1, #2)";
    case OpenCLstd_UMin: return "min($1, $2)";
    case OpenCLstd_SAbs: return "abs(#1)";
    default: return NULL;
    }
}

void read_extended(reader *r, const instruction *in) {
    const char *set = defined(r, operand(r, in, 2))->set;
    uint32_t number = operand(r, in, 3);
    if (!set) refuse(r, "%%%" PRIu32 " is not a set of instructions", in->operands[2]);
    if (!strncmp(set, "NonSemantic.", strlen("NonSemantic.")) ||
        !strncmp(set, "OpenCL.DebugInfo", strlen("OpenCL.DebugInfo")) || !strcmp(set, "SPIRV.debug") ||
        !strcmp(set, "DebugInfo"))
        return;
    const char *name = strcmp(set, "OpenCL.std") ? NULL : name_of(number);
    if (!name) refuse(r, "instruction %" PRIu32 " of \"%.80s\" is not supported", number, set);
    if (number == OpenCLstd_Prefetch) return;
    const char *extreme = template_for_extreme(number);
    define_result(r, in,
                  number == OpenCLstd_Printf ? print(r, in)
                  : *name == 'v'             ? move(r, in, name)
                  : extreme                  ? for_each_lane(r, in, FIRST, extreme)
                                             : call(r, in, number, name));
}
