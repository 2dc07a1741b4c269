# sluice_embed(TARGET SYMBOL FILE) gives the target `const char SYMBOL[]`: the file's bytes and a NUL.
# At build time this same file runs as a script, to write that array.
if(CMAKE_SCRIPT_MODE_FILE)
    file(READ "${input}" bytes HEX)
    string(REGEX REPLACE "(................................................)" "\\1\n" bytes "${bytes}")
    string(REGEX REPLACE "([0-9a-f][0-9a-f])" "'\\\\x\\1'," bytes "${bytes}")
    file(WRITE "${output}" "const char ${symbol}[] = {\n${bytes}0};\n")
    return()
endif()

function(sluice_embed target symbol file)
    get_filename_component(input ${file} ABSOLUTE)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${target}_${symbol}.c)
    add_custom_command(OUTPUT ${output} DEPENDS ${input} ${CMAKE_CURRENT_FUNCTION_LIST_FILE} VERBATIM
                       COMMAND ${CMAKE_COMMAND} -Dinput=${input} -Doutput=${output} -Dsymbol=${symbol}
                               -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
    target_sources(${target} PRIVATE ${output})
endfunction()
