// For a program that is its own companion. resparc and GCC each compile the whole file, and `exercise` on
// each side calls the other side's functions, so the expected output appears twice.
#include <stdio.h>

#ifdef COMPANION
#define HERE(name) gcc_##name
#define THERE(name) resparc_##name
#else
#define HERE(name) resparc_##name
#define THERE(name) gcc_##name
#endif

#define FUNCTION(result, name, ...) \
    result THERE(name)(__VA_ARGS__); \
    result HERE(name)(__VA_ARGS__)

#define EXERCISE FUNCTION(void, exercise, void)

#ifndef COMPANION
void resparc_exercise(void), gcc_exercise(void);

int main(void) {
    resparc_exercise();
    gcc_exercise();
}
#endif
