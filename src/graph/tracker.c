#include "graph/tracker.h"

#include "core/objects/buffer.h"

enum { TOUCHED = 1 << 16 }; /* beside the use_flags, of which a use may have none */

void tracker_free(tracker *unused) {
    for (size_t i = 0; i < unused->shadows.count; i++) intervals_free(&unused->shadows.items[i].intervals);
    table_free(&unused->numbers);
    vector_free(&unused->shadows);
    vector_free(&unused->pieces);
    vector_free(&unused->edge_end);
    vector_free(&unused->edges);
    vector_free(&unused->met_by);
}

static bool give_up(tracker *of) {
    tracker_free(of);
    return false;
}

static shadow *shadow_of(tracker *of, slc_buffer *buffer) {
    uint32_t *number = table_at(&of->numbers, (uintptr_t)buffer);
    if (number && *number == TABLE_NEW) {
        shadow made = {.buffer = buffer};
        if (!vector_reserve(&of->shadows, 1) || !intervals_init(&made.intervals, buffer->size, 0)) return NULL;
        *number = (uint32_t)of->shadows.count;
        vector_put(&of->shadows, made);
    }
    return number ? &of->shadows.items[*number] : NULL;
}

uint32_t tracker_buffer_number(tracker *of, const slc_buffer *known) {
    const uint32_t *number = table_at(&of->numbers, (uintptr_t)known);
    return number ? *number : 0;
}

static interval_map *shadow_map(void *owner, const use *of, bool is_first, bool *has_changed) {
    (void)is_first, (void)has_changed;
    shadow *its = shadow_of(owner, of->buffer);
    if (!its) return NULL;
    its->flags |= of->flags;
    return &its->intervals;
}

static bool select_pieces(tracker *of, const request *next) {
    return request_select(next, shadow_map, of, &of->pieces);
}

static void sweep(tracker *of, const request *done) {
    for (size_t i = 0; of->pieces.count > (size_t)2 * done->use_count && i < done->use_count; i++) {
        shadow *its = shadow_of(of, done->uses[i].buffer);
        if (its && intervals_want_sweep(&its->intervals)) intervals_sweep(&its->intervals, 0);
    }
}

/* What a node reads is an input unless an earlier node has written it. Its own writes come after its reads. */
static void add_flags(const tracker *of, const request *next) {
    const uint32_t reading = USE_NEEDS | USE_FETCHES;
    for (int is_writing = 0; is_writing < 2; is_writing++) {
        interval **piece = of->pieces.items;
        for (const use *each = next->uses; each < next->uses + next->use_count; each++, piece++)
            for (; *piece; piece++)
                (*piece)->valid |= is_writing                     ? (each->flags & ~reading) | TOUCHED
                                   : (*piece)->valid & USE_CLAIMS ? 0
                                                                  : each->flags & reading;
    }
}

bool tracker_add_footprint(tracker *of, const node *next) {
    if (!select_pieces(of, &next->request)) return give_up(of);
    add_flags(of, &next->request);
    sweep(of, &next->request);
    return true;
}

/* In these, `self` is a node's index plus one, as are the orders in the intervals. */
static bool follow(tracker *of, uint32_t self, user_ref earlier) {
    if (!earlier.order || earlier.order == self || of->met_by.items[earlier.order - 1] == self) return true;
    of->met_by.items[earlier.order - 1] = self;
    return of->edges.count < UINT32_MAX && vector_push(&of->edges, (uint32_t)earlier.order - 1);
}

static bool find_edges(tracker *of, uint32_t self, const request *next) {
    interval **piece = of->pieces.items;
    for (const use *each = next->uses; each < next->uses + next->use_count; each++, piece++) {
        for (; *piece; piece++) {
            const ref_vector *readers = &(*piece)->readers;
            bool follows_readers = each->flags & USE_EXCLUDES && readers->count; /* which follow the writer */
            if (!follows_readers && !follow(of, self, (*piece)->writer)) return false;
            for (size_t i = 0; follows_readers && i < readers->count; i++)
                if (!follow(of, self, readers->items[i])) return false;
        }
    }
    return true;
}

