#include "outcome.h"

DEVICE_TEST(prints_twice_x_plus_y) { CHECK_TEXT(SUCCEED(PROGRAM).out, "12 24 36 48\n"); }
