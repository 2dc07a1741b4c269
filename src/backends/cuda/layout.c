#include "backends/cuda/layout.h"

#include "backends/cuda/module.h"
#include "backends/levels.h"

#include <stdlib.h>
#include <string.h>

enum {
    OPEN_STEPS = 16, /* the latest of its level, among which a launch looks for one to join */
    WINDOW = 256     /* an edge that spans more steps may stay although it is implied */
};

typedef struct node_facts {
    uint32_t stand_in; /* the node to follow in its place: itself, an earlier one, or NO_STEP for none */
    uint32_t next;     /* the next node of its step */
    bool followed;
} node_facts;

/* The steps that one follows, directly or not: all before `all_before`, and of the WINDOW ahead of it,
 * those whose bit, at their index modulo WINDOW, is set. */
typedef struct ancestry {
    uint64_t bits[WINDOW / 64];
    uint32_t all_before;
} ancestry;

typedef struct step_facts {
    ancestry ancestors;
    uint32_t followers;
    uint32_t last_node;
} step_facts;

typedef struct plotter {
    const gpu_rules *rules;
    const work *work;
    gpu_layout *layout;
    node_facts *nodes;
    step_facts *steps;
    levels levels;
    uint32_t download; /* the node to put last, or NO_STEP */
} plotter;

static uint32_t node_before(const plotter *self, uint32_t node, uint32_t index) {
    return self->nodes[work_node_before(self->work, node, index)].stand_in;
}

static void find_stand_ins(plotter *self) {
    const work *of = self->work;
    for (uint32_t i = 0; i < of->count; i++) {
        uint32_t count = work_count_before(of, i);
        bool passes = work_only_passes_order(of, i);
        self->nodes[i].stand_in = !passes ? i : count ? node_before(self, i, 0) : NO_STEP;
        for (uint32_t k = 0; !passes && k < count; k++)
            if (node_before(self, i, k) != NO_STEP) self->nodes[node_before(self, i, k)].followed = true;
    }
}

/* The last that nothing follows, or NO_STEP. */
static uint32_t find_download(const plotter *self) {
    const work *of = self->work;
    for (uint32_t i = of->count; self->rules->flag_fences && !of->timed && !of->stamped && i--;)
        if (!self->nodes[i].followed && of->nodes[i]->kind == OPERATION_COPY &&
            gpu_route(of->nodes[i]) == ROUTE_DOWNLOAD)
            return i;
    return NO_STEP;
}

/* Steps from `open` on are of the node's level, so no path joins it to any of them. */
static void place(plotter *self, uint32_t node, uint32_t open) {
    gpu_layout *layout = self->layout;
    const operation *placed = self->work->nodes[node];
    size_t limit = self->work->timed ? 1 : gpu_merge_limit(self->rules, placed);
    self->nodes[node].next = NO_STEP;
    for (uint32_t i = layout->step_count; limit > 1 && i-- > open && layout->step_count - i <= OPEN_STEPS;) {
        layout_step *step = &layout->steps[i];
        const operation *first = self->work->nodes[step->node];
        if (step->rows >= gpu_merge_limit(self->rules, first) || !gpu_merges_with(first, placed)) continue;
        layout->places[node] = (layout_place){i, step->rows++};
        self->nodes[self->steps[i].last_node].next = node;
        self->steps[i].last_node = node;
        return;
    }
    layout->places[node] = (layout_place){layout->step_count, 0};
    self->steps[layout->step_count].last_node = node;
    layout->steps[layout->step_count++] = (layout_step){.node = node, .rows = 1, .table_offset = NO_ROWS};
}

static bool descends(const ancestry *of, uint32_t step, uint32_t from) {
    return from < of->all_before || (step - from <= WINDOW && of->bits[from % WINDOW / 64] >> from % 64 & 1);
}

static void inherit(ancestry *heir, uint32_t step, const ancestry *of, uint32_t parent) {
    if (heir->all_before < of->all_before) heir->all_before = of->all_before;
    if (step - parent > WINDOW) return;
    /* The bits of the steps from the parent up to the heir mean older steps to the parent. */
    ancestry older = *of;
    for (uint32_t i = parent; i < step; i++) older.bits[i % WINDOW / 64] &= ~((uint64_t)1 << i % 64);
    for (int i = 0; i < WINDOW / 64; i++) heir->bits[i] |= older.bits[i];
    heir->bits[parent % WINDOW / 64] |= (uint64_t)1 << parent % 64;
}

static int latest_first(const void *a, const void *b) {
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first < second) - (first > second);
}

static void connect(plotter *self, uint32_t index, uint32_t first_edge) {
    gpu_layout *layout = self->layout;
    layout_step *step = &layout->steps[index];
    uint32_t *edges = layout->edges + first_edge, count = 0;
    for (uint32_t node = step->node; node != NO_STEP; node = self->nodes[node].next)
        for (uint32_t k = 0; k < work_count_before(self->work, node); k++) {
            uint32_t before = node_before(self, node, k);
            if (before != NO_STEP) edges[count++] = layout->places[before].step;
        }
    bool is_last = index + 1 == layout->step_count && (layout->ends_in_download || layout->ends_in_signal);
    for (uint32_t i = 0; is_last && i < index; i++)
        if (!self->steps[i].followers) edges[count++] = i;
    if (count > 1) qsort(edges, count, sizeof *edges, latest_first);

    ancestry *ancestors = &self->steps[index].ancestors;
    step->first_edge = first_edge;
    for (uint32_t i = 0, last = NO_STEP; i < count; i++) {
        uint32_t parent = edges[i];
        if (parent == last || descends(ancestors, index, parent)) continue;
        edges[step->edge_count++] = last = parent;
        self->steps[parent].followers++;
        inherit(ancestors, index, &self->steps[parent].ancestors, parent);
    }
    while (ancestors->all_before < index && descends(ancestors, index, ancestors->all_before)) ancestors->all_before++;
}

