# The libraries that users link. Each shows them slc_* and nothing else.

# Makes `target` public, as sluice::`name` both here and in the installed package.
function(sluice_publish target name)
    add_library(sluice::${name} ALIAS ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
    target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endfunction()

# Threads and thread-local clean-up outlive their contexts, so a shared library is never unloaded.
function(sluice_version_library target)
    set(map ${PROJECT_SOURCE_DIR}/src/sluice.map)
    set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                               LINK_DEPENDS ${map})
    target_link_options(${target} PRIVATE LINKER:--version-script=${map} LINKER:-z,nodelete LINKER:-Bsymbolic)
endfunction()

add_library(sluice SHARED $<TARGET_OBJECTS:sluice_objects>)
target_link_libraries(sluice PRIVATE ${system_libraries})
sluice_version_library(sluice)
sluice_publish(sluice sluice)

# Internal names have no prefix, so the archive holds one object in which they are local.
set(whole ${PROJECT_BINARY_DIR}/sluice.o)
add_custom_command(OUTPUT ${whole} DEPENDS sluice_objects $<TARGET_OBJECTS:sluice_objects> COMMAND_EXPAND_LISTS VERBATIM
                   COMMAND ${CMAKE_LINKER} -r -o ${whole} $<TARGET_OBJECTS:sluice_objects>
                   COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=slc_* ${whole})
add_library(sluice_static STATIC ${whole})
set_target_properties(sluice_static PROPERTIES OUTPUT_NAME sluice LINKER_LANGUAGE C)
target_link_libraries(sluice_static INTERFACE ${system_libraries})
sluice_publish(sluice_static static)
