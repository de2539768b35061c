"""Running a job's requests on a Dask cluster whose workers see the same files."""

import functools
import itertools
import logging
import threading
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from spn.batch.inputs import failure
from spn.batch.job import Job, Outcome, Request
from spn.errors import InputError, SpnError

try:
    import distributed
except ImportError as error:
    raise InputError('--scheduler needs Dask: pip install "spn-forensics[dask]"') from error

# The most tasks sent at once: enough for a large cluster, and few enough for any scheduler.
IN_FLIGHT = 1024
_loading = threading.Lock()
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Order:
    """A job as it is sent to workers, with the `Job.identity` that it must have there.

    Orders compare by `token` alone, so that a worker loads each run's job once.
    """

    job: Job = field(compare=False)
    identity: dict[str, str] = field(compare=False)
    token: str = field(default_factory=lambda: uuid.uuid4().hex)


class Workers:
    """A connection to a scheduler. Dask itself reruns the tasks of a worker that dies."""

    def __init__(self, address: str, job: Job, identity: dict[str, str]) -> None:
        self._address, self._order = address, _Order(job.portable(), identity)
        try:
            self._client = distributed.Client(address, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"no Dask scheduler could be reached at {address}: {error}") from error

    def close(self) -> None:
        self._client.close()

    def outcomes(self, requests: Iterable[Request]) -> Iterator[tuple[Request, Outcome]]:
        """Yield the outcomes as they finish, so that a slow file does not hold up the others."""
        waiting, sent = iter(requests), {}
        finished = distributed.as_completed(loop=self._client.loop)

        def send(count: int) -> None:
            for request in itertools.islice(waiting, count):
                absolute = request._replace(file=request.file.absolute())
                task = functools.partial(_work, self._order, absolute, _size(request))
                future = self._client.submit(task, key=f"spn-{uuid.uuid4().hex}")
                sent[future] = request
                finished.add(future)

        try:
            if not self._client.nthreads():
                _log.warning("The Dask scheduler has no workers yet; waiting for one.")
            send(IN_FLIGHT)
            for future in finished:
                request = sent.pop(future)
                yield request, _as_named(_result(future, request), request)
                send(1)
        except SpnError:
            raise
        except Exception as error:
            cause = f"the Dask cluster at {self._address} was lost, or cannot run this release"
            raise SpnError(f"{cause}: {error!r}") from error


def _result(future: distributed.Future, request: Request) -> Outcome:
    try:
        return future.result()
    except distributed.KilledWorker:
        cause = f"{request.file} could not be analysed: each worker that tried it died"
        return Outcome(failure(request.file, cause))


def _work(order: _Order, request: Request, size: int | None) -> Outcome:
    with _loading:
        job = _loaded(order)
    if _size(request) != size:
        cause = f"{request.file} is absent or different on the worker, which must share its folder"
        return Outcome(failure(request.file, cause))
    return job.attempt(request)


@functools.lru_cache(maxsize=2)
def _loaded(order: _Order) -> Job:
    """Load the job on a worker, once for each run, and check that it is the same job there."""
    try:
        order.job.load()
        identity = order.job.identity()
    except SpnError as error:
        raise InputError(f"on a worker: {error}") from error
    if differing := [key for key in order.identity if identity.get(key) != order.identity[key]]:
        raise InputError(f"a worker differs from this machine in its {' and '.join(differing)}")
    return order.job


def _size(request: Request) -> int | None:
    try:
        return request.file.stat().st_size
    except OSError:
        return None


def _as_named(outcome: Outcome, request: Request) -> Outcome:
    """Workers need absolute paths, but rows name a file as the user did."""
    row = outcome.row | {"file": str(request.file)}
    if "error" in row:
        row["error"] = row["error"].replace(str(request.file.absolute()), row["file"])
    return outcome._replace(row=row)
