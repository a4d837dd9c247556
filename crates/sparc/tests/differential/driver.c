/* Runs each case in the file `cases`: a program's number, a size and a buffer. For each it writes one byte that
   says how the program ended, and the buffer.

   Older versions of QEMU exit on a software trap and raise no signal. So cases run in a child, with the buffer
   in shared memory, and a new child goes on after a case that ends one. */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RETURNED = 0, TRAPPED = 255, PAGE = 8192, MOST_SECONDS = 20 };

extern void (*entries[])(void *);
unsigned char buffer[8 * PAGE] __attribute__((aligned(PAGE)));

static unsigned char cases[1 << 26];
static size_t cases_size;
static struct { size_t next; uint32_t program, size; } *shared;

static void report(unsigned char ending) {
  write(1, &ending, 1);
  write(1, buffer, shared->size);
}

static void run_cases(void) {
  while (shared->next < cases_size) {
    memcpy(&shared->program, cases + shared->next, 4);
    memcpy(&shared->size, cases + shared->next + 4, 4);
    memcpy(buffer, cases + shared->next + 8, shared->size);
    shared->next += 8 + shared->size;
    alarm(MOST_SECONDS);
    entries[shared->program](buffer);
    report(RETURNED);
  }
}

/* Older versions of QEMU lack VIS 3, so its few instructions that resparc uses are carried out here. */
static void illegal_instruction(int signal, siginfo_t *info, void *context) {
  if (info->si_code == ILL_ILLTRP) _exit(1);
#ifndef __arch64__
  raise(SIGABRT);
#else
  struct sigcontext *saved = context;
  __asm__ volatile("flushw" ::: "memory");
  unsigned long *window = __builtin_frame_address(0), *globals_and_outs = saved->sigc_regs.u_regs;
  uint32_t word = *(uint32_t *)saved->sigc_regs.tpc, *floats = saved->sigc_fpu_save->si_float_regs;
  unsigned rd = word >> 25 & 31, rs1 = word >> 14 & 31, rs2 = word & 31;
#define INTEGER(n) (*((n) < 16 ? globals_and_outs + (n) : window + (n) - 16))
#define DOUBLE(n) (*(uint64_t *)(floats + ((n) & 30) + ((n) & 1) * 32))
  switch ((word & 0xc1f80000) == 0x81b00000 ? word >> 5 & 0x1ff : 0) {
  case 0x016: INTEGER(rd) = (unsigned __int128)INTEGER(rs1) * INTEGER(rs2) >> 64; break; /* umulxhi */
  case 0x110: INTEGER(rd) = DOUBLE(rs2); break;                                          /* movdtox */
  case 0x111: INTEGER(rd) = floats[rs2]; break;                                          /* movstouw */
  case 0x113: INTEGER(rd) = (int32_t)floats[rs2]; break;                                 /* movstosw */
  case 0x118: DOUBLE(rd) = INTEGER(rs2); break;                                          /* movxtod */
  case 0x119: floats[rd] = INTEGER(rs2); break;                                          /* movwtos */
  default: raise(SIGABRT);
  }
  globals_and_outs[0] = 0;
  saved->sigc_fpu_save->si_fprs |= 3; /* Both halves of the float registers are to be restored. */
  saved->sigc_regs.tpc = saved->sigc_regs.tnpc;
  saved->sigc_regs.tnpc += 4;
#endif
}

int main(void) {
  cases_size = fread(cases, 1, sizeof cases, fopen("cases", "rb"));
  shared = mmap(0, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  mmap(buffer, sizeof buffer, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  sigaction(SIGILL, &(struct sigaction){.sa_sigaction = illegal_instruction, .sa_flags = SA_SIGINFO}, 0);
  while (shared->next < cases_size) {
    if (fork() == 0) {
      run_cases();
      _exit(0);
    }
    int status;
    wait(&status);
    if (status != 0) report(WIFSIGNALED(status) ? WTERMSIG(status) : TRAPPED);
  }
}
