/* What runs under MPI's launcher: the cases of ranks.c, and the heat example. */
#include "outcome.h"

#include <unistd.h>

TEST(the_library_passes_its_cases_on_three_ranks) {
    test_setenv("SLUICE_TEST_DEVICE", "cpu:1");
    test_setenv("SLUICE_TEST_SECONDS", "30");
    CHECK_CONTAINS(SUCCEED(MPIEXEC, "-n", "3", RANKS).out, " passed, 0 failed, 0 skipped");
}

TEST(too_low_a_thread_level_and_the_wrong_moment_are_named) {
    outcome ended = SUCCEED(MPIEXEC, "-n", "1", RANKS, "--wrong-moments");
    CHECK_CONTAINS(value_of(ended, "before"), "MPI_Init_thread has not been called");
    CHECK_CONTAINS(value_of(ended, "during"), "is MPI_THREAD_FUNNELED, but must be MPI_THREAD_MULTIPLE");
    CHECK_CONTAINS(value_of(ended, "after"), "MPI_Finalize has been called");
}

TEST(the_manuals_program_passes_a_column_round) {
    CHECK_TEXT(value_of(SUCCEED(MPIEXEC, "-n", "2", FROM_MANUAL), "halo"), "11 12");
}

static outcome heat(const char *ranks, const char *devices, const char *steps, const char *every, const char *folder) {
    return SUCCEED(MPIEXEC, "-n", ranks, PROGRAM, "--size=101", "--devices", devices, "--steps", steps, "--every",
                   every, "--pictures", folder);
}

static void use_discrete_cpus(void) {
    test_setenv("SLUICE_DISCRETE_CPUS", "4");
    test_setenv("SLUICE_TEST_DEVICE", "cpu:1,2,3,4");
}

TEST(heat_gives_the_same_bits_and_pictures_however_it_is_cut) {
    use_discrete_cpus();
    const char *cuts[][2] = {{"1", "1"}, {"1", "2"}, {"1", "4"}, {"2", "1"}, {"4", "1"}, {"3", "2"}};
    const char *checksum = NULL, *first_picture = NULL;
    for (size_t i = 0, size; i < COUNT_OF(cuts); i++) {
        const char *folder = test_folder();
        outcome ended = heat(cuts[i][0], cuts[i][1], "25", "10", folder);
        const char *picture = test_read_file(test_format("%s/heat-00020.pgm", folder), &size);
        if (!i) checksum = value_of(ended, "checksum"), first_picture = picture;
        CHECK_NEAR(number_of(ended, "error"), 0, 1e-14);
        CHECK_TEXT(value_of(ended, "checksum"), checksum);
        CHECK_EQ(size, strlen("P5\n101 101\n255\n") + 101 * 101);
        CHECK_BYTES(picture, first_picture, size);
        CHECK_NEAR((unsigned char)picture[size - 101 * 101 / 2 - 1], 255 / 1.3, 2); /* the middle is still near 0.7 */
        CHECK(access(test_format("%s/heat-00025.pgm", folder), F_OK) != 0);
    }
}

/* In cells, by the first rank, in the steps that a longer run adds. */
static double moved_in_a_step(const char *ranks, const char *devices, const char *every) {
    double longer = number_of(heat(ranks, devices, "40", every, test_folder()), "bytes moved");
    return (longer - number_of(heat(ranks, devices, "20", every, test_folder()), "bytes moved")) / 20 / sizeof(double);
}

TEST(heat_moves_only_its_halos_between_pictures) {
    use_discrete_cpus();
    /* Each of four inner edges of a quarter, with their corners, leaves one device and enters another. */
    double halos = 2 * (4 * 101 + 4), moved = moved_in_a_step("1", "4", "0");
    CHECK(moved >= 4 * 101 && moved <= halos);
    CHECK(moved_in_a_step("1", "4", "10") <= halos + 101 * 101 / 10.0);
    CHECK_NEAR(moved_in_a_step("4", "1", "0"), 2 * (50 + 50), 1); /* its two edges share a corner */
}

DEVICE_TEST(heat_runs_on_two_ranks) {
    CHECK_NEAR(number_of(heat("2", "1", "12", "10", test_folder()), "error"), 0, 1e-14);
}

TEST(heat_reports_a_picture_that_it_cannot_write) {
    REFUSE(1, "cannot write /dev/null/heat-00010.pgm", MPIEXEC, "-n", "1", PROGRAM, "--pictures=/dev/null");
}
