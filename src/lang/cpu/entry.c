/* C for the CPU: the loops around a kernel's body. */
#include "base/arguments.h"
#include "lang/cpu/cpu.h"
#include "lang/host.h"

enum { HEAVIEST_GANG = 20000 /* nodes */ };
enum { LARGEST_COPIED = 64 /* bytes: a larger variable that crosses a barrier lives in the frame */ };

bool avoids_avx512(const lang_module *module) { return module->has_wide_doubles && host_vector_bytes() == 64; }

const char *const *lang_cpu_flags(const lang_module *module) {
#define FLAGS                                                                                                          \
    "-O3", "-std=gnu11", "-w", "-fno-math-errno", "-fno-trapping-math", "-fno-strict-aliasing", "-fwrapv",             \
        "-fno-stack-protector"
    /* Not -ffast-math: it would undo the built-ins' own arithmetic, and set flush-to-zero for the whole process. */
#define USUAL FLAGS, "-ffp-contract=fast"
#define FAST USUAL, "-freciprocal-math"
#define EXACT FLAGS, "-ffp-contract=off"
    static const char *const flags[][2][13] = {{{USUAL, "-lm", NULL}, {USUAL, "-mno-avx512f", "-lm", NULL}},
                                               {{FAST, "-lm", NULL}, {FAST, "-mno-avx512f", "-lm", NULL}},
                                               {{EXACT, "-lm", NULL}, {EXACT, "-mno-avx512f", "-lm", NULL}}};
    return flags[module->no_contraction ? 2 : module->fast_math][avoids_avx512(module)];
}

/* ---- Conversions ---- */

integer_range range_of_conversion(type_kind to) {
    switch (to) {
    case TYPE_UINT: return (integer_range){"0", "0x1p32f"};
    case TYPE_LONG: return (integer_range){"-0x1p63f", "0x1p63f"};
    case TYPE_ULONG: return (integer_range){"0", "0x1p64f"};
    default: return (integer_range){"-0x1p31f", "0x1p31f"};
    }
}

const char *begin_real_to_integer(printer *p, type_kind from, type_kind to) {
    integer_range range = range_of_conversion(to);
    return arena_format(&p->memory, "slc_to_integer(%s, %s, %s, %s, ", type_kind_name(to < TYPE_INT ? TYPE_INT : to),
                        from == TYPE_DOUBLE ? "double" : "float", range.least, range.limit);
}

/* ---- Barriers ---- */

void print_yield(printer *p, const node *barrier) {
    uint32_t number = barrier->notes->barrier;
    print_line(p, "slc_frame->state = slc_waiting = %u; goto slc_next; slc_resume_%u:;", number, number);
}

void print_cpu_barrier(printer *p, const node *barrier) {
    const statement_notes *notes = barrier->notes;
    for (size_t i = 0; i < notes->changed.count; i++) {
        const char *name = variable_name(p, notes->changed.items[i]);
        if (!notes->changed.items[i]->placement->is_indirect) print_line(p, "slc_frame->%s = %s;", name, name);
    }
    if (p->options->checked) print_line(p, "slc_frame->site = (slc_site){%s};", checked_site(p));
    (barrier->child[0]->op ? print_exchange : print_yield)(p, barrier);
    for (size_t i = 0; i < notes->needed.count; i++) {
        const char *name = variable_name(p, notes->needed.items[i]);
        if (!notes->needed.items[i]->placement->is_indirect) print_line(p, "%s = slc_frame->%s;", name, name);
    }
}

const char *frame_name(printer *p, const cpu_version *version) {
    return arena_format(&p->memory, "struct slc_frame%u_%s", version->lanes, version->flat->name);
}

/* A barrier saves a variable whether or not it has a value yet, and C does not allow reading one that has none. */
static void initialize_saved(printer *p, const cpu_version *version, node *n) {
    if (!n || !node_is_statement(n)) return;
    if (n->kind == NODE_DECLARE && !n->child[0] && version->lifetimes[n->variable->id].crosses &&
        is_scalar(n->variable->type))
        n->child[0] = node_integer(&p->memory, type_scalar(TYPE_INT), 0);
    for (size_t i = 0; i < n->count; i++) initialize_saved(p, version, n->child[i]);
}

