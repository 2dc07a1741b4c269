#include "lang/features.h"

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

const char lang_common_macros[] =
    "cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics "
    "cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics cl_khr_extended_bit_ops cl_khr_expect_assume "
    "cl_khr_integer_dot_product __opencl_c_integer_dot_product_input_4x8bit "
    "__opencl_c_integer_dot_product_input_4x8bit_packed cl_ext_float_atomics __opencl_c_ext_fp32_global_atomic_add "
    "__opencl_c_ext_fp32_local_atomic_add __opencl_c_ext_fp32_global_atomic_min_max "
    "__opencl_c_ext_fp32_local_atomic_min_max __opencl_c_int64 __opencl_c_atomic_scope_device "
    "__opencl_c_work_group_collective_functions __opencl_c_images __opencl_c_read_write_images "
    "__opencl_c_3d_image_writes cl_khr_3d_image_writes cl_khr_depth_images ";

#define X(id, name, macros, ...) macros " "
_Static_assert(sizeof lang_common_macros + sizeof(LANG_FEATURES(X)) <= LANG_MACROS_SIZE, "the list has room for all");
#undef X

void lang_list_macros(lang_features features, char list[LANG_MACROS_SIZE]) {
    char *end = stpcpy(list, lang_common_macros);
    for (; features; features &= features - 1)
        if (*lang_feature_macros(features)) end = stpcpy(stpcpy(end, lang_feature_macros(features)), " ");
    end[-1] = '\0';
}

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

bool lang_is_known_macro(const char *name) {
    char list[LANG_MACROS_SIZE];
    lang_list_macros(LANG_HAS_ALL, list);
    return has_word(list, name, strlen(name));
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
