/* From bytes to tokens: joined lines, comments, interned names and keywords. */
#include "lang/compiler.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *const punctuators[] = {
#define X(name, spelling) spelling,
    PUNCTUATORS(X)
#undef X
};

/* Each followed by a NUL, so that it is its own spelling. */
static const char single_punctuators[] = "(\0)\0,\0;\0[\0]\0{\0}\0=\0+\0-\0*\0/\0.\0<\0>\0&\0|\0^\0!\0~\0%\0?\0:\0#";

const char *token_spelling(int kind) {
    if (kind > TOKEN_LAST_CHARACTER) return punctuators[kind - TOKEN_LAST_CHARACTER - 1];
    return memchr(single_punctuators, kind, sizeof single_punctuators);
}

static void grow_buckets(compiler *c) {
    size_t count = c->bucket_count ? 4 * c->bucket_count : 512;
    symbol **buckets = arena_take(&c->scratch, count * sizeof *buckets);
    for (size_t i = 0; i < c->bucket_count; i++)
        for (symbol *s = c->buckets[i], *next; s; s = next) {
            next = s->next;
            s->next = buckets[s->hash & (count - 1)];
            buckets[s->hash & (count - 1)] = s;
        }
    c->buckets = buckets;
    c->bucket_count = count;
}

symbol *intern(compiler *c, const char *spelling, size_t size) {
    if (c->symbol_count == c->bucket_count) grow_buckets(c);
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (size_t i = 0; i < size; i++) hash = (hash ^ (unsigned char)spelling[i]) * 16777619U;
    symbol **bucket = &c->buckets[hash & (c->bucket_count - 1)];
    for (symbol *s = *bucket; s; s = s->next)
        if (s->hash == hash && s->size == size && !memcmp(s->text, spelling, size)) return s;
    symbol *made = ARENA_NEW(&c->scratch, symbol);
    *made = (symbol){.text = arena_copy(c->memory, spelling, size), .next = *bucket, .size = size, .hash = hash};
    c->symbol_count++;
    return *bucket = made;
}

void declare_keywords(compiler *c) {
    /* One entry for each keyword, in order, with its other spellings after commas. */
    const char *word =
        "void bool,_Bool char short int long float double half,_Float16 signed,__signed__,__signed unsigned struct "
        "union "
        "enum __typeof__,__typeof typedef static extern inline,__inline,__inline__ register,auto "
        "kernel,__kernel const,__const,__const__ volatile,__volatile__,__volatile restrict,__restrict,__restrict__ "
        "private,__private global,__global local,__local constant,__constant __generic "
        "sampler_t,image1d_t,image1d_array_t,image1d_buffer_t,image2d_t,image2d_array_t,image3d_t,"
        "image2d_depth_t,image2d_array_depth_t,"
        "read_only,__read_only,write_only,__write_only,read_write,__read_write "
        "__auto_type _Alignas __attribute__,__attribute sizeof _Alignof,__alignof__,__alignof vec_step "
        "__builtin_offsetof "
        "_Static_assert _Generic __asm__,__asm if else for while do switch case default break continue goto return ";
    for (int keyword = KEYWORD_VOID; *word;) {
        size_t size = strcspn(word, ", ");
        intern(c, word, size)->keyword = (uint8_t)keyword;
        keyword += word[size] == ' ';
        word += size + 1;
    }
}

/* Of the newline at `at`, in any of its three forms, or zero. */
static size_t newline_size(const char *at) {
    if (*at == '\r') return at[1] == '\n' ? 2 : 1;
    return *at == '\n';
}

