import numpy as np
import pytest
import sluice

SOURCE = """
kernel void between(read_only image2d_t from, sampler_t how, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, read_imagef(from, how, convert_float2(at) + (float2)(1, 0.5f)));
}
"""


def test_an_image_is_sampled_and_written(context, queue):
    colors = np.arange(4 * 6 * 4, dtype=np.uint8).reshape(4, 6, 4)
    source = context.buffer(colors)[1:3, 1:5]
    result = context.empty((2, 4, 4), np.float32)
    queue.launch(
        context.program(SOURCE).between,
        (4, 2),
        sluice.Image(source, "bgra", normalized=True),
        sluice.sampler("clamp_to_edge", linear=True),
        sluice.Image(result, "rgba"),
    )
    part = colors[1:3, 1:5][..., [2, 1, 0, 3]] / 255
    np.testing.assert_allclose(result.numpy(), (part + part[:, [1, 2, 3, 3]]) / 2, atol=1e-6)


def test_what_is_no_image_is_named(context, queue):
    square = context.empty((4, 4), np.float32)
    with pytest.raises(ValueError, match="last axis of 2"):
        sluice.Image(square, "rg")
    with pytest.raises(TypeError, match="holds float32"):
        sluice.Image(square, normalized=True)
    with pytest.raises(ValueError, match="needs normalized"):
        sluice.sampler("repeat")
    with pytest.raises(TypeError, match=r"sluice\.Image"):
        queue.launch(context.program(SOURCE).between, (4, 4), square, sluice.sampler(), sluice.Image(square))


def test_a_program_has_its_warnings_and_a_device_its_features(context, queue):
    assert "mind the gap" in context.program("#warning mind the gap\n").build_log
    assert "__opencl_c_images" in context.devices[0].features
