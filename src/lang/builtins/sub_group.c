/* Sub-groups: cl_khr_subgroups, the extensions that build on it, and Intel's. builtins.h explains the notation.
 *
 * An OpenCL driver has its own, so the bodies are for the other targets. There a sub-group is a run of work-items by
 * linear id, and everything is made of the few operations of NODE_SUB_GROUP, which work_item.c names. Each takes the
 * lanes that take part, a bit for each: __members() where all must, and __active() where those that come here do. */
#include "lang/builtins/builtins.h"

#define SIZE "get_max_sub_group_size()"
#define LANE "__lane()"
#define ITEMS "(uint)(get_local_size(0) * get_local_size(1) * get_local_size(2))"
#define ALL "(~0UL >> (64 - " SIZE "))"
#define BELOW(count) "(" count " < 64 ? (1UL << (" count ")) - 1 : ~0UL)"

enum { WORDS = INT32S | INT64S, NARROW = INTEGERS & ~WORDS };

/* The narrow types go through int and float. An identity saturates on its way back. */
#define WIDE(names, signature, types, feature, rest, text)                                                             \
    {names, signature, (types) & (WORDS | REALS), .needs = LANG_HAS_##feature, .body = (text)},                        \
        {names, signature, (types)&NARROW, .opencl = "",                                                               \
         .body = "int wide = $name((int)x" rest "); return $is_extreme ? convert_$T_sat(wide) : wide;"},               \
    {                                                                                                                  \
        names, signature, (types)&HALF, .opencl = "", .body = "return $name((float)x" rest ");"                        \
    }
/* By way of float, a NaN would lose its bits. */
#define MOVE_BITS(names, signature, feature, rest, text)                                                               \
    {names, signature, HALF, .opencl = "", .body = "return as_half((ushort)$name((uint)as_ushort(x)" rest "));"},      \
        WIDE(names, signature, NUMBERS & ~HALF, feature, rest, text)
#define MOVE(names, feature, mask, from)                                                                               \
    MOVE_BITS(names, "T:Tu", feature, ", y", "return __shuffle(x, " from ", " mask ");")
#define OPERATIONS(start) start "add " start "min " start "max"
#define MORE_OPERATIONS(start) OPERATIONS(start) " " start "mul"
#define BIT_OPERATIONS(start) start "and " start "or " start "xor"
#define FOLD(start, signature, rest, text)                                                                             \
    WIDE(MORE_OPERATIONS(start), signature, NUMBERS, SUB_GROUP_ARITHMETIC, rest, "return " text ";"),                  \
        WIDE(BIT_OPERATIONS(start), signature, INTEGERS, SUB_GROUP_ARITHMETIC, rest, "return " text ";"), {            \
        BIT_OPERATIONS(start "logical_"), signature, KIND(TYPE_INT),                                                   \
            .needs = LANG_HAS_SUB_GROUP_ARITHMETIC, .body = "x = x != 0; $T found = " text "; return found & 1;"       \
    }
#define EACH_LANE(condition)                                                                                           \
    "$T total = __identity_$op(x);"                                                                                    \
    "for (ulong rest = y; rest; rest &= rest - 1) {"                                                                   \
    "    uint from = ctz(rest); $T other = __shuffle(x, from, y);"                                                     \
    "    if (" condition ") total = __combine_$op(total, other);"                                                      \
    "}"                                                                                                                \
    "return total;"
#define ASK(names, signature, feature, text)                                                                           \
    { names, signature, KIND(TYPE_INT), .shape = SCALAR, .needs = LANG_HAS_##feature, .body = (text) }
#define BALLOT(names, signature, text)                                                                                 \
    { names, signature, KIND(TYPE_UINT), .shape = WHOLE, .lanes = 4, .needs = LANG_HAS_BALLOTS, .body = (text) }
#define MASK(name, bits) BALLOT("get_sub_group_" name "_mask", "T:", "return (uint4)(as_uint2(" bits "), 0, 0);")
#define VOTES "as_ulong(x.xy)"
#define PRESENT "(" VOTES " & " BELOW("get_sub_group_size()") ")"
#define BLOCKS(suffix, count)                                                                                          \
    {"intel_sub_group_block_read" suffix,                                                                              \
     "T:a",                                                                                                            \
     KIND(TYPE_UINT),                                                                                                  \
     .shape = WHOLE,                                                                                                   \
     .lanes = (count),                                                                                                 \
     .opencl = "",                                                                                                     \
     .needs = LANG_HAS_INTEL_SUB_GROUPS,                                                                               \
     .body = "return ($T)(${,x[get_sub_group_local_id() + # * " SIZE "]$});"},                                         \
    {                                                                                                                  \
        "intel_sub_group_block_write" suffix, "v:AT", KIND(TYPE_UINT),                                                 \
            .shape = WHOLE, .lanes = (count), .opencl = "", .needs = LANG_HAS_INTEL_SUB_GROUPS,                        \
            .body = "${ x[get_sub_group_local_id() + # * " SIZE "] = y@;$}"                                            \
    }

/* clang-format off */
const builtin_row sub_group_builtins[] = {
    ASK("get_sub_group_local_id", "u:", SUB_GROUPS, "return " LANE ";"),
    ASK("get_sub_group_id", "u:", SUB_GROUPS, "return (uint)get_local_linear_id() / " SIZE ";"),
    ASK("get_num_sub_groups get_enqueued_num_sub_groups", "u:", SUB_GROUPS, "return (" ITEMS " + " SIZE " - 1) / " SIZE ";"),
    ASK("get_sub_group_size", "u:", SUB_GROUPS, "return min(" SIZE ", " ITEMS " - get_sub_group_id() * " SIZE ");"),
    ASK("sub_group_barrier", "v:u", SUB_GROUPS, "__meet(__members());"),
    {"sub_group_barrier", "v:ui", KIND(TYPE_UINT), .shape = SCALAR, .opencl = "",
     .body = "if (y == memory_scope_device || y == memory_scope_all_devices) atomic_work_item_fence(x, memory_order_acq_rel, y);"
             "sub_group_barrier(3);"},
    ASK("sub_group_any", "i:i", SUB_GROUPS, "return __ballot(x, __members()) != 0;"),
    ASK("sub_group_all", "i:i", SUB_GROUPS, "return __ballot(!x, __members()) == 0;"),
    MOVE("sub_group_broadcast", SUB_GROUPS, "__members()", "y"),

    {"__identity_add __identity_or __identity_xor", "T:T", WORDS | REALS, .opencl = "", .body = "return 0;"},
    {"__identity_mul", "T:T", WORDS | REALS, .opencl = "", .body = "return 1;"},
    {"__identity_and", "T:T", WORDS, .opencl = "", .body = "return -1;"},
    {"__identity_min", "T:T", WORDS, .opencl = "", .body = "return $MAX;"},
    {"__identity_max", "T:T", WORDS, .opencl = "", .body = "return $MIN;"},
    {"__identity_min", "T:T", REALS, .opencl = "", .body = "return 1.0f / 0.0f;"},
    {"__identity_max", "T:T", REALS, .opencl = "", .body = "return -1.0f / 0.0f;"},
    /* Among the lanes y, in clusters of z. */
    {MORE_OPERATIONS("__reduce_") " " BIT_OPERATIONS("__reduce_"), "T:Tzu", WORDS | REALS, .opencl = "",
     .body = "if (y == " ALL ") {"
             "    for (uint distance = 1; distance < z; distance *= 2) x = __combine_$op(x, __shuffle(x, " LANE " ^ distance, " ALL "));"
             "    return x;"
             "}" EACH_LANE("(from ^ " LANE ") < z")},
    /* With z, a lane's own value counts too. */
    {MORE_OPERATIONS("__scan_") " " BIT_OPERATIONS("__scan_"), "T:Tzu", WORDS | REALS, .opencl = "",
     .body = "if (y == " ALL ") {"
             "    for (uint distance = 1; distance < " SIZE "; distance *= 2) {"
             "        $T earlier = __shuffle(x, " LANE " - distance, " ALL ");"
             "        x = " LANE " >= distance ? __combine_$op(earlier, x) : x;"
             "    }"
             "    if (z) return x;"
             "    $T before = __shuffle(x, " LANE " - 1, " ALL ");"
             "    return " LANE " ? before : __identity_$op(x);"
             "}" EACH_LANE("from < " LANE " + z")},
    WIDE(OPERATIONS("sub_group_reduce_"), "T:T", NUMBERS, SUB_GROUPS, "", "return __uniform(__reduce_$op(x, __members(), " SIZE "));"),
    WIDE(OPERATIONS("sub_group_scan_inclusive_"), "T:T", NUMBERS, SUB_GROUPS, "", "return __scan_$op(x, __members(), 1);"),
    WIDE(OPERATIONS("sub_group_scan_exclusive_"), "T:T", NUMBERS, SUB_GROUPS, "", "return __scan_$op(x, __members(), 0);"),

    MOVE("sub_group_shuffle", SHUFFLES, "__active()", "y"),
    MOVE("sub_group_shuffle_xor", SHUFFLES, "__active()", LANE " ^ y"),
    MOVE("sub_group_shuffle_up", SHUFFLES, "__active()", LANE " - y"),
    MOVE("sub_group_shuffle_down", SHUFFLES, "__active()", LANE " + y"),
    {"sub_group_rotate", "T:Ti", NUMBERS, .opencl = "", .body = "return sub_group_clustered_rotate(x, y, " SIZE ");"},
    {"sub_group_clustered_rotate", "T:Tiu", NUMBERS, .opencl = "",
     .body = "uint lane = get_sub_group_local_id(); return sub_group_shuffle(x, lane & -z | lane + y & z - 1);"},

    ASK("sub_group_elect", "i:", BALLOTS, "return " LANE " == ctz(__active());"),
    ASK("sub_group_non_uniform_any", "i:i", BALLOTS, "return __ballot(x, __active()) != 0;"),
    ASK("sub_group_non_uniform_all", "i:i", BALLOTS, "return __ballot(!x, __active()) == 0;"),
    {"sub_group_non_uniform_all_equal", "i:T", NUMBERS, .shape = SCALAR, .opencl = "",
     .body = "return sub_group_non_uniform_all(x == sub_group_broadcast_first(x));"},
    MOVE("sub_group_non_uniform_broadcast", BALLOTS, "__active()", "y"),
    MOVE_BITS("sub_group_broadcast_first", "T:T", BALLOTS, "", "ulong active = __active(); return __shuffle(x, (uint)ctz(active), active);"),
    BALLOT("sub_group_ballot", "T:i", "return (uint4)(as_uint2(__ballot(x, __active())), 0, 0);"),
    BALLOT("sub_group_inverse_ballot", "i:T", "return " VOTES " >> " LANE " & 1;"),
    BALLOT("sub_group_ballot_bit_extract", "i:Tu", "return (y < 32 ? x.x : y < 64 ? x.y : y < 96 ? x.z : x.w) >> y & 1;"),
    BALLOT("sub_group_ballot_bit_count", "u:T", "return popcount(" PRESENT ");"),
    BALLOT("sub_group_ballot_inclusive_scan", "u:T", "return popcount(" VOTES " & " BELOW(LANE " + 1") ");"),
    BALLOT("sub_group_ballot_exclusive_scan", "u:T", "return popcount(" VOTES " & " BELOW(LANE) ");"),
    BALLOT("sub_group_ballot_find_lsb", "u:T", "return ctz(" PRESENT ");"),
    BALLOT("sub_group_ballot_find_msb", "u:T", "return 63 - clz(" PRESENT ");"),
    MASK("eq", "1UL << " LANE),
    MASK("lt", BELOW(LANE)),
    MASK("le", BELOW(LANE " + 1")),
    MASK("ge", BELOW("get_sub_group_size()") " & ~" BELOW(LANE)),
    MASK("gt", BELOW("get_sub_group_size()") " & ~" BELOW(LANE " + 1")),

    FOLD("sub_group_non_uniform_reduce_", "T:T", "", "__uniform(__reduce_$op(x, __active(), " SIZE "))"),
    FOLD("sub_group_non_uniform_scan_inclusive_", "T:T", "", "__scan_$op(x, __active(), 1)"),
    FOLD("sub_group_non_uniform_scan_exclusive_", "T:T", "", "__scan_$op(x, __active(), 0)"),
    FOLD("sub_group_clustered_reduce_", "T:Tu", ", y", "__reduce_$op(x, __active(), y)"),

    MOVE("intel_sub_group_shuffle", INTEL_SUB_GROUPS, "__active()", "y"),
    MOVE("intel_sub_group_shuffle_xor", INTEL_SUB_GROUPS, "__active()", LANE " ^ y"),
    {"intel_sub_group_shuffle_down", "T:TTu", NUMBERS, .opencl = "",
     .body = "uint from = get_sub_group_local_id() + z;"
             "$T near = intel_sub_group_shuffle(x, from % " SIZE "), far = intel_sub_group_shuffle(y, from % " SIZE ");"
             "return from < " SIZE " ? near : far;"},
    {"intel_sub_group_shuffle_up", "T:TTu", NUMBERS, .opencl = "", .body = "return intel_sub_group_shuffle_down(x, y, " SIZE " - z);"},
    BLOCKS("", 1), BLOCKS("2", 2), BLOCKS("4", 4), BLOCKS("8", 8),
    {0}};
/* clang-format on */
