"""Exports pretrained models to linalg on tensors, with torch-mlir."""

import importlib.metadata
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from devtools import cache

FUNCTION = "model"
SENTENCE_LENGTH = 100  # No multiple of a tile, so that the packs pad.


def versions() -> dict[str, str]:
    packages = "torch", "torchvision", "transformers", "torch-mlir"
    try:
        return {name: importlib.metadata.version(name) for name in packages}
    except importlib.metadata.PackageNotFoundError as error:
        sys.exit(f"{error.name} is not installed. See docs/performance.md.")


def resnet18() -> tuple[Any, Any]:
    import torch
    import torchvision
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    model = torchvision.models.resnet18()
    model.load_state_dict(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
    return model, torch.randn(1, 3, 224, 224)


def bert_layer() -> tuple[Any, Any]:
    import torch
    from transformers import BertModel

    bert = BertModel.from_pretrained(
        "google-bert/bert-base-uncased", num_hidden_layers=1, attn_implementation="eager"
    ).eval()
    tokens = torch.randint(bert.config.vocab_size, (1, SENTENCE_LENGTH))
    return bert.encoder.layer[0], bert.embeddings(tokens).detach()


MODELS: dict[str, Callable[[], tuple[Any, Any]]] = {"resnet18": resnet18, "bert-layer": bert_layer}


@dataclass(frozen=True)
class Exported:
    """The module, with its weights as resources, and a .npy input with PyTorch's output for it."""

    module: Path
    input: Path
    output: Path


def _write(name: str, folder: Path) -> None:
    import torch
    from torch_mlir import fx

    torch.manual_seed(0)
    model, example = MODELS[name]()
    model.eval()
    folder.mkdir()
    with torch.no_grad():
        np.save(folder / "input.npy", example.numpy())
        np.save(folder / "output.npy", model(example).numpy())
        module = fx.export_and_import(
            model, example, output_type="linalg-on-tensors", func_name=FUNCTION
        )
    (folder / "module.mlir").write_text(str(module))


def export(name: str) -> Exported:
    inputs = (name, versions(), cache.fingerprint(Path(__file__)))
    folder = cache.file(inputs, lambda path: _write(name, path))
    return Exported(folder / "module.mlir", folder / "input.npy", folder / "output.npy")
