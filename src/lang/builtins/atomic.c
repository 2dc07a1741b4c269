/* Atomics and fences: OpenCL 1.2's, C11's, and those of cl_ext_float_atomics. builtins.h explains the notation.
 * One of C11's is the relaxed operation between the fences that its order asks for. */
#include "lang/builtins/builtins.h"
#include "lang/parse/parser.h"

#include <string.h>

/* A group's work-items take turns on the CPU, so there only global memory needs the processor's atomics. */
#define ATOMIC(name, operands, types, updated, on_cpu, on_gpu)                                                         \
    ATOMIC_IN("T:G" operands, name, types, on_cpu, on_gpu),                                                            \
        ATOMIC_IN("T:L" operands, name, types, "$T old = *x; *x = " updated "; return old;", on_gpu)
#define ATOMIC_IN(signature, name, types, on_cpu, on_gpu)                                                              \
    {                                                                                                                  \
        "atomic_" name " atom_" name, signature, types, .shape = SCALAR, .effects = EFFECT_ORDERED | EFFECT_READS,     \
                                                        .cpu = (on_cpu), .gpu = (on_gpu)                               \
    }

#define FETCH(operation, operand) "return __atomic_fetch_" operation "(x, " operand ", __ATOMIC_SEQ_CST);"
#define REPLACE_IF(condition)                                                                                          \
    "$T old = __atomic_load_n(x, __ATOMIC_ACQUIRE);"                                                                   \
    " while (" condition " && !__atomic_compare_exchange_n(x, &old, y, 1, __ATOMIC_SEQ_CST, __ATOMIC_ACQUIRE)) {}"     \
    " return old;"
/* The GPU's functions are overloaded for `long long`, and some only for unsigned types. */
#define DEVICE(call, as, operand) "return ($T)" call "((slc_" as "_word *)x, (slc_" as "_word)(" operand "));"

#define RELEASE(order, scope)                                                                                          \
    "if (" order " >= memory_order_release) __fence($local ? memory_scope_work_group : " scope ");"
#define ACQUIRE(order, scope)                                                                                          \
    "if (" order " != memory_order_relaxed && " order                                                                  \
    " != memory_order_release) __fence($local ? memory_scope_work_group : " scope ");"
#define C11(name, signature, types, text)                                                                              \
    { "atomic_" name "_explicit", signature, types, .shape = SCALAR, .opencl = "", .body = (text) }
#define MODIFY(name, types, call)                                                                                      \
    C11(name, "T:XTii", types, RELEASE("z", "w") "$T old = " call ";" ACQUIRE("z", "w") "return old;")
#define AS_BITS "($A $U *)x"

/* An update of a floating-point number, by compare and swap where the device has no instruction for it. */
#define SWAP_LOOP(pointer, load, swap, updated)                                                                        \
    "union { $T real; $U bits; } seen, next; seen.bits = " load ";"                                                    \
    " for (;;) { $T old = seen.real; next.real = " updated "; $U found = " swap "(" pointer ", seen.bits, next.bits);" \
    " if (found == seen.bits) return old; seen.bits = found; }"
#define GPU_LOOP(updated) SWAP_LOOP("(slc_$U_word *)x", "*(volatile $U *)x", "atomicCAS", updated)
#define UPDATE(name, updated, on_gpu)                                                                                  \
    UPDATE_IN("T:LT", name, updated, "$T old = *x; *x = " updated "; return old;", on_gpu),                            \
        UPDATE_IN("T:GT", name, updated,                                                                               \
                  SWAP_LOOP("($U *)x", "__atomic_load_n(($U *)x, __ATOMIC_RELAXED)", "__sync_val_compare_and_swap",    \
                            updated),                                                                                  \
                  on_gpu)
#define UPDATE_IN(signature, name, updated, on_cpu, on_gpu)                                                            \
    {                                                                                                                  \
        "__update_" name, signature, REALS,                                                                            \
            .shape = SCALAR, .opencl = "", .effects = EFFECT_ORDERED | EFFECT_READS, .cpu = (on_cpu), .gpu = (on_gpu), \
            .driver = SWAP_LOOP(AS_BITS, "*(volatile $A $U *)x", "$atomic_cmpxchg", updated)                           \
    }
#define LESSER "y < old || old != old ? y : old"
#define GREATER "y > old || old != old ? y : old"

enum { ATOMICS = INT32S | INT64S };

