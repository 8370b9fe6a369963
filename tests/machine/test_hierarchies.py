"""Is a memory system that cannot be, or a field that would do nothing, refused by name?"""

import pytest
from helpers import names, refusal

L2 = "l2.size=64k l2.ways=4"


@pytest.mark.parametrize(
    ("fields", "facts"),
    [
        (f"{L2} l2.line_bytes=16", "l2.line_bytes...icache.line_bytes"),
        (f"{L2} dcache.line_bytes=64", "l2.line_bytes...dcache.line_bytes"),
        (f"{L2} dcache.size=0", "l2.size...dcache.size"),
        ("l2.size=1000 l2.ways=4", "l2.size...l2.ways...line_bytes"),
        ("l2.size=64k", "l2...ways"),
        ("l2.hit_cycles=3", "l2.hit_cycles...l2.size"),
        ("dcache.line_bytes=48", "dcache.line_bytes...power of two"),
        ("dcache.line_bytes=512", "dcache.size...dcache.ways...dcache.line_bytes"),
        ("dcache.partition_ways=32", "dcache.partition_ways...dcache.ways"),
        ("dcache.rekey_accesses=10", "dcache.rekey_accesses...dcache.index"),
        ("dcache.index=skewed dcache.policy=plru", "dcache.policy...dcache.index"),
        ("dcache.prefetch=nextline", "dcache.prefetch...next-line"),
        ("dtlb.miss_cycles=9", "dtlb.miss_cycles...dtlb.entries"),
        ("memory.fill_buffers=2", "memory.fill_buffers...memory.fill"),
    ],
)
def test_refused(fields, facts):
    flags = [word for field in fields.split() for word in ("--set", field)]
    assert names(refusal("run", "aes-ttable", *flags), facts)


def test_a_keyed_cache_cannot_lock():
    arguments = ("--machine", "xscale", "--lock", "enc_table", "--set", "dcache.index=keyed")
    assert names(refusal("run", "aes-ttable", *arguments), "--lock...dcache.index")
