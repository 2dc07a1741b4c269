/* The rules for statements. Each is safe whatever comes before or after it, so shrinking may drop any. */
#include "random_kernels/grammar.h"

// clang-format off
static const rule STATEMENTS[] = {
    {0, 0, ""},
    {12, 0, "\n$simple"},
    {5, DEEP, "\n$branch"},
    {6, LOOPS | DEEP, "\n$loop"},
    {24, ALONE | DEEP, "\nfor (int k# = $index; k# < 14 + $n; k#++) {\nuint k#_own = @scramble(in[k# + $n]);$turn$turn$step\n}"},
    {6, IN_TURN, "\n$counter_own ^= $i;"},
    {6, IN_TURN, "\nif ($counter_own >> $n & 1) { $simple }"},
    {3, SWITCHES | DEEP, "\n$switch"},
    {5, GOTOS | DEEP, "\n$goto"},
    {9, TOGETHER, "\n$together"},
    {2, MAY_BREAK, "\nif ($cond) break;"},
    {2, MAY_CONTINUE, "\nif ($cond) continue;"},
    {3, MAY_GOTO, "\nif ($cond) goto $label;"},
    {1, MAY_RETURN | IN_KERNEL | LOOPS, "\nif ($cond && id % 5 < 2) { out[id] = $x; return; }"},
    {2, MAY_RETURN | IN_HELPER, "\nif ($cond) return $a;"},
    {0, 0, NULL},
};

static const rule SIMPLE[] = {
    {5, 0, "$place = $a;"}, {3, 0, "$place += ($W)$x;"}, {3, 0, "$place ^= $x;"}, {1, 0, "$place >>= $index;"},
    {2, 0, "@b = $b;"}, {1, 0, "@plain = $uniform;"}, {1, 0, "@plain++;"}, {1, 0, "$cond && ($place = $a);"},
    {1, 0, "$cond ? (@b ^= $b) : ($place = $a);"},
    {2, ARRAYS | LOOPS, "for (int j = $index; j < 4; j++) $row[j] ^= $a;"},
    {2, ARRAYS | VECTORS, "vstore2(($A2)($a, $a), $index & 1, $anyrow);"},
    {2, STRUCTS, "$struct = $struct;"}, {1, STRUCTS, "$struct.b = $b;"}, {1, STRUCTS, "$struct.inner = $struct.inner;"},
    {1, STRUCTS, "$struct = $cond ? $struct : $struct;"}, {2, STRUCTS | HELPERS, "$struct = @changed($struct, $index, $a);"},
    {3, UNIONS, "@u.bytes[$index] = $x;"}, {2, UNIONS, "@u.whole += $i;"}, {2, UNIONS, "@u.halves[$index & 1] = $x;"},
    {5, POINTERS, "@p = $pointer;"}, {1, POINTERS, "@q = $pointer;"}, {1, POINTERS, "*@pp = $pointer;"},
    {1, POINTERS, "{ $A *swapped = @p; @p = @q; @q = swapped; }"},
    {1, POINTERS, "((uchar *)$pointer)[$index % sizeof($A)] = $x;"},
    {2, POINTERS | ARRAYS, "@r = $row;"}, {1, POINTERS | ARRAYS, "@pointers[$index & 1] = $pointer;"},
    {2, POINTERS | ARRAYS | LOOPS, "for ($A *at = $row, *end = at + $index; at < end;) *at++ ^= $a;"},
    {2, POINTERS | STRUCTS, "@sp = $cond ? &$struct : &$struct;"}, {1, POINTERS | STRUCTS, "@link.to = $pointer;"},
    {2, POINTERS | GLOBALS, "@gp = $globalpointer;"}, {2, POINTERS | GROUPS | IN_KERNEL, "@lp = $localpointer;"},
    {5, VECTORS, "@v = $vector;"}, {2, VECTORS, "@w ^= $vector;"}, {2, VECTORS, "@v.$lane = $element;"},
    {2, VECTORS, "@v.$twolanes = $vector.$twolanes;"}, {2, VECTORS | ARRAYS, "@vectors[$index & 1] = $vector;"},
    {1, VECTORS | STRUCTS, "$struct.v.$lane = $element;"}, {1, VECTORS | POINTERS, "*($cond ? &@v : &@w) = $vector;"},
    {4, REALS, "@f = FACTOR($F, $real);"}, {2, REALS, "@g = FACTOR($F, $real);"},
    {2, REALS | ARRAYS, "@reals[$index] = FACTOR($F, $real);"},
    {6, HELPERS | IN_KERNEL, "{ $A result = @helper($pointer, $a, id, $uniform, in, out); $place ^= result; }"},
    {2, HELPERS | GLOBALS, "@put_global($globalpointer, $a);"}, {2, HELPERS | GROUPS | IN_KERNEL, "@put_local($localpointer, $a);"},
    {2, GLOBALS, "vstore4(($A4)($a, $a, $n, $a), id, @column + 128);"},
    {2, GLOBALS, "vstore4(vload4(id, @column + 128) ^ ($A)$uniform, id, @column + 128);"},
    {1, REALS, "{ ushort2 kept; vstore_half2_rtz((float2)($real, 1) * 1.5f, 0, (half *)&kept); $place ^= kept.x; }"},
    {2, LOOPS, "for (int j = 0; j < $n + 3; j++) @plain = @plain * 3 + ((global const uchar *)in)[id * 7 + j];"},
    {6, VERSION_3 | IN_KERNEL, "{ uint4 pixel = read_imageui(picture, (int2)((uint)$i % 16, (uint)$i % 16)); $place ^= pixel.x + 3 * pixel.w; }"},
    {6, VERSION_3 | IN_KERNEL, "{ const sampler_t how = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST; uint4 pixel = read_imageui(picture, how, (int2)((int)((uint)$i % 24) - 4, id % 20)); $place ^= pixel.y - pixel.z; }"},
    {2, VERSION_3, "@remembered[id] += $i;"}, {3, VERSION_3 | ATOMICS, "atomic_fetch_add_explicit((atomic_uint *)@counters + $index, $i, memory_order_relaxed);"},
    {3, ATOMICS, "atomic_add(@counters + $index, $i);"}, {2, ATOMICS, "atomic_xor(@counters + 4, $i);"},
    {0, 0, NULL},
};

