#include "matrix.h"
#include "support/test.h"

#define GENERAL "%%MatrixMarket matrix coordinate real general\n"
#define SYMMETRIC "%%MatrixMarket matrix coordinate real symmetric\n"
#define LOWER "3 3 5\n1 1 4\n2 1 -1\n2 2 5\n3 2 -2\n3 3 6\n"

static void check_reads(const char *text) {
    static const int ROW_START[] = {0, 2, 5, 7}, COLUMN[] = {0, 1, 0, 1, 2, 1, 2};
    static const double VALUE[] = {4, -1, -1, 5, -2, -2, 6};
    matrix a;
    matrix_error error;
    if (!matrix_parse(&a, text, strlen(text), &error)) FAIL("line %zu: %s, in:\n%s", error.line, error.cause, text);
    CHECK_EQ(a.rows, 3);
    CHECK_BYTES(a.row_start, ROW_START, sizeof ROW_START);
    CHECK_BYTES(a.column, COLUMN, sizeof COLUMN);
    CHECK_BYTES(a.value, VALUE, sizeof VALUE);
    matrix_free(&a);
}

static void check_refuses(const char *text, size_t line, const char *cause) {
    matrix a;
    matrix_error error;
    if (matrix_parse(&a, text, strlen(text), &error)) FAIL("this was accepted:\n%s", text);
    CHECK_CONTAINS(error.cause, cause);
    CHECK_EQ(error.line, line);
}

TEST(every_layout_gives_the_same_matrix) {
    check_reads(SYMMETRIC LOWER);
    check_reads(SYMMETRIC "3 3 5\n3 3 6\n2 3 -2\n1 2 -1\n2 2 5\n1 1 4\n");
    check_reads(SYMMETRIC "3 3 5\n1 1 4\n1 2 -1\n2 2 5\n3 2 -2\n3 3 6\n");
    check_reads(GENERAL "3 3 8\n1 1 4\n2 1 -1\n1 2 -1\n2 2 5\n3 2 -2\n2 3 -2\n3 3 6\n1 3 0\n");
    check_reads("%%MatrixMarket matrix coordinate integer symmetric\n" LOWER);
    check_reads("%%MatrixMarket matrix array real general\n3 3\n4\n-1\n0\n-1\n5\n-2\n0\n-2\n6\n");
    check_reads("%%MatrixMarket matrix array integer symmetric\n3 3\n4 -1 0\n5 -2\n6\n");
}

TEST(files_are_read_as_editors_and_fortran_write_them) {
    check_reads("%%matrixmarket MATRIX Coordinate REAL Symmetric\n" LOWER);
    check_reads("%%MatrixMarket\xc2\xa0matrix coordinate real symmetric\xc2\xa0\n" LOWER);
    check_reads("\xef\xbb\xbf" SYMMETRIC LOWER);
    check_reads("\n%MatrixMarket matrix coordinate double symmetric  \n" LOWER);
    check_reads(SYMMETRIC "3 3 5\r\n1 1 4\r\n2 1 -1\r2 2 5\r\n3 2 -2\r\n3 3 6");
    check_reads(SYMMETRIC "% caf\xe9\n\n  3\t3\t5\n\n1 1 4 % first\n%\n\t2 1 -1 \n2 2 5\n3 2 -2\n3 3 6\n\n% end\n");
    check_reads(SYMMETRIC "3 3 5\n1 1 0.4D+01\n2 1 -10.d-1\n2 2 +.5E1\n3 2 -0.2+001\n003 +3 6.\n");
}

TEST(repeated_entries_are_summed) {
    check_reads(SYMMETRIC "3 3 8\n1 1 5\n2 1 -0.25\n2 2 5\n3 2 -2\n3 3 6\n2 1 -0.75\n1 1 -2\n1 1 1\n");
}

TEST(every_cut_of_a_file_is_refused) {
    const char *whole = SYMMETRIC LOWER;
    matrix a;
    matrix_error error;
    for (size_t size = 0; size < strlen(whole) - 1; size++) CHECK(!matrix_parse(&a, whole, size, &error));
    check_refuses(SYMMETRIC "3 3 5\n1 1 4\n2 1 -1\n", 4, "truncated after 2 of 5 entries");
    check_refuses(SYMMETRIC "3 3 5\r\n1 1 4\r\n2 1", 4, "truncated where a value was expected");
    check_refuses(SYMMETRIC "% nothing more\n", 2, "truncated where a number of rows");
}

TEST(other_kinds_of_file_are_named) {
    check_refuses("", 0, "empty");
    check_refuses(LOWER, 1, "not a Matrix Market file");
    check_refuses("\x1f\x8b\x08", 1, "compressed");
    check_refuses("\xff\xfe%", 1, "UTF-16");
    check_refuses("%%MatrixMarket matrix coordinate pattern symmetric\n", 1, "\"pattern\", but must be real");
    check_refuses("%%MatrixMarket matrix coordinate complex hermitian\n", 1, "\"complex\", but must be real");
    check_refuses("%%MatrixMarket matrix coordinate real skew-symmetric\n", 1, "\"skew-symmetric\"");
}

TEST(a_faulty_line_is_named) {
    check_refuses(GENERAL "2 2 2\n0 0 1\n", 3, "a row from 1 to 2, but found \"0\"");
    check_refuses(GENERAL "2 2 2\n1 1 1\n2 3 1\n", 4, "a column from 1 to 2, but found \"3\"");
    check_refuses(GENERAL "1 1 1\n1 1 1,5\n", 3, "a finite number, but found \"1,5\"");
    check_refuses(GENERAL "1 1 1\n1 1 nan\n", 3, "a finite number");
    check_refuses(GENERAL "1 1 1\n1 1 1e999\n", 3, "a finite number");
    check_refuses(GENERAL "1 1 1\n1 1 2-1\n", 3, "a finite number");
    check_refuses(GENERAL "1 1 1\n1 1\n1\n", 3, "line ends where a value");
    check_refuses(GENERAL "1 1 1\n1 1 1 0\n", 3, "unexpected \"0\"");
    check_refuses(GENERAL "1 1 1\n1 1 1\n1 1 1\n", 4, "more than the 1 entries");
    check_refuses(GENERAL "1 1 2\n1 1 1e308\n1 1 1e308\n", 4, "overflows");
    check_refuses(SYMMETRIC "2 2 4\n1 1 4\n2 1 1\n1 2 1\n2 2 4\n", 5, "also in the other triangle, on line 4");
}

TEST(a_matrix_that_does_not_suit_the_method_is_refused) {
    check_refuses(GENERAL "2 3 1\n", 2, "not square: it has 2 rows and 3 columns");
    check_refuses(GENERAL LOWER, 4, "not symmetric: entry (2, 1) is -1, but (1, 2) is 0");
    check_refuses(SYMMETRIC "2 2 2\n1 1 1\n2 2 -3\n", 4, "not positive definite: diagonal entry (2, 2) is -3");
    check_refuses(SYMMETRIC "2 2 3\n1 1 1\n2 1 2\n2 2 1\n", 4, "not positive definite: entry (2, 1) is 2");
}

TEST(claimed_sizes_cost_no_memory) {
    check_refuses(GENERAL "1000000000 1000000000 1\n1 1 1\n", 0, "row 2 has no diagonal entry");
    check_refuses(GENERAL "9 9 2000000000\n1 1 1\n", 3, "truncated after 1 of 2000000000");
    check_refuses(GENERAL "99999999999999999999 1 1\n", 2, "a number of rows from 1 to");
}
