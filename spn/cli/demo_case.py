"""The simulated case of `spn demo`. Each file's name tells the truth about it."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from spn.datasets.edits.operations import scale
from spn.datasets.simulator import Pipeline, photograph
from spn.datasets.simulator.firmware import repeating_pattern
from spn.datasets.simulator.scenes import bundled_scenes, random_flat_field
from spn.datasets.video.encoding import write_clip

SHAPE = (576, 768)
FLAT_FIELDS, PHONE_FLAT_FIELDS, FRAMES = 8, 4, 8
# The firmware's grain repeats after these (row, column) steps.
LATTICE = (65, 60), (16, -83)


class _Camera:
    """A simulated camera with its own sensor pattern. `firmware` is grain added to every photo."""

    def __init__(self, seed: int, firmware: np.ndarray | None = None) -> None:
        self._rng, self._firmware = np.random.default_rng(seed), firmware
        self._pattern = 0.008 * self._rng.standard_normal(SHAPE, np.float32)

    def shoot(self, scene: np.ndarray) -> np.ndarray:
        pipeline = Pipeline(quality=None)
        return photograph(scene, pipeline, self._rng, self._pattern, firmware=self._firmware)

    def flat_field(self) -> np.ndarray:
        return self.shoot(random_flat_field(SHAPE, self._rng))


def write_case(folder: Path) -> None:
    """Write the photos and the clip of the case into an empty folder."""

    def save(name: str, pixels: np.ndarray, quality: int = 92) -> None:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / name, quality=quality)

    cameras = {name: _Camera(seed) for seed, name in enumerate(("alpha", "beta", "stranger"))}
    alpha, beta, stranger = cameras.values()
    astronaut, cat, coffee, motorcycle, rocket = map(_framed, bundled_scenes())
    for name in "alpha", "beta":
        for number in range(FLAT_FIELDS):
            save(f"references/{name}/{number}.jpg", cameras[name].flat_field())
    # All cameras shoot the same scenes, so that content cannot tell them apart.
    for name, camera in cameras.items():
        for number, scene in enumerate((astronaut, cat, coffee)):
            save(f"unsorted/{name}_{number}.jpg", camera.shoot(scene))

    original = alpha.shoot(coffee)
    save("questioned/alpha.jpg", original)
    save("questioned/alpha_cropped_resized.jpg", scale(alpha.shoot(cat)[40:520, 90:730], 0.8))
    save("questioned/beta_turned.jpg", np.rot90(beta.shoot(astronaut)))
    save("questioned/stranger.jpg", stranger.shoot(astronaut))
    save("questioned/stranger_dark.jpg", stranger.shoot(rocket) // 16)
    pan = (np.roll(motorcycle, 6 * number, axis=1) for number in range(FRAMES))
    frames = (beta.shoot(view)[72:504] for view in pan)
    write_clip(folder / "questioned/beta_clip.mp4", frames, key_interval=2)

    forgery = original.copy()
    forgery[320:540, 500:740] = stranger.shoot(cat)[170:390, 230:470]
    save("edited/pasted.jpg", forgery)
    save("edited/only_shrunk.jpg", scale(original, 0.6), quality=75)
    save("edited/only_cropped_mirrored.jpg", original[50:530, 60:700][:, ::-1])

    grain = repeating_pattern(SHAPE, LATTICE, 1.0, np.random.default_rng(0))
    phone, other_phone = _Camera(3, grain), _Camera(4, grain)
    for number in range(PHONE_FLAT_FIELDS):
        save(f"references/phone/{number}.jpg", phone.flat_field())
    save("phones/other_phone.jpg", other_phone.shoot(cat))


def _framed(photo: np.ndarray) -> np.ndarray:
    return np.asarray(ImageOps.fit(Image.fromarray(photo), SHAPE[::-1]), np.float32) / 255
