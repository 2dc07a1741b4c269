/* The disk cache of compiled kernels. It is disposable: a damaged entry is a miss, and a store
 * that cannot be made is dropped. Any thread, and any number of processes, may use one folder. */
#ifndef SLUICE_BASE_CACHE_H
#define SLUICE_BASE_CACHE_H

#include "base/text.h"

typedef struct cache cache; /* NULL is the cache that holds nothing */

/* `folder` is slc_context_options.cache_dir. Gives NULL where there is to be no cache, or can be none.
 * It fails only for a malformed SLUICE_CACHE_MB, which bounds its size. */
slc_status cache_open(const char *folder, cache **opened);
void cache_close(cache *opened);

/* `key` is all that the entry depends on (generated source, flags, compiler, target), of any length.
 * A hit adds to `entry`, and a miss leaves it alone. */
bool cache_load(cache *opened, const text *key, text *entry);
void cache_store(cache *opened, const text *key, const void *entry, size_t size);

#endif
