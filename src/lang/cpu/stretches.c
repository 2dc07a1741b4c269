/* Turns a kernel with barriers inside out. What is the same for a whole group runs once: the loops and branches
 * around the barriers, and the statements that give *common* variables their values. All else falls into
 * *stretches*, each of which every work-item runs before any goes on. So no barrier is left. */
#include "lang/cpu/cpu.h"

typedef struct arranger {
    arena *memory;
    function *flat;
    bool has_demoted, has_failed;
    /* The stretch being gathered. */
    node_list pending;
    unsigned effects;
    uint32_t number, *mentioned_in; /* by the variable's id: the last stretch that did */
} arranger;

static bool is_barrier(const node *n) { return n->kind == NODE_EVALUATE && n->child[0]->kind == NODE_BARRIER; }

/* Whether it says where the whole group goes next. */
static bool steers(const node *n) { return n->notes->holds_barrier || n->notes->outermost_target < n->notes->begin; }

/* ---- Leaves after the last barrier ---- */

/* Gives whether there were any. */
static bool redirect_leaves(node *n, const node *from, node *to) {
    if (!n || !node_is_statement(n)) return false;
    bool found = n->kind == NODE_LEAVE && n->target == from;
    if (found) n->target = to;
    for (size_t i = 0; i < n->count; i++) found |= redirect_leaves(n->child[i], from, to);
    return found;
}

static bool holds_barrier(const node *n) { return n && n->notes && n->notes->holds_barrier; }

/* `n` ends where `target` does. */
static void wrap_tail(arranger *a, node *n, const node *target) {
    if (!holds_barrier(n)) return;
    if (n->kind == NODE_IF) wrap_tail(a, n->child[1], target), wrap_tail(a, n->child[2], target);
    if (n->kind != NODE_BLOCK) return;
    uint32_t tail = n->count;
    while (!holds_barrier(n->child[tail - 1])) tail--;
    if (tail == n->count) {
        wrap_tail(a, n->child[tail - 1], target);
        return;
    }
    node *wrapped = node_make(a->memory, NODE_BLOCK, NULL, n->count - tail, n->child + tail);
    if (!redirect_leaves(wrapped, target, wrapped)) return;
    wrapped->integer = ++a->flat->label_count;
    n->child[tail] = wrapped;
    n->count = tail + 1;
}

/* A work-item that leaves a block after its last barrier misses none, so that tail becomes a block of its own. */
static void wrap_tails(arranger *a, node *n) {
    if (!holds_barrier(n)) return;
    for (size_t i = 0; i < n->count; i++) wrap_tails(a, n->child[i]);
    if (n->kind != NODE_BLOCK || !n->integer) return;
    wrap_tail(a, n, n);
    if (!redirect_leaves(n, n, n)) n->integer = 0;
}

/* ---- What is common ---- */

static variable *stored_by(const node *n) {
    if (n->kind == NODE_DECLARE) return n->variable;
    return n->kind == NODE_ASSIGN || n->kind == NODE_POSTFIX ? node_variable_of(n->child[0]) : NULL;
}

/* Whether all work-items would do the same, and change nothing but common variables. */
static bool is_common(const node *n) {
    if (!n) return true;
    unsigned effects = node_own_effects(n);
    if (effects & (EFFECT_WRITES | EFFECT_ORDERED | EFFECT_WAITS | EFFECT_EXCHANGE) ||
        (n->kind == NODE_CALL && effects & EFFECT_ITEM))
        return false;
    if (n->kind == NODE_ITEM && (n->op == ITEM_GLOBAL_ID || n->op == ITEM_LOCAL_ID || n->op == ITEM_SUB_GROUP_LANE))
        return false;
    if (n->kind == NODE_VARIABLE || n->kind == NODE_DECLARE) {
        const variable *v = n->variable;
        if (!v->is_static && v->type->space != SPACE_LOCAL && !v->placement->is_common) return false;
    }
    for (size_t i = 0; i < n->count; i++)
        if (!is_common(n->child[i])) return false;
    return true;
}

