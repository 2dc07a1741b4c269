#include "support/test.h"

#include <fnmatch.h>
#include <ftw.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <time.h>
#include <unistd.h>

typedef enum outcome { PASSED, FAILED, SKIPPED, OUTCOMES } outcome;

typedef struct deferred {
    void (*function)(void *data);
    void *data;
    struct deferred *next;
} deferred;

/* All of these belong to the main thread. */
static test_case *cases, **cases_end = &cases;
static const char *running = "";
static pthread_t main_thread;
static jmp_buf case_end;
static deferred *calls, *variables, *blocks;

void test_register(test_case *added) {
    *cases_end = added;
    cases_end = &added->next;
}

static _Noreturn void end_case(outcome result) {
    fflush(stdout);
    if (*running && pthread_equal(pthread_self(), main_thread)) longjmp(case_end, result);
    _exit(result == SKIPPED ? 77 : 1);
}

void test_fail(const char *file, int line, const char *format, ...) {
    va_list values;
    va_start(values, format);
    printf("FAIL %s: %s:%d: ", running, file, line);
    vprintf(format, values);
    putchar('\n');
    va_end(values);
    end_case(FAILED);
}

void test_skip(const char *format, ...) {
    va_list values;
    va_start(values, format);
    printf("SKIP %s: ", running);
    vprintf(format, values);
    putchar('\n');
    va_end(values);
    end_case(SKIPPED);
}

void test_near(const char *file, int line, const char *what, double found, double expected, double tolerance) {
    if (found != expected && !(fabs(found - expected) <= tolerance))
        test_fail(file, line, "%s is %.17g, not within %g of %.17g", what, found, tolerance, expected);
}

void test_text(const char *file, int line, const char *what, const char *found, const char *expected, bool whole) {
    if (found && (whole ? strcmp(found, expected) == 0 : strstr(found, expected) != NULL)) return;
    test_fail(file, line, "%s is \"%s\",\n  which %s \"%s\"", what, found ? found : "(null)",
              whole ? "is not" : "lacks", expected);
}

void test_bytes(const char *file, int line, const char *what, const void *found, const void *expected, size_t size) {
    const unsigned char *left = found, *right = expected;
    if (size == 0 || memcmp(left, right, size) == 0) return;
    size_t first = 0;
    while (first < size - 1 && left[first] == right[first]) first++;
    test_fail(file, line, "byte %zu of %s is 0x%02x, not 0x%02x", first, what, left[first], right[first]);
}

static void push(deferred **list, void (*function)(void *data), void *data) {
    deferred *added = malloc(sizeof *added);
    CHECK(added);
    *added = (deferred){function, data, *list};
    *list = added;
}

static void run_list(deferred **list) {
    while (*list) {
        deferred first = **list;
        free(*list);
        *list = first.next;
        first.function(first.data);
    }
}

void test_defer(void (*function)(void *data), void *data) { push(&calls, function, data); }

void *test_memory(size_t size) {
    void *memory = NULL;
    CHECK_EQ(posix_memalign(&memory, 256, size ? size : 1), 0);
    push(&blocks, free, memory);
    return memset(memory, 0, size);
}

char *test_format(const char *format, ...) {
    char *text = NULL;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    CHECK_GE(length, 0);
    push(&blocks, free, text);
    return text;
}

/* `saved` is "NAME=value", or "NAME" for a variable that was not set. */
static void restore_variable(void *saved) {
    char *equals = strchr(saved, '=');
    if (equals) {
        *equals = '\0';
        setenv(saved, equals + 1, 1);
    } else {
        unsetenv(saved);
    }
}

void test_setenv(const char *name, const char *value) {
    const char *old = getenv(name);
    push(&variables, restore_variable, test_format("%s%s%s", name, old ? "=" : "", old ? old : ""));
    CHECK_EQ(value ? setenv(name, value, 1) : unsetenv(name), 0);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void *path) { nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS); }

const char *test_folder(void) {
    const char *parent = getenv("TMPDIR");
    char *path = test_format("%s/sluice-test-XXXXXX", parent && *parent ? parent : "/tmp");
    CHECK(mkdtemp(path));
    test_defer(remove_folder, path);
    return path;
}

