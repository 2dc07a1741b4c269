/* Gives a stretch of code the default floating-point environment: round to nearest, subnormals kept, no traps.
 * Afterwards the thread has its own mode and exception flags again. Calls may nest. */
#ifndef SLUICE_BASE_FLOAT_MODE_H
#define SLUICE_BASE_FLOAT_MODE_H

#include <fenv.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct float_mode {
    bool is_default; /* x86-64: if so, only `mxcsr` was saved. That takes a few ns, and fegetenv 100. */
    uint32_t mxcsr;
    fenv_t whole;
} float_mode;

#ifdef __x86_64__
enum { MXCSR_DEFAULT = 0x1f80, MXCSR_FLAGS = 0x3f, X87_DEFAULT = 0x37f };

/* The C library takes its rounding mode from the x87 unit, so both units count. */
static inline bool float_mode_is_default(uint32_t *mxcsr) {
    uint16_t x87;
    __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(*mxcsr), "=m"(x87) : : "memory");
    return (*mxcsr & ~(uint32_t)MXCSR_FLAGS) == MXCSR_DEFAULT && x87 == X87_DEFAULT;
}
#endif

static inline void float_mode_enter(float_mode *saved) {
#ifdef __x86_64__
    saved->is_default = float_mode_is_default(&saved->mxcsr);
    if (saved->is_default) return;
#endif
    fegetenv(&saved->whole);
    fesetenv(FE_DFL_ENV);
}

/* Also undoes any change of mode since float_mode_enter. */
static inline void float_mode_leave(const float_mode *saved) {
#ifdef __x86_64__
    if (saved->is_default) {
        uint32_t now;
        bool has_changed = !float_mode_is_default(&now);
        if (has_changed) fesetenv(FE_DFL_ENV);
        if (has_changed || now != saved->mxcsr) __asm__ volatile("ldmxcsr %0" : : "m"(saved->mxcsr) : "memory");
        return;
    }
#endif
    fesetenv(&saved->whole);
}

/* From the default mode to one where subnormal operands and results count as zero, or back. `half` keeps its own.
 * It does nothing on other processors than these two. */
static inline void float_mode_flush_subnormals(bool flushes) {
#if defined __x86_64__
    enum { FLUSH_TO_ZERO = 0x8000, DENORMALS_ARE_ZERO = 0x40 };
    uint32_t mxcsr = MXCSR_DEFAULT | (flushes ? FLUSH_TO_ZERO | DENORMALS_ARE_ZERO : 0);
    __asm__ volatile("ldmxcsr %0" : : "m"(mxcsr) : "memory");
#elif defined __aarch64__
    enum { FLUSH_TO_ZERO = 1 << 24 };
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)(flushes ? FLUSH_TO_ZERO : 0)) : "memory");
#else
    (void)flushes;
#endif
}

#endif
