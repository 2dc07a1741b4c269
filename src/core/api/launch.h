/* What messages about arguments share. */
#ifndef SLUICE_CORE_API_LAUNCH_H
#define SLUICE_CORE_API_LAUNCH_H

#include <sluice.h>

/* For messages: "a buffer", or the function of sluice.h that makes such an argument. */
const char *argument_maker(const slc_arg *arg);

#endif
