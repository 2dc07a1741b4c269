/* CUDA C for several kernels as one. Each is emitted as usual, in a namespace of its own, so they may be of different
 * programs.
 *
 * No compiler may contract anything (contraction.c), so each member rounds as it does alone, whatever is inlined,
 * shared or reordered. One thing is left to hide. A compiler works out a function of a constant more exactly than the
 * device does, so no member may be seen to hand a constant to another. Hence each value that passes in a register has a
 * zero added, which is a parameter, and no load is moved across the end of a member that has stored to memory. */
#include "lang/fused.h"

#include "lang/emit/printer.h"

static const char prelude[] =
    "typedef unsigned short ushort;\n"
    "typedef unsigned int uint;\n"
    "typedef unsigned long ulong;\n" GPU_RANGE_TYPE GPU_DEPENDENT_LAUNCH
    "struct slc_place { ulong global[3], size[3], offset[3]; uint dimensions, local[3], group[3], group_id[3], "
    "groups[3]; };\n"
    "struct slc_prefetch { ulong start; long step; uint size, near_size; };\n"
    "struct slc_run_range { uint reciprocal[2]; ushort size[3], offset[3], group[3], dimensions, items, padding; };\n";

/* A kernel that recurs is emitted once, for the first member that has it. */
static size_t namespace_of(const lang_member *members, size_t index) {
    size_t first = 0;
    while (members[first].kernel != members[index].kernel) first++;
    return first;
}

/* ---- Chains ---- */

static const char chain_prelude[] =
    "#define slc_id(d, x) ((ulong)blockIdx.x * blockDim.x + threadIdx.x)\n"
    "static __device__ __forceinline__ slc_place slc_in_chain(const slc_range all) {\n"
    "    return {{slc_id(0, x) + all.offset[0], slc_id(1, y) + all.offset[1], slc_id(2, z) + all.offset[2]},\n"
    "            {all.size[0], all.size[1], all.size[2]}, {all.offset[0], all.offset[1], all.offset[2]},\n"
    "            all.dimensions, {threadIdx.x, threadIdx.y, threadIdx.z}, {blockDim.x, blockDim.y, blockDim.z},\n"
    "            {blockIdx.x, blockIdx.y, blockIdx.z}, {gridDim.x, gridDim.y, gridDim.z}};\n"
    "}\n";

/* One guard serves all members. If any uses its group, the groups are whole and none is needed. */
static const char guard[] = "    if (slc_all.is_rounded) {\n"
                            "        asm volatile(\"\");\n"
                            "        if ((slc_id(0, x) >= slc_all.size[0]) | (slc_id(1, y) >= slc_all.size[1]) |\n"
                            "            (slc_id(2, z) >= slc_all.size[2])) return;\n"
                            "    }\n";
/* The mask shows that the id fits an int. */
static const char short_id[] = "    slc_here.global[0] = (blockIdx.x * blockDim.x + threadIdx.x) & 0x7fffffff;\n";
static const char tail_start[] =
    "    if (threadIdx.x) return;\n"
    "    slc_here = {{blockIdx.x, slc_extra.zero, slc_extra.zero}, {gridDim.x, slc_all.size[1], slc_all.size[2]},\n"
    "                {slc_extra.zero, slc_extra.zero, slc_extra.zero}, slc_all.dimensions};\n";

static const lang_register_use *use_of(const lang_fusion *fusion, size_t index, size_t parameter) {
    for (const lang_register_use *each = fusion->uses; each < fusion->uses + fusion->use_count; each++)
        if (each->member == index && each->parameter == parameter) return each;
    return NULL;
}

static const lang_repeat *repeat_of(const lang_fusion *fusion, size_t index, size_t parameter) {
    for (const lang_repeat *each = fusion->repeats; each < fusion->repeats + fusion->repeat_count; each++)
        if (each->member == index && each->parameter == parameter) return each;
    return NULL;
}

