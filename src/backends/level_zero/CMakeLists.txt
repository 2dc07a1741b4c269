find_path(SLUICE_LEVEL_ZERO_INCLUDE level_zero/ze_api.h)
if(NOT SLUICE_LEVEL_ZERO_INCLUDE)
    return()
endif()

file(GLOB level_zero_sources CONFIGURE_DEPENDS *.c)
target_sources(sluice_objects PRIVATE ${level_zero_sources})
target_include_directories(sluice_objects SYSTEM PRIVATE ${SLUICE_LEVEL_ZERO_INCLUDE})
target_compile_definitions(sluice_objects PRIVATE SLUICE_HAS_LEVEL_ZERO)
