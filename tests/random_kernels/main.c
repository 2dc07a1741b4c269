/* Random kernels give the results of a real OpenCL driver. docs/testing.md describes the options. */
#include "random_kernels/judge.h"
#include "support/test.h"

#include <glob.h>

static struct {
    uint64_t seed, count, statements, shrink_seconds;
    panel by;
    const char *files;
} options = {.seed = 1,
             .count = 16,
             .statements = 2,
             .shrink_seconds = 20,
             .files = SOURCE_ROOT "/tests/random_kernels/cases/*.cl"};

static recipe recipe_of(uint64_t seed) { return (recipe){.seed = seed, .statements = options.statements}; }

static panel chosen_panel(void) {
    const char *device = getenv("SLUICE_TEST_DEVICE");
    panel by = options.by;
    if (!by.driver_count) by.driver_count = reference_drivers(by.drivers);
    if (by.compiler_count) return by;
    if (!device || strncmp(device, "cpu", 3) == 0) {
        if (*GCC) by.compilers[by.compiler_count++] = GCC;
        if (*CLANG) by.compilers[by.compiler_count++] = CLANG;
    }
    if (!by.compiler_count) by.compiler_count = 1;
    return by;
}

static void report(const panel *by, const test_kernel *kernel, const verdict *found) {
    const char *compiler = by->compilers[found->compiler];
    printf("%s %s%s%s: %s\n%s", kernel->name, found->kind == FAILS ? "fails" : "differs", compiler ? " under " : "",
           compiler ? compiler : "", found->detail, kernel->source);
    fflush(stdout);
}

static void require_agreement(const size_t *counts) {
    if (counts[DIFFERS] + counts[FAILS]) FAIL("%zu kernels differ and %zu fail", counts[DIFFERS], counts[FAILS]);
    if (!counts[AGREES] && !driver_failures) SKIP("there is no OpenCL driver to compare with");
    if (counts[UNJUDGED] * 16 > counts[AGREES]) FAIL("no driver can run %zu of the kernels", counts[UNJUDGED]);
}

static void judge_seeds(uint64_t start) {
    panel by = chosen_panel();
    if (start >= VERSION_3_SEEDS) by.driver_count = 1; /* Intel's is the first */
    size_t counts[UNJUDGED + 1] = {0}, disputed = 0;
    for (uint64_t done = 0; done < options.count;) {
        test_kernel kernels[BATCH];
        verdict verdicts[BATCH];
        uint64_t first = start + done, count = options.count - done < BATCH ? options.count - done : BATCH;
        for (size_t i = 0; i < count; i++) kernels[i] = generate_kernel(recipe_of(first + i), NULL);
        judge_kernels(&by, kernels, count, verdicts);
        for (size_t i = 0; i < count; i++) {
            free(kernels[i].source);
            counts[verdicts[i].kind]++;
            disputed += verdicts[i].drivers_differ;
            if (verdicts[i].drivers_differ)
                printf("note: the drivers disagree on seed %llu\n", (unsigned long long)first + i);
            if (verdicts[i].kind != DIFFERS && verdicts[i].kind != FAILS) continue;
            /* Shrinking is slow, and later failures often have the same cause. */
            unsigned seconds = counts[DIFFERS] + counts[FAILS] == 1 ? options.shrink_seconds : 0;
            test_kernel shrunk = shrink_kernel(&by, recipe_of(first + i), &verdicts[i], seconds);
            printf("--seed %llu --statements %u --count 1: ", (unsigned long long)first + i,
                   (unsigned)options.statements);
            report(&by, &shrunk, &verdicts[i]);
            test_write_file(test_format("%s.cl", shrunk.name), shrunk.source);
            free(shrunk.source);
        }
        done += count;
        printf("%llu kernels: %zu agree (drivers disagree on %zu), %zu differ, %zu fail, %zu unjudged\n",
               (unsigned long long)done, counts[AGREES], disputed, counts[DIFFERS], counts[FAILS], counts[UNJUDGED]);
        fflush(stdout);
    }
    require_agreement(counts);
}

