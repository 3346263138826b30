"""All that transformed code refers to. It reaches this module as a built-in, under the name `compile.scope.R`."""
# ruff: noqa: F401

import operator
from builtins import AssertionError, BaseException, slice, tuple  # noqa: UP029
from functools import partial
from sys import exception

from sptc_common.host import Interrupt

from .compile.pieces import run_piece
from .natives.managers import Managed
from .natives.tasks import async_items, coroutine, wait_for
from .runtime.branches import Attempt, fork, survives, undecided_subject
from .runtime.calls import apply, call, method
from .runtime.doubts import doubts
from .runtime.functions import Collector, Yielder, recover, returning
from .runtime.heap import before_global, before_nonlocal
from .runtime.items import delete_attribute, delete_item, get_item, get_special, make_dict, set_attribute, set_item
from .runtime.iteration import concatenate, newborn, unpack
from .runtime.loops import Loop
from .runtime.operators import (
    any_of,
    binary,
    both,
    check,
    choose,
    contains,
    in_place,
    make_set,
    negate,
    raisable,
    same,
    text,
)
from .runtime.progress import progress
from .runtime.unfinished import end_open_round, unfinished
from .runtime.unknown import Signal

SIGNALS = (Signal, Interrupt)
