/* Prints the tree in the C dialect of a target. Whatever printed code mentions is marked as needed, and
 * nothing else is printed. Every name of the user's gets a prefix, so none can collide with the target's. */
#ifndef SLUICE_LANG_EMIT_PRINTER_H
#define SLUICE_LANG_EMIT_PRINTER_H

#include "lang/tree.h"

/* Where the CPU keeps a variable of a flattened kernel. */
typedef struct placement {
    bool is_hoisted;  /* declared ahead, so that its own declaration only initializes it */
    bool is_indirect; /* its name is a pointer to it */
    bool is_argument; /* a parameter of the kernel, which never changes */
    bool is_shared;   /* one for a group, which its work-items update in turn */
    bool is_common;   /* the same in all work-items of a group, which only read it */
    bool is_local_x;  /* it always holds get_local_id(0) */
    /* Of a shared variable that is added to: each round of the work-items starts by moving it to `total`. */
    variable *total;
    const node *identity;
} placement;

typedef struct printer {
    escape escape;
    arena memory;
    const lang_module *module;
    const lang_emit_options *options;
    lang_target target;

    text out; /* the piece being printed */
    unsigned indent;
    const char *file; /* what the compiler will take the next line to be */
    uint32_t line;
    const node *statement;    /* the innermost being printed */
    unsigned copy;            /* of code that is printed twice, whose labels must differ */
    bool sets_constants;      /* some is_set_late */
    bool splits_initializers; /* C++ lets no jump pass an initializer */

    bool *needs_function, *needs_static, *needs_record; /* by id */
    LIST(const record *) unvisited;                     /* needed, but their members' types are not yet marked */
    bool needs_vector[TYPE_POINTER][MAX_LANES + 1];
    bool needs_fma[TYPE_POINTER][MAX_LANES + 1];
    bool *returns_factors; /* by id; or NULL */
    bool is_returning_factors;
    bool *holds_factors;                /* by id, in the function being printed; or NULL */
    LIST(const node *) collectives;     /* one NODE_GROUP of each operation and type */
    unsigned effects;                   /* of all the kernels printed */
    lang_features needs;                /* likewise */
    bool converts_halves;               /* on the CPU: with F16C */
    unsigned gang_sizes;                /* on the CPU: those in use, each a bit */
    size_t part_sizes[LANG_MOST_PARTS]; /* on the CPU: of the code so far */
    size_t *stack_sizes;                /* on the CPU: by function id, once estimated */
} printer;

static inline uint32_t sub_group_size(const printer *p, const lang_kernel *k) {
    return k->required_sub_group ? k->required_sub_group : lang_sub_group_size(p->target);
}
static inline bool is_cplusplus(const printer *p) { return p->target == LANG_CUDA || p->target == LANG_HIP; }

/* ---- emit.c ---- */

/* PTX has no way to write constants that point to one another in a circle. So each work-item stores the value of any
 * that could close one. */
bool is_set_late(const printer *p, const variable *v);

/* ---- statement.c ---- */

static inline void put(printer *p, const char *words) { text_add(&p->out, words); }
#define put_format(p, ...) text_format(&(p)->out, __VA_ARGS__)
/* `lines` may be several, each ending in a newline. */
void put_lines(printer *p, const char *lines);
/* Takes back what was put since the output had this size. */
const char *take_text(printer *p, size_t start);
void begin_line(printer *p);
void end_line(printer *p);
#define print_line(p, ...) (begin_line(p), put_format(p, __VA_ARGS__), end_line(p))
#define open_brace(p, ...) (begin_line(p), put_format(p, __VA_ARGS__), put(p, "{"), end_line(p), (p)->indent++)
void close_brace(printer *p);
void reopen_brace(printer *p, const char *line);
static inline void print_else(printer *p) { reopen_brace(p, "} else {"); }
void print_unroll_hint(printer *p, uint64_t count);
void print_position(printer *p, const char *file, uint32_t line);

void print_statement(printer *p, const node *n);
void print_late_initializer(printer *p, node *place, node *value);
/* Its local variables and its statements, without braces. */
void print_body(printer *p, const function *f);

/* ---- expression.c ---- */

void print_expression(printer *p, const node *n);
void print_call(printer *p, const node *n);
void print_argument(printer *p, const node *n);
void print_assigned(printer *p, const node *n);
void print_initializer(printer *p, const node *n);
void print_string(printer *p, const char *bytes, size_t size);
/* Replaces each '$' and the character after it: `keys` are those characters, and `values` what they stand for. */
const char *fill_in(printer *p, const char *template, const char *keys, const char *const *values);

