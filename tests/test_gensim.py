"""The same scripts, against gensim and against us."""

import importlib
import inspect
import logging

import numpy as np
import pytest

import flyvec
from tests.helpers import written

gensim = pytest.importorskip("gensim")
importlib.import_module("gensim.models.callbacks")


@pytest.fixture(params=["gensim", "flyvec"])
def library(request):
    return importlib.import_module(f"{request.param}.models")


@pytest.fixture(scope="module")
def twin(wv):
    """gensim's object, holding our hashes."""
    theirs = gensim.models.KeyedVectors(wv.units)
    theirs.add_vectors(wv.index_to_key, wv.vectors)
    return theirs


def test_a_script_that_trains_saves_and_asks(library, topics, tmp_path, caplog):
    path = str(written(tmp_path / "text", topics.text()))
    (cat, dog, cow), car = topics.words[0][:3], topics.words[1][0]
    for corpus in ({"sentences": library.word2vec.LineSentence(path)}, {"corpus_file": path}):
        with caplog.at_level(logging.INFO):
            model = library.Word2Vec(**corpus, vector_size=100, window=5, sg=1, workers=1, epochs=5)
        model.save(str(tmp_path / "model"))
        library.Word2Vec.load(str(tmp_path / "model")).wv.save(str(tmp_path / "wv"))
        wv = library.KeyedVectors.load(str(tmp_path / "wv"), mmap="r")
        assert (model.corpus_count, model.corpus_total_words, model.epochs) == (2000, 24_000, 5)
        assert wv[cat].shape == (wv.vector_size,) == (model.vector_size,) == (100,)
        assert wv.get_vecattr(cat, "count") == topics.text().count(cat)
        assert wv.most_similar(cat)[0][0] in topics.words[0]
        assert wv.doesnt_match([cat, dog, car, cow]) == car
        with pytest.raises(ZeroDivisionError):
            wv.n_similarity([], [cat])
    assert "epoch" in caplog.text.lower()


def test_a_script_that_builds_trains_and_updates(library, topics):
    class Epochs(library.callbacks.CallbackAny2Vec):
        def on_epoch_end(self, model):
            sizes.append(len(model.wv))

    sizes, model = [], library.Word2Vec(min_count=1, workers=1)
    model.build_vocab(topics.sentences, progress_per=1000)
    assert len(model.wv.key_to_index) == len(model.wv.vectors) == 120
    model.train(topics.sentences, total_examples=model.corpus_count, epochs=3, callbacks=[Epochs()])
    more = [["new", *sentence] for sentence in topics.sentences[:50]]
    old = {word: model.wv[word].copy() for word in topics.words[0]}
    model.build_vocab(more, update=True)
    assert "new" in model.wv
    assert model.wv.vectors.shape == (121, model.vector_size)
    assert all(np.array_equal(model.wv[word], vector) for word, vector in old.items())
    _, raw = model.train(more, total_examples=model.corpus_count, epochs=2)
    assert (sizes, raw, model.corpus_count) == ([120] * 3, 1300, 50)
    assert model.wv.get_vecattr("new", "count") == 50
    assert model.wv["new"].any()
    assert model.wv.get_index("new") == 120


def test_a_script_with_whole_numbers_and_no_seed(library, topics, tmp_path):
    number = {word: 1000 - row for row, word in enumerate(topics.topic_of)}
    walks = [[number[word] for word in sentence] for sentence in topics.sentences]
    library.Word2Vec(walks, vector_size=16, min_count=0, seed=None).save(str(tmp_path / "model"))
    model = library.Word2Vec.load(str(tmp_path / "model"))
    model.build_vocab([[2000, 1000]] * 5, update=True)
    model.train([[2000, 1000]] * 5, total_examples=5, epochs=1)
    assert set(model.wv.index_to_key) == {2000, *number.values()}
    assert all(key > 970 for key, _ in model.wv.most_similar(999, topn=5))
    assert len(np.unique(model.wv.vectors, axis=0)) == 121


def test_a_script_with_unseen_words(library, topics, tmp_path):
    model = library.FastText(topics.sentences, vector_size=20, min_n=4, bucket=9999, workers=1)
    model.save(str(tmp_path / "model"))
    model.wv.save(str(tmp_path / "wv"))
    unseen, loaded = topics.words[2][0] + "ish", library.FastText.load(str(tmp_path / "model"))
    for wv in (model.wv, loaded.wv, library.KeyedVectors.load(str(tmp_path / "wv"))):
        assert unseen in wv
        assert unseen not in wv.key_to_index
        assert wv.most_similar(unseen)[0][0] in topics.words[2]
        assert np.array_equal(wv["?"], model.wv["?"])


