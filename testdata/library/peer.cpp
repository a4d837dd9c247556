// GCC's side of the calls in the library's tests.
#include <cstdio>

struct Five { long items[5]; };
struct Point { float x, y; };

extern "C" {
Five forward(Five from);
long sum(long count, ...);
float difference(Point point);
long classify(long kind);

Five reversed(Five from) {
    volatile long *items = from.items;
    Five result = {{items[4], items[3], items[2], items[1], items[0]}};
    items[0] = -1;
    return result;
}

long thrower(long kind) {
    if (kind == 1) throw 1;
    if (kind == 2) throw 2.0;
    if (kind == 3) throw "text";
    return 7;
}
}

int main() {
    Five five = {{1, 2, 3, 4, 5}}, result = forward(five);
    std::printf("%ld %ld %ld | %ld | ", result.items[0], result.items[1], result.items[4], five.items[0]);
    std::printf("%ld | %g | ", sum(9, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L), difference({4.0f, 2.5f}));
    try {
        for (long kind = 0; kind < 4; kind++) std::printf("%ld ", classify(kind));
    } catch (const char *text) {
        std::puts(text);
    }
}
