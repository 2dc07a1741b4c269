#include "core/api/selector.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

typedef struct part {
    const char *start;
    int length;
} part;

static part trim(const char *start, const char *end) {
    while (start < end && isspace((unsigned char)*start)) start++;
    while (start < end && isspace((unsigned char)end[-1])) end--;
    return (part){start, (int)(end - start)};
}

static bool part_is(part word, const char *name) {
    return strlen(name) == (size_t)word.length && !strncasecmp(word.start, name, (size_t)word.length);
}

static slc_status parse_device(part word, part filter, device_set *set) {
    int digits = 0;
    uint64_t index = 0;
    for (; digits < word.length && isdigit((unsigned char)word.start[digits]); digits++)
        if (index < 64) index = 10 * index + (uint64_t)(word.start[digits] - '0');

    if (part_is(word, "*"))
        set->indexes = UINT64_MAX;
    else if (part_is(word, "cpu"))
        set->cpus = true;
    else if (part_is(word, "gpu"))
        set->gpus = true;
    else if (part_is(word, "fpga"))
        set->accelerators = true;
    else if (digits && digits == word.length)
        set->indexes |= index < 64 ? UINT64_C(1) << index : 0;
    else if (memchr(word.start, '.', (size_t)word.length))
        return fail(SLC_INVALID, "\"%.*s\" in \"%.*s\" names a sub-device; only whole devices can be selected",
                    word.length, word.start, filter.length, filter.start);
    else
        return fail(SLC_INVALID, "\"%.*s\" in \"%.*s\" is not a device: expected *, cpu, gpu, fpga or an index",
                    word.length, word.start, filter.length, filter.start);
    return SLC_OK;
}

static slc_status parse_filter(part filter, device_set sets[BACKEND_COUNT]) {
    const char *end = filter.start + filter.length;
    const char *colon = memchr(filter.start, ':', (size_t)filter.length);
    if (!colon)
        return fail(SLC_INVALID, "\"%.*s\" is not a filter: expected backend:device, as in cuda:* or cpu:0",
                    filter.length, filter.start);
    part name = trim(filter.start + (*filter.start == '!'), colon);
    if (part_is(name, "native_cpu")) name = (part){"cpu", 3};

    bool is_known = false;
    for (size_t i = 0; i < BACKEND_COUNT; i++) {
        if (!part_is(name, "*") && !part_is(name, backends[i].name)) continue;
        is_known = true;
        for (const char *at = colon; at < end;) {
            const char *comma = memchr(at + 1, ',', (size_t)(end - at - 1));
            slc_status status = parse_device(trim(at + 1, comma ? comma : end), filter, &sets[i]);
            if (status) return status;
            at = comma ? comma : end;
        }
    }
    if (is_known) return SLC_OK;
    return fail(SLC_INVALID, "\"%.*s\" in \"%.*s\" is not a back end: expected *, cuda, hip, level_zero, opencl or cpu",
                name.length, name.start, filter.length, filter.start);
}

slc_status selector_parse(const char *source, selector *parsed) {
    *parsed = (selector){0};
    bool has_accepting = false, has_refusing = false;
    for (const char *at = source ? source : ""; *at;) {
        const char *end = at + strcspn(at, ";");
        part filter = trim(at, end);
        at = end + (*end == ';');
        if (!filter.length && !*end) break;
        if (!filter.length) return fail(SLC_INVALID, "\"%s\" has an empty filter", source);

        bool refuses = *filter.start == '!';
        if (has_refusing && !refuses)
            return fail(SLC_INVALID, "\"%.*s\" follows a filter with \"!\", and those must come last", filter.length,
                        filter.start);
        *(refuses ? &has_refusing : &has_accepting) = true;
        slc_status status = parse_filter(filter, refuses ? parsed->refused : parsed->accepted);
        if (status) return status;
    }
    for (size_t i = 0; !has_accepting && i < BACKEND_COUNT; i++) parsed->accepted[i].indexes = UINT64_MAX;
    return SLC_OK;
}

bool selector_wants(const selector *parsed, size_t backend_index) {
    const device_set *set = &parsed->accepted[backend_index];
    return (set->indexes || set->cpus || set->gpus || set->accelerators) &&
           parsed->refused[backend_index].indexes != UINT64_MAX;
}

static bool set_has(const device_set *set, const backend_device *device) {
    if (device->info.index < 64 && set->indexes >> device->info.index & 1) return true;
    return device->is_accelerator ? set->accelerators : device->info.is_gpu ? set->gpus : set->cpus;
}

bool selector_accepts(const selector *parsed, size_t backend_index, const backend_device *device) {
    return set_has(&parsed->accepted[backend_index], device) && !set_has(&parsed->refused[backend_index], device);
}
