/* The rules for expressions. None has a side effect, so the order of evaluation never matters. */
#include "random_kernels/grammar.h"

// clang-format off
/* Of type $T. Arithmetic that may wrap is done in the unsigned type $W. */
static const rule INTEGER[] = {
    {2, 0, "($T)id"}, {14, 0, "($T)$place"}, {2, 0, "($T)@b"}, {4, 0, "($T)$small"}, {1, 0, "($T)$uniform"},
    {1, 0, "($T)$edge"}, {1, 0, "($T)@plain"}, {1, 0, "($T)in[id + $n]"}, {1, 0, "($T)$query"},
    {1, DEEP, "($T)in[$i & 255]"}, {1, ARRAYS, "($T)@table[$index]"}, {2, ARRAYS, "($T)vload2(0, $anyrow + $index % 3).y"},
    {5, VECTORS, "($T)@v.$lane"}, {1, VECTORS | DEEP, "($T)$vector.$lane"}, {4, REALS, "($T)(int)($real * 16)"},
    {3, STRUCTS, "($T)$struct.b"}, {1, STRUCTS, "($T)$struct.inner.c"}, {2, STRUCTS | HELPERS | DEEP, "($T)@by_value($struct, $index)"},
    {2, STRUCTS | HELPERS | DEEP, "($T)@changed($struct, $index, $a).t[$index]"},
    {1, STRUCTS | DEEP, "($T)($cond ? $struct : $struct).t[$index]"}, {1, ARRAYS | DEEP, "($T)(($A[]){$a, $n, $a, 1})[$index]"},
    {4, UNIONS, "($T)@u.bytes[$index]"}, {2, UNIONS, "($T)@u.halves[$index & 1]"},
    {1, POINTERS, "($T)*($cond ? @table + 1 : &@table[$index])"},
    {2, POINTERS | HELPERS | DEEP, "($T)@get($pointer)"},
    {12, IN_TURN, "($T)$counter_own"}, {4, HAS_COUNTER, "($T)$walked"}, {1, DEEP, "($T)($e / ($T)($uniform % 99 + 1))"},
    {2, 0, "($T)$loaded"}, {3, VERSION_3 | DEEP, "($T)$newer"},
    {3, DEEP, "($T)(($W)$e + $e)"}, {2, DEEP, "($T)(($W)$e - $e)"}, {2, DEEP, "($T)(($W)$e * $e)"}, {1, DEEP, "($T)-($W)$e"},
    {2, DEEP, "($T)($e ^ $x)"}, {1, DEEP, "($T)($e & ~$x)"}, {1, DEEP, "($T)($e | $e)"}, {1, DEEP, "($T)($e << $x)"},
    {1, DEEP, "($T)($e >> $x)"}, {1, DEEP, "($T)($e / (($e & 15) + 1))"}, {1, DEEP, "($T)($e % ($n + 2))"},
    {2, DEEP, "($T)($cond ? $e : $x)"}, {1, DEEP, "($T)$cond"}, {2, DEEP, "($T)$x"}, {3, DEEP, "$binary($e, $e)"},
    {1, DEEP, "$unary($e)"}, {1, DEEP, "($T)abs_diff($e, $e)"}, {1, DEEP, "convert_$T_sat($x)"},
    {0, 0, NULL},
};

