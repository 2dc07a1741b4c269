/* What the parts of the SPIR-V reader share. They write text, and check only what that needs: a module with wrong types
 * gives OpenCL C with wrong types. Each line is numbered with its instruction's offset, so that errors can name it.
 *
 * Integers have no sign in SPIR-V, so they are unsigned here and cast where an instruction reads a sign. One of an odd
 * width is held in the next wider type, with zeros above. A vector of bools is one of uchars, each 0 or 1. An array is
 * a value, and so is wrapped in a struct. */
#ifndef SLUICE_LANG_SPIRV_READER_H
#define SLUICE_LANG_SPIRV_READER_H

#include "base/arguments.h"
#include "lang/spirv/spirv.h"

#include <inttypes.h>
#include <spirv/unified1/spirv.h>
#include <string.h>

typedef struct instruction {
    SpvOp op;
    const uint32_t *operands; /* with the result's type and id, if it has those */
    uint32_t count;
    uint32_t at; /* in words from the module's start */
} instruction;

typedef struct spirv_type {
    SpvOp kind;
    const char *name;    /* NULL if it cannot be used */
    uint32_t refused_at; /* then: the instruction that is the cause */
    uint32_t id, depth;
    size_t size, alignment;
    unsigned width;                   /* of a scalar, in bits */
    size_t count;                     /* of a vector, array or struct */
    const struct spirv_type *element; /* of a vector, array or pointer */
    const struct spirv_type **members;
    size_t *offsets;
    const char *space;   /* of a pointer */
    bool is_opaque;      /* an image, a sampler, or both */
    unsigned dimensions; /* of an image */
} spirv_type;

typedef struct decorations {
    uint32_t alignment;
    uint32_t built_in, rounding, specialization; /* each one more than its operand, or zero */
    const char *linkage_name;
    SpvLinkageType linkage;
    bool is_packed, saturates, is_by_value, is_unaliased, is_unwritten, is_volatile;
} decorations;

typedef struct phi_source {
    uint32_t phi, value;
    struct phi_source *next;
} phi_source;

typedef LIST(struct definition *) definition_list;

/* All that is known of an id. */
typedef struct definition {
    uint32_t id;
    uint32_t at; /* of its instruction if that is outside functions, or is one; otherwise zero */
    decorations decorations;
    spirv_type *as_type;
    uint8_t loose_alignments; /* of a type: those for which memory.c has declared a packed form, as bits */

    /* As a value. One from outside functions is worked out again for each user, which so learns what it needs. */
    const spirv_type *type;
    const char *text; /* an expression without effects. NULL for a pointer that has a root. */
    uint32_t user;
    bool is_known; /* a scalar constant, with these bits */
    uint64_t bits;

    /* A pointer that plainly points into a variable. Accesses through it name the variable's parts, and so its address
     * is not taken. */
    struct definition *root;
    uint64_t offset;
    const char *place; /* of a variable itself; or of a part that an index selects at run time */
    const char *held;  /* of a variable with an opaque type: its value */
    const char *query; /* of a built-in variable: the function that gives it */

    enum { NOT_WRITTEN, BEING_WRITTEN, WRITTEN } state; /* of a function, or a variable outside functions */
    definition_list locals;                             /* of a function: the local variables that it must be given */
    uint32_t listed_for;                                /* of such a variable: the last function that listed it */
    definition_list parameters;
    uint32_t group_at, sub_group_size; /* of an entry point: the instruction that requires a group, and a size */
    phi_source *phi_sources;           /* of a label: what its block hands on */
    uint32_t block_at;                 /* of a label, once the reader has come to it */
    bool is_reached;                   /* of a label: a branch to it has been read */
    const char *set;                   /* of an OpExtInstImport */
} definition;

typedef struct reader {
    compiler *compiler;
    const char *name;
    const uint32_t *words;
    uint32_t size, bound;
    definition **definitions; /* by id, made on demand */
    LIST(instruction) entry_points;
    definition_list exports;
    size_t text_size;       /* of all that has been formatted */
    uint8_t loose_words[9]; /* as a definition's `loose_alignments`, for each unsigned_type by its size */

    uint32_t at;          /* the instruction that errors and lines belong to */
    definition *function; /* being written, or NULL */
    uint32_t user;        /* that function, or the variable whose initializer is being written */
    LIST(const char *) body;
    definition_list late_blocks; /* that were passed before anything had led to them, and are now to be read */
} reader;

/* ---- instruction.c ---- */

