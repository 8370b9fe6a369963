#include "isa/decode_arm.hpp"

#include <algorithm>
#include <vector>

#include "isa/dependences.hpp"

namespace coldcache {
namespace {

constexpr uint32_t kNoCondition = 0xF;

struct Row {
    arm::Encoding encoding;
    uint8_t operation;
};

// The first match wins.
std::vector<Row> make_table() {
    std::vector<Row> rows;
    Operations::for_each([&rows](auto operation, uint8_t index) {
        for (const arm::Encoding& encoding : operation.kArm) {
            rows.push_back({encoding, index});
        }
    });
    std::sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
        return count_ones(a.encoding.mask) > count_ones(b.encoding.mask);
    });
    return rows;
}

bool matches(const arm::Encoding& encoding, uint32_t word) {
    const bool needs_condition = bits(encoding.mask, 31, 28) == 0;
    return (word & encoding.mask) == encoding.value &&
           !(needs_condition && bits(word, 31, 28) == kNoCondition);
}

Instruction decode_if_offered(const Row& row, uint32_t word, const Features& features) {
    Instruction in;
    if (!features.offers(row.encoding.needs)) {
        in.lacks = row.encoding.needs;
    } else if (const arm::Fields fields = row.encoding.decode(word)) {
        in = *fields;
        in.operation = row.operation;
    }
    return in;
}

} // namespace

Instruction decode_arm(uint32_t word, const Features& features) {
    static const std::vector<Row> table = make_table();
    const auto row = std::find_if(table.begin(), table.end(),
                                  [word](const Row& row) { return matches(row.encoding, word); });
    Instruction in = row == table.end() ? Instruction() : decode_if_offered(*row, word, features);
    in.length = 4;
    in.pc_offset = 8;
    if ((in.timing == TimingClass::Store && in.rd == kPc) ||
        (in.timing == TimingClass::StoreMultiple && bit(in.registers, kPc))) {
        in.stored_pc_extra = features.stored_pc_offset - in.pc_offset;
    }
    if (in.width == Width::Doubleword && features.doubleword_alignment > 4) {
        in.alignment = features.doubleword_alignment;
    }
    in.condition = static_cast<Condition>(
        std::min(bits(word, 31, 28), static_cast<uint32_t>(Condition::Always)));
    find_dependences(in);
    return in;
}

} // namespace coldcache