static void demote_stored(arranger *a, const node *n) {
    if (!n) return;
    const variable *v = stored_by(n);
    if (v && !v->is_static && v->placement->is_common) a->has_demoted = true, v->placement->is_common = false;
    for (size_t i = 0; i < n->count; i++) demote_stored(a, n->child[i]);
}

static bool is_comma(const node *n) { return n->kind == NODE_BINARY && n->op == ','; }

/* For a statement that is not taken apart, or a loop's step. */
static void classify_whole(arranger *a, const node *n) {
    if (n && is_comma(n))
        classify_whole(a, n->child[0]), classify_whole(a, n->child[1]);
    else if (!is_common(n))
        demote_stored(a, n);
}

static void classify(arranger *a, const node *n) {
    if (!n || is_barrier(n) || n->kind == NODE_LEAVE) return;
    if (!steers(n)) {
        classify_whole(a, n);
    } else if (n->kind == NODE_BLOCK) {
        for (size_t i = 0; i < n->count; i++) classify(a, n->child[i]);
    } else if ((n->kind == NODE_IF || n->kind == NODE_LOOP) && is_common(n->child[0])) {
        classify(a, n->child[1]);
        (n->kind == NODE_IF ? classify : classify_whole)(a, n->child[2]);
    } else {
        a->has_failed = true;
    }
}

static bool may_be_common(const variable *v) {
    if (v->placement->is_argument) return true;
    if (v->is_addressed || v->placement->total || v->type->space == SPACE_LOCAL) return false;
    return is_scalar(v->type) || is_vector(v->type);
}

/* Each variable is taken for common until some work-item is found to give it a value of its own. */
static bool find_common(arranger *a) {
    variable *const *variables = a->flat->variables.items;
    for (size_t i = 0; i < a->flat->variables.count; i++)
        variables[i]->placement->is_common = may_be_common(variables[i]);
    do {
        a->has_demoted = false;
        classify(a, a->flat->body);
    } while (a->has_demoted && !a->has_failed);
    for (size_t i = 0; a->has_failed && i < a->flat->variables.count; i++) variables[i]->placement->is_common = false;
    return !a->has_failed;
}

/* ---- Stretches that only the first work-items need ---- */

static bool is_whole_number(const node *n) {
    return is_scalar(n->type) && n->type->kind >= TYPE_INT && n->type->kind <= TYPE_ULONG;
}

static bool is_local_x(const node *n) {
    if (!is_whole_number(n)) return false;
    if (n->kind == NODE_CAST) return is_local_x(n->child[0]);
    if (n->kind == NODE_VARIABLE) return !n->variable->is_static && n->variable->placement->is_local_x;
    return n->kind == NODE_ITEM && n->op == ITEM_LOCAL_ID && !n->integer;
}

static bool is_at_least_local_x(const node *n) {
    return is_local_x(n) || (n->kind == NODE_ITEM && n->op == ITEM_GLOBAL_ID && !n->integer);
}

static bool is_limit(const node *n) {
    if (n->kind == NODE_CAST) return is_limit(n->child[0]);
    return (n->kind == NODE_INTEGER || n->kind == NODE_VARIABLE) && !(node_effects(n) & EFFECT_READS) && is_common(n);
}

static const node *limit_of(const node *test) {
    if (test->kind != NODE_BINARY) return NULL;
    const node *left = test->child[0], *right = test->child[1];
    if (test->op == TOKEN_AND) return limit_of(left);
    bool is_below = test->op == '<' || test->op == TOKEN_LESS_EQUAL || test->op == TOKEN_EQUAL;
    bool is_above = test->op == '>' || test->op == TOKEN_GREATER_EQUAL || test->op == TOKEN_EQUAL;
    if (is_below && is_at_least_local_x(left) && is_limit(right)) return right;
    return is_above && is_at_least_local_x(right) && is_limit(left) ? left : NULL;
}

const node *last_local_x(const node *statement) {
    return statement->kind == NODE_IF && !statement->child[2] ? limit_of(statement->child[0]) : NULL;
}

/* ---- Arranging ---- */

