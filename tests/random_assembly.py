"""Short random functions f(secret, public) that mix the two, and then use a few bits of the mix.

r0 to r4 hold values and r5 is scratch. r6 points to `table`, and r7 to the writable `pad`.
"""

CONDITIONS = ("eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le")
SHIFTS = ("lsl", "lsr", "asr", "ror")
CONSTANTS = (0, 1, 2, 3, 4, 7, 8, 15, 16, 31, 32, 33, 127, 128, 240, 255)
# The architecture, and the instruction set.
DIALECTS = {
    "arm": (".arch armv4t", ".arm"),
    "arm-v7": (".arch armv7-a", ".arm"),
    "thumb": (".arch armv6-m", ".thumb"),
    "thumb-2": (".arch armv7-m", ".thumb"),
    "thumb-dsp": (".arch armv7e-m", ".thumb"),
    "thumb-v7": (".arch armv7-a", ".thumb"),
}


def source(draw, dialect, secret_bits, only_evicts=False):
    """It has a function f0, f1, ... for each entry of `secret_bits`."""
    arch, state = DIALECTS[dialect]
    lines = [".syntax unified", arch, state, ".text"]
    for index, bits in enumerate(secret_bits):
        name = f"f{index}"
        lines += [".balign 4", f".global {name}", f".type {name}, %function", f"{name}:"]
        lines += [
            *_Writer(draw, dialect).function(bits, only_evicts),
            f".size {name}, . - {name}",
            ".ltorg",
        ]
    entries = [draw.randrange(256) & (255 if at & 256 else 0x13) for at in range(2048)]
    for section, name in ((".rodata", "table"), (".data", "pad")):
        lines += [f".section {section}", ".balign 1024", f".global {name}", f"{name}:"]
        lines += [f".byte {str(entries)[1:-1]}", f".type {name}, %object", f".size {name}, 2048"]
    return "\n".join(lines) + "\n"