/* Work-items read one another's memory only between two barriers, where none writes. */
static const rule GROUP_STATEMENTS[] = {
    {1, 0, "BARRIER;"},
    {4, 0, "{ uint from = $i; BARRIER; $A theirs = @tile[from % $groupsize]; BARRIER; $place ^= theirs; }"},
    {1, 0, "{ BARRIER; $A theirs = (@mine - 4 * @lid)[$i % (4 * $groupsize)]; BARRIER; $place ^= theirs; }"},
    {1, 0, "{ @tile[@lid] = $a; BARRIER; @same += @tile[$uniform % $groupsize]; BARRIER; }"},
    {3, HELPERS, "{ $A theirs = @exchange(@tile, $i); $place ^= theirs; }"},
    {4, ATOMICS, "{ atomic_add(&@total, $i); BARRIER; @same += @total; BARRIER; }"},
    {5, SUB_GROUPS, "{ uint all = sub_group_reduce_$fold($i); $place ^= all; }"},
    {3, SUB_GROUPS, "{ uint before = sub_group_scan_exclusive_$fold($i); $place ^= before; }"},
    {4, SUB_GROUPS, "{ uint theirs = sub_group_shuffle($i, $i % get_sub_group_size()); $place ^= theirs; }"},
    {3, SUB_GROUPS, "{ uint votes = sub_group_ballot(!!$cond).x & (1 << get_sub_group_size()) - 1; $place ^= votes; }"},
    /* Intel's driver loses the mask of a ballot or a scan in a branch. */
    {4, SUB_GROUPS, "if (in[id] >> $n & 1) { uint some = sub_group_non_uniform_reduce_$fold($i ^ id); $place ^= some; }"},
    {1, 0, "@same = @same * 5 + $uniform;"},
    {1, LOOPS, "for (int step = $groupsize / 2; step; step /= 2) { BARRIER; if (@lid < step) @tile[@lid] ^= @tile[@lid + step]; } BARRIER;"},
    {2, DEEP, "if ($agreed) {$steps\n}"},
    {1, DEEP, "if ($agreed) {$steps\n} else {$steps\n}"},
    {2, DEEP, "{\n$A kept# = $a;$steps\n$place ^= kept#;\n}"},
    {3, LOOPS | DEEP, "for (int k# = $uniform % 3; k# < 3; k#++) {$rounds\n}"},
    {2, LOOPS | DEEP, "for (int k# = 0; k# < 3; k#++) {$rounds\nif (($uniform + k#) % 3 == 0) $leave;$rounds\n}"},
    {2, SWITCHES | DEEP, "switch ($uniform % 3) {\ncase 0:;$steps\ncase 1:;$steps\nbreak;\ndefault:;$steps\n}"},
    {2, GOTOS | DEEP, "if ($agreed) goto past#;$steps\npast#:;"},
    {2, GOTOS | DEEP, "{\nint k# = 0;\nagain#:;$rounds\nif (++k# < 3 && $agreed) goto again#;\n}"},
    {1, 0, "if ($uniform % 8 == 0) { out[id] = $x; return; }"},
    {0, 0, NULL},
};

