/* How much stack a kernel may take. The C compiler decides what is inlined and which variables share a slot, so this
 * supposes that every call is inlined and that nothing is shared. */
#include "lang/cpu/cpu.h"

enum {
    FIXED_BYTES = 1024, /* the entry's own variables, and the frames of the C library's math functions */
    SPILL_BYTES = 8,    /* for each operation, in each lane */
    /* A sum over all paths of calls can grow exponentially, and compilers stop inlining long before. */
    MOST_BYTES = 256 << 20
};

typedef struct estimate {
    size_t *of_function; /* by id; zero until known */
    size_t lanes;
} estimate;

static size_t bounded(size_t bytes) { return bytes < MOST_BYTES ? bytes : MOST_BYTES; }

static size_t bytes_of_function(const estimate *e, const function *f);

static size_t bytes_of_node(const estimate *e, const node *n) {
    if (!n) return 0;
    size_t bytes = 0;
    if (n->kind == NODE_CALL) bytes += bytes_of_function(&(estimate){e->of_function, 1}, n->function);
    if (n->type && n->count && !node_is_lvalue(n))
        bytes += e->lanes * (n->type->record || is_vector(n->type) ? type_size(n->type) : SPILL_BYTES);
    for (size_t i = 0; i < n->count; i++) bytes = bounded(bytes + bytes_of_node(e, n->child[i]));
    return bytes;
}

static size_t bytes_of_body(const estimate *e, const function *f) {
    size_t bytes = bytes_of_node(e, f->body);
    for (size_t i = 0; i < f->variables.count; i++) {
        const variable *v = f->variables.items[i];
        if (v->type->space == SPACE_PRIVATE) bytes = bounded(bytes + e->lanes * (type_size(v->type) + v->alignment));
    }
    return bytes;
}

static size_t bytes_of_function(const estimate *e, const function *f) {
    if (!e->of_function[f->id]) e->of_function[f->id] = SPILL_BYTES + bytes_of_body(e, f);
    return e->of_function[f->id];
}

size_t stack_needed(printer *p, const cpu_version *version) {
    if (!p->stack_sizes) p->stack_sizes = arena_take(&p->memory, p->module->functions.count * sizeof(size_t));
    unsigned lanes = version->turn_lanes ? version->turn_lanes : version->lanes;
    return FIXED_BYTES + bytes_of_body(&(estimate){p->stack_sizes, lanes}, version->flat);
}
