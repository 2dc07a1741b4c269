/* The instructions in which the work-items of a group or a sub-group take part together. */
#include "lang/spirv/reader.h"

enum { SCOPE = 2 /* its operand, in those that have a result */ };

static const char *prefix_for(reader *r, const instruction *in) {
    uint64_t scope = constant_at(r, in, SCOPE);
    bool is_non_uniform = in->op >= SpvOpGroupNonUniformElect && in->op <= SpvOpGroupNonUniformQuadSwap;
    if (scope != SpvScopeSubgroup && (scope != SpvScopeWorkgroup || is_non_uniform))
        refuse(r, "scope %" PRIu64 " is not supported", scope);
    return scope == SpvScopeSubgroup ? "sub_group_" : "work_group_";
}

/* The operation's name, after 's' if it reads a sign and otherwise 'u'. NULL if it is no reduction or scan. */
static const char *combination_of(SpvOp op) {
    switch (op) {
    case SpvOpGroupIAdd:
    case SpvOpGroupFAdd:
    case SpvOpGroupNonUniformIAdd:
    case SpvOpGroupNonUniformFAdd: return "uadd";
    case SpvOpGroupIMulKHR:
    case SpvOpGroupFMulKHR:
    case SpvOpGroupNonUniformIMul:
    case SpvOpGroupNonUniformFMul: return "umul";
    case SpvOpGroupFMin:
    case SpvOpGroupUMin:
    case SpvOpGroupNonUniformUMin:
    case SpvOpGroupNonUniformFMin: return "umin";
    case SpvOpGroupSMin:
    case SpvOpGroupNonUniformSMin: return "smin";
    case SpvOpGroupFMax:
    case SpvOpGroupUMax:
    case SpvOpGroupNonUniformUMax:
    case SpvOpGroupNonUniformFMax: return "umax";
    case SpvOpGroupSMax:
    case SpvOpGroupNonUniformSMax: return "smax";
    case SpvOpGroupBitwiseAndKHR:
    case SpvOpGroupLogicalAndKHR:
    case SpvOpGroupNonUniformBitwiseAnd:
    case SpvOpGroupNonUniformLogicalAnd: return "uand";
    case SpvOpGroupBitwiseOrKHR:
    case SpvOpGroupLogicalOrKHR:
    case SpvOpGroupNonUniformBitwiseOr:
    case SpvOpGroupNonUniformLogicalOr: return "uor";
    case SpvOpGroupBitwiseXorKHR:
    case SpvOpGroupLogicalXorKHR:
    case SpvOpGroupNonUniformBitwiseXor:
    case SpvOpGroupNonUniformLogicalXor: return "uxor";
    default: return NULL;
    }
}

/* Narrow integers are combined as wide ones, so an exclusive scan's identity must saturate on its way back. */
static const char *combine(reader *r, const instruction *in, const char *combination) {
    static const char *const OPERATIONS[] = {"reduce", "scan_inclusive", "scan_exclusive", "clustered_reduce"};
    const char *prefix = prefix_for(r, in);
    const spirv_type *t = scalar_of(type_at(r, in, 0));
    uint32_t operation = operand(r, in, 3);
    if (operation >= LENGTH_OF(OPERATIONS)) refuse(r, "group operation %" PRIu32 " is not supported", operation);
    bool is_clustered = operation == SpvGroupOperationClusteredReduce, has_sign = *combination == 's';
    bool is_basic = in->op >= SpvOpGroupIAdd && in->op <= SpvOpGroupSMax;
    const char *value = t->kind == SpvOpTypeBool ? "(uint)$1" : has_sign ? "#1" : "$1";
    const char *call =
        spell(r, "%s%s%s_%s(%s%s)", prefix, *prefix == 'w' || is_basic || is_clustered ? "" : "non_uniform_",
              OPERATIONS[operation], combination + 1, value, is_clustered ? ", $2" : "");
    if (has_sign && t->size < 4) call = spell(r, "convert_%s_sat(%s)", signed_name(r, t), call);
    return for_each_lane(r, in, 4, call);
}

static const char *broadcast(reader *r, const instruction *in) {
    const definition *id = value_at(r, in, 4);
    const char *prefix = prefix_for(r, in), *ids[16];
    for (size_t i = 0; i < lanes_of(id->type); i++) ids[i] = spell(r, "(uint)%s", lane_text(r, id, i));
    return for_each_lane(r, in, 3,
                         spell(r, "%sbroadcast(%s, %s)", prefix,
                               scalar_of(type_at(r, in, 0))->kind == SpvOpTypeBool ? "(uint)$1" : "$1",
                               spell_list(r, ids, lanes_of(id->type))));
}

/* Of those whose operands follow the scope, and that work lane by lane. */
static const char *template_for(SpvOp op) {
    switch (op) {
    case SpvOpGroupAll: return "all($1)";
    case SpvOpGroupAny: return "any($1)";
    case SpvOpGroupNonUniformElect: return "elect()";
    case SpvOpGroupNonUniformAll: return "non_uniform_all($1)";
    case SpvOpGroupNonUniformAny: return "non_uniform_any($1)";
    case SpvOpGroupNonUniformBroadcast: return "non_uniform_broadcast(+$1, (uint)$2)";
    case SpvOpGroupNonUniformBroadcastFirst: return "broadcast_first(+$1)";
    case SpvOpGroupNonUniformShuffle: return "shuffle(+$1, (uint)$2)";
    case SpvOpGroupNonUniformShuffleXor: return "shuffle_xor(+$1, (uint)$2)";
    case SpvOpGroupNonUniformShuffleUp: return "shuffle_up(+$1, (uint)$2)";
    case SpvOpGroupNonUniformShuffleDown: return "shuffle_down(+$1, (uint)$2)";
    default: return NULL;
    }
}

