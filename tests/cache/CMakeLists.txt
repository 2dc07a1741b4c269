# The cache is compiled again here, so that its calls of the system can be made to fail.
set(base ${PROJECT_SOURCE_DIR}/src/base)
add_library(cache_alone OBJECT ${base}/cache.c ${base}/text.c ${base}/error.c)
target_include_directories(cache_alone PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
set_target_properties(cache_alone PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # linted as the library's
target_compile_options(cache_alone PRIVATE -U_FORTIFY_SOURCE)
target_link_options(cache_alone INTERFACE LINKER:--wrap=write,--wrap=renameat,--wrap=mkdir)
sluice_test_program(cache SOURCES cache.c LIBRARIES cache_alone)
