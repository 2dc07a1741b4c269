#include "backends/spirv.h"

#include "base/arguments.h"

#include <stdlib.h>
#include <string.h>

/* Numbers from the SPIR-V specification. */
enum { MAGIC = 0x07230203, SWAPPED_MAGIC = 0x03022307, HEADER_WORDS = 5, BOUND_WORD = 3 };
enum {
    OP_MEMORY_MODEL = 14,
    OP_ENTRY_POINT = 15,
    OP_TYPE_INT = 21,
    OP_TYPE_FLOAT = 22,
    OP_TYPE_VECTOR = 23,
    OP_TYPE_ARRAY = 28,
    OP_TYPE_STRUCT = 30,
    OP_TYPE_POINTER = 32,
    OP_CONSTANT = 43,
    OP_FUNCTION = 54,
    OP_FUNCTION_PARAMETER = 55,
    OP_DECORATE = 71,
    OP_GROUP_DECORATE = 74
};
enum { PHYSICAL_64 = 2, MODEL_KERNEL = 6, DECORATION_PACKED = 10 };
enum { STORAGE_CONSTANT = 0, STORAGE_WORKGROUP = 4, STORAGE_CROSS_WORKGROUP = 5, STORAGE_FUNCTION = 7 };

/* No sum or product of two such sizes overflows. Larger types count as having none. */
#define MAX_SIZE ((uint64_t)1 << 31)

struct spirv_module {
    uint32_t *words; /* the names lie in here */
    spirv_kernel *kernels;
    size_t kernel_count;
    spirv_parameter *parameters;
};

/* What is known of an id. Operands are defined before their use, so one pass knows it all. */
typedef struct entry {
    uint32_t id;              /* zero in an unused place */
    uint32_t size, alignment; /* of a type, or zero */
    uint32_t value;           /* of a constant */
    spirv_parameter passed;   /* a type as a parameter, if its size is not zero */
    size_t first, count;      /* a function's parameters */
    bool is_packed, is_function;
} entry;

typedef struct reader {
    spirv_module *module;
    size_t word_count;
    entry *entries; /* a hash table, since ids may be far apart; never more than half full */
    unsigned hash_bits;
    uint32_t *kernel_ids;
    entry *function; /* the latest */
    size_t parameter_count;
    bool is_physical_64;
} reader;

static entry *place_of(const reader *in, uint32_t id) {
    size_t mask = ((size_t)1 << in->hash_bits) - 1, at = (size_t)((id * 0x9e3779b97f4a7c15) >> (64 - in->hash_bits));
    while (in->entries[at].id && in->entries[at].id != id) at = (at + 1) & mask;
    return &in->entries[at];
}

/* An id that was never defined gives an entry of zeros. */
static const entry *known(const reader *in, uint32_t id) { return place_of(in, id); }

/* ---- Types ---- */

static void set_layout(entry *type, uint64_t size, uint64_t alignment) {
    bool valid = size && size <= MAX_SIZE && alignment && !(alignment & (alignment - 1));
    type->size = valid ? (uint32_t)size : 0;
    type->alignment = valid ? (uint32_t)alignment : 0;
    type->passed = (spirv_parameter){SPIRV_VALUE, type->size};
}

static void lay_out_struct(const reader *in, entry *type, const uint32_t *members, size_t count) {
    uint64_t size = 0, alignment = 1;
    for (size_t i = 0; i < count; i++) {
        const entry *member = known(in, members[i]);
        if (!member->size) return;
        uint64_t needed = type->is_packed ? 1 : member->alignment;
        size = round_up(size, needed) + member->size;
        if (needed > alignment) alignment = needed;
    }
    set_layout(type, round_up(size, alignment), alignment);
}

static void define_pointer(const reader *in, entry *type, uint32_t storage, uint32_t target) {
    /* A pointer to the function's own memory is how a struct is passed by value. */
    spirv_parameter passed = {SPIRV_VALUE, storage == STORAGE_FUNCTION ? known(in, target)->size : 0};
    if (storage == STORAGE_CROSS_WORKGROUP || storage == STORAGE_CONSTANT) passed = (spirv_parameter){SPIRV_POINTER, 8};
    if (storage == STORAGE_WORKGROUP) passed = (spirv_parameter){SPIRV_LOCAL, 8};
    set_layout(type, 8, 8);
    type->passed = passed;
}

/* ---- Instructions. `operands` leaves out the word that holds the opcode. ---- */

