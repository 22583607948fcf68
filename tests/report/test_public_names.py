import ast
import inspect
import pkgutil

import bugstudy


def test_every_public_name_loads_and_has_a_docstring():
    assert [name for name in bugstudy.__all__ if not getattr(bugstudy, name).__doc__] == []


def test_type_checkers_see_the_names_that_load_lazily():
    tree = ast.parse(inspect.getsource(bugstudy))
    imported = {
        alias.name: node.module.removeprefix("bugstudy.")
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module.startswith("bugstudy.")
        for alias in node.names
    }
    assert imported == bugstudy._HOME_OF
    assert sorted(imported) == sorted(bugstudy.__all__)


def test_no_public_name_is_shadowed_by_a_module():
    assert not {m.name for m in pkgutil.iter_modules(bugstudy.__path__)} & set(bugstudy.__all__)