static void print_frame(printer *p, const cpu_version *version) {
    if (!version->gang) initialize_saved(p, version, version->flat->body);
    open_brace(p, "%s ", frame_name(p, version));
    if (version->gang) gang_print_frame(version);
    for (size_t i = 0; !version->gang && i < version->flat->variables.count; i++) {
        variable *v = version->flat->variables.items[i];
        if (!version->lifetimes[i].crosses) continue;
        v->placement->is_hoisted = v->placement->is_indirect =
            v->is_addressed || v->type->kind == TYPE_ARRAY || type_size(v->type) > LARGEST_COPIED;
        print_line(p, "%s;", variable_declaration(p, v));
    }
    if (p->options->checked) print_line(p, "slc_site site;");
    if (version->has_exchanges) print_line(p, "ulong offer; _Bool exchanges;");
    if (version->barriers) print_line(p, "int state; /* the barrier that it waits at, or -1 once it has ended */");
    p->indent--;
    print_line(p, "};");
}

static const char *pointer_to(printer *p, const variable *v) {
    return declaration(p, type_pointer(&p->memory, v->type), variable_name(p, v));
}

/* ---- The loops, from the inside out ---- */

static void print_item(printer *p, const cpu_version *version) {
    if (version->gang) gang_print_variables(version);
    for (size_t i = 0; !version->gang && i < version->flat->variables.count; i++) {
        const variable *v = version->flat->variables.items[i];
        if (v->placement->is_hoisted) print_line(p, "%s = &slc_frame->%s;", pointer_to(p, v), variable_name(p, v));
    }
    if (version->barriers) {
        if (version->has_rounds) {
            put_lines(p, "if (slc_from && slc_frame->state != slc_from) {\n"
                         "    if (slc_frame->state > 0) slc_waiting = slc_frame->state;\n"
                         "    goto slc_next;\n"
                         "}\n");
        }
        open_brace(p, "switch (%s) ",
                   version->has_rounds      ? "slc_from"
                   : version->has_exchanges ? "slc_resumes ? slc_frame->state : 0"
                                            : "slc_round ? slc_frame->state : 0");
        if (!version->has_rounds) print_line(p, "case -1: goto slc_next;");
        for (uint32_t i = 1; i <= version->barriers; i++) print_line(p, "case %u: goto slc_resume_%u;", i, i);
        close_brace(p);
    }
    if (version->gang)
        gang_print_body(version);
    else
        print_statement(p, version->flat->body);
    if (version->barriers) put_lines(p, "slc_frame->state = -1;\nslc_next: slc_frame++;\n");
}

/* Group functions add up in one round, and read the total in the next. */
void print_total(printer *p, const variable *running) {
    begin_line(p);
    put_format(p, "%s = %s, %s = ", variable_name(p, running->placement->total), variable_name(p, running),
               variable_name(p, running));
    print_expression(p, running->placement->identity);
    put(p, ";");
    end_line(p);
}

static void print_totals(printer *p, const cpu_version *version) {
    for (size_t i = 0; i < version->flat->variables.count; i++)
        if (version->flat->variables.items[i]->placement->total) print_total(p, version->flat->variables.items[i]);
}

/* Takes each work-item of the group to its next barrier, or its end. */
static void print_round(printer *p, const cpu_version *version, bool is_fallback) {
    if (version->barriers) {
        print_line(p, "%s *slc_frame = slc_scratch;", frame_name(p, version));
        print_line(p, "slc_waiting = 0;");
        print_totals(p, version);
    }
    if (version->has_exchanges) {
        open_sub_groups(p, version);
        print_item(p, version);
        close_sub_groups(p);
        return;
    }
    put_lines(p, "for (int slc_z = 0; slc_z < slc_depth; slc_z++)\nfor (int slc_y = 0; slc_y < slc_height; slc_y++)\n");
    open_brace(p, "for (int slc_x = 0; slc_x < slc_width; slc_x += %u) ", version->lanes);
    if (is_fallback) print_line(p, "__asm__(\"\"); /* seldom run, so not worth the time to vectorize */");
    print_item(p, version);
    close_brace(p);
}