typedef struct form {
    uint8_t least_operands;
    int8_t subject; /* the operand with the id that it defines or decorates, or -1 */
} form;

/* With no operands for what the reader passes over. */
static form form_of(uint32_t opcode) {
    switch (opcode) {
    case OP_MEMORY_MODEL:
    case OP_FUNCTION_PARAMETER: return (form){2, -1};
    case OP_ENTRY_POINT: return (form){3, -1};
    case OP_GROUP_DECORATE: return (form){1, -1};
    case OP_TYPE_STRUCT: return (form){1, 0};
    case OP_TYPE_FLOAT:
    case OP_DECORATE: return (form){2, 0};
    case OP_TYPE_INT:
    case OP_TYPE_VECTOR:
    case OP_TYPE_ARRAY:
    case OP_TYPE_POINTER: return (form){3, 0};
    case OP_CONSTANT: return (form){3, 1};
    case OP_FUNCTION: return (form){4, 1};
    default: return (form){0, -1};
    }
}

static slc_status define(reader *in, uint32_t id, entry **defined) {
    uint32_t bound = in->module->words[BOUND_WORD];
    if (!id || id >= bound) return fail(SLC_BUILD_FAILED, "its id is %u, but ids run from 1 to below %u", id, bound);
    *defined = place_of(in, id);
    (*defined)->id = id;
    return SLC_OK;
}

static slc_status read_entry_point(reader *in, const uint32_t *operands, size_t count) {
    if (!memchr(operands + 2, 0, (count - 2) * 4)) return fail(SLC_BUILD_FAILED, "the entry point's name has no end");
    if (operands[0] != MODEL_KERNEL) return SLC_OK;
    in->kernel_ids[in->module->kernel_count] = operands[1];
    in->module->kernels[in->module->kernel_count++].name = (const char *)(operands + 2);
    return SLC_OK;
}

static slc_status read_parameter(reader *in, uint32_t type) {
    if (!in->function) return fail(SLC_BUILD_FAILED, "a parameter stands outside any function");
    spirv_parameter passed = known(in, type)->passed;
    in->module->parameters[in->parameter_count++] = passed.size ? passed : (spirv_parameter){SPIRV_OPAQUE, 0};
    in->function->count++;
    return SLC_OK;
}

static slc_status read_group(reader *in, const uint32_t *operands, size_t count) {
    for (size_t i = 1; i < count && known(in, operands[0])->is_packed; i++) {
        entry *member;
        slc_status status = define(in, operands[i], &member);
        if (status) return status;
        member->is_packed = true;
    }
    return SLC_OK;
}

static void read_definition(reader *in, entry *subject, uint32_t opcode, const uint32_t *operands, size_t count) {
    switch (opcode) {
    case OP_DECORATE: subject->is_packed |= operands[1] == DECORATION_PACKED; break;
    case OP_TYPE_INT:
    case OP_TYPE_FLOAT: set_layout(subject, operands[1] / 8, operands[1] / 8); break;
    case OP_TYPE_VECTOR: {
        uint64_t size = (uint64_t)known(in, operands[1])->size * (operands[2] == 3 ? 4 : operands[2]);
        set_layout(subject, size, size);
        break;
    }
    case OP_TYPE_ARRAY: {
        const entry *element = known(in, operands[1]);
        set_layout(subject, (uint64_t)element->size * known(in, operands[2])->value, element->alignment);
        break;
    }
    case OP_TYPE_STRUCT: lay_out_struct(in, subject, operands + 1, count - 1); break;
    case OP_TYPE_POINTER: define_pointer(in, subject, operands[1], operands[2]); break;
    case OP_CONSTANT: subject->value = count > 3 && operands[3] ? 0 : operands[2]; break;
    default:
        *subject = (entry){.id = subject->id, .first = in->parameter_count, .is_function = true};
        in->function = subject;
    }
}

static slc_status read_instruction(reader *in, uint32_t opcode, const uint32_t *operands, size_t count) {
    form expected = form_of(opcode);
    if (count < expected.least_operands)
        return fail(SLC_BUILD_FAILED, "it has %zu operands, but needs %d", count, expected.least_operands);
    if (opcode == OP_MEMORY_MODEL) in->is_physical_64 = operands[0] == PHYSICAL_64;
    if (opcode == OP_ENTRY_POINT) return read_entry_point(in, operands, count);
    if (opcode == OP_FUNCTION_PARAMETER) return read_parameter(in, operands[0]);
    if (opcode == OP_GROUP_DECORATE) return read_group(in, operands, count);
    if (expected.subject < 0) return SLC_OK;
    entry *subject;
    slc_status status = define(in, operands[expected.subject], &subject);
    if (!status) read_definition(in, subject, opcode, operands, count);
    return status;
}

