# The examples and the sluice command, run as a user runs them.
sluice_test_program(matrix_market SOURCES matrix_market.c LIBRARIES cg_matrix ONE_PROCESS)

add_library(test_outcome STATIC outcome.c)
target_link_libraries(test_outcome PUBLIC test_harness)

# sluice_test_command(NAME TARGET ...) tests the program TARGET, whose path NAME.c gets as PROGRAM.
function(sluice_test_command name target)
    sluice_test_program(${name} SOURCES ${name}.c LIBRARIES test_outcome ${ARGN})
    target_compile_definitions(test_${name} PRIVATE PROGRAM="$<TARGET_FILE:${target}>" CHECKOUT="${PROJECT_SOURCE_DIR}")
    add_dependencies(test_${name} ${target})
endfunction()

# manual_program(TEST PAGE LANGUAGE SUFFIX LIBRARY) builds the first program on that page of the manual, whose path the
# test gets as FROM_MANUAL.
function(manual_program test page language suffix library)
    set(path ${PROJECT_SOURCE_DIR}/docs/${page})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} contents)
    string(REGEX MATCH "```${language}\n([^`]*)```" block "${contents}")
    set(source ${CMAKE_CURRENT_BINARY_DIR}/manual_${test}${suffix})
    file(WRITE ${source}.new "${CMAKE_MATCH_1}")
    configure_file(${source}.new ${source} COPYONLY) # which leaves its date alone if nothing has changed
    add_executable(manual_${test} ${source})
    target_link_libraries(manual_${test} PRIVATE ${library})
    target_compile_definitions(test_${test} PRIVATE FROM_MANUAL="$<TARGET_FILE:manual_${test}>")
    add_dependencies(test_${test} manual_${test})
endfunction()

sluice_test_command(tool sluice_tool)
sluice_test_command(saxpy saxpy)
sluice_test_command(cg cg)
sluice_test_command(decoder decoder)
sluice_test_command(multigrid multigrid)
sluice_test_command(particles particles)
sluice_test_command(cholesky cholesky)
target_compile_definitions(test_cholesky PRIVATE $<TARGET_PROPERTY:cholesky_factor,INTERFACE_COMPILE_DEFINITIONS>)

if(TARGET heat AND MPIEXEC_EXECUTABLE)
    add_executable(test_ranks ranks.c)
    target_link_libraries(test_ranks PRIVATE test_fixture sluice_mpi)
    # Open MPI is kept to this machine's shared memory, with more ranks than cores, for any user.
    # It neither frees all that it allocates nor tells ThreadSanitizer of its locks.
    if(SLUICE_SANITIZE MATCHES thread)
        set(unsanitized LABELS driver)
    endif()
    sluice_test_command(mpi heat ${unsanitized} ENVIRONMENT
        OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
        PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none
        OMPI_MCA_plm=isolated OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
        OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_mpi_yield_when_idle=1 HWLOC_COMPONENTS=-opencl,-gl,-cuda,-nvml
        ASAN_OPTIONS=detect_leaks=0)
    target_compile_definitions(test_mpi PRIVATE MPIEXEC="${MPIEXEC_EXECUTABLE}" RANKS="$<TARGET_FILE:test_ranks>")
    add_dependencies(test_mpi test_ranks)
    manual_program(mpi mpi.md c .c sluice_mpi)
else()
    sluice_test_configuration(mpi SKIP "MPI was not found")
endif()

if(TARGET decay)
    add_executable(test_bindings bindings.f90)
    target_link_libraries(test_bindings PRIVATE sluice_fortran)
    sluice_test_command(fortran decay)
    target_compile_definitions(test_fortran PRIVATE BINDINGS="$<TARGET_FILE:test_bindings>")
    add_dependencies(test_fortran test_bindings)
    manual_program(fortran fortran.md fortran .f90 sluice_fortran)
else()
    sluice_test_configuration(fortran SKIP "no Fortran compiler was found")
endif()
