// Turns a trace's text into records, a piece at a time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "trace/formats.hpp"

namespace coldcache::trace {

inline constexpr size_t kMaxLineBytes = size_t{1} << 20;
inline constexpr uint64_t kMaxAccessBytes = uint64_t{1} << 16;

enum class Flaw : uint8_t { None, Unrecognised, Malformed, CutOff, LongLine, BadSize };

struct BadLine {
    Flaw flaw;
    uint64_t number;
    std::string text; // Its start.
};

class Reader {
  public:
    // Hands `use` each record of `text`, up to the first bad line. The first piece of text decides
    // the format, and only the last may end without a newline.
    template <typename Use>
    std::optional<BadLine> read(std::string_view text, Use use) {
        if (!format_) {
            format_ = detect_format(text);
        }
        while (!text.empty()) {
            const size_t unread = text.size();
            const std::string_view line = take_line(text);
            const bool is_whole = line.size() < unread;
            ++lines_;
            Record record{};
            const bool is_record = format_ && parse(*format_, line, record);
            const Flaw flaw = line.size() > kMaxLineBytes ? Flaw::LongLine
                              : is_record                 ? accept(record, line.size(), is_whole)
                                                          : skip(line, is_whole);
            if (flaw != Flaw::None) {
                return BadLine{flaw, lines_, std::string(line.substr(0, kQuotedBytes))};
            }
            if (is_record) {
                use(record);
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] std::optional<Format> format() const { return format_; }
    [[nodiscard]] uint64_t output_lines() const { return output_lines_; }
    [[nodiscard]] bool has_banner() const { return has_banner_; }
    [[nodiscard]] bool ends_with_remark() const { return records_at_last_remark_ == records_; }

  private:
    static constexpr size_t kQuotedBytes = 60;

    static std::optional<Format> detect_format(std::string_view text);

    static std::string_view take_line(std::string_view& text) {
        const std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        return line;
    }

    Flaw accept(const Record& record, size_t width, bool is_whole);
    Flaw skip(std::string_view line, bool is_whole);

    std::optional<Format> format_;
    uint64_t lines_ = 0;
    uint64_t records_ = 0;
    uint64_t output_lines_ = 0; // the traced program's own
    uint64_t records_at_last_remark_ = 0;
    size_t shortest_record_ = std::numeric_limits<size_t>::max();
    bool has_banner_ = false;
};

} // namespace coldcache::trace
