/* CUDA C, for NVRTC and hipRTC. It includes nothing.
 * A pointer that is written is never restrict, since compilers move its loads across barriers. */
#include "lang/emit/printer.h"

static const char common_prelude[] = "typedef unsigned char uchar;\n"
                                     "typedef unsigned short ushort;\n"
                                     "typedef unsigned int uint;\n"
                                     "typedef unsigned long ulong;\n"
                                     "typedef int slc_int_word;\n"
                                     "typedef unsigned slc_uint_word;\n"
                                     "typedef long long slc_long_word;\n"
                                     "typedef unsigned long long slc_ulong_word;\n";

static const char item_prelude[] =
    "struct slc_item { slc_range range; uint group[3], local[3], *turn, sub_group; bool has_required_group; };\n"
    "extern __shared__ __attribute__((aligned(128))) uchar slc_shared[];\n";

#define SUMMED_ID                                                                                                      \
    "#define slc_global(d, x) (slc_group(d, x) * slc_at.group[d] + slc_at.local[d] + slc_at.range.offset[d])\n"

static const char plain_grid[] = SUMMED_ID "#define slc_groups(d, x) ((ulong)gridDim.x)\n"
                                           "#define slc_group(d, x) ((ulong)blockIdx.x)\n";

/* A member's range is an slc_place (fused.c), which has all its ids. */
static const char member_grid[] = "#define slc_global(d, x) slc_at.range.global[d]\n"
                                  "#define slc_groups(d, x) ((ulong)slc_at.range.groups[d])\n"
                                  "#define slc_group(d, x) ((ulong)slc_at.range.group_id[d])\n";

#define COUNTED_GROUPS                                                                                                 \
    SUMMED_ID "#define slc_groups(d, x) ((slc_at.range.size[d] + slc_at.group[d] - 1) / slc_at.group[d])\n"

static const char merged_grid[] = COUNTED_GROUPS "#define slc_group(d, x) (d ? 0UL : (ulong)blockIdx.x)\n";

static const char folded_grid[] =
    COUNTED_GROUPS "#define slc_group(d, letter) ((ulong)(d == 0 ? blockIdx.x % (uint)slc_groups(0, x) : d == 1 ? "
                   "blockIdx.x / (uint)slc_groups(0, x) % (uint)slc_groups(1, y) : "
                   "blockIdx.x / (uint)slc_groups(0, x) / (uint)slc_groups(1, y)))\n";

/* The last warp of a group may be partial. */
static const char shuffle[] =
    "#ifdef __CUDA_ARCH__\n"
    "#define slc_shuffle_up(value, distance, lanes) __shfl_up_sync(0xffffffffU >> (32 - (lanes)), value, distance)\n"
    "#define slc_warp 32U\n"
    "#else\n"
    "#define slc_shuffle_up(value, distance, lanes) __shfl_up(value, distance)\n"
    "#define slc_warp ((uint)warpSize)\n"
    "#endif\n";

/* A sub-group is a warp, or an aligned part of one. Its own masks count from its first lane. */
static const char sub_groups[] =
    "#define slc_linear (slc_at.local[0] + slc_at.group[0] * (slc_at.local[1] + slc_at.group[1] * slc_at.local[2]))\n"
    "#define slc_sub_all (0xffffffffUL >> (32 - slc_at.sub_group))\n"
    "#define slc_sub_rest (slc_at.group[0] * slc_at.group[1] * slc_at.group[2] - (slc_linear & -slc_at.sub_group))\n"
    "#define slc_sub_members() (slc_sub_rest < slc_at.sub_group ? (1U << slc_sub_rest) - 1 : slc_sub_all)\n"
    "#ifdef __CUDA_ARCH__\n"
    "#define slc_sub_first (slc_linear & 31 & -slc_at.sub_group)\n"
    "#define slc_sub_shuffle(value, lane, lanes) __shfl_sync((uint)(lanes) << slc_sub_first, value, lane, "
    "slc_at.sub_group)\n"
    "#define slc_sub_ballot(vote, lanes) (__ballot_sync((uint)(lanes) << slc_sub_first, vote) >> slc_sub_first & "
    "slc_sub_all)\n"
    "#define slc_sub_meet(lanes) __syncwarp((uint)(lanes) << slc_sub_first)\n"
    "#define slc_sub_active() (__activemask() >> slc_sub_first & slc_sub_all)\n"
    "#else\n"
    "#define slc_sub_first (slc_linear % warpSize & -slc_at.sub_group)\n"
    "#define slc_sub_shuffle(value, lane, lanes) __shfl(value, (lane) % slc_at.sub_group, slc_at.sub_group)\n"
    "#define slc_sub_ballot(vote, lanes) ((uint)(__ballot(vote) >> slc_sub_first) & slc_sub_all)\n"
    "#define slc_sub_meet(lanes) (__threadfence_block(), __builtin_amdgcn_wave_barrier())\n"
    "#define slc_sub_active() slc_sub_ballot(1, 0)\n"
    "#endif\n";

