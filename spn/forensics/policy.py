"""Every threshold that turns a measurement into a verdict, each with its basis.

Each comment says what the value does, and then whether it was measured, follows from the normal
distribution, or is a convention. How wrong cameras score is not set here: `evaluate.py
task=calibration` fits that for each extractor. Any change to a value below needs a new `version`,
which every result states.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Policy:
    """The thresholds. A score is a `block_score`, which is about standard normal by chance."""

    version: int = 1

    # The accepted probability that one identification names a wrong camera. A convention.
    match_rate: float = 1e-8
    # A score that chance reaches less often than this is a trace: short of a match, but too high to
    # call the pattern absent. A convention.
    trace_rate: float = 1e-4
    # A camera is excluded only if this share of its predicted score would have been a match.
    # Measured: 19 in 20 photos of six Nikons reach twice this share.
    retention: float = 0.09
    # The score at which a follow-up test confirms a match. Chance reaches it once in 700.
    confirming: float = 3.0
    # The score from which a test is informative. If it predicts less, a failure may be bad luck; if
    # it finds more, that is hardly chance. From the normal distribution.
    telling: float = 4.0
    # When the best part of the evidence is left out, the rest must reach this share of its
    # predicted score. Measured: a sensor reaches nearly all of it, and faint text a third.
    least_share: float = 0.55
    # The share of references or frames that may come from elsewhere. Objections leave out this
    # share, starting with those that agree best. A convention.
    minority: float = 1 / 3

    # Two photos whose residuals correlate this well may be copies of one exposure. A convention.
    copy_correlation: float = 0.03
    # A copy correlates this many times better with its original than with any other reference. A
    # convention.
    copy_dominance: float = 3.0
    # Video frames whose residuals correlate this well count as one picture. A convention.
    same_frame: float = 0.8

    # A peak this high in a fingerprint's autocorrelation shows a repeating pattern. Measured: 12
    # phones that share no pattern peak at 6.0 or less.
    repeat_height: float = 7.0
    # This multiple of a shared pattern's estimate is subtracted when the estimate is too faint to
    # fit. Measured: another device's photo agrees up to 2 times as well with the fingerprint as
    # with that estimate.
    faint_multiple: float = 2.5
    # When that ratio can be fitted, it is raised by this margin. Measured: for another device's
    # photo, it differs by up to 1.33 times between frequency bands.
    ratio_margin: float = 1.5
    # A pattern stronger than this many grey levels must grow with the light, or it counts as added
    # by software. Measured: a real sensor's nearly always does; 1 of 36 Nikon D70 photos did not.
    additive_amplitude: float = 0.05
    # That growth is only tested if the midtones are this many times as bright as the shadows. A
    # convention.
    least_contrast: float = 1.3

    # A JPEG of lower quality never excludes a camera. A convention: it leaves a margin over quality
    # 75, at which a camera's own JPEG and WebP photos were missed.
    least_jpeg_quality: int = 85
    # A photo with a higher `resampling_peak` counts as resized, and never excludes a camera.
    # Measured: chance reaches 14, and the scene lifts one untouched photo in five above this.
    resampling_peak: float = 25.0
    # If more of a photo is dark, clipped or smooth, its score cannot be predicted. A convention.
    most_useless: float = 0.75
    # A reference is left out if more of its frame is dark or clipped. A convention.
    useless_reference: float = 0.97

    # The most pixels by which neighbouring tiles may shift against each other in local alignment.
    # Measured: a phone's own shifts differ by 1 or 2.
    largest_step: int = 3
    # The localizer's log-odds that an altered region must reach. Measured: at 2, it flagged
    # untouched crops of real photos.
    least_odds: float = 3.0
    # An altered region must also fall this far short of its expected score. By the normal
    # distribution, an intact one does so once in 44.
    least_shortfall: float = 2.0
    # A region that keeps more of its expected score has faded, and was not replaced. A convention.
    most_remaining: float = 0.25
    # A region whose log-odds miss their threshold by no more than this is doubtful. A convention.
    doubtful_margin: float = 1.5
    # Two parts whose noise correlates this well are exact copies. Measured: an unblended clone
    # reaches it, and no two parts of 548 untouched crops do.
    exact_likeness: float = 0.98
    # A clone is altered if the log-odds that it lacks the pattern reach this. An exact copy is
    # altered unless the log-odds that it has the pattern exceed this. A convention.
    clone_odds: float = 2.0
    # A place counts as checked if an edit of this share of the photo would show. A convention.
    stated_edit: float = 0.05
    # The share of a photo that must have been checked for it to be `authentic`. A convention.
    least_checked: float = 0.5

    # The accepted probability that one stage of a clustering makes any wrong link. A convention.
    link_rate: float = 1e-5
    # Two groups merge only if the correlation between them is this share of that within them.
    # Measured: two bodies of one model stay below it.
    cross_ratio: float = 0.4
    # A link fails if a repeating pattern explains more than this share of it. That is `cross_ratio
    # / faint_multiple`: what would show of a pattern strong enough to merge two devices.
    most_repeated: float = 0.16
    # Watermarks that cover more of the frame are objected to, not erased, since too little of the
    # photo would be left. A convention.
    most_marked: float = 0.15
    # A link fails if more than this share of a photo's agreement varies periodically across the
    # frame, as a tiled watermark's does. The value leaves a margin for scenes.
    photo_ripple: float = 0.3
    # The same limit for a whole group. It is lower, since scenes average out.
    group_ripple: float = 0.15


POLICY = Policy()
