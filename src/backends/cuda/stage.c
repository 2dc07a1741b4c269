#include "backends/cuda/stage.h"

#include <stdlib.h>
#include <string.h>

enum {
    LINE = 64,
    FLAG_ROOM = 16, /* a number that is read back shares its flag's cache line */
    SLAB_SIZE = 1 << 20,
    SEARCH_LIMIT = 256 /* queued stages that an upload compares itself with, before it assumes the worst */
};
_Static_assert(LINE << (STAGE_CLASSES - 1) == STAGE_LIMIT, "the last class is the limit");
_Static_assert(MAX_TAGS * 8 <= 2 * LINE, "the smallest stage has room for every tag");

typedef struct stage_slab {
    struct stage_slab *next;
    unsigned char *memory;
    size_t used;
} stage_slab;

static int class_of(size_t size) {
    int class = 0;
    while ((size_t)LINE << class < size) class += 1;
    return class;
}

static slc_status carve(gpu_device *device, size_t size, unsigned char **memory) {
    pthread_mutex_lock(&device->lock);
    stage_slab *slab = device->slabs;
    bool fits = slab && size <= SLAB_SIZE - slab->used;
    if (fits) {
        *memory = slab->memory + slab->used;
        slab->used += size;
    }
    pthread_mutex_unlock(&device->lock);
    if (fits) return SLC_OK;

    slab = malloc(sizeof *slab);
    if (!slab) return fail_no_memory();
    void *pinned;
    slc_status status = gpu_check(device, gpu_take_memory(device, SLC_HOST_MEMORY, SLAB_SIZE, &pinned), "pin memory");
    if (status) {
        free(slab);
        return status;
    }
    *memory = pinned;
    pthread_mutex_lock(&device->lock);
    *slab = (stage_slab){device->slabs, pinned, size};
    device->slabs = slab;
    pthread_mutex_unlock(&device->lock);
    return SLC_OK;
}

slc_status gpu_stage_take(gpu_device *device, size_t size, stage **taken) {
    int class = class_of(size);
    pthread_mutex_lock(&device->lock);
    stage *found = device->free_stages[class];
    if (found) device->free_stages[class] = found->next;
    pthread_mutex_unlock(&device->lock);
    if (!found) {
        unsigned char *memory;
        found = calloc(1, sizeof *found);
        if (!found) return fail_no_memory();
        found->capacity = (size_t)LINE << class;
        slc_status status = carve(device, found->capacity + LINE, &memory);
        if (status) {
            free(found);
            return status;
        }
        found->flag = (gpu_flag *)(void *)memory;
        found->bytes = memory + FLAG_ROOM;
    }
    found->tags = 0;
    atomic_store_explicit(&found->references, 1, memory_order_relaxed);
    *taken = found;
    return SLC_OK;
}

void gpu_stage_drop(gpu_device *device, stage *dropped) {
    if (!dropped || atomic_fetch_sub_explicit(&dropped->references, 1, memory_order_acq_rel) != 1) return;
    stage **first = &device->free_stages[class_of(dropped->capacity)];
    pthread_mutex_lock(&device->lock);
    dropped->next = *first;
    *first = dropped;
    pthread_mutex_unlock(&device->lock);
}

void gpu_stages_close(gpu_device *device) {
    for (int i = 0; i < STAGE_CLASSES; i++)
        for (stage *at = device->free_stages[i], *next; at; at = next) {
            next = at->next;
            free(at);
        }
    for (stage_slab *at = device->slabs, *next; at; at = next) {
        next = at->next;
        device->driver->free(SLC_HOST_MEMORY, at->memory);
        free(at);
    }
}

/* ---- A lane's queue ---- */

void gpu_move_rows(const gpu_box *box) {
    for (size_t i = 0; i < box->rows; i++)
        memcpy((char *)box->to + i * box->to_pitch, (const char *)box->from + i * box->from_pitch, box->row_size);
}

/* The copy, with the stage in place of one end. */
static gpu_box with_stage(const stage *through, gpu_box box, bool as_destination) {
    if (as_destination) {
        box.to = through->bytes;
        box.to_pitch = box.row_size;
    } else {
        box.from = through->bytes;
        box.from_pitch = box.row_size;
    }
    return box;
}

gpu_box gpu_stage_box(const stage *through, const gpu_box *copy, bool is_download) {
    return with_stage(through, *copy, is_download);
}

