/* Modules of SPIR-V through the C API: what compilers seldom make, and what is refused. */
#include "spirv/assembler.h"
#include "support/fixture.h"

static slc_buffer *output_of(slc_program *program, uint32_t first) {
    slc_buffer *x = new_words(WORDS, first);
    CHECK_OK(slc_launch(the.queue, kernel_of(program, "k"), slc_range1(WORDS), SLC_ARGS(slc_write(x)), NULL));
    return x;
}

static slc_buffer *result_of(module_parts parts, uint32_t first) {
    slc_source source = assembled(parts);
    slc_program *program;
    CHECK_OK(slc_program_create(the.context, &source, 1, &program));
    return output_of(keep(program), first);
}

static slc_status try_building(slc_source source) {
    slc_program *program = NULL;
    slc_kernel *kernel = NULL;
    slc_status status = slc_program_create(the.context, &source, 1, &program);
    if (!status) status = slc_program_kernel(keep(program), "k", &kernel);
    return status ? status : slc_kernel_build(keep(kernel), the.device, NULL);
}

DEVICE_TEST(specialization_constants_have_defaults_and_take_flags) {
    set_up();
    module_parts parts = SPECIALIZED;
    slc_buffer *plain = result_of(parts, 0);
    parts.flags = "-spec-constant=7:0x10 -spec-constant=9:1";
    slc_buffer *special = result_of(parts, 0);
    CHECK_WORDS(plain, 3 * i);
    CHECK_WORDS(special, 16 * i + 100);
}

DEVICE_TEST(modules_are_linked_by_their_names) {
    set_up();
    slc_source sources[] = {assembled(IMPORTER), assembled(EXPORTER)};
    slc_program *objects[2], *program;
    for (size_t i = 0; i < 2; i++) CHECK_OK(slc_program_compile(the.context, &sources[i], &objects[i]));
    CHECK_OK(slc_program_link(the.context, objects, 2, &program));
    keep(objects[0]), keep(objects[1]);
    slc_buffer *x = output_of(keep(program), 0);
    CHECK_WORDS(x, 5 * i);
    CHECK_ERROR(try_building(sources[0]), SLC_BUILD_FAILED, "is never defined");
}

DEVICE_TEST(integers_of_odd_widths_wrap_and_have_their_own_sign) {
    set_up();
    slc_buffer *x = result_of((module_parts){.declarations = "%u3 = OpTypeInt 3 0",
                                             .body = "%low = OpUConvert %u3 %x %tripled = OpIAdd %u3 %low %low\n"
                                                     "%sum = OpIAdd %u3 %tripled %low %y = OpSConvert %u32 %sum"},
                              0);
    CHECK_WORDS(x, ((3 * i & 7) ^ 4) - 4);
}

DEVICE_TEST(phis_that_swap_are_read_before_they_are_set) {
    set_up();
    slc_buffer *x =
        result_of((module_parts){.body = "OpBranch %loop %loop = OpLabel\n"
                                         "%y = OpPhi %u32 %0 %start %other %loop\n"
                                         "%other = OpPhi %u32 %1 %start %y %loop\n"
                                         "%turn = OpPhi %u32 %0 %start %next %loop\n"
                                         "%next = OpIAdd %u32 %turn %1 %again = OpULessThan %bool %turn %x\n"
                                         "OpBranchConditional %again %loop %end %end = OpLabel"},
                  0);
    CHECK_WORDS(x, i % 2);
}

DEVICE_TEST(a_block_may_come_before_the_one_that_defines_its_values) {
    set_up();
    slc_buffer *x = result_of((module_parts){.body = "OpBranch %first\n"
                                                     "%second = OpLabel %y = OpIAdd %u32 %square %1 OpBranch %end\n"
                                                     "%first = OpLabel %square = OpIMul %u32 %x %x OpBranch %second\n"
                                                     "%end = OpLabel"},
                              0);
    CHECK_WORDS(x, i * i + 1);
}

DEVICE_TEST(a_loop_with_two_entries_runs) {
    set_up();
    slc_buffer *x = result_of(
        (module_parts){.declarations = "%9 = OpConstant %u32 9",
                       .body = "%bit = OpBitwiseAnd %u32 %x %1 %is_odd = OpIEqual %bool %bit %1\n"
                               "OpBranchConditional %is_odd %add %double\n"
                               "%add = OpLabel %a = OpPhi %u32 %bit %start %doubled %double\n"
                               "%added = OpIAdd %u32 %a %1 OpBranch %double\n"
                               "%double = OpLabel %d = OpPhi %u32 %bit %start %added %add\n"
                               "%doubled = OpIAdd %u32 %d %d %again = OpULessThan %bool %doubled %9\n"
                               "OpBranchConditional %again %add %end %end = OpLabel %y = OpCopyObject %u32 %doubled"},
        0);
    CHECK_WORDS(x, i % 2 ? 10 : 14);
}

/* The assembler does not know these two, and so is given their words. */
DEVICE_TEST(bfloat16_is_rounded_to_the_nearest_even) {
    set_up();
    module_parts parts = {.body = "%real = OpBitcast %f32 %x !0x000417e4 %u16 %brief %real\n"
                                  "!0x000417e5 %f32 %back %brief %y = OpBitcast %u32 %back"};
    slc_buffer *even = result_of(parts, 0x3f807f80), *odd = result_of(parts, 0x3f817f80);
    slc_buffer *nans = result_of(parts, 0x7f800001);
    CHECK_WORDS(even, i <= 128 ? 0x3f800000 : 0x3f810000);
    CHECK_WORDS(odd, i < 128 ? 0x3f810000 : 0x3f820000);
    CHECK_WORDS(nans, 0x7fc00000);
}

DEVICE_TEST(what_is_not_supported_is_named_with_its_instruction) {
    set_up();
    const struct {
        module_parts parts;
        const char *instruction, *cause;
    } refused[] = {
        {{.body = "%y = OpDPdx %u32 %x"}, "OpDPdx", "not supported"},
        {{.declarations = "%pipe = OpTypePipe ReadOnly", .body = "%y = OpUndef %pipe"}, "OpTypePipe", "not supported"},
        {{.body = "%y = OpIAdd %u32 %x %nothing"}, "OpIAdd", "not a value that has been defined"},
        {{.body = "%y = OpLoad %u32 %x"}, "OpLoad", "needs a pointer"},
        {{.body = "%y = OpCompositeExtract %u32 %ids 3"}, "OpCompositeExtract", "has no part 3"},
        {{.body = "%y = OpFunctionCall %u32 %k %words"}, "OpFunctionCall", "recursive"},
        {{.body = "%y = OpCopyObject %u32 %x %y = OpCopyObject %u32 %1"}, "OpCopyObject", "defined twice"},
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        CHECK_ERROR(try_building(assembled(refused[i].parts)), SLC_BUILD_FAILED, refused[i].instruction);
        CHECK_CONTAINS(slc_last_error(), refused[i].cause);
    }
}

DEVICE_TEST(a_module_that_is_cut_anywhere_is_refused) {
    set_up();
    slc_source whole = assembled(SPECIALIZED);
    for (slc_source cut = whole; --cut.size;) CHECK_NE(try_building(cut), SLC_OK);
    CHECK_OK(try_building(whole));
}

DEVICE_TEST(a_bound_on_ids_past_the_limit_is_refused) {
    set_up();
    slc_source source = assembled(SPECIALIZED);
    ((uint32_t *)source.data)[3] = UINT32_MAX;
    CHECK_ERROR(try_building(source), SLC_LIMIT, "ids");
}
