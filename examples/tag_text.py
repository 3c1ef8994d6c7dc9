"""Tag raw text, then one chosen word, then a word with senses of your own."""

from transformers import pipeline

import hf_wsd  # noqa: F401  (registers the task)

wsd = pipeline("word-sense-disambiguation")  # type: ignore[call-overload]

for result in wsd("The crane lifted steel beams while a crane waded in the marsh."):
    print(f"{result['word']:12} {result['synset']:16} {result['definition']}")

(bank,) = wsd({"text": "She sat on the bank of the river.", "targets": [{"start": 15, "end": 19}]}, top_k=3)
for candidate in bank["candidates"]:
    print(f"{candidate['score']:.2f} {candidate['sense']}")

candidates = [
    {"sense": "language", "definition": "a programming language"},
    {"sense": "snake", "definition": "a large snake", "examples": ["a python coiled up"]},
]
(python,) = wsd({"text": "Restart the Python worker.", "targets": [{"start": 12, "end": 18, "candidates": candidates}]})
print(python["sense"])
