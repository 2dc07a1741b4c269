/* What this machine offers to code for the CPU. Emitted C is built where it runs, for its own processor. */
#ifndef SLUICE_LANG_HOST_H
#define SLUICE_LANG_HOST_H

#include <stdbool.h>
#include <stddef.h>

size_t host_vector_bytes(void);
/* Whether it has x86's AVX2 and FMA instructions, and its F16C ones. */
bool host_has_fma(void);
bool host_converts_halves(void);
/* Whether glibc's libmvec has this function, which emitted code may then call. They take vectors of 32 bytes. */
bool host_has_vector_function(const char *symbol);

#endif
