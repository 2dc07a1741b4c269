#include "graph/node.h"

#include "base/arguments.h"
#include "core/api/buffer.h"
#include "core/objects/buffer.h"

#include <string.h>

static void *take(char **room, const void *from, size_t size) {
    void *copy = size ? memcpy(*room, from, size) : *room;
    *room += size;
    return copy;
}

node *node_create(const request *from, const char *label) {
    size_t header = round_up(sizeof(node), 16), arg_count = from->args ? from->operation->argument_count : 0;
    size_t label_size = label ? strlen(label) + 1 : 0;
    node *made = malloc(header + from->operation->size + from->use_count * sizeof(use) + arg_count * sizeof(slc_arg) +
                        label_size);
    if (!made) return NULL;
    char *room = (char *)made + header;
    atomic_init(&made->references, 1);
    made->request = *from;
    made->cleanup = NULL;
    made->mismatches = false;
    made->request.operation = take(&room, from->operation, from->operation->size);
    made->request.uses = take(&room, from->uses, from->use_count * sizeof(use));
    slc_arg *args = take(&room, from->args, arg_count * sizeof(slc_arg));
    made->request.args = arg_count ? args : NULL;
    made->label = label ? take(&room, label, label_size) : NULL;
    if (from->range) {
        made->range = *from->range;
        made->request.range = &made->range;
    }
    const operation *own = made->request.operation;
    for (size_t i = 0; i < arg_count; i++)
        if (args[i].kind == SLC_ARG_BYTES) args[i].value.pointer = own->data + operation_arguments(own)[i].offset;
    for (size_t i = 0; i < from->use_count; i++) buffer_keep(from->uses[i].buffer);
    slc_retain(from->kernel);
    return made;
}

void node_release(node *shared) {
    if (!shared || atomic_fetch_sub(&shared->references, 1) != 1) return;
    kept_release(shared->cleanup);
    for (size_t i = 0; i < shared->request.use_count; i++) buffer_unkeep(shared->request.uses[i].buffer);
    slc_release(shared->request.kernel);
    free(shared);
}

bool node_replace_buffers(node **place, slc_buffer *(*replacement)(void *data, slc_buffer *buffer), void *data) {
    node *old = *place, *made = NULL;
    for (size_t i = 0; i < old->request.use_count; i++) {
        slc_buffer *before = old->request.uses[i].buffer, *after = replacement(data, before);
        if (!after) continue;
        if (!made && !(made = node_create(&old->request, old->label))) return false;
        made->request.uses[i].buffer = after;
        buffer_keep(after);
        buffer_unkeep(before);
        slc_arg *args = (slc_arg *)made->request.args;
        for (size_t k = 0; args && k < made->request.operation->argument_count; k++) {
            if (args[k].kind != SLC_ARG_BUFFER || args[k].value.buffer != before) continue;
            args[k].value.buffer = after;
            if (args[k].size == SLC_TO_END) args[k].size = before->size - args[k].offset;
        }
    }
    if (!made) return true;
    made->cleanup = kept_retain(old->cleanup);
    node_release(old);
    *place = made;
    return true;
}

typedef struct kept_cleanup {
    kept kept;
    slc_cleanup callback;
} kept_cleanup;

static void call_cleanup(runnable *self) {
    kept_cleanup *due = CONTAINER(self, kept_cleanup, kept.runnable);
    due->callback.function(due->callback.data);
    free(due);
}

bool node_take_cleanup(node *made, slc_cleanup callback) {
    if (!callback.function) return true;
    kept_cleanup *later = malloc(sizeof *later);
    if (!later) return false;
    *later = (kept_cleanup){{.runnable.run = call_cleanup, .references = 1}, callback};
    made->cleanup = &later->kept;
    return true;
}

bool outline_link(outline *of, uint32_t from, uint32_t to) {
    slot *later = &of->slots.items[to];
    if (of->links.count >= UINT32_MAX - 1 || !vector_push(&of->links, (given_edge){from, to, later->latest_link}))
        return false;
    later->latest_link = (uint32_t)of->links.count;
    of->slots.items[from].has_successor = true;
    of->has_backward_link |= from > to;
    return true;
}

bool outline_copy(outline *to, const outline *from) {
    *to = (outline){.has_tasks = from->has_tasks,
                    .has_cleanups = from->has_cleanups,
                    .has_nesting = from->has_nesting,
                    .has_backward_link = from->has_backward_link};
    if (!vector_reserve(&to->slots, from->slots.count) || !vector_reserve(&to->links, from->links.count)) return false;
    for (size_t i = 0; i < from->slots.count; i++) {
        vector_put(&to->slots, from->slots.items[i]);
        node_retain(from->slots.items[i].node);
    }
    to->links.count = from->links.count;
    if (to->links.count) memcpy(to->links.items, from->links.items, from->links.count * sizeof(given_edge));
    return true;
}

void outline_truncate(outline *of, size_t slot_count, size_t link_count) {
    for (; of->links.count > link_count; of->links.count--)
        of->slots.items[vector_last(&of->links).to].latest_link = vector_last(&of->links).earlier_link;
    while (of->slots.count > slot_count) node_release(of->slots.items[--of->slots.count].node);
}

void outline_free(outline *unused) {
    outline_truncate(unused, 0, unused->links.count);
    vector_free(&unused->slots);
    vector_free(&unused->links);
}
