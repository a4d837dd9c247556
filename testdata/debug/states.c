// Variables of many shapes. At each instruction, they must be as they are on that line without optimisation.

#define APART __attribute__((noinline))

struct pair { int low; short high; };
struct triple { long first, second; double third; };

static volatile long sink, zero;
static long spare;

APART long opaque(long x) { return x + zero; }
APART void done(void) { sink = 0; }
APART void fill(int *to) { *to = 99; }

static inline int twice(int value) {
    int doubled = value * 2;
    sink = doubled;
    return doubled + opaque(value);
}

APART int narrow(signed char tiny, unsigned short small, int negative, _Bool flag) {
    unsigned shifted = (unsigned)negative >> 3;
    int halved = negative >> 1;
    int rest = negative % 7;
    long widened = negative;
    unsigned char cut = small;
    _Bool same = negative == -1000;
    sink = tiny;
    sink = twice(small);
    sink = flag;
    return negative + tiny;
}

APART long crowded(long seed) {
    long a = opaque(seed), b = opaque(a + 1), c = opaque(b + 1), d = opaque(c + 1), e = opaque(d + 1);
    int f = opaque(e + 1), g = opaque(f + 1), h = opaque(g + 1), i = opaque(h + 1), j = opaque(i + 1);
    short k = opaque(j + 1), l = opaque(k + 1), m = opaque(l + 1), n = opaque(m + 1), o = opaque(n + 1);
    signed char p = opaque(-o), q = opaque(p + 1), r = opaque(q + 1);
    sink = a, sink = b, sink = c, sink = d, sink = e, sink = f, sink = g, sink = h, sink = i;
    sink = j, sink = k, sink = l, sink = m, sink = n, sink = o, sink = p, sink = q, sink = r;
    return seed;
}

APART double floats(float single, double twin, long double quad) {
    double product = single * twin;
    float constant = 2.5f;
    sink = product;
    double sum = product + opaque(3);
    sink = quad > 1;
    return sum * constant + single;
}

APART long wide(__int128 big) {
    __int128 bigger = big * 3 + opaque(1);
    sink = bigger >> 64;
    sink = bigger;
    return big;
}

APART long pieces(struct pair given, long count) {
    struct triple parts = {count, 7, 0.5};
#pragma nounroll
    for (long turn = 0; turn < count; turn++) {
        parts.first += opaque(given.low);
        parts.second ^= opaque(given.high);
    }
    return parts.first + parts.second;
}

APART long copied(long count) {
    long total = 1;
    for (long lap = 0; lap < count; lap++) {
        long next = lap + 5;
        total += opaque(lap);
    }
    for (int step = 1; step < 4; step++) {
        long tripled = opaque(total) * 3;
        sink = tripled + step;
        total ^= tripled;
    }
    return total;
}

APART long threaded(long key) {
    int found = 0;
    long weight = 4;
    if (opaque(key) > 2) {
        found = 1;
        weight = opaque(7);
    }
    sink = weight;
    if (found)
        sink = opaque(weight + 1);
    return weight;
}

APART long early(long *pointer, long limit) {
    long biased = limit ^ 21;
    if (!pointer)
        return biased;
    long loaded = *pointer;
    sink = opaque(loaded);
    return biased + loaded;
}

APART void tails(long which, long *out) {
    int chosen;
    if (which) {
        chosen = 1;
        sink = which;
    } else {
        chosen = 2;
        *out = 0;
    }
    opaque(chosen);
}

APART long many(long a, long b, long c, long d, long e, long f, int seventh, short eighth) {
    sink = opaque(a + b + c + d + e + f);
    return seventh + eighth;
}

APART int objects(int start) {
    int target = 1;
    _Alignas(64) volatile int aligned = start;
    target = start;
    fill(&target);
    sink = target;
    return target + aligned;
}

int main(void) {
    long cell = 12;
    sink = narrow(-5, 60000, opaque(0x7fffffc18), 1);
    sink = crowded(100);
    sink = floats(1.5f, -8.25, 3.0L);
    sink = wide(-((__int128)77 << 70) + 5);
    sink = pieces((struct pair){-3, 9}, 3);
    sink = copied(3) + threaded(1) + threaded(5);
    sink = early(0, 4) + early(&cell, 5);
    tails(0, &spare);
    tails(1, &spare);
    sink = many(1, 2, 3, 4, 5, 6, -7, -8);
    sink = objects(4);
    done();
    return 0;
}
