/* Makes a chosen allocation or thread start fail, on whichever thread it comes, and finds leaks.
 * The linker sends those calls here from every object of the program, but not from shared libraries. */
#ifndef SLUICE_TESTS_SHORTAGE_H
#define SLUICE_TESTS_SHORTAGE_H

#include <stdbool.h>
#include <stddef.h>

/* Grants `granted` requests and refuses the next; if it `lasts`, all later ones too. */
void shortage_begin(size_t granted, bool lasts);
bool shortage_has_struck(void);
/* Grants everything again. Blocks are still followed. */
void shortage_end(void);
/* How many blocks that were made during shortages have not been freed, and the size of one. */
size_t shortage_live_blocks(size_t *size_of_one);

#endif
