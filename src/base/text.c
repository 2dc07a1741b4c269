#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool make_room(text *to, size_t more) {
    if (to->failed) return false;
    if (more < to->capacity - to->size) return true;
    size_t capacity = 2 * (to->size + more) + 64;
    char *data = more < SIZE_MAX / 4 - to->size ? realloc(to->data, capacity) : NULL;
    to->failed = !data;
    if (!data) return false;
    to->data = data;
    to->capacity = capacity;
    return true;
}

void text_add_bytes(text *to, const void *bytes, size_t size) {
    if (!make_room(to, size)) return;
    if (size) memcpy(to->data + to->size, bytes, size);
    to->size += size;
    to->data[to->size] = '\0';
}

void text_add(text *to, const char *string) { text_add_bytes(to, string, strlen(string)); }

void text_format(text *to, const char *format, ...) {
    for (size_t needed = 0; make_room(to, needed);) {
        size_t room = to->capacity - to->size;
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(to->data + to->size, room, format, arguments);
        va_end(arguments);
        if (length >= 0 && (size_t)length < room) {
            to->size += (size_t)length;
            return;
        }
        to->data[to->size] = '\0';
        to->failed = length < 0;
        needed = (size_t)length;
    }
}

slc_status text_add_file(text *to, const char *path) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail(errno == ENOMEM ? SLC_NO_MEMORY : SLC_IO_FAILED, "cannot open %s: %s", path, strerror(errno));
    char block[8192];
    size_t count;
    do {
        count = fread(block, 1, sizeof block, file);
        text_add_bytes(to, block, count);
    } while (count == sizeof block && !to->failed);
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause) return fail(SLC_IO_FAILED, "cannot read %s: %s", path, strerror(cause));
    return to->failed ? fail_no_memory() : SLC_OK;
}

void text_free(text *string) {
    free(string->data);
    *string = (text){0};
}
