#include "backends/cuda/prepared.h"

#include "backends/call.h"
#include "backends/cuda/lane.h"
#include "backends/cuda/layout.h"
#include "backends/cuda/module.h"
#include "base/arguments.h"

#include <stdlib.h>
#include <string.h>

enum {
    ENGINE_COPY = 1 << 20, /* a longer transfer is left to a copy engine, so that kernels can run beside it */
    IDLE_GROUPS = 256      /* that a grid may keep when its launch shrinks */
};

typedef struct step {
    void *handle;
    gpu_node_kind kind;
    bool stale; /* the driver has yet to be told of a change */
    /* A launch that takes rows: those, and all of its launch but the arguments. */
    unsigned char *table;
    void *on_device; /* where the kernel finds them, if they are part of the table of arguments; else by value */
    size_t row_size;
    gpu_launch merged;
    /* A staged copy. */
    stage *stage;
    gpu_box box;
    bool is_download;
    void *events[2]; /* of timed work: its start and end */
} step;

struct backend_prepared {
    gpu_device *device;
    void *graph, *executable; /* patches name the first one's nodes */
    gpu_layout layout;
    step *steps;
    step table;                     /* the upload of the table of arguments, if there is one */
    uint32_t *staged, staged_count; /* the steps that are staged copies, in the order of their nodes */
    uint32_t *stale, stale_count;   /* the merged launches that are stale */
    uint64_t *stamps;               /* of stamped work, in device memory: the clock before each step, and at the end */
    bool timed, prints;
    bool uses_host; /* a task has nodes that may touch pageable memory */
};

/* What a gpu_node points into. */
typedef union node_space {
    launch_space launch;
    builtin_space builtin;
} node_space;

static slc_status refuse(const char *why) { return fail(SLC_UNSUPPORTED, "the work cannot be a graph: %s", why); }

/* ---- Describing a step to the driver ---- */

static void set_row(step *merged, uint32_t row, const operation *launch) {
    unsigned char *at = merged->table + row * merged->row_size;
    size_t block_size = merged->row_size - sizeof(uint64_t);
    uint64_t items = launch->launch.size[0];
    memcpy(at, launch->data, block_size < launch->block_size ? block_size : launch->block_size);
    memcpy(at + block_size, &items, sizeof items);
}

static void describe_merged(step *merged, node_space *space, gpu_node *node) {
    uint64_t most = 1, items;
    for (uint32_t row = 1; row <= merged->merged.grid[1]; row++) {
        memcpy(&items, merged->table + row * merged->row_size - sizeof items, sizeof items);
        if (most < items) most = items;
    }
    space->launch.arguments[0] = merged->on_device ? (void *)&merged->on_device : merged->table;
    merged->merged.grid[0] = (uint32_t)((most - 1) / merged->merged.group[0] + 1);
    *node = (gpu_node){.kind = GPU_NODE_LAUNCH, .launch = merged->merged};
    node->launch.arguments = space->launch.arguments;
}

/* The one whose flag says that the whole has ended, or NULL. */
static step *flag_step(const backend_prepared *self) {
    const gpu_layout *layout = &self->layout;
    return layout->ends_in_download || layout->ends_in_signal ? &self->steps[layout->step_count - 1] : NULL;
}

static void describe_staged(const backend_prepared *self, const step *staged, node_space *space, gpu_node *node) {
    bool is_last = staged == flag_step(self);
    gpu_box half = gpu_stage_box(staged->stage, &staged->box, staged->is_download);
    node->kind = GPU_NODE_LAUNCH;
    staged->stage->tags = is_last && self->layout.may_tag && gpu_can_tag(&half) ? gpu_tag_count(&half) : 0;
    node->launch = staged->stage->tags ? gpu_builtin_tag(self->device, &half, staged->stage->flag, &space->builtin)
                                       : gpu_builtin_copy(self->device, &half, is_last ? staged->stage->flag : NULL, 1,
                                                          &space->builtin);
}