const symbol expression_symbols[] = {
    {.name = "e", .rules = INTEGER},
    {.name = "a", .rules = INTEGER, .type = 'A'},
    {.name = "b", .rules = INTEGER, .type = 'B'},
    {.name = "i", .rules = INTEGER, .type = 'i'},
    {.name = "x", .rules = INTEGER, .type = 'x'},
    {.name = "element", .rules = INTEGER, .type = 'E'},
    {.name = "binary", .rules = RULES(
        {2, 0, "min"}, {2, 0, "max"}, {1, 0, "rotate"}, {1, 0, "add_sat"}, {1, 0, "sub_sat"}, {1, 0, "hadd"}, {1, 0, "mul_hi"})},
    /* Ways through memory for which gangs have a form of their own. */
    {.name = "loaded", .rules = RULES(
        {1, 0, "in[2 * id + 1]"}, {1, 0, "in[id / 2 + $n]"}, {1, 0, "in[(id + $n) / 3]"}, {1, 0, "in[(id - 1 & 127) >> 1]"}, {1, 0, "in[id % 64 * 3 + $n]"},
        {1, 0, "(vload2(id, in) + vload2(id, in + 0).yx).y"}, {1, 0, "(vload4(id, (global const ushort *)in) ^ (ushort)$n).z"},
        {1, 0, "vload8(id, (global const char *)in).s5"}, {1, 0, "vload8($index + id / 8, in).s6"}, {1, 0, "vload3(id / 2, in).z"},
        {1, 0, "((global const uchar *)in)[id * 3 + $n]"}, {1, 0, "((global const char *)in)[2 * id]"}, {1, 0, "((global const short *)in)[2 * id + 1]"},
        {1, 0, "*(global const int *)((global const char *)in + (id < $n * 9 ? 4 * id : 0))"},
        {1, 0, "(int)clamp(vload_half(id + $n, (global const half *)in) * 8, -1e6f, 1e6f)"},
        {1, 0, "(int)clamp(vload_half4(id, (global const half *)in) * 8, -1e6f, 1e6f).y"},
        {1, 0, "(int)dot(convert_float4(vload4(id, (global const short *)in) >> 8), convert_float4(vload4(id, (global const short *)in) & (short)7))"})},
    {.name = "walked", .rules = RULES(
        {2, 0, "in[$counter + $n]"}, {1, 0, "in[2 * $counter]"}, {1, 0, "in[$counter / 2]"}, {1, 0, "vload4($counter, in).z"},
        {1, 0, "((global const uchar *)in)[3 * $counter]"})},
    /* llvm-spirv 14 drops the signs of a dot product's operands. */
    {.name = "newer", .rules = RULES(
        {1, 0, "dot(as_uchar4($i), as_uchar4($i))"}, {1, 0, "bitfield_extract_unsigned($i, $index, 9)"}, {1, 0, "@overloaded($i)"},
        {1, 0, "@overloaded((long)$x)"}, {1, 0, "({ uint held = $i; held ^ held >> 3; })"}, {1, 0, "@remembered[id]"},
        {2, REALS, "(int)(((half)$factor + (half)$factor) * 4)"}, {1, REALS, "(int)(fmax((half4)((half)$factor), (half4)(1, 2, 3, 4)) * 4).z"},
        {2, SUB_GROUPS | IN_KERNEL, "(get_sub_group_local_id() + 8 * get_sub_group_id())"})},
    {.name = "fold", .rules = RULES({1, 0, "add"}, {1, 0, "min"}, {1, 0, "max"})},
    {.name = "unary", .rules = RULES({1, 0, "popcount"}, {1, 0, "clz"})},
    {.name = "edge", .rules = RULES(
        {1, 0, "1"}, {1, 0, "-1"}, {1, 0, "127"}, {1, 0, "128"}, {1, 0, "65535"}, {1, 0, "INT_MIN"}, {1, 0, "INT_MAX"},
        {1, 0, "UINT_MAX"}, {1, 0, "LONG_MIN"}, {1, 0, "0x123456789abcdefUL"})},
    {.name = "query", .rules = RULES(
        {3, 0, "get_global_id($dimension)"}, {1, 0, "get_global_size($dimension)"}, {1, 0, "get_global_offset($dimension)"},
        {1, 0, "get_work_dim()"}, {3, GROUPS, "get_local_id($dimension)"}, {1, GROUPS, "get_group_id($dimension)"},
        {1, GROUPS, "get_num_groups($dimension)"})},
    {.name = "dimension", .rules = RULES({3, 0, "0"}, {2, 0, "1"}, {1, 0, "2"})},

    /* An int too small to overflow. Most step evenly from one work-item to the next, until a cast wraps them. */
    {.name = "small", .rules = RULES(
        {3, 0, "id"}, {2, 0, "$n"}, {2, 0, "(id - $n)"}, {1, 0, "($n - id * 3)"}, {3, GROUPS, "@lid"}, {4, HAS_COUNTER, "$counter"},
        {1, 0, "(uchar)(id + 250)"}, {1, 0, "(char)(id * 9)"}, {1, DEEP, "($small + $small)"}, {1, DEEP, "($small * $n)"},
        {1, DEEP, "($small / 4)"})},
    /* A uint that is the same for a whole group. */
    {.name = "uniform", .rules = RULES(
        {2, 0, "n"}, {1, 0, "in[$n]"}, {1, 0, "(n >> $n)"}, {3, BARRIERS, "@same"}, {2, GROUPS, "((uint)get_group_id(0) + $n)"},
        {1, GROUPS, "in[get_group_id($dimension)]"})},
    /* From 0 to 3. */
    {.name = "index", .rules = RULES(
        {2, 0, "(id & 3)"}, {1, 0, "0"}, {1, 0, "2"}, {1, 0, "3"}, {2, 0, "(id % 3)"}, {1, 0, "($uniform & 3)"},
        {2, 0, "(in[id] >> $n & 3)"}, {3, HAS_COUNTER, "($counter & 3)"}, {2, DEEP, "($x & 3)"})},
    {.name = "cond", .rules = RULES(
        {2, 0, "(id & 1)"}, {2, 0, "(id % 3 != 0)"}, {2, 0, "($small < $small)"}, {2, 0, "(in[id] >> $n & 1)"}, {2, 0, "$agreed"},
        {8, IN_TURN, "($counter_own >> $n & 1)"}, {1, 0, "(id < $n * 5)"}, {2, GROUPS, "(get_local_id(0) < $n)"}, {1, GROUPS, "(@lid == 0)"},
        {2, DEEP, "($x < $x)"}, {1, DEEP, "($a >= $a)"}, {2, DEEP, "($x & 2)"}, {1, DEEP, "($cond && $cond)"},
        {1, DEEP, "($cond || $cond)"}, {1, DEEP, "(!$cond)"}, {2, REALS | DEEP, "($real <= $real)"},
        {1, VECTORS | DEEP, "any($vector > $vector)"}, {1, VECTORS | DEEP, "all($vector != $vector)"},
        {1, POINTERS, "(@p == $pointer)"})},
    /* A condition on which a whole group agrees. */
    {.name = "agreed", .rules = RULES({1, 0, "(n & 1)"}, {3, 0, "($uniform >> $n & 1)"}, {2, 0, "($uniform % 3 != 0)"})},

    /* Lvalues of type $A that belong to this work-item alone, and pointers to them. A row has four elements. */
    {.name = "place", .rules = RULES(
        {8, 0, "$private"}, {2, GLOBALS, "@column[id]"}, {1, GLOBALS, "$global[$index]"}, {2, GLOBALS | POINTERS, "(*@gp)"},
        {2, GROUPS | IN_KERNEL, "@tile[@lid]"}, {1, GROUPS | IN_KERNEL, "$local[$index]"},
        {2, GROUPS | IN_KERNEL | POINTERS, "(*@lp)"})},
    {.name = "private", .rules = RULES(
        {3, 0, "@a"}, {2, 0, "@c"}, {6, ARRAYS, "$row[$index]"}, {2, STRUCTS, "$struct.inner.a"}, {3, STRUCTS, "$struct.t[$index]"},
        {5, POINTERS, "(*@p)"}, {2, POINTERS | DEEP, "(*$pointer)"}, {2, IN_HELPER, "(*@p)"})},
    {.name = "pointer", .rules = RULES(
        {2, 0, "&@a"}, {1, 0, "&@c"}, {2, 0, "@p"}, {1, 0, "@q"}, {3, ARRAYS, "($row + $index)"}, {3, DEEP, "&$private"},
        {3, DEEP, "($cond ? $pointer : $pointer)"}, {1, ARRAYS, "@pointers[$index & 1]"}, {1, STRUCTS, "@link.to"},
        {3, VERSION_3 | GLOBALS, "(($A *)$globalpointer)"}, {3, VERSION_3 | GROUPS | IN_KERNEL, "(($A *)$localpointer)"},
        {1, POINTERS, "(*@pp)"}, {2, HELPERS | DEEP, "@choose($cond, $pointer, $pointer)"})},
    {.name = "row", .rules = RULES(
        {4, 0, "@row"}, {2, 0, "@other"}, {2, 0, "@grid[$index & 1]"}, {2, STRUCTS, "$struct.t"}, {3, POINTERS, "@r"},
        {2, POINTERS | DEEP, "($cond ? $row : $row)"})},
    {.name = "struct", .rules = RULES(
        {3, 0, "@s"}, {2, ARRAYS, "@pair[$index & 1]"}, {2, POINTERS, "(*@sp)"}, {1, 0, "@t"})},
    {.name = "global", .rules = RULES({2, 0, "@slice"}, {1, 0, "(@column + 128 + 4 * id)"})},
    {.name = "local", .rules = RULES({1, 0, "@own"}, {1, 0, "@mine"})},
    {.name = "globalpointer", .rules = RULES(
        {1, 0, "(@column + id)"}, {2, 0, "($global + $index)"}, {2, DEEP, "($cond ? $globalpointer : $globalpointer)"})},
    {.name = "localpointer", .rules = RULES(
        {1, 0, "(@tile + @lid)"}, {2, 0, "&$local[$index]"}, {2, DEEP, "($cond ? $localpointer : $localpointer)"})},
    {.name = "anyrow", .rules = RULES({2, 0, "$row"}, {1, GLOBALS, "$global"}, {1, GROUPS | IN_KERNEL, "$local"})},

    {.name = "vector", .type = 'E', .rules = RULES(
        {6, 0, "@v"}, {3, 0, "@w"}, {3, 0, "@v.$lanes"}, {1, STRUCTS, "$struct.v"}, {2, ARRAYS, "@vectors[$index & 1]"},
        {1, 0, "(($V)($e))"}, {2, ARRAYS, "convert_$E4(vload4(0, $anyrow)).$lanesoffour"},
        {2, DEEP, "as_$V(as_$U($vector) + as_$U($vector))"}, {1, DEEP, "as_$V(as_$U($vector) * as_$U($vector))"},
        {1, DEEP, "($vector ^ $vector)"}, {1, DEEP, "($vector | $e)"}, {1, DEEP, "(~$vector)"}, {1, DEEP, "($vector >> $vector)"},
        {1, DEEP, "as_$V($vector < $vector)"}, {1, DEEP, "($vector > $vector ? $vector : $vector)"},
        {1, DEEP, "($cond ? $vector : $vector)"}, {1, DEEP, "select($vector, $vector, as_$U($vector))"},
        {1, DEEP, "$binary($vector, $vector)"}, {1, DEEP, "$vector.$lanes"}, {1, DEEP, "convert_$V(convert_$B$N($vector))"},
        {2, REALS | DEEP, "convert_$V_sat$rounding(convert_$F$N(convert_char$N($vector)) * $real)"})},
    {.name = "rounding", .rules = RULES({1, 0, ""}, {1, 0, "_rte"}, {1, 0, "_rtn"}, {1, 0, "_rtp"})},

    /* A factor is a multiple of 1/4 of at most 128, so sums of a few products are exact in a float, fused or not. */
    {.name = "factor", .rules = RULES(
        {4, 0, "@f"}, {2, 0, "@g"}, {1, 0, "($F)1.25f"}, {2, ARRAYS, "@reals[$index]"}, {2, DEEP, "($F)(char)$x"})},
    {.name = "real", .rules = RULES(
        {4, 0, "$factor"}, {2, 0, "($factor * $factor)"}, {1, 0, "fma($factor, $factor, $factor)"}, {2, DEEP, "($real + $real)"},
        {1, DEEP, "($real - $real)"}, {1, DEEP, "(-$real)"}, {1, DEEP, "fabs($real)"}, {1, DEEP, "floor($real)"},
        {1, DEEP, "rint($real)"}, {1, DEEP, "fmin($real, $real)"}, {1, DEEP, "($cond ? $real : $real)"})},

    /* An object's first value. */
    {.name = "start", .rules = RULES(
        {2, 0, "id"}, {2, 0, "$n"}, {1, 0, "n"}, {2, 0, "(int)in[id]"}, {1, 0, "id * 7 - $n"}, {1, 0, "n * 0x100000001UL"})},
    /* A pointer's first value. */
    {.name = "aim", .rules = RULES({1, 0, "&@a"}, {2, 0, "id & 1 ? &@a : &@c"}, {3, 0, "@row + id % 3"})},
    {.name = "rowaim", .rules = RULES({1, 0, "@row"}, {1, 0, "id & 4 ? @row : @other"})},
    {.name = "structaim", .rules = RULES({2, 0, "&@s"}, {1, 0, "@pair + (id & 1)"})},
    {.name = NULL},
};

