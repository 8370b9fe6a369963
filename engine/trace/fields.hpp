// Reads the fields of one line, left to right.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string_view>

#include "support/bits.hpp"

namespace coldcache::trace {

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

    // Moves past `word`, which is in lower case, if all the letters that come next spell it.
    bool take(std::string_view word) {
        const char* const stop = std::find_if_not(next_, end_, is_letter);
        const auto same = [](char found, char wanted) { return (found | kLowerCase) == wanted; };
        if (!std::equal(next_, stop, word.begin(), word.end(), same)) {
            return false;
        }
        next_ = stop;
        return true;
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
    static constexpr char kLowerCase = 'a' - 'A';

    static bool is_letter(char c) { return (c | kLowerCase) >= 'a' && (c | kLowerCase) <= 'z'; }

    template <int kBase>
    COLDCACHE_INLINE bool number(uint64_t& value) {
        const auto [stop, error] = std::from_chars(next_, end_, value, kBase);
        next_ = stop;
        return error == std::errc();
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