static slc_status check_copy(gpu_device *device, const operation *copy) {
    if (gpu_blocks(copy)) return refuse("a copy of pageable memory would block");
    if (gpu_reaches(device, copy->copy.to) && gpu_reaches(device, copy->copy.from)) return SLC_OK;
    return refuse("it copies another device's memory");
}

/* A step that the driver already has keeps its kind of node. */
static slc_status describe_copy(backend_prepared *self, const step *of, const operation *copy, node_space *space,
                                gpu_node *node) {
    gpu_box box = gpu_box_of(copy);
    bool by_engine = of->handle
                         ? of->kind == GPU_NODE_COPY
                         : copy->copy.to_kind != copy->copy.from_kind && box.rows == 1 && box.row_size > ENGINE_COPY;
    if (by_engine && box.rows > 1) return refuse("a copy has gained rows");
    node->kind = by_engine ? GPU_NODE_COPY : GPU_NODE_LAUNCH;
    node->copy = box;
    node->launch = gpu_builtin_copy(self->device, &box, NULL, 0, &space->builtin);
    return check_copy(self->device, copy);
}

static slc_status inspect_capture(backend_prepared *self, void *graph) {
    const gpu_driver *driver = self->device->driver;
    size_t count = 0;
    if (driver->graph_nodes(graph, NULL, &count)) return refuse("a task's nodes cannot be listed");
    void **nodes = calloc(count + 1, sizeof *nodes);
    if (!nodes) return fail_no_memory();
    if (count && driver->graph_nodes(graph, nodes, &count)) self->uses_host = true;
    for (size_t i = 0; i < count && !self->uses_host; i++) self->uses_host = !driver->node_stays_on_device(nodes[i]);
    free((void *)nodes);
    /* The host's half of a staged copy is made outside the graph. */
    return self->uses_host && self->staged_count ? refuse("a task may touch memory that is staged") : SLC_OK;
}

/* The task's work goes to a stream that runs nothing, so a capture that fails leaves no trace on the device. */
static slc_status capture(backend_prepared *self, const operation *task, gpu_node *node) {
    gpu_device *device = self->device;
    if (!task->capturable) return refuse("a task is not capturable");
    node->kind = GPU_NODE_GRAPH;
    pthread_mutex_lock(&device->side_lock);
    bool captured = !device->driver->capture_begin(device->side_stream);
    if (captured) {
        captured = !call_native(&device->base, task, device->side_stream);
        device->driver->context_set(device->context); /* which the task may have changed */
        if (device->driver->capture_end(device->side_stream, &node->handle)) node->handle = NULL;
    }
    pthread_mutex_unlock(&device->side_lock);
    return captured && node->handle ? inspect_capture(self, node->handle) : refuse("a task could not be captured");
}

static bool takes_group(const gpu_function *variant, const operation *launch) {
    const uint32_t *group = launch->launch.group;
    return (uint32_t)variant->max_group_size >= group[0] * group[1] * group[2] &&
           variant->local_size <= gpu_kernel_of(launch)->function.local_size;
}

static slc_status describe_launch(backend_prepared *self, const step *of, const operation *from, node_space *space,
                                  gpu_node *node) {
    gpu_kernel *kernel = gpu_kernel_of(from);
    const gpu_function *restricted;
    node->kind = GPU_NODE_LAUNCH;
    const layout_step *planned = &self->layout.steps[of - self->steps];
    slc_status status = gpu_describe_launch(self->device, from, planned->trigger, &space->launch, &node->launch);
    if (status || node->launch.function != kernel->function.handle || planned->dependent ||
        !gpu_heeds_restrict(&self->device->rules, from))
        return status;
    /* A patch cannot wait for a compiler, and whatever else stands in the way leaves the kernel as it is. */
    bool is_at_hand = !of->handle || gpu_variant_is_ready(kernel, VARIANT_RESTRICTED);
    if (is_at_hand && !gpu_kernel_variant(kernel, VARIANT_RESTRICTED, &restricted) && takes_group(restricted, from))
        node->launch.function = restricted->handle;
    return SLC_OK;
}

