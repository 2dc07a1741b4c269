/* Random programs against a serial model. With no options this is a quick set, the same on every run.
 *
 *     SLUICE_TEST_DEVICE=cuda:0 test_random --actions 1000000 [--seed FIRST] [--size EACH] [--shrink SECONDS]
 *
 * Programs of EACH actions are made from the seeds FIRST, FIRST + 1 and so on. */
#include "program.h"

#include <ctype.h>

static struct { uint64_t actions, seed, size, shrink; } settings = {.seed = 1, .size = 2000, .shrink = 20};

static void report_failure(program *failing, verdict found) {
    printf("%s\nshrinking\n", found.problem);
    test_time_limit((unsigned)settings.shrink + 120);
    shrink_program(failing, &found, (unsigned)settings.shrink);
    print_program(failing);
    FAIL("%s\n  again: --seed %llu --size %llu --actions 1", found.problem, (unsigned long long)failing->seed,
         (unsigned long long)settings.size);
}

DEVICE_TEST(random_programs_end_as_running_them_one_by_one_would) {
    set_up();
    /* Each program sets these, and this puts them back. */
    test_setenv("SLUICE_LINGER_US", NULL);
    test_setenv("SLUICE_BATCH_SIZE", NULL);
    uint64_t usual = on_backend("cpu") ? 60000 : under_compute_sanitizer() ? 10000 : 20000;
    uint64_t actions = settings.actions ? settings.actions : usual;
    verdict total = {0};
    for (uint64_t done = 0, seed = settings.seed; done < actions; done += settings.size, seed++) {
        printf("seed %llu\n", (unsigned long long)seed); /* first, in case it crashes or hangs */
        if (settings.actions) test_time_limit(60);
        program made = generate_program(seed, settings.size);
        verdict found = run_program(&made);
        if (*found.problem) report_failure(&made, found);
        free_program(&made);
        total.commands += found.commands, total.replayed += found.replayed, total.repeated += found.repeated;
        total.evictions += found.evictions, total.skipped += found.skipped;
    }
    printf("%llu commands, of which %llu replayed, %llu repeated and %llu skipped; %llu evictions\n",
           (unsigned long long)total.commands, (unsigned long long)total.replayed, (unsigned long long)total.repeated,
           (unsigned long long)total.skipped, (unsigned long long)total.evictions);
    /* The quick set must reach what it is there to test. */
    if (!settings.actions)
        CHECK(total.replayed && total.evictions && total.skipped && total.skipped < total.commands / 3);
    if (!settings.actions && replay_is_on() && !on_backend("opencl")) CHECK(total.repeated);
}

static uint64_t *setting_named(const char *option) {
    const char *options[] = {"--actions", "--seed", "--size", "--shrink"};
    uint64_t *values[] = {&settings.actions, &settings.seed, &settings.size, &settings.shrink};
    for (size_t o = 0; o < COUNT_OF(options); o++)
        if (strcmp(option, options[o]) == 0) return values[o];
    return NULL;
}

int main(int argc, char **argv) {
    for (uint64_t *setting; argc > 1 && (setting = setting_named(argv[1])); argc -= 2, argv += 2) {
        char *end = NULL;
        if (argc > 2 && isdigit(*argv[2])) *setting = strtoull(argv[2], &end, 10);
        if (!end || *end || settings.size == 0) {
            fprintf(stderr, "%s needs a %swhole number\n", argv[1], setting == &settings.size ? "positive " : "");
            return 2;
        }
        argv[2] = argv[0];
    }
    return test_main(argc, argv);
}
