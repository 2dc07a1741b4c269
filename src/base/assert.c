#include "base/assert.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef SLUICE_ASSERT
void assertion_failed(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: assertion failed: %s\n", file, line, condition);
    abort();
}
#endif
