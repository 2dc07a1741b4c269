/* Puts a translation unit together. Users are printed before what they use, which is how we learn what is
 * needed, and the pieces are then joined in the opposite order. */
#include "lang/emit/printer.h"

#include <string.h>

enum { HEAVIEST_INLINED = 4000 /* nodes: the CPU vectorizes no loop that still has a call */ };

typedef struct emission {
    printer printer;
    LIST(const char *) pieces; /* last first */
} emission;

static void end_piece(emission *e) {
    printer *p = &e->printer;
    if (p->out.size || p->out.failed) LIST_ADD(&p->memory, e->pieces, take_text(p, 0));
    p->file = NULL;
}

/* Such a text may name a vector of what the function's pointer points to. */
static void need_vectors_of(printer *p, const function *f) {
    const type *last = f->variables.items[f->parameter_count - 1]->type;
    if (is_pointer(last))
        p->needs_vector[last->element->kind][(f->result->kind ? f->result : f->variables.items[0]->type)->lanes] = true;
}

static void print_function(printer *p, const function *f) {
    const dialect *d = dialect_of(p);
    const char *native = f->native[p->target];
    if (!native && p->target == LANG_CPU && !p->options->checked) native = f->on_vectors;
    const char *parameters = f->effects & EFFECT_ITEM ? d->item_parameters : "";
    if (p->options->checked)
        parameters = arena_format(&p->memory, "%s, const char *slc_file, uint slc_line", d->item_parameters);
    for (size_t i = f->parameter_count; i--;) {
        const variable *v = f->variables.items[i];
        parameters = arena_format(&p->memory, "%s%s%s", declaration(p, v->type, native ? v->name : variable_name(p, v)),
                                  *parameters ? ", " : "", parameters);
    }
    const char *head = arena_format(&p->memory, "%s(%s)", function_name(p, f), *parameters ? parameters : "void");
    bool is_kept = p->target == LANG_CPU && f->is_out_of_line;
    bool is_forced = p->target == LANG_CPU ? f->weight <= HEAVIEST_INLINED && !p->options->checked
                                           : p->target != LANG_OPENCL && !f->file;
    put(p, "\n");
    print_position(p, f->file, f->line);
    open_brace(p, "%s%s%s ", d->function_prefix,
               is_kept     ? "__attribute__((noinline, noclone)) "
               : is_forced ? "__attribute__((always_inline)) "
                           : "",
               returns_factors(p, f) ? arena_format(&p->memory, "%s %s", factors_type(p, f->result), head)
                                     : declaration(p, f->result, head));
    p->converts_halves |=
        native && p->target == LANG_CPU && (strstr(native, "slc_widen") || strstr(native, "slc_narrow"));
    if (native && native == f->on_vectors) need_vectors_of(p, f);
    if (native)
        print_line(p, "%s", native);
    else
        print_body(p, f);
    close_brace(p);
}

static void print_functions(emission *e, bool users) {
    printer *p = &e->printer;
    for (size_t id = p->module->functions.count; id--;) {
        const function *f = p->module->functions.items[id];
        if (p->needs_function[id] && (f->file != NULL) == users) print_function(p, f);
        end_piece(e);
    }
}

static bool holds_pointer(const type *t) {
    for (size_t i = 0; t->record && i < t->record->members.count; i++)
        if (holds_pointer(t->record->members.items[i].type)) return true;
    return is_pointer(t) || (t->element && holds_pointer(t->element));
}

static bool looks_ahead(const variable *owner, const node *n) {
    for (size_t i = 0; n && i < n->count; i++)
        if (looks_ahead(owner, n->child[i])) return true;
    return n && n->kind == NODE_VARIABLE && n->variable->id >= owner->id;
}

bool is_set_late(const printer *p, const variable *v) {
    return p->target == LANG_CUDA && v->type->space == SPACE_CONSTANT && holds_pointer(v->type) &&
           looks_ahead(v, v->initializer);
}

typedef struct static_search {
    LIST(const variable *) unvisited;
    bool *is_early; /* by id: named by an initializer that is printed before it */
} static_search;

