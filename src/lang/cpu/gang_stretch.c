/* The loop that takes each gang of a group through a stretch (stretches.c). */
#include "lang/cpu/gang.h"

#include <string.h>

/* ---- Sums ---- */

/* A group's sum is kept in vectors that gangs add to in rotation, so that none waits for the one before. */
enum { SUMS = 4 };

static const char *sum_name(gang *g, const variable *running, unsigned index) {
    return format(g, "slc_sum%u_%u", running->id, index);
}

bool add_to_sum(gang *g, const variable *running, const function *combine, value operand) {
    if (!g->version->has_stretches || operand.kind < TYPE_FLOAT || !strstr(combine->name, "combine_add")) return false;
    g->has_learned |= !g->variables[running->id].is_summed;
    g->variables[running->id].is_summed = true;
    value next =
        define_varying(g, operand.kind, format(g, "%s + %s", sum_name(g, running, 0), gang_spread(g, operand).text));
    for (unsigned i = 0; i < SUMS; i++)
        gang_line(g, "%s = %s;", sum_name(g, running, i), i + 1 < SUMS ? sum_name(g, running, i + 1) : next.text);
    return true;
}

static void end_sum(gang *g, const variable *running) {
    for (unsigned step = SUMS / 2; step; step /= 2)
        for (unsigned i = 0; i < step; i++)
            gang_line(g, "%s += %s;", sum_name(g, running, i), sum_name(g, running, i + step));
    value sum = {.shape = {.kind = SHAPE_VARYING}, .kind = running->type->kind, .text = sum_name(g, running, 0)};
    gang_line(g, "%s = %s;", variable_name(g->printer, running), combine_lanes(g, "slc_add", sum, 0, 1));
}

const char *combine_lanes(gang *g, const char *combine, value v, unsigned first, unsigned step) {
    if (step == g->lanes) return in_lane(g, v, format(g, "%u", first));
    const char *left = combine_lanes(g, combine, v, first, 2 * step);
    return format(g, "%s(%s, %s)", combine, left, combine_lanes(g, combine, v, first + step, 2 * step));
}

/* ---- The loop ---- */

void open_stretch(gang *g, const node *stretch) {
    printer *p = g->printer;
    const variable_list *needed = &stretch->notes->needed;
    for (size_t i = 0; i < needed->count; i++) {
        const variable *v = needed->items[i];
        for (unsigned sum = 0; g->variables[v->id].is_summed && sum < SUMS; sum++)
            gang_line(g, "%s %s = {0};", vector_type(g, v->type->kind), sum_name(g, v, sum));
    }
    const node *last = stretch->count == 1 ? last_local_x(stretch->child[0]) : NULL;
    const char *limit = last ? format(g, " && slc_x <= %s", gang_evaluate(g, last).leaf[0].text) : "";
    gang_line(g, "for (int slc_z = 0; slc_z < slc_depth; slc_z++)");
    open_brace(p, "for (int slc_y = 0; slc_y < slc_height; slc_y++) ");
    gang_line(g, "%s *slc_frame = slc_scratch;", frame_name(p, g->version));
    gang_line(g, "slc_frame += (slc_z * slc_height + slc_y) * (slc_width / %u);", g->lanes);
    open_brace(p, "for (int slc_x = 0; slc_x < slc_width%s; slc_x += %u, slc_frame++) ", limit, g->lanes);
    g->is_outside_stretches = false;
    for (size_t i = 0; i < needed->count; i++) {
        const variable *v = needed->items[i];
        const lifetime *life = &g->version->lifetimes[v->id];
        declare_variable(g, v, false);
        if (life->declared > stretch->notes->begin) continue;
        /* Knowing its range, gcc would vectorize strided loads again, and badly. */
        if (v->placement->is_local_x)
            gang_line(g, "%s",
                      fill_in(p, "$n = slc_x; __asm__(\"\" : \"+r\"($n));", "n", &g->variables[v->id].leaf->text));
        else if (life->crosses)
            move_variable(g, v, false);
    }
}

void close_stretch(gang *g, const node *stretch) {
    const variable_list *changed = &stretch->notes->changed;
    for (size_t i = 0; i < changed->count; i++)
        if (g->version->lifetimes[changed->items[i]->id].crosses) move_variable(g, changed->items[i], true);
    close_brace(g->printer);
    close_brace(g->printer);
    g->is_outside_stretches = true;
    for (size_t i = 0; i < changed->count; i++) {
        const variable *v = changed->items[i];
        if (g->variables[v->id].is_summed) end_sum(g, v);
        if (v->placement->total) print_total(g->printer, v);
    }
    charge(g, 3, 6);
}