/* Each use has a private copy, and points so far before it that the work-item's own element is the copy. Usually the
 * compiler sees that the id cancels. Where it does not, it picks among the copy's registers as the kernel runs. */
static void add_copies(const lang_fusion *fusion, size_t index, text *code) {
    for (size_t i = 0; i < fusion->use_count; i++) {
        const lang_register_use *use = &fusion->uses[i];
        unsigned words = (use->size + 3U) / 4;
        if (use->member != index) continue;
        if (use->first == i) text_format(code, "    uint slc_array%zu[%u] = {};\n", i, words);
        text_format(code, "    __align__(%u) char slc_copy%zu[%u];\n", use->size & -use->size, i, use->size);
        text_format(code, "    memcpy(slc_copy%zu, slc_array%u, %u);\n", i, use->first, use->size);
    }
}

static void add_write_backs(const lang_kernel *kernel, const lang_fusion *fusion, size_t index, text *code) {
    for (size_t i = 0; i < fusion->use_count; i++) {
        const lang_register_use *use = &fusion->uses[i];
        if (use->member != index || (use->first != i && !kernel->parameters[use->parameter].is_written)) continue;
        text_format(code, "    memcpy(slc_array%u, slc_copy%zu, %u);\n", use->first, i, use->size);
        for (unsigned k = 0; 4 * k < use->size; k++)
            text_format(code, "    slc_array%u[%u] += slc_extra.zero;\n", use->first, k);
    }
}

static void add_chain_member(const lang_member *members, const lang_fusion *fusion, size_t i, text *code) {
    const lang_kernel *kernel = members[i].kernel;
    bool stores = false;
    if (i == fusion->tail) text_add(code, tail_start);
    add_copies(fusion, i, code);
    text_format(code, "    slc_member%zu::%s(", namespace_of(members, i), kernel->symbol);
    for (size_t k = 0; k < kernel->parameter_count; k++) {
        const lang_register_use *use = use_of(fusion, i, k);
        const lang_repeat *repeat = repeat_of(fusion, i, k);
        text_format(code, kernel->parameters[k].kind == LANG_POINTER ? "(slc_member%zu::slc_type%zu)" : "",
                    namespace_of(members, i), k);
        if (use)
            text_format(code, "(slc_copy%td - slc_here.global[0] * %u), ", use - fusion->uses, use->size);
        else
            text_format(code, "slc_argument%zu_%zu, ", repeat ? repeat->first_member : i,
                        repeat ? repeat->first_parameter : k);
        stores |= !use && kernel->parameters[k].is_written;
    }
    text_add(code, "slc_here);\n");
    /* What follows may also read as another type what this has written. */
    if (stores) text_add(code, "    asm volatile(\"\" ::: \"memory\");\n");
    add_write_backs(kernel, fusion, i, code);
}

/* ---- Runs ---- */

/* On its own, a work-item that has returned counts as present at every barrier. Here it keeps coming to the barrier
 * until all have returned, and so do those that the member has no work for. */
static const char run_prelude[] =
    "static __device__ __forceinline__ bool slc_meet(uint has_returned) {\n"
    "    uint all_have;\n"
    "    asm volatile(\"{ .reg .pred p; setp.ne.u32 p, %1, 0; barrier.red.and.pred p, 0, p; selp.u32 %0, 1, 0, p; }\"\n"
    "                 : \"=r\"(all_have) : \"r\"(has_returned) : \"memory\");\n"
    "    return all_have;\n"
    "}\n"
    "#define __syncthreads() ((void)slc_meet(0))\n"
    "static __device__ __forceinline__ slc_place slc_in_run(const slc_run_range of) {\n"
    "    uint row = threadIdx.x * of.reciprocal[0] >> 20, plane = row * of.reciprocal[1] >> 20;\n"
    "    uint id[3] = {threadIdx.x - row * of.size[0], row - plane * of.size[1], plane};\n"
    "    slc_place made;\n"
    "    made.dimensions = of.dimensions;\n"
    "#pragma unroll\n"
    "    for (int d = 0; d < 3; d++) {\n"
    "        made.global[d] = id[d] + of.offset[d];\n"
    "        made.size[d] = of.size[d];\n"
    "        made.offset[d] = of.offset[d];\n"
    "        made.local[d] = id[d] % of.group[d];\n"
    "        made.group[d] = of.group[d];\n"
    "        made.group_id[d] = id[d] / of.group[d];\n"
    "        made.groups[d] = of.size[d] / of.group[d];\n"
    "    }\n"
    "    return made;\n"
    "}\n";

