/* Pointers, loads and stores.
 *
 * Compilers reach a variable's parts through casts and offsets in bytes. Left so, every argument and temporary would
 * have its address taken, and stay in memory. So a pointer into a variable is followed as a root and an offset, and an
 * access through it names the member or element that lies there. */
#include "lang/spirv/reader.h"

enum { LONGEST_PLACE = 200, MOST_BYTES_UNROLLED = 128 };

typedef struct place {
    const char *text; /* an lvalue */
    const spirv_type *type;
    bool is_lane; /* and so has no address */
} place;

typedef struct access {
    const definition *pointer;
    uint64_t offset;  /* past the pointer */
    size_t alignment; /* of the pointer, or zero if it has that of the type */
    bool is_volatile;
} access;

static size_t part_holding(const spirv_type *whole, uint64_t offset) {
    if (!whole->offsets) return offset / whole->element->size;
    size_t low = 0, high = whole->count;
    while (high - low > 1) *(whole->offsets[(low + high) / 2] <= offset ? &low : &high) = (low + high) / 2;
    return low;
}

static bool stands_for(const spirv_type *found, const spirv_type *wanted) {
    if (is_struct_or_array(found) || is_struct_or_array(wanted)) return found == wanted;
    bool has_bool = found->kind == SpvOpTypeBool || wanted->kind == SpvOpTypeBool;
    return found->size == wanted->size && (!has_bool || found->kind == wanted->kind);
}

/* The part of a variable that begins at the offset and can stand for `wanted`; or without that, the scalar there. It
 * has no text if there is none. */
static place find_part(reader *r, const definition *root, uint64_t offset, const spirv_type *wanted) {
    place at = {root->place, root->type->element, false};
    while (offset || (wanted ? !stands_for(at.type, wanted) : at.type->count != 0)) {
        if (!at.type->count || offset >= at.type->size) return (place){0};
        size_t index = part_holding(at.type, offset);
        if (index >= at.type->count) return (place){0};
        offset -= at.type->offsets ? at.type->offsets[index] : index * at.type->element->size;
        at.is_lane = at.type->kind == SpvOpTypeVector;
        at.text = root->query ? spell(r, "%s(%zu)", root->query, index)
                              : spell(r, "%s%s", at.text, part_selector(r, at.type, index));
        at.type = part_type(r, at.type, index);
    }
    return at;
}

static const char *bytes_into_root(reader *r, const definition *root, uint64_t offset) {
    if (!offset) return spell(r, "&%s", root->place);
    return spell(r, "((uchar %s *)&%s + %" PRId64 "L)", root->type->space, root->place, (int64_t)offset);
}

static const char *cast_from_space(reader *r, const char *space, const char *address, const spirv_type *to) {
    bool converts = space == to->space || (*space != 'c' && !strcmp(to->space, "generic"));
    return spell(r, converts ? "((%s)%s)" : "((%s)(ulong)%s)", to->name, address);
}

const char *address_in_root(reader *r, const definition *pointer) {
    const definition *root = pointer->root;
    place part = find_part(r, root, pointer->offset, pointer->type->element);
    const char *address =
        part.text && !part.is_lane ? spell(r, "&%s", part.text) : bytes_into_root(r, root, pointer->offset);
    return cast_from_space(r, root->type->space, address, pointer->type);
}

/* A struct that holds the type at less than its own alignment, at which a GPU would fault. */
static const char *loose_form(reader *r, const spirv_type *t, size_t alignment) {
    uint8_t *declared = t->id ? &defined(r, t->id)->loose_alignments : &r->loose_words[t->size];
    const char *tag = spell(r, "p%" PRIu32 "_%zu_%zu", t->id, t->size, alignment);
    if (!(*declared & alignment))
        add_declaration(r, "struct __attribute__((packed, aligned(%zu))) %s { %s value; };", alignment, tag, t->name);
    *declared |= (uint8_t)alignment;
    return spell(r, "struct %s", tag);
}

static place locate(reader *r, access to, const spirv_type *t) {
    const definition *pointer = to.pointer, *root = pointer->root;
    if (!pointer->type->space) refuse(r, "it needs a pointer, not %s", pointer->type->name);
    place found = {0};
    if (root && (!to.is_volatile || root->decorations.built_in))
        found = find_part(r, root, pointer->offset + to.offset, t);
    else if (pointer->place && !to.is_volatile && !to.offset && t == pointer->type->element)
        found = (place){pointer->place, t, false};
    if (found.text) return found;

    const char *space = (root ? root : pointer)->type->space;
    const char *address = root        ? bytes_into_root(r, root, pointer->offset + to.offset)
                          : to.offset ? spell(r, "((uchar %s *)%s + %" PRIu64 ")", space, pointer->text, to.offset)
                                      : pointer->text;
    size_t known = to.alignment | to.offset, alignment = to.alignment ? known & -known : t->alignment;
    const char *qualifier = to.is_volatile ? " volatile" : "";
    if (alignment < t->alignment)
        return (place){spell(r, "((%s%s %s *)%s)->value", loose_form(r, t, alignment), qualifier, space, address), t,
                       false};
    if (address == pointer->text && t == pointer->type->element && !to.is_volatile)
        return (place){spell(r, "(*%s)", address), t, false};
    return (place){spell(r, "(*(%s%s %s *)%s)", t->name, qualifier, space, address), t, false};
}

