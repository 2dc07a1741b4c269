/* A gang's loads and stores: once if all lanes have one address, as vectors if their addresses are neighbours or nearly
 * so, and otherwise lane by lane. Lanes that are off never touch memory. */
#include "lang/cpu/gang.h"

enum { WIDEST_STRIDE = 4 /* elements: past this, loading the gaps costs more than picking out each lane's */ };

/* One access, of all the leaves of an object. */
typedef struct access {
    place at;
    layout layout;
    type_kind kind;    /* of its first leaf, in memory */
    const char *bits;  /* of the lanes that are on */
    const char *first; /* the first lane's address */
    const char *test;  /* whether whole vectors can be moved; NULL if never, and "" if always */
    size_t stride;     /* with a test: elements from each lane's to the next, or zero if its index is a quotient */
} access;

static size_t size_of(type_kind kind) { return type_size(type_scalar(kind)); }

/* A bool is read as a byte, since it may be part of a struct that is copied before it has a value. */
const char *scalar_at(gang *g, type_kind kind, const char *address) {
    return format(g, "slc_load(slc_%s, %s)", type_kind_name(kind == TYPE_BOOL ? TYPE_UCHAR : kind), address);
}

/* The sum is of integers, since a lane that is off may have an address outside any object. */
const char *address_in_lane(gang *g, place at, value index, const char *lane) {
    if (!index.text) return at.base;
    return format(g, "(char *)((ulong)(%s) + (long)%s * %zuUL)", at.base, in_lane(g, index, lane), at.scale);
}

static const char *leaf_at(gang *g, const access *a, size_t leaf, value index, const char *lane) {
    leaf_layout part = a->layout.items[leaf];
    return scalar_at(g, part.kind, format(g, "%s + %zu", address_in_lane(g, a->at, index, lane), part.offset));
}

/* Whether its leaves are alike, fill it, and are as many as can be transposed. */
static bool is_row(const access *a) {
    size_t count = a->layout.count;
    for (size_t i = 0; i < count; i++)
        if (a->layout.items[i].kind != a->kind) return false;
    return count <= MAX_LANES && !(count & (count - 1)) && type_size(a->at.type) == count * size_of(a->kind);
}

/* What the functions for a masked access of this one's size are named after; NULL if there are none. */
static const char *masked_as(gang *g, const access *a) {
    if (a->layout.count > 1 || a->kind < TYPE_INT) return NULL;
    return format(g, "%s_x%u", size_of(a->kind) == 8 ? "double" : "float", g->lanes);
}

static size_t widest_stride(gang *g, const access *a) {
    if (masked_as(g, a)) return WIDEST_STRIDE;
    bool is_picked = a->layout.count == 1 && g->lanes == 8 && !a->at.holds_halves;
    return is_picked ? size_of(TYPE_INT) / size_of(a->kind) : 1;
}

static const char *join_tests(gang *g, const char *a, const char *b) {
    return *a && *b ? format(g, "%s && %s", a, b) : *a ? a : b;
}

static const char *test_for_neighbours(gang *g, access *a, bool loads) {
    value index = a->at.index;
    size_t size = type_size(a->at.type);
    const char *all_on = g->region->mask ? format(g, "%s == %s", a->bits, bits_of(g, NULL)) : "";
    if (!is_row(a)) return NULL;
    if (index.quotient && loads && masked_as(g, a) && size == 4 && a->at.scale == size) {
        a->first = format(g, "(char *)((ulong)(%s) + (ulong)%s * 4)", a->at.base, index.quotient->first);
        return join_tests(g, index.quotient->holds, g->region->mask ? format(g, "%s & 1", a->bits) : "");
    }
    int64_t step = index.shape.stride * (int64_t)a->at.scale;
    a->stride = step > 0 && step % (int64_t)size == 0 ? (size_t)step / size : 0;
    if (!a->stride || a->stride > (loads && !is_varying(index) ? widest_stride(g, a) : 1)) return NULL;
    if (masked_as(g, a)) all_on = "";
    if (index.kind == TYPE_UINT && !index.shape.is_exact)
        all_on = join_tests(
            g, all_on, format(g, "%s < %s", in_lane(g, index, "0"), in_lane(g, index, format(g, "%u", g->lanes - 1))));
    if (!is_varying(index)) return all_on;
    value expected = define_uniform(g, index.kind, in_lane(g, index, "0"));
    expected.shape = (shape){.kind = SHAPE_LINEAR, .stride = index.shape.stride};
    return join_tests(g, all_on,
                      format(g, "!%s", bits_of(g, compare_values(g, TOKEN_NOT_EQUAL, index, expected).text)));
}

