"""A scikit-learn classifier as target: `sklearn:FILE`, or a fitted estimator in the API."""

import os
import pickle
import sys
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import sklearn
from scipy.sparse import issparse
from scipy.special import expit, softmax
from sklearn.exceptions import InconsistentVersionWarning

from auditor.connectors.base import Answer, Options, Price, SetupError
from auditor.connectors.files import model_file
from auditor.connectors.function import FunctionConnector, class_names, importable_from
from auditor.connectors.label_sets import choices, no_label_named
from auditor.connectors.redaction import scrub
from auditor.connectors.replies import ReplySettings, read_label, spelt
from auditor.connectors.settings import read_settings

_PIPELINE = "make_pipeline(vectoriser, classifier)"
_LIBRARIES = {"sklearn", "numpy", "scipy", "joblib", *sys.stdlib_module_names} - {"__main__"}


class EstimatorConnector(FunctionConnector):
    """The label is what `predict` gives, which a tuned threshold may set against the top score."""

    def __init__(self, model: Any, name: str, options: Options, weights: str | None = None) -> None:
        _check(model)
        self._model = model
        self._settings = settings = read_settings(ReplySettings, options.config)
        self._own = class_names(model) or tuple(map(str, range(len(model.classes_))))
        self._names = settings.labels or self._own
        if len(self._names) != len(self._own):
            raise SetupError(f'"labels" has {len(self._names)} names for {len(self._own)} classes.')
        if set(self._names) == set(self._own):
            self._names = self._own
        self._column = None
        if settings.wants_threshold:
            label = spelt(settings.label, self._names)
            if label is None:
                raise SetupError(f'--label (or "label") must be {choices(self._names)}.')
            self._column = self._names.index(label)
        super().__init__(self._predict, name, options)
        details = {**self.facts.details, "scikit-learn": sklearn.__version__}
        if settings.label and not settings.cuts_a_score:
            details["classes"] = f"{' or '.join(self._reader.labels or ())}, as predict says"
        self.facts = replace(
            self.facts,
            identity=f"sklearn {weights or (name, Path.cwd())} {self._names} {details}",
            pinned=weights is not None and _only_libraries(model),
            labels=self._reader.labels or self._names,
            pairs=False,
            batch_size=256,
            price=Price(0.0),
            details=details,
        )

    def _predict(self, texts: list[str]) -> list[Answer] | list[float]:
        predicted = self._model.predict(texts)
        predicted = np.asarray(predicted.toarray() if issparse(predicted) else predicted)
        several = predicted.size > len(texts)
        if several and not np.isin(predicted, (0, 1)).all():
            raise SetupError(
                f"{self.facts.name} has several outputs that are not 0 or 1. Choose one in a "
                "function, and audit that as python:MODULE:FUNCTION."
            )
        if several and self._column is None:
            raise SetupError(no_label_named("it gives a 0 or 1 for each label", self._names))
        scores, names = self._scores(texts, several), self._names
        if several:
            chosen = predicted[:, self._column].astype(int).tolist()
        else:
            chosen = [self._own.index(read_label(label)) for label in predicted.ravel().tolist()]
        if self._column is not None:
            if self._settings.cuts_a_score:
                if scores is None:
                    raise SetupError(f'{self.facts.name} gives no scores. Remove "threshold".')
                return [float(score) for score in scores[:, self._column]]
            names = self._reader.labels or ()
            chosen = chosen if several else [int(index == self._column) for index in chosen]
            if scores is not None:
                scores = np.stack([1 - scores[:, self._column], scores[:, self._column]], axis=1)
        if scores is None:
            return [Answer(names[index]) for index in chosen]
        return [
            Answer(names[index], dict(zip(names, row, strict=True)))
            for index, row in zip(chosen, scores.tolist(), strict=True)
        ]

    def _scores(self, texts: list[str], several: bool) -> Any:
        """A probability for each text and class, or None."""
        model = self._model
        if hasattr(model, "predict_proba"):
            scores = model.predict_proba(texts)
            if isinstance(scores, list):  # A table for each label, of the values seen in training.
                tables = zip(scores, model.classes_, strict=True)
                scores = np.stack([table @ np.asarray(seen) for table, seen in tables], axis=1)
        elif hasattr(model, "decision_function"):
            margins = model.decision_function(texts)
            if margins.ndim == 1:
                margins = np.stack([np.zeros_like(margins), margins], axis=1)
            scores = expit(margins) if several else softmax(margins, axis=1)
        else:
            return None
        # One-against-one margins have a column for each pair of classes.
        usable = scores.shape == (len(texts), len(self._own)) and np.isfinite(scores).all()
        return scores if usable else None


def from_file(argument: str, options: Options) -> EstimatorConnector:
    path, weights = model_file(argument, "sklearn:model.joblib")
    return EstimatorConnector(_load(path), f"sklearn:{argument}", options, weights)


def _load(path: Path) -> Any:
    importable_from(Path.cwd())
    try:
        with warnings.catch_warnings(action="error", category=InconsistentVersionWarning):
            return joblib.load(path)
    except InconsistentVersionWarning as warning:
        saved = scrub(warning.original_sklearn_version, ())
        raise SetupError(
            f"it was saved by scikit-learn {saved}, and {sklearn.__version__} may give other "
            f"answers. Run: pip install scikit-learn=={saved}"
        ) from None
    except (ImportError, AttributeError) as error:
        raise SetupError(
            f"it needs code that is missing here ({scrub(str(error), ())}). Install its package "
            "or run from its module's folder. What the training script itself defines must move "
            "to a module before the model is saved."
        ) from None
    except Exception as error:
        raise SetupError(
            f"it is not a whole joblib or pickle file ({type(error).__name__}). "
            "Save the model with joblib.dump."
        ) from None


def _check(model: Any) -> None:
    kind = type(model).__name__
    if isinstance(model, dict | tuple | list):
        raise SetupError(f"it holds a {kind}, not one model. Save {_PIPELINE} alone.")
    if not hasattr(model, "predict") or not hasattr(model, "classes_"):
        raise SetupError(f"this {kind} is not a fitted classifier. Use a fitted {_PIPELINE}.")
    if hasattr(model, "feature_names_in_"):
        raise SetupError(
            f"this {kind} takes a table, not texts. Build the table in a function, and audit "
            "that as python:MODULE:FUNCTION."
        )
    if getattr(model, "n_features_in_", None):
        raise SetupError(
            f"this {kind} takes numbers, not texts: it lacks its vectoriser. Use {_PIPELINE}."
        )


def _only_libraries(model: Any) -> bool:
    """Whether the file's hash covers the model. Of the owner's code it holds only the names."""
    packages = set()

    class Walker(pickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            if callable(part):
                packages.add((getattr(part, "__module__", None) or "builtins").partition(".")[0])
            return NotImplemented

    try:
        with Path(os.devnull).open("wb") as nowhere:
            Walker(nowhere).dump(model)
    except (pickle.PicklingError, AttributeError, TypeError):
        return False
    return packages <= _LIBRARIES
