#include "lang/arena.h"

#include "base/arguments.h"
#include "base/isolate.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_BLOCK = 16 << 10, LARGEST_BLOCK = 1 << 20 };

struct arena_block {
    struct arena_block *next;
};

typedef struct guarded_work {
    escape *to;
    void (*work)(void *data);
    void *data;
} guarded_work;

static slc_status run_guarded(void *data) {
    const guarded_work *guarded = data;
    guarded->to->status = SLC_OK;
    if (!setjmp(guarded->to->jump)) guarded->work(guarded->data);
    return guarded->to->status;
}

slc_status escape_catch(escape *to, void (*work)(void *data), void *data) {
    return isolate(run_guarded, &(guarded_work){to, work, data});
}

void escape_with(escape *to, slc_status status) {
    to->status = status;
    longjmp(to->jump, 1);
}

static char *add_block(arena *to, size_t size) {
    struct arena_block *block = malloc(sizeof *block + size);
    if (!block) escape_with(to->escape, fail_no_memory());
    block->next = to->blocks;
    to->blocks = block;
    return (char *)(block + 1);
}

static void *reserve(arena *from, size_t size) {
    if (size > SIZE_MAX / 4) escape_with(from->escape, fail_no_memory());
    size = round_up(size ? size : 1, sizeof(void *));
    if (!from->next || size > (size_t)(from->end - from->next)) {
        if (from->block_size < LARGEST_BLOCK) from->block_size = from->block_size ? 2 * from->block_size : FIRST_BLOCK;
        if (size > from->block_size / 4) return add_block(from, size);
        from->next = add_block(from, from->block_size);
        from->end = from->next + from->block_size;
    }
    from->next += size;
    return from->next - size;
}

void *arena_take(arena *from, size_t size) { return memset(reserve(from, size), 0, size); }

void *arena_copy(arena *from, const void *bytes, size_t size) {
    char *copy = reserve(from, size + 1);
    if (size) memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

char *arena_format(arena *from, const char *format, ...) {
    char start[256];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(start, sizeof start, format, arguments);
    va_end(arguments);
    if (length < 0) escape_with(from->escape, fail_no_memory());
    if ((size_t)length < sizeof start) return arena_copy(from, start, (size_t)length);
    char *whole = reserve(from, (size_t)length + 1);
    va_start(arguments, format);
    vsnprintf(whole, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return whole;
}

void *arena_grow(arena *from, void *items, size_t *capacity, size_t item_size) {
    size_t larger = *capacity ? 2 * *capacity : 4;
    void *moved = reserve(from, larger * item_size);
    if (items) memcpy(moved, items, *capacity * item_size);
    *capacity = larger;
    return moved;
}

void arena_free(arena *memory) {
    for (struct arena_block *block = memory->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *memory = (arena){0};
}
