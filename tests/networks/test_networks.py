import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from spn.forensics.extractors import MODELS, load_extractor
from spn.networks.block_unet import BlockUNet
from spn.networks.dncnn import DnCNN
from spn.networks.inference import TiledNetwork
from spn.networks.weights import Weights
from spn.prnu.correlation import correlation
from spn.training.extractor.export import snapshot


def used(network):
    """Fresh batch-norm statistics would hide a wrong folding."""
    network(255 * torch.rand(2, 32, 32, 3))
    return network.eval()


def test_dncnn_is_the_published_one():
    network = DnCNN()
    assert sum(parameter.numel() for parameter in network.parameters()) == 556_096
    assert sum(isinstance(layer, torch.nn.Conv2d) for layer in network.modules()) == 17
    assert not any(
        isinstance(layer, torch.nn.BatchNorm2d) for layer in network.for_inference().modules()
    )


@pytest.mark.parametrize(
    "build", [lambda: DnCNN(width=8), lambda: DnCNN(4, 8, True), lambda: BlockUNet(width=8)]
)
@settings(max_examples=8)
@given(height=st.integers(64, 260), width=st.integers(64, 260), tile=st.integers(40, 120))
def test_tiles_equal_the_whole_image(build, height, width, tile):
    torch.manual_seed(0)
    network = used(build())
    pixels = np.random.default_rng(0).integers(100, 120, (height, width, 3), np.uint8)
    padded = np.pad(
        pixels, [(0, -height % network.stride), (0, -width % network.stride), (0, 0)], "symmetric"
    )
    with torch.no_grad():
        whole = network(torch.tensor(padded[None]).float())[0, :height, :width].numpy()
    tiled = TiledNetwork(network, reduced_precision=False, tile=tile)(pixels)
    assert np.abs(tiled - whole).max() < 1e-3 * np.abs(whole).max()


def test_weights_survive_their_file(tmp_path):
    network, pixels = used(DnCNN(depth=4, width=8)), 255 * torch.rand(1, 20, 20, 3)
    snapshot(network, "mine").save(tmp_path / "weights.safetensors")
    loaded = Weights.load(tmp_path)
    assert loaded.camera == "mine"
    assert torch.equal(loaded.build().eval()(pixels), network(pixels))


def test_the_shipped_network_is_small_and_holds_in_bfloat16(study):
    assert (MODELS / "universal.safetensors").stat().st_size < 3e6
    network, photo = load_extractor().weights.build(), study.device.natural["nat/000"]
    assert (
        correlation(*(TiledNetwork(network, reduced_precision=r)(photo) for r in (True, False)))
        > 0.99
    )


def test_the_shipped_seventeen_layers_see_more_of_a_simulated_pattern_than_the_wavelet(study):
    extractor, window = load_extractor("spn_cnn"), np.s_[:160, :160]
    assert sum(p.numel() for p in extractor.weights.build().parameters()) == 556_096
    flats, photos = (list(group.values()) for group in (study.device.flat, study.device.natural))
    wavelet = load_extractor("wavelet")
    pattern = sum(wavelet.probe(flat[window]) for flat in flats)
    learned, classical = (
        np.mean([correlation(method.probe(photo[window]), pattern) for photo in photos[:4]])
        for method in (extractor, wavelet)
    )
    assert learned > 1.1 * classical > 0


def test_convolutions_run_without_tf32_and_the_callers_setting_returns():
    before, seen = torch.backends.cudnn.conv.fp32_precision, []
    tiled = TiledNetwork(DnCNN(3, 4), reduced_precision=False)
    tiled.network.register_forward_hook(
        lambda *_: seen.append(torch.backends.cudnn.conv.fp32_precision)
    )
    tiled(np.zeros((8, 8), np.uint8))
    assert (seen, torch.backends.cudnn.conv.fp32_precision) == (["ieee"], before)


def test_blank_areas_give_no_residual(study):
    photo = study.device.natural["nat/000"].copy()
    photo[:200] = 255
    residual = load_extractor().probe(photo)
    assert not residual[:190].any()
    assert residual[200:].any()


def test_grey_pixels_equal_grey_colour(study):
    grey = study.device.natural["nat/000"][..., 1]
    assert correlation(*map(load_extractor().probe, (grey, np.dstack([grey] * 3)))) > 0.999


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("reduced", [False, True])
def test_a_gpu_agrees_with_the_cpu(study, reduced):
    photo = study.device.natural["nat/000"]
    for network in (load_extractor().weights.build(), used(DnCNN(depth=5))):
        with torch.no_grad():
            on_cpu = network.eval()(torch.tensor(photo[None]).float())[0].numpy()
        assert correlation(TiledNetwork(network, reduced_precision=reduced)(photo), on_cpu) > 0.99
