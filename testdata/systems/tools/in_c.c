// output: 201710 on a SPARC
#include <stdio.h>

#ifdef __sparc__
int main(void) { return printf("%ld on a SPARC\n", __STDC_VERSION__) < 0; }
#endif
