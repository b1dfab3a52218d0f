"""Running engines side by side, with most of the work going to the one that looks nearest to a proof."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import mul

import numpy as np

from exact01.base.arrays import Floats
from exact01.base.numbers.ordering import tie_measures
from exact01.engines import policy
from exact01.engines.blocks.bound import BlockBound
from exact01.engines.heuristics.local_search import LocalSearch
from exact01.engines.job import Job
from exact01.engines.protocol import Engine, engine_class
from exact01.runtime.tasks import Task

NARROW = policy.MAX_WIDTH_FOR_BOXES_FIRST


@dataclass(frozen=True)
class Member:
    """An engine that starts after about `delay` work by the others."""

    engine: Engine
    delay: int = 0

    @property
    def speed(self) -> float:
        return policy.SPEEDS.get(self.engine.name, 1.0)


def first_engine(name: str, width: int) -> str:
    """The engine that starts on continuous rows of this width."""
    return name if name != "auto" else "boxes" if width <= policy.MAX_WIDTH_FOR_BOXES_FIRST else "conflicts"


def _tie_rates(rows: Floats) -> list[float]:
    """Of each column that varies, judged on some of the rows without the signs of their labels."""
    columns = np.abs(rows[:: -(-len(rows) // policy.ROWS_FOR_TIE_RATES)]).T
    return [rate for rate in tie_measures(columns)[0].tolist() if rate < 1]


def has_many_ties(rates: Sequence[float]) -> bool:
    """Whether columns with these tie rates suit pairs better than boxes."""
    has_indicator = max(rates, default=0) >= policy.TIE_RATE_OF_INDICATOR
    return has_indicator or sum(rates) >= policy.TOTAL_TIE_RATE_FOR_PAIRS_FIRST


class Difficulty:
    """How far off a proof is, by the size of the problem alone. Early forecasts are far too low.

    With d columns, about C(k + d, d) vertices have at most k errors. A column with ties counts for less.
    """

    def __init__(self, guide: LocalSearch) -> None:
        self._bounds, self._typical_weight = guide.job.bounds, guide.typical_weight
        self._columns = sum(1 - rate for rate in _tie_rates(self._bounds.problem.rows.floats))

    def remoteness(self, work: int) -> float:
        """From 0 if a proof may well end after some more of this `work`, to 1 if it surely will not."""
        errors = min(policy.MAX_COUNTED_ERRORS, self._bounds.upper / self._typical_weight)
        columns = self._columns
        log_vertices = math.lgamma(errors + columns + 1) - math.lgamma(errors + 1) - math.lgamma(columns + 1)
        reach = policy.LOG_VERTICES_IN_A_SECOND + policy.REACH_POWER * math.log(max(1, work / policy.SECOND))
        return min(1.0, max(0.0, (log_vertices - reach) / policy.LOG_VERTICES_MARGIN))


def _narrow_delays(rows: Floats, framing: int, few_are_wrong: bool) -> dict[str, int]:
    """Boxes need no long set-up, but settle each tie in Python."""
    is_tall = len(rows) > policy.MAX_NARROW_ROWS_FOR_PAIRS_FIRST
    if few_are_wrong or is_tall or not has_many_ties(_tie_rates(rows)):
        return {"pairs": policy.LATE_START // policy.WIDTH_FACTOR + policy.LATE_FRAMINGS * framing}
    wait = policy.HEAD_START_OF_PAIRS
    return {"pairs": 0, "boxes": wait // policy.WIDTH_FACTOR + framing, "conflicts": wait + framing}


def _delays(job: Job, guide: LocalSearch) -> dict[str, int]:
    """For each engine that is to run, the work by the others after which it joins."""
    rows, width = job.bounds.problem.rows, job.conditioned.rows.width
    leader = first_engine(job.options.engine, width)
    delays = {leader: 0}
    if job.options.engine != "auto":
        return delays
    if width <= policy.MAX_WIDTH_FOR_BOXES:
        delays["conflicts" if leader == "boxes" else "boxes"] = policy.HEAD_START
    if len(rows) > policy.MAX_ROWS_FOR_PAIRS or width > policy.MAX_WIDTH_FOR_PAIRS:
        return delays
    framing = policy.FRAME_WORK_PER_CELL * rows.floats.size
    few_are_wrong = job.bounds.upper <= policy.FEW_ERRORS * guide.typical_weight
    if width <= policy.MAX_NARROW_WIDTH:
        return delays | _narrow_delays(rows.floats, framing, few_are_wrong)
    late = policy.LATE_START + policy.LATE_FRAMINGS * framing
    if width > policy.MAX_WIDTH_FOR_BOXES:
        return delays | {"pairs": late * policy.WIDTH_FACTOR}
    rates = _tie_rates(rows.floats)
    if not has_many_ties(rates):
        return delays | {"pairs": late}
    are_all_indicators = min(rates) >= policy.TIE_RATE_OF_INDICATOR
    if are_all_indicators or (few_are_wrong and leader == "conflicts"):
        return delays | {"pairs": policy.EARLY_START + framing}
    wait = policy.HEAD_START if few_are_wrong else policy.HEAD_START_OF_PAIRS
    return {"pairs": 0, "boxes": wait, "conflicts": wait}


def choose_members(job: Job, guide: LocalSearch) -> list[Member]:
    """The engine that the options name, or those that `auto` runs side by side. The first starts at once."""
    delays = sorted(_delays(job, guide).items(), key=lambda entry: entry[1] > 0)
    return [Member(engine_class(name)(job, guide), delay) for name, delay in delays]


def _log_time(member: Member) -> float:
    """Without a sample, an estimate is the more likely too low the further the engine's bound has to go."""
    engine = member.engine
    shortfall = min(policy.MAX_SHORTFALL, engine.job.bounds.upper / max(engine.own_bound, 1))
    optimism = 1.0 if engine.sampled_work else policy.LEAST_OPTIMISM * shortfall**policy.SHORTFALL_POWER
    return engine.log_estimated_work() + math.log(optimism / member.speed)


