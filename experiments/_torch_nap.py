"""The paper's NAP as one would write it in PyTorch, to time ours against. It loads our weights.

It keeps PyTorch's default GELU, the exact one, which is within 0.001 of the tanh form of ours.
"""

import numpy as np
import torch
from torch.nn import functional as F

from nap_jax.core.positions import position_code


class TorchNap(torch.nn.Module):
    def __init__(self, config, arrays):
        super().__init__()
        self.config = config
        weights = {}
        for name, array in arrays.items():
            stacked = name.startswith("encoder/")
            for index, part in enumerate(array if stacked else [array]):
                key = name.replace("encoder/", f"{index}/") if stacked else name
                part = part if name.endswith(("kernel", "modality")) else part[..., 0]
                weights[key] = torch.nn.Parameter(torch.tensor(np.array(part)))
        self.weights = torch.nn.ParameterDict(weights)
        self.register_buffer("positions", torch.tensor(position_code(config.width, 80).T.copy()))

    def linear(self, name, x):
        return F.linear(x, self.weights[f"{name}/kernel"], self.weights.get(f"{name}/bias"))

    def norm(self, name, x):
        scale, bias = self.weights[f"{name}/scale"], self.weights[f"{name}/bias"]
        return F.layer_norm(x, x.shape[-1:], scale, bias)

    def drop(self, x):
        return F.dropout(x, self.config.dropout, self.training)

    def layer(self, index, x):
        """x is [segment, epoch, channel, predictor, feature]."""
        projected = self.linear(f"{index}/qkv", self.norm(f"{index}/attention_norm", x))
        q, k, v = projected.unflatten(-1, (3, 4, 3, 2)).movedim(-3, -1).unbind(-4)
        q = F.layer_norm(q, (4,)) * self.weights[f"{index}/gain"].movedim(0, -1)
        k, mixed = F.layer_norm(k, (4,)), []
        for path, axis in enumerate((2, 1, 3)):
            a, b, c = (role[..., path, :, :].movedim(axis, -2) for role in (q, k, v))
            attended = torch.softmax(a / 2 @ b.mT, -1) @ c
            mixed.append(attended.movedim(-2, axis).mT.flatten(-2))
        x = x + self.drop(self.linear(f"{index}/merge", torch.cat(mixed, -1)))
        hidden = self.linear(f"{index}/expand", self.norm(f"{index}/feed_forward_norm", x))
        return x + self.drop(self.linear(f"{index}/contract", self.drop(F.gelu(hidden))))

    def forward(self, grids):
        """From each modality's number to its probabilities, unpadded."""
        streams = []
        for modality, grid in grids.items():
            x = self.linear("embed", grid) + self.weights["modality"][:, modality]
            x = x + self.positions[: grid.shape[1], None, None]
            for index in range(self.config.layers):
                x = self.layer(index, x)
            streams.append(self.norm("encoder_norm", x).flatten(2, 3))
        z = torch.cat(streams, 2)
        weights = self.linear("fusion_score", self.linear("fusion", z).tanh()).softmax(2)
        return self.linear("head", self.drop(F.gelu(self.linear("hidden", (weights * z).sum(2)))))
