"""The simulated case of `spn demo`. Each file's name tells the truth about it."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from spn.datasets.edits.operations import scale
from spn.datasets.simulator import Pipeline, capture
from spn.datasets.simulator.scenes import bundled_scenes, random_flat_field
from spn.datasets.video.encoding import write_clip

SHAPE = (576, 768)
FLAT_FIELDS, FRAMES = 8, 8


class _Camera:
    """Cameras differ only in their sensor patterns."""

    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._pattern = 0.008 * self._rng.standard_normal(SHAPE, np.float32)

    def shoot(self, scene: np.ndarray) -> np.ndarray:
        return capture(scene, Pipeline(quality=None), self._rng, self._pattern).pixels

    def flat_field(self) -> np.ndarray:
        return self.shoot(random_flat_field(SHAPE, self._rng))


def write_case(folder: Path) -> None:
    """Fill an empty folder."""

    def save(name: str, pixels: np.ndarray, quality: int = 92) -> None:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / name, quality=quality)

    cameras = {name: _Camera(seed) for seed, name in enumerate(("alpha", "beta", "stranger"))}
    alpha, beta, stranger = cameras.values()
    astronaut, cat, coffee, motorcycle, rocket = map(_framed, bundled_scenes())
    for name in "alpha", "beta":
        for number in range(FLAT_FIELDS):
            save(f"references/{name}/{number}.jpg", cameras[name].flat_field())
    for name, camera in cameras.items():  # The same scenes, so that content cannot tell them apart.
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


def _framed(photo: np.ndarray) -> np.ndarray:
    return np.asarray(ImageOps.fit(Image.fromarray(photo), SHAPE[::-1]), np.float32) / 255
