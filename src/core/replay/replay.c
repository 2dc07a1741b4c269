#include "core/replay/replay.h"

#include "base/mix.h"
#include "base/threads.h"
#include "core/objects/batch.h"
#include "core/replay/turn.h"
#include "core/replay/work.h"

#include <string.h>

struct replay_entry {
    prepared *forms[REPLAY_FORMS + 1];
    uint64_t values[REPLAY_FORMS + 1];     /* a hash of the arguments that each form now has */
    uint64_t recent[REPLAY_RECENT_VALUES]; /* and of those that needed a patch lately */
    size_t form_count, patch_count;
    size_t restless_patches; /* of its launches that needed many */
    uint64_t last_use;
    bool has_hit;
    backoff refused;
    _Atomic size_t in_flight; /* batches; the retiring thread's release pairs with the evicting one's acquire */
};

static void drop_form(replay_entry *entry, size_t index, slc_device *device) {
    atomic_fetch_sub_explicit(&device->replay_nodes, entry->forms[index]->length, memory_order_relaxed);
    prepared_release(entry->forms[index]);
    entry->forms[index] = entry->forms[--entry->form_count];
    entry->values[index] = entry->values[entry->form_count];
}

static void drop_entry(replay_cache *known, size_t index, slc_device *device) {
    replay_entry *entry = known->entries[index];
    while (entry->form_count) drop_form(entry, 0, device);
    free(entry);
    known->entries[index] = known->entries[--known->count];
    known->keys[index] = known->keys[known->count];
}

void replay_clear(replay_cache *known, slc_device *device) {
    while (known->count) drop_entry(known, 0, device);
}

void replay_end(replay_entry *used) { atomic_fetch_sub_explicit(&used->in_flight, 1, memory_order_release); }

static bool is_idle(replay_entry *entry) { return !atomic_load_explicit(&entry->in_flight, memory_order_acquire); }

static bool evict_one(replay_cache *known, slc_device *device, const replay_entry *keep) {
    size_t oldest = known->count;
    for (size_t i = 0; i < known->count; i++) {
        replay_entry *each = known->entries[i];
        if (each != keep && is_idle(each) &&
            (oldest == known->count || each->last_use < known->entries[oldest]->last_use))
            oldest = i;
    }
    if (oldest == known->count) return false;
    if (known->entries[oldest]->form_count && !known->entries[oldest]->has_hit)
        backoff_fail(&known->wasted, REPLAY_BACKOFF, REPLAY_WASTE_BACKOFF);
    drop_entry(known, oldest, device);
    return true;
}

static bool has_allowance(const slc_device *device) {
    return device_has_lanes(device) && device->table->lanes->stops_to_prepare;
}

static void add_form(replay_cache *known, replay_entry *entry, const batch *next, const work *nodes, uint64_t values,
                     bool changes) {
    slc_device *device = next->device;
    /* Capturing calls a task, whose data is alive only while its command is. A pool's form is quickly made. */
    bool builds_here = next->has_tasks || !device_has_lanes(device);
    bool is_turn = nodes != &next->job.work;
    if (!builds_here && has_allowance(device) &&
        !allowance_spend(&known->allowance, work_length(nodes), is_turn || next->is_known))
        return;
    /* A lane may always have one entry, so that others' caches cannot shut it out. */
    while (device->replay_nodes + work_length(nodes) > REPLAY_DEVICE_NODES && known->count > 1)
        if (!evict_one(known, device, entry)) return;
    prepared *made = prepared_create(device, nodes);
    if (!made) return;
    made->nodes.changes = changes;
    made->nodes.is_awaited = !is_turn && next->closed_by == CLOSE_WAITED;
    atomic_fetch_add_explicit(&device->replay_nodes, made->length, memory_order_relaxed);
    entry->values[entry->form_count] = values;
    entry->forms[entry->form_count++] = made;
    if (builds_here)
        prepared_build(made, device_has_lanes(device) ? &made->nodes : nodes);
    else
        prepared_build_in_background(made);
}

static replay_entry *add_entry(replay_cache *known, slc_device *device, uint64_t key) {
    if (!backoff_allows(&known->wasted)) return NULL;
    if (known->count == REPLAY_ENTRIES && !evict_one(known, device, NULL)) return NULL;
    replay_entry *entry = calloc(1, sizeof *entry);
    if (!entry) return NULL;
    known->keys[known->count] = key;
    return known->entries[known->count++] = entry;
}

/* With NULL for `nodes`, any of that key. */
static replay_entry *find_entry(replay_cache *known, uint64_t key, const work *nodes) {
    for (size_t i = 0; i < known->count; i++) {
        replay_entry *entry = known->entries[i];
        if (known->keys[i] == key && (!nodes || !entry->form_count || prepared_fits(entry->forms[0], nodes)))
            return entry;
    }
    return NULL;
}

