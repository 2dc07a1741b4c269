/* Modules of SPIR-V from text, by Khronos's assembler. They last until the case ends. */
#ifndef SLUICE_TESTS_SPIRV_ASSEMBLER_H
#define SLUICE_TESTS_SPIRV_ASSEMBLER_H

#include "support/test.h"

/* What is particular to a module. It also has the types %void, %bool, %u8, %u16, %u32, %u64 and %f32, the constants %0
 * and %1, and unless `body` is NULL a kernel "k". That takes a pointer to words, and sets its work-item's word from %x,
 * which it was, to the %y that `body` gives. */
typedef struct module_parts {
    const char *decorations, *declarations, *functions, *body;
    const char *flags;
} module_parts;

slc_source assembled(module_parts parts);

/* x * SCALE + (ADDS ? 100 : 0), where SCALE, constant 7, is 3 and ADDS, constant 9, is false. */
extern const module_parts SPECIALIZED;
/* The first calls the second's function, x * 5. */
extern const module_parts IMPORTER, EXPORTER;

#endif