const char *const optional_objects[] = {
    "@c", "@b", "@plain", "@other", "@grid", "@table", "@t", "@pair", "@q", "@pp", "@r", "@pointers", "@link", "@w", "@vectors",
    "@g", "@reals", "@slice", "@gp", "@own", "@mine", "@lp", "@helper", NULL,
};

const object objects[] = {
    {"lid", IN_FUNCTION, "const int lid = $localid;", NULL},
    {"a", POINTED_TO, "$A a = $start;", "MIX(@a);"},
    {"c", POINTED_TO, "$A c = $start;", "MIX(@c);"},
    {"b", IN_FUNCTION, "$B b = $start;", "MIX(@b);"},
    {"plain", IN_FUNCTION, "uint plain = $n;", "MIX(@plain);"},
    {"same", IN_FUNCTION, "uint same = in[get_group_id(0) + $n];", "MIX(@same);"},
    {"row", POINTED_TO, "$A row[4] = {$start, $start, $n, $start};", "MIX4(@row);"},
    {"other", POINTED_TO, "$A other[4];\nfor (int j = 0; j < 4; j++) other[j] = j + ($start);", "MIX4(@other);"},
    {"grid", POINTED_TO, "$A grid[2][4] = {{$start, $n}, {$n, $start, $n}};", "MIX4(@grid[0]); MIX4(@grid[1]);"},
    {"table", IN_PROGRAM, "constant $A @table[4] = {$n, ($A)$edge, $n, ($A)$edge};", NULL},

    {"S", IN_PROGRAM, "typedef struct { $B b; $A t[4]; struct { char c; $A a; } inner; $member } @S;", NULL},
    {"s", POINTED_TO, "@S s = {$start, {$start, $n, $start}, {$n, $start}};", "MIX_STRUCT(@s);"},
    {"t", POINTED_TO, "@S t = {.inner.a = $start, .t[2] = $n};", "MIX_STRUCT(@t);"},
    {"pair", POINTED_TO, "@S pair[2] = {{$start, {$n, $start}}, {$n, {$start}, {$start, $n}}};", "MIX_STRUCT(@pair[1]);"},
    {"u", IN_FUNCTION, "union { uint whole; uchar bytes[4]; short halves[2]; } u = {$start};", "MIX(@u.whole);"},

    {"p", IN_FUNCTION, "$A *p = $aim;", "MIX(*@p);"},
    {"q", IN_FUNCTION, "$A *q = id & 2 ? &@c : &@a;", "MIX(*@q);"},
    {"pp", IN_FUNCTION, "$A **pp = id % 3 ? &@p : &@q;", NULL},
    {"r", IN_FUNCTION, "$A *r = $rowaim;", "MIX(@r[1]);"},
    {"sp", IN_FUNCTION, "@S *sp = $structaim;", "MIX(@sp->t[0]);"},
    {"pointers", IN_FUNCTION, "$A *pointers[2] = {&@a, @row + 1};", "MIX(*@pointers[1]);"},
    {"link", IN_FUNCTION, "struct { char tag; $A *to; } link = {1, &@c};", "MIX(*@link.to);"},

    {"v", IN_FUNCTION, "$V v = ($V)($starts);", "$mixlanes"},
    {"w", IN_FUNCTION, "$V w = ($V)(($E)($start));", "MIX(@w.$lane);"},
    {"vectors", IN_FUNCTION, "$V vectors[2] = {@v, ($V)(($E)($start))};", "MIX(@vectors[1].$lane);"},
    {"f", IN_FUNCTION, "$F f = (char)($start) * 0.25f;", "MIX((int)(@f * 4));"},
    {"g", IN_FUNCTION, "$F g = (char)($start);", "MIX((int)(@g * 4));"},
    {"reals", IN_FUNCTION, "$F reals[4] = {(char)($start), 0.5f, (char)($start)};", "MIX((int)((@reals[0] + @reals[2] - 3 * @reals[3]) * 4));"},

    /* After the checksums, the output has one element for each work-item, then four for each, then the counters. */
    {"column", IN_FUNCTION, "global $A *column = (global $A *)(out + 128);", NULL},
    {"slice", IN_FUNCTION, "global $A *slice = @column + 128 + 4 * id;", NULL},
    {"gp", IN_FUNCTION, "global $A *gp = @column + id;", NULL},
    {"counters", IN_FUNCTION, "global uint *counters = out + 11 * 128;", NULL},
    {"tile", IN_FUNCTION, "local $A tile[$groupsize];\ntile[@lid] = $start;", "MIX(@tile[@lid]);"},
    {"own", IN_FUNCTION, "local $A rows[$groupsize][4];\nlocal $A *own = rows[@lid];\nvstore4(($A4)(($A)($start)), 0, own);", "MIX4(@own);"},
    {"mine", IN_FUNCTION, "local $A *mine = given + 4 * @lid;\nfor (int j = 0; j < 4; j++) mine[j] = $start;", "MIX4(@mine);"},
    {"lp", IN_FUNCTION, "local $A *lp = @tile + @lid;", "MIX(*@lp);"},
    {"total", IN_FUNCTION, "local uint total;\nif (@lid == 0) total = 0;\nBARRIER;", NULL},

    {"remembered", IN_PROGRAM, "uint @remembered[128] = {3, 1, 4};", NULL},
    {"overloaded", IN_PROGRAM, "uint __attribute__((overloadable)) @overloaded(uint x) { return x >> 1; }\n"
                               "uint __attribute__((overloadable)) @overloaded(long x) { return x >> 33; }", NULL},
    /* Enough arithmetic that a gang of turns pays. */
    {"scramble", IN_PROGRAM, "uint @scramble(uint x) { STIR(x); STIR(x); STIR(x); STIR(x); STIR(x); STIR(x); STIR(x); STIR(x); return x; }", NULL},
    {"get", IN_PROGRAM, "$A @get(const $A *from) { return *from; }", NULL},
    {"choose", IN_PROGRAM, "$A *@choose(long which, $A *x, $A *y) { if (which) return x; return y; }", NULL},
    {"by_value", IN_PROGRAM, "$A @by_value(@S s, int j) { s.t[j] ^= s.b; return s.t[j] ^ s.t[1]; }", NULL},
    {"changed", IN_PROGRAM, "@S @changed(@S s, int j, $A to) { s.t[j] = to; if (j & 1) return s; s.b ^= 5; return s; }", NULL},
    {"put_global", IN_PROGRAM, "void @put_global(global $A *to, $A x) { if (x & 1) *to ^= x; else *to = x; }", NULL},
    {"put_local", IN_PROGRAM, "void @put_local(local $A *to, $A x) { if (x & 1) *to ^= x; else *to = x; }", NULL},
    {"exchange", IN_PROGRAM, "$A @exchange(local $A *tile, uint from) { BARRIER; $A x = tile[from % $groupsize]; BARRIER; return x; }", NULL},
    {"helper", IN_PROGRAM, "$A @helper($A *p, $A c, int id, uint n, global const uint *in, global uint *out) {$helperbody\nreturn sum;\n}", NULL},
    {NULL, IN_FUNCTION, NULL, NULL},
};
// clang-format on
