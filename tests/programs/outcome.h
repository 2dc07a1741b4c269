/* Runs a program on the device under test, with no shell, and keeps what it printed until the case ends. */
#ifndef SLUICE_TESTS_OUTCOME_H
#define SLUICE_TESTS_OUTCOME_H

#include "support/test.h"

typedef struct outcome {
    int status; /* of its exit */
    const char *out, *err;
} outcome;

/* `arguments` ends in NULL. A program that a signal ends fails the case. */
outcome run_program(const char *const *arguments);
#define RUN(...) run_program((const char *[]){__VA_ARGS__, NULL})
/* These fail the case, unless the program succeeds, or exits with `status` having printed `words` to stderr. */
#define SUCCEED(...) expect_exit(__FILE__, __LINE__, RUN(__VA_ARGS__), 0, "")
#define REFUSE(status, words, ...) expect_exit(__FILE__, __LINE__, RUN(__VA_ARGS__), status, words)
outcome expect_exit(const char *file, int line, outcome ended, int status, const char *words);

/* From the `key: value` line of the output. */
const char *value_of(outcome ended, const char *key);
double number_of(outcome ended, const char *key);

/* The path of a new file. */
const char *file_holding(const char *name, const char *contents);

#endif
