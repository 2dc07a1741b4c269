#include "core/objects/intervals.h"

#include <string.h>

enum { CUT_EFFORT = 8, SPARE_FLOOR = 64 };

void refs_drop_ended(ref_vector *refs) {
    size_t kept = 0;
    for (size_t i = 0; i < refs->count; i++)
        if (ref_is_live(refs->items[i])) refs->items[kept++] = refs->items[i];
    refs->count = kept;
}

bool refs_make_room(ref_vector *refs) {
    refs_drop_ended(refs);
    return vector_reserve(refs, refs->count + 1); /* at least half stays free, so that dropping is paid for */
}

static bool refs_copy(ref_vector *to, const ref_vector *from) {
    to->count = 0;
    if (!vector_reserve(to, from->count)) return false;
    for (size_t i = 0; i < from->count; i++)
        if (ref_is_live(from->items[i])) vector_put(to, from->items[i]);
    return true;
}

static bool refs_equal(const ref_vector *a, const ref_vector *b) {
    return a->count == b->count && (!a->count || !memcmp(a->items, b->items, a->count * sizeof *a->items));
}

/* ---- One interval ---- */

static void interval_free(interval *state) {
    failure_release(state->failure);
    vector_free(&state->readers);
    vector_free(&state->arrivals);
    free(state);
}

static void interval_drop(interval_map *map, interval *state) {
    map->count--;
    if (map->spare_count >= map->count + SPARE_FLOOR) {
        interval_free(state);
        return;
    }
    failure_assign(&state->failure, NULL);
    state->next_spare = map->spare;
    map->spare = state;
    map->spare_count++;
}

static bool interval_assign(interval *to, const interval *from) {
    to->writer = from->writer;
    to->valid = from->valid;
    failure_assign(&to->failure, from->failure);
    return refs_copy(&to->readers, &from->readers) && refs_copy(&to->arrivals, &from->arrivals);
}

static interval *interval_clone(interval_map *map, const interval *from) {
    interval *made = map->spare ? map->spare : calloc(1, sizeof *made);
    if (!made) return NULL;
    if (made == map->spare) {
        map->spare = made->next_spare;
        map->spare_count--;
    }
    map->count++;
    map->effort += CUT_EFFORT;
    if (interval_assign(made, from)) return made;
    interval_drop(map, made);
    return NULL;
}

static bool interval_equal(const interval *a, const interval *b) {
    return a->valid == b->valid && a->failure == b->failure && a->writer.order == b->writer.order &&
           a->writer.who == b->writer.who && refs_equal(&a->readers, &b->readers) &&
           refs_equal(&a->arrivals, &b->arrivals);
}

/* ---- The map ---- */

static void band_drop(interval_map *map, band *rows) {
    for (size_t i = 0; i < rows->spans.count; i++) interval_drop(map, rows->spans.items[i].state);
    vector_free(&rows->spans);
}

static void note_whole(interval_map *map) {
    map->whole =
        map->count == 1 && map->rows * map->width == map->size ? map->bands.items[0].spans.items[0].state : NULL;
}

static bool init_with_width(interval_map *map, size_t size, size_t width, uint64_t valid) {
    *map = (interval_map){.size = size, .width = width, .rows = size ? (size - 1) / width + 1 : 1};
    if (!vector_push(&map->bands, (band){0})) return false;
    band *first = map->bands.items;
    interval *state = vector_reserve(&first->spans, 1) ? interval_clone(map, &(interval){.valid = valid}) : NULL;
    if (!state) {
        intervals_free(map);
        return false;
    }
    vector_put(&first->spans, (span){0, state});
    note_whole(map);
    return true;
}

bool intervals_init(interval_map *map, size_t size, uint64_t valid) {
    return init_with_width(map, size, size ? size : 1, valid);
}

void intervals_free(interval_map *map) {
    for (size_t i = 0; i < map->bands.count; i++) band_drop(map, &map->bands.items[i]);
    vector_free(&map->bands);
    for (interval *state = map->spare, *next; state; state = next) {
        next = state->next_spare;
        interval_free(state);
    }
    *map = (interval_map){0};
}

