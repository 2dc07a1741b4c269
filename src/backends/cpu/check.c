#include "backends/cpu/check.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A buffer argument. */
typedef struct window {
    declared_range range;
    uintptr_t start;
    size_t extent;
    unsigned char *written; /* if it is discarded: a flag for each byte of the extent */
} window;

typedef struct checker {
    lang_cpu_checker hooks; /* first, so that one converts to the other */
    const cpu_kernel *kernel;
    window *windows; /* by argument; those that are not buffers have no access */
    size_t count;
    bool has_pointers; /* to memory that nothing declares */
    jmp_buf stop;
} checker;

static _Noreturn void stop(checker *self, const lang_cpu_site *site) {
    error_set("%s:%u: work-item (%zu, %zu, %zu) of kernel %s %s", site->file, site->line, site->item[0], site->item[1],
              site->item[2], self->kernel->described->name, error_message());
    longjmp(self->stop, 1);
}

static bool covers(const window *w, uintptr_t address, size_t size) {
    size_t offset = address - w->start, column = w->range.pitch ? offset % w->range.pitch : offset;
    return w->range.access && offset < w->extent && size <= w->range.size && column <= w->range.size - size;
}

/* Whether some argument lets the kernel do this. `only` is the one that must, or else negative. */
static bool is_allowed(const checker *self, uintptr_t address, size_t size, bool writes, int only) {
    for (size_t i = 0; i < self->count; i++) {
        const window *w = &self->windows[i];
        if (!covers(w, address, size) || (writes && only >= 0 && i != (size_t)only)) continue;
        if (writes ? w->range.access != SLC_READ : !w->written || !memchr(w->written + (address - w->start), 0, size))
            return true;
    }
    return false;
}

static size_t distance_to(const window *w, uintptr_t address) {
    if (address < w->start) return w->start - address;
    return address - w->start < w->extent ? 0 : address - w->start - w->extent + 1;
}

/* The buffer argument that an access was most likely meant for; negative if there is none. */
static int nearest_argument(const checker *self, uintptr_t address, size_t size) {
    int nearest = -1;
    for (size_t i = 0; i < self->count; i++) {
        if (covers(&self->windows[i], address, size)) return (int)i;
        if (self->windows[i].range.access &&
            (nearest < 0 || distance_to(&self->windows[i], address) < distance_to(&self->windows[nearest], address)))
            nearest = (int)i;
    }
    return nearest;
}

static _Noreturn void report(checker *self, const lang_cpu_site *site, uintptr_t address, size_t size, bool writes,
                             int index) {
    const window *w = &self->windows[index];
    char why[160];
    if (covers(w, address, size))
        snprintf(why, sizeof why,
                 writes ? "which is declared SLC_READ" : "which is declared SLC_DISCARD, before they are written");
    else if (w->range.pitch)
        snprintf(why, sizeof why, "outside its declared tile of %zu rows of %zu bytes, %zu apart", w->range.rows,
                 w->range.size, w->range.pitch);
    else
        snprintf(why, sizeof why, "outside its declared range of %zu bytes", w->range.size);
    error_set("%s %zu bytes at offset %td of argument %d, \"%s\", %s", writes ? "writes" : "reads", size,
              (ptrdiff_t)(address - w->start), index, self->kernel->described->parameters[index].declaration, why);
    stop(self, site);
}

/* A program's own constants are in the library that it was built as. */
static bool is_in_program(const checker *self, const void *address) {
    Dl_info found, own;
    return dladdr(address, &found) && dladdr(self->kernel->exported, &own) && found.dli_fbase == own.dli_fbase;
}

static void on_access(lang_cpu_checker *hooks, const lang_cpu_site *site, const void *pointer, size_t size, int use,
                      int parameter) {
    checker *self = (checker *)hooks;
    uintptr_t address = (uintptr_t)pointer;
    int index = parameter >= 0 ? parameter : nearest_argument(self, address, size);
    if (index < 0 || !self->windows[index].range.access) return;
    if (!covers(&self->windows[index], address, size)) {
        if (parameter < 0 && (self->has_pointers || is_in_program(self, pointer))) return;
        report(self, site, address, size, use & LANG_WRITES, index);
    }
    if (use & LANG_READS && !is_allowed(self, address, size, false, parameter))
        report(self, site, address, size, false, index);
    if (!(use & LANG_WRITES)) return;
    if (!is_allowed(self, address, size, true, parameter)) report(self, site, address, size, true, index);
    for (window *w = self->windows; w < self->windows + self->count; w++)
        if (w->written && covers(w, address, size)) memset(w->written + (address - w->start), 1, size);
}

static void on_missed_barrier(lang_cpu_checker *hooks, const lang_cpu_site *site) {
    error_set("does not reach this barrier, at which others of its group wait");
    stop((checker *)hooks, site);
}

static slc_status open_windows(checker *self, const operation *launch) {
    const declared_range *ranges = operation_ranges(launch);
    self->windows = calloc(launch->argument_count + 1, sizeof *self->windows);
    if (!self->windows) return fail_no_memory();
    for (; ranges && self->count < launch->argument_count; self->count++) {
        const argument *given = &operation_arguments(launch)[self->count];
        window *w = &self->windows[self->count];
        self->has_pointers |= given->kind == SLC_ARG_POINTER;
        if (given->kind != SLC_ARG_BUFFER) continue;
        w->range = ranges[self->count];
        w->extent = (w->range.rows - 1) * w->range.pitch + w->range.size;
        memcpy(&w->start, launch->data + given->offset, sizeof w->start);
        if (w->range.access == SLC_DISCARD && !(w->written = calloc(w->extent + 1, 1))) return fail_no_memory();
    }
    return SLC_OK;
}

static slc_status run(checker *self, const operation *launch, const lang_cpu_range *range, const size_t units[3],
                      void *local, void *scratch) {
    if (setjmp(self->stop)) return SLC_INVALID;
    self->kernel->compiled.entry(launch->data, range, (size_t[3]){0}, units, local, scratch);
    return SLC_OK;
}

slc_status check_launch(const operation *launch, lang_cpu_range range, const size_t units[3], void *local,
                        void *scratch) {
    checker self = {.hooks = {on_access, on_missed_barrier}, .kernel = (const cpu_kernel *)launch->launch.kernel};
    range.checker = &self.hooks;
    slc_status status = open_windows(&self, launch);
    if (!status) status = run(&self, launch, &range, units, local, scratch);
    for (size_t i = 0; i < self.count; i++) free(self.windows[i].written);
    free(self.windows);
    return status;
}
