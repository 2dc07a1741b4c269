/* Flattens a kernel: copies it, and puts the bodies of chosen callees in place of their calls. */
#include "lang/emit/printer.h"

/* One copy of one function's body. */
typedef struct frame {
    printer *printer;
    arena *memory;
    function *flat;
    unsigned effects;
    node **copies; /* what stands for each of the original's variables, by id */
    node **scopes; /* likewise for its blocks that are left, by label */
    node *result, *on_return, *on_break, *on_continue;
    const node *statement; /* the one being copied, whose line new statements take */
} frame;

static node *copy_statement(frame *f, const node *n);
static node *copy_expression(frame *f, const node *n, node_list *out);
static void add_copy(frame *f, const node *n, node_list *out);

/* ---- Making things ---- */

static variable *copy_variable(frame *f, const variable *original) {
    variable *v = arena_copy(f->memory, original, sizeof *v);
    v->id = (uint32_t)f->flat->variables.count;
    v->placement = ARENA_NEW(f->memory, placement);
    LIST_ADD(f->memory, f->flat->variables, v);
    return v;
}

static void add(frame *f, node_list *out, node *statement) {
    if (!statement->file && f->statement) statement->file = f->statement->file, statement->line = f->statement->line;
    LIST_ADD(f->memory, *out, statement);
}

static node *no_value(frame *f) { return node_integer(f->memory, type_scalar(TYPE_VOID), 0); }

static void evaluate(frame *f, node_list *out, node *value) {
    if (!node_is_constant(value)) add(f, out, NODE(f->memory, NODE_EVALUATE, NULL, value));
}

/* For a void type, a value that `store` only evaluates. */
static node *declare(frame *f, node_list *out, const char *name, const type *t, node *value) {
    if (t->kind == TYPE_VOID) return no_value(f);
    variable *v =
        copy_variable(f, &(variable){.name = name, .type = t, .alignment = type_alignment(t), .is_changed = !value});
    add(f, out, node_declare(f->memory, v, value));
    return node_variable(f->memory, v);
}

static void store(frame *f, node_list *out, node *to, node *value) {
    evaluate(f, out, node_is_constant(to) ? value : node_assign(f->memory, to, value));
}

static node *new_scope(frame *f) { return node_make(f->memory, NODE_BLOCK, NULL, 1, NULL); }

/* Keeps the scope only if something leaves it. */
static node *close_scope(node *scope, node *contents) {
    scope->child[0] = contents;
    return scope->integer ? scope : contents;
}

static node *leave(frame *f, node *scope) {
    if (!scope->integer) scope->integer = ++f->flat->label_count;
    node *jump = node_make(f->memory, NODE_LEAVE, NULL, 0, NULL);
    jump->target = scope;
    return jump;
}

/* ---- Calls ---- */

static frame enter(const frame *caller, const function *callee) {
    frame f = {caller->printer, caller->memory, caller->flat, caller->effects, .statement = caller->statement};
    f.copies = arena_take(f.memory, callee->variables.count * sizeof *f.copies);
    for (size_t i = 0; i < callee->variables.count; i++)
        f.copies[i] = node_variable(f.memory, copy_variable(&f, callee->variables.items[i]));
    f.scopes = arena_take(f.memory, (callee->label_count + 1) * sizeof *f.scopes);
    f.on_return = f.on_break = f.on_continue = new_scope(&f);
    f.result = no_value(&f);
    return f;
}

/* A return that ends the body needs no jump. */
static node *copy_body(frame *f, const function *callee, node_list *statements) {
    for (size_t i = 0; i < callee->body->count; i++) {
        const node *n = callee->body->child[i];
        if (n->file) f->statement = n; /* a built-in's statements have none, and take the call's */
        if (n->kind != NODE_RETURN || i + 1 < callee->body->count)
            add_copy(f, n, statements);
        else if (n->child[0])
            store(f, statements, f->result, copy_expression(f, n->child[0], statements));
    }
    return close_scope(f->on_return, node_block(f->memory, statements));
}

static bool is_decay(const node *n) { return n->kind == NODE_CAST && n->child[0]->type->kind == TYPE_ARRAY; }

