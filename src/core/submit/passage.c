#include "core/submit/passage.h"

#include "core/api/launch.h"
#include "core/objects/buffer.h"
#include "core/sched/lane.h"
#include "core/submit/plain.h"
#include "core/submit/repertoire.h"
#include "core/submit/submit.h"

enum {
    /* Several short ones in a batch, each of which may or may not be known, would keep it from matching earlier
     * batches. Only one comes first after a wait, and that is where the device is idle meanwhile. */
    SHORTEST = 64,
    SHORTEST_AFTER_A_WAIT = 2,
    /* A pool follows the edges of single commands, and would lose by a refrain whatever could have overlapped it. So it
     * gets only long chains of tiny launches. */
    SHORTEST_FOR_POOL = 32,
    MOST_ITEMS_FOR_POOL = 1024
};

/* Refrains are a part of automatic replay. A trace and NVTX show each command, and a fixed batch size counts them. */
static bool may_have_refrains(const slc_device *device) {
    const slc_context *context = device->handle.context;
    return context->replays && !device->batch_size.fixed && !context->trace && !context->names_ranges;
}

static bool suits_device(const refrain *sealed) {
    const work *nodes = &sealed->whole.nodes;
    if (device_has_lanes(sealed->device)) return true;
    bool suits = nodes->single_path && nodes->count >= SHORTEST_FOR_POOL;
    for (uint32_t i = 0; suits && i < nodes->count; i++) {
        const operation *each = nodes->nodes[i];
        suits = each->launch.kernel->checked && /* a function may fail, and take only its own successors with it */
                each->launch.size[0] * each->launch.size[1] * each->launch.size[2] <= MOST_ITEMS_FOR_POOL;
    }
    return suits;
}

static uint64_t key_of(const passage *current) { return current->opening + current->is_after_wait; }

void passage_begin(domain *held, slc_queue *queue, uint64_t hash) {
    passage *current = held->passage;
    current->queue = queue;
    held->flush = passage_end;
    current->opening = hash;
    current->launches_before += current->length;
    current->length = 0;
    current->hash = 0;
    current->is_after_wait = held->next_order == held->order_at_wait && !(queue->current && queue->current->open);
    bool is_wanted = false;
    refrain *found = current->known ? repertoire_find(current->known, key_of(current), &is_wanted) : NULL;
    if (is_wanted) current->written = refrain_create(queue);
    if (!found || found->device != queue->device || found->is_in_order != ((queue->flags & SLC_IN_ORDER) != 0)) return;
    current->followed = found;
    current->expected = found->cues.items;
    current->ticks = 0;
    progress_notice(held->context);
}

static void learn(passage *current) {
    if (!current->known && may_have_refrains(current->queue->device)) current->known = repertoire_create();
    bool repeats = current->known && may_have_refrains(current->queue->device) &&
                   repertoire_note(current->known, key_of(current), current->hash, current->launches_before);
    if (!repeats || !current->written) return;
    bool is_of_use = refrain_seal(current->written) && suits_device(current->written);
    repertoire_add(current->known, key_of(current), is_of_use ? current->written : NULL);
    if (is_of_use) current->written = NULL;
}

void passage_end(domain *held) {
    passage *current = held->passage;
    if (current->followed) passage_stop_following(held);
    if (current->length >= (current->is_after_wait ? SHORTEST_AFTER_A_WAIT : SHORTEST)) learn(current);
    refrain_release(current->written);
    current->written = NULL;
    current->queue = NULL;
    held->flush = NULL;
}

/* The launch's call has succeeded, so it fails as a command would that found no memory on its way. */
static void lose(domain *held, slc_queue *queue, const request *lost, slc_status status) {
    error_set("kernel %s: %s", lost->operation->launch.kernel->name, error_message());
    failure *why = failure_create(status);
    for (const use *each = lost->uses; each < lost->uses + lost->use_count; each++)
        if (each->flags & USE_PRODUCES) failure_assign(&each->buffer->intervals.whole->failure, why);
    queue_obstruct(queue, why);
    queue_note_failure(queue, (outcome){why, why->status}, held->next_order);
    failure_release(why);
}

void passage_stop_following(domain *held) {
    passage *current = held->passage;
    const refrain *followed = current->followed;
    const cue *met = followed->cues.items;
    current->followed = NULL;
    for (uint32_t i = 0; i < current->length; i++, met++) {
        operation *launch = followed->whole.nodes.nodes[i];
        request owed = {COMMAND_LAUNCH, met->use_count, launch, refrain_uses(launch), .shape = launch_shape(launch)};
        slc_status status = submit_owed(held, current->queue, &owed);
        if (status) lose(held, current->queue, &owed, status);
        current->hash = met->hash;
    }
    repertoire_judge(current->known, key_of(current), false);
}

void passage_complete(domain *held) {
    passage *current = held->passage;
    if (plain_accept_refrain(held, current->queue, current->followed))
        repertoire_judge(current->known, key_of(current), true);
    else
        passage_stop_following(held);
    current->followed = NULL;
    current->queue = NULL;
    held->flush = NULL;
}

void passage_linger(domain *held) {
    passage *current = held->passage;
    if (!current || !current->followed) return;
    const lane *before = current->queue->current;
    bool has_stalled = current->ticks && current->length == current->length_at_tick;
    bool is_overdue = !lane_holds_known(current->ticks, current->length - current->length_at_tick) &&
                      (!before || lane_has_room(before));
    current->ticks++;
    current->length_at_tick = current->length;
    if (!has_stalled && !is_overdue) return;
    passage_stop_following(held);
    if (current->queue->current) lane_close(held, current->queue->current, has_stalled ? CLOSE_STALLED : CLOSE_EARLY);
}

void passages_forget(domain *held) {
    if (held->passage) repertoire_free(held->passage->known);
    free(held->passage);
}
