/* The `sluice` command: finds the subcommand, and gives its help. */
#include "command.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const command *const COMMANDS[] = {&run_command, &devices_command, &compile_command, &report_command, NULL};

static void print_usage(FILE *to, const command *used) {
    fprintf(to, "usage: sluice %s%s%s\n", used->name, *used->synopsis ? " " : "", used->synopsis);
}

static void print_overview(FILE *to) {
    fprintf(to, "usage: sluice COMMAND [ARGUMENT...] | --help | --version\n\n");
    for (size_t i = 0; COMMANDS[i]; i++) fprintf(to, "  %-9s %s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
    fprintf(to, "\n`sluice COMMAND --help` says more.\n");
}

int misuse(const command *misused, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "sluice %s: ", misused->name);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    print_usage(stderr, misused);
    return EXIT_USAGE;
}

int report_failure(const command *failed) {
    fprintf(stderr, "sluice %s: %s\n", failed->name, error_message());
    return EXIT_FAILURE;
}

static bool asks_for_help(const char *argument) {
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static int run(const command *chosen, int count, char **arguments) {
    for (int i = 0; i < count && !(i && chosen->starts_program); i++) {
        if (!asks_for_help(arguments[i])) continue;
        print_usage(stdout, chosen);
        printf("\n%s\n%s", chosen->summary, chosen->details);
        return EXIT_SUCCESS;
    }
    return chosen->run(count, arguments);
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    if (asks_for_help(argv[1]) || strcmp(argv[1], "help") == 0) {
        print_overview(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("sluice %s\n", slc_version());
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; COMMANDS[i]; i++)
        if (strcmp(argv[1], COMMANDS[i]->name) == 0) return run(COMMANDS[i], argc - 2, argv + 2);
    fprintf(stderr, "sluice: there is no command \"%s\"\n", argv[1]);
    print_overview(stderr);
    return EXIT_USAGE;
}

int main(int argc, char **argv) {
    int status = dispatch(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout)) return status;
    fprintf(stderr, "sluice: cannot write the output: %s\n", strerror(errno));
    return EXIT_FAILURE;
}