/* A constant, or the address of a fixed part of a variable. Such an argument can stand in for its parameter. */
static bool is_fixed(const node *n) {
    if (n->kind != NODE_ADDRESS && !is_decay(n)) return node_is_constant(n);
    for (n = n->child[0]; node_whole(n) != n; n = n->child[0])
        if (n->kind == NODE_INDEX && !node_is_constant(n->child[1])) return false;
    return n->kind == NODE_VARIABLE;
}

static node *inline_call(frame *caller, const node *call, node_list *out) {
    const function *callee = call->function;
    node_list statements = {0};
    frame f = enter(caller, callee);
    for (size_t i = 0; i < call->count; i++) {
        node *argument = copy_expression(caller, call->child[i], out);
        variable *parameter = f.copies[i]->variable;
        if (is_fixed(argument) && !parameter->is_changed && !parameter->is_addressed)
            f.copies[i] = argument;
        else
            add(caller, &statements, node_declare(f.memory, parameter, argument));
    }
    f.result = declare(caller, out, "result", callee->result, NULL);
    add(caller, out, copy_body(&f, callee, &statements));
    return f.result;
}

/* ---- Group functions ---- */

static node *item(frame *f, item_query query, uint64_t dimension) {
    node *made = node_make(f->memory, NODE_ITEM, type_scalar(TYPE_ULONG), 0, NULL);
    made->op = (uint8_t)query;
    made->integer = dimension;
    return made;
}

static node *linear_id(frame *f) {
    node *id = item(f, ITEM_LOCAL_ID, 2);
    for (uint64_t d = 2; d--;)
        id = node_binary(f->memory, '+', id->type, item(f, ITEM_LOCAL_ID, d),
                         node_binary(f->memory, '*', id->type, item(f, ITEM_LOCAL_SIZE, d), id));
    return id;
}

static void add_barrier(frame *f, node_list *out) {
    evaluate(f, out,
             NODE(f->memory, NODE_BARRIER, type_scalar(TYPE_VOID), node_integer(f->memory, type_scalar(TYPE_UINT), 0)));
}

/* Whether work-items run one by one, and must yield for the rest of their sub-group. */
static bool yields(const frame *f) { return f->effects & f->flat->effects & EFFECT_EXCHANGE; }

static void add_exchange(frame *f, node_list *out, node *offered) {
    node *meeting = NODE(f->memory, NODE_BARRIER, type_scalar(TYPE_VOID),
                         offered ? offered : node_integer(f->memory, type_scalar(TYPE_UINT), 0));
    meeting->op = true;
    evaluate(f, out, meeting);
}

/* Afterwards the operation only looks at what was offered. */
static node *exchange(frame *f, node *operation, node_list *out) {
    if (operation->op == SUB_GROUP_UNIFORM) return operation->child[0];
    bool offers = operation->op == SUB_GROUP_SHUFFLE || operation->op == SUB_GROUP_BALLOT;
    add_exchange(f, out, offers ? operation->child[0] : NULL);
    for (size_t i = 0; i < operation->count; i++)
        if (i != 1 || operation->op != SUB_GROUP_SHUFFLE) operation->child[i] = NULL;
    return declare(f, out, "exchanged", operation->type, operation);
}

static node *make_shared(frame *f, const char *name, const type *t) {
    variable *v = copy_variable(f, &(variable){.name = name, .type = t});
    v->placement->is_shared = true;
    return node_variable(f->memory, v);
}

/* Between two barriers the CPU runs work-items in order, so each can simply add to a running total. */
static node *take_turns(frame *f, const node *group, node_list *out) {
    arena *memory = f->memory;
    const type *t = group->type;
    node *running = make_shared(f, "running", t), *total = make_shared(f, "total", t);
    if (yields(f)) add_exchange(f, out, NULL); /* or lanes that took a branch would come late */
    node *value = declare(f, out, "operand", t, group->child[0]), *turn = NODE(memory, NODE_CALL, t, running, value);
    running->variable->placement->total = total->variable;
    running->variable->placement->identity = group->op == GROUP_BROADCAST ? running : group->child[1];
    turn->function = group->function;
    if (group->op == GROUP_BROADCAST) {
        node *from = declare(f, out, "from", group->child[1]->type, group->child[1]);
        turn = NODE(memory, NODE_CONDITIONAL, t,
                    node_binary(memory, TOKEN_EQUAL, type_scalar(TYPE_INT), linear_id(f), from), value, running);
    }
    turn = node_assign(memory, running, turn);
    node *scanned =
        group->op == GROUP_INCLUSIVE || group->op == GROUP_EXCLUSIVE ? declare(f, out, "scanned", t, NULL) : NULL;
    if (group->op == GROUP_INCLUSIVE) turn = node_assign(memory, scanned, turn);
    if (group->op == GROUP_EXCLUSIVE) turn = node_binary(memory, ',', t, node_assign(memory, scanned, running), turn);
    evaluate(f, out, turn);
    add_barrier(f, out);
    return scanned ? scanned : declare(f, out, "combined", t, total);
}