/* The last of `count` bands or spans, each of which starts with its `begin`, that begins at or before `at`. */
static size_t find(const void *items, size_t item_size, size_t count, size_t at) {
    size_t low = 0;
    while (count > 1) {
        size_t half = count / 2;
        low += *(const size_t *)(const void *)((const char *)items + (low + half) * item_size) <= at ? half : 0;
        count -= half;
    }
    return low;
}
#define FIND(vector, at) find((vector)->items, sizeof *(vector)->items, (vector)->count, at)
#define INSERT(vector, index, item)                                                                                    \
    (memmove((vector)->items + (index) + 1, (vector)->items + (index),                                                 \
             ((vector)->count++ - (index)) * sizeof *(vector)->items),                                                 \
     (vector)->items[index] = (item))

/* These cut the band or span at `index` in two, the second beginning at `at`. */
static bool cut_band(interval_map *map, size_t index, size_t at) {
    if (!vector_reserve(&map->bands, 1)) return false;
    const band *from = &map->bands.items[index];
    band made = {.begin = at};
    bool has_memory = vector_reserve(&made.spans, from->spans.count);
    for (size_t i = 0; has_memory && i < from->spans.count; i++) {
        interval *state = interval_clone(map, from->spans.items[i].state);
        if (state) vector_put(&made.spans, (span){from->spans.items[i].begin, state});
        has_memory = state != NULL;
    }
    if (!has_memory) {
        band_drop(map, &made);
        return false;
    }
    INSERT(&map->bands, index + 1, made);
    map->whole = NULL;
    return true;
}

static bool cut_span(interval_map *map, band *rows, size_t index, size_t at) {
    if (!vector_reserve(&rows->spans, 1)) return false;
    span made = {at, interval_clone(map, rows->spans.items[index].state)};
    if (!made.state) return false;
    INSERT(&rows->spans, index + 1, made);
    map->whole = NULL;
    return true;
}

typedef struct walk {
    interval_map *map;
    bool cut;
    interval_visitor *visit;
    void *data;
} walk;

static bool walk_columns(const walk *how, band *rows, rectangle where) {
    size_t end = where.column + where.columns;
    size_t i = FIND(&rows->spans, where.column);
    if (how->cut && rows->spans.items[i].begin < where.column && !cut_span(how->map, rows, i++, where.column))
        return false;
    for (; where.column < end; i++, where.column += where.columns) {
        size_t next = i + 1 < rows->spans.count ? rows->spans.items[i + 1].begin : how->map->width;
        if (how->cut && next > end && !cut_span(how->map, rows, i, end)) return false;
        where.columns = (next < end ? next : end) - where.column;
        if (!how->visit(rows->spans.items[i].state, where, how->data)) return false;
    }
    return true;
}

static bool walk_rectangle(const walk *how, rectangle where) {
    if (!where.rows || !where.columns) return true;
    interval_map *map = how->map;
    size_t end = where.row + where.rows;
    size_t i = FIND(&map->bands, where.row);
    if (how->cut && map->bands.items[i].begin < where.row && !cut_band(map, i++, where.row)) return false;
    for (; where.row < end; i++, where.row += where.rows) {
        size_t next = i + 1 < map->bands.count ? map->bands.items[i + 1].begin : map->rows;
        if (how->cut && next > end && !cut_band(map, i, end)) return false;
        where.rows = (next < end ? next : end) - where.row;
        if (!walk_columns(how, &map->bands.items[i], where)) return false;
    }
    return true;
}

/* The end of one row, whole rows, and the start of another. */
static bool walk_bytes(const walk *how, size_t offset, size_t size) {
    if (how->map->rows == 1) return walk_rectangle(how, (rectangle){0, 1, offset, size});
    size_t width = how->map->width, row = offset / width, column = offset % width;
    if (column) {
        size_t head = size < width - column ? size : width - column;
        if (!walk_rectangle(how, (rectangle){row++, 1, column, head})) return false;
        size -= head;
    }
    return walk_rectangle(how, (rectangle){row, size / width, 0, width}) &&
           walk_rectangle(how, (rectangle){row + size / width, 1, 0, size % width});
}

