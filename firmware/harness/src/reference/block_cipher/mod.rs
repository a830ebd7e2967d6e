//! Hashes built from block ciphers, after Balasch et al. (CARDIS 2012).
//!
//! That paper leaves details open, so the definitions are partly ours:
//! `docs/firmware/attiny45.md` says which parts.

mod aes256;
mod constructions;
mod noekeon;
mod rijndael256;
mod sea192;

use self::constructions::{davies_meyer, hirose, iterate, rogaway_steinberger, shrimpton_stam};
use super::Algorithm;

const OUR_MODE: &str = "The definition is partly ours (byte order and the roles of the inputs), \
    so figures are not comparable with Balasch et al.'s.";
const OUR_CIPHER: &str = "The definition is partly ours (details of SEA-192 and of the mode), \
    so figures are not comparable with Balasch et al.'s.";
const OUR_MATRIX: &str = "The definition is partly ours (the matrix, keys and byte order), \
    so figures are not comparable with Balasch et al.'s.";

pub(super) const ALGORITHMS: &[Algorithm] = &[
    Algorithm {
        caveat: Some(OUR_MODE),
        ..Algorithm::new("dm-rijndael256", 32, 32, |message| {
            iterate(message, |h, m| davies_meyer(rijndael256::encrypt, h, m))
        })
    },
    Algorithm {
        caveat: Some(OUR_CIPHER),
        ..Algorithm::new("dm-sea192", 24, 24, |message| {
            iterate(message, |h, m| davies_meyer(sea192::encrypt, h, m))
        })
    },
    Algorithm {
        caveat: Some(OUR_MODE),
        ..Algorithm::new("hirose-aes256", 16, 32, |message| {
            iterate(message, |h, m| hirose(aes256::encrypt, h, m))
        })
    },
    Algorithm {
        caveat: Some(OUR_MATRIX),
        ..Algorithm::new("lp362-onekey", 16, 32, |message| {
            iterate(message, |h, m| {
                rogaway_steinberger(noekeon::encrypt, [0; 6], h, m)
            })
        })
    },
    Algorithm {
        caveat: Some(OUR_MATRIX),
        ..Algorithm::new("lp362-sixkeys", 16, 32, |message| {
            let key_bytes = [0x00, 0x11, 0x22, 0x33, 0x44, 0x55];
            iterate(message, |h, m| {
                rogaway_steinberger(noekeon::encrypt, key_bytes, h, m)
            })
        })
    },
    Algorithm {
        caveat: Some(OUR_MODE),
        ..Algorithm::new("ss-rijndael256", 32, 32, |message| {
            iterate(message, |h, m| shrimpton_stam(rijndael256::encrypt, h, m))
        })
    },
];

fn xor<const N: usize>(a: [u8; N], b: [u8; N]) -> [u8; N] {
    std::array::from_fn(|i| a[i] ^ b[i])
}

/// The bytes `first`, `first + 1`, ...
#[cfg(test)]
fn counting<const N: usize>(first: u8) -> [u8; N] {
    std::array::from_fn(|i| first + i as u8)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Digests of the messages with byte i = i mod 251. No outside source has these hashes: the
    /// values come from a separate implementation of our definitions, over the ciphers of
    /// PyCryptodome (AES), libmcrypt (Rijndael), LibTomCrypt (NOEKEON) and the one of `sea192`'s test.
    const KNOWN_DIGESTS: &str = "\
        dm-rijndael256 0 c6227e7740b7e53b5cb77865278eab0726f62366d9aabad908936123a1fc8af3
        dm-rijndael256 56 a0abf43041f81e95f37843fc9fc8d978dcfe6ffd9308600a229a5ae47ce8d2d6
        dm-rijndael256 65 86ca9af2e475a5b6c2eb5d6832b2bad68983a885dde22345b7c86928f4d35e8d
        dm-rijndael256 500 791d2bf08ad6754bc83706023ce9c5a5f33e22b8b017424c7e149aa0870c8258
        dm-sea192 0 e49b5918154522ad04f6280ca079e22d13056729ad468997
        dm-sea192 56 408ea81ba66d9be4f4c8d7df828e535fa543a89cf2fe7cf1
        dm-sea192 65 d0d864dc64e26b936ef44f5426d69f8e2bf2d32373140429
        dm-sea192 500 1794178442494bc7bf05b836af4ce8a2cf95b3ff7182c136
        hirose-aes256 0 dc95c078a2408989ad48a21492842087530f8afbc74536b9a963b4f1c4cb738a
        hirose-aes256 56 ec94c6813da8eaade1c380f87737dd352aad1ea068956ad7f09dba27ed15e55c
        hirose-aes256 65 41710f568401b7d73811622c5a5d73d1ae4bb77262196416daf90665258f1779
        hirose-aes256 500 b74c40620327718b46db0f9be40d7c30ce3b2ec249e9ba6711180783ce4a7f6c
        lp362-onekey 0 bc6c75320330d3e76eb867b095df669bc735f6db5da0f00c2e45faa8804fbf97
        lp362-onekey 56 3c1bc0e5b8cddf557d99cff4526a59b2b25d8739b4417f972dd14d0f4ef3d5f4
        lp362-onekey 65 34baefb26590bf7c204224efeee5b3156416d3f811b8826ef303fb7725652ab3
        lp362-onekey 500 d0840bb9e7e94090a1d487cadc5c38fde18e3d85db79102b0fc02fb184f6b013
        lp362-sixkeys 0 59b5f1b56b59a10161b94b8d5f4dd0f9dfdf3f55b9a6c05123bd254990469ea0
        lp362-sixkeys 56 cc5ca41b84a73249becdca1d5e1e56591d6e2a287ff1a679fb2a8842b827f237
        lp362-sixkeys 65 5cca287a73297e2930b3a2820d1a46ff487db10aff0725181cc47e657d6c381e
        lp362-sixkeys 500 9c19dd80bade4f92a53c46fa0b29c6436ff49c2a40f8dd34984cf6468b952788
        ss-rijndael256 0 f0280fa51effa6141329261ba27e54b6328cb5bdfb6c9c2a9868672626c5e06f
        ss-rijndael256 56 d103792024414c9c4a31be2b42f7cb7dc2932e043556d031b440f9af8da9ec20
        ss-rijndael256 65 feaaf0bddd3b2502425ae824eac8ef5f1fa0ebf3ec2756413287b43885cd7927
        ss-rijndael256 500 84076894b3585b75e039f7d472803c4eb81620dd7e73ee8a34e7d22f8ecfda63";

    #[test]
    fn known_digests() {
        for line in KNOWN_DIGESTS.lines() {
            let fields: Vec<_> = line.split_whitespace().collect();
            let algorithm = Algorithm::named(fields[0]).unwrap();
            let length: usize = fields[1].parse().unwrap();
            let message: Vec<_> = (0..length).map(|i| (i % 251) as u8).collect();
            assert_eq!(hex::encode(algorithm.digest(&message)), fields[2], "{line}");
        }
    }
}