static void print_group(printer *p, const cpu_version *version, bool is_fallback) {
    if (version->has_stretches) {
        print_totals(p, version);
        gang_print_variables(version);
        gang_print_body(version);
    } else if (!version->barriers) {
        print_round(p, version, is_fallback);
    } else if (version->has_rounds) {
        print_line(
            p, "#define SLC_ROUND(from) slc_round%u_%s(from, slc_at, &slc_shared, slc_block, slc_local, slc_scratch)",
            version->lanes, version->flat->name);
        open_brace(p, "for (int slc_waiting = SLC_ROUND(0); slc_waiting;) switch (slc_waiting) ");
        for (uint32_t i = 1; i <= version->barriers; i++)
            print_line(p, "case %u: slc_waiting = SLC_ROUND(%u); break;", i, i);
        close_brace(p);
        print_line(p, "#undef SLC_ROUND");
    } else {
        open_brace(p, "for (int slc_round = 0, slc_waiting = 1; slc_waiting; slc_round = 1) ");
        print_checked_step(p, LANG_ROUND);
        print_round(p, version, is_fallback);
        if (p->options->checked) print_barrier_check(p, frame_name(p, version));
        close_brace(p);
    }
}

static void print_place(printer *p, const cpu_version *version) {
    const lang_kernel *k = &version->kernel->described;
    print_line(p, "slc_place slc_at = {*slc_whole, .sub_group = %u};", sub_group_size(p, k));
    if (k->needs & LANG_HAS_GENERIC) print_line(p, "slc_at.stack = __builtin_dwarf_cfa();");
    for (int d = 0; d < 3 && k->uses_group; d++) {
        if (k->required_group[d]) print_line(p, "slc_at.range.group[%d] = %zu;", d, k->required_group[d]);
        print_line(p, "slc_at.groups[%d] = slc_at.range.size[%d] / slc_at.range.group[%d];", d, d, d);
    }
}

/* What the local variables and the frames need, which `aligned` can raise past what the scratch memory has. */
static size_t scratch_alignment(const cpu_version *version) {
    size_t most = LOCAL_ALIGNMENT;
    for (size_t i = 0; i < version->flat->variables.count; i++) {
        const variable *v = version->flat->variables.items[i];
        if (v->alignment > most && (v->type->space == SPACE_LOCAL || version->lifetimes[i].crosses))
            most = v->alignment;
    }
    return most;
}

/* Returns how much of the scratch memory comes before the frames. */
static size_t print_variables(printer *p, const cpu_version *version) {
    const lang_kernel *k = &version->kernel->described;
    size_t used = 0, alignment = scratch_alignment(version);
    if (alignment > LOCAL_ALIGNMENT) print_line(p, "slc_scratch += -(ulong)slc_scratch %% %zu;", alignment);
    for (size_t i = 0; i < version->flat->variables.count; i++) {
        variable *v = version->flat->variables.items[i];
        const char *name = variable_name(p, v);
        if (i < k->parameter_count) {
            print_line(p, "%s; __builtin_memcpy(&%s, slc_block + %zu, sizeof %s);", declaration(p, v->type, name), name,
                       k->parameters[i].offset, name);
            if (k->parameters[i].kind == LANG_LOCAL) print_line(p, "%s = slc_local + (ulong)%s;", name, name);
        } else if (v->type->space == SPACE_LOCAL) {
            v->placement->is_indirect = true;
            used = round_up(used, v->alignment);
            print_line(p, "%s = slc_scratch + %zu;", pointer_to(p, v), used);
            if (p->options->checked) print_checked_local(p, v);
            used += round_up(type_size(v->type), LOCAL_ALIGNMENT);
        } else if (v->placement->is_shared) {
            print_line(p, "%s = %s;", declaration(p, v->type, name),
                       version->has_rounds ? arena_format(&p->memory, "slc_shared->%s", name) : "0");
        }
    }
    used = round_up(used, alignment);
    if (has_frames(version) || k->needs & LANG_HAS_GENERIC) print_line(p, "slc_scratch += %zu;", used);
    if (k->needs & LANG_HAS_GENERIC)
        print_line(p, "slc_at.local = slc_local, slc_at.frames = slc_at.frames_end = slc_scratch;");
    if (k->needs & LANG_HAS_GENERIC && has_frames(version))
        print_line(p,
                   "slc_at.frames_end += sizeof(%s) * slc_at.range.group[0] * slc_at.range.group[1] * "
                   "slc_at.range.group[2] / %u;",
                   frame_name(p, version), version->lanes);
    return used + alignment - LOCAL_ALIGNMENT;
}

