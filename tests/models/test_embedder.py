import asyncio
import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ebbtide.errors import FailedPreconditionError
from ebbtide.models.embedder import PASSAGE_TOKENS, load_embedder
from ebbtide.models.reranker import Reranker
from ebbtide.models.worker import ModelWorker
from ebbtide.settings import DEFAULT_EMBEDDER, DEFAULT_RERANKER, Settings

CACHE = Settings().cache
NOTES = ["The kiln is fired on Mondays.", "Pottery is baked at the start of the week.", "", "🙂"]


@pytest.fixture(scope="module")
def embedder():
    return load_embedder(DEFAULT_EMBEDDER, CACHE)


def test_vectors_have_unit_length_and_follow_meaning(embedder):
    vectors = asyncio.run(embedder.embed([*NOTES, "Invoices are due in thirty days."]))
    assert vectors.shape == (5, embedder.dimensions) and vectors.dtype == np.float32
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[4] + 0.15
    assert asyncio.run(embedder.embed([])).shape == (0, embedder.dimensions)


def test_a_vector_does_not_depend_on_what_it_was_embedded_with(embedder):
    async def alone_and_together():
        alone = await asyncio.gather(*(embedder.embed([note]) for note in NOTES))
        return np.vstack(alone), await embedder.embed(NOTES * 3)

    alone, together = asyncio.run(alone_and_together())
    assert np.array_equal(np.tile(alone, (3, 1)), together)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    st.lists(
        st.sampled_from(["tide ", "harbour. ", "\n", "仓库", "x" * 150, "naïve! ", "🙂", "a1-b2,"]),
        min_size=1,
        max_size=500,
    )
)
def test_windows_fit_and_cover_every_word(embedder, pieces):
    text = "".join(f"{piece} n{number} " for number, piece in enumerate(pieces))
    passages = embedder.windows(text)
    # A cut inside a word can add a token or two.
    assert max(map(embedder.count_tokens, passages)) <= PASSAGE_TOKENS + 4
    assert {word for passage in passages for word in passage.split()} >= set(text.split())


def test_a_short_text_is_its_own_window_and_a_long_one_is_cut_between_sentences(embedder):
    assert embedder.windows("  Short. ") == ["  Short. "]
    passages = embedder.windows("The tide turns twice a day. " * 100)
    assert len(passages) > 1
    assert all(each.startswith("The tide") and each.endswith("day.") for each in passages)


def test_a_folder_runs_through_sentence_transformers_with_its_prompts(embedder, tmp_path):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(DEFAULT_EMBEDDER, cache_folder=str(CACHE / "models"))
    model.prompts = {"query": "Question: ", "document": ""}
    model.save(str(tmp_path))
    exact = load_embedder(str(tmp_path), CACHE)

    vectors = asyncio.run(exact.embed(NOTES[:2]))
    assert (vectors * asyncio.run(embedder.embed(NOTES[:2]))).sum(axis=1).min() > 0.98
    asked = asyncio.run(exact.embed_query(NOTES[0]))
    assert np.allclose(asked, model.encode("Question: " + NOTES[0]), atol=1e-4)


def test_a_model_that_cannot_load_is_named(tmp_path):
    (tmp_path / "config.json").write_text("not json")
    with pytest.raises(FailedPreconditionError, match=f"embedder '{tmp_path}'"):
        load_embedder(str(tmp_path), CACHE)
    reranker = Reranker(str(tmp_path), CACHE)
    with pytest.raises(FailedPreconditionError, match=f"reranker '{tmp_path}'"):
        asyncio.run(reranker.score("When is the kiln fired?", NOTES))


def test_the_reranker_prefers_an_answer_to_a_mention():
    reranker = Reranker(DEFAULT_RERANKER, CACHE)
    answer, mention = asyncio.run(
        reranker.score("When is the kiln fired?", [NOTES[0], "The kiln is made of brick."])
    )
    assert answer > mention + 2


def test_short_calls_share_a_batch_and_overtake_a_long_one():
    batches, begun, go_on = [], threading.Event(), threading.Event()

    def run(inputs):
        batches.append(inputs)
        begun.set()
        go_on.wait()
        return [-each for each in inputs]

    async def scenario():
        worker = ModelWorker("test", run, batch_size=2)
        bulk = asyncio.create_task(worker.submit(range(1, 7)))
        await asyncio.to_thread(begun.wait)
        queries = asyncio.gather(worker.submit([10]), worker.submit([20]))
        await asyncio.sleep(0)
        go_on.set()
        return await bulk, await queries

    assert asyncio.run(scenario()) == ([-1, -2, -3, -4, -5, -6], [[-10], [-20]])
    assert batches == [[1, 2], [10, 20], [3, 4], [5, 6]]


@pytest.mark.parametrize("inputs", [[0], [1, 1, 1, 0]])
def test_a_failure_reaches_its_caller_and_the_worker_goes_on(inputs):
    async def scenario():
        worker = ModelWorker("test", lambda batch: [1 / each for each in batch], batch_size=2)
        with pytest.raises(ZeroDivisionError):
            await worker.submit(inputs)
        return await worker.submit([2])

    assert asyncio.run(scenario()) == [0.5]
