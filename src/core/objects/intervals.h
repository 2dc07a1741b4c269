/* What is known of each byte of a buffer: who wrote it last, who has read it since, and which memories hold it.
 *
 * A map divides the buffer into *bands* of consecutive bytes. A band is one interval, or else a *grid*: rows of one
 * pitch, divided into columns that are each an interval. The first tile to meet a band gives it its pitch. So a tile
 * costs the same however tall it is, and each part of a buffer can have a pitch of its own. Only where tiles of two
 * pitches overlap is the second followed row by row. Whoever owns a map locks it. */
#ifndef SLUICE_CORE_OBJECTS_INTERVALS_H
#define SLUICE_CORE_OBJECTS_INTERVALS_H

#include "base/assert.h"
#include "core/objects/failure.h"
#include "core/objects/region.h"
#include "core/tuning.h"

/* A command, as far as a map cares. Its memory stays readable after it has ended, when `order` changes. */
typedef struct user {
    uint64_t order;
} user;

/* A weak reference. With order zero it names nothing; with no `who`, a node of a graph, which never ends. */
typedef struct user_ref {
    user *who;
    uint64_t order;
} user_ref;

typedef VECTOR(user_ref) ref_vector;

static inline bool ref_is_live(user_ref ref) { return ref.who ? ref.who->order == ref.order : ref.order != 0; }
void refs_drop_ended(ref_vector *refs);
bool refs_make_room(ref_vector *refs);
/* Makes room for one more, by dropping those that have ended if it can. */
static inline bool refs_reserve(ref_vector *refs) { return refs->count < refs->capacity || refs_make_room(refs); }

typedef struct interval {
    user_ref writer;
    uint64_t valid;   /* a bit for each memory that holds these bytes, or will once its arrival has ended */
    failure *failure; /* set while the writer's failure makes them unreadable */
    ref_vector readers;
    /* Since the writer: transfers, which readers in their destination follow, and commands such as
     * a writable mapping, which all follow though they do not take the writer's place. */
    ref_vector arrivals;
    struct interval *next_spare;
} interval;

/* Bytes that no memory holds were never written, and so are not stale anywhere. */
static inline bool interval_is_stale(const interval *state, uint32_t memory) {
    return state->valid && !(state->valid >> memory & 1);
}

typedef struct band {
    size_t begin;    /* its first byte; it ends where the next band begins */
    interval *state; /* NULL if it has a grid */
    struct grid *grid;
} band;

typedef struct interval_map {
    interval *whole; /* the only interval, if there is just one */
    size_t size;
    VECTOR(band) bands; /* and an empty one at the end */
    size_t count;       /* of intervals */
    size_t effort;      /* spent on its being in pieces, since the last sweep */
    size_t cuts;        /* so far. Each may replace intervals that were listed before it. */
    interval *spare;
    size_t spare_count;
    bool may_hold_failure;
} interval_map;

typedef VECTOR(interval *) interval_vector;
typedef bool interval_visitor(interval *state, region where, void *data);

/* Functions that give a bool give false for want of memory, with what the map says unchanged. */
bool intervals_init(interval_map *map, size_t size, uint64_t valid);
void intervals_free(interval_map *map);

/* Visits the intervals of a region until the visitor gives false, some perhaps more than once, for different bytes.
 * With `cut`, each is first cut to lie wholly inside the region. */
bool intervals_visit(interval_map *map, region where, bool cut, interval_visitor *visit, void *data);

bool interval_forget_users(interval *state, region where, void *unused);

/* The last of `count` items, each of which starts with a size_t, whose size_t is at most `at`. */
static inline size_t search_sorted(const void *items, size_t item_size, size_t count, size_t at) {
    size_t low = 0;
    for (size_t half; (half = count / 2); count -= half)
        low += *(const size_t *)(const void *)((const char *)items + (low + half) * item_size) <= at ? half : 0;
    return low;
}

static inline band *band_at(const interval_map *map, size_t byte) {
    return &map->bands.items[search_sorted(map->bands.items, sizeof(band), map->bands.count - 1, byte)];
}

/* The interval that is exactly this region, or NULL. It is the usual case in a loop that has settled. */
static inline interval *intervals_exact(const interval_map *map, const region *where) {
    if (map->whole) return where->size == map->size && map->size ? map->whole : NULL;
    const band *found = band_at(map, where->offset);
    bool is_exact = !where->pitch && found->begin == where->offset && found[1].begin == where->offset + where->size;
    return is_exact ? found->state : NULL;
}

/* Cuts, and appends the region's intervals to `found`. */
bool intervals_select(interval_map *map, const region *where, interval_vector *found);

static inline void interval_set_failure(interval_map *map, interval *state, failure *cause) {
    failure_assign(&state->failure, cause);
    if (cause) map->may_hold_failure = true;
}
/* Whether a failure has made any byte unreadable. */
bool intervals_hold_failure(interval_map *map);

/* Merges equal neighbours. Writers that have ended, with an order below `forgettable`, count as equal. */
void intervals_sweep(interval_map *map, uint64_t forgettable);
/* Whether the pieces have cost enough to pay for a sweep. */
static inline bool intervals_want_sweep(const interval_map *map) {
    return map->effort > SWEEP_EFFORT_EACH * map->count + SWEEP_EFFORT;
}

/* After a write of the whole buffer. A few pieces, as reading one number leaves, are merged at once. More, or a grid's,
 * would have to be allocated each time that they were cut again. */
static inline void intervals_merge_few(interval_map *map) {
    if (!map->whole && map->count < map->bands.count && map->count <= FEW_INTERVALS) intervals_sweep(map, 0);
}

#endif
