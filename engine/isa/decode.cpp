#include "isa/decode.hpp"

#include <algorithm>
#include <list>

#include "isa/dependences.hpp"

namespace coldcache {
namespace {

constexpr auto kAlways = static_cast<uint32_t>(Condition::Always);

struct Row {
    Encoding encoding;
    uint8_t operation;
    uint32_t mask = ~0U; // a single halfword has zeros above it
    uint32_t value = 0;
    FieldMasks fields{};
};

// The first match wins.
std::vector<Row> make_table(Encoding::States state) {
    std::list<Row> rows; // for its stable sort
    Operations::for_each([&](auto operation, uint8_t index) {
        for (const Encoding& encoding : operation.kEncodings) {
            if ((encoding.states & state) != 0) {
                rows.push_back({encoding, index});
            }
        }
    });
    for (Row& row : rows) {
        for (const char symbol : row.encoding.pattern) {
            if (symbol != ' ') {
                row.mask = row.mask << 1 | (symbol == '0' || symbol == '1' ? 1U : 0U);
                row.value = row.value << 1 | (symbol == '1' ? 1U : 0U);
                for (uint32_t& field : row.fields) {
                    field <<= 1;
                }
                row.fields.at(symbol) |= 1U;
            }
        }
        if (state == Encoding::kThumb && row.encoding.states != state) {
            row.mask |= 0xFU << 28;
            row.value |= kAlways << 28;
        }
    }
    rows.sort([](const Row& a, const Row& b) { return count_ones(a.mask) > count_ones(b.mask); });
    return {rows.begin(), rows.end()};
}

// Other instructions take the place of a condition that an encoding cannot have.
bool can_be_condition(const Word& word, const Encoding& encoding) {
    return word['c'] < (encoding.states == Encoding::kThumb ? kAlways : kAlways + 1);
}

Instruction look_up(Encoded encoded, const Features& features) {
    static const std::array tables = {make_table(Encoding::kArm), make_table(Encoding::kThumb)};
    Instruction in;
    for (const Row& row : tables[encoded.is_thumb ? 1 : 0]) {
        const Word word{encoded.word, row.fields, encoded.is_thumb, features};
        if ((encoded.word & row.mask) != row.value || !can_be_condition(word, row.encoding)) {
            continue;
        }
        const bool is_double = row.operation == Operations::index_of<FloatArithmetic>() &&
                               word.is('z') && features.offers(row.encoding.needs);
        if (const Needs needs = is_double ? Needs::Double : row.encoding.needs;
            !features.offers(needs)) {
            in.lacks = needs;
        } else if (const Fields fields = row.encoding.decode(word)) {
            in = *fields;
            in.operation = row.operation;
        }
        in.condition = word.has('c') ? static_cast<Condition>(word['c']) : in.condition;
        return in;
    }
    if (!encoded.is_thumb) {
        in.condition = static_cast<Condition>(std::min(encoded.word >> 28, kAlways));
    }
    return in;
}

void apply_it_block(uint8_t it, Instruction& in) {
    const bool has_its_own = in.condition != Condition::Always || in.timing == TimingClass::IfThen;
    const uint8_t length = in.length;
    if (has_its_own) {
        in = {};
        in.length = length;
        in.pc_offset = 4;
    }
    in.condition = static_cast<Condition>(std::min<uint32_t>(it >> 4, kAlways));
    in.next_it = bits(it, 2, 0) == 0 ? 0 : (it & 0xE0U) | (it << 1U & 0x1FU);
    in.sets_flags = in.sets_flags && (length == 4 || in.rd == kNoRegister);
}

NextState state_after_jump(const Instruction& in, const Features& features) {
    const bool is_loaded = in.is_load && in.operation != Operations::index_of<TableBranch>();
    const bool exchanges = in.operation == Operations::index_of<Branch>() ||
                           !features.offers(Needs::Armv4t) ||
                           (is_loaded ? features.offers(Needs::Armv5)
                                      : !in.is_thumb() && features.offers(Needs::AProfile));
    if (exchanges) {
        return NextState::Exchanges;
    }
    return in.is_thumb() ? NextState::Thumb : NextState::Arm;
}

} // namespace

Instruction decode(Encoded encoded, const Features& features) {
    Instruction in = look_up(encoded, features);
    in.length = encoded.is_thumb && encoded.word >> 16 == 0 ? 2 : 4;
    in.pc_offset = encoded.is_thumb ? 4 : 8;
    if (encoded.it != 0) {
        apply_it_block(encoded.it, in);
    }
    if ((in.timing == TimingClass::Store && in.rd == kPc) ||
        (in.timing == TimingClass::StoreMultiple && bit(in.registers, kPc))) {
        in.stored_pc_extra = features.stored_pc_offset - in.pc_offset;
    }
    find_dependences(in);
    if (bit(in.writes, kPc)) {
        in.next_state = state_after_jump(in, features);
    }
    return in;
}

std::vector<Encoding> all_encodings() {
    std::vector<Encoding> all;
    Operations::for_each([&all](auto operation, uint8_t /*index*/) {
        all.insert(all.end(), operation.kEncodings.begin(), operation.kEncodings.end());
    });
    return all;
}

} // namespace coldcache
