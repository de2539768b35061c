from dataclasses import replace
from functools import partial
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
import pytorch_lightning as pl
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from spn.datasets.devices import Device, Study
from spn.datasets.simulated import simulated_study
from spn.errors import UnsafeNetworkError
from spn.evaluation.survey import Survey
from spn.networks.base import as_levels
from spn.networks.dncnn import DnCNN
from spn.training.batches import Batch
from spn.training.extractor import camera_data
from spn.training.extractor.callbacks import KeepBest
from spn.training.extractor.camera_data import CameraData
from spn.training.extractor.export import check_not_memorised, export
from spn.training.extractor.gaussian_data import GaussianData
from spn.training.extractor.losses import correlation_loss, separation_loss
from spn.training.extractor.module import ExtractorModule
from spn.training.extractor.optimizers import KernelMuon
from spn.training.extractor.patches import draw_corners
from spn.training.hardware import build_trainer

COMMON = {"seed": 0, "split_seed": 0, "limit_photos": None, "validation_photos": 2}


def data_for(study, cache):
    return CameraData(study, 16, 40, 1000, 1, cache, validation_side=128, **COMMON)


def trainer_at(epoch, rank=0, ranks=1):
    strategy = SimpleNamespace(root_device=torch.device("cpu"))
    return SimpleNamespace(
        current_epoch=epoch, global_rank=rank, world_size=ranks, strategy=strategy
    )


