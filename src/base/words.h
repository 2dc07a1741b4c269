/* Splits build flags into words, in the same way for every language. Quotes and backslashes work as in a shell, but
 * variables and wildcards are not expanded. */
#ifndef SLUICE_BASE_WORDS_H
#define SLUICE_BASE_WORDS_H

#include "base/error.h"

/* Takes the next word out of `*rest`, in place, or gives NULL at the end. An unclosed quote is SLC_INVALID. */
slc_status words_take(char **rest, char **word);

#endif