static const rule FEW[] = {{3, 0, "$statement"}, {1, 0, "$statement$statement"}, {0, 0, NULL}};

const symbol statement_symbols[] = {
    {.name = "statement", .rules = STATEMENTS, .kind = STATEMENT},
    {.name = "simple", .rules = SIMPLE, .type = 'A'},
    {.name = "together", .rules = GROUP_STATEMENTS, .kind = STATEMENT},

    /* Short lists of statements. `apart`, `body`, `case` and `skipped` are for some work-items, the others for all. */
    {.name = "apart", .rules = FEW, .loses = TOGETHER},
    {.name = "body", .rules = FEW, .loses = TOGETHER, .gains = MAY_BREAK | MAY_CONTINUE | HAS_COUNTER},
    {.name = "turn", .rules = RULES({1, 0, "$statement"}), .loses = ALONE | LOOPS | SWITCHES | GOTOS | JUMPS,
     .gains = IN_TURN | MAY_CONTINUE | HAS_COUNTER},
    {.name = "case", .rules = RULES({1, 0, "$statement"}), .loses = TOGETHER, .gains = MAY_BREAK},
    {.name = "skipped", .rules = FEW, .loses = TOGETHER, .gains = MAY_GOTO},
    {.name = "steps", .rules = FEW, .loses = JUMPS},
    {.name = "rounds", .rules = FEW, .loses = JUMPS, .gains = HAS_COUNTER},

    {.name = "step", .kind = STATEMENT, .rules = RULES({2, 0, ""}, {1, 0, "\n@plain += 3;"}, {2, 0, "\n$private >>= 1;"})},
    {.name = "leave", .rules = RULES({1, 0, "break"}, {1, 0, "continue"})},
    {.name = "branch", .rules = RULES(
        {3, 0, "if ($cond) {$apart\n}"}, {2, 0, "if ($cond) {$apart\n} else {$apart\n}"},
        {1, 0, "{\n$A kept# = $a;$apart\n$place ^= kept#;\n}"})},
    {.name = "loop", .rules = RULES(
        {2, 0, "for (int k# = 0; k# < $index; k#++) {$body\n}"}, {2, 0, "for (int k# = 0; k# < 3; k#++) {$body\n}"},
        {1, 0, "for (int k# = $i % 5; k#; k#--) {$body\n}"}, {1, 0, "for (int k# = id; k# < 40; k# += 13) {$body\n}"},
        {1, 0, "for (long k# = get_global_id(0) % 256; k# < 40; k# += 13) {$body\n}"},
        {1, 0, "for (long k# = id; k# < $n + 40; k# += 16) {$body\n}"},
        {1, 0, "{\nint k# = 0;\ndo {$body\n} while (++k# < 4 && $cond);\n@plain += k#;\n}"},
        {1, 0, "{\nint k# = $index;\nwhile (1) {\nif (k#++ > 3) break;$body\n}\n@b ^= k#;\n}"})},
    {.name = "switch", .rules = RULES(
        {1, 0, "switch ($index) {\ncase 0:;$case\ncase 2:;$case\nbreak;\ndefault:;$case\n}"},
        {1, 0, "switch ($x & 7) {\ncase 1: case 5:;$case\nbreak;\ndefault:;$case\ncase 3:;$case\n}"},
        {1, 0, "switch ($small) {\ncase -1: case 2:;$case\nbreak;\ncase 7:;$case\n}"})},
    /* The last two enter a block and a loop by a second way. */
    {.name = "goto", .rules = RULES(
        {3, 0, "{$skipped$skipped\n}\nlabel#:;"},
        {2, LOOPS, "for (int k# = 0; k# < 3; k#++) {$skipped\nif ($cond) goto label#;\n}$apart\nlabel#:;"},
        {2, 0, "if ($cond) goto else#;$skipped\ngoto label#;\nelse#:;$skipped\nlabel#:;"},
        {2, 0, "{\nint k# = 0;\nlabel#:\nif (++k# < 4) {$skipped\nif ($cond) goto label#;\n}\n}"},
        {1, 0, "if ($cond) goto inside#;\nif ($cond) {$apart\ninside#:;$apart\n}"},
        {1, 0, "{\nint k# = 0;\nif ($cond) goto middle#;\ntop#:;$apart\nmiddle#:;$apart\nif (++k# < 3 && $cond) goto top#;\n}"})},
    {.name = NULL},
};
// clang-format on