bool is_gathered(place at) {
    value index = at.index;
    if (!index.text || index.quotient) return false;
    size_t size = type_size(at.type), step = (size_t)index.shape.stride * at.scale;
    return is_varying(index) ? step != size : step > WIDEST_STRIDE * size;
}

/* Whether each lane's object is one vector of the gang's size. */
static bool fills_vector(const gang *g, const access *a) { return is_row(a) && a->layout.count == g->lanes; }

/* A tile has more rows than a processor follows, so each asks for what the next tiles will need of it. */
static size_t lookahead(const gang *g, const access *a) {
    enum { GANGS_AHEAD = 4, CACHE_LINE_BYTES = 64 };
    size_t bytes = GANGS_AHEAD * g->lanes * a->stride * type_size(a->at.type);
    return bytes < CACHE_LINE_BYTES ? CACHE_LINE_BYTES : bytes;
}

static access begin_access(gang *g, place at, bool loads) {
    access a = {at, layout_of(g, at.type), .bits = bits_of(g, g->region->mask)};
    a.kind = a.layout.items[0].kind;
    if (!at.index.text) return a;
    a.first = address_in_lane(g, at, at.index, "0");
    a.test = test_for_neighbours(g, &a, loads);
    if (a.test && a.stride && g->walks_tiles && at.type->space == SPACE_GLOBAL && !g->is_seldom_run)
        gang_line(g, "__builtin_prefetch((char *)((ulong)%s + %zu));", a.first, lookahead(g, &a));
    double count = (double)a.layout.count, converting = at.holds_halves ? 2 : 0;
    /* A work-item that runs a loop alone strides through memory, where a gang reads whole lines. */
    if (a.test)
        charge(g, count * (double)(a.stride ? a.stride : 4) + (*a.test ? 2 : 0),
               converting + (g->frequency > 1 && at.type->space == SPACE_GLOBAL ? 3 : 1));
    else
        charge(g,
               g->lanes * (1.5 * (loads && fills_vector(g, &a) ? 1 : count) + is_varying(at.index) +
                           (g->region->mask != NULL) * 0.5),
               converting + (is_vector(at.type) ? 1 : count));
    return a;
}

/* Objects such as uchar4 move as one word. */
static bool is_word(const place *at) {
    return is_vector(at->type) && type_size(at->type) == 4 && at->type->lanes != 3 && at->index.text &&
           !at->holds_halves;
}

/* ---- Loads ---- */

static type_kind loaded_kind(const access *a, size_t leaf) {
    return a->at.holds_halves ? TYPE_FLOAT : a->layout.items[leaf].kind;
}

/* From the text of a vector as it lies in memory. */
static const char *in_lanes(gang *g, const access *a, const char *stored) {
    return a->at.holds_halves   ? widen_halves(g, stored)
           : a->kind < TYPE_INT ? resize_lanes(g, stored, a->kind, TYPE_INT)
                                : stored;
}

static const char *vector_at(gang *g, const access *a, size_t elements) {
    return format(g, "slc_load(%s, %s + %zu)", stored_vector(g, a->kind), a->first, elements * size_of(a->kind));
}

static const char *load_some(gang *g, const access *a, size_t elements, const char *mask) {
    return format(g, "(%s)slc_load_some_%s((char *)((ulong)%s + %zu), %s)", stored_vector(g, a->kind), masked_as(g, a),
                  a->first, elements * size_of(a->kind), mask);
}

