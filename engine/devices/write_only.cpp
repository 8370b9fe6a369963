// A register whose value would change by itself on the chip, and does not here. So a read faults.
#include "devices/device.hpp"
#include "support/fault.hpp"

namespace coldcache {
namespace {

class WriteOnly : public Device {
    uint32_t load(const DeviceAccess& it) const override { throw Fault("wild-load", it.address); }
};

const bool kIsAdded = add_device<WriteOnly>("write-only");

} // namespace
} // namespace coldcache
