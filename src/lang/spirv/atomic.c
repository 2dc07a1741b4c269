/* Atomics, fences and barriers. Their scopes and orders need not be constants, and are not in unoptimized modules. */
#include "lang/spirv/reader.h"

/* OpenCL C's memory_scope, from a digit for each SpvScope. */
static const char *scope_at(reader *r, const instruction *in, uint32_t index) {
    return spell(r, "(int)(0x04123 >> 4 * %s & 7)", text_at(r, in, index));
}

static const char *order_at(reader *r, const instruction *in, uint32_t index) {
    const char *bits = text_at(r, in, index);
    return spell(r,
                 "(%s & %d ? memory_order_seq_cst : %s & %d ? memory_order_acq_rel : %s & %d ? memory_order_release : "
                 "%s & %d ? memory_order_acquire : memory_order_relaxed)",
                 bits, SpvMemorySemanticsSequentiallyConsistentMask, bits, SpvMemorySemanticsAcquireReleaseMask, bits,
                 SpvMemorySemanticsReleaseMask, bits, SpvMemorySemanticsAcquireMask);
}

/* The bits for local and global memory are in the order of CLK_LOCAL_MEM_FENCE and CLK_GLOBAL_MEM_FENCE. */
static const char *fence_flags_at(reader *r, const instruction *in, uint32_t index) {
    return spell(r, "(%s >> %d & 3)", text_at(r, in, index), SpvMemorySemanticsWorkgroupMemoryShift);
}

static const char *pointer_at(reader *r, const instruction *in, uint32_t index, const char *to) {
    const definition *pointer = value_at(r, in, index);
    const spirv_type *t = pointee(r, pointer->type);
    return spell(r, "(%s %s *)%s", to ? to : t->name, pointer->type->space, text_of(r, pointer));
}

/* `value` is NULL if it has none. */
static const char *atomic_call(reader *r, const instruction *in, uint32_t first, const char *name,
                               const char *type_name, const char *value) {
    return spell(r, "atomic_%s_explicit(%s, %s%s%s, %s)", name, pointer_at(r, in, first, type_name), value ? value : "",
                 value ? ", " : "", order_at(r, in, first + 2), scope_at(r, in, first + 1));
}

static const char *update_name(SpvOp op) {
    switch (op) {
    case SpvOpAtomicExchange: return "exchange";
    case SpvOpAtomicIIncrement:
    case SpvOpAtomicIAdd:
    case SpvOpAtomicFAddEXT: return "fetch_add";
    case SpvOpAtomicIDecrement:
    case SpvOpAtomicISub: return "fetch_sub";
    case SpvOpAtomicSMin:
    case SpvOpAtomicUMin:
    case SpvOpAtomicFMinEXT: return "fetch_min";
    case SpvOpAtomicSMax:
    case SpvOpAtomicUMax:
    case SpvOpAtomicFMaxEXT: return "fetch_max";
    case SpvOpAtomicAnd: return "fetch_and";
    case SpvOpAtomicOr: return "fetch_or";
    case SpvOpAtomicXor: return "fetch_xor";
    default: return NULL;
    }
}

static void read_update(reader *r, const instruction *in, const char *name) {
    const spirv_type *t = type_at(r, in, 0);
    const char *type_name = in->op == SpvOpAtomicSMin || in->op == SpvOpAtomicSMax ? signed_name(r, t) : t->name;
    bool steps = in->op == SpvOpAtomicIIncrement || in->op == SpvOpAtomicIDecrement;
    const char *value = spell(r, "(%s)%s", type_name, steps ? "1" : text_at(r, in, 5));
    define_result(r, in, atomic_call(r, in, 2, name, type_name, value));
}

/* The result starts as the value that is expected, and so ends as the one that was found. */
static void read_compare_exchange(reader *r, const instruction *in) {
    const char *expected = spell(r, "e%" PRIu32, operand(r, in, 1)), *name = type_at(r, in, 0)->name;
    add_statement(r, "%s %s = %s; atomic_compare_exchange_strong_explicit(%s, &%s, %s, %s, memory_order_relaxed, %s);",
                  name, expected, text_at(r, in, 7), pointer_at(r, in, 2, name), expected, text_at(r, in, 6),
                  order_at(r, in, 4), scope_at(r, in, 3));
    define_result(r, in, expected);
}

static void read_barrier(reader *r, const instruction *in) {
    uint64_t among = constant_at(r, in, 0);
    if (among != SpvScopeWorkgroup && among != SpvScopeSubgroup && among != SpvScopeInvocation)
        refuse(r, "a barrier among more than one group is not supported");
    if (among != SpvScopeInvocation)
        add_statement(r, "%s_group_barrier(%s, %s);", among == SpvScopeSubgroup ? "sub" : "work",
                      fence_flags_at(r, in, 2), scope_at(r, in, 1));
}

bool read_atomic(reader *r, const instruction *in) {
    switch (in->op) {
    case SpvOpAtomicLoad: define_result(r, in, atomic_call(r, in, 2, "load", type_at(r, in, 0)->name, NULL)); break;
    case SpvOpAtomicStore:
        add_statement(r, "%s;", atomic_call(r, in, 0, "store", value_at(r, in, 3)->type->name, text_at(r, in, 3)));
        break;
    case SpvOpAtomicCompareExchange:
    case SpvOpAtomicCompareExchangeWeak: read_compare_exchange(r, in); break;
    case SpvOpAtomicFlagTestAndSet:
        define_result(r, in, atomic_call(r, in, 2, "flag_test_and_set", "int", NULL));
        break;
    case SpvOpAtomicFlagClear: add_statement(r, "%s;", atomic_call(r, in, 0, "flag_clear", "int", NULL)); break;
    case SpvOpControlBarrier:
    case SpvOpControlBarrierWaitINTEL: read_barrier(r, in); break;
    case SpvOpControlBarrierArriveINTEL: break; /* all must wait too, and arrive only then */
    case SpvOpMemoryBarrier:
        add_statement(r, "atomic_work_item_fence(%s, %s, %s);", fence_flags_at(r, in, 1), order_at(r, in, 1),
                      scope_at(r, in, 0));
        break;
    default:
        if (!update_name(in->op)) return false;
        read_update(r, in, update_name(in->op));
    }
    return true;
}
