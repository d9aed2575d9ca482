"""What a program means with unbounded integers, by the rules of docs/language.md. It shares nothing with the compiler.

Each equation is translated to a Python function, and elements are computed on demand.
"""
import itertools
import math
import sys
from dataclasses import dataclass, field
from typing import Any, Callable, Iterable, Iterator

from inexact import PRECISION, Inexact, total
from syntax import Node, Port, Program

Element = tuple[str, tuple[int, ...]]
ENDS = {f"{sign}{bits}": (-2 ** (bits - 1), 2 ** (bits - 1) - 1) if sign == "i" else (0, 2 ** bits - 1)
        for bits in range(1, 65) for sign in "iu"}
HALVES = {"f16": 2048, "bf16": 256}  # Each holds the whole numbers up to this.
HUGE_BITS = 400  # A value past this has overflowed long since, and isn't followed further.
POWERS = list(itertools.accumulate(range(254), lambda x, _: x << 1 ^ (0x11D if x & 0x80 else 0), initial=1))
LOGARITHMS = {value: exponent for exponent, value in enumerate(POWERS)}


@dataclass
class Meaning:
    outputs: dict[str, list[Any]] = field(default_factory=dict)  # row by row; none if it must stop
    must_stop: bool = False
    # Why a run may stop. These are filled in by `Oracle.find_every_fault`, since few runs do.
    overflows: set[Element] = field(default_factory=set)
    divides_by_zero: bool = False
    passes_64_bits: bool = False


class NoValue(Exception):
    """The element divides by zero, is huge or takes too large an index as a gf256, or reads such an element or none."""


def wrapped(value: int, type_: str) -> int:
    least, most = ENDS[type_]
    return (value - least) % (most - least + 1) + least


def field_product(a: int, b: int) -> int:
    return POWERS[(LOGARITHMS[a] + LOGARITHMS[b]) % 255] if a and b else 0


def is_logical(node: Node) -> bool:
    return node.kind == "chain" or node.text in ("and", "or", "not", "all", "any")


def cast_of(node: Node) -> str:
    name = node.text.removeprefix("sat_")
    return name if node.kind == "call" and name in (*ENDS, *PRECISION, "gf256", "bool") else ""


