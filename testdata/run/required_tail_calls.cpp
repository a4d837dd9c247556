// `musttail`: in a variadic thunk, with arguments on the stack, and deeper than any stack could go.
// flags: -fstack-protector-all
#include <cstdarg>
#include <cstdio>

struct First { virtual ~First() {} long a = 1; };
struct Second { virtual void say(const char *, ...) = 0; long b = 2; };

struct Both : First, Second {
    void say(const char *format, ...) override;
    long c = 3;
};

void Both::say(const char *format, ...) {
    va_list list;
    va_start(list, format);
    std::printf("%ld: ", c);
    std::vprintf(format, list);
    va_end(list);
}

struct Large { long a[6]; };

#define PARAMETERS long n, long a, long b, long c, long d, long e, long f, long g, double x
Large pong(PARAMETERS);

__attribute__((noinline)) Large ping(PARAMETERS) {
    if (n == 0) return {{a, b, c, f, g, long(x)}};
    [[clang::musttail]] return pong(n - 1, a, b, c, d, e, g, f, x + 1);
}

Large (*volatile next)(PARAMETERS) = ping;

__attribute__((noinline)) Large pong(PARAMETERS) { [[clang::musttail]] return next(n, b, a, c + 1, d, e, f, g, x); }

int main() {
    Both both;
    Second *volatile second = &both;
    second->say("%d %g %s %d %g %d %g\n", 1, 2.5, "three", 4, 5.5, 6, 7.5);
    Large l = ping(300001, 1, 2, 0, 0, 0, 6, 7, 0);
    std::printf("%ld %ld %ld %ld %ld %ld\n", l.a[0], l.a[1], l.a[2], l.a[3], l.a[4], l.a[5]);
}

// output: 3: 1 2.5 three 4 5.5 6 7.5
// output: 2 1 300001 7 6 300001
