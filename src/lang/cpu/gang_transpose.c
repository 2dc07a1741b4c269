/* Between the two ways to hold a gang's vectors, such as eight float4: a register for each component, which is what its
 * leaves are, and *interleaved*, as they lie in memory. */
#include "lang/cpu/gang.h"

#include <string.h>

value shuffle_pair(gang *g, value a, value b, const char *pattern) {
    charge(g, 1.5, 0);
    a = gang_spread(g, a), b = gang_spread(g, b);
    const char *indexes = vector_type(g, type_bits(type_scalar(a.kind)) == 64 ? TYPE_LONG : TYPE_INT);
    return define_varying(g, a.kind,
                          format(g, "slc_shuffle(%s, %s, %s, %s)", indexes, a.text, b.text, for_lanes(g, pattern)));
}

/* AVX2 takes one instruction to shuffle within the halves of two registers, or to move whole halves, and three for
 * anything else. So there each half transposes its own work-items. This gives the lanes that are treated as one. */
unsigned shuffling_width(const gang *g, type_kind kind) {
    size_t size = type_bits(type_scalar(kind)) == 64 ? 8 : 4;
    return vector_bytes(g->printer) == 32 && size * g->lanes == 32 ? g->lanes / 2 : g->lanes;
}

static void swap_halves(gang *g, value a, value b, value *lows, value *highs) {
    *lows = shuffle_pair(g, a, b, format(g, "$l + $l / %u * %u", g->lanes / 2, g->lanes / 2));
    *highs = shuffle_pair(g, a, b, format(g, "$l + ($l / %u + 1) * %u", g->lanes / 2, g->lanes / 2));
}

/* Each `width` lanes of `count` registers, which are no more than that. Zipping undoes unzipping. */
static void transpose(gang *g, value *registers, size_t count, unsigned width, bool zips) {
    value *next = make_leaves(g, count).leaf;
    const char *start = format(g, "$l / %u * %u", width, width), *lane = format(g, "($l %% %u)", width);
    for (size_t done = 1; done < count; done *= 2) {
        for (size_t i = 0; i < count; i++)
            next[i] = zips ? shuffle_pair(g, registers[i / 2], registers[count / 2 + i / 2],
                                          format(g, "%s + %s / 2 + $l %% 2 * %u + %zu", start, lane, g->lanes,
                                                 i % 2 * width / 2))
                           : shuffle_pair(g, registers[2 * i % count], registers[2 * i % count + 1],
                                          format(g, "%s + 2 * $l %% %u + %s / %u * %u + %d", start, width, lane,
                                                 width / 2, g->lanes, i >= count / 2));
        memcpy(registers, next, count * sizeof *next);
    }
}

leaves deinterleave(gang *g, value *chunks, size_t count) {
    double cost = g->cost;
    unsigned width = shuffling_width(g, chunks[0].kind);
    size_t side = count < width ? count : width, blocks = count / side;
    leaves made = make_leaves(g, count);
    value *pieces = arena_copy(g->memory, chunks, count * sizeof *chunks);
    for (size_t i = 0; width < g->lanes && i < count / 2; i++)
        swap_halves(g, chunks[i], chunks[count / 2 + i], &pieces[2 * i], &pieces[2 * i + 1]);
    for (size_t i = 0; i < count; i++) made.leaf[i] = pieces[i % side * blocks + i / side];
    for (size_t first = 0; first < count; first += side) transpose(g, made.leaf + first, side, width, false);
    made.interleaved = chunks;
    made.transposing_cost = g->cost - cost;
    return made;
}

/* One vector for all lanes. */
static value *repeat(gang *g, leaves values) {
    value *chunks = make_leaves(g, values.count).leaf;
    bool is_splat = true;
    for (size_t i = 1; i < values.count; i++) is_splat &= !strcmp(values.leaf[i].text, values.leaf[0].text);
    if (is_splat) return values.leaf;
    for (size_t i = 0; i < values.count; i++) {
        const char *list = "";
        for (size_t lane = 0; lane < g->lanes; lane++)
            list = format(g, "%s%s%s", list, lane ? ", " : "", values.leaf[(i * g->lanes + lane) % values.count].text);
        chunks[i] = define_varying(g, values.leaf[0].kind, format(g, "{%s}", list));
    }
    return chunks;
}

value *interleave(gang *g, leaves values) {
    if (values.interleaved) return values.interleaved;
    if (are_uniform(values)) return repeat(g, values);
    unsigned width = shuffling_width(g, values.leaf[0].kind);
    size_t count = values.count, side = count < width ? count : width, blocks = count / side;
    value *made = arena_copy(g->memory, values.leaf, count * sizeof *made), *pieces = make_leaves(g, count).leaf;
    for (size_t first = 0; first < count; first += side) transpose(g, made + first, side, width, true);
    for (size_t i = 0; i < count; i++) pieces[i % side * blocks + i / side] = made[i];
    if (width == g->lanes) return pieces;
    for (size_t i = 0; i < count / 2; i++)
        swap_halves(g, pieces[2 * i], pieces[2 * i + 1], &made[i], &made[count / 2 + i]);
    return made;
}
