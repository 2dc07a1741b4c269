# The command holds the library's own objects, since `compile` needs the front end that the libraries hide.
file(GLOB sources CONFIGURE_DEPENDS sluice/*.c)
add_executable(sluice_tool ${sources})
set_target_properties(sluice_tool PROPERTIES OUTPUT_NAME sluice RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(sluice_tool PRIVATE sluice_objects)
