"""Does a guest learn nothing of the host, and is each use that is not served refused by name?"""

import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import names
from toolchains import program

import coldcache
from coldcache.errors import GuestError

PAGE = "mmap(0, 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)"
SHARED = "mmap(0, 1, 3, MAP_SHARED, file, 0)"
REFUSED = {
    "advice": (f"madvise({PAGE}, 4096, MADV_REMOVE);", "`madvise`...advice 9"),
    "growing": ("mmap(0, 1, 3, MAP_PRIVATE | MAP_GROWSDOWN, 0, 0);", "`mmap2`...flag 0x100"),
    "twice": (f"int file = fileno(tmpfile()); {SHARED}; {SHARED};", "second shared mapping"),
    "store": (f"char* p = {PAGE}; mprotect(p, 1, 1); *p = 1;", "stored...read-only...SIGSEGV"),
    "lease": ("fcntl(0, F_SETLEASE, 0);", "`fcntl64`...command 1024"),
    "direct": ('open("/dev/null", O_DIRECT);', "`openat`...flag 0x10000"),
    "device": ('creat("/dev/tty", 0);', "'/dev/tty'...not modelled"),
    "listing": ('readdir(opendir("."));', "list a folder...--read"),
    "seccomp": ("prctl(PR_SET_SECCOMP, 1);", "`prctl`...option 22"),
    "limit": ("setrlimit(RLIMIT_CPU, &(struct rlimit){1, 1});", "RLIMIT_CPU"),
    "handler": ("signal(SIGUSR1, exit); raise(SIGUSR1);", "SIGUSR1...handlers"),
    "parent": ("kill(getppid(), SIGTERM);", "`kill`...another process"),
    "forever": ("poll(0, 0, -1);", "waits with no time limit"),
}
HEADERS = "dirent fcntl poll signal stdio stdlib string unistd"
HEADERS += " sys/mman sys/prctl sys/resource sys/stat"
TASKS = {name: body for name, (body, _) in REFUSED.items()} | {
    "show": """for (int i = 2; i < count; i++) {
        char text[9] = "none";
        if (!strncmp(words[i], "rm ", 3)) {
            unlink(words[i] + 3);
            mkdir(words[i] + 3, 0);
            continue;
        }
        read(open(words[i], O_RDONLY), text, 8);
        printf("%s ", text);
    }""",
    "describe": """struct stat s;
        for (int i = 2; i < count; i++) {
            char* whole = realpath(words[i], 0);
            if (whole && !stat(whole, &s)) {
                printf("%s %o %lu %ld %u\\n", whole, s.st_mode, s.st_ino, s.st_mtime, s.st_uid);
            }
        }""",
    "ask": """for (int number; printf("Next? "), fflush(stdout), scanf("%d", &number) == 1;) {
            printf("Twice is %d. ", 2 * number);
        }""",
}


@pytest.fixture(scope="module")
def elf(tmp_path_factory):
    source = "#define _GNU_SOURCE\n" + "".join(f"#include <{name}.h>\n" for name in HEADERS.split())
    tasks = "".join(f'if (!strcmp(words[1], "{name}")) {{ {TASKS[name]} }}\n' for name in TASKS)
    source += f"int main(int count, char** words) {{ {tasks} }}"
    return program(tmp_path_factory.mktemp("guards"), source, "glibc", "-s")


def printed(elf, *arguments, **options):
    return coldcache.profile(elf, arguments, machine="xscale", **options).stdout.decode()


@pytest.mark.parametrize("name", REFUSED)
def test_a_use_that_is_not_served_is_named(elf, name):
    with pytest.raises(GuestError) as caught:
        printed(elf, name)
    assert names(str(caught.value), REFUSED[name][1])


def test_no_path_leads_out_of_what_was_granted(elf, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("open", "closed"):
        Path(folder, "below").mkdir(parents=True)
        Path(folder, "file").write_text(folder)
    links = {"open/out": "../closed", "open/deep": "../closed/below", "open/loop": "loop"}
    links |= {"open/whole": tmp_path / "closed/file", "closed/loop": "loop", "alias": "open"}
    for name, target in links.items():
        Path(name).symlink_to(target)
    outside = ["open/out/file", "open/whole", "open/deep/../file", "open/../closed/file"]
    outside += [f"{way}/../out/file" for way in ("open/loop", "open/none", "open/file")]
    outside += ["closed/loop/../../open/out/file", "/proc/self/cwd/closed/file"]
    # To the guest, this link is then a folder. To the host, it is still a link.
    replaced = ["rm open/out", "open/out/file"]
    inside = ["alias/file", "open/below/../file", "closed/../open/file", f"{tmp_path}/open/file"]
    found = printed(elf, "show", *outside, *replaced, *inside, read="alias").split()
    assert found == ["none"] * (len(outside) + 1) + ["open"] * len(inside)


def test_no_output_replaces_a_file_that_it_read_from_a_granted_folder(elf, tmp_path):
    (file := tmp_path / "script").write_text("mine")
    with pytest.raises(coldcache.InputError, match="an input"):
        printed(elf, "show", str(file), read=tmp_path, callgrind=file)
    assert file.read_text() == "mine"


def test_it_sees_the_same_wherever_it_runs(elf, tmp_path, monkeypatch):
    seen = set()
    for index, top in enumerate([tmp_path / "one", tmp_path / "another/deeper/folder"]):
        (top / "here").mkdir(parents=True)
        (top / "data").write_text("same")
        (top / "data").chmod(0o600 + index)
        if index:
            (top / "here/private").mkdir()
        monkeypatch.chdir(top / "here")
        seen.add(printed(elf, "describe", ".", "private", "../data", read="../data"))
    (text,) = seen
    assert [line.split()[0] for line in text.splitlines()] == ["/~3/~2/~1/~0", "/~3/~2/~1/data"]


def start(elf, task, **streams):
    command = [sys.executable, "-P", "-m", "coldcache", "profile", elf, task, "--machine", "xscale"]
    # A shell's background job, as a test run may be, starts with Ctrl-C ignored.
    return subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **streams
    )


def read_until(source, wanted):
    seen = b""
    while wanted not in seen:
        seen += (more := os.read(source, 4096))
        assert more, seen
    return seen


def test_on_a_terminal_each_line_is_answered_and_ctrl_c_ends_it(elf):
    ours, theirs = pty.openpty()
    with start(elf, "ask", stdin=theirs, stdout=theirs, stderr=theirs) as running:
        os.close(theirs)
        try:
            read_until(ours, b"Next? ")
            os.write(ours, b"21\n")
            assert b"\x1b" not in read_until(ours, b"Twice is 42. Next? ")  # no progress bar
            running.send_signal(signal.SIGINT)
            assert running.wait(60) == 130
        finally:
            running.kill()
            os.close(ours)


def test_through_pipes_it_converses_and_prints_nothing_twice(elf):
    with start(
        elf, "ask", **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    ) as running:
        seen = read_until(running.stdout.fileno(), b"Next? ")
        os.write(running.stdin.fileno(), b"4\n")
        seen += read_until(running.stdout.fileno(), b"Twice is 8. Next? ")
        rest, notes = running.communicate()
    assert (seen + rest).count(b"Next?") == 2 and b"exit status 0" in rest
    assert b"input paused" in notes
