"""Cancelling a coroutine when its client disconnects."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect
from starlette.types import Receive

ResultT = TypeVar("ResultT")


async def run_while_connected(receive: Receive, coroutine: Coroutine[Any, Any, ResultT]) -> ResultT:
    """Cancel `coroutine` on a disconnect, the only message that `receive` can return once the body is read."""
    task, disconnect = asyncio.ensure_future(coroutine), asyncio.ensure_future(receive())
    try:
        await asyncio.wait([task, disconnect], return_when=asyncio.FIRST_COMPLETED)
    finally:
        disconnect.cancel()
        if task.cancel():
            await asyncio.wait([task])  # its cleanup still needs the upload
    if task.cancelled():
        raise ClientDisconnect
    return task.result()
