"""The edits: imports go to the modules that stand for the old ones, and removed NumPy names get today's spelling."""

import re
from typing import Any, Optional

import libcst as cst
from libcst import matchers, metadata
from libcst.codemod import CodemodContext
from libcst.codemod.visitors import AddImportsVisitor
from libcst.helpers import get_full_name_for_node

from baselines_tf2.migration import numpy1
from baselines_tf2.migration.routes import API_VERSION, route

OLD, NEW = "stable_baselines", "baselines_tf2"
_DOTTED_PATH = re.compile(rf"{OLD}(\.\w+)+(:\w+)?")
# These return a plain env, which has the old API only once the old gym has been imported.
_MAKES_PLAIN_ENV = re.compile(rf"{OLD}\..*\.make_(atari|mujoco_env|robotics_env)")


def transform(module: cst.Module) -> cst.Module:
    """The module, migrated. A second pass changes nothing."""
    context = CodemodContext()
    rewritten = metadata.MetadataWrapper(module).visit(_Rewriter(context, module))
    return AddImportsVisitor(context).transform_module(rewritten) if context.scratch else rewritten


def _with_text(string: cst.SimpleString, text: str) -> cst.SimpleString:
    return string.with_changes(value=f"{string.prefix}{string.quote}{text}{string.quote}")


def _routed_alias(alias: cst.ImportAlias) -> cst.ImportAlias:
    name = alias.evaluated_name
    package = name.partition(".")[0]
    if alias.asname is None and package in ("gym", "tensorflow"):
        # `import gym.spaces` binds `gym`, whose submodules need no import of their own.
        return alias.with_changes(name=cst.parse_expression(route(package)), asname=cst.AsName(cst.Name(package)))
    return alias.with_changes(name=cst.parse_expression(route(name) or name))


class _Rewriter(cst.CSTTransformer):
    METADATA_DEPENDENCIES = (
        metadata.QualifiedNameProvider,
        metadata.ScopeProvider,
        metadata.ExpressionContextProvider,
        metadata.ParentNodeProvider,
    )

    def __init__(self, context: CodemodContext, module: cst.Module) -> None:
        super().__init__()
        self._context = context
        statements = matchers.findall(module, matchers.Import())
        bare = {
            alias.evaluated_name.partition(".")[0] for node in statements for alias in node.names if not alias.asname
        }
        self._binds_old_name = OLD in bare
        self._imports_gym = "gym" in bare

    def _imported_names(self, node: cst.CSTNode) -> set[str]:
        found = self.get_metadata(metadata.QualifiedNameProvider, node, set())
        return {name.name for name in found if name.source is metadata.QualifiedNameSource.IMPORT}

    def _need(self, module: str) -> None:
        AddImportsVisitor.add_needed_import(self._context, f"{NEW}.migration", module)

    def visit_Import(self, node: cst.Import) -> bool:
        return False

    def visit_ImportFrom(self, node: cst.ImportFrom) -> bool:
        return False

    def leave_Import(self, original_node: cst.Import, updated_node: cst.Import) -> cst.Import:
        return updated_node.with_changes(names=[_routed_alias(alias) for alias in updated_node.names])

    def leave_ImportFrom(self, original_node: cst.ImportFrom, updated_node: cst.ImportFrom) -> cst.ImportFrom:
        if updated_node.relative:
            return updated_node
        module = get_full_name_for_node(updated_node.module)
        star = isinstance(updated_node.names, cst.ImportStar)
        names = set() if star else {alias.evaluated_name for alias in updated_node.names}
        new_module: Optional[str] = route(module)
        if module == "numpy" and names & numpy1.REMOVED.keys():
            new_module = numpy1.__name__
        if new_module is None or (module, names) == ("tensorflow", {"keras"}):
            return updated_node
        return updated_node.with_changes(module=cst.parse_expression(new_module))

    def leave_Name(self, original_node: cst.Name, updated_node: cst.Name) -> cst.Name:
        if updated_node.value != OLD or not self._binds_old_name:
            return updated_node
        parent = self.get_metadata(metadata.ParentNodeProvider, original_node)
        is_label = any(getattr(parent, role, None) is original_node for role in ("attr", "keyword"))
        return updated_node if is_label else updated_node.with_changes(value=NEW)

    def leave_Attribute(self, original_node: cst.Attribute, updated_node: cst.Attribute) -> Any:
        if (
            self.get_metadata(metadata.ExpressionContextProvider, original_node, None)
            != metadata.ExpressionContext.LOAD
        ):
            return updated_node
        owners, name = self._imported_names(original_node.value), updated_node.attr.value
        brackets = {"lpar": updated_node.lpar, "rpar": updated_node.rpar}
        if OLD in owners and name == "__version__":
            return cst.SimpleString(f'"{API_VERSION}"', **brackets)
        if "numpy" not in owners or name not in numpy1.REMOVED:
            return updated_node
        home, new_name = numpy1.REMOVED[name]
        if home == "numpy":
            return updated_node.with_changes(attr=cst.Name(new_name))
        scope = self.get_metadata(metadata.ScopeProvider, original_node)
        if home == "builtins" and all(isinstance(found, metadata.BuiltinAssignment) for found in scope[new_name]):
            return cst.Name(new_name, **brackets)
        self._need("numpy1")
        return updated_node.with_changes(value=cst.Name("numpy1"))

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.Call:
        called, args = self._imported_names(original_node.func), list(updated_node.args)
        if not self._imports_gym and any(map(_MAKES_PLAIN_ENV.fullmatch, called)):
            self._need("gym")
        if "numpy.array" in called:
            never_copy = matchers.Arg(keyword=matchers.Name("copy"), value=matchers.Name("False"))
            args = [
                arg.with_changes(value=cst.Name("None")) if matchers.matches(arg, never_copy) else arg for arg in args
            ]
        if "importlib.import_module" in called and args and isinstance(args[0].value, cst.SimpleString):
            text = args[0].value.raw_value
            args[0] = args[0].with_changes(value=_with_text(args[0].value, route(text) or text))
        return updated_node.with_changes(args=args)

    def leave_SimpleString(self, original_node: cst.SimpleString, updated_node: cst.SimpleString) -> cst.SimpleString:
        text = updated_node.raw_value
        is_path = _DOTTED_PATH.fullmatch(text) and not re.fullmatch(rf"{OLD}\.(zip|pkl|log|txt|csv|json|py)", text)
        return _with_text(updated_node, route(text)) if is_path else updated_node
