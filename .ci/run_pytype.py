"""Run pytype as configured in pyproject.toml, with the standard library's stubs parsed only once.

pytype starts a process for each module, and each would spend four seconds on those stubs. Its own way to precompile
them, ``--generate-builtins``, needs a file that its wheel lacks.
"""

import re
import sys
from pathlib import Path

from pytype import config, load_pytd
from pytype.tools.analyze_project import main, pytype_runner

STUBS = Path(".pytype/stubs.pickle").resolve()
WITH_STUBS = {"tqdm", "yaml"}  # the other packages whose stubs come with pytype
IMPORT = re.compile(r"^\s*(?:from|import) ([\w.]+)", re.MULTILINE)


def precompile_stubs() -> None:
    imported = {
        name for path in Path("baselines_tf2").rglob("*.py") for name in IMPORT.findall(path.read_text("utf-8"))
    }
    loader = load_pytd.create_loader(config.Options.create())
    for name in sorted(imported):
        if name.partition(".")[0] in sys.stdlib_module_names | WITH_STUBS:
            loader.import_name(name)
    STUBS.parent.mkdir(exist_ok=True)
    loader.save_to_pickle(str(STUBS))


def crashed_modules() -> list[Path]:
    """When pytype itself fails on a module, it writes that into the module's stub and reports success."""
    return [path for path in STUBS.parent.rglob("*.pyi") if "# Caught error in pytype" in path.read_text("utf-8")]


if __name__ == "__main__":
    precompile_stubs()
    pytype_runner.PYTYPE_SINGLE += ["--precompiled-builtins", str(STUBS)]
    status, crashed = main.main(), crashed_modules()
    sys.exit(f"pytype crashed, and wrote why into: {', '.join(map(str, crashed))}" if crashed else status)