/* The vector that begins so many elements after the first lane's. Under a mask, only those of lanes that are on. */
static value load_span(gang *g, const access *a, size_t start) {
    if (!g->region->mask) return define_varying(g, a->kind, vector_at(g, a, start));
    value mask = {.shape = {.kind = SHAPE_VARYING}, .kind = TYPE_INT, .text = g->region->mask};
    const char *pattern =
        format(g, "(%zu + $l) %% %zu ? %u : (%zu + $l) / %zu", start, a->stride, g->lanes, start, a->stride);
    return define_varying(g, a->kind,
                          load_some(g, a, start, shuffle_pair(g, mask, zero_value(g, TYPE_INT), pattern).text));
}

/* A vector whose halves come from two places, so many elements after the first lane's. */
static value load_apart(gang *g, const access *a, size_t low, const char *high) {
    size_t size = size_of(a->kind);
    return define_varying(g, a->kind,
                          format(g, "(%s)slc_load_apart(16, %s + %zu, %s + (%s) * %zu)", stored_vector(g, a->kind),
                                 a->first, low * size, a->first, high, size));
}

/* The lanes that pick their elements out of the same loads. */
static unsigned picking_width(const gang *g, const access *a) {
    return g->region->mask ? g->lanes : shuffling_width(g, a->kind);
}

/* Reads nothing past the last lane's element. */
static const char *load_strided(gang *g, const access *a) {
    size_t width = picking_width(g, a);
    const char *part = format(g, "$l / %zu * %zu", width, width), *own = format(g, "$l %% %zu * %zu", width, a->stride);
    value found = {0};
    for (size_t i = 0; i < a->stride; i++) {
        size_t start = i * width - (i + 1 == a->stride ? a->stride - 1 : 0), end = i * width;
        value span = width < g->lanes ? load_apart(g, a, start, format(g, "%zu", start + width * a->stride))
                                      : load_span(g, a, start);
        const char *earlier = i == 1 ? format(g, "%s + %s", part, own) : "$l";
        const char *pattern = format(g, "%s < %zu ? %s : %s < %zu ? %u + %s + %s - %zu : $l", own, end, earlier, own,
                                     end + width, g->lanes, part, own, start);
        found = i ? shuffle_pair(g, found, span, pattern) : span;
    }
    return found.text;
}

/* The same for chars and shorts. Each half of the lanes picks its own out of one load, into their high bytes. */
static const char *load_picked(gang *g, const access *a) {
    size_t size = size_of(a->kind), step = a->stride * size, span = (g->lanes - 1) * step + size;
    size_t piece = span < 16 ? 8 : 16;
    const char *picks = "";
    for (size_t byte = 0; byte < 4 * g->lanes; byte++) {
        size_t lane = byte / 4, at = lane * step + byte % size;
        picks = format(g, "%s, %zu", picks, lane < g->lanes / 2 ? at : 16 + at - (span - piece));
    }
    return format(g, "(slc_int_x8)((slc_%s_x8)slc_pick(slc_load_apart(%zu, %s, %s + %zu)%s) >> %zu)",
                  is_signed(type_scalar(a->kind)) ? "int" : "uint", piece, a->first, a->first, span - piece, picks,
                  32 - 8 * size);
}

/* For an index that is a quotient. It reads from the first lane's element to that of the last lane that is on. */
static const char *load_repeated(gang *g, const access *a) {
    const quotient *index = a->at.index.quotient;
    if (index->divisor == 2 && picking_width(g, a) < g->lanes) { /* there is enough of it to need no mask */
        value span = load_apart(g, a, 0, index->phase);
        value even = shuffle_pair(g, span, span, "$l / 2 + $l / 4 * 4");
        value odd = shuffle_pair(g, span, span, "($l + 1) / 2 + $l / 4 * 3");
        return format(g, "%s ? %s : %s", index->phase, odd.text, even.text);
    }
    const char *t = vector_type(g, TYPE_INT), *table = format(g, "t%u", ++g->names), *entries = "0";
    for (unsigned i = 1; i < index->divisor + g->lanes; i++) entries = format(g, "%s, %u", entries, i / index->divisor);
    gang_line(g, "static const int %s[] = {%s};", table, entries);
    const char *last = format(g, "(%s + 31 - __builtin_clz(%s)) / %u", index->phase, a->bits, index->divisor);
    value distance = define_varying(g, TYPE_INT, format(g, "slc_load(%s, %s + %s)", t, table, index->phase));
    value span =
        define_varying(g, a->kind, load_some(g, a, 0, format(g, "slc_load(%s, slc_first_lanes + 31 - %s)", t, last)));
    return permute_lanes(g, span, distance).text;
}