/* A known segment was sighted as a segment before it was as a batch. Others may be chance, and so may tasks' values. */
static bool is_seen_enough(replay_cache *known, const batch *next) {
    size_t slot = next->signature % REPLAY_SIGHTINGS;
    if (known->sighting_keys[slot] != next->signature) known->sighting_counts[slot] = 0;
    known->sighting_keys[slot] = next->signature;
    int enough = next->is_known ? 1 : REPLAY_UNEXPECTED_SIGHTINGS;
    if (++known->sighting_counts[slot] < enough + next->has_tasks) return false;
    known->sighting_counts[slot] = 0;
    return true;
}

static uint64_t hash_values(const work *nodes) {
    uint64_t hash = 0;
    for (size_t i = 0; i < nodes->count; i++) {
        const operation *each = nodes->nodes[i];
        hash = mix(hash, each->kind == OPERATION_WORK ? partition_of(each)->serial : work_hash_values(each));
    }
    return hash;
}

/* Gives false while a refused form is still in flight, or the entry is backing off after a refusal. */
static bool clear_refusals(replay_entry *entry, slc_device *device) {
    for (size_t i = entry->form_count; i--;) {
        if (prepared_state_of(entry->forms[i]) != PREPARED_REFUSED) continue;
        if (!is_idle(entry)) return false;
        drop_form(entry, i, device);
        backoff_fail(&entry->refused, REPLAY_BACKOFF, REPLAY_REFUSAL_BACKOFF);
    }
    return backoff_allows(&entry->refused);
}

static prepared *choose_to_patch(replay_cache *known, replay_entry *entry, const batch *next, uint64_t values) {
    size_t ready = entry->form_count;
    bool has_changing_form = false;
    for (size_t i = 0; i < entry->form_count; i++) {
        const prepared *each = entry->forms[i];
        has_changing_form |= each->nodes.changes;
        if (prepared_state_of(each) == PREPARED_READY && (ready == entry->form_count || each->nodes.changes)) ready = i;
    }
    if (ready == entry->form_count) return NULL;
    entry->values[ready] = values;
    const lane_table *lanes = next->device->table->lanes;
    size_t patched = entry->forms[ready]->patched;
    if (patched >= REPLAY_MANY_PATCHES && patched * REPLAY_PATCHED_SHARE >= entry->forms[ready]->length)
        entry->restless_patches += patched;
    if (entry->restless_patches >= REPLAY_RESTLESS && lanes && lanes->heeds_changes && !has_changing_form) {
        entry->restless_patches = 0;
        add_form(known, entry, next, &next->job.work, values, true);
    }
    return entry->forms[ready];
}

static prepared *choose_form(replay_cache *known, replay_entry *entry, const batch *next) {
    uint64_t values = device_has_lanes(next->device) ? hash_values(&next->job.work) : 0;
    size_t same = 0;
    while (same < entry->form_count && entry->values[same] != values) same++;
    if (same == entry->form_count) {
        bool has_come_round = false;
        for (size_t i = 0; i < REPLAY_RECENT_VALUES; i++) has_come_round |= entry->recent[i] == values;
        entry->recent[entry->patch_count++ % REPLAY_RECENT_VALUES] = values;
        if (next->length == 1 && !has_come_round) return NULL; /* a patch would cost it what a form gains */
        if (!entry->form_count || (has_come_round && entry->form_count < REPLAY_FORMS))
            add_form(known, entry, next, &next->job.work, values, false);
    }
    if (same < entry->form_count && prepared_state_of(entry->forms[same]) == PREPARED_READY) return entry->forms[same];
    return choose_to_patch(known, entry, next, values);
}

/* One command gains only if it is a launch that the caller keeps waiting for. */
static bool is_alone(const batch *next) {
    const command *first = batch_command(next, 0);
    if (next->length > 1) return first->stands_alone;
    return !(device_has_lanes(next->device) && next->device->table->lanes->replays_lone &&
             first->operation.kind == OPERATION_LAUNCH && next->is_known && next->closed_by == CLOSE_WAITED);
}

static replay_obstacle find_obstacle(const batch *next) {
    const slc_device *device = next->device;
    const work *nodes = &next->job.work;
    if (!device->handle.context->replays) return OBSTACLE_OFF;
    if (!device->table->prepare) return OBSTACLE_DEVICE;
    if (is_alone(next)) return OBSTACLE_ALONE;
    if (!device_has_lanes(device)) return OBSTACLE_NONE;
    if (next->may_block) return OBSTACLE_BLOCKS;
    if (next->has_times && !nodes->stamped) return OBSTACLE_TIMES;
    for (size_t i = 0; i < nodes->count; i++) {
        const operation *each = nodes->nodes[i];
        if (atomic_load_explicit(&each->skipped, memory_order_relaxed)) return OBSTACLE_SKIPPED;
        if (each->kind == OPERATION_STREAM) return OBSTACLE_STREAM;
        if (each->kind == OPERATION_TASK && !each->capturable) return OBSTACLE_TASK;
    }
    return OBSTACLE_NONE;
}