static void find_statics(printer *p, static_search *search, const variable *owner, const node *n) {
    const variable *v = n && n->kind == NODE_VARIABLE ? n->variable : NULL;
    if (v && !p->needs_static[v->id]) LIST_ADD(&p->memory, search->unvisited, v);
    if (v) p->needs_static[v->id] = true, search->is_early[v->id] |= v->id > owner->id && !is_set_late(p, owner);
    for (size_t i = 0; n && i < n->count; i++) find_statics(p, search, owner, n->child[i]);
}

static void print_late_statics(emission *e) {
    printer *p = &e->printer;
    open_brace(p, "static __device__ void slc_set_constants() ");
    for (size_t id = 0; id < p->module->statics.count; id++) {
        variable *v = p->module->statics.items[id];
        if (p->needs_static[id] && is_set_late(p, v))
            print_late_initializer(p, node_variable(&p->memory, v), v->initializer);
    }
    close_brace(p);
    end_piece(e);
}

static void print_statics(emission *e) {
    enum { CONSTANT_BANK = 48 << 10 }; /* of a GPU's 64 KiB; what does not fit goes in global memory */
    printer *p = &e->printer;
    variable *const *statics = p->module->statics.items;
    size_t count = p->module->statics.count, used = 0;
    static_search search = {.is_early = arena_take(&p->memory, count * sizeof(bool))};
    for (size_t id = 0; id < count; id++)
        if (p->needs_static[id]) LIST_ADD(&p->memory, search.unvisited, statics[id]);
    while (search.unvisited.count) {
        const variable *v = search.unvisited.items[--search.unvisited.count];
        find_statics(p, &search, v, v->initializer);
        /* NVRTC takes a stored pointer to be to global memory, so whatever one may point to must be there. */
        if (holds_pointer(v->type)) used = CONSTANT_BANK;
    }
    if (p->sets_constants) print_late_statics(e);
    const char *early_prefix = is_cplusplus(p) ? "extern __device__ " : p->target == LANG_CPU ? "static " : "extern ";
    for (size_t id = count; id--; end_piece(e)) {
        const variable *v = statics[id];
        if (!p->needs_static[id]) continue;
        bool fits = !is_cplusplus(p) ||
                    (v->type->space == SPACE_CONSTANT && used + type_size(v->type) + v->alignment <= CONSTANT_BANK);
        used += fits ? type_size(v->type) + v->alignment : 0;
        const char *prefix = fits                  ? dialect_of(p)->static_prefix
                             : search.is_early[id] ? "__device__ "
                                                   : "static __device__ ";
        bool has_value = v->initializer && !is_set_late(p, v);
        put_format(p, "%s%s%s", prefix, variable_declaration(p, v), has_value ? " = " : "");
        if (has_value) print_initializer(p, v->initializer);
        put(p, ";\n");
    }
    for (size_t id = 0; id < count; id++)
        if (search.is_early[id]) put_format(p, "%s%s;\n", early_prefix, variable_declaration(p, statics[id]));
    end_piece(e);
}

static void print_record(printer *p, const record *r) {
    size_t natural = 1;
    put(p, "\n");
    for (size_t i = 0; i < r->members.count; i++)
        if (r->members.items[i].alignment > natural) natural = r->members.items[i].alignment;
    /* The attributes go after the keyword, since NVRTC can ignore them after the brace. */
    const char *name = record_name(p, r), *tag = strchr(name, ' ');
    const char *aligned =
        r->alignment > natural ? arena_format(&p->memory, " __attribute__((aligned(%zu)))", r->alignment) : "";
    open_brace(p, "%.*s%s%s%s ", (int)(tag - name), name, r->is_packed ? " __attribute__((packed))" : "", aligned, tag);
    for (size_t i = 0; i < r->members.count; i++) {
        const member *m = &r->members.items[i];
        begin_line(p);
        put(p, declaration(p, m->type, member_name(p, r, i)));
        if (m->alignment != (r->is_packed ? 1 : type_natural_alignment(m->type)))
            put_format(p, " __attribute__((aligned(%zu)))", m->alignment);
        put(p, ";\n");
    }
    p->indent--;
    put(p, "};\n");
}

