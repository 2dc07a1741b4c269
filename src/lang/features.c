#include "lang/features.h"

#include <stdbool.h>
#include <string.h>

static const struct {
    const char *name, *macros;
    unsigned targets;
    const char *extensions;
} rows[] = {
#define X(id, ...) {__VA_ARGS__},
    LANG_FEATURES(X)
#undef X
};

lang_features lang_features_of(lang_target target) {
    lang_features found = 0;
    for (unsigned i = 0; i < LANG_FEATURE_COUNT; i++) found |= (rows[i].targets >> target & 1) << i;
    return found;
}

static bool has_word(const char *list, const char *word, size_t size) {
    for (size_t length; *(list += strspn(list, " ")); list += length)
        if ((length = strcspn(list, " ")) == size && !strncmp(list, word, size)) return true;
    return false;
}

static bool has_all_words(const char *list, const char *words) {
    for (size_t size; *(words += strspn(words, " ")); words += size)
        if (!has_word(list, words, size = strcspn(words, " "))) return false;
    return true;
}

lang_features lang_features_listed(const char *extensions) {
    lang_features found = 0;
    for (unsigned i = 0; i < LANG_FEATURE_COUNT; i++)
        if (rows[i].extensions && has_all_words(extensions, rows[i].extensions)) found |= 1U << i;
    return found;
}

const char *lang_feature_name(lang_features features) { return rows[__builtin_ctz(features)].name; }

const char *lang_feature_macros(lang_features features) { return rows[__builtin_ctz(features)].macros; }
