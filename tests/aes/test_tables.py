"""Do the tables have the names, sizes and alignment that the analyses rely on?"""

import pytest

from coldcache.workload.catalog import load_workload
from coldcache.workload.loading import load_image

S_BOXES = {"sbox": 256, "inv_sbox": 256}
LAYOUTS = {
    "aes-compact": S_BOXES,
    "aes-ttable": {**S_BOXES, "enc_table": 1024, "dec_table": 1024},
    "aes-ttable4": {**S_BOXES, "enc_table": 4096, "dec_table": 4096},
    "aes-ttable8": {"sbox": 256}
    | dict.fromkeys(["enc_table", "enc_last_table", "dec_table", "dec_last_table"], 4096),
    "aes-bitsliced": {},
    "aes-esi3sm": {},
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_table_is_aligned_to_its_size(name):
    symbols = load_image(load_workload(name)).symbols
    tables = [symbol for symbol in symbols if not symbol.is_function and symbol.size >= 256]
    assert {table.name: table.size for table in tables} == LAYOUTS[name]
    assert all(table.address % table.size == 0 for table in tables)


def test_tables_hold_the_values_of_fips_197():
    image = load_image(load_workload("aes-ttable"))

    def entry(table, index, size):
        return image.read(image.symbols.resolve(table).address + index * size, size).hex()

    assert (entry("sbox", 0x00, 1), entry("sbox", 0x53, 1)) == ("63", "ed")  # section 5.1.1
    assert entry("inv_sbox", 0xED, 1) == "53"
    # The S-box maps 0x09 to 0x01, so these entries are the first columns of the two matrices.
    assert entry("enc_table", 0x09, 4) == "02010103"
    assert entry("dec_table", 0x7C, 4) == "0e090d0b"
