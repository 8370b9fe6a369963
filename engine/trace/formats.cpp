#include "trace/formats.hpp"

#include <optional>

#include "trace/fields.hpp"

namespace coldcache::trace {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kLackeyAddressDigits = 8; // Lackey pads shorter addresses with zeros.
constexpr size_t kLackeyLabelWidth = 3;

std::optional<Action> din_action(char label) {
    switch (label) {
    case '0':
    case '3': // An access of unknown type, which Dinero reads.
        return Action::Load;
    case '1':
        return Action::Store;
    case '2':
        return Action::Fetch;
    case '4':
    case '5':
        return Action::Invalidate;
    default:
        return std::nullopt;
    }
}

std::optional<Action> extended_din_action(char label) {
    switch (label) {
    case 'r':
    case 'm':
        return Action::Load;
    case 'w':
        return Action::Store;
    case 'i':
        return Action::Fetch;
    case 'c':
        return Action::CopyBack;
    case 'v':
        return Action::Invalidate;
    default:
        return std::nullopt;
    }
}

std::optional<Action> lackey_action(char label) {
    switch (label) {
    case 'i':
        return Action::Fetch;
    case 'l':
        return Action::Load;
    case 's':
        return Action::Store;
    case 'm':
        return Action::Modify;
    default:
        return std::nullopt;
    }
}

bool is_known(std::optional<Action> action, Record& record) {
    record.action = action.value_or(Action::Load);
    return action.has_value();
}

// `2 8000`. As in Dinero, the rest of the line is a comment, and an access stays within its word.
bool parse_din(std::string_view line, Record& record) {
    Fields fields(line);
    const char label = fields.letter();
    if (!is_known(din_action(label), record)) {
        return false;
    }
    record.size = label == '4' ? 0 : 1; // 4 invalidates everything, and 5 one line
    return fields.hex(record.address) && fields.end_field();
}

// `i 8000 4`, with the size in hex too. The rest of the line is a comment.
bool parse_extended_din(std::string_view line, Record& record) {
    Fields fields(line);
    return is_known(extended_din_action(fields.letter()), record) && fields.hex(record.address) &&
           fields.end_field() && fields.hex(record.size) && fields.end_field();
}

// `I  00008000,4`, with the size in decimal.
bool parse_lackey(std::string_view line, Record& record) {
    Fields fields(line);
    return is_known(lackey_action(fields.letter()), record) && fields.hex(record.address) &&
           fields.skip(',') && fields.decimal(record.size) && fields.end_field() && fields.at_end();
}

// Output that the traced program leaves without a newline ends up in front of the next record.
bool parse_lackey_after_output(std::string_view line, Record& record) {
    const size_t comma = line.rfind(',');
    const size_t blank = line.substr(0, comma).find_last_of(" \t");
    if (comma == kNowhere || blank == kNowhere || blank + 1 < kLackeyLabelWidth ||
        comma - blank <= kLackeyAddressDigits) {
        return false;
    }
    return !is_remark(line) && parse_lackey(line.substr(blank + 1 - kLackeyLabelWidth), record);
}

} // namespace

bool parse(Format format, std::string_view line, Record& record) {
    switch (format) {
    case Format::Din:
        return parse_din(line, record);
    case Format::ExtendedDin:
        return parse_extended_din(line, record);
    case Format::Lackey:
        return parse_lackey(line, record) || parse_lackey_after_output(line, record);
    }
    return false;
}

bool is_remark(std::string_view line) {
    const Fields fields(line);
    const std::string_view text = fields.rest();
    const std::string_view mark = text.substr(0, 2); // Valgrind's lines start like ==1234==.
    const bool is_message = (mark == "==" || mark == "--" || mark == "**") &&
                            text.find_first_of(kDecimalDigits) == mark.size();
    return fields.at_end() || is_message;
}

bool is_damaged_lackey(std::string_view line) {
    Fields fields(line);
    if (!lackey_action(fields.letter())) {
        return false;
    }
    const std::string_view word = fields.rest().substr(0, fields.rest().find_first_of(" \t"));
    return word.find_first_of(kDecimalDigits) != kNowhere &&
           (word.find(',') != kNowhere || word.size() >= kLackeyAddressDigits);
}

bool is_start_of_lackey(std::string_view line) {
    Fields fields(line);
    if (!lackey_action(fields.letter())) {
        return false;
    }
    uint64_t address = 0;
    fields.hex(address);
    fields.skip(',');
    return fields.at_end();
}

} // namespace coldcache::trace
