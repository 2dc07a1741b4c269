/* C for the CPU. It includes nothing. */
#include "lang/emit/cpu.h"

#include "base/arguments.h"

enum { ARRAY_ALIGNMENT = 128 };

const char *const *lang_cpu_flags(const lang_module *module) {
#define FLAGS                                                                                                          \
    "-O3", "-std=gnu11", "-w", "-fno-math-errno", "-fno-trapping-math", "-fno-strict-aliasing", "-fno-stack-protector"
    static const char *const usual[] = {FLAGS, "-ffp-contract=fast", "-lm", NULL};
    static const char *const exact[] = {FLAGS, "-ffp-contract=off", "-lm", NULL};
    /* Not -ffast-math: it would undo the built-ins' own arithmetic, and set flush-to-zero for the whole process. */
    static const char *const fast[] = {FLAGS, "-ffp-contract=fast", "-freciprocal-math", "-lm", NULL};
    return module->no_contraction ? exact : module->fast_math ? fast : usual;
}

static void print_prelude(printer *p) {
    put(p, "typedef unsigned char uchar;\n"
           "typedef unsigned short ushort;\n"
           "typedef unsigned int uint;\n"
           "typedef unsigned long ulong;\n"
           "typedef struct { ulong dimensions, size[3], group[3], offset[3]; } slc_range;\n"
           "typedef struct { slc_range range; ulong groups[3], group[3], first[3]; } slc_place;\n"
           "typedef struct {\n"
           "    void (*entry)(const void *, const slc_range *, const ulong *, const ulong *, void *, void *);\n"
           "    ulong scratch_size, scratch_per_item;\n"
           "} slc_export;\n");
    if (p->effects & EFFECT_PRINTS) put(p, "int printf(const char *, ...);\n");
}

void print_cpu_barrier(printer *p) {
    uint32_t number = ++p->cpu->barriers;
    print_line(p, "{ slc_state[slc_item] = slc_waiting = %u; goto slc_next; slc_resume_%u:; }", number, number);
}

static uint32_t count_barriers(const node *n) {
    uint32_t count = n && n->kind == NODE_BARRIER;
    for (size_t i = 0; n && i < n->count; i++) count += count_barriers(n->child[i]);
    return count;
}

void print_region(printer *p, const node *region) {
    cpu_kernel *k = p->cpu;
    if (k->is_resumable) {
        print_line(p, "__builtin_memset(slc_state, 0, slc_items * sizeof(int));");
        open_brace(p, "for (int slc_waiting = 1; slc_waiting && !(slc_waiting = 0);) ");
    }
    open_brace(p, "for (int slc_row = 0, slc_y = 0, slc_z = 0; slc_row < slc_items; slc_row += slc_width, ++slc_y == "
                  "slc_height ? slc_y = 0, slc_z++ : 0) ");
    open_brace(p, "for (int slc_x = 0; slc_x < slc_width; slc_x++) ");
    print_line(p, "int slc_item = slc_row + slc_x;");
    for (size_t i = 0; i < k->per_item.count; i++) {
        const variable *v = k->per_item.items[i];
        print_line(p, "%s = &%s_items[slc_item];",
                   declaration(p, type_pointer(&p->memory, v->type), variable_name(p, v)), variable_name(p, v));
    }
    if (k->is_resumable) {
        open_brace(p, "switch (slc_state[slc_item]) ");
        print_line(p, "case -1: continue;");
        for (uint32_t i = count_barriers(region); i; i--) print_line(p, "case %u: goto slc_resume_%u;", i, i);
        close_brace(p);
    }
    print_statement(p, region->child[0]);
    if (k->is_resumable) put_lines(p, "slc_state[slc_item] = -1;\nslc_next:;\n");
    close_brace(p);
    close_brace(p);
    if (k->is_resumable) close_brace(p);
}