def test_a_script_with_documents(library, topics, tmp_path):
    tagged = library.doc2vec.TaggedDocument
    labels = [f"topic {topics.topic_of[words[0]]}" for words in topics.sentences[:400]]
    documents = [tagged(topics.sentences[n - 1], [n, labels[n - 1]]) for n in range(400, 0, -1)]
    model = library.Doc2Vec(vector_size=20, dm=0, sample=0, epochs=20, workers=1)
    model.build_vocab(documents)
    model.train(documents, total_examples=model.corpus_count, epochs=model.epochs)
    model.alpha -= 0.002
    model.save(str(tmp_path / "model"))
    model = library.Doc2Vec.load(str(tmp_path / "model"))
    assert model.dv.index_to_key == [*range(401), *dict.fromkeys(labels[::-1])]
    assert (model.corpus_count, model.corpus_total_words, len(model.wv)) == (400, 4800, 120)
    assert model.dv.most_similar_to_given(17, sorted(set(labels))) == labels[16]
    new = model.infer_vector(topics.words[1][:12], epochs=50)
    assert model.dv.distances(new, [f"topic {n}" for n in range(4)]).argmin() == 1
    assert np.array_equal(model[labels[-1]], model.dv.vectors[401])


def test_a_script_that_names_its_arguments_and_opens_its_files(library, topics, tmp_path):
    text = str(written(tmp_path / "texts" / "1", topics.text()))
    corpora = library.word2vec.PathLineSentences(str(tmp_path / "texts"))
    assert sum(map(len, library.word2vec.Text8Corpus(text))) == 24_000
    wv, word = library.Word2Vec(corpora, workers=1).wv, topics.words[0][0]
    with open(tmp_path / "wv", "wb") as file:
        wv.save(fname_or_handle=file, separately=[])
    names = {"fname": str(tmp_path / "vectors"), "fvocab": str(tmp_path / "counts")}
    wv.save_word2vec_format(**names)
    for again in (
        library.KeyedVectors.load(fname=str(tmp_path / "wv")),
        library.keyedvectors.KeyedVectors.load_word2vec_format(**names),
    ):
        assert np.array_equal(again[word], wv[word])
        assert again.get_vecattr(word, "count") == topics.text().count(word)


def test_a_script_with_phrases(library, topics):
    sentences = [["New", "York", *sentence] for sentence in topics.sentences[:300]]
    phrased = gensim.models.Phrases(sentences, min_count=5, threshold=1)[sentences]
    assert "New_York" in library.Word2Vec(phrased, workers=1).wv


@pytest.mark.filterwarnings("ignore:Call to deprecated")
@pytest.mark.parametrize(
    "query",
    [
        lambda wv, w: wv[w[:3]],
        lambda wv, w: wv.get_vector(w[0], norm=True),
        lambda wv, w: wv.get_normed_vectors(),
        lambda wv, w: wv.get_mean_vector([*w[:3], "?"], [1, 2, -1, 5]),
        lambda wv, w: [score for _, score in wv.similar_by_word(w[0], 5, restrict_vocab=50)],
        lambda wv, w: [score for _, score in wv.similar_by_vector(wv[w[0]], topn=5)],
        lambda wv, w: wv.distance(w[0], w[1]),
        lambda wv, w: wv.distances(w[0], w[5:9]),
        lambda wv, w: wv.n_similarity(w[:2], w[2:7]),
        lambda wv, w: w.index(wv.doesnt_match([*w[:5], "?"])),
        lambda wv, w: w.index(wv.most_similar_to_given(w[0], w[1:9])),
        lambda wv, w: [wv.rank(w[0], other) for other in w[:9]],
        lambda wv, w: [wv.get_index(w[3]), wv.get_index("?", -1), wv.has_index_for("?")],
        lambda wv, w: [score for _, score in wv.most_similar(w[50], None, 5, 40, 90)],
        lambda wv, w: wv.most_similar(w[0], topn=None, clip_start=5, clip_end=9),
        lambda wv, w: wv.most_similar(w[0], topn=None, clip_start=5, restrict_vocab=9),
        lambda wv, w: wv.most_similar_cosmul(w[:2], [w[2]], topn=None),
        lambda wv, w: [score for _, score in wv.most_similar_cosmul(w[0], topn=5)],
        lambda wv, w: wv.cosine_similarities(wv[w[0]] - wv[w[1]], wv[w[:9]]),
        lambda wv, w: wv.relative_cosine_similarity(w[0], w[1], topn=5),
        lambda wv, w: [score for score, _ in wv.rank_by_centrality([*w[:9], "?"])],
        lambda wv, w: [score for score, _ in wv.rank_by_centrality(w[:9], use_norm=False)],
        lambda wv, w: list(map(w.index, wv.words_closer_than(w[0], w[7]))),
        lambda wv, w: wv.vectors_for_all([w[7], "?", w[2], w[7]]).vectors,
    ],
)
def test_queries_give_what_gensim_gives(wv, twin, query):
    np.testing.assert_allclose(query(wv, wv.index_to_key), query(twin, wv.index_to_key), atol=2e-6)


