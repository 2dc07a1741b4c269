/* Build flags, as clBuildProgram takes them. */
#include "base/words.h"
#include "lang/compiler.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static _Noreturn void refuse(compiler *c, const char *flag, const char *why) {
    escape_with(&c->escape, fail(SLC_INVALID, "the build flag \"%s\" %s", flag, why));
}

static char *next_word(compiler *c, char **rest) {
    char *word;
    slc_status status = words_take(rest, &word);
    if (status) escape_with(&c->escape, status);
    return word;
}

static void add_macro(compiler *c, const char *flag, const char *operand) {
    size_t name_size = strcspn(operand, "=");
    if (!isalpha((unsigned char)*operand) && *operand != '_') refuse(c, flag, "needs a macro's name");
    if (strpbrk(operand, "\r\n")) refuse(c, flag, "has a line break in its value");
    const char *value = operand[name_size] ? operand + name_size + 1 : "1";
    /* The comment keeps a final backslash from joining the next line. */
    text_format(&c->buffer, "#%s %.*s %s /**/\n", flag[1] == 'D' ? "define" : "undef", (int)name_size, operand,
                flag[1] == 'D' ? value : "");
}

static bool is_among(const char *flag, const char *const *list) {
    while (*list && strcmp(flag, *list) != 0) list++;
    return *list;
}

/* Programs pass these when they recognize a device's vendor. They only tune that vendor's compiler. */
static bool is_a_drivers_own(const char *flag) {
    static const char *const prefixes[] = {"-cl-nv-", "-cl-intel-", "-cl-arm-", "-ze-opt-"};
    for (size_t i = 0; i < LENGTH_OF(prefixes); i++)
        if (!strncmp(flag, prefixes[i], strlen(prefixes[i]))) return true;
    return false;
}

static const char SPEC_CONSTANT[] = "-spec-constant=";

static void add_spec_constant(compiler *c, const char *flag) {
    const char *id = flag + strlen(SPEC_CONSTANT);
    char *colon, *end = NULL;
    spec_constant added = {.id = strtoull(id, &colon, 10)};
    if (colon > id && *colon == ':') added.bits = strtoull(colon + 1, &end, 0);
    if (!end || end == colon + 1 || *end) refuse(c, flag, "needs an id and an integer, as in -spec-constant=7:0x2a");
    if (c->spec_constants.count == LIMIT_MEMBERS)
        escape_with(&c->escape, fail(SLC_LIMIT, "past the limit of %d specialization constants", LIMIT_MEMBERS));
    LIST_ADD(&c->scratch, c->spec_constants, added);
}

static void read_option(compiler *c, const char *flag) {
    /* These allow what we need not do. */
    static const char *const harmless[] = {"-cl-opt-disable",
                                           "-cl-mad-enable",
                                           "-cl-no-signed-zeros",
                                           "-cl-unsafe-math-optimizations",
                                           "-cl-finite-math-only",
                                           "-cl-strict-aliasing",
                                           "-cl-kernel-arg-info",
                                           "-cl-uniform-work-group-size",
                                           "-cl-no-subgroup-ifp",
                                           "-O0",
                                           "-O1",
                                           "-O2",
                                           "-O3",
                                           "-g",
                                           NULL};
    static const char *const versions[] = {"-cl-std=CL1.0", "-cl-std=CL1.1", "-cl-std=CL1.2",
                                           "-cl-std=CL2.0", "-cl-std=CL3.0", NULL};
    if (!strcmp(flag, "-cl-fast-relaxed-math"))
        c->fast_math = true;
    else if (!strcmp(flag, "-cl-denorms-are-zero"))
        c->flushes_subnormals = true;
    else if (!strcmp(flag, "-w"))
        c->hides_warnings = true;
    else if (!strcmp(flag, "-Werror"))
        c->warnings_are_errors = true;
    else if (!strcmp(flag, "-cl-fp32-correctly-rounded-divide-sqrt"))
        c->module->needs_rounding = true;
    else if (!strcmp(flag, "-cl-single-precision-constant"))
        c->single_precision_constants = true;
    else if (!strncmp(flag, SPEC_CONSTANT, strlen(SPEC_CONSTANT)))
        add_spec_constant(c, flag);
    else if (is_among(flag, versions))
        c->version = 100 * (flag[strlen(flag) - 3] - '0') + 10 * (flag[strlen(flag) - 1] - '0');
    else if (!is_among(flag, harmless) && !is_a_drivers_own(flag))
        refuse(c, flag, "is not known; expected -D, -U, -I, -w, -Werror or one of OpenCL's -cl- flags");
}

void read_flags(compiler *c, const char *flags) {
    c->version = 120;
    c->include_folders.count = c->spec_constants.count = 0;
    c->fast_math = c->flushes_subnormals = c->single_precision_constants = false;
    c->hides_warnings = c->warnings_are_errors = false;
    char *rest = arena_format(&c->scratch, "%s", flags ? flags : "");
    for (const char *flag; (flag = next_word(c, &rest));) {
        if (flag[0] != '-' || !flag[1] || !strchr("DUI", flag[1])) {
            read_option(c, flag);
            continue;
        }
        const char *operand = flag[2] ? flag + 2 : next_word(c, &rest);
        if (!operand) refuse(c, flag, "needs a value after it");
        if (flag[1] == 'I')
            LIST_ADD(&c->scratch, c->include_folders, operand);
        else
            add_macro(c, flag, operand);
    }
    c->flag_macros = buffer_take(c);
}
