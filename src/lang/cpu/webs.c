/* Gives each *web* of a variable a variable of its own. A web is some stores and all the reads that they may reach.
 * Programs reuse one `i` or `sum` for several jobs, and then the worst of those would decide for all whether it differs
 * between lanes, needs a mask, or is kept across a barrier. */
#include "lang/cpu/cpu.h"

/* What a variable holds at some point: the value of a store, or any of those of the paths that join there. */
typedef struct source {
    LIST(struct source *) joined;
    struct source *leader; /* towards the one that stands for its web, or NULL */
    variable *variable;    /* a leader's */
} source;

typedef struct mention {
    node **at;
    source *source;
} mention;

/* The blocks around the statement being visited that something leaves. */
typedef struct exit_point {
    const node *block;
    source *join;
    const struct exit_point *outer;
} exit_point;

typedef struct walk {
    arena *memory;
    const variable *variable;
    source *now;     /* NULL where no path leads, and before the declaration */
    source *initial; /* NULL if that gives no value */
    const exit_point *exits;
    LIST(mention) mentions;
} walk;

/* ---- Finding the webs ---- */

static source *join_into(walk *w, source *join, source *path) {
    if (path) LIST_ADD(w->memory, join->joined, path);
    return join;
}

static source *join(walk *w, source *a, source *b) {
    return a == b || !b ? a : !a ? b : join_into(w, join_into(w, ARENA_NEW(w->memory, source), a), b);
}

static bool is_the_variable(const walk *w, const node *n) {
    return n->kind == NODE_VARIABLE && n->variable == w->variable;
}

/* A store within an expression counts as a read, since it may not happen. */
static void visit_reads(walk *w, node **at) {
    if (*at && is_the_variable(w, *at)) {
        if (!w->now) w->now = ARENA_NEW(w->memory, source);
        LIST_ADD(w->memory, w->mentions, ((mention){at, w->now}));
    }
    for (size_t i = 0; *at && i < (*at)->count; i++) visit_reads(w, &(*at)->child[i]);
}

static bool is_plain_store(const node *statement) {
    const node *e = statement->kind == NODE_EVALUATE ? statement->child[0] : NULL;
    return e && e->kind == NODE_ASSIGN && !e->op && e->child[0]->kind == NODE_VARIABLE;
}

static void visit(walk *w, node *n);

static void visit_block(walk *w, node *n) {
    exit_point end = {n, n->integer ? ARENA_NEW(w->memory, source) : NULL, w->exits};
    if (end.join) w->exits = &end;
    for (size_t i = 0; i < n->count; i++) visit(w, n->child[i]);
    w->exits = end.outer;
    if (end.join && end.join->joined.count) w->now = join_into(w, end.join, w->now);
}

static void visit_loop(walk *w, node *n) {
    source *head = w->now = join_into(w, ARENA_NEW(w->memory, source), w->now);
    if (!n->op) visit_reads(w, &n->child[0]);
    visit(w, n->child[1]);
    visit_reads(w, &n->child[2]);
    if (n->op) visit_reads(w, &n->child[0]);
    join_into(w, head, w->now);
    if (!n->op) w->now = head;
}

static void visit_if(walk *w, node *n) {
    visit_reads(w, &n->child[0]);
    source *before = w->now;
    visit(w, n->child[1]);
    source *after = w->now;
    w->now = before;
    if (n->child[2]) visit(w, n->child[2]);
    w->now = join(w, after, w->now);
}

static void visit(walk *w, node *n) {
    if (is_plain_store(n) && is_the_variable(w, n->child[0]->child[0])) {
        visit_reads(w, &n->child[0]->child[1]);
        w->now = ARENA_NEW(w->memory, source);
        LIST_ADD(w->memory, w->mentions, ((mention){&n->child[0]->child[0], w->now}));
    } else if (n->kind == NODE_DECLARE && n->variable == w->variable) {
        w->now = ARENA_NEW(w->memory, source);
        if (n->child[0]) w->initial = w->now;
        visit_reads(w, &n->child[0]);
    } else if (n->kind == NODE_BLOCK) {
        visit_block(w, n);
    } else if (n->kind == NODE_LOOP) {
        visit_loop(w, n);
    } else if (n->kind == NODE_IF) {
        visit_if(w, n);
    } else if (n->kind == NODE_LEAVE) {
        const exit_point *end = w->exits;
        while (end->block != n->target) end = end->outer;
        join_into(w, end->join, w->now);
        w->now = NULL;
    } else {
        visit_reads(w, &n->child[0]);
    }
}

