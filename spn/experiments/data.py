"""`spn-data`: download the public datasets, and check their folders."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from spn.errors import InputError, MissingDataError, SpnError

app = typer.Typer(
    help="Download the papers' datasets, and check their folders.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


class Dataset(StrEnum):
    VISION = "vision"
    RTD = "rtd"
    DRESDEN = "dresden"
    RAISE = "raise"
    CASIA = "casia1"


DataRoot = Annotated[
    Path, typer.Option(envvar="SPN_DATA", help="Holds one folder for each dataset.")
]


@app.command()
def download(
    dataset: Dataset,
    data_root: DataRoot,
    devices: Annotated[
        list[str] | None, typer.Argument(help="Of VISION: D01 to D35, paper or all.")
    ] = None,
    videos: Annotated[bool, typer.Option("--videos", help="VISION's videos too.")] = False,
    social: Annotated[
        bool, typer.Option("--social", help="VISION's copies from social networks too.")
    ] = False,
    url: Annotated[
        str | None, typer.Option(help="A mirror of VISION_files.txt, or of the RTD's archive.")
    ] = None,
) -> None:
    """Download VISION or the RTD; repeat the command to resume. The others get instructions."""
    from spn.datasets.public import download as sources
    from spn.datasets.public.checks import INSTRUCTIONS
    from spn.datasets.public.vision import device_names

    root = data_root.expanduser() / dataset
    if dataset == Dataset.VISION:
        if not (names := device_names(devices or [])):
            raise InputError("name the devices, such as D01 D26, or paper for the paper's ten")
        url = url or sources.VISION_URL
        count = sources.download_vision(root, names, url, videos=videos, social=social)
        terms = "VISION is licensed under CC BY-SA 4.0; cite Shullani et al. 2017."
    elif dataset != Dataset.RTD:
        raise MissingDataError(
            f"{dataset} must be fetched by hand, into {data_root}. {INSTRUCTIONS[dataset]}"
        )
    elif devices or videos or social:
        raise InputError("rtd is one archive; devices, --videos and --social are for vision")
    else:
        count = sources.download_rtd(root, url or sources.RTD_URL)
        terms = "The dataset is for research and education only; cite Korus and Huang 2017."
    print(f"{count} verified files are in {root}. {terms}")


@app.command()
def check(dataset: Dataset, data_root: DataRoot) -> None:
    """Read every file of a dataset, and list what is usable and what is wrong."""
    from spn.datasets.public.checks import check_dataset

    found = check_dataset(data_root.expanduser(), dataset)
    for line in found.contents + [f"problem: {problem}" for problem in found.problems]:
        print(line)
    if found.problems:
        raise InputError(f"{dataset} has problems: {len(found.problems)}")


def main() -> None:
    try:
        app(prog_name="spn-data")
    except (SpnError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
