"""The pages on which staff read what they mark by hand."""

from grader.batch.roll import Graded
from grader.export.files import Output, file_stem
from grader.feedback.answers import answers_index, answers_page, is_text
from grader.model.assignment import Settings
from grader.model.result import Result

INDEX = "answers.html"


def has_marking(settings: Settings) -> bool:
    return any(item.file or item.points > 0 for item in settings.rubric.values())


def publish_answers(output: Output, result: Result, answers: dict[str, bytes]) -> None:
    stem = file_stem(result.student)
    attached = {name: f"files/{file_stem(name)}" for name in answers if not is_text(name)}
    for name, path in attached.items():
        output.write(f"answers/{stem}/{path}", answers[name])
    links = {"All students": f"../../{INDEX}", "Feedback page": f"../../feedback/{stem}.html"}
    output.write(_page(result.student), answers_page(result, answers, attached, links))


def publish_index(output: Output, title: str, graded: Graded) -> dict[str, str]:
    receipts = [(student.receipt, line.unmarked) for student, line in graded if student.entry]
    rows = [(receipt.student, receipt.name, _page(receipt.student), items) for receipt, items in receipts]
    output.write(INDEX, answers_index(title, rows))
    return {INDEX: "written answers beside the code, for marking"}


def _page(student: str) -> str:
    return f"answers/{file_stem(student)}/index.html"
