#include "core/objects/command.h"

#include "base/clear.h"

#include <string.h>

enum { SLAB_SIZE = 64 << 10, SLAB_HEADER = alignof(command) };

enum { SMALLEST_COMMAND = 512, COMMAND_STEP = 128, STEPPED_CLASSES = 8 };

/* Steps of 128 bytes for ordinary commands, so that they lie densely, and then powers of two. */
static size_t command_class_size(size_t size_class) {
    return size_class < STEPPED_CLASSES ? SMALLEST_COMMAND + size_class * COMMAND_STEP
                                        : (size_t)2048 << (size_class - STEPPED_CLASSES);
}

static size_t command_class_for(size_t size) {
    if (size <= command_class_size(STEPPED_CLASSES - 1))
        return size <= SMALLEST_COMMAND ? 0 : (size - SMALLEST_COMMAND - 1) / COMMAND_STEP + 1;
    size_t size_class = STEPPED_CLASSES;
    while (size_class < COMMAND_CLASSES && command_class_size(size_class) < size) size_class++;
    return size_class;
}

static char *add_slab(domain *held, size_t size) {
    void **slab = aligned_alloc(SLAB_HEADER, SLAB_HEADER + size);
    if (!slab) return NULL;
    *slab = held->slabs;
    held->slabs = slab;
    return (char *)slab + SLAB_HEADER;
}

static bool commands_refill(domain *held, size_t size_class) {
    size_t size = command_class_size(size_class), count = size < SLAB_SIZE ? SLAB_SIZE / size : 1;
    char *room = add_slab(held, count * size);
    for (size_t i = count; room && i--;) {
        command *spare = (command *)(void *)(room + i * size);
        spare->next = held->spare_commands[size_class];
        held->spare_commands[size_class] = spare;
    }
    return room != NULL;
}

bool edges_refill(domain *held) {
    enum { COUNT = 256 };
    edge *room = (edge *)(void *)add_slab(held, COUNT * sizeof *room);
    for (size_t i = COUNT; room && i--;) edge_recycle(held, &room[i]);
    return room != NULL;
}

/* A blank command, with `size` bytes from its operation on. NULL for want of memory. */
static inline command *command_take(domain *held, size_t size) {
    size_t size_class = command_class_for(offsetof(command, operation) + size);
    if (size_class >= COMMAND_CLASSES || (!held->spare_commands[size_class] && !commands_refill(held, size_class)))
        return NULL;
    command *made = held->spare_commands[size_class];
    held->spare_commands[size_class] = made->next;
    command *ahead = made->next ? made->next->next : NULL;
    if (ahead) operation_prefetch(&ahead->operation, size);
    clear_fixed(made, offsetof(command, next));
    made->size_class = (uint8_t)size_class;
    made->length = 1;
    list_init(&made->link);
    return made;
}

command *command_create(domain *held, const request *from, const char *label) {
    size_t operation_size = from->operation->size, uses_size = from->use_count * sizeof(use);
    size_t label_size = label ? strlen(label) + 1 : 0;
    command *made = command_take(held, operation_size + uses_size + label_size);
    if (!made) return NULL;
    made->kind = from->kind;
    made->use_count = from->use_count;
    made->kept = kept_retain(from->kept);
    memcpy(&made->operation, from->operation, operation_size);
    if (uses_size) memcpy(command_uses(made), from->uses, uses_size);
    if (label) made->label = memcpy((char *)command_uses(made) + uses_size, label, label_size);
    return made;
}

void command_recycle(domain *held, command *unused) {
    kept_release_later(held->context, unused->kept);
    unused->next = held->spare_commands[unused->size_class];
    held->spare_commands[unused->size_class] = unused;
}

void commands_move_spares(domain *to, domain *from) {
    for (size_t i = 0; i < COMMAND_CLASSES; i++) {
        while (from->spare_commands[i]) {
            command *spare = from->spare_commands[i];
            from->spare_commands[i] = spare->next;
            spare->next = to->spare_commands[i];
            to->spare_commands[i] = spare;
        }
    }
    while (from->spare_edges) edge_recycle(to, edge_create(from));
}

void commands_free_slabs(domain *unused) {
    for (void **slab = unused->slabs, **next; slab; slab = next) {
        next = *slab;
        free(slab);
    }
}

void command_describe(const command *of, text *to) {
    text_format(to, "%s%s", of->operation.kind == OPERATION_LAUNCH ? "kernel " : "the ",
                command_kind_name(of->kind, &of->operation));
    if (of->label) text_format(to, " \"%s\"", of->label);
}

const char *command_kind_name(command_kind kind, const operation *of) {
    static const char *const NAMES[] = {"launch",      "copy",      "fill",        "prefetch",
                                        "barrier",     "host task", "native task", "replay",
                                        "stream link", "mapping",   "transfer",    "repeated launches"};
    return of->kind == OPERATION_LAUNCH ? of->launch.kernel->name : NAMES[kind];
}
