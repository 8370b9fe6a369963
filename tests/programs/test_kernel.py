"""Does a whole program run as it does on QEMU, and reach nothing of the host's but what it may?"""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from helpers import cli, names, refusal
from toolchains import program, require, tool

import coldcache

LIBRARIES = ["glibc", "newlib", "musl"]
HEADERS = "".join(f"#include <{name}.h>\n" for name in ("stdio", "stdlib", "time", "unistd"))


def profile(elf, *arguments, **options):
    return coldcache.profile(elf, arguments, machine="xscale", **options)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("library", LIBRARIES)
def test_output_and_status_equal_qemus(tmp_path, library):
    elf = program(tmp_path, Path(__file__).with_name("library.c").read_text(), library)
    Path("data.txt").write_text("first\nsecond\nend\n")
    arguments, typed = ["data.txt", "-x"], b"typed\nlines"
    found = profile(elf, *arguments, stdin=typed, read="data.txt")
    qemu = subprocess.run([require("qemu-arm"), elf, *arguments], input=typed, capture_output=True)
    assert qemu.returncode == 42
    assert (found.stdout, found.stderr, found.exit_status) == (qemu.stdout, qemu.stderr, 42)


@pytest.mark.parametrize("library", LIBRARIES)
def test_it_reads_only_what_is_named_and_writes_nothing(tmp_path, library):
    source = """int main(int count, char** names) {
        for (int i = 1; i < count; i++) putchar(fopen(names[i], "r") ? 'y' : 'n');
        for (int i = 1; i < count; i++) {
            FILE* file = fopen(names[i], "w");
            fputs("changed", file);
            fclose(file);
            remove(names[i]);
        }
    }"""
    elf = program(tmp_path, HEADERS + source, library)
    Path("shown").mkdir()
    for name in ("one", "two words", "shown/inner"):
        Path(name).write_text("kept")
    Path("shown/link").symlink_to(tmp_path / "two words")
    asked = ["./one", "two words", "shown/inner", "shown/link", "shown/../two words", "new"]
    found = profile(elf, *asked, read=["one", "shown"])
    assert found.stdout == b"ynynnn"
    assert any("'two words'" in note and "--read" in note for note in found.notes)
    assert [Path(name).read_text() for name in asked[:-1]] == ["kept"] * 5
    assert not Path("new").exists()


@pytest.mark.parametrize("library", ["glibc", "musl"])
def test_each_everyday_call_answers_as_on_qemu(tmp_path, monkeypatch, library):
    source = Path(__file__).with_name("calls.c").read_text()
    elf = program(tmp_path, source, library, "-D_FILE_OFFSET_BITS=64")
    Path("home").mkdir()
    monkeypatch.chdir("home")
    Path("data").write_text("0123456789")
    Path("link").symlink_to("data")
    Path("loop").symlink_to("loop")
    found = profile(elf, stdin=b"typed text", read=".")
    assert sorted(os.listdir()) == ["data", "link", "loop"]  # noqa: PTH208
    command = [require("qemu-arm"), "-cpu", "pxa270", elf]
    qemu = subprocess.run(command, input=b"typed text", capture_output=True)
    assert (qemu.returncode, found.exit_status) == (-signal.SIGTERM, 128 + signal.SIGTERM)
    assert found.stdout.decode().splitlines() == qemu.stdout.decode().splitlines()
    assert found.stderr == qemu.stderr


def test_time_is_cycles_and_randomness_is_the_seeds(tmp_path):
    source = """#include <sys/random.h>
    int main() {
        unsigned drawn[2];
        getrandom(drawn, 4, 0);
        fread(drawn + 1, 4, 1, fopen("/dev/urandom", "r"));
        for (volatile int turn = 0; turn < 500000; turn++) {}
        printf("%ld %u %u", clock(), drawn[0], drawn[1]);
    }"""
    elf = program(tmp_path, HEADERS + source)
    first, again, other = (
        profile(elf),
        profile(elf),
        profile(elf, seed=1, set=["core.clock_mhz=50"]),
    )
    assert first.to_dict() == again.to_dict()
    for found, megahertz in ((first, 200), (other, 50)):
        microseconds = int(found.stdout.split()[0])
        assert microseconds * megahertz == pytest.approx(found.total["cycles"], rel=0.01)
    assert len({*first.stdout.split()[1:], *other.stdout.split()[1:]}) == 4


