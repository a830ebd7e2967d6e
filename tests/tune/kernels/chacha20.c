/* A block of ChaCha20, with the quarter round as a function. */
#include "check.h"

static void quarter(uint32_t *x, uint8_t a, uint8_t b, uint8_t c, uint8_t d) {
    x[a] += x[b], x[d] ^= x[a], x[d] = ROL(x[d], 16);
    x[c] += x[d], x[b] ^= x[c], x[b] = ROL(x[b], 12);
    x[a] += x[b], x[d] ^= x[a], x[d] = ROL(x[d], 8);
    x[c] += x[d], x[b] ^= x[c], x[b] = ROL(x[b], 7);
}

KERNEL void kernel(uint32_t *out, const uint32_t *in) {
    uint32_t x[16];
    memcpy(x, in, sizeof x);
    for (uint8_t round = 0; round < 20; round += 2) {
        quarter(x, 0, 4, 8, 12), quarter(x, 1, 5, 9, 13), quarter(x, 2, 6, 10, 14), quarter(x, 3, 7, 11, 15);
        quarter(x, 0, 5, 10, 15), quarter(x, 1, 6, 11, 12), quarter(x, 2, 7, 8, 13), quarter(x, 3, 4, 9, 14);
    }
    for (uint8_t i = 0; i < 16; i++)
        out[i] = x[i] + in[i];
}

int main(void) {
    static uint32_t in[16], out[16];
    fill(in, sizeof in);
    kernel(out, in);
    return checksum(out, sizeof out);
}
