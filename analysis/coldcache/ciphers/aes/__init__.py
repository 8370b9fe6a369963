"""AES: its sizes, a reference, and what standard attacks recover of its key."""

from collections.abc import Sequence

from coldcache.ciphers.aes.attacks import Attacks
from coldcache.ciphers.aes.round_keys import BLOCK_BYTES
from coldcache.ciphers.cipher import Victim
from coldcache.ciphers.key_curve import KeyCurve


class Aes:
    title = "AES"
    alternatives: tuple[str, ...] = ("aes-compact", "aes-bitsliced")

    def check_sizes(self, key_bytes: Sequence[int], block_bytes: int) -> None:
        if not set(key_bytes) <= {16, 24, 32}:
            raise ValueError("key_bytes must be 16, 24 or 32 for AES")
        if block_bytes % BLOCK_BYTES:
            raise ValueError("block_bytes must be a multiple of 16 for AES")

    def reference(self, op: str, key: bytes, blocks: bytes) -> bytes:
        from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

        cipher = Cipher(algorithms.AES(key), modes.ECB())
        return (cipher.decryptor() if op == "decrypt" else cipher.encryptor()).update(blocks)

    def key_curves(
        self, victim: Victim, observers: Sequence[str], traces: int
    ) -> dict[str, list[KeyCurve]]:
        attacks = Attacks(victim, self.reference, traces)
        return {name: curves for name in observers if (curves := attacks.by_observer(name))}
