/* A module as a whole: its header, and the instructions outside its functions. Only what the entry points and exports
 * need is translated, so the rest may hold anything. */
#include "lang/spirv/reader.h"

enum { HEADER_WORDS = 5, NEWEST_VERSION = 0x10600 };

static _Noreturn void refuse_header(reader *r, slc_status status, const char *problem) {
    escape_with(&r->compiler->escape, fail(status, "%s: error: %s", r->name, problem));
}

static void read_header(reader *r, const void *bytes, size_t size) {
    arena *scratch = &r->compiler->scratch;
    if (size % 4 || size / 4 <= HEADER_WORDS)
        refuse_header(
            r, SLC_BUILD_FAILED,
            arena_format(scratch, "SPIR-V is a header and more words of 4 bytes, but this has %zu bytes", size));
    uint32_t *words = arena_copy(scratch, bytes, size);
    r->words = words;
    r->size = (uint32_t)(size / 4);
    if (words[0] == __builtin_bswap32(SpvMagicNumber))
        for (size_t i = 0; i < r->size; i++) words[i] = __builtin_bswap32(words[i]);
    if (words[0] != SpvMagicNumber) refuse_header(r, SLC_BUILD_FAILED, "it does not begin with SPIR-V's magic number");
    if (words[1] > NEWEST_VERSION)
        refuse_header(r, SLC_BUILD_FAILED,
                      arena_format(scratch, "it is SPIR-V %" PRIu32 ".%" PRIu32 ", and the newest that is known is 1.6",
                                   words[1] >> 16, words[1] >> 8 & 0xff));
    if ((r->bound = words[3]) > LIMIT_SPIRV_IDS)
        refuse_header(r, SLC_LIMIT,
                      arena_format(scratch, "it has %" PRIu32 " ids, past the limit of %d", r->bound, LIMIT_SPIRV_IDS));
    r->definitions = arena_take(scratch, r->bound * sizeof *r->definitions);
}

static void decorate(reader *r, const instruction *in, definition *target) {
    decorations *with = &target->decorations;
    switch (operand(r, in, 1)) {
    case SpvDecorationAlignment: with->alignment = operand(r, in, 2); break;
    case SpvDecorationBuiltIn: with->built_in = operand(r, in, 2) + 1; break;
    case SpvDecorationFPRoundingMode: with->rounding = (operand(r, in, 2) & 3) + 1; break;
    case SpvDecorationSpecId: with->specialization = operand(r, in, 2) + 1; break;
    case SpvDecorationCPacked: with->is_packed = true; break;
    case SpvDecorationSaturatedConversion: with->saturates = true; break;
    case SpvDecorationVolatile: with->is_volatile = true; break;
    case SpvDecorationConstant: with->is_unwritten = true; break;
    case SpvDecorationRestrict: with->is_unaliased = true; break;
    case SpvDecorationFuncParamAttr:
        with->is_by_value |= operand(r, in, 2) == SpvFunctionParameterAttributeByVal;
        with->is_unaliased |= in->operands[2] == SpvFunctionParameterAttributeNoAlias;
        with->is_unwritten |= in->operands[2] == SpvFunctionParameterAttributeNoWrite;
        break;
    case SpvDecorationLinkageAttributes:
        with->linkage_name = string_operand(r, in, 2);
        with->linkage = (SpvLinkageType)in->operands[in->count - 1];
        if (with->linkage != SpvLinkageTypeImport) LIST_ADD(&r->compiler->scratch, r->exports, target);
        break;
    default: break; /* the rest promise or hint */
    }
}

/* A group's decorations were put on its own id. Only those without a name can be shared. */
static void decorate_from_group(reader *r, const instruction *in) {
    const decorations from = defined(r, operand(r, in, 0))->decorations;
    for (uint32_t i = 1; i < in->count; i++) {
        decorations *to = &defined(r, in->operands[i])->decorations;
        if (from.alignment) to->alignment = from.alignment;
        if (from.built_in) to->built_in = from.built_in;
        if (from.rounding) to->rounding = from.rounding;
        to->is_packed |= from.is_packed;
        to->saturates |= from.saturates;
        to->is_by_value |= from.is_by_value;
        to->is_volatile |= from.is_volatile;
    }
}

static bool is_type(SpvOp op) { return (op >= SpvOpTypeVoid && op <= SpvOpTypePipe) || op == SpvOpTypeNamedBarrier; }

