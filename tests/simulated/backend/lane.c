/* A lane is a queue of items and a thread that takes them in order. As with a driver that buffers its commands, items
 * wait until they are flushed: by a mark that must start them, or by a call that blocks. */
#include "device.h"

#include <limits.h>
#include <time.h>

enum {
    SHORT_PAUSE_ODDS = 4, /* one flush in this many is followed by a pause of up to... */
    SHORT_PAUSE = 100000, /* ...this many ns, which is enough for a caller to get ahead of the device */
    LONG_PAUSE_ODDS = 128,
    LONG_PAUSE = 3000000, /* longer than a waiting caller spins, so that it goes to sleep */
    LOSS_POLL = 50000,    /* ns between checks that a lost device has stopped */
    PACED_ITEMS = 16      /* `pace` returns when no more than this many are left */
};

/* One of the three pointers is set. */
typedef struct item {
    list link;
    sim_run *run;
    backend_mark *signalled, *awaited;
} item;

struct backend_lane {
    sim_device *device;
    list link; /* in the device's lanes */
    pthread_t thread;
    atomic_bool is_being_filled;
    _Atomic uint64_t fences_made, fences_freed;
    atomic_size_t marks; /* that the core has yet to free */

    pthread_mutex_t lock; /* owns the rest, and the alarms of its marks */
    pthread_cond_t changed;
    list buffered, flushed;
    size_t unfinished; /* items in those lists, or with the thread */
    bool is_closing;
};

struct backend_mark {
    backend_lane *lane;
    mark_kind kind;
    uint64_t fence_number;
    uint64_t time;            /* written before `reached` */
    _Atomic uint32_t reached; /* the lane's release pairs with the acquire of whoever polls or awaits it */
    atomic_size_t references; /* the core's, and each item's */
    void (*ring)(void *data);
    void *ring_data;
    const slc_times *from;
    slc_times *to;
    size_t count;
    slc_times times[]; /* written before `reached` */
};

static atomic_size_t marks_ahead; /* of all lanes; relaxed, like the counts of control.c */

bool simulated_is_idle(void) { return !atomic_load_explicit(&marks_ahead, memory_order_relaxed); }

static bool ends_batch(mark_kind kind) { return kind == MARK_FENCE || kind == MARK_VISIBLE; }

static bool is_reached(const backend_mark *mark) { return atomic_load_explicit(&mark->reached, memory_order_acquire); }

static void release_mark(backend_mark *mark) {
    if (mark && atomic_fetch_sub(&mark->references, 1) == 1) free(mark);
}

static void sleep_for(uint64_t nanoseconds) { nanosleep(&(struct timespec){0, (long)nanoseconds}, NULL); }

/* ---- The lane's thread ---- */

static void pause_at_random(sim_device *device) {
    if (!device->seed) return;
    if (!sim_random(device, LONG_PAUSE_ODDS))
        sleep_for(sim_random(device, LONG_PAUSE));
    else if (!sim_random(device, SHORT_PAUSE_ODDS))
        sleep_for(sim_random(device, SHORT_PAUSE));
}

static void signal_mark(backend_mark *mark) {
    backend_lane *lane = mark->lane;
    if (ends_batch(mark->kind)) pause_at_random(lane->device); /* the results are there before the fence says so */
    mark->time = clock_now();
    for (size_t i = 0; i < mark->count; i++) mark->times[i] = mark->from[i];
    pthread_mutex_lock(&lane->lock);
    atomic_store_explicit(&mark->reached, 1, memory_order_release);
    if (mark->ring) mark->ring(mark->ring_data);
    pthread_mutex_unlock(&lane->lock);
    atomic_fetch_sub_explicit(&marks_ahead, 1, memory_order_relaxed);
    if (mark->kind == MARK_ORDER) word_wake(&mark->reached, INT_MAX);
}

static void finish(sim_device *device, item *next) {
    if (next->run) {
        sim_wait_while_paused();
        sim_run_execute(device, next->run);
        sim_run_free(next->run);
        device->runs_in_flight--;
    }
    while (next->awaited && !is_reached(next->awaited)) word_wait(&next->awaited->reached, 0, FOREVER);
    if (next->signalled) signal_mark(next->signalled);
    release_mark(next->awaited);
    release_mark(next->signalled);
    free(next);
}

