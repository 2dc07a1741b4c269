#include "core/submit/sequencer.h"

#include "core/objects/event.h"
#include "core/place/place.h"
#include "core/sched/batch.h"
#include "core/submit/sequence_cache.h"

typedef struct sequencer {
    slc_queue *queue;   /* of the run; NULL between runs */
    bool is_after_wait; /* this segment is the first thing since a wait, so the device is idle until it is submitted */
    bool has_head;      /* the first SEQUENCE_HEAD launches since the wait are to be a segment */
    uint32_t clock_at_wait;
    uint64_t guess;                   /* the hash of the launch that last began a sequence after a wait, or zero */
    sequence *followed;               /* the cache's */
    uint32_t deferred;                /* of its launches */
    slc_event *events, **events_end;  /* of those, in order */
    uint32_t ticks, deferred_at_tick; /* of the progress thread, since it began to follow */
    sequence *recording;              /* this segment, if it is expected to repeat */
    bool is_loose;                    /* launches are told apart only by their shapes and buffers */
    uint32_t misses, doublings;       /* launches that no sequence took; and see `patience` */
    sequence_cache known;
    period_detector launches;
} sequencer;

void sequencer_free(domain *unused) {
    if (!unused->sequencer) return;
    sequence_free(unused->sequencer->recording);
    sequence_cache_clear(&unused->sequencer->known);
    free(unused->sequencer);
}

/* How many misses change `is_loose`. */
static uint32_t patience(const sequencer *own) {
    bool is_capped = own->is_loose && own->doublings > SEQUENCE_LOOSE_DOUBLINGS;
    return (uint32_t)SEQUENCE_PATIENCE << (is_capped ? SEQUENCE_LOOSE_DOUBLINGS : own->doublings);
}

/* ---- Following a sequence ---- */

static void back_off(sequencer *own, uint64_t opening_hash) {
    opening *its = period_find(&own->launches, opening_hash);
    if (its) backoff_fail(&its->backoff, SEQUENCE_BACKOFF, SEQUENCE_MOST_BACKOFF);
}

static bool spoil(interval *state, region where, void *why) {
    (void)where;
    failure_assign(&state->failure, why);
    return true;
}

/* The launch's call has succeeded already, so it fails as a command would that found no memory later on its way. */
static void fail_deferred(domain *held, const request *launch, slc_event *event, slc_status status) {
    error_set("kernel %s: %s", launch->operation->launch.kernel->name, error_message());
    failure *why = failure_create(status);
    for (const use *each = launch->uses; each < launch->uses + launch->use_count; each++) {
        if (!(each->flags & USE_PRODUCES)) continue;
        intervals_visit(&each->buffer->intervals, each->region, false, spoil, why);
        each->buffer->intervals.may_hold_failure = true;
    }
    queue_obstruct(held->sequencer->queue, why);
    queue_note_failure(held->sequencer->queue, (outcome){why, why->status}, held->next_order);
    events_end(event, (outcome){why, why->status});
    failure_release(why);
}

/* Submits the deferred launches one by one. The segment goes on. */
static void stop_following(domain *held) {
    sequencer *own = held->sequencer;
    sequence *followed = own->followed;
    own->followed = NULL;
    for (uint32_t i = 0, ended = 0; i < own->deferred; i++) {
        slc_event *event = own->events && own->events->node == i ? own->events : NULL;
        if (event) {
            own->events = event->next;
            event->next = NULL;
        }
        request launch = sequence_request(followed, i);
        slc_status status = submit_deferred(held, own->queue, &launch, event);
        if (status) fail_deferred(held, &launch, event, status);
        for (; ended < followed->lives_ended && followed->lives.items[ended].after == i + 1; ended++)
            batch_end_pointer_life(own->queue, sequence_address_of(followed, &followed->lives.items[ended]));
        period_add(&own->launches, followed->guards.items[i].hash, 1);
    }
    ASSERT(!own->events);
    uint64_t opening_hash = followed->opening;
    if (!sequence_cache_charge(&own->known, followed)) back_off(own, opening_hash);
}

