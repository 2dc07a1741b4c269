#include "backends/unwritten.h"

#include <string.h>

enum { WORD = 4 };
enum { WRITTEN, IN_GAP, AT_END_OF_GAP };

/* The shadow is aligned, so a mark's address gives the place in the pattern, in whichever memory the byte is. */
static unsigned char poison_for(const unsigned char *mark) {
    static const uint32_t poison = 0x7ff5a6c3;
    return ((const unsigned char *)&poison)[(uintptr_t)mark % WORD];
}

void unwritten_note_gaps(const declared_range *range) {
    for (size_t row = 0; range->marks && row < range->rows; row++) {
        unsigned char *marks = range->marks + row * range->pitch;
        for (size_t i = 0; i < range->size; i++)
            if (marks[i] && (!i || i + 1 == range->size || !marks[i - 1] || !marks[i + 1])) marks[i] = AT_END_OF_GAP;
    }
}

void unwritten_discard(void *start, declared_range range) {
    for (size_t row = 0; range.marks && row < range.rows; row++)
        for (size_t i = row * range.pitch, end = i + range.size; i < end; i++) {
            ((unsigned char *)start)[i] = poison_for(range.marks + i);
            range.marks[i] = IN_GAP;
        }
    unwritten_note_gaps(&range);
}

static bool reaches_into(const declared_range *a, const declared_range *b) {
    return (uintptr_t)a->marks < (uintptr_t)b->marks + declared_extent(b) &&
           (uintptr_t)b->marks < (uintptr_t)a->marks + declared_extent(a);
}

void unwritten_discard_arguments(const operation *of) {
    const declared_range *ranges = operation_ranges(of);
    for (size_t i = 0; ranges && i < of->argument_count; i++) {
        bool is_wanted = ranges[i].access != SLC_DISCARD;
        for (size_t other = 0; !is_wanted && other < of->argument_count; other++)
            is_wanted = ranges[other].access & SLC_READ && reaches_into(&ranges[i], &ranges[other]);
        if (is_wanted) continue;
        void *start;
        memcpy((void *)&start, of->data + operation_arguments(of)[i].offset, sizeof start);
        unwritten_discard(start, ranges[i]);
    }
}

void unwritten_note_write(const declared_range *range, size_t offset, size_t size) {
    if (range->marks) memset(range->marks + offset, WRITTEN, size);
}

static bool is_poisoned(const unsigned char *start, const unsigned char *marks, size_t first, size_t size) {
    for (size_t i = first; i < first + size; i++)
        if (!marks[i] || start[i] != poison_for(marks + i)) return false;
    return true;
}

bool unwritten_covers(const void *start, const declared_range *range, size_t offset, size_t size) {
    const unsigned char *marks = range->marks;
    if (!marks || size < WORD || !is_poisoned(start, marks, offset, size)) return false;
    size_t column = range->pitch ? offset % range->pitch : offset;
    return size >= (size_t)2 * WORD || memchr(marks + offset, AT_END_OF_GAP, size) ||
           (column >= WORD && is_poisoned(start, marks, offset - WORD, WORD)) ||
           (range->size - column - size >= WORD && is_poisoned(start, marks, offset + size, WORD));
}
