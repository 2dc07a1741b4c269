#include "graph/layout.h"

#include "core/replay/work.h"

void layout_free(layout *unused, slc_context *context) {
    for (stage *each = unused->stages.items; each < unused->stages.items + unused->stages.count; each++) {
        vector_free(&each->edge_start);
        vector_free(&each->edges);
        vector_free(&each->footprint);
        free(each->addresses);
        if (each->snapshot) kept_release_later(context, &each->snapshot->kept);
    }
    vector_free(&unused->stages);
    topology_free(&unused->among);
    free(unused->members);
    vector_free(&unused->footprint);
    *unused = (layout){0};
}

/* Each node then follows the one before it on its list, and the latest that it needs on each other list. */
static bool put_on_lists(stage *wide, uint32_t most) {
    work nodes = stage_edges(wide);
    index_vector edges = {0};
    uint8_t *list_of = malloc(wide->count);
    bool has_memory = list_of && vector_reserve(&edges, wide->count + nodes.edge_start[wide->count]);
    uint32_t lists = has_memory ? work_spread(&nodes, most < MAX_LISTS ? most : MAX_LISTS, list_of) : 0;
    uint32_t last[MAX_LISTS] = {0}, needed[MAX_LISTS]; /* nodes, plus one */
    for (uint32_t i = 0; has_memory && i < wide->count; i++) {
        for (uint32_t each = 0; each < lists; each++) needed[each] = each == list_of[i] ? last[each] : 0;
        for (uint32_t e = nodes.edge_start[i]; e < nodes.edge_start[i + 1]; e++)
            if (needed[list_of[nodes.edges[e]]] <= nodes.edges[e]) needed[list_of[nodes.edges[e]]] = nodes.edges[e] + 1;
        nodes.edge_start[i] = (uint32_t)edges.count;
        for (uint32_t each = 0; each < lists; each++)
            if (needed[each]) vector_put(&edges, needed[each] - 1);
        last[list_of[i]] = i + 1;
    }
    nodes.edge_start[wide->count] = (uint32_t)edges.count;
    vector_free(&wide->edges);
    wide->edges = edges;
    free(list_of);
    return has_memory;
}

static bool shape_stage(stage *made, const layout *whole, const topology *edges, const slc_plan_options *options) {
    made->single_path = options->lanes == 1;
    if (made->single_path) return true;
    if (!vector_reserve(&made->edge_start, (size_t)made->count + 1) || !vector_reserve(&made->edges, 1)) return false;
    for (uint32_t i = 0; i < made->count; i++) {
        uint32_t at = made->members[i];
        vector_put(&made->edge_start, (uint32_t)made->edges.count);
        for (uint32_t e = edges->edge_start.items[at]; e < edges->edge_start.items[at + 1]; e++) {
            uint32_t earlier = edges->edges.items[e];
            if (whole->stage_of[earlier] == whole->stage_of[at] &&
                !vector_push(&made->edges, whole->position_of[earlier]))
                return false;
        }
    }
    vector_put(&made->edge_start, (uint32_t)made->edges.count);
    work nodes = stage_edges(made);
    made->single_path = !options->profiling && work_is_single_path(&nodes);
    if (made->single_path) return true;

    uint64_t *scratch = malloc(made->count * sizeof *scratch);
    if (scratch) work_drop_implied_edges(&nodes, scratch);
    bool has_memory = scratch && (!options->lanes || put_on_lists(made, options->lanes));
    if (has_memory && options->lanes) {
        nodes = stage_edges(made);
        work_drop_implied_edges(&nodes, scratch);
    }
    free(scratch);
    return has_memory;
}

static bool trace_stage(stage *made, const outline *nodes) {
    tracker own = {0};
    bool has_memory = true;
    for (uint32_t i = 0; has_memory && i < made->count; i++)
        has_memory = tracker_add_uses(&own, &nodes->slots.items[made->members[i]].node->request, TRACK_FOOTPRINT);
    has_memory = has_memory && tracker_footprint(&own, &made->footprint);
    tracker_free(&own);
    return has_memory;
}

/* Sorts the slots into their stages. */
static bool gather_members(layout *made, const outline *nodes, const topology *edges, uint32_t count) {
    if (!vector_reserve(&made->stages, count)) return false;
    while (made->stages.count < count) vector_put(&made->stages, (stage){0});
    for (uint32_t i = 0; i < edges->count; i++) {
        uint32_t at = edges->order.items[i];
        made->position_of[at] = made->stages.items[made->stage_of[at]].count++;
    }
    for (uint32_t i = 0, first = 0; i < count; first += made->stages.items[i++].count)
        made->stages.items[i].members = made->members + first;
    for (uint32_t at = 0; at < edges->count; at++) {
        stage *its = &made->stages.items[made->stage_of[at]];
        made->members[(its->members - made->members) + made->position_of[at]] = at;
        its->is_task = node_is_task(nodes->slots.items[at].node);
    }
    return true;
}

static slc_status lay_out_any(layout *made, const outline *nodes, const tracker *derived,
                              const slc_plan_options *options) {
    topology edges = {0};
    slc_status status = topology_of_outline(&edges, nodes, derived) ? topology_sort(&edges) : fail_no_memory();
    if (!status && nodes->has_tasks) status = split_at_tasks(nodes, &edges, made->stage_of, &made->among);
    if (!status && !gather_members(made, nodes, &edges, nodes->has_tasks ? made->among.count : 1))
        status = fail_no_memory();
    for (stage *each = made->stages.items; !status && each < made->stages.items + made->stages.count; each++)
        if (!each->is_task &&
            (!shape_stage(each, made, &edges, options) || (nodes->has_tasks && !trace_stage(each, nodes))))
            status = fail_no_memory();
    topology_free(&edges);
    return status;
}

slc_status layout_make(layout *made, const outline *nodes, tracker *derived, const slc_plan_options *options) {
    uint32_t count = (uint32_t)nodes->slots.count;
    if (!count) return SLC_OK;
    made->members = calloc(3 * (size_t)count, sizeof *made->members);
    if (!made->members) return fail_no_memory();
    made->stage_of = made->members + count;
    made->position_of = made->stage_of + count;
    for (uint32_t i = 0; i < count; i++) made->commands += nodes->slots.items[i].is_counted;

    slc_status status = SLC_OK;
    if (nodes->has_tasks || options->profiling || !outline_is_single_path(nodes, derived)) {
        status = lay_out_any(made, nodes, derived, options);
    } else { /* recording order is the list, and its edges need never be looked at again */
        for (uint32_t i = 0; i < count; i++) made->members[i] = made->position_of[i] = i;
        if (!vector_push(&made->stages, (stage){.members = made->members, .count = count, .single_path = true}))
            status = fail_no_memory();
    }
    if (!status && !tracker_footprint(derived, nodes->has_tasks ? &made->footprint : &made->stages.items->footprint))
        status = fail_no_memory();
    return status;
}
