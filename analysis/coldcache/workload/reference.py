"""Checking a workload's result against an independent implementation of its cipher."""

from coldcache.errors import GuestError
from coldcache.workload.spec import Workload


def check_output(workload: Workload, op: str, key: bytes, block: bytes, output: bytes) -> None:
    """Refuses a wrong first block, where the workload names its cipher."""
    if workload.cipher is None:
        return
    expected = _aes(op, key, block)
    if output != expected:
        raise GuestError(
            f"{workload.reference} gave the wrong {'plain' if op == 'decrypt' else 'cipher'}text: "
            f"with key {key.hex()} and input {block.hex()} it gave {output.hex()}, but AES gives "
            f"{expected.hex()}. Check the [{op}] calls' arguments, `result` and the buffer sizes, "
            "or remove `cipher` if the first block is not plain AES."
        )


def _aes(op: str, key: bytes, blocks: bytes) -> bytes:
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    cipher = Cipher(algorithms.AES(key), modes.ECB())
    return (cipher.decryptor() if op == "decrypt" else cipher.encryptor()).update(blocks)