static void *serve(void *data) {
    backend_lane *lane = data;
    pthread_mutex_lock(&lane->lock);
    while (!lane->is_closing || !list_is_empty(&lane->flushed)) {
        if (list_is_empty(&lane->flushed)) {
            pthread_cond_wait(&lane->changed, &lane->lock);
            continue;
        }
        list taken;
        list_init(&taken);
        list_move_all(&taken, &lane->flushed);
        pthread_mutex_unlock(&lane->lock);
        pause_at_random(lane->device);
        size_t count = 0;
        LIST_EACH(link, &taken) {
            finish(lane->device, CONTAINER(link, item, link));
            count++;
        }
        pthread_mutex_lock(&lane->lock);
        lane->unfinished -= count;
        pthread_cond_broadcast(&lane->changed);
    }
    pthread_mutex_unlock(&lane->lock);
    return NULL;
}

/* ---- Flushing and waiting ---- */

/* Starts all that the lane was given, and waits until at most `left` items are unfinished. */
static void flush(backend_lane *lane, size_t left) {
    pthread_mutex_lock(&lane->lock);
    list_move_all(&lane->flushed, &lane->buffered);
    pthread_cond_broadcast(&lane->changed);
    while (lane->unfinished > left) pthread_cond_wait(&lane->changed, &lane->lock);
    pthread_mutex_unlock(&lane->lock);
}

void sim_lose_device(sim_device *device, slc_status cause) {
    if (cause == SLC_NO_MEMORY) device->lacked_memory = true;
    device->is_lost = true;
    pthread_mutex_lock(&device->lock);
    LIST_EACH(link, &device->lanes) flush(CONTAINER(link, backend_lane, link), SIZE_MAX); /* to be discarded */
    pthread_mutex_unlock(&device->lock);
}

static slc_status fail_as_lost(const sim_device *device) {
    return fail(SLC_DEVICE_FAILED, "simulated:%u was lost while it ran an operation: %s", device->base.info.index,
                device->lacked_memory ? "out of host memory" : "injected failure");
}

/* A device that reports its loss has stopped touching memory. */
static slc_status check_not_lost(const sim_device *device) {
    if (!device->is_lost) return SLC_OK;
    while (device->runs_in_flight) sleep_for(LOSS_POLL);
    return fail_as_lost(device);
}

/* ---- Filling ---- */

static slc_status append(backend_lane *lane, item contents) {
    item *added = malloc(sizeof *added);
    if (!added) return fail_no_memory();
    *added = contents;
    /* Relaxed, so that only the core's own locks order two threads that fill the lane. */
    REQUIRE(!atomic_exchange_explicit(&lane->is_being_filled, true, memory_order_relaxed),
            "one thread at a time fills a lane");
    if (contents.run) lane->device->runs_in_flight++;
    if (contents.signalled) atomic_fetch_add_explicit(&marks_ahead, 1, memory_order_relaxed);
    pthread_mutex_lock(&lane->lock);
    list_append(&lane->buffered, &added->link);
    lane->unfinished++;
    pthread_mutex_unlock(&lane->lock);
    if (lane->device->is_lost) flush(lane, SIZE_MAX);
    atomic_store_explicit(&lane->is_being_filled, false, memory_order_relaxed);
    return SLC_OK;
}

slc_status sim_lane_add_run(backend_lane *lane, sim_run *run) {
    slc_status status = append(lane, (item){.run = run});
    if (status) sim_run_free(run);
    return status ? status : check_not_lost(lane->device);
}

static slc_status add_node(backend_lane *lane, sim_node *node) {
    sim_run *run = sim_run_create(1);
    slc_status status = run ? sim_run_add(lane->device, run, (sim_step){.node = node}) : fail_no_memory();
    if (status) sim_run_free(run);
    return status ? status : sim_lane_add_run(lane, run);
}

slc_status sim_enqueue(backend_lane *lane, const operation *next) {
    slc_status status = sim_visit(lane->device, SIMULATED_ENQUEUE);
    if (status) return status;
    sim_node *node;
    status = sim_node_create(lane->device, next, &node);
    slc_status added = node ? add_node(lane, node) : SLC_OK;
    sim_node_release(node);
    if (sim_blocks(next)) flush(lane, 0);
    return added ? added : status;
}

void sim_pace(backend_lane *lane) { flush(lane, PACED_ITEMS); }

static slc_status add_mark(backend_lane *lane, mark_kind kind, const slc_times *from, size_t count, slc_times *to,
                           backend_mark **mark) {
    backend_mark *made = calloc(1, sizeof *made + count * sizeof *from);
    slc_status status =
        made ? sim_visit(lane->device, ends_batch(kind) ? SIMULATED_FENCE : SIMULATED_MARK) : fail_no_memory();
    if (!status) status = check_not_lost(lane->device);
    if (!status) {
        *made = (backend_mark){.lane = lane, .kind = kind, .fence_number = lane->fences_made, .references = 2};
        made->from = from, made->to = to, made->count = count;
        status = append(lane, (item){.signalled = made});
    }
    if (status) {
        if (ends_batch(kind)) flush(lane, 0);
        free(made);
        return status;
    }
    lane->fences_made += ends_batch(kind);
    lane->marks++;
    if (kind != MARK_TIME) flush(lane, SIZE_MAX);
    *mark = made;
    return SLC_OK;
}

