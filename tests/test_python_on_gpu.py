"""CUDA arrays of PyTorch and CuPy. Each is held to the CPU's picture of the same values."""

import ctypes
import types

import numpy as np
import pytest

from binding import mvrender

pytestmark = [pytest.mark.gpu, pytest.mark.filterwarnings("ignore::mvrender.Remark")]

VALUES = np.random.default_rng(1).random((20, 33, 47)) ** 8 * 120


def drawn(data, backend="cuda"):
    scene = {"image": {"size": [96, 64]}, "volumes": [{"data": data, "mode": "mip"}]}
    pixels = np.asarray(mvrender.render(scene, backend=backend, exact=True))
    assert pixels.std() > 1
    return pixels


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture(params=["torch", "cupy"])
def to_gpu(request):
    module = pytest.importorskip(request.param)
    return (lambda a: module.from_numpy(a).cuda()) if request.param == "torch" else module.asarray


@pytest.mark.parametrize("backend", ["cuda", "auto", "cpu"])
@pytest.mark.parametrize("kind", ["float32", "uint8", "int16", "float16", "float64", "bool"])
def test_an_array_of_any_type_gives_the_cpus_pixels(to_gpu, kind, backend):
    values = VALUES > 110 if kind == "bool" else VALUES.astype(kind)
    assert np.array_equal(drawn(to_gpu(values), backend), drawn(values, "cpu"))


@pytest.mark.parametrize("kind", ["float32", "uint8", "uint16"])
def test_the_default_mode_draws_a_gpus_array_as_it_does_the_hosts(cupy, kind):
    values = VALUES.astype(kind)
    ours, expected = (
        mvrender.render({"volumes": [{"data": data}]}, size=(96, 64), backend="cuda").to_png()
        for data in (cupy.asarray(values), values)
    )
    assert ours == expected


@pytest.mark.parametrize(
    "view", [lambda a: a.swapaxes(0, 2), lambda a: a[2:, ::2, 1:], lambda a: a[3:]]
)
def test_strides_change_no_pixel(to_gpu, view):
    values = VALUES.astype("f4")
    assert np.array_equal(drawn(view(to_gpu(values))), drawn(view(values), "cpu"))


def test_negative_strides_change_no_pixel(cupy):
    assert np.array_equal(drawn(cupy.asarray(VALUES)[::-1]), drawn(VALUES[::-1], "cpu"))


def test_a_tensor_is_drawn_once_its_stream_has_written_it(torch):
    source = torch.from_numpy(VALUES.astype("f4")).cuda()
    target, expected = torch.zeros_like(source), drawn(source)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(500_000_000)
        target.copy_(source)
        assert np.array_equal(drawn(target), expected)


def test_a_cupy_array_is_drawn_once_its_stream_has_written_it(cupy):
    source = cupy.asarray(VALUES, "f4")
    target, expected = cupy.zeros_like(source), drawn(source)
    ballast = cupy.zeros(1 << 28, "f4")
    with cupy.cuda.Stream(non_blocking=True):
        for _ in range(200):
            ballast += 1
        target[...] = source
        assert np.array_equal(drawn(target), expected)


def current_context():
    context = ctypes.c_void_p()
    assert ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(context)) == 0
    return context.value


def test_a_training_loop_goes_on_in_its_own_context(torch):
    goal = torch.from_numpy(VALUES.astype("f4")).cuda()
    weights = torch.rand_like(goal, requires_grad=True)
    optimiser, context = torch.optim.SGD([weights], lr=0.25), current_context()
    scene = {"image": {"size": [96, 64]}, "volumes": [{"data": weights, "mode": "mip"}]}
    with mvrender.Renderer(scene, backend="cuda", exact=True) as renderer:
        for _ in range(12):
            optimiser.zero_grad()
            ((weights - goal) ** 2).sum().backward()
            optimiser.step()
            renderer.set("volumes.0.data", weights)
            assert np.array_equal(renderer.render(), drawn(weights.cpu(), "cpu"))
            assert current_context() == context
    assert current_context() == context and (weights - goal).abs().max().item() < 0.1


def test_host_memory_that_claims_to_be_a_gpus_is_refused():
    liar = types.SimpleNamespace(__cuda_array_interface__=VALUES.__array_interface__)
    with pytest.raises(mvrender.Error, match="CUDA does not know them"):
        drawn(liar)
