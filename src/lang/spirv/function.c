/* Functions, their control flow, and the kernels that start them. Blocks and phis take the form that flow/flow.h asks
 * for. OpenCL C has local variables only in kernels, so a function gets a pointer to each one that it uses. */
#include "lang/spirv/reader.h"

typedef LIST(const char *) text_list;

/* ---- Calls ---- */

static definition *function_at(reader *r, const instruction *in, uint32_t index) {
    definition *f = defined(r, operand(r, in, index));
    if (!f->at || instruction_at(r, f->at).op != SpvOpFunction) refuse(r, "%%%" PRIu32 " is not a function", f->id);
    return f;
}

static void read_call(reader *r, const instruction *in) {
    arena *scratch = &r->compiler->scratch;
    const definition *callee = function_at(r, in, 2);
    if (in->count - 3 != callee->parameters.count)
        refuse(r, "it has %" PRIu32 " arguments for %zu parameters", in->count - 3, callee->parameters.count);
    text_list arguments = {0};
    for (uint32_t i = 0; i < callee->parameters.count; i++) {
        const definition *parameter = callee->parameters.items[i], *given = value_at(r, in, 3 + i);
        const char *argument = parameter->root ? pointed_value(r, given, parameter->type->element)
                                               : same_bits(r, given->type, text_of(r, given), parameter->type);
        LIST_ADD(scratch, arguments, argument);
    }
    for (size_t i = 0; i < callee->locals.count; i++) {
        note_local(r, callee->locals.items[i]);
        LIST_ADD(scratch, arguments, spell(r, "l%" PRIu32, callee->locals.items[i]->id));
    }
    define_result(r, in, spell(r, "%s(%s)", global_name(r, callee), spell_list(r, arguments.items, arguments.count)));
}

/* ---- Branches ---- */

/* Setting the phis of a way that is not taken does no harm, since blocks read copies of them. */
static void hand_on(reader *r, const definition *block) {
    for (const phi_source *each = block->phi_sources; each; each = each->next)
        add_statement(r, "p%" PRIu32 " = %s;", each->phi, text_of(r, value_of(r, each->value)));
}

/* A block is read only after one that leads to it, and so after all that define its values. Modules should list their
 * blocks in such an order, but those of some translators do not. */
static uint32_t target_at(reader *r, const instruction *in, uint32_t index) {
    definition *label = defined(r, operand(r, in, index));
    if (label->block_at && !label->is_reached) LIST_ADD(&r->compiler->scratch, r->late_blocks, label);
    label->is_reached = true;
    return label->id;
}

static void read_switch(reader *r, const instruction *in) {
    const definition *selector = value_at(r, in, 0);
    bool is_wide = selector->type->width > 32;
    uint64_t mask = selector->type->width ? UINT64_MAX >> (64 - selector->type->width) : 0;
    add_statement(r, "switch (%s) { default: goto b%" PRIu32 ";", text_of(r, selector), target_at(r, in, 1));
    for (uint32_t i = 2; i < in->count; i += 2 + is_wide) {
        uint64_t value = in->operands[i] | (is_wide ? (uint64_t)operand(r, in, i + 1) << 32 : 0);
        add_statement(r, "case %#" PRIx64 "%s: goto b%" PRIu32 ";", value & mask, is_wide ? "UL" : "U",
                      target_at(r, in, i + 1 + is_wide));
    }
    add_statement(r, "}");
}

/* False unless it ends a block. */
static bool read_branch(reader *r, const instruction *in, const definition *block, const spirv_type *result) {
    if (in->op >= SpvOpBranch && in->op <= SpvOpSwitch) hand_on(r, block);
    switch (in->op) {
    case SpvOpBranch: add_statement(r, "goto b%" PRIu32 ";", target_at(r, in, 0)); break;
    case SpvOpBranchConditional:
        add_statement(r, "if (%s) goto b%" PRIu32 "; else goto b%" PRIu32 ";", text_at(r, in, 0), target_at(r, in, 1),
                      target_at(r, in, 2));
        break;
    case SpvOpSwitch: read_switch(r, in); break;
    case SpvOpReturnValue: add_statement(r, "return %s;", text_at(r, in, 0)); break;
    case SpvOpReturn:
    case SpvOpUnreachable: add_statement(r, "return %s;", result->size ? zero_of(r, result) : ""); break;
    default: return false;
    }
    return true;
}

