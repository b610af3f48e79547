"""A Python function as target."""

import asyncio
import inspect
import pkgutil
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from enum import Enum
from functools import partial, reduce
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from auditor.connectors.base import (
    Answer,
    Connector,
    ConnectorError,
    Facts,
    FatalError,
    Options,
    Query,
    Refusal,
    RefusedError,
    SetupError,
    TransientError,
    UnreadableReplyError,
)
from auditor.connectors.own_thread import OwnThread
from auditor.connectors.redaction import digest, scrub, scrubbing_listed, texts_of
from auditor.connectors.replies import (
    BareScoreError,
    Reader,
    ReplySettings,
    describe,
    read_label,
    split_reply,
)
from auditor.connectors.settings import read_settings

_ONE_TEXT = (
    "It must take a list of texts and return a list with one answer for each. If it takes one "
    "text, add: def classify_all(texts): return [classify(text) for text in texts]"
)
_NONE = Refusal("the function returned None")
_SCORING_METHODS = ("predict_proba", "predict_log_proba", "decision_function")
_NEVER_THE_TEXT = (ImportError, NameError, SyntaxError, MemoryError, OSError, SystemExit)


class FunctionConnector(Connector):
    """Calls a function, plain or async, with a list of texts; a pair is (context, text).

    A plain function runs on one thread of its own, so it need not be thread-safe. An async
    one runs there too if `thread` imported it; otherwise it may rely on the caller's loop.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        name: str,
        options: Options,
        *,
        thread: OwnThread | None = None,
    ) -> None:
        self._function = function
        settings = read_settings(ReplySettings, options.config)
        scoring = getattr(function, "__name__", None) in _SCORING_METHODS and not settings.labels
        classes = class_names(getattr(function, "__self__", None)) if scoring else ()
        self._reader = Reader(settings, options.data_labels, classes)
        self._thread = thread or OwnThread()
        self._imported = thread is not None
        self._answered = False
        self.facts = Facts(
            name=name,
            identity=f"python {name} {_origin(function)} {self._reader.details}{classes or ''}",
            remote=False,
            labels=self._reader.labels or classes or None,
            pairs=True,
            batch_size=32,
            concurrency=8 if inspect.iscoroutinefunction(function) else 1,
            details=self._reader.details,
        )

    async def classify(self, queries: Sequence[Query]) -> Sequence[Answer | Refusal]:
        inputs = [q.text if q.context is None else (q.context, q.text) for q in queries]
        private = texts_of(queries)
        try:
            result = await asyncio.wrap_future(self._thread.call(partial(self._call, inputs)))
            if inspect.isawaitable(result):
                if self._imported:
                    result = asyncio.wrap_future(self._thread.wait_for(result))
                result = _plain(await result)
        except ConnectorError:
            raise
        except (Exception, SystemExit) as error:
            raise self._translated(error, private) from None
        if not isinstance(result, list):
            with scrubbing_listed(private):
                problem = f"{self.facts.name} returned no list: its result is {describe(result)}"
                if self._answered:
                    raise RefusedError(problem)
                raise SetupError(f"{problem}. {_ONE_TEXT}")
        return self._answers(result, len(queries), private)

    def _answers(self, result: list[Any], count: int, private: list[str]) -> list[Answer | Refusal]:
        answers: list[Answer | Refusal] = []
        unreadable = None
        for item in split_reply(result, count):
            try:
                with scrubbing_listed(private):
                    answers.append(
                        _NONE if item is None else self._reader.read(item, self.facts.labels)
                    )
            except BareScoreError as error:
                # Among probabilities, a saturated 1.0 must not pass for the label "1".
                raise SetupError(f"{self.facts.name}: {error}.") from None
            except UnreadableReplyError as error:  # A function would answer the same again.
                unreadable = error
                answers.append(Refusal(str(error)))
        self._answered |= any(isinstance(answer, Answer) for answer in answers)
        if unreadable and not self._answered:
            raise unreadable
        return answers

    def _call(self, inputs: list[Any]) -> Any:
        try:
            return _plain(self._function(inputs))
        except StopIteration as error:  # No future can hold one.
            raise RuntimeError("StopIteration") from error

    def _translated(self, error: BaseException, private: list[str]) -> ConnectorError:
        message = f"{self.facts.name} raised {_summary(error, private)}"
        if isinstance(error, ConnectionError | TimeoutError):
            return TransientError(message)
        if isinstance(error, _NEVER_THE_TEXT):
            return FatalError(message)
        misused = any(sign in str(error) for sign in ("list", "positional argument"))
        if isinstance(error, AttributeError | TypeError) and misused and not self._answered:
            return SetupError(f"{message}. {_ONE_TEXT}")
        return RefusedError(message)

    async def close(self) -> None:
        self._thread.close()


def class_names(model: Any) -> tuple[str, ...]:
    """The `classes_` of a model in scikit-learn's style, if they are one list of labels."""
    classes = _plain(getattr(model, "classes_", None))
    if not isinstance(classes, list) or any(isinstance(entry, list) for entry in classes):
        return ()
    try:
        return tuple(map(read_label, classes))
    except UnreadableReplyError:
        raise SetupError(
            "the model's classes_ are not all names or whole numbers. Train it on such labels."
        ) from None


