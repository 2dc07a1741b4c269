# The SPIR-V reader. tests/sycl gives it what DPC++ makes.
get_property(has_spirv GLOBAL PROPERTY SLUICE_HAS_SPIRV)
find_program(SLUICE_SPIRV_AS spirv-as)
find_program(SLUICE_LLVM_SPIRV llvm-spirv-14)
if(NOT has_spirv OR NOT SLUICE_SPIRV_AS OR NOT SLUICE_LLVM_SPIRV)
    sluice_test_configuration(spirv SKIP "spirv-headers, spirv-tools or llvm-spirv-14 was not found")
    return()
endif()

add_library(test_assembler STATIC assembler.c)
target_link_libraries(test_assembler PUBLIC test_outcome)
target_compile_definitions(test_assembler PRIVATE SPIRV_AS="${SLUICE_SPIRV_AS}")
sluice_test_program(spirv SOURCES modules.c LIBRARIES test_assembler test_fixture ONE_PROCESS
                    CONFIGURATIONS "cpu$|cuda0$|hip")
if(TARGET test_client)
    sluice_test_program(spirv_icd SOURCES driver.c LIBRARIES test_assembler test_client ONE_PROCESS
                        CONFIGURATIONS "cpu$|cuda0$")
endif()

# The kernels that are compared with a real driver, once clang has made SPIR-V of them (kernels/on_sluice.c).
# Those left out need a later clang or translator, or take long for what they add.
sluice_test_configuration(spirv_O0 SELECTOR cpu:0 LABELS slow PROGRAMS random_kernels ENVIRONMENT SLUICE_TEST_SPIRV=-O0)
sluice_test_configuration(spirv_O2 SELECTOR cpu:0 LABELS slow PROGRAMS "differential$" CASES_PER_PROCESS 12
    ENVIRONMENT SLUICE_TEST_SPIRV=-O2
    "SLUICE_TEST_LEAVE_OUT=@(@(clangs_extensions|sub_groups|the_preprocessor|control_flow)_agree*|conversions_of*|halves_*)")
