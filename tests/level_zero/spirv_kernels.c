#include "spirv_kernels.h"

slc_kernel *spirv_kernel_named(const char *name) {
    slc_program *program = NULL;
    CHECK_OK(slc_program_create(the.context, &(slc_source){SLC_SPIRV, .path = SPIRV_KERNELS}, 1, &program));
    return kernel_of(keep(program), name);
}

void launch_every_kind(slc_buffer *out, slc_buffer *table) {
    char c = 10;
    uint32_t v[4] = {1, 2, 100};
    int16_t padded[24] = {[18] = 1000};
    char tight[9] = {[6] = 1};
    CHECK_OK(slc_launch(the.queue, spirv_kernel_named("every_kind"), slc_in_groups(slc_range1(8), 4, 1, 1),
                        SLC_ARGS(slc_discard(out), slc_read(table), slc_local(16), slc_bytes(&c, 1), slc_bytes(v, 16),
                                 slc_bytes(padded, 48), slc_bytes(tight, 9)),
                        NULL));
}
