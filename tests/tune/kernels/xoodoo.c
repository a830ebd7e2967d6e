/* The Xoodoo permutation as its specification has it: planes, and many short loops. */
#include "check.h"

static const uint16_t CONSTANTS[12] = {0x58, 0x38, 0x3c0, 0xd0, 0x120, 0x14, 0x60, 0x2c, 0x380, 0xf0, 0x1a0, 0x12};

KERNEL void kernel(uint32_t a[3][4]) {
    for (int round = 0; round < 12; round++) {
        uint32_t p[4], b[3][4];
        for (int x = 0; x < 4; x++)
            p[x] = a[0][x] ^ a[1][x] ^ a[2][x];
        for (int x = 0; x < 4; x++) {
            uint32_t e = ROL(p[(x + 3) % 4], 5) ^ ROL(p[(x + 3) % 4], 14), last = a[2][x] ^ e;
            b[0][x] = a[0][x] ^ e, b[1][(x + 1) % 4] = a[1][x] ^ e, b[2][x] = ROL(last, 11);
        }
        b[0][0] ^= CONSTANTS[round];
        for (int x = 0; x < 4; x++) {
            uint32_t middle = b[1][x] ^ (~b[2][x] & b[0][x]), last = b[2][x] ^ (~b[0][x] & b[1][x]);
            a[0][x] = b[0][x] ^ (~b[1][x] & b[2][x]), a[1][x] = ROL(middle, 1), a[2][(x + 2) % 4] = ROL(last, 8);
        }
    }
}

int main(void) {
    static uint32_t state[3][4];
    fill(state, sizeof state);
    kernel(state);
    return checksum(state, sizeof state);
}
