/* Turns C into a loaded library, with a compiler (SLUICE_CC, else cc, gcc or clang, else PyPI's ziglang) and
 * the disk cache. A hit in the cache starts no program. */
#ifndef SLUICE_BACKENDS_CPU_COMPILER_H
#define SLUICE_BACKENDS_CPU_COMPILER_H

#include "backends/cpu/cpu.h"

/* `flags` ends in NULL, and `parts` is as in lang_emit_options. The library is for dlsym and dlclose. */
slc_status compiler_load(cpu_device *device, const text *code, const char *const *flags, unsigned parts,
                         void **library);

#endif
