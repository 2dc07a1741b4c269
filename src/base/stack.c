#include "base/stack.h"

#include "base/arguments.h"

#include <sys/mman.h>

enum { GUARD = 64 << 10 /* bytes: a whole number of pages on any system */ };

slc_status stack_reserve(call_stack *stack, size_t size) {
    if (size <= stack->size) return SLC_OK;
    size = round_up(size, GUARD);
    char *mapped = mmap(NULL, GUARD + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (mapped == MAP_FAILED || mprotect(mapped + GUARD, size, PROT_READ | PROT_WRITE)) {
        if (mapped != MAP_FAILED) munmap(mapped, GUARD + size);
        return fail(SLC_NO_MEMORY, "out of host memory: cannot map a stack of %zu bytes", size);
    }
    stack_free(stack);
    *stack = (call_stack){mapped + GUARD, size};
    return SLC_OK;
}

void stack_free(call_stack *stack) {
    if (stack->lowest) munmap(stack->lowest - GUARD, GUARD + stack->size);
    *stack = (call_stack){0};
}

/* AddressSanitizer must be told of each switch. These are null in a process that runs without it. */
// NOLINTBEGIN(bugprone-reserved-identifier)
__attribute__((weak)) void __sanitizer_start_switch_fiber(void **saved, const void *lowest, size_t size);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void *saved, const void **old_lowest, size_t *old_size);
// NOLINTEND(bugprone-reserved-identifier)

typedef struct pending_call {
    void (*function)(void *data);
    void *data;
} pending_call;

__attribute__((no_sanitize_address)) static void arrive(const pending_call *call) {
    const void *old_lowest = NULL;
    size_t old_size = 0;
    if (__sanitizer_finish_switch_fiber) __sanitizer_finish_switch_fiber(NULL, &old_lowest, &old_size);
    call->function(call->data);
    if (__sanitizer_start_switch_fiber) __sanitizer_start_switch_fiber(NULL, old_lowest, old_size);
}

#ifdef __x86_64__
/* Calls function(call) with the stack pointer at `top`. Debuggers and profilers unwind through it by rbp. */
__attribute__((visibility("hidden"))) void sluice_call_at(const pending_call *call,
                                                          void (*function)(const pending_call *), char *top);
__asm__(".pushsection .text\n"
        ".globl sluice_call_at\n"
        ".hidden sluice_call_at\n"
        ".type sluice_call_at, @function\n"
        "sluice_call_at:\n"
        "    .cfi_startproc\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    mov %rdx, %rsp\n"
        "    call *%rsi\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size sluice_call_at, . - sluice_call_at\n"
        ".popsection\n");

static void switch_and_call(const call_stack *stack, const pending_call *call) {
    sluice_call_at(call, arrive, stack->lowest + stack->size);
}
#else
#include <ucontext.h>

static _Thread_local const pending_call *arriving; /* makecontext passes only ints */

static void arrive_from_context(void) { arrive(arriving); }

/* This costs three system calls, which save and restore the signal mask. */
static void switch_and_call(const call_stack *stack, const pending_call *call) {
    ucontext_t here, there;
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack->lowest, .ss_size = stack->size};
    there.uc_link = &here;
    makecontext(&there, arrive_from_context, 0);
    arriving = call;
    swapcontext(&here, &there);
}
#endif

void stack_call(const call_stack *stack, void (*function)(void *data), void *data) {
    void *saved = NULL;
    if (__sanitizer_start_switch_fiber) __sanitizer_start_switch_fiber(&saved, stack->lowest, stack->size);
    switch_and_call(stack, &(pending_call){function, data});
    if (__sanitizer_finish_switch_fiber) __sanitizer_finish_switch_fiber(saved, NULL, NULL);
}