static const char GROUP_SIZES[] =
    "const int slc_width = slc_at.range.group[0], slc_height = slc_at.range.group[1], slc_depth = "
    "slc_at.range.group[2];\n";

/* A round as a function of the barrier that it starts from, which gives the one that it stops at. Inlined for
 * each, it leaves the compiler plain loops, with no jump into them. Returns as print_variables does. */
static size_t print_round_function(printer *p, const cpu_version *version) {
    const variable *const *variables = (const variable *const *)version->flat->variables.items;
    open_brace(p, "struct slc_shared%u_%s ", version->lanes, version->flat->name);
    for (size_t i = 0; i < version->flat->variables.count; i++)
        if (variables[i]->placement->is_shared)
            print_line(p, "%s;", declaration(p, variables[i]->type, variable_name(p, variables[i])));
    p->indent--;
    print_line(p, "};");
    print_position(p, version->kernel->function->file, version->kernel->function->line);
    open_brace(p,
               "static inline __attribute__((always_inline)) int slc_round%u_%s(const int slc_from, slc_place slc_at, "
               "struct slc_shared%u_%s *slc_shared, const void *slc_block, void *slc_local, void *slc_scratch) ",
               version->lanes, version->flat->name, version->lanes, version->flat->name);
    put_lines(p, GROUP_SIZES);
    size_t used = print_variables(p, version);
    print_line(p, "int slc_waiting;");
    print_round(p, version, false);
    for (size_t i = 0; i < version->flat->variables.count; i++)
        if (variables[i]->placement->is_shared)
            print_line(p, "slc_shared->%s = %s;", variable_name(p, variables[i]), variable_name(p, variables[i]));
    print_line(p, "return slc_waiting;");
    close_brace(p);
    return used;
}

/* What follows goes to the part that has the least so far, whose size this gives. */
static size_t *begin_part(printer *p) {
    size_t least = 0;
    for (size_t i = 1; i < p->options->parts; i++)
        if (p->part_sizes[i] < p->part_sizes[least]) least = i;
    if (p->options->parts > 1) print_line(p, "#if !defined(SLC_PART) || SLC_PART == %zu", least);
    return &p->part_sizes[least];
}

static void end_part(printer *p) {
    if (p->options->parts > 1) print_line(p, "#endif");
    p->file = NULL;
}

