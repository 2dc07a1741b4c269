/* Statuses, contexts, the selector and the descriptions of devices. */
#include "support/fixture.h"

#include <dirent.h>
#include <sched.h>

static slc_context *new_context(slc_context_options options) {
    slc_context *context = NULL;
    CHECK_OK(slc_context_create(&options, &context));
    return keep(context);
}

/* The indices of the CPU devices that a selector picks out of four, as in "02". */
static const char *selected_cpus(const char *selector) {
    slc_context *context = new_context((slc_context_options){.devices = selector, .discrete_cpus = 3});
    const char *indices = "";
    for (size_t i = 0; i < slc_device_count(context); i++) {
        const slc_device_info *info = slc_device_describe(slc_device_at(context, i));
        if (strcmp(info->backend, "cpu") == 0) indices = test_format("%s%u", indices, info->index);
    }
    return indices;
}

static slc_status try_selector(const char *selector) {
    slc_context *context = (slc_context *)&context;
    slc_status status = slc_context_create(&(slc_context_options){.devices = selector}, &context);
    CHECK(context == NULL);
    return status;
}

TEST(the_version_is_the_headers) {
    CHECK_TEXT(slc_version(), test_format("%d.%d.%d", SLC_VERSION / 10000, SLC_VERSION / 100 % 100, SLC_VERSION % 100));
}

TEST(every_status_has_a_name_of_its_own) {
    for (int a = SLC_OK; a <= SLC_DEADLOCK; a++)
        for (int b = a + 1; b <= SLC_DEADLOCK + 1; b++)
            CHECK_NE(strcmp(slc_status_name((slc_status)a), slc_status_name((slc_status)b)), 0);
    CHECK(slc_status_name((slc_status)-1));
}

static void look_at_the_last_error(size_t index, void *unused) {
    (void)index, (void)unused;
    CHECK(slc_last_error());
    CHECK(!strstr(slc_last_error(), "abacus"));
    CHECK_ERROR(try_selector("slide_rule:0"), SLC_INVALID, "slide_rule");
}

TEST(the_last_error_belongs_to_its_thread) {
    CHECK_ERROR(try_selector("abacus:0"), SLC_INVALID, "abacus");
    run_threads(1, look_at_the_last_error, NULL);
    CHECK_CONTAINS(slc_last_error(), "abacus");
}

TEST(a_library_built_on_this_one_may_set_the_last_error) {
    CHECK_STATUS(slc_fail(SLC_LIMIT, "over 100%s"), SLC_LIMIT);
    CHECK_STATUS(slc_fail(SLC_INVALID, slc_last_error()), SLC_INVALID);
    CHECK_TEXT(slc_last_error(), "over 100%s");
}

TEST(a_call_that_succeeds_leaves_the_last_error) {
    CHECK_STATUS(try_selector("abacus:0"), SLC_INVALID);
    new_context((slc_context_options){.devices = "cpu:0"});
    CHECK_CONTAINS(slc_last_error(), "abacus");
}

TEST(the_selector_takes_indices_lists_and_kinds) {
    CHECK_TEXT(selected_cpus("cpu:*"), "0123");
    CHECK_TEXT(selected_cpus("cpu:2"), "2");
    CHECK_TEXT(selected_cpus("cpu:0,3"), "03");
    CHECK_TEXT(selected_cpus("cpu:1;cpu:2;cpu:1"), "12");
    CHECK_TEXT(selected_cpus("cpu:cpu"), "0123");
    CHECK_TEXT(selected_cpus("native_cpu:1"), "1");
}

TEST(the_selector_forgives_case_spaces_and_a_last_semicolon) {
    CHECK_TEXT(selected_cpus(" CPU : 1 , 2 ; "), "12");
    CHECK_TEXT(selected_cpus("Cpu:CPU;"), "0123");
}

TEST(discarding_filters_win) {
    CHECK_TEXT(selected_cpus("cpu:*;!cpu:1,2"), "03");
    CHECK_TEXT(selected_cpus("!cpu:0;!cuda:*;!hip:*;!opencl:*;!level_zero:*"), "123");
}

TEST(a_selector_that_matches_nothing_says_so) {
    test_setenv("SLUICE_DISCRETE_CPUS", NULL);
    CHECK_ERROR(try_selector("cpu:7"), SLC_NO_DEVICE, "cpu:7");
    CHECK_STATUS(try_selector("cpu:gpu"), SLC_NO_DEVICE);
    CHECK_STATUS(try_selector("cpu:fpga"), SLC_NO_DEVICE);
    CHECK_STATUS(try_selector("cpu:0;!cpu:*"), SLC_NO_DEVICE);
}