def test_a_stripped_program_runs_and_an_abort_is_its_status(tmp_path):
    elf = program(tmp_path, HEADERS + "int main() { abort(); }", "glibc", "-s")
    found = cli("profile", elf, "--machine", "xscale", "--json")
    assert (found.code, found.json["exit_status"]) == (0, 134)
    assert "SIGABRT" in found.err


def test_a_position_independent_program_relocates_itself(tmp_path):
    source = """const char* volatile text = "moved\\n";
    extern char __ehdr_start[] __attribute__((visibility("hidden")));
    void _start(void) {
        register long r0 asm("r0") = text > __ehdr_start, r7 asm("r7") = 1;
        asm volatile("svc 0" :: "r"(r0), "r"(r7));
    }"""
    Path("pie.c").write_text(source)
    flags = ["-O2", "-fPIE", "-nostdlib", "-static-pie", "-Wl,--no-dynamic-linker"]
    tool("arm-linux-gnueabi-gcc", *flags, "pie.c", "-o", "pie")
    assert profile("pie").exit_status == 0  # the loader has left its pointer as it was


FAILURES = {
    "runaway": ("for (;;) {}", "4,000,000 instructions...--max-instructions"),
    "polling": ("for (;;) clock();", "4,000,000 instructions"),
    "heap": ("for (;;) sink = malloc(5000);", "heap is exhausted...1 MiB...--heap"),
    "block": ("sink = malloc(50 << 20);", "heap is exhausted"),
    "stack": ("deep(0);", "stack...8 MiB"),
    "frame": ("volatile char big[40 << 20]; big[0] = 1;", "stack...8 MiB"),
    "output": ("static char big[1 << 20]; for (;;) write(1, big, sizeof big);", "output...16 MiB"),
}


@pytest.fixture(scope="module", params=LIBRARIES)
def failing(request, tmp_path_factory):
    source = """#include <string.h>
    void* volatile sink;
    int deep(int n) { volatile char frame[4000]; frame[0] = n; return deep(n + 1) + frame[0]; }"""
    source += "".join(
        f"__attribute__((noinline)) void {name}(void) {{ {body} }}\n"
        for name, (body, _) in FAILURES.items()
    )
    calls = "".join(f'if (!strcmp(words[1], "{name}")) {name}();\n' for name in FAILURES)
    source += f"int main(int count, char** words) {{ {calls} }}"
    return program(tmp_path_factory.mktemp("failing"), HEADERS + source, request.param)


@pytest.mark.parametrize("name", FAILURES)
def test_each_limit_is_named(failing, name):
    limits = ["--max-instructions", 4_000_000, "--heap", "1m"]
    message = refusal("profile", failing, "--machine", "xscale", *limits, "--", name)
    assert names(message, FAILURES[name][1])


def test_an_unsupported_call_is_named_with_its_callers(tmp_path):
    source = """__attribute__((noinline)) int split(void) { return fork() + 1; }
    int main() { return split() + 1; }"""
    message = refusal("profile", program(tmp_path, HEADERS + source), "--machine", "xscale")
    assert names(message, "`clone`...fork...called from split, called from main")


def test_gem5_refuses_a_program_by_name(tmp_path):
    message = refusal("profile", program(tmp_path, "int main() {}"), "--engine", "gem5")
    assert names(message, "gem5 cannot run a whole program...strongarm.py")


@pytest.mark.slow
def test_a_program_that_reads_a_secret_gets_a_verdict(tmp_path):
    source = """const char table[256] = {1};
    int main(int count, char** words) { return table[getchar() & atoi(words[1])] & 2; }"""
    program(tmp_path, HEADERS + source)
    call = 'secret = "key"\nstdin = "key"\ncall = "_start()"\nreturns = 0\narguments'
    Path("w.toml").write_text(
        'elf = "glibc"\nmachine = "xscale"\nbuffers = { key = 1 }\n'
        f'[calls.leaks]\n{call} = "255"\n[calls.clean]\n{call} = "0"'
    )
    options = {"trials": 100, "observers": "address", "start": "warm"}
    assert coldcache.leak("w.toml:clean", **options).verdict == "none-seen"
    assert [each.symbol for each in coldcache.leak("w.toml:leaks", **options).findings] == ["table"]
