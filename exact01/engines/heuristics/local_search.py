"""A memetic search for good directions, on every thread. Floating point: it only proposes.

Graduated smoothing finds a valley, from a member of a population or from between two, on randomly reweighted
rows. Pivots then find the best cell in it. A population that has stopped improving is replaced.
"""

import threading
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from exact01.base.arrays import Array, Floats, Ints
from exact01.engines import policy
from exact01.engines.heuristics.band import columns_of, reach_of, rows_within
from exact01.engines.heuristics.edges import first_tableau, nearest_rows, walk_edges
from exact01.engines.heuristics.population import Individual, Population
from exact01.engines.heuristics.smoothing import FAR_MARGIN, SOFT_MARGIN, reweighted, sharpen
from exact01.engines.job import Job
from exact01.exact.margin import widest_margin
from exact01.runtime.tasks import in_longer_steps

# Populations grow by a member at each restart.
FIRST_SIZE = 4
MAX_SIZE = 16
PATIENCE = 60  # turns without a gain before a restart, beyond as many as the last gain took
RESTARTS_PER_REUNION = 3  # this often, a population starts from the best of the earlier ones

# Where smoothing starts.
FRESH_TURNS = 2  # a new population's first turns start from no member
FRESH_CHANCE = 0.03
CROSSOVER_CHANCE = 0.5
MIN_SOFT_ROWS_PER_COLUMN = 1
MAX_SOFT_SHARE = 0.35
FRESH_SOFT_SHARE = 0.6

# The first guess.
FIRST_POWER = 0.4
FIRST_NOISE = 0.5
MAX_SECOND_SOFT_SHARE = 0.02
MAX_SECOND_SOFT_CELLS = 80_000  # its band has ten times as many, and so is not sampled
FIRST_MOVES = 3  # times the cube of the width, since a better start saves more on wider rows
MAX_FIRST_MOVES = 400

# Each later smoothing draws these anew, evenly in the logarithm.
POWERS = (0.2, 1.0)
NOISES = (0.1, 0.7)  # the relative deviation of the rows' costs
TILTS = (0.02, 6.0)  # the extra cost of wrong rows, without which a rare class would be given up

# The rows that one smoothing takes. A wider band is sampled.
MAX_BAND_CELLS = 1_000_000
MIN_BAND_ROWS_PER_COLUMN = 8
HARD_ROW_COST = 4.0  # times that of the heaviest other row
MAX_COST = 1e6  # times that of a typical row, so that single precision still feels the others

# The walks along edges.
NEAR_MISS = 2  # typical rows by which a smoothing may miss the population, and still be walked from
EDGE_WORK_RATIO = 1.0  # to the work of smoothing
MIN_EDGE_ROWS = 128
EDGE_ROWS_PER_COLUMN = 8
MOVES_PER_COLUMN = 15
MAX_EDGE_CELLS = 10**8  # that one walk updates, so that Ctrl-C stays prompt
HEATS = (0.15, 0.4)  # in typical row weights

# On a tall table an engine gains a row at a time, and adopting each gain would leave no work for smoothing.
WORK_BETWEEN_ADOPTIONS = 4  # times that of one

NOISE_SIZE = 4096
STEP_WORK = 2 * policy.MILLISECOND
TURN_WORK = 60_000  # what Python adds to a smoothing or a walk


class Start(NamedTuple):
    """Where and how one graduated smoothing begins."""

    point: Floats
    scores: Array
    soft_share: float  # of the rows, which sets the first sharpness
    power: float
    tilt: float
    noise: Floats


class EdgeWalk(NamedTuple):
    draws: Ints  # one for each move
    noise: Floats
    heat: float


@lru_cache(maxsize=1)
def _first_randomness(seed: int) -> tuple[Floats, EdgeWalk]:
    """The noise on the rows' costs and the walk of a first guess. They let another seed find another optimum.

    A loop of small searches would spend much of each guess on drawing them again.
    """
    random = np.random.default_rng(seed)
    cost_noise, walk_noise = random.uniform(-FIRST_NOISE, FIRST_NOISE, 256), random.gumbel(size=256)
    return cost_noise, EdgeWalk(random.integers(2**62, size=MAX_FIRST_MOVES), walk_noise, HEATS[1])


def _between(ends: tuple[float, float], random: Generator) -> float:
    low, high = ends
    return low * (high / low) ** random.random()


