/* Where each variable of a flattened kernel is needed, and so what each barrier must keep. */
#include "lang/cpu/cpu.h"

/* The statements around the one being visited. */
typedef struct ancestry {
    const node *statement;
    const struct ancestry *outer;
} ancestry;

typedef struct survey {
    arena *memory;
    cpu_version *version;
    uint32_t position;
    bool has_jumps; /* to cases, so that the text says little about the order of events */
    variable_list in_scope;
} survey;

static lifetime *life_of(const survey *s, const variable *v) { return &s->version->lifetimes[v->id]; }

static variable *own_variable_of(const node *place) {
    variable *v = node_variable_of(place);
    return v && !v->is_static ? v : NULL;
}

/* ---- First pass: numbers and uses ---- */

static void note_uses(survey *s, const node *n, uint32_t position) {
    if (!n) return;
    variable *v = n->kind == NODE_VARIABLE ? own_variable_of(n) : NULL;
    if (v) {
        if (!life_of(s, v)->first_use) life_of(s, v)->first_use = position;
        life_of(s, v)->last_use = position;
    }
    v = n->count && n->child[0] ? own_variable_of(n->child[0]) : NULL;
    if (v && (n->kind == NODE_ASSIGN || n->kind == NODE_POSTFIX))
        v->is_changed = true, life_of(s, v)->last_change = position;
    if (v && (n->kind == NODE_ADDRESS || (n->kind == NODE_CAST && n->child[0]->type->kind == TYPE_ARRAY)))
        v->is_addressed = true;
    for (size_t i = 0; i < n->count; i++) note_uses(s, n->child[i], position);
}

/* Straight after the stretch has been numbered, when the last uses so far are its own. */
static void list_mentions(survey *s, statement_notes *stretch) {
    const function *flat = s->version->flat;
    stretch->holds_barrier = true;
    for (size_t i = 0; i < flat->variables.count; i++) {
        variable *v = flat->variables.items[i];
        bool is_changed = life_of(s, v)->last_change > stretch->begin;
        if (v->placement->is_common) continue;
        if (is_changed || life_of(s, v)->last_use > stretch->begin) LIST_ADD(s->memory, stretch->needed, v);
        if (is_changed) LIST_ADD(s->memory, stretch->changed, v);
    }
}

static void number(survey *s, node *n) {
    statement_notes *notes = n->notes = ARENA_NEW(s->memory, statement_notes);
    notes->begin = ++s->position;
    notes->outermost_target = n->kind == NODE_LEAVE ? n->target->notes->begin : notes->begin;
    s->has_jumps |= n->kind == NODE_CASE;
    notes->holds_barrier = n->kind == NODE_EVALUATE && n->child[0]->kind == NODE_BARRIER;
    if (notes->holds_barrier) notes->barrier = ++s->version->barriers;
    s->version->has_exchanges |= notes->holds_barrier && n->child[0]->op;
    if (n->kind == NODE_DECLARE) {
        lifetime *life = life_of(s, n->variable);
        life->declared = life->home = life->last_change = notes->begin;
    }
    for (size_t i = 0; i < n->count; i++) {
        node *child = n->child[i];
        if (!child || !node_is_statement(child)) {
            note_uses(s, child, notes->begin);
            continue;
        }
        number(s, child);
        notes->holds_barrier |= child->notes->holds_barrier;
        if (child->notes->outermost_target < notes->outermost_target)
            notes->outermost_target = child->notes->outermost_target;
    }
    if (n->kind == NODE_LOOP) { /* these run after the body too */
        note_uses(s, n->child[0], ++s->position);
        note_uses(s, n->child[2], s->position);
    }
    notes->end = s->position + 1;
    if (is_stretch(n)) list_mentions(s, notes);
}

/* ---- Second pass ---- */

bool mentions(const node *n, const variable *v) {
    for (size_t i = 0; n && i < n->count; i++)
        if (mentions(n->child[i], v)) return true;
    return n && n->kind == NODE_VARIABLE && n->variable == v;
}

/* Old programs declare everything at the top. A variable that one block sets before all of its uses belongs to that
 * block. */
