"""Tiny random backbones of each family, and records to run them on."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

from hf_wsd import (
    DisentangledBiEncoderForWSD,
    DisentangledBiEncoderProcessor,
    PconanForWSD,
    PconanProcessor,
    SenseInventory,
)
from hf_wsd.runtime.precision import has_int8

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
TASK = "word-sense-disambiguation"
FAMILIES = ("bert", "roberta", "mpnet", "xlm-roberta", "modernbert")
PCONAN_FAMILIES = ("bert", "roberta", "modernbert", "deberta", "deberta-v2")
needs_int8 = pytest.mark.skipif(not has_int8(torch.device("cpu")), reason="this processor has no AVX2")
MARKUP = """"'><img src=x onerror=alert(1)></span><script>document.title = 'run'</script>&amp;{{ 7 * 7 }}"""

#: The default model's kind of settings, at a tiny size.
ADAPTED = {
    "share_encoder": True,
    "context_tuning": "adapters",
    "gloss_tuning": "frozen",
    "frozen_layers": 1,
    "adapter_rank": 4,
    "gloss_pooling": "mean",
    "center_glosses": True,
    "lexicographer_files": 45,
    "projection_size": 16,
    "head_rank": 8,
    "similarity": "cosine",
    "frequency_prior": True,
}
LINKED = ADAPTED | {"link_rank": 4, "example_layers": 1}
QUIET = {"disable_tqdm": True, "save_strategy": "no"}
ONE_PLAIN_STEP = {"optim": "sgd", "learning_rate": 0.1, "max_grad_norm": 0, "max_steps": 1, "logging_steps": 1}


def record(text, word, **target):
    start = text.index(word)
    return {"text": text, "targets": [{"start": start, "end": start + len(word), **target}]}


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def arbitrary_records():
    """Eight records whose labels follow no meaning, with one to three targets each."""
    wordnet = SenseInventory.wordnet()
    texts = [
        "the bank was closed",
        "we saw a bank near the plant",
        "a bat flew over the plant by the bank",
        "he dropped his bat",
        "one plant grew there",
        "my old bat and your new bank",
        "that plant is far from any town",
        "no bank and no bat and no plant",
    ]
    records = []
    for number, text in enumerate(texts):
        targets = []
        for word in ("bank", "bat", "plant"):
            if word in text:
                senses = wordnet.senses(word, "NOUN")
                gold = [senses[(number + 1) % len(senses)].key]
                targets += record(text, word, lemma=word, pos="NOUN", gold=gold)["targets"]
        records.append({"text": text, "targets": targets})
    return records


def save_backbone(family, folder, layers):
    special = ["[CLS]", "[PAD]", "[SEP]", "[UNK]"]
    if family in ("roberta", "modernbert"):
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.post_processor = processors.ByteLevel(trim_offsets=family == "roberta")
        alphabet = pre_tokenizers.ByteLevel.alphabet()
    else:
        tokenizer = Tokenizer(models.BPE(unk_token="[UNK]"))
        tokenizer.normalizer = normalizers.BertNormalizer()
        spaces = family == "xlm-roberta"
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace() if spaces else pre_tokenizers.BertPreTokenizer()
        alphabet = []
    wordnet = SenseInventory.wordnet()
    lemmas = ("bank", "bat", "plant", "break", "run", "river", "make", "light")
    texts = [text for lemma in lemmas for s in wordnet.senses(lemma) for text in (s.definition, *s.examples)]
    texts.append('a " b : c')  # Pconan's markers.
    trainer = trainers.BpeTrainer(
        vocab_size=700, special_tokens=special, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)
    names = dict(zip(("cls_token", "pad_token", "sep_token", "unk_token"), special, strict=True))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, model_max_length=512, **names).save_pretrained(folder)

    sizes = {"hidden_size": 32, "num_hidden_layers": layers, "num_attention_heads": 2, "intermediate_size": 48}
    ids = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    if family == "modernbert":
        extra = {"cls_token_id": 0, "sep_token_id": 2, "local_attention": 8}
    else:
        extra = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    if family.startswith("deberta"):  # As in deberta-large and deberta-v3-base.
        extra |= {"relative_attention": True, "pos_att_type": ["c2p", "p2c"], "position_biased_input": False}
    if family == "deberta-v2":
        extra |= {"position_buckets": 32, "share_att_key": True, "norm_rel_ebd": "layer_norm"}
    config = AutoConfig.for_model(
        family,
        vocab_size=700,
        max_position_embeddings=514 if family in ("roberta", "xlm-roberta", "mpnet") else 512,
        initializer_range=0.1,
        **sizes,
        **ids,
        **extra,
    )
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(folder)


def new_model(backbone, **settings):
    torch.manual_seed(0)
    return DisentangledBiEncoderForWSD.from_encoder_pretrained(backbone, **settings)


def new_processor(backbone, **settings):
    return DisentangledBiEncoderProcessor.from_encoder_pretrained(backbone, **settings)


def new_pconan(backbone, **settings):
    torch.manual_seed(0)
    return PconanForWSD.from_encoder_pretrained(backbone, **settings)


def pconan_processor(backbone, **settings):
    """Short glosses by default, since the tiny vocabulary cuts words small."""
    return PconanProcessor.from_encoder_pretrained(
        backbone, **{"max_gloss_length": 12, "max_example_length": 6} | settings
    )


def launch(*words):
    """Run two processes on the CPU through `accelerate launch`, and return their messages."""
    launcher = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2"]
    settings = os.environ | {"CUDA_VISIBLE_DEVICES": "", "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([*launcher, *map(str, words)], env=settings, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stderr


def tokens(model, side, ids, mask):
    """Return the token vectors of a bi-encoder's `context` or `gloss` tower."""
    encoder = model.context_encoder if side == "context" else model.encoder_of_glosses
    return model.get_submodule(f"{side}_tower").tokens(encoder, ids, mask)


def candidate_scores(result):
    return {candidate["sense"]: candidate["score"] for candidate in result["candidates"]}


def trained_weights(trainer, **options):
    trainer.train(**options)
    return {name: weight.cpu() for name, weight in trainer.model.state_dict().items()}


def shaken(model):
    """Move every trainable weight, so that parts which start at zero or as the identity take effect."""
    generator = torch.Generator().manual_seed(1)
    with torch.no_grad():
        for weight in [weight for weight in model.parameters() if weight.requires_grad]:
            weight.add_(0.05 * torch.randn(weight.shape, generator=generator))
    return model
