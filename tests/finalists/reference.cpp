// Crypto++ as a filter: `reference CIPHER KEY_BYTES` reads records of a key and two blocks, and
// writes each pair of blocks encrypted.
#include <cryptopp/mars.h>
#include <cryptopp/rc6.h>
#include <cryptopp/serpent.h>
#include <cryptopp/twofish.h>

#include <array>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

template <class Cipher>
void encrypt_records(size_t key_bytes) {
    std::vector<CryptoPP::byte> key(key_bytes);
    std::array<CryptoPP::byte, 32> blocks{};
    while (fread(key.data(), key.size(), 1, stdin) &&
           fread(blocks.data(), blocks.size(), 1, stdin)) {
        const typename Cipher::Encryption cipher(key.data(), key.size());
        cipher.ProcessBlock(&blocks[0]);
        cipher.ProcessBlock(&blocks[16]);
        fwrite(blocks.data(), blocks.size(), 1, stdout);
    }
}

int main(int /*count*/, char** arguments) {
    const std::map<std::string, void (*)(size_t)> ciphers{
        {"mars", encrypt_records<CryptoPP::MARS>},
        {"rc6", encrypt_records<CryptoPP::RC6>},
        {"serpent", encrypt_records<CryptoPP::Serpent>},
        {"twofish", encrypt_records<CryptoPP::Twofish>},
    };
    ciphers.at(arguments[1])(std::stoul(arguments[2]));
}
