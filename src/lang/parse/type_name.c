/* Specifiers, attributes and declarators. */
#include "lang/image.h"

#include <string.h>

enum { LARGEST_ALIGNMENT = 4096, LARGEST_GROUP = 1 << 20 };

bool starts_type(const token *t) {
    if (t->kind == TOKEN_NAME) return t->name->binding && t->name->binding->kind == BOUND_TYPE;
    return t->kind >= KEYWORD_VOID && t->kind <= KEYWORD_ATTRIBUTE;
}

/* ---- Attributes ---- */

static bool spells(const symbol *name, const char *word, size_t word_size) {
    const char *given = name->text;
    size_t size = name->size;
    if (size > 4 && !strncmp(given, "__", 2) && !strcmp(given + size - 2, "__")) given += 2, size -= 4;
    return size == word_size && !strncmp(given, word, size);
}

static bool is_attribute(const token *name, const char *word) { return spells(name->name, word, strlen(word)); }

bool is_known_attribute(const symbol *name) {
    const char *word =
        "aligned packed reqd_work_group_size opencl_unroll_hint ext_vector_type vector_size overloadable "
        "intel_reqd_sub_group_size work_group_size_hint vec_type_hint endian nosvm always_inline noinline flatten "
        "const pure convergent noduplicate noreturn nothrow nonnull returns_nonnull warn_unused_result unused used "
        "fallthrough deprecated may_alias hot cold optnone nodebug annotate visibility internal_linkage "
        "align_value assume_aligned format noescape uninitialized ";
    for (size_t size; (size = strcspn(word, " ")); word += size + 1)
        if (spells(name, word, size)) return true;
    return false;
}

static size_t parse_operand(compiler *c, const char *what, size_t limit) {
    expect(c, '(');
    size_t value = parse_size(c, what, limit);
    expect(c, ')');
    return value;
}

static void raise_alignment(compiler *c, const token *at, attributes *found, size_t alignment) {
    if (!alignment || alignment & (alignment - 1)) error_at(c, at, "requested alignment is not a power of 2");
    if (alignment > found->alignment) found->alignment = alignment;
}

static void parse_alignas(compiler *c, attributes *found) {
    const token *at = c->next++;
    expect(c, '(');
    size_t alignment =
        starts_type(c->next) ? type_alignment(parse_type_name(c)) : parse_size(c, "an alignment", LARGEST_ALIGNMENT);
    if (alignment) raise_alignment(c, at, found, alignment);
    expect(c, ')');
}

static void parse_attribute(compiler *c, attributes *found) {
    const token *name = c->next;
    if (!name->name || peek(c, TOKEN_END)) error_at(c, name, "expected an attribute's name");
    c->next++;
    if (is_attribute(name, "packed")) {
        found->is_packed = true;
    } else if (is_attribute(name, "aligned")) {
        raise_alignment(c, name, found, peek(c, '(') ? parse_operand(c, "an alignment", LARGEST_ALIGNMENT) : 16);
    } else if (is_attribute(name, "reqd_work_group_size")) {
        for (size_t i = 0; i < 3; i++) {
            expect(c, i ? ',' : '(');
            found->required_group[i] = parse_size(c, "a group's size", LARGEST_GROUP);
            if (!found->required_group[i]) error_at(c, name, "reqd_work_group_size must be greater than 0");
        }
        expect(c, ')');
    } else if (is_attribute(name, "work_group_size_hint") || is_attribute(name, "vec_type_hint")) {
        parse_kernel_hint(c, name, found);
    } else if (is_attribute(name, "intel_reqd_sub_group_size")) {
        size_t size = found->required_sub_group = (uint32_t)parse_operand(c, "a sub-group's size", LARGEST_GROUP);
        if (size < 4 || size > 64 || size & (size - 1))
            error_at(c, name, "a sub-group has 4, 8, 16, 32 or 64 work-items");
    } else if (is_attribute(name, "opencl_unroll_hint")) {
        found->unroll = peek(c, '(') ? parse_operand(c, "an unroll count", UNROLL_FULLY) : UNROLL_FULLY;
    } else if (is_attribute(name, "ext_vector_type")) {
        found->vector_lanes = parse_operand(c, "a vector's length", MAX_LANES);
    } else if (is_attribute(name, "vector_size")) {
        found->vector_size = parse_operand(c, "a vector's size", MAX_LANES * sizeof(double));
    } else if (is_attribute(name, "overloadable")) {
        found->is_overloadable = true;
    } else if (is_attribute(name, "mode") || is_attribute(name, "address_space") || is_attribute(name, "cleanup")) {
        error_at(c, name, "the attribute '%s' is not part of OpenCL C, and cannot be ignored", name->name->text);
    } else if (peek(c, '(')) {
        skip_parentheses(c);
    }
}

