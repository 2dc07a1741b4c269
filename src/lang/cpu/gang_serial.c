/* What a gang does a lane at a time: calls that have no vector form, and statements that are quicker so. */
#include "lang/cpu/gang.h"

void open_lanes(gang *g) {
    if (g->region->mask)
        open_brace(g->printer, "slc_each(%s) ", bits_of(g, g->region->mask));
    else
        open_brace(g->printer, "for (int slc_lane = 0; slc_lane < %u; slc_lane++) ", g->lanes);
}

static value new_array(gang *g, type_kind kind) {
    value array = {.shape = {.kind = SHAPE_VARYING}, .kind = kind, .text = format(g, "t%u", ++g->names)};
    gang_line(g, "%s %s[%u] = {0};", scalar_type(g, kind < TYPE_INT ? TYPE_INT : kind), array.text, g->lanes);
    return array;
}

value to_array(gang *g, value v) {
    if (!is_varying(v)) return v;
    value array = new_array(g, v.kind);
    gang_line(g, "slc_store(%s, %s, %s);", vector_type(g, v.kind), array.text, v.text);
    return array;
}

static value from_array(gang *g, value array) {
    return define_varying(g, array.kind, format(g, "slc_load(%s, %s)", vector_type(g, array.kind), array.text));
}

/* For lanes that were unrolled, whose results then meet in registers. A load of their separate stores would stall. */
static value from_lanes(gang *g, value array) {
    return define_varying(g, array.kind, format(g, "{%s}", for_lanes(g, in_lane(g, array, "$l"))));
}

/* An lvalue for one leaf of a C variable. */
static const char *leaf_of(gang *g, const char *name, leaf_layout leaf) {
    return scalar_at(g, leaf.kind, format(g, "(char *)&%s + %zu", name, leaf.offset));
}

/* Declares a C variable with one lane's value. */
static void declare_for_lane(gang *g, const type *t, const char *name, const value *arrays) {
    const char *declared = declaration(g->printer, t, name);
    if (is_scalar(t)) {
        gang_line(g, "%s = (%s)%s;", declared, declaration(g->printer, t, ""), in_lane(g, arrays[0], "slc_lane"));
        return;
    }
    gang_line(g, "%s;", declared);
    layout parts = layout_of(g, t);
    for (size_t i = 0; i < parts.count; i++)
        gang_line(g, "%s = %s;", leaf_of(g, name, parts.items[i]), in_lane(g, arrays[i], "slc_lane"));
}

static void keep_from_lane(gang *g, const type *t, const char *name, const value *arrays) {
    layout parts = layout_of(g, t);
    for (size_t i = 0; i < parts.count; i++)
        gang_line(g, "%s = %s;", in_lane(g, arrays[i], "slc_lane"),
                  is_scalar(t) ? format(g, "(%s)%s", scalar_type(g, parts.items[i].kind), name)
                               : leaf_of(g, name, parts.items[i]));
}

/* ---- Calls ---- */

leaves call_in_lanes(gang *g, const function *f, leaves *arguments, const place *pointees) {
    bool is_once = !(f->effects & (EFFECT_WRITES | EFFECT_ORDERED));
    double moves = 0;
    g->has_scalar_code |= !f->is_instruction && !f->is_out_of_line && !f->gang_form;
    for (size_t i = 0; i < f->parameter_count; i++) {
        leaves given = arguments[i];
        arguments[i] = make_leaves(g, given.count);
        for (size_t j = 0; j < given.count; j++) {
            is_once &= is_uniform(given.leaf[j]);
            moves += is_varying(given.leaf[j]);
            arguments[i].leaf[j] = to_array(g, given.leaf[j]);
        }
    }
    layout parts = layout_of(g, f->result);
    leaves results = make_leaves(g, parts.count);
    for (size_t i = 0; i < parts.count; i++)
        results.leaf[i] = is_once ? define_uniform(g, parts.items[i].kind, "0") : new_array(g, parts.items[i].kind);
    if (is_once) {
        open_brace(g->printer, "%s", "");
    } else if (f->is_instruction) { /* left whole, this loop becomes that one instruction */
        put_lines(g->printer, "#ifndef __clang__\n#pragma GCC unroll 1\n#endif\n");
        open_brace(g->printer, "for (int slc_lane = 0; slc_lane < %u; slc_lane++) ", g->lanes);
    } else {
        open_lanes(g);
    }
    charge(g, is_once || f->is_instruction ? 2 : g->lanes * (3 + moves / 2), f->is_instruction ? 2 : 3);
    const char *list = "";
    for (size_t i = 0; i < f->parameter_count; i++) {
        value *given = arguments[i].leaf;
        if (pointees[i].type)
            *given = (value){.text = format(g, "(%s)", address_in_lane(g, pointees[i], *given, "slc_lane"))};
        declare_for_lane(g, f->variables.items[i]->type, format(g, "slc_argument%zu", i), given);
        list = format(g, "%s%sslc_argument%zu", list, i ? ", " : "", i);
    }
    gang_line(g, "%s%s%s(%s);", parts.count ? declaration(g->printer, f->result, "slc_result") : "",
              parts.count ? " = " : "", function_name(g->printer, f), list);
    keep_from_lane(g, f->result, "slc_result", results.leaf);
    close_brace(g->printer);
    for (size_t i = 0; i < parts.count && !is_once; i++) results.leaf[i] = from_array(g, results.leaf[i]);
    return results;
}

