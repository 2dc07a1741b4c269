#include "lang/type.h"

#define LANES(of, count)                                                                                               \
    { .kind = (of), .lanes = (count) }
#define WIDTHS(of) [of] = {LANES(of, 1), LANES(of, 2), LANES(of, 3), LANES(of, 4), LANES(of, 8), LANES(of, 16)}

static const type basic_types[TYPE_POINTER][6] = {
    WIDTHS(TYPE_VOID),   WIDTHS(TYPE_BOOL),   WIDTHS(TYPE_CHAR), WIDTHS(TYPE_UCHAR), WIDTHS(TYPE_SHORT),
    WIDTHS(TYPE_USHORT), WIDTHS(TYPE_INT),    WIDTHS(TYPE_UINT), WIDTHS(TYPE_LONG),  WIDTHS(TYPE_ULONG),
    WIDTHS(TYPE_FLOAT),  WIDTHS(TYPE_DOUBLE), WIDTHS(TYPE_HALF), WIDTHS(TYPE_EVENT)};

static const struct {
    const char *name;
    size_t size;
} kinds[] = {{"void", 1},   {"bool", 1},  {"char", 1},   {"uchar", 1},   {"short", 2},
             {"ushort", 2}, {"int", 4},   {"uint", 4},   {"long", 8},    {"ulong", 8},
             {"half", 2},   {"float", 4}, {"double", 8}, {"event_t", 4}, {"pointer", 8}};

const type *type_scalar(type_kind kind) { return &basic_types[kind][0]; }

const type *type_vector(type_kind kind, size_t lanes) {
    for (size_t i = 0; i < LENGTH_OF(basic_types[kind]); i++)
        if (basic_types[kind][i].lanes == lanes) return &basic_types[kind][i];
    return NULL;
}

static const type *keep(arena *memory, type made) { return arena_copy(memory, &made, sizeof made); }

const type *type_pointer(arena *memory, const type *to) {
    return keep(memory, (type){.kind = TYPE_POINTER, .lanes = 1, .depth = to->depth + 1, .element = to});
}

const type *type_array(arena *memory, const type *element, size_t length) {
    return keep(memory, (type){.kind = TYPE_ARRAY,
                               .space = element->space,
                               .qualifiers = element->qualifiers,
                               .lanes = 1,
                               .depth = element->depth + 1,
                               .length = length,
                               .element = element});
}

const type *type_qualify(arena *memory, const type *base, unsigned qualifiers, address_space space) {
    type made = *base;
    made.qualifiers |= qualifiers;
    if (space != SPACE_PRIVATE) made.space = space;
    if (made.qualifiers == base->qualifiers && made.space == base->space) return base;
    if (made.kind == TYPE_ARRAY) made.element = type_qualify(memory, base->element, qualifiers, space);
    return keep(memory, made);
}

const type *type_in_space(arena *memory, const type *t, address_space space) {
    type *moved = arena_copy(memory, t, sizeof *t);
    moved->space = space;
    if (t->kind == TYPE_ARRAY) moved->element = type_in_space(memory, t->element, space);
    return moved;
}

const type *type_plain(arena *memory, const type *qualified) {
    if (qualified->kind < TYPE_POINTER) return type_vector(qualified->kind, qualified->lanes);
    if (qualified->kind == TYPE_RECORD) return qualified->record->type;
    if (qualified->kind == TYPE_ARRAY || (!qualified->qualifiers && !qualified->space)) return qualified;
    return type_pointer(memory, qualified->element);
}

bool type_equal(const type *a, const type *b) {
    if (a->kind != b->kind || a->lanes != b->lanes || a->length != b->length || a->record != b->record) return false;
    if (a->image != b->image || a->image_access != b->image_access) return false;
    if (is_pointer(a) && a->element->space != b->element->space) return false;
    return !a->element || type_equal(a->element, b->element);
}

