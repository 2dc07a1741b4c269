/* Reads SPIR-V of the Kernel model. It becomes OpenCL C 3.0, a statement for each instruction and a goto for each
 * branch, so that one checker types both languages and flow/ structures both. */
#ifndef SLUICE_LANG_SPIRV_SPIRV_H
#define SLUICE_LANG_SPIRV_SPIRV_H

#include "lang/compiler.h"

/* Parses the module as one of the compilation's units. Any bytes are safe, and they need no alignment. */
void parse_spirv(compiler *c, const char *name, const void *bytes, size_t size);

#endif