def _can_be_judged(member: Member) -> bool:
    engine = member.engine
    has_bound = engine.own_bound or engine.work > policy.SHORT_TRIAL_WORK
    return bool(engine.sampled_work or engine.work > policy.TRIAL_WORK or (member.delay and has_bound))


def _narrowing_share(leader: Engine, work: int, full_work: int) -> float:
    """Low thresholds are cheap, so a wide gap is worth narrowing unless a sample shows a short proof."""
    gap = 1 - leader.job.bounds.lower / max(1, leader.job.bounds.upper)
    whole = max(leader.sampled_work, leader.work) if leader.has_whole_sample else math.inf
    ramp = min(work, policy.NARROWING_PART_OF_PROOF * whole) / full_work
    return (min(1.0, gap / policy.WIDE_GAP) * min(1.0, ramp) ** 2) ** 2


class Portfolio:
    def __init__(self, members: list[Member], blocks: BlockBound | None = None) -> None:
        self.members, self.blocks = members, blocks
        self.out_of_reach = False
        self._judged_at = 0
        self._patience = policy.PATIENCE_PER_ROW * len(members[0].engine.job.bounds.problem.rows)
        self._shares = [policy.TRIAL_SHARE if member.delay else 1.0 for member in members]
        self._speeds = [member.speed for member in members]
        self._difficulty: Difficulty | None = None
        self._is_too_large = False
        self._blocks_share = 0.0
        self.need_for_classifier: float | None = None  # from 0 while a proof is near, which finds the best
        self._engines_factor = 1.0  # what the blocks leave of the engines' shares

    @property
    def engines(self) -> list[Engine]:
        return [member.engine for member in self.members]

    def share_done(self) -> float | None:
        """That of the engine which has had the most work, and so is the one expected to finish."""
        return max(self.engines, key=lambda engine: engine.work).share_done()

    def _share(self, engine: Engine, best: Engine, lag: float) -> float:
        # On many rows boxes have no sample, and a first bound only late. They are still the ones that finish.
        if engine is self.engines[0] and engine.name == "boxes" and not best.sampled_work:
            return 1.0
        if self.out_of_reach:
            # The bound is all that will come, so back each engine by how near it is to the best one.
            nearness = min(1.0, engine.own_bound / max(1, engine.job.bounds.lower))
            return max(policy.MIN_SHARE_OUT_OF_REACH, nearness**policy.NEARNESS_POWER)
        if best.is_stalled:
            return 1.0
        if best.sampled_work:
            share = min(1.0, policy.SAMPLE_TOLERANCE * math.exp(-lag)) ** 2
        else:
            share = min(1.0, policy.EXTRAPOLATION_TOLERANCE * math.exp(-lag))
        return max(policy.MIN_SHARE, share)

    def _judge_blocks(self, blocks: BlockBound, work: int) -> None:
        """They take a part of what the leading engine spends on its bound, so a near proof loses little."""
        self._difficulty = self._difficulty or Difficulty(self.engines[0].guide)
        leader = self.engines[self._shares.index(max(self._shares))]
        least_share, most_share = 0.0, policy.MAX_BOUND_SHARE
        if not leader.has_whole_sample:
            # Early forecasts can be far out either way, so the size of the problem limits them.
            least_share = most_share * self._difficulty.remoteness(work) ** 2
            most_share *= min(1.0, work / max(policy.WORK_TO_TRUST_FORECASTS, self._patience)) ** 2
        narrowing_work = max(policy.WORK_TO_NARROW_GAP, self._patience)
        least_share = max(least_share, _narrowing_share(leader, work, narrowing_work))
        for engine in self.engines:
            engine.least_bound_share = least_share
            engine.most_bound_share = most_share
        bound_share = leader.bound_share(work)
        self.need_for_classifier = min(1.0, bound_share)
        may_start = self._difficulty.remoteness(work) > 0 or work > narrowing_work
        if self._blocks_share or (may_start and bound_share > policy.BOUND_SHARE_TO_START_BLOCKS):
            taken = bound_share * blocks.fraction(max(engine.own_bound for engine in self.engines))
            scale = min(1.0, policy.MAX_SHARE_OF_PROOFS / (1 + bound_share))
            self._blocks_share = scale * taken
            self._engines_factor = scale * (1 - taken / (1 + bound_share))
        self._is_too_large = self._difficulty.remoteness(policy.OUT_OF_REACH_WORK) > 0
        self.out_of_reach |= self._is_too_large and work > policy.MIN_WORK_FOR_OUT_OF_REACH

    def _blocks_steps(self, blocks: BlockBound) -> Iterator[int]:
        while not self._blocks_share:
            yield 0
        yield from blocks.steps_of(blocks)

    def _judge(self, work: int) -> None:
        self._judged_at = work
        judged = {place: each for place, each in enumerate(self.members) if _can_be_judged(each)}
        times = {place: _log_time(each) for place, each in judged.items()}
        if 0 in times:
            best = min(times, key=times.__getitem__)
            least = min(self.engines[place].log_estimated_work() for place in times)
            is_forecast_long = least > math.log(policy.OUT_OF_REACH_WORK) and work > self._patience
            is_hopeless = self._is_too_large or is_forecast_long
            self.out_of_reach = is_hopeless and work > policy.MIN_WORK_FOR_OUT_OF_REACH
            for place, time in times.items():
                self._shares[place] = self._share(self.engines[place], self.engines[best], time - times[best])
        if self.blocks and work > policy.BLOCKS_DELAY:
            self._judge_blocks(self.blocks, work)

    def _scaled(self, place: int, task: Task) -> Task:
        member = self.members[place]

        def share(work: int) -> float:
            if work >= self._judged_at + policy.REVIEW_INTERVAL:
                self._judge(work)
            claim, shares = task.share(work), self._shares
            if shares[place] < 1 and not self.out_of_reach:
                # Keep a trailing engine's bound searches running: only they update its estimate of work.
                claim = policy.TRAILING_CLAIM
            # Scaled so that the leading engine keeps its own shares beside those of the local searches.
            top = max(map(mul, shares, self._speeds))
            return claim * shares[place] * self._speeds[place] / top * self._engines_factor

        return Task(task.steps, share, task.virtual_time + member.delay)

    def tasks(self, thread: int) -> list[Task]:
        engines = enumerate(self.engines)
        tasks = [self._scaled(place, task) for place, engine in engines for task in engine.tasks(thread)]
        if self.blocks:
            tasks.append(Task(self._blocks_steps(self.blocks), lambda work: self._blocks_share))
        return tasks
