/* Valid as C99 and as C++11, with every warning on. */
#include <sluice.h>

#ifdef WITH_MPI
#include <sluice_mpi.h>
#endif

static size_t total_size(const slc_arg *args, size_t count) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++) total += args[i].size;
    return total;
}

int main(void) {
    slc_range range = slc_in_groups(slc_range2(8, 6), 4, 3, 1);
    return total_size(SLC_ARGS(slc_f32(1), slc_i64(2), slc_local(100))) != 112 || range.group[1] != 3;
}
