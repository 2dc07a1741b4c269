/* Finds the devices that a selector names, and numbers them and their memories. */
#ifndef SLUICE_CORE_API_DEVICES_H
#define SLUICE_CORE_API_DEVICES_H

#include "core/objects/context.h"

/* `wanted` is a selector, or NULL for the default. Whatever it returns, call devices_close. */
slc_status devices_open(slc_context *context, const char *wanted, const backend_options *options);
void devices_close(slc_context *context);

#endif
