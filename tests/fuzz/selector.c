/* A selector is refused with a cause, or means the same in capitals, and never accepts a device of a
 * back end that it would not load. */
#include "core/api/selector.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static void check_alike(const selector *given, const selector *capitals) {
    for (size_t each = 0; each < BACKEND_COUNT; each++) {
        for (uint32_t form = 0; form < 12; form++) {
            backend_device device = {.info = {.index = form / 3, .is_gpu = form % 3 == 1},
                                     .is_accelerator = form % 3 == 2};
            bool is_accepted = selector_accepts(given, each, &device);
            if (is_accepted != selector_accepts(capitals, each, &device) ||
                (is_accepted && !selector_wants(given, each)))
                abort();
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *source = calloc(size + 1, 1);
    if (!source) return 0;
    memcpy(source, data, size);
    selector given, capitals;
    slc_status status = selector_parse(source, &given);
    if (status && (status != SLC_INVALID || !strchr(error_message(), '"'))) abort();
    for (char *at = source; *at; at++) *at = (char)toupper((unsigned char)*at);
    if (selector_parse(source, &capitals) != status) abort();
    if (!status) check_alike(&given, &capitals);
    free(source);
    return 0;
}
