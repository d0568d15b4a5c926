"""``baselines-tf2 migrate``: show, or apply, the edits that make a project run under plain ``python``."""

import argparse
import difflib
import sys
from pathlib import Path

from baselines_tf2.cli import UserError
from baselines_tf2.migration.rewrite import Finding, rewrite
from baselines_tf2.migration.rewrite.project import findings_beside_source, project_files, replace_contents


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a script, or a folder to search")
    parser.add_argument("--write", action="store_true", help="change the files, rather than only show the diff")


def _print_diff(path: Path, old: bytes, new: bytes) -> None:
    sides = [contents.decode(errors="replace").splitlines() for contents in (old, new)]
    print(*difflib.unified_diff(*sides, str(path), str(path), lineterm=""), sep="\n")


def _migrate(path: Path, local_modules: frozenset[str], write: bool) -> tuple[bool, list[Finding]]:
    old = path.read_bytes()
    new, findings = rewrite(old, local_modules)
    if new != old:
        _print_diff(path, old, new)
        if write:
            replace_contents(path, new)
    return new != old, findings


def main(options: argparse.Namespace) -> int:
    """Migrate every file that can be. The status is 1 if one could not be read, parsed or written."""
    for path in options.paths:
        if not path.exists():
            raise UserError(f"there is no file or folder {path}")
    files = list(dict.fromkeys(file for path in options.paths for file in project_files(path)))
    sources = {file for file in files if file.suffix in (".py", ".pyw") or (file in options.paths and not file.suffix)}
    if not sources and not any(file.suffix == ".ipynb" for file in files):
        raise UserError(f"there is no Python file in {', '.join(map(str, options.paths))}")
    local_modules = frozenset(name for file in sources for name in (file.stem, *file.parent.parts))
    n_changed, to_do, failures = 0, [], []
    for file in files:
        try:
            changed, findings = _migrate(file, local_modules, options.write) if file in sources else (False, [])
            findings += findings_beside_source(file)
        except SyntaxError as error:
            failures.append(f"{file}:{error.lineno or 1}: left as it is, since it is not Python 3: {error.msg}")
        except OSError as error:
            failures.append(f"{file}: left as it is: {error}")
        else:
            n_changed += changed
            to_do += [f"{file}:{line}: {text}" for line, text in findings]
    if to_do:
        print("\nTo do by hand:", *to_do, sep="\n")
    outcome = "changed." if options.write else "would change. Add --write to apply." if n_changed else "would change."
    print(f"\n{n_changed} of {len(sources)} Python files {outcome}")
    for failure in failures:
        print(" ".join(failure.split()), file=sys.stderr)
    return 1 if failures else 0