/* ---- contraction.c: for CUDA ---- */

/* These two say which functions and variables have a product's two factors in its place: see `factors_type`. */
void find_returned_factors(printer *p);
void find_held_factors(printer *p, const function *f);
static inline bool returns_factors(const printer *p, const function *f) {
    return p->returns_factors && p->returns_factors[f->id];
}
static inline bool holds_factors(const printer *p, const variable *v) {
    return p->holds_factors && !v->is_static && p->holds_factors[v->id];
}
const char *factors_type(printer *p, const type *product);
void print_factors(printer *p, const node *product);
/* Gives false, and prints nothing, if the node is to be printed as usual. */
bool print_contracted(printer *p, const node *n);
/* Defines what those have used. */
void print_fma_functions(printer *p);

/* ---- names.c ---- */

const char *variable_name(printer *p, const variable *v);
const char *function_name(printer *p, const function *f);
const char *label_name(printer *p, const node *block);
const char *member_name(printer *p, const record *r, size_t index);
const char *record_name(printer *p, const record *r);
/* Declares `name`, which may be empty, with no qualifier but OpenCL's address spaces. */
const char *declaration(printer *p, const type *t, const char *name);
/* With its alignment, if that is more than its type's. */
const char *variable_declaration(printer *p, const variable *v);
const char *collective_name(printer *p, const node *group);

/* ---- inline.c ---- */

/* A copy of a kernel, with variables of its own, in which every call that has one of `effects` is inlined.
 * Barriers are statements, and all jumps are NODE_LEAVE. Its parameters never change.
 * With EFFECT_EXCHANGE, sub-groups meet at barriers of their own.
 * On the CPU, group functions become barriers and updates of shared variables. */
function *flatten(printer *p, const function *kernel, unsigned effects);

/* ---- What differs between targets ---- */

typedef struct dialect {
    void (*print_prelude)(printer *p); /* once all else has been printed, though it goes first */
    void (*print_entry)(printer *p, const kernel_entry *kernel);
    void (*print_collective)(printer *p, const node *group);
    const char *queries[ITEM_QUERIES];            /* $d is the dimension, and $x its letter */
    const char *item_parameters, *item_arguments; /* for functions that ask about their work-item */
    const char *function_prefix, *static_prefix, *local_prefix;
} dialect;

extern const dialect cpu_dialect, gpu_dialect, opencl_dialect;

static inline const dialect *dialect_of(const printer *p) {
    return p->target == LANG_CPU ? &cpu_dialect : p->target == LANG_OPENCL ? &opencl_dialect : &gpu_dialect;
}

/* lang_device_range, in CUDA C. */
#define GPU_RANGE_TYPE                                                                                                 \
    "struct slc_range { ulong size[3], offset[3]; uint dimensions, is_rounded : 1, triggers_early : 1, triggers_late " \
    ": 1; };\n"
#define GPU_DEPENDENT_LAUNCH                                                                                           \
    "#if __CUDA_ARCH__ >= 900\n"                                                                                       \
    "#define slc_wait() asm volatile(\"griddepcontrol.wait;\" ::: \"memory\")\n"                                       \
    "#define slc_trigger(now) if (now) asm volatile(\"griddepcontrol.launch_dependents;\" ::: \"memory\")\n"           \
    "#else\n"                                                                                                          \
    "#define slc_wait()\n"                                                                                             \
    "#define slc_trigger(now)\n"                                                                                       \
    "#endif\n"

/* gpu.c: returns early from the work-items that only round the range up. */
void print_guard(printer *p);
/* cpu/checked.c: `t` is of an object. The pointer follows, and then a parenthesis. */
bool is_checked_space(const printer *p, const type *t);
void begin_checked_pointer(printer *p, const node *pointer, int use);
/* Likewise for an lvalue, whose address follows. */
bool is_checked_object(const printer *p, const node *lvalue);
void begin_checked_object(printer *p, const node *lvalue, int use, bool is_its_start);
/* For a `use`. No GPU moves more than 16 bytes at once. */
static inline int checked_alignment(size_t bytes) { return LANG_ALIGNMENT * (int)(bytes < 16 ? bytes : 16); }
const char *checked_site(printer *p); /* a file and a line, as arguments */
/* cpu/entry.c. The first is followed by the real, and then a parenthesis. */
const char *begin_real_to_integer(printer *p, type_kind from, type_kind to);
void print_cpu_barrier(printer *p, const node *barrier);
/* cpu/gang.c. The loop itself follows, and takes the turns that are left. */
void print_gangs_of_turns(printer *p, const node *loop);

#endif
