/* Branches, loops, switches and calls. Each is walked once. Where control can come back, or in from the side, the
 * variables that change there are first given values that cover every way of getting there. */
#include "lang/access/walk.h"

#include <string.h>

static void restrict_path(walk *w, term condition) { w->frame.path = term_both(&w->table, w->frame.path, condition); }

static bool has_jumped(const walk *w, jump_counts before) {
    return memcmp(&before, &w->frame.jumps, sizeof before) != 0;
}

/* ---- Branches ---- */

/* Moves what was assigned since the mark to `outcomes`, and puts the old values back. */
static void undo(walk *w, size_t mark) {
    for (size_t i = mark; i < w->trail.count; i++) {
        size_t index = w->trail.items[i].slot;
        LIST_ADD(&w->compiler->scratch, w->outcomes, ((assignment){index, w->slots.items[index].now}));
    }
    for (; w->trail.count > mark; w->steps++) {
        const assignment *old = &w->trail.items[--w->trail.count];
        w->slots.items[old->slot].now = old->value;
    }
}

static void merge_outcomes(walk *w, term condition, size_t first, size_t first_otherwise) {
    for (size_t i = first; i < w->outcomes.count; i++) {
        slot *each = &w->slots.items[w->outcomes.items[i].slot];
        each->then = each->otherwise = each->now;
    }
    for (size_t i = first; i < w->outcomes.count; i++) {
        slot *each = &w->slots.items[w->outcomes.items[i].slot];
        *(i < first_otherwise ? &each->then : &each->otherwise) = w->outcomes.items[i].value;
    }
    for (size_t i = first; i < w->outcomes.count; i++) {
        const slot *each = &w->slots.items[w->outcomes.items[i].slot];
        set_slot(w, w->outcomes.items[i].slot,
                 condition == TERM_TRUE    ? each->then
                 : condition == TERM_FALSE ? each->otherwise
                                           : merge_values(w, condition, each->then, each->otherwise));
    }
    w->outcomes.count = first;
}

value walk_branches(walk *w, term condition, const node *then, const node *otherwise) {
    if (w->frame.is_tangled) condition = TERM_UNKNOWN;
    term before = w->frame.path;
    jump_counts jumps = w->frame.jumps;
    size_t mark = w->trail.count, first = w->outcomes.count;

    restrict_path(w, condition);
    value result = walk_node(w, then);
    term after_then = w->frame.path;
    undo(w, mark);
    size_t first_otherwise = w->outcomes.count;

    w->frame.path = term_both(&w->table, before, term_not(&w->table, condition));
    value other = walk_node(w, otherwise);
    term after_otherwise = w->frame.path;
    undo(w, mark);

    merge_outcomes(w,
                   after_then == TERM_FALSE        ? TERM_FALSE
                   : after_otherwise == TERM_FALSE ? TERM_TRUE
                                                   : condition,
                   first, first_otherwise);
    w->frame.path = has_jumped(w, jumps) ? term_either(&w->table, after_then, after_otherwise) : before;
    return otherwise ? merge_values(w, condition, result, other) : result;
}

/* ---- What a construct changes ---- */

typedef struct survey {
    size_t first; /* of its entries in `changes` */
    bool pins;    /* its own variables are changes like any other */
    bool has_break, has_continue, has_return;
    size_t case_count;
} survey;

static change *change_of(walk *w, const survey *found, const variable *v) {
    size_t at = slot_of(w, v)->change;
    return at >= found->first && at < w->changes.count && w->changes.items[at].variable == v ? &w->changes.items[at]
                                                                                             : NULL;
}

static void note_change(walk *w, const survey *found, const variable *v, const node *by) {
    if (!is_tracked(v)) return;
    change *known = change_of(w, found, v);
    if (!known) {
        slot_of(w, v)->change = w->changes.count;
        LIST_ADD(&w->compiler->scratch, w->changes,
                 ((change){v, by, .is_inner = by->kind == NODE_DECLARE && !found->pins, .before = slot_of(w, v)->now}));
    }
    change *each = &w->changes.items[slot_of(w, v)->change];
    if (known) each->assignment = NULL;
    bool is_from_itself =
        by->kind == NODE_POSTFIX || (by->kind == NODE_ASSIGN && (by->op || pointer_origin(by->child[1]) == v));
    each->is_redirected |= is_pointer(v->type) && !is_from_itself && !each->is_inner;
}

