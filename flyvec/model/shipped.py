"""Where the models that come with the package are. `flyvec.pretrained` holds their files."""

import os
from pathlib import Path
from typing import TypeVar

FOLDER = Path(__file__).parents[1] / "pretrained"
NAMES = tuple(sorted(path.stem for path in FOLDER.glob("*.flyvec")))

_Source = TypeVar("_Source")


def locate(model: _Source) -> _Source | str:
    """The file of the shipped model that `model` names, or else `model`. A local file wins."""
    if isinstance(model, str) and model in NAMES and not os.path.isfile(model):
        return str(FOLDER / f"{model}.flyvec")
    return model