static bool is_small(const plotter *self, const layout_step *step) {
    return step->node == NO_STEP || gpu_is_small(self->rules, self->work->nodes[step->node], step->rows);
}

/* Larger grids usually gain a little too. But their groups take whatever places are free, and may so be spread badly.
 */
static bool may_overlap(const plotter *self, const layout_step *step) {
    if (is_small(self, step)) return true;
    const operation *first = self->work->nodes[step->node];
    return (self->work->is_on_trial && first->kind == OPERATION_LAUNCH && gpu_kernel_of(first)->checked &&
            !gpu_heeds_restrict(self->rules, first));
}

/* A small grid leaves room for those that wait beside it, and they then have time to prefetch. */
static gpu_trigger trigger_of(const plotter *self, const layout_step *step) {
    const operation *first = self->work->nodes[step->node];
    if (first->kind != OPERATION_LAUNCH) return TRIGGER_NEVER;
    return self->work->is_on_trial && is_small(self, step) ? TRIGGER_EARLY : gpu_usual_trigger(self->rules, first);
}

static void fill_table(plotter *self) {
    gpu_layout *layout = self->layout;
    for (uint32_t i = 0; i < layout->step_count; i++) {
        layout_step *step = &layout->steps[i];
        const operation *first = self->work->nodes[step->node];
        if (!gpu_takes_row(self->rules, first)) continue;
        size_t size = step->rows * gpu_row_size(gpu_kernel_of(first)->checked);
        if (size > STAGE_LIMIT - layout->table_size) continue;
        step->table_offset = layout->table_size;
        layout->table_size += (uint32_t)size;
    }
}

static void plot(plotter *self) {
    gpu_layout *layout = self->layout;
    find_stand_ins(self);
    self->download = find_download(self);
    memset(layout->places, 0xff, self->work->count * sizeof *layout->places);
    for (uint32_t level = 0, at = 0; level < self->levels.count; level++)
        for (uint32_t open = layout->step_count; at < self->levels.ends[level]; at++) {
            uint32_t node = self->levels.order[at];
            if (self->nodes[node].stand_in == node && node != self->download) place(self, node, open);
        }
    layout->ends_in_download = self->download != NO_STEP;
    if (layout->ends_in_download) place(self, self->download, layout->step_count);
    if (self->work->changes && self->rules->argument_tables) fill_table(self);
    layout->may_tag = self->work->is_awaited && self->rules->flag_fences && !self->work->stamped;
    layout->ends_in_signal = layout->may_tag && !layout->ends_in_download;
    for (uint32_t i = 0; layout->may_tag && i < self->work->count; i++)
        layout->may_tag = i == self->download || gpu_stays_on_device(self->work->nodes[i]);
    if (layout->ends_in_signal)
        layout->steps[layout->step_count++] = (layout_step){.node = NO_STEP, .rows = 1, .table_offset = NO_ROWS};

    for (uint32_t i = 0, used = 0; i < layout->step_count; used += layout->steps[i++].edge_count)
        connect(self, i, used);
    for (uint32_t i = 0; self->rules->dependent_launch && !self->work->timed && i < layout->step_count; i++) {
        layout_step *step = &layout->steps[i];
        if (step->edge_count != 1) continue;
        uint32_t parent = layout->edges[step->first_edge];
        step->dependent =
            self->steps[parent].followers == 1 && may_overlap(self, step) && may_overlap(self, &layout->steps[parent]);
        if (step->dependent) layout->steps[parent].trigger = trigger_of(self, &layout->steps[parent]);
    }
}

slc_status gpu_lay_out(const gpu_rules *rules, const work *nodes, gpu_layout *layout) {
    size_t room = (size_t)nodes->count + 1, edges = nodes->single_path ? room : nodes->edge_start[nodes->count];
    *layout = (gpu_layout){.steps = malloc(room * sizeof *layout->steps),
                           .edges = malloc((edges + room) * sizeof *layout->edges),
                           .places = malloc(room * sizeof *layout->places)};
    plotter self = {.rules = rules,
                    .work = nodes,
                    .layout = layout,
                    .nodes = calloc(room, sizeof *self.nodes),
                    .steps = calloc(room, sizeof *self.steps)};
    bool enough = layout->steps && layout->edges && layout->places && self.nodes && self.steps &&
                  levels_make(&self.levels, nodes, true);
    if (enough) plot(&self);
    free(self.nodes);
    free(self.steps);
    levels_free(&self.levels);
    return enough ? SLC_OK : fail_no_memory();
}

void gpu_layout_free(gpu_layout *layout) {
    free(layout->steps);
    free(layout->edges);
    free(layout->places);
    *layout = (gpu_layout){0};
}
