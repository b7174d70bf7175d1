"""One module for each layout of a class.

Each has `recognise(folder, nodes)`, which takes a folder's name and what it holds, and returns them sorted by
student, or None when the layout is another's. What none of them recognises is `plain`.
"""

from grader.intake.formats import blackboard, brightspace, canvas, clones, gradescope, moodle

RECOGNISED = (
    gradescope.recognise,
    moodle.recognise,
    blackboard.recognise,
    brightspace.recognise,
    canvas.recognise,  # the loosest pattern of names, so after the others
    clones.recognise,
)