def importable_from(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))


def from_spec(argument: str, options: Options) -> FunctionConnector:
    """`MODULE:FUNCTION`, where the module is a dotted name or the path of a .py file."""
    module_name, _, attribute = argument.rpartition(":")
    if not module_name or not attribute:
        raise SetupError("write it as python:MODULE:FUNCTION, such as python:model:predict.")
    # What a module sets up may be tied to its thread: torch's no-grad mode, a database.
    thread = OwnThread()
    try:
        module = _interruptibly(thread.call(partial(_import, module_name)))
        function = _function_in(module, module_name, attribute)
        return FunctionConnector(function, f"python:{argument}", options, thread=thread)
    except BaseException:
        thread.close()
        raise


def _interruptibly(future: Future[ModuleType]) -> ModuleType:
    """Wait for it. On Ctrl-C asyncio only cancels a task, which a blocked loop never sees."""
    with ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGINT, signal.default_int_handler)
            undo.callback(signal.signal, signal.SIGINT, before)
        return future.result()


def load_object(module_name: str, attribute: str) -> Any:
    """Import it in this thread. Raises SetupError."""
    return _attribute_of(_import(module_name), module_name, attribute)


def _function_in(module: ModuleType, module_name: str, attribute: str) -> Any:
    function = _attribute_of(module, module_name, attribute)
    if not callable(function) or inspect.isclass(function):
        raise SetupError(f'"{attribute}" is not a function. Name one, or a method: model.predict.')
    return function


def _attribute_of(module: ModuleType, module_name: str, attribute: str) -> Any:
    try:
        return reduce(getattr, attribute.split("."), module)
    except AttributeError:
        found = [name for name, value in vars(module).items() if inspect.isfunction(value)]
        raise SetupError(
            f'{module_name} has no "{attribute}" (it has: {", ".join(found[:10]) or "none"}).'
        ) from None


def _import(name: str) -> ModuleType:
    path = Path(name).expanduser().resolve()
    is_file = name.endswith(".py")
    if is_file and not path.is_file():
        raise SetupError(f"there is no file {name}.")
    importable_from(path.parent if is_file else Path.cwd())
    try:
        if not is_file:
            module: ModuleType = pkgutil.resolve_name(f"{name}:")
            return module
        # Under a name of its own, so that two files called model.py stay apart.
        spec = spec_from_file_location(f"{path.stem}_{digest(str(path))[:8]}", path)
        assert spec is not None and spec.loader is not None
        module = sys.modules[spec.name] = module_from_spec(spec)
        spec.loader.exec_module(module)
        return module
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            raise SetupError(
                f"there is no module {name} in the working folder or the environment. "
                "Run from its folder, or give the path of its .py file."
            ) from None
        raise SetupError(f"importing {name} raised {_summary(error, ())}.") from None


def _summary(error: BaseException, private: Iterable[str]) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{Path(frame.filename).name}, line {frame.lineno}"
    return f"{type(error).__name__} ({place}): {scrub(str(error), private)}"


def _origin(function: Callable[..., Any]) -> str:
    """Tells same-named functions, and edits of one, apart. It cannot see what they load."""
    try:
        path = Path(inspect.getfile(inspect.unwrap(function))).resolve()
        return f"{path} {digest(path.read_text(errors='replace'))}"
    except (TypeError, OSError):
        return str(Path.cwd())


def _plain(value: Any) -> Any:
    """Arrays, tensors, series, tuples and generators as lists of Python's own values."""
    if isinstance(value, Enum):
        return value.value if isinstance(value.value, str) else value.name
    if isinstance(value, str | bytes | Answer | Refusal) or inspect.isawaitable(value):
        return value
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {_plain(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, Iterable):
        entries = [_plain(entry) for entry in value]
        match entries:
            case [str() | int() as label, float(score)] if isinstance(value, tuple):
                return {"label": label, "score": score}
        return entries
    return value
