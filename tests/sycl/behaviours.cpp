// The five behaviours as a SYCL program meets them, read from sluice's counters. Each case holds its own control.
#include "check.hpp"

#include <CL/cl.h>
#include <chrono>
#include <sluice.h>
#include <sycl/backend/opencl.hpp>
#include <thread>
#include <vector>

namespace graphs = sycl::ext::oneapi::experimental;
using namespace std::chrono_literals;

static cl_ulong total(sycl::queue &q, slc_counter which) {
    static cl_device_id device = sycl::get_native<sycl::backend::opencl>(q.get_device());
    static void *address = clGetExtensionFunctionAddressForPlatform(
        sycl::get_native<sycl::backend::opencl>(q.get_device().get_platform()), "clGetDeviceCounterSLUICE");
    cl_ulong found = 0;
    CHECK(address && !reinterpret_cast<cl_int (*)(cl_device_id, cl_uint, cl_ulong *)>(address)(device, which, &found));
    return found;
}

template <class Work> static cl_ulong counted(sycl::queue &q, slc_counter which, Work work) {
    cl_ulong before = total(q, which);
    work();
    return total(q, which) - before;
}

static sycl::event step(sycl::queue &q, unsigned *x, std::vector<sycl::event> after = {}) {
    return q.single_task(after, [=] { *x = *x * 5 + 1; });
}

static unsigned stepped(unsigned count) { return count ? stepped(count - 1) * 5 + 1 : 0; }

static bool has_ended(const sycl::event &event) {
    return event.get_info<sycl::info::event::command_execution_status>() == sycl::info::event_command_status::complete;
}

template <class Condition> static bool eventually(Condition holds) {
    for (int turn = 0; turn < 20000 && !holds(); turn++) std::this_thread::sleep_for(1ms);
    return holds();
}

// A kernel that runs until the host stops it.
class spinner {
  public:
    explicit spinner(sycl::queue &q) : flags(sycl::malloc_host<int>(2, q)) {
        stop();
        start(q).wait(); // so that it is built
        flags[STARTED] = flags[STOP] = 0;
    }
    sycl::event start(sycl::queue &q, std::vector<sycl::event> after = {}) {
        return q.single_task(after, [seen = flags] {
            for (seen[STARTED] = 1; !seen[STOP];) {
            }
        });
    }
    bool has_started() const { return flags[STARTED]; }
    void stop() { flags[STOP] = 1; }

  private:
    enum { STARTED, STOP };
    volatile int *flags;
};

// A transfer is a command of the driver's. This case needs a device with memory of its own.
CASE(no_init_moves_no_bytes) {
    sycl::buffer<int> numbers(1 << 16);
    auto add_on_device = [&] {
        q.submit([&](sycl::handler &h) {
             sycl::accessor x(numbers, h);
             h.parallel_for(numbers.get_range(), [=](sycl::id<1> i) { x[i] += 1; });
         }).wait();
    };
    add_on_device();
    {
        cl_ulong before = total(q, SLC_COMMANDS);
        sycl::host_accessor x(numbers, sycl::write_only, sycl::no_init);
        CHECK(total(q, SLC_COMMANDS) == before);
        std::fill(x.begin(), x.end(), 41);
    }
    add_on_device();
    CHECK(counted(q, SLC_COMMANDS, [&] { CHECK(sycl::host_accessor(numbers)[777] == 42); }) > 0);
}

CASE(unseen_events_cost_nothing) {
    constexpr unsigned COUNT = 1000;
    unsigned *x = shared(q, 1, 0u);
    auto events_of_a_chain = [&](sycl::queue &on) {
        return counted(q, SLC_NATIVE_EVENTS, [&] {
            for (unsigned i = 0; i < COUNT; i++) step(on, x);
            on.wait();
        });
    };
    sycl::queue profiled(q.get_context(), q.get_device(),
                         {sycl::property::queue::in_order(), sycl::property::queue::enable_profiling()});
    CHECK(events_of_a_chain(q) == 0);
    CHECK(events_of_a_chain(profiled) > 0);
    CHECK(*x == stepped(2 * COUNT));
}

CASE(a_recorded_chain_is_a_single_path) {
    unsigned *x = shared(q, 2, 0u);
    auto paths_of = [&](sycl::queue recorded, auto record) {
        graphs::command_graph graph(q.get_context(), q.get_device());
        graph.begin_recording(recorded);
        record(recorded);
        graph.end_recording();
        auto ready = graph.finalize();
        return counted(q, SLC_SINGLE_PATHS, [&] { q.ext_oneapi_graph(ready), q.ext_oneapi_graph(ready).wait(); });
    };
    CHECK(paths_of(q, [&](sycl::queue &on) {
              for (int i = 0; i < 100; i++) step(on, x);
          }) == 2);
    CHECK(paths_of(sycl::queue(q.get_context(), q.get_device()), [&](sycl::queue &on) {
              sycl::event fork = step(on, x);
              step(on, x, {step(on, x, {fork}), step(on, x + 1, {fork})});
          }) == 0);
    CHECK(x[0] == stepped(206) && x[1] == stepped(2));
}

CASE(no_queue_is_stranded) {
    sycl::queue other(q.get_context(), q.get_device(), sycl::property::queue::in_order());
    for (bool is_control : {false, true}) {
        spinner a(q), b(other);
        b.stop();
        cl_ulong before = total(q, SLC_SUBMISSIONS);
        sycl::event first = a.start(q);
        b.start(other, is_control ? std::vector{first} : std::vector<sycl::event>{});
        std::thread watcher([&] {
            CHECK(eventually([&] { return a.has_started() && (is_control || b.has_started()); }));
            std::this_thread::sleep_for(30ms);
            CHECK(b.has_started() != is_control);
            CHECK(is_control || total(q, SLC_SUBMISSIONS) - before == 2);
            a.stop();
        });
        q.wait();
        watcher.join();
        other.wait();
        CHECK(b.has_started());
    }
}

// Run with no clock that closes batches.
CASE(looking_closes_no_batch) {
    unsigned *x = shared(q, 1, 0u);
    sycl::event old = step(q, x);
    q.wait();
    spinner busy(q);
    sycl::event spinning = busy.start(q);
    CHECK(eventually([&] { return !has_ended(spinning) && busy.has_started(); }));
    cl_ulong before = total(q, SLC_SUBMISSIONS);
    for (int i = 0; i < 20; i++) {
        step(q, x);
        CHECK(has_ended(old) && !has_ended(spinning));
    }
    CHECK(total(q, SLC_SUBMISSIONS) == before);
    CHECK(!has_ended(step(q, x)));
    CHECK(eventually([&] { return total(q, SLC_SUBMISSIONS) > before; }));
    busy.stop();
    q.wait();
    CHECK(*x == stepped(22));
}
