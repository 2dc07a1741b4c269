# The simulated back end (simulated.h). It is linked with the library's own objects, in place of their list of back ends.
file(GLOB sources CONFIGURE_DEPENDS backend/*.c)
add_library(simulated_objects OBJECT ${sources})
set_target_properties(simulated_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(simulated_objects PUBLIC .. ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)

add_library(sluice_with_simulated INTERFACE)
target_sources(sluice_with_simulated INTERFACE $<TARGET_OBJECTS:simulated_objects>
               "$<FILTER:$<TARGET_OBJECTS:sluice_objects>,EXCLUDE,/src/backends/backends[.]c[.]o$>")
target_link_libraries(sluice_with_simulated INTERFACE simulated_objects ${system_libraries})

# A second libsluice.so, which is never installed. Any program gets the back end by having this folder on its
# LD_LIBRARY_PATH, so the suite's programs need no second build.
add_library(sluice_simulated SHARED)
target_link_libraries(sluice_simulated PRIVATE sluice_with_simulated)
set_target_properties(sluice_simulated PROPERTIES OUTPUT_NAME sluice LINKER_LANGUAGE C)
sluice_version_library(sluice_simulated)
add_dependencies(test_fixture sluice_simulated)

set(library LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR})
sluice_test_configuration(simulated SELECTOR simulated:0 ENVIRONMENT ${library}
                          PROGRAMS "conformance|behaviours|scenarios|random|trace|shortage_simulated|simulated|scheduling|fusion")
sluice_test_configuration(simulated_host SELECTOR simulated:1 LABELS slow ENVIRONMENT ${library}
                          PROGRAMS "conformance|behaviours|simulated|scheduling")
sluice_test_configuration(simulated_refusing SELECTOR simulated:1 PROGRAMS random
                          ENVIRONMENT ${library} SLUICE_SIMULATED_SEED=2 SLUICE_SIMULATED_REFUSALS=50)

sluice_test_program(simulated SIMULATED SOURCES failures.c memory.c recycling.c rules.c spans.c turns.c
                    LIBRARIES test_fixture CONFIGURATIONS simulated)
