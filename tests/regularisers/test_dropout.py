import pytest
import torch

from regsweep.regularisers.dropout import Noise
from support import setting_with

ONES = torch.ones(1, 400, 500)


def noise(p, **choices):
    config = setting_with(
        {f"reg.dropout.{key}": value for key, value in choices.items()}
    ).reg.dropout
    return Noise([p], [config], ONES)


def sample(source, key=1):
    return source.sample(ONES, torch.tensor([key]))[0]


@pytest.mark.parametrize(
    ("scaling", "kept", "at_test"), [("inverted", 1.25, 1.0), ("original", 1.0, 0.8)]
)
def test_bernoulli_drops_a_share_p_and_scales_once(scaling, kept, at_test):
    source = noise(0.2, scaling=scaling)
    assert sample(source).unique().tolist() == [0, kept]
    assert (sample(source) == 0).float().mean() == pytest.approx(0.2, abs=0.003)
    assert source.expect(ONES).unique().tolist() == pytest.approx([at_test])


@pytest.mark.parametrize("scaling", ["inverted", "original"])
def test_gaussian_noise_has_mean_one_and_variance_p_over_one_minus_p(scaling):
    source = noise(0.2, noise="gaussian", scaling=scaling)
    values = sample(source)
    assert values.mean() == pytest.approx(1, abs=0.004)
    assert values.var() == pytest.approx(0.25, abs=0.003)
    assert ((values - 1) ** 4).mean() / 0.25**2 == pytest.approx(3, abs=0.06)
    assert torch.equal(source.expect(ONES), ONES)


def test_a_batch_mask_thins_all_examples_alike():
    assert len(sample(noise(0.5, mask="batch")).unique(dim=0)) == 1
    assert len(sample(noise(0.5, mask="example")).unique(dim=0)) == 400


def test_masks_are_unrelated_across_keys_rows_and_units():
    mask = sample(noise(0.5))
    others = [sample(noise(0.5), key) for key in (0, 2, 3, 1 + 2**31)] + [
        mask.roll(1, 0),
        mask.roll(1, 1),
    ]
    correlations = torch.corrcoef(torch.stack([other.flatten() for other in (mask, *others)]))[
        0, 1:
    ]
    assert correlations.abs().max() < 0.01


@pytest.mark.parametrize("kind", ["bernoulli", "gaussian"])
def test_off_is_exactly_off_beside_a_member_that_drops(kind):
    config, x = setting_with({"reg.dropout.noise": kind}).reg.dropout, torch.randn(2, 8, 5)
    assert torch.equal(Noise([0, 0.5], [config] * 2, x).sample(x, torch.tensor([1, 2]))[0], x[0])


@pytest.mark.parametrize("kind", ["bernoulli", "gaussian"])
def test_the_tensor_form_draws_the_compiled_forms_noise(kind):
    source, keys = noise(0.3, noise=kind), torch.tensor([2**32 - 5])
    assert torch.equal(
        source._sample_tensors(ONES.view(1, 1, -1), keys).view_as(ONES), source.sample(ONES, keys)
    )
