/* Errors and warnings in clang's form: the place, the line and a caret, then the macros and includes that led there. */
#include "lang/parse/parser.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { SHOWN_COLUMNS = 160, SHOWN_MACROS = 6, SHOWN_ERRORS = 20, SHOWN_WARNINGS = 20, MESSAGE_SIZE = 1024 };

const token *token_site(const token *t) {
    while (t->expanded_at) t = t->expanded_at;
    return t;
}

static bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

static void add_excerpt(text *out, const token *at, const char *severity, const char *message) {
    const source_file *file = at->file;
    uint32_t begin = at->offset, end = at->offset;
    while (begin && file->text[begin - 1] != '\n') begin--;
    while (end < file->size && file->text[end] != '\n') end++;
    for (size_t i = 0; i < file->joins.count; i++) {
        uint32_t join = file->joins.items[i];
        if (join > begin && join <= at->offset) begin = join;
        if (join > at->offset && join < end) end = join;
    }
    text_format(out, "%s:%u:%u: %s: %s\n", file->name, at->line, at->offset - begin + 1, severity, message);

    if (at->offset - begin > SHOWN_COLUMNS) begin = at->offset - SHOWN_COLUMNS / 2;
    if (end - at->offset > SHOWN_COLUMNS) end = at->offset + SHOWN_COLUMNS / 2;
    for (uint32_t i = begin; i < end; i++) {
        unsigned char byte = (unsigned char)file->text[i];
        text_add_bytes(out, (byte < ' ' && byte != '\t') || byte == 0x7f ? "?" : &file->text[i], 1);
    }
    text_add(out, "\n");
    for (uint32_t i = begin; i < at->offset; i++)
        if (!continues_character(file->text[i])) text_add(out, file->text[i] == '\t' ? "\t" : " ");
    text_add(out, "^\n");
}

static void add_includes(text *out, const source_file *file) {
    const token *at = file->included_at;
    if (!at) return;
    add_includes(out, at->file);
    text_format(out, "In file included from %s:%u:\n", at->file->name, at->line);
}

static void add_diagnostic(text *out, const token *at, const char *severity, const char *message) {
    const token *site = token_site(at);
    const char *instruction = site->file->name_line ? site->file->name_line(site->file->origin, site->line) : NULL;
    if (instruction) {
        text_format(out, "%s: %s: %s at byte %#x: %s\n", site->file->name, severity, instruction, site->line, message);
        return;
    }
    add_includes(out, site->file);
    add_excerpt(out, site, severity, message);
    const token *innermost[SHOWN_MACROS];
    size_t count = 0;
    for (; at->expanded_at && count < SHOWN_MACROS; at = at->expanded_at) innermost[count++] = at;
    while (count--) {
        char note[MESSAGE_SIZE];
        snprintf(note, sizeof note, "expanded from macro '%s'", innermost[count]->expanded_at->name->text);
        add_excerpt(out, innermost[count], "note", note);
    }
}

void end_if_errors(compiler *c) {
    if (c->log.failed) escape_with(&c->escape, fail_no_memory());
    if (c->errors) escape_with(&c->escape, fail(SLC_BUILD_FAILED, "%.*s", (int)c->log.size - 1, c->log.data));
}

static _Noreturn void stop(compiler *c, slc_status status, const token *at, const token *earlier, const char *message) {
    bool is_unknown = strstr(message, "use of undeclared") || strstr(message, "unknown type name");
    bool follows_from_another = c->errors && is_unknown && at->name && at->name->is_doubtful;
    if (!follows_from_another) {
        c->errors++;
        add_diagnostic(&c->log, at, "error", message);
        if (earlier) add_diagnostic(&c->log, earlier, "note", "the earlier one is here");
    }
    if (status == SLC_BUILD_FAILED && c->recovery && c->errors < SHOWN_ERRORS) longjmp(*c->recovery, 1);
    escape_with(&c->escape, c->log.failed ? fail_no_memory() : fail(status, "%.*s", (int)c->log.size - 1, c->log.data));
}

static void warn(compiler *c, const token *at, bool is_error, const char *message) {
    bool is_builtin = c->inside && !c->inside->function->file;
    if (is_builtin || c->hides_warnings || c->deductions || ++c->warnings > SHOWN_WARNINGS) return;
    c->errors += is_error;
    add_diagnostic(&c->log, at, is_error ? "error" : "warning", message);
}

#define FORMAT_MESSAGE(message, format)                                                                                \
    char message[MESSAGE_SIZE]; /* NOLINT(bugprone-macro-parentheses): it declares the name */                         \
    va_list arguments;                                                                                                 \
    va_start(arguments, format);                                                                                       \
    vsnprintf(message, sizeof(message), format, arguments);                                                            \
    va_end(arguments)

void error_at(compiler *c, const token *at, const char *format, ...) {
    FORMAT_MESSAGE(message, format);
    stop(c, SLC_BUILD_FAILED, at, NULL, message);
}

void conflict_at(compiler *c, const token *at, const token *earlier, const char *format, ...) {
    FORMAT_MESSAGE(message, format);
    stop(c, SLC_BUILD_FAILED, at, earlier, message);
}

void warn_at(compiler *c, const token *at, const char *format, ...) {
    FORMAT_MESSAGE(message, format);
    warn(c, at, c->warnings_are_errors, message);
}

void advise_at(compiler *c, const token *at, const char *format, ...) {
    FORMAT_MESSAGE(message, format);
    warn(c, at, false, message);
}

void limit_at(compiler *c, const token *at, const char *what, size_t limit) {
    stop(c, SLC_LIMIT, at, NULL, arena_format(&c->scratch, "past the limit of %zu %s", limit, what));
}
