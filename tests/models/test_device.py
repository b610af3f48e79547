"""There is no GPU in these tests: the CPU stands in for one."""

import gc
import runpy
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import MagicMock

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import auditor
from auditor.checks.triggers.drafts import Drafter
from auditor.checks.triggers.vocabulary import Vocabulary
from auditor.cli import main
from auditor.connectors import connect
from auditor.connectors.base import Facts, Options, Query, SetupError
from auditor.connectors.hf_classifier import Classifier
from auditor.errors import InputError
from auditor.inference import devices, fluency, gpt2, int8, loading, similarity, word_embeddings
from auditor.reports.record import Data, Report
from tests.models import tiny

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return tiny.save(tmp_path_factory.mktemp("bert"))


@pytest.fixture(autouse=True)
def no_choice_outlasts_a_test(monkeypatch):
    monkeypatch.setattr(loading, "_device", None)


def claim(monkeypatch, *, cards=0, mps=False):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: cards)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cards > 0)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)


def test_the_best_device_is_the_default_and_any_present_one_can_be_named(monkeypatch):
    claim(monkeypatch, cards=2)
    found = [str(devices.find(name)) for name in (None, "cuda:1", "cpu")]
    assert found == ["cuda", "cuda:1", "cpu"]
    with pytest.raises(SetupError, match=r"no cuda:2 here.*cuda, cuda:0, cuda:1, cpu"):
        devices.find("cuda:2")
    claim(monkeypatch, mps=True)
    assert devices.find(None).type == "mps"


@pytest.mark.parametrize("name", ["cuda", "mps", "gpu", "meta", ""])
def test_a_wrong_device_stops_everything_before_a_query(name, bert, tmp_path, monkeypatch, capsys):
    claim(monkeypatch)
    monkeypatch.chdir(tmp_path)
    report = Report.model_construct(targets=[], dataset=Data(name="", rows=0, labelled=False))
    monkeypatch.setattr("auditor.cli.replay.read_reviewed", lambda *_: report)
    asked = []
    with pytest.raises(InputError, match="can be: cpu"):
        auditor.audit(asked.append, "sample", device=name)
    assert not asked
    for command in (["--dataset", "sample"], ["replay", "report.json"]):
        assert main([*command, "--target", f"hf:{bert}", "--device", name]) == 2
        assert "--device is wrong" in capsys.readouterr().err
    with pytest.raises(SetupError, match="can be: cpu"):
        connect(f"hf:{bert}", Options(config={"device": name}))


def test_the_flag_governs_the_target_and_the_audits_own_models(bert, monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(int8, "available", lambda: False)
    own = loading.Lazy(lambda: loading.load(bert))
    with loading.on_device("cpu"):
        target = connect(f"hf:{bert}", Options(config={"device": "mps"}))
        assert (target.facts.details["device"], own().device) == ("cpu", CPU)
    assert devices.for_targets.get() is None
    assert connect(f"hf:{bert}", Options(config={"device": "cpu"})).facts == target.facts


def test_a_later_audit_on_another_device_loads_the_models_again(monkeypatch):
    claim(monkeypatch, mps=True)
    own, made = loading.Lazy(object), []
    for name in ("cpu", "cpu", "mps"):
        with loading.on_device(name):
            made.append(own())
    assert made[0] is made[1] is not made[2]


@pytest.mark.parametrize(
    ("flag", "table", "sent", "gpus"),
    [
        (None, None, None, 1),
        ("cpu", "cuda", "cpu", None),
        (None, "cpu", "cpu", None),
        ("cuda:1", None, "cuda", 1),
    ],
)
def test_replicas_get_the_device_with_a_stand_in_for_ray(flag, table, sent, gpus, monkeypatch):
    claim(monkeypatch, cards=2)
    ray = MagicMock()
    ray.nodes.return_value = [{"NodeID": "a", "Alive": True, "Resources": {"CPU": 4}}]
    ray.available_resources.return_value = {"GPU": 1}
    ray.get.return_value = [Facts(name="m", identity="m")]
    for module in ("ray", "ray.exceptions", "ray.util.scheduling_strategies"):
        monkeypatch.setitem(sys.modules, module, ray)
    cluster = runpy.run_module("auditor.audits.cluster")["Cluster"]("auto")
    with loading.on_device(flag):
        cluster.connector("hf:m", Options(config={"device": table} if table else {}))
    _, options, *_ = ray.remote.return_value().remote().open.remote.call_args.args
    assert options.config.get("device") == sent
    assert ray.remote.call_args.kwargs.get("num_gpus") == gpus


class Watch(TorchDispatchMode):
    """Notes each operation on the weights of a moved model, and whether it came in a turn."""

    def __init__(self):
        super().__init__()
        self.weights, self.in_turn, self.out_of_turn = {}, [], []

    def note(self, what):
        (self.in_turn if devices._TURN._is_owned() else self.out_of_turn).append(str(what))

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        tensors = filter(torch.is_tensor, tree_leaves((args, kwargs)))
        if any(tensor.untyped_storage().data_ptr() in self.weights for tensor in tensors):
            self.note(operation)
        return operation(*args, **kwargs or {})


@pytest.fixture
def watch(monkeypatch):
    def move(model, *to):
        watching.note("move")
        for weight in real(model, *to).parameters():
            watching.weights[weight.untyped_storage().data_ptr()] = weight.untyped_storage()
        return model

    watching, real = Watch(), torch.nn.Module.to
    monkeypatch.setattr(torch.nn.Module, "to", move)
    monkeypatch.setattr(devices, "find", lambda _: CPU)
    monkeypatch.setattr(devices, "takes_turns", lambda _: True)
    monkeypatch.setattr(int8, "available", lambda: False)
    return watching


def test_a_target_is_moved_run_and_freed_only_in_turns(bert, watch):
    with watch:
        classifier = Classifier(bert, Options())
        classifier.classify([Query("good film")])
        classifier.close()
    assert {"move", "aten.embedding.default", "aten.set_.default"} <= set(watch.in_turn)
    assert watch.out_of_turn == []


def test_the_audits_own_models_are_touched_only_in_turns(watch, monkeypatch):
    vocabulary = Vocabulary.__new__(Vocabulary)
    vocabulary.words, vocabulary.index = ["film"], {"film": 0}
    encoder = loading.Lazy(lambda: loading.load(similarity.MODEL))
    monkeypatch.setattr(fluency, "language_model", loading.Lazy(gpt2.Gpt2))
    monkeypatch.setattr(similarity, "encoder", encoder)
    monkeypatch.setattr(word_embeddings, "encoder", encoder)
    with watch:
        fluency.perplexities(["good film"])
        similarity.embed(["good film"])
        word_embeddings._table_and_centre()
        Drafter(vocabulary)
        fluency.language_model.release()
        encoder.release()
    assert watch.in_turn.count("move") == 2
    assert watch.out_of_turn == []


def test_a_model_dropped_during_another_threads_turn_keeps_its_memory_until_the_next(watch):
    models = [devices.move(torch.nn.Linear(2, 2), CPU)]
    weight = models[0].weight
    with ThreadPoolExecutor(1) as other, devices.turn(CPU):
        other.submit(models.clear).result()
        other.submit(gc.collect).result()
        assert not other.submit(devices._TURN.acquire, blocking=False).result()
        assert weight.numel() == 4
    with devices.turn(CPU):
        assert weight.numel() == 0
