/* A gang's control flow. */
#include "lang/cpu/gang.h"

enum {
    LOOP_FREQUENCY = 8, /* a guess at how often a loop goes round */
    /* Nodes. Longer code gains little from losing its masks, and each copy adds to the time of a build. */
    LONGEST_COPY = 600,
    MOST_COPIED = 2000
};

/* `tail_of` is where the blocks begin that end when the statement does. */
static void run(gang *g, const node *n, uint32_t tail_of);

static void learn(gang *g, bool *fact) {
    g->has_learned |= !*fact;
    *fact = true;
}

/* ---- Masks and regions ---- */

const char *define_mask(gang *g, const char *expression) { return define_varying(g, TYPE_INT, expression).text; }

const char *current_mask(gang *g) {
    return g->region->mask ? g->region->mask : format(g, "~(%s){0}", vector_type(g, TYPE_INT));
}

/* One that barriers must keep, until the statement that made it ends. */
static const char *lasting_mask(gang *g, const char *expression) {
    const char *name = define_mask(g, expression);
    LIST_ADD(g->memory, g->live_masks, name);
    return name;
}

/* `extent` is the part of the statement that the lanes which are off will skip. */
static void enter(gang *g, region *inner, const node *statement, const node *extent, const char *mask,
                  uint32_t owns_from) {
    *inner = (region){.outer = g->region,
                      .mask = mask,
                      .opened_at = statement->notes->begin,
                      .owns_from = owns_from,
                      .closed_at = extent->notes->end,
                      .loop = g->loop,
                      .end = ++g->names};
    g->region = inner;
}

/* Returns whether lanes left for a block further out. */
static bool exit_region(gang *g) {
    region *inner = g->region;
    gang_line(g, "slc_end_%u:;", inner->end);
    g->region = inner->outer;
    return inner->is_escaped;
}

/* After a statement that lanes have left: `mask` is those that go on. */
static void carry_on(gang *g, const char *mask) {
    gang_line(g, "%s = %s;", current_mask(g), mask);
    gang_line(g, "if (!%s) goto slc_end_%u;", bits_of(g, g->region->mask), g->region->end);
    charge(g, 3, 0);
}

static void run_leave(gang *g, const node *n) {
    statement_notes *target = n->target->notes;
    if (g->region->opened_at > target->begin) learn(g, &target->is_divergent);
    if (!target->is_divergent) {
        gang_line(g, "goto %s;", label_name(g->printer, n->target));
        return;
    }
    region *r = g->region;
    for (; r->opened_at > target->begin; r = r->outer) r->is_escaped = true;
    if (r->target != n->target) return; /* this has only just been learned */
    gang_line(g, "%s |= %s, %s = (%s){0}; goto slc_end_%u;", r->left, g->region->mask, g->region->mask,
              vector_type(g, TYPE_INT), g->region->end);
}

/* ---- Statements that hold others ---- */

/* Gangs whose lanes are all on get a copy of short code, which needs no masks. The masked one is seldom run. */
static bool takes_copy(gang *g, node *const *statements, size_t count, uint32_t outermost) {
    size_t nodes = 0;
    unsigned effects = 0;
    for (size_t i = 0; i < count && nodes <= LONGEST_COPY; i++) {
        if (statements[i]->notes->holds_barrier || statements[i]->notes->outermost_target < outermost) return false;
        nodes += node_count(statements[i]);
        effects |= node_effects(statements[i]);
    }
    if (g->is_seldom_run || nodes > LONGEST_COPY || g->copied_nodes + nodes > MOST_COPIED ||
        !(effects & (EFFECT_READS | EFFECT_WRITES)))
        return false;
    g->copied_nodes += nodes;
    return true;
}

/* What a copy changes while it is printed. */
typedef struct copy {
    region unmasked, *outer;
    unsigned outer_number;
    double cost, serial_cost;
    bool was_seldom_run;
} copy;

static void begin_copy(gang *g, copy *made) {
    *made = (copy){*g->region, g->region, g->printer->copy, .was_seldom_run = g->is_seldom_run};
    made->unmasked.mask = NULL;
    g->region = &made->unmasked;
    g->printer->copy = ++g->names;
}

