/* A hash table from 64-bit keys to 32-bit indexes. A zeroed struct is an empty table. */
#ifndef SLUICE_BASE_TABLE_H
#define SLUICE_BASE_TABLE_H

#include <stddef.h>
#include <stdint.h>

#define TABLE_NEW UINT32_MAX

typedef struct table_entry {
    uint64_t key;
    uint32_t value, is_taken;
} table_entry;

typedef struct index_table {
    table_entry *entries;
    size_t count, capacity;
} index_table;

/* Finds or adds the key, and returns the address of its value, which is TABLE_NEW until the caller sets it. The address
 * is valid until the next call. NULL if there is no memory. */
uint32_t *table_at(index_table *within, uint64_t key);
/* Likewise, but NULL for a key that it does not have. */
const uint32_t *table_find(const index_table *within, uint64_t key);
void table_free(index_table *unused);

#endif
