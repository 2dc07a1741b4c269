/* From source to an image that a driver can load, by way of the disk cache. It needs no GPU. */
#ifndef SLUICE_BACKENDS_CUDA_COMPILE_H
#define SLUICE_BACKENDS_CUDA_COMPILE_H

#include "backends/cuda/driver.h"

typedef struct gpu_compilation {
    const gpu_compiler *compiler; /* loaded */
    const char *architecture;
    cache *cache;
    const char *source;
    const char *path, *flags; /* as in slc_source, or NULL */
    const char *expression;   /* a template's instance to make, or NULL */
    bool emitted, fast_math, flushes_subnormals;
} gpu_compilation;

typedef struct gpu_image {
    text bytes; /* the code, a NUL, and the symbol */
    size_t size;
    const char *symbol; /* of `expression` */
    bool compiled;      /* the cache did not have it */
} gpu_image;

/* The caller frees `bytes`, whatever the status. */
slc_status gpu_compile(const gpu_compilation *what, gpu_image *image);

/* Finds the symbols that C++ gives to functions called `name`, which may have namespaces, in code of
 * any format. Each call puts the next one after *position in `symbol`, or returns false. */
bool gpu_next_mangled(const char *code, size_t size, const char *name, size_t *position, text *symbol);

#endif