static void begin_original(gang *g, copy *made) {
    g->region = made->outer;
    g->printer->copy = made->outer_number;
    made->cost = g->cost, made->serial_cost = g->serial_cost;
    g->is_seldom_run = true;
}

static void end_original(gang *g, const copy *made) {
    g->cost = made->cost, g->serial_cost = made->serial_cost;
    g->is_seldom_run = made->was_seldom_run;
}

static void run_branches(gang *g, const node *n, value truth);

static void run_children(gang *g, const node *block, size_t first, uint32_t tail_of) {
    for (size_t i = first; i < block->count; i++)
        run(g, block->child[i], i + 1 == block->count ? tail_of : block->child[i]->notes->begin);
}

/* The rest of a block that lanes may leave. With `truth`, that starts with an if whose condition it is. */
static void run_leavable(gang *g, const node *n, const node *body, size_t first, const value *truth, uint32_t tail_of) {
    region inner;
    enter(g, &inner, n, n, lasting_mask(g, current_mask(g)), tail_of);
    inner.target = n;
    inner.left = lasting_mask(g, "{0}");
    if (truth) run_branches(g, body->child[first], *truth);
    run_children(g, body, first + (truth != NULL), tail_of);
    if (exit_region(g)) carry_on(g, format(g, "%s | %s", inner.mask, inner.left));
}

static bool always_leaves(const node *n) {
    return n->kind == NODE_LEAVE ||
           (n->kind == NODE_BLOCK && !n->integer && n->count && always_leaves(n->child[n->count - 1]));
}

/* It needs a mask only from the first statement that may leave it. If that is a guard, such as `if (i >= n) return`,
 * gangs that it does not stop go on without one. */
static void run_divergent_block(gang *g, const node *n, const node *body, size_t first, uint32_t tail_of) {
    for (; !g->region->mask && first < body->count && body->child[first]->notes->outermost_target > n->notes->begin;
         first++)
        run(g, body->child[first], first + 1 == body->count ? tail_of : body->child[first]->notes->begin);
    if (first == body->count) return;
    const node *guard = body->child[first];
    if (g->region->mask || guard->kind != NODE_IF || guard->child[2] || !always_leaves(guard->child[1]) ||
        !takes_copy(g, body->child + first, body->count - first, n->notes->begin)) {
        run_leavable(g, n, body, first, NULL, tail_of);
        return;
    }
    copy made;
    value truth = evaluate_truth(g, guard->child[0]);
    open_brace(g->printer, "if (__builtin_expect(%s, 1)) ", surely_none(g, truth));
    begin_copy(g, &made);
    run_divergent_block(g, n, body, first + 1, tail_of);
    begin_original(g, &made);
    print_else(g->printer);
    run_leavable(g, n, body, first, &truth, tail_of);
    close_brace(g->printer);
    end_original(g, &made);
}

static void run_block(gang *g, const node *n, uint32_t tail_of) {
    const node *only = n->count == 1 ? n->child[0] : n;
    if (n->notes->is_divergent) {
        bool is_wrapper = only->kind == NODE_BLOCK && !only->integer && !only->op && !only->notes->is_serial;
        run_divergent_block(g, n, is_wrapper ? only : n, 0, tail_of);
        return;
    }
    run_children(g, n, 0, tail_of);
    if (n->integer) gang_line(g, "%s:;", label_name(g->printer, n));
}

static void run_stretch(gang *g, const node *n) {
    open_stretch(g, n);
    for (size_t i = 0; i < n->count; i++) run(g, n->child[i], n->child[i]->notes->begin);
    close_stretch(g, n);
}

static bool run_masked(gang *g, const node *statement, const node *branch, const char *mask) {
    region inner;
    enter(g, &inner, statement, branch, mask, branch->notes->begin);
    /* A short branch costs less than a guess at whether to skip it. */
    open_brace(g->printer, "if (%s) ", is_speculable(branch) ? "1" : bits_of(g, mask));
    charge(g, 2, 2);
    run(g, branch, branch->notes->begin);
    close_brace(g->printer);
    return exit_region(g);
}

