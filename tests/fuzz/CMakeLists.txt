# Each file here is a libFuzzer target. An ordinary build only compiles them. To run one:
#     CC=clang cmake -B build/fuzz -DSLUICE_SANITIZE=address,undefined,fuzzer-no-link
#     cmake --build build/fuzz --target fuzz_matrix_market
#     build/fuzz/tests/fuzz/fuzz_matrix_market -max_total_time=600 -dict=tests/fuzz/matrix_market.dict
function(sluice_fuzz_target name)
    if(SLUICE_SANITIZE MATCHES fuzzer-no-link)
        add_executable(fuzz_${name} ${name}.c)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    else()
        add_library(fuzz_${name} OBJECT ${name}.c)
    endif()
    target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
endfunction()

sluice_fuzz_target(matrix_market cg_matrix)
sluice_fuzz_target(spirv spirv_reader)
sluice_fuzz_target(front_end sluice_objects)
sluice_fuzz_target(selector sluice_objects)
sluice_fuzz_target(spirv_translation sluice_objects)