static void look_over(walk *w, survey *found, const node *n, bool is_in_loop, bool is_in_switch) {
    if (!n) return;
    w->steps++;
    found->has_break |= n->kind == NODE_BREAK && !is_in_loop && !is_in_switch;
    found->has_continue |= n->kind == NODE_CONTINUE && !is_in_loop;
    found->has_return |= n->kind == NODE_RETURN;
    found->case_count += n->kind == NODE_CASE && !is_in_switch;
    if (n->kind == NODE_DECLARE && (!found->pins || n->variable->is_changed)) note_change(w, found, n->variable, n);
    for (size_t i = 0; i < n->count; i++) {
        const node *inner = n->child[i];
        if (inner && inner->kind == NODE_VARIABLE && may_assign_operand(n, i))
            note_change(w, found, inner->variable, n);
        look_over(w, found, inner, is_in_loop || n->kind == NODE_LOOP, is_in_switch || n->kind == NODE_SWITCH);
    }
}

/* Gives each a value that holds whenever it is read. If `elapsed` is known, it counts the iterations so far. */
static void generalize(walk *w, const survey *found, term elapsed) {
    for (size_t i = found->first; i < w->changes.count; i++) {
        const change *each = &w->changes.items[i];
        const variable *v = each->variable;
        value any = each->is_inner ? (value){0} : each->is_redirected ? unknown_value(v->type) : each->before;
        any.number = term_binary(&w->table, TERM_ADD, false, any.number,
                                 term_binary(&w->table, TERM_MULTIPLY, false, elapsed, each->step));
        if (!is_pointer(v->type)) any.number = term_convert(&w->table, any.number, v->type);
        if (!slot_of(w, v)->pins) set_slot(w, w->frame.first_slot + v->id, any);
    }
}

static void enter_construct(walk *w, const survey *found) {
    generalize(w, found, TERM_UNKNOWN);
    for (size_t i = found->first; i < w->changes.count; i++) {
        const change *each = &w->changes.items[i];
        if (each->is_redirected) w->escaped |= each->before.origins;
        slot_of(w, each->variable)->leaks += each->is_redirected;
        slot_of(w, each->variable)->pins += found->pins;
    }
}

static void leave_construct(walk *w, const survey *found) {
    generalize(w, found, TERM_UNKNOWN);
    for (; w->changes.count > found->first; w->changes.count--) {
        const change *each = &w->changes.items[w->changes.count - 1];
        slot_of(w, each->variable)->leaks -= each->is_redirected;
        slot_of(w, each->variable)->pins -= found->pins;
    }
}

/* ---- Loops ---- */

static const node *without_wider_casts(const node *n, const type *t) {
    while (n->kind == NODE_CAST && is_integer(n->type) && is_integer(n->child[0]->type) &&
           type_bits(n->type) >= type_bits(t))
        n = n->child[0];
    return n;
}

bool assigns(const node *n) {
    for (size_t i = 0; n && i < n->count; i++)
        if (may_assign_operand(n, i) || assigns(n->child[i])) return true;
    return false;
}

/* What `v++`, `v -= e` or `v = v + e` adds. All that the loop changes is unknown here, so a known step is invariant. */
static term step_of(walk *w, const node *n, const variable *v) {
    int op = n->kind != NODE_POSTFIX ? n->op : n->op == TOKEN_INCREMENT ? '+' : '-';
    const node *added = n->kind == NODE_POSTFIX ? NULL : n->child[1];
    if (added && !op) {
        const node *sum = without_wider_casts(added, v->type);
        const node *left = sum->kind == NODE_BINARY ? without_wider_casts(sum->child[0], v->type) : NULL;
        if (!left || left->kind != NODE_VARIABLE || left->variable != v) return TERM_UNKNOWN;
        op = sum->op, added = sum->child[1];
    }
    if ((op != '+' && op != '-') || v->type->kind == TYPE_BOOL || assigns(added)) return TERM_UNKNOWN;
    term path = w->frame.path;
    bool was_synchronized = w->is_synchronized;
    w->frame.path = TERM_FALSE;
    term count = added ? walk_node(w, added).number : TERM_TRUE;
    w->frame.path = path;
    w->is_synchronized = was_synchronized;
    int64_t unit = is_pointer(v->type) ? (int64_t)type_size(v->type->element) : 1;
    return term_binary(&w->table, TERM_MULTIPLY, false, count, term_constant(&w->table, op == '+' ? unit : -unit));
}