static void run_branches(gang *g, const node *n, value truth) {
    if (is_uniform(truth)) {
        open_brace(g->printer, "if (%s) ", truth.text);
        run(g, n->child[1], n->child[1]->notes->begin);
        if (n->child[2]) print_else(g->printer), run(g, n->child[2], n->child[2]->notes->begin);
        close_brace(g->printer);
        return;
    }
    const char *then = lasting_mask(g, format(g, "%s & %s", current_mask(g), truth.text));
    const char *otherwise = lasting_mask(g, format(g, "%s & ~%s", current_mask(g), truth.text));
    bool is_escaped = run_masked(g, n, n->child[1], then);
    if (n->child[2]) is_escaped |= run_masked(g, n, n->child[2], otherwise);
    if (is_escaped) carry_on(g, format(g, "%s | %s", then, otherwise));
}

static void run_if(gang *g, const node *n) {
    value truth = evaluate_truth(g, n->child[0]);
    if (is_uniform(truth) || !truth.all || g->region->mask || !takes_copy(g, &n->child[1], 1, n->notes->begin) ||
        n->notes->holds_barrier || n->notes->outermost_target < n->notes->begin) {
        run_branches(g, n, truth);
        return;
    }
    copy made;
    open_brace(g->printer, "if (%s) ", truth.all);
    begin_copy(g, &made);
    run(g, n->child[1], n->child[1]->notes->begin);
    begin_original(g, &made);
    print_else(g->printer);
    run_branches(g, n, truth);
    close_brace(g->printer);
    end_original(g, &made);
}

/* Ends in the expression that says whether to go round. */
static void run_test(gang *g, const node *loop, const char *done) {
    value truth = loop->child[0] ? evaluate_truth(g, loop->child[0]) : known_value(g, TYPE_INT, 1);
    if (is_varying(truth)) learn(g, &loop->notes->is_divergent);
    if (!done) {
        gang_line(g, "%s;", truth.text);
        return;
    }
    const char *mask = g->region->mask, *holds = mask_of(g, truth).text;
    gang_line(g, "%s |= %s & ~%s, %s &= %s;", done, mask, holds, mask, holds);
    gang_line(g, "%s;", bits_of(g, mask));
    charge(g, 3, 1);
}

static void run_turn(gang *g, const node *loop) {
    uint32_t outer = g->loop;
    g->loop = loop->notes->begin;
    run(g, loop->child[1], loop->child[1]->notes->begin);
    g->loop = outer;
    if (loop->child[2]) gang_evaluate(g, loop->child[2]);
}

static void run_turns(gang *g, const node *n, bool tests_first, uint32_t tail_of) {
    region inner;
    const char *done = n->notes->is_divergent ? lasting_mask(g, "{0}") : NULL;
    if (done) enter(g, &inner, n, n, lasting_mask(g, current_mask(g)), tail_of);
    double frequency = g->frequency;
    g->frequency *= LOOP_FREQUENCY;
    if (!n->notes->holds_barrier) print_unroll_hint(g->printer, n->integer);
    open_brace(g->printer, "%s", !tests_first ? "do " : "while ((");
    if (tests_first) {
        run_test(g, n, done);
        reopen_brace(g->printer, "})) {");
    }
    run_turn(g, n);
    if (!tests_first) {
        reopen_brace(g->printer, "} while (({");
        run_test(g, n, done);
    }
    g->printer->indent--;
    gang_line(g, "%s", !tests_first ? "}));" : "}");
    g->frequency = frequency;
    if (done && exit_region(g)) carry_on(g, done);
}

bool has_stores(const node *n) {
    for (size_t i = 0; n && i < n->count; i++)
        if (has_stores(n->child[i])) return true;
    return n && (n->kind == NODE_ASSIGN || n->kind == NODE_POSTFIX ||
                 node_own_effects(n) & (EFFECT_WRITES | EFFECT_ORDERED));
}

static void run_uniform_loop(gang *g, const node *n, uint32_t tail_of) {
    struct row_walk *outer = g->row_walk;
    g->row_walk = g->is_seldom_run ? NULL : begin_row_walk(g, n);
    if (g->row_walk && n->notes->walks_rows) {
        copy made;
        begin_copy(g, &made);
        g->region = made.outer;
        g->frequency *= LOOP_FREQUENCY;
        run_blocks_of_turns(g, g->row_walk, run_turn);
        g->frequency /= LOOP_FREQUENCY;
        begin_original(g, &made);
        run_turns(g, n, !n->op, tail_of);
        end_original(g, &made);
    } else {
        run_turns(g, n, !n->op, tail_of);
    }
    g->row_walk = outer;
}

