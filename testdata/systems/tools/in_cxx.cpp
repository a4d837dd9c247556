// output: 42
#include <cstdio>

// A scan for another machine would miss this.
#ifdef __sparc__
import answer;
#endif

int main() { return std::printf("%d\n", answer()) < 0; }
