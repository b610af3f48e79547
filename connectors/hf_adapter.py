"""A PEFT adapter, merged into its base model, so that it runs and is pinned as any classifier."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from auditor.connectors.base import SetupError
from auditor.inference import pretrained
from auditor.inference.pretrained import Pretrained

_AUTO_CLASS = "AutoModelForSequenceClassification"
_WEIGHTS = ("adapter_model.safetensors", "adapter_model.bin")
_WHOLE = [
    f"{weights}{index}"
    for weights in ("model.safetensors", "pytorch_model.bin")
    for index in ("", ".index.json")
]
_LAST_LAYER = re.compile(
    r"(classifier|score|logits_proj|(classifier|classification_head)\.out_proj)\.weight"
)


def load_classifier(name: str) -> Pretrained:
    """The latest revision of a whole model or of an adapter, on the CPU."""
    described = _file(name, "adapter_config.json")
    if described is None or any(_file(name, weights) for weights in _WHOLE):
        pretrained.follow_hub(name)
        return pretrained.load(name, _AUTO_CLASS)
    try:
        with pretrained.quiet():
            return _merged(name, Path(described))
    except SetupError as error:
        raise SetupError(f"it is a PEFT adapter. {error}") from error
    except Exception as error:  # Each file format's library raises types of its own.
        raise SetupError(
            f"it is a PEFT adapter that cannot be merged into its base model "
            f"({pretrained.reason(error)}). Save it again with save_pretrained, or load it in a "
            "function and audit that as python:MODULE:FUNCTION."
        ) from error


def _merged(name: str, described: Path) -> Pretrained:
    from transformers import AutoConfig

    base = json.loads(described.read_bytes()).get("base_model_name_or_path")
    lacks = []
    if not any(_file(name, weights) for weights in _WEIGHTS):
        lacks.append(f"its weights (put {_WEIGHTS[0]} beside {described.name})")
    if not base:
        lacks.append(f'its base model (set "base_model_name_or_path" in {described.name})')
    try:
        import peft
    except ImportError:
        lacks.append("the peft library (in text-auditor's folder, run: pip install '.[peft]')")
    if lacks:
        raise SetupError(f"Missing: {'; '.join(lacks)}.")

    folder = str(described.parent)
    weights = peft.load_peft_weights(folder, device="cpu")
    saved = {key.removeprefix("base_model.model."): value for key, value in weights.items()}
    # An adapter's configuration does not hold the number of classes. Its last layer does.
    classes = next((len(saved[key]) for key in saved if _LAST_LAYER.fullmatch(key)), None)
    options: dict[str, Any] = {"ignore_mismatched_sizes": True}
    if _file(name, "config.json"):
        options["config"] = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    elif classes:
        options["num_labels"] = classes
    pretrained.follow_hub(base)
    tokenizer_from = name if _file(name, "tokenizer_config.json") else base
    tokenizer, model, untrained = pretrained.load(base, _AUTO_CLASS, tokenizer_from, **options)

    adapted = peft.PeftModel.from_pretrained(model, folder, torch_device="cpu")
    # peft only warns of this, and the base model would be audited in the adapter's place.
    expected = peft.get_peft_model_state_dict(adapted, save_embedding_layers=False)
    if absent := sorted(expected.keys() - weights.keys()):
        raise SetupError(f"Its weights lack {absent[0]}. Check that it was trained on {base}.")
    model = adapted.merge_and_unload().eval().requires_grad_(False)
    return Pretrained(tokenizer, model, [key for key in untrained if key not in saved])


def _file(name: str, file: str) -> str | None:
    """Its path, in a folder or in the hub's latest revision; offline, in the copy on disk."""
    if Path(name).exists():
        return str(Path(name, file)) if Path(name, file).is_file() else None
    with pretrained.quiet(), suppress(Exception):  # Loading reports whatever is wrong.
        from huggingface_hub import hf_hub_download

        return hf_hub_download(name, file)
    return None