static const char *all_equal(reader *r, const definition *value) {
    const char *all = "1";
    for (size_t i = 0; i < lanes_of(value->type); i++)
        all = spell(r, "%s & sub_group_non_uniform_all_equal(+%s) != 0", all, lane_text(r, value, i));
    return all;
}

static const char *count_ballot(reader *r, const instruction *in) {
    uint32_t operation = operand(r, in, 3);
    return spell(r, "sub_group_ballot_%s(%s)",
                 operation == SpvGroupOperationReduce          ? "bit_count"
                 : operation == SpvGroupOperationInclusiveScan ? "inclusive_scan"
                                                               : "exclusive_scan",
                 text_at(r, in, 4));
}

/* Of a block read or write: the lanes of a work-item lie a sub-group apart. */
static const char *block_element(reader *r, const definition *pointer, const spirv_type *scalar, size_t lane) {
    pointee(r, pointer->type);
    return spell(r, "((%s %s *)%s)[get_sub_group_local_id() + %zu * get_max_sub_group_size()]", scalar->name,
                 pointer->type->space, text_of(r, pointer), lane);
}

static const char *read_block(reader *r, const instruction *in) {
    const spirv_type *t = type_at(r, in, 0);
    const char *lanes[16];
    for (size_t i = 0; i < lanes_of(t); i++) lanes[i] = block_element(r, value_at(r, in, 2), scalar_of(t), i);
    return join_lanes(r, t, lanes);
}

static void write_block(reader *r, const instruction *in) {
    const definition *value = value_at(r, in, 1);
    for (size_t i = 0; i < lanes_of(value->type); i++)
        add_statement(r, "%s = %s;", block_element(r, value_at(r, in, 0), scalar_of(value->type), i),
                      lane_text(r, value, i));
}

/* It is waited for at once, so that its event need not be kept. */
static const char *copy_together(reader *r, const instruction *in) {
    add_statement(r,
                  "{ event_t copy = async_work_group_strided_copy(%s, %s, %s, %s, 0); wait_group_events(1, &copy); }",
                  text_at(r, in, 3), text_at(r, in, 4), text_at(r, in, 5), text_at(r, in, 6));
    return "0";
}

/* NULL unless it is one of this file's, with a result. */
static const char *expression_for(reader *r, const instruction *in) {
    if (combination_of(in->op)) return combine(r, in, combination_of(in->op));
    if (template_for(in->op)) return for_each_lane(r, in, 3, spell(r, "%s%s", prefix_for(r, in), template_for(in->op)));
    switch (in->op) {
    case SpvOpGroupAsyncCopy: return copy_together(r, in);
    case SpvOpGroupBroadcast: return broadcast(r, in);
    case SpvOpGroupNonUniformAllEqual: return all_equal(r, value_at(r, in, 3));
    case SpvOpGroupNonUniformBallot: return spell(r, "sub_group_ballot(%s)", text_at(r, in, 3));
    case SpvOpGroupNonUniformInverseBallot: return spell(r, "sub_group_inverse_ballot(%s)", text_at(r, in, 3));
    case SpvOpGroupNonUniformBallotBitExtract:
        return spell(r, "sub_group_ballot_bit_extract(%s, (uint)%s)", text_at(r, in, 3), text_at(r, in, 4));
    case SpvOpGroupNonUniformBallotBitCount: return count_ballot(r, in);
    case SpvOpGroupNonUniformBallotFindLSB: return spell(r, "sub_group_ballot_find_lsb(%s)", text_at(r, in, 3));
    case SpvOpGroupNonUniformBallotFindMSB: return spell(r, "sub_group_ballot_find_msb(%s)", text_at(r, in, 3));
    case SpvOpGroupNonUniformRotateKHR:
        return for_each_lane(r, in, 3,
                             in->count > 5 ? "sub_group_clustered_rotate(+$1, (int)$2, (uint)$3)"
                                           : "sub_group_rotate(+$1, (int)$2)");
    case SpvOpSubgroupShuffleINTEL: return for_each_lane(r, in, 2, "intel_sub_group_shuffle(+$1, $2)");
    case SpvOpSubgroupShuffleXorINTEL: return for_each_lane(r, in, 2, "intel_sub_group_shuffle_xor(+$1, $2)");
    case SpvOpSubgroupShuffleDownINTEL: return for_each_lane(r, in, 2, "intel_sub_group_shuffle_down(+$1, +$2, $3)");
    case SpvOpSubgroupShuffleUpINTEL: return for_each_lane(r, in, 2, "intel_sub_group_shuffle_up(+$1, +$2, $3)");
    case SpvOpSubgroupBlockReadINTEL: return read_block(r, in);
    default: return NULL;
    }
}

bool read_group(reader *r, const instruction *in) {
    const char *expression = expression_for(r, in);
    if (expression) define_result(r, in, expression);
    if (in->op == SpvOpSubgroupBlockWriteINTEL) write_block(r, in);
    return expression || in->op == SpvOpSubgroupBlockWriteINTEL || in->op == SpvOpGroupWaitEvents;
}