/* Among assignments that each whole iteration makes once. Gives whether it found any. */
static bool find_steps(walk *w, const survey *found, const node *n) {
    if (!n) return false;
    bool has_any = false;
    if (n->kind == NODE_BLOCK || n->kind == NODE_EVALUATE || (n->kind == NODE_BINARY && n->op == ','))
        for (size_t i = 0; i < n->count; i++) has_any |= find_steps(w, found, n->child[i]);
    if ((n->kind != NODE_ASSIGN && n->kind != NODE_POSTFIX) || n->child[0]->kind != NODE_VARIABLE) return has_any;
    const variable *v = n->child[0]->variable;
    const change *each = is_tracked(v) ? change_of(w, found, v) : NULL;
    if (!each || each->assignment != n) return false;
    term step = step_of(w, n, v);
    change_of(w, found, v)->step = step; /* the list may have moved */
    return step != TERM_UNKNOWN;
}

static term walk_test(walk *w, const node *test) {
    term holds = test ? term_truth(&w->table, walk_node(w, test).number) : TERM_TRUE;
    return w->frame.is_tangled ? TERM_UNKNOWN : holds;
}

/* Walks the first test, with the values from before the loop. */
static term walk_first_test(walk *w, const survey *found, const node *test, term start) {
    if (test && is_hurried(w)) return TERM_UNKNOWN;
    generalize(w, found, start);
    for (size_t i = found->first; i < w->changes.count; i++) {
        const change *each = &w->changes.items[i];
        if (!each->step) assign_variable(w, each->variable, each->before);
    }
    return walk_test(w, test);
}

/* An iteration is sure to run if it is the first. A later one is, if nothing leaves the loop early and a convex test
 * holds both there and at the start. Without steps no term tells iterations apart, so the first stands for all. */
void walk_loop(walk *w, const node *loop) {
    term_table *table = &w->table;
    const node *test = loop->op ? NULL : loop->child[0], *last = loop->op ? loop->child[0] : loop->child[2];
    survey found = {.first = w->changes.count};
    for (size_t i = 0; i < loop->count; i++) look_over(w, &found, loop->child[i], false, false);
    enter_construct(w, &found);
    bool is_counted = false;
    if (w->loops < LANG_LOOP_DEPTH && !w->frame.is_tangled) {
        is_counted = find_steps(w, &found, loop->child[2]);
        if (!found.has_continue) is_counted |= find_steps(w, &found, loop->child[1]);
    }
    term iteration = is_counted ? term_leaf(table, TERM_ITERATION, 0, false, w->loops) : TERM_UNKNOWN;
    term start = is_counted ? term_leaf(table, TERM_START, 0, false, w->loops) : TERM_UNKNOWN;
    term before = w->frame.path, entered = term_both(table, before, walk_first_test(w, &found, test, start));
    jump_counts jumps = w->frame.jumps;
    unsigned depth = w->loops++;
    w->frame.loops++;

    generalize(w, &found, iteration);
    w->frame.path = term_both(table, before, TERM_UNKNOWN);
    term holds = walk_test(w, test);
    if (is_counted) w->loop_tests[depth] = holds;
    bool leaves_early = found.has_break || found.has_return;
    if (is_counted && (leaves_early || loop->op || !term_is_convex(table, holds, depth)))
        holds = term_either(table, term_binary(table, TERM_EQUAL, false, iteration, TERM_FALSE),
                            term_both(table, holds, TERM_UNKNOWN));
    term inside = w->frame.path = is_counted ? term_both(table, entered, holds) : entered;
    walk_node(w, loop->child[1]);

    w->frame.path = leaves_early ? term_both(table, inside, TERM_UNKNOWN) : inside;
    if (found.has_continue) generalize(w, &found, iteration);
    walk_node(w, last);

    if (is_counted) w->loop_tests[depth] = TERM_UNKNOWN;
    w->loops--;
    w->frame.loops--;
    leave_construct(w, &found);
    jumps.returns = w->frame.jumps.returns;
    w->frame.jumps = jumps;
    w->frame.path =
        found.has_return || (!loop->child[0] && !found.has_break) ? term_both(table, before, TERM_UNKNOWN) : before;
}

