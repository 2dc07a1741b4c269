# What a wheel holds beside the Python package's modules: the command and the OpenCL driver. A wheel can hold no links.
set_target_properties(sluice_static PROPERTIES EXCLUDE_FROM_ALL ON)
install(TARGETS sluice_python DESTINATION sluice)
install(TARGETS sluice_tool DESTINATION sluice/${CMAKE_INSTALL_BINDIR})
if(SLUICE_WHEEL_NOTICE)
    install(FILES ${SLUICE_WHEEL_NOTICE} DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
endif()
if(NOT TARGET sluice_opencl)
    return()
endif()

# `sluice run` puts this folder first in LD_LIBRARY_PATH, so no other libsluice.so.0 is taken for the driver's.
set(folder sluice/${CMAKE_INSTALL_LIBDIR}/sluice-opencl)
set_property(TARGET sluice PROPERTY VERSION)
set_target_properties(sluice_opencl PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS sluice sluice_opencl LIBRARY DESTINATION ${folder} NAMELINK_SKIP)
install(FILES ${PROJECT_BINARY_DIR}/sluice-opencl/sluice.icd DESTINATION ${folder})

# The loader's names. Copies of the driver would each have objects of their own, so these only depend on it. They
# define its symbols' versions, which a program that was linked with a loader asks of libOpenCL.so.1 itself.
file(STRINGS ${PROJECT_SOURCE_DIR}/src/front/opencl/exports.map versions REGEX "^OPENCL_[0-9.]+ {")
list(JOIN versions "};\n" versions)
file(GENERATE OUTPUT loader.map CONTENT "${versions}};\n")
file(GENERATE OUTPUT loader.c CONTENT "int clGetPlatformIDs();\nint (*const sluice_driver)() = clGetPlatformIDs;\n")
foreach(suffix .so .so.1)
    add_library(loader${suffix} SHARED ${PROJECT_BINARY_DIR}/loader.c)
    target_link_libraries(loader${suffix} PRIVATE sluice_opencl)
    target_link_options(loader${suffix} PRIVATE LINKER:--version-script=${PROJECT_BINARY_DIR}/loader.map)
    set_target_properties(loader${suffix} PROPERTIES OUTPUT_NAME OpenCL SUFFIX ${suffix} INSTALL_RPATH $ORIGIN)
    install(TARGETS loader${suffix} DESTINATION ${folder})
endforeach()