/* ---- Expressions: what has one of the effects is taken out, and added to `out` as statements ---- */

static bool must_split(const frame *f, const node *n) { return node_effects(n) & f->effects; }

static node *copy_branch(frame *f, node *result, const node *value) {
    node_list statements = {0};
    store(f, &statements, result, copy_expression(f, value, &statements));
    return node_block(f->memory, &statements);
}

static node *split_choice(frame *f, const node *n, node_list *out) {
    const node *then = n->child[1], *otherwise = n->kind == NODE_CONDITIONAL ? n->child[2] : NULL;
    if (!otherwise) {
        node *no = node_integer(f->memory, n->type, 0), *yes = node_integer(f->memory, n->type, 1);
        node *second = NODE(f->memory, NODE_CONDITIONAL, n->type, n->child[1], yes, no);
        then = n->op == TOKEN_AND ? second : yes;
        otherwise = n->op == TOKEN_AND ? no : second;
    }
    node *condition = copy_expression(f, n->child[0], out), *result = declare(f, out, "chosen", n->type, NULL);
    node *first = copy_branch(f, result, then);
    add(f, out, NODE(f->memory, NODE_IF, NULL, condition, first, copy_branch(f, result, otherwise)));
    return result;
}

static node *copy_expression(frame *f, const node *n, node_list *out) {
    if (!n) return NULL;
    bool is_logical = n->kind == NODE_BINARY && (n->op == TOKEN_AND || n->op == TOKEN_OR);
    if ((is_logical || n->kind == NODE_CONDITIONAL) &&
        (must_split(f, n->child[1]) || must_split(f, n->child[n->count - 1])))
        return split_choice(f, n, out);
    if (n->kind == NODE_BINARY && n->op == ',' && must_split(f, n->child[1])) {
        evaluate(f, out, copy_expression(f, n->child[0], out));
        return copy_expression(f, n->child[1], out);
    }
    if (n->kind == NODE_CALL && node_own_effects(n) & f->effects) return inline_call(f, n, out);
    if (n->kind == NODE_VARIABLE && !n->variable->is_static) return node_copy(f->memory, f->copies[n->variable->id]);

    node *copy = node_copy(f->memory, n);
    for (size_t i = 0; i < n->count; i++) copy->child[i] = copy_expression(f, n->child[i], out);
    if (n->kind == NODE_DEREFERENCE && copy->child[0]->kind == NODE_ADDRESS) return copy->child[0]->child[0];
    if (n->kind == NODE_INDEX && is_decay(copy->child[0])) copy->child[0] = copy->child[0]->child[0];
    if (n->kind == NODE_SUB_GROUP && yields(f)) return exchange(f, copy, out);
    if (n->kind == NODE_GROUP)
        return f->printer->target == LANG_CPU ? take_turns(f, copy, out) : declare(f, out, "combined", n->type, copy);
    if (n->kind != NODE_BARRIER || !(f->effects & EFFECT_BARRIER)) return copy;
    evaluate(f, out, copy->child[0]);
    add_barrier(f, out);
    return no_value(f);
}

/* ---- Statements ---- */

static void add_test(frame *f, const node *condition, node_list *out) {
    node *fails = NODE(f->memory, NODE_UNARY, type_scalar(TYPE_INT), copy_expression(f, condition, out));
    fails->op = '!';
    add(f, out, NODE(f->memory, NODE_IF, NULL, fails, leave(f, f->on_break), NULL));
}