/* ---- Statements ---- */

/* A variable that a statement shares with the code around it. */
typedef struct crossing {
    variable *variable;
    bool is_changed;
    value *arrays;
} crossing;
typedef LIST(crossing) crossing_list;

static void find_crossings(gang *g, const node *n, uint32_t begin, bool is_changed, crossing_list *found) {
    if (!n) return;
    if (n->kind == NODE_VARIABLE && is_per_item(g->version, n->variable) &&
        g->version->lifetimes[n->variable->id].declared < begin) {
        size_t i = 0;
        while (i < found->count && found->items[i].variable != n->variable) i++;
        if (i == found->count) LIST_ADD(g->memory, *found, ((crossing){.variable = n->variable}));
        found->items[i].is_changed |= is_changed;
    }
    bool stores = n->kind == NODE_ASSIGN || n->kind == NODE_POSTFIX || (is_changed && node_whole(n) != n);
    for (size_t i = 0; i < n->count; i++) find_crossings(g, n->child[i], begin, stores && !i, found);
}

/* Its home is inside the statement, so it has no value to bring in or take out. */
static bool is_internal(const gang *g, const crossing *c, const node *statement) {
    return g->version->lifetimes[c->variable->id].home >= statement->notes->begin;
}

double serial_overhead(gang *g, const node *statement) {
    const statement_notes *notes = statement->notes;
    if (notes->holds_barrier || notes->outermost_target < notes->begin) return -1;
    if (node_effects(statement) & EFFECT_EXCHANGE) return -1;
    crossing_list crossings = {0};
    find_crossings(g, statement, notes->begin, false, &crossings);
    double cost = 2;
    for (size_t i = 0; i < crossings.count; i++) {
        const crossing *c = &crossings.items[i];
        const gang_variable *kept = &g->variables[c->variable->id];
        if (kept->storage == STORAGE_MEMORY || is_internal(g, c, statement)) continue;
        for (size_t leaf = 0; leaf < kept->layout.count; leaf++) {
            bool varies = kept->storage == STORAGE_ARRAY || is_varying(kept->leaf[leaf]);
            if (c->is_changed && !varies) return -1; /* it would cost the rest of the kernel a scalar */
            cost += varies * (c->is_changed ? 3 : 1);
        }
    }
    return cost * g->lanes;
}

static bool is_variable(const node *n, const variable *v) { return n->kind == NODE_VARIABLE && n->variable == v; }

/* Whether `v` is only ever a whole subscript. Counts those that another subscript depends on. */
static bool only_subscripts(const node *n, const variable *v, bool is_in_subscript, unsigned *indirect) {
    if (!n) return true;
    for (size_t i = 0; i < n->count; i++) {
        bool is_subscript = n->kind == NODE_INDEX && i == 1;
        if (is_subscript && is_variable(n->child[i], v))
            *indirect += is_in_subscript;
        else if (!only_subscripts(n->child[i], v, is_in_subscript || is_subscript, indirect))
            return false;
    }
    return !is_variable(n, v);
}

const variable *loop_counter(const node *loop) {
    if (loop->kind != NODE_LOOP || loop->op || !loop->child[0] || !loop->child[2]) return NULL;
    const node *test = loop->child[0], *step = loop->child[2];
    if (test->kind != NODE_BINARY || test->op != '<' || test->child[0]->kind != NODE_VARIABLE) return NULL;
    const variable *k = test->child[0]->variable;
    bool adds_one = step->kind == NODE_POSTFIX
                        ? step->op == TOKEN_INCREMENT
                        : step->kind == NODE_ASSIGN && step->op == '+' && step->child[1]->kind == NODE_INTEGER &&
                              step->child[1]->integer == 1;
    if (!adds_one || !is_variable(step->child[0], k) || k->is_addressed ||
        (k->type->kind != TYPE_INT && k->type->kind != TYPE_UINT))
        return NULL;
    return k;
}

