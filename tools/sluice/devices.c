/* `sluice devices`: what a context would find, and why it finds no more. */
#include "command.h"

#include "backends/backend.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void print_device(const slc_device_info *info) {
    char selector[32];
    snprintf(selector, sizeof selector, "%s:%" PRIu32, info->backend, info->index);
    printf("%-13s %s\n", selector, info->name);
    printf("%-13s %s, %" PRIu32 " compute unit%s, %.1f GiB %s, groups of up to %zu, %zu KiB of local memory, %s\n", "",
           info->is_gpu ? "GPU" : "not a GPU", info->compute_units, info->compute_units == 1 ? "" : "s",
           (double)info->memory / (1 << 30), info->shares_host_memory ? "shared with the host" : "of its own",
           info->max_group_size, info->local_memory >> 10, info->has_double ? "doubles" : "no doubles");
}

static int run(int count, char **arguments) {
    if (count) return misuse(&devices_command, "unexpected argument \"%s\"", arguments[0]);
    slc_context *context;
    if (slc_context_create(&(slc_context_options){.cache_dir = "", .trace_file = ""}, &context))
        return report_failure(&devices_command);

    for (size_t i = 0; i < slc_device_count(context); i++) print_device(slc_device_describe(slc_device_at(context, i)));
    const char *heading = "\nBack ends with no device:\n";
    for (size_t i = 0; i < BACKEND_COUNT; i++) {
        const char *problem = slc_backend_problem(context, backends[i].name);
        if (!problem) continue;
        printf("%s%-13s %s\n", heading, backends[i].name, problem);
        heading = "";
    }
    slc_release(context);
    return EXIT_SUCCESS;
}

const command devices_command = {
    "devices",
    "",
    "Lists the devices, best first, and says why each missing back end is missing.",
    "Each line starts with what selects that device in ONEAPI_DEVICE_SELECTOR, which applies here too.\n",
    .run = run,
};