/* ---- Switches, jumps and calls ---- */

static term matches(walk *w, const node *label, term tested) {
    return term_binary(&w->table, TERM_EQUAL, false, tested, walk_node(w, label->child[0]).number);
}

void walk_switch(walk *w, const node *n) {
    term_table *table = &w->table;
    const node *body = n->child[1];
    term tested = walk_node(w, n->child[0]).number, before = w->frame.path, matches_none = before;
    survey found = {.first = w->changes.count, .pins = true};
    look_over(w, &found, body, false, false);
    size_t inner_cases = found.case_count;
    for (size_t i = 0; i < body->count; i++) {
        if (body->child[i]->kind != NODE_CASE) continue;
        inner_cases--;
        if (body->child[i]->child[0])
            matches_none = term_both(table, matches_none, term_not(table, matches(w, body->child[i], tested)));
    }
    enter_construct(w, &found);
    bool was_tangled = w->frame.is_tangled;
    size_t breaks = w->frame.jumps.breaks;
    w->frame.is_tangled |= inner_cases > 0;
    w->frame.path = w->frame.is_tangled ? term_both(table, before, TERM_UNKNOWN) : TERM_FALSE;
    for (size_t i = 0; i < body->count; i++) {
        const node *each = body->child[i];
        if (each->kind != NODE_CASE)
            walk_node(w, each);
        else if (!w->frame.is_tangled)
            w->frame.path =
                term_either(table, w->frame.path,
                            each->child[0] ? term_both(table, before, matches(w, each, tested)) : matches_none);
    }
    w->frame.is_tangled = was_tangled;
    w->frame.jumps.breaks = breaks;
    leave_construct(w, &found);
    w->frame.path = found.has_return || found.has_continue ? term_both(table, before, TERM_UNKNOWN) : before;
}

void walk_jump(walk *w, const node *jump) {
    frame *call = &w->frame;
    if (jump->kind == NODE_RETURN) {
        value given = walk_node(w, jump->child[0]);
        if (call->loops) given = merge_values(w, TERM_UNKNOWN, given, (value){0});
        term here = call->loops || call->is_tangled ? TERM_UNKNOWN : call->path;
        call->result = call->has_result ? merge_values(w, here, given, call->result) : given;
        call->has_result = true;
    }
    ++*(jump->kind == NODE_RETURN  ? &call->jumps.returns
        : jump->kind == NODE_BREAK ? &call->jumps.breaks
                                   : &call->jumps.continues);
    if (!call->is_tangled) call->path = TERM_FALSE;
}

value walk_function(walk *w, const function *f, size_t first_slot) {
    frame caller = w->frame;
    const node *statement = w->statement;
    size_t mark = w->trail.count;
    w->frame = (frame){f, first_slot, term_both(&w->table, caller.caller_path, caller.path), .path = TERM_TRUE};
    for (; w->slots.count < first_slot + f->variables.count; w->steps++)
        LIST_ADD(&w->compiler->scratch, w->slots, (slot){0});
    for (size_t i = 0; i < f->parameter_count; i++)
        if (!is_tracked(f->variables.items[i])) w->escaped |= w->slots.items[first_slot + i].now.origins;
    survey found = {.first = w->changes.count, .pins = true};
    if (f->effects & EFFECT_GOTO) {
        look_over(w, &found, f->body, false, false);
        w->frame.is_tangled = true;
        w->frame.path = TERM_UNKNOWN;
    }
    enter_construct(w, &found);
    w->depth += f->body->depth + 1U;
    walk_node(w, f->body);
    w->depth -= f->body->depth + 1U;
    value result = w->frame.result;
    w->changes.count = found.first;
    w->trail.count = mark;
    w->statement = statement;
    w->frame = caller;
    return result;
}
