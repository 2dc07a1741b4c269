/* A gang's loads and stores: once if all lanes have one address, as vectors if their addresses are neighbours,
 * and otherwise lane by lane. Lanes that are off never touch memory. */
#include "lang/cpu/gang.h"

/* One access, of all the leaves of an object. */
typedef struct access {
    place at;
    layout layout;
    const char *bits;  /* of the lanes that are on */
    const char *first; /* the first lane's address */
    const char *test;  /* whether whole vectors can be moved; NULL if never, and "" if always */
} access;

static size_t size_of(type_kind kind) { return type_size(type_scalar(kind)); }

/* As it lies in memory. */
static const char *stored_vector(gang *g, type_kind kind) {
    return format(g, "slc_%s_x%u", type_kind_name(kind == TYPE_BOOL ? TYPE_UCHAR : kind), g->lanes);
}

static const char *convert_text(gang *g, const char *vector, type_kind to) {
    return format(g, "__builtin_convertvector(%s, %s)", vector, stored_vector(g, to));
}

/* gcc converts well only between neighbouring widths. */
static const char *resize(gang *g, const char *vector, type_kind from, type_kind to) {
    if (size_of(from) == size_of(to)) return vector;
    if (size_of(from) == 1 || size_of(to) == 1)
        vector = convert_text(g, vector, from == TYPE_CHAR ? TYPE_SHORT : TYPE_USHORT);
    return convert_text(g, vector, to);
}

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

static bool is_pair(const access *a) {
    return a->layout.count == 2 && a->layout.items[0].kind == a->layout.items[1].kind &&
           a->layout.items[0].kind >= TYPE_INT && type_size(a->at.type) == 2 * size_of(a->layout.items[0].kind);
}

/* What the functions for a masked access of this one's size are named after; NULL if there are none, or no mask. */
static const char *masked_as(gang *g, const access *a) {
    type_kind kind = a->layout.items[0].kind;
    if (!g->region->mask || a->layout.count > 1 || kind < TYPE_INT) return NULL;
    return format(g, "%s_x%u", size_of(kind) == 8 ? "double" : "float", g->lanes);
}

static const char *join_tests(gang *g, const char *a, const char *b) {
    return *a && *b ? format(g, "%s && %s", a, b) : *a ? a : b;
}

static const char *test_for_neighbours(gang *g, const access *a) {
    value index = a->at.index;
    size_t size = type_size(a->at.type);
    if (a->layout.count == 1 ? size != size_of(a->layout.items[0].kind) : !is_pair(a)) return NULL;
    const char *all_on = g->region->mask && !masked_as(g, a) ? format(g, "%s == %s", a->bits, bits_of(g, NULL)) : "";
    if (!is_varying(index) && index.shape.stride * (int64_t)a->at.scale != (int64_t)size) return NULL;
    if (is_varying(index) && (!index.shape.may_step || a->at.scale != size)) return NULL;
    if (index.kind == TYPE_UINT && !index.shape.is_exact)
        all_on = join_tests(
            g, all_on, format(g, "%s < %s", in_lane(g, index, "0"), in_lane(g, index, format(g, "%u", g->lanes - 1))));
    if (!is_varying(index)) return all_on;
    value expected = define_uniform(g, index.kind, in_lane(g, index, "0"));
    expected.shape = (shape){.kind = SHAPE_LINEAR, .stride = 1};
    return join_tests(g, all_on,
                      format(g, "!%s", bits_of(g, compare_values(g, TOKEN_NOT_EQUAL, index, expected).text)));
}

static access begin_access(gang *g, place at) {
    access a = {at, layout_of(g, at.type), bits_of(g, g->region->mask), NULL, NULL};
    if (!at.index.text) return a;
    a.first = address_in_lane(g, at, at.index, "0");
    a.test = test_for_neighbours(g, &a);
    double count = (double)a.layout.count;
    /* A work-item that runs a loop alone strides through memory, where a gang reads whole lines. */
    if (a.test)
        charge(g, count * count + (*a.test ? 2 : 0), g->frequency > 1 && at.type->space == SPACE_GLOBAL ? 3 : 1);
    else
        charge(g, g->lanes * (1.5 * count + is_varying(at.index) + (g->region->mask != NULL) * 0.5),
               is_vector(at.type) ? 1 : count);
    return a;
}

/* Objects such as uchar4 move as one word. */
static bool is_word(const place *at) {
    return is_vector(at->type) && type_size(at->type) == 4 && at->type->lanes != 3 && at->index.text;
}

static const char *shuffle(gang *g, type_kind kind, const char *a, const char *b, const char *pattern) {
    return format(g, "slc_shuffle(%s, %s, %s, %s)", vector_type(g, size_of(kind) == 8 ? TYPE_LONG : TYPE_INT), a, b,
                  for_lanes(g, pattern));
}

/* ---- Loads ---- */

