/* Decides whether a kernel or a loop runs in gangs, and of what size. */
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
    return p->options->vector_bytes ? p->options->vector_bytes : avoids_avx512(p->module) ? 32 : host_vector_bytes();
}

static bool asks(const node *n, item_query query, uint64_t dimension) {
    for (size_t i = 0; n && i < n->count; i++)
        if (asks(n->child[i], query, dimension)) return true;
    return n && n->kind == NODE_ITEM && n->op == query && n->integer == dimension;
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
    const node *loop = g->version->loop;
    unsigned effects = loop ? 0 : g->version->kernel->function->effects;
    if (!loop && required[0] % g->lanes) g->lanes = 4;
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
    bool is_faster = effects & EFFECT_EXCHANGE || g->cost < (loop ? 0.7 : 0.9) * g->serial_cost;
    if (is_faster) settle(g);
    return is_faster;
}

static bool try_gangs(gang *g) { return setjmp(g->give_up) ? false : is_worthwhile(g); }

/* NULL if there is to be none. */
static gang *plan(printer *p, const cpu_version *version) {
    gang *g = ARENA_NEW(&p->memory, gang);
    *g = (gang){.printer = p,
                .memory = &p->memory,
                .version = version,
                .lanes = vector_bytes(p) < 32 ? 4 : 8,
                .earlier_names = version->turn_names};
    g->walks_tiles = !version->loop && asks(version->flat->body, ITEM_LOCAL_ID, 1);
    g->settles_rounding = may_be_fused(p, version->kernel) && !p->module->no_contraction;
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
    if (is_planned) p->gang_sizes |= g->lanes;
    return is_planned ? g : NULL;
}

bool gang_plan(printer *p, cpu_version *version) {
    enum { MOST_ADDRESSED = 48 }; /* each is scattered and gathered, which gains nothing and is slow to compile */
    size_t addressed = 0;
    for (size_t i = 0; i < version->flat->variables.count; i++)
        addressed += version->flat->variables.items[i]->is_addressed;
    if (version->kernel->function->private_size > LARGEST_ITEM || addressed > MOST_ADDRESSED) return false;
    version->gang = plan(p, version);
    if (version->gang) version->lanes = version->gang->lanes;
    return version->gang;
}

void gang_plan_turns(printer *p, cpu_version *version, const node *loop) {
    cpu_version *own = arena_copy(&p->memory, version, sizeof *version);
    own->loop = loop, own->counter = loop_counter(loop);
    const gang *g = loop->notes->gang = plan(p, own);
    if (!g) return;
    version->turn_names = g->names;
    if (g->lanes > version->turn_lanes) version->turn_lanes = g->lanes;
}

/* Work-items that shared local memory with neither a barrier nor their local ids would race, so such a kernel is
 * written for groups of one. */
bool works_alone(const cpu_version *version) {
    const lang_kernel *k = &version->kernel->described;
    const node *body = version->flat->body;
    return k->required_group[0] % 4 ||
           (!asks(body, ITEM_LOCAL_ID, 0) && (k->cooperates || !asks(body, ITEM_GLOBAL_ID, 0)));
}

bool gang_is_settled(const cpu_version *version) {
    const gang *g = version->gang;
    return g && may_be_fused(g->printer, version->kernel) && !g->has_scalar_code;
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

void print_gangs_of_turns(printer *p, const node *loop) {
    gang *g = loop->notes ? loop->notes->gang : NULL;
    if (!g) return;
    const char *counter = variable_name(p, g->version->counter);
    print_position(p, loop->file, loop->line);
    begin_line(p);
    put_format(p, "for (; (long)%s + %u <= (", counter, g->lanes);
    print_expression(p, loop->child[0]->child[1]);
    put_format(p, "); %s += %u) {", counter, g->lanes);
    end_line(p);
    p->indent++;
    declare_variables(g, false);
    gang_run_body(g);
    close_brace(p);
}
