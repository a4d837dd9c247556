// A LEON3 program that uses a C library, and the few system calls that the library asks of it.
//
// output: constructed
// output: 20! = 2432902008176640000 = 2.432902e+18
// output: apple fig pear
// output: sin(1) = 0.841471
// output: jumped back with 7
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "board.h"

int write(int file, const char *bytes, size_t count) {
    for (size_t index = 0; index < count; index++) print((char[]){bytes[index], 0});
    return count;
}

// The heap follows the stack.
void *sbrk(int bytes) {
    extern char stack_top[];
    static char *end = stack_top;
    return (end += bytes) - bytes;
}

int read(int file, char *bytes, size_t count) { return 0; }
int close(int file) { return -1; }
int fstat(int file, struct stat *facts) { return facts->st_mode = S_IFCHR, 0; }
int isatty(int file) { return 1; }
off_t lseek(int file, off_t offset, int whence) { return -1; }
int getpid(void) { return 1; }
int kill(int process, int signal) { return -1; }
void _exit(int status) { __builtin_trap(); }

static volatile int one = 1;
static jmp_buf back;

__attribute__((constructor)) static void construct(void) { puts("constructed"); }

static int compare(const void *a, const void *b) { return strcmp(*(char **)a, *(char **)b); }

static int descend(int depth) { return depth ? descend(depth - one) ^ one : (longjmp(back, 7), 0); }

int main(void) {
    unsigned long long product = 1;
    for (int factor = one; factor <= 20; factor++) product *= factor;
    printf("20! = %llu = %e\n", product, (double)product);

    char **words = malloc(3 * sizeof *words);
    words[0] = strdup("pear"), words[1] = strdup("apple"), words[2] = strdup("fig");
    qsort(words, 3, sizeof *words, compare);
    printf("%s %s %s\nsin(1) = %f\n", words[0], words[1], words[2], sin(one));

    int value = setjmp(back);
    if (!value) descend(20);
    printf("jumped back with %d\n", value);
    return 0;
}
