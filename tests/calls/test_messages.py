"""Are break-evens in bytes, streamed blocks and traffic mixes what plain runs add up to?"""

import numpy as np
import pytest
from helpers import call_workload, cli, names, refusal
from toolchains import engine_options

import coldcache
from coldcache.analyses.breakeven.mix import read_mix

SOURCE = """
static uint32_t tables[8][256] __attribute__((aligned(32)));
static uint32_t step(uint32_t crc) {
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (0xEDB88320 & -(crc & 1));
    return crc;
}
void make_tables(void) {
    for (uint32_t n = 0; n < 8 * 256; n++)
        tables[n / 256][n % 256] = step(n < 256 ? n : tables[n / 256 - 1][n % 256]);
}
void begin(uint32_t* crc) { *crc = ~0u; }
void by_byte(uint32_t* state, const uint8_t* data, size_t size) {
    uint32_t crc = *state;
    while (size--) crc = crc >> 8 ^ tables[0][(crc ^ *data++) & 255];
    *state = crc;
}
void by_word(uint32_t* state, const uint32_t* data, size_t size) {
    uint32_t crc = *state;
    for (; size >= 4; size -= 4) {
        crc ^= *data++;
        crc = tables[3][crc & 255] ^ tables[2][crc >> 8 & 255] ^ tables[1][crc >> 16 & 255] ^
              tables[0][crc >> 24];
    }
    *state = crc;
    by_byte(state, (const uint8_t*)data, size);
}
void copy(volatile uint8_t* to, const uint8_t* from, int n) { while (n--) *to++ = *from++; }
"""
TABLES = """
init = ["make_tables()"]
block_bytes = 64
buffers = { state = 4, data = 256, out = 256 }
[encrypt]
setup = "begin(output)"
block = "by_byte(output, input, 64)"
[calls.byte]
message = "data"
call = "by_byte(state, data, length)"
[calls.word]
message = "data"
call = "by_word(state, data, length)"
[calls.overruns]
message = "data"
call = "copy(out, data, length)"
[calls.grows]
message = ["data", "out"]
call = "copy(out, data, length)"
"""
TRIALS = 8


@pytest.fixture(scope="module")
def crc(tmp_path_factory):
    return call_workload(tmp_path_factory.mktemp("crc"), SOURCE, TABLES)


@pytest.fixture(scope="module")
def found(crc):
    mix = crc.with_name("mix.csv")
    mix.write_text("bytes,weight\n40,7\n576,4\n1500,1\n")
    return coldcache.breakeven(f"{crc}:byte", f"{crc}:word", trials=TRIALS, mix=mix)


def plain_cycles(curve, length):
    subject = coldcache.experiment(curve.experiment, length=length)
    return coldcache.simulate(subject, coldcache.draw_trials(subject, TRIALS)).total().mean()


@pytest.mark.parametrize(
    ("length", "error"), [(1, 0), (67, 0), (767, 0), (1501, 0.005), (9999, 0.005), (70_001, 0.01)]
)
def test_the_curve_is_what_a_message_of_that_length_costs(found, length, error):
    for curve, cycles in zip((found.a, found.b), found.cycles(length), strict=True):
        assert cycles[0] == pytest.approx(plain_cycles(curve, length), rel=error or 1e-12)


def test_the_break_even_is_in_bytes(found):
    assert (found.unit, found.block_bytes) == ("byte", 1)
    assert f"from {found.break_even:,} bytes on" in found.answer()
    for share, is_ahead in ((0.9, False), (1.1, True)):
        length = int(share * found.break_even)
        assert (plain_cycles(found.b, length) < plain_cycles(found.a, length)) == is_ahead


def test_a_mix_is_the_weighted_mean(found):
    a, b = found.cycles([40, 576, 1500])
    shares = np.array([7, 4, 1]) / 12
    assert (found.mix.a_cycles, found.mix.b_cycles) == pytest.approx((a @ shares, b @ shares))
    assert 0 < found.mix.b_wins_share == pytest.approx(shares[b < a].sum())


def test_a_buffer_that_does_not_grow_is_pointed_out(crc):
    result = coldcache.breakeven(f"{crc}:overruns", f"{crc}:grows", trials=2)
    assert any("list that under `message`" in note for note in result.a.notes)
    assert result.b.simulated_blocks > 8192 > result.a.simulated_blocks