DEVICE_TEST(random_kernels_agree_with_a_driver) { judge_seeds(options.seed); }

DEVICE_TEST(kernels_in_opencl_c_3_agree_with_intels_driver) {
    if (!has_intels_driver()) SKIP("Intel's OpenCL driver is not installed");
    judge_seeds(VERSION_3_SEEDS + options.seed);
}

DEVICE_TEST(kernels_that_once_differed_agree) {
    panel by = chosen_panel();
    size_t counts[UNJUDGED + 1] = {0};
    test_kernel kernels[BATCH];
    verdict verdicts[BATCH];
    glob_t paths;
    if (glob(options.files, 0, NULL, &paths)) FAIL("no file matches %s", options.files);
    size_t count = paths.gl_pathc;
    CHECK_LE(count, BATCH);
    for (size_t i = 0; i < count; i++) kernels[i] = read_kernel(paths.gl_pathv[i]);
    globfree(&paths);
    judge_kernels(&by, kernels, count, verdicts);
    for (size_t i = 0; i < count; i++) {
        counts[verdicts[i].kind]++;
        if (verdicts[i].kind == DIFFERS || verdicts[i].kind == FAILS) report(&by, &kernels[i], &verdicts[i]);
        free(kernels[i].source);
    }
    require_agreement(counts);
}

static int print_kernels(void) {
    fputs(kernel_preamble, stdout);
    for (uint64_t i = 0; i < options.count; i++) {
        test_kernel kernel = generate_kernel(recipe_of(options.seed + i), NULL);
        fputs(kernel.source, stdout);
        free(kernel.source);
    }
    return 0;
}

static bool read_number(const char *text, uint64_t *number) {
    char *end;
    *number = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end;
}

static bool take_option(const char *name, const char *value) {
    panel *by = &options.by;
    if (strcmp(name, "--seed") == 0) return read_number(value, &options.seed);
    if (strcmp(name, "--count") == 0) return read_number(value, &options.count) && options.count;
    if (strcmp(name, "--statements") == 0) return read_number(value, &options.statements) && options.statements <= 1000;
    if (strcmp(name, "--shrink") == 0) return read_number(value, &options.shrink_seconds);
    if (strcmp(name, "--files") == 0) return options.files = value, true;
    if (strcmp(name, "--reference") == 0 && by->driver_count < MAX_REFERENCES)
        return by->drivers[by->driver_count++].library = value, true;
    if (strcmp(name, "--cc") == 0 && by->compiler_count < MAX_COMPILERS)
        return by->compilers[by->compiler_count++] = value, true;
    return false;
}

int main(int argc, char **argv) {
    bool has_options = false, has_files = false, prints = false;
    for (int i = 1; i < argc && strncmp(argv[i], "--", 2) == 0; i++) {
        if (strcmp(argv[i], "--list") == 0 || strcmp(argv[i], "--device") == 0) break;
        has_options = true;
        has_files |= strcmp(argv[i], "--files") == 0;
        if (strcmp(argv[i], "--print") == 0) {
            prints = true;
        } else if (i + 1 < argc && take_option(argv[i], argv[i + 1])) {
            i++;
        } else {
            fprintf(stderr,
                    "bad option or value: %s\nusage: %s [--seed N] [--count N] [--statements N] [--shrink SECONDS] "
                    "[--reference LIBRARY]... [--cc COMPILER]... [--files PATTERN] [--print]\n",
                    argv[i], argv[0]);
            return 2;
        }
    }
    if (!has_options) return test_main(argc, argv);
    if (prints) return print_kernels();
    setenv("SLUICE_TEST_SECONDS", "0", 0);
    return test_main(2, (char *[]){argv[0], has_files ? "kernels_that_once_*" : "random_kernels_*", NULL});
}
