/* Where a gang keeps its variables, and how it finds the parts of an object. */
#include "lang/cpu/gang.h"

#include "base/arguments.h"

/* ---- Leaves ---- */

size_t count_leaves(const type *t) {
    if (t->kind == TYPE_ARRAY) return t->length * count_leaves(t->element);
    if (t->kind != TYPE_RECORD) return t->kind == TYPE_VOID ? 0 : t->lanes;
    size_t count = 0;
    for (size_t i = 0; i < t->record->members.count && count <= MOST_LEAVES; i++)
        count += count_leaves(t->record->members.items[i].type);
    return t->record->is_union ? MOST_LEAVES + 1 : count;
}

static void add_leaves(gang *g, layout *to, const type *t, size_t offset) {
    if (t->kind == TYPE_ARRAY) {
        for (size_t i = 0; i < t->length; i++) add_leaves(g, to, t->element, offset + i * type_size(t->element));
    } else if (t->kind == TYPE_RECORD) {
        for (size_t i = 0; i < t->record->members.count; i++)
            add_leaves(g, to, t->record->members.items[i].type, offset + t->record->members.items[i].offset);
    } else {
        for (size_t i = 0; i < count_leaves(t); i++)
            LIST_ADD(g->memory, *to, ((leaf_layout){leaf_kind(t), offset + i * type_size(type_scalar(leaf_kind(t)))}));
    }
}

layout layout_of(gang *g, const type *t) {
    if (count_leaves(t) > MOST_LEAVES) give_up(g);
    layout made = {0};
    add_leaves(g, &made, t, 0);
    return made;
}

leaves make_leaves(gang *g, size_t count) {
    return (leaves){count, .leaf = arena_take(g->memory, count * sizeof(value))};
}

/* ---- Variables ---- */

void prepare_variables(gang *g) {
    const function *flat = g->version->flat;
    g->variables = arena_take(g->memory, flat->variables.count * sizeof *g->variables);
    for (size_t i = 0; i < flat->variables.count; i++) {
        const variable *v = flat->variables.items[i];
        gang_variable *kept = &g->variables[i];
        if (!is_per_item(g->version, v)) continue;
        if (v->is_addressed || count_leaves(v->type) > MOST_LEAVES) {
            kept->storage = STORAGE_MEMORY;
            continue;
        }
        kept->layout = layout_of(g, v->type);
        kept->leaf = make_leaves(g, kept->layout.count).leaf;
        for (size_t leaf = 0; leaf < kept->layout.count; leaf++)
            kept->leaf[leaf] =
                (value){.kind = kept->layout.items[leaf].kind, .text = format(g, "g%zu_%zu_%s", i, leaf, v->name)};
    }
}

const char *storage_name(gang *g, const variable *v) {
    return format(g, "%sg%u_%s", g->version->lifetimes[v->id].crosses ? "slc_frame->" : "", v->id, v->name);
}

static void widen_shape(gang *g, shape *kept, shape seen) {
    shape joined = seen;
    if (kept->kind != SHAPE_UNSET) {
        bool is_same = kept->kind == seen.kind && kept->stride == seen.stride && seen.kind != SHAPE_VARYING;
        /* A guess follows the latest store, since programs use one variable for several addresses. */
        int64_t likely = seen.kind == SHAPE_UNIFORM                    ? kept->stride
                         : kept->kind == SHAPE_UNIFORM || kept->stride ? seen.stride
                                                                       : 0;
        joined = is_same ? (shape){seen.kind, seen.stride, kept->is_aligned && seen.is_aligned,
                                   .is_exact = kept->is_exact && seen.is_exact}
                         : (shape){.kind = SHAPE_VARYING, .stride = likely};
    }
    g->has_learned |= joined.kind != kept->kind || joined.is_aligned != kept->is_aligned ||
                      joined.is_exact != kept->is_exact || !joined.stride != !kept->stride;
    *kept = joined;
}

void forget_guesses(gang *g) {
    for (size_t i = 0; i < g->version->flat->variables.count; i++)
        for (size_t leaf = 0; leaf < g->variables[i].layout.count; leaf++) {
            shape *kept = &g->variables[i].leaf[leaf].shape;
            if (kept->kind == SHAPE_VARYING) kept->stride = kept->stride != 0;
        }
}

/* ---- Places ---- */