/* For a step that is neither merged nor staged. Whatever the status, `forget` follows. */
static slc_status describe(backend_prepared *self, const step *of, const operation *from, node_space *space,
                           gpu_node *node) {
    switch (from->kind) {
    case OPERATION_NONE: return SLC_OK;
    case OPERATION_LAUNCH: return describe_launch(self, of, from, space, node);
    case OPERATION_COPY: return describe_copy(self, of, from, space, node);
    case OPERATION_FILL:
        if (gpu_blocks(from) || from->fill.pattern_size > PATTERN_LIMIT || !gpu_reaches(self->device, from->fill.to))
            return refuse("a fill is more than one launch");
        node->kind = GPU_NODE_LAUNCH;
        node->launch = gpu_builtin_fill(self->device, from->fill.to, from->fill.size, from->data,
                                        from->fill.pattern_size, &space->builtin);
        return SLC_OK;
    case OPERATION_TASK: return capture(self, from, node);
    default: return refuse("it involves another library's stream");
    }
}

static void forget(backend_prepared *self, const gpu_node *node) {
    if (node->kind == GPU_NODE_GRAPH && node->handle) self->device->driver->graph_destroy(node->handle);
}

/* Uploads are read before the graph starts, which is too soon for bytes that the graph itself downloads. */
static slc_status check_staged_order(const backend_prepared *self, const step *changed) {
    bool passed = false;
    for (uint32_t i = 0; i < self->staged_count; i++) {
        const step *other = &self->steps[self->staged[i]];
        passed |= other == changed;
        if (other->is_download == changed->is_download || passed != changed->is_download) continue;
        if (passed ? gpu_feeds(&changed->box, &other->box) : gpu_feeds(&other->box, &changed->box))
            return refuse("it uploads pageable memory that it has downloaded");
    }
    return SLC_OK;
}

/* ---- Building ---- */

static slc_status make_argument_table(backend_prepared *self) {
    step *upload = &self->table;
    size_t size = round_up(self->layout.table_size, 16);
    upload->table = calloc(size, 1);
    upload->box = (gpu_box){.row_size = size, .rows = 1};
    slc_status status = upload->table ? gpu_stage_take(self->device, size, &upload->stage) : fail_no_memory();
    void *on_device = NULL;
    if (!status) status = gpu_buffer_allocate(&self->device->base, size, &on_device);
    if (!status) upload->box.to = on_device;
    return status;
}

static void free_tables(backend_prepared *self) {
    for (uint32_t i = 0; self->steps && i < self->layout.step_count; i++) {
        step *at = &self->steps[i];
        if (!at->on_device) free(at->table);
        at->table = at->on_device = NULL;
    }
    if (self->table.box.to) gpu_buffer_free(&self->device->base, self->table.box.to, self->table.box.row_size);
    gpu_stage_drop(self->device, self->table.stage);
    free(self->table.table);
    self->table = (step){0};
}

/* Gives each step that takes rows its kernel and its table. */
static slc_status make_tables(backend_prepared *self, const work *nodes) {
    const gpu_layout *layout = &self->layout;
    slc_status status = layout->table_size ? make_argument_table(self) : SLC_OK;
    if (status) return status;
    for (uint32_t i = 0; i < layout->step_count; i++) {
        uint32_t rows = layout->steps[i].rows, offset = layout->steps[i].table_offset;
        if (rows == 1 && offset == NO_ROWS) continue;
        const operation *first = nodes->nodes[layout->steps[i].node];
        gpu_kernel *kernel = gpu_kernel_of(first);
        gpu_variant variant = offset != NO_ROWS  ? VARIANT_INDIRECT
                              : rows <= FEW_ROWS ? VARIANT_FEW_ROWS
                                                 : VARIANT_MANY_ROWS;
        const gpu_function *function;
        status = gpu_kernel_variant(kernel, variant, &function);
        if (status) return status;
        if (!takes_group(function, first)) return refuse("a merged kernel needs too much");
        step *merged = &self->steps[i];
        merged->row_size = gpu_row_size(kernel->checked);
        merged->merged =
            (gpu_launch){function->handle, {1, rows, 1}, {first->launch.group[0], 1, 1}, gpu_local_size(first), NULL};
        if (offset != NO_ROWS) merged->on_device = (char *)self->table.box.to + offset;
        merged->table = offset != NO_ROWS ? self->table.table + offset
                                          : calloc(gpu_table_rows(kernel->checked, rows), merged->row_size);
        if (!merged->table) return fail_no_memory();
    }
    return SLC_OK;
}

