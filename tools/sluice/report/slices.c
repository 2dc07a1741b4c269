#include "slices.h"

#include "base/text.h"

#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

enum { MAX_GROUPS = 128 };
static const double MOST_TIME = 1e15; /* microseconds, or 31 years: sums of these stay finite */

typedef struct reader {
    const char *path, *start, *at, *end;
    trace_file *into;
    const char *groups[MAX_GROUPS];
    bool has_version;
} reader;

/* ---- The file ---- */

/* zlib passes on as it is what is not gzip. */
static slc_status read_contents(const char *path, text *contents) {
    gzFile file = gzopen(path, "rbe");
    if (!file) return fail(SLC_IO_FAILED, "cannot open %s: %s", path, strerror(errno));
    char block[1 << 16];
    for (int count; !contents->failed && (count = gzread(file, block, sizeof block)) > 0;)
        text_add_bytes(contents, block, (size_t)count);
    int cause;
    const char *message = gzerror(file, &cause); /* which starts with the path */
    slc_status status = contents->failed       ? fail_no_memory()
                        : cause == Z_BUF_ERROR ? fail(SLC_INVALID, "%s: the trace is cut short", path)
                        : cause == Z_ERRNO     ? fail(SLC_IO_FAILED, "cannot read %s", message)
                        : cause                ? fail(SLC_INVALID, "cannot decompress %s", message)
                                               : SLC_OK;
    gzclose(file);
    return status;
}

/* What a terminal might obey, or XML would refuse, becomes a question mark. Jansson gives only valid UTF-8. */
static void add_printable(text *to, const char *given, size_t size) {
    for (const unsigned char *at = (const unsigned char *)given, *end = at + size; at < end;) {
        size_t unfit = *at < ' ' || *at == 0x7f                                      ? 1
                       : end - at > 1 && *at == 0xc2 && at[1] < 0xa0                 ? 2
                       : end - at > 2 && !memcmp(at, "\xef\xbf", 2) && at[2] >= 0xbe ? 3
                                                                                     : 0;
        text_add_bytes(to, unfit ? (const void *)"?" : at, 1);
        at += unfit ? unfit : 1;
    }
}

static slc_status refuse(const reader *in, const char *why) {
    size_t line = 1;
    for (const char *at = in->start; at < in->at; at++) line += *at == '\n';
    if (!why) return fail(SLC_INVALID, "%s:%zu: the trace is cut short", in->path, line);
    text printable = {0};
    add_printable(&printable, why, strlen(why));
    error_set("%s:%zu: this is not a trace: %s", in->path, line, text_string(&printable));
    text_free(&printable);
    return SLC_INVALID;
}

/* ---- Values. A tree of the whole trace would take gigabytes, so Jansson is given one event at a time. ---- */

static bool take(reader *in, char mark) {
    in->at += strspn(in->at, " \t\r\n");
    bool is_there = *in->at == mark;
    in->at += is_there;
    return is_there;
}

static slc_status expect(reader *in, char mark, const char *complaint) {
    return take(in, mark) ? SLC_OK : refuse(in, in->at == in->end ? NULL : complaint);
}

