// Makes everyday Linux calls, rightly and wrongly, and prints each answer on a line of its own.
// It starts in a folder that holds only the file `data`, `link` to that, and the link `loop`.
// NOLINTBEGIN(clang-analyzer-unix.StdCLibraryFunctions, clang-analyzer-unix.Stream): on purpose
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { kPage = 4096, kReadWrite = PROT_READ | PROT_WRITE, kPrivate = MAP_PRIVATE | MAP_ANONYMOUS };

static char text[kPage];
static struct stat status;

static void show(const char* call, long answer) {
    printf("%s = %ld, errno %d\n", call, answer, answer == -1 ? errno : 0);
}

#define SHOW(call) show(#call, (long)(call))

static void show_content(int file) {
    const long size = pread(file, text, sizeof text, 0);
    for (long index = 0; index < size; ++index) {
        putchar(text[index] ? text[index] : '0');
    }
    printf(" (%ld)\n", size);
}

static long mode_of(const char* path) {
    return lstat(path, &status) ? -1 : (long)status.st_mode;
}

static void contents(void) {
    const int file = creat("made", 0666), reader = open("made", O_RDONLY);
    struct iovec parts[] = {{text, 2}, {text + 10, 3}};
    SHOW(write(file, "abcdef", 6));
    SHOW(pwrite(file, "XY", 2, 8));
    SHOW(lseek(file, 0, SEEK_CUR));
    show_content(reader);
    SHOW(read(file, text, 1));
    SHOW(write(reader, text, 1));
    SHOW(pread(reader, text, 1, 1LL << 32));
    SHOW(pread(reader, text, 1, -1));
    SHOW(pwrite(1, text, 1, 0));
    SHOW(syscall(SYS_read, reader, 16, 1));
    SHOW(readv(reader, parts, 2));
    SHOW(preadv(reader, parts, 2, 1) + text[10]);
    SHOW(pwritev(file, parts, 2, 12));
    SHOW(lseek(reader, -1, SEEK_SET));
    SHOW(lseek(reader, 1, SEEK_HOLE));
    SHOW(lseek(reader, 99, SEEK_DATA));
    SHOW(lseek(reader, 0, 9));
    SHOW(ftruncate(reader, 1));
    SHOW(ftruncate(file, 3));
    SHOW(truncate("made", 4));
    SHOW(posix_fallocate(file, 2, 4));
    SHOW(posix_fadvise(file, 0, 0, POSIX_FADV_SEQUENTIAL));
    SHOW(fsync(file));
    SHOW(fsync(1));
    SHOW(fsync(99));
    off_t offset = 1;
    SHOW(sendfile(file, open("data", O_RDONLY), &offset, 3));
    SHOW(offset);
    SHOW(copy_file_range(open("data", O_RDONLY), NULL, file, NULL, 2, 0));
    SHOW(pwrite(open("made", O_WRONLY | O_APPEND), "end", 3, 0));
    show_content(reader);
    const int before = open("data", O_RDONLY);
    SHOW(write(open("link", O_WRONLY), "D", 1));
    show_content(before);
    SHOW(read(open("/dev/zero", O_RDONLY), text, 9) + text[0]);
    SHOW(write(open("/dev/null", O_WRONLY), text, 9));
    SHOW(read(open("/dev/null", O_RDONLY), text, 9));
    SHOW(write(open("/dev/stderr", O_WRONLY), "to stderr", 9));
    SHOW(read(open("/dev/stdin", O_RDONLY), text, 2));
    SHOW(readv(0, parts, 2) + text[10]);
}

