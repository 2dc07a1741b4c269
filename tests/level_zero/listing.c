/* Which of the loader's two ways of listing drivers is used. The loader's functions are stand-ins. */
#include "backends/level_zero/driver.h"
#include "support/test.h"

static uint32_t modern_drivers, old_calls;

static ze_result_t init_drivers(uint32_t *count, ze_driver_handle_t *drivers, zero_driver_types *wanted) {
    (void)drivers;
    CHECK_EQ(wanted->stype, 0x00020021);
    *count = modern_drivers;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t init(ze_init_flags_t flags) {
    (void)flags;
    old_calls++;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t driver_get(uint32_t *count, ze_driver_handle_t *drivers) {
    (void)drivers;
    old_calls++;
    *count = 1;
    return ZE_RESULT_SUCCESS;
}

static uint32_t count_drivers(uint32_t modern) {
    ze_driver_handle_t drivers[4];
    uint32_t count = COUNT_OF(drivers);
    zero = (zero_functions){.init_drivers = init_drivers, .zeInit = init, .zeDriverGet = driver_get};
    modern_drivers = modern;
    old_calls = 0;
    CHECK_OK(zero_list_drivers(&count, drivers));
    return count;
}

TEST(the_old_calls_are_not_mixed_with_the_new_one) {
    CHECK_EQ(count_drivers(2), 2);
    CHECK_EQ(old_calls, 0);
}

TEST(old_drivers_are_found_behind_a_new_loader) { CHECK_EQ(count_drivers(0), 1); }
