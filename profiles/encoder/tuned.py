"""A fine-tuned copy of the encoder, stored as its coarsely rounded difference from it."""

import numpy as np
from safetensors.numpy import load_file

from profiles.encoder.download import ensure_encoder
from profiles.encoder.graph import Weights


def tuned_weights(*changes: Weights) -> Weights:
    """After each change in turn, with the dense layers that were trained on top."""
    weights = load_file(ensure_encoder() / "layers.safetensors")
    for saved in changes:
        for name in saved:
            if f"{name}.step" in saved:
                weights[name] = weights[name] + saved[name] * saved[f"{name}.step"]
            elif name.endswith((".weight", ".bias")):
                weights[name] = saved[name].astype(np.float32)
    return weights
