"""Guessing a workload file for an ELF, from its functions' names and parameters."""

import itertools
import json
import re
from collections.abc import Sequence

from coldcache.workload.calls import Call, is_name
from coldcache.workload.image import Image
from coldcache.workload.signatures import Parameter, parameters_of
from coldcache.workload.spec import Operation
from coldcache.workload.symbols import Symbol

_CONTEXT_BYTES = 8192  # Enough for Blowfish and Twofish, whose contexts hold their S-boxes.
_IV_BYTES = 64

_SETUP = re.compile(r"init|setup|set_?key|key_?(sched|exp|set)|expand|schedule|_key$", re.I)
_DIRECTIONS = {
    "encrypt": re.compile(r"encrypt|encipher|enc(?![a-z])", re.I),
    "decrypt": re.compile(r"decrypt|decipher|dec(?![a-z])|inv(erse)?(?![a-z])|invcipher", re.I),
}
_EITHER_DIRECTION = re.compile(r"crypt|cipher|block", re.I)
_WORD = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z0-9]+")
_AES = re.compile(r"aes|rijndael", re.I)
_MODES = re.compile(r"cbc|ctr|cfb|ofb|xts|gcm|ccm|mac|internal", re.I)

# What a parameter of such a name is given. The first match wins.
_POINTER_ROLES = {
    "ctx": r"ctx|context|sched|round|expanded|sub_?key|^(rk|ks|skey|w)$",
    "key": r"key|^k$",
    "iv": r"^iv|nonce",
    "output": r"out|dst|dest",
    "input": r"^in|src|source",
}
_INTEGER_ROLES = {
    "key_bits": r"bits",
    "key_bytes": r"key|^k_?(len|size)",
    "block_bytes": r"len|size|bytes",
}
_USUAL_SETUP = ("ctx", "key", "key_bytes")
_USUAL_BLOCK = ("ctx", "input", "output")


def draft_workload(image: Image, functions: Sequence[Symbol], elf_path: str) -> str:
    """A workload file that calls the likeliest of `functions`."""
    usable = [symbol for symbol in functions if is_name(symbol.name)]
    drafter = _Drafter(image)
    operations: dict[str, list[str]] = {}
    names: list[str] = []
    for op in _DIRECTIONS:
        if pair := _likeliest_pair(op, usable, like=names[0] if names else ""):
            operations[op] = drafter.operation(*pair)
            names.append(pair[1].name)
    if not operations:
        operations["encrypt"] = [
            "# No function's name says that it encrypts. Put yours here.",
            *_operation_lines(
                Operation(Call("set_key", _USUAL_SETUP), Call("encrypt", _USUAL_BLOCK), "output")
            ),
        ]
        drafter.buffers["ctx"] = _CONTEXT_BYTES
    is_aes = any(_AES.search(name) for name in names)
    buffers = ", ".join(f"{name} = {size}" for name, size in drafter.buffers.items())
    lines = [
        "# A guess. Check the sizes, and each call against its function's prototype.",
        f"elf = {_quoted(elf_path)}",
        'cipher = "aes"' if is_aes else '# cipher = "aes"  # checks the result, if it is AES',
        "key_bytes = 16",
        "block_bytes = 16",
        f"buffers = {{ {buffers} }}",
    ]
    if constructors := [s for s in image.constructors if is_name(s.name)]:
        calls = ", ".join(_quoted(f"{image.symbols.spelling(s)}()") for s in constructors)
        lines.append(f"# init = [{calls}]  # constructors, which do not run by themselves")
    for op, table in operations.items():
        lines += ["", f"[{op}]", *table]
    return "\n".join(lines) + "\n"


