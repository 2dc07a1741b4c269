#include "backends/cpu/check.h"

#include "backends/cpu/races.h"
#include "backends/unwritten.h"
#include "base/vector.h"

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
    bool never_changes;     /* no argument lets the kernel write it */
    unsigned char *written; /* if it is discarded: a flag for each byte of the extent */
} window;

/* A local argument or variable. */
typedef struct local_object {
    int origin;
    const char *name;
    uintptr_t start;
    size_t size;
} local_object;

typedef struct checker {
    lang_cpu_checker hooks; /* first, so that one converts to the other */
    const cpu_kernel *kernel;
    window *windows; /* by argument; those that are not buffers have no access */
    size_t count;
    VECTOR(local_object) locals;
    bool has_pointers; /* to memory that nothing declares */
    race_finder races;
    jmp_buf stop;
} checker;

static _Noreturn void stop(checker *self, const lang_cpu_site *site) {
    error_set("%s:%u: work-item (%zu, %zu, %zu) of kernel %s %s", site->file, site->line, site->item[0], site->item[1],
              site->item[2], self->kernel->described->name, error_message());
    longjmp(self->stop, SLC_INVALID);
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
        size_t offset = address - w->start;
        if (writes       ? w->range.access != SLC_READ
            : w->written ? !memchr(w->written + offset, 0, size)
                         : !unwritten_covers((const void *)w->start, &w->range, offset, size))
            return true;
    }
    return false;
}

static size_t distance_from(uintptr_t start, size_t extent, uintptr_t address) {
    if (address < start) return start - address;
    return address - start < extent ? 0 : address - start - extent + 1;
}

static size_t distance_to(const window *w, uintptr_t address) { return distance_from(w->start, w->extent, address); }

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
    if (covers(w, address, size) && !writes && !w->written)
        snprintf(why, sizeof why, "which an earlier command discarded, and nothing has written since");
    else if (covers(w, address, size))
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

static void on_local(lang_cpu_checker *hooks, int origin, const char *name, const void *start, size_t size) {
    checker *self = (checker *)hooks;
    if (!vector_push(&self->locals, (local_object){origin, name, (uintptr_t)start, size}))
        longjmp(self->stop, fail_no_memory());
}

static void check_local(checker *self, const lang_cpu_site *site, uintptr_t address, size_t size, int use, int origin) {
    const local_object *nearest = NULL;
    for (const local_object *each = self->locals.items; each < self->locals.items + self->locals.count; each++) {
        if (origin >= 0 && each->origin != origin) continue;
        if (size <= each->size && address - each->start <= each->size - size) return;
        if (!nearest ||
            distance_from(each->start, each->size, address) < distance_from(nearest->start, nearest->size, address))
            nearest = each;
    }
    const char *verb = use & LANG_WRITES ? "writes" : "reads";
    if (nearest)
        error_set("%s %zu bytes at offset %td of \"%s\", outside its %zu bytes of local memory", verb, size,
                  (ptrdiff_t)(address - nearest->start), nearest->name, nearest->size);
    else
        error_set("%s %zu bytes of local memory, and has none", verb, size);
    stop(self, site);
}

static void check_bounds(checker *self, const lang_cpu_site *site, const void *pointer, size_t size, int use,
                         int parameter) {
    uintptr_t address = (uintptr_t)pointer;
    if (use & LANG_IN_LOCAL) {
        check_local(self, site, address, size, use, parameter);
        return;
    }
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
    for (window *w = self->windows; w < self->windows + self->count; w++) {
        if (w->range.access == SLC_READ || !covers(w, address, size)) continue;
        if (w->written) memset(w->written + (address - w->start), 1, size);
        unwritten_note_write(&w->range, address - w->start, size);
    }
}

static _Noreturn void report_race(checker *self) {
    const race *found = &self->races.found;
    const lang_cpu_site *other = &found->other;
    error_set("%s %s memory that work-item (%zu, %zu, %zu) %s at %s:%u, %s", found->writes ? "writes" : "reads",
              found->is_local ? "local" : "global", other->item[0], other->item[1], other->item[2], found->other_did,
              other->file, other->line,
              found->is_in_one_group ? "with no barrier between" : "and nothing orders the two");
    stop(self, &found->site);
}

/* Gives false if a generic pointer is to memory of which nothing is known, such as private. */
static bool find_space(const checker *self, uintptr_t address, int *use) {
    for (const local_object *each = self->locals.items; each < self->locals.items + self->locals.count; each++)
        if (address - each->start < each->size) return *use |= LANG_IN_LOCAL;
    for (const window *w = self->windows; w < self->windows + self->count; w++)
        if (w->range.access && !distance_to(w, address)) return true;
    return false;
}

