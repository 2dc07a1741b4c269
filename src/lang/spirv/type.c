/* Types, laid out as OpenCL C does. One that is not supported is an error only where it is used. */
#include "lang/spirv/reader.h"

#define UNSIGNED(spelling, bytes)                                                                                      \
    { .kind = SpvOpTypeInt, .name = (spelling), .size = (bytes), .alignment = (bytes), .width = 8 * (bytes) }

const spirv_type *unsigned_type(size_t size) {
    static const spirv_type types[] = {UNSIGNED("uchar", 1), UNSIGNED("ushort", 2), UNSIGNED("uint", 4),
                                       UNSIGNED("ulong", 8)};
    return &types[(size > 1) + (size > 2) + (size > 4)];
}

const char *signed_name(reader *r, const spirv_type *t) {
    if (scalar_of(t)->kind != SpvOpTypeInt) refuse(r, "it needs an integer, not %s", t->name);
    return t->name + strlen("u");
}

static const char *space_or_null(uint32_t storage_class) {
    switch (storage_class) {
    case SpvStorageClassUniformConstant: return "constant";
    case SpvStorageClassWorkgroup: return "local";
    case SpvStorageClassInput:
    case SpvStorageClassFunction: return "private";
    case SpvStorageClassGeneric: return "generic";
    case SpvStorageClassCrossWorkgroup:
    case SpvStorageClassDeviceOnlyINTEL:
    case SpvStorageClassHostOnlyINTEL: return "global";
    default: return NULL;
    }
}

const char *space_name(reader *r, uint32_t storage_class) {
    const char *name = space_or_null(storage_class);
    if (!name) refuse(r, "storage class %" PRIu32 " is not supported", storage_class);
    return name;
}

static const spirv_type *declared_type(reader *r, uint32_t id) {
    const spirv_type *t = defined(r, id)->as_type;
    if (!t) refuse(r, "%%%" PRIu32 " is not a type that has been declared", id);
    return t;
}

static const spirv_type *usable(reader *r, const spirv_type *t) {
    if (t->name) return t;
    r->at = t->refused_at;
    refuse(r, "this type is not supported");
}

const spirv_type *type_at(reader *r, const instruction *in, uint32_t index) {
    return usable(r, declared_type(r, operand(r, in, index)));
}

const spirv_type *pointee(reader *r, const spirv_type *pointer) {
    if (pointer->kind != SpvOpTypePointer) refuse(r, "it needs a pointer, not %s", pointer->name);
    if (!usable(r, pointer->element)->size) refuse(r, "%s has no size", pointer->element->name);
    return pointer->element;
}

const spirv_type *part_type(reader *r, const spirv_type *whole, uint64_t index) {
    if (index >= whole->count) refuse(r, "%s has no part %" PRIu64, whole->name, index);
    return whole->members ? whole->members[index] : whole->element;
}

const char *part_selector(reader *r, const spirv_type *whole, uint64_t index) {
    if (whole->kind == SpvOpTypeArray) return spell(r, ".e[%" PRIu64 "]", index);
    return spell(r, whole->kind == SpvOpTypeVector ? ".s%" PRIx64 : ".m%" PRIu64, index);
}

/* ---- Declarations ---- */

/* Whether `t` can hold it. */
static bool take_part(reader *r, spirv_type *t, const spirv_type *part) {
    if (part->depth >= t->depth) t->depth = part->depth + 1;
    if (t->depth > LIMIT_NESTING) refuse_limit(r, "levels of nesting", LIMIT_NESTING);
    if (!part->name) t->refused_at = part->refused_at;
    return part->name && part->size;
}

static void check_size(reader *r, uint64_t count, size_t size) {
    if (count > LIMIT_OBJECT_BYTES / size) refuse_limit(r, "bytes in an object", LIMIT_OBJECT_BYTES);
}

static void declare_scalar(reader *r, const instruction *in, spirv_type *t) {
    t->width = in->op == SpvOpTypeBool ? 1 : in->op == SpvOpTypeEvent ? 64 : operand(r, in, 1);
    if (!t->width || t->width > 64) return;
    const spirv_type *holder = unsigned_type((t->width + 7) / 8);
    t->size = t->alignment = holder->size;
    if (in->op != SpvOpTypeFloat)
        t->name = in->op == SpvOpTypeBool ? "bool" : holder->name;
    else if (in->count == 2) /* a third operand names another encoding */
        t->name = t->width == 16 ? "half" : t->width == 32 ? "float" : t->width == 64 ? "double" : NULL;
}

static void declare_vector(reader *r, const instruction *in, spirv_type *t) {
    const spirv_type *element = t->element = declared_type(r, operand(r, in, 1));
    size_t count = t->count = operand(r, in, 2);
    if (!take_part(r, t, element) || !element->width || count < 2 || count > 16 || (count != 3 && count & (count - 1)))
        return;
    t->size = t->alignment = element->size * (count + (count == 3));
    t->name = spell(r, "%s%zu", element->kind == SpvOpTypeBool ? "uchar" : element->name, count);
}

