/* Random kernels whose results the specification fixes exactly: no signed overflow, no race, no inexact real.
 * They mix types and vector widths, divergent control flow, and barriers under conditions that a group shares. */
#ifndef SLUICE_TESTS_GENERATE_H
#define SLUICE_TESTS_GENERATE_H

#include <stdint.h>
#include <stdio.h>

/* Each kernel takes (global const ulong *in, global ulong *out, uint first). A work-item reads GENERATED_VALUES numbers
 * from `in`, and writes as many to `out + first`. */
enum { GENERATED_VALUES = 16, GENERATED_GROUP = 32 };

/* What the kernels of one source share. */
void generate_preamble(FILE *out);
/* The kernel is named random_SEED. */
void generate_kernel(FILE *out, uint64_t seed);

#endif
