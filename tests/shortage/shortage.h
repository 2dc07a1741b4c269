/* Makes a chosen request fail, on whichever thread it comes, and finds leaks. A request is for memory or a thread,
 * or is a call of one of a driver's functions (driver_calls.h); each of those is a *source* of requests.
 * The linker sends the first kind here from every object of the program, but not from shared libraries. */
#ifndef SLUICE_TESTS_SHORTAGE_H
#define SLUICE_TESTS_SHORTAGE_H

#include <stdbool.h>
#include <stddef.h>

enum { HOST_SOURCE = 0 /* drivers' functions count from 1 */, MOST_SOURCES = 257 };

typedef struct shortage {
    size_t source;
    size_t granted; /* of its requests, before the one that is refused */
    bool lasts;     /* all later ones are refused too: the host's, or else those of every function of the driver */
} shortage;

/* Follows blocks from now on. */
void shortage_follow(void);
void shortage_begin(shortage planned);
bool shortage_has_refused(void);
/* Grants everything again, and follows no new blocks. */
void shortage_end(void);
/* How many blocks that were followed have not been freed, and the size of one. */
size_t shortage_live_blocks(size_t *size_of_one);

/* The most requests that a source has received in one run before the first refusal, since shortage_forget_requests. */
size_t shortage_requests(size_t source);
void shortage_forget_requests(void);

typedef enum verdict { GRANTED, REFUSED_ONCE, REFUSED_FOR_GOOD } verdict;
/* Counts a request. One that `outlasts` is granted again after the first refusal. */
verdict shortage_ask(size_t source, bool outlasts);

#endif