static slc_status read_value(reader *in, json_t **value) {
    json_error_t error;
    size_t left = (size_t)(in->end - in->at);
    *value = json_loadb(in->at, left < INT_MAX ? left : INT_MAX,
                        JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
    in->at += error.position > 0 ? error.position : 0;
    if (*value) return SLC_OK;
    if (json_error_code(&error) == json_error_out_of_memory) return fail_no_memory();
    return refuse(in, in->at == in->end ? NULL : error.text);
}

/* ---- Events ---- */

/* Each text is kept once. */
static slc_status keep_text(reader *in, const char *given, size_t size, const char **kept) {
    json_t *found = json_object_getn(in->into->texts, given, size);
    if (!found) {
        text printable = {0};
        add_printable(&printable, given, size);
        found = printable.failed ? NULL : json_string_nocheck(text_string(&printable));
        text_free(&printable);
        if (json_object_setn_new_nocheck(in->into->texts, given, size, found)) return fail_no_memory();
    }
    *kept = json_string_value(found);
    return SLC_OK;
}

typedef struct field {
    const char *key;
    size_t offset;
} field;

#define FIELD(key, member)                                                                                             \
    { key, offsetof(slice, member) }

static const field EVENT_FIELDS[] = {FIELD("ph", phase), FIELD("cat", category), FIELD("name", name),
                                     FIELD("ts", start), FIELD("dur", length),   FIELD("pid", group),
                                     {NULL, 0}};
static const field ARGUMENT_FIELDS[] = {FIELD("name", given_name),
                                        FIELD("kernel", kernel),
                                        FIELD("to", to),
                                        FIELD("cause", cause),
                                        FIELD("waste", waste),
                                        FIELD("overwritten_by", overwritten_by),
                                        FIELD("direct", direct),
                                        FIELD("fusion", fusion),
                                        FIELD("status", status),
                                        FIELD("nodes", nodes),
                                        FIELD("bytes", bytes),
                                        FIELD("buffer", buffer),
                                        FIELD("buffer_size", buffer_size),
                                        FIELD("buffer_name", buffer_name),
                                        FIELD("replayed", replayed),
                                        FIELD("estimated", estimated),
                                        {NULL, 0}};

static slc_status refuse_field(const reader *in, const char *key, const char *expected) {
    char why[96];
    snprintf(why, sizeof why, "an event's \"%s\" must be %s", key, expected);
    return refuse(in, why);
}

static slc_status read_fields(reader *in, const json_t *object, const field *fields, slice *into) {
    slc_status status = SLC_OK;
    for (; !status && fields->key; fields++) {
        const json_t *value = json_object_get(object, fields->key);
        void *place = (char *)into + fields->offset;
        if (fields->offset < offsetof(slice, start)) { /* the texts come first */
            if (json_is_string(value))
                status = keep_text(in, json_string_value(value), json_string_length(value), place);
            else if (value && !json_is_null(value))
                status = refuse_field(in, fields->key, "a string");
        } else if (json_is_string(value) || json_is_array(value) || json_is_object(value)) {
            status = refuse_field(in, fields->key, "a number");
        } else {
            *(double *)place = json_is_true(value) ? 1 : json_number_value(value);
        }
    }
    return status;
}

static bool is_group(double number) { return number >= 0 && number < MAX_GROUPS; }

static slc_status take_event(reader *in, const json_t *given) {
    if (!json_is_object(given)) return refuse(in, "an event must be an object");
    slice event = {"", "", "", "", "", "", "", "", "", "", "", "", .device = ""};
    const json_t *arguments = json_object_get(given, "args");
    if (arguments && !json_is_object(arguments)) return refuse_field(in, "args", "an object");
    slc_status status = read_fields(in, given, EVENT_FIELDS, &event);
    if (!status) status = read_fields(in, arguments, ARGUMENT_FIELDS, &event);
    if (status) return status;
    if (strcmp(event.phase, "M") == 0 && strcmp(event.name, "process_name") == 0 && is_group(event.group))
        return keep_text(in, event.given_name, strcspn(event.given_name, " "), &in->groups[(size_t)event.group]);
    if (strcmp(event.phase, "X") != 0) return SLC_OK;
    if (!json_is_number(json_object_get(given, "ts"))) return refuse_field(in, "ts", "a number");
    if (!json_is_number(json_object_get(given, "dur"))) return refuse_field(in, "dur", "a number");
    if (fabs(event.start) > MOST_TIME) return refuse_field(in, "ts", "within 1e15 microseconds of zero");
    if (event.length < 0 || event.length > MOST_TIME) return refuse_field(in, "dur", "from 0 to 1e15 microseconds");
    const char *flow = json_string_value(json_object_get(given, "bind_id"));
    event.flow = flow ? (double)strtoull(flow, NULL, 16) : 0;
    return vector_push(&in->into->slices, event) ? SLC_OK : fail_no_memory();
}

static slc_status read_events(reader *in) {
    slc_status status = expect(in, '[', "traceEvents must be an array");
    for (bool is_first = true; !status && !take(in, ']'); is_first = false) {
        json_t *event = NULL;
        if (!is_first) status = expect(in, ',', "expected a comma");
        if (!status) status = read_value(in, &event);
        if (!status) status = take_event(in, event);
        json_decref(event);
    }
    return status;
}

static slc_status read_part(reader *in, const char *key) {
    if (strcmp(key, "traceEvents") == 0) return read_events(in);
    json_t *value;
    slc_status status = read_value(in, &value);
    if (strcmp(key, "otherData") == 0) {
        in->has_version = json_is_string(json_object_get(value, "sluice"));
        in->into->dropped = json_number_value(json_object_get(value, "dropped"));
    }
    json_decref(value);
    return status;
}

static slc_status read_parts(reader *in) {
    slc_status status = expect(in, '{', "expected an object");
    for (bool is_first = true; !status && !take(in, '}'); is_first = false) {
        json_t *key = NULL;
        if (!is_first) status = expect(in, ',', "expected a comma");
        if (!status) status = read_value(in, &key);
        if (!status) status = json_is_string(key) ? expect(in, ':', "expected a colon") : refuse(in, "expected a key");
        if (!status) status = read_part(in, json_string_value(key));
        json_decref(key);
    }
    if (status) return status;
    in->at += strspn(in->at, " \t\r\n");
    return in->at == in->end ? SLC_OK : refuse(in, "expected the end of the file");
}

static slc_status read_trace(const char *path, const text *contents, trace_file *read) {
    const char *start = text_string(contents);
    if (!contents->size) return fail(SLC_INVALID, "%s is empty: a trace is written when its context ends", path);
    if (strncmp(start, "\xff\xfe", 2) == 0 || strncmp(start, "\xfe\xff", 2) == 0 ||
        memchr(start, 0, contents->size < 2 ? 1 : 2))
        return fail(SLC_INVALID, "%s is in UTF-16 or UTF-32, but a trace is in UTF-8: save it as that", path);
    reader in = {path, start, start + (strncmp(start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0), start + contents->size,
                 .into = read};
    slc_status status = read_parts(&in);
    if (status) return status;
    if (!in.has_version) return fail(SLC_INVALID, "%s is JSON, but not a trace that sluice wrote", path);
    for (slice *each = read->slices.items; each < read->slices.items + read->slices.count; each++)
        if (is_group(each->group) && in.groups[(size_t)each->group]) each->device = in.groups[(size_t)each->group];
    return SLC_OK;
}

slc_status trace_file_read(const char *path, trace_file *read) {
    *read = (trace_file){.texts = json_object()};
    text contents = {0};
    slc_status status = read->texts ? read_contents(path, &contents) : fail_no_memory();
    if (!status) status = read_trace(path, &contents, read);
    text_free(&contents);
    return status;
}

void trace_file_free(trace_file *read) {
    json_decref(read->texts);
    vector_free(&read->slices);
}
