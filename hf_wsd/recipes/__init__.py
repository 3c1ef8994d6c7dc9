"""The recipes and experiments that ship with the package."""

from pathlib import Path

from ..errors import WSDError, suggestion
from ..files import StrPath

RECIPES = Path(__file__).parent
EXPERIMENTS = RECIPES / "experiments"


def names_in(folder: Path) -> list[str]:
    return sorted(file.stem for file in folder.glob("*.yaml"))


def recipe_file(name: StrPath, folder: Path = RECIPES) -> StrPath:
    """Return `name` if it is a file of the user's, and otherwise the shipped file with that name."""
    path, shipped = Path(name), names_in(folder)
    if name == "-" or path.suffix or len(path.parts) > 1 or (path.exists() and not path.is_dir()):
        return name
    if path.name not in shipped:
        raise WSDError(
            f"{path.name!r} is not a file, or one of these: {', '.join(shipped)}.{suggestion(path.name, shipped)}"
        )
    return folder / f"{path.name}.yaml"
