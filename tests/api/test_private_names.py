"""No module imports another's private names. Ruff checks attributes, but not these imports."""

import ast
from importlib.util import resolve_name

from optimizing import ROOT

PACKAGES = {"egsink": ROOT / "egsink", "egsink_mlir": ROOT / "frontend" / "egsink_mlir"}
# JAX has no public hook. Only `_installing` imports these, and it runs JAX plainly if that fails.
HOOKS = {"egsink.jax._hooks", "egsink.jax._computation"}


def private_imports(source, package, modules):
    """A private module may be imported, but only from inside its own top-level package."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            for name in (f"{origin}.{alias.name}" for alias in node.names):
                top, *parts = name.split(".")
                if top == package.partition(".")[0]:
                    parts = [] if name in modules else parts[-1:]
                if any(part.startswith("_") and not part.endswith("__") for part in parts):
                    yield name


def test_private_names_and_foreign_private_modules_are_found():
    source = "from a.b import _c, d\nfrom a import _m, __version__\nfrom other._m import e"
    assert list(private_imports(source, "a", {"a._m"})) == ["a.b._c", "other._m.e"]


def test_the_source_imports_no_private_names():
    files = {
        ".".join((top, *file.relative_to(folder).with_suffix("").parts)): file
        for top, folder in PACKAGES.items()
        for file in folder.rglob("*.py")
    }
    modules = {name.removesuffix(".__init__") for name in files}
    found = [
        f"{module}: {name}"
        for module, file in files.items()
        for name in private_imports(file.read_text("utf-8"), module.rpartition(".")[0], modules)
        if not (module in HOOKS and name.startswith("jax._src."))
    ]
    assert found == []
