/* Checked access to a module's words, and the text that is made of them. */
#include "lang/spirv/reader.h"

#include <stdarg.h>
#include <stdio.h>

const char *instruction_name(uint32_t op) {
    static const struct {
        uint32_t op;
        const char *name;
    } names[] = {
#include "spirv_instructions.inc" /* made from Khronos's header by CMakeLists.txt */
    };
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        if (names[i].op == op) return names[i].name;
    return NULL;
}

static _Noreturn void stop(reader *r, slc_status status, const char *message) {
    uint32_t op = r->words[r->at] & SpvOpCodeMask;
    const char *name = instruction_name(op);
    if (!name) name = arena_format(&r->compiler->scratch, "instruction %" PRIu32, op);
    escape_with(&r->compiler->escape,
                fail(status, "%s: error: %s at byte %#" PRIx32 ": %s", r->name, name, 4 * r->at, message));
}

void refuse(reader *r, const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    stop(r, SLC_BUILD_FAILED, message);
}

void refuse_limit(reader *r, const char *what, size_t limit) {
    stop(r, SLC_LIMIT, arena_format(&r->compiler->scratch, "past the limit of %zu %s", limit, what));
}

void descend(reader *r) {
    if (++r->compiler->nesting > LIMIT_NESTING) refuse_limit(r, "levels of nesting", LIMIT_NESTING);
}

instruction instruction_at(reader *r, uint32_t at) {
    if (at >= r->size) refuse(r, "the module ends in the middle of a function");
    uint32_t words = r->words[at] >> SpvWordCountShift;
    if (!words || words > r->size - at) {
        r->at = at;
        refuse(r, "it has %" PRIu32 " words, and the module %" PRIu32 " more", words, r->size - at);
    }
    return (instruction){(SpvOp)(r->words[at] & SpvOpCodeMask), r->words + at + 1, words - 1, at};
}

uint32_t operand(reader *r, const instruction *in, uint32_t index) {
    if (index >= in->count) refuse(r, "it has too few operands");
    return in->operands[index];
}

const char *string_operand(reader *r, const instruction *in, uint32_t index) {
    operand(r, in, index);
    if (!memchr(in->operands + index, 0, sizeof(uint32_t) * (in->count - index))) refuse(r, "a string has no end");
    return (const char *)(in->operands + index);
}

definition *defined(reader *r, uint32_t id) {
    if (!id || id >= r->bound) refuse(r, "%%%" PRIu32 " is outside the module's ids, 1 to %" PRIu32, id, r->bound - 1);
    if (!r->definitions[id]) {
        r->definitions[id] = ARENA_NEW(&r->compiler->scratch, definition);
        r->definitions[id]->id = id;
    }
    return r->definitions[id];
}

/* Constants may share their parts, so a small module can stand for any amount of text. */
static char *take_text(reader *r, size_t size) {
    if ((r->text_size += size + 1) > LIMIT_SPIRV_TEXT) refuse_limit(r, "bytes of translated text", LIMIT_SPIRV_TEXT);
    return arena_take(&r->compiler->scratch, size + 1);
}

static __attribute__((format(printf, 2, 0))) const char *spell_from(reader *r, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again);
    va_end(again);
    char *made = take_text(r, size);
    vsnprintf(made, size + 1, format, arguments);
    return made;
}

const char *spell(reader *r, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *made = spell_from(r, format, arguments);
    va_end(arguments);
    return made;
}

const char *spell_list(reader *r, const char *const *items, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count && size <= LIMIT_SPIRV_TEXT; i++) size += strlen(items[i]) + strlen(", ");
    char *made = take_text(r, size), *end = made;
    for (size_t i = 0; i < count; i++) end = stpcpy(stpcpy(end, i ? ", " : ""), items[i]);
    return made;
}

static const char *numbered(reader *r, const char *line) {
    return spell(r, "#line %" PRIu32 "\n%s\n", 4 * r->at, line);
}

void add_line(reader *r, const char *line) {
    text_add(&r->compiler->buffer, line);
    if (r->compiler->buffer.size > LIMIT_SOURCE_BYTES) refuse_limit(r, "bytes of OpenCL C", LIMIT_SOURCE_BYTES);
}

void add_statement(reader *r, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *line = spell_from(r, format, arguments);
    va_end(arguments);
    if (!r->function) refuse(r, "it is not a constant");
    line = numbered(r, line);
    LIST_ADD(&r->compiler->scratch, r->body, line);
}

void add_declaration(reader *r, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *line = spell_from(r, format, arguments);
    va_end(arguments);
    add_line(r, numbered(r, line));
}