static void load_vectors(gang *g, const access *a, leaves chunks) {
    double cost = g->cost, serial_cost = g->serial_cost;
    for (size_t i = 0; i < chunks.count; i++) {
        const char *loaded = !a->stride      ? load_repeated(g, a)
                             : a->stride > 1 ? (a->kind < TYPE_INT ? load_picked : load_strided)(g, a)
                             : g->region->mask && masked_as(g, a) ? load_some(g, a, 0, g->region->mask)
                                                                  : in_lanes(g, a, vector_at(g, a, i * g->lanes));
        gang_line(g, "%s = %s;", chunks.leaf[i].text, loaded);
    }
    g->cost = cost, g->serial_cost = serial_cost; /* already counted */
}

/* Lanes that are off repeat the first that is on. Only a private variable is ever read with none on, and then any
 * lane's copy will do. With a test, or where that is as easy, the result is interleaved. */
static void gather(gang *g, const access *a, leaves to) {
    value index = a->at.index;
    double cost = g->cost, serial_cost = g->serial_cost;
    if (g->region->mask) {
        value safe = define_uniform(
            g, index.kind,
            in_lane(g, copy_value(g, index), format(g, "__builtin_ctz(%s | %uU)", a->bits, 1U << (g->lanes - 1))));
        index = select_value(g, (value){.shape = {.kind = SHAPE_VARYING}, .kind = TYPE_INT, .text = g->region->mask},
                             index, safe);
    }
    for (size_t i = 0; i < to.count && fills_vector(g, a); i++) {
        const char *own = format(g, "slc_load(%s, %s)", stored_vector(g, a->kind),
                                 address_in_lane(g, a->at, index, format(g, "%zu", i)));
        gang_line(g, "%s = %s;", to.leaf[i].text, in_lanes(g, a, own));
    }
    for (size_t i = 0; i < to.count && !fills_vector(g, a); i++) {
        const char *list = "";
        for (size_t lane = 0, element = i * g->lanes; lane < g->lanes; lane++, element++)
            list = format(g, "%s%s%s", list, lane ? ", " : "",
                          leaf_at(g, a, a->test ? element % to.count : i, index,
                                  format(g, "%zu", a->test ? element / to.count : lane)));
        gang_line(g, "%s = %s;", to.leaf[i].text,
                  a->at.holds_halves ? widen_halves(g, format(g, "(%s){%s}", stored_vector(g, a->kind), list))
                                     : format(g, "(%s){%s}", vector_type(g, to.leaf[i].kind), list));
    }
    g->cost = cost, g->serial_cost = serial_cost;
}

static leaves unpack_word(gang *g, place at) {
    leaves parts = make_leaves(g, at.type->lanes);
    const type *t = at.type;
    at.type = type_qualify(g->memory, type_scalar(TYPE_UINT), 0, t->space);
    value word = load_from_memory(g, at).leaf[0];
    for (size_t i = 0; i < parts.count; i++)
        parts.leaf[i] = convert_value(
            g, gang_arithmetic(g, TOKEN_SHIFT_RIGHT, word, known_value(g, TYPE_INT, i * type_bits(t))), t->kind);
    return parts;
}

static value load_uniform(gang *g, const access *a, size_t leaf) {
    const char *loaded = leaf_at(g, a, leaf, a->at.index, "");
    g->printer->converts_halves |= a->at.holds_halves;
    charge(g, 1, is_vector(a->at.type) ? 1.0 / (double)a->layout.count : 1);
    return define_uniform(g, loaded_kind(a, leaf),
                          a->at.holds_halves ? format(g, "slc_widen4((slc_halves4){%s})[0]", loaded) : loaded);
}

