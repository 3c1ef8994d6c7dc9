"""A linear map with 8-bit matrix products, for x86 processors that have no bf16.

torch's public int8 layers scale a whole batch at once, which ruins an encoder's output. So this file, and no other,
uses the private operators in `torch.ops.onednn`, and `int8_works` tries them before anything relies on them.
"""

from functools import cache

import torch
import xxhash
from torch import Tensor, nn

# Without VNNI the processor adds two products in 16 bits, and 2 × 255 × 63 is the most that fits.
_WEIGHT_LEVELS = 63
_INPUT_LEVELS = 255
# oneDNN builds a kernel for each shape, so fewer shapes save time and memory.
_ROW_MULTIPLE = 16


class Int8Linear(nn.Module):
    """Each token is rounded on its own scale, so its result does not depend on the rest of the batch."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        weight = weight.detach().float()
        scales = weight.abs().amax(1).clamp(min=1e-12) / _WEIGHT_LEVELS
        levels = (weight / scales[:, None]).round_()
        offsets = [levels.sum(1) * scales, torch.zeros_like(scales) if bias is None else bias.detach().float()]
        self.scales = nn.Parameter(scales, requires_grad=False)
        self.offsets = nn.Parameter(torch.stack(offsets), requires_grad=False)
        self._packed = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), None)
        # `fingerprint` cannot read the packed weights.
        self.source = nn.Buffer(torch.tensor(list(xxhash.xxh3_128_digest(levels.numpy().tobytes()))))
        self._zeros = torch.zeros(len(scales), dtype=torch.long)

    def forward(self, x: Tensor) -> Tensor:
        """With x = low + step × q for whole q, W x + b = step × W q + low × W 1 + b."""
        rows = x.flatten(0, -2).float()
        low = rows.amin(1, keepdim=True)
        step = (rows.amax(1, keepdim=True) - low).clamp(min=1e-12) / _INPUT_LEVELS
        levels = torch.zeros(len(rows) + -len(rows) % _ROW_MULTIPLE, rows.shape[1], dtype=torch.uint8)
        # By way of int16, since a direct cast to bytes is three times slower.
        levels[: len(rows)] = torch.addcmul(0.5 - low / step, rows, 1 / step).clamp_(0, _INPUT_LEVELS).short()
        product = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self._packed, self.scales, self._zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )[: len(rows)]
        product.mul_(step).addmm_(torch.cat([low, torch.ones_like(low)], 1), self.offsets)
        return product.unflatten(0, x.shape[:-1]).to(x.dtype)


@cache
def int8_works() -> bool:
    """Tell whether this build of torch has the operators, and multiplies the largest numbers exactly with them."""
    weight, x = torch.full((2, 64), float(_WEIGHT_LEVELS)), torch.full((1, 64), float(_INPUT_LEVELS))
    x[0, 0] = 0
    try:
        with torch.autocast("cpu", enabled=False):
            return torch.equal(Int8Linear(weight, None)(x), x @ weight.T)
    except (AttributeError, RuntimeError, TypeError):
        return False
