"""The theorems by name, and what each bounds. Importing this loads nothing heavy."""

UNIFORM = "|true - training error| of every member"
STATEMENTS = {
    "realizable": "true error of every member that makes no training error",
    "uniform": UNIFORM,
    "agnostic": "true error of the training optimum, less that of the best member",
    "growth": UNIFORM,
    "vc": UNIFORM,
    "massart": UNIFORM,
}
