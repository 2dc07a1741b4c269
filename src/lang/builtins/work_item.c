/* The built-ins that emitters must understand: questions about the work-item, barriers and group functions. */
#include "lang/builtins/builtins.h"
#include "lang/parse/parser.h"

#include <math.h>
#include <string.h>

static node *number(compiler *c, type_kind kind, uint64_t value) {
    return node_integer(c->memory, type_scalar(kind), value);
}

static node *ask(compiler *c, item_query query, uint64_t dimension) {
    bool is_size = query == ITEM_GLOBAL_SIZE || query == ITEM_LOCAL_SIZE || query == ITEM_GROUP_COUNT;
    if (dimension > 2) return number(c, TYPE_ULONG, is_size);
    node *made = node_make(
        c->memory, NODE_ITEM,
        type_scalar(query == ITEM_DIMENSIONS || query >= ITEM_SUB_GROUP_SIZE ? TYPE_UINT : TYPE_ULONG), 0, NULL);
    made->op = (uint8_t)query;
    made->integer = dimension;
    return made;
}

static node *check_query(compiler *c, const token *name, item_query query, const node_list *arguments) {
    check_count(c, name, arguments, query != ITEM_DIMENSIONS, query != ITEM_DIMENSIONS);
    if (!arguments->count) return ask(c, query, 0);
    node *dimension = check_conversion(c, name, arguments->items[0], type_scalar(TYPE_UINT));
    if (dimension->kind == NODE_INTEGER) return ask(c, query, dimension->integer);
    function *f = find_instance(c, name->name->text, type_scalar(TYPE_ULONG), 1, &dimension->type);
    node *value = ask(c, query, 3);
    for (uint64_t i = 3; !f->body && i--;) {
        node *is_this = check_binary(c, name, TOKEN_EQUAL, parameter_of(c, f, 0), number(c, TYPE_UINT, i));
        value = check_conditional(c, name, is_this, ask(c, query, i), value);
    }
    if (!f->body) define_instance(c, f, value, NULL);
    return call_function(c, f, &dimension);
}

static node *check_linear_id(compiler *c, const token *name, const node_list *arguments) {
    check_count(c, name, arguments, 0, 0);
    bool is_local = strstr(name->name->text, "local");
    node *linear = NULL;
    for (uint64_t d = 3; d--;) {
        node *id = is_local ? ask(c, ITEM_LOCAL_ID, d)
                            : check_binary(c, name, '-', ask(c, ITEM_GLOBAL_ID, d), ask(c, ITEM_GLOBAL_OFFSET, d));
        node *size = ask(c, is_local ? ITEM_LOCAL_SIZE : ITEM_GLOBAL_SIZE, d);
        linear = linear ? check_binary(c, name, '+', id, check_binary(c, name, '*', size, linear)) : id;
    }
    return linear;
}

/* With a scope, it is a fence too. */
static node *check_barrier(compiler *c, const token *name, const node_list *arguments) {
    enum { ACQ_REL = 4, WORK_GROUP = 1 };
    check_count(c, name, arguments, 1, *name->name->text == 'w' ? 2 : 1);
    node *flags = check_conversion(c, name, arguments->items[0], type_scalar(TYPE_UINT)), *before = NULL;
    node *scope = arguments->count > 1 ? arguments->items[1] : NULL;
    if (scope && (scope->kind != NODE_INTEGER || scope->integer != WORK_GROUP)) {
        flags = evaluate_once(c, flags, &before);
        before = sequence(
            c, before,
            call_builtin(c, name, "atomic_work_item_fence", 3, (node *[]){flags, number(c, TYPE_INT, ACQ_REL), scope}));
    }
    return sequence(c, before, NODE(c->memory, NODE_BARRIER, type_scalar(TYPE_VOID), flags));
}