void parse_attributes(compiler *c, attributes *found) {
    while (take(c, KEYWORD_ATTRIBUTE)) {
        expect(c, '(');
        expect(c, '(');
        do {
            if (!peek(c, ')') && !peek(c, ',')) parse_attribute(c, found);
        } while (take(c, ','));
        expect(c, ')');
        expect(c, ')');
    }
}

/* ---- Specifiers ---- */

typedef struct qualification {
    unsigned qualifiers;
    address_space space;
    bool is_said_private;
} qualification;

static bool take_qualifier(compiler *c, qualification *q) {
    int kind = c->next->kind;
    if (kind < KEYWORD_CONST || kind > KEYWORD_GENERIC) return false;
    if (kind < KEYWORD_PRIVATE) {
        q->qualifiers |= 1U << (kind - KEYWORD_CONST);
    } else {
        address_space space = (address_space)(kind - KEYWORD_PRIVATE);
        if (q->space && q->space != space) error_at(c, c->next, "multiple address spaces specified for type");
        q->space = space;
        q->is_said_private = space == SPACE_PRIVATE;
        c->has_generic_pointers |= space == SPACE_GENERIC;
    }
    c->next++;
    return true;
}

static const type *qualified(compiler *c, const type *t, qualification q) {
    t = type_qualify(c->memory, t, q.qualifiers, q.space);
    if (!q.is_said_private) return t;
    type *said = arena_copy(c->memory, t, sizeof *t);
    said->is_said_private = true;
    return said;
}

/* From OpenCL C 2.0 on, a pointer that names no address space is generic. */
static const type *declared_pointer(compiler *c, const type *to) {
    bool is_users = !c->inside || c->inside->function->file;
    if (c->version >= 200 && is_users && !to->space && !type_innermost(to)->is_said_private) {
        to = type_qualify(c->memory, to, 0, SPACE_GENERIC);
        c->has_generic_pointers = true;
    }
    return type_pointer(c->memory, to);
}

#define WORD(keyword) (1U << ((keyword)-KEYWORD_VOID))

static const type *combine_words(compiler *c, const token *at, unsigned words) {
    bool is_unsigned = words & WORD(KEYWORD_UNSIGNED), has_sign = is_unsigned || words & WORD(KEYWORD_SIGNED);
    bool has_both = is_unsigned && words & WORD(KEYWORD_SIGNED);
    switch (has_both ? words : words & ~(WORD(KEYWORD_SIGNED) | WORD(KEYWORD_UNSIGNED))) {
    case WORD(KEYWORD_CHAR): return type_scalar(TYPE_CHAR + is_unsigned);
    case WORD(KEYWORD_SHORT):
    case WORD(KEYWORD_SHORT) | WORD(KEYWORD_INT): return type_scalar(TYPE_SHORT + is_unsigned);
    case 0:
    case WORD(KEYWORD_INT): return type_scalar(TYPE_INT + is_unsigned);
    case WORD(KEYWORD_LONG):
    case WORD(KEYWORD_LONG) | WORD(KEYWORD_INT): return type_scalar(TYPE_LONG + is_unsigned);
    default: break;
    }
    switch (has_sign ? 0 : words) {
    case WORD(KEYWORD_VOID): return type_scalar(TYPE_VOID);
    case WORD(KEYWORD_BOOL): return type_scalar(TYPE_BOOL);
    case WORD(KEYWORD_FLOAT): return type_scalar(TYPE_FLOAT);
    case WORD(KEYWORD_DOUBLE): return type_scalar(TYPE_DOUBLE);
    case WORD(KEYWORD_HALF): return type_scalar(TYPE_HALF);
    default: error_at(c, at, "these words do not name a type of OpenCL C");
    }
}

static const type *parse_typeof(compiler *c) {
    c->next++;
    expect(c, '(');
    const type *t = starts_type(c->next) ? parse_type_name(c) : type_plain(c->memory, parse_expression(c)->type);
    expect(c, ')');
    return t;
}

