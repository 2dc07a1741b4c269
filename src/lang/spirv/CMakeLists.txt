# The reader takes its numbers, and the names in its messages, from Khronos's headers.
find_path(SLUICE_SPIRV_INCLUDE spirv/unified1/OpenCL.std.h)
if(NOT SLUICE_SPIRV_INCLUDE)
    return()
endif()

# Gives `rows` an initializer for each enumerator of the header that matches: its value, and the name in brackets.
function(list_names header pattern)
    file(STRINGS ${SLUICE_SPIRV_INCLUDE}/spirv/unified1/${header} rows REGEX "^ +${pattern} = [0-9]+,")
    list(TRANSFORM rows REPLACE "^ +${pattern} = ([0-9]+),.*" "{\\2, \"\\1\"},")
    list(JOIN rows "\n" rows)
    set(rows "${rows}\n" PARENT_SCOPE)
endfunction()

list_names(spirv.h "Spv(Op[A-Za-z0-9]+)")
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/spirv_instructions.inc CONTENT "${rows}")
list_names(OpenCL.std.h "OpenCLstd_([A-Za-z0-9_]+)")
string(TOLOWER "${rows}" rows)
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/spirv_opencl_std.inc CONTENT "${rows}")

file(GLOB spirv_sources CONFIGURE_DEPENDS *.c)
target_sources(sluice_objects PRIVATE ${spirv_sources})
target_include_directories(sluice_objects SYSTEM PRIVATE ${SLUICE_SPIRV_INCLUDE} ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(sluice_objects PRIVATE SLUICE_HAS_SPIRV)
set_property(GLOBAL PROPERTY SLUICE_HAS_SPIRV ON)