static void print_types(emission *e) {
    printer *p = &e->printer;
    LIST(const record *) records = {0};
    while (p->unvisited.count) {
        const record *r = p->unvisited.items[--p->unvisited.count];
        LIST_ADD(&p->memory, records, r);
        for (size_t i = 0; i < r->members.count; i++) declaration(p, r->members.items[i].type, "");
    }
    for (type_kind kind = 0; kind < TYPE_POINTER && p->target != LANG_OPENCL; kind++)
        for (unsigned lanes = 2; lanes <= MAX_LANES; lanes++) {
            if (!p->needs_vector[kind][lanes]) continue;
            const type *t = type_vector(kind, lanes);
            if (p->target == LANG_CPU) {
                put_format(p, "typedef %s %s __attribute__((vector_size(%zu), aligned(%zu)));\n",
                           declaration(p, type_scalar(kind), ""), declaration(p, t, ""), type_size(t), type_size(t));
                continue;
            }
            put_format(p, "typedef struct __attribute__((aligned(%zu))) { %s s0", type_size(t),
                       declaration(p, type_scalar(kind), ""));
            for (unsigned lane = 1; lane < lanes; lane++) put_format(p, ", s%x", lane);
            put_format(p, "; } %s;\n", declaration(p, t, ""));
        }
    for (size_t i = 0; i < records.count; i++) put_format(p, "%s;\n", record_name(p, records.items[i]));
    for (size_t i = 0; i < p->module->records.count; i++)
        if (p->needs_record[p->module->records.items[i]->id]) print_record(p, p->module->records.items[i]);
    end_piece(e);
}

static void emit(void *data) {
    emission *e = data;
    printer *p = &e->printer;
    const lang_module *module = p->module;
    p->needs_function = arena_take(&p->memory, module->functions.count * sizeof(bool));
    p->needs_static = arena_take(&p->memory, module->statics.count * sizeof(bool));
    p->needs_record = arena_take(&p->memory, module->record_count * sizeof(bool));
    find_returned_factors(p);
    for (size_t id = 0; id < module->statics.count; id++)
        p->sets_constants |= is_set_late(p, module->statics.items[id]);
    for (size_t i = 0; i < module->kernels.count; i++) {
        const kernel_entry *kernel = &module->kernels.items[i];
        if (p->options->only ? p->options->only != &kernel->described : kernel->described.needs & p->options->lacking)
            continue;
        p->effects |= kernel->function->effects;
        p->needs |= kernel->described.needs;
        put(p, "\n");
        print_position(p, kernel->function->file, kernel->function->line);
        dialect_of(p)->print_entry(p, kernel);
    }
    end_piece(e);
    print_functions(e, true);
    for (size_t i = 0; i < p->collectives.count; i++) dialect_of(p)->print_collective(p, p->collectives.items[i]);
    end_piece(e);
    print_functions(e, false); /* ahead of the first #line, which would claim them for the user's file */
    print_fma_functions(p);
    end_piece(e);
    print_statics(e);
    print_types(e);
    dialect_of(p)->print_prelude(p);
    end_piece(e);
}

slc_status lang_emit(const lang_module *module, const lang_emit_options *options, text *code) {
    if (options->merged && (!options->only || options->folded))
        return fail(SLC_INVALID, "a merged entry is of one kernel, and is not folded");
    if (options->checked && options->target != LANG_CPU)
        return fail(SLC_INVALID, "only code for the CPU can be checked");
    emission e = {.printer = {.module = module, .options = options, .target = options->target}};
    printer *p = &e.printer;
    p->memory.escape = &p->escape;
    slc_status status = escape_catch(&p->escape, emit, &e);
    while (!status && e.pieces.count) text_add(code, e.pieces.items[--e.pieces.count]);
    text_free(&p->out);
    arena_free(&p->memory);
    return !status && code->failed ? fail_no_memory() : status;
}
