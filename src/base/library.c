#include "base/library.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

/* The first object is the program, and a result that is not zero ends the walk there. */
static int look_for_loader(struct dl_phdr_info *program, size_t size, void *is_found) {
    (void)size;
    for (size_t i = 0; i < program->dlpi_phnum; i++) *(bool *)is_found |= program->dlpi_phdr[i].p_type == PT_INTERP;
    return 1;
}

slc_status library_open(const char *const *names, void **library) {
    /* There dlopen gives a library a second C library, in which drivers crash. */
    bool has_loader = false;
    dl_iterate_phdr(look_for_loader, &has_loader);
    if (!has_loader) return fail(SLC_NO_DEVICE, "cannot load %s into a program that was linked with -static", names[0]);

    for (size_t i = 0; names[i]; i++) {
        *library = dlopen(names[i], RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
        if (*library) return SLC_OK;
        const char *reason = dlerror();
        if (i == 0) error_set("cannot load %s", reason ? reason : names[i]);
    }
    return SLC_NO_DEVICE;
}

slc_status library_function(void *library, const char *name, void *slot) {
    void *address = dlsym(library, name);
    memcpy(slot, &address, sizeof address);
    return address ? SLC_OK : fail(SLC_NO_DEVICE, "the driver has no function %s", name);
}
