import json
import sys
from pathlib import Path

import peft
import pytest
import torch
import transformers

from auditor.connectors import connect
from auditor.connectors.base import Query, SetupError
from tests.models import tiny


def adapter(folder, base, *, seed=0, task="SEQ_CLS", **config):
    """Saves a LoRA adapter, and returns the model as it was in training."""
    torch.manual_seed(seed)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        base, ignore_mismatched_sizes=True, **config
    )
    layers = ["query", "q_lin", "c_attn"]
    lora = peft.LoraConfig(task_type=task, target_modules=layers, init_lora_weights=False)
    adapted = peft.get_peft_model(model, lora).eval()
    adapted.save_pretrained(folder)
    return adapted


@pytest.fixture
def base(tmp_path):
    return tiny.save(tmp_path / "base", head="AutoModel")


@pytest.mark.filterwarnings("ignore:fan_in_fan_out")
@pytest.mark.parametrize(
    ("kind", "head", "classes"),
    [
        ("bert", "AutoModel", 2),
        ("bert", "AutoModelForSequenceClassification", 5),
        ("distilbert", "AutoModel", 3),
        ("roberta", "AutoModel", 4),
        ("gpt2", "AutoModel", 3),
    ],
)
async def test_an_adapter_answers_as_in_training_with_any_number_of_classes(
    tmp_path, kind, head, classes
):
    base = tiny.save(tmp_path / "base", kind, head=head)
    trained = adapter(tmp_path / "lora", base, num_labels=classes)
    inputs = transformers.AutoTokenizer.from_pretrained(base)("good film", return_tensors="pt")
    (answer,) = await connect(f"hf:{tmp_path / 'lora'}").confirm([Query("good film")])
    expected = trained(**inputs).logits[0].softmax(0).tolist()
    assert list(answer.scores.values()) == pytest.approx(expected, abs=1e-5)


def test_class_names_come_from_the_adapters_folder_or_else_from_the_base(tmp_path):
    base = tiny.save(tmp_path / "base", id2label={0: "ham", 1: "spam"})
    adapter(tmp_path / "same", base)
    assert connect(f"hf:{tmp_path / 'same'}").facts.labels == ("ham", "spam")
    trained = adapter(tmp_path / "lora", base, id2label=dict(enumerate("abc")))
    trained.config.save_pretrained(tmp_path / "lora")
    assert connect(f"hf:{tmp_path / 'lora'}").facts.labels == ("a", "b", "c")


def test_the_pin_covers_the_adapter_and_the_base(tmp_path, base):
    def identity():
        return connect(f"hf:{tmp_path / 'lora'}").facts.identity

    adapter(tmp_path / "lora", base)
    first = identity()
    assert identity() == first
    adapter(tmp_path / "lora", base, seed=1)
    second = identity()
    tiny.save(base, head="AutoModel", seed=1)
    assert len({first, second, identity()}) == 3


def test_an_adapter_on_the_hub_with_the_hub_standing_in(tmp_path, base, monkeypatch):
    def download(name, file):
        assert name == "owner/lora"
        return str((tmp_path / "lora" / file).resolve(strict=True))

    adapter(tmp_path / "lora", base, num_labels=3)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    local = connect(f"hf:{tmp_path / 'lora'}")
    assert connect("hf:owner/lora").facts.identity == local.facts.identity


def test_a_configuration_alone_says_all_that_is_missing(tmp_path, monkeypatch):
    described = {"peft_type": "LORA", "base_model_name_or_path": "./base"}
    (tmp_path / "adapter_config.json").write_text(json.dumps(described))
    with pytest.raises(SetupError, match=r"PEFT adapter. Missing: its weights [^;]*$"):
        connect(f"hf:{tmp_path}")
    monkeypatch.setitem(sys.modules, "peft", None)
    with pytest.raises(SetupError, match=r"adapter_model.safetensors.*pip install '.\[peft\]'"):
        connect(f"hf:{tmp_path}")


def test_an_adapter_without_a_trained_head_is_refused(tmp_path, base):
    adapter(tmp_path / "lora", base, task=None)
    with pytest.raises(SetupError, match="no trained classification head"):
        connect(f"hf:{tmp_path / 'lora'}")


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda lora, base: Path(base).rename(f"{base}2"), "no such folder"),
        (lambda lora, base: tiny.save(base, num_hidden_layers=3), "Its weights lack"),
        (lambda lora, base: (lora / "adapter_config.json").write_text("{"), "cannot be merged"),
        (lambda lora, base: (lora / "adapter_model.safetensors").write_text("{"), "be merged"),
    ],
)
def test_a_damaged_adapter_gives_one_line(tmp_path, base, harm, message):
    adapter(tmp_path / "lora", base)
    harm(tmp_path / "lora", base)
    with pytest.raises(SetupError, match=rf"^.*PEFT adapter.*{message}.*$"):
        connect(f"hf:{tmp_path / 'lora'}")
