#include "lang/cpu/fused.h"

#include "lang/cpu/gang.h"

enum { SLOT_BYTES = 64 /* a gang's share of a temporary: up to eight lanes of eight bytes */ };

/* ---- Temporaries ---- */

static bool is_subscript_of(const node *n, const variable *pointer) {
    return n->kind == NODE_INDEX && n->child[0]->kind == NODE_VARIABLE && n->child[0]->variable == pointer;
}

static bool is_only_subscripted(const node *n, const variable *pointer) {
    if (!n) return true;
    if (n->kind == NODE_VARIABLE) return n->variable != pointer;
    if (n->kind == NODE_ADDRESS && is_subscript_of(n->child[0], pointer)) return false;
    for (size_t i = is_subscript_of(n, pointer); i < n->count; i++)
        if (!is_only_subscripted(n->child[i], pointer)) return false;
    return true;
}

/* Then every access is of the work-item's one element, whatever its subscript. */
static bool fits_register(const lang_kernel *kernel, size_t parameter, size_t step) {
    const function *f = ((const kernel_entry *)kernel)->function;
    const variable *pointer = f->variables.items[parameter];
    const type *element = pointer->type->element;
    if (!mentions(f->body, pointer)) return true;
    return is_scalar(element) && type_size(element) == step && is_only_subscripted(f->body, pointer);
}

/* A bit for each number. */
static uint64_t find_temporaries_in_memory(const lang_cpu_fusion *fusion) {
    uint64_t found = 0;
    for (size_t i = 0; i < fusion->count; i++)
        for (size_t k = 0; k < LANG_CPU_FUSED_PARAMETERS; k++) {
            unsigned number = fusion->temporaries[i][k];
            if (number && !fits_register(fusion->kernels[i], k, fusion->steps[number - 1]))
                found |= UINT64_C(1) << number;
        }
    return found;
}

/* An index that all lanes share would be a scalar in the kernel's own gangs, and might lead to other code. */
place place_in_register(gang *g, const node *pointer, value index, place in_memory) {
    const uint8_t *registers = g->printer->options->registers;
    const variable *v = registers && pointer->kind == NODE_VARIABLE ? pointer->variable : NULL;
    if (!v || v->is_static || v->id >= LANG_CPU_FUSED_PARAMETERS || !registers[v->id]) return in_memory;
    if (is_uniform(index)) give_up(g);
    return (place){.type = type_plain(g->memory, in_memory.type),
                   .base = format(g, "slc_slots + %d", (registers[v->id] - 1) * SLOT_BYTES),
                   .index = {{SHAPE_LINEAR, 1, .is_exact = true}, TYPE_LONG, .text = "0L"},
                   .scale = type_size(in_memory.type),
                   .is_register = true};
}

/* Always of all lanes, or the C compiler would have to keep it in memory. */
leaves load_register(gang *g, place at) {
    const char *mask = g->region->mask;
    g->region->mask = NULL;
    leaves found = load_from_memory(g, at);
    g->region->mask = mask;
    return found;
}

void store_register(gang *g, place at, value v) {
    const char *mask = g->region->mask;
    value is_on = {.shape = {.kind = SHAPE_VARYING}, .kind = TYPE_INT, .text = mask};
    if (mask) v = select_value(g, is_on, v, load_register(g, at).leaf[0]);
    v = copy_value(g, gang_spread(g, v));
    /* Or the next member might fold a negation into its own arithmetic, and lose the sign of a NaN. */
    if (v.kind >= TYPE_FLOAT) gang_line(g, "__asm__(\"\" : \"+v\"(%s));", v.text);
    g->region->mask = NULL;
    store_to_memory(g, at, (leaves){1, .leaf = &v});
    g->region->mask = mask;
}

/* ---- Grid-stride loops ---- */

/* As a guard, it needs no masks in most gangs. Flattening has replaced each `continue`, and has moved the test into the
 * body if that or the step makes a call. */
void take_one_turn(printer *p, cpu_version *version) {
    node *last = version->flat->body;
    while (last->kind == NODE_BLOCK && last->count) last = last->child[last->count - 1];
    if (last->kind != NODE_LOOP || !last->child[0]) return;
    last->kind = NODE_IF;
    last->child[2] = NULL;
    survey_version(p, version);
}

/* ---- The loop ---- */

static const char start[] = "\n#line 1 \"<fused>\"\n"
                            "__attribute__((visibility(\"default\"))) void " LANG_FUSED_SYMBOL
                            "(const void *const *slc_blocks, const slc_range *slc_whole,\n"
                            "    const ulong *slc_begin, const ulong *slc_end, void *slc_local, void *slc_scratch) {\n"
                            "    slc_place slc_at = {*slc_whole};\n";

