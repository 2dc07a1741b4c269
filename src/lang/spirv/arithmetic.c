/* The instructions that compute each lane of their result from the same lane of their operands. */
#include "lang/spirv/reader.h"

/* SPV_INTEL_bfloat16_conversion's, which Khronos's header has had only since 2023. */
enum { CONVERT_F_TO_BF16 = 6116, CONVERT_BF16_TO_F };

/* Templates are as reader.h has them. One that begins with '=' also serves whole vectors. */
static const char *template_for(uint32_t op) {
    switch (op) {
    case CONVERT_F_TO_BF16:
        return "(isnan($1) ? as_uint($1) | 1 << 22 : as_uint($1) + 0x7fff + (as_uint($1) >> 16 & 1)) >> 16";
    case CONVERT_BF16_TO_F: return "as_float($1 << 16)";
    case SpvOpSNegate:
    case SpvOpFNegate: return "=-$1";
    case SpvOpIAdd:
    case SpvOpFAdd: return "=$1 + $2";
    case SpvOpISub:
    case SpvOpFSub: return "=$1 - $2";
    case SpvOpIMul:
    case SpvOpFMul:
    case SpvOpVectorTimesScalar: return "=$1 * $2";
    case SpvOpUDiv:
    case SpvOpFDiv: return "=$1 / $2";
    case SpvOpSDiv: return "#1 / #2";
    case SpvOpUMod: return "$1 % $2";
    case SpvOpSRem: return "#1 % #2";
    case SpvOpSMod: return "#1 % #2 + (#1 % #2 && (#1 ^ #2) < 0 ? #2 : 0)";
    case SpvOpFRem: return "fmod($1, $2)";
    case SpvOpFMod: return "copysign(fmod($1, $2) != 0 && ($1 < 0) != ($2 < 0) ? fmod($1, $2) + $2 : fmod($1, $2), $2)";
    case SpvOpShiftRightLogical: return "$1 >> $2";
    case SpvOpShiftRightArithmetic: return "#1 >> $2";
    case SpvOpShiftLeftLogical: return "$1 << $2";
    case SpvOpBitwiseOr:
    case SpvOpLogicalOr: return "=$1 | $2";
    case SpvOpBitwiseXor: return "=$1 ^ $2";
    case SpvOpBitwiseAnd:
    case SpvOpLogicalAnd: return "=$1 & $2";
    case SpvOpNot: return "=~$1";
    case SpvOpLogicalNot: return "!$1";
    case SpvOpBitCount: return "popcount($1)";
    case SpvOpBitReverse: return "bit_reverse((ulong)$1) >> (64 - $W)";
    case SpvOpBitFieldInsert: return "bitfield_insert((ulong)$1, (ulong)$2, (uint)$3, (uint)$4)";
    case SpvOpBitFieldSExtract: return "bitfield_extract_signed((ulong)$1, (uint)$2, (uint)$3)";
    case SpvOpBitFieldUExtract: return "bitfield_extract_unsigned((ulong)$1, (uint)$2, (uint)$3)";

    case SpvOpIsNan: return "isnan($1)";
    case SpvOpIsInf: return "isinf($1)";
    case SpvOpIsFinite: return "isfinite($1)";
    case SpvOpIsNormal: return "isnormal($1)";
    case SpvOpSignBitSet: return "signbit($1)";
    case SpvOpOrdered: return "$1 == $1 & $2 == $2";
    case SpvOpUnordered: return "$1 != $1 | $2 != $2";
    case SpvOpLogicalEqual:
    case SpvOpIEqual:
    case SpvOpPtrEqual:
    case SpvOpFOrdEqual: return "$1 == $2";
    case SpvOpLogicalNotEqual:
    case SpvOpINotEqual:
    case SpvOpPtrNotEqual:
    case SpvOpFUnordNotEqual: return "$1 != $2";
    case SpvOpUGreaterThan:
    case SpvOpSGreaterThan:
    case SpvOpFOrdGreaterThan: return op == SpvOpSGreaterThan ? "#1 > #2" : "$1 > $2";
    case SpvOpUGreaterThanEqual:
    case SpvOpSGreaterThanEqual:
    case SpvOpFOrdGreaterThanEqual: return op == SpvOpSGreaterThanEqual ? "#1 >= #2" : "$1 >= $2";
    case SpvOpULessThan:
    case SpvOpSLessThan:
    case SpvOpFOrdLessThan: return op == SpvOpSLessThan ? "#1 < #2" : "$1 < $2";
    case SpvOpULessThanEqual:
    case SpvOpSLessThanEqual:
    case SpvOpFOrdLessThanEqual: return op == SpvOpSLessThanEqual ? "#1 <= #2" : "$1 <= $2";
    case SpvOpLessOrGreater:
    case SpvOpFOrdNotEqual: return "$1 < $2 | $1 > $2";
    case SpvOpFUnordEqual: return "!($1 < $2 | $1 > $2)";
    case SpvOpFUnordLessThan: return "!($1 >= $2)";
    case SpvOpFUnordGreaterThan: return "!($1 <= $2)";
    case SpvOpFUnordLessThanEqual: return "!($1 > $2)";
    case SpvOpFUnordGreaterThanEqual: return "!($1 < $2)";

    case SpvOpConvertPtrToU:
    case SpvOpConvertUToPtr: return "(ulong)$1";
    case SpvOpPtrDiff: return "$1 - $2";
    case SpvOpQuantizeToF16: return "fabs($1) < 0x1p-14f ? copysign(0.0f, $1) : (float)convert_half_rte($1)";
    default: return NULL;
    }
}

