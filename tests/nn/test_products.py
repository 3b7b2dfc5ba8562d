import pytest
import torch

from regsweep.nn.products import multiply


@pytest.mark.parametrize("sizes", [(64, 300, 200), (8, 5, 3), (8, 1, 3), (8, 5, 1)])
def test_every_route_of_the_product_is_right_in_every_layout(sizes):
    i, k, j = sizes
    for a in (torch.randn(2, i, k), torch.randn(2, k, i).mT):
        for b in (torch.randn(2, k, j), torch.randn(2, j, k).mT):
            assert multiply(a, b).is_contiguous()
            torch.testing.assert_close(
                multiply(a, b).double(), a.double() @ b.double(), rtol=0, atol=1e-4
            )
