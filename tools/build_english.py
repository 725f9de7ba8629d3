"""Rebuild the shipped model `english` from the large corpus.

The bytes are the same on one kind of CPU with the same library versions.
"""

from pathlib import Path

from flyvec import BioWord, TextCorpus
from flyvec.pretrained import pretrained_path
from tools.harness import Workspace

WORDS = 60_000  # About the most that stay under 12 MB.

if __name__ == "__main__":
    parser = Workspace.parser(__doc__)
    parser.add_argument("--output", type=Path, default=pretrained_path("english"))
    arguments = parser.parse_args()
    corpus = TextCorpus(Workspace(arguments).parts("large"))
    wv = BioWord(corpus, min_count=10, max_final_vocab=WORDS, epochs=4).wv
    wv.save(arguments.output)
    print(f"{len(wv):,} words, {arguments.output.stat().st_size:,} bytes, {wv.fingerprint}")
