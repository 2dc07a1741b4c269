/* Runs a function on a stack that the library owns, so that it does not matter how much of its own stack the calling
 * thread has left. The thread stays the same, and so do its locks and its thread-local variables. */
#ifndef SLUICE_BASE_STACK_H
#define SLUICE_BASE_STACK_H

#include "base/error.h"

/* Address space with a guard region below it. Only touched pages take memory. A zeroed struct has no stack yet. */
typedef struct call_stack {
    char *lowest;
    size_t size;
} call_stack;

/* Makes the stack at least `size` bytes. It must not be in use. */
slc_status stack_reserve(call_stack *stack, size_t size);
void stack_free(call_stack *stack);
/* `function` must return: no long jump may leave it. */
void stack_call(const call_stack *stack, void (*function)(void *data), void *data);

#endif
