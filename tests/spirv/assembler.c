#include "spirv/assembler.h"

#include "programs/outcome.h"

#define FIVEFOLD "%takes_word = OpTypeFunction %u32 %u32\n"

const module_parts SPECIALIZED = {"OpDecorate %scale SpecId 7 OpDecorate %adds SpecId 9",
                                  "%scale = OpSpecConstant %u32 3 %adds = OpSpecConstantFalse %bool\n"
                                  "%100 = OpConstant %u32 100 %more = OpSpecConstantOp %u32 Select %adds %100 %0",
                                  .body = "%scaled = OpIMul %u32 %x %scale %y = OpIAdd %u32 %scaled %more"};
const module_parts IMPORTER = {"OpDecorate %f LinkageAttributes \"five.fold\" Import", FIVEFOLD,
                               "%f = OpFunction %u32 None %takes_word %n = OpFunctionParameter %u32 OpFunctionEnd",
                               .body = "%y = OpFunctionCall %u32 %f %x"};
const module_parts EXPORTER = {"OpDecorate %f LinkageAttributes \"five.fold\" Export",
                               FIVEFOLD "%5 = OpConstant %u32 5",
                               .functions = "%f = OpFunction %u32 None %takes_word %n = OpFunctionParameter %u32\n"
                                            "%in = OpLabel %m = OpIMul %u32 %n %5 OpReturnValue %m OpFunctionEnd"};

static const char *or_nothing(const char *text) { return text ? text : ""; }

slc_source assembled(module_parts parts) {
    const char *kernel = test_format("%%k = OpFunction %%void None %%kernel %%words = OpFunctionParameter %%pointer\n"
                                     "%%start = OpLabel %%ids = OpLoad %%u64x3 %%id\n"
                                     "%%i = OpCompositeExtract %%u64 %%ids 0\n"
                                     "%%word = OpPtrAccessChain %%pointer %%words %%i %%x = OpLoad %%u32 %%word\n"
                                     "%s\nOpStore %%word %%y OpReturn OpFunctionEnd",
                                     or_nothing(parts.body));
    const char *text = test_format(
        "OpCapability Addresses OpCapability Kernel OpCapability Linkage OpCapability Int64\n"
        "%%std = OpExtInstImport \"OpenCL.std\" OpMemoryModel Physical64 OpenCL %s\n"
        "OpDecorate %%id BuiltIn GlobalInvocationId %s\n"
        "%%void = OpTypeVoid %%bool = OpTypeBool %%f32 = OpTypeFloat 32\n"
        "%%u8 = OpTypeInt 8 0 %%u16 = OpTypeInt 16 0 %%u32 = OpTypeInt 32 0 %%u64 = OpTypeInt 64 0\n"
        "%%u64x3 = OpTypeVector %%u64 3 %%input = OpTypePointer Input %%u64x3 %%id = OpVariable %%input Input\n"
        "%%pointer = OpTypePointer CrossWorkgroup %%u32 %%kernel = OpTypeFunction %%void %%pointer\n"
        "%%0 = OpConstant %%u32 0 %%1 = OpConstant %%u32 1\n%s\n%s\n%s\n",
        parts.body ? "OpEntryPoint Kernel %k \"k\" %id" : "", or_nothing(parts.decorations),
        or_nothing(parts.declarations), or_nothing(parts.functions), parts.body ? kernel : "");
    const char *path = test_format("%s/module.spv", test_folder());
    SUCCEED(SPIRV_AS, "--target-env", "spv1.4", "-o", path, file_holding("module.txt", text));
    slc_source made = {SLC_SPIRV, .flags = parts.flags};
    made.data = test_read_file(path, &made.size);
    return made;
}
