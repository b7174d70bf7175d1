"""Runs a suite on a submission, and writes down what happened.

This package is the supervisor, which never imports student code. `worker` is the process that does, and
`messages` is all that passes between the two.
"""