class Translator:
    """From typed expressions to Python source, which calls the methods of an Oracle."""

    def __init__(self, program: Program) -> None:
        self.program = program

    def _needs(self, node: Node) -> Iterator[str | float]:
        """The types and numbers that a type of its own has to hold."""
        if is_logical(node) or node.text in ("true", "false"):
            yield "bool"
        elif cast_of(node):
            yield cast_of(node)
        elif node.text in ("argmin", "argmax"):
            yield "index"
        elif node.kind == "number":
            yield float(node.text) if "." in node.text else int(node.text)
        elif node.text == "-" and [operand.kind for operand in node.operands] == ["number"]:
            yield from (-number for number in self._needs(node.operands[0]) if not isinstance(number, str))
        elif node.kind == "name" and node.text in self.program.tables:
            yield from (need for entry in self.program.tables[node.text] for need in self._needs(entry))
        elif node.kind == "name":
            yield "c64" if node.text == "imag" else self.program.types.get(node.text, "index")
        elif node.text in ("re", "abs"):
            yield from ({"c64": "f32", "c128": "f64"}.get(str(need), need) for need in self._needs(node.operands[0]))
        else:
            read = node.operands[1:] if node.text == "?" else node.operands[:1] if node.text == "pow" or node.kind == "reduction" else node.operands
            yield from (need for operand in read for need in self._needs(operand))
            yield from [] if node.text in ("?", "&", "|", "xor", "~", "min", "max") else [0]

    def own_type(self, *nodes: Node, cast: str = "") -> str:
        needs = [need for node in nodes for need in self._needs(node)]
        types = {need for need in needs if isinstance(need, str)}
        numbers = [need for need in needs if not isinstance(need, str)]
        if "gf256" in types:
            return "gf256"
        may_be_negative = min(numbers, default=0) < 0 or any(type_[0] == "i" for type_ in types)
        if cast not in ("", "bool", "gf256"):
            types.add("i64" if cast == "u64" and may_be_negative else cast)
        if types & PRECISION.keys() or any(isinstance(number, float) for number in numbers):
            half = next(iter(types - {"bool"})) if len(types - {"bool"}) == 1 else ""
            if half in HALVES and all(abs(number) <= HALVES[half] for number in numbers):
                return half
            is_single = bool(types & {"f32", "c64", *HALVES}) and not types & {"f64", "c128"}
            return [["f64", "f32"], ["c128", "c64"]][bool(types & {"c64", "c128"})][is_single]
        if types == {"bool"} and not numbers:
            return "bool"
        ends = [*numbers, *(end for type_ in types - {"bool"} for end in ENDS["i64" if type_ == "index" else type_])]
        return next((type_ for type_ in ("i32", "u32", "i64") if ENDS[type_][0] <= min(ends) and max(ends) <= ENDS[type_][1]), "u64")

    def _is_polynomial(self, node: Node, accepts: Callable[[Node], bool]) -> bool:
        if node.kind == "operator" and node.text in "+-*":
            return all(self._is_polynomial(operand, accepts) for operand in node.operands)
        return (node.kind == "number" and "." not in node.text) or accepts(node)

    def _is_index(self, node: Node) -> bool:
        return node.kind == "name" and node.text in (*self.program.indices, *self.program.params)

    def _is_integer(self, node: Node) -> bool:
        return (node.kind == "name" or bool(cast_of(node))) and self.own_type(node) not in PRECISION

    def _is_affine(self, node: Node) -> bool:
        if node.kind in ("operator", "chain"):
            return node.text in (*"+-*/%", "and", "or", "not", "") and all(map(self._is_affine, node.operands))
        return self._is_index(node) or node.text == "true" or (node.kind == "number" and "." not in node.text)

    def affine(self, node: Node) -> str:
        """A subscript, a range's end or a guard."""
        operands = [self.affine(operand) for operand in node.operands]
        if node.kind == "chain":
            return f"({operands[0]} {' '.join(f'{sign} {side}' for sign, side in zip(node.names, operands[1:]))})"
        if node.kind != "operator":
            return "True" if node.text == "true" else node.text
        return f"({' '.join([*operands[:-1], '//' if node.text == '/' else node.text, operands[-1]])})"

    def loops(self, indices: Iterable[str], guard: Node) -> str:
        ranges = [f"for {name} in range({self.affine(first)}, {self.affine(last)} + 1)"
                  for name in indices for first, last in [self.program.indices[name]]]
        return f"{' '.join(ranges) or 'for _ in [0]'} if {self.affine(guard)}"

    def subscripts(self, node: Node) -> str:
        each = [self.affine(part) if self._is_affine(part) else self.value(part, self.own_type(part)) for part in node.operands]
        return f"({''.join(text + ',' for text in each)})"

    def value(self, node: Node, type_: str, wraps: bool = False) -> str:
        """`wraps` says that only the low bits of the value will be used, so that sums and products may have any size."""
        if is_logical(node):
            return self._converted(self._logical(node), type_)
        if type_ in PRECISION and self._is_polynomial(node, self._is_integer) and node.kind == "operator":
            return self._converted(self.value(node, "i64"), type_)
        if type_ == "gf256" and self._is_polynomial(node, self._is_index) and "index" in self._needs(node):
            return f"({self.affine(node)} % 256)" if wraps else f"byte({self.affine(node)})"
        if node.kind in ("number", "name"):
            return self._converted(self._leaf(node), type_)
        if cast_of(node):
            return self._converted(self._cast(node), type_)
        if node.text == "?":
            condition, first, second = node.operands
            return f"({self.value(first, type_, wraps)} if {self.value(condition, 'bool')} else {self.value(second, type_, wraps)})"
        if node.text in ("argmin", "argmax"):
            (index,), term = node.names, self.value(node.operands[0], self.own_type(node.operands[0]))
            terms = f"[({'-' * (node.text == 'argmax')}{term}, {index}) {self.loops(node.names, node.operands[1])}]"
            return self._converted(f"min({terms}, default=(0, {self.affine(self.program.indices[index][0])} - 1))[1]", type_)
        wraps = wraps and node.text in ("+", "-", "*", "sum", "prod")
        if node.kind == "reduction":
            terms = f"[{self.value(node.operands[0], type_, wraps)} {self.loops(node.names, node.operands[1])}]"
            return f"total({terms}, {PRECISION[type_]})" if type_ in PRECISION else f"reduce({node.text!r}, {type_!r}, {terms}, {wraps})"
        if node.text == "pow":
            base, exponent = self.value(node.operands[0], type_), self.value(node.operands[1], self.own_type(node.operands[1]))
            return f"power({base}, {exponent}, {type_!r})"
        if node.text in ("re", "abs") and self.own_type(node.operands[0]) in ("c64", "c128"):
            return self._converted(f"{self.value(node.operands[0], self.own_type(node.operands[0], cast=type_))}.{node.text}()", type_)
        operands = [self.value(operand, type_, wraps) for operand in node.operands]
        if type_ in PRECISION:
            return self._inexact(node.text, operands, type_)
        return self._field(node.text, operands) if type_ == "gf256" else self._integer(node.text, operands, type_, wraps)

    def _converted(self, text: str, type_: str) -> str:
        return f"Inexact.of({text}, {PRECISION[type_]})" if type_ in PRECISION else text

    def _leaf(self, node: Node) -> str:
        if node.text in self.program.tables:
            return f"[{', '.join(map(self._leaf, self.program.tables[node.text]))}][{self.subscripts(node)}[0]]"
        if node.text in self.program.types:
            return f"{'inputs' if node.text in self.program.inputs else 'elements'}[{node.text!r}, {self.subscripts(node)}]"
        return {"true": "True", "false": "False", "imag": "1j"}.get(node.text, node.text)

    def _logical(self, node: Node) -> str:
        if self._is_affine(node):
            return self.affine(node)
        if node.kind == "reduction":
            return f"{node.text}([{self.value(node.operands[0], 'bool')} {self.loops(node.names, node.operands[1])}])"
        if node.kind == "operator":
            *left, right = (self.value(operand, "bool") for operand in node.operands)
            return f"({' '.join([*left, node.text, right])})"
        links = []
        for sign, sides in zip(node.names, itertools.pairwise(node.operands)):
            type_ = self.own_type(*sides)
            left, right = (self.value(side, type_) for side in sides)
            links.append(f"{left}.difference_from({right}) {sign} 0" if type_ in PRECISION else f"{left} {sign} {right}")
        return f"({' and '.join(links)})"

    def _cast(self, node: Node) -> str:
        target, saturates = cast_of(node), node.text.startswith("sat_")
        own = self.own_type(node.operands[0], cast="i64" if saturates and target.endswith("32") else target)
        value = self.value(node.operands[0], own, wraps=not saturates and target != "bool" and target not in PRECISION)
        if target in PRECISION:
            return self._converted(value, target)
        if target == "bool":
            return f"({value}.difference_from(Inexact(0.0, 0, 0)) != 0)" if own in PRECISION else f"({value} != 0)"
        target = "u8" if target == "gf256" else target
        if own in PRECISION:
            return f"{value}.truncated{ENDS[target]}"
        return f"min(max({value}, {ENDS[target][0]}), {ENDS[target][1]})" if saturates else f"wrapped({value}, {target!r})"

    def _inexact(self, operation: str, operands: list[str], type_: str) -> str:
        if not operation.isalpha():
            return f"({' '.join([*operands[:-1], operation, operands[-1]])})"
        method = "complex_sqrt" if operation == "sqrt" and type_[0] == "c" else operation
        return f"{operands[0]}.{method}({''.join(operands[1:])})"

    def _field(self, operation: str, operands: list[str]) -> str:
        forms = {"+": "({} ^ {})", "-": "({} ^ {})", "&": "({} & {})", "|": "({} | {})",
                 "*": "field_product({}, {})", "/": "field_product({}, power({}, -1, 'gf256'))"}
        return forms[operation].format(*operands)

    def _integer(self, operation: str, operands: list[str], type_: str, wraps: bool) -> str:
        forms = {"/": "quotient({}, {})", "%": "remainder({}, {})", "xor": "({} ^ {})", "<<": "shifted_left({}, {})",
                 ">>": "shifted_right({}, {})", "min": "min({}, {})", "max": "max({}, {})", "abs": "abs({})"}
        if operation == "popcount":
            return f"wrapped({operands[0]}, 'u{type_[1:]}').bit_count()"
        text = forms[operation].format(*operands) if operation in forms else f"({' '.join([*operands[:-1], operation, operands[-1]])})"
        if operation in ("<<", "~") and type_[0] == "u":
            return f"wrapped({text}, {type_!r})"
        return text if wraps or operation in ("min", "max") else f"watched({text}, {type_!r})"