static void print_entry(printer *p, const kernel_entry *kernel) {
    const lang_kernel *described = &kernel->described;
    cpu_kernel k = {.flat = flatten(p, kernel->function, EFFECT_BARRIER | EFFECT_COLLECTIVE | EFFECT_LOCALS)};
    k.is_resumable = k.flat->effects & (EFFECT_BARRIER | EFFECT_COLLECTIVE);
    k.body = NODE(&p->memory, NODE_REGION, NULL, k.flat->body);
    p->cpu = &k;
    open_brace(p,
               "static void slc_run_%s(const void *slc_block, const slc_range *slc_whole, const ulong *slc_begin, "
               "const ulong *slc_end, void *slc_local, void *slc_scratch) ",
               described->name);
    put_lines(p, "slc_place slc_at = {*slc_whole};\n");
    if (described->uses_group)
        put_lines(p, "const int slc_width = slc_at.range.group[0], slc_height = slc_at.range.group[1];\n"
                     "const int slc_items = slc_width * slc_height * slc_at.range.group[2];\n"
                     "for (int d = 0; d < 3; d++) slc_at.groups[d] = slc_at.range.size[d] / slc_at.range.group[d];\n");
    size_t fixed = 0, per_item = 0;
    for (size_t i = 0; i < k.flat->variables.count; i++) {
        variable *v = k.flat->variables.items[i];
        const char *name = variable_name(p, v);
        if (i < described->parameter_count) {
            size_t offset = described->parameters[i].offset;
            print_line(p, "%s;", declaration(p, v->type, name));
            if (described->parameters[i].kind == LANG_LOCAL)
                print_line(p, "%s = slc_local + *(const ulong *)(slc_block + %zu);", name, offset);
            else
                print_line(p, "__builtin_memcpy(&%s, slc_block + %zu, sizeof %s);", name, offset, name);
        } else if (v->type->space == SPACE_LOCAL) {
            v->placement->is_indirect = true;
            print_line(p, "%s = slc_scratch + %zu;", declaration(p, type_pointer(&p->memory, v->type), name), fixed);
            fixed += round_up(type_size(v->type), ARRAY_ALIGNMENT);
        } else if (v->placement->is_shared) {
            print_line(p, "%s;", variable_declaration(p, v));
        } else if (k.is_resumable) {
            v->placement->is_indirect = v->placement->is_hoisted = true;
            LIST_ADD(&p->memory, k.per_item, v);
        }
    }
    print_line(p, "slc_scratch += %zu;", fixed);
    for (size_t i = 0; i < k.per_item.count; i++) {
        const variable *v = k.per_item.items[i];
        const char *name = arena_format(&p->memory, "%s_items", variable_name(p, v));
        print_line(p, "%s = slc_scratch; slc_scratch += (slc_items * sizeof *%s + 127) & -128;",
                   declaration(p, type_pointer(&p->memory, v->type), name), name);
        fixed += ARRAY_ALIGNMENT;
        per_item += type_size(v->type);
    }
    if (k.is_resumable) print_line(p, "int *slc_state = slc_scratch;"), per_item += 4;
    put_lines(p, "for (ulong slc_k = slc_begin[2]; slc_k < slc_end[2]; slc_k++)\nfor (ulong slc_j = slc_begin[1]; "
                 "slc_j < slc_end[1]; slc_j++)\n");
    open_brace(p, "for (ulong slc_i = slc_begin[0]; slc_i < slc_end[0]; slc_i += %s) ",
               described->uses_group ? "1" : "1 << 30");
    if (!described->uses_group)
        print_line(p, "const int slc_width = slc_end[0] - slc_i < 1 << 30 ? slc_end[0] - slc_i : 1 << 30, slc_height = "
                      "1, slc_items = slc_width;");
    for (int d = 0; d < 3; d++)
        print_line(p, "slc_at.group[%d] = slc_%c, slc_at.first[%d] = slc_%c * %s + slc_at.range.offset[%d];", d,
                   'i' + d, d, 'i' + d,
                   described->uses_group ? arena_format(&p->memory, "slc_at.range.group[%d]", d) : "1", d);
    print_statement(p, k.body);
    close_brace(p);
    close_brace(p);
    print_line(p, "__attribute__((visibility(\"default\"))) const slc_export %s = {slc_run_%s, %zu, %zu};",
               described->symbol, described->name, fixed, per_item);
    p->cpu = NULL;
}

const dialect cpu_dialect = {.print_prelude = print_prelude,
                             .print_entry = print_entry,
                             .queries = {"(slc_at.first[$d] + slc_$x)", "slc_at.range.size[$d]",
                                         "slc_at.range.offset[$d]", "((uint)slc_at.range.dimensions)",
                                         "((ulong)slc_$x)", "slc_at.range.group[$d]", "slc_at.group[$d]",
                                         "slc_at.groups[$d]"},
                             .item_parameters = "const slc_place slc_at, int slc_x, int slc_y, int slc_z",
                             .item_arguments = "slc_at, slc_x, slc_y, slc_z",
                             .function_prefix = "static inline ",
                             .static_prefix = "static "};