static void use_entry(replay_entry *entry, batch *next) {
    atomic_fetch_add_explicit(&entry->in_flight, 1, memory_order_relaxed);
    next->replay = entry;
}

/* A trace shows a batch as a whole or command by command. */
static bool may_run_as_turns(const batch *next) {
    const slc_context *context = next->device->handle.context;
    return device_has_lanes(next->device) && next->device->table->lanes->patches_in_place && !next->has_tasks &&
           !next->has_times && !context->trace && !context->names_ranges;
}

/* A recorded sequence stands for the batch that it ends. */
static work find_turn(const batch *next) {
    const work *nodes = &next->job.work;
    const operation *last = nodes->nodes[nodes->count - 1];
    return may_run_as_turns(next) ? turn_find(last->kind == OPERATION_WORK ? last->work.nodes : nodes) : (work){0};
}

/* The first, if it is ready. */
static fused_form *fused_form_of(const replay_entry *entry) {
    return entry && entry->form_count && prepared_state_of(entry->forms[0]) == PREPARED_READY ? entry->forms[0]->fused
                                                                                              : NULL;
}

/* Fused turns are quicker than a batch's own form until that is fused too. */
static bool waits_for_fusion(replay_cache *known, replay_entry *entry, const batch *next) {
    if (!fused_form_is_pending(fused_form_of(entry))) return false;
    work turn = find_turn(next);
    return turn.count &&
           fused_form_hasten(fused_form_of(entry), fused_form_of(find_entry(known, turn_key(&turn), NULL)));
}

/* `entry` is NULL for a batch that has not been seen often enough. */
static prepared *form_of_batch(replay_cache *known, replay_entry *entry, batch *next) {
    if (!entry) {
        next->obstacle = OBSTACLE_UNSEEN;
        return NULL;
    }
    entry->last_use = ++known->clock;
    bool is_new = !entry->form_count;
    bool may_run = clear_refusals(entry, next->device) && !waits_for_fusion(known, entry, next);
    prepared *form = may_run ? choose_form(known, entry, next) : NULL;
    if (!form) {
        next->obstacle = entry->refused.last ? OBSTACLE_REFUSED : OBSTACLE_UNBUILT;
        return NULL;
    }
    if (!is_new && !entry->has_hit) backoff_succeed(&known->wasted);
    entry->has_hit |= !is_new;
    use_entry(entry, next);
    return form;
}

/* A batch that shows no loop by itself may still hold a turn of the lane's latest. */
static prepared *form_of_turn(replay_cache *known, const work *turn, batch *next) {
    if (next->length < TURN_SHORTEST || !may_run_as_turns(next)) return NULL;
    if (turn->count) known->latest_turn = turn_key(turn);
    replay_entry *entry = find_entry(known, known->latest_turn, NULL);
    if (!entry && turn->count) entry = add_entry(known, next->device, known->latest_turn);
    if (!entry) return NULL;
    entry->last_use = ++known->clock;
    if (!clear_refusals(entry, next->device)) return NULL;
    entry->has_hit = entry->form_count;
    if (!entry->form_count && turn->count) add_form(known, entry, next, turn, 0, false);
    if (!entry->form_count) return NULL;
    use_entry(entry, next);
    return entry->forms[0];
}

replay_forms replay_find(replay_cache *known, batch *next) {
    next->obstacle = find_obstacle(next);
    if (next->obstacle) return (replay_forms){0};
    if (has_allowance(next->device)) allowance_earn(&known->allowance, next->length, clock_now());
    replay_entry *entry = find_entry(known, next->signature, &next->job.work);
    bool is_unseen = !entry;
    work turn = is_unseen ? find_turn(next) : (work){0};
    /* An unexpected stretch of a loop ends where a batch happened to fill, so its form would soon be of no use. */
    if (is_unseen && (next->is_known || !turn.count) && is_seen_enough(known, next))
        entry = add_entry(known, next->device, next->signature);
    prepared *whole = form_of_batch(known, entry, next);
    if (whole && has_allowance(next->device))
        allowance_earn_by_replay(&known->allowance, whole->length, whole->patched);
    if (whole || next->obstacle == OBSTACLE_REFUSED) return (replay_forms){.whole = whole};
    if (!is_unseen) turn = find_turn(next);
    return (replay_forms){.turn = form_of_turn(known, &turn, next)};
}