static const char *load(reader *r, access from, const spirv_type *t) {
    place at = locate(r, from, t);
    return same_bits(r, at.type, at.text, t);
}

const char *pointed_value(reader *r, const definition *pointer, const spirv_type *t) {
    return load(r, (access){.pointer = pointer}, t);
}

static void store(reader *r, access to, const spirv_type *t, const char *value) {
    place at = locate(r, to, t);
    add_statement(r, "%s = %s;", at.text, same_bits(r, t, value, at.type));
}

/* Reads the optional operands at `*index`, and moves past them. */
static access take_access(reader *r, const instruction *in, uint32_t pointer, uint32_t *index) {
    access made = {.pointer = value_at(r, in, pointer)};
    uint32_t mask = *index < in->count ? in->operands[(*index)++] : 0;
    made.is_volatile = mask & SpvMemoryAccessVolatileMask || made.pointer->decorations.is_volatile;
    if (mask & SpvMemoryAccessAlignedMask) made.alignment = operand(r, in, (*index)++);
    *index += (uint32_t)__builtin_popcount(
        mask & (SpvMemoryAccessAliasScopeINTELMaskMask | SpvMemoryAccessNoAliasINTELMaskMask));
    return made;
}

/* ---- Copies ---- */

static const spirv_type *widest_word(uint64_t multiple_of) {
    multiple_of |= sizeof(uint64_t);
    return unsigned_type(multiple_of & -multiple_of);
}

/* Piece by piece, as the variable on either side is made up. */
static void copy_pieces(reader *r, access to, access from, uint64_t size) {
    const definition *guide = to.pointer->root ? to.pointer : from.pointer;
    while (to.offset < size) {
        const spirv_type *t = guide->root ? find_part(r, guide->root, guide->offset + to.offset, NULL).type : NULL;
        if (!t || t->size > size - to.offset || t->kind == SpvOpTypeBool)
            t = widest_word(to.alignment | from.alignment | to.offset | size);
        store(r, to, t, load(r, from, t));
        from.offset = to.offset += t->size;
    }
}

static void copy(reader *r, const instruction *in) {
    bool is_sized = in->op == SpvOpCopyMemorySized;
    uint32_t index = 2 + is_sized, first = index;
    access to = take_access(r, in, 0, &index), from = take_access(r, in, 1, index < in->count ? &index : &first);
    if (!is_sized) {
        const spirv_type *t = pointee(r, to.pointer->type);
        store(r, to, t, load(r, from, t));
        return;
    }
    const definition *size = value_at(r, in, 2);
    to.alignment += !to.alignment;
    from.alignment += !from.alignment;
    if (size->is_known && size->bits <= MOST_BYTES_UNROLLED) {
        copy_pieces(r, to, from, size->bits);
        return;
    }
    const spirv_type *word = widest_word(to.alignment | from.alignment | (size->is_known ? size->bits : 1));
    const char *target = locate(r, (access){to.pointer, .is_volatile = true}, word).text;
    const char *source = locate(r, (access){from.pointer, .is_volatile = true}, word).text;
    add_statement(r, "for (ulong i = 0; i < %s / %zu; i++) ((%s %s *)&%s)[i] = ((%s %s *)&%s)[i];", text_of(r, size),
                  word->size, word->name, (to.pointer->root ? to.pointer->root : to.pointer)->type->space, target,
                  word->name, (from.pointer->root ? from.pointer->root : from.pointer)->type->space, source);
}

/* ---- Pointers ---- */

static void define_in_root(reader *r, const instruction *in, definition *root, uint64_t offset) {
    definition *made = begin_result(r, in);
    if (!made->type->space) refuse(r, "its result must be a pointer, not %s", made->type->name);
    made->root = root;
    made->offset = offset;
}

static uint64_t signed_bits(const definition *constant) {
    unsigned unused = 64 - constant->type->width;
    return (uint64_t)((int64_t)(constant->bits << unused) >> unused);
}

static const char *index_text(reader *r, const definition *index) {
    if (index->is_known) return spell(r, "%" PRId64 "L", (int64_t)signed_bits(index));
    return as_signed(r, index->type, text_of(r, index));
}