/* ---- Bodies ---- */

static bool changes_nothing(SpvOp op) {
    return op == SpvOpNop || op == SpvOpLine || op == SpvOpNoLine || op == SpvOpLifetimeStart ||
           op == SpvOpLifetimeStop || op == SpvOpAssumeTrueKHR || op == SpvOpLoopMerge || op == SpvOpSelectionMerge ||
           op == SpvOpLoopControlINTEL || op == SpvOpAliasDomainDeclINTEL || op == SpvOpAliasScopeDeclINTEL ||
           op == SpvOpAliasScopeListDeclINTEL;
}

static void read_operation(reader *r, const instruction *in) {
    if (in->op == SpvOpPhi)
        define_result(r, in, spell(r, "p%" PRIu32, operand(r, in, 1)));
    else if (in->op == SpvOpFunctionCall)
        read_call(r, in);
    else if (in->op == SpvOpExtInst)
        read_extended(r, in);
    else if (!read_image(r, in) && !read_memory_instruction(r, in) && !read_arithmetic(r, in) &&
             !read_composite(r, in) && !read_atomic(r, in) && !read_group(r, in))
        refuse(r, "this instruction is not supported");
}

/* Gives the parameter's declaration. A struct that is passed by value is the root of its pointer. */
static const char *read_parameter(reader *r, const instruction *in) {
    definition *made = begin_result(r, in);
    const char *name = spell(r, "v%" PRIu32, made->id);
    LIST_ADD(&r->compiler->scratch, r->function->parameters, made);
    if (!made->decorations.is_by_value) return spell(r, "%s %s", made->type->name, made->text = name);
    const spirv_type *t = pointee(r, made->type);
    const char *aligned = alignment_attribute(r, made, t);
    made->root = made;
    made->place = name;
    if (*aligned) add_statement(r, "%s %s%s = given_%s;", t->name, name, aligned, name);
    return spell(r, "%s %s%s", t->name, *aligned ? "given_" : "", name);
}

static void declare_phi(reader *r, const instruction *in) {
    add_statement(r, "%s p%" PRIu32 ";", type_at(r, in, 0)->name, operand(r, in, 1));
    for (uint32_t i = 2; i < in->count; i += 2) {
        definition *block = defined(r, operand(r, in, i + 1));
        phi_source *added = ARENA_NEW(&r->compiler->scratch, phi_source);
        *added = (phi_source){in->operands[1], in->operands[i], block->phi_sources};
        block->phi_sources = added;
    }
}

static instruction next_in_function(reader *r, const instruction *in) {
    instruction next = instruction_at(r, instruction_end(in));
    r->at = next.at;
    return next;
}

static void read_block(reader *r, const definition *label, const spirv_type *result) {
    instruction in = instruction_at(r, r->at = label->block_at);
    add_statement(r, "b%" PRIu32 ":;", label->id);
    while (in = next_in_function(r, &in), !read_branch(r, &in, label, result)) {
        if (in.op == SpvOpLabel || in.op == SpvOpFunctionEnd) refuse(r, "the block before it has no end");
        if (!changes_nothing(in.op)) read_operation(r, &in);
    }
}

/* False if it has no blocks, and so is another unit's. */
static bool read_body(reader *r, const instruction *start, text_list *parameters) {
    const spirv_type *result = type_at(r, start, 0);
    bool has_blocks = false;
    for (instruction in = *start; (in = next_in_function(r, &in)).op != SpvOpFunctionEnd;)
        if (in.op == SpvOpPhi) declare_phi(r, &in);
    for (instruction in = *start; (in = next_in_function(r, &in)).op != SpvOpFunctionEnd;) {
        if (in.op == SpvOpFunctionParameter && !has_blocks) {
            const char *declaration = read_parameter(r, &in);
            LIST_ADD(&r->compiler->scratch, *parameters, declaration);
        }
        if (in.op != SpvOpLabel) continue;
        definition *label = defined(r, operand(r, &in, 0));
        if (label->block_at) refuse(r, "%%%" PRIu32 " is defined twice", label->id);
        label->block_at = in.at;
        label->is_reached |= !has_blocks;
        has_blocks = true;
        if (label->is_reached) read_block(r, label, result);
        while (r->late_blocks.count) read_block(r, r->late_blocks.items[--r->late_blocks.count], result);
    }
    return has_blocks;
}

