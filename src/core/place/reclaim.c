#include "core/place/reclaim.h"

#include "backends/call.h"
#include "core/memory/pool.h"
#include "core/memory/recycle.h"
#include "core/objects/batch.h"
#include "core/sched/lane.h"
#include "core/sched/wait.h"

#define MILLISECOND UINT64_C(1000000)
enum { EVERY_MEMORY = 0xff };

typedef struct pausing {
    slc_context *context;
    uint32_t memory; /* or EVERY_MEMORY */
    const interruption *unless;
    uint64_t host_patience; /* ms */
    bool has_given_up;
    uint64_t orders[DOMAIN_COUNT]; /* each domain's `next_order` when the pause first looked at it */
    size_t outstanding;            /* in the domain that it is waiting in */
} pausing;

static size_t released_bytes(const pausing *pause) {
    size_t bytes = 0;
    for (uint32_t memory = 0; memory < pause->context->memory_count; memory++)
        if (pause->memory == memory || pause->memory == EVERY_MEMORY)
            bytes += pause->context->accounts[memory].released;
    return bytes;
}

static bool is_over(const pausing *pause) {
    return pause->memory == EVERY_MEMORY ? !released_bytes(pause)
                                         : account_is_settled(&pause->context->accounts[pause->memory]);
}

static bool has_news(domain *held, void *data) {
    return held->outstanding != ((pausing *)data)->outstanding || is_over(data);
}

/* Starts the lanes that have run dry. Gives true if a device has a command from before `order`. */
static bool keep_devices_going(domain *held, uint64_t order) {
    bool has_earlier = false;
    LIST_EACH(link, &held->busy_lanes) {
        lane *each = CONTAINER(link, lane, busy_link);
        const batch *first = each->batch_count ? lane_oldest(each) : each->open;
        has_earlier |= first->job.work.count && batch_command(first, 0)->user.order < order;
        lane_flush_if_idle(held, each);
    }
    return has_earlier;
}

static void free_idle_blocks(domain *held, const pausing *pause) {
    if (pause->memory == EVERY_MEMORY)
        pool_free_unused(held);
    else
        pool_settle(held, pause->memory);
}

static slc_status pause_for_frees(pausing *pause) {
    slc_context *context = pause->context;
    bool may_wait = !call_is_on_device(); /* or it would wait for its own command */
    ASSERT(holds_no_lock());
    size_t fewest = SIZE_MAX;
    for (uint64_t last_progress = 0, last_hope = 0;;) {
        uint32_t seen = atomic_load(&context->pulse);
        bool has_waited = false, has_device_work = false;
        domain *held;
        for (size_t i = 0; (held = lock_next_and_flush(context, &i)); dispatch_and_unlock(held)) {
            if (pause->memory == EVERY_MEMORY) recycle_clear(held, false);
            free_idle_blocks(held, pause);
            if (!may_wait || !held->outstanding || is_over(pause)) continue;
            if (!pause->orders[i - 1]) pause->orders[i - 1] = held->next_order;
            has_device_work |= keep_devices_going(held, pause->orders[i - 1]);
            pause->outstanding = held->outstanding;
            uint64_t deadline = deadline_after(RECLAIM_LOOK_MS * MILLISECOND);
            wait_until(&held, &(waiting){.is_over = has_news, .data = pause, .deadline = deadline});
            has_waited = true;
        }
        if (is_over(pause) || !may_wait) return SLC_OK;
        if (pause->unless && pause->unless->is_wanted(pause->unless->data))
            return fail(SLC_SKIPPED, "the wait for released memory was interrupted");
        size_t left = released_bytes(pause);
        uint64_t now = clock_now();
        if (left < fewest) fewest = left, last_progress = last_hope = now;
        if (has_device_work && now - last_progress < RECLAIM_DEVICE_MS * MILLISECOND) last_hope = now;
        pause->has_given_up = now - last_hope > pause->host_patience * MILLISECOND;
        if (pause->has_given_up) return SLC_OK;
        if (!has_waited) word_wait(&context->pulse, seen, now + MILLISECOND / 20); /* for frees on other threads */
    }
}

slc_status reclaim_excess(slc_context *context, uint32_t memory, const interruption *unless) {
    account *its = &context->accounts[memory];
    if (!account_is_over(its)) return SLC_OK;
    pausing pause = {context, memory, unless, .host_patience = RECLAIM_HOST_MS};
    slc_status status = pause_for_frees(&pause);
    if (pause.has_given_up && its->stalls < MOST_STALLS) its->stalls++;
    return status;
}

slc_status reclaim_all(slc_context *context) {
    return pause_for_frees(
        &(pausing){context, EVERY_MEMORY, context->interruption, .host_patience = RECLAIM_LAST_RESORT_MS});
}