class _Writer:
    def __init__(self, draw, dialect):
        self.draw, self.dialect, self.last = draw, dialect, "r0"
        self.is_narrow = dialect == "thumb"

    def function(self, secret_bits, only_evicts):
        draw = self.draw
        lines = ["push {r4-r7, lr}", "ldr r6, =table", "ldr r7, =pad", "ldrb r3, [r1]"]
        lines += ["ldrh r0, [r0]", f"lsls r0, r0, #{32 - secret_bits}"]
        shift = draw.choice(("lsrs", "lsrs", "asrs"))
        amount = draw.choice((32 - secret_bits, 32 - secret_bits, draw.randint(1, 24)))
        lines += [f"{shift} r0, r0, #{amount}"]
        lines += [*self.field("r0", into="r1"), f"ldr r2, ={draw.getrandbits(32)}"]
        lines += [f"movs r4, #{draw.choice(CONSTANTS)}"]
        body = draw.choices((self.computing, self.evicting, self.storing), (6, 3, 1))[0]
        body = self.evicting if only_evicts else body
        return [*lines, *body(), "pop {r4-r7, pc}"]

    def computing(self):
        draw = self.draw
        lines = self.touch() if draw.random() < 0.5 else []
        for _ in range(draw.choice((1, 1, 2))):
            for _ in range(draw.randint(1, 4)):
                lines += draw.choices((self.mix, self.conditional, self.memory), (7, 2, 1))[0]()
            lines += draw.choices((self.look_up, self.branch, self.timed), (6, 2, 1))[0]()
        return lines + (self.touch() if draw.random() < 0.5 else [])

    def evicting(self):
        """A secret access that hits, and then a test of the order and the dirt that it left."""
        draw, shift = self.draw, self.draw.choice((5, 6, 7))

        def one_of_two(register, kind):
            bit = [f"lsls r5, {register}, #31", "lsrs r5, r5, #31", f"lsls r5, r5, #{shift}"]
            return [*bit, f"{kind} r4, [r7, r5]"]

        lines = self.touch("r7", 1 << shift, draw.choice((1, 2, 2)))
        lines += draw.choice(([], one_of_two("r3", "ldrb")))
        lines += one_of_two(draw.choice(("r0", "r1")), draw.choice(("ldrb", "strb")))
        lines += self.touch("r6", 1 << shift, draw.choice((0, 1, 1, 2, 3, 7)))
        return lines + self.touch("r7", 32, draw.randint(0, 1))

    def storing(self):
        """Only the address of a store is secret, and what it may have changed is then used."""
        lines = [*self.field("r0", most=2), "strb r2, [r7, r5]"]
        return [*lines, f"ldrb {self.written()}, [r7, #{self.draw.randrange(6)}]", *self.branch()]

    def read(self):
        return self.draw.choice(
            (self.last, self.last, self.last, "r0", "r0", "r1", "r2", "r3", "r4")
        )

    def written(self):
        self.last = f"r{self.draw.randrange(5)}"
        return self.last

    def field(self, register, into="r5", most=4):
        width = self.draw.randint(1, most)
        low = min(
            self.draw.choice((0, 31, *self.draw.sample(range(10), 2), self.draw.randrange(32))),
            32 - width,
        )
        return [
            f"lsls {into}, {register}, #{32 - width - low}",
            f"lsrs {into}, {into}, #{32 - width}",
        ]

    def mix(self, condition=""):
        draw, a, b, c = self.draw, self.read(), self.read(), self.read()
        d, amount, constant = self.written(), draw.randint(1, 31), draw.choice(CONSTANTS)
        if self.is_narrow:
            two = ("ands", "eors", "orrs", "bics", "adcs", "sbcs", "mvns", "muls", "uxtb", "sxth")
            two += ("lsls", "lsrs", "asrs", "rors", "rev", "cmp", "tst", "mov")
            forms = [f"{draw.choice(two)} {d}, {a}"] * 3 + [f"rsbs {d}, {a}, #0"]
            forms += [f"{draw.choice(('adds', 'subs'))} {d}, {a}, {b}", f"adds {d}, #{constant}"]
            return [draw.choice([*forms, f"{draw.choice(SHIFTS[:3])}s {d}, {a}, #{amount}"])]
        operands = [b, b, f"#{constant}", f"{b}, {draw.choice(SHIFTS)} #{amount}", f"{b}, rrx"]
        operands += [f"{b}, {draw.choice(SHIFTS)} {c}"] * self.dialect.startswith("arm")
        operand, s = draw.choice(operands), draw.choice(("", "s")) + condition
        three = ("and", "eor", "orr", "bic", "add", "adc", "sub", "sbc", "rsb")
        forms = [f"{draw.choice(three)}{s} {d}, {a}, {operand}"] * 8
        forms += [f"{draw.choice(('cmp', 'cmn', 'tst', 'teq'))}{condition} {a}, {operand}"]
        forms += [f"{draw.choice(SHIFTS)}{s} {d}, {a}, {b}", f"mov{condition} {d}, {a}"]
        forms += [f"mla{condition} {d}, {a}, {b}, {c}"] * (d != a)
        forms += [f"{draw.choice('us')}mull{condition} r5, {d}, {a}, {b}"] * (d != a)
        rarer = []
        if self.dialect != "arm":
            rarer += [f"{name}{condition} {d}, {a}" for name in ("clz", "rbit", "rev", "sxtb")]
            rarer += [f"{name}{condition} {d}, {a}, #{amount - 1}, #2" for name in ("sbfx", "bfi")]
            rarer += [f"{name}{condition} {d}, #{amount}, {a}" for name in ("ssat", "usat")]
        if self.dialect in ("thumb-2", "thumb-dsp"):
            rarer += [f"{name}{condition} {d}, {a}, {b}" for name in ("udiv", "sdiv")]
        if self.dialect not in ("arm", "thumb-2"):
            packed = ("uadd8", "ssub16", "uqsub8", "sel", "qadd", "smulbb", "usad8", "smmul")
            rarer += [f"{name}{condition} {d}, {a}, {b}" for name in packed]
        return [draw.choice(rarer if rarer and draw.random() < 0.25 else forms)]

    def test(self):
        tests = [
            [],
            [f"cmp {self.last}, {self.read()}"],
            [f"cmp {self.last}, #{self.draw.choice(CONSTANTS)}"],
        ]
        return self.draw.choice([*tests, self.field(self.last, most=1)])

    def conditional(self):
        if self.is_narrow:
            return self.mix()
        condition = self.draw.choice(CONDITIONS)
        lines = [*self.test(), f"it {condition}"]
        if self.draw.random() < 0.85:
            return lines + self.mix(condition)
        return [*lines, f"{self.draw.choice(('ldr', 'str'))}{condition} {self.written()}, [r7, #4]"]

    def memory(self):
        """A store, and a load that may or may not get it back."""
        size, at = self.draw.choice(("b", "h", "")), 4 * self.draw.randrange(3)
        stores = [[f"str{size} {self.read()}, [r7, #{at}]"]]
        stores += [[*self.field(self.read(), most=3), f"strb {self.read()}, [r7, r5]"]]
        loads = [[f"ldrb {self.written()}, [r7, #{self.draw.randrange(12)}]"]]
        loads += [[*self.field(self.read(), most=3), f"ldrb {self.last}, [r7, r5]"]]
        return self.draw.choice(stores) + self.draw.choice(loads)

    def look_up(self):
        draw = self.draw
        lines = self.field(self.last, most=draw.choice((1, 1, 3)))
        lines += [f"lsls r5, r5, #{draw.choice((0, 2, 4, 5, 5, 6, 7))}"]
        lines += [f"adds r5, #{draw.choice((0, 0, 0, 12, 28))}"]
        base = draw.choice(("r6", "r6", "r7"))
        kind = draw.choice(("ldrb", "ldrb", "strb")) if base == "r7" else "ldrb"
        return [*lines, f"{kind} {self.written()}, [{base}, r5]"]

    def branch(self):
        skipped = self.draw.choice((["nop"], ["nop"] * 20, ["ldrb r5, [r6, #31]"]))
        return [*self.test(), f"b{self.draw.choice(CONDITIONS)} 1f", *skipped, "1:"]

    def timed(self):
        a, b = self.last, self.read()
        forms = [[f"mov r5, {b}", f"muls r5, {a}, r5"], [f"mov r5, {a}", f"muls r5, {b}, r5"]]
        if self.dialect in ("thumb-2", "thumb-dsp"):
            forms += [[f"udiv r5, {a}, {b}"], [f"umull r5, r12, {a}, {b}"]]
        return self.draw.choice(forms)

    def touch(self, *base_step_count):
        """Public accesses, which load a table's lines before a lookup, or evict some after it."""
        choices = ("r6", "r6", "r7"), (16, 16, 32, 128), (1, 3, 4, 8, 16)
        base, step, count = base_step_count or map(self.draw.choice, choices)
        lines = [f"mov r12, {base}"]
        lines += [f"ldrb r5, [{base}]", f"adds {base}, #{step}"] * count
        return [*lines, f"mov {base}, r12"]
