"""A worker's fit processes, and the turns that run in them."""

import time
from dataclasses import dataclass, field

from cachetools import LRUCache

from app.settings import Settings
from app.storage.work import Due
from app.studies.model.claims import Claim
from workers import shares
from workers.fitters import Fitter, process_context

_KEPT = 2
_IDLE_SECONDS = 60


@dataclass
class Running:
    claim: Claim
    fitter: Fitter
    started: float = field(default_factory=time.monotonic)
    is_cut_short: bool = False
    """Its process was killed through no fault of the study's."""
    is_over: bool = False

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    @property
    def length(self) -> float:
        return max(self.elapsed, self.claim.due.seconds)


class Pool:
    """Only the worker's main thread changes it."""

    def __init__(self, settings: Settings, cores: int) -> None:
        self.running: dict[int, Running] = {}
        """By study, the oldest first."""
        self.size = cores + shares.FURTHER_PROCESSES
        self._settings, self._cores, self._context = settings, cores, process_context()
        self._idle: list[Fitter] = []
        self._homes: LRUCache[int, Fitter] = LRUCache(10_000)
        """Where each study had its last turn, and so has its trials and its model at hand."""

    def __enter__(self) -> "Pool":
        self.tidy()
        self._idle[0].wait_until_ready()
        return self

    def __exit__(self, *_: object) -> None:
        for turn in self.running.values():
            turn.is_cut_short = True
            turn.fitter.kill()
        for fitter in self._idle:
            fitter.close()

    def longest_admitted(self) -> float | None:
        return shares.longest_admitted([x.length for x in self.running.values()], self._cores)

    def has_quick_turn(self) -> bool:
        return any(turn.length < shares.QUICK_SECONDS for turn in self.running.values())

    def makes_room_for(self, due: Due) -> bool:
        """Whether the study can start now. If every process is taken, one may be freed for it."""
        longest = self.longest_admitted()
        # Else many new studies would take every process, and slow down those that are waited for.
        seconds = due.seconds or (0 if due.is_awaited else shares.QUICK_SECONDS)
        if due.key in self.running or longest is None or seconds > longest:
            return False
        if len(self.running) == self.size:
            # The last to start was taken for quick. If it is not, it comes again as a long one.
            *_, last = self.running.values()
            if last.elapsed > 2 * shares.QUICK_SECONDS and not due.is_analysis:
                last.is_cut_short = True
                last.fitter.kill()
            return False
        # A long fit is not done again elsewhere only because a short turn is in its process.
        home = self._homes.get(due.key)
        lodgers = (turn for turn in self.running.values() if turn.fitter is home)
        return not any(shares.MUCH_LONGER * turn.length < due.seconds for turn in lodgers)

    def start(self, claim: Claim) -> Running:
        key = claim.due.key
        home = self._homes.get(key)
        fitter = self._homes[key] = home if home and home in self._idle else self._idle[0]
        self._idle.remove(fitter)
        self.running[key] = Running(claim, fitter)
        return self.running[key]

    def tidy(self) -> None:
        """Take back the processes of turns that are over, and keep one ready for the next."""
        for key, turn in list(self.running.items()):
            if turn.is_over:
                del self.running[key]
                if turn.is_cut_short:
                    turn.fitter.close()
                else:
                    self._idle.insert(0, turn.fitter)
        for place, fitter in reversed(list(enumerate(self._idle))):
            is_surplus = place >= _KEPT and time.monotonic() - fitter.last_used > _IDLE_SECONDS
            if is_surplus or not fitter.is_alive:
                self._idle.pop(place).close()
        if not self._idle and len(self.running) < self.size:
            self._idle.append(Fitter(self._context, self._settings))