class LocalSearch:
    """Makes a first guess at once, and offers whatever it finds to the job's bounds.

    `point` is its best unit direction for the `whitened` rows, which gets the weight `wrong` wrong.
    """

    def __init__(self, job: Job) -> None:
        self.job = job
        self.whitened = job.conditioned.whitened
        self.weights = job.bounds.problem.weights.astype(float)
        self._population = Population(FIRST_SIZE, [])
        self._champions = Population(MAX_SIZE, [])  # the best of each earlier population
        self._restarts = 0
        self._turns_since_gain = 0
        self.repeats = 0  # how many populations have reached the best count, each from nothing
        self._adopted = np.inf
        self._lock = threading.Lock()

        hard = job.bounds.problem.hard
        soft_weights = np.sort(self.weights if hard.all() else self.weights[~hard])
        self.typical_weight = float(soft_weights[len(soft_weights) // 2])
        costs = np.minimum(
            self.weights, min(HARD_ROW_COST * soft_weights[-1], MAX_COST * self.typical_weight)
        )
        self._rows = np.array([self.weights, costs]) / self.typical_weight
        self._centroid = Individual.at(costs @ self.whitened + 1e-9, self.whitened, self.weights)
        self.point, self.wrong = self._centroid.point, self._centroid.wrong
        self._is_guessing = True  # only the last of the first guesses is worth an exact recount
        self.guess_work = self._guess()
        self._is_guessing = False
        self._offer_best()

    def _guess(self) -> int:
        """Returns the work done."""
        noise, walk = _first_randomness(self.job.run.seed)
        start = Start(self.point, self._centroid.scores, FRESH_SOFT_SHARE, FIRST_POWER, 0.0, noise)
        found, work = self._descend(self._population, start)
        # On narrow rows an engine comes next, and may take thrice as long if it starts an error short.
        if not found or (width := len(self.point)) >= policy.MIN_WIDTH_FOR_EARLY_LOCAL_SEARCH:
            return work
        if self.whitened.size > MAX_BAND_CELLS and not self.job.run.reached:
            # That smoothing saw only a sample. The next sees every row near its boundary.
            share = min(MAX_SECOND_SOFT_SHARE, MAX_SECOND_SOFT_CELLS / self.whitened.size)
            start = start._replace(point=found.point, scores=found.scores, soft_share=share)
            work += self._descend(self._population, start)[1]
            found = self._population.members[0]
        if 0 < found.wrong <= self.job.bounds.upper + NEAR_MISS * self.typical_weight:
            walk = walk._replace(draws=walk.draws[: FIRST_MOVES * width**3])
            work += self._pivot(found, self._population, walk)
        return work

    def _note(self, candidate: Individual) -> None:
        with self._lock:
            if candidate.wrong >= self.wrong:
                return
            self.point, self.wrong = candidate.point, candidate.wrong
        self._turns_since_gain = self.repeats = 0
        if not self._is_guessing:
            self._offer_best()

    def _offer_best(self) -> None:
        if self.wrong < self.job.bounds.upper:
            self.job.bounds.offer(self.job.conditioned.from_whitened(self.point))

    def _keep(self, point: Floats, population: Population) -> Individual | None:
        if not 0 < point @ point < np.inf:
            return None
        candidate = Individual.at(point, self.whitened, self.weights)
        if candidate.wrong <= population.entry_level:
            population.add(candidate)
        self._note(candidate)
        return candidate

    def _adopt(self) -> int:
        """Go on from the middle of the best direction's cell, if an engine or the user has a better one."""
        bounds = self.job.bounds
        best, self._adopted = bounds.best, bounds.upper
        if best is None or self._adopted >= self.wrong:
            return 1
        right = self.whitened[bounds.problem.rows.signs(best) > 0]
        middle = widest_margin(right, right @ self.point, self.job.run) if len(right) else None
        if middle is not None:
            self._keep(middle, self._population)
        return 100_000 + 20 * len(self.whitened)

    def _random_start(self, population: Population, noise: Floats, random: Generator) -> Start:
        count, width = self.whitened.shape
        least_share = min(MIN_SOFT_ROWS_PER_COLUMN * width / count, MAX_SOFT_SHARE / 2)
        share = _between((least_share, MAX_SOFT_SHARE), random)
        if not population.members or population.turns <= FRESH_TURNS or random.random() < FRESH_CHANCE:
            point, scores, share = self._centroid.point, self._centroid.scores, FRESH_SOFT_SHARE
        elif random.random() < CROSSOVER_CHANCE:
            # Whatever both parents get right, so does their sum.
            first, second = population.pick(random), population.pick(random)
            point, scores = first.point + second.point, first.scores + second.scores
        else:
            point, scores, _, _ = population.pick(random)
        noise = _between(NOISES, random) * noise[random.integers(NOISE_SIZE // 2) :]
        return Start(point, scores, share, _between(POWERS, random), _between(TILTS, random), noise)

    def _descend(self, population: Population, start: Start) -> tuple[Individual | None, int]:
        """What graduated smoothing finds, if that is near to entering the population, and the work done."""
        count, width = self.whitened.shape
        sharpness = SOFT_MARGIN / reach_of(start.scores, int(start.soft_share * count) + 1)
        band = rows_within(start.scores, 2 * FAR_MARGIN / sharpness)
        stride = 1 + len(band) // max(MAX_BAND_CELLS // width, MIN_BAND_ROWS_PER_COLUMN * width)
        band = band[population.turns % stride :: stride].copy()
        rows, wrong_outside = reweighted(self._rows, start.scores, band, start.tilt, start.noise)
        # A sample's count says little about the whole.
        goal = population.entry_level / self.typical_weight - wrong_outside if stride == 1 else np.inf
        point = (sharpness * start.point).astype(np.float32)
        best, wrong, work = sharpen(columns_of(self.whitened, band), rows, point, start.power, goal)
        work += TURN_WORK + 2 * count + len(band) * width
        if wrong > goal + NEAR_MISS:
            return None, work
        return self._keep(best.astype(float), population), work + self.whitened.size // 4

    def _pivot(self, start: Individual, population: Population, walk: EdgeWalk) -> int:
        count, width = self.whitened.shape
        size = max(MIN_EDGE_ROWS, EDGE_ROWS_PER_COLUMN * width)
        near = nearest_rows(self.whitened, start.scores, start.point, size)[: 2 * size]
        cells = width * (len(near) + width)
        draws = walk.draws[: 1 + MAX_EDGE_CELLS // cells]
        tableau = first_tableau(self.whitened[near], start.point, draws)
        best, pivots = walk_edges(tableau, self._rows[0, near], draws, walk.noise, walk.heat)
        self._keep(best, population)
        walking = len(draws) * (len(near) + 100) + pivots * cells // 10
        return TURN_WORK + 2 * count + self.whitened.size // 4 + 4 * cells + walking

    def _restart(self, finished: Population) -> None:
        if finished.members:
            self._champions.add(finished.members[0])
            was_reunion = self._restarts and self._restarts % RESTARTS_PER_REUNION == 0
            self.repeats += not was_reunion and finished.members[0].wrong <= self.job.bounds.upper
        self._restarts += 1
        members = self._champions.members if self._restarts % RESTARTS_PER_REUNION == 0 else []
        size = min(FIRST_SIZE + self._restarts, MAX_SIZE)
        self._population = Population(size, members[:size])

    def _moves(self, thread: int) -> Iterator[int]:
        """Search for ever, and yield the work of each smoothing and each walk."""
        random = np.random.default_rng([self.job.run.seed, thread, 1])
        exponential = random.standard_exponential(NOISE_SIZE)
        cost_noise = exponential - 1
        gumbel_noise = -np.log(exponential)
        edge_budget = 0.0
        adoption_debt = 0
        while True:
            if adoption_debt <= 0 and self.job.bounds.upper < self._adopted:
                yield (work := self._adopt())
                adoption_debt = WORK_BETWEEN_ADOPTIONS * work
            population = self._population
            population.turns += 1
            self._turns_since_gain += 1
            found, work = self._descend(population, self._random_start(population, cost_noise, random))
            yield work
            adoption_debt -= work
            edge_budget += EDGE_WORK_RATIO * work
            while edge_budget > 0 and population.members:
                heat, start = _between(HEATS, random), found or population.pick(random)
                draws = random.integers(2**62, size=MOVES_PER_COLUMN * len(self.point))
                work = self._pivot(start, population, EdgeWalk(draws, gumbel_noise, heat))
                yield work
                edge_budget -= work
                found = None
            if population is self._population and population.turns > 2 * population.improved_at + PATIENCE:
                self._restart(population)

    def steps(self, thread: int = 0) -> Iterator[int]:
        """The search in steps of a few milliseconds, like those of the engines."""
        return in_longer_steps(self._moves(thread), STEP_WORK)

    def fading_share(self) -> float:
        """Its claim on a thread, which falls as turns pass without a better direction."""
        fading = 1 / (1 + self._turns_since_gain / policy.TURNS_TO_HALVE_LOCAL_SHARE)
        return policy.MIN_LOCAL_SHARE + policy.FIRST_LOCAL_SHARE * fading

    def doubt(self) -> float:
        """From 1, falling as more populations end at the best count, which is then likely the optimum."""
        return max(policy.LEAST_DOUBT, 1 / (1 + (self.repeats / policy.REPEATS_TO_HALVE_LOCAL_SHARE) ** 2))
