// Registers that a table describes. One that it does not list keeps what is written.
#pragma once

#include "devices/device.hpp"

namespace coldcache {

class RegisterTable : public Device {
  public:
    // The settings are rows of `Register` in experiments/devices.py.
    enum Column : uint8_t { kAddress, kWritable, kAction, kHome, kColumns };
    enum Action : uint8_t { kKeeps, kSets, kClears };

    void store(const DeviceAccess& it, uint32_t value) const override {
        const uint32_t* const row = row_of(it.address);
        if (row == nullptr) {
            return Device::store(it, value);
        }
        const uint32_t reached = it.in_place(~0U) & row[kWritable];
        const uint32_t ones = it.in_place(value) & reached;
        const uint32_t kept = ~(row[kAction] == kKeeps ? reached : ones);
        const uint32_t rest = it.memory.word(row[kHome]) & kept;
        it.memory.store(row[kHome], 4, rest | (row[kAction] == kClears ? 0 : ones));
    }

    [[nodiscard]] uint32_t home(uint32_t address) const override {
        const uint32_t* const row = row_of(address);
        return row != nullptr ? row[kHome] + address % 4 : address;
    }

    [[nodiscard]] Follows follows(uint32_t /*address*/, bool /*is_store*/,
                                  Memory& /*memory*/) const override {
        return Follows::Accesses;
    }

  private:
    [[nodiscard]] const uint32_t* row_of(uint32_t address) const {
        for (size_t index = 0; index < settings.size(); index += kColumns) {
            if (settings[index + kAddress] == (address & ~3U)) {
                return &settings[index];
            }
        }
        return nullptr;
    }
};

} // namespace coldcache
