"""Tag raw text with our pipeline, and time BEM's procedure, the bare encoder and Lesk on the targets that it found."""

import argparse
import json
import os
import random
import statistics
import tempfile
from dataclasses import replace
from typing import Any

import torch
from measuring import context_batches, hardware, peak_memory_gb, seconds
from nltk.corpus import wordnet
from nltk.wsd import lesk
from transformers import BertConfig, BertModel, PreTrainedTokenizerBase

from hf_wsd.cli.model_options import add_model_options, load_pipeline
from hf_wsd.corpora import Record
from hf_wsd.corpora.records import parse_records
from hf_wsd.evaluation import Instance, build_report, load_test_sets
from hf_wsd.inference import Prediction
from hf_wsd.runtime.precision import autocast, resolve_precision
from hf_wsd.runtime.reduced_precision import prediction_view

#: For each record, the sense key that was chosen for each span.
Answers = list[dict[tuple[int, int], str]]
Found = list[tuple[Record, list[Prediction]]]
_BEM_GLOSS_LENGTH = 32


def f1(records: list[Record], answers: Answers) -> float:
    instances = [
        Instance(target.gold, (by_span[span],) if (span := (target.start, target.end)) in by_span else ())
        for record, by_span in zip(records, answers, strict=True)
        for target in record.targets or ()
    ]
    return round(100 * build_report(instances)["f1"], 1)


@torch.no_grad()
def bem_speed(found: Found, tokenizer: PreTrainedTokenizerBase, device: torch.device) -> float:
    """One fp32 pass for each sentence, and one for each ambiguous target's definitions. The weights are random."""
    bert = BertModel(BertConfig(vocab_size=len(tokenizer)), add_pooling_layer=False).eval().to(device)

    def encode(texts: list[str], length: int) -> None:
        bert(**tokenizer(texts, padding=True, truncation=True, max_length=length, return_tensors="pt").to(device))

    def tag() -> None:
        for record, predictions in found:
            encode([record.text], 512)
            for senses in (prediction.resolved.senses for prediction in predictions):
                if len(senses) > 1:
                    encode([sense.definition for sense in senses], _BEM_GLOSS_LENGTH)

    encode(["to warm up"], 512)
    return sum(len(predictions) for _, predictions in found) / seconds(tag)


def lesk_answers(found: Found) -> Answers:
    answers: Answers = []
    for record, predictions in found:
        answers.append({})
        for resolved in (prediction.resolved for prediction in predictions):
            keys = {wordnet.synset(sense.synset): sense.key for sense in resolved.senses}
            answers[-1][resolved.target.start, resolved.target.end] = keys[
                lesk(record.text.split(), resolved.lemma, synsets=keys)
            ]
    return answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a .data.xml file, whose sentences are tagged as raw text")
    parser.add_argument("--repeats", type=int, default=3, help="warm runs, of which the median is given")
    parser.add_argument("--sample", type=int, default=30, help="sentences for BEM's procedure")
    parser.add_argument("--no-cold-run", action="store_true", help="use your own gloss cache, not an empty one")
    add_model_options(parser)
    args = parser.parse_args()

    (corpus,) = load_test_sets([args.data], raw_text=True).values()
    records = list(parse_records(corpus))
    texts = [record.text for record in records]
    times: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as folder:
        if not args.no_cold_run:
            os.environ["HF_WSD_GLOSS_CACHE"] = folder
        wsd: Any = load_pipeline(args)
        times["own cache" if args.no_cold_run else "empty cache"] = seconds(lambda: wsd(texts))
        memory = peak_memory_gb()
        wsd.processor = wsd.processor.with_inventory(wsd.processor.inventory)  # Starts with nothing in memory.
        found: Found = []
        raw = [replace(record, targets=None) for record in records]
        times["cache on disk"] = seconds(lambda: found.extend(wsd.predictor.predict(raw)))

    precision = resolve_precision(args.precision, wsd.model)
    encoder = prediction_view(wsd.model, precision).context_encoder
    batches = context_batches(wsd.predictor, raw)

    @torch.no_grad()
    def encode() -> None:
        with autocast(precision, wsd.device):
            for ids, mask in batches:
                encoder(input_ids=ids, attention_mask=mask)

    # In turns, so that a slow spell of the machine falls on both.
    warm, bare = zip(*((seconds(lambda: wsd(texts)), seconds(encode)) for _ in range(args.repeats)), strict=True)
    times |= {"warm": statistics.median(warm), "bare encoder": statistics.median(bare)}
    by_lesk = lesk_answers(found)  # This also loads the synsets, which is not timed.
    times["lesk"] = seconds(lambda: lesk_answers(found))
    targets = sum(len(predictions) for _, predictions in found)
    speeds = {name: targets / time for name, time in times.items()}
    speeds["BEM's procedure"] = bem_speed(
        random.Random(0).sample(found, args.sample), wsd.processor.tokenizer, wsd.device
    )
    ours = [
        {(one.resolved.target.start, one.resolved.target.end): one.ranked()[0][0].key for one in predictions}
        for _, predictions in found
    ]
    results = hardware(wsd.device) | {
        "precision": precision,
        "targets_found": targets,
        "warm_words_per_second": round(sum(len(text.split()) for text in texts) / times["warm"]),
        "targets_per_second": {name: round(speed, 1) for name, speed in speeds.items()},
        "times_bem": round(speeds["warm"] / speeds["BEM's procedure"], 1),
        "share_of_bare_encoder": round(speeds["warm"] / speeds["bare encoder"], 2),
        "f1": {"pipeline": f1(records, ours), "lesk": f1(records, by_lesk)},
        "peak_memory_gb": memory,
    }
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
