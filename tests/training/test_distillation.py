import numpy as np
import pytest
import torch

from spn.datasets.simulated import simulated_study
from spn.errors import FormatError
from spn.networks.weights import Weights
from spn.training.distillation.lessons import TeacherData
from spn.training.distillation.run import distil
from spn.training.distillation.soap import Soap
from spn.training.distillation.student import Student


def test_growing_and_rewriting_leave_the_function_alone():
    torch.manual_seed(0)
    student, pixels = Student(5, 6), 255 * torch.rand(2, 20, 20, 3)
    for parameter in student.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    grown = student.grown(8, 10)
    network = grown.as_dncnn(pixels)
    for same in (grown(pixels), network(pixels), network.train()(pixels)):
        assert (same - student(pixels)).abs().max() < 0.01 * student(pixels).std()


def test_soap_solves_a_badly_conditioned_regression_that_adam_does_not():
    torch.manual_seed(0)
    mixing = torch.logspace(0, -2, 12)[:, None] * torch.linalg.qr(torch.randn(12, 12)).Q
    inputs, truth = torch.randn(200, 12) @ mixing, torch.randn(3, 12)
    errors = []
    for kind in (Soap, torch.optim.Adam):
        weights = torch.nn.Parameter(torch.zeros(3, 12))
        optimizer = kind([weights], 0.03)
        for _ in range(300):
            optimizer.zero_grad()
            (inputs @ (weights - truth).T).square().mean().backward()
            optimizer.step()
        errors.append(float((weights.detach() - truth).norm()))
    assert errors[0] < 0.2 * errors[1]


def test_a_student_learns_its_teacher_and_a_resumed_run_ends_alike(tmp_path):
    study = simulated_study((128, 128), flat=3, natural=6, cameras=2)
    planted = {
        "scenes": [],
        "scenes_per_camera": 0,
        "uses": 1,
        "flat_share": 0,
        "simple_share": 0,
        "phone_share": 0,
    }
    common = {"seed": 0, "split_seed": 0, "limit_photos": 2, "validation_photos": 1}
    sizes = {"batch_size": 4, "patch": 32, "captures": 8, "validation_side": 128}
    data = TeacherData(study, "universal", 1, 0.3, **planted, **common, **sizes)
    stages = [
        {"depth": 3, "width": 6, "patch": 24, "steps": 80, "rates": [0.03, 0.01]},
        {"depth": 4, "width": 8, "patch": 24, "steps": 10, "rates": [0.01, 0]},
    ]

    def run(name, stages, resume):
        (folder := tmp_path / name).mkdir(exist_ok=True)
        fixed = {"seed": 0, "smoke": False, "calibration_side": 128, "calibration_photos": 1}
        distil(run_dir=folder, data=data, stages=stages, weight_decay=0, resume=resume, **fixed)
        return Weights.load(folder)

    whole = run("whole", stages, None)
    assert whole.calibration.shared >= data.teacher.calibration.shared
    run("parts", stages[:1], "auto")
    assert run("parts", stages, "auto").digest == whole.digest
    pixels, target = data.draw(16, 32, np.random.default_rng(1))
    output = whole.build().eval()(pixels).detach()
    assert np.corrcoef(output.flatten(), target.flatten())[0, 1] > 0.5
    with pytest.raises(FormatError, match="not the run folder"):
        run("other", stages, str(tmp_path))
