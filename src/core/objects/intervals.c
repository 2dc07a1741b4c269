#include "core/objects/intervals.h"

#include <string.h>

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

bool interval_forget_users(interval *state, region where, void *unused) {
    (void)where, (void)unused;
    state->writer = (user_ref){0};
    state->readers.count = state->arrivals.count = 0;
    return true;
}

static void interval_drop(interval_map *map, interval *state) {
    map->count--;
    if (map->spare_count >= map->count + SPARE_INTERVALS) {
        interval_free(state);
        return;
    }
    failure_assign(&state->failure, NULL);
    state->next_spare = map->spare;
    map->spare = state;
    map->spare_count++;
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
    made->writer = from->writer;
    made->valid = from->valid;
    failure_assign(&made->failure, from->failure);
    if (refs_copy(&made->readers, &from->readers) && refs_copy(&made->arrivals, &from->arrivals)) return made;
    interval_drop(map, made);
    return NULL;
}

static bool interval_equal(const interval *a, const interval *b) {
    return a->valid == b->valid && a->failure == b->failure && a->writer.order == b->writer.order &&
           a->writer.who == b->writer.who && refs_equal(&a->readers, &b->readers) &&
           refs_equal(&a->arrivals, &b->arrivals);
}

/* ---- Bands and grids ---- */

typedef struct span {
    size_t begin; /* its first column; it ends where the next span begins */
    interval *state;
} span;

/* A byte's column is its offset in the buffer, modulo the pitch. A band with a grid is at least one pitch long, so
 * that every column has bytes in it. */
typedef struct grid {
    size_t pitch;
    VECTOR(span) spans;
} grid;

static size_t least(size_t a, size_t b) { return a < b ? a : b; }
static size_t greatest(size_t a, size_t b) { return a > b ? a : b; }
static size_t span_at(const grid *of, size_t column) {
    return search_sorted(of->spans.items, sizeof(span), of->spans.count, column);
}
static size_t span_end(const grid *of, size_t index) {
    return index + 1 < of->spans.count ? of->spans.items[index + 1].begin : of->pitch;
}

static void band_drop(interval_map *map, const band *unused) {
    if (unused->state) interval_drop(map, unused->state);
    if (!unused->grid) return;
    for (size_t i = 0; i < unused->grid->spans.count; i++) interval_drop(map, unused->grid->spans.items[i].state);
    vector_free(&unused->grid->spans);
    free(unused->grid);
}

