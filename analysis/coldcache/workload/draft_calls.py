"""Guessing [calls.NAME] tables, for functions that are no block cipher's."""

import re
from collections.abc import Sequence

from coldcache.program.image import Image
from coldcache.program.ownership import is_own_function
from coldcache.program.signatures import Parameter, parameters_of
from coldcache.program.symbols import Symbol
from coldcache.workload.calls import IDENTIFIER, FunctionCall
from coldcache.workload.spec import LENGTH

NO_CIPHER = re.compile(
    r"hash|(?<![a-z])sha(?!r)|blake|md5|mac(?!h)|poly1305|sign(?!a|ed)|verify|kem|scalar|25519|crc|"
    r"digest|checksum|keypair|ecdh|rsa|aead|box(?!_?t)|exchange",
    re.I,
)

_MOST_CALLS = 6
_SECRET = re.compile(r"(?<!pub)(?<!pub_)(?<!public_)key|secret|priv|scalar|seed|pass|^s?k$", re.I)
_SIZE = re.compile(r"len|size|bytes|sz$|^n$|count", re.I)
_HELPER = re.compile(r"init|update|final|free|clear|wipe|^main$|^_", re.I)
_INPUT_BYTES, _OUTPUT_BYTES = 32, 256


def own_functions(image: Image, functions: Sequence[Symbol]) -> Sequence[Symbol]:
    """Those that were written for this program, where debug information tells them apart."""
    return [each for each in functions if is_own_function(image, each)] or functions


class CallDrafter:
    """Writes tables, and collects the buffers that they need."""

    def __init__(self, image: Image) -> None:
        self._image = image
        self.buffers: dict[str, int] = {}

    def tables(self, functions: Sequence[Symbol]) -> dict[str, list[str]]:
        """For the likeliest few, by the table's name."""

        def merit(function: Symbol) -> tuple[bool, ...]:
            is_helper = function.is_local or bool(_HELPER.search(function.name))
            return is_helper, not NO_CIPHER.search(function.name)

        ranked = sorted(functions, key=merit)
        chosen = [each for each in ranked if merit(each) == merit(ranked[0])][:_MOST_CALLS]
        return {re.sub(r"\W", "_", each.name, flags=re.A): self._table(each) for each in chosen}

    def _table(self, function: Symbol) -> list[str]:
        parameters = parameters_of(self._image, function)
        spelling = self._image.symbols.spelling(function)
        if parameters is None:
            remark = (
                f"# {function.name} has no parameters, or no debug information that gives them."
            )
            return [remark, f'call = "{spelling}()"']
        names = [self._name(each, index) for index, each in enumerate(parameters)]
        arguments: list[int | str] = []
        roles: dict[str, list[str]] = {"message": [], "secret": [], "random": []}
        for index, (name, each) in enumerate(zip(names, parameters, strict=True)):
            if each.is_pointer:
                arguments.append(name)
                usual = _INPUT_BYTES if each.is_read_only or _SECRET.search(name) else _OUTPUT_BYTES
                self.buffers[name] = max(self.buffers.get(name, 0), each.record_bytes or usual)
                if _SECRET.search(name) and (each.is_read_only or not roles["secret"]):
                    roles["secret"].append(name)
                elif each.is_read_only:
                    roles["random"].append(name)
                continue
            value = self._integer(each, names[index - 1] if index else "", roles)
            padding = [0] * (len(arguments) % 2)  # two words start at an even argument
            arguments += [*padding, value, 0] if each.is_wide else [value]
        lines = [f"# {function.name} takes ({', '.join(names)})."]
        for key, buffers in roles.items():
            quoted = ", ".join(f'"{name}"' for name in buffers)
            lines += [f"{key} = {quoted if key == 'message' else f'[{quoted}]'}"] * bool(buffers)
        lines += ["# secret = []  # what must not leak, for `leak`"] * (not roles["secret"])
        lines.append(f'call = "{FunctionCall(spelling, tuple(arguments))}"')
        return [*lines, "# returns = 0  # or what else means success, so that no error path passes"]

    def _integer(self, parameter: Parameter, before: str, roles: dict[str, list[str]]) -> int | str:
        """A size is that of the buffer before it. Others get 1, as 0 might do nothing."""
        if not _SIZE.search(parameter.name) or before not in self.buffers:
            return _INPUT_BYTES if _SIZE.search(parameter.name) else 1
        if before in roles["random"] and not roles["message"]:
            roles["random"].remove(before)
            roles["message"].append(before)
            return LENGTH
        return _INPUT_BYTES

    @staticmethod
    def _name(parameter: Parameter, index: int) -> str:
        is_usable = re.fullmatch(IDENTIFIER, parameter.name, re.A) and parameter.name != "NULL"
        is_taken = parameter.is_pointer and parameter.name.lower() == LENGTH
        return parameter.name if is_usable and not is_taken else f"argument{index}"
