/* A buffer's names. */
#include "core/objects/buffer.h"

#include <string.h>

bool buffer_rename(slc_buffer *buffer, const char *name) {
    size_t size = strlen(name) + 1;
    given_name *made = malloc(sizeof *made + size);
    if (!made) return false;
    memcpy(made->text, name, size);
    made->earlier = atomic_load_explicit(&buffer->name, memory_order_relaxed);
    atomic_store_explicit(&buffer->name, made, memory_order_release);
    return true;
}

void buffer_free_names(slc_buffer *buffer) {
    for (given_name *each = atomic_exchange(&buffer->name, NULL), *earlier; each; each = earlier) {
        earlier = each->earlier;
        free(each);
    }
}

slc_status buffer_blame(const slc_buffer *buffer, slc_status status) {
    const char *name = status ? buffer_name(buffer) : NULL;
    return name ? fail(status, "buffer \"%s\": %s", name, error_message()) : status;
}