@pytest.mark.parametrize("engine", ["builtin", pytest.param("gem5", marks=pytest.mark.slow)])
def test_streaming_misses_each_new_line_and_changes_no_result(crc, engine):
    options = {"cpu": "timing"} if engine == "gem5" else {}
    options |= {"blocks": 40, "start": "warm", **engine_options(engine)}
    reused, streamed = (coldcache.run(crc, message=m, **options) for m in ("reused", "streamed"))
    assert reused.buffers == streamed.buffers
    assert (reused.total.dcache_misses, streamed.total.dcache_misses) == (0, 40 * 64 // 32)


def test_a_streamed_cipher_gives_the_same_blocks_at_new_addresses():
    subject = coldcache.experiment("aes-ttable", phase="block")
    trials = coldcache.draw_trials(subject, 2, blocks=3)
    streamed = coldcache.experiment(subject, message="streamed")
    measured = coldcache.simulate(streamed, trials, events=True)
    assert (measured.outputs == coldcache.simulate(subject, trials).outputs).all()
    for stream in measured.guest.streams.values():
        offsets = measured.events[1]["address"].astype(int) - stream.address
        assert set(offsets[(offsets >= 0) & (offsets < stream.size)] // 16) == {0, 1, 2}


def test_the_streamed_rate_is_that_of_a_far_longer_message(crc):
    curve = coldcache.breakeven(crc, crc, message="streamed", trials=TRIALS).a
    trials = coldcache.draw_trials(curve.experiment, TRIALS, blocks=6000)
    plain = coldcache.simulate(curve.experiment, trials).total().mean()
    assert curve.mean(6000)[0] == pytest.approx(plain, rel=0.003)


def test_a_size_that_is_half_the_traffic_is_no_total(tmp_path):
    (tmp_path / "mix.csv").write_text("bytes,weight\n32,1\n64,2\n96,1\n")
    assert read_mix(tmp_path / "mix.csv").shares.tolist() == [0.25, 0.5, 0.25]


def test_a_mix_of_blocks_rounds_each_message_up(tmp_path):
    (tmp_path / "mix.csv").write_text("bytes,weight\n17,1\n")
    result = cli("breakeven", "aes-compact", "aes-ttable", "--mix", tmp_path / "mix.csv", "--json")
    assert result.json["mix"]["a_cycles"] == pytest.approx(result.json["curves"]["a_cycles"][1])
    assert result.json["mix"]["b_wins_share"] == 0


@pytest.mark.parametrize(
    "saved",
    [
        b"bytes,weight\n64,0.75\n1500,0.25",
        b"\xef\xbb\xbfBytes , Weight\r\n64, 3\r\n\r\n1500 ,1\r\n,\r\n",
        b'weight,name,bytes,\n75%,"small, acks",64,\n25%,full,"1,500",\n',
        b"sep=;\r\nbytes;weight\r\n64;0,75\r\n1.500;0,25\r\n",
        "bytes;weight\n64,0;75 %\n1\u202f500,0;25 %\n".encode(),
        b"bytes;weight\n64;0.75\n1500;0.25\n",
        b"bytes;weight\n64;4,500\n1500;1,5\n",
        b"bytes\tweight\n64\t3.000\n1.500\t1.000\n",  # 1.5 bytes cannot be
        b"bytes,weight\n64.000,0.750\n1500.000,0.250\n",
        b"bytes,weight\n64,4.500\n1500,1.500\n",
        b"bytes,weight,note\n64,3,checksum\n1500,1,the total length with headers\n",
        b'bytes,weight\n64,"3,000"\n1.5E+03,"1,000"\n',
        "bytes\tweight\r\n64\t3\r\n1500\t1\r\n".encode("utf-16"),
    ],
)
def test_a_mix_reads_as_spreadsheets_save_it(tmp_path, saved):
    (tmp_path / "mix.csv").write_bytes(saved)
    sizes, shares = read_mix(tmp_path / "mix.csv")
    assert (sizes.tolist(), shares.tolist()) == ([64, 1500], [0.75, 0.25])


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("size,count\n64,1", "`bytes` and `weight`"),
        ("bytes,weight\n", "a row"),
        ("bytes,weight\n64,1\n1,500,2", "line 3...more cells"),
        ("bytes,weight\n64,1\n0,1", "line 3...1 byte"),
        ("bytes,weight\n6.4,1", "line 2...whole bytes"),
        ("bytes,weight\n64,-1", "line 2...'-1'"),
        ("bytes,weight\n64,nan", "line 2...'nan'"),
        ("bytes,weight\n# a comment\n#N/A,1\n64,1", "line 3...'#N/A'"),
        ("bytes,weight\n64", "line 2...weight"),
        ("bytes,weight\n64,0", "above zero"),
        ("bytes\tweight\n2.000\t3", "line 2...'2.000'...2 or 2000"),
        ("bytes,weight\n64,1\n2.000,3", "line 3...'2.000'...2 or 2000"),
        ("bytes;weight\n64;1,500\n128;7", "line 2...'1,500'...1.5 or 1500"),
        ("bytes;weight\n64;0,5\n128;0.5", "line 3...'0.5'...decimal mark"),
        ("bytes,weight\n10,3\n50,2\n60,5\n30,2.5", "line 4...totals"),
        ("bytes;weight;\n10;3;\n50;2;\n30;2;Mittelwert", "line 4...'Mittelwert'"),
        ("bytes,weight\n10,3\n###,2", "line 3...'###'"),
        ("bytes,weight\n10,70\n50,30%", "line 3...percentage"),
        ("bytes,weight,note\n10,3,ack\n2,048,1", "line 3...comma"),
        ("kind,bytes,weight\na,8,1\nb,9,2\nGrand Total,9,5", "line 4...'Grand Total'"),
        ("bytes,weight\n8,1\n9,2\nSum:,3", "line 4...'Sum:'"),
        ("bytes,weight\n17,3\n8,1\n9,2", "line 2...totals"),
        ("bytes,weight\n10,1\n40,2\n30,3", "line 4...totals"),
        ("bytes,weight\n10,1\n40,2\n90,3", "line 4...totals"),
        ("bytes,weight\n8,33%\n9,33%\n99,33%\n99,100%", "line 5...totals"),
    ],
)
def test_a_wrong_mix_is_named(tmp_path, text, facts):
    (tmp_path / "mix.csv").write_text(text)
    message = refusal("breakeven", "aes-compact", "aes-ttable", "--mix", tmp_path / "mix.csv")
    assert names(message, facts)


@pytest.mark.slow
def test_a_sweep_of_messages_counts_bytes(crc, tmp_path):
    study = tmp_path / "study.toml"
    study.write_text(f'a = "{crc}:byte"\nb = "{crc}:word"\ngrid = {{ start = ["cold", "warm"] }}')
    assert "A: cycles a byte" in cli("sweep", study).out
    assert "break_even (bytes)" in coldcache.sweep(study).plot(kind="lines").axes[0].get_ylabel()