bool intervals_init(interval_map *map, size_t size, uint64_t valid) {
    *map = (interval_map){.size = size};
    if (vector_reserve(&map->bands, 2)) map->whole = interval_clone(map, &(interval){.valid = valid});
    if (!map->whole) {
        intervals_free(map);
        return false;
    }
    vector_put(&map->bands, (band){0, map->whole, NULL});
    vector_put(&map->bands, (band){size, NULL, NULL});
    return true;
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

/* ---- Visiting ---- */

typedef struct visitor {
    interval_visitor *visit;
    void *data;
} visitor;

/* The columns from `left` to `right` of the bytes from `begin` to `end`: the end of a row, whole rows, and the start of
 * another. */
static bool visit_grid(const grid *of, size_t begin, size_t end, size_t left, size_t right, visitor by) {
    while (begin < end) {
        size_t column = begin % of->pitch, row = begin - column;
        size_t rows = column > left ? 1 : greatest(1, (end - row + of->pitch - right) / of->pitch),
               last = least(right, end - row);
        column = greatest(column, left);
        for (size_t i = span_at(of, column), next; column < last; i++, column = next) {
            next = least(span_end(of, i), last);
            region where = region_of_rows(row + column, next - column, rows, of->pitch);
            if (!by.visit(of->spans.items[i].state, where, by.data)) return false;
        }
        begin = row + rows * of->pitch;
    }
    return true;
}

static bool visit_bytes(const interval_map *map, size_t begin, size_t end, visitor by) {
    for (const band *each = band_at(map, begin); begin < end; begin = (++each)->begin) {
        size_t last = least(end, each[1].begin);
        if (each->grid ? !visit_grid(each->grid, begin, last, 0, each->grid->pitch, by)
                       : !by.visit(each->state, region_of_bytes(begin, last - begin), by.data))
            return false;
    }
    return true;
}

/* A region none of whose rows crosses a multiple of its pitch. */
typedef struct tile {
    size_t begin, end, left, right, pitch; /* its bytes are the columns from `left` to `right` between the first two */
} tile;

/* Its first byte at or after `at`, and the end of the row that that byte is in. */
static size_t tile_next(const tile *of, size_t at, size_t *row_end) {
    size_t row = at - at % of->pitch;
    if (at - row >= of->right) row += of->pitch;
    *row_end = row + of->right;
    return greatest(at, row + of->left);
}

static bool visit_tile(const interval_map *map, const tile *of, visitor by) {
    for (size_t row_end, at = of->begin, last; (at = tile_next(of, at, &row_end)) < of->end; at = last) {
        const band *in = band_at(map, at);
        last = least(of->end, in[1].begin);
        grid plain = {of->pitch, {&(span){0, in->state}, 1, 1}};
        const grid *columns = in->grid ? in->grid : &plain;
        bool goes_on = columns->pitch == of->pitch ? visit_grid(columns, at, last, of->left, of->right, by)
                                                   : visit_bytes(map, at, last = row_end, by);
        if (!goes_on) return false;
    }
    return true;
}

/* ---- Cutting ---- */

static void note_cut(interval_map *map) {
    map->whole = NULL;
    map->cuts++;
}

/* These two append copies to the map's bands, behind the empty one. */
static bool append_interval(interval *state, region where, void *data) {
    interval_map *map = data;
    interval *made = vector_reserve(&map->bands, 1) ? interval_clone(map, state) : NULL;
    if (made) vector_put(&map->bands, (band){where.offset, made, NULL});
    return made;
}

static bool append_part(interval_map *map, const grid *from, size_t begin, size_t end) {
    if (end - begin < from->pitch) return visit_grid(from, begin, end, 0, from->pitch, (visitor){append_interval, map});
    grid *made = vector_reserve(&map->bands, 1) ? calloc(1, sizeof *made) : NULL;
    if (!made) return false;
    made->pitch = from->pitch;
    vector_put(&map->bands, (band){begin, NULL, made});
    for (const span *each = from->spans.items; each < from->spans.items + from->spans.count; each++) {
        interval *state = vector_reserve(&made->spans, 1) ? interval_clone(map, each->state) : NULL;
        if (!state) return false;
        vector_put(&made->spans, (span){each->begin, state});
    }
    return true;
}

/* Makes a band begin at this byte. A part of a grid that is shorter than a row becomes a band for each interval. */
static bool cut_band(interval_map *map, size_t at) {
    size_t index = (size_t)(band_at(map, at) - map->bands.items), count = map->bands.count;
    band old = map->bands.items[index];
    size_t end = map->bands.items[index + 1].begin;
    if (old.begin == at || end == at) return true;
    bool keeps_left = !old.grid || at - old.begin >= old.grid->pitch;
    bool has_memory =
        old.grid ? (keeps_left || append_part(map, old.grid, old.begin, at)) && append_part(map, old.grid, at, end)
                 : append_interval(old.state, region_of_bytes(at, end - at), map);
    size_t added = map->bands.count - count, place = index + keeps_left;
    if (!has_memory || !vector_reserve(&map->bands, added)) {
        while (map->bands.count > count) band_drop(map, &map->bands.items[--map->bands.count]);
        return false;
    }
    band *bands = map->bands.items;
    memmove(bands + place + added, bands + index + 1, (count + added - index - 1) * sizeof *bands);
    map->bands.count = count + added - !keeps_left;
    memcpy(bands + place, bands + map->bands.count, added * sizeof *bands);
    if (!keeps_left) band_drop(map, &old);
    note_cut(map);
    return true;
}

static bool cut_span(interval_map *map, grid *of, size_t column) {
    size_t index = span_at(of, column);
    if (of->spans.items[index].begin == column || column == of->pitch) return true;
    span made = {column, vector_reserve(&of->spans, 1) ? interval_clone(map, of->spans.items[index].state) : NULL};
    if (!made.state) return false;
    span *place = &of->spans.items[index + 1];
    memmove(place + 1, place, (of->spans.count++ - index - 1) * sizeof *place);
    *place = made;
    note_cut(map);
    return true;
}

static bool give_grid(band *plain, size_t pitch) {
    grid *made = calloc(1, sizeof *made);
    if (!made || !vector_push(&made->spans, (span){0, plain->state})) {
        free(made);
        return false;
    }
    made->pitch = pitch;
    *plain = (band){plain->begin, NULL, made};
    return true;
}

static bool cut_tile(interval_map *map, const tile *of) {
    /* First at whole rows, so that tiles side by side share their bands. */
    if (!cut_band(map, of->begin - of->left) || !cut_band(map, least(map->size, of->end - of->right + of->pitch)))
        return false;
    for (size_t row_end, at = of->begin, last; (at = tile_next(of, at, &row_end)) < of->end; at = last) {
        band *in = band_at(map, at);
        last = in[1].begin;
        if (!in->grid && last - in->begin > of->pitch && !give_grid(in, of->pitch)) return false;
        bool is_cut = in->grid && in->grid->pitch == of->pitch
                          ? cut_span(map, in->grid, of->left) && cut_span(map, in->grid, of->right)
                          : cut_band(map, at) && cut_band(map, last = least(last, row_end));
        if (!is_cut) return false;
    }
    return true;
}

bool intervals_visit(interval_map *map, region where, bool cut, interval_visitor *visit, void *data) {
    visitor by = {visit, data};
    size_t begin = where.offset, end = begin + region_extent(where);
    if (!where.size) return true;
    if (!where.pitch) return (!cut || (cut_band(map, begin) && cut_band(map, end))) && visit_bytes(map, begin, end, by);

    size_t left = begin % where.pitch, head = least(where.size, where.pitch - left), rest = where.size - head;
    tile first = {begin, end - rest, left, left + head, where.pitch},
         wrapped = {begin + head, end, 0, rest, where.pitch};
    if (cut && (!cut_tile(map, &first) || (rest && !cut_tile(map, &wrapped)))) return false;
    return visit_tile(map, &first, by) && (!rest || visit_tile(map, &wrapped, by));
}

static bool collect(interval *state, region where, void *found) {
    (void)where;
    return vector_push((interval_vector *)found, state);
}

bool intervals_select(interval_map *map, const region *where, interval_vector *found) {
    size_t before = found->count;
    if (!intervals_visit(map, *where, true, collect, found)) return false;
    if (found->count > before) map->effort += found->count - before - 1;
    return true;
}

static bool is_readable(interval *state, region where, void *data) {
    (void)where, (void)data;
    return !state->failure;
}

bool intervals_hold_failure(interval_map *map) {
    if (map->may_hold_failure) map->may_hold_failure = !visit_bytes(map, 0, map->size, (visitor){is_readable, NULL});
    return map->may_hold_failure;
}

/* ---- Sweeping ---- */

static void forget_ended(interval *state, uint64_t forgettable) {
    refs_drop_ended(&state->readers);
    refs_drop_ended(&state->arrivals);
    if (state->writer.order < forgettable && !ref_is_live(state->writer)) state->writer = (user_ref){0};
}

static void sweep_grid(interval_map *map, band *of, uint64_t forgettable) {
    span *spans = of->grid->spans.items;
    size_t kept = 0;
    for (size_t i = 0; i < of->grid->spans.count; i++) {
        forget_ended(spans[i].state, forgettable);
        if (kept && interval_equal(spans[kept - 1].state, spans[i].state))
            interval_drop(map, spans[i].state);
        else
            spans[kept++] = spans[i];
    }
    of->grid->spans.count = kept > 1 ? kept : 0;
    if (kept > 1) return;
    band plain = {of->begin, spans->state, NULL};
    band_drop(map, of);
    *of = plain;
}

static bool is_equal_to(interval *state, region where, void *other) {
    (void)where;
    return interval_equal(state, other);
}

/* Whether `before`, if it went on as far as `end`, would say what `next` says. */
static bool continues(const band *before, const band *next, size_t end) {
    const grid *a = before->grid, *b = next->grid;
    if (!a) return !b && interval_equal(before->state, next->state);
    if (!b) return visit_grid(a, next->begin, end, 0, a->pitch, (visitor){is_equal_to, next->state});
    bool is_equal = a->pitch == b->pitch && a->spans.count == b->spans.count;
    for (size_t i = 0; is_equal && i < a->spans.count; i++)
        is_equal = a->spans.items[i].begin == b->spans.items[i].begin &&
                   interval_equal(a->spans.items[i].state, b->spans.items[i].state);
    return is_equal;
}

void intervals_sweep(interval_map *map, uint64_t forgettable) {
    band *bands = map->bands.items;
    size_t kept = 0;
    for (band *each = bands; each < &vector_last(&map->bands); each++) {
        if (each->grid)
            sweep_grid(map, each, forgettable);
        else
            forget_ended(each->state, forgettable);
        if (kept && continues(&bands[kept - 1], each, each[1].begin))
            band_drop(map, each);
        else
            bands[kept++] = *each;
    }
    bands[kept] = vector_last(&map->bands);
    map->bands.count = kept + 1;
    map->effort = 0;
    map->cuts++;
    map->whole = kept == 1 ? bands->state : NULL;
}