/* clang-format off */
const builtin_row atomic_builtins[] = {
    {"mem_fence read_mem_fence write_mem_fence", "v:u", KIND(TYPE_UINT), .shape = SCALAR, .effects = EFFECT_ORDERED,
     .cpu = "if (x & 2) __atomic_thread_fence(__ATOMIC_SEQ_CST);",
     .gpu = "if (x & 2) __threadfence(); else __threadfence_block();"},

    ATOMIC("add", "T", ATOMICS, "($U)old + ($U)y", FETCH("add", "y"), DEVICE("atomicAdd", "$U", "y")),
    ATOMIC("sub", "T", ATOMICS, "($U)old - ($U)y", FETCH("sub", "y"), DEVICE("atomicAdd", "$U", "-($U)y")),
    ATOMIC("inc", "", ATOMICS, "($U)old + 1", FETCH("add", "1"), DEVICE("atomicAdd", "$U", "1")),
    ATOMIC("dec", "", ATOMICS, "($U)old - 1", FETCH("sub", "1"), DEVICE("atomicAdd", "$U", "-1")),
    ATOMIC("and", "T", ATOMICS, "old & y", FETCH("and", "y"), DEVICE("atomicAnd", "$U", "y")),
    ATOMIC("or", "T", ATOMICS, "old | y", FETCH("or", "y"), DEVICE("atomicOr", "$U", "y")),
    ATOMIC("xor", "T", ATOMICS, "old ^ y", FETCH("xor", "y"), DEVICE("atomicXor", "$U", "y")),
    ATOMIC("min", "T", ATOMICS, "y < old ? y : old", REPLACE_IF("y < old"), DEVICE("atomicMin", "$T", "y")),
    ATOMIC("max", "T", ATOMICS, "y > old ? y : old", REPLACE_IF("y > old"), DEVICE("atomicMax", "$T", "y")),
    ATOMIC("xchg", "T", ATOMICS, "y", "return __atomic_exchange_n(x, y, __ATOMIC_SEQ_CST);", DEVICE("atomicExch", "$U", "y")),
    ATOMIC("xchg", "T", FLOAT, "y", "float old; __atomic_exchange(x, &y, &old, __ATOMIC_SEQ_CST); return old;",
           "return atomicExch(x, y);"),
    ATOMIC("cmpxchg", "TT", ATOMICS, "old == y ? z : old",
           "__atomic_compare_exchange_n(x, &y, z, 0, __ATOMIC_SEQ_CST, __ATOMIC_ACQUIRE); return y;",
           "return ($T)atomicCAS((slc_$U_word *)x, (slc_$U_word)y, (slc_$U_word)z);"),
    
    /* The CPU's own atomics keep every order, so it needs no fences around them. An OpenCL 1.2 fence is for the group. */
    {"__fence", "v:i", KIND(TYPE_INT), .shape = SCALAR, .opencl = "", .effects = EFFECT_ORDERED, .cpu = "",
     .gpu = "if (x == 3) __threadfence_system(); else if (x == 2) __threadfence(); else __threadfence_block();",
     .driver = "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n"
               "#if defined(__NV_CL_C_VERSION)\n"
               "    if (x == 2 || x == 3) asm volatile(\"membar.gl;\" ::: \"memory\");\n"
               "#elif defined(__opencl_c_atomic_scope_device) && __OPENCL_C_VERSION__ >= 200\n"
               "    if (x == 2 || x == 3) atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device);\n"
               "#endif"},
    {"atomic_work_item_fence", "v:uii", KIND(TYPE_UINT), .shape = SCALAR, .opencl = "",
     .cpu = "if (x & 2 && y && (z == 2 || z == 3)) __atomic_thread_fence(__ATOMIC_SEQ_CST);",
     .body = "if (y != memory_order_relaxed) __fence(x & 2 ? z : memory_scope_work_group);"},
    /* A driver's volatile access may stay in a cache that other groups do not share. */
    {"__load", "T:x", ATOMICS | REALS, .shape = SCALAR, .opencl = "", .effects = EFFECT_ORDERED | EFFECT_WAITS,
     .cpu = "$T seen; __atomic_load(x, &seen, __ATOMIC_SEQ_CST); return seen;", .gpu = "return *(volatile $T *)x;",
     .driver = "return as_$T($atomic_add(" AS_BITS ", 0));"},
    {"__store", "v:XTi", ATOMICS | REALS, .shape = SCALAR, .opencl = "", .effects = EFFECT_ORDERED,
     .cpu = "if (z == 5) __atomic_store(x, &y, __ATOMIC_SEQ_CST); else __atomic_store(x, &y, __ATOMIC_RELEASE);",
     .gpu = "*(volatile $T *)x = y;", .driver = "$atomic_xchg(" AS_BITS ", as_$U(y));"},
    UPDATE("add", "old + y", "\n#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600\n" GPU_LOOP("old + y") "\n#else\n"
                             "return atomicAdd(x, y);\n#endif"),
    UPDATE("min", LESSER, GPU_LOOP(LESSER)),
    UPDATE("max", GREATER, GPU_LOOP(GREATER)),

    {"atomic_init", "v:XT", ATOMICS | REALS, .shape = SCALAR, .opencl = "", .body = "*x = y;"},
    C11("load", "T:xii", ATOMICS | REALS, "if (y == memory_order_seq_cst) " RELEASE("y", "z") "$T seen = __load(x);" ACQUIRE("y", "z") "return seen;"),
    C11("store", "v:XTii", ATOMICS | REALS, RELEASE("z", "w") "__store(x, y, z);"),
    MODIFY("exchange", ATOMICS | REALS, "as_$T(atomic_xchg(" AS_BITS ", as_$U(y)))"),
    MODIFY("fetch_add", ATOMICS, "atomic_add(x, y)"),
    MODIFY("fetch_sub", ATOMICS, "atomic_sub(x, y)"),
    MODIFY("fetch_and", ATOMICS, "atomic_and(x, y)"),
    MODIFY("fetch_or", ATOMICS, "atomic_or(x, y)"),
    MODIFY("fetch_xor", ATOMICS, "atomic_xor(x, y)"),
    MODIFY("fetch_min", ATOMICS, "atomic_min(x, y)"),
    MODIFY("fetch_max", ATOMICS, "atomic_max(x, y)"),
    MODIFY("fetch_add", REALS, "__update_add(x, y)"),
    MODIFY("fetch_sub", REALS, "__update_add(x, -y)"),
    MODIFY("fetch_min", REALS, "__update_min(x, y)"),
    MODIFY("fetch_max", REALS, "__update_max(x, y)"),
    C11("compare_exchange_strong_explicit atomic_compare_exchange_weak", "b:XPTii", ATOMICS | REALS,
        "$U expected = as_$U(*y);" RELEASE("w", "v") "$U old = atomic_cmpxchg(" AS_BITS ", expected, as_$U(z));"
        ACQUIRE("w", "v") "if (old != expected) *y = as_$T(old); return old == expected;"),
    C11("flag_test_and_set", "b:Xii", KIND(TYPE_INT), "return atomic_exchange_explicit(x, 1, y, z);"),
    C11("flag_clear", "v:Xii", KIND(TYPE_INT), "atomic_store_explicit(x, 0, y, z);"),
    {0}};
