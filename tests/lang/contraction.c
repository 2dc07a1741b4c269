/* Which sums of products round once is sluice's choice on CUDA. Whatever it is, signs and operands must stay right. */
#include "support/fixture.h"

DEVICE_TEST(sums_of_products_keep_their_signs_in_every_form_and_type) {
    static const float IN[] = {2, 3, 7, 5},
                       EXPECTED[] = {13, -1, 1, -13, 17, -29, 17, -8, 16, -47, 19, 42, 27, 23, -16, 37, 9};
    static const char *const TYPES[] = {"-DT=float -DS=float -DLANE=", "-DT=double2 -DS=double -DLANE=.s1",
                                        "-DT=half -DS=half -DLANE=", "-DT=half3 -DS=half -DLANE=.s1"};
    set_up();
    if (on_backend("opencl") || on_backend("level_zero")) SKIP("does not apply: the driver contracts");
    slc_buffer *in = new_blank(sizeof IN), *out = new_blank(sizeof EXPECTED);
    CHECK_OK(slc_copy(the.queue, slc_in(in, 0), slc_at((void *)IN), sizeof IN, NULL));
    for (size_t t = 0; t < COUNT_OF(TYPES); t++) {
        slc_program *program;
        slc_source source = {.path = SOURCE_ROOT "/tests/lang/contraction.cl", .flags = TYPES[t]};
        CHECK_OK(slc_program_create(the.context, &source, 1, &program));
        CHECK_OK(slc_launch(the.queue, kernel_of(keep(program), "forms"), slc_range1(1),
                            SLC_ARGS(slc_discard(out), slc_read(in), slc_i32(1)), NULL));
        const float *found = read_range(out, 0, sizeof EXPECTED);
        for (size_t i = 0; i < COUNT_OF(EXPECTED); i++)
            if (found[i] != EXPECTED[i])
                FAIL("with %s, form %zu gives %g and not %g", TYPES[t], i, found[i], EXPECTED[i]);
    }
}
