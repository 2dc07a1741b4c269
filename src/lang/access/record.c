/* Keeps the accesses that the walk meets, and makes the summary of them. */
#include "lang/access/walk.h"

#include <string.h>

/* Past this many, an access only tells that its parameter may be read or written. Each adds to a launch's checks. */
enum { MOST_ACCESSES = 256 };

#define WILD_PARAMETER UINT32_MAX

static bool is_alike(const lang_access *a, const lang_access *b) {
    return a->parameter == b->parameter && a->guard == b->guard && a->writes == b->writes &&
           a->is_synchronized == b->is_synchronized && !memcmp(a->loop_tests, b->loop_tests, sizeof a->loop_tests);
}

/* As the lanes of vload4 do. */
static bool carries_on(const term_table *table, const lang_access *earlier, const lang_access *next) {
    term a = earlier->offset, b = next->offset;
    uint64_t gap = (uint64_t)term_split_constant(table, &b) - (uint64_t)term_split_constant(table, &a);
    return a && a == b && gap == earlier->size && earlier->size <= LIMIT_OBJECT_BYTES && earlier->line == next->line;
}

static void add_access(walk *w, lang_access next) {
    if (w->accesses.count >= MOST_ACCESSES) next.offset = next.guard = TERM_UNKNOWN;
    if (!next.offset && !next.guard) next.size = next.alignment = 1;
    for (unsigned depth = 0; depth < LANG_LOOP_DEPTH; depth++)
        if (w->table.terms.items[next.offset].loops >> depth) next.loop_tests[depth] = w->loop_tests[depth];
    for (size_t i = w->accesses.count; i--;) {
        lang_access *earlier = &w->accesses.items[i];
        if (!is_alike(earlier, &next)) continue;
        if (earlier->offset == next.offset && earlier->size >= next.size) return;
        if (i + 1 == w->accesses.count && carries_on(&w->table, earlier, &next)) {
            earlier->size += next.size;
            return;
        }
    }
    LIST_ADD(&w->compiler->scratch, w->accesses, next);
}

void record_access(walk *w, value address, size_t size, size_t alignment, bool writes) {
    term_table *table = &w->table;
    term path = address.origins && size ? term_both(table, w->frame.caller_path, w->frame.path) : TERM_FALSE;
    if (path == TERM_FALSE) return;
    lang_access next = {.offset = address.number,
                        .size = (uint32_t)size,
                        .alignment = (uint32_t)alignment,
                        .writes = writes,
                        .is_synchronized = w->is_synchronized,
                        .line = w->statement ? w->statement->line : w->entry->line,
                        .file = w->statement ? w->statement->file : w->entry->file};
    for (uint64_t rest = address.origins & ~WILD; rest; rest &= rest - 1) {
        for (next.parameter = (uint32_t)__builtin_ctzll(rest); next.parameter < w->kernel->parameter_count;
             next.parameter += ORIGIN_BITS) {
            term is_its =
                term_binary(table, TERM_EQUAL, false, address.parameter, term_constant(table, next.parameter));
            next.guard = term_both(table, path, is_its);
            if (next.guard != TERM_FALSE && w->kernel->parameters[next.parameter].kind == LANG_POINTER)
                add_access(w, next);
        }
    }
    next.parameter = WILD_PARAMETER;
    next.offset = next.guard = TERM_UNKNOWN;
    if (address.origins & WILD) add_access(w, next);
}

void record_possible_access(walk *w, value pointer, bool writes) {
    term path = w->frame.path;
    w->frame.path = term_both(&w->table, path, TERM_UNKNOWN);
    pointer.number = TERM_UNKNOWN;
    record_access(w, pointer, 1, 1, writes);
    w->frame.path = path;
}

/* Callees must have been looked at. */
static bool reaches_memory(const walk *w, const node *n) {
    if (!n) return false;
    if (unknown_value(n->type).origins || is_opaque(n) || (n->kind == NODE_CALL && w->reaches_memory[n->function->id]))
        return true;
    for (size_t i = 0; i < n->count; i++)
        if (reaches_memory(w, n->child[i])) return true;
    return false;
}

static void walk_kernel(walk *w, const kernel_entry *entry) {
    terms_reset(&w->table);
    w->kernel = &entry->described;
    w->entry = entry->function;
    w->frame = (frame){.caller_path = TERM_TRUE, .path = TERM_TRUE};
    w->slots.count = w->accesses.count = 0;
    w->earlier_steps += w->steps;
    w->steps = w->escaped = 0;
    w->is_synchronized = false;
    for (size_t i = 0; i < w->kernel->parameter_count; i++) {
        const lang_parameter *p = &w->kernel->parameters[i];
        slot given = {0};
        if (p->kind == LANG_POINTER)
            given.now = (value){UINT64_C(1) << i % ORIGIN_BITS, term_constant(&w->table, (int64_t)i), TERM_FALSE};
        if (p->kind == LANG_INTEGER)
            given.now.number = term_leaf(&w->table, TERM_ARGUMENT, (unsigned)p->size,
                                         is_signed(w->entry->variables.items[i]->type), (int64_t)p->offset);
        LIST_ADD(&w->compiler->scratch, w->slots, given);
    }
    walk_function(w, w->entry, 0);
}

static void note_use(lang_parameter *p, const lang_access *access) {
    p->is_written |= access->writes;
    p->is_read |= !access->writes;
    if (access->alignment > p->access_alignment) p->access_alignment = access->alignment;
}

static void summarize_kernel(walk *w, kernel_entry *entry) {
    arena *memory = w->compiler->memory;
    lang_parameter *parameters = (lang_parameter *)entry->described.parameters;
    lang_summary *summary = ARENA_NEW(memory, lang_summary);
    walk_kernel(w, entry);
    LIST(lang_access) accesses = {0};
    for (size_t i = 0; i < w->accesses.count; i++) {
        lang_access next = w->accesses.items[i];
        bool is_wild = next.parameter == WILD_PARAMETER;
        summary->follows_pointers |= is_wild;
        if (!is_wild) LIST_ADD(memory, accesses, next);
        for (next.parameter = 0; is_wild && next.parameter < entry->described.parameter_count; next.parameter++)
            if (parameters[next.parameter].kind == LANG_POINTER && w->escaped >> next.parameter % ORIGIN_BITS & 1)
                LIST_ADD(memory, accesses, next);
    }
    summary->access_count = accesses.count;
    summary->is_grid_stride = is_grid_stride(&w->compiler->scratch, entry->function);
    terms_export(&w->table, memory, summary, accesses.items);
    entry->described.summary = summary;
    for (size_t i = 0; i < accesses.count; i++) note_use(&parameters[accesses.items[i].parameter], &accesses.items[i]);
    for (lang_parameter *p = parameters; p < parameters + entry->described.parameter_count; p++) {
        if (p->alignment > p->access_alignment) p->access_alignment = p->alignment;
        p->is_unchanging &= !p->is_written;
        if (!p->is_written) p->store_size = 0;
    }
}

void summarize_accesses(compiler *c) {
    const lang_module *module = c->module;
    walk w = {.compiler = c, .table.memory = &c->scratch};
    w.reaches_memory = arena_take(&c->scratch, module->functions.count + 1);
    for (size_t id = 0; id < module->functions.count; id++)
        w.reaches_memory[id] = reaches_memory(&w, module->functions.items[id]->body);
    for (size_t i = 0; i < module->kernels.count; i++) summarize_kernel(&w, &module->kernels.items[i]);
}
