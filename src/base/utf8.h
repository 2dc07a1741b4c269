/* For writing a caller's labels, which may be any bytes, into formats that insist on UTF-8. */
#ifndef SLUICE_BASE_UTF8_H
#define SLUICE_BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>

/* The length of the sequence at `at`, in a string that ends in a NUL. Zero if it is cut short, longer than it
 * need be, a surrogate or past Unicode's end. */
static inline size_t utf8_length(const unsigned char *at) {
    size_t length = *at < 0x80 ? 1 : *at < 0xc2 ? 0 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : *at < 0xf5 ? 4 : 0;
    for (size_t i = 1; i < length; i++)
        if ((at[i] & 0xc0) != 0x80) return 0;
    if (length < 3) return length;
    bool is_outside = (*at == 0xe0 && at[1] < 0xa0) || (*at == 0xed && at[1] > 0x9f) || (*at == 0xf0 && at[1] < 0x90) ||
                      (*at == 0xf4 && at[1] > 0x8f);
    return is_outside ? 0 : length;
}

#endif
