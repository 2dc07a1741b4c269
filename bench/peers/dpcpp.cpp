/* DPC++, on its OpenCL CPU device or on sluice's driver, in three forms. "buffers" is the model that sluice offers:
 * accessors imply the edges. "pointers" is its fastest: an in-order queue, with calls that make no event. "events" is
 * that queue with the usual calls. */
#include "common/model.h"

#include <sycl/sycl.hpp>
#include <vector>

namespace {

namespace eventless = sycl::ext::oneapi::experimental;

sycl::queue open_queue(const trial *t) try {
    static sycl::device device;
    trial_device(device.get_info<sycl::info::device::name>().c_str());
    if (trial_form_is(t, "buffers")) return sycl::queue{device};
    return sycl::queue{device, sycl::property::queue::in_order{}};
} catch (const sycl::exception &error) {
    trial_skip("%s", error.what());
}

/* Numbers that live in a buffer each, or a cache line apart in the device's memory. */
class numbers {
  public:
    numbers(const trial *t, const uint32_t *initial, size_t count)
        : queue(open_queue(t)), has_events(trial_form_is(t, "events")) {
        if (!trial_form_is(t, "buffers")) memory = sycl::malloc_device<uint32_t>(count * LINE, queue);
        for (size_t i = 0; i < count; i++)
            if (memory)
                queue.copy(initial + i, at(i), 1).wait();
            else
                buffers.emplace_back(initial + i, initial + i + 1);
    }
    ~numbers() { sycl::free(memory, queue); }

    void advance() {
        auto step = [x = memory] { *x = model_advance(*x, 1); };
        if (has_events) return (void)queue.single_task(step);
        if (memory) return eventless::single_task(queue, step);
        eventless::submit(queue, [&](sycl::handler &group) {
            sycl::accessor x{buffers[0], group, sycl::read_write};
            group.single_task([=] { x[0] = model_advance(x[0], 1); });
        });
    }

    void cell(const task &k, uint32_t grain) {
        if (memory) {
            uint32_t *a = at(k.in[0]), *b = at(k.in[1]), *c = at(k.in[2]), *out = at(k.out);
            return eventless::single_task(queue, [=] { *out = model_cell(*a, *b, *c, grain); });
        }
        eventless::submit(queue, [&](sycl::handler &group) {
            sycl::accessor a{buffers[k.in[0]], group, sycl::read_only}, b{buffers[k.in[1]], group, sycl::read_only},
                c{buffers[k.in[2]], group, sycl::read_only};
            sycl::accessor out{buffers[k.out], group, sycl::read_write};
            group.single_task([=] { out[0] = model_cell(a[0], b[0], c[0], grain); });
        });
    }

    void wait() { queue.wait(); }
    uint32_t read(size_t i) {
        if (!memory) return sycl::host_accessor{buffers[i], sycl::read_only}[0];
        uint32_t found;
        queue.copy(at(i), &found, 1).wait();
        return found;
    }

  private:
    static constexpr size_t LINE = 16;
    uint32_t *at(size_t i) const { return memory + i * LINE; }

    sycl::queue queue;
    bool has_events;
    std::vector<sycl::buffer<uint32_t>> buffers;
    uint32_t *memory = nullptr;
};

template <size_t LAUNCHES> void run_advances(trial *t) {
    uint32_t model = 0;
    for (numbers x{t, &model, 1}; trial_next(t); check_chain(&model, t->count * LAUNCHES, x.read(0))) {
        trial_start();
        for (size_t i = 0; i < t->count * LAUNCHES; i++) {
            x.advance();
            if (LAUNCHES == 1) x.wait();
        }
        x.wait();
        trial_stop(t->count * LAUNCHES);
    }
}

void run_tasks(trial *t) {
    pattern graph;
    uint32_t found[MAX_TASKS];
    pattern_create(&graph, t);
    for (numbers cells{t, graph.model, graph.cell_count}; trial_next(t); pattern_check(&graph, t->count, found, 1)) {
        trial_start();
        for (size_t i = 0; i < t->count * graph.task_count; i++)
            cells.cell(graph.tasks[i % graph.task_count], graph.grain);
        cells.wait();
        trial_stop(t->count * graph.task_count);
        for (size_t i = 0; i < graph.cell_count; i++) found[i] = cells.read(i);
    }
}

void run_triad(trial *t) {
    sycl::queue queue = open_queue(t);
    float *a = sycl::malloc_shared<float>(3 * t->size, queue), *b = a + t->size, *c = b + t->size;
    if (!a) trial_fail("malloc_shared gave no memory");
    triad_fill(b, c, 0, t->size);
    for (size_t rounds = 0; trial_next(t); check_triad(t, rounds, rounds % 2 ? a : b)) {
        trial_start();
        for (size_t round = 0; round < t->count; round++, rounds++) {
            float *to = rounds % 2 ? b : a, *from = rounds % 2 ? a : b;
            eventless::parallel_for(queue, sycl::range{t->size},
                                    [=](sycl::id<1> i) { to[i] = from[i] + TRIAD_SCALAR * c[i]; });
        }
        queue.wait();
        trial_stop(3 * sizeof(float) * t->size * t->count);
    }
    sycl::free(a, queue);
}

/* As in BabelStream, the host waits for each launch. */
void run_babel(trial *t) {
    sycl::queue queue = open_queue(t);
    double *a = sycl::malloc_device<double>(3 * t->size, queue), *b = a + t->size, *c = b + t->size;
    double *dot = sycl::malloc_host<double>(1, queue), *initial = babel_arrays(t);
    if (!a || !dot) trial_fail("there is no memory for the arrays");
    queue.copy(initial, a, 3 * t->size).wait();
    trial_free(initial, 3 * t->size * sizeof *a);
    auto read = [&](size_t index) {
        double found;
        queue.copy(a + index, &found, 1).wait();
        return found;
    };
    auto call = [](void *function, size_t index) { return (*static_cast<decltype(read) *>(function))(index); };
    for (sycl::range all{t->size}; trial_next(t); check_babel(t, *dot, call, &read)) {
        double s = triad_scalar(t);
        trial_start();
        for (size_t round = 0; round < t->count; round++, queue.wait()) {
            switch (t->grain) {
            case BABEL_COPY: queue.parallel_for(all, [=](sycl::id<1> i) { c[i] = a[i]; }); break;
            case BABEL_MUL: queue.parallel_for(all, [=](sycl::id<1> i) { b[i] = s * c[i]; }); break;
            case BABEL_ADD: queue.parallel_for(all, [=](sycl::id<1> i) { c[i] = a[i] + b[i]; }); break;
            case BABEL_TRIAD: queue.parallel_for(all, [=](sycl::id<1> i) { a[i] = b[i] + s * c[i]; }); break;
            default:
                queue.parallel_for(
                    all, sycl::reduction(dot, sycl::plus<>(), sycl::property::reduction::initialize_to_identity()),
                    [=](sycl::id<1> i, auto &sum) { sum += a[i] * b[i]; });
            }
        }
        trial_stop(babel_bytes(t));
    }
    sycl::free(a, queue), sycl::free(dot, queue);
}

} // namespace

int main() try {
    static const work WORKS[] = {{"chain", run_advances<ROUND>}, {"round-trip", run_advances<1>},
                                 {"tasks", run_tasks},           {"triad", run_triad},
                                 {"babel", run_babel},           {}};
    return trial_serve(WORKS);
} catch (const std::exception &error) {
    trial_fail("%s", error.what());
}
