# What `cmake --install` puts under its prefix. The result may be moved: nothing in it names the prefix.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sluice)
file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})

add_custom_target(sluice_installed) # builds just that

function(sluice_install_library name)
    add_dependencies(sluice_installed ${ARGN})
    install(TARGETS ${ARGN} EXPORT ${name})
    install(EXPORT ${name} NAMESPACE sluice:: FILE ${name}-targets.cmake DESTINATION ${package_folder})
    install(FILES ${PROJECT_SOURCE_DIR}/include/${name}.h TYPE INCLUDE)
    configure_file(${PROJECT_SOURCE_DIR}/cmake/${name}.pc.in ${name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

sluice_install_library(sluice sluice sluice_static)
install(FILES ${PROJECT_SOURCE_DIR}/include/sluice.f90 TYPE INCLUDE) # as source, since each compiler has its own .mod
if(TARGET sluice_mpi)
    sluice_install_library(sluice_mpi sluice_mpi)
endif()
if(TARGET sluice_opencl)
    add_dependencies(sluice_installed sluice_opencl)
    install(TARGETS sluice_opencl)
    install(DIRECTORY ${PROJECT_BINARY_DIR}/sluice-opencl DESTINATION ${CMAKE_INSTALL_LIBDIR})
    install(FILES ${PROJECT_BINARY_DIR}/sluice-opencl/sluice.icd DESTINATION ${CMAKE_INSTALL_SYSCONFDIR}/OpenCL/vendors)
endif()
if(TARGET sluice_tool)
    add_dependencies(sluice_installed sluice_tool)
    install(TARGETS sluice_tool)
endif()

write_basic_package_version_file(sluice-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_SOURCE_DIR}/cmake/sluice-config.cmake ${PROJECT_BINARY_DIR}/sluice-config-version.cmake
        DESTINATION ${package_folder})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/sluice)
