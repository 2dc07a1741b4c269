/* A module of SPIR-V is refused with a cause, or else every target can print it. The modules that a SYCL program leaves
 * with SYCL_DUMP_IMAGES=1 are good seeds. */
#include "lang/lang.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    lang_module *module = NULL;
    lang_source source = {(const char *)data, size, .is_spirv = true};
    slc_status status = (size % 8 ? lang_compile_for : lang_compile_unit)(&source, LANG_HAS_ALL, &module);
    if (status && ((status != SLC_BUILD_FAILED && status != SLC_LIMIT) || !strstr(error_message(), "error: "))) abort();
    for (lang_target target = LANG_CPU; module && target <= LANG_OPENCL; target++) {
        text code = {0};
        status = lang_emit(module, &(lang_emit_options){.target = target}, &code);
        if (status && status != SLC_LIMIT) abort();
        text_free(&code);
    }
    lang_free(module);
    return 0;
}
