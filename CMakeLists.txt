cmake_minimum_required(VERSION 3.18)
project(sluice VERSION 0.1.0 LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(SLUICE_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")
find_package(Threads REQUIRED)

add_compile_options(-Wall -Wextra -Wshadow)
add_compile_definitions(_GNU_SOURCE)
if(SLUICE_SANITIZE)
    add_compile_options(-fsanitize=${SLUICE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${SLUICE_SANITIZE})
endif()

# Every object of the library. Tools and unit tests link it to reach what the libraries hide.
file(GLOB sources CONFIGURE_DEPENDS src/base/*.c src/lang/*.c src/lang/*/*.c src/core/*.c src/graph/*.c src/backends/*.c)
add_library(sluice_objects OBJECT ${sources})
set_target_properties(sluice_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(sluice_objects PRIVATE -fno-semantic-interposition)
target_include_directories(sluice_objects PUBLIC include src)
target_link_libraries(sluice_objects PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)

# A back end adds its own sources to sluice_objects, if it finds its vendor's headers.
file(GLOB backends CONFIGURE_DEPENDS src/backends/*/CMakeLists.txt)
foreach(backend ${backends})
    get_filename_component(folder ${backend} DIRECTORY)
    add_subdirectory(${folder})
endforeach()

add_library(sluice SHARED $<TARGET_OBJECTS:sluice_objects>)
target_include_directories(sluice PUBLIC include)
target_link_libraries(sluice PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_options(sluice PRIVATE -Wl,--version-script=${PROJECT_SOURCE_DIR}/src/sluice.map)

enable_testing()
foreach(part tools examples tests bench)
    if(EXISTS ${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt)
        add_subdirectory(${part})
    endif()
endforeach()