static void load_vectors(gang *g, const access *a, leaves to) {
    type_kind kind = a->layout.items[0].kind;
    const char *t = stored_vector(g, kind), *low = format(g, "slc_load(%s, %s)", t, a->first);
    if (masked_as(g, a)) low = format(g, "(%s)slc_load_some_%s(%s, %s)", t, masked_as(g, a), a->first, g->region->mask);
    if (to.count == 1) {
        gang_line(g, "%s = %s;", to.leaf[0].text, resize(g, low, kind, kind < TYPE_INT ? TYPE_INT : kind));
        return;
    }
    low = define_varying(g, kind, low).text;
    const char *high = define_varying(g, kind, format(g, "slc_load(%s, %s + sizeof(%s))", t, a->first, t)).text;
    for (size_t i = 0; i < 2; i++)
        gang_line(g, "%s = %s;", to.leaf[i].text, shuffle(g, kind, low, high, i ? "2 * $l + 1" : "2 * $l"));
}

/* Lanes that are off repeat the first that is on. Only a private variable is ever read with none on, and then any
 * lane's copy will do. */
static void gather(gang *g, const access *a, leaves to) {
    value index = a->at.index;
    double cost = g->cost, serial_cost = g->serial_cost;
    if (g->region->mask) {
        value safe = define_uniform(
            g, index.kind,
            in_lane(g, copy_value(g, index), format(g, "__builtin_ctz(%s | %u)", a->bits, 1U << (g->lanes - 1))));
        index = select_value(g, (value){.shape = {.kind = SHAPE_VARYING}, .kind = TYPE_INT, .text = g->region->mask},
                             index, safe);
    }
    for (size_t i = 0; i < to.count; i++)
        gang_line(g, "%s = (%s){%s};", to.leaf[i].text, vector_type(g, to.leaf[i].kind),
                  for_lanes(g, leaf_at(g, a, i, index, "$l")));
    g->cost = cost, g->serial_cost = serial_cost; /* already counted */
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

leaves load_from_memory(gang *g, place at) {
    if (is_word(&at)) return unpack_word(g, at);
    access a = begin_access(g, at);
    leaves found = make_leaves(g, a.layout.count);
    for (size_t i = 0; i < found.count; i++) {
        type_kind kind = a.layout.items[i].kind;
        found.leaf[i] =
            at.index.text ? define_varying(g, kind, "{0}") : define_uniform(g, kind, leaf_at(g, &a, i, at.index, ""));
    }
    if (!at.index.text) {
        charge(g, (double)found.count, (double)found.count);
    } else if (!a.test) {
        gather(g, &a, found);
    } else if (!*a.test) {
        load_vectors(g, &a, found);
    } else {
        open_brace(g->printer, "if (__builtin_expect(%s, 1)) ", a.test);
        load_vectors(g, &a, found);
        print_else(g->printer);
        gather(g, &a, found);
        close_brace(g->printer);
    }
    return found;
}

/* ---- Stores ---- */

static void store_vectors(gang *g, const access *a, leaves values) {
    type_kind kind = a->layout.items[0].kind;
    const char *t = stored_vector(g, kind), *even = gang_spread(g, values.leaf[0]).text;
    const char *as = masked_as(g, a);
    if (as) {
        gang_line(g, "slc_store_some_%s(%s, %s, (slc_%s)%s);", as, a->first, g->region->mask, as, even);
        return;
    }
    if (values.count == 1) {
        gang_line(g, "slc_store(%s, %s, %s);", t, a->first, resize(g, even, kind < TYPE_INT ? TYPE_INT : kind, kind));
        return;
    }
    const char *odd = gang_spread(g, values.leaf[1]).text;
    for (unsigned half = 0; half < 2; half++)
        gang_line(g, "slc_store(%s, %s + %u * sizeof(%s), %s);", t, a->first, half, t,
                  shuffle(g, kind, even, odd, format(g, "$l / 2 + $l %% 2 * %u + %u", g->lanes, half * g->lanes / 2)));
}

static void scatter(gang *g, const access *a, leaves values) {
    value index = to_array(g, a->at.index);
    leaves arrays = make_leaves(g, values.count);
    for (size_t i = 0; i < values.count; i++) arrays.leaf[i] = to_array(g, values.leaf[i]);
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
    store_to_memory(g, at, (leaves){1, &word});
}

void store_to_memory(gang *g, place at, leaves values) {
    if (is_word(&at)) {
        pack_word(g, at, values);
        return;
    }
    access a = begin_access(g, at);
    if (!at.index.text) { /* the last lane that is on wins, as if they took turns */
        const char *last = format(g, "(31 - __builtin_clz(%s))", a.bits);
        for (size_t i = 0; i < values.count; i++)
            gang_line(g, "%s = %s;", leaf_at(g, &a, i, at.index, ""), in_lane(g, copy_value(g, values.leaf[i]), last));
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