/* Narrow integers would otherwise be promoted to a type with a sign, which may overflow. */
static const char *operand_text(reader *r, const definition *value, size_t lane, bool has_sign) {
    const spirv_type *t = scalar_of(value->type);
    const char *plain = lane_text(r, value, lane);
    if (has_sign) return as_signed(r, t, plain);
    return t->kind == SpvOpTypeInt && t->size < 4 ? spell(r, "(uint)%s", plain) : plain;
}

enum { WHOLE_VECTORS = -1 };

static const char *fill(reader *r, const instruction *in, uint32_t first, const char *template, int lane) {
    const char *made = "";
    for (size_t plain; template[plain = strcspn(template, "$#")]; template += plain + 2) {
        char code = template[plain + 1];
        const definition *value = value_at(r, in, code == 'W' ? first : first + (uint32_t)(code - '1'));
        const char *part = code == 'W'             ? spell(r, "%u", scalar_of(value->type)->width)
                           : lane == WHOLE_VECTORS ? text_of(r, value)
                                                   : operand_text(r, value, (size_t)lane, template[plain] == '#');
        made = spell(r, "%s%.*s%s", made, (int)plain, template, part);
    }
    return spell(r, "%s%s", made, template);
}

static bool has_odd_width(const spirv_type *scalar) {
    return scalar->kind == SpvOpTypeInt && scalar->width != 8 * scalar->size;
}

const char *for_each_lane(reader *r, const instruction *in, uint32_t first, const char *template) {
    const spirv_type *t = type_at(r, in, 0), *scalar = scalar_of(t);
    bool is_whole = *template == '=' && t != scalar && !has_odd_width(scalar);
    template += *template == '=';
    if (is_whole || is_struct_or_array(t)) return fill(r, in, first, template, WHOLE_VECTORS);
    const char *lanes[16];
    for (size_t i = 0; i < lanes_of(t); i++) {
        const char *lane = fill(r, in, first, template, (int)i);
        if (has_odd_width(scalar)) lane = spell(r, "(%s) & %#" PRIx64 "UL", lane, (UINT64_C(1) << scalar->width) - 1);
        lanes[i] = spell(r, "(%s)(%s)", scalar->name, lane);
    }
    return join_lanes(r, t, lanes);
}

static const char *conversion_template(reader *r, const instruction *in) {
    static const char *const ROUNDINGS[] = {"", "_rte", "_rtz", "_rtp", "_rtn"};
    SpvOp op = in->op;
    const spirv_type *to = scalar_of(type_at(r, in, 0));
    const decorations *with = &defined(r, operand(r, in, 1))->decorations;
    bool saturates = with->saturates || op == SpvOpSatConvertSToU || op == SpvOpSatConvertUToS;
    bool is_to_signed = op == SpvOpConvertFToS || op == SpvOpSConvert || op == SpvOpSatConvertUToS;
    const char *from = op == SpvOpConvertSToF || op == SpvOpSConvert || op == SpvOpSatConvertSToU ? "#1" : "$1";
    const char *name = is_to_signed ? signed_name(r, to) : to->name;
    if (!saturates && !with->rounding) return spell(r, "(%s)%s", name, from);
    return spell(r, "convert_%s%s%s(%s)", name, saturates ? "_sat" : "", ROUNDINGS[with->rounding], from);
}

/* LLVM writes a && b and a || b as choices, in which the CPU's code would not know a guard. */
static const char *choice_template(reader *r, const instruction *in) {
    const definition *then = value_at(r, in, 3), *otherwise = value_at(r, in, 4);
    bool is_logical = then->type->kind == SpvOpTypeBool;
    if (is_logical && otherwise->is_known && !otherwise->bits) return "$1 & $2";
    return is_logical && then->is_known && then->bits ? "$1 | $3" : "$1 ? $2 : $3";
}

/* These give a struct of the low half and the high one. */
static void read_widening(reader *r, const instruction *in, const char *low, const char *high) {
    const spirv_type *pair = type_at(r, in, 0);
    uint32_t operands[] = {part_type(r, pair, 1)->id, 0, operand(r, in, 2), operand(r, in, 3)};
    instruction half = {in->op, operands, LENGTH_OF(operands), in->at};
    define_result(
        r, in, spell(r, "(%s){%s, %s}", pair->name, for_each_lane(r, &half, 2, low), for_each_lane(r, &half, 2, high)));
}

bool read_arithmetic(reader *r, const instruction *in) {
    SpvOp op = in->op;
    bool converts =
        (op >= SpvOpConvertFToU && op <= SpvOpFConvert) || op == SpvOpSatConvertSToU || op == SpvOpSatConvertUToS;
    const char *template = converts            ? conversion_template(r, in)
                           : op == SpvOpSelect ? choice_template(r, in)
                                               : template_for(op);
    if (template)
        define_result(r, in, for_each_lane(r, in, 2, template));
    else if (op == SpvOpIAddCarry)
        read_widening(r, in, "$1 + $2", "($1 + $2 & ~0UL >> (64 - $W)) < $1");
    else if (op == SpvOpISubBorrow)
        read_widening(r, in, "$1 - $2", "$1 < $2");
    else if (op == SpvOpUMulExtended)
        read_widening(r, in, "$1 * $2", "$W == 64 ? mul_hi((ulong)$1, (ulong)$2) : (ulong)$1 * $2 >> $W");
    else if (op == SpvOpSMulExtended)
        read_widening(r, in, "$1 * $2", "$W == 64 ? mul_hi((long)#1, (long)#2) : (long)#1 * #2 >> $W");
    else
        return false;
    return true;
}
