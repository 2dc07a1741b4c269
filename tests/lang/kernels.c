/* What a module says of its kernels. */
#include "compiling.h"

static const lang_kernel *kernel_with(const char *parameters, const char *body) {
    return lang_kernel_at(compiled(test_format("int id() { return get_local_id(0); }\n"
                                               "kernel void k(%s) { %s }",
                                               parameters, body)),
                          0);
}

TEST(parameters_are_laid_out_as_the_argument_block) {
    const lang_kernel *k = kernel_with("char c, float3 v, global const double2 *x, local int *t, float f", "");
    const lang_parameter expected[] = {
        {"c", "char c", LANG_INTEGER, 0, 1, 0, .lanes = 1, .lane_size = 1},
        {"v", "float3 v", LANG_AGGREGATE, 16, 16, 0, .is_floating = true, .lanes = 3, .lane_size = 4},
        {"x", "global const double2 *x", LANG_POINTER, 32, 8, 16, .is_const = true, .is_floating = true, .lanes = 2,
         .lane_size = 8},
        {"t", "local int *t", LANG_LOCAL, 40, 8, 4, .lanes = 1, .lane_size = 4},
        {"f", "float f", LANG_FLOATING, 48, 4, 0, .is_floating = true, .lanes = 1, .lane_size = 4}};
    CHECK_EQ(k->parameter_count, COUNT_OF(expected));
    CHECK_EQ(k->block_size, 56);
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        const lang_parameter *found = &k->parameters[i];
        CHECK_TEXT(found->name, expected[i].name);
        CHECK_TEXT(found->declaration, expected[i].declaration);
        CHECK_EQ(found->kind, expected[i].kind);
        CHECK_EQ(found->offset, expected[i].offset);
        CHECK_EQ(found->size, expected[i].size);
        CHECK_EQ(found->alignment, expected[i].alignment);
        CHECK_EQ(found->lanes, expected[i].lanes);
        CHECK_EQ(found->lane_size, expected[i].lane_size);
        CHECK_EQ(found->is_floating, expected[i].is_floating);
        CHECK_EQ(found->is_const, expected[i].is_const);
    }
}

TEST(kernels_share_only_the_variables_that_may_change) {
    const lang_module *module =
        compiled_at("t.cl",
                    "global int counts[2]; global const int table[2] = {1, 2};\n"
                    "global int *constant way = counts; global int *constant *constant long_way = &way;\n"
                    "int first(void) { return **long_way; }\n"
                    "kernel void looks_up(global int *x) { *x = table[*x]; }\n"
                    "kernel void counts_up(global int *x) { counts[*x]++; }\n"
                    "kernel void follows(global int *x) { *x = first(); }\n",
                    "-cl-std=CL3.0");
    for (size_t i = 0; i < 3; i++) CHECK_EQ(lang_kernel_at(module, i)->shares_variables, i > 0);
}

TEST(a_struct_is_described_field_by_field) {
    const lang_module *module = compiled("typedef struct { char tag; struct { float3 at; } parts[2];\n"
                                         "                 union { int i; float f; } either; short counts[3]; } body;\n"
                                         "typedef struct { body many[100]; } crowd;\n"
                                         "kernel void k(global body *b, global crowd *c, global void *v) {}");
    const lang_parameter *p = lang_kernel_at(module, 0)->parameters;
    const lang_field expected[] = {{"tag", 0, 1, 1, false},
                                   {"parts[0].at", 16, 16, 4, true},
                                   {"parts[1].at", 32, 16, 4, true},
                                   {"either", 48, 4, 0, false},
                                   {"counts", 52, 6, 2, false}};
    CHECK_EQ(p[0].element_size, 64);
    CHECK_EQ(p[0].field_count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        CHECK_TEXT(p[0].fields[i].name, expected[i].name);
        CHECK_EQ(p[0].fields[i].offset, expected[i].offset);
        CHECK_EQ(p[0].fields[i].size, expected[i].size);
        CHECK_EQ(p[0].fields[i].lane_size, expected[i].lane_size);
        CHECK_EQ(p[0].fields[i].is_floating, expected[i].is_floating);
    }
    CHECK_EQ(p[1].element_size, 6400);
    CHECK_EQ(p[1].field_count, 0);
    CHECK_EQ(p[2].element_size, 0);
}

TEST(a_kernel_uses_its_group_only_if_it_can_tell) {
    static const char *const uses[] = {"id();", "barrier(0);", "local int t;", "work_group_any(1);",
                                       "get_num_groups(n);"};
    for (size_t i = 0; i < COUNT_OF(uses); i++) CHECK(kernel_with("int n", uses[i])->uses_group);
    CHECK(kernel_with("local int *t", "")->uses_group);
    CHECK(!kernel_with("int n", "get_global_id(n) + get_global_size(1) + sizeof id(); mem_fence(2);")->uses_group);
}

TEST(a_kernel_says_what_it_needs_of_a_device) {
    CHECK_EQ(kernel_with("", "local char c[3]; local float4 v[2];")->local_size, 48);
    CHECK(kernel_with("", "printf(\"\");")->uses_printf);
    const lang_module *module =
        compiled("__attribute__((reqd_work_group_size(8, 2 * 2, 1))) kernel void k(); kernel void k() {}");
    CHECK_BYTES(lang_kernel_at(module, 0)->required_group, ((size_t[]){8, 4, 1}), 3 * sizeof(size_t));
    CHECK(!lang_kernel_at(module, 1));
}