static void descriptors(void) {
    const int file = open("data", O_RDWR | O_APPEND | O_CLOEXEC), other = open("data", O_RDONLY);
    const int shown = O_ACCMODE | O_APPEND | O_NONBLOCK;
    struct flock lock = {.l_type = F_WRLCK};
    int left = 0;
    SHOW(fcntl(file, F_GETFL) & shown);
    SHOW(fcntl(file, F_SETFL, O_NONBLOCK));
    SHOW(fcntl(dup(file), F_GETFL) & shown);
    SHOW(fcntl(1, F_GETFL) & shown);
    SHOW(fcntl(file, F_GETFD));
    SHOW(fcntl(file, F_DUPFD, 50));
    SHOW(fcntl(50, F_GETFD));
    SHOW(fcntl(file, F_DUPFD_CLOEXEC, 50));
    SHOW(fcntl(51, F_GETFD));
    SHOW(dup2(file, 51));
    SHOW(fcntl(51, F_GETFD));
    SHOW(dup2(99, 99));
    SHOW(dup3(51, 51, 0));
    SHOW(fcntl(99, F_GETFD));
    SHOW(fcntl(file, F_SETLK, &lock));
    SHOW(fcntl(other, F_SETLK, &lock));
    SHOW(fcntl(file, F_GETLK, &lock));
    SHOW(lock.l_type);
    SHOW(flock(file, LOCK_EX));
    SHOW(flock(other, LOCK_SH | LOCK_NB));
    SHOW(flock(file, LOCK_UN));
    SHOW(flock(other, LOCK_SH | LOCK_NB));
    SHOW(ioctl(other, FIONREAD, &left));
    SHOW(left);
    SHOW(ioctl(1, TIOCGWINSZ, text));
    SHOW(ioctl(99, TIOCGWINSZ, text));
    SHOW(close(99));
}

static void paths(void) {
    umask(027);
    SHOW(umask(027));
    SHOW(mkdir("folder", 0777));
    SHOW(mkdir("folder", 0777));
    SHOW(mkdir("none/folder", 0777));
    SHOW(mode_of("folder"));
    const int folder = open("folder", O_RDONLY | O_DIRECTORY);
    const int file = openat(folder, "inner", O_CREAT | O_WRONLY, 0666);
    SHOW(mode_of("folder/inner"));
    SHOW(access("folder/inner", X_OK));
    SHOW(fchmod(file, 0700));
    SHOW(faccessat(folder, "inner", X_OK, 0));
    SHOW(openat(file, "inner", O_RDONLY));
    SHOW(openat(99, "inner", O_RDONLY));
    SHOW(read(folder, text, 1));
    SHOW(open("folder", O_WRONLY));
    SHOW(open("data", O_RDONLY | O_DIRECTORY));
    SHOW(open("data/", O_RDONLY));
    SHOW(open("data/../data", O_RDONLY));
    SHOW(open("none/../data", O_RDONLY));
    SHOW(open("none/new", O_CREAT | O_WRONLY, 0666));
    SHOW(open("link", O_RDONLY | O_NOFOLLOW));
    SHOW(open("link", O_CREAT | O_EXCL, 0666));
    SHOW(open("loop/../data", O_RDONLY));
    SHOW(open("", O_RDONLY));
    SHOW(readlink("link", text, 3));
    SHOW(readlink("data", text, 3));
    SHOW(readlink("/proc/self/exe", text, 3));
    SHOW(mode_of("link"));
    SHOW(mode_of(".") & S_IFMT);
    SHOW(mode_of("/") & S_IFMT);
    SHOW(mode_of("/dev/urandom") & S_IFMT);
    SHOW(status.st_rdev);
    struct stat other;
    stat("data", &other);
    SHOW(stat("link", &status) || status.st_ino != other.st_ino || status.st_size != 10);
    SHOW(stat("folder/inner", &status) || status.st_ino == other.st_ino || status.st_nlink != 1);
    SHOW(syscall(SYS_stat64, "data", 0));
    SHOW(symlink("../data", "folder/up"));
    show_content(open("folder/up", O_RDONLY));
    SHOW(rmdir("folder"));
    SHOW(rmdir("data"));
    SHOW(unlink("folder"));
    SHOW(rename("data", "folder"));
    SHOW(rename("folder", "folder/below"));
    SHOW(rename("data", "data"));
    SHOW(rename("folder", "moved"));
    SHOW(chdir("data"));
    SHOW(chdir("moved"));
    SHOW(getcwd(text, 2) ? 0 : -1);
    puts(strrchr(getcwd(text, sizeof text), '/'));
    show_content(open(realpath("up", text), O_RDONLY));
    SHOW(unlinkat(folder, "inner", 0));
    SHOW(fstat(file, &status) + status.st_nlink);
    SHOW(chdir(".."));
    SHOW(unlink("link"));
    struct dirent** names = NULL;
    for (int count = scandir(".", &names, NULL, alphasort); count-- > 0;) {
        printf("%s is of type %d\n", names[count]->d_name, names[count]->d_type);
    }
    SHOW(remove("moved/up"));
    SHOW(remove("moved"));
    SHOW(mode_of("moved"));
}