leaves load_from_memory(gang *g, place at) {
    if (is_word(&at)) return unpack_word(g, at);
    access a = begin_access(g, at, true);
    leaves found = make_leaves(g, a.layout.count);
    for (size_t i = 0; i < found.count; i++)
        found.leaf[i] = at.index.text ? define_varying(g, loaded_kind(&a, i), "{0}") : load_uniform(g, &a, i);
    if (!at.index.text) return found;
    if (!a.test) {
        gather(g, &a, found);
        return fills_vector(g, &a) ? deinterleave(g, found.leaf, found.count) : found;
    }
    if (*a.test) open_brace(g->printer, "if (__builtin_expect(%s, 1)) ", a.test);
    load_vectors(g, &a, found);
    if (*a.test) {
        print_else(g->printer);
        gather(g, &a, found);
        close_brace(g->printer);
    }
    return found.count > 1 ? deinterleave(g, found.leaf, found.count) : found;
}

/* ---- Stores ---- */

static const char *as_stored(gang *g, const access *a, value v) {
    if (a->at.holds_halves) return narrow_floats(g, v, format(g, "%d", a->at.rounding));
    v = gang_spread(g, v);
    return a->kind < TYPE_INT ? resize_lanes(g, v.text, TYPE_INT, a->kind) : v.text;
}

static void store_vectors(gang *g, const access *a, leaves values) {
    const char *as = masked_as(g, a);
    if (as && g->region->mask) {
        gang_line(g, "slc_store_some_%s(%s, %s, (slc_%s)%s);", as, a->first, g->region->mask, as,
                  gang_spread(g, values.leaf[0]).text);
        return;
    }
    const value *chunks = values.count > 1 ? interleave(g, values) : values.leaf;
    g->cost -= values.transposing_cost;
    for (size_t i = 0; i < values.count; i++) {
        const char *stored = as_stored(g, a, chunks[i]);
        gang_line(g, "%s = %s;", vector_at(g, a, i * g->lanes), stored);
    }
}

/* What is stored, where that is not the value itself. */
static value stored_leaf(gang *g, const access *a, value v) {
    if (!a->at.holds_halves) return v;
    return define_varying(g, TYPE_USHORT, resize_lanes(g, as_stored(g, a, v), TYPE_USHORT, TYPE_INT));
}

static void scatter(gang *g, const access *a, leaves values) {
    value index = to_array(g, a->at.index);
    leaves arrays = make_leaves(g, values.count);
    for (size_t i = 0; i < values.count; i++) arrays.leaf[i] = to_array(g, stored_leaf(g, a, values.leaf[i]));
    open_lanes(g);
    for (size_t i = 0; i < values.count; i++)
        gang_line(g, "%s = %s;", leaf_at(g, a, i, index, "slc_lane"), in_lane(g, arrays.leaf[i], "slc_lane"));
    close_brace(g->printer);
}

static void pack_word(gang *g, place at, leaves parts) {
    value word = known_value(g, TYPE_UINT, 0);
    for (size_t i = 0; i < parts.count; i++) {
        value part = convert_value(g, convert_value(g, parts.leaf[i], type_as_unsigned(at.type)->kind), TYPE_UINT);
        word = gang_arithmetic(
            g, '|', word, gang_arithmetic(g, TOKEN_SHIFT_LEFT, part, known_value(g, TYPE_INT, i * type_bits(at.type))));
    }
    at.type = type_scalar(TYPE_UINT);
    store_to_memory(g, at, (leaves){.count = 1, .leaf = &word});
}

void store_to_memory(gang *g, place at, leaves values) {
    if (is_word(&at)) {
        pack_word(g, at, values);
        return;
    }
    access a = begin_access(g, at, false);
    if (!at.index.text) { /* the last lane that is on wins, as if they took turns */
        const char *last = format(g, "(31 - __builtin_clz(%s))", a.bits);
        for (size_t i = 0; i < values.count; i++) {
            value stored = copy_value(g, stored_leaf(g, &a, values.leaf[i]));
            gang_line(g, "%s = %s;", leaf_at(g, &a, i, at.index, ""), in_lane(g, stored, last));
        }
    } else if (!a.test) {
        scatter(g, &a, values);
    } else if (!*a.test) {
        store_vectors(g, &a, values);
    } else {
        open_brace(g->printer, "if (__builtin_expect(%s, 1)) ", a.test);
        store_vectors(g, &a, values);
        print_else(g->printer);
        scatter(g, &a, values);
        close_brace(g->printer);
    }
}
