// What SYCL's kernels can do, each checked against the same on the host.
#include "check.hpp"

#include <algorithm>
#include <complex>
#include <numeric>
#include <vector>

using sycl::id, sycl::nd_item, sycl::nd_range, sycl::range;

constexpr size_t N = 1024, GROUP = 64;

static int pattern(size_t i) { return int(i * 2654435761u >> 20 & 0xfff) - 2000; }

static int *patterned(sycl::queue &q) {
    int *x = shared<int>(q, N);
    for (size_t i = 0; i < N; i++) x[i] = pattern(i);
    return x;
}

CASE(accessors) {
    std::vector<float> in(20 * 30), out(20 * 30, -1);
    std::iota(in.begin(), in.end(), 0);
    {
        sycl::buffer<float, 2> from(in.data(), range(20, 30)), to(out.data(), range(20, 30));
        q.submit([&](sycl::handler &h) {
            sycl::accessor a(from, h, sycl::read_only);
            sycl::accessor b(to, h, range(18, 28), id(1, 1), sycl::write_only);
            h.parallel_for(range(18, 28), [=](id<2> i) { b[i] = a[i] + 2 * a[i + id(2, 1)]; });
        });
    }
    for (int y = 0; y < 20; y++)
        for (int x = 0; x < 30; x++)
            CHECK(out[y * 30 + x] == (y % 19 && x % 29 ? in[y * 30 + x - 31] + 2 * in[y * 30 + x + 30] : -1));
}

static long mix(int a, int b) {
    signed char narrow = static_cast<signed char>(a);
    unsigned short wide = static_cast<unsigned short>(b);
    long total = a / 7 + a % 5 + (a >> 3) + narrow * wide + long(a) * b * 1000003 + (narrow < -3) + unsigned(a) / 9u;
    for (int i = 0; i < (b & 15); i++) {
        switch ((a + i) & 7) {
        case 0: total ^= i; break;
        case 3: total += std::min(a, b); [[fallthrough]];
        case 4: total -= std::abs(a); continue;
        case 7:
            if (total & 64) return -total;
        }
        int table[5] = {a, b, i, 7, -a};
        total = total * 3 + table[(i + wide) % 5];
    }
    return total + long(float(a) * 0.5f) + __builtin_popcount(a);
}

CASE(integers_and_control_flow) {
    int *x = patterned(q);
    long *out = shared<long>(q, N);
    q.parallel_for(N - 1, [=](id<1> i) { out[i] = mix(x[i], x[i + 1]); }).wait();
    for (size_t i = 0; i < N - 1; i++) CHECK(out[i] == mix(x[i], x[i + 1]));
}

CASE(vectors_and_math) {
    sycl::float4 *out = shared<sycl::float4>(q, N);
    auto compute = [](size_t i) {
        sycl::float4 v(float(i) / 100, 1, -2, 0.5f);
        float whole,
            part = sycl::modf(
                v.x(),
                sycl::address_space_cast<sycl::access::address_space::private_space, sycl::access::decorated::no>(
                    &whole));
        sycl::int4 is_big = v > sycl::float4(0.75f);
        return sycl::fmax(sycl::sin(v), sycl::float4(v.swizzle<3, 2, 1, 0>())) + sycl::dot(v, v) +
               is_big.convert<float>() + part * whole + sycl::pow(1.5f, v.x()) + float(sycl::clz(unsigned(i) + 1));
    };
    q.parallel_for(N, [=](id<1> i) { out[i] = compute(i); }).wait();
    for (size_t i = 0; i < N; i++) CHECK(sycl::length(out[i] - compute(i)) < 1e-3f);
}

CASE(reductions) {
    int *x = patterned(q), *sum = shared(q, 1, 5), *most = shared(q, 1, -9999);
    double *squares = shared(q, 1, 0.0), expected = 0;
    q.parallel_for(range(N - 3), sycl::reduction(sum, sycl::plus<>()), sycl::reduction(most, sycl::maximum<>()),
                   [=](id<1> i, auto &s, auto &m) { s += x[i], m.combine(x[i]); });
    q.parallel_for(nd_range<1>(N, GROUP), sycl::reduction(squares, sycl::plus<>()), [=](nd_item<1> it, auto &s) {
         s += double(x[it.get_global_id()]) * x[it.get_global_id()];
     }).wait();
    for (size_t i = 0; i < N; i++) expected += double(x[i]) * x[i];
    CHECK(*sum == std::accumulate(x, x + N - 3, 5));
    CHECK(*most == *std::max_element(x, x + N - 3));
    CHECK(*squares == expected);
}