static slc_status lay_out(backend_prepared *self, const work *nodes) {
    gpu_rules rules = self->device->rules;
    slc_status status = gpu_lay_out(&rules, nodes, &self->layout);
    if (status || !make_tables(self, nodes)) return status;
    /* The launches are as good one by one. */
    free_tables(self);
    gpu_layout_free(&self->layout);
    rules.merge_launches = rules.argument_tables = false;
    return gpu_lay_out(&rules, nodes, &self->layout);
}

static slc_status take_in(backend_prepared *self, uint32_t node, const operation *from) {
    layout_place place = self->layout.places[node];
    if (place.step == NO_STEP) return SLC_OK;
    step *at = &self->steps[place.step];
    if (from->kind == OPERATION_LAUNCH) self->prints |= gpu_kernel_of(from)->prints;
    if (at->table) set_row(at, place.row, from);
    if (from->kind != OPERATION_COPY || gpu_route(from) == ROUTE_DRIVER) return SLC_OK;
    at->box = gpu_box_of(from);
    at->is_download = gpu_route(from) == ROUTE_DOWNLOAD;
    self->staged[self->staged_count++] = place.step;
    slc_status status = check_copy(self->device, from);
    if (!status && !at->is_download) status = check_staged_order(self, at);
    return status ? status : gpu_stage_take(self->device, at->box.row_size * at->box.rows, &at->stage);
}

static gpu_result add_event(backend_prepared *self, void **event, void *const *after, size_t count, void **handle) {
    const gpu_driver *driver = self->device->driver;
    gpu_result result = driver->event_create(true, event);
    return result ? result
                  : driver->graph_add(self->graph, &(gpu_node){.kind = GPU_NODE_EVENT, .handle = *event}, after, count,
                                      false, handle);
}

static size_t stamps_size(const backend_prepared *self) { return (self->layout.step_count + 1) * sizeof *self->stamps; }

/* Puts a reading of the clock behind `*last`, if there is one, and takes its place. Between two steps that would have
 * been a dependent launch it is one too, which is what makes it cheaper than an event. */
static gpu_result add_stamp(backend_prepared *self, uint32_t index, void **last) {
    builtin_space space;
    gpu_node node = {.kind = GPU_NODE_LAUNCH, .launch = gpu_builtin_stamp(self->device, self->stamps + index, &space)};
    void *before = *last;
    bool dependent = index < self->layout.step_count && self->layout.steps[index].dependent;
    return self->device->driver->graph_add(self->graph, &node, &before, before != NULL, dependent, last);
}

/* `ends` holds the node to follow for each earlier step, and `after` has room for as many. */
static slc_status add_step(backend_prepared *self, uint32_t index, const work *nodes, void **ends, void **after) {
    const layout_step *planned = &self->layout.steps[index];
    step *added = &self->steps[index];
    node_space space;
    gpu_node node = {0};
    slc_status status = SLC_OK;
    if (added->table)
        describe_merged(added, &space, &node);
    else if (added->stage)
        describe_staged(self, added, &space, &node);
    else
        status = describe(self, added, nodes->nodes[planned->node], &space, &node);
    added->kind = node.kind;

    size_t count = planned->edge_count;
    for (size_t i = 0; i < count; i++) after[i] = ends[self->layout.edges[planned->first_edge + i]];
    if (!count && self->table.handle) after[count++] = self->table.handle;
    gpu_result result = GPU_OK;
    if (!status && self->stamps && !index) {
        after[0] = self->table.handle;
        result = add_stamp(self, 0, after);
        count = 1;
    }
    if (!status && self->timed) {
        result = add_event(self, &added->events[0], after, count, &ends[index]);
        after[0] = ends[index];
        count = 1;
    }
    if (!status && !result)
        result = self->device->driver->graph_add(self->graph, &node, after, count, planned->dependent, &added->handle);
    ends[index] = added->handle;
    if (!status && !result && self->timed) result = add_event(self, &added->events[1], &added->handle, 1, &ends[index]);
    if (!status && !result && self->stamps) result = add_stamp(self, index + 1, &ends[index]);
    forget(self, &node);
    return status ? status : gpu_check(self->device, result, "build a graph");
}

