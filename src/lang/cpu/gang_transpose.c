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

value every_other(gang *g, const value pair[2], unsigned first) {
    return shuffle_pair(g, pair[0], pair[1], first ? "2 * $l + 1" : "2 * $l");
}

leaves deinterleave(gang *g, value *chunks, size_t count) {
    double cost = g->cost;
    leaves made = make_leaves(g, count), next = make_leaves(g, count);
    memcpy(made.leaf, chunks, count * sizeof *chunks);
    for (size_t done = 1; done < count; done *= 2) {
        for (size_t i = 0; i < count; i++) next.leaf[i] = every_other(g, made.leaf + 2 * i % count, i >= count / 2);
        memcpy(made.leaf, next.leaf, count * sizeof *chunks);
    }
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
    size_t count = values.count;
    value *made = arena_copy(g->memory, values.leaf, count * sizeof *made), *next = make_leaves(g, count).leaf;
    for (size_t done = 1; done < count; done *= 2) {
        for (size_t i = 0; i < count; i++)
            next[i] = shuffle_pair(g, made[i / 2], made[count / 2 + i / 2],
                                   format(g, "$l / 2 + $l %% 2 * %u + %zu", g->lanes, i % 2 * g->lanes / 2));
        memcpy(made, next, count * sizeof *made);
    }
    return made;
}
