/* Speck64/128 on global variables, with the key schedule run alongside. */
#include "check.h"

uint32_t block[2], key[4];

KERNEL void kernel(void) {
    uint32_t x = block[1], y = block[0], k = key[0], l[3] = {key[1], key[2], key[3]};
    for (uint8_t i = 0; i < 27; i++) {
        x = (ROR(x, 8) + y) ^ k;
        y = ROL(y, 3) ^ x;
        uint32_t next = (ROR(l[0], 8) + k) ^ i;
        l[0] = l[1], l[1] = l[2], l[2] = next;
        k = ROL(k, 3) ^ next;
    }
    block[1] = x, block[0] = y;
}

int main(void) {
    fill(block, sizeof block), fill(key, sizeof key);
    kernel();
    return checksum(block, sizeof block);
}
