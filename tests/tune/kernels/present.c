/* The rounds of PRESENT: an S-box of nibbles in flash, and a permutation of single bits. */
#include <avr/pgmspace.h>

#include "check.h"

static const uint8_t SBOX[16] PROGMEM = {12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2};

KERNEL void kernel(uint8_t *state, const uint8_t *keys) {
    for (uint8_t round = 0; round < 31; round++) {
        uint8_t moved[8] = {0};
        for (uint8_t i = 0; i < 8; i++) {
            uint8_t x = state[i] ^ *keys++;
            x = pgm_read_byte(SBOX + (x >> 4)) << 4 | pgm_read_byte(SBOX + (x & 15));
            for (uint8_t bit = 0; bit < 8; bit++, x >>= 1) {
                uint8_t to = 16 * (bit % 4) + 2 * i + bit / 4;
                moved[to / 8] |= (x & 1) << to % 8;
            }
        }
        memcpy(state, moved, 8);
    }
}

int main(void) {
    static uint8_t state[8], keys[248];
    fill(state, sizeof state), fill(keys, sizeof keys);
    kernel(state, keys);
    return checksum(state, sizeof state);
}
