/* Recognizes a kernel that is one grid-stride loop, whose turns could as well be work-items. */
#include "lang/access/walk.h"

typedef enum standing {
    INNER,  /* not declared ahead of the loop */
    COMMON, /* the same in all work-items */
    OWN     /* worked out from the work-item's ids or the range */
} standing;

typedef struct reading {
    standing *variables; /* by id */
    const variable *counter;
} reading;

static standing standing_of(const reading *in, const variable *v) {
    return v->is_static ? COMMON : in->variables[v->id];
}

/* The counter aside, once that is known. */
static bool tells_items_apart(const reading *in, const node *n) {
    if (!n) return false;
    if (node_own_effects(n) & EFFECT_ITEM) return true;
    if (n->kind == NODE_VARIABLE) return n->variable != in->counter && standing_of(in, n->variable) == OWN;
    for (size_t i = 0; i < n->count; i++)
        if (tells_items_apart(in, n->child[i])) return true;
    return false;
}

/* Any work-item may work it out, even one that the launch did not have. */
static bool is_harmless(const reading *in, const node *given) {
    unsigned barred = EFFECT_WRITES | EFFECT_LOOPS | (tells_items_apart(in, given) ? EFFECT_READS : 0);
    return !assigns(given) && !(node_effects(given) & barred);
}

static bool takes_statement(reading *in, const node *n) {
    const node *store = n->kind == NODE_EVALUATE && n->child[0]->kind == NODE_ASSIGN ? n->child[0] : NULL;
    if (n->kind != NODE_DECLARE && !(store && store->child[0]->kind == NODE_VARIABLE)) return false;
    const variable *set = store ? store->child[0]->variable : n->variable;
    const node *given = store ? store->child[1] : n->child[0];
    if (set->is_static || set->is_addressed || is_aggregate(set->type) || !is_harmless(in, given)) return false;
    if (in->variables[set->id] != OWN) in->variables[set->id] = tells_items_apart(in, given) ? OWN : COMMON;
    return true;
}

/* Whether a turn leaves nothing to the next but memory. */
static bool stands_alone(const reading *in, const node *n, bool may_break) {
    if (!n) return true;
    if (n->kind == NODE_RETURN || (n->kind == NODE_BREAK && !may_break)) return false;
    for (size_t i = 0; i < n->count; i++) {
        const variable *changed = n->child[i] && may_assign_operand(n, i) ? node_variable_of(n->child[i]) : NULL;
        if (changed && standing_of(in, changed) != INNER) return false;
        if (!stands_alone(in, n->child[i], may_break || n->kind == NODE_LOOP || n->kind == NODE_SWITCH)) return false;
    }
    return true;
}

static bool takes_loop(reading *in, const node *loop) {
    const node *test = loop->child[0], *body = loop->child[1], *step = loop->child[2];
    if (loop->op || !test || test->kind != NODE_BINARY || test->op != '<' || !step || step->kind != NODE_ASSIGN)
        return false;
    const node *counter = test->child[0];
    while (counter->kind == NODE_CAST && is_integer(counter->type)) counter = counter->child[0];
    if (counter->kind != NODE_VARIABLE || !is_integer(counter->type) ||
        node_variable_of(step->child[0]) != counter->variable || !is_harmless(in, step->child[1]) ||
        !is_harmless(in, test->child[1]))
        return false;
    in->counter = counter->variable;
    return !tells_items_apart(in, body) && stands_alone(in, body, false);
}

bool is_grid_stride(arena *scratch, const function *kernel) {
    if (!(kernel->effects & EFFECT_LOOPS) || kernel->effects & EFFECT_GOTO) return false;
    reading in = {arena_take(scratch, kernel->variables.count * sizeof *in.variables), NULL};
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const variable *each = kernel->variables.items[i];
        if (each->is_addressed) return false;
        in.variables[each->id] = COMMON;
    }
    const node *last = kernel->body;
    for (; last->kind == NODE_BLOCK && last->count; last = last->child[last->count - 1])
        for (size_t i = 0; i + 1 < last->count; i++)
            if (!takes_statement(&in, last->child[i])) return false;
    return last->kind == NODE_LOOP && takes_loop(&in, last);
}
