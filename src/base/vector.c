#include "base/vector.h"

#include <stdint.h>
#include <string.h>

bool vector_grow(void *items_address, size_t *capacity, size_t needed, size_t item_size) {
    size_t wanted = needed > 2 * *capacity ? needed : 2 * *capacity;
    if (wanted < 4) wanted = 4;
    if (wanted > SIZE_MAX / item_size) return false;
    void *items;
    memcpy(&items, items_address, sizeof items);
    items = realloc(items, wanted * item_size);
    if (!items) return false;
    memcpy(items_address, &items, sizeof items);
    *capacity = wanted;
    return true;
}
