"""Tag with a glossary alone, then with its terms' everyday senses as rivals."""

from pathlib import Path

from transformers import pipeline

import hf_wsd

glossary = hf_wsd.SenseInventory.load(Path(__file__).with_name("terms.csv"))
texts = ["Both pods crashed when the server rebooted.", "Split the pods and take out the peas."]
for inventory in (glossary, glossary.merge()):
    wsd = pipeline("word-sense-disambiguation", inventory=inventory)  # type: ignore[call-overload]
    for results in wsd(texts):
        print(*(result["sense"] for result in results if result["lemma"] == "pod"))
