/* Drivers and compilers, loaded at run time. A library stays loaded until the process ends, since
 * drivers leave threads and exit handlers behind. */
#ifndef SLUICE_BASE_LIBRARY_H
#define SLUICE_BASE_LIBRARY_H

#include "base/error.h"

/* Opens the first of `names` (which ends in NULL) that loads, or gives SLC_NO_DEVICE and the loader's reason. */
slc_status library_open(const char *const *names, void **library);

/* Stores a function's address in the function pointer at `slot`, or gives SLC_NO_DEVICE and stores NULL. */
slc_status library_function(void *library, const char *name, void *slot);

#endif
