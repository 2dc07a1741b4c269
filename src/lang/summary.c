/* What follows from the whole program: the order of its functions, their effects, and what callers
 * need to know of each kernel. */
#include "base/arguments.h"
#include "lang/flow/flow.h"
#include "lang/image.h"

#include <string.h>

enum { MOST_FIELDS = 256 };

static void visit(compiler *c, function *f);

static void note_call(compiler *c, function *f, const node *call) {
    function *callee = call->function;
    if (callee->visit == VISITING)
        error_at(c, callee->called_at, "'%s' is called recursively, which OpenCL C does not allow", callee->name);
    visit(c, callee);
    LIST_ADD(c->memory, f->callees, callee);
    f->shares_variables |= callee->shares_variables;
    if (f->weight < LIMIT_INLINED_NODES) f->weight += callee->is_out_of_line ? 1 : callee->weight;
    if (callee->call_depth >= f->call_depth) f->call_depth = callee->call_depth + 1;
    if (callee->private_size > f->private_size) f->private_size = callee->private_size;
    if (callee->effects & (EFFECT_BARRIER | EFFECT_COLLECTIVE | EFFECT_LOCALS))
        f->inlined_nodes += callee->inlined_nodes;
}

/* Generic pointers that can only be to private memory are OpenCL C 1.2's plain ones. */
static bool needs_generic_space(const type *from, const type *to) {
    if (!is_pointer(to)) return false;
    if (to->element->space == SPACE_GENERIC) return !from->element || is_shared_space(from->element->space);
    return from->element && from->element->space == SPACE_GENERIC && to->element->space != SPACE_PRIVATE;
}

static void list_statics(compiler *c, const function *f, const node *n, node_list *reached) {
    if (n && n->kind == NODE_VARIABLE && n->variable->is_static && n->variable->last_reached_by != f) {
        n->variable->last_reached_by = f;
        LIST_ADD(&c->scratch, *reached, (node *)n);
    }
    for (size_t i = 0; n && i < n->count; i++) list_statics(c, f, n->child[i], reached);
}

/* One static leads to others through the pointers that it starts with. */
static void note_statics(compiler *c, function *f, const node *use) {
    node_list reached = {0};
    for (list_statics(c, f, use, &reached); reached.count;) {
        const variable *v = reached.items[--reached.count]->variable;
        if (v->type->space == SPACE_GLOBAL) {
            f->needs |= LANG_HAS_GLOBALS;
            f->shares_variables |= !(type_innermost(v->type)->qualifiers & QUALIFIER_CONST);
        }
        list_statics(c, f, v->initializer, &reached);
    }
}

static void find_calls(compiler *c, node_list *calls, function *f, node *n) {
    if (!n) return;
    f->inlined_nodes++;
    if (n->kind == NODE_VARIABLE && n->variable->is_static && !n->variable->is_defined)
        error_at(c, f->declared_at, "'%s' uses '%s', which is never defined", f->name, n->variable->name);
    if (n->kind == NODE_VARIABLE) note_statics(c, f, n);
    if (n->kind == NODE_CAST && needs_generic_space(n->child[0]->type, n->type)) f->needs |= LANG_HAS_GENERIC;
    if (n->kind == NODE_CALL || (n->kind == NODE_GROUP && n->function)) LIST_ADD(&c->scratch, *calls, n);
    for (size_t i = 0; i < n->count; i++) find_calls(c, calls, f, n->child[i]);
}

static bool is_plain_value(const node *n) {
    static const uint8_t kinds[] = {NODE_INTEGER,     NODE_REAL, NODE_VARIABLE, NODE_UNARY,  NODE_BINARY,
                                    NODE_CONDITIONAL, NODE_CAST, NODE_LANE,     NODE_VECTOR, NODE_CALL};
    if (!n || !memchr(kinds, n->kind, sizeof kinds) || !is_number(n->type)) return false;
    if (n->kind == NODE_CALL && !n->function->is_expression && !n->function->is_instruction) return false;
    for (size_t i = 0; i < n->count; i++)
        if (!is_plain_value(n->child[i])) return false;
    return true;
}

static bool is_one_expression(const function *f) {
    const node *only = !f->file && !f->native[LANG_CPU] && f->body && f->body->count == 1 ? f->body->child[0] : NULL;
    for (size_t i = 0; i < f->parameter_count; i++)
        if (!is_number(f->variables.items[i]->type)) return false;
    return only && only->kind == NODE_RETURN && !f->effects && is_plain_value(only->child[0]);
}

