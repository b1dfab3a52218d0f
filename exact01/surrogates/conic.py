"""Piecewise linear and quadratic objectives under any regulariser, as cone programs for Clarabel.

The variables are the point u, then a bound t_j ≥ |c_j·u_j|^p for each regularised coordinate unless p = 2,
then for a piecewise linear loss a bound on each row's loss.
"""

from __future__ import annotations

import signal
import threading
from typing import Any

import clarabel
import numpy as np
from scipy import sparse

from exact01.base.arrays import Floats
from exact01.base.errors import SolverError
from exact01.surrogates.objective import Objective, Solution

# Power cones often stall short of the first; the gap that was reached is reported either way.
TOLERANCES = (1e-12, 1e-9, 1e-7)


class Infeasible(Exception):
    """No point meets the constraints."""


class Unbounded(Exception):
    """The objective falls without limit."""


def minimize_pieces(objective: Objective) -> Solution:
    """Minimise a piecewise linear loss. Among several minimisers this gives one inside their set."""
    loss, m = objective.loss, len(objective.shares)
    # Scaled by m, each row's multiplier is near 1 rather than near the solver's tolerance.
    program = _Program(objective, 0 if loss.hard else m, 1 if loss.hard else m)
    if loss.hard:
        program.require(clarabel.NonnegativeConeT(m), objective.offsets - 1, u=objective.rows)
    else:
        program.linear[-m:] = objective.shares * m
        for slope, height in loss.pieces:
            constant = -height - slope * objective.offsets
            program.require(
                clarabel.NonnegativeConeT(m), constant, u=-slope * objective.rows, e=sparse.eye(m)
            )
    if loss.scale_free:
        program.require(clarabel.ZeroConeT(1), [-1], u=objective.mean_row[None])
    return program.solve()


def minimize_quadratic(objective: Objective, hessian: Floats, linear: Floats) -> Solution:
    """Minimise ½ u·hessian·u + linear·u under the regulariser of `objective`."""
    program = _Program(objective, 0, 1)
    program.quadratic += hessian
    program.linear[: len(linear)] = linear
    return program.solve()


class _Program:
    def __init__(self, objective: Objective, extra: int, scale: float) -> None:
        self.objective, self.scale = objective, scale
        k, held = len(objective.costs), np.flatnonzero(objective.costs)
        self.widths = (k, 0 if objective.norm == 2 else len(held), extra)
        self.quadratic = np.zeros((k, k))
        self.linear = np.zeros(sum(self.widths))
        self.blocks: list[Any] = []
        self.constants: list[Any] = []
        self.cones: list[Any] = []
        if len(held):
            self._regularize(np.diag(objective.costs)[held])

    def require(self, cone: Any, constant: Any, u: Any = None, t: Any = None, e: Any = None) -> None:
        """`constant` plus the given matrices times their variables lies in `cone`."""
        parts = zip((u, t, e), self.widths, strict=True)
        blocks = [
            sparse.coo_matrix((len(constant), width) if part is None else part) for part, width in parts
        ]
        self.blocks.append(-sparse.hstack(blocks))
        self.constants.append(constant)
        self.cones.append(cone)

    def _regularize(self, costs: Floats) -> None:
        """A constraint goes in the very first row, where `solve` looks for its multiplier."""
        norm, (r, k) = self.objective.norm, costs.shape
        if norm == 2 and self.objective.constrained:
            self.require(
                clarabel.SecondOrderConeT(r + 1), np.eye(r + 1)[0], u=np.vstack([np.zeros(k), costs])
            )
            return
        if norm == 2:
            self.quadratic += 2 * self.scale * costs.T @ costs
            return
        if self.objective.constrained:
            self.require(clarabel.NonnegativeConeT(1), [1], t=-np.ones((1, r)))
        else:
            self.linear[k : k + r] = self.scale
        if norm == 1:
            for sign in (1, -1):
                self.require(clarabel.NonnegativeConeT(r), np.zeros(r), u=sign * costs, t=np.eye(r))
            return
        for cost, bound in zip(costs, np.eye(r), strict=True):
            cone = clarabel.PowerConeT(1 / norm)
            self.require(cone, [0, 1, 0], u=np.outer([0, 0, 1], cost), t=np.outer([1, 0, 0], bound))

    def solve(self) -> Solution:
        quadratic = sparse.coo_matrix(np.triu(self.quadratic))
        quadratic.resize(len(self.linear), len(self.linear))
        matrix, constants = sparse.vstack(self.blocks).tocsc(), np.concatenate(self.constants).astype(float)
        for tolerance in TOLERANCES:
            settings = clarabel.DefaultSettings()
            settings.verbose, settings.max_threads = False, 1
            settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = tolerance
            solver = clarabel.DefaultSolver(
                quadratic.tocsc(), self.linear, matrix, constants, self.cones, settings
            )
            answer = _interruptibly(solver)
            status = str(answer.status)
            if status.endswith("PrimalInfeasible"):
                raise Infeasible
            if status.endswith("DualInfeasible"):
                raise Unbounded
            if status.endswith("Solved"):
                return self._solution(answer)
        raise SolverError(f"Clarabel could not minimise the {self.objective.loss.name} loss: {status}")

    def _solution(self, answer: Any) -> Solution:
        objective = self.objective
        point = objective.shrunk(np.array(answer.x[: self.widths[0]]))
        multiplier = 0.0
        if objective.constrained and objective.length(point) > 1 - 1e-4:
            # The second-order cone bounds the norm, and the multiplier wanted is that of its square.
            multiplier = answer.z[0] / self.scale / (2 if objective.norm == 2 else 1)
        # A row's bound can lag behind its loss by the infeasibility allowed, so the loss itself is used.
        reached = objective.value(point) if self.widths[2] else answer.obj_val / self.scale
        gap = abs(reached - answer.obj_val_dual / self.scale)
        # The norm that a hard margin minimises has no scale of its own, so its gap is relative.
        return Solution(
            point, gap / max(reached, 1e-6) if objective.loss.hard else gap, "duality_gap", multiplier
        )


def _interruptibly(solver: Any) -> Any:
    """Clarabel swallows an exception raised in its callback, so Ctrl-C is passed to it as a flag."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not on_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return solver.solve()
    pressed: list[int] = []
    solver.set_termination_callback(lambda _: bool(pressed))
    signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    try:
        answer = solver.solve()
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if pressed:
        raise KeyboardInterrupt
    return answer
