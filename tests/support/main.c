/* Alone in its object, so that the linker leaves it out of a program that has its own. */
#include "support/test.h"

int main(int argc, char **argv) { return test_main(argc, argv); }