void test_write_file(const char *path, const char *contents) {
    FILE *file = fopen(path, "wb");
    if (!file) FAIL("cannot write %s", path);
    CHECK_GE(fputs(contents, file), 0);
    CHECK_EQ(fclose(file), 0);
}

char *test_read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file) FAIL("cannot read %s", path);
    CHECK_EQ(fseek(file, 0, SEEK_END), 0);
    long length = ftell(file);
    CHECK_GE(length, 0);
    rewind(file);
    char *contents = test_memory((size_t)length + 1);
    CHECK_EQ(fread(contents, 1, (size_t)length, file), length);
    fclose(file);
    if (size) *size = (size_t)length;
    return contents;
}

uint64_t test_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

void test_sleep_ms(unsigned milliseconds) {
    struct timespec left = {milliseconds / 1000, (long)(milliseconds % 1000) * 1000000};
    while (nanosleep(&left, &left) != 0) continue;
}

void test_time_limit(unsigned seconds) { alarm(seconds); }

static void time_is_up(int signal_number) {
    (void)signal_number;
    const char *parts[] = {"FAIL ", running, ": out of time\n"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (write(STDOUT_FILENO, parts[i], strlen(parts[i])) < 0) break;
    _exit(1);
}

static outcome attempt(void (*function)(void)) {
    switch (setjmp(case_end)) {
    case 0: function(); return PASSED;
    case SKIPPED: return SKIPPED;
    default: return FAILED;
    }
}

static void run_deferred_calls(void) { run_list(&calls); }

static outcome run_case(const test_case *one) {
    const char *seconds = getenv("SLUICE_TEST_SECONDS");
    uint64_t start = test_now();
    running = one->name;
    test_time_limit(seconds ? (unsigned)strtoul(seconds, NULL, 10) : 120);
    outcome result = attempt(one->run);
    if (result != FAILED && attempt(run_deferred_calls) == FAILED) result = FAILED;
    run_list(&variables);
    /* After a failure, commands may still use this memory, and a release may never return. */
    if (result == FAILED) calls = blocks = NULL;
    run_list(&blocks);
    test_time_limit(0);
    if (result == PASSED) printf("ok   %s (%.0f ms)\n", one->name, (double)(test_now() - start) / 1e6);
    running = "";
    return result;
}

static bool is_left_out(const test_case *one) {
    const char *patterns = getenv("SLUICE_TEST_LEAVE_OUT");
    return patterns && fnmatch(patterns, one->name, FNM_EXTMATCH) == 0;
}

static bool matches(const test_case *one, const char *pattern) {
    size_t length = strlen(pattern);
    if (strcmp(pattern, "--device") == 0) return one->on_device;
    if (length && pattern[length - 1] == '*') return strncmp(one->name, pattern, length - 1) == 0;
    return strcmp(one->name, pattern) == 0;
}

int test_main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--list") == 0) {
        for (const test_case *one = cases; one; one = one->next)
            printf("%s %s\n", one->on_device ? "device" : "once", one->name);
        return 0;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    main_thread = pthread_self();
    /* compute-sanitizer listens to NVTX, for which the library would leave its usual paths. */
    if (getenv("SLUICE_TEST_COMPUTE_SANITIZER")) unsetenv("NVTX_INJECTION64_PATH");
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = time_is_up}, NULL);

    unsigned totals[OUTCOMES] = {0};
    for (const test_case *one = cases; one; one = one->next) {
        bool wanted = argc == 1;
        for (int i = 1; i < argc; i++) wanted |= matches(one, argv[i]);
        if (wanted && !is_left_out(one)) totals[run_case(one)]++;
    }
    unsigned total = totals[PASSED] + totals[FAILED] + totals[SKIPPED];
    if (total == 0) {
        fprintf(stderr, "%s: no case matches; --list names them\n", argv[0]);
        return 2;
    }
    if (total > 1) printf("%u passed, %u failed, %u skipped\n", totals[PASSED], totals[FAILED], totals[SKIPPED]);
    if (totals[FAILED]) _exit(1); /* What a failed case left behind is no news to a leak checker. */
    return totals[PASSED] ? 0 : 77;
}