source_file *source_make(compiler *c, const char *name, const char *bytes, size_t size) {
    if (size >= 3 && !memcmp(bytes, "\xef\xbb\xbf", 3)) bytes += 3, size -= 3;
    source_file *file = ARENA_NEW(&c->scratch, source_file);
    char *copy = arena_copy(&c->scratch, bytes, size), *to = copy;
    for (const char *from = copy; from < copy + size;) {
        if (*from == '\\') {
            const char *after = from + 1 + strspn(from + 1, " \t");
            if (newline_size(after)) {
                LIST_ADD(&c->scratch, file->joins, (uint32_t)(to - copy));
                from = after + newline_size(after);
                continue;
            }
        }
        if (*from == '\r') {
            from += newline_size(from);
            *to++ = '\n';
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';
    file->name = name;
    file->text = copy;
    file->size = (uint32_t)(to - copy);
    return file;
}

static void place_token(lexer *from, token *t) {
    const source_file *file = from->file;
    for (; from->joins_passed < file->joins.count; from->joins_passed++, from->line++)
        if (file->joins.items[from->joins_passed] > from->offset) break;
    *t = (token){.offset = from->offset, .line = from->line, .text = file->text + from->offset, .file = file};
}

static void skip_block_comment(compiler *c, lexer *from) {
    token start;
    place_token(from, &start);
    const char *at = start.text + 2, *end = from->file->text + from->file->size;
    for (; at < end && !(at[0] == '*' && at[1] == '/'); at++) from->line += *at == '\n';
    if (at >= end) error_at(c, &start, "unterminated /* comment");
    from->offset = (uint32_t)(at + 2 - from->file->text);
}

static void skip_space(compiler *c, lexer *from) {
    const source_file *file = from->file;
    while (from->offset < file->size) {
        const char *at = file->text + from->offset;
        if (*at == '\n') {
            if (from->in_directive) return;
            from->in_line = false;
            from->line++;
            from->offset++;
        } else if (*at == ' ' || *at == '\t' || *at == '\f' || *at == '\v' || !*at) {
            from->offset++;
        } else if (at[0] == '/' && at[1] == '/') {
            const char *end = memchr(at, '\n', file->size - from->offset);
            from->offset = end ? (uint32_t)(end - file->text) : file->size;
        } else if (at[0] == '/' && at[1] == '*') {
            skip_block_comment(c, from);
        } else {
            return;
        }
    }
}

static bool is_word_character(char byte) { return isalnum((unsigned char)byte) || byte == '_'; }

size_t read_universal_name(const char *at, char bytes[5]) {
    size_t digits = at[0] != '\\' ? 0 : at[1] == 'u' ? 4 : at[1] == 'U' ? 8 : 0;
    char hex[9] = {0};
    for (size_t i = 0; i < digits; i++)
        if (!isxdigit((unsigned char)(hex[i] = at[2 + i]))) return 0;
    unsigned long code = strtoul(hex, NULL, 16);
    if (code < 0xa0 || code > 0x10ffff) return 0;
    size_t size = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    bytes[size] = '\0';
    for (size_t i = size - 1; i; i--, code >>= 6) bytes[i] = (char)(0x80 | (code & 0x3f));
    bytes[0] = (char)(0xff00 >> size | code);
    return 2 + digits;
}

/* The bytes of a letter in UTF-8, or zero. As in C11, nearly all but spaces, punctuation and symbols are letters. */
static size_t letter_size(const char *at) {
    static const uint32_t letters[][2] = {
        {0xaa, 0xaa},     {0xb2, 0xb5},     {0xb7, 0xba},     {0xc0, 0xd6},     {0xd8, 0xf6},      {0xf8, 0x167f},
        {0x1681, 0x1fff}, {0x2070, 0x218f}, {0x2c00, 0x2dff}, {0x2e80, 0x2fff}, {0x3004, 0x3007},  {0x3021, 0xd7ff},
        {0xf900, 0xfd3d}, {0xfd40, 0xfdcf}, {0xfe70, 0xfefe}, {0xff21, 0xffdf}, {0x10000, 0xdffff}};
    static const uint32_t least[] = {[2] = 0x80, 0x800, 0x10000};
    unsigned char first = (unsigned char)*at;
    if (first < 0xc0 || first > 0xf4) return is_word_character(*at) || first == '$';
    size_t size = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    uint32_t code = first & 0x7fU >> size;
    for (size_t i = 1; i < size; i++) {
        if ((at[i] & 0xc0) != 0x80) return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    for (size_t i = 0; code >= least[size] && i < LENGTH_OF(letters); i++)
        if (code >= letters[i][0] && code <= letters[i][1]) return size;
    return 0;
}

/* Likewise, but the letter may be spelt as a universal character name. */
static size_t spelt_letter_size(const char *at) {
    char bytes[5];
    size_t size = *at == '\\' ? read_universal_name(at, bytes) : 0;
    return !size ? letter_size(at) : letter_size(bytes) ? size : 0;
}

static const char *scan_name(compiler *c, token *t) {
    const char *end = t->text;
    for (size_t size; (size = spelt_letter_size(end));) end += size;
    const char *name = t->text;
    size_t size = (size_t)(end - name);
    if (memchr(name, '\\', size)) {
        char *to = arena_take(&c->scratch, size + 1);
        name = to;
        for (const char *from = t->text; from < end; to += strlen(to))
            if (*from == '\\')
                from += read_universal_name(from, to);
            else
                *to = *from++;
        size = strlen(name);
    }
    t->kind = TOKEN_NAME;
    t->name = intern(c, name, size);
    return end;
}

static const char *scan_quoted(token *t) {
    const char *at = t->text + 1;
    for (; *at && *at != '\n' && *at != *t->text; at++) at += at[0] == '\\' && at[1] && at[1] != '\n';
    t->kind = *at != *t->text ? TOKEN_STRAY : *at == '"' ? TOKEN_STRING : TOKEN_CHARACTER;
    return at + (t->kind != TOKEN_STRAY);
}

static const char *scan_punctuator(token *t) {
    static const struct {
        char spelling[5];
        uint8_t kind;
    } digraphs[] = {{"%:%:", TOKEN_PASTE}, {"%:", '#'}, {"<:", '['}, {":>", ']'}, {"<%", '{'}, {"%>", '}'}};
    const char *at = t->text;
    t->kind = token_spelling(*at & 0x7f) && !(*at & 0x80) ? (uint8_t)*at : TOKEN_STRAY;
    if (!at[1] || !strchr("=<>+-&|.#:%", at[1])) return at + 1;
    for (size_t i = 0; i < LENGTH_OF(punctuators); i++)
        if (*at == *punctuators[i] && !strncmp(at, punctuators[i], strlen(punctuators[i]))) {
            t->kind = (uint8_t)(TOKEN_LAST_CHARACTER + 1 + i);
            return at + strlen(punctuators[i]);
        }
    for (size_t i = 0; i < LENGTH_OF(digraphs); i++)
        if (!strncmp(at, digraphs[i].spelling, strlen(digraphs[i].spelling))) {
            t->kind = digraphs[i].kind;
            return at + strlen(digraphs[i].spelling);
        }
    return at + 1;
}

void lex(compiler *c, lexer *from, token *t) {
    uint32_t before = from->offset;
    skip_space(c, from);
    place_token(from, t);
    t->follows_space = from->offset != before;
    t->starts_line = !from->in_line;
    const char *at = t->text;
    if (from->offset == from->file->size || *at == '\n') return;

    if (isdigit((unsigned char)at[*at == '.'])) {
        t->kind = TOKEN_NUMBER;
        while (is_word_character(*at) || *at == '.' || ((*at == '+' || *at == '-') && strchr("eEpP", at[-1]))) at++;
    } else if (spelt_letter_size(at)) {
        at = scan_name(c, t);
        if (t->name->feature) c->module->tested |= 1U << (t->name->feature - 1);
    } else {
        at = *at == '"' || *at == '\'' ? scan_quoted(t) : scan_punctuator(t);
    }
    t->size = (uint32_t)(at - t->text);
    from->offset += t->size;
    from->in_line = true;
}

void token_finish(compiler *c, token *t) {
    if (t->kind == TOKEN_NAME && t->name->keyword) t->kind = t->name->keyword;
    if (t->kind != TOKEN_STRAY) return;
    unsigned char byte = (unsigned char)*t->text;
    if (byte == '"' || byte == '\'') error_at(c, t, "missing terminating %c character", byte);
    if (isprint(byte)) error_at(c, t, "unexpected character '%c'", byte);
    if (byte >= 0xfe && !t->offset)
        error_at(c, t, "the source is UTF-16, but must be UTF-8 or another superset of ASCII");
    error_at(c, t, "unexpected byte 0x%02x outside a comment or string", byte);
}
