#include "sandbox/launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sandbox/sanitizer.h"

enum { MAX_VARIABLES = 32, START_TIMEOUT_MS = 10000, STOP_TIMEOUT_MS = 1000 };

bool launcher_find(char path[static PATH_MAX], const char *name) {
    static const char *const places[] = {"", "../libexec/bagl/"};
    char folder[PATH_MAX];
    if (!realpath("/proc/self/exe", folder))
        return false;
    *strrchr(folder, '/') = '\0';
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (snprintf(path, PATH_MAX, "%s/%s%s", folder, places[i], name) < PATH_MAX &&
            !access(path, X_OK))
            return true;
    return false;
}

// Operators choose OpenBLAS's kernels through its variables. Any other might be a secret.
static void select_environment(char *selected[static MAX_VARIABLES + 1]) {
    size_t count = 0;
    for (char **variable = environ; *variable && count < MAX_VARIABLES; variable++)
        if (text_starts_with(text_of(*variable), "OPENBLAS_"))
            selected[count++] = *variable;
    selected[count] = NULL;
}

// A sanitizer keeps standard error, for its reports.
static int arrange_descriptors(posix_spawn_file_actions_t *actions, int control) {
    int error = posix_spawn_file_actions_adddup2(actions, control, PROTOCOL_FD);
    for (int fd = 0; !error && fd <= (SANITIZED ? STDOUT_FILENO : STDERR_FILENO); fd++)
        error = posix_spawn_file_actions_addopen(actions, fd, "/dev/null", O_RDWR, 0);
    return error;
}

// In a process group of their own, runs outlive a Ctrl-C for as long as the daemon waits for them.
static void arrange_signals(posix_spawnattr_t *attributes) {
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigaddset(&signals, SIGCHLD);
    posix_spawnattr_setsigdefault(attributes, &signals);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                             POSIX_SPAWN_SETPGROUP);
}

static int spawn(pid_t *pid, const char *program, int control) {
    char *arguments[] = {(char *)program, NULL}, *environment[MAX_VARIABLES + 1];
    select_environment(environment);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    arrange_signals(&attributes);
    int error = arrange_descriptors(&actions, control);
    if (!error)
        error = posix_spawn(pid, program, &actions, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static bool await(const Launcher *launcher, short events, int timeout_ms) {
    return poll(&(struct pollfd){.fd = launcher->control, .events = events}, 1, timeout_ms) > 0;
}

static int shake_hands(Launcher *launcher, const ProtocolSettings *settings) {
    if (send(launcher->control, settings, sizeof *settings, MSG_NOSIGNAL) < 0)
        return EPROTO;
    if (!await(launcher, POLLIN, START_TIMEOUT_MS))
        return ETIMEDOUT;
    ProtocolNotice notice;
    if (launcher_listen(launcher, &notice) != LAUNCHER_NOTICE)
        return EPROTO;
    return notice.kind == PROTOCOL_READY ? 0 : notice.detail ? notice.detail : EPROTO;
}

int launcher_start(Launcher *launcher, const char *program, const ProtocolSettings *settings) {
    int ends[2];
    *launcher = (Launcher){.control = -1};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    int error = spawn(&launcher->pid, program, ends[1]);
    close(ends[1]);
    if (error) {
        close(ends[0]);
        return error;
    }
    launcher->control = ends[0];
    if ((error = shake_hands(launcher, settings)))
        launcher_stop(launcher);
    return error;
}

// Given the chance, the fork server reaps its workers, so that no orphan is left to init.
void launcher_stop(Launcher *launcher) {
    if (launcher->control < 0)
        return;
    shutdown(launcher->control, SHUT_WR);
    if (!await(launcher, POLLRDHUP, launcher->unanswered_pings > 1 ? 0 : STOP_TIMEOUT_MS))
        kill(launcher->pid, SIGKILL);
    waitpid(launcher->pid, NULL, 0);
    close(launcher->control);
    launcher->control = -1;
}

static bool send_command(const Launcher *launcher, ProtocolCommand command, int channel, int code) {
    int files[] = {channel, code};
    size_t size = code ? sizeof files : sizeof channel;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof files)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&command, sizeof command}, .msg_iovlen = 1};
    if (channel >= 0) {
        struct cmsghdr *attachment = (struct cmsghdr *)control;
        attachment->cmsg_len = CMSG_LEN(size);
        attachment->cmsg_level = SOL_SOCKET;
        attachment->cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(attachment), files, size);
        message.msg_control = control;
        message.msg_controllen = CMSG_SPACE(size);
    }
    return sendmsg(launcher->control, &message, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

int launcher_replace(Launcher *launcher, ProtocolCommand command, int code) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        int error = errno;
        send_command(launcher, command, -1, 0);
        errno = error;
        return -1;
    }
    bool sent =
        ioctl(ends[0], FIONBIO, &(int){1}) == 0 && send_command(launcher, command, ends[1], code);
    close(ends[1]);
    if (!sent)
        close(ends[0]);
    return sent ? ends[0] : -1;
}

void launcher_ping(Launcher *launcher) {
    launcher->unanswered_pings++;
    send_command(launcher, (ProtocolCommand){.slot = PROTOCOL_PING}, -1, 0);
}

LauncherNews launcher_listen(Launcher *launcher, ProtocolNotice *notice) {
    ssize_t size = recv(launcher->control, notice, sizeof *notice, MSG_DONTWAIT);
    if (size == sizeof *notice) {
        launcher->unanswered_pings = 0;
        return LAUNCHER_NOTICE;
    }
    return size < 0 && errno == EAGAIN ? LAUNCHER_QUIET : LAUNCHER_GONE;
}