slc_status sim_mark(backend_lane *lane, mark_kind kind, backend_mark **mark) {
    return add_mark(lane, kind, NULL, 0, NULL, mark);
}

slc_status sim_mark_times(backend_lane *lane, const slc_times *from, size_t count, slc_times *to, backend_mark **mark) {
    return add_mark(lane, MARK_TIME, from, count, to, mark);
}

slc_status sim_await(backend_lane *lane, backend_mark *mark) {
    REQUIRE(mark->kind == MARK_ORDER && mark->lane != lane, "a lane awaits only a MARK_ORDER of another lane");
    slc_status status = sim_visit(lane->device, SIMULATED_AWAIT);
    if (status) return status;
    mark->references++;
    status = append(lane, (item){.awaited = mark});
    if (status) mark->references--;
    return status;
}

/* ---- Marks ---- */

slc_status sim_poll(backend_mark *mark, bool *ended) {
    sim_device *device = mark->lane->device;
    REQUIRE(ends_batch(mark->kind) && mark->fence_number == mark->lane->fences_freed,
            "only a lane's oldest fence or visible mark is polled");
    *ended = is_reached(mark);
    if (!atomic_load_explicit(&device->is_lost, memory_order_relaxed)) return SLC_OK;
    *ended = false;
    return device->is_lost && !device->runs_in_flight ? fail_as_lost(device) : SLC_OK;
}

bool sim_alarm(backend_mark *mark, void (*ring)(void *data), void *data) {
    REQUIRE(ends_batch(mark->kind), "an alarm is set only on a fence or visible mark");
    pthread_mutex_lock(&mark->lane->lock);
    bool is_to_come = !is_reached(mark);
    mark->ring = ring;
    mark->ring_data = data;
    pthread_mutex_unlock(&mark->lane->lock);
    return is_to_come;
}

slc_status sim_mark_time(backend_mark *mark, uint64_t *nanoseconds) {
    REQUIRE(mark->kind == MARK_TIME && is_reached(mark), "a time is read from a MARK_TIME whose batch has ended");
    for (size_t i = 0; i < mark->count; i++) mark->to[i] = mark->times[i];
    *nanoseconds = mark->time;
    return SLC_OK;
}

void sim_mark_free(backend_mark *mark) {
    backend_lane *lane = mark->lane;
    REQUIRE(is_reached(mark) || lane->device->is_lost,
            "a mark is freed only once its batch has ended or the device is lost");
    if (ends_batch(mark->kind)) lane->fences_freed++;
    pthread_mutex_lock(&lane->lock);
    mark->ring = NULL;
    pthread_mutex_unlock(&lane->lock);
    lane->marks--;
    release_mark(mark);
}

/* ---- Lanes ---- */

static void destroy_lane(backend_lane *lane) {
    pthread_cond_destroy(&lane->changed);
    pthread_mutex_destroy(&lane->lock);
    free(lane);
}

slc_status sim_lane_create(backend_device *base, backend_lane **lane) {
    sim_device *device = (sim_device *)base;
    slc_status status = sim_visit(device, SIMULATED_LANE_CREATE);
    if (status) return status;
    backend_lane *made = calloc(1, sizeof *made);
    if (!made) return fail_no_memory();
    made->device = device;
    pthread_mutex_init(&made->lock, NULL);
    pthread_cond_init(&made->changed, NULL);
    list_init(&made->buffered);
    list_init(&made->flushed);
    status = thread_start(&made->thread, "simulated lane", serve, made);
    if (status) {
        destroy_lane(made);
        return status;
    }
    pthread_mutex_lock(&device->lock);
    list_append(&device->lanes, &made->link);
    pthread_mutex_unlock(&device->lock);
    device->objects++;
    *lane = made;
    return SLC_OK;
}

void sim_lane_free(backend_lane *lane) {
    sim_device *device = lane->device;
    REQUIRE(!lane->marks, "a lane is freed after its marks");
    pthread_mutex_lock(&lane->lock);
    lane->is_closing = true;
    list_move_all(&lane->flushed, &lane->buffered);
    pthread_cond_broadcast(&lane->changed);
    pthread_mutex_unlock(&lane->lock);
    pthread_join(lane->thread, NULL);
    pthread_mutex_lock(&device->lock);
    list_remove(&lane->link);
    pthread_mutex_unlock(&device->lock);
    device->objects--;
    destroy_lane(lane);
}
