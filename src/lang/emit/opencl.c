/* OpenCL C for OpenCL drivers and Level Zero: 1.2, unless a kernel needs one of LANG_SINCE_2_0.
 * Vectors and built-ins are the driver's own. */
#include "lang/emit/printer.h"

#define EXCHANGE_SLOTS "256"

static void print_prelude(printer *p) {
    static const char *const extensions[] = {"fp64", "int64_base_atomics", "int64_extended_atomics", "subgroups"};
    for (size_t i = 0; i < LENGTH_OF(extensions); i++)
        put_format(p, "#ifdef cl_khr_%s\n#pragma OPENCL EXTENSION cl_khr_%s : enable\n#endif\n", extensions[i],
                   extensions[i]);
    if (p->module->no_contraction) put(p, "#pragma OPENCL FP_CONTRACT OFF\n");
    put(p, "typedef struct { ulong size[3], offset[3], dimensions; } slc_range;\n");
}

#define COLLECTIVE_HEAD                                                                                                \
    "\n"                                                                                                               \
    "$T $N($T value, $S, local ulong *exchange) {\n"                                                                   \
    "    local $T *slots = (local $T *)exchange;\n"                                                                    \
    "    uint id = get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));\n"

static const char broadcast[] = COLLECTIVE_HEAD "    if (id == from) slots[0] = value;\n"
                                                "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                                                "    value = slots[0];\n"
                                                "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                                                "    return value;\n"
                                                "}\n";

/* A group of any size scans one stretch of slots at a time, and carries the total along. */
static const char scan[] =
    COLLECTIVE_HEAD "    uint items = get_local_size(0) * get_local_size(1) * get_local_size(2);\n"
                    "    $T total = identity, inclusive = identity, exclusive = identity;\n"
                    "    for (uint first = 0; first < items; first += " EXCHANGE_SLOTS ") {\n"
                    "        uint count = min(items - first, " EXCHANGE_SLOTS "U), slot = id - first;\n"
                    "        if (slot < count) slots[slot] = slot ? value : $F(total, value);\n"
                    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
                    "        for (uint distance = 1; distance < count; distance *= 2) {\n"
                    "            $T earlier = slot < count && slot >= distance ? slots[slot - distance] : identity;\n"
                    "            barrier(CLK_LOCAL_MEM_FENCE);\n"
                    "            if (slot < count) slots[slot] = $F(earlier, slots[slot]);\n"
                    "            barrier(CLK_LOCAL_MEM_FENCE);\n"
                    "        }\n"
                    "        if (slot < count) inclusive = slots[slot], exclusive = slot ? slots[slot - 1] : total;\n"
                    "        total = slots[count - 1];\n"
                    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
                    "    }\n"
                    "    return $R;\n"
                    "}\n";

/* A reduction needs no prefixes: 16 work-items each fold every 16th slot, and everyone folds their results. */
static const char reduce[] =
    COLLECTIVE_HEAD "    uint items = get_local_size(0) * get_local_size(1) * get_local_size(2);\n"
                    "    $T total = identity;\n"
                    "    for (uint first = 0; first < items; first += " EXCHANGE_SLOTS ") {\n"
                    "        uint count = min(items - first, " EXCHANGE_SLOTS "U), slot = id - first;\n"
                    "        if (slot < count) slots[slot] = value;\n"
                    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
                    "        if (slot < min(count, 16U)) {\n"
                    "            $T part = value;\n"
                    "            for (uint i = slot + 16; i < count; i += 16) part = $F(part, slots[i]);\n"
                    "            slots[slot] = part;\n"
                    "        }\n"
                    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
                    "        for (uint i = 0; i < min(count, 16U); i++) total = $F(total, slots[i]);\n"
                    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
                    "    }\n"
                    "    return total;\n"
                    "}\n";

static void print_collective(printer *p, const node *group) {
    static const char *const results[] = {"", "inclusive", "exclusive", ""};
    static const char *const bodies[] = {reduce, scan, scan, broadcast};
    const char *t = declaration(p, group->type, "");
    const char *values[] = {t, collective_name(p, group), group->function ? function_name(p, group->function) : "",
                            group->function ? arena_format(&p->memory, "%s identity", t) : "ulong from",
                            results[group->op]};
    put(p, fill_in(p, bodies[group->op], "TNFSR", values));
}

