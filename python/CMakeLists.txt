# The Python package. pip builds it through pyproject.toml. An ordinary build also lays it out in this folder's
# build directory, for the tests and for PYTHONPATH, if it finds a Python with NumPy.
if(SKBUILD)
    find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
else()
    if(NOT Python_EXECUTABLE AND EXISTS ${SLUICE_DEPS}/python/bin/python)
        set(Python_EXECUTABLE ${SLUICE_DEPS}/python/bin/python)
    endif()
    set(Python_FIND_UNVERSIONED_NAMES FIRST)
    find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/sluice)
if(Python_FOUND)
    # It holds the whole runtime, and so needs no installed library.
    file(GLOB native_sources CONFIGURE_DEPENDS native/*.c)
    Python_add_library(sluice_python MODULE WITH_SOABI ${native_sources})
    target_link_libraries(sluice_python PRIVATE sluice_objects)
    target_link_options(sluice_python PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map
                                              LINKER:-z,nodelete)
    target_compile_options(sluice_python PRIVATE -fvisibility=hidden)
    set_target_properties(sluice_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
endif()

if(SKBUILD)
    return()
endif()

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/sluice sluice/*.py*)
foreach(module ${modules})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/sluice/${module} ${package}/${module} SYMBOLIC)
endforeach()

if(SLUICE_TESTS)
    add_subdirectory(tests)
endif()
