"""`like_solution`: compares the student's code with the solution on inputs that Hypothesis draws."""

import base64
import functools
import inspect
import io
import pickle
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import pytest

from grader.testing.host import Host, RuleBroken, host, student_file_test

Test = Callable[..., Any]


class Example(NamedTuple):
    inputs: bytes  # pickled, so that every call gets a fresh copy
    returns: Any
    raises: tuple[str, ...]  # the name of the exception, if one is raised


def like_solution(draws: int = 500, /, **strategies: Any) -> Callable[[Test], Test]:
    """Make a test pass only if it returns, or raises, what it does on the solution, for every input drawn.

    Each keyword gives the Hypothesis strategy of a parameter. The other parameters are fixtures.
    """

    def decorate(test: Test) -> Test:
        @functools.wraps(test)
        def check(*args: Any, **fixtures: Any) -> None:
            grader = host()
            if not grader:
                pytest.skip(
                    "like_solution needs the solution: run `grader verify` or `grader check --assignment`"
                )
            body = functools.partial(test, *args, **fixtures)
            if (kept := grader.examples()) is None:
                examples = [_answer(body, inputs, grader) for inputs in _draw(draws, strategies)]
                grader.keep_examples(base64.b64encode(_plain_pickle(examples)).decode())
            else:
                _compare(body, pickle.loads(base64.b64decode(kept)), grader)

        signature = inspect.signature(test)
        others = [parameter for name, parameter in signature.parameters.items() if name not in strategies]
        vars(check)["__signature__"] = signature.replace(parameters=others)
        return check

    return decorate


def _draw(count: int, strategies: dict[str, Any]) -> list[bytes]:
    """Return distinct inputs, smallest first, so that the first that fails is the smallest."""
    import hypothesis

    drawn: dict[str, bytes] = {}

    @hypothesis.seed(0)
    @hypothesis.settings(
        max_examples=count,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(hypothesis.strategies.fixed_dictionaries(strategies))
    def collect(inputs: dict[str, Any]) -> None:
        drawn[repr(sorted(inputs.items()))] = _plain_pickle(inputs)

    collect()
    return [drawn[text] for text in sorted(drawn, key=lambda text: (len(text), text))]


def _plain_pickle(value: object) -> bytes:
    is_students = student_file_test()

    class Pickler(pickle.Pickler):
        def reducer_override(self, item: Any) -> Any:
            if is_students(getattr(sys.modules.get(type(item).__module__), "__file__", None) or ""):
                name = type(item).__name__
                raise TypeError(f"like_solution takes and returns plain data, not a {name}: use its parts")
            return NotImplemented

    buffer = io.BytesIO()
    Pickler(buffer).dump(value)
    return buffer.getvalue()


def _answer(body: Test, inputs: bytes, grader: Host) -> Example:
    grader.new_example(in_detail=False)
    try:
        # The copy keeps the answer safe from a later call that changes the same object.
        return Example(inputs, pickle.loads(_plain_pickle(_outcome(body, inputs))), ())
    except _Raised as raised:
        error = raised.__cause__
        if isinstance(error, AssertionError | NameError):  # a fault of the test's, not an answer
            raise error from None
        return Example(inputs, None, (type(error).__name__,))


class _Raised(Exception):
    pass


def _outcome(body: Test, inputs: bytes) -> Any:
    try:
        return body(**pickle.loads(inputs))
    except Exception as error:
        raise _Raised from error


def _compare(body: Test, examples: list[Example], grader: Host) -> None:
    for example in examples:
        try:
            _expect(body, example, grader, in_detail=False)
        except (Exception, pytest.fail.Exception):
            _expect(body, example, grader, in_detail=True)
            shown = pickle.loads(example.inputs)
            raise RuleBroken(f"For {shown}, your code gave a wrong result, and then the right one.") from None


def _expect(body: Test, example: Example, grader: Host, in_detail: bool) -> None:
    grader.new_example(in_detail)
    try:
        result = body(**pickle.loads(example.inputs))
    except Exception as error:
        if any(kind.__name__ in example.raises for kind in type(error).__mro__):
            return
        raise
    if example.raises:
        pytest.fail(f"DID NOT RAISE {example.raises[0]}")
    both_nan = (
        type(result) is type(example.returns) is float
        and result != result
        and example.returns != example.returns
    )
    if not both_nan and not grader.verdict(grader.compare("==", result, example.returns)):
        raise AssertionError
