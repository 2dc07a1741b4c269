/* Images and samplers, which end in the parser. An image parameter becomes two: a pointer to its bytes, and its layout,
 * an slc_image seen as a uint8. A sampler is a uint of CLK_ flags. The image functions become ordinary built-ins on
 * those, so no later stage or target knows of images, and the runtime orders an image as the buffer range that it is.
 *
 * An image's type is a pointer to global uchar, whose element is marked with a geometry and an access. */
#ifndef SLUICE_LANG_IMAGE_H
#define SLUICE_LANG_IMAGE_H

#include "lang/parse/parser.h"

enum { MOST_IMAGE_PARAMETERS = 6 };

static inline size_t image_axes(const image_geometry *g) { return g->dimensions + g->is_array; }

/* ---- parse/image.c ---- */

/* Takes a KEYWORD_IMAGE among specifiers: a type into `*named`, or an access qualifier into `*access`. */
void parse_image_word(compiler *c, const type **named, bool has_type, const token **access);
/* `access` may be NULL. */
const type *qualify_image(compiler *c, const type *t, const token *access);
/* Refuses an image as anything but a parameter. */
void check_not_image(compiler *c, const token *at, const type *t);
/* Each follows a parameter or an argument that has just been added, and adds its layout if it is an image. */
void add_layout_parameter(compiler *c, declarator *d);
void add_layout_argument(compiler *c, const token *at, node_list *arguments);
/* For a name that has just been read. */
void check_image_is_argument(compiler *c, const token *name, const type *t);
/* Completes what callers know of a kernel's parameter `index`, if it is an image, a layout or a sampler. */
void describe_image_parameter(compiler *c, const function *kernel, size_t index, lang_parameter *p);

/* ---- builtins/image.c ---- */

/* NULL unless the name is an image function's. */
node *check_image_call(compiler *c, const token *name, const node_list *arguments);

/* ---- builtins/pixel.c: the functions that those are made of ---- */

/* A built-in whose parameters have names. `signature` is pairs of a letter and a name, as in "p pixels L image":
 * p and P are pixels to read and to write, L a layout, v void; i, u and f scalars, and I, U and F vectors of four. */
function *define_image_function(compiler *c, const char *name, char result, const char *signature, const char *body);
/* Both give NULL unless the name is one of the steps'. */
function *pixel_function(compiler *c, const char *name);
node *check_pixel_call(compiler *c, const token *name, const node_list *arguments);

#endif
