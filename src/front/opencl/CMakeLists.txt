# The OpenCL driver. It links the shared library, so it can reach nothing but the public API.
file(GLOB sources CONFIGURE_DEPENDS *.c)
set(map ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(sluice_opencl SHARED ${sources})
target_include_directories(sluice_opencl PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(sluice_opencl SYSTEM PRIVATE ${SLUICE_OPENCL_INCLUDE})
target_compile_options(sluice_opencl PRIVATE -fno-semantic-interposition)
target_link_libraries(sluice_opencl PRIVATE sluice Threads::Threads m)
# Its own calls of cl* must not go to a loader that was loaded first. $ORIGIN is that of whichever link was followed.
target_link_options(sluice_opencl PRIVATE LINKER:--version-script=${map} LINKER:-z,nodelete LINKER:-Bsymbolic)
set_target_properties(sluice_opencl PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${map}
                                               INSTALL_RPATH "$ORIGIN;$ORIGIN/..")

# What `sluice run` shows a program: the driver under its own name and the loader's, and as the only .icd file.
set(folder ${PROJECT_BINARY_DIR}/sluice-opencl)
file(MAKE_DIRECTORY ${folder})
file(WRITE ${folder}/sluice.icd "libsluice_opencl.so\n")
foreach(name libsluice_opencl.so libOpenCL.so libOpenCL.so.1)
    file(CREATE_LINK ../libsluice_opencl.so ${folder}/${name} SYMBOLIC)
endforeach()

get_property(has_spirv GLOBAL PROPERTY SLUICE_HAS_SPIRV)
if(has_spirv)
    target_compile_definitions(sluice_opencl PRIVATE SLUICE_HAS_SPIRV)
    target_include_directories(sluice_opencl SYSTEM PRIVATE ${SLUICE_SPIRV_INCLUDE})
endif()
