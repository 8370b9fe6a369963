// Reads the fields of one line, left to right.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "support/bits.hpp"

namespace coldcache::trace {

inline constexpr std::string_view kHexDigits = "0123456789abcdefABCDEF";
inline constexpr std::string_view kDecimalDigits = kHexDigits.substr(0, 10);

class Fields {
  public:
    explicit Fields(std::string_view line) : next_(line.data()), end_(line.data() + line.size()) {
        skip_blanks();
    }

    [[nodiscard]] std::string_view rest() const {
        return {next_, static_cast<size_t>(end_ - next_)};
    }
    [[nodiscard]] bool at_end() const { return next_ == end_ || *next_ == '#'; }

    // A field of one character, in lower case. Zero if the field is any longer.
    char letter() {
        const char found = at_end() ? '\0' : *next_++;
        if (!end_field()) {
            return '\0';
        }
        return found >= 'A' && found <= 'Z' ? static_cast<char>(found - 'A' + 'a') : found;
    }

    // False if there is no digit, or the number passes 64 bits.
    COLDCACHE_INLINE bool hex(uint64_t& value) {
        if (end_ - next_ > 1 && (next_[1] == 'x' || next_[1] == 'X') && next_[0] == '0') {
            next_ += 2;
        }
        return number<16>(value);
    }

    COLDCACHE_INLINE bool decimal(uint64_t& value) { return number<10>(value); }

    // Moves past `separator` and any blanks around it, if it comes next.
    bool skip(char separator) {
        skip_blanks();
        if (next_ == end_ || *next_ != separator) {
            return false;
        }
        ++next_;
        skip_blanks();
        return true;
    }

    // Moves to the next field. False if the current one has more in it.
    bool end_field() {
        const char* const start = next_;
        skip_blanks();
        return next_ != start || at_end();
    }

  private:
    static constexpr uint8_t kNotADigit = 0xFF;

    static uint8_t digit_value(char character) {
        static constexpr auto values = [] {
            std::array<uint8_t, 256> table{};
            for (size_t code = 0; code < table.size(); ++code) {
                const size_t index = kHexDigits.find(static_cast<char>(code));
                table[code] = index == std::string_view::npos
                                  ? kNotADigit
                                  : static_cast<uint8_t>(index < 16 ? index : index - 6);
            }
            return table;
        }();
        return values[static_cast<uint8_t>(character)];
    }

    template <unsigned Base>
    COLDCACHE_INLINE bool number(uint64_t& value) {
        const char* const start = next_;
        for (value = 0; next_ != end_ && digit_value(*next_) < Base; ++next_) {
            if (rarely(value > (UINT64_MAX - (Base - 1)) / Base)) {
                return false;
            }
            value = value * Base + digit_value(*next_);
        }
        return next_ != start;
    }

    void skip_blanks() {
        while (next_ != end_ && (*next_ == ' ' || *next_ == '\t')) {
            ++next_;
        }
    }

    const char* next_;
    const char* end_;
};

} // namespace coldcache::trace