static size_t print_version(printer *p, cpu_version *version, bool is_fallback) {
    enum { MOST_COPIED = 16000 /* nodes, in all the copies that the compiler has to prune */ };
    bool uses_group = version->kernel->described.uses_group;
    version->has_rounds = version->barriers && !version->has_exchanges && !is_fallback && !p->options->checked &&
                          version->kernel->function->weight * version->barriers <= MOST_COPIED;
    if (has_frames(version)) print_frame(p, version);
    print_line(p, "SLC_ENTRY(slc_run%u_%s);", version->lanes, version->flat->name);
    size_t start = p->out.size, *part = begin_part(p);
    size_t used = version->has_rounds ? print_round_function(p, version) : 0;
    print_position(p, version->kernel->function->file, version->kernel->function->line);
    bool is_huge = version->kernel->function->weight > HEAVIEST_GANG;
    open_brace(p, "%sSLC_ENTRY(slc_run%u_%s) ", is_huge ? "SLC_HUGE " : "", version->lanes, version->flat->name);
    print_place(p, version);
    if (version->has_rounds)
        print_line(p, "struct slc_shared%u_%s slc_shared = {};", version->lanes, version->flat->name);
    else
        used = print_variables(p, version);
    put_lines(p, "for (ulong slc_k = slc_begin[2]; slc_k < slc_end[2]; slc_k++)\n"
                 "for (ulong slc_j = slc_begin[1]; slc_j < slc_end[1]; slc_j++)\n");
    if (uses_group) {
        open_brace(p, "for (ulong slc_i = slc_begin[0]; slc_i < slc_end[0]; slc_i++) ");
        if (!version->has_rounds) put_lines(p, GROUP_SIZES);
        print_line(p, "slc_at.group[0] = slc_i, slc_at.group[1] = slc_j, slc_at.group[2] = slc_k;");
    } else {
        open_brace(p, "for (ulong slc_i = slc_begin[0]; slc_i < slc_end[0]; slc_i += 1 << 30) ");
        print_line(p, "const int slc_width = slc_end[0] - slc_i < 1 << 30 ? slc_end[0] - slc_i : 1 << 30, slc_height = "
                      "1, slc_depth = 1;");
    }
    for (int d = 0; d < 3; d++)
        print_line(p, "slc_at.first[%d] = slc_at.range.offset[%d] + slc_%c%s;", d, d, 'i' + d,
                   uses_group ? arena_format(&p->memory, " * slc_at.range.group[%d]", d) : "");
    if (version->gang)
        print_line(p, "slc_at.first[0] &= -%uUL; /* as it is, which the compiler can then use */", version->lanes);
    print_checked_step(p, LANG_GROUP);
    print_group(p, version, is_fallback);
    close_brace(p);
    close_brace(p);
    *part += p->out.size - start;
    end_part(p);
    return used;
}

/* Every gang is full, and its first ids are multiples of its size. */
static const char group_dispatch[] =
    "SLC_ENTRY(slc_run_$K) {\n"
    "    ((slc_whole->group[0] | slc_whole->offset[0]) % $W ? slc_run1_$K : slc_run$W_$K)\n"
    "        (slc_block, slc_whole, slc_begin, slc_end, slc_local, slc_scratch);\n"
    "}\n";

/* A row's ragged ends run one by one. The shortest rows pay for nothing else. */
static const char row_dispatch[] =
    "__attribute__((noinline)) SLC_ENTRY(slc_cut_$K) {\n"
    "    ulong first = slc_begin[0] + -(slc_begin[0] + slc_whole->offset[0]) % $W;\n"
    "    ulong cuts[] = {slc_begin[0], first, first + (slc_end[0] - first) / $W * $W, slc_end[0]};\n"
    "    for (int i = 0; i < 3; i++) {\n"
    "        ulong begin[] = {cuts[i], slc_begin[1], slc_begin[2]}, end[] = {cuts[i + 1], slc_end[1], slc_end[2]};\n"
    "        if (*begin < *end) (i == 1 ? slc_run$W_$K : slc_run1_$K)(slc_block, slc_whole, begin, end, slc_local, "
    "slc_scratch);\n"
    "    }\n"
    "}\n"
    "SLC_ENTRY(slc_run_$K) {\n"
    "    (slc_end[0] - slc_begin[0] < $W ? slc_run1_$K : slc_cut_$K)\n"
    "        (slc_block, slc_whole, slc_begin, slc_end, slc_local, slc_scratch);\n"
    "}\n";

static size_t greater(size_t a, size_t b) { return a > b ? a : b; }

/* Replaces `single` if any of its loops is quicker so. */
static bool try_gangs_of_turns(printer *p, cpu_version *single) {
    if (single->barriers || !(single->kernel->function->effects & EFFECT_LOOPS)) return false;
    cpu_version inlined = prepare_version(p, single->kernel, EFFECT_EXCHANGE | EFFECT_CALLS);
    bool has_gangs = gang_turns(p, &inlined);
    if (has_gangs) *single = inlined;
    return has_gangs;
}