static __attribute__((noinline)) void complete(domain *held) {
    sequencer *own = held->sequencer;
    sequence *followed = own->followed;
    operation all;
    request launches;
    own->followed = NULL;
    if (!sequence_request_all(followed, &all, &launches) || submit_deferred(held, own->queue, &launches, own->events)) {
        own->followed = followed;
        stop_following(held);
    } else {
        backend_count(followed->device->native, SLC_REPEATED_COMMANDS, own->deferred);
        period_add(&own->launches, followed->window, own->deferred);
        uint32_t forgiven = own->deferred / SEQUENCE_HITS_PER_MISS;
        own->misses -= forgiven < own->misses ? forgiven : own->misses;
        opening *its = sequence_cache_credit(followed) ? period_find(&own->launches, followed->opening) : NULL;
        if (its) backoff_succeed(&its->backoff);
    }
    period_end_segment(&own->launches);
    own->is_after_wait = false;
}

/* On a driver, launches are seen to end only when their batch does, so their events may as well end together. */
static bool options_allow_deferring(const submission *next) {
    const slc_submit *options = next->options;
    return !options->after_count && !options->label && !options->cleanup.function &&
           (!next->event || ((device_has_lanes(next->queue->device) || next->queue->flags & SLC_BATCH_EVENTS) &&
                             !(next->queue->flags & (SLC_PROFILING | SLC_DISCARD_EVENTS))));
}

static inline bool may_defer(const submission *next) {
    const slc_queue *queue = next->queue;
    return !queue->sink && !queue->obstacles[0].cause && !queue->device->is_short &&
           (next->options == &NO_OPTIONS || options_allow_deferring(next));
}

static __attribute__((noinline)) bool resume_buffers(const submission *next) {
    const sequencer *own = next->domain->sequencer;
    request launch = sequence_request(own->followed, own->deferred);
    const use *end = launch.uses + launch.use_count;
    for (const use *each = launch.uses; each < end; each++)
        if (each->buffer->is_recycled &&
            (each->buffer->handle.kind != HANDLE_BUFFER || !place_may_resume(next->domain, &launch, each, next->queue)))
            return false;
    for (const use *each = launch.uses; each < end; each++) each->buffer->is_recycled = false;
    return true;
}

/* The last test of a call that is to be deferred, since it resumes the recycled buffers that the call names. */
ALWAYS_INLINE bool takes_buffers(const submission *next, const launch_call *call) {
    for (size_t i = 0; i < call->count; i++)
        if (call->args[i].kind == SLC_ARG_BUFFER && call->args[i].value.buffer->is_recycled)
            return resume_buffers(next);
    return true;
}

/* Whether the call is the next launch of the sequence that is being followed, exactly. */
ALWAYS_INLINE bool matches(const submission *next, const launch_call *call) {
    const sequencer *own = next->domain->sequencer;
    return next->queue == own->queue && may_defer(next) &&
           sequence_matches(next->domain, own->followed, own->deferred, call) && takes_buffers(next, call);
}

ALWAYS_INLINE void defer_launch(submission *next) {
    domain *held = next->domain;
    sequencer *own = held->sequencer;
    if (next->event) {
        event_own(next->event);
        atomic_store_explicit(&next->event->domain, held, memory_order_relaxed);
        next->event->node = own->deferred;
        *own->events_end = next->event;
        own->events_end = &next->event->next;
    }
    submit_publish(next, 1);
    if (++own->deferred == own->followed->guards.count) complete(held);
}

bool sequencer_is_deferring(const domain *held) { return held->sequencer && held->sequencer->followed; }

void sequencer_end_pointer_life(domain *held, const slc_queue *queue, uint64_t address) {
    ASSERT_HELD(held);
    if (sequencer_is_deferring(held) && held->sequencer->queue == queue)
        sequence_end_pointer_life(held->sequencer->followed, held->sequencer->deferred, address);
    else
        batch_end_pointer_life(queue, address);
}

void sequencer_tick(domain *held) {
    if (!sequencer_is_deferring(held)) return;
    sequencer *own = held->sequencer;
    const lane *before = own->queue->current;
    bool has_stalled = own->ticks && own->deferred == own->deferred_at_tick;
    bool is_overdue =
        !lane_holds_known(own->ticks, own->deferred - own->deferred_at_tick) && (!before || lane_has_room(before));
    own->ticks++;
    own->deferred_at_tick = own->deferred;
    if (!has_stalled && !is_overdue) return;
    stop_following(held);
    if (own->queue->current) lane_close(held, own->queue->current, has_stalled ? CLOSE_STALLED : CLOSE_EARLY);
}