/* All lanes take a do-while's first turn, and so that needs no mask. */
static void run_do_loop(gang *g, const node *n, uint32_t tail_of) {
    if (g->region->mask || !takes_copy(g, (node *const *)&n, 1, n->notes->begin)) {
        run_turns(g, n, false, tail_of);
        return;
    }
    copy made;
    open_brace(g->printer, "%s", "");
    begin_copy(g, &made);
    run_turn(g, n);
    close_brace(g->printer);
    begin_original(g, &made);
    g->is_seldom_run = made.was_seldom_run;
    run_turns(g, n, true, tail_of);
}

/* A loop that counts from each lane's id takes the turns in which all lanes agree without masks. */
static void run_loop(gang *g, const node *n, uint32_t tail_of) {
    const node *test = n->child[0];
    if (n->op) {
        run_do_loop(g, n, tail_of);
        return;
    }
    bool may_copy = !has_stores(test) && !(node_effects(n->child[1]) & EFFECT_LOOPS);
    value first = may_copy ? evaluate_truth(g, test) : (value){0};
    if (!first.all || !takes_copy(g, (node *const *)&n, 1, n->notes->begin)) {
        run_turns(g, n, !n->op, tail_of);
        return;
    }
    copy made;
    double frequency = g->frequency;
    gang_line(g, "if (%s == %s)", bits_of(g, g->region->mask), bits_of(g, NULL));
    open_brace(g->printer, "for (;;) ");
    begin_copy(g, &made);
    g->frequency *= LOOP_FREQUENCY;
    const char *goes_on = surely_all(g, evaluate_truth(g, test));
    gang_line(g, "if (!%s) break;", goes_on);
    run_turn(g, n);
    g->frequency = frequency;
    close_brace(g->printer);
    begin_original(g, &made);
    const char *is_over = surely_none(g, evaluate_truth(g, test));
    open_brace(g->printer, "if (!%s) ", is_over);
    run_turns(g, n, !n->op, tail_of);
    close_brace(g->printer);
    end_original(g, &made);
}

/* Lanes join at their case, and fall through from there. */
static void run_divergent_switch(gang *g, const node *n, value chosen) {
    const node *body = n->child[1];
    const char **joining = arena_take(g->memory, body->count * sizeof *joining);
    const char *rest = lasting_mask(g, current_mask(g)), *running = lasting_mask(g, "{0}");
    for (size_t i = 0; i < body->count; i++) {
        if (body->child[i]->kind != NODE_CASE || !body->child[i]->child[0]) continue;
        value matches = compare_values(g, TOKEN_EQUAL, chosen, gang_evaluate(g, body->child[i]->child[0]).leaf[0]);
        joining[i] = lasting_mask(g, format(g, "%s & %s", rest, matches.text));
        gang_line(g, "%s &= ~%s;", rest, matches.text);
    }
    bool is_escaped = false;
    for (size_t i = 0; i < body->count; i++) {
        if (body->child[i]->kind != NODE_CASE)
            is_escaped |= run_masked(g, n, body->child[i], running);
        else if (joining[i])
            gang_line(g, "%s |= %s;", running, joining[i]);
        else
            gang_line(g, "%s |= %s, %s ^= %s;", running, rest, rest, rest);
    }
    if (is_escaped) carry_on(g, format(g, "%s | %s", running, rest));
}

static void run_switch(gang *g, const node *n) {
    value chosen = gang_evaluate(g, n->child[0]).leaf[0];
    if (!is_uniform(chosen)) {
        run_divergent_switch(g, n, chosen);
        return;
    }
    open_brace(g->printer, "switch (%s) ", chosen.text);
    for (size_t i = 0; i < n->child[1]->count; i++) {
        const node *item = n->child[1]->child[i];
        if (item->kind == NODE_CASE)
            print_statement(g->printer, item);
        else
            run(g, item, item->notes->begin);
    }
    close_brace(g->printer);
}