CASE(sub_groups) {
    int *x = patterned(q), *out = shared<int>(q, 5 * N);
    q.parallel_for(nd_range<1>(N, GROUP), [=](nd_item<1> it) [[sycl::reqd_sub_group_size(16)]] {
         sycl::sub_group g = it.get_sub_group();
         size_t i = it.get_global_id();
         out[5 * i] = sycl::reduce_over_group(g, x[i], sycl::minimum<>());
         out[5 * i + 1] = sycl::inclusive_scan_over_group(g, x[i], sycl::plus<>());
         out[5 * i + 2] = sycl::permute_group_by_xor(g, x[i], 5);
         out[5 * i + 3] = sycl::select_from_group(g, x[i], 15 - g.get_local_linear_id());
         out[5 * i + 4] = sycl::group_broadcast(g, x[i], 3) + sycl::any_of_group(g, x[i] > 2050);
     }).wait();
    for (size_t i = 0; i < N; i++) {
        int *first = x + i / 16 * 16, most = *std::max_element(first, first + 16);
        CHECK(out[5 * i] == *std::min_element(first, first + 16));
        CHECK(out[5 * i + 1] == std::accumulate(first, x + i + 1, 0));
        CHECK(out[5 * i + 2] == x[i ^ 5] && out[5 * i + 3] == x[i ^ 15]);
        CHECK(out[5 * i + 4] == first[3] + (most > 2050));
    }
}

CASE(group_algorithms) {
    int *x = patterned(q), *out = shared<int>(q, 4 * N), *scanned = shared<int>(q, N);
    q.submit([&](sycl::handler &h) {
         sycl::local_accessor<int> tile(GROUP, h);
         h.parallel_for(nd_range<1>(N, GROUP), [=](nd_item<1> it) {
             sycl::group g = it.get_group();
             size_t i = it.get_global_id(), own = it.get_local_id(0), first = i - own;
             tile[own] = x[i];
             sycl::group_barrier(g);
             out[4 * i] = tile[GROUP - 1 - own];
             out[4 * i + 1] = sycl::exclusive_scan_over_group(g, x[i], sycl::plus<>());
             out[4 * i + 2] = sycl::reduce_over_group(g, x[i], sycl::bit_xor<>());
             out[4 * i + 3] = sycl::group_broadcast(g, x[i], 7) + sycl::all_of_group(g, x[i] > -1990);
             sycl::joint_inclusive_scan(g, x + first, x + first + GROUP, scanned + first, sycl::maximum<>());
         });
     }).wait();
    for (size_t i = 0; i < N; i++) {
        int *first = x + i / GROUP * GROUP;
        CHECK(out[4 * i] == x[i ^ (GROUP - 1)] && out[4 * i + 1] == std::accumulate(first, x + i, 0));
        CHECK(out[4 * i + 2] == std::accumulate(first, first + GROUP, 0, std::bit_xor<>()));
        CHECK(out[4 * i + 3] == first[7] + (*std::min_element(first, first + GROUP) > -1990));
        CHECK(scanned[i] == *std::max_element(first, x + i + 1));
    }
}

CASE(hierarchical_groups) {
    int *x = patterned(q), *out = shared<int>(q, N);
    q.submit([&](sycl::handler &h) {
         h.parallel_for_work_group(range(N / GROUP), range(GROUP), [=](sycl::group<1> g) {
             int tile[GROUP];
             g.parallel_for_work_item([&](sycl::h_item<1> it) { tile[it.get_local_id()] = x[it.get_global_id()]; });
             g.parallel_for_work_item(
                 [&](sycl::h_item<1> it) { out[it.get_global_id()] = tile[it.get_local_id(0) ^ 9]; });
         });
     }).wait();
    for (size_t i = 0; i < N; i++) CHECK(out[i] == x[i ^ 9]);
}

template <class T> using atomic = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device>;