static void declare_array(reader *r, const instruction *in, spirv_type *t) {
    const spirv_type *element = t->element = declared_type(r, operand(r, in, 1));
    t->name = NULL;
    if (!take_part(r, t, element) || !(t->count = constant_at(r, in, 2))) return;
    check_size(r, t->count, element->size);
    t->size = t->count * element->size;
    t->alignment = element->alignment;
    t->name = spell(r, "struct s%" PRIu32, t->id);
    add_declaration(r, "%s { %s e[%zu]; };", t->name, element->name, t->count);
}

static void declare_struct(reader *r, const instruction *in, spirv_type *t) {
    arena *scratch = &r->compiler->scratch;
    bool is_packed = defined(r, t->id)->decorations.is_packed;
    size_t count = in->count - 1, end = 0;
    t->name = NULL;
    t->members = arena_take(scratch, count * sizeof *t->members);
    t->offsets = arena_take(scratch, count * sizeof *t->offsets);
    t->alignment = 1;
    for (size_t i = 0; i < count; i++) {
        const spirv_type *held = t->members[i] = declared_type(r, in->operands[1 + i]);
        if (!take_part(r, t, held)) return;
        size_t alignment = is_packed ? 1 : held->alignment;
        t->offsets[i] = round_up(end, alignment);
        check_size(r, end = t->offsets[i] + held->size, 1);
        if (alignment > t->alignment) t->alignment = alignment;
    }
    if (!count) return;
    t->count = count;
    t->size = round_up(end, t->alignment);
    t->name = spell(r, "struct s%" PRIu32, t->id);
    add_declaration(r, "struct %ss%" PRIu32 " {", is_packed ? "__attribute__((packed)) " : "", t->id);
    for (size_t i = 0; i < count; i++) add_declaration(r, "%s m%zu;", t->members[i]->name, i);
    add_declaration(r, "};");
}

static spirv_type *begin_type(reader *r, definition *of, SpvOp kind) {
    if (!of->as_type) of->as_type = ARENA_NEW(&r->compiler->scratch, spirv_type);
    of->as_type->kind = kind;
    of->as_type->id = of->id;
    of->as_type->refused_at = of->at;
    return of->as_type;
}

/* After an OpTypeForwardPointer, what it points to may be a struct that comes later. */
static void declare_pointer(reader *r, const instruction *in, spirv_type *t) {
    definition *target = defined(r, operand(r, in, 2));
    SpvOp kind = target->at ? instruction_at(r, target->at).op : SpvOpNop;
    if (!target->as_type && (kind == SpvOpTypeStruct || kind == SpvOpTypeArray)) {
        begin_type(r, target, kind)->name = spell(r, "struct s%" PRIu32, target->id);
        add_declaration(r, "%s;", target->as_type->name);
    } else if (!target->as_type && target->at && kind >= SpvOpTypeVoid && kind <= SpvOpTypePointer) {
        instruction later = instruction_at(r, target->at);
        descend(r);
        declare_type(r, &later);
        ascend(r);
    }
    t->element = declared_type(r, target->id);
    t->size = t->alignment = sizeof(uint64_t);
    if (t->element->kind == SpvOpTypePointer) take_part(r, t, t->element);
    if ((t->space = space_or_null(in->operands[1])))
        t->name = spell(r, "%s %s *", t->element->name && !t->element->is_opaque ? t->element->name : "void", t->space);
}

void declare_type(reader *r, const instruction *in) {
    definition *of = defined(r, operand(r, in, 0));
    if (in->op == SpvOpTypeForwardPointer) {
        instruction real = of->at ? instruction_at(r, of->at) : *in;
        if (real.op != SpvOpTypePointer) refuse(r, "%%%" PRIu32 " is never declared as a pointer", of->id);
        declare_type(r, &real);
        return;
    }
    if (of->as_type && !is_struct_or_array(of->as_type)) return; /* a forward pointer needed it */
    spirv_type *t = begin_type(r, of, in->op);
    switch (in->op) {
    case SpvOpTypeVoid: t->name = "void"; break;
    case SpvOpTypeBool:
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
    case SpvOpTypeEvent: declare_scalar(r, in, t); break; /* a copy ends at once, so its event holds nothing */
    case SpvOpTypeVector: declare_vector(r, in, t); break;
    case SpvOpTypeArray: declare_array(r, in, t); break;
    case SpvOpTypeStruct: declare_struct(r, in, t); break;
    case SpvOpTypePointer: declare_pointer(r, in, t); break;
    case SpvOpTypeImage:
    case SpvOpTypeSampler:
    case SpvOpTypeSampledImage: declare_opaque(r, in, t); break;
    default: break;
    }
}