/* As in variable_declaration: programs load vectors from arrays of scalars. */
size_t copy_alignment(const variable *v) {
    size_t least = v->type->kind == TYPE_ARRAY && v->is_addressed ? 16 : 1;
    return round_up(round_up(least, v->alignment), type_natural_alignment(v->type));
}

place place_of_variable(gang *g, const variable *v) {
    if (!is_per_item(g->version, v))
        return (place){
            .type = v->type,
            .base = format(g, "(char *)%s%s", v->type->space == SPACE_LOCAL ? "" : "&", variable_name(g->printer, v))};
    if (g->variables[v->id].storage != STORAGE_MEMORY) return (place){.type = v->type, .variable = v};
    value lane = {{.kind = SHAPE_LINEAR, .stride = 1, .is_exact = true}, TYPE_LONG, .text = "0L"};
    return (place){.type = v->type,
                   .base = format(g, "(char *)%s", storage_name(g, v)),
                   .index = lane,
                   .scale = round_up(type_size(v->type), copy_alignment(v))};
}

place place_at(gang *g, value pointer, const type *t) {
    if (is_uniform(pointer)) return (place){.type = t, .base = format(g, "(char *)%s", pointer.text)};
    return (place){.type = t, .base = "0UL", .index = pointer, .scale = 1};
}

size_t leaves_before(const node *selector) {
    if (selector->kind == NODE_LANE) return selector->integer;
    size_t count = 0;
    for (size_t i = 0; i < selector->integer; i++)
        count += count_leaves(selector->child[0]->type->record->members.items[i].type);
    return count;
}

place part_of_place(gang *g, place whole, const node *selector) {
    if (whole.variable)
        whole.first += leaves_before(selector);
    else if (selector->kind == NODE_LANE)
        whole.base = format(g, "%s + %zu", whole.base, selector->integer * type_size(selector->type));
    else
        whole.base = format(g, "%s + %zu", whole.base, whole.type->record->members.items[selector->integer].offset);
    whole.type = selector->type;
    return whole;
}

value scaled_offset(gang *g, value index, size_t scale) {
    /* An index that overflowed would point outside any object. */
    if (index.kind == TYPE_INT) index.shape.is_exact = true;
    index = convert_value(g, index, TYPE_ULONG);
    return scale == 1 ? index : gang_arithmetic(g, '*', index, known_value(g, TYPE_ULONG, scale));
}

static place step_in_variable(gang *g, place first, value index) {
    gang_variable *kept = &g->variables[first.variable->id];
    size_t size = count_leaves(first.type);
    if (index.is_known) {
        if (index.known >= MOST_LEAVES || first.first + (index.known + 1) * size > kept->layout.count) give_up(g);
        first.first += index.known * size;
        return first;
    }
    if (kept->storage == STORAGE_SEPARATE) {
        kept->storage = STORAGE_ARRAY;
        for (size_t i = 1; i < kept->layout.count; i++)
            if (kept->layout.items[i].kind != kept->layout.items[0].kind) kept->storage = STORAGE_MEMORY;
        g->has_learned = true;
    }
    index = convert_value(g, index, TYPE_INT);
    if (size > 1) index = gang_arithmetic(g, '*', index, known_value(g, TYPE_INT, size));
    first.index = first.index.text ? gang_arithmetic(g, '+', first.index, index) : index;
    return first;
}

place step_place(gang *g, place first, value index) {
    if (first.variable) return step_in_variable(g, first, index);
    size_t size = type_size(first.type);
    if (is_uniform(index)) {
        first.base = format(g, "%s + (long)%s * %zu", first.base, copy_value(g, index).text, size);
    } else if (!first.index.text) {
        first.index = index;
        first.scale = size;
    } else {
        value before = scaled_offset(g, first.index, first.scale);
        first.index = gang_arithmetic(g, '+', before, scaled_offset(g, index, size));
        first.scale = 1;
    }
    return first;
}

value address_of_place(gang *g, place at) {
    if (at.variable) give_up(g); /* a variable whose address is taken is in memory */
    value base = define_uniform(g, TYPE_ULONG, format(g, "(ulong)(%s)", at.base));
    return at.index.text ? gang_arithmetic(g, '+', base, scaled_offset(g, at.index, at.scale)) : base;
}

/* ---- Reading and writing ---- */

