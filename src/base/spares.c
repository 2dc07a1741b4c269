#include "base/spares.h"

#include <stdlib.h>
#include <string.h>

static void *pop(spares *from) {
    lock_take(&from->lock);
    void *block = from->first;
    if (block) memcpy(&from->first, block, sizeof from->first);
    lock_give(&from->lock);
    return block;
}

void *spares_take(spares *from, size_t size) {
    void *block = pop(from);
    return block ? memset(block, 0, size) : calloc(1, size);
}

void spares_give(spares *to, void *block) {
    lock_take(&to->lock);
    memcpy(block, &to->first, sizeof to->first);
    to->first = block;
    lock_give(&to->lock);
}

void spares_free(spares *unused) {
    for (void *block; (block = pop(unused));) free(block);
}