/* The driver does not promise to order launches, patches or the graph's end behind an upload, so it is waited for. */
static slc_status upload(backend_prepared *self) {
    gpu_device *device = self->device;
    const gpu_driver *driver = device->driver;
    if (!driver->executable_upload) return SLC_OK;
    pthread_mutex_lock(&device->side_lock);
    gpu_result result = driver->executable_upload(self->executable, device->side_stream);
    if (!result) result = driver->stream_wait(device->side_stream);
    pthread_mutex_unlock(&device->side_lock);
    return gpu_check(device, result, "upload a graph");
}

static slc_status build(backend_prepared *self, const work *nodes, void **scratch) {
    gpu_device *device = self->device;
    slc_status status = lay_out(self, nodes);
    for (uint32_t i = 0; !status && i < nodes->count; i++) status = take_in(self, i, nodes->nodes[i]);
    if (!status && self->layout.ends_in_signal) { /* a download of nothing */
        *flag_step(self) = (step){.box.rows = 1, .is_download = true};
        status = gpu_stage_take(device, 0, &flag_step(self)->stage);
    }
    if (!status && nodes->stamped)
        status = stamps_size(self) > STAGE_LIMIT
                     ? refuse("it has too many nodes to time")
                     : gpu_buffer_allocate(&device->base, stamps_size(self), (void **)&self->stamps);
    if (!status) status = gpu_check(device, device->driver->graph_create(&self->graph), "create a graph");
    if (!status && self->table.stage) {
        node_space space;
        gpu_node node;
        describe_staged(self, &self->table, &space, &node);
        status = gpu_check(device, device->driver->graph_add(self->graph, &node, NULL, 0, false, &self->table.handle),
                           "build a graph");
    }
    for (uint32_t i = 0; !status && i < self->layout.step_count; i++)
        status = add_step(self, i, nodes, scratch, scratch + nodes->count + 1);
    if (status) return status;
    status =
        gpu_check(device, device->driver->executable_create(self->graph, &self->executable), "instantiate a graph");
    return status ? status : upload(self);
}

slc_status gpu_prepare(backend_device *base, const work *nodes, backend_prepared **prepared) {
    gpu_device *device = (gpu_device *)base;
    backend_prepared *self = calloc(1, sizeof *self);
    if (!self) return fail_no_memory();
    size_t room = (size_t)nodes->count + 1;
    self->device = device;
    self->timed = nodes->timed;
    self->steps = calloc(room, sizeof *self->steps);
    self->staged = malloc(room * sizeof *self->staged);
    self->stale = malloc(room * sizeof *self->stale);
    void **scratch = calloc(2 * room, sizeof *scratch);
    gpu_caller previous;
    slc_status status =
        self->steps && self->staged && self->stale && scratch ? gpu_enter(device, &previous) : fail_no_memory();
    if (!status) {
        status = build(self, nodes, scratch);
        gpu_leave(device, &previous);
    }
    free((void *)scratch);
    if (!status) {
        *prepared = self;
        return SLC_OK;
    }
    gpu_prepared_free(self);
    /* What a driver will not put in a graph may still run. If the device is lost, running it says so. */
    return status == SLC_NO_MEMORY ? status : SLC_UNSUPPORTED;
}