static bool record(tracker *of, uint32_t self, const request *next) {
    interval **piece = of->pieces.items;
    for (const use *each = next->uses; each < next->uses + next->use_count; each++, piece++) {
        for (; *piece; piece++) {
            ref_vector *readers = &(*piece)->readers;
            if (each->flags & USE_EXCLUDES) {
                (*piece)->writer = (user_ref){NULL, self};
                readers->count = 0;
                continue;
            }
            uint64_t last = readers->count ? vector_last(readers).order : 0;
            readers->count -= last && (last == self || of->met_by.items[last - 1] == self);
            if (!vector_push(readers, (user_ref){NULL, self})) return false;
        }
    }
    return true;
}

static bool add_slot(tracker *of, const outline *nodes, uint32_t index) {
    const slot *next = &nodes->slots.items[index];
    if (next->nesting == NESTING_NONE) {
        const request *own = &next->node->request;
        if (!select_pieces(of, own) || !find_edges(of, index + 1, own) || !record(of, index + 1, own)) return false;
        add_flags(of, own);
        sweep(of, own);
        return true;
    }
    for (uint32_t inner = next->first + 1; inner < next->last; inner++) {
        const request *its = &nodes->slots.items[inner].node->request;
        if (!select_pieces(of, its)) return false;
        if (!(next->nesting == NESTING_HEAD ? find_edges(of, index + 1, its) : record(of, index + 1, its)))
            return false;
    }
    return true;
}

bool tracker_catch_up(tracker *of, outline *nodes) {
    for (uint32_t index = (uint32_t)of->edge_end.count; index < nodes->slots.count; index++) {
        if (!vector_push(&of->met_by, 0) || !add_slot(of, nodes, index) ||
            !vector_push(&of->edge_end, (uint32_t)of->edges.count))
            return give_up(of);
        for (uint32_t e = tracker_edge_begin(of, index); e < of->edges.count; e++)
            nodes->slots.items[of->edges.items[e]].has_successor = true;
    }
    return true;
}

typedef struct tracing {
    const shadow *buffer;
    use_vector *uses;
    uint32_t flags;
} tracing;

static bool add_use(interval *state, rectangle where, void *data) {
    tracing *into = data;
    if (!state->valid) return true;
    use next = {into->buffer->buffer, intervals_region(&into->buffer->intervals, where), 0,
                (uint32_t)state->valid & ~(uint32_t)TOUCHED};
    into->flags |= next.flags | TOUCHED;
    use *last = into->uses->count ? &vector_last(into->uses) : NULL;
    if (!last || last->buffer != next.buffer || last->flags != next.flags || last->region.rows != next.region.rows ||
        last->region.pitch != next.region.pitch || last->region.offset + last->region.size != next.region.offset)
        return vector_push(into->uses, next); /* NOLINT(clang-analyzer-core.NullDereference): it has reserved */
    last->region =
        region_of_rows(last->region.offset, last->region.size + next.region.size, next.region.rows, next.region.pitch);
    return true;
}

bool tracker_footprint(tracker *of, use_vector *uses) {
    for (shadow *each = of->shadows.items; each < of->shadows.items + of->shadows.count; each++) {
        tracing into = {each, uses, 0};
        if (!intervals_visit(&each->intervals, buffer_whole(each->buffer), false, add_use, &into)) return give_up(of);
        /* An empty range still needs its buffer's address. */
        bool is_covered = into.flags && (into.flags & USE_ADDRESS) == (each->flags & USE_ADDRESS);
        if (!is_covered && !vector_push(uses, (use){each->buffer, region_of_bytes(0, 0), 0, each->flags & USE_ADDRESS}))
            return give_up(of);
    }
    return true;
}
