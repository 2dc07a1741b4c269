/* Host tasks run on the context's task threads, which may block, and never on a device's. */
#ifndef SLUICE_CORE_SCHED_TASK_H
#define SLUICE_CORE_SCHED_TASK_H

#include "core/objects/command.h"

/* Once everything that it follows has ended. */
void task_start(domain *held, command *task);

#endif
