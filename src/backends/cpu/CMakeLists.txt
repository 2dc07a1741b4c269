file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(sluice_objects PRIVATE ${sources})
target_compile_definitions(sluice_objects PRIVATE SLUICE_HAS_CPU)
