/* The kernels of kernels.cl, as SPIR-V. */
#ifndef SLUICE_TESTS_LEVEL_ZERO_SPIRV_KERNELS_H
#define SLUICE_TESTS_LEVEL_ZERO_SPIRV_KERNELS_H

#include "support/fixture.h"

slc_kernel *spirv_kernel_named(const char *name);

/* Launches every_kind in groups of 4 over 8 longs. With table[i] = i, out[i] is EVERY_KIND_SUM + 3 - i % 4. */
void launch_every_kind(slc_buffer *out, slc_buffer *table);
#define EVERY_KIND_SUM (((int64_t)1 << 40) + 1110)

#endif
