"""The manual's commands: casework is run as written, and research commands are composed."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from hydra import compose, initialize_config_dir
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.utils import get_object
from omegaconf import OmegaConf
from PIL import Image

import spn
import spn.batch
import spn.plugins
from spn.datasets.simulated import simulated_device
from spn.datasets.video.encoding import write_clip

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# These need a cluster or a trained network, or have tests of their own that take longer.
ELSEWHERE = ("--scheduler", "weights.safetensors", "spn demo")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def commands(page, *starts):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [line for line in lines if line.startswith(starts)]


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    """Every file and folder that the manual names."""
    folder = tmp_path_factory.mktemp("case")
    device = simulated_device("nikon", (3, 3), (192, 256), 12, 2, deviation=0.02)
    flats, (first, second) = list(device.flat.values()), device.natural.values()
    files = {f"reference_photos/{n}.png": flats[n] for n in range(4)}
    files |= {"more_photos/4.png": flats[4], "IMG (1).jpg": second, "seized_drive/b.jpg": second}
    places = "evidence/a", "photo", "copy", "originals/a", "received/a", "drive/a", "seized_drive/a"
    for name, pixels in (files | {f"{place}.jpg": first for place in places}).items():
        (folder / name).parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(folder / name, quality=95)
    (folder / "reference_clips").mkdir()
    for number, name in enumerate(("clip", "reference_clips/a", "reference_clips/b")):
        write_clip(folder / f"{name}.mp4", flats[6 + 2 * number :][:2], crf=10)
    (folder / "other_phone").mkdir()
    for number, pixels in enumerate(simulated_device("", (3, 4), (192, 256), 2, 0).flat.values()):
        Image.fromarray(pixels).save(folder / f"other_phone/{number}.png")
    camera = spn.enroll(folder / "reference_photos", name="nikon")
    for name in ("nikon", "cameras/nikon", "more_cameras/nikon"):
        camera.save(folder / f"{name}.spn")
    spn.export_fingerprint(camera, folder / "theirs.mat")
    (folder / "secret.key").write_text("0123456789abcdef" * 4)
    return folder


@pytest.mark.parametrize(
    "page", [p for p in PAGES if commands(p, "spn ") or blocks(p, "python")], ids=lambda p: p.stem
)
def test_casework_runs_as_written(page, case, tmp_path, monkeypatch, run_spn):
    monkeypatch.chdir(shutil.copytree(case, tmp_path / "case"))
    for line in commands(page, "spn "):
        if not any(mark in line for mark in ELSEWHERE):
            words = shlex.split(line.replace("/mnt/", ""), comments=True)[1:]
            if "-o" in words and "--add" not in words:  # Another example may have made it.
                output = Path(words[words.index("-o") + 1])
                output.is_file() and output.unlink()
            status, _, error = run_spn(*words)
            assert status != 2, f"{line}: {error}"
    for number, block in enumerate(blocks(page, "python")):
        monkeypatch.chdir(shutil.copytree(case, tmp_path / str(number)))
        if "camera.save" in block:
            Path("nikon.spn").unlink()
        exec(block, {"spn": spn})


def targets(node):
    if isinstance(node, dict):
        yield from filter(None, [node.get("_target_")])
        for child in node.values():
            yield from targets(child)


RESEARCH = sorted({c for p in PAGES for c in commands(p, "python train.py", "python evaluate.py")})


@pytest.mark.parametrize("line", RESEARCH)
def test_research_commands_compose(line, monkeypatch):
    _, script, *words = shlex.split(line, comments=True)
    overrides = []
    if "--config-dir" in words:
        extra = ROOT / words.pop(words.index("--config-dir") + 1)
        monkeypatch.syspath_prepend(extra.parent)
        overrides.append(f"hydra.searchpath=['file://{extra.as_posix()}']")
    for word in (word for word in words if "=" in word and "glob(" not in word):
        parsed = OverridesParser.create().parse_override(word.replace("$", ""))
        is_sweep = parsed.is_sweep_override()
        assert "-m" in words or not is_sweep
        overrides.append(word.partition(",")[0] if is_sweep else word.replace("$", ""))
    with initialize_config_dir(str(ROOT / "conf"), version_base="1.3"):
        config = compose(Path(script).stem, overrides)
    assert all(callable(get_object(name)) for name in targets(OmegaConf.to_container(config)))


def test_the_reference_shows_exactly_the_public_names():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    modules = spn, spn.batch, spn.plugins
    public = [f"{module.__name__}.{name}" for module in modules for name in module.__all__]
    assert sorted(re.findall(r"^::: (\S+)", text, re.M)) == sorted(public)


def test_the_names_of_plugins_stay_in_the_modules_that_define_them():
    assert {name: getattr(spn.plugins, name).__module__ for name in spn.plugins.__all__} == {
        "Device": "spn.datasets.devices",
        "ExtractorData": "spn.training.data",
        "Network": "spn.networks.base",
        "Study": "spn.datasets.devices",
        "fixed_pattern": "spn.datasets.simulator.firmware",
        "luma": "spn.networks.base",
        "register": "spn.networks.weights",
        "repeating_pattern": "spn.datasets.simulator.firmware",
        "simulated_device": "spn.datasets.simulated",
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_paths_in_the_repository_exist(page):
    text = page.read_text("utf-8")
    for path in re.findall(r"[` ]((?:spn|hashing|conf|tests|benchmarks)/[\w/.*]*)[` \n]", text):
        assert list(ROOT.glob(path.rstrip("/"))), path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            slugs = [re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles]
            assert anchor in slugs, f"{name}#{anchor}"