static void write_callees(reader *r, const instruction *start) {
    descend(r);
    for (instruction in = *start; (in = next_in_function(r, &in)).op != SpvOpFunctionEnd;)
        if (in.op == SpvOpFunctionCall) write_function(r, function_at(r, &in, 2));
    ascend(r);
}

void write_function(reader *r, definition *f) {
    if (f->state == BEING_WRITTEN) refuse(r, "the call is recursive, which OpenCL does not allow");
    if (f->state == WRITTEN) return;
    f->state = BEING_WRITTEN;
    instruction start = instruction_at(r, f->at);
    write_callees(r, &start);

    r->function = f;
    r->user = f->id;
    r->body.count = 0;
    r->at = start.at;
    text_list parameters = {0};
    bool has_body = read_body(r, &start, &parameters);
    r->at = start.at;
    for (size_t i = 0; i < f->locals.count; i++) {
        const definition *local = f->locals.items[i];
        LIST_ADD(&r->compiler->scratch, parameters, spell(r, "%s l%" PRIu32, local->type->name, local->id));
    }
    const decorations *with = &f->decorations;
    add_declaration(r, "%s%s %s(%s)%s", with->linkage == SpvLinkageTypeLinkOnceODR ? "inline " : "",
                    type_at(r, &start, 0)->name, global_name(r, f),
                    parameters.count ? spell_list(r, parameters.items, parameters.count) : "void",
                    has_body ? " {" : ";");
    for (size_t i = 0; has_body && i < r->body.count; i++) add_line(r, r->body.items[i]);
    if (has_body) add_declaration(r, "}");
    r->function = NULL;
    r->user = UINT32_MAX;
    f->state = WRITTEN;
}

/* ---- Kernels ---- */

static const char *kernel_attributes(reader *r, const definition *f) {
    const char *group = "";
    if (f->group_at) {
        instruction mode = instruction_at(r, f->group_at);
        uint64_t size[3];
        for (uint32_t d = 0; d < 3; d++)
            size[d] = mode.op == SpvOpExecutionModeId ? constant_at(r, &mode, 2 + d) : operand(r, &mode, 2 + d);
        group = spell(r, "__attribute__((reqd_work_group_size(%" PRIu64 ", %" PRIu64 ", %" PRIu64 "))) ", size[0],
                      size[1], size[2]);
    }
    if (!f->sub_group_size) return group;
    return spell(r, "%s__attribute__((intel_reqd_sub_group_size(%" PRIu32 "))) ", group, f->sub_group_size);
}

static const char *kernel_parameter(reader *r, const definition *of, size_t index) {
    const spirv_type *t = of->root ? of->type->element : of->type;
    if (!t->space || of->root) return spell(r, "%s a%zu", t->name, index);
    return spell(r, "%s%s %s *%s a%zu", t->element->name ? t->element->name : "void",
                 of->decorations.is_unwritten ? " const" : "", t->space, of->decorations.is_unaliased ? "restrict" : "",
                 index);
}

void write_kernel(reader *r, const instruction *entry_point, size_t index) {
    arena *scratch = &r->compiler->scratch;
    r->at = entry_point->at;
    string_operand(r, entry_point, 2);
    definition *f = function_at(r, entry_point, 1);
    write_function(r, f);
    r->at = entry_point->at;
    text_list parameters = {0}, arguments = {0};
    for (size_t i = 0; i < f->parameters.count; i++) {
        const definition *each = f->parameters.items[i];
        LIST_ADD(scratch, parameters, kernel_parameter(r, each, i));
        LIST_ADD(scratch, arguments,
                 each->type->space && !each->root ? spell(r, "(%s)a%zu", each->type->name, i) : spell(r, "a%zu", i));
    }
    add_declaration(r, "kernel %svoid k%" PRIu32 "_%zu(%s) {", kernel_attributes(r, f), r->compiler->unit, index,
                    parameters.count ? spell_list(r, parameters.items, parameters.count) : "void");
    for (size_t i = 0; i < f->locals.count; i++) {
        const definition *local = f->locals.items[i];
        const spirv_type *t = local->type->element;
        add_declaration(r, "%s local l%" PRIu32 "%s;", t->name, local->id, alignment_attribute(r, local, t));
        LIST_ADD(scratch, arguments, spell(r, "&l%" PRIu32, local->id));
    }
    add_declaration(r, "%s(%s); }", global_name(r, f), spell_list(r, arguments.items, arguments.count));
}