void gpu_prepared_free(backend_prepared *prepared) {
    gpu_device *device = prepared->device;
    gpu_caller previous;
    bool entered = prepared->graph && gpu_enter_to_free(device, &previous);
    if (entered && prepared->executable) device->driver->executable_destroy(prepared->executable);
    if (entered) device->driver->graph_destroy(prepared->graph);
    for (uint32_t i = 0; prepared->steps && i < prepared->layout.step_count; i++) {
        step *at = &prepared->steps[i];
        for (int k = 0; entered && k < 2; k++)
            if (at->events[k]) device->driver->event_destroy(at->events[k]);
        gpu_stage_drop(device, at->stage);
    }
    free_tables(prepared);
    if (prepared->stamps) gpu_buffer_free(&device->base, prepared->stamps, stamps_size(prepared));
    if (entered) gpu_leave(device, &previous);
    gpu_layout_free(&prepared->layout);
    free(prepared->steps);
    free(prepared->staged);
    free(prepared->stale);
    free(prepared);
}

/* ---- Patching and launching ---- */

static slc_status tell_driver(backend_prepared *self, step *changed, const gpu_node *node) {
    gpu_result result = self->device->driver->executable_set(self->executable, changed->handle, node);
    changed->stale = result;
    return gpu_check(self->device, result, "update a graph");
}

static slc_status patch_row(backend_prepared *self, layout_place place, const operation *changed) {
    step *merged = &self->steps[place.step];
    if (!gpu_fits_row(changed) || gpu_groups(changed, 0) > (size_t)self->device->properties.max_grid[0])
        return refuse("a merged launch has another kind of range");
    set_row(merged, place.row, changed);
    size_t groups = gpu_groups(changed, 0), width = merged->merged.grid[0];
    if (merged->on_device && groups <= width && width - groups <= IDLE_GROUPS) return SLC_OK;
    if (!merged->stale) self->stale[self->stale_count++] = place.step;
    merged->stale = true;
    return SLC_OK;
}

static slc_status patch_staged(backend_prepared *self, step *staged, const operation *changed) {
    gpu_box old = gpu_stage_box(staged->stage, &staged->box, staged->is_download);
    staged->box = gpu_box_of(changed);
    gpu_box new = gpu_stage_box(staged->stage, &staged->box, staged->is_download);
    staged->stale |= memcmp(&old, &new, sizeof old) != 0;
    slc_status status = check_copy(self->device, changed);
    return status ? status : check_staged_order(self, staged);
}

slc_status gpu_patch(backend_prepared *prepared, uint32_t node, const operation *changed) {
    layout_place place = prepared->layout.places[node];
    if (place.step == NO_STEP) return SLC_OK;
    step *at = &prepared->steps[place.step];
    if (prepared->layout.may_tag && !at->stage && !gpu_stays_on_device(changed)) {
        prepared->layout.may_tag = false;
        flag_step(prepared)->stale = true;
    }
    if (at->table) return patch_row(prepared, place, changed);
    gpu_caller previous;
    slc_status status = gpu_enter(prepared->device, &previous);
    if (status) return status;
    if (at->stage) {
        status = patch_staged(prepared, at, changed);
    } else {
        node_space space;
        gpu_node described = {0};
        status = describe(prepared, at, changed, &space, &described);
        if (!status && tell_driver(prepared, at, &described)) status = SLC_UNSUPPORTED;
        forget(prepared, &described);
    }
    gpu_leave(prepared->device, &previous);
    return status;
}

static slc_status renew_stage(backend_prepared *self, step *staged) {
    size_t size = staged->box.row_size * staged->box.rows;
    if (size > staged->stage->capacity || atomic_load_explicit(&staged->stage->references, memory_order_acquire) > 1) {
        stage *old = staged->stage;
        slc_status status = gpu_stage_take(self->device, size, &staged->stage);
        if (status) return status;
        gpu_stage_drop(self->device, old);
        staged->stale = true;
    }
    slc_status status = SLC_OK;
    if (staged->stale) {
        node_space space;
        gpu_node node;
        describe_staged(self, staged, &space, &node);
        status = tell_driver(self, staged, &node);
    }
    for (size_t i = 0; !i || i < staged->stage->tags; i++)
        atomic_store_explicit(&staged->stage->flag[2 * i], 0, memory_order_relaxed);
    return status;
}

