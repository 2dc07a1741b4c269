/* What variables, functions and types are called in emitted code. */
#include "lang/emit/printer.h"

/* Of a name at file scope, which the members of a fused kernel share on the CPU. */
static const char *own_form(printer *p, const char *name) {
    return p->options->member ? arena_format(&p->memory, "%s_of%u", name, p->options->member) : name;
}

const char *variable_name(printer *p, const variable *v) {
    if (v->is_static) p->needs_static[v->id] = true;
    const char *name =
        arena_format(&p->memory, "%c%u_%s", v->is_static ? 'c' : 'v', v->id, portable_name(&p->memory, v->name));
    return v->is_static ? own_form(p, name) : name;
}

const char *function_name(printer *p, const function *f) {
    p->needs_function[f->id] = true;
    return own_form(p, f->file ? arena_format(&p->memory, "f%.0u_%s", f->namesakes, portable_name(&p->memory, f->name))
                               : f->name);
}

const char *label_name(printer *p, const node *block) {
    return arena_format(&p->memory, "label%.0u_%u", p->copy, (unsigned)block->integer);
}

const char *member_name(printer *p, const record *r, size_t index) {
    const char *name = r->members.items[index].name;
    return name ? arena_format(&p->memory, "m_%s", portable_name(&p->memory, name))
                : arena_format(&p->memory, "m%zu", index);
}

const char *record_name(printer *p, const record *r) {
    if (!p->needs_record[r->id]) LIST_ADD(&p->memory, p->unvisited, r);
    p->needs_record[r->id] = true;
    return own_form(p, arena_format(&p->memory, "%s s%u_%s", r->is_union ? "union" : "struct", r->id,
                                    r->name ? portable_name(&p->memory, r->name) : "unnamed"));
}

static const char *basic_name(printer *p, const type *t) {
    if (t->kind == TYPE_RECORD) return record_name(p, t->record);
    if (t->kind == TYPE_EVENT) return "int"; /* copies are made on the spot, so events carry nothing */
    bool is_native = p->target == LANG_OPENCL;
    const char *name = type_kind_name(t->kind);
    if (is_vector(t)) {
        p->needs_vector[t->kind][t->lanes] = true;
        return arena_format(&p->memory, "%s%s%d", is_native ? "" : "slc_", name, t->lanes);
    }
    if (t->kind == TYPE_CHAR && !is_native) return "signed char";
    return t->kind == TYPE_BOOL && p->target == LANG_CPU ? "_Bool" : name;
}

const char *declaration(printer *p, const type *t, const char *name) {
    arena *memory = &p->memory;
    if (t->kind == TYPE_ARRAY) {
        /* SPIR-V has no array without a length, and Intel's translator exits at a pointer to one. */
        const char *length = t->length ? arena_format(memory, "%zu", t->length) : *name == '*' ? "1" : "";
        return declaration(p, t->element, arena_format(memory, *name == '*' ? "(%s)[%s]" : "%s[%s]", name, length));
    }
    const char *space = p->target == LANG_OPENCL && t->space && t->space != SPACE_GENERIC
                            ? arena_format(memory, "%s ", type_space_name(t->space))
                            : "";
    if (is_pointer(t)) return declaration(p, t->element, arena_format(memory, "*%s%s", space, name));
    return arena_format(memory, "%s%s%s%s", space, basic_name(p, t), *name ? " " : "", name);
}

const char *variable_declaration(printer *p, const variable *v) {
    const char *name = variable_name(p, v);
    if (v->type->space == SPACE_CONSTANT && p->target != LANG_OPENCL && !is_set_late(p, v))
        name = arena_format(&p->memory, "const %s", name);
    const char *plain = declaration(p, v->type, name);
    /* Programs load vectors from arrays of scalars, which drivers happen to align. */
    size_t alignment = v->type->kind == TYPE_ARRAY && v->is_addressed && v->alignment < 16 ? 16 : v->alignment;
    if (alignment <= type_natural_alignment(v->type)) return plain;
    return arena_format(&p->memory, "%s __attribute__((aligned(%zu)))", plain, alignment);
}

const char *collective_name(printer *p, const node *group) {
    static const char *const operations[] = {"reduce", "inclusive", "exclusive", "broadcast"};
    bool is_new = true;
    for (size_t i = 0; i < p->collectives.count; i++) {
        const node *known = p->collectives.items[i];
        is_new &=
            known->op != group->op || known->function != group->function || known->type->kind != group->type->kind;
    }
    if (is_new) LIST_ADD(&p->memory, p->collectives, group);
    const char *by = group->function ? function_name(p, group->function) : type_kind_name(group->type->kind);
    return arena_format(&p->memory, "slc_%s_%s", operations[group->op], by);
}
