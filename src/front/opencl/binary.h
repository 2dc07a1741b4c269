/* Program binaries. A binary holds what the program was built from: its translation *units*, each a source with its
 * options and its embedded headers. The runtime's cache makes building from it again quick, and it suits every device.
 */
#ifndef SLUICE_FRONT_OPENCL_BINARY_H
#define SLUICE_FRONT_OPENCL_BINARY_H

#include "front/opencl/object.h"

typedef struct binary { /* zero is none */
    char *bytes;
    size_t size, unit_count;
    bool has_no_memory; /* an addition failed */
} binary;

cl_program_binary_type binary_type(const binary *of);
void binary_free(binary *unused);

/* Writing: binary_begin, any of the next three, and binary_end, which fails if memory ran out at any step. */
void binary_begin(binary *made, cl_program_binary_type type);
void binary_add_unit(binary *made, const char *source, const char *options);
void binary_add_spirv(binary *made, const void *bytes, size_t size, const char *options, const char *constants);
void binary_add_header(binary *made, const char *name, const char *text); /* to the latest unit */
void binary_add_all(binary *made, const binary *other);
cl_int binary_end(binary *made);

/* CL_INVALID_BINARY unless the bytes are whole and unchanged. */
cl_int binary_load(binary *made, const unsigned char *bytes, size_t size);
/* The source points into the binary, and binary_free_unit frees the rest. */
cl_int binary_read_unit(const binary *from, size_t index, slc_source *source);
void binary_free_unit(slc_source *source);

#endif
