/* Memory that the caller orders: slc_alloc and slc_free, and what is known of a pointer. */
#ifndef SLUICE_CORE_API_POINTER_H
#define SLUICE_CORE_API_POINTER_H

#include "core/objects/context.h"

/* Gives the address_kind of `size` bytes that `device` is to copy or fill. Refuses those that it
 * cannot reach, or that run off the end of an allocation. */
slc_status pointer_classify(slc_device *device, const void *pointer, size_t size, uint8_t *kind);
/* Whether it points into what slc_alloc gave. Under any lock. */
bool pointer_is_known(slc_context *context, const void *pointer);
/* What the caller never freed goes with the context. */
void pointers_free_all(slc_context *context);

#endif
