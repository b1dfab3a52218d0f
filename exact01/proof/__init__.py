"""The certificate format and its checker. Nothing here imports an engine, the presolve or `exact01.exact`."""