/* Gives whether work-items run in gangs, as `wide`. Turns do only where those are not expected to, since a build pays
 * for each kind. */
static bool plan_versions(printer *p, const kernel_entry *kernel, cpu_version *single, cpu_version *wide) {
    *single = prepare_version(p, kernel, EFFECT_EXCHANGE);
    if (p->options->vector_bytes == 1 || p->options->checked || kernel->function->weight > HEAVIEST_GANG ||
        kernel->function->effects & EFFECT_OUT_OF_STEP)
        return false;
    *wide = prepare_version(p, kernel, EFFECT_CALLS);
    if (p->options->has_one_turn) take_one_turn(p, wide);
    bool is_alone = works_alone(wide);
    if (is_alone && try_gangs_of_turns(p, single)) return false;
    split_into_webs(p, wide);
    cut_into_stretches(p, wide);
    if (gang_plan(p, wide)) return true;
    if (!is_alone) try_gangs_of_turns(p, single);
    return false;
}

/* One gang's work, for the loop in fused.c. */
static void print_member(printer *p, const kernel_entry *kernel) {
    cpu_version single, wide;
    if (!plan_versions(p, kernel, &single, &wide) || !gang_is_settled(&wide)) {
        print_line(p, "#error its gangs are not as they are alone");
        return;
    }
    open_brace(p, "SLC_INLINE void slc_member%u_x%u(const void *slc_block, %s, char *slc_slots, void *slc_local) ",
               p->options->member, wide.lanes, cpu_dialect.item_parameters);
    print_variables(p, &wide);
    print_item(p, &wide);
    close_brace(p);
}

static void print_entry(printer *p, const kernel_entry *kernel) {
    if (p->options->member) {
        print_member(p, kernel);
        return;
    }
    const lang_kernel *k = &kernel->described;
    cpu_version single, wide;
    bool has_gangs = plan_versions(p, kernel, &single, &wide);
    size_t scratch = print_version(p, &single, has_gangs);
    size_t stack = stack_needed(p, &single);
    const char *per_item = single.barriers ? arena_format(&p->memory, "sizeof(%s)", frame_name(p, &single)) : "0";
    if (has_gangs) {
        scratch = greater(scratch, print_version(p, &wide, false));
        stack = greater(stack, stack_needed(p, &wide));
    }
    begin_part(p);
    if (has_gangs) {
        const char *values[] = {single.flat->name, arena_format(&p->memory, "%u", wide.lanes), frame_name(p, &wide),
                                per_item};
        put_lines(p, fill_in(p, k->uses_group ? group_dispatch : row_dispatch, "KW", values));
        if (has_frames(&wide)) per_item = fill_in(p, "sizeof($F) / $W < $S ? $S : sizeof($F) / $W + 1", "KWFS", values);
    }
    print_line(p,
               "__attribute__((visibility(\"default\"))) const slc_export %s = {slc_run%s_%s, %zu, %s, %zu, %u, %d};",
               k->symbol, has_gangs ? "" : "1", single.flat->name, scratch, per_item, stack, has_gangs ? wide.lanes : 1,
               has_gangs && gang_is_settled(&wide));
    end_part(p);
}

const dialect cpu_dialect = {
    .print_prelude = print_cpu_prelude,
    .print_entry = print_entry,
    .queries = {"(slc_at.first[$d] + slc_$x)", "slc_at.range.size[$d]", "slc_at.range.offset[$d]",
                "((uint)slc_at.range.dimensions)", "((ulong)slc_$x)", "slc_at.range.group[$d]", "slc_at.group[$d]",
                "slc_at.groups[$d]", "slc_at.sub_group",
                "((uint)(slc_x + slc_at.range.group[0] * (slc_y + slc_at.range.group[1] * slc_z)) % slc_at.sub_group)"},
    .item_parameters = "const slc_place slc_at, int slc_x, int slc_y, int slc_z",
    .item_arguments = "slc_at, slc_x, slc_y, slc_z",
    .function_prefix = "static inline ",
    .static_prefix = "static "};
