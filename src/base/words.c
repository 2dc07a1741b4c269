#include "base/words.h"

#include <ctype.h>
#include <string.h>

slc_status words_take(char **rest, char **word) {
    char *from = *rest;
    while (isspace((unsigned char)*from)) from++;
    *word = *from ? from : NULL;
    if (!*word) return SLC_OK;
    char *to = from, quote = 0;
    for (; *from && (quote || !isspace((unsigned char)*from)); from++) {
        if (*from == '\\' && quote != '\'' && from[1] && strchr("\"'\\ ", from[1]))
            *to++ = *++from;
        else if (quote ? *from == quote : *from == '"' || *from == '\'')
            quote = quote ? 0 : *from;
        else
            *to++ = *from;
    }
    *rest = from + (*from != '\0');
    *to = '\0';
    return quote ? fail(SLC_INVALID, "the build flag \"%s\" has an unclosed quote", *word) : SLC_OK;
}