static void append(stage_queue *queue, stage *added, gpu_box move, bool is_download) {
    atomic_fetch_add_explicit(&added->references, 1, memory_order_relaxed);
    added->next = NULL;
    added->queue = queue;
    added->number = ++queue->added;
    added->move = move;
    added->is_download = is_download;
    *(queue->last ? &queue->last->next : &queue->first) = added;
    queue->last = added;
    if (!queue->unmoved) queue->unmoved = added;
}

static void make_move(const stage *through) {
    const gpu_box *move = &through->move;
    if (!through->tags) gpu_move_rows(move);
    for (size_t i = 0; through->tags && i < move->row_size / 4; i++)
        memcpy((char *)move->to + 4 * i, (const void *)&through->flag[2 * i + 1], 4);
}

static void move_up_to(stage_queue *queue, uint64_t number, bool failed) {
    for (stage *at; (at = queue->unmoved) && at->number <= number; queue->unmoved = at->next) {
        if (!failed) make_move(at);
        queue->downloads -= at->is_download;
    }
}

static bool awaits_download(const stage_queue *queue, const gpu_box *copy) {
    if (!queue->downloads || !gpu_feeds(&queue->written, copy)) return false;
    int searched = 0;
    for (const stage *at = queue->unmoved; at; at = at->next)
        if (++searched > SEARCH_LIMIT || (at->is_download && gpu_feeds(&at->move, copy))) return true;
    return false;
}

bool gpu_stages_upload(stage_queue *queue, stage *through, const gpu_box *copy, bool exposed) {
    gpu_box move = with_stage(through, *copy, true);
    pthread_mutex_lock(&queue->lock);
    bool now = !exposed && !awaits_download(queue, copy);
    append(queue, through, now ? (gpu_box){0} : move, false);
    pthread_mutex_unlock(&queue->lock);
    if (now) gpu_move_rows(&move);
    return now;
}

void gpu_stages_download(stage_queue *queue, stage *through, const gpu_box *copy) {
    uintptr_t low = (uintptr_t)copy->to, high = low + (copy->rows - 1) * copy->to_pitch + copy->row_size;
    pthread_mutex_lock(&queue->lock);
    if (queue->downloads++) {
        uintptr_t old_low = (uintptr_t)queue->written.to, old_high = old_low + queue->written.row_size;
        if (old_low < low) low = old_low;
        if (old_high > high) high = old_high;
    }
    queue->written = (gpu_box){.to = (void *)low, .row_size = high - low, .rows = 1};
    append(queue, through, with_stage(through, *copy, false), true);
    pthread_mutex_unlock(&queue->lock);
}

void gpu_stages_hold(stage_queue *queue, stage *filled) {
    pthread_mutex_lock(&queue->lock);
    append(queue, filled, (gpu_box){0}, false);
    pthread_mutex_unlock(&queue->lock);
}

bool gpu_stages_pending(stage_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    bool pending = queue->downloads;
    pthread_mutex_unlock(&queue->lock);
    return pending;
}

static void reached(gpu_callback *self) {
    stage *marker = (stage *)self;
    stage_queue *queue = marker->queue;
    pthread_mutex_lock(&queue->lock);
    move_up_to(queue, marker->number, false);
    pthread_mutex_unlock(&queue->lock);
}

/* The callback gets a stage of its own, which no mark ahead of it retires. */
slc_status gpu_stages_flush(gpu_device *device, stage_queue *queue, void *stream) {
    stage *marker;
    slc_status status = gpu_stage_take(device, 0, &marker);
    if (status) return status;
    marker->callback.function = reached;
    gpu_stages_hold(queue, marker);
    status = gpu_check(device, device->driver->call(stream, &marker->callback), "order a copy on the host");
    gpu_stage_drop(device, marker);
    return status;
}

void gpu_stages_retire(gpu_device *device, stage_queue *queue, uint64_t count, bool failed) {
    pthread_mutex_lock(&queue->lock);
    move_up_to(queue, count, failed);
    while (queue->first && queue->first->number <= count) {
        stage *done = queue->first;
        queue->first = done->next;
        gpu_stage_drop(device, done);
    }
    if (!queue->first) queue->last = NULL;
    pthread_mutex_unlock(&queue->lock);
}

void gpu_stages_settle(stage_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    move_up_to(queue, queue->added, false);
    pthread_mutex_unlock(&queue->lock);
}