/* ---- Finding and recording sequences ---- */

static bool suits_device(const sequence *sealed) {
    const work *nodes = &sealed->nodes;
    return device_has_lanes(sealed->device) || (nodes->single_path && nodes->count >= SEQUENCE_SHORTEST_FOR_POOL);
}

static void end_segment(sequencer *own) {
    bool follows_head = own->has_head && own->launches.clock - own->clock_at_wait == SEQUENCE_HEAD;
    uint32_t shortest = own->is_after_wait || follows_head ? SEQUENCE_SHORTEST_AFTER_WAIT : SEQUENCE_SHORTEST;
    bool repeats = own->launches.length >= shortest && period_remember(&own->launches, SEQUENCE_HORIZON);
    if (repeats && own->recording && sequence_seal(own->recording) && suits_device(own->recording)) {
        sequence_cache_add(&own->known, own->recording);
    } else if (own->recording) {
        back_off(own, own->recording->opening);
        sequence_free(own->recording);
    }
    own->recording = NULL;
    own->is_after_wait = false;
    period_end_segment(&own->launches);
    if (own->misses < patience(own)) return;
    own->doublings += own->is_loose && own->doublings < SEQUENCE_EXACT_DOUBLINGS;
    own->is_loose = !own->is_loose;
    own->misses = 0;
}

static void end_run(domain *held) {
    ASSERT_HELD(held);
    held->flush = NULL;
    if (held->sequencer->followed) stop_following(held);
    end_segment(held->sequencer);
    held->sequencer->queue = NULL;
}

static void begin_run(domain *held, slc_queue *queue) {
    sequencer *own = flush_deferred(held)->sequencer;
    held->flush = end_run;
    own->queue = queue;
    own->is_after_wait = held->next_order == held->order_at_wait && !(queue->current && queue->current->open);
    period_restart(&own->launches, own->is_after_wait);
    if (!own->is_after_wait) return;
    uint32_t length = own->launches.clock - own->clock_at_wait;
    own->has_head =
        queue->device->native->info.is_gpu && length >= SEQUENCE_HEAD_WORTHWHILE && length < SEQUENCE_UNROLLED;
    own->clock_at_wait = own->launches.clock;
}

/* Sequences are a part of automatic replay. A trace and NVTX show each command, a fixed batch size counts them, and
 * SLUICE_CHECK needs each launch's own ranges. Drafting an empty range leaves a note on its buffer. */
static bool may_record(const slc_device *device, const request *given) {
    const slc_context *context = device->handle.context;
    const operation *launch = given->operation;
    for (const use *each = given->uses; each < given->uses + given->use_count; each++)
        if (!each->region.size) return false;
    if (!context->replays || device->batch_size.fixed || context->trace || context->names_ranges || context->checks ||
        launch->kind != OPERATION_LAUNCH || launch->size > SEQUENCE_MOST_BYTES)
        return false;
    const size_t *size = launch->launch.size;
    /* A function kernel may fail, and must then take only its own successors with it. */
    return device_has_lanes(device) ||
           (launch->launch.kernel->checked && size[0] * size[1] * size[2] <= SEQUENCE_MOST_ITEMS_FOR_POOL);
}

/* The guards compare what this leaves out. */
static uint64_t hash_launch(const sequencer *own, const request *launch) {
    const operation *does = launch->operation;
    uint64_t sum = own->queue->flags,
             rest = does->launch.size[0] + (does->launch.size[1] << 20) + (does->launch.offset[0] << 40), word;
    for (size_t at = 0; !own->is_loose && at < does->block_size; at += sizeof word) {
        memcpy(&word, does->data + at, sizeof word);
        rest = (rest << 13 | rest >> 51) + word;
    }
    for (const use *each = launch->uses; each < launch->uses + launch->use_count; each++) {
        sum = (sum << 13 | sum >> 51) + (uintptr_t)each->buffer + each->flags;
        rest = (rest << 13 | rest >> 51) + (each->region.offset << 20) + (each->region.size << 40);
    }
    return mix(launch->shape + sum, own->is_loose ? 0 : rest * 3 + 1);
}

