from types import SimpleNamespace

import pytest
import torch
from tiny import PCONAN_FAMILIES, arbitrary_records, new_pconan, pconan_processor, shaken
from torch.distributions import Categorical, kl_divergence

from hf_wsd.modeling.pconan import perturbation
from hf_wsd.modeling.pconan.roles import Role


def arguments(weight=1.0, epsilon=0.01, noise=0.01, symmetric=False):
    return SimpleNamespace(
        perturbation_weight=weight,
        perturbation_epsilon=epsilon,
        perturbation_noise=noise,
        perturbation_symmetric=symmetric,
        perturbation_interval=1,
    )


def spied(model):
    """Return a list that gets the word embeddings of each pass, as the backbone receives them."""
    seen = []
    model.encoder.embeddings.register_forward_pre_hook(
        lambda module, args, kwargs: seen.append(kwargs["inputs_embeds"]), with_kwargs=True
    )
    return seen


def rms(x):
    return x.square().mean(-1).sqrt()


@pytest.fixture(scope="module")
def batch(backbone):
    return pconan_processor(backbone)(arbitrary_records()[:2])


@pytest.mark.parametrize("family", PCONAN_FAMILIES)
@pytest.mark.parametrize("bf16", [False, True])
def test_the_step_has_norm_epsilon_and_follows_the_gradient_at_the_noise(family, bf16, backbones):
    model, batch = shaken(new_pconan(backbones(family))), pconan_processor(backbones(family))(arbitrary_records()[:2])
    seen = spied(model)
    with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
        model.loss_terms(batch, model(**batch), arguments())
    assert all(weight.grad is None for weight in model.parameters())
    real = batch["roles"] != Role.PADDING
    clean, noisy, perturbed = (embeddings.detach() for embeddings in seen)
    step = perturbed - noisy
    torch.testing.assert_close(step.norm(dim=2)[real], 0.01 * rms(clean)[real], rtol=1e-3, atol=0)
    assert step[~real].abs().max() == 0

    noise = (noisy - clean) / rms(clean)[..., None]
    assert noise.abs().max() == pytest.approx(0.02, rel=1e-3)
    assert noise.std() == pytest.approx(0.0096, rel=0.03)  # That of a Gaussian clipped at two deviations.
    (gradient,) = torch.autograd.grad(model(**batch, perturbation=noise).loss, seen[-1])
    cosines = torch.cosine_similarity(step, gradient * 1e6, dim=2)[real]
    assert cosines.median() > 0.98 if bf16 else cosines.min() > 0.999


@pytest.mark.parametrize("symmetric", [False, True])
def test_the_term_and_its_gradient_are_those_of_the_stock_kl(backbone, symmetric):
    model, batch = shaken(new_pconan(backbone)), pconan_processor(backbone)(arbitrary_records()[0])
    seen = spied(model)
    terms = model.loss_terms(batch, model(**batch), arguments(0.3, epsilon=2.0, symmetric=symmetric))
    term, weight = terms["perturbation"]
    step = ((seen[2] - seen[0]) / rms(seen[0])[..., None]).detach()
    clean = model(**batch).logits
    p = Categorical(logits=clean if symmetric else clean.detach())
    q = Categorical(logits=model(**batch, perturbation=step).logits)
    expected = (kl_divergence(p, q) + symmetric * kl_divergence(q, p)).mean()
    assert (term.item(), weight) == (pytest.approx(expected.item(), rel=1e-2), 0.3)
    assert term > 1e-4
    gradients = (torch.autograd.grad(loss, model.role_vectors)[0] for loss in (term, expected))
    torch.testing.assert_close(*gradients, rtol=1e-2, atol=1e-6)


@pytest.mark.parametrize(("settings", "passes"), [({}, 3), ({"epsilon": 0}, 2), ({"weight": 0}, 1)])
def test_passes_that_are_not_needed_are_skipped(backbone, batch, settings, passes):
    model = new_pconan(backbone)
    seen = spied(model)
    terms = model.loss_terms(batch, model(**batch), arguments(**settings))
    assert (len(seen), "perturbation" in terms) == (passes, passes > 1)
    assert model.eval().loss_terms(batch, model(**batch), arguments()).keys() == {"cross_entropy"}


def test_a_vanishing_gradient_still_gives_a_whole_step():
    step = perturbation.adversarial_step(lambda noise: 1e-30 * noise.sum(), torch.zeros(1, 1, 4), 0.5)
    assert step.flatten().tolist() == [0.25] * 4


@pytest.mark.parametrize("symmetric", [False, True])
def test_the_extra_passes_share_the_clean_ones_dropout(backbone, batch, symmetric):
    dropout = {"hidden_dropout_prob": 0.3, "attention_probs_dropout_prob": 0.3}
    model = shaken(new_pconan(backbone, encoder_settings=dropout))
    first = model(**batch)
    terms = model.loss_terms(batch, first, arguments(epsilon=1e-9, noise=0, symmetric=symmetric))
    assert terms["perturbation"][0].item() == pytest.approx(0, abs=1e-6)
    assert not torch.allclose(model(**batch).logits, first.logits, atol=1e-2)