static node *make_group(compiler *c, group_operation operation, node *value, node *second, function *combine) {
    node *made = NODE(c->memory, NODE_GROUP, type_scalar(value->type->kind), value, second);
    made->op = (uint8_t)operation;
    made->function = combine;
    return made;
}

static node *group_operand(compiler *c, const token *name, node *value) {
    if (!is_number(value->type) || is_vector(value->type))
        error_at(c, name, "'%s' takes a scalar number, not %s", name->name->text, quote_type(c, value->type));
    return convert(c, value, promoted(value->type));
}

static node *check_broadcast(compiler *c, const token *name, const node_list *arguments) {
    check_count(c, name, arguments, 2, 4);
    node *linear = NULL;
    for (size_t i = arguments->count - 1; i > 0; i--) {
        node *id = check_conversion(c, name, arguments->items[i], type_scalar(TYPE_ULONG));
        linear =
            linear ? check_binary(c, name, '+', id, check_binary(c, name, '*', ask(c, ITEM_LOCAL_SIZE, i - 1), linear))
                   : id;
    }
    return make_group(c, GROUP_BROADCAST, group_operand(c, name, arguments->items[0]), linear, NULL);
}

static node *identity_of(compiler *c, const char *combination, const type *t) {
    if (*combination != 'm' || !strcmp(combination, "mul"))
        return convert(c,
                       number(c, TYPE_INT,
                              *combination == 'm'           ? 1
                              : !strcmp(combination, "and") ? UINT64_MAX
                                                            : 0),
                       t);
    bool is_least = !strcmp(combination, "max");
    if (is_floating(t)) return node_real(c->memory, t, is_least ? -INFINITY : INFINITY);
    uint64_t least = is_signed(t) ? UINT64_C(1) << (type_bits(t) - 1) : 0;
    return node_integer(c->memory, t, is_least ? least : least - 1);
}

static node *combine(compiler *c, const token *name, group_operation operation, const char *combination, node *value) {
    node *identity = identity_of(c, combination, type_scalar(value->type->kind));
    const char *helper = arena_format(&c->scratch, "__combine_%s", combination);
    return make_group(c, operation, value, identity,
                      call_builtin(c, name, helper, 2, (node *[]){value, value})->function);
}

static node *check_group_call(compiler *c, const token *name, const char *rest, const node_list *arguments) {
    static const char *const operations[] = {"reduce_", "scan_inclusive_", "scan_exclusive_"};
    if (!strcmp(rest, "broadcast")) return check_broadcast(c, name, arguments);
    if (!strcmp(rest, "all") || !strcmp(rest, "any")) {
        check_count(c, name, arguments, 1, 1);
        node *given = check_conversion(c, name, arguments->items[0], type_scalar(TYPE_INT));
        node *truth = check_binary(c, name, TOKEN_NOT_EQUAL, given, number(c, TYPE_INT, 0));
        return combine(c, name, GROUP_REDUCE, rest[1] == 'l' ? "min" : "max", truth);
    }
    for (group_operation operation = GROUP_REDUCE; operation < GROUP_BROADCAST; operation++) {
        if (strncmp(rest, operations[operation], strlen(operations[operation])) != 0) continue;
        const char *combination = rest + strlen(operations[operation]);
        if (!strstr(" add min max mul and or xor ", arena_format(&c->scratch, " %s ", combination))) break;
        check_count(c, name, arguments, 1, 1);
        return combine(c, name, operation, combination, group_operand(c, name, arguments->items[0]));
    }
    return NULL;
}

/* What sub_group.c is written in. */
static node *check_exchange(compiler *c, const char *name, const node_list *arguments) {
    static const char *const names[] = {"__shuffle", "__ballot", "__meet", "__members", "__active", "__uniform"};
    if (!strcmp(name, "__lane")) return ask(c, ITEM_SUB_GROUP_LANE, 0);
    for (size_t op = 0; op < LENGTH_OF(names); op++) {
        if (strcmp(name, names[op]) != 0) continue;
        type_kind kind =
            op == SUB_GROUP_SHUFFLE || op == SUB_GROUP_UNIFORM ? arguments->items[0]->type->kind : TYPE_ULONG;
        node *made = node_make(c->memory, NODE_SUB_GROUP, type_scalar(kind), arguments->count, arguments->items);
        made->op = (uint8_t)op;
        return made;
    }
    return NULL;
}

