"""Timings and comparisons with peers."""

import os

from solvers.threads import SINGLE_THREAD_ENVIRONMENT

os.environ.update(SINGLE_THREAD_ENVIRONMENT)
