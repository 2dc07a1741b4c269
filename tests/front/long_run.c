/* The driver's memory stays flat in a long run. */
#include "client.h"

#include <unistd.h>

static size_t resident_after(cl_mem x, uint32_t launches) {
    for (uint32_t k = 0; k < launches; k++) {
        cl_event event;
        step(the.queue, x, k, NULL, &event);
        CHECK_CL(clReleaseEvent(event));
    }
    CHECK_CL(clFinish(the.queue));
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(line, sizeof line, file) && !fclose(file));
    const char *second = strchr(line, ' ');
    CHECK(second);
    return strtoul(second, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}

/* A byte for each launch would show. */
DEVICE_TEST(memory_stays_flat_over_ten_million_launches_with_events) {
    set_up();
    cl_mem x = new_words(0);
    size_t early = resident_after(x, 1000000), late = resident_after(x, 9000000);
    printf("resident: %zu KiB after one million launches, %zu KiB after ten\n", early >> 10, late >> 10);
    CHECK_GT(early, 0);
    CHECK_LE(late, early + (8 << 20));
}
