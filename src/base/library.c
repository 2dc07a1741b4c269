#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

slc_status library_open(const char *const *names, void **library) {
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
