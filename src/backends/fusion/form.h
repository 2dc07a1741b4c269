/* The fused form of a driver's prepared work. It stands in front of the plain form, and takes its patches and launches.
 *
 * Once the work has been in use for a while, a background thread compiles fused kernels for it and prepares it again
 * with those. Each launch then runs one form or the other, after bringing that up to date. It is the plain one if a
 * patch has broken a chain's proof, if that has turned out faster, or if the driver refuses the other. If patches keep
 * breaking a proof, the work is rewritten as they have left it. */
#ifndef SLUICE_BACKENDS_FUSION_FORM_H
#define SLUICE_BACKENDS_FUSION_FORM_H

#include "backends/fusion/fuser.h"

typedef struct fused_form fused_form;

/* NULL if nothing in it could be fused, or for want of memory. `plain` was made from `nodes`, and stays the caller's.
 */
fused_form *fused_form_create(backend_device *device, const work *nodes, backend_prepared *plain);
/* It may be NULL. No launch of it may be in flight. */
void fused_form_release(fused_form *unused);

/* As the lane table's entries, and for one thread at a time. A refusal of a patch shows at the launch. */
void fused_form_patch(fused_form *form, uint32_t node, const operation *changed);
slc_status fused_form_launch(fused_form *form, backend_lane *lane);

/* Whether it is not fused yet, but may soon be. It may be NULL. */
bool fused_form_is_pending(const fused_form *form);
/* For a pending form that is to take over from `forerunner`, which does the same work and may be NULL. Gives whether
 * fusion has won clearly there, and if so starts on this one's without the usual wait. */
bool fused_form_hasten(fused_form *form, const fused_form *forerunner);

/* For a trace: sets `fusion` in the nodes that have just been launched, or else in `whole`, which nests them. That
 * and `form` may be NULL. */
void fused_form_explain(const backend_device *device, const fused_form *form, const work *nodes, operation *whole);

#endif