_Noreturn void refuse(reader *r, const char *format, ...) PRINTF_LIKE(2);
_Noreturn void refuse_limit(reader *r, const char *what, size_t limit);
const char *instruction_name(uint32_t op);
/* These four check what they are asked for. */
instruction instruction_at(reader *r, uint32_t at);
uint32_t operand(reader *r, const instruction *in, uint32_t index);
const char *string_operand(reader *r, const instruction *in, uint32_t index);
definition *defined(reader *r, uint32_t id);
static inline uint32_t instruction_end(const instruction *in) { return in->at + 1 + in->count; }

const char *spell(reader *r, const char *format, ...) PRINTF_LIKE(2);
/* Joins texts with commas. */
const char *spell_list(reader *r, const char *const *items, size_t count);
/* The first adds a line to the function's body, and the second to the program, ahead of that function. */
void add_statement(reader *r, const char *format, ...) PRINTF_LIKE(2);
void add_declaration(reader *r, const char *format, ...) PRINTF_LIKE(2);
void add_line(reader *r, const char *line);
/* Brackets a step that may lead to itself again. */
void descend(reader *r);
static inline void ascend(reader *r) { r->compiler->nesting--; }

/* ---- type.c ---- */

void declare_type(reader *r, const instruction *in);
const spirv_type *type_at(reader *r, const instruction *in, uint32_t index);
const spirv_type *unsigned_type(size_t size); /* of 1, 2, 4 or 8 bytes */
const char *signed_name(reader *r, const spirv_type *t);
const char *space_name(reader *r, uint32_t storage_class);
/* What a pointer points to, which must have a size. */
const spirv_type *pointee(reader *r, const spirv_type *pointer);
/* A composite's part, and what selects it: ".m2", ".e[7]" or ".s3". */
const spirv_type *part_type(reader *r, const spirv_type *whole, uint64_t index);
const char *part_selector(reader *r, const spirv_type *whole, uint64_t index);
static inline const spirv_type *scalar_of(const spirv_type *t) { return t->kind == SpvOpTypeVector ? t->element : t; }
static inline size_t lanes_of(const spirv_type *t) { return t->kind == SpvOpTypeVector ? t->count : 1; }
static inline bool is_struct_or_array(const spirv_type *t) {
    return t->kind == SpvOpTypeStruct || t->kind == SpvOpTypeArray;
}

/* ---- value.c ---- */

definition *value_of(reader *r, uint32_t id);
static inline definition *value_at(reader *r, const instruction *in, uint32_t index) {
    return value_of(r, operand(r, in, index));
}
const char *text_of(reader *r, const definition *value);
static inline const char *text_at(reader *r, const instruction *in, uint32_t index) {
    return text_of(r, value_at(r, in, index));
}
uint64_t constant_at(reader *r, const instruction *in, uint32_t index);
/* A scalar stands for itself in every lane. */
const char *lane_text(reader *r, const definition *value, size_t lane);
const char *join_lanes(reader *r, const spirv_type *t, const char *const *lanes);
const char *as_signed(reader *r, const spirv_type *scalar, const char *value);
const char *zero_of(reader *r, const spirv_type *t);
const char *same_bits(reader *r, const spirv_type *from, const char *value, const spirv_type *to);
/* Starts the instruction's result, which the caller then gives a text or a root. */
definition *begin_result(reader *r, const instruction *in);
/* Computes it here, into a variable. */
void define_result(reader *r, const instruction *in, const char *expression);
/* The name by which other units know it, or else one that only this unit has. */
const char *global_name(reader *r, const definition *of);
void note_local(reader *r, definition *v);
/* The attribute for an object of this type, or "". */
const char *alignment_attribute(reader *r, const definition *object, const spirv_type *t);

/* ---- Instructions in a function. Each of these gives false for one that is not of its kind. ---- */

bool read_arithmetic(reader *r, const instruction *in);
bool read_composite(reader *r, const instruction *in);
bool read_memory_instruction(reader *r, const instruction *in);
bool read_atomic(reader *r, const instruction *in);
bool read_group(reader *r, const instruction *in);
bool read_image(reader *r, const instruction *in); /* ahead of read_memory_instruction */
void read_extended(reader *r, const instruction *in);

/* arithmetic.c: fills in a template, lane by lane. $1 to $4 are the operands from `first` on, #1 to #4 the same with a
 * sign, and $W is the first one's width. */
const char *for_each_lane(reader *r, const instruction *in, uint32_t first, const char *template);

/* memory.c: the address of a pointer that has a root; and what any pointer points to. */
const char *address_in_root(reader *r, const definition *pointer);
const char *pointed_value(reader *r, const definition *pointer, const spirv_type *t);

/* image.c */
void declare_opaque(reader *r, const instruction *in, spirv_type *t);
const char *sampler_text(reader *r, const instruction *in);

/* ---- function.c ---- */

/* With all that it calls, unless that has been done. */
void write_function(reader *r, definition *f);
void write_kernel(reader *r, const instruction *entry_point, size_t index);

#endif
