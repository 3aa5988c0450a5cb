"""Trains the reader, the judges and the answerer.

From the repository root: python -m scripts.judge.train WORK
Each stage leaves its weights in WORK, where the next finds them.
"""

import argparse
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import torch
from safetensors.torch import load_file, save_file

from ebbtide.models.catalogue import ANSWERER, JUDGE, READER, STRONG_JUDGE, Model
from ebbtide.models.reader import OUTPUTS

from . import answer_examples, augment, conversations, mining, pair_examples, reader_examples
from .adapt import adapt
from .labelled import REWORDINGS, TRAINING, Pair, read_pairs
from .network import Network, tokenizer_of
from .streams import read_streams

CANDIDATES = 4
CHAT_CANDIDATES = 2
# The shares of the pairs that were easy, and of the tidy ones, that a later epoch meets again.
EASY_AGAIN = 0.12
TIDY_AGAIN = 0.4


@dataclass(frozen=True)
class Training:
    work: Path
    random: Random
    streams: int | None

    def reader(self) -> None:
        folders = "training", "claims", "claims"
        streams = [stream for each in folders for stream in read_streams(each)]
        lines = [line for stream in streams for line in reader_examples.as_read(stream)]
        lines += reader_examples.plain_states()
        tokenizer = tokenizer_of(READER)
        adapt(
            Network(READER, tags=OUTPUTS),
            [
                reader_examples.epoch_of(lines, tokenizer, READER.window, self.random)
                for _ in range(3)
            ],
            reader_examples.reader_loss,
            rate=1.5e-3,
            random=self.random,
            start=None,
            out=self.work / "reader.safetensors",
        )

    def answerer(self) -> None:
        asked, tokenizer = [*answer_examples.questions(mining.embedder())], tokenizer_of(ANSWERER)
        adapt(
            Network(ANSWERER, tags=1),
            [
                answer_examples.epoch_of(asked, tokenizer, ANSWERER.window, self.random)
                for _ in range(2)
            ],
            answer_examples.answer_loss,
            rate=8e-4,
            random=self.random,
            start=None,
            out=self.work / "answerer.safetensors",
        )

    def judge_on_pairs(self) -> None:
        self._train(JUDGE, [self._tidy(1) for _ in range(4)], 8e-4, None, "judge-pairs")

    def judge_on_streams(self) -> None:
        streams, embed = read_streams("training"), mining.embedder()
        chosen = self.random.sample(streams, self.streams or len(streams))
        pairs = [pair for each in chosen for pair in mining.mined(each, embed, CANDIDATES)]
        epoch = [*pairs, *self._tidy(TIDY_AGAIN * len(chosen) / len(streams))]
        doubted = self._train(JUDGE, [epoch], 7e-4, "judge-pairs", "judge-streams")
        (self.work / "mined.pickle").write_bytes(pickle.dumps((pairs, set(doubted))))

    def judge_on_errors(self) -> None:
        self._train(JUDGE, [self._hard() for _ in range(2)], 5e-4, "judge-streams", "judge-errors")
        self._half_way_back("judge-streams", "judge-errors")

    def judge_on_rewordings(self) -> None:
        self._train(
            JUDGE, [self._reworded() for _ in range(2)], 5e-4, "judge-errors", "judge-notes"
        )

    def judge_on_chats(self) -> None:
        embed = mining.embedder()
        chats = [each for each in read_streams("training") if each[0].thread]
        beliefs = [conversations.as_beliefs(each, embed) for each in chats]
        pairs = [pair for each in beliefs for pair in mining.mined(each, embed, CHAT_CANDIDATES)]
        doubted = self._train(JUDGE, [[*pairs, *self._earlier(0.5)]], 4e-4, "judge-notes", "judge")
        self._half_way_back("judge-notes", "judge")
        (self.work / "chats.pickle").write_bytes(pickle.dumps((pairs, set(doubted))))

    def strong_on_chats(self) -> None:
        pairs, doubted = pickle.loads((self.work / "chats.pickle").read_bytes())
        hard = [
            x
            for x in pairs
            if x.label != "compatible" or x in doubted or self.random.random() < EASY_AGAIN
        ]
        epochs = [[*hard, *self._earlier(0.2)] for _ in range(2)]
        self._train(STRONG_JUDGE, epochs, 4e-4, "strong-notes", "strong-judge")

    def _half_way_back(self, start: str, out: str) -> None:
        """The small model then keeps what it learnt without growing too sure."""
        files = [self.work / f"{each}.safetensors" for each in (start, out)]
        before, after = map(load_file, files)
        save_file({name: (before[name] + after[name]) / 2 for name in after}, files[1])

    def _earlier(self, share: float) -> list[Pair]:
        """Some of the stage before, so that it is not forgotten."""
        pairs = self._reworded()
        return self.random.sample(pairs, round(share * len(pairs)))

    def strong_on_pairs(self) -> None:
        self._train(STRONG_JUDGE, [self._tidy(1)], 5e-4, None, "strong-pairs")

    def strong_on_errors(self) -> None:
        epochs = [self._hard() for _ in range(2)]
        self._train(STRONG_JUDGE, epochs, 5e-4, "strong-pairs", "strong-errors")

    def strong_on_rewordings(self) -> None:
        self._train(STRONG_JUDGE, [self._reworded()], 4e-4, "strong-errors", "strong-notes")

    def _reworded(self) -> list[Pair]:
        """With a share of the streams' pairs in their natural mix, so that changes stay rare."""
        mined, doubted = pickle.loads((self.work / "mined.pickle").read_bytes())
        shares = {True: 0.35, False: 0.15}
        again = [x for x in mined if self.random.random() < shares[x in doubted]]
        pairs = read_pairs(REWORDINGS.glob("*.tsv"))
        varied = [mining.varied(each, mined, self.random) for each in pairs]
        again += augment.told_as_changes([*mined, *read_pairs(TRAINING.glob("*.tsv"))])
        return [*augment.with_cues_balanced([*varied, *self._tidy(0.4)], self.random), *again]

    def _tidy(self, share: float) -> list[Pair]:
        pairs = augment.epoch_of(read_pairs(TRAINING.glob("*.tsv")), self.random)
        return self.random.sample(pairs, round(share * len(pairs)))

    def _hard(self) -> list[Pair]:
        """Every change and repeat of the streams, and the other pairs that the judge doubted."""
        pairs, doubted = pickle.loads((self.work / "mined.pickle").read_bytes())
        chosen = [
            mining.varied(each, pairs, self.random)
            for each in pairs
            if each.label != "compatible" or each in doubted or self.random.random() < EASY_AGAIN
        ]
        return [*chosen, *self._tidy(TIDY_AGAIN)]

    def _train(
        self, model: Model, epochs: Sequence[list[Pair]], rate: float, start: str | None, out: str
    ) -> list[Pair]:
        tokenizer = tokenizer_of(model)
        doubted = adapt(
            Network(model, tags=1),
            [pair_examples.examples(each, tokenizer, model.window) for each in epochs],
            pair_examples.pair_loss,
            rate=rate,
            random=self.random,
            start=self.work / f"{start}.safetensors" if start else None,
            out=self.work / f"{out}.safetensors",
        )
        return [each.pair for each in doubted if each.pair]


STAGES: dict[str, Callable[[Training], None]] = {
    stage.__name__: stage
    for stage in (
        Training.reader,
        Training.answerer,
        Training.judge_on_pairs,
        Training.judge_on_streams,
        Training.judge_on_errors,
        Training.judge_on_rewordings,
        Training.judge_on_chats,
        Training.strong_on_pairs,
        Training.strong_on_errors,
        Training.strong_on_rewordings,
        Training.strong_on_chats,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--stages", nargs="+", choices=STAGES, default=list(STAGES))
    parser.add_argument("--streams", type=int, help="how many to train on; default: all")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    for name in options.stages:
        print(name)
        torch.manual_seed(options.seed)
        STAGES[name](Training(options.work, Random(options.seed), options.streams))


if __name__ == "__main__":
    main()