/* clang-format on */

node *check_atomic_call(compiler *c, const token *name, const node_list *given) {
    enum { SEQ_CST = 5, DEVICE = 2 };
    const char *spelling = name->name->text;
    if (strncmp(spelling, "atomic_", strlen("atomic_")) != 0) return NULL;
    bool is_explicit = strstr(spelling, "_explicit");
    const char *full = is_explicit ? spelling : arena_format(&c->scratch, "%s_explicit", spelling);
    const builtin_row *row = first_builtin_row(c, full);
    if (!row) return NULL;

    /* The order for a failed comparison is never the stronger one, so it has no parameter. */
    size_t operands = strlen(row->signature) - strlen("T:ii"), orders = strstr(full, "compare") ? 2 : 1;
    size_t least = operands + (is_explicit ? orders : 0);
    if (given->count != least && given->count != least + is_explicit)
        refuse_call(c, name, spelling, given->count, given->items);
    node *arguments[MOST_PARAMETERS];
    for (size_t i = 0; i < operands; i++) arguments[i] = given->items[i];
    arguments[operands] =
        is_explicit ? given->items[operands] : node_integer(c->memory, type_scalar(TYPE_INT), SEQ_CST);
    arguments[operands + 1] =
        given->count > least ? given->items[least] : node_integer(c->memory, type_scalar(TYPE_INT), DEVICE);
    if (builtin_cost(c, full, operands + 2, arguments) < 0) refuse_call(c, name, spelling, given->count, given->items);
    node *unused =
        is_explicit && orders == 2 && !node_is_constant(given->items[least - 1]) ? given->items[least - 1] : NULL;
    return sequence(c, unused, call_builtin(c, name, full, operands + 2, arguments));
}
