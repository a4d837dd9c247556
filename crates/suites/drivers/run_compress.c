/* Compression: LZ4's fast and thorough compressors and its decompressor, on generated text. */
#include <stdio.h>
#include <string.h>

#include "lz4.c"
#include "lz4hc.c"

enum { SIZE = 1 << 18 };
static char text[SIZE], packed[LZ4_COMPRESSBOUND(SIZE)], unpacked[SIZE];

int main(void) {
    static const char *const words[] = {"window ", "register ", "delay ", "slot ", "annul ", "trap ", "save ", "restore\n"};
    unsigned state = 1;
    for (int end = 0; end < SIZE - 32;) {
        state = state * 1664525 + 1013904223;
        end += state >> 28 ? (int)(stpcpy(text + end, words[state >> 20 & 7]) - (text + end)) : sprintf(text + end, "%u ", state);
    }
    for (int level = 0; level <= 6; level++) {
        int size = level < 4 ? LZ4_compress_fast(text, packed, SIZE, sizeof packed, 1 + level)
                             : LZ4_compress_HC(text, packed, SIZE, sizeof packed, 2 * level - 6);
        int whole = LZ4_decompress_safe(packed, unpacked, size, SIZE);
        printf("%d: %d bytes, %s\n", level, size, whole == SIZE && !memcmp(text, unpacked, SIZE) ? "intact" : "damaged");
    }
}
