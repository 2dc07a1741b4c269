#include "outcome.h"

#include <math.h>
#include <unistd.h>

#define SYMMETRIC "%%MatrixMarket matrix coordinate real symmetric\n"

/* References are SciPy's, by the same method; its direct solver gives the same norms. */
static void check_solution(outcome solved, int rows, int iterations, double norm) {
    CHECK_EQ(number_of(solved, "rows"), rows);
    CHECK_NEAR(number_of(solved, "iterations"), iterations, 0.1 * iterations);
    CHECK_NEAR(number_of(solved, "norm"), norm, 1e-6 * norm);
    CHECK_NEAR(number_of(solved, "residual"), 0, 2e-8);
}

static const char *real_matrix(const char *name) {
    const char *folder = getenv("SLUICE_MATRICES");
    const char *places[] = {folder ? folder : CHECKOUT "/../shared/matrices", CHECKOUT "/shared/matrices"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *path = test_format("%s/%s.mtx", places[i], name);
        if (access(path, R_OK) == 0) return path;
    }
    SKIP("no matrices: set SLUICE_MATRICES to a folder with 1138_bus, bcsstk09 and bcsstk13 from SuiteSparse");
}

DEVICE_TEST(solves_real_matrices_as_scipy_does) {
    check_solution(SUCCEED(PROGRAM, real_matrix("1138_bus")), 1138, 1043, 9.573843125e+03);
    check_solution(SUCCEED(PROGRAM, real_matrix("bcsstk09")), 1083, 187, 1.911093584e-03);
    check_solution(SUCCEED(PROGRAM, real_matrix("bcsstk13")), 2003, 1508, 5.755180271e-03);
}

DEVICE_TEST(the_solution_depends_neither_on_checks_nor_on_a_graph) {
    const char *ways[][2] = {{"--check-every=1"}, {"--check-every=1000"}, {"--check-every=7", "--graph"}};
    const char *path = test_format("%s/x.mtx", test_folder()), *first = NULL;
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        outcome solved = SUCCEED(PROGRAM, "--poisson", "70", "--solution", path, ways[i][0], ways[i][1]);
        check_solution(solved, 4900, 131, 1.476550814e+04);
        const char *solution = test_format("%s %s", value_of(solved, "iterations"), test_read_file(path, NULL));
        if (first) CHECK(strcmp(solution, first) == 0);
        first = solution;
    }
}

DEVICE_TEST(an_indefinite_matrix_is_found_out) {
    const char *path = file_holding("a.mtx", SYMMETRIC "3 3 6\n1 1 1\n2 2 1\n3 3 2\n2 1 .9\n3 1 1.2\n3 2 -1.2\n");
    CHECK_TEXT(REFUSE(1, "a.mtx: the matrix is not positive definite: iteration", PROGRAM, path).out, "");
}

TEST(an_exact_solution_survives_further_iterations) {
    const char *path = file_holding("a.mtx", SYMMETRIC "2 2 2\n1 1 2\n2 2 4\n"), *x = test_format("%s.x", path);
    outcome solved = SUCCEED(PROGRAM, path, "--solution", x);
    CHECK_TEXT(value_of(solved, "iterations"), "1");
    CHECK_TEXT(value_of(solved, "norm"), "5.590169944e-01");
    CHECK_TEXT(test_read_file(x, NULL), "%%MatrixMarket matrix array real general\n2 1\n0.5\n0.25\n");
}

TEST(a_matrix_too_ill_conditioned_does_not_converge) {
    enum { N = 700 }; /* fourth differences, whose condition grows as N^4 */
    char *text = test_memory(64 * N), *end = text + sprintf(text, "%s%d %d %d\n", SYMMETRIC, N, N, 3 * N - 3);
    for (int i = 1; i <= N; i++)
        for (int k = 0; k < 3 && k < i; k++) end += sprintf(end, "%d %d %d\n", i, i - k, (int[]){6, -4, 1}[k]);
    REFUSE(1, "no convergence: the residual is", PROGRAM, file_holding("a.mtx", text));
}

TEST(only_the_matrix_the_checks_and_x_are_moved) {
    test_setenv("SLUICE_TEST_DEVICE", "cpu:1");
    outcome solved = SUCCEED(PROGRAM, "--poisson", "32", "--check-every", "10");
    CHECK_CONTAINS(value_of(solved, "device"), "cpu:1");
    double checks = floor(number_of(solved, "iterations") / 10) + 1, entries = 5 * 1024 - 4 * 32;
    CHECK_EQ(number_of(solved, "bytes moved"), 12 * entries + 4 * 1025 + 8 * 1024 + 32 * checks + 8 * 1024);
    CHECK_GE(number_of(solved, "commands"), 20 * checks);
    CHECK_LE(number_of(solved, "replayed"), number_of(solved, "commands"));
    CHECK_GE(number_of(solved, "submissions"), checks);
    CHECK(number_of(solved, "us/iteration") > 0);
}

TEST(a_faulty_file_gets_its_cause_and_line) {
    REFUSE(1, "cut.mtx:3: the file is truncated", PROGRAM, file_holding("cut.mtx", SYMMETRIC "2 2 2\n1 1 2\n"));
    REFUSE(1, "missing.mtx: cannot open it: No such file", PROGRAM, "missing.mtx");
    REFUSE(1, "cannot read it: Is a directory", PROGRAM, test_folder());
    REFUSE(1, "/dev/full: cannot write it: No space", PROGRAM, "--poisson", "2", "--solution", "/dev/full");
}

TEST(a_faulty_command_line_gets_the_usage) {
    REFUSE(2, "expected one matrix", PROGRAM);
    REFUSE(2, "but found 2\nusage: cg", PROGRAM, "a.mtx", "--poisson", "3");
    REFUSE(2, "--poisson is \"0\", but must be a whole number from 1", PROGRAM, "--poisson", "0");
    REFUSE(2, "--check-every is \"2x\"", PROGRAM, "--poisson", "3", "--check-every", "2x");
    REFUSE(2, "--solution needs a value", PROGRAM, "--poisson", "3", "--solution");
    REFUSE(2, "unknown argument \"--poison\"", PROGRAM, "--poison", "3");
    CHECK_CONTAINS(SUCCEED(PROGRAM, "--help").out, "--check-every K");
}

TEST(a_selector_that_matches_nothing_is_named) {
    test_setenv("SLUICE_TEST_DEVICE", "cpu:7");
    REFUSE(1, "cpu:7", PROGRAM, "--poisson", "3");
}
