/* Programs in SPIR-V, and their specialization constants. A constant's value goes to the runtime as a flag. */
#include "front/opencl/kernel.h"

#ifdef SLUICE_HAS_SPIRV
#include <inttypes.h>
#include <spirv/unified1/spirv.h>
#include <stdio.h>

enum { HEADER_WORDS = 5 };

static uint32_t word_at(cl_program program, size_t index) {
    return program->il[0] == SpvMagicNumber ? program->il[index] : __builtin_bswap32(program->il[index]);
}

static cl_int create_with_il(cl_context context, const void *code, size_t size, cl_program *made) {
    uint32_t magic = 0;
    if (code && size / 4 > HEADER_WORDS && size % 4 == 0) memcpy(&magic, code, sizeof magic);
    if (!code || (magic != SpvMagicNumber && magic != __builtin_bswap32(SpvMagicNumber)))
        return refuse(CL_INVALID_VALUE, "il is not a module of SPIR-V");
    uint32_t *words = malloc(size);
    if (!words || !(*made = program_create(context))) {
        free(words);
        return refuse_no_memory();
    }
    (*made)->il = memcpy(words, code, size);
    (*made)->il_size = size;
    return CL_SUCCESS;
}

/* Finds the first instruction with this opcode whose operand `key` is `wanted`, and gives its operand `result`, or 0.
 * A decoration must be a SpecId. */
static uint32_t look_up(cl_program program, SpvOp op, size_t key, uint32_t wanted, size_t result) {
    for (size_t at = HEADER_WORDS, end = program->il_size / 4, words; at < end; at += words) {
        words = word_at(program, at) >> SpvWordCountShift;
        if (!words || words > end - at) break;
        bool is_it = (word_at(program, at) & SpvOpCodeMask) == op && words > 1 + (key > result ? key : result) &&
                     word_at(program, at + 1 + key) == wanted;
        if (is_it && (op != SpvOpDecorate || word_at(program, at + 2) == SpvDecorationSpecId))
            return word_at(program, at + 1 + result);
    }
    return 0;
}

static cl_int specialize(cl_program program, cl_uint id, size_t size, const void *value) {
    if (!program->il) return refuse(CL_INVALID_PROGRAM, "the program was not made from SPIR-V");
    uint32_t constant = look_up(program, SpvOpDecorate, 2, id, 0);
    if (!constant) return refuse(CL_INVALID_SPEC_ID, "the module has no specialization constant %u", id);
    uint32_t type = look_up(program, SpvOpSpecConstant, 1, constant, 0); /* a bool has another instruction */
    size_t expected =
        type ? (look_up(program, SpvOpTypeInt, 0, type, 1) | look_up(program, SpvOpTypeFloat, 0, type, 1)) / 8 : 1;
    uint64_t bits = 0;
    if (!value || size != expected || size > sizeof bits)
        return refuse(CL_INVALID_VALUE, "specialization constant %u needs a value of %zu bytes", id, expected);
    memcpy(&bits, value, size);
    char *longer;
    if (asprintf(&longer, "%s -spec-constant=%u:%#" PRIx64, program->constants ? program->constants : "", id, bits) < 0)
        return refuse_no_memory();
    free(program->constants);
    program->constants = longer;
    return CL_SUCCESS;
}
#else
static cl_int create_with_il(cl_context context, const void *code, size_t size, cl_program *made) {
    return refuse(CL_INVALID_OPERATION, "sluice was built without its SPIR-V reader");
}

static cl_int specialize(cl_program program, cl_uint id, size_t size, const void *value) {
    return create_with_il(NULL, NULL, 0, NULL);
}
#endif

cl_program clCreateProgramWithIL(cl_context context, const void *code, size_t size, cl_int *error_out) {
    cl_program made = NULL;
    cl_int error = object_check(context, KIND_CONTEXT, "context");
    if (!error) error = create_with_il(context, code, size, &made);
    return answer_with(__func__, context, error, error_out, made);
}

cl_program clCreateProgramWithILKHR(cl_context context, const void *code, size_t size, cl_int *error_out) {
    return clCreateProgramWithIL(context, code, size, error_out);
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint id, size_t size, const void *value) {
    cl_int error = object_check(program, KIND_PROGRAM, "program");
    if (error) return answer(__func__, program, error);
    pthread_mutex_lock(&program->lock);
    error = specialize(program, id, size, value);
    pthread_mutex_unlock(&program->lock);
    return answer(__func__, program, error);
}