def _likeliest_pair(
    op: str, functions: Sequence[Symbol], like: str
) -> tuple[Symbol | None, Symbol] | None:
    """A key set-up and a block function for `op`, named most like each other and like `like`."""
    own = _DIRECTIONS[op]
    other = _DIRECTIONS["decrypt" if op == "encrypt" else "encrypt"]
    eligible = [symbol for symbol in functions if not other.search(symbol.name)]
    setups = [symbol for symbol in eligible if _SETUP.search(symbol.name)]
    blocks = [symbol for symbol in eligible if not _SETUP.search(symbol.name)]
    named = [symbol for symbol in blocks if own.search(symbol.name)]
    if op == "encrypt" and not named:
        named = [s for s in blocks if _EITHER_DIRECTION.search(s.name) and s.name[0] != "_"]

    def merit(block: Symbol) -> tuple[int, ...]:
        return (
            not block.is_local and not block.name.startswith("_"),
            _shared_words(block.name, like),
            bool(_AES.search(block.name)),
            not _MODES.search(block.name),
            -len(block.name),
        )

    block = max(named, key=merit, default=None)
    if block is None:
        return None

    def fit(setup: Symbol) -> tuple[int, ...]:
        related = _shared_words(setup.name, block.name), "key" in setup.name.lower()
        return *related, not setup.is_local, bool(own.search(setup.name)), -len(setup.name)

    setup = max(setups, key=fit, default=None)
    return setup if setup and any(fit(setup)[:2]) else None, block


def _shared_words(left: str, right: str) -> int:
    """How many words two names begin with alike."""
    pairs = zip(_WORD.findall(left), _WORD.findall(right), strict=False)
    return len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)))


class _Drafter:
    """Writes calls, and collects the buffers that they need."""

    def __init__(self, image: Image) -> None:
        self._image = image
        self.buffers: dict[str, int] = {}

    def operation(self, setup: Symbol | None, block: Symbol) -> list[str]:
        signatures = {s: parameters_of(self._image, s) for s in (setup, block) if s}
        block_call = self._call(block, signatures[block], _USUAL_BLOCK)
        setup_call = self._call(setup, signatures[setup], _USUAL_SETUP) if setup else None
        result = "output" if "output" in block_call.arguments else "input"
        remarks = [_remark(symbol, parameters) for symbol, parameters in signatures.items()]
        return [*remarks, *_operation_lines(Operation(setup_call, block_call, result))]

    def _call(
        self, function: Symbol, parameters: list[Parameter] | None, usual: tuple[str, ...]
    ) -> Call:
        name = self._image.symbols.spelling(function)
        if parameters is None:
            self.buffers["ctx"] = max(self.buffers.get("ctx", 0), _CONTEXT_BYTES)
            return Call(name, usual)
        arguments: list[int | str] = []
        for parameter in parameters:
            if parameter.is_pointer:
                arguments.append(self._buffer(parameter, usual, taken=arguments))
            else:
                role = _role(parameter, _INTEGER_ROLES)
                is_setup = usual == _USUAL_SETUP
                arguments.append("key_bytes" if is_setup and role == "block_bytes" else role or 0)
        return Call(name, tuple(arguments))

    def _buffer(self, pointer: Parameter, usual: Sequence[str], taken: Sequence[int | str]) -> str:
        role = "ctx" if pointer.record_bytes else _role(pointer, _POINTER_ROLES)
        if role is None and usual == _USUAL_SETUP:
            role = "key" if pointer.is_read_only else "ctx"
        elif role is None:
            role = "output" if "input" in taken and not pointer.is_read_only else "input"
        if role == "ctx":
            size = pointer.record_bytes or _CONTEXT_BYTES
            self.buffers[role] = max(self.buffers.get(role, 0), size)
        elif role == "iv":
            self.buffers[role] = _IV_BYTES
        return role


def _role(parameter: Parameter, roles: dict[str, str]) -> str | None:
    return next(
        (role for role, name in roles.items() if re.search(name, parameter.name, re.I)), None
    )


def _remark(function: Symbol, parameters: list[Parameter] | None) -> str:
    if parameters is None:
        return f"# {function.name} has no debug information: these are only the usual arguments."
    names = [parameter.name if is_name(parameter.name) else "?" for parameter in parameters]
    return f"# {function.name} takes ({', '.join(names)})."


def _operation_lines(operation: Operation) -> list[str]:
    lines = [f"setup = {_quoted(str(operation.setup))}"] if operation.setup else []
    return [*lines, f"block = {_quoted(str(operation.block))}", f'result = "{operation.result}"']


def _quoted(text: str) -> str:
    """A TOML string, which escapes as JSON does, and also the delete character."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
