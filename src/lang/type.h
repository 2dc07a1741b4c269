/* The types of OpenCL C, laid out as a 64-bit host lays them out. A vector has its element's kind and
 * more than one lane, so most rules treat scalars and vectors alike. Types never change once made. */
#ifndef SLUICE_LANG_TYPE_H
#define SLUICE_LANG_TYPE_H

#include "lang/arena.h"

/* Numbers are in order of rank, each unsigned kind after its signed one. */
typedef enum type_kind {
    TYPE_VOID,
    TYPE_BOOL,
    TYPE_CHAR,
    TYPE_UCHAR,
    TYPE_SHORT,
    TYPE_USHORT,
    TYPE_INT,
    TYPE_UINT,
    TYPE_LONG,
    TYPE_ULONG,
    TYPE_HALF, /* emitters never meet it: see half.c */
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_EVENT,
    TYPE_POINTER,
    TYPE_ARRAY,
    TYPE_RECORD
} type_kind;

typedef enum address_space { SPACE_PRIVATE, SPACE_GLOBAL, SPACE_LOCAL, SPACE_CONSTANT, SPACE_GENERIC } address_space;

enum { QUALIFIER_CONST = 1, QUALIFIER_VOLATILE = 2, QUALIFIER_RESTRICT = 4 };
enum { MAX_LANES = 16 };

typedef struct type type;

typedef enum image_access { IMAGE_READ_ONLY, IMAGE_WRITE_ONLY, IMAGE_READ_WRITE } image_access;

typedef struct image_geometry {
    const char *name;
    uint8_t dimensions; /* an array's layer is the coordinate after these */
    bool is_array, is_depth, is_buffer;
} image_geometry;

typedef struct member {
    const char *name; /* interned; NULL for an anonymous struct or union */
    const type *type;
    size_t offset, alignment;
} member;

typedef struct empty_member {
    member member;
    size_t place; /* how many of the other members come before it */
} empty_member;

typedef struct record {
    const char *name; /* its tag or first typedef, or NULL */
    const type *type;
    LIST(member) members;
    LIST(struct empty_member) empty_members; /* which only the checker sees */
    size_t size, alignment;
    uint32_t id, depth;
    bool is_union, is_complete;
    bool has_no_members; /* it is laid out with one: see type_is_empty */
    bool is_open;        /* its definition has begun */
    bool is_packed;      /* some member is less aligned than its type */
} record;

struct type {
    type_kind kind;
    address_space space;
    uint8_t qualifiers, lanes;
    bool has_no_elements; /* an array that is laid out with one: see type_is_empty */
    uint16_t depth;
    uint32_t alignment;  /* from a typedef's attribute, or zero */
    size_t length;       /* of an array; zero while unknown */
    const type *element; /* of an array, or what a pointer points to */
    record *record;
    const image_geometry *image; /* of an image's pixels (image.h) */
    image_access image_access;
    bool is_sampler;
    bool is_said_private; /* so a pointer to it is not generic */
};

/* Any kind before TYPE_POINTER. NULL if there is no vector of that many lanes. */
const type *type_vector(type_kind kind, size_t lanes);
const type *type_scalar(type_kind kind) __attribute__((returns_nonnull));
const type *type_pointer(arena *memory, const type *to);
const type *type_array(arena *memory, const type *element, size_t length);
/* Adds qualifiers and, unless it is private, the space. An array shares them with its elements. */
const type *type_qualify(arena *memory, const type *base, unsigned qualifiers, address_space space);
const type *type_in_space(arena *memory, const type *t, address_space space); /* in place of its own */
/* The type of a value read from an object of this type. */
const type *type_plain(arena *memory, const type *qualified);

/* Ignores qualifiers, and the outermost address space. */
bool type_equal(const type *a, const type *b);
/* Likewise, but what a pointer points to has the same qualifiers too. */
bool type_identical(const type *a, const type *b);
bool type_is_complete(const type *t);
/* An array of no elements or a struct of no members. Not every target has those, so it is laid out as if it had one.
 * But sizeof gives zero, and it takes no room in a struct. */
bool type_is_empty(const type *t);
size_t type_size(const type *t);
size_t type_alignment(const type *t);
/* Without the attributes of typedefs, which emitted code does not have. */
size_t type_natural_alignment(const type *t);
const type *type_innermost(const type *array);
unsigned type_depth(const type *t);

const char *type_kind_name(type_kind kind);
const char *type_space_name(address_space space);
const char *type_access_name(image_access access);
/* As OpenCL C declares `name`, which may be empty. */
const char *type_describe(arena *memory, const type *t, const char *name);

static inline bool is_shared_space(address_space space) { return space == SPACE_GLOBAL || space == SPACE_LOCAL; }
static inline bool is_integer(const type *t) { return t->kind >= TYPE_BOOL && t->kind <= TYPE_ULONG; }
static inline bool is_floating(const type *t) { return t->kind >= TYPE_HALF && t->kind <= TYPE_DOUBLE; }
static inline bool is_number(const type *t) { return is_integer(t) || is_floating(t); }
static inline bool is_vector(const type *t) { return t->lanes > 1; }
static inline bool is_pointer(const type *t) { return t->kind == TYPE_POINTER; }
static inline bool is_image(const type *t) { return is_pointer(t) && t->element->image; }
static inline bool is_scalar(const type *t) { return (is_number(t) && !is_vector(t)) || is_pointer(t); }
static inline bool is_aggregate(const type *t) { return t->kind == TYPE_ARRAY || t->kind == TYPE_RECORD; }
static inline bool is_signed(const type *t) { return is_integer(t) && t->kind % 2 == TYPE_INT % 2; }
static inline unsigned type_bits(const type *t) { return 8 * (unsigned)type_size(type_scalar(t->kind)); }
static inline type_kind next_emitted_kind(type_kind kind) { return kind + 1 + (kind + 1 == TYPE_HALF); }

/* The integers with a number's size and lanes. */
const type *type_as_signed(const type *number);
const type *type_as_unsigned(const type *number);

#endif
