#include "trace/reader.hpp"

#include <array>

namespace coldcache::trace {
namespace {

constexpr uint64_t kRecordsThatSetAWidth = 16;

bool is_banner(std::string_view line) {
    return is_remark(line) && line.find("== Lackey") != std::string_view::npos;
}

bool has_possible_size(const Record& record) {
    if (record.size == 0) {
        return record.action == Action::CopyBack || record.action == Action::Invalidate;
    }
    return record.size <= kMaxAccessBytes;
}

} // namespace

// The format of most lines wins, unless Lackey has signed the text: a traced program may print
// anything, even din records.
std::optional<Format> Reader::detect_format(std::string_view text) {
    constexpr std::array formats = {Format::Lackey, Format::Din, Format::ExtendedDin};
    std::array<size_t, formats.size()> votes{};
    bool is_signed = false;
    Record record{};
    while (!text.empty()) {
        const std::string_view line = take_line(text);
        is_signed = is_signed || is_banner(line);
        for (size_t index = 0; index < formats.size(); ++index) {
            votes[index] += parse(formats[index], line, record) ? 1 : 0;
        }
    }
    if (is_signed && votes[0] > 0) {
        return Format::Lackey;
    }
    const auto* const most = std::max_element(votes.begin(), votes.end());
    return *most == 0 ? std::nullopt : std::optional(formats[most - votes.begin()]);
}

Flaw Reader::accept(const Record& record, size_t width, bool is_whole) {
    // Half an address still parses, so only its width gives it away.
    if (!is_whole && records_ >= kRecordsThatSetAWidth && width < shortest_record_) {
        return Flaw::CutOff;
    }
    ++records_;
    shortest_record_ = std::min(shortest_record_, width);
    return has_possible_size(record) ? Flaw::None : Flaw::BadSize;
}

Flaw Reader::skip(std::string_view line, bool is_whole) {
    if (is_remark(line)) {
        has_banner_ = has_banner_ || is_banner(line);
        records_at_last_remark_ = records_;
        return Flaw::None;
    }
    if (!format_) {
        return Flaw::Unrecognised;
    }
    if (format_ != Format::Lackey) {
        return is_whole ? Flaw::Malformed : Flaw::CutOff;
    }
    if (!is_whole && is_start_of_lackey(line)) {
        return Flaw::CutOff;
    }
    ++output_lines_;
    return is_damaged_lackey(line) ? Flaw::Malformed : Flaw::None;
}

} // namespace coldcache::trace
