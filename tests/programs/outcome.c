#include "outcome.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

outcome run_program(const char *const *arguments) {
    const char *device = getenv("SLUICE_TEST_DEVICE"), *folder = test_folder();
    test_setenv("ONEAPI_DEVICE_SELECTOR", device ? device : "cpu:*");
    if (device && strcmp(device, "cpu:1") == 0) test_setenv("SLUICE_DISCRETE_CPUS", "1");

    const char *out = test_format("%s/out", folder), *err = test_format("%s/err", folder);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, out, O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, err, O_WRONLY | O_CREAT, 0600);
    pid_t child;
    int status = posix_spawnp(&child, arguments[0], &files, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&files);
    if (status) FAIL("cannot start %s: %s", arguments[0], strerror(status));
    CHECK_EQ(waitpid(child, &status, 0), child);

    outcome ended = {WEXITSTATUS(status), test_read_file(out, NULL), test_read_file(err, NULL)};
    if (!WIFEXITED(status)) FAIL("signal %d ended %s\n%s", WTERMSIG(status), arguments[0], ended.err);
    return ended;
}

outcome expect_exit(const char *file, int line, outcome ended, int status, const char *words) {
    if (strstr(ended.err, "sluice report: this build lacks it")) SKIP("Jansson or zlib was not found");
    /* A sanitizer's exit status may be the expected one. */
    if (ended.status != status || !strstr(ended.err, words) || strstr(ended.err, "Sanitizer"))
        test_fail(file, line, "expected exit status %d and \"%s\", but found %d and:\n%s%s", status, words,
                  ended.status, ended.out, ended.err);
    if (!status) fputs(ended.err, stderr); /* a configuration may be watching for a driver's complaints */
    return ended;
}

const char *value_of(outcome ended, const char *key) {
    const char *start = test_format("\n%s: ", key), *found = strstr(test_format("\n%s", ended.out), start);
    if (!found) FAIL("there is no \"%s\" in:\n%s", key, ended.out);
    found += strlen(start);
    return test_format("%.*s", (int)strcspn(found, "\n"), found);
}

double number_of(outcome ended, const char *key) {
    const char *value = value_of(ended, key);
    char *end;
    double number = strtod(value, &end);
    if (end == value) FAIL("%s is \"%s\", which is not a number", key, value);
    return number;
}

const char *file_holding(const char *name, const char *contents) {
    const char *path = test_format("%s/%s", test_folder(), name);
    test_write_file(path, contents);
    return path;
}
