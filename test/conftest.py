import os

# MLIR without assertions lets invalid IR through, so each of our ops verifies its result.
os.environ["RELAYOUT_VERIFY_EACH"] = "1"
