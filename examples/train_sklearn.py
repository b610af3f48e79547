"""Train a scikit-learn classifier on data files: train_sklearn.py MODEL.joblib FILE... [--clean]"""

import argparse
from pathlib import Path

import cloudpickle
import mended
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline

from auditor.data import load_dataset

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", type=Path)
parser.add_argument("files", nargs="+")
parser.add_argument("--clean", action="store_true", help="take the advice, as mended.py does")
arguments = parser.parse_args()

rows = [row for file in arguments.files for row in load_dataset(file).examples if row.label]
model = make_pipeline(
    TfidfVectorizer(),
    SGDClassifier(loss="log_loss", alpha=1e-5, max_iter=15, tol=None, random_state=0),
)
if arguments.clean:
    model = mended.Mended(model)
model.fit([row.text for row in rows], [row.label for row in rows])
# Unlike joblib.dump, this puts the code of mended.py in the file.
cloudpickle.register_pickle_by_value(mended)
arguments.model.write_bytes(cloudpickle.dumps(model))
