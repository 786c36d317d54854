"""What the PMML and ONNX readers share. Both formats decide by lists of rules.

`schema` restates a test on a derived column as one of the `predicates`, which `splits` then turns
into a tree's nodes. `scores` follows the arithmetic that comes after the trees.
"""