static bool start_following(domain *held, uint64_t hash) {
    sequencer *own = held->sequencer;
    sequence *found = sequence_cache_find(&own->known, period_roll(own->launches.window, hash, 1));
    if (!found || found->device != own->queue->device ||
        found->is_in_order != ((own->queue->flags & SLC_IN_ORDER) != 0))
        return false;
    own->followed = found;
    if (own->is_after_wait) own->guess = hash;
    found->lives_ended = own->deferred = own->ticks = 0;
    own->events = NULL;
    own->events_end = &own->events;
    progress_notice(held->context);
    return true;
}

/* The device is idle after a wait, so it pays to spare the first launch its draft too. This tries the sequence that
 * came first after the last wait. */
static __attribute__((noinline)) bool guess_sequence(submission *next, const launch_call *call) {
    domain *held = next->domain;
    sequencer *own = held->sequencer;
    if (held->next_order != held->order_at_wait || own->queue) return false;
    begin_run(held, next->queue);
    if (start_following(held, own->guess) && matches(next, call)) return true;
    own->followed = NULL;
    own->guess = 0;
    return false;
}

bool sequencer_defer(submission *next, const launch_call *call) {
    const sequencer *own = (next->domain = lock_queue(next->queue))->sequencer;
    if (!own || !(own->followed ? matches(next, call) : own->guess && guess_sequence(next, call))) return false;
    defer_launch(next);
    return true;
}

static void learn(sequencer *own, const launch_call *call, command *accepted, uint64_t hash, const request *launch) {
    period_detector *launches = &own->launches;
    period_add(launches, hash, 1);
    own->misses++;
    if (launches->length == 1 && period_expects_repeat(launches) &&
        sequence_cache_make_room(&own->known, launches->opening))
        own->recording = sequence_create(own->queue, launches->opening, own->is_loose);
    if (own->recording && !sequence_add(own->recording, call, accepted, hash, launch->shape)) {
        sequence_free(own->recording);
        own->recording = NULL;
    }
    const size_t *size = launch->operation->launch.size;
    if (own->is_after_wait && size[0] * size[1] * size[2] > SEQUENCE_HEAD_MOST_ITEMS) own->has_head = false;
    if (own->is_after_wait && own->has_head && launches->length == SEQUENCE_HEAD) {
        if (own->recording) own->recording->is_head = true;
        end_segment(own);
    }
    if (launches->length < SEQUENCE_UNROLLED) return;
    if (own->is_after_wait || period_is_in_phase(launches, SEQUENCE_UNROLLED) ||
        period_is_too_long(launches, SEQUENCE_ANCHORED, SEQUENCE_LONGEST))
        end_segment(own);
}

slc_status sequencer_submit(submission *next, const launch_call *call, const request *launch) {
    domain *held = next->domain;
    slc_queue *queue = next->queue;
    ASSERT_HELD(held);
    bool is_recordable = may_defer(next) && may_record(queue->device, launch);
    if (is_recordable && !held->sequencer) held->sequencer = calloc(1, sizeof(sequencer));
    sequencer *own = held->sequencer;
    if (!is_recordable || !own) {
        flush_deferred(held);
        return submit_request(next, launch, ROLE_WHOLE);
    }
    if (own->queue != queue) begin_run(held, queue);
    uint64_t hash = own->followed ? 0 : hash_launch(own, launch);
    if (!own->followed && !own->launches.length) start_following(held, hash);
    if (own->followed) {
        sequence_rebind(held, own->followed, own->deferred, launch);
        if (matches(next, call) ||
            (sequence_vary(held, own->followed, own->deferred, launch) && takes_buffers(next, call))) {
            defer_launch(next);
            return SLC_OK;
        }
        stop_following(held);
        if (own->is_loose) own->misses += patience(own) / SEQUENCE_LOOSE_MISMATCHES;
        hash = hash_launch(own, launch);
    }

    uint64_t order = held->next_order;
    slc_status status = submit_request(next, launch, ROLE_WHOLE);
    /* Transfers may have come before it, or other threads' calls while it had left the domain. */
    if (status || next->domain != held || held->next_order != order + 1 || own->queue != queue || own->followed)
        flush_deferred(next->domain);
    else
        learn(own, call, ref_command(next->previous), hash, launch);
    return status;
}
