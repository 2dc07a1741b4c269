/* CUDA C for several kernels as one. Each is emitted as usual, in a namespace of its own, so they may be of different
 * programs.
 *
 * A compiler contracts a multiply and an add that it finds together, and decides by how many uses the product has. So
 * no member may be seen to share a value with another, or it could round differently than it does alone:
 *
 * - Each has parameters of its own. Neither NVRTC nor ptxas can tell that two are one address or one number, so they
 *   forward no store to a later member's load, and one entry serves for any aliasing.
 * - Each adds a zero of its own to its ids and sizes: high bits of the range's `dimensions`, which no compiler knows.
 */
#include "lang/lang.h"

static const char prelude[] = "#define slc_zero ((unsigned)(slc_at.range.dimensions >> 32))\n"
                              "#define slc_range_of(member) {{slc_all.size[0], slc_all.size[1], slc_all.size[2]}, "
                              "{slc_all.offset[0], slc_all.offset[1], slc_all.offset[2]}, "
                              "slc_all.dimensions % 4 | slc_all.dimensions >> (2 + member) << 32}\n";

/* One guard serves all members. If any uses its group, the groups are whole and nobody returns. */
static const char start[] =
    "#if __CUDA_ARCH__ >= 900\n"
    "    asm volatile(\"griddepcontrol.wait;\" ::: \"memory\");\n"
    "    asm volatile(\"griddepcontrol.launch_dependents;\" ::: \"memory\");\n"
    "#endif\n"
    "    if ((unsigned long)blockIdx.x * blockDim.x + threadIdx.x >= slc_all.size[0]) return;\n"
    "    if ((unsigned long)blockIdx.y * blockDim.y + threadIdx.y >= slc_all.size[1]) return;\n"
    "    if ((unsigned long)blockIdx.z * blockDim.z + threadIdx.z >= slc_all.size[2]) return;\n";

/* A kernel that recurs is emitted once, for the first member that has it. */
static size_t namespace_of(const lang_member *members, size_t index) {
    size_t first = 0;
    while (members[first].kernel != members[index].kernel) first++;
    return first;
}

static void add_entry(const lang_member *members, size_t count, text *code) {
    text_add(code, "\n#line 1 \"<fused>\"\nextern \"C\" __global__ void " LANG_FUSED_SYMBOL "(\n");
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < members[i].kernel->parameter_count; k++)
            text_format(code, "    slc_member%zu::slc_type%zu slc_argument%zu_%zu,\n", namespace_of(members, i), k, i,
                        k);
    text_format(code, "    const slc_member0::slc_range slc_all) {\n%s", start);
    for (size_t i = 0; i < count; i++) {
        text_format(code, "    slc_member%zu::%s(", namespace_of(members, i), members[i].kernel->symbol);
        for (size_t k = 0; k < members[i].kernel->parameter_count; k++)
            text_format(code, "slc_argument%zu_%zu, ", i, k);
        /* The next may read as another type what this one has written. */
        text_format(code, "slc_range_of(%zu));\n    asm volatile(\"\" ::: \"memory\");\n", i);
    }
    text_add(code, "}\n");
}

slc_status lang_emit_fused(const lang_member *members, size_t count, text *code) {
    text_add(code, prelude);
    for (size_t i = 0; i < count; i++) {
        if (namespace_of(members, i) != i) continue;
        text_format(code, "\nnamespace slc_member%zu {\n", i);
        lang_emit_options options = {.target = LANG_CUDA, .only = members[i].kernel, .is_member = true};
        slc_status status = lang_emit(members[i].module, &options, code);
        if (status) return status;
        text_add(code, "}\n");
    }
    add_entry(members, count, code);
    return code->failed ? fail_no_memory() : SLC_OK;
}
