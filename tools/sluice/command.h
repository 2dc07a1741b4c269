/* The subcommands of `sluice`. Each is one file that defines a `command`, and main.c lists them. */
#ifndef SLUICE_TOOLS_COMMAND_H
#define SLUICE_TOOLS_COMMAND_H

#include "base/error.h"

enum { EXIT_USAGE = 2 }; /* beside EXIT_SUCCESS and EXIT_FAILURE */

typedef struct command {
    const char *name, *synopsis, *summary, *details;
    /* Takes the arguments after the name, which do not include --help, and gives the exit status. */
    int (*run)(int count, char **arguments);
    bool starts_program; /* its later arguments are that one's, so only the first can ask for help */
} command;

extern const command compile_command, devices_command, report_command, run_command;

/* These print to stderr, and give EXIT_USAGE and EXIT_FAILURE. The second prints the error message. */
int misuse(const command *misused, const char *format, ...) PRINTF_LIKE(2);
int report_failure(const command *failed);

#endif