static void memory(void) {
    char* const block = mmap(NULL, 3 * kPage, kReadWrite, kPrivate, -1, 0);
    memset(block, 7, 3 * kPage);
    SHOW(madvise(block, kPage, MADV_WILLNEED) + block[0]);
    SHOW(madvise(block + kPage, 1, MADV_DONTNEED));
    SHOW(block[0] * 100 + block[2 * kPage - 1] * 10 + block[2 * kPage]);
    SHOW(madvise(block + 1, 1, MADV_DONTNEED));
    SHOW(mprotect(block, kPage, PROT_READ));
    SHOW(mprotect(block, kPage, kReadWrite));
    SHOW(syscall(SYS_mprotect, block + 1, kPage, PROT_READ));
    SHOW(mlock(block + 1, 9) + munlock(block, 9) + munlockall());
    SHOW(mremap(block, kPage, 2 * kPage, 0));
    SHOW(munmap(block + 1, kPage));
    SHOW(munmap(block, 0));
    char* const moved = mremap(block, kPage, 50 * kPage, MREMAP_MAYMOVE);
    SHOW(moved[kPage - 1] * 10 + moved[kPage]);
    SHOW(mremap(moved, 50 * kPage, kPage, 0) == moved);
    SHOW(mmap(NULL, 0, kReadWrite, kPrivate, -1, 0));
    SHOW(mmap(NULL, 1, kReadWrite, MAP_ANONYMOUS, -1, 0));
    SHOW(mmap(NULL, 1, kReadWrite, MAP_PRIVATE, 99, 0));
    SHOW(mmap(NULL, 1, kReadWrite, MAP_SHARED, open("data", O_RDONLY), 0));
    SHOW(mmap(NULL, 1, PROT_READ, MAP_PRIVATE, 0, 0));
    SHOW(mmap(moved + 1, 1, kReadWrite, kPrivate | MAP_FIXED, -1, 0));
    SHOW(*(char*)mmap(moved, 1, kReadWrite, kPrivate | MAP_FIXED, -1, 0));
    SHOW(((char*)mmap(NULL, 1, PROT_READ, MAP_PRIVATE, open("data", O_RDONLY), 0))[5]);
}

static void shared_memory(void) {
    const int file = fileno(tmpfile());
    SHOW(write(file, "abcdef", 6));
    char* const view = mmap(NULL, 6, kReadWrite, MAP_SHARED, file, 0);
    view[0] = 'A';
    show_content(file);
    view[1] = 'B';
    SHOW(pwrite(file, "C", 1, 2));
    puts(view);
    char* const copy = mmap(NULL, 6, kReadWrite, MAP_PRIVATE, file, 0);
    copy[3] = 'D';
    puts(copy);
    SHOW(ftruncate(file, 5));
    SHOW(madvise(view, kPage, MADV_DONTNEED) + msync(view, kPage, MS_SYNC));
    puts(view);
    view[4] = 'E';
    SHOW(munmap(view, 6));
    show_content(file);
    const char* const seen = mmap(NULL, 6, PROT_READ, MAP_SHARED, file, 0);
    SHOW(pwrite(file, "F", 1, 5));
    puts(seen);
}

static void signals(void) {
    struct sigaction action = {.sa_handler = SIG_IGN, .sa_flags = SA_RESTART};
    sigset_t set;
    SHOW(sigaction(SIGPIPE, &action, NULL) + raise(SIGPIPE));
    SHOW(signal(SIGPIPE, SIG_DFL) == SIG_IGN);
    SHOW(sigaction(SIGKILL, &action, NULL));
    SHOW(raise(SIGCHLD) + raise(SIGWINCH) + kill(getpid(), 0));
    SHOW(kill(getpid(), 99));
    SHOW(getpid() == getppid());
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    SHOW(sigprocmask(SIG_BLOCK, &set, NULL) + raise(SIGUSR1));
    SHOW(sigprocmask(SIG_BLOCK, NULL, &set) || !sigismember(&set, SIGUSR1));
    SHOW(signal(SIGUSR1, SIG_IGN) == SIG_DFL);
    SHOW(sigprocmask(SIG_UNBLOCK, &set, NULL));
    static char room[16 << 10];
    stack_t stack = {.ss_sp = room, .ss_size = sizeof room}, before;
    SHOW(sigaltstack(&stack, &before) || before.ss_flags != SS_DISABLE);
    SHOW(sigaltstack(NULL, &before) || before.ss_size != sizeof room);
    stack.ss_size = 1;
    SHOW(sigaltstack(&stack, NULL));
    SHOW(wait(NULL));
}

