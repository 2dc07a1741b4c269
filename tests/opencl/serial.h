/* Makes a driver safe to call from several threads, for the spy's disguise of that name. */
#ifndef SLUICE_TESTS_OPENCL_SERIAL_H
#define SLUICE_TESTS_OPENCL_SERIAL_H

#include "backends/opencl/api.h"

#include <CL/cl_icd.h>

/* Puts one lock around each function in the table that the back end calls. */
void serialize(cl_icd_dispatch *table);

#endif
