/* The test harness. A program is a set of cases that register themselves:
 *
 *     TEST(empty_text_has_no_length) { CHECK_EQ(text.length, 0); }
 *
 * A TEST runs once. A DEVICE_TEST runs in every configuration, on the device that SLUICE_TEST_DEVICE
 * names (see fixture.h). A failed check prints what it found and ends its case.
 *
 *     program                runs every case
 *     program NAME...        runs those; a name that ends in * is a prefix
 *     program --device       runs every DEVICE_TEST
 *     program --list         prints "once NAME" or "device NAME" for each case
 *
 * Cases that match SLUICE_TEST_LEAVE_OUT, a pattern such as "@(*large*|*evict*)", are not run.
 * It exits with 1 if a case failed, with 77 if all were skipped, and otherwise with 0. */
#ifndef SLUICE_TESTS_TEST_H
#define SLUICE_TESTS_TEST_H

#include <sluice.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

typedef struct test_case {
    const char *name;
    void (*run)(void);
    bool on_device;
    struct test_case *next;
} test_case;

void test_register(test_case *added);
/* What `main` does, for a program that needs a `main` of its own. */
int test_main(int argc, char **argv);

#define TEST_CASE(name, on_device)                                                                                     \
    static void name(void);                                                                                            \
    __attribute__((constructor)) static void register_##name(void) {                                                   \
        static test_case entry = {#name, name, on_device, NULL};                                                       \
        test_register(&entry);                                                                                         \
    }                                                                                                                  \
    static void name(void)
#define TEST(name) TEST_CASE(name, false)
#define DEVICE_TEST(name) TEST_CASE(name, true)

/* ---- Ending a case. Checks may be made on any thread; one that fails off the main thread ends the program. ---- */

_Noreturn void test_fail(const char *file, int line, const char *format, ...) __attribute__((format(printf, 3, 4)));
_Noreturn void test_skip(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define FAIL(...) test_fail(__FILE__, __LINE__, __VA_ARGS__)
/* Prints "SKIP name: reason". A reason that only a GPU would remove starts with "no GPU". */
#define SKIP(...) test_skip(__VA_ARGS__)

#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s is false", #condition))

/* Compares integers of any type as long long. */
#define CHECK_THAT(left, relation, right)                                                                              \
    do {                                                                                                               \
        long long left_value = (long long)(left), right_value = (long long)(right);                                    \
        if (!(left_value relation right_value))                                                                        \
            FAIL("%s %s %s is false: %lld against %lld", #left, #relation, #right, left_value, right_value);           \
    } while (0)
#define CHECK_EQ(found, expected) CHECK_THAT(found, ==, expected)
#define CHECK_NE(found, other) CHECK_THAT(found, !=, other)
#define CHECK_LT(found, bound) CHECK_THAT(found, <, bound)
#define CHECK_LE(found, bound) CHECK_THAT(found, <=, bound)
#define CHECK_GT(found, bound) CHECK_THAT(found, >, bound)
#define CHECK_GE(found, bound) CHECK_THAT(found, >=, bound)

#define CHECK_NEAR(found, expected, tolerance) test_near(__FILE__, __LINE__, #found, found, expected, tolerance)
#define CHECK_TEXT(found, expected) test_text(__FILE__, __LINE__, #found, found, expected, true)
#define CHECK_CONTAINS(found, part) test_text(__FILE__, __LINE__, #found, found, part, false)
#define CHECK_BYTES(found, expected, size) test_bytes(__FILE__, __LINE__, #found, found, expected, size)

#define CHECK_STATUS(call, expected) test_status(__FILE__, __LINE__, #call, call, expected, "")
#define CHECK_OK(call) test_status(__FILE__, __LINE__, #call, call, SLC_OK, "")
/* The call gives that status, and slc_last_error() holds `words`. */
#define CHECK_ERROR(call, expected, words) test_status(__FILE__, __LINE__, #call, call, expected, words)

void test_near(const char *file, int line, const char *what, double found, double expected, double tolerance);
void test_text(const char *file, int line, const char *what, const char *found, const char *expected, bool whole);
void test_bytes(const char *file, int line, const char *what, const void *found, const void *expected, size_t size);

static inline void test_status(const char *file, int line, const char *call, slc_status found, slc_status expected,
                               const char *words) {
    if (found != expected)
        test_fail(file, line, "%s\n  gave %s, not %s\n  last error: %s", call, slc_status_name(found),
                  slc_status_name(expected), slc_last_error());
    if (*words) test_text(file, line, "slc_last_error()", slc_last_error(), words, false);
}

/* ---- What lasts until the case ends. For the main thread only. ---- */

/* Calls `function` once the case has passed or skipped, the latest first. */
void test_defer(void (*function)(void *data), void *data);
/* Zeroed memory, aligned to 256 bytes. It is freed after everything deferred has run. */
void *test_memory(size_t size);
char *test_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Sets a variable, or with NULL unsets it. */
void test_setenv(const char *name, const char *value);
/* A new private folder, removed with what it holds. */
const char *test_folder(void);
void test_write_file(const char *path, const char *contents);
/* The file's bytes and a NUL. `size` may be NULL. */
char *test_read_file(const char *path, size_t *size);

/* ---- Time ---- */

uint64_t test_now(void); /* ns of CLOCK_MONOTONIC */
void test_sleep_ms(unsigned milliseconds);
/* A case that runs for longer ends the program. The default is SLUICE_TEST_SECONDS, else 120; 0 is no limit. */
void test_time_limit(unsigned seconds);

#endif