bool type_identical(const type *a, const type *b) {
    if (!type_equal(a, b)) return false;
    for (; a->element; a = a->element, b = b->element)
        if (a->element->qualifiers != b->element->qualifiers) return false;
    return true;
}

bool type_is_empty(const type *t) {
    if (t->kind == TYPE_ARRAY) return t->has_no_elements || type_is_empty(t->element);
    return t->record && t->record->has_no_members;
}

bool type_is_complete(const type *t) {
    if (t->kind == TYPE_ARRAY) return t->length > 0;
    return t->kind == TYPE_RECORD ? t->record->is_complete : t->kind != TYPE_VOID;
}

size_t type_size(const type *t) {
    if (t->kind == TYPE_ARRAY) return t->length * type_size(t->element);
    if (t->kind == TYPE_RECORD) return t->record->size;
    return kinds[t->kind].size * (t->lanes == 3 ? 4 : t->lanes);
}

const type *type_innermost(const type *array) {
    while (array->kind == TYPE_ARRAY) array = array->element;
    return array;
}

size_t type_natural_alignment(const type *t) {
    t = type_innermost(t);
    return t->kind == TYPE_RECORD ? t->record->alignment : type_size(t);
}

size_t type_alignment(const type *t) {
    if (t->alignment) return t->alignment;
    return t->kind == TYPE_ARRAY ? type_alignment(t->element) : type_natural_alignment(t);
}

unsigned type_depth(const type *t) {
    const record *inner = type_innermost(t)->record;
    return t->depth + (inner ? inner->depth : 0);
}

const type *type_as_signed(const type *number) {
    unsigned bits = type_bits(number);
    type_kind narrow = bits == 8 ? TYPE_CHAR : TYPE_SHORT, wide = bits == 32 ? TYPE_INT : TYPE_LONG;
    return type_vector(bits < 32 ? narrow : wide, number->lanes);
}

const type *type_as_unsigned(const type *number) {
    return type_vector(type_as_signed(number)->kind + 1, number->lanes);
}

const char *type_kind_name(type_kind kind) { return kinds[kind].name; }

const char *type_space_name(address_space space) {
    static const char *const names[] = {"private", "global", "local", "constant", "__generic"};
    return names[space];
}

const char *type_access_name(image_access access) {
    static const char *const names[] = {"read_only", "write_only", "read_write"};
    return names[access];
}

const char *type_describe(arena *memory, const type *t, const char *name) {
    if (is_image(t))
        return arena_format(memory, "%s %s%s%s", type_access_name(t->element->image_access), t->element->image->name,
                            *name ? " " : "", name);
    if (t->is_sampler) return arena_format(memory, "sampler_t%s%s", *name ? " " : "", name);
    if (t->kind == TYPE_ARRAY) {
        const char *length = t->length ? arena_format(memory, "%zu", t->length) : "";
        return type_describe(memory, t->element,
                             arena_format(memory, *name == '*' ? "(%s)[%s]" : "%s[%s]", name, length));
    }
    const char *qualifiers = arena_format(memory, "%s%s%s%s", t->space ? type_space_name(t->space) : "",
                                          t->space ? " " : "", t->qualifiers & QUALIFIER_CONST ? "const " : "",
                                          t->qualifiers & QUALIFIER_VOLATILE ? "volatile " : "");
    if (is_pointer(t))
        return type_describe(memory, t->element, arena_format(memory, "*%s%s", *name ? qualifiers : "", name));
    const char *gap = *name && *name != '[' ? " " : "";
    if (t->kind == TYPE_RECORD)
        return arena_format(memory, "%s%s %s%s%s", qualifiers, t->record->is_union ? "union" : "struct",
                            t->record->name ? t->record->name : "(unnamed)", gap, name);
    return arena_format(memory, "%s%s%.0d%s%s", qualifiers, kinds[t->kind].name, is_vector(t) ? t->lanes : 0, gap,
                        name);
}