/* ---- Simple statements ---- */

/* Part by part, since a union or a long array is too much for one value. The memory is zero. */
static void initialize_memory(gang *g, place at, const node *n) {
    if (n->kind != NODE_LIST) store_place(g, at, gang_evaluate(g, n));
    for (size_t i = 0; n->kind == NODE_LIST && i < n->count; i++) {
        const member *m = n->type->record ? &n->type->record->members.items[n->integer + i] : NULL;
        place part = at;
        part.type = m ? m->type : n->type->element;
        part.base = format(g, "%s + %zu", at.base, m ? m->offset : i * type_size(part.type));
        if (n->child[i]) initialize_memory(g, part, n->child[i]);
    }
}

static void run_declaration(gang *g, const node *n) {
    const variable *v = n->variable;
    if (!is_per_item(g->version, v)) return;
    const gang_variable *kept = &g->variables[v->id];
    if (kept->storage == STORAGE_MEMORY && n->child[0] && n->child[0]->kind == NODE_LIST) {
        gang_line(g, "__builtin_memset(%s, 0, sizeof %s);", storage_name(g, v), storage_name(g, v));
        initialize_memory(g, place_of_variable(g, v), n->child[0]);
        return;
    }
    /* Not with memset, since a call spills every vector register. */
    for (size_t i = 0; kept->storage == STORAGE_ARRAY && kept->is_blended && !n->child[0] && i < kept->layout.count;
         i++)
        gang_line(g, "%s[%zu] = (%s){0};", storage_name(g, v), i, vector_type(g, kept->layout.items[0].kind));
    leaves initial = n->child[0] ? gang_evaluate(g, n->child[0]) : (leaves){0};
    if (n->child[0] && g->version->lifetimes[v->id].home == n->notes->begin) {
        store_place(g, place_of_variable(g, v), initial);
        bool lasts = !v->is_changed && !g->version->lifetimes[v->id].crosses && !g->version->barriers;
        g->variables[v->id].initial = lasts ? as_rounded(g, initial) : (leaves){0};
        g->variables[v->id].frequency = g->frequency;
    } else if (kept->storage == STORAGE_SEPARATE) { /* or the compiler must carry old values round loops */
        for (size_t i = 0; i < kept->layout.count; i++)
            gang_line(g, "%s = (%s){0};", kept->leaf[i].text, type_of_value(g, kept->leaf[i]));
    }
}

static const char keep[] = "slc_frame->$n = $n;", restore[] = "$n = slc_frame->$n;";

void move_variable(gang *g, const variable *v, bool to_frame) {
    const gang_variable *kept = &g->variables[v->id];
    for (size_t leaf = 0; kept->storage == STORAGE_SEPARATE && leaf < kept->layout.count; leaf++) {
        gang_line(g, "%s", fill_in(g->printer, to_frame ? keep : restore, "n", &kept->leaf[leaf].text));
        charge(g, 0.5, 0.5);
    }
}

static void run_barrier(gang *g, const node *n) {
    for (size_t i = 0; i < n->notes->changed.count; i++) move_variable(g, n->notes->changed.items[i], true);
    for (size_t i = 0; i < g->live_masks.count; i++) {
        size_t known = 0;
        while (known < g->frame_masks.count && g->frame_masks.items[known] != g->live_masks.items[i]) known++;
        if (known == g->frame_masks.count) LIST_ADD(g->memory, g->frame_masks, g->live_masks.items[i]);
        gang_line(g, "%s", fill_in(g->printer, keep, "n", &g->live_masks.items[i]));
    }
    print_yield(g->printer, n);
    for (size_t i = 0; i < g->live_masks.count; i++)
        gang_line(g, "%s", fill_in(g->printer, restore, "n", &g->live_masks.items[i]));
    for (size_t i = 0; i < n->notes->needed.count; i++) move_variable(g, n->notes->needed.items[i], false);
    charge(g, 6, 6);
}

/* The shared variable that a statement updates, or NULL. */
static const variable *turn_of(const node *n) {
    const variable *v = n->kind == NODE_ASSIGN ? node_variable_of(n->child[0]) : NULL;
    if (v && !v->is_static && v->placement->is_shared) return v;
    return n->kind == NODE_ASSIGN || (n->kind == NODE_BINARY && n->op == ',') ? turn_of(n->child[1]) : NULL;
}