CASE(atomics) {
    int *x = patterned(q), *ints = shared<int>(q, 2);
    float *floats = shared<float>(q, 2);
    unsigned long *doubled = shared(q, 1, 1UL);
    q.parallel_for(N, [=](id<1> i) {
         atomic<int>(ints[0]) += x[i];
         atomic<int>(ints[1]).fetch_min(x[i]);
         atomic<float>(floats[0]) += float(x[i]);
         atomic<float>(floats[1]).fetch_max(float(x[i]));
         atomic<unsigned long> word(*doubled);
         for (unsigned long seen = word.load(); i[0] < 40 && !word.compare_exchange_weak(seen, 2 * seen);) {
         }
     }).wait();
    CHECK(ints[0] == std::accumulate(x, x + N, 0) && ints[1] == *std::min_element(x, x + N));
    CHECK(floats[0] == float(ints[0]) && floats[1] == float(*std::max_element(x, x + N)));
    CHECK(*doubled == 1UL << 40);
}

CASE(halves) {
    sycl::half *out = shared<sycl::half>(q, N), step = 0.25f;
    q.parallel_for(N, [=](id<1> i) {
         out[i] = sycl::fabs(sycl::half(float(i[0] % 200)) * step - sycl::half(3));
     }).wait();
    for (size_t i = 0; i < N; i++) CHECK(float(out[i]) == std::fabs(float(i % 200) / 4 - 3));
}

// DPC++ links a library of its own for these.
CASE(bfloat16) {
    using sycl::ext::oneapi::bfloat16;
    float *out = shared<float>(q, N);
    auto compute = [](size_t i) { return float(bfloat16(float(i) * 1.01f) + bfloat16(0.3f)); };
    q.parallel_for(N, [=](id<1> i) { out[i] = compute(i); }).wait();
    for (size_t i = 0; i < N; i++) CHECK(out[i] == compute(i));
}

CASE(complex_numbers) {
    using complex = std::complex<double>;
    complex *out = shared<complex>(q, N), c(0.5, -1.25);
    auto compute = [=](size_t i) {
        complex z(double(i) / N, 1);
        return z * c + std::conj(z) / c + std::exp(z) * std::abs(z);
    };
    q.parallel_for(N, [=](id<1> i) { out[i] = compute(i); }).wait();
    for (size_t i = 0; i < N; i++) CHECK(std::abs(out[i] - compute(i)) < 1e-12);
}

struct link_node {
    char tag;
    link_node *next;
    double value;
};

CASE(linked_structures) {
    link_node *nodes = shared<link_node>(q, N);
    double *sums = shared<double>(q, N);
    for (size_t i = 0; i < N; i++) nodes[i] = {char(i), i ? &nodes[i / 2] : nullptr, double(i)};
    q.parallel_for(N, [=](id<1> i) {
         for (const link_node *at = &nodes[i]; at; at = at->next) sums[i] += at->value + at->tag;
     }).wait();
    for (size_t i = 1; i < N; i++) CHECK(sums[i] == sums[i / 2] + double(i) + char(i));
}

CASE(host_tasks) {
    int *x = shared(q, N, 1);
    q.parallel_for(N, [=](id<1> i) { x[i] += int(i); });
    q.submit([&](sycl::handler &h) { h.host_task([=] { std::reverse(x, x + N); }); });
    q.parallel_for(N, [=](id<1> i) { x[i] *= 2; }).wait();
    for (size_t i = 0; i < N; i++) CHECK(x[i] == 2 * int(N - i));
}

constexpr sycl::specialization_id<int> FACTOR(3);

CASE(specialization_constants) {
    int *out = shared<int>(q, 3);
    for (int i = 0; i < 3; i++)
        q.submit([&](sycl::handler &h) {
            if (i) h.set_specialization_constant<FACTOR>(-10 * i);
            h.single_task([=](sycl::kernel_handler k) { out[i] = 7 * k.get_specialization_constant<FACTOR>(); });
        });
    q.wait();
    CHECK(out[0] == 21 && out[1] == -70 && out[2] == -140);
}

// The test that runs this reads its output.
CASE(printing) {
    int *x = patterned(q);
    q.submit([&](sycl::handler &h) {
         sycl::stream out(1024, 128, h);
         h.single_task([=] {
             sycl::ext::oneapi::experimental::printf("printf: %d %.2f \"%s\"\n", x[0], float(x[0]) / 16, "text");
             out << "stream: " << x[0] << ' ' << 1.5f << sycl::endl;
         });
     }).wait();
}