TEST(a_malformed_selector_is_quoted) {
    const char *cases[][2] = {{"vulkan:0", "vulkan"}, {"cpu", "cpu"},         {"cpu:", "cpu:"},
                              {"cpu:fast", "fast"},   {"cpu:-1", "-1"},       {"cpu:1x", "1x"},
                              {":0", ":0"},           {"cpu:0;%s%n", "%s%n"}, {"!cpu:1;cpu:0", "cpu:"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) CHECK_ERROR(try_selector(cases[i][0]), SLC_INVALID, cases[i][1]);
    CHECK_NE(try_selector("cpu:18446744073709551616"), SLC_OK);
    CHECK_NE(try_selector("cpu:4294967296"), SLC_OK);
}

TEST(the_selector_defaults_to_its_variable) {
    test_setenv("ONEAPI_DEVICE_SELECTOR", "cpu:3");
    CHECK_TEXT(selected_cpus(NULL), "3");
    CHECK_TEXT(selected_cpus("cpu:1"), "1");
}

TEST(a_selector_of_only_cpus_loads_no_driver) {
    if (!is_child_case()) {
        CHECK_EQ(run_child_case(__func__), 0);
        return;
    }
    new_context((slc_context_options){.devices = "cpu:*"});
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    const char *drivers[] = {"libcuda", "libOpenCL", "libze_loader", "libamdhip"};
    for (char line[4096]; fgets(line, sizeof line, maps);)
        for (size_t i = 0; i < COUNT_OF(drivers); i++)
            if (strstr(line, drivers[i])) FAIL("it loaded %s", line);
    fclose(maps);
}

TEST(discrete_cpus_have_memory_of_their_own) {
    test_setenv("SLUICE_DISCRETE_CPUS", "2");
    slc_context *context = new_context((slc_context_options){.devices = "cpu:*"});
    CHECK_EQ(slc_device_count(context), 3);
    for (uint32_t i = 0; i < 3; i++) {
        const slc_device_info *info = slc_device_describe(slc_device_at(context, i));
        CHECK_EQ(info->index, i);
        CHECK_EQ(info->shares_host_memory, i == 0);
        CHECK(!info->is_gpu);
    }
    CHECK_EQ(slc_device_count(new_context((slc_context_options){.devices = "cpu:*", .discrete_cpus = 1})), 2);
}

static uint32_t cpu_units(uint32_t cpu_threads) {
    slc_context *context = new_context((slc_context_options){.devices = "cpu:0", .cpu_threads = cpu_threads});
    return slc_device_describe(slc_device_at(context, 0))->compute_units;
}

TEST(cpu_threads_come_from_the_option_the_variable_or_the_affinity) {
    test_setenv("SLUICE_CPU_THREADS", "3");
    CHECK_EQ(cpu_units(5), 5);
    CHECK_EQ(cpu_units(0), 3);
    test_setenv("SLUICE_CPU_THREADS", NULL);
    cpu_set_t all, one;
    CHECK_EQ(sched_getaffinity(0, sizeof all, &all), 0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    uint32_t units = cpu_units(0);
    CHECK_EQ(sched_setaffinity(0, sizeof all, &all), 0);
    CHECK_EQ(units, 1);
}

TEST(a_malformed_variable_is_named) {
    const char *names[] = {"SLUICE_CPU_THREADS", "SLUICE_DISCRETE_CPUS", "SLUICE_LINGER_US", "SLUICE_BATCH_SIZE"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        test_setenv(names[i], "many");
        CHECK_ERROR(try_selector("cpu:0"), SLC_INVALID, names[i]);
        test_setenv(names[i], NULL);
    }
}

DEVICE_TEST(a_device_describes_itself) {
    set_up();
    CHECK(on_backend(the.info->backend));
    CHECK(the.info->name && *the.info->name);
    CHECK_GE(the.info->memory, 1 << 20);
    CHECK_GE(the.info->max_group_size, 64);
    CHECK_GE(the.info->local_memory, 16384);
    CHECK_GE(the.info->compute_units, 1);
}

static size_t entries_in(const char *folder) {
    DIR *listing = opendir(folder);
    size_t count = 0;
    while (listing && readdir(listing)) count++;
    if (listing) closedir(listing);
    return count > 2 ? count - 2 : 0;
}

static uint64_t builds_for_one_launch(const char *cache_dir) {
    set_up_with((slc_context_options){.cache_dir = cache_dir});
    slc_buffer *x = new_words(WORDS, 0);
    step(the.queue, x, 1, NULL);
    step(the.queue, x, 2, NULL);
    CHECK_WORDS(x, stepped(stepped(i, 1), 2));
    return counted(SLC_KERNEL_BUILDS);
}

DEVICE_TEST(the_cache_saves_a_second_build) {
    const char *folder = test_folder();
    CHECK_GE(builds_for_one_launch(folder), 1);
    CHECK_GE(entries_in(folder), 1);
    CHECK_EQ(builds_for_one_launch(folder), 0);
}

TEST(the_cache_defaults_to_its_variable_and_can_be_turned_off) {
    const char *folder = test_folder();
    test_setenv("SLUICE_CACHE_DIR", folder);
    CHECK_GE(builds_for_one_launch(""), 1);
    CHECK_EQ(entries_in(folder), 0);
    CHECK_GE(builds_for_one_launch(NULL), 1);
    CHECK_GE(entries_in(folder), 1);
}

TEST(a_trace_is_complete_once_its_context_is_released) {
    const char *path = test_format("%s/trace.json", test_folder());
    slc_context *context = new_context((slc_context_options){.devices = "cpu:0", .trace_file = path});
    slc_queue *queue = new_queue_on(slc_device_at(context, 0), 0);
    char label[] = "say \"when\"";
    CHECK_OK(slc_host_task(queue, empty_task, NULL, 0, &(slc_submit){.label = label}));
    memset(label, 'x', sizeof label - 1);
    drop(queue);
    drop(context);
    CHECK_CONTAINS(test_read_file(path, NULL), "say \\\"when\\\"");
}

TEST(a_trace_that_cannot_be_written_is_refused) {
    const char *path = test_format("%s/no/such/trace.json", test_folder());
    test_setenv("SLUICE_TRACE", path);
    CHECK_ERROR(try_selector("cpu:0"), SLC_IO_FAILED, path);
}
