/* The values and types of numbers, characters and strings. */
#include "lang/parse/parser.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static unsigned hex_value(char digit) { return isdigit((unsigned char)digit) ? digit - '0' : (digit | 32) - 'a' + 10; }

static char read_character(compiler *c, const token *at, const char **cursor) {
    static const char letters[] = "abefnrtv", meanings[] = "\a\b\033\f\n\r\t\v";
    const char *from = *cursor;
    unsigned value = (unsigned char)*from++;
    if (value == '\\' && *from == 'x') {
        if (!isxdigit((unsigned char)*++from)) error_at(c, at, "\\x used with no following hex digits");
        for (value = 0; isxdigit((unsigned char)*from) && value <= 0xff; from++) value = 16 * value + hex_value(*from);
    } else if (value == '\\' && *from >= '0' && *from <= '7') {
        value = 0;
        for (int i = 0; i < 3 && *from >= '0' && *from <= '7'; i++) value = 8 * value + hex_value(*from++);
    } else if (value == '\\') {
        const char *letter = strchr(letters, *from);
        value = (unsigned char)(letter ? meanings[letter - letters] : *from);
        from++;
    }
    if (value > 0xff) error_at(c, at, "escape sequence out of range");
    *cursor = from;
    return (char)value;
}

const char *string_value(compiler *c, const token *strings, size_t count, size_t *size) {
    size_t room = 1;
    for (size_t i = 0; i < count; i++) room += strings[i].size;
    if (room > LIMIT_SOURCE_BYTES) limit_at(c, strings, "bytes in a string", LIMIT_SOURCE_BYTES);
    char *bytes = arena_take(c->memory, room);
    *size = 0;
    for (const token *t = strings; t < strings + count; t++)
        for (const char *from = t->text + 1; from < t->text + t->size - 1;) {
            size_t spelt = read_universal_name(from, bytes + *size);
            from += spelt;
            if (spelt)
                *size += strlen(bytes + *size);
            else
                bytes[(*size)++] = read_character(c, t, &from);
        }
    return bytes;
}

node *make_string(compiler *c, const char *bytes, size_t size) {
    const type *element = type_qualify(c->memory, type_scalar(TYPE_CHAR), 0, SPACE_CONSTANT);
    node *made = node_make(c->memory, NODE_STRING, type_array(c->memory, element, size + 1), 0, NULL);
    made->string = bytes;
    return made;
}

static node *parse_string(compiler *c) {
    const token *first = c->next;
    while (peek(c, TOKEN_STRING)) c->next++;
    size_t size;
    const char *bytes = string_value(c, first, (size_t)(c->next - first), &size);
    return make_string(c, bytes, size);
}

static node *character_value(compiler *c, const token *t) {
    size_t size;
    const char *bytes = string_value(c, t, 1, &size);
    if (!size) error_at(c, t, "empty character constant");
    uint64_t value = size == 1 ? (uint64_t)(signed char)*bytes : 0;
    for (size_t i = 0; size > 1 && i < size; i++) value = value << 8 | (unsigned char)bytes[i];
    return node_integer(c->memory, type_scalar(c->in_condition ? TYPE_LONG : TYPE_INT), value);
}

static node *real_value(compiler *c, const token *t, const char *digits) {
    if (c->in_condition) error_at(c, t, "floating point literal in preprocessor expression");
    char *suffix;
    double value = strtod(digits, &suffix);
    if (!strcasecmp(suffix, "h")) return node_real(c->memory, type_scalar(TYPE_HALF), value);
    bool is_float = !strcasecmp(suffix, "f");
    if (*suffix && !is_float && strcasecmp(suffix, "l") != 0)
        error_at(c, t, "invalid suffix '%s' on floating constant", suffix);
    bool is_users = !c->inside || c->inside->function->file;
    if (!is_float && is_users) is_float = c->single_precision_constants || !has_feature(c, LANG_HAS_DOUBLE);
    if (is_float) /* read again, so as not to round twice */
        return node_real(c->memory, type_scalar(TYPE_FLOAT), strtof(digits, NULL));
    return node_real(c->memory, type_scalar(TYPE_DOUBLE), value);
}

static node *integer_value(compiler *c, const token *t, const char *digits) {
    bool is_binary = !strncasecmp(digits, "0b", 2) && isdigit((unsigned char)digits[2]);
    char *suffix;
    errno = 0;
    uint64_t value = strtoull(is_binary ? digits + 2 : digits, &suffix, is_binary ? 2 : 0);
    if (errno) error_at(c, t, "integer literal is too large to be represented in any integer type");
    const char *rest = suffix;
    bool is_unsigned = (*rest | 32) == 'u' && rest++;
    size_t longs = strspn(rest, "lL");
    rest += longs;
    if (!is_unsigned) is_unsigned = (*rest | 32) == 'u' && rest++;
    if (*rest || longs > 2) error_at(c, t, "invalid suffix '%s' on integer constant", suffix);

    bool is_decimal = *digits != '0';
    type_kind kind = value > INT64_MAX || is_unsigned ? TYPE_ULONG : TYPE_LONG;
    if (!longs && !c->in_condition && value <= UINT32_MAX) {
        if (!is_unsigned && value <= INT32_MAX)
            kind = TYPE_INT;
        else if (is_unsigned || !is_decimal)
            kind = TYPE_UINT;
    }
    return node_integer(c->memory, type_scalar(kind), value);
}

node *parse_literal(compiler *c) {
    if (peek(c, TOKEN_STRING)) return parse_string(c);
    const token *t = c->next++;
    if (t->kind == TOKEN_CHARACTER) return character_value(c, t);
    const char *digits = arena_copy(&c->scratch, t->text, t->size);
    bool is_hex = !strncasecmp(digits, "0x", 2);
    if (is_hex && strchr(digits, '.') && !strpbrk(digits, "pP"))
        error_at(c, t, "hexadecimal floating constant requires an exponent");
    return strpbrk(digits, is_hex ? "pP" : ".eE") ? real_value(c, t, digits) : integer_value(c, t, digits);
}
