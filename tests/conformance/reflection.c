/* What programs, pointers and devices say of themselves. */
#include "support/fixture.h"

static const char SOURCE[] =
    "typedef float real;\n"
    "struct pair { int a; long b; };\n"
    "kernel void plain(void) {}\n"
    "__attribute__((reqd_work_group_size(4, 2, 1), vec_type_hint(float4)))\n"
    "kernel void rich(global const real *restrict in, constant unsigned int *table, volatile local uint4 *room,\n"
    "                 struct pair both, write_only image2d_t picture, sampler_t how) {\n"
    "    local int own[16];\n"
    "    own[0] = both.a;\n"
    "}\n";

static slc_parameter_info parameter_at(slc_program *program, size_t index, const char *type, slc_parameter_kind kind) {
    slc_parameter_info info;
    CHECK_OK(slc_program_describe_parameter(program, the.device, 1, index, &info));
    CHECK_TEXT(info.type, type);
    CHECK_EQ(info.kind, kind);
    return info;
}

DEVICE_TEST(a_program_describes_its_kernels_without_a_build) {
    set_up();
    slc_program *program = new_program(SOURCE);
    slc_program_info whole;
    slc_kernel_info kernel;
    CHECK_OK(slc_program_describe(program, the.device, &whole));
    CHECK_EQ(whole.kernel_count, 2);
    CHECK_OK(slc_program_describe_kernel(program, the.device, 0, &kernel));
    CHECK(!strcmp(kernel.name, "plain") && !*kernel.attributes && !kernel.parameter_count && !kernel.required_group[0]);
    CHECK_OK(slc_program_describe_kernel(program, the.device, 1, &kernel));
    CHECK_TEXT(kernel.attributes, "reqd_work_group_size(4,2,1) vec_type_hint(float4)");
    CHECK(kernel.parameter_count == 7 && kernel.required_group[1] == 2 && kernel.local_size == 64);

    slc_parameter_info in = parameter_at(program, 0, "real*", SLC_PARAMETER_GLOBAL);
    CHECK(!strcmp(in.name, "in") && in.is_const && in.is_restrict && !in.is_volatile);
    CHECK(parameter_at(program, 1, "uint*", SLC_PARAMETER_CONSTANT).is_const);
    CHECK(parameter_at(program, 2, "uint4*", SLC_PARAMETER_LOCAL).is_volatile);
    CHECK_EQ(parameter_at(program, 3, "struct pair", SLC_PARAMETER_VALUE).size, 16);
    CHECK_EQ(parameter_at(program, 4, "image2d_t", SLC_PARAMETER_IMAGE).access, SLC_DISCARD);
    CHECK_EQ(parameter_at(program, 5, "slc_image", SLC_PARAMETER_LAYOUT).size, sizeof(slc_image));
    parameter_at(program, 6, "sampler_t", SLC_PARAMETER_SAMPLER);
    CHECK_EQ(counted(SLC_KERNEL_BUILDS), 0);
}

TEST(describing_refuses_what_is_not_there) {
    set_up();
    slc_program *program = new_program(SOURCE), *other;
    CHECK_ERROR(slc_program_describe_kernel(program, the.device, 2, &(slc_kernel_info){0}), SLC_INVALID, "has 2");
    CHECK_ERROR(slc_program_describe_parameter(program, the.device, 1, 7, &(slc_parameter_info){0}), SLC_INVALID,
                "has 7");
    CHECK_INVALID(slc_program_describe(program, the.device, NULL));
    CHECK_INVALID(slc_program_describe(NULL, the.device, &(slc_program_info){0}));
    CHECK_INVALID(slc_program_describe(program, NULL, &(slc_program_info){0}));
    CHECK_OK(slc_program_create(the.context, &(slc_source){.language = SLC_CUDA_C, .data = "int x;"}, 1, &other));
    CHECK_REFUSED(slc_program_describe(keep(other), the.device, &(slc_program_info){0}), SLC_UNSUPPORTED);
}

DEVICE_TEST(any_byte_of_an_allocation_finds_it) {
    set_up();
    char *memory = new_memory(SLC_HOST_MEMORY, 100);
    slc_allocation found;
    CHECK_OK(slc_pointer_describe(the.context, memory + 99, &found));
    CHECK(found.start == memory && found.size == 100 && found.kind == SLC_HOST_MEMORY && found.device == the.device);
    CHECK_OK(slc_pointer_describe(the.context, memory + 100, &found));
    CHECK(!found.start && !found.size && !found.device);
    CHECK_INVALID(slc_pointer_describe(the.context, memory, NULL));
    CHECK_INVALID(slc_pointer_describe(NULL, memory, &found));
}

DEVICE_TEST(a_device_gives_the_limit_of_each_side_of_a_group) {
    set_up();
    slc_kernel *kernel = kernel_of(new_program("kernel void k(void) { barrier(CLK_LOCAL_MEM_FENCE); }"), "k");
    size_t side = the.info->max_group[2];
    CHECK_GT(side, 0);
    CHECK_ERROR(slc_launch(the.queue, kernel, slc_in_groups(slc_range3(1, 1, side + 1), 1, 1, side + 1), NULL, 0, NULL),
                SLC_INVALID, "limit");
}