static void print_unpacking(printer *p) {
    print_line(p, "slc_range slc_at = {{0}, {slc_low.y, slc_high.x, slc_high.y}, slc_low.x >> %d};",
               3 * LANG_EXCESS_BITS);
    for (int d = 0; d < 3; d++)
        print_line(p, "slc_at.size[%d] = (ulong)get_num_groups(%d) * get_local_size(%d) - (slc_low.x >> %d & %#x);", d,
                   d, d, d * LANG_EXCESS_BITS, (1U << LANG_EXCESS_BITS) - 1);
}

/* PoCL gives all work-items of a group one copy of a struct that is passed by value, even if they write to it. */
static bool needs_copy(const variable *parameter) {
    return parameter->type->record && (parameter->is_changed || parameter->is_addressed);
}

static void print_entry(printer *p, const kernel_entry *kernel) {
    const lang_kernel *k = &kernel->described;
    const function *f = kernel->function;
    /* Only an entry may declare local memory, so whatever needs some moves into it. */
    bool needs_exchange = f->effects & EFFECT_COLLECTIVE, calls_locals = false;
    for (size_t i = 0; i < f->callees.count; i++) calls_locals |= (f->callees.items[i]->effects & EFFECT_LOCALS) != 0;
    if (needs_exchange || calls_locals) f = flatten(p, f, EFFECT_COLLECTIVE | EFFECT_LOCALS);

    put(p, "kernel ");
    if (k->required_group[0])
        put_format(p, "__attribute__((reqd_work_group_size(%zu, %zu, %zu))) ", k->required_group[0],
                   k->required_group[1], k->required_group[2]);
    if (k->required_sub_group) put_format(p, "__attribute__((intel_reqd_sub_group_size(%u))) ", k->required_sub_group);
    put_format(p, "void %s(", k->symbol);
    for (size_t i = 0; i < k->parameter_count; i++) {
        const variable *v = f->variables.items[i];
        const char *name = needs_copy(v) ? arena_format(&p->memory, "slc_given%zu", i) : variable_name(p, v);
        put_format(p, "%s, ", declaration(p, v->type, name));
        if (k->parameters[i].kind == LANG_POINTER && p->options->pointer_offsets)
            put_format(p, "ulong slc_offset%zu, ", i);
    }
    open_brace(p, "%s) ", p->options->packed_range ? "ulong2 slc_low, ulong2 slc_high" : "slc_range slc_at");
    if (p->options->packed_range) print_unpacking(p);
    if (needs_exchange) print_line(p, "local ulong slc_exchange[" EXCHANGE_SLOTS "];");
    if (!k->uses_group) print_guard(p);
    for (size_t i = 0; i < k->parameter_count; i++)
        if (needs_copy(f->variables.items[i]))
            print_line(p, "%s = slc_given%zu;", variable_declaration(p, f->variables.items[i]), i);
    for (size_t i = 0; i < k->parameter_count && p->options->pointer_offsets; i++) {
        const variable *v = f->variables.items[i];
        if (k->parameters[i].kind != LANG_POINTER) continue;
        print_line(p, "%s = (%s)((%s char *)%s + slc_offset%zu);", variable_name(p, v), declaration(p, v->type, ""),
                   type_space_name(v->type->element->space), variable_name(p, v), i);
    }
    print_body(p, f);
    close_brace(p);
}

const dialect opencl_dialect = {.print_prelude = print_prelude,
                                .print_entry = print_entry,
                                .print_collective = print_collective,
                                .queries = {"(get_global_id($d) + slc_at.offset[$d])", "slc_at.size[$d]",
                                            "slc_at.offset[$d]", "((uint)slc_at.dimensions)",
                                            "((ulong)get_local_id($d))", "((ulong)get_local_size($d))",
                                            "((ulong)get_group_id($d))", "((ulong)get_num_groups($d))",
                                            "get_max_sub_group_size()", "get_sub_group_local_id()"},
                                .item_parameters = "slc_range slc_at",
                                .item_arguments = "slc_at",
                                /* Not static: LLVM would then put a kernel's local array in place of a parameter,
                                 * and PoCL 3 shares an array that is named outside its kernel among all groups. */
                                .function_prefix = "",
                                .static_prefix = "",
                                .local_prefix = ""};
