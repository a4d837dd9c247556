// The only program of the small Linux that `just linux` boots. It forks, takes signals, and says how that went.
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/reboot.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILDREN = 8 };

static volatile sig_atomic_t ticks;
static sigjmp_buf after_fault;

static void tick(int number) { ticks += number == SIGALRM; }

static void leave_fault(int number) { siglongjmp(after_fault, number); }

// Deep enough that the kernel must spill and fill windows.
__attribute__((noinline)) static long sum(volatile long n) { return n ? sum(n - 1) + n : 0; }

int main(void) {
    int ends[2], total = 0, status;
    if (pipe(ends)) return 1;
    for (int child = 1; child <= CHILDREN; child++)
        if (fork() == 0) _exit(write(ends[1], &child, sizeof child) > 0 && sum(1000) == 500500 ? child : 100);
    for (int child; wait(&status) > 0 && read(ends[0], &child, sizeof child) > 0;) total += child + WEXITSTATUS(status);

    pid_t sleeper = fork();
    if (sleeper == 0) pause();
    kill(sleeper, SIGKILL), wait(&status);

    signal(SIGALRM, tick), signal(SIGSEGV, leave_fault);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
    while (ticks < 3) sum(100);
    int fault = sigsetjmp(after_fault, 1);
    if (!fault) *(volatile int *)8 = 1;

    printf("init: children gave %d, killed by %d, fault %d\n", total, WTERMSIG(status), fault);
    fflush(stdout), sleep(1);
    return reboot(RB_POWER_OFF);
}
