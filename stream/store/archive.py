"""The thread that commits each event before it is published, whatever the state of the disk."""

import logging
import queue
import shutil
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import NamedTuple

from ..config import StoreConfig
from ..messages import Event
from ..sockets.requests import NotFound
from .reader import StoreReader
from .writer import EventStore, Evidence

log = logging.getLogger(__name__)

# As the disk fills, clips stop first and snapshots next, which leaves room for many thousand alarms.
CLIP_RESERVE_BYTES = 200_000_000
SNAPSHOT_RESERVE_BYTES = 50_000_000
_MEMORY_STORE_BYTES = 16_000_000
# Each waiting job holds a frame. Behind a slow disk, alarms go without pictures instead of piling up.
_JOBS_WITH_PICTURES = 32
_PRUNE_SECONDS = 2.0
# A disk at its limit fails and recovers with every other event; the log need not say so each time.
_QUIET_SECONDS = 600.0


class _Job(NamedTuple):
    events: list[Event]
    evidence: Callable[[Event], Evidence] | None
    publish: Callable[[Event], None]
    done: Future[None]


class Archive:
    """Without a `config`, and while the disk fails, events go to a store in memory, marked as unstored."""

    def __init__(self, config: StoreConfig | None) -> None:
        self._config = config
        self._problems: dict[str, str] = {}
        self._quiet_until: dict[str, float] = {}
        self._memory = EventStore(None)
        self.store = self._open(config) if config else self._memory
        # Connections of their own, so that a look-up delays no alarm, and a long search no look-up.
        self.reader = StoreReader(self.store.folder) if self.store.folder else self._memory
        self.searcher = StoreReader(self.store.folder) if self.store.folder else self._memory
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="store", daemon=True)
        self._thread.start()

    @property
    def problem(self) -> str | None:
        """What the store is failing to do, if anything."""
        return "; ".join(list(self._problems.values())) or None

    @property
    def takes_clips(self) -> bool:
        return self.store.folder is not None and "space" not in self._problems

    def submit(
        self,
        events: list[Event],
        evidence: Callable[[Event], Evidence] | None,
        publish: Callable[[Event], None],
    ) -> Future[None]:
        """Store the events, each with its `evidence`, and then `publish` each. Returns at once."""
        job = _Job(events, evidence if self._jobs.qsize() < _JOBS_WITH_PICTURES else None, publish, Future())
        self._jobs.put(job)
        return job.done

    def add_clip(self, camera: str, offsets: Mapping[int, float], video: bytes) -> None:
        if self.takes_clips:
            self._attempt("clips", lambda: self.store.add_clip(camera, offsets, video))

    def reader_for(self, store: str | None) -> StoreReader:
        for reader in (self.reader, self._memory):
            if store in (None, reader.id):
                return reader
        raise NotFound(f"this service has no store {store!r}")

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join()
        for store in (self.searcher, self.reader, self.store, self._memory):
            store.close()

    def _open(self, config: StoreConfig) -> EventStore:
        try:
            return EventStore(config.folder)
        except OSError as error:
            # A folder that the user named must work. But no home, or a full disk, must not stop the alarms.
            full = config.folder.is_dir() and shutil.disk_usage(config.folder).free < SNAPSHOT_RESERVE_BYTES
            if config.folder != StoreConfig().folder and not full:
                raise
            self._note("open", f"events are kept only in memory: {error}")
            return self._memory

    def _work(self) -> None:
        due = 0.0
        while True:
            if time.monotonic() >= due:
                due = time.monotonic() + (0.01 if self._tidy() else _PRUNE_SECONDS)
            try:
                job = self._jobs.get(timeout=max(0.0, due - time.monotonic()))
            except queue.Empty:
                continue
            if job is None:
                while self._tidy():
                    pass
                return
            try:
                for event in self._commit(job):
                    job.publish(event)
                job.done.set_result(None)
            except Exception as error:
                log.exception("An event could not be delivered.")
                job.done.set_exception(error)

    def _commit(self, job: _Job) -> list[Event]:
        bare = [(event, None) for event in job.events]
        if self.store.folder:
            entries = [(event, self._evidence(job, event)) for event in job.events]
            for attempt in (entries, bare):
                try:
                    stored = self.store.add(attempt, clip_due=self.takes_clips and job.evidence is not None)
                except OSError as error:
                    self._note("events", f"events are not being stored: {error}")
                else:
                    self._note("events", None)
                    return stored
        return self._memory.add(bare)

    def _evidence(self, job: _Job, event: Event) -> Evidence | None:
        if job.evidence is None or self._free_bytes() < SNAPSHOT_RESERVE_BYTES:
            return None
        try:
            return job.evidence(event)
        except Exception:  # The alarm matters more than its picture.
            log.exception("A snapshot could not be made.")
            return None

    def _tidy(self) -> bool:
        more = self._memory.prune(float("inf"), _MEMORY_STORE_BYTES)
        if config := self.store.folder and self._config:
            limits = config.keep_days * 86_400, config.max_gigabytes * 1e9
            more |= self._attempt("retention", lambda: self.store.prune(*limits))
            full = self._free_bytes() < CLIP_RESERVE_BYTES
            self._note(
                "space", f"the disk of {config.folder} is full, so clips are not kept" if full else None
            )
        return more

    def _free_bytes(self) -> int:
        try:
            return shutil.disk_usage(self.store.folder or ".").free
        except OSError:
            return 0

    def _attempt(self, what: str, action: Callable[[], bool | None]) -> bool:
        try:
            result = action()
        except OSError as error:
            self._note(what, f"{what} failed: {error}")
            return False
        self._note(what, None)
        return bool(result)

    def _note(self, what: str, problem: str | None) -> None:
        if problem is None:
            self._problems.pop(what, None)
            return
        if what not in self._problems and time.monotonic() >= self._quiet_until.get(what, 0):
            self._quiet_until[what] = time.monotonic() + _QUIET_SECONDS
            log.warning("Event store: %s", problem)
        self._problems[what] = problem
