/* Derives a kernel and its range from a seed. */
#ifndef SLUICE_TESTS_RANDOM_KERNELS_GENERATE_H
#define SLUICE_TESTS_RANDOM_KERNELS_GENERATE_H

#include <sluice.h>

/* A kernel takes (global const uint *in, global uint *out, uint first, uint n), and then a pointer to LOCAL_BYTES of
 * local memory if its range has groups. It writes only to the OUTPUT_WORDS that start at `out + first`. */
enum { MAX_ITEMS = 128, INPUT_WORDS = 256, OUTPUT_WORDS = 11 * MAX_ITEMS + 8, LOCAL_BYTES = 4 * MAX_ITEMS * 8 };

/* Each choice of a rule has an id, which stays the same when other choices change. */
enum { MAX_CHOICES = 1024 };
typedef struct choice_list {
    size_t count;
    uint64_t ids[MAX_CHOICES];
} choice_list;

typedef struct test_kernel {
    char name[64];
    slc_range range;
    char *source; /* from malloc. Its first line is a comment with the name and the range */
} test_kernel;

/* Seeds from this one on give OpenCL C 3.0, of which only Intel's driver has enough. */
#define VERSION_3_SEEDS UINT64_C(1000000000)
#define IMAGE_PARAMETER "read_only image2d_t picture" /* the input's bytes again, as 16 by 16 pixels */
#define VERSION_3_MARK "/* OpenCL C 3.0 */"

typedef struct recipe {
    uint64_t seed;
    unsigned statements;           /* at the top level */
    unsigned variant;              /* part of every name, so that variants of one seed can share a program */
    const choice_list *simplified; /* choices that take their simplest rule instead, or NULL */
} recipe;

/* What a program needs ahead of its kernels. */
extern const char kernel_preamble[];

/* `remaining`, unless NULL, receives the choices that could still be simplified, statements first. */
test_kernel generate_kernel(recipe from, choice_list *remaining);
/* Reads a file that holds a kernel's `source`. */
test_kernel read_kernel(const char *path);

#endif
