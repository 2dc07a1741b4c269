/* Checks a launch's arguments against its kernel: against the signature each time, and against the access summary
 * (lang/access.h) unless a launch has passed before that was alike in all that the summary looks at. */
#ifndef SLUICE_CORE_API_LAUNCH_CHECK_H
#define SLUICE_CORE_API_LAUNCH_CHECK_H

#include "core/api/draft.h"
#include "core/objects/kernel.h"

/* For a draft that has its arguments and its range. Where the kernel may do more with a range than was declared, and
 * it cannot be told whether it will, the draft's use becomes a write, so that nothing is lost. */
slc_status launch_check(draft *made, const slc_device *device, const built_kernel *built, bool is_empty);
/* Its part for a kernel that has images, once the arguments have passed the signature. */
slc_status launch_check_images(const lang_kernel *kernel, const slc_arg *args);

/* For messages: "a buffer", or the function of sluice.h that makes such an argument. */
const char *argument_maker(const slc_arg *arg);

#endif
