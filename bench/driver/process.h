/* Contenders' processes. Each is stopped whenever it is not being asked something, so that no runtime's spinning
 * workers slow another. One that ends a trial well is kept for the next, since starting a driver can take a second. */
#ifndef BENCH_PROCESS_H
#define BENCH_PROCESS_H

#include "driver/catalogue.h"

typedef struct process process;

/* An idle process of the contender, or with `fresh` a new one. NULL if there is none to be had: `why` says so. */
process *process_take(const contender *who, bool fresh, reply *why);
void process_ask(process *child, const request *order);
/* False if the contender skipped, failed, died or ran past `limit` seconds. Then it is gone, and `result` says why. */
bool process_receive(process *child, double limit, reply *result);
/* Likewise, but for REQUEST_ONCE: returns when the process has exited, and it is gone in any case. */
bool process_receive_last(process *child, double limit, reply *result);
void process_give_back(process *child);
void process_end_all(void);

#endif