/* Lets threads index the table where it lies, instead of copying it. */
static const char in_place[] = "#if __CUDA_ARCH__ >= 700 && defined(__grid_constant__)\n"
                               "#define slc_in_place __grid_constant__\n"
                               "#else\n"
                               "#define slc_in_place\n"
                               "#endif\n";

/* Whether an entry waits by itself for the kernel ahead. */
static bool waits(const printer *p) {
    return p->target == LANG_CUDA && !p->options->restricted && !p->options->is_member;
}

static void print_prelude(printer *p) {
    if (p->target == LANG_HIP && p->module->no_contraction) put(p, "#pragma clang fp contract(off)\n");
    put(p, common_prelude);
    put(p, p->options->is_member ? "typedef slc_place slc_range;\n" : GPU_RANGE_TYPE);
    put(p, item_prelude);
    if (waits(p)) put(p, GPU_DEPENDENT_LAUNCH);
    put(p, p->options->is_member ? member_grid
           : p->options->merged  ? merged_grid
           : p->options->folded  ? folded_grid
                                 : plain_grid);
    if (p->collectives.count) put(p, shuffle);
    if (p->effects & EFFECT_SUB_GROUP) put(p, sub_groups);
    if (p->options->merged) put(p, in_place);
}

/* ---- Group functions ---- */

/* Each has two places for what it shares, and a work-item's calls take them in turn. So one barrier is enough: whoever
 * writes a place again has passed the next call's barrier, which none reached before it had read. */
#define COLLECTIVE_HEAD                                                                                                \
    "\n"                                                                                                               \
    "static __device__ inline $T $N($T value, $S, const slc_item slc_at) {\n"                                          \
    "    uint id = slc_at.local[0] + slc_at.group[0] * (slc_at.local[1] + slc_at.group[1] * slc_at.local[2]);\n"       \
    "    uint turn = *slc_at.turn ^= 1;\n"

static const char broadcast[] = COLLECTIVE_HEAD "    __shared__ $T chosen[2];\n"
                                                "    if (id == from) chosen[turn] = value;\n"
                                                "    __syncthreads();\n"
                                                "    return chosen[turn];\n"
                                                "}\n";

/* With whole warps a reduction needs no scan, and its shuffles no mask of their own. The warps' totals are added
 * soonest one by one if their number is a constant or small, and otherwise by shuffles. */
static const char whole_warps[] =
    "#ifdef __CUDA_ARCH__\n"
    "    if (items % 32 == 0) {\n"
    "#pragma unroll\n"
    "        for (uint d = 16; d; d /= 2) value = $F(value, __shfl_down_sync(~0U, value, d));\n"
    "        if (!lane) totals[warp] = value;\n"
    "        __syncthreads();\n"
    "        if (slc_at.has_required_group) {\n"
    "            value = totals[0];\n"
    "            for (uint i = 1; i < items / 32; i++) value = $F(value, totals[i]);\n"
    "            return value;\n"
    "        }\n"
    "        if (items <= 256) {\n"
    "            value = totals[0];\n"
    "#pragma unroll\n"
    "            for (uint i = 1; i < 8; i++) {\n"
    "                $T sum = $F(value, totals[i]);\n"
    "                if (i < items / 32) value = sum;\n"
    "            }\n"
    "            return value;\n"
    "        }\n"
    "        value = lane < items / 32 ? totals[lane] : identity;\n"
    "#pragma unroll\n"
    "        for (uint d = 16; d; d /= 2) value = $F(value, __shfl_down_sync(~0U, value, d));\n"
    "        return __shfl_sync(~0U, value, 0);\n"
    "    }\n"
    "#endif\n";

/* Each warp scans its own values by shuffles, and leaves its total for the others. */
static const char scan[] =
    COLLECTIVE_HEAD "    __shared__ __attribute__((aligned(16))) $T places[2][32];\n"
                    "    $T *totals = places[turn];\n"
                    "    uint items = slc_at.group[0] * slc_at.group[1] * slc_at.group[2];\n"
                    "    uint warp = id / slc_warp, lane = id % slc_warp;\n"
                    "$Q"
                    "    uint lanes = items - warp * slc_warp < slc_warp ? items - warp * slc_warp : slc_warp;\n"
                    "#pragma unroll$U\n"
                    "    for (uint distance = 1; distance < slc_warp; distance *= 2) {\n"
                    "        $T earlier = slc_shuffle_up(value, distance, lanes);\n"
                    "        if (lane >= distance) value = $F(earlier, value);\n"
                    "    }\n"
                    "    if (lane == lanes - 1) totals[warp] = value;\n"
                    "    __syncthreads();\n"
                    "    $T before = identity;\n"
                    "#pragma unroll 1\n"
                    "    for (uint i = 0; i < $W; i++) before = $F(before, totals[i]);\n"
                    "    $R\n"
                    "}\n";

