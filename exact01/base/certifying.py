"""Deciding, before a search starts, whether it can leave a certificate."""

from exact01.base.errors import InputError


def refuse_certificate(certificate: object, model: str) -> None:
    """Call this before solving a `model` that certificates do not cover, with the path asked for or None.

    >>> refuse_certificate("proof.cert", "the engine 'mip'")
    Traceback (most recent call last):
    exact01.base.errors.InputError: there is no certificate for the engine 'mip'; solve without asking for one
    """
    if certificate is not None:
        raise InputError(f"there is no certificate for {model}; solve without asking for one")
