"""The kinds with their readers, features and solvers, in the order in which a file's kind is detected."""

from predictor.kinds.declarations import DECLARATIONS

KINDS = {
    declaration.name: declaration.build_kind()
    for declaration in sorted(DECLARATIONS.values(), key=lambda declaration: not declaration.has_detection_priority)
}
"""Has only the built-in solvers until `register_external_solvers` is called."""