static void print_collective(printer *p, const node *group) {
    static const char *const endings[] = {
        "return before;", "return $F(before, value);",
        "value = slc_shuffle_up(value, 1, lanes);\n    return lane ? $F(before, value) : before;", ""};
    const char *t = declaration(p, group->type, ""),
               *combine = group->function ? function_name(p, group->function) : "";
    const char *values[] = {
        t,
        collective_name(p, group),
        combine,
        group->function ? arena_format(&p->memory, "%s identity", t) : "ulong from",
        group->op == GROUP_REDUCE ? "(items + slc_warp - 1) / slc_warp" : "warp",
        fill_in(p, endings[group->op], "F", &combine),
        group->op == GROUP_REDUCE ? fill_in(p, whole_warps, "FT", (const char *[]){combine, t}) : "",
        group->op == GROUP_REDUCE && p->target == LANG_CUDA ? " 1" : "" /* rarely reached, so kept small */};
    put(p, fill_in(p, group->function ? scan : broadcast, "TNFSWRQU", values));
}

/* ---- Entries ---- */

/* One branch, since each more slows a large grid of a short kernel by a percent or two. */
void print_guard(printer *p) {
    static const char *const names[3][2] = {{"0", "x"}, {"1", "y"}, {"2", "z"}};
    const char *test = p->target == LANG_OPENCL
                           ? "(get_global_id($d) >= slc_at.size[$d])"
                           : "(slc_group($d, $x) * slc_at.group[$d] + slc_at.local[$d] >= slc_at.range.size[$d])";
    const char *any = fill_in(p, test, "dx", names[0]);
    for (size_t i = 1; i < 3 && !p->options->merged; i++)
        any = arena_format(&p->memory, "%s | %s", any, fill_in(p, test, "dx", names[i]));
    if (p->target == LANG_CUDA && !p->options->merged)
        print_line(p, "if (slc_launch.is_rounded) { asm volatile(\"\"); if (%s) return; }", any);
    else
        print_line(p, "if (%s) return;", any);
}

/* A row has fields of the parameters' own types where it can, so that the compiler sees pointers as global. */
static void print_table(printer *p, const kernel_entry *kernel) {
    size_t end = 0;
    open_brace(p, "struct slc_row ");
    for (size_t i = 0; i < kernel->described.parameter_count; i++) {
        const lang_parameter *given = &kernel->described.parameters[i];
        const char *name = arena_format(&p->memory, "argument%zu", i);
        size_t words = (given->size + 7) / 8;
        if (given->offset > end) print_line(p, "ulong padding%zu;", i);
        if (given->kind == LANG_LOCAL)
            print_line(p, "ulong %s;", name);
        else if (given->kind == LANG_AGGREGATE)
            print_line(p, "struct words%zu { ulong words[%zu]; } %s;", i, words, name);
        else
            print_line(p, "%s __attribute__((aligned(8)));",
                       declaration(p, kernel->function->variables.items[i]->type, name));
        end = given->offset + 8 * words;
    }
    print_line(p, "ulong items;");
    p->indent--;
    print_line(p, "};");
    print_line(p, "struct slc_table { slc_row rows[%zu]; };", p->options->merged);
}

static void print_parameter(printer *p, const lang_parameter *given, const variable *v, size_t index) {
    const char *source = arena_format(&p->memory, p->options->merged ? "slc_mine.argument%zu" : "slc_offset%zu", index);
    const char *declared = declaration(p, v->type, variable_name(p, v));
    if (given->kind == LANG_LOCAL) {
        print_line(p, "%s = (%s)(slc_shared + (uint)%s);", declared, declaration(p, v->type, ""), source);
    } else if (p->options->merged && given->kind == LANG_AGGREGATE) {
        print_line(p, "union { slc_row::words%zu words; %s; } slc_value%zu = {%s};", index,
                   declaration(p, v->type, "value"), index, source);
        print_line(p, "%s = slc_value%zu.value;", declared, index);
    } else if (p->options->merged) {
        print_line(p, "%s = %s;", declared, source);
    }
}

/* Only a kernel with barriers has use for a late trigger (cuda/rules.h). A merged launch is always small. */
static void print_dependent_launch(printer *p, const lang_kernel *kernel) {
    bool is_merged = p->options->merged;
    if (!is_merged || !kernel->cooperates)
        print_line(p, "slc_trigger(%s);", is_merged ? "true" : "slc_launch.triggers_early");
    print_line(p, "slc_wait();");
    if (kernel->cooperates) print_line(p, "slc_trigger(%s);", is_merged ? "true" : "slc_launch.triggers_late");
}

