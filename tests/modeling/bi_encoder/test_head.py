import pytest
import torch
from torch.distributions import MultivariateNormal, kl_divergence

from hf_wsd.modeling.bi_encoder.head import DisentanglingHead


def unit_factors(head, x):
    return torch.nn.functional.normalize(head.factors(head.down(x)).view(len(x), -1, x.shape[1]), dim=2)


def dense_kl(head, x):
    gaussians = head(x)
    mu1, mu2, factors, variance = (
        tensor.double() for tensor in (gaussians.mu1, gaussians.mu2, unit_factors(head, x), gaussians.variance)
    )
    sigma = torch.stack([sum(torch.outer(v, v) for v in vectors) / len(vectors) for vectors in factors])
    joint = MultivariateNormal(mu1, sigma + gaussians.delta * torch.eye(mu1.shape[1], dtype=torch.double))
    return kl_divergence(joint, MultivariateNormal(mu2, torch.diag_embed(variance))) / mu1.shape[1]


@pytest.mark.parametrize(("size", "factors", "rank"), [(8, 1, None), (48, 5, 6), (384, 3, None), (384, 3, 64)])
def test_kl_and_its_gradient_agree_with_the_dense_formula(size, factors, rank):
    torch.manual_seed(0)
    head = DisentanglingHead(size, factors, 1e-3, rank)
    x = torch.randn(4, size, requires_grad=True)
    ours, theirs = head(x).kl_per_dimension(), dense_kl(head, x)
    torch.testing.assert_close(ours, theirs.float(), rtol=1e-4, atol=1e-5)
    weights = list(head.parameters())
    for got, expected in zip(*(torch.autograd.grad(kl.sum(), weights) for kl in (ours, theirs)), strict=True):
        torch.testing.assert_close(got, expected, rtol=1e-3, atol=1e-4)


def test_samples_have_the_mean_and_spread_of_equation_14():
    torch.manual_seed(0)
    head = DisentanglingHead(6, 3, 1e-3, None).requires_grad_(False)
    x = torch.randn(1, 6)
    one, samples = head(x), head(x.expand(40_000, 6)).sample()
    sigma = torch.einsum("si,sj->ij", *[unit_factors(head, x)[0]] * 2) / 3 + 1e-3 * torch.eye(6)
    spread = 0.5 * one.variance[0].sqrt() * (sigma.diag() + one.variance[0])
    torch.testing.assert_close(samples.mean(0), head.mean(x)[0], atol=0.02, rtol=0)
    torch.testing.assert_close(samples.std(0), spread, rtol=0.02, atol=0)


def test_a_low_rank_head_starts_as_the_identity_and_a_full_one_has_six_square_maps():
    x = torch.randn(3, 16)
    assert torch.equal(DisentanglingHead(16, 3, 1e-3, 4).mean(x), x)
    full = DisentanglingHead(16, 3, 1e-3, None)
    assert sum(weight.numel() for weight in full.parameters() if weight.dim() == 2) == 6 * 16**2


def test_kl_is_finite_fp32_for_extreme_half_precision_input():
    kl = DisentanglingHead(16, 3, 1e-3, None).bfloat16()(torch.randn(3, 16).bfloat16() * 1e3).kl_per_dimension()
    assert kl.dtype == torch.float32
    assert kl.isfinite().all()
