/* `sluice compile`: runs the front end and one emitter on a file. */
#include "command.h"

#include "lang/lang.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const TARGETS[] = {
    [LANG_CPU] = "cpu", [LANG_CUDA] = "cuda", [LANG_HIP] = "hip", [LANG_OPENCL] = "opencl"};

typedef struct request {
    const char *path, *kernel;
    lang_target target;
    text flags;
} request;

/* The flags travel as one string, in which an argument must stay one word whatever it holds. */
static void add_flag(text *flags, const char *argument) {
    text_add(flags, " \"");
    for (const char *c = argument; *c; c++) {
        if (*c == '"' || *c == '\\') text_add(flags, "\\");
        text_add_bytes(flags, c, 1);
    }
    text_add(flags, "\"");
}

/* Whether the argument at `*at` is this option. Its value follows an `=` or is the next argument, if there is one. */
static bool take_option(char **arguments, int *at, const char *name, const char **value) {
    const char *argument = arguments[*at];
    size_t length = strlen(name);
    if (strncmp(argument, name, length) != 0 || (argument[length] && argument[length] != '=')) return false;
    *value = argument[length] ? argument + length + 1 : arguments[++*at];
    return true;
}

static int read_request(int count, char **arguments, request *wanted) {
    const char *target = TARGETS[LANG_CPU];
    for (int i = 0; i < count; i++) {
        const char *argument = arguments[i];
        if (take_option(arguments, &i, "--target", &target) ||
            take_option(arguments, &i, "--kernel", &wanted->kernel)) {
        } else if (strncmp(argument, "--", 2) == 0) {
            return misuse(&compile_command, "unknown option \"%s\"", argument);
        } else if (argument[0] == '-' && argument[1]) {
            add_flag(&wanted->flags, argument);
            if (strchr("DIU", argument[1]) && !argument[2] && ++i < count) add_flag(&wanted->flags, arguments[i]);
        } else if (wanted->path) {
            return misuse(&compile_command, "expected one file, but found \"%s\" and \"%s\"", wanted->path, argument);
        } else {
            wanted->path = argument;
        }
        if (i == count) return misuse(&compile_command, "%s needs a value", argument);
    }
    for (wanted->target = LANG_CPU; wanted->target <= LANG_OPENCL; wanted->target++)
        if (strcmp(target, TARGETS[wanted->target]) == 0) return EXIT_SUCCESS;
    return misuse(&compile_command, "the target is \"%s\", but must be cpu, cuda, hip or opencl", target);
}

static slc_status emit(const request *wanted, const lang_module *module, text *code) {
    lang_emit_options options = {.target = wanted->target};
    for (size_t i = 0; wanted->kernel && i < lang_kernel_count(module); i++)
        if (strcmp(lang_kernel_at(module, i)->name, wanted->kernel) == 0) options.only = lang_kernel_at(module, i);
    if (wanted->kernel && !options.only)
        return fail(SLC_INVALID, "%s has no kernel \"%s\"", wanted->path, wanted->kernel);
    return lang_emit(module, &options, code);
}

/* By its magic number, in either byte order. */
static bool is_spirv(const text *source) {
    return source->size >= 4 &&
           (!memcmp(source->data, "\x03\x02\x23\x07", 4) || !memcmp(source->data, "\x07\x23\x02\x03", 4));
}

static int compile(const request *wanted) {
    bool is_piped = strcmp(wanted->path, "-") == 0;
    text source = {0}, code = {0};
    lang_module *module = NULL;
    slc_status status =
        wanted->flags.failed ? fail_no_memory() : text_add_file(&source, is_piped ? "/dev/stdin" : wanted->path);
    if (!status)
        status = lang_compile_for(&(lang_source){text_string(&source), source.size, is_piped ? NULL : wanted->path,
                                                 .flags = text_string(&wanted->flags), .is_spirv = is_spirv(&source)},
                                  lang_features_of(wanted->target), &module);
    if (!status) fputs(lang_log(module), stderr);
    if (!status) status = emit(wanted, module, &code);

    if (!status)
        fputs(text_string(&code), stdout);
    else if (status == SLC_BUILD_FAILED || status == SLC_LIMIT) /* bare, for editors to parse */
        fprintf(stderr, "%s\n", error_message());
    else
        report_failure(&compile_command);
    if (module) lang_free(module);
    text_free(&source);
    text_free(&code);
    return status ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(int count, char **arguments) {
    request wanted = {0};
    int status = read_request(count, arguments, &wanted);
    if (status == EXIT_SUCCESS) status = wanted.path ? compile(&wanted) : misuse(&compile_command, "expected a file");
    text_free(&wanted.flags);
    return status;
}

const command compile_command = {
    "compile",
    "[--target cpu|cuda|hip|opencl] [--kernel NAME] [FLAG...] FILE.cl",
    "Prints the code that a back end would compile for a file of OpenCL C or SPIR-V.",
    "It needs no device or driver. A faulty file gets diagnostics and exit status 1.\n"
    "\n"
    "  --target T     the back end (default cpu)\n"
    "  --kernel NAME  only that kernel\n"
    "  FLAG           -D NAME[=VALUE], -I FOLDER or -cl-*, as in slc_source.flags\n"
    "  FILE.cl        the source, or - for standard input\n",
    .run = run,
};
