/* Quotas of control groups, in a folder that is laid out as the system's. */
#include "base/cores.h"
#include "support/test.h"

#include <sys/stat.h>

static const char *root;

static void put(const char *folder, const char *name, const char *contents) {
    mkdir(test_format("%s/%s", root, folder), 0700);
    test_write_file(test_format("%s/%s/%s", root, folder, name), contents);
}

static uint32_t quota(void) { return core_quota(test_format("%s/membership", root), root); }

TEST(the_tightest_quota_above_a_process_counts) {
    root = test_folder();
    CHECK_EQ(quota(), UINT32_MAX);
    put("", "membership", "1:name=systemd:/\n0::/jobs/mine\n");
    put("jobs", "cpu.max", "max 100000\n");
    put("jobs/mine", "cpu.max", "650000 100000\n");
    put("jobs/other", "cpu.max", "100000 100000\n");
    CHECK_EQ(quota(), 7);
    put("jobs", "cpu.max", "400000 100000\n");
    CHECK_EQ(quota(), 4);
    put("", "cpu.max", "1000 100000\n");
    CHECK_EQ(quota(), 1);
}

TEST(a_containers_quota_of_version_1_counts) {
    root = test_folder();
    put("cpu", "cpu.cfs_period_us", "100000\n");
    put("cpu", "cpu.cfs_quota_us", "-1\n");
    CHECK_EQ(quota(), UINT32_MAX);
    put("cpu", "cpu.cfs_quota_us", "300000\n");
    CHECK_EQ(quota(), 3);
}