static void find_home(survey *s, const node *statement, const ancestry *around) {
    const node *store = statement->child[0];
    if (store->kind != NODE_ASSIGN || store->op || store->child[0]->kind != NODE_VARIABLE || s->has_jumps) return;
    const variable *v = store->child[0]->variable;
    lifetime *life = life_of(s, v);
    if (life->first_use != statement->notes->begin || v->is_addressed || mentions(store->child[1], v)) return;
    for (; around && around->statement->kind == NODE_BLOCK; around = around->outer) {
        const statement_notes *block = around->statement->notes;
        if (block->end > life->last_use && block->begin > life->home) life->home = block->begin;
        if (block->end > life->last_use || around->statement->integer) return;
    }
}

static bool is_needed_after(const survey *s, const variable *v, const node *barrier, const ancestry *around) {
    const lifetime *life = life_of(s, v);
    if (s->has_jumps || v->is_addressed || life->last_use > barrier->notes->begin) return true;
    for (; around && around->statement->notes->begin > life->declared; around = around->outer)
        if (around->statement->kind == NODE_LOOP && life->last_use >= around->statement->notes->begin) return true;
    return false;
}

static void find_needs(survey *s, const node *barrier, const ancestry *around, uint32_t barrier_before) {
    for (size_t i = 0; i < s->in_scope.count; i++) {
        variable *v = s->in_scope.items[i];
        if (!is_needed_after(s, v, barrier, around)) continue;
        life_of(s, v)->crosses = true;
        LIST_ADD(s->memory, barrier->notes->needed, v);
        if (s->has_jumps || life_of(s, v)->last_change > barrier_before)
            LIST_ADD(s->memory, barrier->notes->changed, v);
    }
}

static void find_crossings(survey *s, const statement_notes *stretch) {
    for (size_t i = 0; i < stretch->needed.count; i++) {
        const variable *v = stretch->needed.items[i];
        lifetime *life = life_of(s, v);
        life->crosses |= is_per_item(s->version, v) && life->home < stretch->begin && !v->placement->is_local_x;
    }
    /* A later stretch may reach these through a pointer. */
    for (size_t i = 0; stretch->end <= s->position && i < s->in_scope.count; i++)
        life_of(s, s->in_scope.items[i])->crosses |= s->in_scope.items[i]->is_addressed;
}

/* `barrier_before` is the last barrier that every path to here has passed. */
static void follow(survey *s, const node *n, const ancestry *around, uint32_t barrier_before) {
    if (n->kind == NODE_DECLARE && is_per_item(s->version, n->variable)) LIST_ADD(s->memory, s->in_scope, n->variable);
    if (n->kind == NODE_EVALUATE) find_home(s, n, around);
    if (n->notes->barrier) find_needs(s, n, around, barrier_before);
    size_t outer_scope = s->in_scope.count;
    for (size_t i = 0; i < n->count; i++) {
        const node *child = n->child[i];
        if (!child || !node_is_statement(child)) continue;
        follow(s, child, &(ancestry){n, around}, barrier_before);
        if (child->notes->barrier && n->kind == NODE_BLOCK) barrier_before = child->notes->begin;
    }
    if (is_stretch(n))
        find_crossings(s, n->notes);
    else
        s->in_scope.count = outer_scope;
}

void survey_version(printer *p, cpu_version *version) {
    function *flat = version->flat;
    version->lifetimes = arena_take(&p->memory, flat->variables.count * sizeof(lifetime));
    version->barriers = 0;
    /* Inlining has turned many pointers back into names. */
    for (size_t i = 0; i < flat->variables.count; i++)
        flat->variables.items[i]->is_addressed = flat->variables.items[i]->is_changed = false;
    survey s = {.memory = &p->memory, .version = version};
    number(&s, flat->body);
    follow(&s, flat->body, NULL, 0);
}

cpu_version prepare_version(printer *p, const kernel_entry *kernel, unsigned effects) {
    cpu_version version = {.kernel = kernel, .lanes = 1};
    version.flat = flatten(p, kernel->function, effects | EFFECT_BARRIER | EFFECT_COLLECTIVE | EFFECT_LOCALS);
    survey_version(p, &version);
    return version;
}
