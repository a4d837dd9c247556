// Ways to keep clang from working out a program's answers itself.
#include <stdio.h>

#define APART __attribute__((noinline))
#define OPAQUE(value) ({ volatile __typeof__(value) hidden = (value); hidden; })