static void end_stretch(arranger *a, node_list *out) {
    if (!a->pending.count) return;
    node *stretch = node_block(a->memory, &a->pending);
    stretch->op = BLOCK_IS_STRETCH;
    LIST_ADD(a->memory, *out, stretch);
    a->pending.count = a->effects = 0;
    a->number++;
}

static void note_mentions(arranger *a, const node *n) {
    if (!n) return;
    if (n->kind == NODE_VARIABLE && !n->variable->is_static) a->mentioned_in[n->variable->id] = a->number;
    for (size_t i = 0; i < n->count; i++) note_mentions(a, n->child[i]);
}

static bool changes_mentioned(const arranger *a, const node *n) {
    for (size_t i = 0; n && i < n->count; i++)
        if (changes_mentioned(a, n->child[i])) return true;
    return n && stored_by(n) && a->mentioned_in[stored_by(n)->id] == a->number;
}

/* A common statement goes ahead of the stretch being gathered if it can, and else ends it. */
static void add_whole(arranger *a, node *n, node_list *out) {
    unsigned effects = node_effects(n);
    if (is_common(n)) {
        if (changes_mentioned(a, n) || (effects & EFFECT_READS && a->effects & (EFFECT_WRITES | EFFECT_ORDERED)))
            end_stretch(a, out);
        LIST_ADD(a->memory, *out, n);
        return;
    }
    if (n->kind == NODE_DECLARE && n->child[0] && !n->variable->is_changed && !n->variable->is_addressed)
        n->variable->placement->is_local_x = is_local_x(n->child[0]);
    LIST_ADD(a->memory, a->pending, n);
    note_mentions(a, n);
    a->effects |= effects;
    if (a->pending.count == 1 && last_local_x(n)) end_stretch(a, out);
}

static void add_step(arranger *a, const node *loop, node *step, node_list *out) {
    if (is_comma(step)) {
        add_step(a, loop, step->child[0], out), add_step(a, loop, step->child[1], out);
        return;
    }
    node *statement = NODE(a->memory, NODE_EVALUATE, NULL, step);
    statement->file = loop->file, statement->line = loop->line;
    add_whole(a, statement, out);
}

static void add_statement(arranger *a, node *n, node_list *out);

/* `loop` is the one whose body this is, or NULL. */
static node *arrange(arranger *a, node *const *statements, size_t count, const node *loop) {
    node_list out = {0};
    for (size_t i = 0; i < count; i++) add_statement(a, statements[i], &out);
    if (loop && loop->child[2]) add_step(a, loop, loop->child[2], &out);
    end_stretch(a, &out);
    return node_block(a->memory, &out);
}

static void add_statement(arranger *a, node *n, node_list *out) {
    if (!steers(n)) {
        add_whole(a, n, out);
        return;
    }
    if (n->kind == NODE_BLOCK && !n->integer) {
        for (size_t i = 0; i < n->count; i++) add_statement(a, n->child[i], out);
        return;
    }
    end_stretch(a, out);
    if (is_barrier(n)) return;
    if (n->kind == NODE_BLOCK) { /* it stays the node that its leaves name */
        n->child[0] = arrange(a, n->child, n->count, NULL);
        n->count = 1;
    } else if (n->kind != NODE_LEAVE) {
        n->child[1] = arrange(a, &n->child[1], 1, n->kind == NODE_LOOP ? n : NULL);
        n->child[2] = n->kind == NODE_IF && n->child[2] ? arrange(a, &n->child[2], 1, NULL) : NULL;
    }
    LIST_ADD(a->memory, *out, n);
}

void cut_into_stretches(printer *p, cpu_version *version) {
    function *flat = version->flat;
    if (!version->barriers) return;
    arranger a = {.memory = &p->memory, .flat = flat, .number = 1};
    wrap_tails(&a, flat->body);
    survey_version(p, version);
    if (!find_common(&a)) return;
    a.mentioned_in = arena_take(a.memory, flat->variables.count * sizeof *a.mentioned_in);
    flat->body = arrange(&a, &flat->body, 1, NULL);
    version->has_stretches = true;
    survey_version(p, version);
}
