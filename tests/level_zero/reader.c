/* The reader of SPIR-V signatures. */
#include "backends/spirv.h"
#include "support/test.h"

#define OP(opcode, ...) (opcode) | (COUNT_OF(((uint32_t[]){__VA_ARGS__})) + 1) << 16, __VA_ARGS__
#define HEADER 0x07230203, 0x10000, 0, 100, 0
#define START HEADER, OP(14, 2, 2), OP(15, 6, 50, 'k')
#define KERNEL_TAKING(type) OP(54, 98, 50, 0, 99), OP(55, type, 51)
#define READ(module, ...) spirv_read((uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}), module)

TEST(a_compilers_module_gives_each_parameters_kind_and_size) {
    static const spirv_parameter expected[] = {{SPIRV_POINTER, 8}, {SPIRV_POINTER, 8}, {SPIRV_LOCAL, 8},
                                               {SPIRV_VALUE, 1},   {SPIRV_VALUE, 16},  {SPIRV_VALUE, 48},
                                               {SPIRV_VALUE, 9}};
    size_t size;
    const char *bytes = test_read_file(SPIRV_KERNELS, &size);
    spirv_module *module = NULL;
    CHECK_OK(spirv_read(bytes, size, &module));
    CHECK_EQ(spirv_kernel_count(module), 3);
    CHECK(!spirv_find(module, "every"));
    const spirv_kernel *kernel = spirv_find(module, "every_kind");
    CHECK_EQ(kernel->parameter_count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        CHECK_EQ(kernel->parameters[i].kind, expected[i].kind);
        CHECK_EQ(kernel->parameters[i].size, expected[i].size);
    }
    spirv_free(module);
}

static spirv_parameter only_parameter(spirv_module *module) {
    CHECK_EQ(spirv_find(module, "k")->parameter_count, 1);
    spirv_parameter found = spirv_find(module, "k")->parameters[0];
    spirv_free(module);
    return found;
}

TEST(a_struct_is_packed_by_a_decoration_group_too) {
    spirv_module *module = NULL;
    CHECK_OK(READ(&module, START, OP(71, 9, 10), OP(73, 9), OP(74, 9, 3), OP(21, 1, 8, 0), OP(21, 2, 32, 0),
                  OP(30, 3, 1, 2), OP(32, 4, 7, 3), KERNEL_TAKING(4)));
    CHECK_EQ(only_parameter(module).size, 5);
}

TEST(types_with_no_size_are_opaque) {
    spirv_module *module = NULL;
    CHECK_OK(READ(&module, START, OP(26, 1), KERNEL_TAKING(1)));
    CHECK_EQ(only_parameter(module).kind, SPIRV_OPAQUE);
    /* A struct that holds itself. */
    CHECK_OK(READ(&module, START, OP(30, 1, 1), KERNEL_TAKING(1)));
    CHECK_EQ(only_parameter(module).kind, SPIRV_OPAQUE);
    /* An array whose size does not fit in 32 bits. */
    CHECK_OK(READ(&module, START, OP(21, 1, 64, 0), OP(43, 1, 2, 1 << 29 | 1, 0), OP(28, 3, 1, 2), KERNEL_TAKING(3)));
    CHECK_EQ(only_parameter(module).kind, SPIRV_OPAQUE);
}

TEST(a_malformed_module_is_refused_with_its_cause) {
    spirv_module *module = NULL;
    CHECK_ERROR(spirv_read("SPIR-V", 6, &module), SLC_BUILD_FAILED, "it has 6 bytes");
    CHECK_ERROR(READ(&module, 7, 0, 0, 0, 0), SLC_BUILD_FAILED, "starts with 0x00000007");
    CHECK_ERROR(READ(&module, 0x03022307, 0, 0, 0, 0), SLC_BUILD_FAILED, "byte order");
    CHECK_ERROR(READ(&module, HEADER, 0), SLC_BUILD_FAILED, "word 5 claims 0 words");
    CHECK_ERROR(READ(&module, HEADER, 3 << 16, 0), SLC_BUILD_FAILED, "claims 3 words, where 1 to 2 fit");
    CHECK_ERROR(READ(&module, HEADER, OP(14, 1, 2)), SLC_BUILD_FAILED, "not Physical64");
    CHECK_ERROR(READ(&module, HEADER, OP(15, 6, 1, 0x41414141)), SLC_BUILD_FAILED, "name has no end");
    CHECK_ERROR(READ(&module, START), SLC_BUILD_FAILED, "the kernel k has no function");
    CHECK_ERROR(READ(&module, START, OP(21, 1, 8)), SLC_BUILD_FAILED, "it has 2 operands, but needs 3");
    CHECK_ERROR(READ(&module, START, OP(21, 100, 8, 0)), SLC_BUILD_FAILED, "its id is 100");
    CHECK_ERROR(READ(&module, START, OP(55, 1, 2)), SLC_BUILD_FAILED, "outside any function");
    CHECK(!module);
}
