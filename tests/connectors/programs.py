"""Models trained and served by real programs that live in environments of their own."""

import asyncio
import json
import os
import signal
import socket
import subprocess
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from tests.connectors.model import ROWS

NO_TELEMETRY = {
    "WANDB_MODE": "disabled",
    "WANDB_ERROR_REPORTING": "false",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
}


def _environment(python):
    path = f"{Path(python).parent}{os.pathsep}{os.environ['PATH']}"
    return os.environ | NO_TELEMETRY | {"PATH": path, "PYTHONPATH": str(Path(__file__).parents[2])}


def train_allennlp(python, folder, rows=ROWS, epochs=10):
    """Returns the path of the archive."""
    lines = [json.dumps({"text": text, "label": label}) + "\n" for text, label in rows]
    (folder / "train.jsonl").write_text("".join(lines))
    config = {
        "dataset_reader": {"type": "text_classification_json", "tokenizer": "whitespace"},
        "train_data_path": str(folder / "train.jsonl"),
        "model": {
            "type": "basic_classifier",
            "text_field_embedder": {"token_embedders": {"tokens": {"embedding_dim": 16}}},
            "seq2vec_encoder": {"type": "bag_of_embeddings", "embedding_dim": 16},
        },
        "data_loader": {"batch_size": 32, "shuffle": True},
        "trainer": {"num_epochs": epochs, "optimizer": {"type": "adam", "lr": 0.01}},
    }
    (folder / "config.json").write_text(json.dumps(config))
    command = [python, "-m", "allennlp", "train", folder / "config.json", "-s", folder / "run"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=_environment(python))
    return folder / "run" / "model.tar.gz"


_SAVE_MLFLOW = """
import json, sys
import mlflow.pyfunc, pandas
from mlflow.models import infer_signature
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

pipeline = make_pipeline(CountVectorizer(), LogisticRegression()).fit(*zip(*json.load(sys.stdin)))

class Model(mlflow.pyfunc.PythonModel):
    def predict(self, context, model_input, params=None):
        return pipeline.predict(model_input["review"])

signature = infer_signature(pandas.DataFrame({"review": ["text"]}))
mlflow.pyfunc.save_model(
    sys.argv[1], python_model=Model(), signature=signature, pip_requirements=["scikit-learn"]
)
"""


def train_mlflow(python, folder):
    subprocess.run(
        [python, "-c", _SAVE_MLFLOW, folder / "model"],
        input=json.dumps(ROWS).encode(),
        check=True,
        cwd=folder,
        env=_environment(python),
    )
    return folder / "model"


@asynccontextmanager
async def serving(python, folder, *arguments):
    """Run a server that takes --host and --port, and yield its URL once it listens."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [python, *arguments, "--host", "127.0.0.1", "--port", str(port)]
    process = subprocess.Popen(command, cwd=folder, env=_environment(python), process_group=0)
    try:
        async with asyncio.timeout(300):
            while True:
                assert process.poll() is None, "the server ended"
                with (
                    suppress(ConnectionRefusedError),
                    socket.create_connection(("127.0.0.1", port)),
                ):
                    break
                await asyncio.sleep(0.5)
        yield f"http://127.0.0.1:{port}"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
