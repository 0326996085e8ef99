"""Compiling a circuit to vector instructions with LLVM. That runs 3 to 7 times as fast as an interpreting kernel."""

import ctypes
from collections.abc import Iterator

from llvmlite import binding

from solvers.sat.circuit import AND, LEAF, Circuit
from solvers.sat.definitions import make_truth_table

BLOCK_INPUTS = 8  # they vary within a block of assignments; the other inputs are the bits of the block's index
_WORD_COUNT = 1 << (BLOCK_INPUTS - 6)
_VECTOR, _INTEGER = f"<{_WORD_COUNT} x i64>", f"i{1 << BLOCK_INPUTS}"
_GATES_PER_TEST = 160  # a test also ends a basic block, whose compile time grows faster than its length


class CompiledCircuit:
    """In an assignment, bit `i` is the value of input `i`."""

    def __init__(self, circuit: Circuit) -> None:
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        features = binding.get_host_cpu_features().flatten()
        machine = binding.Target.from_default_triple().create_target_machine(
            binding.get_host_cpu_name(), features, opt=1
        )
        module = binding.parse_assembly("\n".join(_generate_function(circuit)))
        self._engine = binding.create_mcjit_compiler(module, machine)  # owns the machine code
        self._engine.finalize_object()
        signature = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)
        self._function = signature(self._engine.get_function_address("find_assignment"))

    def find_assignment(self, start_block: int, end_block: int) -> int | None:
        """The first assignment of these blocks, of which there must be one or more, that meets all constraints."""
        assignment: int = self._function(start_block, end_block)
        return assignment if assignment >= 0 else None


def _generate_function(circuit: Circuit) -> Iterator[str]:
    """LLVM assembly, in which `%s5` is the vector of signal 5 over the block's assignments."""
    yield f"""
        declare {_INTEGER} @llvm.cttz.{_INTEGER}({_INTEGER}, i1)
        define i64 @find_assignment(i64 %start, i64 %end) {{
        entry:
          br label %loop
        loop:
          %block = phi i64 [%start, %entry], [%next_block, %next]
          %s0 = and {_VECTOR} zeroinitializer, zeroinitializer"""
    yield _generate_negation(0)
    for index in range(circuit.input_count):
        yield _generate_input(index)
        yield _generate_negation(index + 1)
    # `%alive0` is all ones. Were it a constant, LLVM would remove the tests before the first constraint.
    yield "%is_valid = icmp sge i64 %block, 0"
    yield f"%alive0 = select i1 %is_valid, {_VECTOR} %s1, {_VECTOR} %s0"
    is_generated, gate_count = [operation == LEAF for operation, _, _ in circuit.gates], 0
    for index, constraint in enumerate(circuit.constraints):
        for node in _order_gates(circuit, constraint >> 1, is_generated):
            operation, first, second = circuit.gates[node]
            yield f"%s{2 * node} = {'and' if operation == AND else 'xor'} {_VECTOR} %s{first}, %s{second}"
            yield _generate_negation(node)
            if (gate_count := gate_count + 1) % _GATES_PER_TEST == 0:
                yield _generate_test(f"%alive{index}", f"gate{node}")
        yield f"%alive{index + 1} = and {_VECTOR} %alive{index}, %s{constraint}"
    yield _generate_test(f"%alive{len(circuit.constraints)}", "found")
    yield f"""
          %bit = call {_INTEGER} @llvm.cttz.{_INTEGER}({_INTEGER} %found.bits, i1 true)
          %low = trunc {_INTEGER} %bit to i64
          %high = shl i64 %block, {BLOCK_INPUTS}
          %assignment = or i64 %high, %low
          ret i64 %assignment
        next:
          %next_block = add i64 %block, 1
          %has_next = icmp slt i64 %next_block, %end
          br i1 %has_next, label %loop, label %exhausted
        exhausted:
          ret i64 -1
        }}"""


def _generate_input(index: int) -> str:
    name = f"%s{2 * index + 2}"
    if index < BLOCK_INPUTS:
        return f"{name} = bitcast {_INTEGER} {make_truth_table(index, BLOCK_INPUTS)} to {_VECTOR}"
    return f"""
        {name}.top = shl i64 %block, {63 - (index - BLOCK_INPUTS)}
        {name}.word = ashr i64 {name}.top, 63
        {name}.first = insertelement {_VECTOR} undef, i64 {name}.word, i32 0
        {name} = shufflevector {_VECTOR} {name}.first, {_VECTOR} undef, <{_WORD_COUNT} x i32> zeroinitializer"""


def _generate_negation(node: int) -> str:
    """LLVM drops it if it is unused."""
    return f"%s{2 * node + 1} = xor {_VECTOR} %s{2 * node}, <{', '.join(['i64 -1'] * _WORD_COUNT)}>"


def _generate_test(vector: str, label: str) -> str:
    """Go to the next block if no bit of `vector` is set, or else continue at `label`."""
    return f"""
          %{label}.bits = bitcast {_VECTOR} {vector} to {_INTEGER}
          %{label}.is_zero = icmp eq {_INTEGER} %{label}.bits, 0
          br i1 %{label}.is_zero, label %next, label %{label}
        {label}:"""


def _order_gates(circuit: Circuit, root: int, is_generated: list[bool]) -> Iterator[int]:
    """The gates that `root` still needs, operands first. Depth-first order keeps few values live."""
    stack = [root]
    while stack:
        node = stack[-1]
        if is_generated[node]:
            stack.pop()
        elif missing := [signal >> 1 for signal in circuit.gates[node][1:] if not is_generated[signal >> 1]]:
            stack += missing
        else:
            is_generated[node] = True
            yield node