@pytest.mark.parametrize("options", [{}, {"dummy4unknown": True}, {"restrict_vocab": 60}])
def test_word_pairs_score_as_in_gensim(wv, twin, tmp_path, options):
    rng = np.random.default_rng(0)
    pairs = rng.choice([*wv.index_to_key, "unknown"], (300, 2))
    path = str(
        written(
            tmp_path / "pairs", "".join(f"{a.title()}\t{b}\t{rng.random()}\n" for a, b in pairs)
        )
    )
    ours, theirs = (each.evaluate_word_pairs(path, **options) for each in (wv, twin))
    np.testing.assert_allclose(np.hstack(ours), np.hstack(theirs), rtol=1e-3)


def test_analogies_score_as_in_gensim(wv, twin, tmp_path):
    words, lines = wv.index_to_key, [": first", "no such words here"]
    for a, b, c in zip(words[:40], words[40:80], words[80:], strict=True):
        (best, score), (second, runner_up) = wv.most_similar([b, c], [a], topn=2, rerank=False)
        if score > runner_up:  # Ties fall differently.
            lines.append(f"{a} {b} {c} {best if len(lines) % 2 else second}")
    path = str(written(tmp_path / "questions", "\n".join(lines)))
    ours = wv.evaluate_word_analogies(path, rerank=False)
    assert ours == twin.evaluate_word_analogies(path)
    assert 0.3 < ours[0] < 0.7


@pytest.mark.parametrize("norm", [True, False])
def test_word_movers_distance_is_gensims(wv, twin, topics, norm, monkeypatch):
    monkeypatch.setenv("POT_BACKEND_DISABLE_PYTORCH", "1")  # Importing it takes seconds.
    pytest.importorskip("ot")
    first, second, third = topics.sentences[:3]
    for documents in [(first, second), ([*first, "?"], third[:5]), (first, first), (first, ["?"])]:
        expected = twin.wmdistance(*documents, norm=norm)
        assert wv.wmdistance(*documents, norm=norm) == pytest.approx(expected, abs=1e-6)
    assert wv.wmdistance(" ".join(first), second) == wv.wmdistance(first, second)


@pytest.mark.parametrize("kind", ["Word2Vec", "FastText", "Doc2Vec", "KeyedVectors"])
def test_each_public_name_works_or_says_what_to_use(kind):
    ours, theirs = (getattr(each.models, kind)(vector_size=8) for each in (flyvec, gensim))
    for name in dir(theirs):
        if name[0] != "_" and not hasattr(ours, name):
            with pytest.raises(AttributeError, match=f"{name}': .*(use|leave) "):
                getattr(ours, name)


@pytest.mark.parametrize("kind", ["Word2Vec", "FastText", "Doc2Vec"])
def test_every_default_of_gensim_is_accepted_with_one_line_of_logging(kind, topics, caplog):
    parameters = inspect.signature(getattr(gensim.models, kind)).parameters.values()
    (corpus, _), *defaults = [(p.name, p.default) for p in parameters if p.default is not p.empty]
    rows = topics.sentences
    rows = [gensim.models.doc2vec.TaggedDocument(row, [0]) for row in rows] if "D" in kind else rows
    with caplog.at_level(logging.INFO, "flyvec.models"):
        model = getattr(flyvec.models, kind)(**{corpus: rows}, **dict(defaults))
    assert model.wv.vectors.shape == (120, 100)
    assert [record.levelname for record in caplog.records] == ["INFO"]


def test_methods_take_gensims_arguments_in_its_order():
    ours = flyvec.models.KeyedVectors
    others = "save", "add_lifecycle_event", "words_closer_than"  # Open-ended, or deprecated there.
    for name, theirs in inspect.getmembers(gensim.models.KeyedVectors, inspect.isroutine):
        if name[0] != "_" and name not in others and hasattr(ours, name):
            expected = list(inspect.signature(theirs).parameters)
            assert [*inspect.signature(getattr(ours, name)).parameters][: len(expected)] == expected