static void visit(compiler *c, function *f) {
    if (f->visit == VISITED) return;
    if (!f->body && f->file)
        error_at(c, f->called_at ? f->called_at : f->declared_at, "'%s' is never defined", f->name);
    nest(c, f->declared_at);
    f->visit = VISITING;
    node_list calls = {0};
    find_calls(c, &calls, f, f->body);
    size_t own_nodes = f->weight = f->inlined_nodes;
    for (size_t i = 0; i < calls.count; i++) note_call(c, f, calls.items[i]);
    if (f->file && !structure_function(c->memory, &c->scratch, f))
        limit_at(c, f->declared_at, "nested jumps", LIMIT_TREE_DEPTH);
    f->effects |= node_effects(f->body);
    if (!f->file) f->effects &= ~(unsigned)EFFECT_DOUBLE; /* a target without doubles has its own built-ins */
    f->is_expression = is_one_expression(f);
    for (size_t i = 0; i < f->variables.count; i++) {
        const variable *v = f->variables.items[i];
        if (v->type->space == SPACE_PRIVATE) f->private_size += type_size(v->type);
    }
    if (f->private_size > LIMIT_PRIVATE_BYTES)
        limit_at(c, f->declared_at, "bytes of private memory", LIMIT_PRIVATE_BYTES);
    if (f->call_depth > LIMIT_NESTING) limit_at(c, f->declared_at, "nested calls", LIMIT_NESTING);
    if (f->inlined_nodes - own_nodes > LIMIT_INLINED_NODES)
        limit_at(c, f->declared_at, "operations inlined for their barriers", LIMIT_INLINED_NODES);
    f->visit = VISITED;
    f->id = (uint32_t)c->module->functions.count;
    LIST_ADD(c->memory, c->module->functions, f);
    unnest(c);
}

/* Counts a kernel that is called twice as twice: each call has its own copy. */
static size_t local_size_of(const function *f) {
    size_t size = 0;
    if (!(f->effects & EFFECT_LOCALS)) return 0;
    for (size_t i = 0; i < f->callees.count; i++) size += local_size_of(f->callees.items[i]);
    for (size_t i = 0; i < f->variables.count; i++) {
        const variable *v = f->variables.items[i];
        if (v->type->space == SPACE_LOCAL) size = round_up(size, v->alignment) + type_size(v->type);
    }
    return size;
}

/* Whether the pointer appears other than in `pointer[i] = value`. */
static bool has_other_use(const node *n, const variable *pointer) {
    if (!n) return false;
    if (n->kind == NODE_VARIABLE) return n->variable == pointer;
    const node *target = n->kind == NODE_ASSIGN && !n->op ? n->child[0] : NULL;
    if (target && target->kind == NODE_INDEX && target->child[0]->kind == NODE_VARIABLE)
        return has_other_use(target->child[1], pointer) || has_other_use(n->child[1], pointer);
    for (size_t i = 0; i < n->count; i++)
        if (has_other_use(n->child[i], pointer)) return true;
    return false;
}

typedef LIST(lang_field) field_list;

/* Gives false once `room`, which counts the members still to be looked at, has run out. */
static bool list_fields(compiler *c, field_list *fields, const type *t, const char *name, size_t offset, int *room) {
    const type *held = type_innermost(t);
    if (--*room < 0) return false;
    if (held->kind != TYPE_RECORD || held->record->is_union) {
        lang_field field = {name, offset, type_size(t), 0, is_floating(held) || held->kind == TYPE_HALF};
        if (field.is_floating || is_integer(held)) field.lane_size = type_size(type_scalar(held->kind));
        LIST_ADD(c->memory, *fields, field);
        return fields->count <= MOST_FIELDS;
    }
    for (size_t i = 0; t->kind == TYPE_ARRAY && i < t->length; i++)
        if (!list_fields(c, fields, t->element, arena_format(c->memory, "%.200s[%zu]", name, i),
                         offset + i * type_size(t->element), room))
            return false;
    for (size_t i = 0; t->kind == TYPE_RECORD && i < t->record->members.count; i++) {
        const member *m = &t->record->members.items[i];
        const char *path = m->name ? arena_format(c->memory, "%.200s%s%.200s", name, *name ? "." : "", m->name) : name;
        if (!list_fields(c, fields, m->type, path, offset + m->offset, room)) return false;
    }
    return true;
}

static void describe_element(compiler *c, lang_parameter *p, const type *element) {
    const type *held = type_innermost(element);
    p->is_floating = is_floating(held) || held->kind == TYPE_HALF;
    p->is_signed = is_signed(held);
    if (p->is_floating || is_integer(held)) p->lanes = held->lanes, p->lane_size = type_size(type_scalar(held->kind));
    if (!type_is_complete(element)) return;
    p->element_size = type_size(element);
    field_list fields = {0};
    if (held->kind == TYPE_RECORD && list_fields(c, &fields, element, "", 0, &(int){4 * MOST_FIELDS}))
        p->fields = fields.items, p->field_count = fields.count;
}