/* A required group is spelt out, so that what depends on it folds away: group functions above all. */
static void print_item(printer *p, const lang_kernel *k) {
    const size_t *required = k->required_group;
    print_line(p, "uint slc_turn = 0;");
    if (p->options->is_member)
        print_line(
            p,
            "const slc_item slc_at = {slc_launch, {slc_launch.group[0], slc_launch.group[1], slc_launch.group[2]}, "
            "{slc_launch.local[0], slc_launch.local[1], slc_launch.local[2]}, &slc_turn, %u, false};",
            sub_group_size(p, k));
    else if (required[0])
        print_line(p,
                   "const slc_item slc_at = {slc_launch, {%zu, %zu, %zu}, {threadIdx.x, %s, %s}, &slc_turn, %u, true};",
                   required[0], required[1], required[2], required[1] > 1 ? "threadIdx.y" : "0",
                   required[2] > 1 ? "threadIdx.z" : "0", sub_group_size(p, k));
    else
        print_line(p,
                   "const slc_item slc_at = {slc_launch, {blockDim.x, blockDim.y, blockDim.z}, "
                   "{threadIdx.x, threadIdx.y, threadIdx.z}, &slc_turn, %u, false};",
                   sub_group_size(p, k));
}

/* For fused.c, whose entry has to declare the same parameters. */
static void print_parameter_types(printer *p, const kernel_entry *kernel) {
    for (size_t i = 0; i < kernel->described.parameter_count; i++) {
        bool is_local = kernel->described.parameters[i].kind == LANG_LOCAL;
        const type *t = is_local ? type_scalar(TYPE_ULONG) : kernel->function->variables.items[i]->type;
        print_line(p, "typedef %s;", declaration(p, t, arena_format(&p->memory, "slc_type%zu", i)));
    }
}

static void print_entry(printer *p, const kernel_entry *kernel) {
    const function *f = kernel->function;
    const lang_kernel *k = &kernel->described;
    if (p->options->merged) print_table(p, kernel);
    if (p->options->is_member) print_parameter_types(p, kernel);
    put(p, p->options->is_member ? "static __device__ __forceinline__ void " : "extern \"C\" __global__ void ");
    if (k->required_group[0])
        put_format(p, "__launch_bounds__(%zu) ", k->required_group[0] * k->required_group[1] * k->required_group[2]);
    put_format(p, "%s(", k->symbol);
    for (size_t i = 0; i < k->parameter_count && !p->options->merged; i++) {
        const char *name = variable_name(p, f->variables.items[i]);
        if (p->options->restricted && k->parameters[i].is_unchanging)
            name = arena_format(&p->memory, "__restrict__ %s", name);
        if (k->parameters[i].kind == LANG_LOCAL)
            put_format(p, "ulong slc_offset%zu, ", i);
        else
            put_format(p, "%s, ", declaration(p, f->variables.items[i]->type, name));
    }
    const char *table = p->options->indirect ? "const slc_row *slc_rows" : "const slc_in_place slc_table slc_launches";
    open_brace(p, "%s) ", p->options->merged ? table : "const slc_range slc_launch");
    if (p->options->merged)
        print_line(p, "const slc_row %s[blockIdx.y];",
                   p->options->indirect ? "slc_mine = slc_rows" : "&slc_mine = slc_launches.rows");
    if (waits(p)) print_dependent_launch(p, k);
    if (p->options->merged) print_line(p, "const slc_range slc_launch = {{slc_mine.items, 1, 1}, {0, 0, 0}, 1};");
    print_item(p, k);
    if (p->options->merged || (!k->uses_group && !p->options->is_member)) print_guard(p);
    for (size_t i = 0; i < k->parameter_count; i++) print_parameter(p, &k->parameters[i], f->variables.items[i], i);
    if (p->sets_constants) print_line(p, "slc_set_constants();");
    print_body(p, f);
    close_brace(p);
}

const dialect gpu_dialect = {.print_prelude = print_prelude,
                             .print_entry = print_entry,
                             .print_collective = print_collective,
                             .queries = {"slc_global($d, $x)", "slc_at.range.size[$d]", "slc_at.range.offset[$d]",
                                         "slc_at.range.dimensions", "((ulong)slc_at.local[$d])",
                                         "((ulong)slc_at.group[$d])", "slc_group($d, $x)", "slc_groups($d, $x)",
                                         "slc_at.sub_group", "(slc_linear & (slc_at.sub_group - 1))"},
                             .item_parameters = "const slc_item slc_at",
                             .item_arguments = "slc_at",
                             .function_prefix = "static __device__ inline ",
                             .static_prefix = "static __constant__ ",
                             .local_prefix = "__shared__ "};