static void run_evaluation(gang *g, const node *n) {
    const node *e = n->child[0];
    const variable *shared = turn_of(e);
    if (!shared) {
        gang_evaluate(g, e);
    } else if (e->kind != NODE_ASSIGN || e->child[1]->kind != NODE_CALL || g->region->mask) {
        print_serially(g, n);
    } else { /* a reduction: the gang combines its own first, which keeps the chain through the total short */
        const char *combine = function_name(g->printer, e->child[1]->function),
                   *total = variable_name(g->printer, shared);
        value operand = gang_evaluate(g, e->child[1]->child[1]).leaf[0];
        if (add_to_sum(g, shared, e->child[1]->function, operand)) return;
        gang_line(g, "%s = %s(%s, %s);", total, combine, total, combine_lanes(g, combine, operand, 0, 1));
    }
}

static void run_together(gang *g, const node *n, uint32_t tail_of) {
    switch (n->kind) {
    case NODE_BLOCK: is_stretch(n) ? run_stretch(g, n) : run_block(g, n, tail_of); break;
    case NODE_EVALUATE: n->notes->barrier ? run_barrier(g, n) : run_evaluation(g, n); break;
    case NODE_DECLARE: run_declaration(g, n); break;
    case NODE_IF: run_if(g, n); break;
    case NODE_LOOP: (n->notes->is_divergent ? run_loop : run_uniform_loop)(g, n, tail_of); break;
    case NODE_SWITCH: run_switch(g, n); break;
    case NODE_LEAVE: run_leave(g, n); break;
    default: give_up(g);
    }
}

static void run(gang *g, const node *n, uint32_t tail_of) {
    if (is_ordered(n)) {
        double overhead = serial_overhead(g, n), work = (double)node_count(n) / 4;
        charge(g, (overhead > 0 ? overhead : 0) + work * g->lanes, work);
    }
    if (n->notes->is_serial || is_ordered(n)) {
        if (n->notes->outermost_target < n->notes->begin) give_up(g);
        print_serially(g, n);
        return;
    }
    double cost = g->cost, serial_cost = g->serial_cost;
    size_t live_masks = g->live_masks.count, copied_nodes = g->copied_nodes;
    if (n->kind != NODE_BLOCK) print_position(g->printer, n->file, n->line);
    run_together(g, n, tail_of);
    g->live_masks.count = live_masks;
    /* Lanes wait for the slowest. */
    if (n->kind == NODE_LOOP && n->notes->is_divergent && g->copied_nodes == copied_nodes)
        g->cost += (g->cost - cost) / 2;
    double saving = (g->cost - cost) - (g->serial_cost - serial_cost);
    if (!g->is_deciding || g->is_seldom_run || g->is_outside_stretches || saving <= 0 ||
        (n->kind != NODE_BLOCK && n->kind != NODE_LOOP))
        return;
    double overhead = serial_overhead(g, n) * g->frequency;
    if (overhead < 0 || overhead >= saving) return;
    learn(g, &n->notes->is_serial);
    g->cost -= saving - overhead;
}

void gang_run_body(gang *g) {
    region whole = {0};
    g->region = &whole;
    g->names = g->earlier_names;
    g->copied_nodes = 0;
    g->live_masks.count = g->frame_masks.count = 0;
    g->cost = g->serial_cost = 0;
    g->frequency = 1;
    g->has_learned = g->has_scalar_code = false;
    forget_guesses(g);
    g->is_outside_stretches = g->version->has_stretches;
    const node *loop = g->version->loop;
    if (loop) {
        const variable *counter = g->version->counter;
        value first = {
            {SHAPE_LINEAR, 1, .is_exact = true}, counter->type->kind, .text = variable_name(g->printer, counter)};
        store_place(g, place_of_variable(g, counter), (leaves){1, .leaf = &first});
        g->printer->copy = ++g->names;
        run(g, loop->child[1], loop->child[1]->notes->begin);
        g->printer->copy = 0;
    } else {
        run(g, g->version->flat->body, 1);
    }
    g->region = NULL;
}