static bool is_even(const node *n, bool is_conditional, bool *may_have_left) {
    if (!n) return true;
    bool branches = n->kind == NODE_IF || n->kind == NODE_SWITCH || n->kind == NODE_CONDITIONAL ||
                    (n->kind == NODE_BINARY && (n->op == TOKEN_AND || n->op == TOKEN_OR));
    for (size_t i = 0; i < n->count; i++)
        if (!is_even(n->child[i], is_conditional || n->kind == NODE_LOOP || (branches && i), may_have_left))
            return false;
    *may_have_left |= n->kind == NODE_RETURN || n->kind == NODE_LEAVE;
    bool calls = n->kind == NODE_CALL && n->function->effects & EFFECT_COLLECTIVE;
    if (n->kind != NODE_GROUP && !calls) return true;
    return !is_conditional && !*may_have_left && (!calls || is_even(n->function->body, false, &(bool){false}));
}

bool lang_calls_group_functions_evenly(const lang_kernel *kernel) {
    const function *entry = ((const kernel_entry *)kernel)->function;
    return !(entry->effects & EFFECT_COLLECTIVE) || is_even(entry->body, false, &(bool){false});
}

static void add_run_member(const lang_member *members, const lang_fusion *fusion, size_t i, text *code) {
    const lang_kernel *kernel = members[i].kernel;
    text_format(code, "    if (threadIdx.x < slc_extra.ranges[%zu].items) slc_member%zu::%s(", i,
                namespace_of(members, i), kernel->symbol);
    for (size_t k = 0; k < kernel->parameter_count; k++) text_format(code, "slc_argument%zu_%zu, ", i, k);
    text_format(code, "slc_in_run(slc_extra.ranges[%zu]));\n", i);
    if (i + 1 < fusion->count)
        text_add(code, kernel->cooperates ? "    while (!slc_meet(1)) {}\n" : "    (__syncthreads)();\n");
}

/* ---- Prefetches ---- */

/* They have no loops, which would delay a short kernel by more than it gains. The shared cache takes a whole line at
 * a request, and one group asks for what all will read. The instruction that prefetches to a group's cache is slower
 * than no prefetch. But an asynchronous copy of a word brings its sector there, and nothing waits for it until the end.
 */
static const char prefetch_prelude[] =
    "__shared__ uint slc_words[32];\n"
    "template <int rounds> static __device__ __forceinline__ void slc_fetch_far(const slc_prefetch of) {\n"
    "    uint size = of.step || !blockIdx.x ? of.size : 0;\n"
    "#pragma unroll\n"
    "    for (uint i = 0, at = threadIdx.x * 128; i < (rounds + 3) / 4; i++, at += blockDim.x * 128)\n"
    "        asm volatile(\"{ .reg .pred p; setp.lt.u32 p, %1, %2; @p prefetch.global.L2 [%0]; }\"\n"
    "                     :: \"l\"(of.start + blockIdx.x * of.step + at), \"r\"(at), \"r\"(size));\n"
    "}\n"
    "template <int rounds> static __device__ __forceinline__ void slc_fetch_near(const slc_prefetch of) {\n"
    "#if __CUDA_ARCH__ >= 800\n"
    "    uint to = (uint)__cvta_generic_to_shared(slc_words + threadIdx.x % 32);\n"
    "    ulong first = of.start + blockIdx.x * of.step & ~3UL;\n"
    "#pragma unroll\n"
    "    for (uint i = 0, at = threadIdx.x * 32; i < rounds; i++, at += blockDim.x * 32)\n"
    "        asm volatile(\"{ .reg .pred p; setp.lt.u32 p, %2, %3; @p cp.async.ca.shared.global [%0], [%1], 4; }\"\n"
    "                     :: \"r\"(to), \"l\"(first + at), \"r\"(at), \"r\"(of.near_size));\n"
    "#endif\n"
    "}\n"
    "struct slc_sink {\n"
    "    __device__ slc_sink() {}\n"
    "#if __CUDA_ARCH__ >= 800\n"
    "    __device__ __forceinline__ ~slc_sink() { asm volatile(\"cp.async.wait_all;\"); }\n"
    "#endif\n"
    "};\n";

