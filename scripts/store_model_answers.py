"""Records what each default model answers, for the check at load. Run it after changing one."""

import json

from ebbtide.models.catalogue import EMBEDDER, MODELS, READER
from ebbtide.models.loading import answer, build
from ebbtide.models.network import Network
from ebbtide.settings import Settings

PAIRS = [
    ["The ferry leaves at 9:15.", "The ferry now leaves at 10:40."],
    ["The ferry leaves at 9:15.", "Departure of the ferry is at 9:15."],
    ["Who tunes the piano?", "Odalys keeps bees behind the chapel."],
    ["Who tunes the piano?", "The piano is tuned by Odalys each spring."],
]


def main() -> None:
    for model in MODELS:
        network = Network(build(model, Settings().cache), model.cut_at)
        inputs = [pair[1:] if model in (EMBEDDER, READER) else pair for pair in PAIRS]
        rows = [
            json.dumps({"texts": texts, "answer": [round(x, 2) for x in answer(network, texts)]})
            for texts in inputs
        ]
        model.answers_file.write_text("[\n" + ",\n".join(rows) + "\n]\n")


if __name__ == "__main__":
    main()
