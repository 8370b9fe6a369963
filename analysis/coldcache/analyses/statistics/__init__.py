"""The statistics of leakage tests. Nothing here knows of caches or ciphers."""