bool intervals_visit(interval_map *map, region where, bool cut, interval_visitor *visit, void *data) {
    walk how = {map, cut, visit, data};
    if (where.pitch && where.pitch == map->width) { /* each of its rows may run on into the map's next */
        size_t row = where.offset / where.pitch, column = where.offset % where.pitch;
        size_t head = where.size < where.pitch - column ? where.size : where.pitch - column;
        return walk_rectangle(&how, (rectangle){row, where.rows, column, head}) &&
               walk_rectangle(&how, (rectangle){row + 1, where.rows, 0, where.size - head});
    }
    for (size_t row = 0; row < where.rows; row++)
        if (!walk_bytes(&how, where.offset + row * where.pitch, where.size)) return false;
    return true;
}

region intervals_region(const interval_map *map, rectangle where) {
    return region_of_rows(where.row * map->width + where.column, where.columns, where.rows, map->width);
}

static bool take_state(interval *state, rectangle where, void *from) {
    (void)where;
    return interval_assign(state, from);
}

/* For a map of one band whose spans are stretches of bytes: one row, or one interval. */
static bool take_pitch(interval_map *map, size_t pitch) {
    interval_map made;
    if (!init_with_width(&made, map->size, pitch, 0)) return false;
    const band *old = map->bands.items;
    for (size_t i = 0; i < old->spans.count; i++) {
        size_t begin = old->spans.items[i].begin,
               end = i + 1 < old->spans.count ? old->spans.items[i + 1].begin : map->size;
        if (intervals_visit(&made, region_of_bytes(begin, end - begin), true, take_state, old->spans.items[i].state))
            continue;
        intervals_free(&made);
        return false;
    }
    intervals_free(map);
    *map = made;
    return true;
}

static bool collect(interval *state, rectangle where, void *found) {
    (void)where;
    return vector_push((interval_vector *)found, state);
}

bool intervals_select_pieces(interval_map *map, const region *where, interval_vector *found, bool *changed) {
    if (!where->size) return true;
    if (where->pitch && where->pitch != map->width && (map->rows == 1 || map->count == 1)) {
        if (!take_pitch(map, where->pitch)) return false;
        *changed = true;
        map->whole = NULL;
    }
    size_t count = map->count, before = found->count;
    /* Twice if it cut: a tile's second part can cut a band that its first part has listed. */
    if (!intervals_visit(map, *where, true, collect, found)) return false;
    if (map->count != count) {
        *changed = true;
        found->count = before;
        if (!intervals_visit(map, *where, false, collect, found)) return false;
    }
    map->effort += found->count - before - 1;
    return true;
}

/* ---- Sweeping ---- */

static void sweep_band(interval_map *map, band *rows, uint64_t forgettable) {
    size_t kept = 0;
    for (size_t i = 0; i < rows->spans.count; i++) {
        interval *state = rows->spans.items[i].state;
        refs_drop_ended(&state->readers);
        refs_drop_ended(&state->arrivals);
        if (state->writer.order < forgettable && !ref_is_live(state->writer)) state->writer = (user_ref){0};
        if (kept && interval_equal(rows->spans.items[kept - 1].state, state))
            interval_drop(map, state);
        else
            rows->spans.items[kept++] = rows->spans.items[i];
    }
    rows->spans.count = kept;
}

static bool band_equal(const band *a, const band *b) {
    if (a->spans.count != b->spans.count) return false;
    for (size_t i = 0; i < a->spans.count; i++)
        if (a->spans.items[i].begin != b->spans.items[i].begin ||
            !interval_equal(a->spans.items[i].state, b->spans.items[i].state))
            return false;
    return true;
}

void intervals_sweep(interval_map *map, uint64_t forgettable) {
    size_t kept = 0;
    for (size_t i = 0; i < map->bands.count; i++) {
        band *rows = &map->bands.items[i];
        sweep_band(map, rows, forgettable);
        if (kept && band_equal(&map->bands.items[kept - 1], rows))
            band_drop(map, rows);
        else
            map->bands.items[kept++] = *rows;
    }
    map->bands.count = kept;
    map->effort = 0;
    note_whole(map);
}