static node *copy_loop(frame *outer, const node *n) {
    frame f = *outer;
    f.on_break = new_scope(&f);
    f.on_continue = new_scope(&f);
    node *loop = node_copy(f.memory, n), *body = close_scope(f.on_continue, copy_statement(&f, n->child[1]));
    node_list round = {0};
    if (n->file) f.statement = n;
    bool keeps_in_step = yields(&f) && node_effects(n) & EFFECT_EXCHANGE;
    if (keeps_in_step || must_split(&f, n->child[0]) || must_split(&f, n->child[2])) {
        if (n->child[0] && !n->op) add_test(&f, n->child[0], &round);
        add(&f, &round, body);
        if (n->child[2]) evaluate(&f, &round, copy_expression(&f, n->child[2], &round));
        if (n->op) add_test(&f, n->child[0], &round);
        if (keeps_in_step) add_exchange(&f, &round, NULL);
        loop = NODE(f.memory, NODE_LOOP, NULL, NULL, node_block(f.memory, &round), NULL);
    } else {
        loop->child[0] = copy_expression(&f, n->child[0], &round);
        loop->child[1] = body;
        loop->child[2] = copy_expression(&f, n->child[2], &round);
    }
    return close_scope(f.on_break, loop);
}

static node *copy_switch(frame *outer, const node *n, node_list *out) {
    frame f = *outer;
    f.on_break = new_scope(&f);
    node *copy = node_copy(f.memory, n);
    copy->child[0] = copy_expression(&f, n->child[0], out);
    copy->child[1] = copy_statement(&f, n->child[1]);
    return close_scope(f.on_break, copy);
}

static void add_copy(frame *f, const node *n, node_list *out) {
    node *copy;
    if (n->file) f->statement = n;
    switch (n->kind) {
    case NODE_BLOCK: add(f, out, copy_statement(f, n)); return;
    case NODE_EVALUATE: evaluate(f, out, copy_expression(f, n->child[0], out)); return;
    case NODE_LOOP: add(f, out, copy_loop(f, n)); return;
    case NODE_SWITCH: add(f, out, copy_switch(f, n, out)); return;
    case NODE_LEAVE: add(f, out, leave(f, f->scopes[n->target->integer])); return;
    case NODE_BREAK: add(f, out, leave(f, f->on_break)); return;
    case NODE_CONTINUE: add(f, out, leave(f, f->on_continue)); return;
    case NODE_RETURN:
        if (n->child[0]) store(f, out, f->result, copy_expression(f, n->child[0], out));
        add(f, out, leave(f, f->on_return));
        return;
    default: copy = node_copy(f->memory, n); break;
    }
    if (n->count) copy->child[0] = copy_expression(f, n->child[0], out);
    for (size_t i = 1; i < n->count; i++) copy->child[i] = n->child[i] ? copy_statement(f, n->child[i]) : NULL;
    if (n->kind == NODE_DECLARE) copy->variable = f->copies[n->variable->id]->variable;
    add(f, out, copy);
}

static node *copy_statement(frame *f, const node *n) {
    node_list statements = {0};
    if (n->kind != NODE_BLOCK) {
        add_copy(f, n, &statements);
        return statements.count == 1 ? statements.items[0] : node_block(f->memory, &statements);
    }
    node *scope = f->scopes[n->integer] = new_scope(f);
    for (size_t i = 0; i < n->count; i++) add_copy(f, n->child[i], &statements);
    return close_scope(scope, node_block(f->memory, &statements));
}

function *flatten(printer *p, const function *kernel, unsigned effects) {
    function *flat = ARENA_NEW(&p->memory, function);
    *flat = (function){.name = kernel->name, .parameter_count = kernel->parameter_count, .effects = kernel->effects};
    frame f = enter(&(frame){.printer = p, .memory = &p->memory, .flat = flat, .effects = effects}, kernel);
    node_list statements = {0};
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        variable *given = f.copies[i]->variable;
        given->placement->is_argument = true;
        if (!given->is_changed && !given->is_addressed) continue;
        f.copies[i] = node_variable(f.memory, copy_variable(&f, given));
        given->is_changed = given->is_addressed = false;
        add(&f, &statements, node_declare(f.memory, f.copies[i]->variable, node_variable(f.memory, given)));
    }
    flat->body = copy_body(&f, kernel, &statements);
    return flat;
}