/* to_global, to_local and to_private; or get_fence, for which `space` is generic. */
static node *check_space_query(compiler *c, const token *name, address_space space, const node_list *arguments) {
    check_count(c, name, arguments, 1, 1);
    const type *t = arguments->items[0]->type;
    if (!is_pointer(t) || t->element->space == SPACE_CONSTANT)
        refuse_call(c, name, name->name->text, 1, arguments->items);
    const type *object = type_in_space(c->memory, t->element, SPACE_GENERIC);
    node *before = NULL,
         *pointer = evaluate_once(c, convert(c, arguments->items[0], type_pointer(c->memory, object)), &before);
    node *bytes = convert(c, pointer,
                          type_pointer(c->memory, type_qualify(c->memory, type_scalar(TYPE_UCHAR), 0, SPACE_GENERIC)));
    node *found = call_builtin(c, name, "__space_of", 1, &bytes);
    c->has_generic_pointers = true;
    node *matches =
        check_binary(c, name, TOKEN_EQUAL, found, number(c, TYPE_INT, space == SPACE_GENERIC ? SPACE_LOCAL : space));
    if (space == SPACE_GENERIC)
        return sequence(c, before,
                        check_conditional(c, name, matches, number(c, TYPE_UINT, 1), number(c, TYPE_UINT, 2)));
    const type *named = type_pointer(c->memory, type_in_space(c->memory, object, space));
    return sequence(c, before,
                    check_conditional(c, name, matches, convert(c, pointer, named), node_integer(c->memory, named, 0)));
}

node *check_special_call(compiler *c, const token *name, const node_list *arguments) {
    static const char *const queries[] = {"get_global_id", "get_global_size", "get_global_offset", "get_work_dim",
                                          "get_local_id",  "get_local_size",  "get_group_id",      "get_num_groups"};
    const char *spelling = name->name->text;
    for (item_query query = 0; *spelling == 'g' && query < LENGTH_OF(queries); query++)
        if (!strcmp(spelling, queries[query])) return check_query(c, name, query, arguments);
    if (!strcmp(spelling, "get_enqueued_local_size")) return check_query(c, name, ITEM_LOCAL_SIZE, arguments);
    if (!strcmp(spelling, "get_global_linear_id") || !strcmp(spelling, "get_local_linear_id"))
        return check_linear_id(c, name, arguments);
    if (!strcmp(spelling, "barrier") || !strcmp(spelling, "work_group_barrier"))
        return check_barrier(c, name, arguments);
    if (!strcmp(spelling, "get_max_sub_group_size")) {
        check_count(c, name, arguments, 0, 0);
        use_feature(c, LANG_HAS_SUB_GROUPS);
        return ask(c, ITEM_SUB_GROUP_SIZE, 0);
    }
    if (*spelling == '_')
        return c->inside && !c->inside->function->file ? check_exchange(c, spelling, arguments) : NULL;
    for (address_space space = SPACE_PRIVATE; space <= SPACE_LOCAL && !strncmp(spelling, "to_", 3); space++)
        if (!strcmp(spelling + 3, type_space_name(space))) return check_space_query(c, name, space, arguments);
    if (!strcmp(spelling, "get_fence")) return check_space_query(c, name, SPACE_GENERIC, arguments);
    if (!strcmp(spelling, "printf")) return check_printf(c, name, arguments);
    size_t prefix = strlen("work_group_");
    return strncmp(spelling, "work_group_", prefix) ? NULL : check_group_call(c, name, spelling + prefix, arguments);
}
