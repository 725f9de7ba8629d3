"""A sentence transformer as the encoder that `distill` takes."""

import glob
import os
import re
from contextlib import suppress
from functools import partial
from pathlib import Path

from flyvec.errors import (
    MissingDependencyError,
    MissingFileError,
    ModelFileError,
    SettingsError,
    StorageError,
    require,
)
from flyvec.pretrained.distilling import Encoder

#: Settings, tokenizers and weights. Never code or pickles, nor the weights for other runtimes.
_DOWNLOADED = ("*.json", "*.txt", "*.model", "*.jinja", "*.safetensors")
_BATCH = 128


def load_teacher(name: str, device: str | None = None, prefix: str | None = None) -> Encoder:
    """The encoder of the sentence transformer in the folder `name`, or of that Hugging Face name.

    It runs no code that comes with the model, and reads weights only from safetensors files.
    `prefix` goes before each word. By default it is the teacher's own, or what e5 models need.
    """
    library = require("sentence_transformers", "sentence-transformers>=6.0", "loading a teacher")
    if int(library.__version__.partition(".")[0]) < 6:
        raise MissingDependencyError(
            f"sentence-transformers {library.__version__} may run code that comes with a teacher; "
            'run: pip install "sentence-transformers>=6.0"'
        )
    folder = teacher_folder(name)
    _refuse_pickles(name, folder)
    options = {"use_safetensors": True, "dtype": "float32"}
    try:
        teacher = library.SentenceTransformer(
            folder, device="cpu", trust_remote_code=False, model_kwargs=options
        )
    except Exception as error:  # Its parts raise types of their own.
        raise ModelFileError(
            f"{name} cannot be loaded ({_first_line(error)}); give a sentence transformer that "
            "needs no code of its own, or load it yourself and call flyvec.distill"
        ) from error
    try:
        teacher.to(device or library.util.get_device_name())
    except (RuntimeError, AssertionError, ImportError) as error:
        raise SettingsError(
            f"the device {device!r} cannot be used ({_first_line(error)}); pass 'cpu'"
        ) from error
    prompt = _needed_prefix(Path(folder).resolve()) if prefix is None else prefix
    return partial(teacher.encode, prompt=prompt, batch_size=_BATCH, show_progress_bar=False)


def _needed_prefix(folder: Path) -> str | None:
    """The prefix that e5 models learned with, which their settings leave out, or else None.

    They are known by their name: the folder's, the one in Hugging Face's cache, or the card's.
    """
    names = [folder.name, *(part for part in folder.parts if part.startswith("models--"))]
    with suppress(OSError):
        names += re.findall(r"^# .*", (folder / "README.md").read_text("latin-1"), re.MULTILINE)[:1]
    words = re.findall("[a-z0-9]+", " ".join(names).lower())
    return "query: " if "e5" in words and "instruct" not in words else None


def teacher_folder(name: str) -> str:
    """`name` if it is a folder, and otherwise the cached download of that Hugging Face model."""
    if os.path.isdir(name):
        return name
    hub = require("huggingface_hub", "huggingface_hub", "downloading a teacher")
    try:
        return str(hub.snapshot_download(name, allow_patterns=list(_DOWNLOADED)))
    except (hub.errors.HFValidationError, hub.errors.RepositoryNotFoundError) as error:
        raise MissingFileError(
            f"{name!r} is neither a folder nor a model on Hugging Face that you may read; "
            "give a whole name, such as sentence-transformers/all-MiniLM-L6-v2"
        ) from error
    except Exception as error:
        raise StorageError(
            f"{name!r} is no folder, and cannot be downloaded ({_first_line(error)}); "
            "check the name and the connection, or give a folder that holds the model"
        ) from error


def _refuse_pickles(name: str, folder: str) -> None:
    """The library falls back on `pytorch_model.bin` for layers after the transformer."""

    def folders_with(pattern: str) -> set[str]:
        found = glob.iglob(f"**/{pattern}", root_dir=folder, recursive=True, include_hidden=True)
        return set(map(os.path.dirname, found))

    unsafe = folders_with("pytorch_model.bin") - folders_with("model.safetensors")
    if unsafe or not folders_with("*.safetensors"):
        raise ModelFileError(
            f"{name} lacks weights in safetensors files, and flyvec reads no pickled "
            "weights; give a model that has them, or load it yourself and call flyvec.distill"
        )


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
