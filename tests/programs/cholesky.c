#include "outcome.h"

DEVICE_TEST(tiles_that_do_not_divide_the_matrix_give_its_factor) {
    const char *device = getenv("SLUICE_TEST_DEVICE");
    bool is_cuda = device && strncmp(device, "cuda", 4) == 0;
    if (device && !is_cuda && strncmp(device, "cpu", 3) != 0)
        SKIP("does not apply: the example has no library for this back end");
#ifndef HAVE_CUBLAS
    if (is_cuda) SKIP("cuBLAS and cuSOLVER were not found");
#endif
#ifndef HAVE_OPENBLAS
    if (!is_cuda) SKIP("OpenBLAS was not found");
#endif
    for (int graph = 0; graph < 2; graph++) {
        outcome ended = SUCCEED(PROGRAM, "--rows=500", "--tile=64", "--repeat=4", graph ? "--graph" : NULL);
        CHECK_NEAR(number_of(ended, "residual"), 0, 1e-14);
        CHECK_GE(number_of(ended, "commands"), 4 * (8 * 9 * 10 / 6));
    }
}