/* Reads the initializer ahead for its type. Only the declaration's own reading of it is kept. */
static const type *deduce_type(compiler *c) {
    const token *name = ++c->next;
    if (!take(c, TOKEN_NAME) || !take(c, '=')) error_at(c, name, "__auto_type needs a name and an initializer");
    if (c->deductions++ > LIMIT_DEDUCTIONS) limit_at(c, name, "levels of __auto_type", LIMIT_DEDUCTIONS);
    const type *t = type_plain(c->memory, check_value(c, name, parse_assignment(c))->type);
    c->deductions--;
    c->next = name;
    return t;
}

static bool take_storage(compiler *c, specifiers *s) {
    s->is_typedef |= peek(c, KEYWORD_TYPEDEF);
    s->is_static |= peek(c, KEYWORD_STATIC);
    s->is_extern |= peek(c, KEYWORD_EXTERN);
    s->is_inline |= peek(c, KEYWORD_INLINE);
    s->is_kernel |= peek(c, KEYWORD_KERNEL);
    return c->next->kind >= KEYWORD_TYPEDEF && c->next->kind <= KEYWORD_KERNEL && c->next++;
}

specifiers parse_specifiers(compiler *c) {
    const token *first = c->next;
    specifiers s = {0};
    qualification q = {0};
    unsigned words = 0;
    const token *access = NULL;
    nest(c, first);
    while (starts_type(c->next) && !(peek(c, TOKEN_NAME) && (s.type || words))) {
        const token *t = c->next;
        if (take_qualifier(c, &q) || take_storage(c, &s)) continue;
        bool is_word = t->kind >= KEYWORD_VOID && t->kind <= KEYWORD_UNSIGNED;
        if (t->kind == TOKEN_NAME || t->kind == KEYWORD_ENUM || t->kind == KEYWORD_STRUCT || t->kind == KEYWORD_UNION)
            s.named = t;
        if (t->kind == KEYWORD_ATTRIBUTE)
            parse_attributes(c, &s.attributes);
        else if (t->kind == KEYWORD_IMAGE)
            parse_image_word(c, &s.type, s.type || words, &access);
        else if (t->kind == KEYWORD_ALIGNAS)
            parse_alignas(c, &s.attributes);
        else if (t->kind == KEYWORD_AUTO_TYPE && !s.type && !words)
            s.type = deduce_type(c);
        else if (s.type || (words && !is_word))
            error_at(c, t, "cannot combine '%s' with the type before it", t->name->text);
        else if (is_word)
            words |= WORD(c->next++->kind);
        else if (t->kind == TOKEN_NAME)
            s.type = c->next++->name->binding->type;
        else if (t->kind == KEYWORD_TYPEOF)
            s.type = parse_typeof(c);
        else
            s.type = t->kind == KEYWORD_ENUM ? parse_enum(c) : parse_record(c);
    }
    unnest(c);
    if (words) s.type = combine_words(c, first, words);
    if (!s.type && peek(c, TOKEN_NAME)) error_at(c, c->next, "unknown type name '%s'", c->next->name->text);
    if (!s.type) error_at(c, c->next, "expected a type");
    if (q.space && s.type->space && q.space != s.type->space)
        error_at(c, first, "multiple address spaces specified for type");
    s.type = qualify_image(c, s.type, access);
    if (is_image(s.type) && q.space == SPACE_GLOBAL) q.space = SPACE_PRIVATE; /* which is where its pixels are */
    s.type = qualified(c, s.type, q);
    return s;
}

/* ---- Declarators ---- */

static const type *check_depth(compiler *c, const token *at, const type *t) {
    if (type_depth(t) > LIMIT_NESTING) limit_at(c, at, "levels of nesting", LIMIT_NESTING);
    return t;
}

const type *check_array(compiler *c, const token *at, const type *element, size_t length) {
    if (!type_is_complete(element)) error_at(c, at, "array has incomplete element type %s", quote_type(c, element));
    if (type_size(element) % type_alignment(element))
        error_at(c, at, "the size of the array's element is not a multiple of its alignment");
    if (length > LIMIT_OBJECT_BYTES / type_size(element)) limit_at(c, at, "bytes in an object", LIMIT_OBJECT_BYTES);
    return check_depth(c, at, type_array(c->memory, element, length));
}