/* ---- The entry ---- */

static void add_head(const lang_member *members, const lang_fusion *fusion, text *code) {
    text_add(code, "struct slc_extras {");
    if (fusion->prefetch_count) text_format(code, " slc_prefetch prefetches[%u];", fusion->prefetch_count);
    if (fusion->is_run)
        text_format(code, " slc_run_range ranges[%u]; };\n", fusion->count);
    else
        text_add(code, " uint zero, padding; };\n");
    text_add(code, "extern \"C\" __global__ void ");
    if (fusion->is_run) text_format(code, "__launch_bounds__(%d) ", LANG_RUN_ITEMS);
    text_add(code, LANG_FUSED_SYMBOL "(\n");
    for (size_t i = 0; i < fusion->count; i++)
        for (size_t k = 0; k < members[i].kernel->parameter_count; k++)
            text_format(code, "    slc_member%zu::slc_type%zu slc_argument%zu_%zu,\n", namespace_of(members, i), k, i,
                        k);
    text_add(code, "    const slc_extras slc_extra, const slc_range slc_all) {\n");
}

static void add_start(const lang_member *members, const lang_fusion *fusion, text *code) {
    if (fusion->prefetch_count) text_add(code, "    const slc_sink slc_drain;\n");
    text_add(code, "    slc_trigger(slc_all.triggers_early);\n");
    for (unsigned i = 0; i < fusion->prefetch_count; i++)
        text_format(code, "    slc_fetch_far<%u>(slc_extra.prefetches[%u]);\n", fusion->prefetch_rounds[i], i);
    text_add(code, "    slc_wait();\n    slc_trigger(slc_all.triggers_late);\n");
    for (unsigned i = 0; i < fusion->prefetch_count; i++)
        text_format(code, "    slc_fetch_near<%u>(slc_extra.prefetches[%u]);\n", fusion->prefetch_rounds[i], i);
    if (fusion->is_run) return;
    bool uses_group = false;
    for (size_t i = 0; i < fusion->tail; i++) uses_group |= members[i].kernel->uses_group;
    text_format(code, "%s    slc_place slc_here = slc_in_chain(slc_all);\n%s", uses_group ? "" : guard,
                fusion->use_count ? short_id : "");
}

slc_status lang_emit_fused(const lang_member *members, const lang_fusion *fusion, text *code) {
    text_add(code, prelude);
    if (fusion->prefetch_count) text_add(code, prefetch_prelude);
    text_add(code, fusion->is_run ? run_prelude : chain_prelude);
    for (size_t i = 0; i < fusion->count; i++) {
        if (namespace_of(members, i) != i) continue;
        text_format(code, "\nnamespace slc_member%zu {\n", i);
        lang_emit_options options = {.target = LANG_CUDA, .only = members[i].kernel, .is_member = true};
        slc_status status = lang_emit(members[i].module, &options, code);
        if (status) return status;
        text_add(code, "}\n#line 1 \"<fused>\"\n");
    }
    add_head(members, fusion, code);
    add_start(members, fusion, code);
    for (size_t i = 0; i < fusion->count; i++)
        (fusion->is_run ? add_run_member : add_chain_member)(members, fusion, i, code);
    text_add(code, "}\n");
    return code->failed ? fail_no_memory() : SLC_OK;
}
