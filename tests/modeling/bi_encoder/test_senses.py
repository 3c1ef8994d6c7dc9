import pytest
import torch
from tiny import (
    ADAPTED,
    FAMILIES,
    LINKED,
    TASK,
    arbitrary_records,
    candidate_scores,
    new_model,
    new_processor,
    record,
    shaken,
)
from torch.nn.functional import normalize
from transformers import AutoModel, pipeline

from hf_wsd import Sense, WSDError

BAT = record("a bat flew by", "bat", pos="NOUN")


@pytest.fixture(scope="module")
def linking(backbone):
    return new_processor(backbone, sense_links=True, max_gloss_length=99)


@pytest.mark.parametrize("family", FAMILIES)
@torch.no_grad()
def test_a_sense_is_its_gloss_and_the_means_of_its_examples_and_related_glosses(family, backbones, wordnet):
    folder = backbones(family)
    model, stock = new_model(folder, **LINKED | {"example_layers": 2}).eval(), AutoModel.from_pretrained(folder)
    shaken(model.context_encoder)  # The adapters, which neither glosses nor examples go through.
    processor = new_processor(folder, sense_links=True, max_gloss_length=200)

    def ids(text):
        return processor.tokenizer(text, add_special_tokens=False)["input_ids"]

    def layers(text):
        return stock(torch.tensor([[0, *ids(text), 2]]), output_hidden_states=True)

    def gloss(sense):
        return normalize(layers(sense.definition).last_hidden_state[0].mean(0), dim=0)

    def word(before, written, after):
        states = layers(f"{before} {written} {after}".strip()).hidden_states[2][0]
        return normalize(states[1 + len(ids(before)) : 1 + len(ids(f"{before} {written}"))].mean(0), dim=0)

    bank = wordnet["bank%1:17:01::"]
    assert bank.examples[0] == "they pulled the canoe up on the bank"
    examples = word("they pulled the canoe up on the", "bank", "")
    examples += word("he sat on the", "bank", "of the river and watched the currents")
    related = sum(map(gloss, wordnet.related(bank)))
    expected = gloss(bank) + 0.5 * normalize(examples, dim=0) + 0.5 * normalize(related, dim=0)
    alone = Sense("k", "bank", "a slope")
    vectors = normalize(model.encode_senses(**processor.collate_senses([alone, bank])), dim=1)
    torch.testing.assert_close(vectors, torch.stack([gloss(alone), normalize(expected, dim=0)]), atol=1e-4, rtol=0)


def test_training_moves_every_weight_and_the_saved_pipeline_agrees_with_forward(backbone, linking, make_trainer):
    model = shaken(new_model(backbone, **LINKED))
    before = {name: weight.clone() for name, weight in model.named_parameters() if weight.requires_grad}
    trainer = make_trainer(model, processor=linking, max_steps=2, negatives_weight=0.3, logging_steps=1)
    trainer.train()
    assert not any(torch.equal(model.get_parameter(name), old) for name, old in before.items())
    assert model.links.example_centre.mean.any()
    assert trainer.state.log_history[0]["negatives"] > 0
    trainer.save_model()
    tagged = candidate_scores(pipeline(TASK, trainer.args.output_dir)(BAT, top_k=9)[0])
    expected = model.eval()(**linking([BAT, *arbitrary_records()])).logits[0].softmax(0)[:5].tolist()
    assert [tagged[sense.key] for sense in linking.inventory.senses("bat", "NOUN")] == pytest.approx(expected, abs=1e-5)


def test_a_users_examples_count_with_or_without_the_word(backbone, linking):
    wsd = pipeline(TASK, new_model(backbone, **LINKED), processor=linking)

    def score(*examples):
        candidates = [{"sense": "a", "definition": "one", "examples": examples}, {"sense": "b", "definition": "one"}]
        return round(candidate_scores(wsd(record("a bat", "bat", candidates=candidates), top_k=2)[0])["a"], 5)

    assert score() == 0.5
    assert len({score(), score("two bats flew"), score("two mice ran")}) == 3


def test_training_hides_the_related_senses_of_some(backbone, linking, wordnet):
    model = new_model(backbone, **LINKED, related_dropout=0.5)
    batch = linking.collate_senses(wordnet.senses("break", "VERB"))
    trained, whole = model.encode_senses(**batch), model.eval().encode_senses(**batch)
    bare = model.encode_senses(**batch | {"related_links": batch["related_links"][:0]})
    is_whole, is_bare = ((trained - vectors).abs().amax(1) < 1e-5 for vectors in (whole, bare))
    assert (is_whole | is_bare).all()
    assert 15 < (~is_whole).sum() < 45


@pytest.mark.parametrize(
    "settings", [{"example_layers": 4}, {"example_layers": 2, "context_tuning": "full", "gloss_tuning": "full"}]
)
def test_examples_need_layers_that_training_leaves_alone(backbone, settings):
    with pytest.raises(WSDError, match="example_layers"):
        new_model(backbone, **LINKED | settings)


def test_a_model_and_a_processor_must_agree(backbone, processor, linking):
    for settings, mismatched in ((LINKED, processor), (ADAPTED, linking)):
        with pytest.raises(WSDError, match="needs a processor with sense_links"):
            new_model(backbone, **settings)(**mismatched(BAT))


@torch.no_grad()
def test_negatives_are_the_other_lemmas_senses(backbone, processor, wordnet):
    model = new_model(backbone, head_noise=False)
    bats, plants = ([sense.key for sense in wordnet.senses(word, "NOUN")] for word in ("bat", "plant"))
    bat = record("a bat", "bat", pos="NOUN", gold=bats[1:2])
    offered = record("a bat", "bat", candidates=[{"sense": key} for key in (bats[1], *plants)], gold=bats[1:2])
    negatives = model(**processor([bat, record("a plant", "plant", pos="NOUN")])).negatives
    torch.testing.assert_close(negatives, model(**processor(offered)).loss, atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_temperature_and_bonus_are_for_prediction_only(backbone, processor, wordnet):
    settings = {"frequency_prior": True, "head_noise": False}
    plain = new_model(backbone, **settings, prediction_prior_factor=0)
    model = new_model(backbone, **settings, temperature=2, prediction_unseen_bonus=0.7)
    batch = processor(BAT)
    torch.testing.assert_close(model(**batch).logits, plain(**batch).logits)
    assert [sense.count for sense in wordnet.senses("bat", "NOUN")] == [2, 1, 0, 0, 0]
    prior = 0.5 * model.prior.weight * torch.tensor([2.5, 1.5, 0.5, 0.5, 0.5]).log()
    prior[2:] += 0.7
    torch.testing.assert_close(model.eval()(**batch).logits, (plain.eval()(**batch).logits + prior) / 2)
