"""Random programs that read and update tensors among branches and loops."""

import itertools

T = "tensor<8xf32>"
HALF = "tensor<4xf32>"


def tensor_program(choices):
    writer = _Writer(choices)
    tensors, scalars = ["%t", "%u"], ["%x"]
    writer.ops(tensors, scalars, choices.randint(4, 10), depth=2)
    return f"""
func.func @f(%t: {T}, %u: {T}, %x: f32, %k: index, %p: i1, %q: i1) -> ({T}, f32) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  {(chr(10) + "  ").join(writer.lines)}
  return {writer.recent(tensors)}, {writer.recent(scalars)} : {T}, f32
}}
"""


class _Writer:
    def __init__(self, choices):
        self.choices = choices
        self.lines = []
        self.names = (f"%v{n}" for n in itertools.count())

    def recent(self, values):
        return values[-1 - min(int(self.choices.expovariate(0.8)), len(values) - 1)]

    def add(self, text):
        name = next(self.names)
        self.lines.append(f"{name} = {text}")
        return name

    def ops(self, tensors, scalars, count, depth):
        kinds = [self.read, self.read, self.update, self.update, self.fresh, self.compute]
        kinds += [self.branch, self.branch, self.loop] if depth else []
        for _ in range(count):
            self.choices.choice(kinds)(tensors, scalars, depth - 1)

    def read(self, tensors, scalars, _):
        index = self.choices.choice(["%k", "%c1"])
        scalars.append(self.add(f"tensor.extract {self.recent(tensors)}[{index}] : {T}"))

    def compute(self, _, scalars, __):
        scalars.append(self.add(f"arith.divf {self.recent(scalars)}, {self.recent(scalars)} : f32"))

    def fresh(self, tensors, scalars, _):
        empty, value = self.add(f"tensor.empty() : {T}"), self.choices.choice(scalars)
        fill = f"linalg.fill ins({value} : f32) outs({empty} : {T}) -> {T}"
        exp = f"linalg.exp ins({self.recent(tensors)} : {T}) outs({empty} : {T}) -> {T}"
        insert = f"tensor.insert {value} into {empty}[%k] : {T}"
        tensors.append(self.add(self.choices.choice([fill, fill, exp, insert])))

    def update(self, tensors, scalars, _):
        target, source, value = self.recent(tensors), self.recent(tensors), self.recent(scalars)
        kind = self.choices.randrange(3)
        if kind == 0:
            text = f"tensor.insert {value} into {target}[%k] : {T}"
        elif kind == 1:
            text = f"linalg.add ins({source}, {target} : {T}, {T}) outs({target} : {T}) -> {T}"
        else:
            part = self.add(f"tensor.extract_slice {target}[4] [4] [1] : {T} to {HALF}")
            part = self.add(f"linalg.exp ins({part} : {HALF}) outs({part} : {HALF}) -> {HALF}")
            text = f"tensor.insert_slice {part} into {target}[4] [4] [1] : {HALF} into {T}"
        tensors.append(self.add(text))

    def branch(self, tensors, scalars, depth):
        values, type = self.choices.choice([(0, T), (1, "f32"), (1, "f32")])
        result = self.add(f"scf.if {self.choices.choice(['%p', '%q'])} -> {type} {{")
        for end in ("} else {", "}"):
            inside = list(tensors), list(scalars)
            self.ops(*inside, self.choices.randint(0, 3), depth)
            self.lines += [f"scf.yield {self.recent(inside[values])} : {type}", end]
        (tensors, scalars)[values].append(result)

    def loop(self, tensors, scalars, depth):
        counter, tensor, total = (next(self.names) for _ in range(3))
        carried = f"iter_args({tensor} = {self.recent(tensors)}, {total} = {self.recent(scalars)})"
        name, bound = next(self.names), self.choices.choice(["%k", "%c4"])
        self.lines.append(
            f"{name}:2 = scf.for {counter} = %c0 to {bound} step %c1 {carried} -> ({T}, f32) {{"
        )
        inside = [*tensors, tensor], [*scalars, total]
        self.ops(*inside, self.choices.randint(1, 4), depth)
        value = self.recent(inside[1])
        following = self.add(f"tensor.insert {value} into {tensor}[{counter}] : {T}")
        self.lines += [f"scf.yield {following}, {inside[1][-1]} : {T}, f32", "}"]
        tensors.append(f"{name}#0")
        scalars.append(f"{name}#1")