const type *empty_array(compiler *c, const token *at, const type *element) {
    type *t = arena_copy(c->memory, check_array(c, at, element, 1), sizeof *t);
    t->has_no_elements = true;
    return t;
}

static const type *parse_array_suffixes(compiler *c, const type *element) {
    const token *at = c->next;
    if (!take(c, '[')) return element;
    for (qualification ignored = {0}; take_qualifier(c, &ignored) || take(c, KEYWORD_STATIC);) continue;
    size_t length = peek(c, ']') ? 0 : parse_size(c, "an array's size", SIZE_MAX / 2);
    bool is_zero = !length && c->next[-1].kind != '[';
    expect(c, ']');
    nest(c, at);
    element = parse_array_suffixes(c, element);
    unnest(c);
    return is_zero ? empty_array(c, at, element) : check_array(c, at, element, length);
}

static void parse_parameters(compiler *c, declarator *d) {
    d->is_function = true;
    if (peek(c, KEYWORD_VOID) && c->next[1].kind == ')') c->next++;
    if (take(c, ')')) return;
    do {
        if (peek(c, TOKEN_ELLIPSIS)) error_at(c, c->next, "variadic functions are not allowed in OpenCL C");
        if (d->parameters.count == LIMIT_PARAMETERS) limit_at(c, c->next, "parameters", LIMIT_PARAMETERS);
        specifiers s = parse_specifiers(c);
        declarator p = parse_declarator(c, &s);
        if (p.is_function) error_at(c, p.at, "pointers to functions are not allowed in OpenCL C");
        if (p.type->kind == TYPE_ARRAY) p.type = declared_pointer(c, p.type->element);
        if (p.type->space) error_at(c, p.at, "parameter may not be qualified with an address space");
        LIST_ADD(&c->scratch, d->parameters, ((parameter){p.at, p.name, p.type, s.named, s.type}));
        add_layout_parameter(c, d);
    } while (take(c, ','));
    expect(c, ')');
}

static void parse_pointers(compiler *c, declarator *d) {
    while (take(c, '*')) {
        qualification q = {0};
        do parse_attributes(c, &d->attributes);
        while (take_qualifier(c, &q));
        d->type = qualified(c, declared_pointer(c, d->type), q);
        check_depth(c, c->next, d->type);
    }
}

static void parse_shape(compiler *c, declarator *d) {
    nest(c, c->next);
    parse_pointers(c, d);
    d->at = c->next;
    if (peek(c, '(') && !starts_type(c->next + 1) && c->next[1].kind != ')') {
        /* What follows the parentheses applies first. */
        const token *inner = c->next + 1;
        skip_parentheses(c);
        if (peek(c, '(') && inner->kind != TOKEN_NAME)
            error_at(c, inner, "pointers to functions are not allowed in OpenCL C");
        if (take(c, '('))
            parse_parameters(c, d);
        else
            d->type = parse_array_suffixes(c, d->type);
        const token *end = c->next;
        c->next = inner;
        parse_shape(c, d);
        expect(c, ')');
        c->next = end;
    } else {
        if (peek(c, TOKEN_NAME)) d->name = c->next++->name;
        if (!d->is_function && take(c, '('))
            parse_parameters(c, d);
        else
            d->type = parse_array_suffixes(c, d->type);
    }
    unnest(c);
}

declarator parse_declarator(compiler *c, const specifiers *base) {
    declarator d = {.type = base->type, .attributes = base->attributes};
    parse_attributes(c, &d.attributes);
    parse_shape(c, &d);
    parse_attributes(c, &d.attributes);
    if (d.attributes.vector_size && is_number(d.type))
        d.attributes.vector_lanes = d.attributes.vector_size / type_size(d.type);
    if (d.attributes.vector_lanes || d.attributes.vector_size) {
        bool is_element = is_number(d.type) && is_scalar(d.type) && d.type->kind != TYPE_BOOL;
        d.type = is_element ? type_vector(d.type->kind, d.attributes.vector_lanes) : NULL;
        if (!d.type) error_at(c, d.at, "a vector has 2, 3, 4, 8 or 16 numbers");
    }
    return d;
}

const type *parse_type_name(compiler *c) {
    specifiers s = parse_specifiers(c);
    declarator d = parse_declarator(c, &s);
    if (d.name || d.is_function || s.is_typedef) error_at(c, d.at, "expected a type with no name");
    return d.type;
}