static bool is_global_value(SpvOp op) {
    return (op >= SpvOpConstantTrue && op <= SpvOpSpecConstantOp) || op == SpvOpVariable || op == SpvOpUndef ||
           op == SpvOpFunction;
}

static void note_definition(reader *r, const instruction *in, uint32_t index) {
    definition *made = defined(r, operand(r, in, index));
    if (made->at) refuse(r, "%%%" PRIu32 " is defined twice", made->id);
    made->at = in->at;
}

static void note_mode(reader *r, const instruction *in, definition *f) {
    uint32_t mode = operand(r, in, 1);
    if (mode == SpvExecutionModeLocalSize || mode == SpvExecutionModeLocalSizeId) f->group_at = in->at;
    if (mode == SpvExecutionModeSubgroupSize) f->sub_group_size = operand(r, in, 2);
}

static void survey(reader *r, const instruction *in) {
    switch (in->op) {
    case SpvOpMemoryModel:
        if (operand(r, in, 0) != SpvAddressingModelPhysical64)
            refuse(r, "the module is not for OpenCL with 64-bit pointers (Physical64)");
        break;
    case SpvOpEntryPoint:
        if (operand(r, in, 0) != SpvExecutionModelKernel) refuse(r, "the entry point is a shader, not a kernel");
        LIST_ADD(&r->compiler->scratch, r->entry_points, *in);
        break;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId:
        if (operand(r, in, 1) == SpvExecutionModeContractionOff) r->compiler->module->no_contraction = true;
        if (in->operands[1] == SpvExecutionModeInitializer || in->operands[1] == SpvExecutionModeFinalizer)
            refuse(r, "constructors and destructors at program scope are not supported");
        note_mode(r, in, defined(r, in->operands[0]));
        break;
    case SpvOpExtInstImport: defined(r, operand(r, in, 0))->set = string_operand(r, in, 1); break;
    case SpvOpDecorate: decorate(r, in, defined(r, operand(r, in, 0))); break;
    case SpvOpGroupDecorate: decorate_from_group(r, in); break;
    default:
        if (is_type(in->op)) note_definition(r, in, 0);
        if (is_global_value(in->op)) note_definition(r, in, 1);
    }
}

static void declare_types(reader *r, const instruction *in) {
    if (is_type(in->op) || in->op == SpvOpTypeForwardPointer) declare_type(r, in);
}

static void visit_outside_functions(reader *r, void (*visit)(reader *, const instruction *)) {
    bool is_inside = false;
    for (uint32_t at = HEADER_WORDS; at < r->size;) {
        instruction in = instruction_at(r, r->at = at);
        if (!is_inside) visit(r, &in);
        if (in.op == SpvOpFunction || in.op == SpvOpFunctionEnd) is_inside = in.op == SpvOpFunction;
        at = instruction_end(&in);
    }
    if (is_inside) refuse(r, "the module ends in the middle of a function");
}

static const char *name_line(const void *origin, uint32_t line) {
    const reader *r = origin;
    return line / 4 < r->size ? instruction_name(r->words[line / 4] & SpvOpCodeMask) : NULL;
}

static void write_exports(reader *r) {
    for (size_t i = 0; i < r->exports.count; i++) {
        definition *each = r->exports.items[i];
        if (!each->at) continue;
        if (instruction_at(r, r->at = each->at).op == SpvOpFunction)
            write_function(r, each);
        else
            value_of(r, each->id);
    }
}

void parse_spirv(compiler *c, const char *name, const void *bytes, size_t size) {
    reader *r = ARENA_NEW(&c->scratch, reader);
    *r = (reader){.compiler = c, .name = name, .user = UINT32_MAX};
    read_header(r, bytes, size);
    visit_outside_functions(r, survey);
    visit_outside_functions(r, declare_types);
    for (size_t i = 0; i < r->entry_points.count; i++) write_kernel(r, &r->entry_points.items[i], i);
    if (c->keeps_includes || c->is_linking) write_exports(r);

    size_t text_size = c->buffer.size, first_kernel = c->kernels.count;
    source_file *file = source_make(c, name, buffer_take(c), text_size);
    file->name_line = name_line;
    file->origin = r;
    c->version = 300;
    c->flag_macros = "";
    c->hides_warnings = true;
    c->single_precision_constants = false;
    parse_program(c, preprocess(c, file));
    end_if_errors(c);
    for (size_t i = 0; i < r->entry_points.count; i++) {
        const char *given = string_operand(r, &r->entry_points.items[i], 2);
        c->kernels.items[first_kernel + i]->entry_name = arena_copy(c->memory, given, strlen(given));
    }
}