class Elements(dict[Element, Any]):
    """The values of the variables, each computed when it is first read."""

    def __init__(self, compute: Callable[[Element], Any]) -> None:
        super().__init__()
        self.compute = compute

    def __missing__(self, element: Element) -> Any:
        value = self[element] = self.compute(element)
        return value


class Oracle:
    """A program at given sizes."""

    def __init__(self, program: Program, sizes: dict[str, int]) -> None:
        sys.setrecursionlimit(10_000_000)
        self.program, self.translator = program, Translator(program)
        self.meaning, self.valueless, self.goes_on = Meaning(), set[Element](), False
        self.inputs: dict[Element, Any] = {}
        self.elements = Elements(self._compute)
        self.names: dict[str, Any] = {
            **sizes, "inputs": self.inputs, "elements": self.elements, "Inexact": Inexact, "total": total, "wrapped": wrapped,
            "field_product": field_product, **{name: getattr(self, "_" + name) for name in (
                "byte", "watched", "quotient", "remainder", "shifted_left", "shifted_right", "power", "reduce")}}
        self.definitions: dict[Element, tuple[Callable[..., Any], tuple[int, ...]]] = {}
        for equation in program.equations:
            name, translator = equation.target.text, self.translator
            indices = [index for index in program.indices if self._uses(equation.target, index)]
            point = "".join(index + "," for index in indices)
            function = eval(f"lambda {point}: {translator.value(equation.value, program.types[name])}", self.names)
            points = eval(f"[({translator.subscripts(equation.target)}, ({point})) {translator.loops(indices, equation.guard)}]", self.names)
            self.definitions.update(((name, subscripts), (function, at)) for subscripts, at in points)

    def _uses(self, node: Node, index: str) -> bool:
        return node == Node("name", index) or any(self._uses(operand, index) for operand in node.operands)

    def box(self, port: Port) -> list[range]:
        return [eval(f"range({self.translator.affine(first)}, {self.translator.affine(last)} + 1)", self.names) for first, last in port.box]

    def run(self, inputs: dict[str, list[Any]]) -> Meaning:
        """Takes each input row by row, and computes only what the outputs need. May raise Undecided."""
        self.meaning, self.goes_on = Meaning(), False
        self.elements.clear()
        self.valueless.clear()
        for name, port in self.program.inputs.items():
            self.inputs.update(((name, at), value) for at, value in zip(itertools.product(*self.box(port)), inputs[name], strict=True))
        try:
            for name, port in self.program.outputs.items():
                indices = ", ".join(f"_{at}" if index == "_" else index for at, index in enumerate(port.indices))
                exists = eval(f"lambda {indices}: {self.translator.affine(port.guard)}", self.names)
                self.meaning.outputs[name] = [self.elements[name, at] if exists(*at) else 0 for at in itertools.product(*self.box(port))]
        except NoValue:
            self.meaning.must_stop = True
        return self.meaning

    def find_every_fault(self) -> None:
        """Goes on through all the elements that are defined, with exact values also where they don't fit."""
        self.goes_on = True
        self.valueless.clear()
        for element in self.definitions:
            try:
                self.elements[element]
            except NoValue:
                pass

    def _compute(self, element: Element) -> Any:
        if element in self.valueless or element not in self.definitions:
            raise NoValue
        function, point = self.definitions[element]
        try:
            value = function(*point)
        except NoValue:
            self.valueless.add(element)
            raise NoValue from None
        type_ = self.program.types[element[0]]
        if type_ not in ENDS or ENDS[type_][0] <= value <= ENDS[type_][1]:
            return value
        self.meaning.overflows.add(element)
        if self.goes_on and value.bit_length() < HUGE_BITS:
            return value
        self.valueless.add(element)
        raise NoValue

    def _byte(self, value: int) -> int:
        if not 0 <= value < 256:
            raise NoValue
        return value

    def _watched(self, value: int, type_: str) -> int:
        if not -2 ** 63 <= value < (2 ** 64 if type_[0] == "u" else 2 ** 63):
            self.meaning.passes_64_bits = True
        return value

    def _by_zero(self) -> int:
        self.meaning.divides_by_zero = True
        raise NoValue

    def _quotient(self, a: int, b: int) -> int:
        return a // b if b else self._by_zero()

    def _remainder(self, a: int, b: int) -> int:
        return a % b if b else self._by_zero()

    def _shifted_left(self, value: int, count: int) -> int:
        return value << min(count, HUGE_BITS) if count >= 0 else 0

    def _shifted_right(self, value: int, count: int) -> int:
        return value >> count if count >= 0 else -(value < 0)

    def _power(self, base: Any, exponent: int, type_: str) -> Any:
        if type_ in PRECISION:
            return math.prod([base] * (exponent - 1), start=base)
        if base == 0:
            return self._by_zero() if exponent < 0 and type_ != "gf256" else int(exponent == 0)
        if type_ == "gf256":
            return POWERS[LOGARITHMS[base] * exponent % 255]
        power = self._watched(base ** abs(exponent), type_)
        return power if exponent >= 0 else 1 // power

    def _reduce(self, operation: str, type_: str, terms: list[int], wraps: bool) -> int:
        if operation in ("min", "max"):
            return min(terms, default=ENDS[type_][1]) if operation == "min" else max(terms, default=ENDS[type_][0])
        result = int(operation == "prod")
        for term in terms:
            if type_ == "gf256":
                result = field_product(result, term) if operation == "prod" else result ^ term
            else:
                result = result * term if operation == "prod" else result + term
                result = result % 2 ** 64 if wraps else self._watched(result, type_)
        return result
