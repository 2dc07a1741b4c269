/* Prints "BACKEND INDEX gpu|other" for each device, so that CTest can make a configuration of it. */
#include <sluice.h>
#include <stdio.h>

int main(void) {
    slc_context *context = NULL;
    if (slc_context_create(&(slc_context_options){.devices = "*:*"}, &context) != SLC_OK) {
        fprintf(stderr, "%s\n", slc_last_error());
        return 1;
    }
    for (size_t i = 0; i < slc_device_count(context); i++) {
        const slc_device_info *info = slc_device_describe(slc_device_at(context, i));
        printf("%s %u %s\n", info->backend, info->index, info->is_gpu ? "gpu" : "other");
    }
    return slc_release(context) != SLC_OK;
}
