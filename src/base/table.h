/* A hash table from words to indexes. Zero is empty. */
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

/* The key's value, which is TABLE_NEW until the caller sets it. Valid until the next call. NULL for want of memory. */
uint32_t *table_at(index_table *within, uint64_t key);
void table_free(index_table *unused);

#endif