/* False if an index is not a constant. */
static bool chain_offset(reader *r, const instruction *in, uint32_t first, const spirv_type *t, uint64_t *offset) {
    for (uint32_t i = 3; i < in->count; i++) {
        const definition *index = value_at(r, in, i);
        if (!index->is_known) return false;
        if (i < first) {
            *offset += signed_bits(index) * t->size;
            continue;
        }
        const spirv_type *part = part_type(r, t, t->offsets ? index->bits : 0);
        *offset += t->offsets ? t->offsets[index->bits] : signed_bits(index) * part->size;
        t = part;
    }
    return true;
}

static void read_chain(reader *r, const instruction *in, bool steps_pointer) {
    const definition *base = value_at(r, in, 2), *step = steps_pointer ? value_at(r, in, 3) : NULL;
    const spirv_type *t = pointee(r, base->type);
    uint32_t first = 3 + steps_pointer;
    uint64_t offset = base->offset;
    if (base->root && chain_offset(r, in, first, t, &offset)) {
        define_in_root(r, in, base->root, offset);
        return;
    }
    place at = base->root ? find_part(r, base->root, base->offset, t) : (place){base->place, t, false};
    bool is_named = at.text && at.type == t && (!step || (step->is_known && !step->bits));
    if (!is_named) at.text = spell(r, "%s[%s]", text_of(r, base), step ? index_text(r, step) : "0");
    for (uint32_t i = first; i < in->count; i++) {
        const definition *index = value_at(r, in, i);
        const spirv_type *part = part_type(r, t, t->offsets ? constant_at(r, in, i) : 0);
        if (t->offsets)
            at.text = spell(r, "%s%s", at.text, part_selector(r, t, index->bits));
        else if (t->kind == SpvOpTypeArray)
            at.text = spell(r, "%s.e[%s]", at.text, index_text(r, index));
        else if (is_named && base->root && base->root->query)
            at.text = spell(r, "%s(%s)", base->root->query, text_of(r, index));
        else
            at.text = spell(r, "((%s %s *)&%s)[%s]", part->name,
                            (is_named && base->root ? base->root : base)->type->space, at.text, index_text(r, index));
        t = part;
    }
    const spirv_type *result = type_at(r, in, 0);
    const char *address = spell(r, "((%s)&%s)", result->name, at.text);
    if (!is_named || t != result->element || strlen(at.text) > LONGEST_PLACE) {
        define_result(r, in, address);
        return;
    }
    /* Each value is assigned once, so the indices still hold wherever this pointer is used. */
    definition *made = begin_result(r, in);
    made->text = address;
    made->place = at.text;
}

static void read_cast(reader *r, const instruction *in) {
    definition *from = value_at(r, in, 2);
    const spirv_type *to = type_at(r, in, 0);
    bool is_tested = in->op == SpvOpGenericCastToPtrExplicit;
    if (is_tested && (!to->space || !from->type->space)) refuse(r, "it needs pointers");
    if (from->root && is_tested && from->root->type->space != to->space)
        define_result(r, in, zero_of(r, to));
    else if (from->root && to->space)
        define_in_root(r, in, from->root, from->offset);
    else if (is_tested)
        define_result(r, in, spell(r, "(%s)to_%s(%s)", to->name, to->space, from->text));
    else
        define_result(r, in, same_bits(r, from->type, text_of(r, from), to));
}

static void read_variable(reader *r, const instruction *in) {
    const char *value = in->count > 3 ? text_at(r, in, 3) : NULL;
    definition *made = begin_result(r, in);
    bool is_opaque = made->type->space && made->type->element->is_opaque;
    const spirv_type *t = is_opaque ? NULL : pointee(r, made->type);
    made->root = made;
    made->place = spell(r, "v%" PRIu32, made->id);
    made->held = value;
    if (is_opaque) return;
    add_statement(r, "%s %s%s%s%s;", t->name, made->place, alignment_attribute(r, made, t), value ? " = " : "",
                  value ? value : "");
}

bool read_memory_instruction(reader *r, const instruction *in) {
    switch (in->op) {
    case SpvOpVariable: read_variable(r, in); break;
    case SpvOpLoad: define_result(r, in, load(r, take_access(r, in, 2, &(uint32_t){3}), type_at(r, in, 0))); break;
    case SpvOpStore:
        store(r, take_access(r, in, 0, &(uint32_t){2}), value_at(r, in, 1)->type, text_at(r, in, 1));
        break;
    case SpvOpCopyMemory:
    case SpvOpCopyMemorySized: copy(r, in); break;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain: read_chain(r, in, false); break;
    case SpvOpPtrAccessChain:
    case SpvOpInBoundsPtrAccessChain: read_chain(r, in, true); break;
    case SpvOpBitcast:
    case SpvOpCopyObject:
    case SpvOpExpectKHR:
    case SpvOpPtrCastToGeneric:
    case SpvOpGenericCastToPtr:
    case SpvOpGenericCastToPtrExplicit:
    case SpvOpPtrCastToCrossWorkgroupINTEL:
    case SpvOpCrossWorkgroupCastToPtrINTEL: read_cast(r, in); break;
    default: return false;
    }
    return true;
}
