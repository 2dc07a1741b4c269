/* A sample of each kind of case, for `make test`. */
#include "differential/compare.h"

const bool whole_run = false;
