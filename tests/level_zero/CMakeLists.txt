# Level Zero without its hardware: a test driver under the real loader and validation layer, and Intel's
# own driver with no device.
add_library(spirv_reader STATIC ${PROJECT_SOURCE_DIR}/src/backends/spirv.c
                                ${PROJECT_SOURCE_DIR}/src/base/error.c)
set_target_properties(spirv_reader PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(spirv_reader PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(spirv_reader PUBLIC Threads::Threads)

find_program(SLUICE_OCLOC ocloc)
find_library(SLUICE_INTEL_LEVEL_ZERO libze_intel_gpu.so.1)
find_library(SLUICE_LEVEL_ZERO_LOADER libze_loader.so.1 PATHS ${SLUICE_DEPS}/level-zero/lib NO_DEFAULT_PATH)
find_library(SLUICE_POCL_7 libpocl.so.2 PATHS ${SLUICE_DEPS}/pocl/lib NO_DEFAULT_PATH)
foreach(needed SLUICE_LEVEL_ZERO_INCLUDE SLUICE_OPENCL_INCLUDE SLUICE_OCLOC SLUICE_INTEL_LEVEL_ZERO
               SLUICE_LEVEL_ZERO_LOADER SLUICE_POCL_7)
    if(NOT ${needed})
        sluice_test_configuration(level_zero SELECTOR level_zero:0 SKIP "${needed} was not found")
        return()
    endif()
endforeach()

file(GLOB driver_sources CONFIGURE_DEPENDS driver/*.c)
add_library(level_zero_test_driver SHARED ${driver_sources})
set_target_properties(level_zero_test_driver PROPERTIES C_VISIBILITY_PRESET hidden)
target_include_directories(level_zero_test_driver SYSTEM PUBLIC ${SLUICE_LEVEL_ZERO_INCLUDE}
                           PRIVATE ${SLUICE_OPENCL_INCLUDE})
target_link_libraries(level_zero_test_driver PRIVATE spirv_reader ${CMAKE_DL_LIBS})
target_link_options(level_zero_test_driver PRIVATE -Wl,--exclude-libs,ALL -Wl,-z,nodelete)

get_filename_component(loader_folder ${SLUICE_LEVEL_ZERO_LOADER} DIRECTORY)
set(validation LD_LIBRARY_PATH=${loader_folder} ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1
               ZE_ENABLE_HANDLE_LIFETIME=1 ZEL_ENABLE_EVENTS_CHECKER=1 ZEL_ENABLE_BASIC_LEAK_CHECKER=1)
set(test_driver ${validation} ZE_ENABLE_ALT_DRIVERS=$<TARGET_FILE:level_zero_test_driver>
                TEST_DRIVER_POCL=${SLUICE_POCL_7} POCL_DEVICES=basic POCL_WORK_GROUP_SPECIALIZATION=0
                POCL_CACHE_DIR=${SLUICE_TEST_CACHE}-pocl)
set(complaints "Warning|LEAK")

# The layer's checker of events keeps something of every command, so the cases about growth run without it.
function(level_zero_configurations name)
    sluice_test_configuration(${name} SELECTOR level_zero:0 LABELS slow FAIL_REGEX ${complaints}
                              PROGRAMS "conformance|behaviours|random|shortage|cg|trace" ENVIRONMENT ${test_driver} ${ARGN})
    sluice_test_configuration(${name}_scenarios SELECTOR level_zero:0 LABELS slow FAIL_REGEX ${complaints}
                              PROGRAMS scenarios ENVIRONMENT ${test_driver} ZEL_ENABLE_EVENTS_CHECKER=0 ${ARGN})
endfunction()
level_zero_configurations(level_zero_1_4 TEST_DRIVER_VERSION=1.4)
level_zero_configurations(level_zero_1_7 TEST_DRIVER_VERSION=1.7 TEST_DRIVER_DEVICE=integrated)
# The OpenCL driver keeps its context until the process ends, which the layer would call a leak.
sluice_test_configuration(level_zero_icd SELECTOR level_zero:0 LABELS slow FAIL_REGEX Warning PROGRAMS icd
                          ENVIRONMENT ${test_driver} ZEL_ENABLE_BASIC_LEAK_CHECKER=0 TEST_DRIVER_VERSION=1.7)

add_custom_command(OUTPUT kernels.spv DEPENDS kernels.cl VERBATIM
                   COMMAND ${SLUICE_OCLOC} compile -q -spv_only -output_no_suffix
                           -file ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cl)
add_library(test_spirv_kernels STATIC spirv_kernels.c kernels.spv)
target_compile_definitions(test_spirv_kernels PUBLIC SPIRV_KERNELS="${CMAKE_CURRENT_BINARY_DIR}/kernels.spv")
target_link_libraries(test_spirv_kernels PUBLIC test_fixture)

sluice_test_program(level_zero_listing SOURCES listing.c INTERNAL ONE_PROCESS)
sluice_test_program(spirv_reader SOURCES reader.c LIBRARIES test_spirv_kernels INTERNAL ONE_PROCESS)
sluice_test_program(level_zero SOURCES on_test_driver.c batches.c plans.c memory.c kernels.c faults.c LABELS driver
                    LIBRARIES test_spirv_kernels level_zero_test_driver ${CMAKE_DL_LIBS} ENVIRONMENT ${test_driver}
                    FAIL_REGEX ${complaints})
sluice_test_program(level_zero_intel SOURCES on_intel_driver.c LIBRARIES test_spirv_kernels LABELS driver
                    ENVIRONMENT ZE_ENABLE_ALT_DRIVERS=${SLUICE_INTEL_LEVEL_ZERO} NEOReadDebugKeys=1
                                SetCommandStreamReceiver=1 UseAubStream=0 ProductFamilyOverride=tgllp)
