"""Swapping the code of live functions, which reaches every reference and every decorator."""

import ast
import gc
from contextlib import ExitStack, contextmanager
from importlib import import_module
from types import CodeType, FunctionType
from zlib import crc32


def _walk(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _walk(constant)


def _place(code):
    return code.co_filename, code.co_qualname, code.co_firstlineno


def _compile(source, path):
    return _walk(compile(source, str(path.resolve()), "exec", dont_inherit=True))


class _Prober(ast.NodeTransformer):
    """Has each statement of a function report itself, which is far cheaper than tracing.

    A statement's name holds until its own function is edited.
    """

    def __init__(self, path, names):
        self.path, self.names, self.function = path, names, None

    def visit(self, node):
        if self.function is None:
            if isinstance(node, ast.FunctionDef):
                self.function = node
                self.digest = crc32(ast.dump(node).encode())
                self.generic_visit(node)
                self.function = None
                return node
            return self.generic_visit(node)
        self.generic_visit(node)
        if not isinstance(node, ast.stmt):
            return node
        name = f"{self.path}:{self.digest}:{node.lineno - self.function.lineno}"
        self.names[self.path, node.lineno] = name
        return [*ast.parse(f"_reached({name!r})").body, node]


class Functions:
    def __init__(self, paths):
        modules = {path: import_module(".".join(path.with_suffix("").parts)) for path in paths}
        # Django's start may have frozen them, which hides them from `get_objects`.
        gc.unfreeze()
        objects = gc.get_objects()
        self._live = {_place(each.__code__): each for each in objects if type(each) is FunctionType}
        # What one version of a function has computed must not outlast it.
        self._clearers = [import_module("apps.accounts.baking")._statements.clear] + [
            each.cache_clear
            for module in modules.values()
            for each in vars(module).values()
            if type(each).__name__ == "_lru_cache_wrapper" and each.__module__ == module.__name__
        ]
        # The name of each statement, by its file and line.
        self.statements, self._reached, self._probed = {}, set(), []
        for path, module in modules.items():
            module._reached = self._reached.add
            tree = _Prober(path, self.statements).visit(ast.parse(path.read_text()))
            self._probed += [
                code
                for code in _compile(tree, path)
                if _place(code) in self._live and "<" not in code.co_qualname
            ]

    @contextmanager
    def probed(self):
        """Gives the set that gathers the statements that run."""
        self._reached.clear()
        with self._swapped(self._probed):
            yield self._reached

    def recompiled(self, mutant, source):
        """Gives the mutant's function the body that it has in this source of its file."""
        codes = [
            each for each in _compile(source, mutant.path) if each.co_qualname == mutant.function
        ]
        # Overloads share their name, and the last is the one that runs.
        return self._swapped(codes[-1:])

    @contextmanager
    def _swapped(self, codes):
        with ExitStack() as undo:
            for code in codes:
                function = self._live[_place(code)]
                undo.callback(setattr, function, "__code__", function.__code__)
                # A mutant that drops the only `super()` must still take the same closure.
                function.__code__ = code.replace(co_freevars=function.__code__.co_freevars)
            for clear in self._clearers:
                clear()
                undo.callback(clear)
            yield
