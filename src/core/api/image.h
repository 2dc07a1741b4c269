/* Checks an image argument, which is a range followed by its slc_image. Past this, the core knows nothing of images. */
#ifndef SLUICE_CORE_API_IMAGE_H
#define SLUICE_CORE_API_IMAGE_H

#include "lang/lang.h"

/* `args` and `pixels` are the range's, and the layout's size has been checked. The range is valid. */
slc_status image_check_argument(const lang_parameter *pixels, const slc_arg *args);

#endif
