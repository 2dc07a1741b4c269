/* OpenCL C to SPIR-V, through Intel's offline compiler library. Any thread may call these. */
#ifndef SLUICE_BACKENDS_LEVEL_ZERO_OCLOC_H
#define SLUICE_BACKENDS_LEVEL_ZERO_OCLOC_H

#include "base/text.h"
#include "lang/features.h"

/* Adds what tells this compiler from any other, for a cache's key. Without one it is SLC_BUILD_FAILED. */
slc_status ocloc_identify(text *identity);

/* On SLC_BUILD_FAILED the message holds the compiler's own. */
slc_status ocloc_compile(const text *source, const char *options, lang_features features, text *spirv);

#endif
