"""word2vec's skip-gram, on windows of sentences or on whole records."""

import logging
from collections.abc import Iterable

import numpy as np

from flyvec.callbacks import Listeners
from flyvec.corpus.reading import Corpus, SpooledCorpus, as_corpus
from flyvec.corpus.subsampling import Subsampling, chunks, default_sample, keep_probabilities
from flyvec.corpus.tokenizer import TokenizerLike
from flyvec.corpus.vocabulary import MOST_DISTINCT, Vocabulary
from flyvec.entropy.negative_sampling import Sampler, learn_chunk, noise_table
from flyvec.entropy.word_vectors import WordVectors
from flyvec.errors import SettingsError, nothing_to_learn
from flyvec.learning.reading import read_corpus
from flyvec.numeric.arrays import Ids, Ints
from flyvec.runtime.checks import one_of, real_number, whole_number
from flyvec.runtime.machine import require_memory
from flyvec.runtime.progress import Report, Stage
from flyvec.runtime.threads import Pool
from flyvec.storage.container import unpack_strings

logger = logging.getLogger(__name__)

_FLOPS_A_CHUNK = 1 << 28


class SkipGram:
    """Trains dense word vectors by skip-gram with negative sampling, as gensim's `Word2Vec` does.

    The loss of a word i and its context j is `-log softmax_j` of their similarity.

    Args:
        sentences: Any corpus that `BioWord` takes.
        vector_size: The length of a word's vector.
        window: The most context words on each side.
        min_count: Words seen less often are left out.
        sample: The subsampling threshold for frequent words; 0 for none. The default is 1e-3,
            and more in a tiny corpus.
        negative: Negative samples for each pair.
        epochs: Passes over the corpus.
        alpha: The learning rate at the start. It falls linearly.
        similarity: `"dot"` for the inner product, or `"distance"` for minus the squared distance.
        tables: With 2 a word has another vector as a context. With 1 the two are tied.
        tokenizer: How text is split, as in `BioWord`. With one named, `sentences` may be strings.
        workers: How many threads to use. The default is all cores. They share the vectors without
            locks, so only 1 repeats exactly.
        seed: Seeds the starting vectors and the sampling.
        callbacks: Objects whose `on_progress` hears how far training is.

    Attributes:
        wv: The trained `WordVectors`.
        costs_: Each epoch's mean loss of a pair, as negative sampling estimates it.

    Raises:
        SettingsError: If an argument is out of range, memory is short, or training diverges.
        CorpusError: If the corpus is malformed, or has nothing to learn from.
        StorageError: If it cannot be read.

    >>> SkipGram([["cats", "purr"]] * 9, vector_size=8, sample=0).wv["cats"].shape
    (8,)
    """

    def __init__(
        self,
        sentences: Corpus,
        *,
        vector_size: int = 100,
        window: int = 5,
        min_count: int = 5,
        sample: float | None = None,
        negative: int = 5,
        epochs: int = 5,
        alpha: float = 0.025,
        similarity: str = "dot",
        tables: int = 2,
        tokenizer: TokenizerLike | None = None,
        workers: int | None = None,
        seed: int = 1,
        callbacks: Iterable[object] = (),
    ) -> None:
        self.vector_size = whole_number("vector_size", vector_size, 2)
        self.window = whole_number("window", window, most=1000)
        self.min_count = max(whole_number("min_count", min_count, 0), 1)
        self.sample = None if sample is None else real_number("sample", sample)
        self.negative = whole_number("negative", negative, most=50)
        self.epochs = whole_number("epochs", epochs)
        self.alpha = real_number("alpha", alpha, 1e-9, 1)
        self.similarity = one_of("similarity", similarity, ("dot", "distance"))
        self.tables = whole_number("tables", tables, most=2)
        self.seed = whole_number("seed", seed, 0)
        self.costs_: list[float] = []
        report, corpus = Listeners(self, tuple(callbacks)).report, as_corpus(sentences)
        with Pool(workers) as pool, read_corpus(corpus, pool, report, tokenizer=tokenizer) as read:
            assert isinstance(read, SpooledCorpus)  # As there is no Dask client.
            self.wv = self._train(read, pool, report)

    @property
    def cost_(self) -> float:
        """The last epoch's mean loss of a pair."""
        return self.costs_[-1]

    def _train(self, corpus: SpooledCorpus, pool: Pool, report: Report) -> WordVectors:
        summary = corpus.summary
        summary.require_tokens()
        words = Vocabulary.empty().grown(summary.words, self.min_count, None, MOST_DISTINCT).words
        corpus.use_vocabulary(words, pool)
        sampler = self._sampler(words.counts, corpus.unordered)
        for epoch in range(self.epochs):
            stage = Stage(report, f"epoch {epoch + 1}/{self.epochs}", summary.tokens, "tokens")
            mean_loss = self._train_epoch(epoch, corpus, words.counts, sampler, pool, stage)
            self.costs_.append(mean_loss)
            logger.info("epoch %d of %d: loss %.4f", epoch + 1, self.epochs, self.cost_)
        if not np.isfinite(sampler.inputs).all():
            raise SettingsError(f"training diverged with alpha={self.alpha}; lower it")
        spelled, vectors = unpack_strings(words.spellings), sampler.inputs
        return WordVectors(spelled, words.counts, corpus.tokenizer, vectors, sampler.by_distance)

    def _sampler(self, counts: Ints, unordered: bool) -> Sampler:
        shape = len(counts), self.vector_size
        task = f"training {len(counts):,} vectors of size {self.vector_size:,}"
        require_memory(4 * self.tables * shape[0] * shape[1], task, "lower vector_size")
        inputs = np.random.default_rng(self.seed).random(shape, dtype=np.float32)
        inputs -= 0.5
        inputs *= 2 / self.vector_size
        outputs = inputs if self.tables == 1 else np.zeros(shape, dtype=np.float32)
        drawing = self.window, self.negative, self.similarity == "distance", not unordered
        return Sampler(inputs, outputs, noise_table(counts), *drawing)

    def _train_epoch(
        self,
        epoch: int,
        corpus: SpooledCorpus,
        counts: Ints,
        sampler: Sampler,
        pool: Pool,
        stage: Stage,
    ) -> float:
        """Pass over the corpus once, and return the mean loss of a pair."""
        # gensim's default, except that it would leave next to nothing of a toy corpus.
        sample = max(1e-3, default_sample(counts)) if self.sample is None else self.sample
        subsampling = Subsampling.of(counts, sample, self.seed, epoch)
        expected = float(counts @ keep_probabilities(counts, sample)) + corpus.summary.sentences
        work = 6 * self.vector_size * (self.negative + 1) * self.window
        size = int(max(min(_FLOPS_A_CHUNK / work, expected / 16), 1))

        def learn(numbered: tuple[int, Ids]) -> tuple[float, int]:
            number, tokens = numbered
            done = (epoch + min(number * size / expected, 1)) / self.epochs
            draw = subsampling.stream // 2 + number * size * (self.negative + 1)
            scratch = np.empty(self.negative + 1, np.int32), np.empty(self.vector_size, np.float32)
            return learn_chunk(sampler, tokens, self.alpha * max(1 - done, 4e-3), draw, *scratch)

        parts = enumerate(chunks(corpus.subsampled(subsampling, pool, stage), size, self.window))
        loss, pairs = sum(map(np.array, pool.map(learn, parts)), np.zeros(2))
        if not pairs:
            raise nothing_to_learn()
        return float(loss / pairs)
