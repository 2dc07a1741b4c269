# The command holds the library's own objects, since `compile` needs the front end that the libraries hide.
file(GLOB sources CONFIGURE_DEPENDS sluice/*.c)
add_executable(sluice_tool ${sources})
set_target_properties(sluice_tool PROPERTIES OUTPUT_NAME sluice RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(sluice_tool PRIVATE sluice_objects)

find_package(ZLIB QUIET)
find_path(SLUICE_JANSSON_INCLUDE jansson.h)
find_library(SLUICE_JANSSON_LIBRARY jansson)
if(SLUICE_JANSSON_INCLUDE)
    file(STRINGS ${SLUICE_JANSSON_INCLUDE}/jansson.h is_recent REGEX json_object_getn) # from 2.14
endif()
if(ZLIB_FOUND AND SLUICE_JANSSON_LIBRARY AND is_recent)
    file(GLOB report_sources CONFIGURE_DEPENDS sluice/report/*.c)
    target_sources(sluice_tool PRIVATE ${report_sources})
    target_include_directories(sluice_tool SYSTEM PRIVATE ${SLUICE_JANSSON_INCLUDE})
    target_link_libraries(sluice_tool PRIVATE ZLIB::ZLIB ${SLUICE_JANSSON_LIBRARY})
    target_compile_definitions(sluice_tool PRIVATE SLUICE_HAS_REPORT)
endif()

# `run` finds the OpenCL driver from the command's own place.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(sluice/run.c PROPERTIES COMPILE_DEFINITIONS BIN_TO_LIB="${bin_to_lib}")
if(TARGET sluice_opencl)
    add_dependencies(sluice_tool sluice_opencl)
endif()