static source *leader_of(source *s) {
    source *found = s;
    while (found->leader) found = found->leader;
    if (found != s) s->leader = found;
    return found;
}

/* All that may reach a mention are one web. A join that nothing reads unites nothing. */
static void unite(walk *w) {
    LIST(source *) unvisited = {0};
    for (size_t i = 0; i < w->mentions.count; i++) LIST_ADD(w->memory, unvisited, w->mentions.items[i].source);
    while (unvisited.count) {
        source *s = unvisited.items[--unvisited.count];
        while (s->joined.count) {
            source *path = s->joined.items[--s->joined.count];
            if (leader_of(path) != leader_of(s)) leader_of(path)->leader = leader_of(s);
            LIST_ADD(w->memory, unvisited, path);
        }
    }
}

/* ---- Renaming ---- */

static variable *add_variable(arena *memory, function *flat, const variable *like) {
    variable *made = arena_copy(memory, like, sizeof *like);
    made->id = (uint32_t)flat->variables.count;
    made->placement = ARENA_NEW(memory, placement);
    LIST_ADD(memory, flat->variables, made);
    return made;
}

/* `declared` receives the declarations of the new variables. */
static void split_variable(arena *memory, function *flat, variable *original, node_list *declared) {
    walk w = {memory, .variable = original};
    visit(&w, flat->body);
    unite(&w);
    if (w.mentions.count) leader_of(w.initial ? w.initial : w.mentions.items[0].source)->variable = original;
    for (size_t i = 0; i < w.mentions.count; i++) {
        source *web = leader_of(w.mentions.items[i].source);
        if (!web->variable) {
            web->variable = add_variable(memory, flat, original);
            LIST_ADD(memory, *declared, node_declare(memory, web->variable, NULL));
        }
        *w.mentions.items[i].at = node_variable(memory, web->variable); /* the old node may be shared */
    }
}

/* Gives false if there is a switch, whose cases the walk does not follow. */
static bool count_stores(const node *n, uint32_t *counts) {
    if (!n || !node_is_statement(n)) return true;
    const variable *v = is_plain_store(n) ? n->child[0]->child[0]->variable : NULL;
    if (n->kind == NODE_DECLARE && n->child[0]) v = n->variable;
    if (v && !v->is_static) counts[v->id]++;
    for (size_t i = 0; i < n->count; i++)
        if (!count_stores(n->child[i], counts)) return false;
    return n->kind != NODE_SWITCH;
}

/* Each goes ahead of its original's, and the survey then finds its home. A block that is left has no declarations of
 * its own, so none that a leave names is replaced. */
static node *add_declarations(arena *memory, node *n, const node_list *by_original) {
    if (!n || !node_is_statement(n)) return n;
    node_list all = {0};
    for (size_t i = 0; i < n->count; i++) n->child[i] = add_declarations(memory, n->child[i], by_original);
    for (size_t i = 0; n->kind == NODE_BLOCK && i < n->count; i++) {
        const node_list *added = n->child[i]->kind == NODE_DECLARE ? &by_original[n->child[i]->variable->id] : NULL;
        for (size_t k = 0; added && k < added->count; k++) LIST_ADD(memory, all, added->items[k]);
        LIST_ADD(memory, all, n->child[i]);
    }
    return all.count > n->count ? node_block(memory, &all) : n;
}

void split_into_webs(printer *p, cpu_version *version) {
    function *flat = version->flat;
    size_t count = flat->variables.count;
    uint32_t *stores = arena_take(&p->memory, count * sizeof *stores);
    node_list *declared = arena_take(&p->memory, count * sizeof *declared);
    if (!count_stores(flat->body, stores)) return;
    for (size_t i = 0; i < count; i++) {
        variable *v = flat->variables.items[i];
        if (stores[i] > 1 && is_per_item(version, v) && is_scalar(v->type) && !v->is_addressed)
            split_variable(&p->memory, flat, v, &declared[i]);
    }
    if (flat->variables.count == count) return;
    flat->body = add_declarations(&p->memory, flat->body, declared);
    survey_version(p, version);
}