static void on_access(lang_cpu_checker *hooks, const lang_cpu_site *site, const void *pointer, size_t size, int use,
                      int parameter) {
    checker *self = (checker *)hooks;
    size_t alignment = (size_t)use / LANG_ALIGNMENT;
    if (races_settle(&self->races)) report_race(self);
    if (alignment && (uintptr_t)pointer % alignment) {
        error_set(
            "makes an access that needs an alignment of %zu bytes, at an address that is %zu past a multiple of that",
            alignment, (size_t)((uintptr_t)pointer % alignment));
        stop(self, site);
    }
    if (!(use & (LANG_READS | LANG_WRITES)) || (use & LANG_IS_GENERIC && !find_space(self, (uintptr_t)pointer, &use)))
        return;
    check_bounds(self, site, pointer, size, use, parameter);
    bool never_changes = parameter >= 0 && !(use & LANG_IN_LOCAL) && self->windows[parameter].never_changes;
    race_verdict verdict = never_changes ? RACE_NONE : races_access(&self->races, site, pointer, size, use);
    if (verdict == RACE_NO_MEMORY) longjmp(self->stop, fail_no_memory());
    if (verdict == RACE_FOUND) report_race(self);
}

static void on_step(lang_cpu_checker *hooks, lang_cpu_step step) {
    checker *self = (checker *)hooks;
    if (races_settle(&self->races)) report_race(self);
    races_step(&self->races, step);
}

static void on_missed_barrier(lang_cpu_checker *hooks, const lang_cpu_site *site) {
    error_set("does not reach this barrier, at which others of its group wait");
    stop((checker *)hooks, site);
}

static slc_status open_windows(checker *self, const operation *launch, void *local) {
    const declared_range *ranges = operation_ranges(launch);
    self->windows = calloc(launch->argument_count + 1, sizeof *self->windows);
    if (!self->windows) return fail_no_memory();
    for (; ranges && self->count < launch->argument_count; self->count++) {
        const argument *given = &operation_arguments(launch)[self->count];
        window *w = &self->windows[self->count];
        self->has_pointers |= given->kind == SLC_ARG_POINTER;
        if (given->kind != SLC_ARG_BUFFER && given->kind != SLC_ARG_LOCAL) continue;
        memcpy(&w->start, launch->data + given->offset, sizeof w->start);
        if (given->kind == SLC_ARG_LOCAL) {
            const char *name = self->kernel->described->parameters[self->count].declaration;
            if (vector_push(&self->locals,
                            (local_object){(int)self->count, name, (uintptr_t)local + w->start, given->size}))
                continue;
            return fail_no_memory();
        }
        w->range = ranges[self->count];
        w->extent = declared_extent(&w->range);
        if (w->range.access == SLC_DISCARD && !(w->written = calloc(w->extent + 1, 1))) return fail_no_memory();
    }
    for (window *w = self->windows; w < self->windows + self->count; w++) {
        w->never_changes = w->range.access == SLC_READ;
        for (const window *other = self->windows; other < self->windows + self->count; other++)
            w->never_changes &= other->range.access <= SLC_READ || other->start >= w->start + w->extent ||
                                w->start >= other->start + other->extent;
    }
    return SLC_OK;
}

static slc_status run(checker *self, const operation *launch, const lang_cpu_range *range, const size_t units[3],
                      void *local, void *scratch) {
    switch (setjmp(self->stop)) {
    case SLC_OK: break;
    case SLC_NO_MEMORY: return SLC_NO_MEMORY;
    default: return SLC_INVALID;
    }
    unwritten_discard_arguments(launch);
    self->kernel->compiled.entry(launch->data, range, (size_t[3]){0}, units, local, scratch);
    if (races_settle(&self->races)) report_race(self);
    for (const window *w = self->windows; w < self->windows + self->count; w++)
        if (w->written) unwritten_note_gaps(&w->range);
    return SLC_OK;
}

slc_status check_launch(const operation *launch, lang_cpu_range range, const size_t units[3], void *local,
                        void *scratch) {
    checker self = {.hooks = {on_access, on_missed_barrier, on_local, on_step},
                    .kernel = (const cpu_kernel *)launch->launch.kernel};
    range.checker = &self.hooks;
    self.races = (race_finder){.range = &range, .has_groups = self.kernel->uses_group};
    slc_status status = open_windows(&self, launch, local);
    if (!status) status = run(&self, launch, &range, units, local, scratch);
    for (size_t i = 0; i < self.count; i++) free(self.windows[i].written);
    free(self.windows);
    vector_free(&self.locals);
    races_free(&self.races);
    return status;
}
