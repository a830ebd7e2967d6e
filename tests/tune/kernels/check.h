/* Each program here runs its `kernel` on fixed bytes, and returns a checksum of the result. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define KERNEL __attribute__((noinline))
#define ROL(x, n) ((x) << (n) | (x) >> (8 * sizeof(x) - (n)))
#define ROR(x, n) ((x) >> (n) | (x) << (8 * sizeof(x) - (n)))

static void fill(void *memory, size_t bytes) {
    static uint8_t next = 1;
    for (uint8_t *p = memory; bytes--; p++)
        *p = next = next * 77 + 19;
}

static int checksum(const void *memory, size_t bytes) {
    uint16_t sum = 0;
    for (const uint8_t *p = memory; bytes--; p++)
        sum = sum * 31 + *p;
    return sum;
}
