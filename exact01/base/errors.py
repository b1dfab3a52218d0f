"""The errors that exact01 raises on purpose."""


class InputError(ValueError):
    """The data or an option is unusable. The message names the cause and the place."""


class SolverError(RuntimeError):
    """An external solver failed, or an answer did not survive its exact check."""
