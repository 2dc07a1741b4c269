#include "backends/cuda/ring.h"

#include "backends/cuda/stage.h"
#include "base/arguments.h"
#include "base/threads.h"

#include <stdlib.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    CHUNK_SIZE = 2 << 20,
    PAST_CACHES = 32 << 20,
    LEAST_PIECE = 256 << 10,
    PIECES_A_FEEDER = 4 /* at least, so that the host's part and the engine's overlap */
};

typedef struct transfer {
    gpu_device *device;
    void *stream;
    gpu_box box;
    size_t piece_size;
    bool is_download;
    _Atomic size_t next_piece;
    _Atomic gpu_result result; /* relaxed: a hint to stop, until the threads are joined */
} transfer;

/* A transfer takes feeders for itself, so that none waits for another lane's. */
typedef struct feeder {
    struct feeder *next;
    void *chunks, *events[2];
    transfer *transfer;
    pthread_t thread;
} feeder;

gpu_box gpu_piece(const gpu_box *box, size_t size, size_t index) {
    gpu_box piece = *box;
    size_t row, column = 0;
    if (box->row_size <= size) {
        piece.rows = size / box->row_size;
        row = index * piece.rows;
    } else {
        size_t across = (box->row_size - 1) / size + 1;
        row = index / across;
        column = index % across * size;
        piece.rows = 1;
        piece.row_size = box->row_size - column < size ? box->row_size - column : size;
    }
    if (row >= box->rows) return (gpu_box){0};
    if (piece.rows > box->rows - row) piece.rows = box->rows - row;
    piece.to = (char *)box->to + row * box->to_pitch + column;
    piece.from = (const char *)box->from + row * box->from_pitch + column;
    return piece;
}

/* What no cache can hold is written past them, which saves reading each line before it is overwritten. */
static void land(const transfer *whole, gpu_box piece) {
#ifdef __SSE2__
    enum { LINE = 64 };
    if (piece.rows == 1 && piece.row_size >= LINE && whole->box.row_size >= PAST_CACHES) {
        char *to = piece.to;
        const char *from = piece.from;
        size_t done = -(uintptr_t)to % LINE;
        memcpy(to, from, done);
        for (; piece.row_size - done >= LINE; done += LINE)
            for (size_t i = done; i < done + LINE; i += sizeof(__m128i))
                _mm_stream_si128((__m128i *)(void *)(to + i),
                                 _mm_loadu_si128((const __m128i *)(const void *)(from + i)));
        _mm_sfence();
        piece = (gpu_box){to + done, from + done, piece.row_size - done, 1, 0, 0};
    }
#else
    (void)whole;
#endif
    gpu_move_rows(&piece);
}

static gpu_result feed(feeder *self) {
    transfer *whole = self->transfer;
    gpu_device *device = whole->device;
    const gpu_driver *driver = device->driver;
    gpu_box landing[2] = {{0}};
    bool busy[2] = {false, false};
    gpu_result result = GPU_OK;
    for (int turn = 0;; turn ^= 1) {
        if (busy[turn]) {
            gpu_result waited = driver->event_wait(self->events[turn]);
            if (!result) result = waited;
            if (!result && whole->is_download) land(whole, landing[turn]);
            busy[turn] = false;
        }
        bool stop = result || atomic_load_explicit(&whole->result, memory_order_relaxed);
        gpu_box in = {0};
        if (!stop)
            in = gpu_piece(&whole->box, whole->piece_size,
                           atomic_fetch_add_explicit(&whole->next_piece, 1, memory_order_relaxed));
        if (!in.rows && !busy[!turn]) return result;
        if (!in.rows) continue;

        gpu_box out = in;
        out.from = in.to = (char *)self->chunks + (size_t)turn * CHUNK_SIZE;
        out.from_pitch = in.to_pitch = in.row_size;
        if (whole->is_download) {
            landing[turn] = out;
            result = gpu_copy_known(device, whole->stream, &in, ADDRESS_PINNED, ADDRESS_DEVICE, false);
        } else {
            gpu_move_rows(&in);
            result = gpu_copy_known(device, whole->stream, &out, ADDRESS_DEVICE, ADDRESS_PINNED, false);
        }
        if (!result) result = driver->event_record(self->events[turn], whole->stream);
        busy[turn] = !result;
    }
}

static void *run_feeder(void *data) {
    feeder *self = data;
    gpu_device *device = self->transfer->device;
    gpu_result result = gpu_attach_thread(device);
    if (!result) result = feed(self);
    if (result) atomic_store_explicit(&self->transfer->result, result, memory_order_relaxed);
    return NULL;
}

static void give_back(gpu_device *device, feeder *done) {
    pthread_mutex_lock(&device->lock);
    done->next = device->free_feeders;
    device->free_feeders = done;
    pthread_mutex_unlock(&device->lock);
}

/* NULL if there is no memory for one. */
static feeder *take(transfer *whole) {
    gpu_device *device = whole->device;
    pthread_mutex_lock(&device->lock);
    feeder *taken = device->free_feeders;
    if (taken) device->free_feeders = taken->next;
    pthread_mutex_unlock(&device->lock);
    if (!taken && !(taken = calloc(1, sizeof *taken))) return NULL;
    taken->transfer = whole;
    gpu_result result =
        taken->chunks ? GPU_OK : gpu_take_memory(device, SLC_HOST_MEMORY, 2 * (size_t)CHUNK_SIZE, &taken->chunks);
    for (int i = 0; i < 2; i++)
        if (!result && !taken->events[i]) result = device->driver->event_create(false, &taken->events[i]);
    if (!result) return taken;
    give_back(device, taken);
    return NULL;
}

static gpu_result copy_unaided(const transfer *whole) {
    gpu_device *device = whole->device;
    gpu_result result = gpu_copy_by_engine(device, whole->stream, &whole->box);
    return result ? result : device->driver->stream_wait(whole->stream);
}

/* Threads last for one transfer: starting one costs far less than its share of the copying. */
slc_status gpu_ring_copy(gpu_device *device, void *stream, const gpu_box *box, bool is_download) {
    size_t size = box->row_size * box->rows;
    uint32_t wanted = gpu_feeders(&device->rules, size), count = 1;
    transfer whole = {.device = device, .stream = stream, .box = *box, .is_download = is_download};
    feeder *feeders[MAX_FEEDERS] = {wanted ? take(&whole) : NULL};
    if (!feeders[0]) return gpu_check(device, copy_unaided(&whole), "copy");

    whole.piece_size = round_up(size / wanted / PIECES_A_FEEDER + 1, LEAST_PIECE);
    if (whole.piece_size > CHUNK_SIZE) whole.piece_size = CHUNK_SIZE;
    for (; count < wanted && (feeders[count] = take(&whole)); count++) {
        if (!thread_start(&feeders[count]->thread, "sluice copy", run_feeder, feeders[count])) continue;
        give_back(device, feeders[count]);
        break;
    }
    run_feeder(feeders[0]);
    for (uint32_t i = 0; i < count; i++) {
        if (i) pthread_join(feeders[i]->thread, NULL);
        give_back(device, feeders[i]);
    }
    return gpu_check(device, atomic_load_explicit(&whole.result, memory_order_relaxed), "copy");
}

void gpu_ring_close(gpu_device *device) {
    for (feeder *at = device->free_feeders, *next; at; at = next) {
        next = at->next;
        if (at->chunks) device->driver->free(SLC_HOST_MEMORY, at->chunks);
        for (int i = 0; i < 2; i++)
            if (at->events[i]) device->driver->event_destroy(at->events[i]);
        free(at);
    }
}
