#include "slices.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

enum { MAX_DEPTH = 64, MAX_GROUPS = 128 };

typedef struct reader {
    char *at;
    size_t line, depth;
    const char *expected; /* set by the first thing that was not found, after which nothing is */
    trace_file *into;
    const char *groups[MAX_GROUPS], *version;
    bool has_no_memory;
} reader;

/* ---- JSON ---- */

static void expect(reader *in, bool is_there, const char *what) {
    if (!is_there && !in->expected) in->expected = what;
}

static char peek(reader *in) {
    for (; !in->expected && *in->at && strchr(" \t\r\n", *in->at); in->at++) in->line += *in->at == '\n';
    return in->expected ? '\0' : *in->at;
}

static bool take(reader *in, const char *token) {
    if (peek(in) != *token || strncmp(in->at, token, strlen(token)) != 0) return false;
    in->at += strlen(token);
    return true;
}

/* Decodes it in place. What a terminal might obey, and any \u escape, becomes a question mark. */
static const char *read_string(reader *in) {
    expect(in, take(in, "\""), "a string");
    char *start = in->at, *out = start;
    while (!in->expected && *in->at && *in->at != '"') {
        char next = *in->at++;
        if (next == '\\' && *in->at) {
            next = *in->at++;
            for (int i = 0; next == 'u' && i < 4 && *in->at; i++) in->at++;
            if (!strchr("\"\\/", next)) next = '?';
        }
        *out++ = (unsigned char)next < ' ' || next == 0x7f ? '?' : next;
    }
    expect(in, *in->at == '"', "the end of a string");
    if (in->expected) return "";
    in->at++;
    *out = '\0';
    return start;
}

/* Truth values count as 1 and 0. */
static double read_number(reader *in) {
    if (take(in, "true")) return 1;
    if (take(in, "false") || take(in, "null")) return 0;
    char *end = in->at;
    double number = peek(in) ? strtod(in->at, &end) : 0;
    expect(in, end > in->at && isfinite(number), "a value");
    if (!in->expected) in->at = end;
    return number;
}

/* Reads one member's value, or with a NULL key an array's element. */
typedef void member_reader(reader *in, const char *key, void *data);

static void read_members(reader *in, bool is_object, member_reader *read_member, void *data) {
    expect(in, take(in, is_object ? "{" : "["), is_object ? "an object" : "an array");
    expect(in, ++in->depth <= MAX_DEPTH, "less nesting");
    for (bool is_first = true; !in->expected && !take(in, is_object ? "}" : "]"); is_first = false) {
        expect(in, is_first || take(in, ","), "a comma");
        const char *key = is_object ? read_string(in) : NULL;
        expect(in, !is_object || take(in, ":"), "a colon");
        if (!in->expected) read_member(in, key, data);
    }
    in->depth--;
}

static void skip_value(reader *in, const char *key, void *data) {
    (void)key;
    char first = peek(in);
    if (first == '{' || first == '[')
        read_members(in, first == '{', skip_value, data);
    else if (first == '"')
        read_string(in);
    else
        read_number(in);
}

/* ---- Events ---- */

typedef struct field {
    const char *key;
    size_t offset;
} field;

#define FIELD(key, member)                                                                                             \
    { key, offsetof(slice, member) }

static const field EVENT_FIELDS[] = {FIELD("ph", phase), FIELD("cat", category), FIELD("name", name),
                                     FIELD("ts", start), FIELD("dur", length),   FIELD("pid", group),
                                     {NULL, 0}};
static const field ARGUMENT_FIELDS[] = {
    FIELD("name", given_name),   FIELD("kernel", kernel),       FIELD("to", to),
    FIELD("cause", cause),       FIELD("waste", waste),         FIELD("overwritten_by", overwritten_by),
    FIELD("direct", direct),     FIELD("status", status),       FIELD("nodes", nodes),
    FIELD("bytes", bytes),       FIELD("buffer", buffer),       FIELD("buffer_size", buffer_size),
    FIELD("replayed", replayed), FIELD("estimated", estimated), {NULL, 0}};

static void read_field(reader *in, const char *key, slice *into, const field *fields) {
    while (fields->key && strcmp(fields->key, key) != 0) fields++;
    void *place = (char *)into + fields->offset;
    if (!fields->key)
        skip_value(in, key, NULL);
    else if (fields->offset < offsetof(slice, start)) /* the texts come first */
        *(const char **)place = read_string(in);
    else
        *(double *)place = read_number(in);
}

static void read_argument(reader *in, const char *key, void *into) { read_field(in, key, into, ARGUMENT_FIELDS); }

static void read_event_member(reader *in, const char *key, void *into) {
    if (strcmp(key, "args") == 0)
        read_members(in, true, read_argument, into);
    else
        read_field(in, key, into, EVENT_FIELDS);
}

static bool is_group(double number) { return number >= 0 && number < MAX_GROUPS; }

static void read_event(reader *in, const char *key, void *data) {
    (void)key, (void)data;
    slice event = {"", "", "", "", "", "", "", "", "", "", "", .device = ""};
    read_members(in, true, read_event_member, &event);
    if (strcmp(event.phase, "X") == 0) in->has_no_memory |= !vector_push(&in->into->slices, event);
    if (strcmp(event.phase, "M") != 0 || strcmp(event.name, "process_name") != 0 || !is_group(event.group)) return;
    char *space = strchr(event.given_name, ' ');
    if (space) *space = '\0';
    in->groups[(size_t)event.group] = event.given_name;
}

static void read_note(reader *in, const char *key, void *data) {
    if (strcmp(key, "sluice") == 0)
        in->version = read_string(in);
    else if (strcmp(key, "dropped") == 0)
        in->into->dropped = read_number(in);
    else
        skip_value(in, key, data);
}

static void read_part(reader *in, const char *key, void *data) {
    if (strcmp(key, "traceEvents") == 0)
        read_members(in, false, read_event, data);
    else if (strcmp(key, "otherData") == 0)
        read_members(in, true, read_note, data);
    else
        skip_value(in, key, data);
}

slc_status trace_file_read(const char *path, trace_file *read) {
    *read = (trace_file){0};
    slc_status status = text_add_file(&read->contents, path);
    if (status) return status;
    if (read->contents.failed) return fail_no_memory();
    if (!read->contents.size) return fail(SLC_INVALID, "%s is empty: a trace is written when its context ends", path);
    reader in = {.at = read->contents.data, .line = 1, .into = read};
    const char *end = in.at + read->contents.size;
    read_members(&in, true, read_part, NULL);
    expect(&in, !peek(&in) && in.at == end, "the end of the file");
    if (in.has_no_memory) return fail_no_memory();
    if (in.expected && in.at == end) return fail(SLC_INVALID, "%s:%zu: the trace is cut short", path, in.line);
    if (in.expected) return fail(SLC_INVALID, "%s:%zu: this is not a trace: expected %s", path, in.line, in.expected);
    if (!in.version) return fail(SLC_INVALID, "%s is JSON, but not a trace that sluice wrote", path);
    for (slice *each = read->slices.items; each < read->slices.items + read->slices.count; each++)
        if (is_group(each->group) && in.groups[(size_t)each->group]) each->device = in.groups[(size_t)each->group];
    return SLC_OK;
}

void trace_file_free(trace_file *read) {
    text_free(&read->contents);
    vector_free(&read->slices);
}
