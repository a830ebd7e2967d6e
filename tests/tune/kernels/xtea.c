/* XTEA with its block passed by value. A running sum chooses the words of the key. */
#include "check.h"

KERNEL uint64_t kernel(uint32_t left, uint32_t right, const uint32_t *key) {
    uint32_t sum = 0;
    do {
        left += ((right << 4 ^ right >> 5) + right) ^ (sum + key[sum & 3]);
        sum += 0x9e3779b9;
        right += ((left << 4 ^ left >> 5) + left) ^ (sum + key[sum >> 11 & 3]);
    } while (sum != 0xc6ef3720);
    return (uint64_t)left << 32 | right;
}

int main(void) {
    static uint32_t block[2], key[4];
    fill(block, sizeof block), fill(key, sizeof key);
    uint64_t result = kernel(block[0], block[1], key);
    return checksum(&result, sizeof result);
}