static const char by_groups[] =
    "    for (int d = 0; d < 3; d++) slc_at.groups[d] = slc_at.range.size[d] / slc_at.range.group[d];\n"
    "    const int slc_width = slc_at.range.group[0], slc_height = slc_at.range.group[1], slc_depth = "
    "slc_at.range.group[2];\n"
    "    const ulong slc_units[] = {slc_width, slc_height, slc_depth}, slc_step = 1;\n";

static const char by_rows[] = "    const int slc_width = slc_end[0] - slc_begin[0], slc_height = 1, slc_depth = 1;\n"
                              "    const ulong slc_units[] = {1, 1, 1}, slc_step = slc_width;\n";

static const char loops[] = "    for (ulong slc_k = slc_begin[2]; slc_k < slc_end[2]; slc_k++)\n"
                            "    for (ulong slc_j = slc_begin[1]; slc_j < slc_end[1]; slc_j++)\n"
                            "    for (ulong slc_i = slc_begin[0]; slc_i < slc_end[0]; slc_i += slc_step)\n"
                            "    for (int slc_z = 0; slc_z < slc_depth; slc_z++)\n"
                            "    for (int slc_y = 0; slc_y < slc_height; slc_y++)\n";

static const char position[] =
    "        slc_at.group[0] = slc_i, slc_at.group[1] = slc_j, slc_at.group[2] = slc_k;\n"
    "        slc_at.first[0] = (slc_at.range.offset[0] + slc_i * slc_units[0]) & -slc_lanes;\n"
    "        slc_at.first[1] = slc_at.range.offset[1] + slc_j * slc_units[1];\n"
    "        slc_at.first[2] = slc_at.range.offset[2] + slc_k * slc_units[2];\n";

/* It is copied so that no store can be to it, which would have each gang load its arguments again. */
static void add_block(const lang_cpu_fusion *fusion, size_t index, text *code) {
    const lang_kernel *kernel = fusion->kernels[index];
    text_format(code, "    char slc_block%zu[%zu]; __builtin_memcpy(slc_block%zu, slc_blocks[%zu], %zu);\n", index,
                kernel->block_size, index, index, kernel->block_size);
    for (size_t k = 0; k < LANG_CPU_FUSED_PARAMETERS; k++) {
        struct lang_cpu_twin twin = fusion->twins[index][k];
        if (!twin.member) continue;
        text_format(code, "    __builtin_memcpy(slc_block%zu + %zu, slc_block%d + %zu, %zu);\n", index,
                    kernel->parameters[k].offset, twin.member - 1,
                    fusion->kernels[twin.member - 1]->parameters[twin.parameter].offset, kernel->parameters[k].size);
    }
}

static void add_entry(const lang_cpu_fusion *fusion, size_t slots, text *code) {
    bool uses_group = false;
    text_add(code, start);
    for (size_t i = 0; i < fusion->count; i++) {
        add_block(fusion, i, code);
        uses_group |= fusion->kernels[i]->uses_group;
    }
    text_format(code, "    const ulong slc_lanes = %zu;\n%s%s", fusion->lanes, uses_group ? by_groups : by_rows, loops);
    text_format(code, "    for (int slc_x = 0; slc_x < slc_width; slc_x += slc_lanes) {\n%s", position);
    text_format(code, "        char slc_slots[%zu] __attribute__((aligned(%d))) = {0};\n", slots * SLOT_BYTES,
                SLOT_BYTES);
    for (size_t i = 0; i < fusion->count; i++)
        text_format(code,
                    "        slc_member%zu_x%zu(slc_block%zu, slc_at, slc_x, slc_y, slc_z, slc_slots, slc_local);\n",
                    i + 1, fusion->lanes, i);
    text_add(code, "    }\n}\n");
}

slc_status lang_emit_fused_for_cpu(const lang_cpu_fusion *fusion, text *code) {
    uint64_t in_memory = find_temporaries_in_memory(fusion);
    size_t slots = 1;
    for (size_t i = 0; i < fusion->count; i++) {
        uint8_t registers[LANG_CPU_FUSED_PARAMETERS];
        for (size_t k = 0; k < LANG_CPU_FUSED_PARAMETERS; k++) {
            registers[k] = in_memory >> fusion->temporaries[i][k] & 1 ? 0 : fusion->temporaries[i][k];
            if (slots < registers[k]) slots = registers[k];
        }
        lang_emit_options options = {.target = LANG_CPU,
                                     .only = fusion->kernels[i],
                                     .always_gangs = true,
                                     .member = (unsigned)i + 1,
                                     .registers = registers,
                                     .has_one_turn = fusion->has_one_turn[i]};
        slc_status status = lang_emit(fusion->modules[i], &options, code);
        if (status) return status;
    }
    add_entry(fusion, slots, code);
    return code->failed ? fail_no_memory() : SLC_OK;
}