static long milliseconds(clockid_t clock) {
    struct timespec time;
    return clock_gettime(clock, &time)
               ? -1
               : (long)(time.tv_sec % 1000000) * 1000 + time.tv_nsec / 1000000;
}

static void waiting(void) {
    const long start = milliseconds(CLOCK_MONOTONIC), used = milliseconds(CLOCK_THREAD_CPUTIME_ID);
    struct pollfd files[] = {{1, POLLIN | POLLOUT, 0}, {99, 0, 0}, {-1, POLLIN, 0}, {2, POLLIN, 0}};
    struct timespec time = {0, 40000000};
    SHOW(poll(files, 4, -1));
    SHOW(files[0].revents * 100 + files[1].revents + files[2].revents + files[3].revents);
    SHOW(poll(NULL, 0, 40) + ppoll(files + 3, 1, &time, NULL));
    fd_set set;
    FD_ZERO(&set);
    FD_SET(1, &set);
    struct timeval limit = {0, 40000};
    SHOW(select(2, NULL, &set, NULL, &limit));
    SHOW(pselect(2, &set, NULL, NULL, &time, NULL));
    SHOW(FD_ISSET(1, &set));
    int word = 1;
    SHOW(syscall(SYS_futex, &word, 0, 2, NULL));
    SHOW(syscall(SYS_futex, &word, 0, 1, (long[]){0, 40000000}));
    clock_gettime(CLOCK_REALTIME, &time);
    SHOW(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &time, NULL));
    SHOW(milliseconds(CLOCK_MONOTONIC) - start >= 160);
    SHOW(milliseconds(CLOCK_THREAD_CPUTIME_ID) - used < 100);
    SHOW(milliseconds(99));
    SHOW(nanosleep(&(struct timespec){0, 1000000000}, NULL));
    struct rusage usage;
    SHOW(getrusage(7, &usage));
}

static void settings(void) {
    cpu_set_t cores;
    struct sched_param priority = {.sched_priority = 5};
    struct rlimit limit = {0, 0};
    SHOW(sched_getaffinity(0, sizeof cores, &cores) || sched_setaffinity(0, sizeof cores, &cores));
    CPU_ZERO(&cores);
    SHOW(sched_setaffinity(0, sizeof cores, &cores));
    SHOW(sched_get_priority_max(SCHED_FIFO));
    SHOW(syscall(SYS_sched_setscheduler, 0, SCHED_OTHER, &priority));
    SHOW(setpriority(PRIO_PROCESS, 0, 30));
    SHOW(getpriority(PRIO_PROCESS, 0));
    SHOW(prctl(PR_GET_DUMPABLE));
    SHOW(prctl(PR_SET_DUMPABLE, 0));
    SHOW(prctl(PR_GET_DUMPABLE));
    SHOW(prctl(PR_SET_NAME, "a name that is too long"));
    SHOW(prctl(PR_GET_NAME, text));
    puts(text);
    SHOW(getrandom(text, 4, 64));
    SHOW(getauxval(AT_HWCAP) & 0xFF);
    SHOW(setrlimit(RLIMIT_CORE, &limit) + getrlimit(RLIMIT_CORE, &limit));
    SHOW(limit.rlim_max);
    SHOW(setrlimit(RLIMIT_CORE, &(struct rlimit){2, 1}));
    SHOW(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}));
    SHOW(dup(1));
}

int main(void) {
    contents();
    descriptors();
    paths();
    memory();
    shared_memory();
    signals();
    waiting();
    settings();
    // The signal ends it only once it is unblocked.
    sigset_t set;
    sigfillset(&set);
    sigprocmask(SIG_BLOCK, &set, NULL);
    SHOW(raise(SIGTERM));
    fflush(stdout);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    return 0;
}
// NOLINTEND(clang-analyzer-unix.StdCLibraryFunctions, clang-analyzer-unix.Stream)
