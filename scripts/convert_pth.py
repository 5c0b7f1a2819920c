"""Convert PyTorch's own file of a Mask R-CNN or a ResNet into one that frustum reads.

    python3 scripts/convert_pth.py model.pth model.safetensors

The file holds a state dict, by itself or within a training checkpoint. No code in it is run. It
needs PyTorch and safetensors.
"""

import argparse
import pickle
from pathlib import Path

import torch
from safetensors.torch import save_file


def find_state_dict(content: object) -> dict[str, torch.Tensor]:
    if not isinstance(content, dict):
        return {}
    for key in ("model", "state_dict", "model_state_dict"):
        if isinstance(content.get(key), dict):
            return find_state_dict(content[key])
    return {name: value for name, value in content.items() if isinstance(value, torch.Tensor)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    options = parser.parse_args()
    if options.target.exists():
        raise SystemExit(f"{options.target}: exists already")
    try:
        # torchvision's training script keeps its flags in every checkpoint.
        with torch.serialization.safe_globals([argparse.Namespace]):
            content = torch.load(options.source, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise SystemExit(
            f"{options.source}: holds more than tensors: save model.state_dict()"
        ) from None
    except (OSError, RuntimeError, EOFError, KeyError) as error:
        raise SystemExit(f"{options.source}: cannot read: {error}") from None
    tensors = {name: value.contiguous().clone() for name, value in find_state_dict(content).items()}
    if not tensors:
        raise SystemExit(f"{options.source}: holds no state dict")
    temporary = options.target.with_name(f".{options.target.name}.tmp")
    save_file(tensors, temporary, {"format": "pt"})
    temporary.rename(options.target)
    print(f"Wrote {options.target}: {len(tensors)} tensors")


if __name__ == "__main__":
    main()
