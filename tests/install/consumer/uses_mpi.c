#include <sluice_mpi.h>

int main(void) { return slc_mpi_destroy(NULL); }
