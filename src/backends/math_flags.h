/* The floating-point options that an OpenCL or Level Zero driver's compiler gets. Division and square roots are
 * correctly rounded wherever the device can, as they are on the other back ends. */
#ifndef SLUICE_BACKENDS_MATH_FLAGS_H
#define SLUICE_BACKENDS_MATH_FLAGS_H

#include "backends/backend.h"

#include <stdio.h>
#include <string.h>

enum { MATH_FLAGS_SIZE = 64 };

/* Of a source in OpenCL C or SPIR-V. It is SLC_BUILD_FAILED if that asks for rounding that the device lacks. */
static inline slc_status math_flags_for(const backend_source *source, bool device_rounds, char flags[MATH_FLAGS_SIZE]) {
    const char *fast = "-cl-fast-relaxed-math", *rounded = "-cl-fp32-correctly-rounded-divide-sqrt";
    const char *flush = "-cl-denorms-are-zero", *given = source->flags ? source->flags : "";
    bool is_fast = source->checked ? lang_fast_math(source->checked) : strstr(given, fast) != NULL;
    bool needs_rounding = source->checked ? lang_needs_rounding(source->checked) : strstr(given, rounded) != NULL;
    bool flushes = source->checked ? lang_flushes_subnormals(source->checked) : strstr(given, flush) != NULL;
    const char *precision = is_fast ? fast : device_rounds && (source->checked || needs_rounding) ? rounded : "";
    snprintf(flags, MATH_FLAGS_SIZE, "%s%s%s", precision, flushes ? " " : "", flushes ? flush : "");
    return needs_rounding && !device_rounds ? fail(SLC_BUILD_FAILED, "this device cannot do what %s asks", rounded)
                                            : SLC_OK;
}

#endif
