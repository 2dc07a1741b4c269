/* The parts of OpenCL C that only some devices have. A source sees a feature's macros only when it is checked for a
 * device that has the feature, and a kernel that uses a feature is refused on a device that lacks it.
 *
 * To add one: give it a row, and call use_feature (compiler.h) where the checker meets it. What every device has needs
 * no row: its macros are in features.c. */
#ifndef SLUICE_LANG_FEATURES_H
#define SLUICE_LANG_FEATURES_H

#include <stdbool.h>
#include <stdint.h>

typedef enum lang_target { LANG_CPU, LANG_CUDA, LANG_HIP, LANG_OPENCL } lang_target;

enum { LANG_EVERY_TARGET = (2 << LANG_OPENCL) - 1 };

/* X(name, its name in messages, its macros, a bit for each target that can have it, the extensions that an OpenCL
 * driver must list for it). With NULL for the extensions, the OpenCL back end finds out in another way. */
#define LANG_FEATURES(X)                                                                                               \
    X(DOUBLE, "double", "cl_khr_fp64 __opencl_c_fp64", LANG_EVERY_TARGET, NULL)                                        \
    X(HALF, "arithmetic on half", "cl_khr_fp16", LANG_EVERY_TARGET, "")                                                \
    X(ATOMIC_ORDER, "atomics that order memory for the whole device",                                                  \
      "__opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst", LANG_EVERY_TARGET, NULL)                      \
    X(DOUBLE_ATOMICS, "atomics on double",                                                                             \
      "__opencl_c_ext_fp64_global_atomic_add __opencl_c_ext_fp64_local_atomic_add "                                    \
      "__opencl_c_ext_fp64_global_atomic_min_max __opencl_c_ext_fp64_local_atomic_min_max",                            \
      LANG_EVERY_TARGET, "cl_khr_fp64 cl_khr_int64_base_atomics cl_khr_int64_extended_atomics")                        \
    X(GENERIC, "generic pointers whose address space is known only as it runs", "__opencl_c_generic_address_space",    \
      LANG_EVERY_TARGET, "__opencl_c_generic_address_space")                                                           \
    X(GLOBALS, "variables at program scope", "__opencl_c_program_scope_global_variables", LANG_EVERY_TARGET,           \
      "__opencl_c_program_scope_global_variables")                                                                     \
    X(SUB_GROUPS, "sub-groups", "__opencl_c_subgroups cl_khr_subgroup_extended_types", LANG_EVERY_TARGET,              \
      "__opencl_c_subgroups")                                                                                          \
    X(SHUFFLES, "sub-group shuffles",                                                                                  \
      "cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative cl_khr_subgroup_rotate", LANG_EVERY_TARGET,            \
      "cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative")                                                      \
    X(BALLOTS, "sub-group ballots", "cl_khr_subgroup_ballot cl_khr_subgroup_non_uniform_vote", LANG_EVERY_TARGET,      \
      "cl_khr_subgroup_ballot cl_khr_subgroup_non_uniform_vote")                                                       \
    X(SUB_GROUP_ARITHMETIC, "reductions over part of a sub-group",                                                     \
      "cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_clustered_reduce", LANG_EVERY_TARGET,                    \
      "cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_clustered_reduce")                                       \
    X(INTEL_SUB_GROUPS, "Intel's sub-group functions", "cl_intel_subgroups", LANG_EVERY_TARGET, "cl_intel_subgroups")  \
    X(SUB_GROUP_SIZES, "a required sub-group size", "cl_intel_required_subgroup_size", LANG_EVERY_TARGET,              \
      "cl_intel_required_subgroup_size")                                                                               \
    X(WIDE_SUB_GROUPS, "sub-groups of 64", "", 1 << LANG_CPU | 1 << LANG_OPENCL, "cl_intel_required_subgroup_size")    \
    X(SUB_GROUP_PROGRESS, "sub-groups that make progress independently", "cl_khr_subgroups",                           \
      LANG_EVERY_TARGET & ~(1 << LANG_CPU), "cl_khr_subgroups")                                                        \
    X(PTX, "inline PTX", "__SLUICE_PTX__", 1 << LANG_CUDA, "cl_nv_compiler_options")                                   \
    X(LONG_ATOMICS, "64-bit atomics", "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics", LANG_EVERY_TARGET,    \
      "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics")

enum {
#define X(name, ...) LANG_ROW_##name,
    LANG_FEATURES(X)
#undef X
        LANG_FEATURE_COUNT
};

enum {
#define X(name, ...) LANG_HAS_##name = 1 << LANG_ROW_##name,
    LANG_FEATURES(X)
#undef X
        LANG_HAS_ALL = (1 << LANG_FEATURE_COUNT) - 1
};

typedef uint32_t lang_features; /* LANG_HAS_ bits */

/* A driver's compiler has these only from OpenCL C 2.0 on. */
enum { LANG_SINCE_2_0 = (2 * LANG_HAS_SUB_GROUP_SIZES - 1) & -LANG_HAS_GENERIC };

/* The size of a sub-group where the kernel requires none: a gang, or a warp. Zero where a driver chooses. */
static inline uint32_t lang_sub_group_size(lang_target target) {
    return target == LANG_CPU ? 8 : target == LANG_OPENCL ? 0 : 32;
}

extern const char lang_common_macros[]; /* each followed by a space */
enum { LANG_MACROS_SIZE = 3072 };
/* All that a device with these features defines, with spaces between. */
void lang_list_macros(lang_features features, char list[LANG_MACROS_SIZE]);
bool lang_is_known_macro(const char *name); /* some device defines it */
/* All that a device of this target can have. */
lang_features lang_features_of(lang_target target);
/* Those that follow from an OpenCL driver's list of extensions. */
lang_features lang_features_listed(const char *extensions);
/* Of the lowest feature in the set, which must not be empty. */
const char *lang_feature_name(lang_features features);
const char *lang_feature_macros(lang_features features); /* with spaces between */

#endif
