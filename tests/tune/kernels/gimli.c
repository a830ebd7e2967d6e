/* The Gimli permutation, in place. Its rounds differ with a period of four. */
#include "check.h"

static void exchange(uint32_t *a, uint32_t *b) {
    uint32_t first = *a;
    *a = *b, *b = first;
}

KERNEL void kernel(uint32_t *s) {
    for (uint8_t round = 24; round != 0; round--) {
        for (uint8_t i = 0; i < 4; i++) {
            uint32_t x = ROL(s[i], 24), y = ROL(s[4 + i], 9), z = s[8 + i];
            s[8 + i] = x ^ z << 1 ^ (y & z) << 2;
            s[4 + i] = y ^ x ^ (x | z) << 1;
            s[i] = z ^ y ^ (x & y) << 3;
        }
        if (round % 4 == 0) {
            exchange(s, s + 1), exchange(s + 2, s + 3);
            s[0] ^= 0x9e377900 | round;
        } else if (round % 4 == 2) {
            exchange(s, s + 2), exchange(s + 1, s + 3);
        }
    }
}

int main(void) {
    static uint32_t state[12];
    fill(state, sizeof state);
    kernel(state);
    return checksum(state, sizeof state);
}
