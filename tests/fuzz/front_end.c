/* Any bytes as OpenCL C: they are refused with a message, or are emitted for every target. */
#include "lang/lang.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const lang_emit_options ways[] = {{.target = LANG_CPU},
                                             {.target = LANG_CPU, .checked = true},
                                             {.target = LANG_CUDA},
                                             {.target = LANG_OPENCL, .pointer_offsets = true, .packed_range = true}};
    if (memmem(data, size, "include", strlen("include"))) return 0; /* it reads only what it is given */
    lang_module *module;
    if (lang_compile((const char *)data, size, "fuzz.cl", NULL, &module)) {
        if (!strstr(error_message(), ": error: ")) abort();
        return 0;
    }
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        text code = {0};
        if (lang_emit(module, &ways[i], &code)) abort();
        text_free(&code);
    }
    lang_free(module);
    return 0;
}