/* ---- The module ---- */

/* Checks that the instructions tile the module, and allocates for what they hold. */
static slc_status measure(reader *in) {
    const uint32_t *words = in->module->words;
    size_t ids = 0, kernels = 0, parameters = 0;
    for (size_t at = HEADER_WORDS, length; at < in->word_count; at += length) {
        uint32_t opcode = words[at] & 0xffff;
        length = words[at] >> 16;
        if (!length || length > in->word_count - at)
            return fail(SLC_BUILD_FAILED, "the instruction at word %zu claims %zu words, where 1 to %zu fit", at,
                        length, in->word_count - at);
        ids += opcode == OP_GROUP_DECORATE ? length : form_of(opcode).subject >= 0;
        kernels += opcode == OP_ENTRY_POINT;
        parameters += opcode == OP_FUNCTION_PARAMETER;
    }
    for (in->hash_bits = 1; ((size_t)1 << in->hash_bits) <= 2 * ids;) in->hash_bits++;
    in->entries = calloc((size_t)1 << in->hash_bits, sizeof *in->entries);
    in->kernel_ids = calloc(kernels + 1, sizeof *in->kernel_ids);
    in->module->kernels = calloc(kernels + 1, sizeof *in->module->kernels);
    in->module->parameters = calloc(parameters + 1, sizeof *in->module->parameters);
    return in->entries && in->kernel_ids && in->module->kernels && in->module->parameters ? SLC_OK : fail_no_memory();
}

static slc_status read_module(reader *in) {
    spirv_module *module = in->module;
    const uint32_t *words = module->words;
    if (words[0] == SWAPPED_MAGIC) return fail(SLC_BUILD_FAILED, "its bytes are in the other byte order");
    if (words[0] != MAGIC) return fail(SLC_BUILD_FAILED, "it starts with 0x%08x, not 0x%08x", words[0], MAGIC);
    slc_status status = measure(in);
    if (status) return status;
    for (size_t at = HEADER_WORDS; at < in->word_count; at += words[at] >> 16) {
        status = read_instruction(in, words[at] & 0xffff, words + at + 1, (words[at] >> 16) - 1);
        if (status) return fail(status, "at word %zu, opcode %u: %s", at, words[at] & 0xffff, error_message());
    }
    if (!in->is_physical_64) return fail(SLC_BUILD_FAILED, "its addressing model is not Physical64");
    for (size_t i = 0; i < module->kernel_count; i++) {
        const entry *function = known(in, in->kernel_ids[i]);
        if (!function->is_function)
            return fail(SLC_BUILD_FAILED, "the kernel %s has no function", module->kernels[i].name);
        module->kernels[i].parameters = module->parameters + function->first;
        module->kernels[i].parameter_count = function->count;
    }
    return SLC_OK;
}

slc_status spirv_read(const void *bytes, size_t size, spirv_module **module) {
    if (size % 4 || size / 4 < HEADER_WORDS)
        return fail(SLC_BUILD_FAILED, "bad SPIR-V: it has %zu bytes, not a multiple of 4 from 20 up", size);
    reader in = {.module = calloc(1, sizeof *in.module), .word_count = size / 4};
    if (!in.module) return fail_no_memory();
    in.module->words = malloc(size);
    if (in.module->words) memcpy(in.module->words, bytes, size);
    slc_status status = in.module->words ? read_module(&in) : fail_no_memory();
    free(in.entries);
    free(in.kernel_ids);
    if (status) {
        spirv_free(in.module);
        return status == SLC_BUILD_FAILED ? fail_in("bad SPIR-V", status) : status;
    }
    *module = in.module;
    return SLC_OK;
}

void spirv_free(spirv_module *module) {
    if (!module) return;
    free(module->words);
    free(module->kernels);
    free(module->parameters);
    free(module);
}

size_t spirv_kernel_count(const spirv_module *module) { return module->kernel_count; }

const spirv_kernel *spirv_kernel_at(const spirv_module *module, size_t index) { return &module->kernels[index]; }

const spirv_kernel *spirv_find(const spirv_module *module, const char *name) {
    for (size_t i = 0; i < module->kernel_count; i++)
        if (strcmp(module->kernels[i].name, name) == 0) return &module->kernels[i];
    return NULL;
}
