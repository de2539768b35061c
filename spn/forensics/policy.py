"""Every threshold that turns a measurement into a verdict, each with its basis.

How wrong cameras score is not set here. `evaluate.py task=calibration` fits that for each
extractor. Any change to a value below needs a new `version`, which every result states.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Policy:
    """The thresholds. A score has a deviation of about 1 for a wrong camera."""

    version: int = 1

    # A convention: the accepted chance that one question names a wrong camera.
    match_rate: float = 1e-8
    # A convention: a score rarer than this is a trace, and too high to call the pattern absent.
    trace_rate: float = 1e-4
    # Measured: 19 in 20 photos of six Nikons reach twice this share of their predicted score.
    retention: float = 0.09
    # From the normal law: a second test confirms at this score, which chance reaches once in 700.
    confirming: float = 3.0
    # From the normal law: a test that predicts less than this cannot tell failure from bad luck.
    telling: float = 4.0
    # Measured: what is left after leaving out a part scores near its prediction for a sensor, and
    # a third of that for faint text. This share lies between.
    least_share: float = 0.55
    # A convention: up to this share of references or frames may be foreign, and is left out.
    minority: float = 1 / 3

    # A convention: two pictures whose noise correlates this well may be one exposure.
    copy_correlation: float = 0.03
    # A convention: a copy agrees this many times better with its original than with any other.
    copy_dominance: float = 3.0
    # A convention: frames whose noise correlates this well are one picture, coded twice.
    same_frame: float = 0.8

    # Measured: the autocorrelation of 12 phones that share no pattern peaks at 6.0 or less.
    repeat_height: float = 7.0
    # Measured: a stranger's photo agrees with a fingerprint up to 2 times as well as with the
    # prediction of its shared pattern. This multiple is subtracted if the prediction is faint.
    faint_multiple: float = 2.5
    # Measured: for a stranger's photo, that ratio differs by up to 1.33 times between bands.
    ratio_margin: float = 1.5
    # In grey levels. Real sensors that show more than this nearly always rise with the light; one
    # of 36 Nikon D70 photos did not.
    additive_amplitude: float = 0.05
    # A convention: midtones must be this many times as bright as shadows to show such a rise.
    least_contrast: float = 1.3

    # A convention: a margin over quality 75, after which own photos went missing in JPEG and WebP.
    least_jpeg_quality: int = 85
    # Measured: chance reaches 14, and one untouched photo in five passes this through its scene.
    resampling_peak: float = 25.0
    # A convention: with more of a photo dark, clipped or smooth, no prediction of its score holds.
    most_useless: float = 0.75
    # A convention: a reference with more of its frame dark or clipped is left out.
    useless_reference: float = 0.97

    # Measured: a phone's local shifts differ by 1 or 2 pixels between neighbouring tiles.
    largest_step: int = 3
    # Measured: at log-odds of 2, the localizer accused untouched crops of real photos.
    least_odds: float = 3.0
    # From the normal law: an intact region falls this far short of its score once in 44.
    least_shortfall: float = 2.0
    # A convention: a region that keeps more of its expected score has faded, and is not replaced.
    most_remaining: float = 0.25
    # A convention: log-odds that miss their bar by no more than this make a region doubtful.
    doubtful_margin: float = 1.5
    # Measured: no two parts of 548 untouched crops correlate this well; an unblended clone does.
    exact_likeness: float = 0.98
    # A convention: the log-odds from the pattern that a clone needs, or that save an exact one.
    clone_odds: float = 2.0
    # A convention: a place counts as checked if an edit of this share of the photo would show.
    stated_edit: float = 0.05
    # A convention: `authentic` needs this share of the photo to have been checked.
    least_checked: float = 0.5

    # A convention: the accepted chance that one stage of a clustering makes any wrong link.
    link_rate: float = 1e-5
    # Measured: two bodies of one model correlate across under this share of how they do within.
    cross_ratio: float = 0.4
    # Derived: a link of devices needs `cross_ratio`, of which repeats show 1 / `faint_multiple`.
    most_repeated: float = 0.16
    # A convention: marks that cover more of the frame are not erased, as too little would be left.
    most_marked: float = 0.15
    # A margin for scenes, which make this share of a photo's agreement rise and fall with a period.
    photo_ripple: float = 0.3
    # The same for a whole group, in which scenes average out.
    group_ripple: float = 0.15


POLICY = Policy()