static slc_status bring_up_to_date(backend_prepared *self) {
    slc_status status = SLC_OK;
    while (!status && self->stale_count) {
        step *merged = &self->steps[self->stale[self->stale_count - 1]];
        node_space space;
        gpu_node node;
        describe_merged(merged, &space, &node);
        status = tell_driver(self, merged, &node);
        self->stale_count -= !status;
    }
    for (uint32_t i = 0; !status && i < self->staged_count; i++)
        status = renew_stage(self, &self->steps[self->staged[i]]);
    if (!status && self->table.stage) status = renew_stage(self, &self->table);
    if (!status && self->layout.ends_in_signal) status = renew_stage(self, flag_step(self));
    return status ? status : self->timed ? gpu_clock_prepare(self->device) : SLC_OK;
}

static slc_status launch(backend_lane *lane, backend_prepared *self) {
    gpu_device *device = self->device;
    slc_status status = bring_up_to_date(self);
    if (status) return status;
    gpu_lane_extend(lane);
    if (self->table.stage) {
        memcpy(self->table.stage->bytes, self->table.table, self->table.box.row_size);
        gpu_stages_hold(&lane->stages, self->table.stage);
    }
    bool moved = true;
    for (uint32_t i = 0; i < self->staged_count; i++) {
        step *at = &self->steps[self->staged[i]];
        if (!at->is_download) moved &= gpu_stages_upload(&lane->stages, at->stage, &at->box, gpu_lane_is_exposed(lane));
    }
    if (!moved) status = gpu_stages_flush(device, &lane->stages, lane->stream);
    if (!status && self->uses_host) status = gpu_lane_deliver(lane);
    if (!status)
        status = gpu_check(device, device->driver->executable_launch(self->executable, lane->stream), "launch a graph");
    if (status) return status;

    for (uint32_t i = 0; i < self->staged_count; i++) {
        step *at = &self->steps[self->staged[i]];
        if (at->is_download) gpu_stages_download(&lane->stages, at->stage, &at->box);
    }
    if (self->layout.ends_in_signal) gpu_stages_hold(&lane->stages, flag_step(self)->stage);
    if (flag_step(self)) lane->last_stage = flag_step(self)->stage;
    if (self->uses_host) gpu_lane_expose(lane);
    lane->printed |= self->prints;
    lane->after_graph = true;
    if (self->timed) {
        backend_count(&device->base, SLC_NATIVE_EVENTS, 2 * (uint64_t)self->layout.step_count);
        backend_count(&device->base, SLC_HOST_VISIBLE_EVENTS, 2 * (uint64_t)self->layout.step_count);
    }
    return SLC_OK;
}

slc_status gpu_launch_prepared(backend_lane *lane, backend_prepared *prepared) {
    gpu_caller previous;
    slc_status status = gpu_enter(lane->device, &previous);
    if (status) return status;
    status = launch(lane, prepared);
    gpu_leave(lane->device, &previous);
    return status;
}

slc_status gpu_mark_nodes(backend_lane *lane, backend_prepared *prepared, slc_times *times, backend_mark **mark) {
    return gpu_mark_stamps(lane, prepared->stamps, prepared->layout.step_count, times, mark);
}

slc_status gpu_node_times(backend_prepared *prepared, uint32_t node, slc_times *times) {
    gpu_device *device = prepared->device;
    gpu_caller previous;
    void *const *events = prepared->steps[prepared->layout.places[node].step].events;
    slc_status status = gpu_enter(device, &previous);
    if (status) return status;
    status = gpu_clock_read(device, events[0], &times->started);
    if (!status) status = gpu_clock_read(device, events[1], &times->ended);
    if (!status && times->ended < times->started) times->ended = times->started; /* the anchor may have moved */
    gpu_leave(device, &previous);
    return status;
}
