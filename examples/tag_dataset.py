"""Add a column of senses to a dataset and to a stream."""

from datasets import Dataset
from transformers import pipeline

import hf_wsd  # noqa: F401  (registers the task)

wsd = pipeline("word-sense-disambiguation")  # type: ignore[call-overload]
reviews = Dataset.from_dict({"stars": [2, 5], "review": ["The mouse broke.", "A good keyboard."]})

tagged = wsd.tag_dataset(reviews, "review")
print(tagged.features)

for row in wsd.tag_dataset(reviews.to_iterable_dataset(), "review"):
    print(row["stars"], [(result["word"], result["wordnet_offset"]) for result in row["senses"]])
