/* What this machine's processor is, found without starting a program. */
#ifndef SLUICE_BACKENDS_CPU_PROCESSOR_H
#define SLUICE_BACKENDS_CPU_PROCESSOR_H

#include "base/text.h"

/* Its model's name. Never freed. */
const char *processor_name(void);
/* As in slc_device_info. */
uint32_t processor_vendor(void);
uint32_t processor_clock_mhz(void);
/* Adds all that decides which instructions a compiler picks for it. */
void processor_identify(text *key);
/* The compiler flags that ask for this processor, ending in NULL. */
const char *const *processor_flags(void);

#endif
