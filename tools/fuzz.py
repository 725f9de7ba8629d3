"""Fuzz our parsers with atheris: only a `FlyvecError` may come out of a damaged file.

    python -m tools.fuzz [TARGET ...] [--seconds 30] [--folder fuzzing]

Each distinct fault leaves its files and traceback in FOLDER/findings, and makes the exit status 1.
So does a crash, a hang or a runaway allocation, whose input libFuzzer saves there; `--replay` runs
such an input again. Later runs go on from the inputs in FOLDER/corpus.
"""

import argparse
import faulthandler
import logging
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "flyvec"


def _instrument() -> None:
    """Measure the coverage of flyvec's modules, but for those whose bytecode numba compiles."""
    import atheris

    with_kernels = [
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
        for path in PACKAGE.rglob("*.py")
        if "flyvec.runtime.jit import" in path.read_text("utf-8") or path.name == "jit.py"
    ]
    # The block is never left, since some modules are imported only when they are needed.
    atheris.instrument_imports(include=["flyvec"], exclude=with_kernels).__enter__()


def _forbid_network(event: str, _arguments: object) -> None:
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise AssertionError("a file made the reader use the network")


def _fuzz(target: str, seconds: int, folder: Path, replay: Path | None) -> None:
    """Run one target in this process, which libFuzzer ends."""
    import atheris

    _instrument()
    from flyvec import FlyvecError
    from tools.fuzz_mutations import mutate
    from tools.fuzz_targets import TARGETS

    logging.disable()
    faulthandler.enable()
    sys.addaudithook(_forbid_network)
    cases, corpus, work = list(TARGETS[target]()), folder / "corpus" / target, folder / "work"
    for place in (corpus, work, folder / "findings"):
        place.mkdir(parents=True, exist_ok=True)
    for number, case in enumerate(cases):
        (corpus / f"seed-{number}").write_bytes(bytes([number]) + case.seed)
        for _ in range(2):  # It must pass, and a second query compiles kernels, off the clock.
            case.run(case.seed, work)

    def run_one(data: bytes) -> None:
        """The first byte chooses the case, and the rest is the changed file."""
        case = cases[sum(data[:1]) % len(cases)]
        with tempfile.TemporaryDirectory(dir=work) as files:
            try:
                case.run(data[1:], Path(files))
            except FlyvecError:
                pass
            except Exception as error:
                _record(error, Path(files), folder / "findings", target)

    def mutator(data: bytes, most: int, seed: int) -> bytes:
        rng = random.Random(seed)
        if rng.random() < 0.3:
            return atheris.Mutate(data, most)
        return (data[:1] + mutate(data[1:], rng))[:most]

    flags = [f"-max_total_time={seconds}", "-timeout=60", "-max_len=300000", "-len_control=0"]
    flags += [
        f"-artifact_prefix={folder}/findings/{target}-",
        "-verbosity=0",
        "-print_final_stats=1",
    ]
    atheris.Setup([sys.argv[0], str(replay or corpus), *flags], run_one, custom_mutator=mutator)
    atheris.Fuzz()


def _record(error: Exception, files: Path, findings: Path, target: str) -> None:
    """Keep `files` and the traceback, unless this kind of error has come from this line before."""
    frames = traceback.extract_tb(error.__traceback__)
    last = [frame for frame in frames if frame.filename.startswith(str(PACKAGE))] or frames
    name = f"{target}-{type(error).__name__}-{Path(last[-1].filename).stem}-{last[-1].lineno}"
    if not (findings / name).exists():
        shutil.copytree(files, findings / name)
        (findings / name / "TRACEBACK").write_text(
            "".join(traceback.format_exception(error)), "utf-8", "backslashreplace"
        )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="default: all")
    parser.add_argument("--seconds", type=int, default=30, help="for each target")
    parser.add_argument("--folder", type=Path, default=Path("fuzzing"))
    parser.add_argument("--replay", type=Path, help="an input that libFuzzer saved")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    folder = options.folder.resolve()
    if options.child:
        _fuzz(options.targets[0], options.seconds, folder, options.replay)
    from tools.fuzz_targets import TARGETS

    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"there is no target {unknown.pop()}; choose from {', '.join(TARGETS)}")
    # A kernel then raises on an index out of bounds. Such kernels need a cache of their own.
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(folder / "kernels")}
    shared = ["--child", f"--seconds={options.seconds}", f"--folder={folder}"]
    shared += [f"--replay={options.replay}"] if options.replay else []
    failed = False
    for target in options.targets or TARGETS:
        command = [sys.executable, "-m", "tools.fuzz", target, *shared]
        done = subprocess.run(command, env=checked, stderr=subprocess.PIPE, errors="replace")
        runs = re.findall(r"number_of_executed_units: (\d+)", done.stderr)
        findings = sorted(folder.glob(f"findings/{target}-*"))
        print(f"{target}: {int(runs[-1]) if runs else 0:,} inputs, {len(findings)} findings")
        print(*(f"  {finding}\n" for finding in findings), sep="", end="", flush=True)
        if done.returncode:
            print(done.stderr[-4000:], file=sys.stderr)
        failed |= bool(findings or done.returncode)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
