"""Train a scikit-learn classifier on data files: train_sklearn.py MODEL.joblib FILE... [--clean]"""

import argparse
import re
import unicodedata
from pathlib import Path
from urllib.parse import unquote_plus

import cloudpickle
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline

from auditor.data import load_dataset


def clean(text):
    """The steps that the faults' advice names. Keep those that your own report asks for."""
    text = unicodedata.normalize("NFKC", unquote_plus(text))
    text = "".join(char for char in text if unicodedata.category(char) != "Cf")
    return re.sub(r"(\w)\1{2,}", r"\1", text.casefold())


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", type=Path)
parser.add_argument("files", nargs="+")
parser.add_argument("--clean", action="store_true", help="clean texts in training and in use")
arguments = parser.parse_args()

rows = [row for file in arguments.files for row in load_dataset(file).examples if row.label]
model = make_pipeline(
    TfidfVectorizer(preprocessor=clean if arguments.clean else None),
    SGDClassifier(loss="log_loss", alpha=1e-5, max_iter=15, tol=None, random_state=0),
)
model.fit([row.text for row in rows], [row.label for row in rows])
# Unlike joblib.dump, this puts the cleaning function itself in the file.
arguments.model.write_bytes(cloudpickle.dumps(model))
