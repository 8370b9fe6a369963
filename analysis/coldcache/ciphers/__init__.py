"""What is known of particular ciphers. A workload file names one under `cipher`."""

from coldcache.ciphers.aes import Aes
from coldcache.ciphers.cipher import Cipher

CIPHERS: dict[str, Cipher] = {"aes": Aes()}
