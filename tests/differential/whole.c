/* Every built-in on every type, and many more random kernels. */
#include "differential/compare.h"

const bool whole_run = true;
