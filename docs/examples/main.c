/* Uses the SHA-256 that `avrhash-sim export` writes. */
#include "sha256.h"

int main(void)
{
    uint8_t digest[32];
    sha256_hash(digest, (const uint8_t *)"abc", 3);
    return digest[0] != 0xba;
}