/* In an array of vectors, each lane has its own column. */
static place in_columns(gang *g, place at, size_t leaf, type_kind kind) {
    value lane = {{.kind = SHAPE_LINEAR, .stride = 1}, TYPE_INT, .text = "0"};
    value index = gang_arithmetic(
        g, '+', gang_spread(g, gang_arithmetic(g, '*', at.index, known_value(g, TYPE_INT, g->lanes))), lane);
    index.shape.stride = 0;
    const type *t = type_scalar(kind < TYPE_INT ? TYPE_INT : kind);
    return (place){.type = t,
                   .base = format(g, "(char *)&%s[%zu]", storage_name(g, at.variable), leaf),
                   .index = index,
                   .scale = type_size(t)};
}

/* For a uniform index. */
static value leaf_in_variable(gang *g, place at, size_t leaf) {
    const gang_variable *kept = &g->variables[at.variable->id];
    value v = kept->leaf[leaf];
    if (kept->storage == STORAGE_SEPARATE) return v;
    const char *name =
        format(g, "%s[%zu + %s]", storage_name(g, at.variable), leaf, at.index.text ? at.index.text : "0");
    return (value){.shape = {.kind = SHAPE_VARYING}, .kind = v.kind, .text = name};
}

leaves load_place(gang *g, place at) {
    if (at.type->qualifiers & QUALIFIER_VOLATILE) give_up(g); /* lanes cannot wait for one another */
    if (!at.variable) return (at.is_register ? load_register : load_from_memory)(g, at);
    leaves found = make_leaves(g, count_leaves(at.type));
    for (size_t i = 0; i < found.count; i++) {
        value v = leaf_in_variable(g, at, at.first + i);
        if (!is_uniform(at.index))
            v.text = gang_spread(g, load_from_memory(g, in_columns(g, at, at.first + i, v.kind)).leaf[0]).text;
        if (v.shape.kind == SHAPE_UNSET) v.shape = (shape){.kind = SHAPE_UNIFORM, .is_exact = true};
        found.leaf[i] = v;
    }
    /* In a loop, it is better to have been transposed once outside. */
    const gang_variable *kept = &g->variables[at.variable->id];
    if (found.count == kept->initial.count && kept->frequency == g->frequency)
        found.interleaved = kept->initial.interleaved;
    if (found.count != 1 || kept->initial.count != 1) return found;
    value *only = found.leaf, *first = kept->initial.leaf;
    only->quotient = first->quotient, only->all = first->all, only->none = first->none;
    return found;
}

void store_leaf(gang *g, place at, size_t leaf, value v, bool is_masked) {
    gang_variable *kept = &g->variables[at.variable->id];
    if (kept->storage == STORAGE_SEPARATE) {
        widen_shape(g, &kept->leaf[leaf].shape, v.shape);
        if (is_masked)
            widen_shape(g, &kept->leaf[leaf].shape,
                        (shape){.kind = SHAPE_VARYING, .stride = kept->leaf[leaf].shape.stride});
        kept->leaf[leaf].is_known = v.is_known && !at.variable->is_changed;
        kept->leaf[leaf].known = v.known;
    }
    if (is_masked && !kept->is_blended) kept->is_blended = true, g->has_learned |= kept->storage == STORAGE_ARRAY;
    value to = leaf_in_variable(g, at, leaf);
    if (is_masked)
        v = select_value(g, (value){.shape = {.kind = SHAPE_VARYING}, .kind = TYPE_INT, .text = g->region->mask}, v,
                         to);
    if (is_varying(to)) v = gang_spread(g, v);
    gang_line(g, "%s = %s;", to.text, v.text);
}

/* Whether a lane that is off may yet read it. */
static bool outlives_region(const gang *g, const variable *v) {
    const lifetime *life = &g->version->lifetimes[v->id];
    const region *r = g->region;
    return life->home < r->owns_from && (life->last_use >= r->closed_at || life->home < r->loop);
}

void store_place(gang *g, place at, leaves values) {
    if (at.type->qualifiers & QUALIFIER_VOLATILE) give_up(g);
    if (!at.variable) {
        at.is_register ? store_register(g, at, values.leaf[0]) : store_to_memory(g, at, values);
        return;
    }
    bool is_masked = g->region->mask && outlives_region(g, at.variable);
    for (size_t i = 0; i < values.count; i++) {
        if (is_uniform(at.index)) {
            store_leaf(g, at, at.first + i, values.leaf[i], is_masked);
        } else {
            place column = in_columns(g, at, at.first + i, values.leaf[i].kind);
            value v = convert_value(g, values.leaf[i], column.type->kind);
            store_to_memory(g, column, (leaves){1, .leaf = &v});
        }
    }
}
