/* Every built-in on every type. */
#include "differential/compare.h"

const bool whole_run = true;
