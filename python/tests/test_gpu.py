"""PyTorch and CuPy on a CUDA device. Each producer is made slow, so that a missing edge shows as a wrong result."""

import numpy as np
import pytest
import sluice

COUNT = 4096
TURNS = 20_000_000  # of `spin`, which adds one: about a tenth of a second


@pytest.fixture
def context():
    try:
        return sluice.Context("cuda:0")
    except sluice.NoDeviceError as error:
        pytest.skip(f"no GPU: {' '.join(str(error).split())}")


@pytest.fixture
def queue(context, program):
    """With its kernels built, since a build would hide a race."""
    for kernel in (program.add, program.spin):
        kernel.build(context.devices[0])
    return sluice.Queue(context.devices[0])


class Torch:
    def __init__(self):
        self.torch = pytest.importorskip("torch")
        self.stream = self.torch.cuda.Stream()
        self.from_dlpack = self.torch.from_dlpack

    def zeros(self):
        return self.torch.zeros(COUNT, dtype=self.torch.int32, device="cuda")

    def on_stream(self):
        return self.torch.cuda.stream(self.stream)

    def dawdle(self):
        self.torch.cuda._sleep(200_000_000)

    def address(self, tensor):
        return tensor.data_ptr()


class CuPy:
    def __init__(self):
        self.cupy = pytest.importorskip("cupy")
        self.stream = self.cupy.cuda.Stream(non_blocking=True)
        self.from_dlpack = self.cupy.from_dlpack
        source = 'extern "C" __global__ void k() { for (long long t = clock64(); clock64() - t < 200000000;) {} }'
        self.sleeper = self.cupy.RawKernel(source, "k")

    def zeros(self):
        return self.cupy.zeros(COUNT, np.int32)

    def on_stream(self):
        return self.stream

    def dawdle(self):
        self.sleeper((1,), (1,), ())

    def address(self, tensor):
        return tensor.data.ptr


@pytest.fixture(params=[Torch, CuPy])
def library(request, context):
    made = request.param()
    with made.on_stream():
        tensor = made.zeros()
        made.dawdle()  # loads each kernel that the tests use, which could make the device wait
        tensor += 1
        tensor *= 1
        tensor.tolist()
        yield made


@pytest.mark.parametrize("gives_stream", [False, True])
def test_a_tensor_comes_in_with_no_copy_and_in_stream_order(context, queue, program, library, gives_stream):
    tensor = library.zeros()
    library.dawdle()
    tensor += 5
    tensor *= 2
    with context.wrap(tensor, stream=library.stream if gives_stream else None) as x:
        queue.launch(program.add, COUNT, x, 100)
        queue.launch(program.spin, COUNT, x, TURNS)
    tensor *= 3
    assert tensor.tolist() == [333] * COUNT
    assert queue.device.counters()[3:5] == (0, 0)


def test_the_host_sees_a_wrapped_tensors_pending_work(context, library):
    tensor = library.zeros()
    library.dawdle()
    tensor += 5
    with context.wrap(tensor) as x:
        assert x.numpy().tolist() == [5] * COUNT
        with x.map_on(context.devices[0], "read") as lent:
            assert lent.address == library.address(tensor)


def test_a_buffer_goes_out_with_no_copy_and_in_stream_order(context, queue, program, library):
    x = context.empty(COUNT, np.int32)
    queue.fill(x, 1)
    queue.launch(program.spin, COUNT, x, TURNS)
    with x.map_on(queue.device) as lent:
        tensor = library.from_dlpack(lent)
        assert library.address(tensor) == lent.address
        library.dawdle()
        tensor *= 10
    queue.launch(program.add, COUNT, x, 3)
    queue.wait()
    assert queue.device.counters()[3:5] == (0, 0)
    assert x.numpy().tolist() == [23] * COUNT


def test_a_queue_and_a_stream_take_turns_on_one_tensor(context, queue, program, library):
    tensor = library.zeros()
    x = context.wrap(tensor)
    for _ in range(2):
        queue.launch(program.spin, COUNT, x, TURNS)
        queue.before_stream(library.stream)
        library.dawdle()
        tensor *= 10
        queue.after_stream(library.stream)
    assert tensor.tolist() == [110] * COUNT


def test_cuda_c_takes_numpy_scalars(context, queue):
    source = 'extern "C" __global__ void set(float *x, float v) { x[blockIdx.x * blockDim.x + threadIdx.x] = v; }'
    kernel, x = context.program(cuda_c=source).set, context.empty(64, np.float32)
    with pytest.raises(TypeError, match="NumPy scalar"):
        queue.launch(kernel, 64, x, 2.5)
    queue.launch(kernel, 64, x, np.float32(2.5), group=32)
    assert x.numpy().tolist() == [2.5] * 64
