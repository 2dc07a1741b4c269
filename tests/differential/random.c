/* Seeded random kernels. One that differs is written to the working folder. */
#include "differential/compare.h"
#include "differential/generate.h"

enum { ITEMS = 4 * GENERATED_GROUP, VALUES = ITEMS * GENERATED_VALUES, KERNELS_A_JOB = 4 };

static char *source_of(uint64_t first_seed, size_t count) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    CHECK(out);
    generate_preamble(out);
    for (size_t k = 0; k < count; k++) generate_kernel(out, first_seed + k);
    CHECK_EQ(fclose(out), 0);
    test_defer(free, text);
    return text;
}

static const char *kernel_differs(const void *part, const outcome *ours, const outcome *theirs) {
    unsigned long long seed = *(const unsigned long long *)part;
    const unsigned long long *found = ours->bytes, *expected = theirs->bytes;
    size_t first = seed % KERNELS_A_JOB * VALUES, i = 0;
    while (i < VALUES && found[first + i] == expected[first + i]) i++;
    if (i == VALUES) return NULL;
    char *path = test_format("random_%llu.cl", seed);
    test_write_file(path, source_of(seed, 1));
    return test_format("%s: work-item %zu gives out[%zu] = %#llx, not %#llx", path, i / GENERATED_VALUES,
                       i % GENERATED_VALUES, found[first + i], expected[first + i]);
}

/* `first_seed` is a multiple of KERNELS_A_JOB. */
static void compare_kernels(unsigned long long first_seed) {
    uint32_t input, output;
    job *work = job_create("random.cl", source_of(first_seed, KERNELS_A_JOB), "");
    uint64_t *values = job_buffer(work, VALUES * sizeof *values, &input), random = first_seed;
    for (size_t i = 0; i < VALUES; i++) values[i] = job_random(&random);
    job_buffer(work, KERNELS_A_JOB * VALUES * sizeof *values, &output);
    for (int k = 0; k < KERNELS_A_JOB; k++)
        job_launch(work, test_format("random_%llu", first_seed + k),
                   slc_in_groups(slc_range1(ITEMS), GENERATED_GROUP, 1, 1),
                   JOB_ARGS(job_read(input), job_write(output), job_int(k * VALUES)));
    comparison *results = compare_job(work, output);
    for (unsigned long long seed = first_seed; seed < first_seed + KERNELS_A_JOB; seed++)
        compare_part(results, kernel_differs, &seed);
}

DEVICE_TEST(random_kernels_agree) {
    for (unsigned k = 0; k < (whole_run ? 24 : KERNELS_A_JOB); k += KERNELS_A_JOB)
        compare_kernels(1000 * test_seed() + k);
    require_no_differences();
}
