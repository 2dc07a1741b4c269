# The system's own driver gets a configuration by itself. These are the others.
get_property(has_opencl GLOBAL PROPERTY SLUICE_HAS_OPENCL)
if(NOT has_opencl)
    sluice_test_configuration(opencl SELECTOR opencl:0 SKIP "the OpenCL headers were not found")
    return()
endif()

# opencl_configuration(NAME LIBRARY [ENVIRONMENT NAME=value...] ...) runs the suite with only that driver installed.
function(opencl_configuration name library)
    cmake_parse_arguments(PARSE_ARGV 2 given "" "" "ENVIRONMENT;LABELS;PROGRAMS;FAIL_REGEX;ABSENCE")
    if(NOT library)
        sluice_test_configuration(${name} SELECTOR opencl:0 LABELS ${given_LABELS} SKIP "${given_ABSENCE}")
        return()
    endif()
    set(vendors ${CMAKE_CURRENT_BINARY_DIR}/vendors/${name})
    file(GENERATE OUTPUT ${vendors}/driver.icd CONTENT "${library}\n")
    foreach(option PROGRAMS FAIL_REGEX)
        if(given_${option})
            list(APPEND options ${option} "${given_${option}}")
        endif()
    endforeach()
    sluice_test_configuration(${name} SELECTOR opencl:0 LABELS ${given_LABELS} ${options}
                              ENVIRONMENT OCL_ICD_VENDORS=${vendors} OCL_ICD_FILENAMES=${library} ${given_ENVIRONMENT})
endfunction()

find_library(SLUICE_INTEL_OPENCL libintelocl.so HINTS ${SLUICE_DEPS}/intel-opencl/lib/intel-ocl-cpu)
find_library(SLUICE_POCL_7 libpocl.so.2 PATHS ${SLUICE_DEPS}/pocl/lib NO_DEFAULT_PATH)
find_library(SLUICE_OCLGRIND liboclgrind-rt-icd.so PATH_SUFFIXES oclgrind)
find_library(SLUICE_NVIDIA_OPENCL libnvidia-opencl.so.1 HINTS ENV LD_LIBRARY_PATH PATHS /usr/local/nvidia/lib64)

# conda-forge's build of Intel's runtime needs the C++ library beside it, but Open MPI would load the system's first.
set(intel_libraries ${CMAKE_CURRENT_BINARY_DIR}/intel_libraries)
file(MAKE_DIRECTORY ${intel_libraries})
foreach(library libstdc++.so.6 libgcc_s.so.1)
    if(EXISTS ${SLUICE_DEPS}/intel-opencl/lib/${library})
        file(CREATE_LINK ${SLUICE_DEPS}/intel-opencl/lib/${library} ${intel_libraries}/${library} SYMBOLIC)
    endif()
endforeach()

opencl_configuration(opencl_nvidia "${SLUICE_NVIDIA_OPENCL}" LABELS gpu ABSENCE "no GPU with NVIDIA's OpenCL was found")
opencl_configuration(opencl_intel "${SLUICE_INTEL_OPENCL}" LABELS slow
                     ENVIRONMENT EXPECT_SPIRV=1 SLUICE_OPENCL_COMMAND_BUFFERS=1 LD_LIBRARY_PATH=${intel_libraries}
                     ABSENCE "Intel's CPU OpenCL is not installed")
opencl_configuration(opencl_pocl7 "${SLUICE_POCL_7}" LABELS slow
                     ENVIRONMENT EXPECT_SPIRV=1 SLUICE_OPENCL_COMMAND_BUFFERS=1 ABSENCE "PoCL 7 is not installed")

sluice_test_program(opencl SOURCES interop.c LIBRARIES test_fixture)
target_include_directories(test_opencl SYSTEM PRIVATE ${SLUICE_OPENCL_INCLUDE})

if(NOT EXISTS ${SLUICE_OPENCL_INCLUDE}/CL/cl_layer.h)
    return()
endif()
add_library(opencl_spy MODULE spy.c serial.c)
target_include_directories(opencl_spy PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_include_directories(opencl_spy SYSTEM PRIVATE ${SLUICE_OPENCL_INCLUDE})
target_link_libraries(opencl_spy PRIVATE Threads::Threads)

# The paths of drivers that only other machines have, on a driver of this one.
foreach(disguise discrete shadow)
    opencl_configuration(opencl_${disguise} "${SLUICE_POCL_7}" LABELS slow ABSENCE "PoCL 7 is not installed"
                         PROGRAMS "opencl|conformance|behaviours|random"
                         ENVIRONMENT OPENCL_LAYERS=$<TARGET_FILE:opencl_spy> SPY_DISGUISE=${disguise})
endforeach()

# A simulator has time for the small cases only.
set(large *large* *evict* *loop* *_replay_with* *_replay_at* replay* reductions_* a_reduction_* a_sum_* *threads* *many*
    *any_batch_size *any_number* *whatever_its_size *however_much* *tall *halo* *order*_device_memory* a_reused_block*
    a_new_kernel* *take_turns* a_copy_sees_plain* releasing_an_event_does_not* a_kernel_does_not_overwrite*
    *one_thread_set_up* a_new_value_changes* *sequence* a_look_at_part*)
list(JOIN large | large)
opencl_configuration(opencl_oclgrind "${SLUICE_OCLGRIND}" LABELS slow PROGRAMS "opencl|conformance"
                     ENVIRONMENT OPENCL_LAYERS=$<TARGET_FILE:opencl_spy> SPY_DISGUISE=serial OCLGRIND_NUM_THREADS=1
                                 OCLGRIND_CHECK_API=1 OCLGRIND_DATA_RACES=1 "SLUICE_TEST_LEAVE_OUT=@(${large})"
                     FAIL_REGEX "Oclgrind - |Invalid (read|write|memory)|data race|divergence|OCLGRIND FATAL"
                     ABSENCE "Oclgrind is not installed")

sluice_test_program(opencl_driver SOURCES driver.c LIBRARIES test_fixture LABELS driver)
add_dependencies(test_opencl_driver opencl_spy)
target_compile_definitions(test_opencl_driver PRIVATE SPY_LIBRARY="$<TARGET_FILE:opencl_spy>"
    RECORDING_VENDORS="$<$<BOOL:${SLUICE_POCL_7}>:${CMAKE_CURRENT_BINARY_DIR}/vendors/opencl_pocl7>"
    OCLGRIND_LIBRARY="$<$<BOOL:${SLUICE_OCLGRIND}>:${SLUICE_OCLGRIND}>")