/* The k of `for (; k < end; k++) ... x[column[k]]`, or NULL. */
static const variable *sparse_counter(const node *loop) {
    const variable *k = loop->integer ? NULL : loop_counter(loop);
    if (!k) return NULL;
    unsigned indirect = 0;
    bool is_plain = only_subscripts(loop->child[0]->child[1], k, false, &indirect) &&
                    only_subscripts(loop->child[1], k, false, &indirect);
    return is_plain && indirect ? k : NULL;
}

/* Such loops are short, and gcc would spend much of each on a pointer for every array. A wide counter that it cannot
 * see through serves them all, and takes the same values, since it stops at a narrow bound. */
static void print_sparse_loop(gang *g, const node *loop, const variable *counter) {
    printer *p = g->printer;
    const char *name = variable_name(p, counter);
    print_position(p, loop->file, loop->line);
    gang_line(g, "long slc_wide = %s;", name);
    begin_line(p);
    put_format(p, "for (long %s = slc_wide; ", name);
    print_expression(p, loop->child[0]);
    put_format(p, "; slc_wide = ++%s) {", name);
    end_line(p);
    p->indent++;
    gang_line(g, "__asm__(\"\" : \"+r\"(%s));", name);
    print_statement(p, loop->child[1]);
    close_brace(p);
    gang_line(g, "%s = slc_wide;", name);
}

static void declare_crossing(gang *g, const crossing *c) {
    const variable *v = c->variable;
    const char *name = variable_name(g->printer, v);
    v->placement->is_indirect = g->variables[v->id].storage == STORAGE_MEMORY;
    if (v->placement->is_indirect)
        gang_line(g, "%s = &%s[slc_lane].copy;", declaration(g->printer, type_pointer(g->memory, v->type), name),
                  storage_name(g, v));
    else if (c->arrays)
        declare_for_lane(g, v->type, name, c->arrays);
    else
        gang_line(g, "%s;", variable_declaration(g->printer, v));
}

void print_serially(gang *g, const node *statement) {
    enum { SHORT_STATEMENTS = 6 };
    crossing_list crossings = {0};
    g->has_scalar_code = true;
    find_crossings(g, statement, statement->notes->begin, false, &crossings);
    for (size_t i = 0; i < crossings.count; i++) {
        crossing *c = &crossings.items[i];
        if (g->variables[c->variable->id].storage == STORAGE_MEMORY || is_internal(g, c, statement)) continue;
        leaves now = load_place(g, place_of_variable(g, c->variable));
        for (size_t leaf = 0; leaf < now.count; leaf++)
            now.leaf[leaf] = to_array(g, c->is_changed ? gang_spread(g, now.leaf[leaf]) : now.leaf[leaf]);
        c->arrays = now.leaf;
    }
    bool is_unrolled = !g->region->mask && statement->notes->end - statement->notes->begin <= SHORT_STATEMENTS;
    if (is_unrolled) put_lines(g->printer, "#pragma GCC unroll 8\n");
    open_lanes(g);
    if (!g->version->loop) gang_line(g, "const int slc_next_x = slc_x + slc_lane, slc_x = slc_next_x;");
    for (size_t i = 0; i < crossings.count; i++) declare_crossing(g, &crossings.items[i]);
    const variable *counter = sparse_counter(statement);
    if (counter)
        print_sparse_loop(g, statement, counter);
    else
        print_statement(g->printer, statement);
    for (size_t i = 0; i < crossings.count; i++) {
        const crossing *c = &crossings.items[i];
        c->variable->placement->is_indirect = false;
        if (c->is_changed && c->arrays)
            keep_from_lane(g, c->variable->type, variable_name(g->printer, c->variable), c->arrays);
    }
    close_brace(g->printer);
    for (size_t i = 0; i < crossings.count; i++) {
        const crossing *c = &crossings.items[i];
        for (size_t leaf = 0; c->is_changed && c->arrays && leaf < count_leaves(c->variable->type); leaf++)
            store_leaf(g, place_of_variable(g, c->variable), leaf,
                       (is_unrolled ? from_lanes : from_array)(g, c->arrays[leaf]), false);
    }
}
