// Stands for a user's own SYCL program, wherever the manual names one.
#include <sycl/sycl.hpp>

int main() {
    sycl::queue queue;
    int *squares = sycl::malloc_shared<int>(16, queue);
    queue.parallel_for(16, [=](sycl::id<1> i) { squares[i] = i * i; }).wait();
    bool is_right = squares[15] == 225;
    sycl::free(squares, queue);
    return is_right && queue.get_device().get_platform().get_info<sycl::info::platform::name>() == "sluice" ? 0 : 1;
}
