/* Decides whether a kernel runs in gangs, and of what size. */
#include "lang/cpu/gang.h"
#include "lang/host.h"

#include "base/arguments.h"

#include <string.h>

enum {
    MOST_WALKS = 24,
    MOST_LANES = 32,
    LARGEST_ITEM = 64 << 10 /* bytes of private memory, of which a gang has a copy for each lane */
};

size_t vector_bytes(const printer *p) {
    return p->options->vector_bytes ? p->options->vector_bytes : host_vector_bytes();
}

static void rehearse(gang *g) {
    size_t size = g->printer->out.size;
    gang_run_body(g);
    g->printer->out.size = size;
}

static void settle(gang *g) {
    for (int walks = 0; rehearse(g), g->has_learned; walks++)
        if (walks == MOST_WALKS) give_up(g);
}

static bool is_worthwhile(gang *g) {
    const size_t *required = g->version->kernel->described.required_group;
    unsigned effects = g->version->kernel->function->effects;
    if (required[0] % g->lanes) g->lanes = 4;
    if (effects & EFFECT_SUB_GROUP) g->lanes = sub_group_size(g->printer, &g->version->kernel->described);
    if (g->lanes > MOST_LANES) return false;
    prepare_variables(g);
    settle(g);
    if (g->has_doubles && g->lanes == 8 && vector_bytes(g->printer) < 64 && !(effects & EFFECT_SUB_GROUP)) {
        g->lanes = 4; /* what was learned of eight lanes holds for four */
        settle(g);
    }
    if (g->printer->options->always_gangs) return true;
    g->is_deciding = true;
    rehearse(g);
    g->is_deciding = false;
    bool is_faster = effects & EFFECT_EXCHANGE || g->cost < 0.9 * g->serial_cost;
    if (is_faster) settle(g);
    return is_faster;
}

static bool try_gangs(gang *g) { return setjmp(g->give_up) ? false : is_worthwhile(g); }

bool gang_plan(printer *p, cpu_version *version) {
    enum { MOST_ADDRESSED = 48 }; /* each is scattered and gathered, which gains nothing and is slow to compile */
    size_t addressed = 0;
    for (size_t i = 0; i < version->flat->variables.count; i++)
        addressed += version->flat->variables.items[i]->is_addressed;
    if (version->kernel->function->private_size > LARGEST_ITEM || addressed > MOST_ADDRESSED) return false;
    gang *g = ARENA_NEW(&p->memory, gang);
    *g = (gang){.printer = p, .memory = &p->memory, .version = version, .lanes = vector_bytes(p) < 32 ? 4 : 8};
    for (size_t i = 0; i < version->flat->variables.count; i++) {
        const variable *v = version->flat->variables.items[i];
        v->placement->is_indirect = v->type->space == SPACE_LOCAL;
    }
    size_t size = p->out.size;
    unsigned indent = p->indent;
    bool is_planned = try_gangs(g);
    p->out.size = size;
    p->indent = indent;
    p->file = NULL;
    p->copy = 0;
    if (!is_planned) return false;
    version->gang = g;
    version->lanes = g->lanes;
    p->gang_sizes |= g->lanes;
    return true;
}

void declare_variable(gang *g, const variable *v, bool in_frame) {
    const gang_variable *kept = &g->variables[v->id];
    const lifetime *life = &g->version->lifetimes[v->id];
    if (!is_per_item(g->version, v) || !life->declared || (in_frame && !life->crosses)) return;
    for (size_t leaf = 0; kept->storage == STORAGE_SEPARATE && leaf < kept->layout.count; leaf++)
        gang_line(g, "%s %s%s;", type_of_value(g, kept->leaf[leaf]), kept->leaf[leaf].text, in_frame ? "" : " = {0}");
    if (kept->storage == STORAGE_SEPARATE || life->crosses != in_frame) return;
    const char *name = storage_name(g, v) + (in_frame ? strlen("slc_frame->") : 0);
    if (kept->storage == STORAGE_ARRAY)
        gang_line(g, "%s %s[%zu];", vector_type(g, kept->layout.items[0].kind), name, kept->layout.count);
    else
        gang_line(g, "struct { %s __attribute__((aligned(%zu))); } %s[%u] __attribute__((aligned(%zu)));",
                  declaration(g->printer, v->type, "copy"), copy_alignment(v), name, g->lanes,
                  round_up(LOCAL_ALIGNMENT, copy_alignment(v)));
}

/* A stretch declares its own. */
static void declare_variables(gang *g, bool in_frame) {
    const function *flat = g->version->flat;
    for (size_t i = 0; i < flat->variables.count; i++)
        if (in_frame || !g->version->has_stretches || flat->variables.items[i]->placement->is_common)
            declare_variable(g, flat->variables.items[i], in_frame);
}

void gang_print_frame(const cpu_version *version) {
    gang *g = version->gang;
    declare_variables(g, true);
    for (size_t i = 0; i < g->frame_masks.count; i++)
        gang_line(g, "%s %s;", vector_type(g, TYPE_INT), g->frame_masks.items[i]);
}

void gang_print_variables(const cpu_version *version) { declare_variables(version->gang, false); }

/* This walk repeats the last, so it cannot give up. */
void gang_print_body(const cpu_version *version) { gang_run_body(version->gang); }
