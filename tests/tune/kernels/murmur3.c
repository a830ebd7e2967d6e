/* MurmurHash3 of 32 bytes, which multiplies. */
#include "check.h"

KERNEL uint32_t kernel(const uint32_t *words, uint32_t seed) {
    uint32_t h = seed;
    for (const uint32_t *end = words + 8; words < end; words++) {
        uint32_t k = *words * 0xcc9e2d51;
        h ^= ROL(k, 15) * 0x1b873593;
        h = ROL(h, 13) * 5 + 0xe6546b64;
    }
    h ^= 32;
    h = (h ^ h >> 16) * 0x85ebca6b;
    h = (h ^ h >> 13) * 0xc2b2ae35;
    return h ^ h >> 16;
}

int main(void) {
    static uint32_t words[9];
    fill(words, sizeof words);
    uint32_t hash = kernel(words, words[8]);
    return checksum(&hash, sizeof hash);
}
