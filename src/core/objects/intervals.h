/* What is known of each byte of a buffer: who wrote it last, who has read it since, and which
 * memories hold it.
 *
 * A map is bands of rows, each with its column intervals; with no pitch it is one row. It takes the
 * pitch of the first tile that it meets, so that tiles of that pitch cost the same however tall
 * they are. Tiles of another pitch are followed row by row. Whoever owns a map locks it. */
#ifndef SLUICE_CORE_OBJECTS_INTERVALS_H
#define SLUICE_CORE_OBJECTS_INTERVALS_H

#include "base/vector.h"
#include "core/objects/failure.h"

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

/* `rows` stretches of `size` bytes, `pitch` apart. One row has no pitch, and more have one above `size`. */
typedef struct region {
    size_t offset, size, rows, pitch;
} region;

static inline region region_of_bytes(size_t offset, size_t size) { return (region){offset, size, 1, 0}; }
static inline region region_of_rows(size_t offset, size_t size, size_t rows, size_t pitch) {
    return rows <= 1 || !size || size == pitch ? region_of_bytes(offset, size * rows)
                                               : (region){offset, size, rows, pitch};
}
static inline size_t region_extent(region of) { return (of.rows - 1) * of.pitch + of.size; }

typedef struct rectangle {
    size_t row, rows, column, columns;
} rectangle;

typedef struct span {
    size_t begin; /* its first column; it ends where the next begins */
    interval *state;
} span;

typedef struct band {
    size_t begin; /* its first row, likewise */
    VECTOR(span) spans;
} band;

typedef struct interval_map {
    interval *whole; /* the only interval, if there is one and it has no bytes past the end */
    size_t size, width, rows;
    size_t count;  /* of intervals */
    size_t effort; /* spent on its being in pieces since the last sweep */
    VECTOR(band) bands;
    interval *spare;
    size_t spare_count;
} interval_map;

typedef VECTOR(interval *) interval_vector;
typedef VECTOR(rectangle) rectangle_vector;
typedef bool interval_visitor(interval *state, rectangle where, void *data);

/* Functions that give a bool give false for want of memory, with what the map says unchanged. */
bool intervals_init(interval_map *map, size_t size, uint64_t valid);
void intervals_free(interval_map *map);

/* Visits the intervals of a region, by rows and then columns, until the visitor gives false. With
 * `cut`, each is first cut to lie wholly inside. */
bool intervals_visit(interval_map *map, region where, bool cut, interval_visitor *visit, void *data);
region intervals_region(const interval_map *map, rectangle where);

/* Cuts, and appends the region's intervals to `found`. It sets `changed` if an earlier selection
 * from this map may no longer be whole. */
bool intervals_select_pieces(interval_map *map, const region *where, interval_vector *found, bool *changed);
static inline bool intervals_select(interval_map *map, const region *where, interval_vector *found, bool *changed) {
    if (map->whole && where->size == map->size) return vector_push(found, map->whole);
    return intervals_select_pieces(map, where, found, changed);
}

/* Merges equal neighbours. Writers that have ended, with an order below `forgettable`, count as equal. */
void intervals_sweep(interval_map *map, uint64_t forgettable);
/* Whether the pieces have cost enough to pay for a sweep. */
static inline bool intervals_want_sweep(const interval_map *map) { return map->effort > 4 * map->count + 256; }

/* After a write of all of it. A few pieces, as a look at one number leaves, are joined at once, so that the launches
 * that follow are plain. More, or a tile's, would have to be allocated each time that they were cut again. */
static inline void intervals_mend(interval_map *map) {
    if (!map->whole && map->rows == 1 && map->count <= 32) intervals_sweep(map, 0);
}

#endif
