"""The optional parts of an installation."""

from importlib.util import find_spec

from tiaoxu.errors import TiaoxuError


def require(extra: str, *modules: str) -> None:
    """Say which extra to install, if any of its modules is missing."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise TiaoxuError(
            f"this needs the {extra} extra ({missing[0]} is missing): "
            f"in Tiaoxu's folder, run pip install '.[{extra}]'"
        )
