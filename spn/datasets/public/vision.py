"""What VISION (Shullani et al. 2017) holds, by its official list of files."""

import re
from collections.abc import Collection, Iterable

from spn.errors import InputError

FOLDER = "vision"
# Each device's numbers of flat fields and of ordinary photos.
PHOTOS = {
    "D01_Samsung_GalaxyS3Mini": (78, 205),
    "D02_Apple_iPhone4s": (103, 204),
    "D03_Huawei_P9": (118, 237),
    "D04_LG_D290": (141, 227),
    "D05_Apple_iPhone5c": (113, 350),
    "D06_Apple_iPhone6": (149, 132),
    "D07_Lenovo_P70A": (158, 217),
    "D08_Samsung_GalaxyTab3": (61, 168),
    "D09_Apple_iPhone4": (109, 217),
    "D10_Apple_iPhone4s": (133, 178),
    "D11_Samsung_GalaxyS3": (102, 207),
    "D12_Sony_XperiaZ1Compact": (100, 216),
    "D13_Apple_iPad2": (159, 171),
    "D14_Apple_iPhone5c": (130, 209),
    "D15_Apple_iPhone6": (110, 227),
    "D16_Huawei_P9Lite": (115, 235),
    "D17_Microsoft_Lumia640LTE": (97, 188),
    "D18_Apple_iPhone5c": (101, 204),
    "D19_Apple_iPhone6Plus": (169, 259),
    "D20_Apple_iPadMini": (119, 159),
    "D21_Wiko_Ridge4G": (140, 253),
    "D22_Samsung_GalaxyTrendPlus": (151, 163),
    "D23_Asus_Zenfone2Laser": (117, 210),
    "D24_Xiaomi_RedmiNote3": (174, 312),
    "D25_OnePlus_A3000": (176, 287),
    "D26_Samsung_GalaxyS3Mini": (60, 150),
    "D27_Samsung_GalaxyS5": (100, 254),
    "D28_Huawei_P8": (126, 266),
    "D29_Apple_iPhone5": (100, 224),
    "D30_Huawei_Honor5c": (80, 271),
    "D31_Samsung_GalaxyS4Mini": (112, 216),
    "D32_OnePlus_A3003": (150, 236),
    "D33_Huawei_Ascend": (84, 155),
    "D34_Apple_iPhone5": (106, 204),
    "D35_Samsung_GalaxyTabA": (126, 154),
}
PAPER_DEVICES = ("D01", "D02", "D03", "D06", "D10", "D15", "D26", "D27", "D29", "D34")
# By the dataset's errata, these two clips and their copies come from other devices.
MISPLACED = re.compile(r"D03_V_flat\w*_still_0002|D19_V_flat\w*_move_0002")
_ADDRESS = re.compile(r".*/dataset/((\w+)/(images|videos)/(\w+)/\w[\w.-]*)", re.ASCII)
_NATIVE = ("flat", "nat", "indoor", "outdoor")


def device_names(choices: Iterable[str]) -> list[str]:
    """Folder names for `D01`, a full name, `paper` or `all`."""
    short = {name[:3]: name for name in PHOTOS}
    known = {"paper": [short[code] for code in PAPER_DEVICES], "all": list(PHOTOS)}
    known |= {key.lower(): [name] for name in PHOTOS for key in (name, name[:3])}
    names = []
    for choice in choices:
        if choice.lower() not in known:
            raise InputError(f"VISION has no device {choice}; choose D01 to D35, paper or all")
        names += known[choice.lower()]
    return list(dict.fromkeys(names))


def chosen_files(
    listing: str, devices: Collection[str], *, videos: bool, social: bool
) -> list[str]:
    """The wanted files among the addresses in VISION's `listing`, as paths below its root."""
    files = {}
    for found in filter(None, map(_ADDRESS.fullmatch, listing.split())):
        path, device, medium, kind = found.groups()
        wanted = device in devices and (videos or medium == "images")
        if wanted and (social or kind in _NATIVE) and not MISPLACED.search(path):
            files[path] = device
    if absent := sorted(set(devices) - set(files.values())):
        raise InputError(f"the list of VISION's files holds none of {absent[0]}")
    return list(files)
