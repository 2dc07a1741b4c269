# The command holds the library's own objects, since `compile` needs the front end that the libraries hide.
file(GLOB sources CONFIGURE_DEPENDS sluice/*.c)
add_executable(sluice_tool ${sources})
set_target_properties(sluice_tool PROPERTIES OUTPUT_NAME sluice RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(sluice_tool PRIVATE sluice_objects)

# `run` finds the OpenCL driver from the command's own place.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(sluice/run.c PROPERTIES COMPILE_DEFINITIONS BIN_TO_LIB="${bin_to_lib}")
if(TARGET sluice_opencl)
    add_dependencies(sluice_tool sluice_opencl)
endif()