static lang_parameter describe_parameter(compiler *c, const function *f, const variable *v, size_t end) {
    const type *t = v->type;
    lang_parameter p = {.name = v->name, .declaration = type_describe(c->memory, t, v->name), .size = type_size(t)};
    p.type_name = v->type_name;
    p.offset = argument_offset(end, p.size);
    if (is_pointer(t)) {
        p.kind = t->element->space == SPACE_LOCAL ? LANG_LOCAL : LANG_POINTER;
        p.alignment = type_is_complete(t->element) ? type_alignment(t->element) : 1;
        p.is_constant = t->element->space == SPACE_CONSTANT;
        p.is_const = t->element->qualifiers & QUALIFIER_CONST || p.is_constant;
        p.is_volatile = t->element->qualifiers & QUALIFIER_VOLATILE;
        p.is_restrict = t->qualifiers & QUALIFIER_RESTRICT;
        /* summarize_accesses takes the first back if it is written, and the second if it is not. */
        p.is_unchanging = p.kind == LANG_POINTER && p.is_const && t->qualifiers & QUALIFIER_RESTRICT &&
                          !(t->element->qualifiers & QUALIFIER_VOLATILE);
        if (type_is_complete(t->element) && !has_other_use(f->body, v)) p.store_size = type_size(t->element);
    } else {
        p.kind = !is_scalar(t) ? LANG_AGGREGATE : is_integer(t) ? LANG_INTEGER : LANG_FLOATING;
    }
    describe_element(c, &p, is_pointer(t) ? t->element : t);
    return p;
}

static const char *spell_attributes(compiler *c, const function *f) {
    const size_t *group = f->required_group;
    if (!group[0]) return f->hints ? f->hints + 1 : "";
    return arena_format(c->memory, "reqd_work_group_size(%zu,%zu,%zu)%s", group[0], group[1], group[2],
                        f->hints ? f->hints : "");
}

/* Profilers show it, so it has as much of an entry point's name as is fit for that. */
static const char *spell_symbol(compiler *c, const function *f) {
    const char *entry = f->entry_name ? f->entry_name : "";
    size_t fit = strspn(entry, "_0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
    return arena_format(c->memory, "slc_kernel_%s%s%.*s", portable_name(c->memory, f->name), fit ? "_" : "",
                        fit < 200 ? (int)fit : 200, entry);
}

static lang_kernel describe_kernel(compiler *c, const function *f) {
    lang_parameter *parameters = arena_take(c->memory, f->parameter_count * sizeof *parameters);
    lang_kernel k = {.name = f->entry_name ? f->entry_name : f->name,
                     .symbol = spell_symbol(c, f),
                     .attributes = spell_attributes(c, f),
                     .parameters = parameters,
                     .parameter_count = f->parameter_count,
                     .required_group = {f->required_group[0], f->required_group[1], f->required_group[2]},
                     .weight = f->weight,
                     .local_size = local_size_of(f),
                     .uses_group = f->effects & EFFECT_GROUP,
                     .cooperates = f->effects & (EFFECT_BARRIER | EFFECT_COLLECTIVE | EFFECT_LOCALS),
                     .communicates = f->effects & (EFFECT_ORDERED | EFFECT_WAITS | EFFECT_SUB_GROUP),
                     .fast_math = c->module->fast_math,
                     .flushes_subnormals = c->module->flushes_subnormals,
                     .uses_printf = f->effects & EFFECT_PRINTS,
                     .shares_variables = f->shares_variables,
                     .required_sub_group = f->required_sub_group};
    for (size_t i = 0; i < f->parameter_count; i++) {
        parameters[i] = describe_parameter(c, f, f->variables.items[i], k.block_size);
        k.block_size = round_up(parameters[i].offset + parameters[i].size, 8);
        describe_image_parameter(c, f, i, &parameters[i]);
        k.has_images |= parameters[i].is_layout;
        k.uses_group |= parameters[i].kind == LANG_LOCAL;
        k.cooperates |= parameters[i].kind == LANG_LOCAL;
    }
    return k;
}

void summarize(compiler *c) {
    for (size_t i = 0; i < c->kernels.count; i++) {
        function *f = c->kernels.items[i];
        visit(c, f);
        kernel_entry entry = {describe_kernel(c, f), f};
        LIST_ADD(c->memory, c->module->kernels, entry);
    }
    summarize_accesses(c);
}