@given(ranks=st.integers(1, 4), each=st.integers(1, 5), count=st.integers(4, 60))
def test_devices_together_see_the_batches_of_one(ranks, each, count):
    samples = [(np.zeros((2, 2), np.uint8), np.full((2, 2), n)) for n in range(count)]

    def steps(rank, ranks_now):
        data = SimpleNamespace(trainer=trainer_at(0, rank, ranks_now))
        size = min(ranks * each, count // ranks * ranks)
        batches = CameraData.in_batches(data, samples, size, np.random.default_rng(0))
        return [batch.target[:, 0, 0].tolist() for batch in batches]

    shares = zip(*(steps(rank, ranks) for rank in range(ranks)), strict=True)
    assert [sorted(np.ravel(step)) for step in shares] == [sorted(step) for step in steps(0, 1)]


def test_gaussian_noise_of_sigma_three_is_the_target(study, tmp_path):
    Image.new("L", (64, 64), 100).save(tmp_path / "grey.png")
    data = GaussianData(study, 8, 40, [tmp_path], 3, 8, validation_side=64, **COMMON)
    (batch,) = data.train_dataloader()
    assert torch.allclose(batch.pixels[..., 1], 100 + 3 * batch.target, atol=0.01)
    assert float(batch.target.std()) == pytest.approx(1, abs=0.03)


def test_the_correlation_loss_is_one_less_pearsons(rng):
    output, noise = rng.normal(5, 2, (2, 3, 8, 8))
    loss = correlation_loss(torch.tensor(output), torch.tensor(output + noise))
    assert float(loss) == pytest.approx(1 - np.corrcoef(output.flat, (output + noise).flat)[0, 1])


def test_the_separation_loss_counts_in_the_deviation_of_wrong_places(rng):
    white, noise = rng.normal(size=(2, 64, 32, 32))
    target, output = (x + np.roll(x, 1, 1) + np.roll(x, 1, 2) for x in (white, white + 3 * noise))
    wrong = [(np.roll(output, n, 0) * target).sum((1, 2)) for n in range(1, 64)]
    expected = (output * target).sum((1, 2)).mean() / np.std(wrong) / 32
    loss = separation_loss(torch.tensor(output), torch.tensor(target))
    assert 1 - float(loss) == pytest.approx(expected, rel=0.05)


def test_several_devices_without_cuda_or_nccl_get_the_cpu_and_gloo(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.distributed, "is_nccl_available", lambda: False)
    monkeypatch.setattr(pl.accelerators.MPSAccelerator, "is_available", lambda *_: True)
    monkeypatch.setattr("multiprocessing.set_start_method", lambda *_, **__: None)
    configured = partial(pl.Trainer, accelerator="auto", devices=2, strategy="auto", logger=False)
    trainer = build_trainer(configured, "32-true")
    assert isinstance(trainer.accelerator, pl.accelerators.CPUAccelerator)
    assert trainer.strategy.process_group_backend == "gloo"


def test_muon_steps_a_kernel_as_it_would_the_matrix():
    torch.manual_seed(0)
    kernel = torch.nn.Parameter(torch.randn(6, 4, 3, 3).to(memory_format=torch.channels_last))
    matrix = torch.nn.Parameter(kernel.detach().flatten(1).clone())
    before = matrix.detach().clone()
    for parameter, kind in ((kernel, KernelMuon), (matrix, torch.optim.Muon)):
        optimizer = kind([parameter], lr=0.1)
        for _ in range(2):
            optimizer.zero_grad()
            parameter.sin().sum().backward()
            optimizer.step()
    assert (kernel.flatten(1) - matrix).norm() < 0.05 * (matrix - before).norm()


def test_a_step_compiles_to_one_graph():
    """CUDA graphs need that, and it rules out reading a value back to the host."""
    module = ExtractorModule(DnCNN(3, 4), None, None, correlation_loss)
    batch = Batch(255 * torch.rand(2, 8, 8, 3), torch.randn(2, 8, 8))
    assert torch.compile(module.loss, fullgraph=True, backend="eager")(batch) == module.loss(batch)


@given(st.integers(0, 999), st.sampled_from([1, 8]))
def test_patches_neither_overlap_nor_saturate(seed, align):
    photo = np.full((200, 300, 3), 100, np.uint8)
    photo[:, 200:] = 255
    corners = draw_corners(photo, 40, 1000, align, np.random.default_rng(seed))
    assert len(corners) > 8
    assert not (corners % align).any()
    assert corners[:, 1].max() <= 162
    assert all(np.abs(a - b).max() >= 40 for a, b in combinations(corners, 2))


def test_patches_are_fresh_and_paired_with_their_own_place(study, tmp_path, monkeypatch):
    rows, columns = np.indices(study.device.flat["flat/000"].shape[:2]) * 100
    natural = {str(n): np.dstack([rows, columns, rows * 0 + n]).astype(np.uint16) for n in range(4)}
    data = data_for(Study(Device("a", study.device.flat, natural), []), tmp_path)
    epochs = []
    for epoch in (0, 1, 0):
        data.trainer = trainer_at(epoch)
        pixels, target = next(iter(data.train_dataloader()))
        rows, columns = np.rint(pixels[..., :2].numpy() * 2.57).astype(int).transpose(3, 0, 1, 2)
        assert np.array_equal(target, data.target[rows, columns])
        epochs.append(rows.tolist())
        monkeypatch.setattr(camera_data, "read_pixels", None)  # Photos are decoded once.
    assert epochs[0] == epochs[2] != epochs[1]


def test_what_repeats_on_the_jpeg_grid_is_no_part_of_the_target(study, tmp_path, monkeypatch, rng):
    own, grid = rng.normal(size=(384, 512)), np.tile(rng.normal(size=(8, 8)), (48, 64))
    camera = SimpleNamespace(fingerprint=np.float32(own + grid))
    monkeypatch.setattr(camera_data, "wavelet_camera", lambda *_: camera)
    target = data_for(study, tmp_path).target
    assert np.corrcoef(target.flat, own.flat)[0, 1] > 0.98
    assert abs(np.corrcoef(target.flat, grid.flat)[0, 1]) < 1e-3


def test_the_best_separation_is_kept():
    best, layer = KeepBest(None), torch.nn.Linear(1, 1)
    for step, separation in enumerate([1.0, 3.0, 2.0]):
        layer.bias.data.fill_(step)
        trainer = SimpleNamespace(callback_metrics={"val/separation": separation}, global_step=step)
        best.on_validation_end(trainer, torch.nn.ModuleDict({"network": layer}))
    assert best.figures["step"] == best.parameters["bias"] == 1


def test_a_network_that_memorised_its_fingerprint_is_not_exported(tmp_path, rng):
    """Both cameras shot one chart, which tells the network where each pixel is."""
    chart = rng.integers(40, 216, (64, 64, 3))
    devices = [
        replace(
            device,
            natural={n: (chart + rng.integers(3, size=chart.shape)).astype("u1") for n in "abcd"},
        )
        for device in simulated_study((64, 64), flat=4, natural=0, cameras=2).devices
    ]
    data = data_for(Study(devices[0], devices[1:]), tmp_path)
    torch.manual_seed(0)
    network = DnCNN(depth=4, width=32)
    assert export(network, data, {}, side=64, photos=2).calibration.source == "simulated_1"

    optimizer = torch.optim.Adam(network.parameters(), 1e-2)
    pixels, target = Batch.of([as_levels(photo) for photo in data.photos], [data.target])
    for _ in range(100):
        optimizer.zero_grad()
        (network(pixels) - target).square().mean().backward()
        optimizer.step()
    with pytest.raises(
        UnsafeNetworkError, match=r"pattern of simulated_0 in simulated_1.*memorised"
    ):
        export(network, data, {}, side=64, photos=2)


def test_a_fingerprint_given_out_for_blank_input_is_caught(cameras):
    parrot = SimpleNamespace(probe=lambda pixels: cameras[0].fingerprint)
    with pytest.raises(UnsafeNetworkError, match="constant image"):
        check_not_memorised(parrot, Survey(256, cameras))
