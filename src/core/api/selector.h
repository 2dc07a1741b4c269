/* ONEAPI_DEVICE_SELECTOR's grammar: filter(;filter)*, a filter being [!]backend:device(,device)* */
#ifndef SLUICE_CORE_API_SELECTOR_H
#define SLUICE_CORE_API_SELECTOR_H

#include "backends/backend.h"

typedef struct device_set {
    uint64_t indexes; /* a bit for each; all of them for "*" */
    bool cpus, gpus, accelerators;
} device_set;

typedef struct selector {
    device_set accepted[BACKEND_COUNT], refused[BACKEND_COUNT];
} selector;

/* NULL, or only spaces, selects everything. */
slc_status selector_parse(const char *source, selector *parsed);
/* False if no device of that back end could match, so that its driver need not be loaded. */
bool selector_wants(const selector *parsed, size_t backend_index);
bool selector_accepts(const selector *parsed, size_t backend_index, const backend_device *device);

#endif
