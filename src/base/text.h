/* A growing string. Running out of memory sets `failed`, which stays set, so a writer checks once, at the end. */
#ifndef SLUICE_BASE_TEXT_H
#define SLUICE_BASE_TEXT_H

#include "base/error.h"

typedef struct text { /* zeroed, it is the empty string */
    char *data;       /* ends in a NUL, once anything has been added */
    size_t size, capacity;
    bool failed;
} text;

void text_add_bytes(text *to, const void *bytes, size_t size);
void text_add(text *to, const char *string);
void text_format(text *to, const char *format, ...) PRINTF_LIKE(2);
/* Adds the whole of a file, or gives SLC_IO_FAILED with the path and the cause. */
slc_status text_add_file(text *to, const char *path);
void text_free(text *string);

static inline const char *text_string(const text *string) { return string->data ? string->data : ""; }

#endif
