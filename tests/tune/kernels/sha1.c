/* SHA-1's compression function on a context, with a schedule of 16 words that goes round. */
#include "check.h"

typedef struct {
    const uint8_t *block;
    uint32_t h[5];
} context;

KERNEL void kernel(context *ctx) {
    uint32_t w[16], a = ctx->h[0], b = ctx->h[1], c = ctx->h[2], d = ctx->h[3], e = ctx->h[4];
    const uint8_t *p = ctx->block;
    for (int i = 0; i < 16; i++, p += 4)
        w[i] = (uint32_t)p[0] << 24 | (uint32_t)p[1] << 16 | (uint32_t)p[2] << 8 | p[3];
    for (int i = 0; i < 80; i++) {
        if (i >= 16) {
            uint32_t x = w[(i + 13) & 15] ^ w[(i + 8) & 15] ^ w[(i + 2) & 15] ^ w[i & 15];
            w[i & 15] = ROL(x, 1);
        }
        uint32_t t = ROL(a, 5) + e + w[i & 15];
        if (i < 20)
            t += ((b & c) | (~b & d)) + 0x5a827999;
        else if (i < 40)
            t += (b ^ c ^ d) + 0x6ed9eba1;
        else if (i < 60)
            t += ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdc;
        else
            t += (b ^ c ^ d) + 0xca62c1d6;
        e = d, d = c, c = ROL(b, 30), b = a, a = t;
    }
    ctx->h[0] += a, ctx->h[1] += b, ctx->h[2] += c, ctx->h[3] += d, ctx->h[4] += e;
}

int main(void) {
    static uint8_t block[64];
    static context ctx = {.block = block};
    fill(ctx.h, sizeof ctx.h), fill(block, sizeof block);
    kernel(&ctx);
    return checksum(ctx.h, sizeof ctx.h);
}
