/* The format is a series of records, each a tag, a string and a NUL. The first gives the type, the last a checksum. */
#include "front/opencl/binary.h"

#include <inttypes.h>
#include <stdio.h>

#define MAGIC "sluice OpenCL program, format 1, type "
enum {
    SOURCE = 'S',
    SPIRV = 'V' /* two letters from 'a' for each byte */,
    OPTIONS = 'O',
    HEADER_NAME = 'N',
    HEADER_TEXT = 'T',
    CHECKSUM = '#'
};
enum { FIRST_SIZE = sizeof MAGIC + 1, LAST_SIZE = 1 + 16 + 1 };

cl_program_binary_type binary_type(const binary *of) {
    return of->size ? (cl_program_binary_type)(of->bytes[strlen(MAGIC)] - '0') : CL_PROGRAM_BINARY_TYPE_NONE;
}

void binary_free(binary *unused) {
    free(unused->bytes);
    *unused = (binary){0};
}

static void add_bytes(binary *made, const void *bytes, size_t size) {
    char *longer = made->has_no_memory ? NULL : realloc(made->bytes, made->size + size + 1);
    made->has_no_memory = !longer;
    if (!longer) return;
    memcpy(longer + made->size, bytes, size);
    made->bytes = longer;
    made->size += size;
}

static void add_record(binary *made, char tag, const char *text) {
    add_bytes(made, &tag, 1);
    add_bytes(made, text, strlen(text) + 1);
}

void binary_begin(binary *made, cl_program_binary_type type) {
    *made = (binary){0};
    add_bytes(made, MAGIC, strlen(MAGIC));
    add_record(made, (char)('0' + type), "");
}

void binary_add_unit(binary *made, const char *source, const char *options) {
    add_record(made, SOURCE, source);
    add_record(made, OPTIONS, options);
    made->unit_count++;
}

void binary_add_spirv(binary *made, const void *bytes, size_t size, const char *options, const char *constants) {
    char *letters = calloc(2 * size + 1, 1);
    made->has_no_memory |= !letters;
    for (size_t i = 0; letters && i < 2 * size; i++)
        letters[i] = (char)('a' + (((const unsigned char *)bytes)[i / 2] >> 4 * (i % 2) & 15));
    if (letters) add_record(made, SPIRV, letters);
    free(letters);
    add_bytes(made, &(char){OPTIONS}, 1);
    add_bytes(made, constants, strlen(constants));
    add_record(made, ' ', options);
    made->unit_count++;
}

void binary_add_header(binary *made, const char *name, const char *text) {
    add_record(made, HEADER_NAME, name);
    add_record(made, HEADER_TEXT, text);
}

void binary_add_all(binary *made, const binary *other) {
    add_bytes(made, other->bytes + FIRST_SIZE, other->size - FIRST_SIZE - LAST_SIZE);
    made->unit_count += other->unit_count;
}

/* FNV-1a. */
static void write_checksum(const char *bytes, size_t size, char record[LAST_SIZE]) {
    uint64_t sum = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++) sum = (sum ^ (unsigned char)bytes[i]) * 0x100000001b3;
    snprintf(record, LAST_SIZE, "%c%016" PRIx64, CHECKSUM, sum);
}

static cl_int check_memory(binary *made) {
    if (!made->has_no_memory) return CL_SUCCESS;
    free(made->bytes);
    *made = (binary){.unit_count = made->unit_count}; /* its program may have an object for each */
    return refuse_no_memory();
}

cl_int binary_end(binary *made) {
    char record[LAST_SIZE];
    write_checksum(made->bytes, made->size, record);
    add_bytes(made, record, sizeof record);
    return check_memory(made);
}

static const char *next_record(const char *record) { return record + strlen(record) + 1; }

/* Gives zero unless the records from `at` to `end` come in the right order. */
static size_t count_units(const char *at, const char *end) {
    size_t count = 0;
    while (at < end) {
        const char *second = next_record(at);
        bool is_unit = *at == SOURCE || *at == SPIRV;
        if (second >= end || (is_unit ? *second != OPTIONS : !count || *at != HEADER_NAME || *second != HEADER_TEXT))
            return 0;
        count += is_unit;
        at = next_record(second);
    }
    return at == end ? count : 0;
}

cl_int binary_load(binary *made, const unsigned char *bytes, size_t size) {
    const char *text = (const char *)bytes;
    char record[LAST_SIZE];
    *made = (binary){0};
    if (size < FIRST_SIZE + LAST_SIZE || memcmp(text, MAGIC, strlen(MAGIC)) != 0)
        return refuse(CL_INVALID_BINARY, "the binary is not one of this driver's");
    write_checksum(text, size - LAST_SIZE, record);
    char type = text[strlen(MAGIC)];
    bool is_whole = !memcmp(text + size - LAST_SIZE, record, LAST_SIZE) && (type == '1' || type == '2' || type == '4');
    size_t count = is_whole ? count_units(text + FIRST_SIZE, text + size - LAST_SIZE) : 0;
    if (!count) return refuse(CL_INVALID_BINARY, "the binary is damaged or incomplete");
    add_bytes(made, bytes, size);
    made->unit_count = count;
    return check_memory(made);
}

static cl_int read_spirv(const char *letters, slc_source *source) {
    source->language = SLC_SPIRV;
    source->size = strlen(letters) / 2;
    unsigned char *bytes = malloc(source->size + 1);
    for (size_t i = 0; bytes && i < source->size; i++)
        bytes[i] = (unsigned char)((letters[2 * i] - 'a') + 16 * (letters[2 * i + 1] - 'a'));
    source->data = bytes;
    return bytes ? CL_SUCCESS : refuse_no_memory();
}

void binary_free_unit(slc_source *source) {
    if (source->language == SLC_SPIRV) free((void *)source->data);
    free((void *)source->headers);
}

cl_int binary_read_unit(const binary *from, size_t index, slc_source *source) {
    const char *at = from->bytes + FIRST_SIZE;
    while ((*at != SOURCE && *at != SPIRV) || index--) at = next_record(at);
    const char *options = next_record(at), *first_header = next_record(options);
    *source = (slc_source){.data = at + 1, .flags = options + 1};
    if (*at == SPIRV) return read_spirv(at + 1, source);
    for (at = first_header; *at == HEADER_NAME; at = next_record(next_record(at))) source->header_count++;
    if (!source->header_count) return CL_SUCCESS;
    slc_header *headers = malloc(source->header_count * sizeof *headers);
    if (!headers) return refuse_no_memory();
    at = first_header;
    for (size_t i = 0; i < source->header_count; i++, at = next_record(next_record(at)))
        headers[i] = (slc_header){at + 1, next_record(at) + 1};
    source->headers = headers;
    return CL_SUCCESS;
}
