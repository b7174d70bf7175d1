"""From what was handed in, however it was saved or downloaded, to the files that are graded."""

from grader.intake.download import Entry, Intake, read_class, read_folder

__all__ = ["Entry", "Intake", "read_class", "read_folder"]
