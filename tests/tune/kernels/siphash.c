/* SipHash-2-4 of 32 bytes. The result comes back in registers. */
#include "check.h"

#define ROUND() do { \
    a += b, c += d, b = ROL(b, 13) ^ a, d = ROL(d, 16) ^ c, a = ROL(a, 32); \
    c += b, a += d, b = ROL(b, 17) ^ c, d = ROL(d, 21) ^ a, c = ROL(c, 32); \
} while (0)

KERNEL uint64_t kernel(const uint64_t *key, const uint64_t *message) {
    uint64_t a = key[0] ^ 0x736f6d6570736575, b = key[1] ^ 0x646f72616e646f6d;
    uint64_t c = key[0] ^ 0x6c7967656e657261, d = key[1] ^ 0x7465646279746573;
    for (int word = 0; word < 5; word++) {
        uint64_t m = word < 4 ? message[word] : (uint64_t)32 << 56;
        d ^= m;
        for (int i = 0; i < 2; i++)
            ROUND();
        a ^= m;
    }
    c ^= 0xff;
    for (int i = 0; i < 4; i++)
        ROUND();
    return a ^ b ^ c ^ d;
}

int main(void) {
    static uint64_t key[2], message[4];
    fill(key, sizeof key), fill(message, sizeof message);
    uint64_t tag = kernel(key, message);
    return checksum(&tag, sizeof tag);
}
