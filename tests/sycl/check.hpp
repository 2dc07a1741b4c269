// What the SYCL test programs share. Each is an ordinary SYCL program that runs the case that its
// argument names, or all.
#ifndef SLUICE_TESTS_SYCL_CHECK_HPP
#define SLUICE_TESTS_SYCL_CHECK_HPP

#include <sycl/sycl.hpp>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#define CHECK(condition)                                                                                               \
    ((condition) ? (void)0 : (std::printf("%s:%d: %s is false\n", __FILE__, __LINE__, #condition), std::exit(1)))

inline std::map<std::string, void (*)(sycl::queue &)> cases;

#define CASE(name)                                                                                                     \
    static void name(sycl::queue &q);                                                                                  \
    static const bool has_##name = (cases[#name] = name);                                                              \
    static void name(sycl::queue &q)

template <class T> T *shared(sycl::queue &q, size_t count, T value = T()) {
    T *made = sycl::malloc_shared<T>(count, q);
    std::uninitialized_fill_n(made, count, value);
    return made;
}

int main(int count, char **arguments) {
    sycl::queue q{sycl::property::queue::in_order()};
    for (const auto &[name, run] : cases)
        if (count == 1 || name == arguments[1]) {
            run(q);
            std::printf("%s passed on %s\n", name.c_str(),
                        q.get_device().get_platform().get_info<sycl::info::platform::name>().c_str());
        }
}

#endif
