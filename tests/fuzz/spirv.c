/* Whatever the SPIR-V reader accepts must be what spirv.h promises, and whatever it refuses must have a cause.
 * The build's tests/level_zero/kernels.spv is a good seed. */
#include "backends/spirv.h"

#include <stdlib.h>
#include <string.h>

static bool is_sound(spirv_parameter parameter) {
    if (parameter.kind == SPIRV_OPAQUE) return parameter.size == 0;
    return parameter.kind == SPIRV_VALUE ? parameter.size > 0 && parameter.size <= (size_t)1 << 31
                                         : parameter.size == 8;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    spirv_module *module = NULL;
    slc_status status = spirv_read(data, size, &module);
    if (status && (status != SLC_BUILD_FAILED || module || !strstr(error_message(), "bad SPIR-V: "))) abort();
    for (size_t i = 0; module && i < spirv_kernel_count(module); i++) {
        const spirv_kernel *kernel = spirv_kernel_at(module, i);
        if (strlen(kernel->name) >= size || !spirv_find(module, kernel->name)) abort();
        for (size_t k = 0; k < kernel->parameter_count; k++)
            if (!is_sound(kernel->parameters[k])) abort();
    }
    spirv_free(module);
    return 0;
}
